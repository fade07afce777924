//! Keeps the notes that workers add with `handoff note` in one file of a context, because each
//! brief is written anew from the outputs.

use std::sync::Arc;

use anyhow::Result;
use regex::Captures;

use super::{Phase, state::Context};
use crate::{
    actions::{
        FileOverlay,
        note::{self, Note},
    },
    model::{Document, Reader},
    text::{path::RepoPath, regex},
};
const FILE: &str = "worker_notes.md";

pub fn path(context: &Context) -> RepoPath {
    context.file(FILE)
}

/// Reads the lines of the form `- 2026-03-04 decision: TEXT`.
pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Vec<Note>> {
    let text = overlay.read(&path(context))?.unwrap_or_default();
    let lines = regex!(r"(?mR)^- ([0-9-]{10}) ([a-z]+): (.+)$").captures_iter(&text);
    let parse = |found: Captures| {
        Some(Note {
            date: found[1].parse().ok()?,
            category: found[2].parse().ok(),
            text: found[3].to_owned(),
        })
    };
    Ok(lines.filter_map(parse).collect())
}

pub fn append(overlay: &mut FileOverlay, context: &Context, note: &Note) -> Result<()> {
    if read(overlay, context)?
        .iter()
        .any(|it| (&it.text, it.category) == (&note.text, note.category))
    {
        return Ok(());
    }
    let old = overlay.read(&path(context))?.unwrap_or_else(|| "# Notes\n\n".to_owned());
    let gap = if old.ends_with('\n') { "" } else { "\n" };
    overlay.write(&path(context), format!("{old}{gap}- {}\n", render(note)))
}

pub fn render(note: &Note) -> String {
    let category = note.category.map_or("note".to_owned(), |it| it.to_string());
    format!("{} {category}: {}", note.date, note.text)
}

/// Returns the text of a new brief with each of the context's notes in its section.
pub fn add_all(
    overlay: &FileOverlay,
    context: &Context,
    brief: &RepoPath,
    mut text: String,
) -> Result<String> {
    for note in read(overlay, context)? {
        let handoff = Phase.read(vec![Arc::new(Document::new(brief.clone(), text))]);
        text = note::insert(&handoff, &note)?.0.new_text().unwrap_or_default().to_owned();
    }
    Ok(text)
}
