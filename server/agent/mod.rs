//! Integrates with coding agents: hooks, an MCP server, and the settings that enable them.

pub mod hook;
pub mod init;
pub mod installation;
pub mod launcher;
pub mod mcp;
mod settings;
mod skill;

use std::path::Path;

use strum::{EnumString, IntoStaticStr};

use crate::{text::regex, transcript::Source};

const SESSION_START: &str = "SessionStart";

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        self.source().map_or("Cursor", Source::product_name)
    }

    /// Returns the kind of transcript that the agent writes. Those of Cursor are not read.
    fn source(self) -> Option<Source> {
        match self {
            Self::Claude => Some(Source::Claude),
            Self::Codex => Some(Source::Codex),
            Self::Gemini => Some(Source::Gemini),
            Self::Cursor => None,
        }
    }

    /// Returns the event that is answered with the briefing, and the event after a tool call.
    fn events(self) -> [&'static str; 2] {
        match self {
            Self::Claude | Self::Codex => [SESSION_START, "PostToolUse"],
            Self::Gemini => ["BeforeAgent", "AfterTool"],
            Self::Cursor => ["sessionStart", "postToolUse"],
        }
    }

    /// Returns the maximum length of a hook's answer, in bytes. Claude Code accepts 10,000
    /// characters and Codex about 2,500 tokens. The other agents document no limit.
    fn context_limit(self) -> usize {
        if self == Self::Codex { 7_500 } else { 10_000 }
    }
}

/// Turns the path of a URI into one that the system understands. On Windows, `/c:/work` means
/// `c:/work`. The slash is dropped on every system, so that tests can cover it anywhere.
fn native_path(path: &str) -> &Path {
    let has_drive = regex!(r"^/[A-Za-z]:(?:[/\\]|$)").is_match(path);
    Path::new(if has_drive { &path[1..] } else { path })
}
