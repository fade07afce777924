//! Loads a workspace together with its settings file.

use std::{path::Path, sync::Arc};

use super::rule_names;
use crate::{
    formats::{CODE_FILTER, READERS},
    model::{Document, Tier},
    parse, progress,
    repo::Repo,
    text::{file::TextFile, path::RepoPath},
    workspace::{
        Buffers, LoadOptions, SETTINGS_FILE, Settings, SettingsError, Workspace, find_recommended,
    },
};

/// A workspace, and the settings file that it was loaded with.
pub struct Project {
    pub workspace: Workspace,
    pub settings_file: Arc<Document>,
    pub settings_errors: Vec<SettingsError>,
}

impl Project {
    /// Loads the project from the disk and `buffers`, and reuses the unchanged parts of `previous`.
    /// `named` files are read as handoffs wherever they are. `tier` overrides any other tier.
    pub fn open(
        root: &Path,
        buffers: &Buffers,
        named: &[RepoPath],
        tier: Option<Tier>,
        previous: Option<&Self>,
    ) -> Self {
        let _span = tracing::info_span!("open", root = %root.display()).entered();
        let _activity = progress::working("Reading the repository");
        parse::warm_up();
        let (settings_file, mut settings, settings_errors) = read_settings(root, buffers);
        settings.forced_tier = tier;
        let is_unchanged = |previous: &Self| {
            previous.settings_file.text == settings_file.text
                && previous.workspace.settings.forced_tier == tier
                && previous.workspace.settings.recommended == settings.recommended
        };
        let settings = match previous {
            Some(previous) if is_unchanged(previous) => previous.workspace.settings.clone(),
            _ => Arc::new(settings),
        };
        let options = load_options(settings, buffers, named);
        let previous = previous.map(|previous| &previous.workspace);
        let repo = options.open_repo(root, previous.map(|previous| &*previous.repo));
        Self {
            workspace: Workspace::load(repo, &options, previous),
            settings_file,
            settings_errors,
        }
    }

    /// Loads the project from the disk alone, and fails if the settings have an error.
    pub fn open_strict(root: &Path, named: &[RepoPath]) -> anyhow::Result<Self> {
        let project = Self::open(root, &Buffers::new(), named, None, None);
        let Some(error) = project.settings_errors.first() else { return Ok(project) };
        let (line, column) = project.settings_file.line_and_column(error.span.start);
        anyhow::bail!("{SETTINGS_FILE}:{line}:{column}: {}", error.message)
    }

    /// Returns this project, reloaded with `buffers` as the unsaved text of the editor's files.
    pub fn with_buffers(&self, buffers: &Buffers) -> Self {
        self.with_workspace(reload_with_buffers(&self.workspace, buffers))
    }

    /// Returns a project with the same settings for `repo`, a snapshot such as an earlier commit.
    pub fn with_repo(&self, repo: Repo, named: &[RepoPath]) -> Self {
        let (settings, buffers) = (self.workspace.settings.clone(), &Buffers::new());
        let options = load_options(settings, buffers, named);
        self.with_workspace(Workspace::load(Arc::new(repo), &options, None))
    }

    fn with_workspace(&self, workspace: Workspace) -> Self {
        let settings_errors = self.settings_errors.clone();
        Self { workspace, settings_file: self.settings_file.clone(), settings_errors }
    }

    /// Returns whether any buffer holds a handoff or handoff.toml, without opening the repository.
    pub fn has_relevant_buffer(root: &Path, buffers: &Buffers) -> bool {
        let (_, settings, _) = read_settings(root, buffers);
        buffers.iter().any(|(path, text)| {
            let origin = settings.origin(path);
            path.as_str() == SETTINGS_FILE
                || READERS.iter().any(|format| format.matches_file(path, text, origin))
        })
    }

    /// Returns whether a file could be a handoff or the settings, judging by its path alone.
    pub fn is_candidate_path(path: &RepoPath) -> bool {
        path.is_markdown()
            || path.as_str() == SETTINGS_FILE
            || path.extension() == "json"
            || READERS.iter().any(|format| format.matches_path(path))
    }

    /// Saves the cache, and frees the memory on another thread, which a process that is about to end
    /// does not wait for.
    pub fn close(self) {
        self.workspace.repo.save_cache();
        rayon::spawn(move || drop(self));
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.settings_file.text == other.settings_file.text
            && self.workspace.is_same_as(&other.workspace)
    }
}

/// Returns `workspace` as it would be if its files had the text in `buffers`.
pub fn reload_with_buffers(workspace: &Workspace, buffers: &Buffers) -> Workspace {
    let options = load_options(workspace.settings.clone(), buffers, &[]);
    Workspace::load(workspace.repo.clone(), &options, Some(workspace))
}

fn load_options<'a>(
    settings: Arc<Settings>,
    buffers: &'a Buffers,
    explicit_paths: &'a [RepoPath],
) -> LoadOptions<'a> {
    LoadOptions { formats: &READERS, code_filter: &CODE_FILTER, settings, buffers, explicit_paths }
}

fn read_settings(root: &Path, buffers: &Buffers) -> (Arc<Document>, Settings, Vec<SettingsError>) {
    let path = RepoPath::new(SETTINGS_FILE);
    let text = match buffers.get(&path) {
        Some(text) => Ok(text.to_string()),
        None if !path.to_path(root).exists() => Ok(String::new()),
        None => TextFile::read(&path.to_path(root)).map(|file| file.text),
    };
    let (mut settings, mut errors) = Settings::parse(text.as_deref().unwrap_or(""), &rule_names());
    settings.recommended = find_recommended(root);
    if let Err(error) = &text {
        errors.push(SettingsError { span: 0..0, message: format!("cannot be read: {error:#}") });
    }
    (Arc::new(Document::new(path, text.unwrap_or_default())), settings, errors)
}
