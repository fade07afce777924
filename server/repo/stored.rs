//! The repository as git has it stored, in the place of the work tree.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Gap, History, Listing, Repo, Stamp, WorkTree,
    git::{Change, CommitId, Content, Git},
    listing::File,
};

impl Repo {
    /// What the next commit would hold.
    pub fn staged(&self) -> Result<Self> {
        let git = self.work_tree.git.as_ref().context(self.lack_of_git())?;
        Ok(self.holding(git.staged(index_of_hook(git))?, self.history.clone()))
    }

    /// As it is at a revision, and as it was where HEAD forked from that.
    pub fn at_and_before_fork(&self, revision: &str) -> Result<Vec<Self>> {
        let git = self.work_tree.git.as_ref().context(self.lack_of_git())?;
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
        [id].into_iter().chain(fork.filter(|fork| *fork != id)).map(|id| self.at(git, id)).collect()
    }

    /// As it is in each parent of the next commit.
    pub fn at_parents(&self) -> Result<Vec<Self>> {
        let git = self.work_tree.git.as_ref().context(self.lack_of_git())?;
        ["HEAD", "MERGE_HEAD"]
            .into_iter()
            .filter_map(|name| git.resolve(name))
            .map(|id| self.at(git, id))
            .collect()
    }

    fn at(&self, git: &Git, id: CommitId) -> Result<Self> {
        let files = git.diff(None, git.commit(id)?.tree).context(
            "this clone lacks the files of the earlier commit; clone it without --filter",
        )?;
        Ok(self.holding(files, Some(Arc::new(History::new(git.clone(), id)))))
    }

    pub(super) fn lack_of_git(&self) -> String {
        match &self.gap {
            Some(Gap::Unreadable(error)) => format!("git could not be read: {error}"),
            _ => "this folder is not in a git repository".to_owned(),
        }
    }

    /// What git ignores is in no stored state, and is taken as it is now.
    fn holding(&self, files: Vec<Change>, history: Option<Arc<History>>) -> Self {
        let file = |change: Change| {
            let content = change.new?;
            Some(File {
                path: change.path,
                stamp: Stamp::default(),
                content,
                index_blob: if let Content::Blob(id) = content { Some(id) } else { None },
                matches_index: true,
            })
        };
        let mut files: Vec<_> = files.into_iter().filter_map(file).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        let now = &self.work_tree.listing;
        let (ignored, submodules) = (now.ignored.clone(), now.submodules.clone());
        let listing = Listing { files, ignored, submodules, is_stored: true, ..Listing::default() };
        Self {
            root: self.root.clone(),
            work_tree: Arc::new(WorkTree::new(&self.root, listing, self.work_tree.git.clone())),
            history,
            gap: self.gap.clone(),
            branch: self.branch.clone(),
            is_in_git: self.is_in_git,
            private_folder: self.private_folder.clone(),
            trunk: OnceLock::new(),
        }
    }
}

/// The index file that `GIT_INDEX_FILE` names, if it belongs to this repository.
///
/// `git commit -a` and `git commit PATH` stage into an index of their own, and pass it to their
/// hooks. A hook may go on to check another repository, which has to use its own index.
fn index_of_hook(git: &Git) -> Option<PathBuf> {
    let (file, here) = (env::var_os("GIT_INDEX_FILE")?, env::current_dir().ok()?);
    let root = Repo::root_above(&here).unwrap_or(&here);
    let file = root.join(file);
    let git_folder = match file.parent().filter(|folder| folder.join("HEAD").is_file()) {
        Some(folder) => folder.to_owned(),
        // An index that is kept elsewhere is for the repository that git would use from here.
        None => env::var_os("GIT_DIR")
            .map_or_else(|| Repo::private_folder_of(root), |folder| here.join(folder)),
    };
    let real = |folder: &Path| folder.canonicalize().ok();
    (real(&git_folder) == real(git.folder())).then_some(file)
}
