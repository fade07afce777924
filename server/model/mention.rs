//! Defines the names, paths and quoted code that a handoff mentions.

use super::{Location, Role, Spanned};
use crate::code::{Quote, SymbolRef};

/// What the surrounding sentence says about the mentioned code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionIntent {
    Existing,
    /// The code has not been written yet, or is only an example.
    Proposed,
    Removed,
}

/// How certain it is that a mention refers to this repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// The text is marked up as a code name or a path, so a missing target is reported.
    Explicit,
    /// The text is a word in a command, an expression or a listing. It may name something external,
    /// so only the git history can show that it belongs to this repository.
    Incidental,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub target: SymbolRef,
    pub location: Location,
    pub intent: MentionIntent,
    pub certainty: Certainty,
    /// The sentence speaks of a removal or of the past, though not necessarily about `target`.
    pub near_removal: bool,
    pub role: Role,
    /// The line number in `path:line`.
    pub line: Option<Spanned<usize>>,
    /// The file that contains the name, according to the sentence.
    pub claimed_file: Option<String>,
}

impl Mention {
    /// Creates an incidental mention which claims that `target` exists.
    pub fn new(target: SymbolRef, location: Location, role: Role) -> Self {
        Self {
            target,
            location,
            role,
            intent: MentionIntent::Existing,
            certainty: Certainty::Incidental,
            near_removal: false,
            line: None,
            claimed_file: None,
        }
    }

    /// Returns whether the handoff itself says that the target was removed.
    pub fn reports_removal(&self) -> bool {
        self.intent == MentionIntent::Removed || self.role == Role::StaleReferences
    }
}

/// Quoted code, which can become stale even though every name in it still exists.
#[derive(Clone, Debug)]
pub struct Snippet {
    /// Its `location` covers the whole quotation, and its `target` is the name to search for.
    pub mention: Mention,
    pub quote: Quote,
    /// The offset of the enclosing code block, if there is one.
    pub block_start: Option<usize>,
}

/// The names and paths that a handoff mentions, and the code that it quotes, in the order of the text.
#[derive(Debug, Default)]
pub struct MentionedCode {
    pub mentions: Vec<Mention>,
    pub snippets: Vec<Snippet>,
}
