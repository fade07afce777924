//! Decides when to brief Gemini CLI.
//!
//! Without a terminal interface, Gemini CLI joins the answer to `SessionStart` and the user's
//! prompt into one message that starts with `<hook_context>`. When it resumes a session, it drops
//! every message that starts that way, and the prompt is lost with it. The answer to `BeforeAgent`
//! goes after the prompt, which is safe, but that event comes with every prompt. So we answer
//! `BeforeAgent`, and read the transcript to see whether this prompt is the first.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde_json::Value;

use crate::text::regex;

/// A transcript of this size is assumed to contain an earlier prompt.
const MAX_TRANSCRIPT_BYTES: u64 = 4 << 20;

/// The user sees this instead of a briefing that could make Gemini CLI lose their prompt.
pub const UPGRADE_NOTICE: &str = "handoff gave no briefing, because Gemini CLI can lose your first \
    prompt when a SessionStart hook answers. Run `handoff init --agent gemini` to move the hook to \
    BeforeAgent.";

/// Returns whether the session has a transcript, without which it cannot be resumed.
pub fn can_be_resumed(event: &Value) -> bool {
    event["transcript_path"].as_str().is_some_and(|path| !path.is_empty())
}

/// Returns whether this is the session's first prompt. In doubt it returns false, because it is
/// better to skip the briefing than to repeat it with every prompt.
pub fn is_first_prompt(event: &Value) -> bool {
    match event["transcript_path"].as_str() {
        None => true,
        // An empty path means that there is no transcript, so a first prompt cannot be recognised.
        Some("") => false,
        Some(path) => match has_earlier_turn(Path::new(path)) {
            Ok(has_turn) => !has_turn,
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        },
    }
}

/// Looks for a reply from the model, or for a briefing that was sent but got no reply.
fn has_earlier_turn(transcript: &Path) -> io::Result<bool> {
    // Opening a pipe would block.
    if !transcript.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::new();
    let length = File::open(transcript)?.take(MAX_TRANSCRIPT_BYTES).read_to_end(&mut bytes)?;
    let earlier_turn =
        regex!(r#""type"\s*:\s*"gemini"|<hook_context>[^"]*`handoff (?:brief|session)"#);
    Ok(length as u64 == MAX_TRANSCRIPT_BYTES
        || earlier_turn.is_match(&String::from_utf8_lossy(&bytes)))
}
