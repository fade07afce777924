//! Keeps the notes from agents' sessions in one file of a context. Each later brief quotes it.

use anyhow::Result;
use itertools::Itertools;

use super::state::Context;
use crate::{
    actions::{ActionContext, FileOverlay, session_notes::SessionNotes},
    model::Template,
    text::path::RepoPath,
};

pub const NOTES_FILE: &str = "session_notes.md";

/// Appends the notes that the file does not have yet. Returns its path if there were any.
pub fn append_notes(
    ctx: &ActionContext,
    overlay: &mut FileOverlay,
    context: &Context,
) -> Result<Option<RepoPath>> {
    if ctx.session().is_none() {
        return Ok(None);
    }
    let path = context.file(NOTES_FILE);
    let old = overlay.read(&path)?;
    let known = old.as_deref().unwrap_or("# Session Notes\n");
    let sections =
        SessionNotes::new(ctx, old.as_deref()).extra_sections(&Template::default(), known);
    if sections.is_empty() {
        return Ok(None);
    }
    let entry = sections.iter().map(|(title, body)| format!("\n*{title}:*\n\n{body}\n")).join("");
    overlay.write(&path, format!("{known}\n## {}\n{entry}", ctx.now.date()))?;
    Ok(Some(path))
}
