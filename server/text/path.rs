//! Paths relative to the repository's root.

use std::{
    borrow::Borrow,
    fmt,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Follows the links in `path`. A path that does not exist is returned as it is.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// A path inside the repository, with `/` and without `.` or `..`. The root is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RepoPath(Arc<str>);

impl RepoPath {
    /// Wraps a path that is already normalised, such as one that git stores.
    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    /// Makes `path` relative to `root`. Returns `None` if it is outside `root` or is not Unicode.
    pub fn from_absolute(root: &Path, path: &Path) -> Option<Self> {
        let names = path.strip_prefix(root).ok()?.components().map(|component| match component {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(Self::new(&names.collect::<Option<Vec<_>>>()?.join("/")))
    }

    /// Resolves a user's path against this folder. Returns `None` if it leaves the repository.
    pub fn join(&self, relative: &str) -> Option<Self> {
        let mut names = Vec::new();
        for name in self.components().chain(relative.split(['/', '\\'])) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()?),
                _ => names.push(name),
            }
        }
        Some(Self::new(&names.join("/")))
    }

    /// Appends `name`, which must already be normalised.
    pub fn child(&self, name: &str) -> Self {
        Self::new([self.as_str(), "/", name].concat().trim_start_matches('/'))
    }

    /// Returns the relative path from `folder` to this path.
    pub fn relative_to(&self, folder: &Self) -> String {
        let shared = self.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| "..");
        up.chain(self.components().skip(shared)).join("/")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn to_path(&self, root: &Path) -> PathBuf {
        let mut path = PathBuf::with_capacity(root.as_os_str().len() + self.0.len() + 1);
        path.push(root);
        path.extend(self.components());
        path
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|name| !name.is_empty())
    }

    pub fn folder_names(&self) -> impl Iterator<Item = &str> {
        self.0.rsplit_once('/').into_iter().flat_map(|(folder, _)| folder.split('/'))
    }

    /// Returns the enclosing folders, outermost first, without the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.0.match_indices('/').map(|(end, _)| Self::new(&self.0[..end]))
    }

    pub fn parent(&self) -> Self {
        Self::new(self.0.rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    pub fn file_name(&self) -> &str {
        &self.0[self.0.bytes().rposition(|byte| byte == b'/').map_or(0, |at| at + 1)..]
    }

    pub fn file_stem(&self) -> &str {
        self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem)
    }

    /// Returns the extension in lower case, or an empty string if there is none.
    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map_or(String::new(), |(_, end)| end.to_ascii_lowercase())
    }

    pub fn is_markdown(&self) -> bool {
        matches!(self.extension().as_str(), "md" | "markdown" | "mdx" | "mdc")
    }

    pub fn is_yaml(&self) -> bool {
        matches!(self.extension().as_str(), "yaml" | "yml")
    }

    pub fn is_under(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(folder.as_str());
        folder.0.is_empty() || rest.is_some_and(|rest| rest.starts_with('/'))
    }

    /// Returns the end of the last match of `partial` that consists of whole components. For
    /// example, `a/b/c.rs` matches `b/c.rs`, `a/b` and `b`.
    pub fn match_end(&self, partial: &str) -> Option<usize> {
        let separators = memchr::memrchr_iter(b'/', self.0.as_bytes());
        std::iter::once(self.0.len()).chain(separators).find(|&end| {
            let before = self.0[..end].strip_suffix(partial);
            before.is_some_and(|before| before.is_empty() || before.ends_with('/'))
        })
    }
}

impl Borrow<str> for RepoPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_rejects_a_path_that_leaves_the_repository() {
        let folder = RepoPath::new("plans/handoffs");
        assert_eq!(folder.join("..\\old/./a.md"), Some(RepoPath::new("plans/old/a.md")));
        assert_eq!(folder.join("../../../a.md"), None);
    }

    #[test]
    fn partial_paths_match_only_whole_components() {
        let path = RepoPath::new("src/auth/store.rs");
        assert_eq!(path.match_end("auth/store.rs"), Some(17));
        assert_eq!(path.match_end("src/auth"), Some(8));
        assert_eq!(path.match_end("tore.rs"), None);
        assert_eq!(RepoPath::new("a/a/ab").match_end("a/a"), Some(3));
    }
}
