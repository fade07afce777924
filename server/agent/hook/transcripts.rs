//! Decides which transcripts the hook may read.

use std::path::Path;

use serde_json::Value;
use strum::EnumString;

use crate::{
    agent::Agent,
    transcript::{Session, SessionQuery, Source, read_session, wait_for_call},
};

/// Whose sessions the hook reads. What it reads is sent to the calling agent's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SessionAccess {
    None,
    /// Only those that the calling agent wrote.
    Own,
    All,
}

#[derive(Clone, Copy)]
pub struct Transcripts<'a> {
    event: &'a Value,
    caller: Option<Source>,
    access: SessionAccess,
}

impl<'a> Transcripts<'a> {
    pub fn new(event: &'a Value, agent: Option<Agent>, access: SessionAccess) -> Self {
        let transcripts = Self { event, caller: None, access };
        let caller = match agent {
            Some(agent) => agent.source(),
            None => transcripts.current_path().and_then(Source::from_path),
        };
        // Cursor also runs the hooks that are set up for Claude Code.
        Self { caller: caller.filter(|_| event["cursor_version"].is_null()), ..transcripts }
    }

    fn current_path(self) -> Option<&'a Path> {
        self.event["transcript_path"].as_str().filter(|path| !path.is_empty()).map(Path::new)
    }

    /// Reads the session that sent the event.
    pub fn current(self, root: &Path) -> Option<Session> {
        let path = self.current_path().filter(|_| self.access != SessionAccess::None)?;
        if let (Some(Source::Claude), Some(call)) =
            (self.caller, self.event["tool_use_id"].as_str())
        {
            wait_for_call(path, call);
        }
        read_session(path, root).ok()
    }

    /// Calls `search` with a query for the worktree's other sessions.
    pub fn search<T>(
        self,
        root: &Path,
        search: impl FnOnce(&SessionQuery) -> Option<T>,
    ) -> Option<T> {
        let sources = match self.access {
            SessionAccess::None => return None,
            SessionAccess::Own => self.caller.as_slice(),
            SessionAccess::All => &Source::ALL,
        };
        search(&SessionQuery { root, sources, current: self.current_path() })
    }
}
