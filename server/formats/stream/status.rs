//! The states of a stream.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::{model::Handoff, parse::roles::title_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Open,
    InProgress,
    Paused,
    Done,
    Superseded,
    Orphan,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Parses the status at the start of `text`, and ignores any words after it.
    pub fn parse(text: &str) -> Option<Self> {
        let key = title_key(text) + " ";
        Self::VARIANTS.iter().copied().find(|it| key.starts_with(&(title_key(it.name()) + " ")))
    }

    /// Returns the status in the stream's own file, which may differ from the one in the index.
    pub fn from_handoff(handoff: &Handoff) -> Option<Self> {
        Self::parse(&handoff.field("status")?.value.value)
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Superseded)
    }
}
