//! The handoffs of one repository at one moment, and how they are linked. It is handed the
//! formats, and knows none of them.

mod discovery;
mod links;
mod live;
mod rewrites;
mod root;
mod settings;

use std::{
    collections::BTreeMap,
    ops::Deref,
    path::Path,
    sync::{Arc, OnceLock},
};

pub use links::Destination;
pub use root::{anchored, root_of};
use rustc_hash::FxHashMap;
#[cfg(test)]
pub use settings::Team;
pub use settings::{Mistake, SETTINGS_FILE, Settings, unknown};

use self::{discovery::Found, links::Link};
use crate::{
    model::{Document, Format, Handoff},
    repo::Repo,
    text::path::RepoPath,
};

/// Unsaved text, which stands in for what is on disk.
pub type Buffers = BTreeMap<RepoPath, Arc<str>>;

pub struct Sources<'a> {
    pub formats: &'static [&'static dyn Format],
    pub settings: Arc<Settings>,
    pub buffers: &'a Buffers,
    /// Files that the user says are handoffs.
    pub named: &'a [RepoPath],
}

impl Sources<'_> {
    /// Looks at the disk. What `previous` knew and is still true is kept.
    pub fn open(&self, root: &Path, previous: Option<&Repo>) -> Arc<Repo> {
        let wanted = |path: &RepoPath, is_folder: bool| match is_folder {
            true => discovery::worth_entering(path, self.formats, &self.settings),
            false => discovery::is_candidate(path, self),
        };
        Arc::new(Repo::open(root, &wanted, previous))
    }
}

/// A file or folder that may hold a handoff, and could not be read.
#[derive(Clone, Debug)]
pub struct Unread {
    pub path: RepoPath,
    pub reason: String,
}

pub struct Workspace {
    pub repo: Arc<Repo>,
    pub settings: Arc<Settings>,
    found: Found,
    owners: FxHashMap<RepoPath, usize>,
    /// By the name of each of their files, and by the name that they had before a split.
    by_name: FxHashMap<String, Vec<usize>>,
    parents: Vec<Option<Link>>,
    named_by: Vec<Vec<usize>>,
    in_cycle: Vec<bool>,
    live: OnceLock<Vec<bool>>,
}

/// A handoff in its workspace.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub workspace: &'a Workspace,
    index: usize,
}

impl<'a> Entry<'a> {
    pub fn handoff(self) -> &'a Handoff {
        &self.workspace.found.handoffs[self.index]
    }

    /// One of its files that is in an encoding which we do not read, such as Windows-1252. Its
    /// text has replacement characters in the place of some bytes.
    pub fn undecodable_file(self) -> Option<&'a RepoPath> {
        let work_tree = &self.workspace.repo.work_tree;
        let documents = self.handoff().documents.iter();
        let suspects = documents.filter(|it| it.text.contains(char::REPLACEMENT_CHARACTER));
        let mut paths = suspects.map(|document| &document.path);
        paths.find(|path| work_tree.read(path).is_ok_and(|file| file.encoding.is_none()))
    }
}

impl Deref for Entry<'_> {
    type Target = Handoff;

    fn deref(&self) -> &Handoff {
        self.handoff()
    }
}

impl PartialEq for Entry<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Workspace {
    pub fn load(repo: Arc<Repo>, sources: &Sources, previous: Option<&Self>) -> Self {
        let nothing = Found::default();
        let found = discovery::discover(&repo, sources, previous.map_or(&nothing, |p| &p.found));
        let (mut owners, mut by_name) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (index, handoff) in found.handoffs.iter().enumerate() {
            let parts = sources.formats.iter().filter_map(|format| format.part(handoff.path()));
            let paths = handoff.documents.iter().map(|document| document.path.clone());
            owners.extend(paths.clone().map(|path| (path, index)));
            for path in paths.chain(parts.map(|part| part.whole)) {
                by_name.entry(path.file_name().to_owned()).or_default().push(index);
            }
        }
        let mut workspace = Self {
            repo,
            settings: sources.settings.clone(),
            named_by: vec![Vec::new(); found.handoffs.len()],
            found,
            owners,
            by_name,
            parents: Vec::new(),
            in_cycle: Vec::new(),
            live: OnceLock::new(),
        };
        let parent =
            |entry: Entry| Some(workspace.resolve(&entry, entry.parent.as_ref()?.target.as_ref()?));
        workspace.parents = workspace.everything().map(parent).collect();
        workspace.in_cycle = links::cycles(&workspace.parents);
        for (child, link) in workspace.parents.iter().enumerate() {
            if let Some(Link::Handoff(parent)) = link {
                workspace.named_by[*parent].push(child);
            }
        }
        workspace
    }

    fn entry(&self, index: usize) -> Entry<'_> {
        Entry { workspace: self, index }
    }

    /// Handoffs, pointers and indexes, in the order of their paths.
    pub fn everything(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.found.handoffs.len()).map(|index| self.entry(index))
    }

    /// The handoffs.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.everything().filter(|entry| !entry.kind.is_register())
    }

    /// The pointers and indexes.
    pub fn registers(&self) -> impl Iterator<Item = Entry<'_>> {
        self.everything().filter(|entry| entry.kind.is_register())
    }

    /// The handoff that this file is, or is a part of.
    pub fn owner(&self, path: &RepoPath) -> Option<Entry<'_>> {
        self.owners.get(path).map(|index| self.entry(*index))
    }

    pub fn document(&self, path: &RepoPath) -> Option<&Arc<Document>> {
        self.owner(path)?.handoff().documents.iter().find(|document| document.path == *path)
    }

    pub fn has_handoff_called(&self, file_name: &str) -> bool {
        self.by_name.contains_key(file_name)
    }

    /// Whether the two have the same code, history and handoffs.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let history = |workspace: &Self| workspace.repo.history.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.repo.work_tree, &other.repo.work_tree)
            && history(self) == history(other)
            && self.found.handoffs.iter().map(Arc::as_ptr).eq(other
                .found
                .handoffs
                .iter()
                .map(Arc::as_ptr))
    }

    pub fn unread(&self) -> &[Unread] {
        &self.found.unread
    }
}
