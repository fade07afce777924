//! Finds the texts that came before a handoff: its ancestors, or else its older versions in git.

use std::sync::Arc;

use crate::{git::Commit, model::Handoff, parse, workspace::Entry};

const MAX_ANCESTORS: usize = 30;

/// The number of older versions to read. Still older ones may be about unrelated work.
const MAX_VERSIONS: usize = 3;

pub enum Predecessor<'a> {
    Ancestor(Entry<'a>),
    Version(Box<Handoff>, Arc<Commit>),
}

impl Predecessor<'_> {
    pub fn handoff(&self) -> &Handoff {
        match self {
            Self::Ancestor(entry) => entry,
            Self::Version(handoff, _) => handoff,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Ancestor(entry) => entry.path().file_name().to_owned(),
            Self::Version(_, commit) => {
                format!("the version in commit {} from {}", commit.short_id(), commit.author_date)
            }
        }
    }
}

/// Returns the handoff's ancestors, newest first.
pub fn find_ancestors(handoff: Entry) -> Vec<Predecessor> {
    handoff.earlier_handoffs().into_iter().take(MAX_ANCESTORS).map(Predecessor::Ancestor).collect()
}

/// Returns the handoff's ancestors, or else its older versions in git, newest first.
pub fn find(handoff: Entry) -> Vec<Predecessor> {
    let ancestors = find_ancestors(handoff);
    if !ancestors.is_empty() {
        return ancestors;
    }
    let repo = &handoff.workspace.repo;
    let Some(history) = &repo.history else { return Vec::new() };
    let current = &handoff.main_document().text;
    let log = repo.file_log(handoff.path(), current).unwrap_or_default();
    let versions = log.iter().filter_map(|revision| {
        let text = history.revision_text(revision).ok()?;
        let old = text.lines().ne(current.lines()).then(|| parse::parse_version(&handoff, text))?;
        Some(Predecessor::Version(Box::new(old), revision.commit.clone()))
    });
    versions.take(MAX_VERSIONS).collect()
}
