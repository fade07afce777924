//! The repository as git has it stored, in the place of the work tree.

use std::{env, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, bail};

use super::{
    Gap, History, Listing, Repo, Stamp, WorkTree,
    git::{Change, Content},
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

    /// As it was at a revision, with no history after that.
    pub fn at(&self, revision: &str) -> Result<Self> {
        let git = self.work_tree.git.as_ref().context(self.lack_of_git())?;
        let is_usable = |id: &_| {
            !git.is_shallow()
                || self
                    .history
                    .as_ref()
                    .is_some_and(|it| it.contains(it.head, *id).unwrap_or(false))
        };
        let Some(id) = git.resolve(&format!("{revision}^{{commit}}")).filter(is_usable) else {
            let how = match git.is_shallow() {
                true => {
                    "this clone is shallow: run `git fetch --unshallow`, or on GitHub check out with `fetch-depth: 0`"
                }
                false => "check its spelling, or get it with `git fetch`",
            };
            bail!("the history back to `{revision}` is not here; {how}");
        };
        let files = git.diff(None, git.commit(id)?.tree)?;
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
