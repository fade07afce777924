//! Defines what can be searched for in source code: names, paths and quoted code.

use serde::Serialize;

/// A name or a path in the repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub enum SymbolRef {
    Name(String),
    /// A path or its last components, without a leading `./` or `../` or a trailing `/`.
    Path(String),
}

impl SymbolRef {
    pub fn is_name(&self) -> bool {
        matches!(self, Self::Name(_))
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Name(text) | Self::Path(text) => text,
        }
    }
}

/// A piece of quoted code, parsed so that it can be compared with a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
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
        /// Whether the quotation is written as a definition, and so must list every parameter.
        is_complete: bool,
    },
    Value {
        name: String,
        literal: String,
    },
    /// A command-line flag, without its leading dashes.
    Flag(String),
    /// Any other code, as its tokens separated by spaces.
    Line {
        tokens: String,
        longest_word: String,
    },
}

impl Quote {
    /// Returns a word that all matching code must contain.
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
