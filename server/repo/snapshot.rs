//! The repository as git has it stored, in the place of the work tree.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, bail, ensure};

use super::{FileStamp, History, Listing, MissingHistory, Repo, WorkTree, listing::FileEntry};
use crate::git::{Change, CommitId, ContentSource, Git};

impl Repo {
    /// What the next commit would hold.
    pub fn staged_snapshot(&self) -> Result<Self> {
        let git = self.work_tree.git.as_ref().context(self.no_git_message())?;
        Ok(self.snapshot_from(git.staged_files(hook_index_path(git))?, self.history.clone()))
    }

    /// As it is at a revision, and as it was where HEAD forked from that.
    pub fn base_snapshots(&self, revision: &str) -> Result<Vec<Self>> {
        let git = self.work_tree.git.as_ref().context(self.no_git_message())?;
        let id = git.resolve(&format!("{revision}^{{commit}}"));
        let fork = id
            .zip(self.history.as_ref())
            .and_then(|(id, history)| git.merge_base(id, history.head));
        let Some(id) = id.filter(|_| fork.is_some() || !git.is_shallow()) else {
            ensure!(
                !git.is_shallow(),
                "this shallow clone lacks the history back to `{revision}`; run \
                 `git fetch --unshallow`, or on GitHub check out with `fetch-depth: 0`"
            );
            let how = match revision.split_once('/') {
                Some((remote, branch)) => {
                    format!("`git fetch {remote} {branch}:refs/remotes/{revision}`")
                }
                None => "`git fetch`".to_owned(),
            };
            bail!("there is no commit `{revision}` here; check its spelling, or get it with {how}");
        };
        [id].into_iter()
            .chain(fork.filter(|fork| *fork != id))
            .map(|id| self.snapshot_at(git, id))
            .collect()
    }

    /// As it is in each parent of the next commit.
    pub fn parent_snapshots(&self) -> Result<Vec<Self>> {
        let git = self.work_tree.git.as_ref().context(self.no_git_message())?;
        ["HEAD", "MERGE_HEAD"]
            .into_iter()
            .filter_map(|name| git.resolve(name))
            .map(|id| self.snapshot_at(git, id))
            .collect()
    }

    fn snapshot_at(&self, git: &Git, id: CommitId) -> Result<Self> {
        let files = git.diff(None, git.commit(id)?.tree).context(
            "this clone lacks the files of the earlier commit; clone it without --filter",
        )?;
        Ok(self.snapshot_from(files, Some(Arc::new(History::new(git.clone(), id)))))
    }

    pub(super) fn no_git_message(&self) -> String {
        match &self.missing_history {
            Some(MissingHistory::Unreadable(error)) => format!("git could not be read: {error}"),
            _ => "this folder is not in a git repository".to_owned(),
        }
    }

    /// What git ignores is in no stored state, and is taken as it is now.
    fn snapshot_from(&self, files: Vec<Change>, history: Option<Arc<History>>) -> Self {
        let file = |change: Change| {
            let content = change.new?;
            Some(FileEntry {
                path: change.path,
                stamp: FileStamp::default(),
                content,
                index_blob: if let ContentSource::Blob(id) = content { Some(id) } else { None },
                matches_index: true,
            })
        };
        let mut files: Vec<_> = files.into_iter().filter_map(file).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        let now = &self.work_tree.listing;
        let (ignored, submodules) = (now.ignored.clone(), now.submodules.clone());
        let listing =
            Listing { files, ignored, submodules, is_snapshot: true, ..Listing::default() };
        Self {
            root: self.root.clone(),
            work_tree: Arc::new(WorkTree::new(&self.root, listing, self.work_tree.git.clone())),
            history,
            missing_history: self.missing_history.clone(),
            branch: self.branch.clone(),
            is_in_git: self.is_in_git,
            state_dir: self.state_dir.clone(),
            trunk: OnceLock::new(),
        }
    }
}

/// The index file that `GIT_INDEX_FILE` names, if it belongs to this repository.
///
/// `git commit -a` and `git commit PATH` stage into an index of their own, and pass it to their
/// hooks. A hook may go on to check another repository, which has to use its own index.
fn hook_index_path(git: &Git) -> Option<PathBuf> {
    let (file, here) = (env::var_os("GIT_INDEX_FILE")?, env::current_dir().ok()?);
    let root = Repo::find_root(&here).unwrap_or(&here);
    let file = root.join(file);
    let git_folder = match file.parent().filter(|folder| folder.join("HEAD").is_file()) {
        Some(folder) => folder.to_owned(),
        // An index that is kept elsewhere is for the repository that git would use from here.
        None => env::var_os("GIT_DIR")
            .map_or_else(|| Repo::find_state_dir(root), |folder| here.join(folder)),
    };
    let real = |folder: &Path| folder.canonicalize().ok();
    (real(&git_folder) == real(git.git_dir())).then_some(file)
}
