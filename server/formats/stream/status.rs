//! The states of a stream.

use std::fmt;

use crate::{model::Handoff, parse::roles::title_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Open,
    InProgress,
    Paused,
    Done,
    Superseded,
    Orphan,
}

impl Status {
    pub const ALL: [Self; 6] =
        [Self::Open, Self::InProgress, Self::Paused, Self::Done, Self::Superseded, Self::Orphan];

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::InProgress => "in_progress",
            Self::Paused => "paused",
            Self::Done => "done",
            Self::Superseded => "superseded",
            Self::Orphan => "orphan",
        }
    }

    /// Any words may follow it.
    pub fn parse(written: &str) -> Option<Self> {
        let said = format!("{} ", title_key(written));
        Self::ALL
            .into_iter()
            .find(|status| said.starts_with(&format!("{} ", title_key(status.name()))))
    }

    /// As the file itself has it.
    pub fn from_handoff(handoff: &Handoff) -> Option<Self> {
        Self::parse(&handoff.field("status")?.value.value)
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Superseded)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
