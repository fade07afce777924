//! The things in source code that can be searched for: names, paths and quoted code.

/// A name or a path in the repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SymbolRef {
    Name(String),
    /// Often partial, and without a leading `./` or `../` or a trailing `/`.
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
