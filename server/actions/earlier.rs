//! The texts that came before a handoff: its ancestors, or else its own versions in git.

use std::sync::Arc;

use crate::{model::Handoff, reading, repo::Commit, workspace::Entry};

const MAX_ANCESTORS: usize = 10;

/// One file may have served several pieces of work, so it is not followed far.
const MAX_VERSIONS: usize = 3;

pub enum Earlier<'a> {
    Ancestor(Entry<'a>),
    Version(Box<Handoff>, Arc<Commit>),
}

impl Earlier<'_> {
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
                format!("its version at {}, {}", commit.short_id(), commit.authored)
            }
        }
    }
}

/// The nearest first.
pub fn texts(handoff: Entry) -> Vec<Earlier> {
    let ancestors = std::iter::successors(handoff.sound_parent(), |it| it.sound_parent());
    let ancestors: Vec<_> = ancestors.take(MAX_ANCESTORS).map(Earlier::Ancestor).collect();
    let repo = &handoff.workspace.repo;
    let Some(history) = repo.history.as_ref().filter(|_| ancestors.is_empty()) else {
        return ancestors;
    };
    let now = &handoff.first().text;
    let log = repo.file_log(handoff.path(), now).unwrap_or_default();
    let versions = log.iter().filter_map(|revision| {
        let text = history.text_of(revision).ok().filter(|text| !text.lines().eq(now.lines()))?;
        Some(Earlier::Version(
            Box::new(reading::version_of(&handoff, text)),
            revision.commit.clone(),
        ))
    });
    versions.take(MAX_VERSIONS).collect()
}
