//! Holds the handoffs of one repository at one moment, and the links between them.

mod archive_paths;
mod dates;
mod discovery;
mod endings;
mod instructions;
mod links;
mod live;
mod rewrites;
mod root;
mod series;
mod settings;

use std::{
    collections::BTreeMap,
    ops::Deref,
    sync::{Arc, OnceLock},
};

pub use archive_paths::{ARCHIVE_FOLDER, PRIVATE_ARCHIVE_FOLDER, original_path};
use dashmap::DashMap;
pub use endings::Ending;
pub use instructions::{find_recommended, is_instruction_file};
pub use links::Destination;
pub use live::series_folder;
pub use root::{absolutize, find_project_root, path_in_repo};
use rustc_hash::FxHashMap;
#[cfg(test)]
pub use settings::TeamSettings;
pub use settings::{SETTINGS_FILE, Settings, SettingsError, unknown_name_message};

use self::{
    discovery::{Discovered, Scanner},
    links::ResolvedLink,
    rewrites::LastRewrite,
};
use crate::{
    code::CodeFilter,
    model::{Document, Handoff, Reader, Tier},
    repo::Repo,
    sources::beads::Bead,
    text::path::RepoPath,
};

/// The unsaved text of open files, which is used instead of the text on disk.
pub type Buffers = BTreeMap<RepoPath, Arc<str>>;

pub struct LoadOptions<'a> {
    pub formats: &'static [&'static dyn Reader],
    pub code_filter: &'static CodeFilter,
    pub settings: Arc<Settings>,
    pub buffers: &'a Buffers,
    /// The files that the user named as handoffs.
    pub explicit_paths: &'a [RepoPath],
}

/// A file or folder that may contain a handoff, but could not be read.
#[derive(Clone, Debug)]
pub struct UnreadableFile {
    pub path: RepoPath,
    pub reason: String,
}

pub struct Workspace {
    pub repo: Arc<Repo>,
    pub settings: Arc<Settings>,
    discovered: Discovered,
    by_path: FxHashMap<RepoPath, usize>,
    /// The handoffs by file name. A split handoff is also listed under its name before the split.
    by_name: FxHashMap<String, Vec<usize>>,
    parents: Vec<Option<ResolvedLink>>,
    referrers: Vec<Vec<usize>>,
    in_cycle: Vec<bool>,
    /// Whether each handoff is the latest of its work, finished or not.
    latest: OnceLock<Vec<bool>>,
    rewrites: DashMap<usize, LastRewrite>,
    endings: DashMap<usize, Option<Ending>>,
    closed_beads: OnceLock<Vec<Bead>>,
}

/// A handoff, together with its workspace.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub workspace: &'a Workspace,
    index: usize,
}

impl<'a> Entry<'a> {
    pub fn handoff(self) -> &'a Handoff {
        &self.workspace.discovered.handoffs[self.index]
    }

    /// Returns the tier from the command line, or else from the header, or else from the settings.
    pub fn tier(self) -> Tier {
        let settings = &self.workspace.settings;
        settings.forced_tier.or(self.declared_tier()).or(settings.tier).unwrap_or_default()
    }

    /// Returns the tier in the header. It must be an exact name, as "Tier: 2" may be about anything.
    pub fn declared_tier(self) -> Option<Tier> {
        let name = self.field(Tier::FIELD)?.bare_value().to_lowercase();
        Tier::ALL.into_iter().find(|tier| tier.name() == name)
    }

    /// Returns a file of this handoff that has an unsupported encoding, such as Windows-1252. Some
    /// bytes of such a file were read as replacement characters.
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
    pub fn load(repo: Arc<Repo>, options: &LoadOptions, previous: Option<&Self>) -> Self {
        let empty = Discovered::default();
        let previous = previous.map_or(&empty, |previous| &previous.discovered);
        let found = Scanner { repo: &repo, options, previous }.scan();
        let (mut by_path, mut by_name) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (index, handoff) in found.handoffs.iter().enumerate() {
            let parts = options.formats.iter().filter_map(|it| it.split_part(handoff.path()));
            let paths = handoff.documents.iter().map(|document| document.path.clone());
            by_path.extend(paths.clone().map(|path| (path, index)));
            for path in paths.chain(parts.map(|part| part.base_path)) {
                by_name.entry(path.file_name().to_owned()).or_default().push(index);
            }
        }
        let mut workspace = Self {
            repo,
            settings: options.settings.clone(),
            referrers: vec![Vec::new(); found.handoffs.len()],
            discovered: found,
            by_path,
            by_name,
            parents: Vec::new(),
            in_cycle: Vec::new(),
            latest: OnceLock::new(),
            rewrites: DashMap::new(),
            endings: DashMap::new(),
            closed_beads: OnceLock::new(),
        };
        let parent = |entry: Entry| {
            Some(workspace.resolve_link(&entry, entry.parent.as_ref()?.target.as_ref()?))
        };
        workspace.parents = workspace.all_entries().map(parent).collect();
        workspace.in_cycle = links::find_cycles(&workspace.parents);
        for (child, link) in workspace.parents.iter().enumerate() {
            if let Some(ResolvedLink::Handoff(parent)) = link {
                workspace.referrers[*parent].push(child);
            }
        }
        workspace
    }

    fn entry(&self, index: usize) -> Entry<'_> {
        Entry { workspace: self, index }
    }

    /// Returns the handoffs, pointers and indexes, sorted by path.
    pub fn all_entries(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        (0..self.discovered.handoffs.len()).map(|index| self.entry(index))
    }

    /// Returns the handoffs, without the pointers and indexes.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.all_entries().filter(|entry| !entry.kind.is_pointer_or_index())
    }

    pub fn pointers_and_indexes(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        self.all_entries().filter(|entry| entry.kind.is_pointer_or_index())
    }

    /// Returns the handoff that this file belongs to.
    pub fn entry_for(&self, path: &RepoPath) -> Option<Entry<'_>> {
        self.by_path.get(path).map(|index| self.entry(*index))
    }

    pub fn document(&self, path: &RepoPath) -> Option<&Arc<Document>> {
        self.entry_for(path)?.handoff().documents.iter().find(|document| document.path == *path)
    }

    pub fn has_handoff_named(&self, file_name: &str) -> bool {
        self.by_name.contains_key(file_name)
    }

    /// Returns whether both workspaces have the same code, history and handoffs.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let history = |workspace: &Self| workspace.repo.history.as_ref().map(Arc::as_ptr);
        let (ours, theirs) = (&self.discovered.handoffs, &other.discovered.handoffs);
        Arc::ptr_eq(&self.repo.work_tree, &other.repo.work_tree)
            && history(self) == history(other)
            && ours.iter().map(Arc::as_ptr).eq(theirs.iter().map(Arc::as_ptr))
    }

    pub fn unreadable(&self) -> &[UnreadableFile] {
        &self.discovered.unreadable
    }
}
