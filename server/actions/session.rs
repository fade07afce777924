//! What git says of the session that is being handed off.

use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;

use crate::{
    evidence,
    repo::{Commit, CommitId, Difference, Differences},
    text::{
        markup,
        path::RepoPath,
        phrase::{counted, first_of},
        regex,
    },
    workspace::{Entry, Workspace},
};

/// For a session with no known start.
const RECENT_COMMITS: usize = 10;
/// More would bury the author's own words.
const MAX_ROWS: usize = 50;

pub struct Session {
    pub head: Option<Arc<Commit>>,
    /// Without the handoffs' own files.
    pub uncommitted: Differences,
    /// Those, and what was committed since the start.
    pub changed: Differences,
    /// Newest first: those since the start, or else the latest.
    pub commits: Vec<Arc<Commit>>,
    /// How many there were since the start, if that is known.
    pub commit_count: Option<usize>,
}

impl Session {
    /// The session that began when `earlier` was written.
    pub fn after(workspace: &Workspace, earlier: Option<Entry>) -> Result<Self> {
        Self::since(workspace, earlier.and_then(evidence::written_at))
    }

    /// For a session with no known start: what changed on this day, and the latest commits.
    pub fn of_day(workspace: &Workspace, day: Date) -> Result<Self> {
        let Some(history) = &workspace.repo.history else { return Self::since(workspace, None) };
        let start = history.states_around(day)?.map(|(before, _)| before);
        let commits = history.commits(None, RECENT_COMMITS)?;
        Ok(Self { commits, commit_count: None, ..Self::since(workspace, start)? })
    }

    pub fn since(workspace: &Workspace, start: Option<CommitId>) -> Result<Self> {
        let (mut uncommitted, history) =
            (workspace.repo.status()?, workspace.repo.history.as_deref());
        let mut changed = history
            .zip(start)
            .map(|(history, start)| history.differences_since(start))
            .transpose()?
            .unwrap_or_default();
        for (path, now) in &uncommitted {
            match (changed.get(path), now) {
                (Some(Difference::Added), Difference::Deleted) => drop(changed.remove(path)),
                (Some(Difference::Added), _) => {}
                _ => drop(changed.insert(path.clone(), *now)),
            }
        }
        for files in [&mut uncommitted, &mut changed] {
            files.retain(|path, _| {
                workspace.owner(path).is_none() && !workspace.has_handoff_called(path.file_name())
                    || path.file_name() == "README.md"
            });
        }
        let limit = if start.is_some() { MAX_ROWS } else { RECENT_COMMITS };
        Ok(Self {
            head: history.map(|history| history.commit(history.head)).transpose()?,
            commits: history
                .map(|history| history.commits(start, limit))
                .transpose()?
                .unwrap_or_default(),
            commit_count: history
                .zip(start)
                .map(|(history, start)| history.count_since(start))
                .transpose()?,
            uncommitted,
            changed,
        })
    }

    /// As `git status --short` would print it, in a code block.
    pub fn status_block(&self) -> Option<String> {
        let lines = self
            .uncommitted
            .iter()
            .map(|(path, difference)| format!("{} {path}", difference.code()));
        (!self.uncommitted.is_empty()).then(|| markup::listing(capped(lines)))
    }

    /// As `git log --oneline` would print it, in a code block.
    pub fn log_block(&self) -> Option<String> {
        let lines =
            self.commits.iter().map(|commit| format!("{} {}", commit.short_id(), commit.subject));
        (!self.commits.is_empty()).then(|| markup::listing(lines))
    }

    pub fn file_list(&self) -> Option<String> {
        let files = self.changed.iter().filter(|(path, _)| !is_private(path));
        let lines =
            files.map(|(path, how)| format!("- {} — {}", markup::code(path.as_str()), how.word()));
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|list| !list.is_empty())
    }

    pub fn commit_table(&self) -> Option<String> {
        let row = |commit: &Arc<Commit>| {
            format!(
                "\n| `{}` | {} | {} |",
                commit.short_id(),
                commit.authored,
                markup::cell(&markup::escaped(&commit.subject))
            )
        };
        let rows: String = self.commits.iter().map(row).collect();
        let left_out =
            self.commit_count.map(|count| count - self.commits.len()).filter(|more| *more > 0);
        let more = left_out.map_or(String::new(), |more| {
            format!("\n\nBefore those, {}.", counted(more, "more commit"))
        });
        (!rows.is_empty())
            .then(|| format!("| Commit | Date | Subject |\n|---|---|---|{rows}{more}"))
    }
}

/// What looks like a secret or an installed package is never committed unasked.
pub fn is_private(path: &RepoPath) -> bool {
    let pattern = regex!(
        r"(?xi)(?:^|/)(?:\.env(?:\.[^/]*)?$|id_(?:rsa|ed25519)|credentials[^/]*$|\.DS_Store$
            |(?:node_modules|__pycache__|\.venv|target/debug|target/release)/)
          |\.(?:pem|key|p12|pfx)$"
    );
    pattern.is_match(path.as_str())
}

/// The first lines, and how many more there are.
pub fn capped(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    first_of(lines, MAX_ROWS)
}
