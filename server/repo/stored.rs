//! The repository as git has it stored, in the place of the work tree.

use std::{env, path::PathBuf, sync::Arc};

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
        // `git commit -a` and `git commit PATH` stage into an index of their own.
        let own = env::var_os("GIT_INDEX_FILE").map(|file| self.root.join(PathBuf::from(file)));
        Ok(self.holding(git.staged(own)?, self.history.clone()))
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

    fn lack_of_git(&self) -> String {
        match &self.gap {
            Some(Gap::Unreadable(error)) => format!("git could not be read: {error}"),
            _ => "this folder is not in a git repository".to_owned(),
        }
    }

    /// What git ignores is in no stored state, and is taken as it is now.
    fn holding(&self, files: Vec<Change>, history: Option<Arc<History>>) -> Self {
        let file = |change: Change| {
            let content = change.new?;
            let unchanged_from = if let Content::Blob(id) = content { Some(id) } else { None };
            Some(File {
                path: change.path,
                stamp: Stamp::default(),
                is_tracked: true,
                content,
                unchanged_from,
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
        }
    }
}
