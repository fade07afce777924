//! What coding agents get: hooks, an MCP server, and the settings that switch those on.

pub mod hook;
pub mod init;
pub mod mcp;
mod settings;
mod tools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name() == name)
    }

    /// The events for the start of work and the end of a tool's call.
    fn events(self) -> [&'static str; 2] {
        match self {
            Self::Claude | Self::Codex => ["SessionStart", "PostToolUse"],
            Self::Gemini => ["SessionStart", "AfterTool"],
            Self::Cursor => ["sessionStart", "postToolUse"],
        }
    }

    /// In bytes. Claude Code takes 10,000 characters and Codex about 2,500 tokens; the others state
    /// no limit.
    fn context_limit(self) -> usize {
        if self == Self::Codex { 7_500 } else { 10_000 }
    }
}
