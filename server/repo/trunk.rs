//! Which branch is the trunk: the one that finished work is merged into.

use super::Repo;
use crate::git::{CommitId, Git};

/// The usual names of a trunk, the likeliest first. Such branches go on after they are merged.
const COMMON_NAMES: [&str; 6] = ["main", "master", "trunk", "develop", "dev", "development"];

pub struct Trunk {
    /// The remote's default branch, or else the first of the usual names that exists.
    name: Option<String>,
    /// `main` and `master`, where no such branch exists. A handoff that names one of them was
    /// written before the trunk was renamed, or outside git.
    former_names: Vec<&'static str>,
}

impl Trunk {
    fn detect(git: Option<&Git>) -> Self {
        // A branch that cannot be read is still there.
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

    /// The trunk, and then the other branches that take in work, such as `develop` beside `main`.
    pub(super) fn long_lived_branches(&self) -> impl Iterator<Item = &str> {
        let name = self.name.as_deref();
        name.into_iter().chain(COMMON_NAMES.into_iter().filter(move |usual| Some(*usual) != name))
    }
}

impl Repo {
    pub fn trunk(&self) -> &Trunk {
        self.trunk.get_or_init(|| Trunk::detect(self.work_tree.git.as_ref()))
    }

    /// Whether HEAD has the commit, and neither the local nor the remote trunk has it.
    pub fn is_only_on_this_branch(&self, commit: CommitId) -> bool {
        let (Some(history), Some(trunk)) = (&self.history, &self.trunk().name) else {
            return false;
        };
        let lacks_it =
            |tip: &CommitId| history.commits_since(*tip).is_ok_and(|own| own.contains(&commit));
        history.git.branch_tips(trunk).is_ok_and(|tips| tips.iter().all(lacks_it))
    }
}
