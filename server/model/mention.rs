//! The code that a handoff names.

use super::{Location, Role, Spanned};
use crate::code::SymbolRef;

/// What the line says about the thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionIntent {
    Existing,
    /// It is yet to be made, or only an example.
    Proposed,
    Removed,
}

/// How sure we are that the author means something in this repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// Set off as a name or a file, so it is worth saying that the repository has no such thing.
    Explicit,
    /// A word of a command, an expression or a listing. Only history can show that it is ours.
    Incidental,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub target: SymbolRef,
    pub location: Location,
    pub intent: MentionIntent,
    pub certainty: Certainty,
    /// The sentence speaks of a removal or of the past, though perhaps not of this thing's.
    pub near_removal: bool,
    pub role: Role,
    /// The number of a `path:line`.
    pub line: Option<Spanned<usize>>,
    /// The file that the line says a name is in.
    pub claimed_file: Option<String>,
}

impl Mention {
    /// One that asserts, and may be anything.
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

    /// All of a Stale References section does.
    pub fn reports_removal(&self) -> bool {
        self.intent == MentionIntent::Removed || self.role == Role::StaleReferences
    }
}
