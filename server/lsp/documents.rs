//! The open buffers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use ropey::Rope;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url};

use super::positions::Encoding;
use crate::{
    app::Project,
    text::{file::TextFile, path::RepoPath},
    workspace::{Buffers, absolutize},
};

/// One version of a buffer.
pub struct OpenDocument {
    /// As the client spells it.
    pub uri: Url,
    pub version: i32,
    pub root: PathBuf,
    pub path: RepoPath,
    /// The version that was last known to be what the disk has.
    saved_version: AtomicI32,
    rope: Rope,
    text: OnceLock<Arc<str>>,
}

/// The buffers of one repository at one moment.
pub struct Snapshot {
    pub root: PathBuf,
    pub documents: BTreeMap<RepoPath, Arc<OpenDocument>>,
}

/// Editors hide a byte order mark, and add or even out line ends.
fn matches_disk(file: &Path, text: &str) -> bool {
    TextFile::read(file)
        .is_ok_and(|file| file.text.lines().eq(text.trim_start_matches('\u{feff}').lines()))
}

impl Snapshot {
    /// A buffer that is only behind the disk, because an action wrote there, has nothing to lose.
    pub fn unsaved_paths(&self) -> Vec<RepoPath> {
        let is_unsaved = |(path, text): &(RepoPath, Arc<str>)| {
            self.documents[path].saved_version.load(Relaxed) != self.documents[path].version
                && !matches_disk(&path.to_path(&self.root), text)
        };
        self.buffers().into_iter().filter(is_unsaved).map(|(path, _)| path).collect()
    }

    pub fn buffers(&self) -> Buffers {
        let text =
            |open: &OpenDocument| open.text.get_or_init(|| open.rope.to_string().into()).clone();
        self.documents.iter().map(|(path, open)| (path.clone(), text(open))).collect()
    }
}

/// By path, since one file has several spellings as a URI.
#[derive(Default)]
pub struct Documents(DashMap<PathBuf, Arc<OpenDocument>>);

/// `None` for another scheme, such as the `git:` of an old version in a diff.
pub fn file_path(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

impl Documents {
    /// Keeps only what could be a handoff or the settings.
    pub fn open(&self, item: TextDocumentItem, root_of: impl Fn(&Path) -> PathBuf) -> Option<()> {
        let key = file_path(&item.uri)?;
        let file = absolutize(&key).ok()?;
        let root = root_of(&file);
        let path = RepoPath::from_absolute(&root, &file).filter(Project::is_candidate_path)?;
        let saved =
            AtomicI32::new(if matches_disk(&file, &item.text) { item.version } else { i32::MIN });
        let open = OpenDocument {
            saved_version: saved,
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
        // An editor that reloads a file reports that as a change.
        let is_reloaded = matches_disk(&old.path.to_path(&old.root), &rope.to_string());
        let new = OpenDocument {
            saved_version: if is_reloaded { version } else { old.saved_version.load(Relaxed) }
                .into(),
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

    pub fn save(&self, uri: &Url) {
        self.get(uri).inspect(|open| open.saved_version.store(open.version, Relaxed));
    }

    pub fn close(&self, uri: &Url) {
        file_path(uri).and_then(|path| self.0.remove(&path));
    }

    pub fn get(&self, uri: &Url) -> Option<Arc<OpenDocument>> {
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
        Snapshot { root: root.to_owned(), documents: open.collect() }
    }
}
