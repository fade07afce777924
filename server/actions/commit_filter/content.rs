//! Looks in a change for credentials and conflict markers that it would add to the repository.

use std::cell::OnceCell;

use super::reason::ExclusionReason;
use crate::{
    git::{CommitSource, StatusEntry},
    repo::{MoveDetector, PendingText},
    rules,
    text::{markdown::Outline, path::RepoPath, regex, secret},
    workspace::Workspace,
};

pub struct ContentScanner<'a> {
    workspace: &'a Workspace,
    moves: &'a MoveDetector<'a>,
    /// All that the deleted files held. A file that was moved adds nothing.
    deleted_text: OnceCell<String>,
}

impl<'a> ContentScanner<'a> {
    pub fn new(workspace: &'a Workspace, moves: &'a MoveDetector<'a>) -> Self {
        Self { workspace, moves, deleted_text: OnceCell::new() }
    }

    /// Each concern, with the line that raises it if one does.
    pub fn scan(
        &self,
        entry: &StatusEntry,
        source: CommitSource,
    ) -> Vec<(ExclusionReason, Option<usize>)> {
        let (repo, path) = (&self.workspace.repo, &entry.path);
        let text = match repo.pending_text(path, source) {
            PendingText::Text(text) => text,
            PendingText::Executable if entry.is_new() => {
                return vec![(ExclusionReason::Scratch, None)];
            }
            PendingText::Executable => return Vec::new(),
            PendingText::TooLarge => return vec![(ExclusionReason::TooLarge, None)],
            PendingText::Unreadable => return vec![(ExclusionReason::Unreadable, None)],
        };
        let old = if text.is_empty() { String::new() } else { repo.committed_text(path) };
        let line = |offset: usize| {
            text.as_bytes().iter().take(offset).filter(|b| **b == b'\n').count() + 1
        };
        let mut concerns = Vec::new();
        let markers = find_conflict_markers(path, &text);
        if entry.is_unmerged() || markers.len() > find_conflict_markers(path, &old).len() {
            concerns.push((ExclusionReason::Conflicted, markers.first().copied().map(line)));
        }
        if let Some(offset) = self.find_added_credential(path, &text, &old) {
            concerns.push((ExclusionReason::Credential, Some(line(offset))));
        }
        concerns
    }

    fn find_added_credential(&self, path: &RepoPath, text: &str, old: &str) -> Option<usize> {
        let is_new = |value: &str| !old.contains(value) && !self.deleted_text().contains(value);
        if let Some(handoff) = self.workspace.entry_for(path) {
            let findings = rules::secret::unsuppressed_findings(&handoff).into_iter();
            let mut locations =
                findings.map(|it| it.location).filter(|location| location.path == *path);
            return locations
                .find(|location| is_new(handoff.text(location)))
                .map(|location| location.span.start);
        }
        // Tests and examples are full of invented passwords, so only a certain one counts there.
        let is_test = regex!(r"(?i-u)(?:^|[/._-])(?:tests?|specs?|e2e|fixtures?|mocks?|examples?|samples?)(?:$|[/._-])")
            .is_match(path.as_str());
        let mut secrets = secret::find(text).into_iter().filter(|it| it.is_certain || !is_test);
        secrets.find(|it| is_new(&text[it.span.clone()])).map(|it| it.span.start)
    }

    fn deleted_text(&self) -> &str {
        self.deleted_text.get_or_init(|| self.moves.deleted_text())
    }
}

/// The offsets of the lines that open or close a conflict. Markdown may show one in a code block.
fn find_conflict_markers(path: &RepoPath, text: &str) -> Vec<usize> {
    let markers = regex!(r"(?mR)^(?:<{7}(?: .*)?|>{7} .*)$").find_iter(text);
    let mut offsets: Vec<_> = markers.map(|marker| marker.start()).collect();
    if path.is_markdown() && !offsets.is_empty() {
        let outline = Outline::parse(text);
        offsets.retain(|offset| !outline.is_fenced(*offset));
    }
    offsets
}
