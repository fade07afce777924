//! Code that a handoff quotes, and that can go stale though all its words survive.

use super::Mention;

#[derive(Clone, Debug)]
pub struct Snippet {
    /// Its place is the whole quotation, and its target the name to find it by.
    pub mention: Mention,
    pub quote: Quote,
    /// Where its code block starts, if it is a line of one.
    pub block_start: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quote {
    /// `Type.member`.
    Member {
        owner: String,
        member: String,
    },
    Signature {
        name: String,
        parameters: Vec<String>,
        returns: String,
        /// Written as a definition, so that it claims to have every parameter.
        is_complete: bool,
    },
    Value {
        name: String,
        literal: String,
    },
    /// Without its dashes.
    Flag(String),
    /// Any other code, as its tokens a space apart.
    Line {
        tokens: String,
        longest_word: String,
    },
}

impl Quote {
    /// A word that any code which matches it has.
    pub fn search_word(&self) -> &str {
        match self {
            Self::Member { member: word, .. }
            | Self::Signature { name: word, .. }
            | Self::Value { name: word, .. }
            | Self::Flag(word)
            | Self::Line { longest_word: word, .. } => word,
        }
    }
}
