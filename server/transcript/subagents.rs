//! Adds the work of a session's subagents, which have transcripts of their own.

use std::path::PathBuf;

use super::{
    builder::SessionBuilder,
    stream::{Layout, RecordReader, Stream},
};

/// Adds the commands and edits in `files`. One that cannot be read leaves a gap in the session.
pub fn read_subagents(
    files: &[PathBuf],
    reader: &mut impl RecordReader,
    session: &mut SessionBuilder,
) {
    let mut is_complete = !files.is_empty();
    for file in files {
        session.is_in_subagent = true;
        is_complete &=
            Stream::open(file).and_then(|it| it.read(Layout::Lines, reader, session)).is_ok();
    }
    if is_complete {
        session.resolve_delegations();
    }
}
