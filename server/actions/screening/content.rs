//! Looks in a change for credentials and conflict markers that it would add to the repository.

use std::cell::OnceCell;

use super::concern::Concern;
use crate::{
    repo::{CommitSource, Moves, PendingText, StatusEntry},
    rules,
    text::{markdown::Outline, path::RepoPath, regex, secret},
    workspace::Workspace,
};

pub struct ContentCheck<'a> {
    workspace: &'a Workspace,
    moves: &'a Moves<'a>,
    /// All that the deleted files held. A file that was moved adds nothing.
    deleted_text: OnceCell<String>,
}

impl<'a> ContentCheck<'a> {
    pub fn new(workspace: &'a Workspace, moves: &'a Moves<'a>) -> Self {
        Self { workspace, moves, deleted_text: OnceCell::new() }
    }

    /// Each concern, with the line that raises it if one does.
    pub fn concerns(
        &self,
        entry: &StatusEntry,
        source: CommitSource,
    ) -> Vec<(Concern, Option<usize>)> {
        let (repo, path) = (&self.workspace.repo, &entry.path);
        let text = match repo.pending_text(path, source) {
            PendingText::Read(text) => text,
            PendingText::Executable if entry.is_new() => return vec![(Concern::Scratch, None)],
            PendingText::Executable => return Vec::new(),
            PendingText::TooLarge => return vec![(Concern::TooLarge, None)],
            PendingText::Unreadable => return vec![(Concern::Unreadable, None)],
        };
        let old = if text.is_empty() { String::new() } else { repo.committed_text(path) };
        let line = |offset: usize| {
            text.as_bytes().iter().take(offset).filter(|b| **b == b'\n').count() + 1
        };
        let mut concerns = Vec::new();
        let markers = conflict_markers(path, &text);
        if entry.is_unmerged() || markers.len() > conflict_markers(path, &old).len() {
            concerns.push((Concern::Conflicted, markers.first().copied().map(line)));
        }
        if let Some(offset) = self.added_credential(path, &text, &old) {
            concerns.push((Concern::Credential, Some(line(offset))));
        }
        concerns
    }

    fn added_credential(&self, path: &RepoPath, text: &str, old: &str) -> Option<usize> {
        let is_new = |value: &str| !old.contains(value) && !self.deleted_text().contains(value);
        if let Some(handoff) = self.workspace.owner(path) {
            let findings = rules::secret::unsilenced(&handoff).into_iter();
            let mut places = findings.map(|it| it.place).filter(|place| place.path == *path);
            return places.find(|place| is_new(handoff.text(place))).map(|place| place.span.start);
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
fn conflict_markers(path: &RepoPath, text: &str) -> Vec<usize> {
    let markers = regex!(r"(?mR)^(?:<{7}(?: .*)?|>{7} .*)$").find_iter(text);
    let mut offsets: Vec<_> = markers.map(|marker| marker.start()).collect();
    if path.is_markdown() && !offsets.is_empty() {
        let outline = Outline::parse(text);
        offsets.retain(|offset| !outline.is_fenced(*offset));
    }
    offsets
}
