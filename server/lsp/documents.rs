//! Stores the buffers that are open in the editor.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use ropey::Rope;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};

use super::positions::Encoding;
use crate::{
    app::Project,
    text::{file::TextFile, path::RepoPath},
    workspace::{Buffers, absolutize},
};

/// One version of a buffer.
pub struct OpenDocument {
    /// The URI exactly as the client spelled it.
    pub uri: Url,
    pub version: i32,
    pub root: PathBuf,
    pub path: RepoPath,
    /// Whether this version was saved, or matched the file on disk when it arrived.
    was_saved: AtomicBool,
    /// Whether the file was on the disk at some time since the buffer was opened.
    has_existed: AtomicBool,
    rope: Rope,
    text: Arc<str>,
}

impl OpenDocument {
    fn new(uri: Url, version: i32, root: PathBuf, path: RepoPath, rope: Rope) -> Arc<Self> {
        let text = rope.to_string().into();
        let (was_saved, has_existed) = Default::default();
        let open = Self { uri, version, root, path, was_saved, has_existed, rope, text };
        open.has_existed.store(open.exists(), Relaxed);
        // When an editor reloads a file from disk, it sends an ordinary change and no save event.
        open.was_saved.store(open.matches_disk(), Relaxed);
        Arc::new(open)
    }

    fn exists(&self) -> bool {
        self.path.to_path(&self.root).try_exists().unwrap_or(true)
    }

    /// Returns whether the file was deleted or moved. An editor may keep its buffer for minutes.
    fn is_gone(&self) -> bool {
        let exists = self.exists();
        self.has_existed.fetch_or(exists, Relaxed) && !exists
    }

    /// Compares line by line, because editors hide a byte order mark and normalise line endings.
    fn matches_disk(&self) -> bool {
        let lines = self.text.trim_start_matches('\u{feff}').lines();
        TextFile::read(&self.path.to_path(&self.root)).is_ok_and(|file| file.text.lines().eq(lines))
    }
}

/// The buffers of one repository at one moment.
pub struct Snapshot {
    pub root: PathBuf,
    pub documents: BTreeMap<RepoPath, Arc<OpenDocument>>,
}

impl Snapshot {
    /// Returns the files with unsaved edits. A buffer that is merely older than its file has none.
    pub fn unsaved_paths(&self) -> Vec<RepoPath> {
        let edited = self.documents.values().filter(|open| !open.was_saved.load(Relaxed));
        edited.filter(|open| !open.matches_disk()).map(|open| open.path.clone()).collect()
    }

    pub fn buffers(&self) -> Buffers {
        self.documents.iter().map(|(path, open)| (path.clone(), open.text.clone())).collect()
    }
}

/// The open buffers. They are keyed by path, because one file can have several URIs.
#[derive(Default)]
pub struct Documents(DashMap<PathBuf, Arc<OpenDocument>>);

/// Returns the path of a `file:` URI, and `None` for another scheme such as `git:` in a diff view.
pub fn file_path(uri: &Url) -> Option<PathBuf> {
    if uri.scheme() == "file" { uri.to_file_path().ok() } else { None }
}

/// Returns the value of the field `root` in a command's result.
pub fn root_uri(root: &Path) -> Option<Url> {
    Url::from_directory_path(root).ok()
}

impl Documents {
    /// Stores a buffer if its file could be a handoff or the settings file.
    pub fn open(&self, item: TextDocumentItem, find_root: impl Fn(&Path) -> PathBuf) -> Option<()> {
        let key = file_path(&item.uri)?;
        let file = absolutize(&key).ok()?;
        let root = find_root(&file);
        let path = RepoPath::from_absolute(&root, &file).filter(Project::is_candidate_path)?;
        self.0.insert(key, OpenDocument::new(item.uri, item.version, root, path, item.text.into()));
        Some(())
    }

    /// Applies edits to a buffer. Returns `None` if the buffer is not stored.
    pub fn change(&self, params: DidChangeTextDocumentParams, encoding: Encoding) -> Option<()> {
        let old = self.get(&params.text_document.uri)?;
        let mut rope = old.rope.clone();
        for change in params.content_changes {
            let [start, end] = match change.range {
                Some(range) => [range.start, range.end].map(|it| encoding.char_index(&rope, it)),
                None => [0, rope.len_chars()],
            };
            // A client may send the two ends in reverse order.
            let (start, end) = (start.min(end), start.max(end));
            rope.remove(start..end);
            rope.insert(start, &change.text);
        }
        let (uri, version) = (old.uri.clone(), params.text_document.version);
        let new = OpenDocument::new(uri, version, old.root.clone(), old.path.clone(), rope);
        new.has_existed.fetch_or(old.has_existed.load(Relaxed), Relaxed);
        self.0.insert(file_path(&old.uri)?, new);
        Some(())
    }

    pub fn save(&self, uri: &Url) {
        if let Some(open) = self.get(uri) {
            open.was_saved.store(true, Relaxed);
        }
    }

    pub fn close(&self, uri: &Url) {
        if let Some(path) = file_path(uri) {
            self.0.remove(&path);
        }
    }

    pub fn get(&self, uri: &Url) -> Option<Arc<OpenDocument>> {
        self.0.get(&file_path(uri)?).map(|open| open.clone())
    }

    pub fn roots(&self) -> BTreeSet<PathBuf> {
        self.0.iter().map(|open| open.root.clone()).collect()
    }

    pub fn snapshot(&self, root: &Path) -> Snapshot {
        let in_root = self.0.iter().filter(|open| open.root == root && !open.is_gone());
        let documents = in_root.map(|open| (open.path.clone(), open.clone())).collect();
        Snapshot { root: root.to_owned(), documents }
    }
}
