//! The open buffers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use dashmap::DashMap;
use ropey::Rope;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url};

use super::positions::Encoding;
use crate::{
    app::Project,
    text::path::RepoPath,
    workspace::{Buffers, anchored, root_of},
};

/// One version of a buffer.
pub struct Open {
    /// As the client spells it.
    pub uri: Url,
    pub version: i32,
    pub root: PathBuf,
    pub path: RepoPath,
    rope: Rope,
    text: OnceLock<Arc<str>>,
}

/// The buffers of one repository at one moment.
pub struct Snapshot {
    pub root: PathBuf,
    pub open: BTreeMap<RepoPath, Arc<Open>>,
}

impl Snapshot {
    pub fn buffers(&self) -> Buffers {
        let text = |open: &Open| open.text.get_or_init(|| open.rope.to_string().into()).clone();
        self.open.iter().map(|(path, open)| (path.clone(), text(open))).collect()
    }
}

/// By path, since one file has several spellings as a URI.
#[derive(Default)]
pub struct Documents(DashMap<PathBuf, Arc<Open>>);

/// `None` for another scheme, such as the `git:` of an old version in a diff.
pub fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl Documents {
    /// Keeps only what could be a handoff or the settings. `folders` are the client's own.
    pub fn open(&self, item: TextDocumentItem, folders: &[PathBuf]) -> Option<()> {
        let key = file_path(&item.uri)?;
        let file = anchored(&key).ok()?;
        let root = root_of(
            &file,
            folders.iter().map(PathBuf::as_path).find(|folder| file.starts_with(folder)),
        );
        let path = RepoPath::within(&root, &file).filter(Project::could_concern)?;
        let open = Open {
            uri: item.uri,
            version: item.version,
            root,
            path,
            rope: item.text.into(),
            text: OnceLock::new(),
        };
        self.0.insert(key, Arc::new(open));
        Some(())
    }

    pub fn change(
        &self,
        uri: &Url,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
        encoding: Encoding,
    ) -> Option<()> {
        let old = self.get(uri)?;
        let mut rope = old.rope.clone();
        for change in changes {
            let ends = change
                .range
                .map(|range| [range.start, range.end].map(|end| encoding.char_index(&rope, end)));
            let [a, b] = ends.unwrap_or([0, rope.len_chars()]);
            rope.remove(a.min(b)..a.max(b));
            rope.insert(a.min(b), &change.text);
        }
        let new = Open {
            uri: old.uri.clone(),
            version,
            root: old.root.clone(),
            path: old.path.clone(),
            rope,
            text: OnceLock::new(),
        };
        self.0.insert(file_path(uri)?, Arc::new(new));
        Some(())
    }

    pub fn close(&self, uri: &Url) {
        file_path(uri).and_then(|path| self.0.remove(&path));
    }

    pub fn get(&self, uri: &Url) -> Option<Arc<Open>> {
        self.0.get(&file_path(uri)?).map(|open| open.clone())
    }

    pub fn roots(&self) -> std::collections::BTreeSet<PathBuf> {
        self.0.iter().map(|open| open.root.clone()).collect()
    }

    pub fn snapshot(&self, root: &Path) -> Snapshot {
        let open = self
            .0
            .iter()
            .filter(|open| open.root == root)
            .map(|open| (open.path.clone(), open.clone()));
        Snapshot { root: root.to_owned(), open: open.collect() }
    }
}
