//! The code that a handoff names.

use super::{Place, Role, Stated};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Name(String),
    /// Often partial, and without a leading `./` or `../` or a trailing `/`.
    Path(String),
}

impl Target {
    pub fn text(&self) -> &str {
        match self {
            Self::Name(text) | Self::Path(text) => text,
        }
    }
}

/// What the line says about the thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Asserts,
    /// It is yet to be made, or only an example.
    Proposes,
    ReportsRemoval,
}

/// How sure we are that the author means something in this repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// Set off as a name or a file, so it is worth saying that the repository has no such thing.
    Deliberate,
    /// A word of a command, an expression or a listing. Only history can show that it is ours.
    Incidental,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub target: Target,
    pub place: Place,
    pub stance: Stance,
    pub certainty: Certainty,
    /// The sentence speaks of a removal or of the past, though perhaps not of this thing's.
    pub near_removal: bool,
    pub role: Role,
    /// The number of a `path:line`.
    pub line: Option<Stated<usize>>,
    /// The file that the line says a name is in.
    pub said_to_be_in: Option<String>,
}

impl Mention {
    /// One that asserts, and may be anything.
    pub fn bare(target: Target, place: Place, role: Role) -> Self {
        Self {
            target,
            place,
            role,
            stance: Stance::Asserts,
            certainty: Certainty::Incidental,
            near_removal: false,
            line: None,
            said_to_be_in: None,
        }
    }

    /// All of a Stale References section does.
    pub fn reports_removal(&self) -> bool {
        self.stance == Stance::ReportsRemoval || self.role == Role::StaleReferences
    }
}
