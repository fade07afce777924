//! Describes a commit that a briefing or a finding names: its message and its changes.

use anyhow::{Context, Result};

use crate::{
    edit::Change,
    git::{self, Commit},
    repo::{History, Repo},
    text::{phrase::truncate_lines, secret::redact},
};

const MAX_FILES: usize = 60;
const MAX_LINES_PER_FILE: usize = 400;

/// Returns the message of the commit `id`, and its diff from its first parent, without secrets.
pub fn render(repo: &Repo, id: &str) -> Result<String> {
    let missing = || format!("this repository has no commit {id}");
    let history = repo.history.as_ref().with_context(missing)?;
    let commit = history.commit(history.resolve_commit(id)?.with_context(missing)?)?;
    let message = format!("{}\n\n{}", commit.subject, history.body(commit.id)?);
    let mut report = format!("## Commit {} of {}\n\n", commit.short_id(), commit.author_date);
    // The indent keeps a list in the message from looking like removed lines.
    report.extend(redact(message.trim_end()).lines().map(|line| format!("  {line}\n")));
    for (index, change) in history.changes_or_files(&commit)?.iter().enumerate() {
        report += &format!("\n## {}\n", change.path);
        if index < MAX_FILES {
            let diff = render_change(history, &commit, change);
            report += &(diff.unwrap_or_else(|error| format!("(not shown: {error:#})")) + "\n");
        }
    }
    Ok(report)
}

fn render_change(history: &History, commit: &Commit, change: &git::Change) -> Result<String> {
    let path = change.path.clone();
    let old = commit.parents.first().map(|parent| history.text_at(*parent, &path)).transpose()?;
    let (old, new) = (old.flatten(), history.text_at(commit.id, &path)?);
    let [old, new] = [old, new].map(Option::unwrap_or_default);
    let diff = Change::Edit { path, old, new }.diff();
    // The first two lines repeat the path.
    let lines: Vec<_> = diff.lines().skip(2).map(str::to_owned).collect();
    if lines.is_empty() {
        return Ok("(no change that can be shown as text)".to_owned());
    }
    Ok(truncate_lines(lines.into_iter(), MAX_LINES_PER_FILE).join("\n"))
}
