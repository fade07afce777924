//! Detects the trunk, which is the branch that finished work is merged into.

use super::Repo;
use crate::git::{CommitId, Git};

/// The usual names of a trunk, most likely first. Such branches stay in use after they are merged.
const COMMON_NAMES: [&str; 6] = ["main", "master", "trunk", "develop", "dev", "development"];

#[derive(Clone)]
pub struct Trunk {
    /// The remote's default branch, or else the first of the usual names that exists.
    name: Option<String>,
    /// Whichever of `main` and `master` does not exist as a branch. A handoff that names such a
    /// branch was written before the trunk was renamed, or outside git.
    former_names: Vec<&'static str>,
}

impl Trunk {
    fn detect(git: Option<&Git>) -> Self {
        // A branch that cannot be read still exists.
        let exists = |name: &&str| {
            git.is_some_and(|git| !git.branch_tips(name).is_ok_and(|tips| tips.is_empty()))
        };
        let default = git.and_then(Git::default_branch).filter(|name| exists(&name.as_str()));
        Self {
            name: default.or_else(|| COMMON_NAMES.into_iter().find(exists).map(str::to_owned)),
            former_names: ["main", "master"].into_iter().filter(|name| !exists(name)).collect(),
        }
    }

    pub fn matches(&self, branch: &str) -> bool {
        self.name.as_deref() == Some(branch) || self.former_names.contains(&branch)
    }

    /// Returns whether work is merged into this branch, as it is into `main` or `develop`.
    pub fn is_long_lived(&self, branch: &str) -> bool {
        self.long_lived_branches().any(|name| name == branch)
    }

    /// Returns the trunk, and then the other names that work is merged into, such as `develop`.
    pub(super) fn long_lived_branches(&self) -> impl Iterator<Item = &str> {
        let name = self.name.as_deref();
        name.into_iter().chain(COMMON_NAMES.into_iter().filter(move |usual| Some(*usual) != name))
    }
}

impl Repo {
    pub fn trunk(&self) -> &Trunk {
        self.trunk.get_or_init(|| Trunk::detect(self.work_tree.git.as_ref()))
    }

    /// Returns the commit at which the current branch left the trunk, unless it is a trunk itself.
    pub fn fork_point(&self) -> Option<CommitId> {
        let (history, trunk) =
            (self.history.as_ref()?, self.feature_branch().and(self.trunk().name.as_ref())?);
        let tips = history.git.branch_tips(trunk).ok()?;
        let bases =
            tips.into_iter().filter_map(|tip| history.git.merge_base(tip, history.head).ok()?);
        bases.min_by_key(|base| history.count_since(*base).unwrap_or(usize::MAX))
    }

    /// Returns whether a commit is reachable from HEAD, but not from the local or the remote trunk.
    pub fn is_only_on_this_branch(&self, commit: CommitId) -> bool {
        let (Some(history), Some(trunk)) = (&self.history, &self.trunk().name) else {
            return false;
        };
        let is_missing_from =
            |tip: &CommitId| history.commits_since(*tip).is_ok_and(|since| since.contains(&commit));
        history.git.branch_tips(trunk).is_ok_and(|tips| tips.iter().all(is_missing_from))
    }
}
