//! Describes where an editor puts the cursor after an action.

use crate::{model::Handoff, text::path::RepoPath};

/// A part of one line, which an editor selects when it opens a handoff.
#[derive(Debug)]
pub struct Selection {
    pub path: RepoPath,
    /// The zero-based line number.
    pub line: usize,
    /// The text before the selection on its line, from which the editor computes the column.
    pub line_prefix: String,
    pub text: String,
}

impl Selection {
    pub fn line_start(path: &RepoPath, line: usize) -> Self {
        Self { path: path.clone(), line, line_prefix: String::new(), text: String::new() }
    }

    /// Selects the first prompt, or else the start of the handoff.
    pub fn first_prompt(handoff: &Handoff) -> Self {
        let Some(prompt) = handoff.prompts().into_iter().next() else {
            return Self::line_start(handoff.path(), 0);
        };
        let document = handoff.document(&prompt.location);
        let (start, text) = (prompt.location.span.start, handoff.text(&prompt.location));
        Self {
            line_prefix: document.line_prefix(start).to_owned(),
            // Typing over the first line of a longer comment would leave the rest of it behind.
            text: if text.contains(['\n', '\r']) { String::new() } else { text.to_owned() },
            ..Self::line_start(&document.path, document.lines.line_of(start))
        }
    }
}
