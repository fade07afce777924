//! Applies git's ignore rules.

use std::path::Path;

use anyhow::Result;
use gix::{
    glob::pattern::Case,
    index::entry::Mode,
    worktree::{
        Stack,
        stack::{State, state},
    },
};

use super::Git;
use crate::text::path::RepoPath;

pub struct Excludes {
    stack: Stack,
    /// Provides the `.gitignore` files that are outside a sparse checkout.
    objects: Box<dyn gix::objs::Find + Send>,
}

impl Excludes {
    /// Loads the rules. Without a readable repository, only the `.gitignore` files are used.
    pub fn new(root: &Path, git: Option<&Git>) -> Self {
        git.and_then(|git| Self::from_repository(git).ok())
            .unwrap_or_else(|| Self::from_folder(root))
    }

    fn from_repository(git: &Git) -> Result<Self> {
        git.with_repo(|repository| {
            let index = repository.index_or_empty()?;
            let stack = repository.excludes(&index, None, Default::default())?.detach();
            Ok(Self { stack, objects: Box::new(ObjectFinder(git.clone())) })
        })
    }

    fn from_folder(root: &Path) -> Self {
        let (no_patterns, syntax) = (gix::ignore::Search::default, Default::default());
        let rules =
            state::Ignore::new(no_patterns(), no_patterns(), None, Default::default(), syntax);
        let state = State::IgnoreStack(rules);
        Self {
            stack: Stack::new(root, state, Case::Sensitive, Vec::new(), Vec::new()),
            objects: Box::new(gix::objs::find::Never),
        }
    }

    /// Returns whether a rule ignores this path or a folder above it.
    pub fn matches(&mut self, path: &RepoPath, is_folder: bool) -> bool {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        let found = self.stack.at_entry(path.as_str(), Some(mode), &*self.objects);
        found.is_ok_and(|found| found.is_excluded())
    }
}

/// Reads objects through a new handle each time, so that `Excludes` keeps no pack mapped.
struct ObjectFinder(Git);

impl gix::objs::Find for ObjectFinder {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<gix::objs::Data<'a>>> {
        self.0.new_handle().objects.try_find(id, buffer)
    }
}
