//! Opens the index or a commit as a `Repo`, in place of the work tree.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{FileEntry, History, Listing, Repo, WorkTree};
use crate::git::{Change, CommitId, Git};

impl Repo {
    /// Returns the files that the next commit would contain.
    pub fn staged_snapshot(&self) -> Result<Self> {
        let git = self.require_git()?;
        Ok(self.snapshot_from(git.staged_files(hook_index_path(git))?, self.history.clone()))
    }

    /// Returns snapshots of the repository at `revision` and at its merge base with HEAD.
    pub fn base_snapshots(&self, revision: &str) -> Result<Vec<Self>> {
        let git = self.require_git()?;
        let id = git.resolve(&format!("{revision}^{{commit}}"))?;
        let fork = match (id, &self.history) {
            (Some(id), Some(history)) => git.merge_base(id, history.head)?,
            _ => None,
        };
        ensure!(
            fork.is_some() || !git.is_shallow(),
            "this shallow clone lacks the history back to `{revision}`; run \
             `git fetch --unshallow`, or on GitHub check out with `fetch-depth: 0`"
        );
        let Some(id) = id else {
            let fetch = match revision.split_once('/') {
                Some((remote, name)) => {
                    format!("git fetch {remote} {name}:refs/remotes/{revision}")
                }
                None => "git fetch".to_owned(),
            };
            bail!("unknown revision `{revision}`; check its spelling, or fetch it with `{fetch}`");
        };
        [id].into_iter().chain(fork).dedup().map(|id| self.snapshot_at(git, id)).collect()
    }

    /// Returns a snapshot of HEAD and, during a merge, a snapshot of the commit being merged.
    pub fn parent_snapshots(&self) -> Result<Vec<Self>> {
        let git = self.require_git()?;
        let parents = [git.resolve("HEAD")?, git.resolve("MERGE_HEAD")?];
        parents.into_iter().flatten().map(|id| self.snapshot_at(git, id)).collect()
    }

    fn snapshot_at(&self, git: &Git, id: CommitId) -> Result<Self> {
        let files = git.files_of(git.commit(id)?.tree).context(
            "this clone lacks the files of the base commit; repeat `git clone` without `--filter`",
        )?;
        let history = History::open(git, id, self.work_tree.filter, None);
        Ok(self.snapshot_from(files, Some(history)))
    }

    /// Builds a snapshot of `files`. Git does not store ignored files, so those come from the disk.
    fn snapshot_from(&self, files: Vec<Change>, history: Option<Arc<History>>) -> Self {
        let entry = |change: Change| Some(FileEntry::from_git(change.path, change.new?));
        let mut files = files.into_iter().filter_map(entry).collect_vec();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        let WorkTree { listing: current, git, filter, .. } = &*self.work_tree;
        let (ignored, submodules) = (current.ignored.clone(), current.submodules.clone());
        let listing =
            Listing { files, ignored, submodules, is_snapshot: true, ..Listing::default() };
        let work_tree = Arc::new(WorkTree::new(&self.root, listing, git.clone(), filter));
        Self { work_tree, history, ..self.clone() }
    }
}

/// Returns the index file that `GIT_INDEX_FILE` names, if it belongs to this repository.
///
/// `git commit -a` and `git commit PATH` stage into a temporary index, and pass it to their
/// hooks. A hook may go on to check another repository, which has to use its own index.
fn hook_index_path(git: &Git) -> Option<PathBuf> {
    let (file, here) = (env::var_os("GIT_INDEX_FILE")?, env::current_dir().ok()?);
    let root = Repo::find_root(&here).unwrap_or(&here);
    let file = root.join(file);
    let git_folder = match file.parent().filter(|folder| folder.join("HEAD").is_file()) {
        Some(folder) => folder.to_owned(),
        // An index file outside a git folder belongs to the repository that git would use from the
        // current folder.
        None => env::var_os("GIT_DIR")
            .map_or_else(|| Repo::find_state_dir(root), |folder| here.join(folder)),
    };
    let real = |folder: &Path| folder.canonicalize().ok();
    (real(&git_folder) == real(git.git_dir())).then_some(file)
}
