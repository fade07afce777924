//! Reads HEAD and the branches, and resolves revisions.

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::{CommitId, Git};

impl Git {
    /// Returns the commit that is checked out, or `None` before the first commit.
    pub fn head(&self) -> Result<Option<CommitId>> {
        self.with_repo(|git| Ok(git.head()?.try_into_peeled_id()?.map(gix::Id::detach)))
    }

    /// Returns the name of the current branch, or `None` if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        self.with_repo(|git| Ok(git.head_name()?.map(|name| name.shorten().to_string())))
    }

    /// Returns the commit that a revision, such as a shortened id, names. Returns `None` if it
    /// names no commit, and an error if it names an object that cannot be read.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        self.with_repo(|git| {
            let Ok(id) = git.rev_parse_single(revision) else { return Ok(None) };
            let object = git.try_find_object(id)?;
            Ok(object.filter(|object| object.kind.is_commit()).map(|object| object.id))
        })
    }

    /// Returns the commits that a branch points to, locally first and then on the remotes. A branch
    /// that does not exist has no tips, and a branch that cannot be read is an error.
    pub fn branch_tips(&self, branch: &str) -> Result<Vec<CommitId>> {
        self.with_repo(|git| {
            let mut tips = Vec::new();
            for namespace in ["heads", "remotes/origin", "remotes/upstream", "remotes"] {
                // The name comes from a document, so it may be invalid.
                let name = format!("refs/{namespace}/{branch}");
                let Ok(name) = gix::refs::FullName::try_from(name) else { break };
                if let Some(mut reference) = git.try_find_reference(name.as_ref())? {
                    tips.push(reference.peel_to_id()?.detach());
                }
            }
            tips.dedup();
            Ok(tips)
        })
    }

    /// Returns the commits that any branch, tag, stash or worktree points to.
    pub fn all_tips(&self) -> Result<Vec<CommitId>> {
        self.with_repo(|git| {
            let mut tips = Vec::new();
            for reference in git.references()?.all()? {
                let mut reference = reference.map_err(|error| anyhow!("{error}"))?;
                // A tag may point to something other than a commit.
                tips.extend(reference.peel_to_commit().ok().map(|commit| commit.id));
            }
            for worktree in git.worktrees()? {
                tips.extend(
                    worktree.into_repo().ok().and_then(|it| Some(it.head_id().ok()?.detach())),
                );
            }
            Ok(tips)
        })
    }

    /// Returns the commits that the local branches point to.
    pub fn local_tips(&self) -> Result<Vec<CommitId>> {
        self.with_repo(|git| {
            let references = git.references()?;
            let branches = references.local_branches()?.flatten();
            Ok(branches.filter_map(|mut it| Some(it.peel_to_id().ok()?.detach())).collect())
        })
    }

    /// Returns the commit and the message of each stash, newest first.
    pub fn stashes(&self) -> Result<Vec<(CommitId, String)>> {
        self.with_repo(|git| {
            let Some(stash) = git.try_find_reference("refs/stash")? else { return Ok(Vec::new()) };
            let mut log = stash.log_iter();
            let lines = log.all()?.into_iter().flatten();
            let mut stashes: Vec<_> =
                lines.map_ok(|line| (line.new_oid(), line.message.to_string())).try_collect()?;
            stashes.reverse();
            Ok(stashes)
        })
    }

    /// Returns the short name and the tip of the remote branch that the current branch tracks.
    pub fn upstream(&self) -> Result<Option<(String, CommitId)>> {
        self.with_repo(|git| {
            let tracked = |head: gix::refs::FullName| {
                git.branch_remote_tracking_ref_name(head.as_ref(), gix::remote::Direction::Fetch)?
                    .ok()
            };
            let Some(name) = git.head_name()?.and_then(tracked) else { return Ok(None) };
            let Some(mut reference) = git.try_find_reference(name.as_bstr())? else {
                return Ok(None);
            };
            Ok(Some((name.shorten().to_string(), reference.peel_to_id()?.detach())))
        })
    }

    /// Counts the stashes that were made up to the Unix time `until`.
    pub fn stash_count(&self, until: i64) -> Result<usize> {
        self.with_repo(|git| {
            let Some(stash) = git.try_find_reference("refs/stash")? else { return Ok(0) };
            let mut log = stash.log_iter();
            let Some(lines) = log.all()? else { return Ok(1) };
            Ok(lines
                .filter(|line| line.as_ref().map_or(true, |it| it.signature.seconds() <= until))
                .count())
        })
    }

    /// Returns the branch that the clone recorded as the remote's default.
    pub fn default_branch(&self) -> Option<String> {
        let repository = self.new_handle();
        ["origin", "upstream"].into_iter().find_map(|remote| {
            let prefix = format!("refs/remotes/{remote}/");
            let head = repository.find_reference(&format!("{prefix}HEAD")).ok()?;
            let target = head.target().try_name()?.as_bstr().to_string();
            target.strip_prefix(&prefix).map(str::to_owned)
        })
    }
}
