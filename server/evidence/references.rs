//! Checks the commits, stashes and scripts that a handoff refers to.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    code::scripts::Script,
    git::{Commit, CommitId},
    model::{Handoff, Location, Role, Spanned},
    parse::references,
    repo::{CancelToken, History, Removal},
    text::regex,
    workspace::Entry,
};

/// These limits bound the work for a handoff that lists a long history.
const MAX_COMMITS: usize = 100;
const MAX_SCRIPTS: usize = 30;

/// An author may write the handoff first, and make the stash that it names this much later.
const STASH_DELAY_SECONDS: i64 = 3600;

/// How the work of a commit was undone.
#[derive(Clone, Debug)]
pub enum Undoing {
    RevertedBy(Arc<Commit>),
    OnNoBranch,
}

/// The facts are keyed by what is written, so that they stay valid while the handoff is edited.
#[derive(Debug, Default)]
pub struct BrokenReferences {
    commits: FxHashMap<String, Undoing>,
    scripts: FxHashMap<Script, Removal>,
    /// The number of stashes that are old enough to be meant, or `None` if they could not be read.
    stash_count: Option<usize>,
}

impl BrokenReferences {
    pub(super) fn find(
        handoff: Entry,
        history: &History,
        base: CommitId,
        written_at: i64,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let repo = &handoff.workspace.repo;
        let stash_count = repo.stash_count(written_at.saturating_add(STASH_DELAY_SECONDS));
        let mut found = Self { stash_count, ..Self::default() };
        let ids = references::find_commits(&handoff).into_iter().map(|it| it.id.value).unique();
        let resolve =
            |written: String| anyhow::Ok(history.resolve_commit(&written)?.map(|id| (written, id)));
        let commits: Vec<_> = ids.take(MAX_COMMITS).map(resolve).flatten_ok().try_collect()?;
        if !commits.is_empty() {
            let reverts = history.reverts_since(base)?;
            let lost = repo.find_lost_commits(&commits.iter().map(|(_, id)| *id).collect_vec())?;
            for (written, id) in commits {
                let undoing = reverts.get(&id).cloned().map(Undoing::RevertedBy);
                let undoing = undoing.or(lost.contains(&id).then_some(Undoing::OnNoBranch));
                found.commits.extend(undoing.map(|undoing| (written, undoing)));
            }
        }
        for script in references::find_scripts(&handoff)
            .into_iter()
            .map(|it| it.value)
            .unique()
            .take(MAX_SCRIPTS)
        {
            if let Some(removal) = repo.find_script_removal(&script, base, cancel)? {
                found.scripts.insert(script, removal);
            }
        }
        Ok(found)
    }

    /// Returns the first citation of each commit that was undone.
    pub fn undone_commits(&self, handoff: &Handoff) -> Vec<(Spanned<String>, &Undoing)> {
        let cited =
            if self.commits.is_empty() { Vec::new() } else { references::find_commits(handoff) };
        let cited =
            cited.into_iter().map(|it| it.id).filter(|id| is_relied_on(handoff, &id.location));
        let undone =
            cited.filter_map(|id| self.commits.get(&id.value).map(|undoing| (id, undoing)));
        undone.unique_by(|(id, _)| id.value.clone()).collect()
    }

    pub fn removed_scripts(&self, handoff: &Handoff) -> Vec<(Spanned<Script>, &Removal)> {
        let scripts =
            if self.scripts.is_empty() { Vec::new() } else { references::find_scripts(handoff) };
        let scripts = scripts.into_iter().filter(|script| is_relied_on(handoff, &script.location));
        scripts
            .filter_map(|script| self.scripts.get(&script.value).map(|removal| (script, removal)))
            .collect()
    }

    /// Returns the first mention of each stash whose number is beyond the repository's stashes.
    pub fn missing_stashes(&self, handoff: &Handoff) -> Vec<Spanned<usize>> {
        let is_missing = |stash: &Spanned<usize>| {
            self.stash_count.is_some_and(|count| stash.value >= count)
                && is_relied_on(handoff, &stash.location)
        };
        references::find_stashes(handoff)
            .into_iter()
            .filter(is_missing)
            .unique_by(|it| it.value)
            .collect()
    }
}

/// Returns false if the text is out of date anyway, or itself says that its subject is gone.
fn is_relied_on(handoff: &Handoff, location: &Location) -> bool {
    let says_gone = regex!(
        r"(?i-u)\b(?:revert\w*|undo|undone|undid|dropped|discarded|abandoned|reset|rolled back|popped|applied|removed?|renamed?|no longer|reflog)\b"
    );
    let is_only_record = handoff.enclosing_section(location).is_some_and(|it| {
        matches!(it.role, Role::FailedAttempts | Role::Rejected | Role::Computed)
    });
    !handoff.is_in_old_entry(location)
        && !is_only_record
        && !says_gone.is_match(handoff.document(location).context_text(&location.span))
}
