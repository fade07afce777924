//! Searches a change for credentials and conflict markers that it would add to the repository.

use std::cell::LazyCell;

use super::reason::ExclusionReason;
use crate::{
    git::{CommitSource, StatusEntry},
    repo::PendingText,
    rules,
    text::{markdown::Outline, path::RepoPath, regex, secret},
    workspace::Workspace,
};

/// Returns each reason to exclude the file, with a line number if there is one. A credential that
/// is also in `deleted_text`, the text of all deleted files, has only been moved.
pub fn scan(
    workspace: &Workspace,
    entry: &StatusEntry,
    source: CommitSource,
    deleted_text: &LazyCell<String, impl FnOnce() -> String>,
) -> Vec<(ExclusionReason, Option<usize>)> {
    let (repo, path) = (&workspace.repo, &entry.path);
    let text = match repo.pending_text(path, source) {
        PendingText::Text(text) => text,
        PendingText::Executable if entry.is_new() => return vec![(ExclusionReason::Scratch, None)],
        PendingText::Executable => return Vec::new(),
        PendingText::TooLarge => return vec![(ExclusionReason::TooLarge, None)],
        PendingText::Unreadable => return vec![(ExclusionReason::Unreadable, None)],
    };
    let old = if text.is_empty() { String::new() } else { repo.committed_text(path) };
    let line_at = |offset| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    let mut reasons = Vec::new();
    let markers = find_conflict_markers(path, &text);
    if entry.is_unmerged() || markers.len() > find_conflict_markers(path, &old).len() {
        reasons.push((ExclusionReason::Conflicted, markers.first().copied().map(line_at)));
    }
    let is_new = |value: &str| !old.contains(value) && !deleted_text.contains(value);
    if let Some(offset) = find_credential(workspace, path, &text, is_new) {
        reasons.push((ExclusionReason::Credential, Some(line_at(offset))));
    }
    reasons
}

fn find_credential(
    workspace: &Workspace,
    path: &RepoPath,
    text: &str,
    is_new: impl Fn(&str) -> bool,
) -> Option<usize> {
    if let Some(handoff) = workspace.entry_for(path) {
        let findings = rules::secret::unsuppressed_findings(&handoff);
        let mut locations = findings.iter().map(|finding| &finding.location);
        return Some(locations.find(|it| it.path == *path && is_new(handoff.text(it)))?.span.start);
    }
    // Tests and examples are full of invented passwords, so only a certain match counts there.
    let is_test = regex!(
        r"(?i-u)(?:^|[/._-])(?:tests?|specs?|e2e|fixtures?|mocks?|examples?|samples?)(?:$|[/._-])"
    )
    .is_match(path.as_str());
    let mut secrets = secret::find(text).into_iter().filter(|it| it.is_certain || !is_test);
    Some(secrets.find(|secret| is_new(&text[secret.span.clone()]))?.span.start)
}

/// Returns the offsets of the lines that open or close a conflict, except in Markdown code blocks.
fn find_conflict_markers(path: &RepoPath, text: &str) -> Vec<usize> {
    let markers = regex!(r"(?mR)^(?:<{7}(?: .*)?|>{7} .*)$").find_iter(text);
    let mut offsets: Vec<_> = markers.map(|marker| marker.start()).collect();
    if path.is_markdown() && !offsets.is_empty() {
        let outline = Outline::parse(text);
        offsets.retain(|offset| !outline.is_fenced(*offset));
    }
    offsets
}
