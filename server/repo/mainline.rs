//! Finds the commit that brought another commit into a trunk.

use std::sync::Arc;

use anyhow::Result;

use super::{History, results::Mainline};
use crate::git::{Commit, CommitId};

impl History {
    /// Returns the oldest first-parent ancestor of `trunk` from which `commit` is reachable.
    pub(super) fn find_merge_point(
        &self,
        commit: CommitId,
        trunk: CommitId,
    ) -> Result<Option<MergePoint>> {
        let mainline = self.cache.mainlines.entry(trunk).or_default().clone();
        let is_known = mainline.lock().arrivals.contains_key(&commit);
        if !is_known && !self.contains(trunk, commit)? {
            return Ok(None);
        }
        let mut mainline = mainline.lock();
        // Going on for as far again as before saves most other questions their own walk from `trunk`.
        let wanted = if is_known { 0 } else { 2 * mainline.commits.len() };
        while !mainline.arrivals.contains_key(&commit) || mainline.commits.len() < wanted {
            let next =
                mainline.commits.last().map_or(Some(trunk), |last| last.parents.first().copied());
            let Some(next) = next else { break };
            self.extend_mainline(&mut mainline, next)?;
        }
        let depth = mainline.arrivals.get(&commit).copied();
        Ok(depth.map(|depth| MergePoint { commit: mainline.commits[depth].clone(), depth }))
    }

    fn extend_mainline(&self, mainline: &mut Mainline, id: CommitId) -> Result<()> {
        let (commit, depth) = (self.commit(id)?, mainline.commits.len());
        if let [first, _, ..] = commit.parents[..] {
            mainline
                .arrivals
                .extend(self.git.commits_between(first, id)?.into_iter().map(|it| (it, depth)));
        }
        mainline.arrivals.insert(id, depth);
        mainline.commits.push(commit);
        Ok(())
    }
}

pub(super) struct MergePoint {
    pub commit: Arc<Commit>,
    /// How many first parents lie between the trunk's tip and `commit`.
    pub depth: usize,
}
