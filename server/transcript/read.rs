//! Recognises the agent that wrote a transcript, and reads it together with those of its subagents.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{
    Session, Source, builder::SessionBuilder, claude, codex, gemini, paths, privacy, stream::Stream,
};
use crate::{progress, text::regex};

const NOT_A_TRANSCRIPT: &str = "it is not a transcript of Claude Code, Codex or Gemini CLI";

/// Reads a transcript. If the session worked in `root`, its paths become relative to that.
pub fn read_session(file: &Path, root: &Path) -> Result<Session> {
    let _span = tracing::info_span!("read_session").entered();
    let _activity = progress::working("Reading the session");
    let session = Stream::open(file).and_then(|stream| read_stream(stream, file, root));
    let name = || paths::hide_home(&file.to_string_lossy()).into_owned();
    session.with_context(|| format!("cannot read the session in {}", name()))
}

/// Reads a transcript that is in memory, and that belongs to no worktree.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: impl Into<Vec<u8>>) -> Result<Session> {
    let stream = Stream::new(std::io::Cursor::new(bytes.into()));
    read_stream(stream, Path::new("/absent/session"), Path::new("/absent"))
}

fn read_stream(mut input: Stream, file: &Path, root: &Path) -> Result<Session> {
    ensure!(input.fill()?, "the file is empty, or it is compressed and was cut short");
    let source =
        detect_source(&String::from_utf8_lossy(&input.buffer)).context(NOT_A_TRANSCRIPT)?;
    let mut builder = SessionBuilder::new(source, file);
    match source {
        Source::Claude => claude::read(input, &mut builder)?,
        Source::Codex => codex::read(input, &mut builder)?,
        Source::Gemini => gemini::read(input, root, &mut builder)?,
    }
    ensure!(builder.has_known_record(), NOT_A_TRANSCRIPT);
    let mut session = builder.finish();
    privacy::make_private(&mut session, root);
    Ok(session)
}

/// Decides by the first key that only one agent writes. A key that is quoted inside a string does
/// not match, because its quotation marks are escaped.
fn detect_source(head: &str) -> Option<Source> {
    let keys = regex!(
        r#"(?x-u)
          (?<codex>"type"\s*:\s*"(?:session_meta|response_item|event_msg)")
        | (?<gemini>"projectHash"\s*:|"type"\s*:\s*"gemini")
        | "parentUuid"\s*:|"type"\s*:\s*"(?:assistant|queue-operation|file-history-snapshot)""#
    );
    let Some(found) = keys.captures(head) else {
        return regex!(r#"(?-u)"type"\s*:\s*"user"[ -~]*"message"\s*:"#)
            .is_match(head)
            .then_some(Source::Claude);
    };
    let gemini = found.name("gemini").map(|_| Source::Gemini);
    found.name("codex").map(|_| Source::Codex).or(gemini).or(Some(Source::Claude))
}
