//! A workspace, with the settings file that shaped it.

use std::{path::Path, sync::Arc};

use super::rule_names;
use crate::{
    formats::{CODE_FILTER, READERS},
    model::{Document, Tier},
    repo::Repo,
    text::{file::TextFile, path::RepoPath},
    workspace::{Buffers, LoadOptions, SETTINGS_FILE, Settings, SettingsError, Workspace},
};

pub struct Project {
    pub workspace: Workspace,
    pub settings_file: Arc<Document>,
    pub settings_errors: Vec<SettingsError>,
}

impl Project {
    /// Looks at the disk. Whatever `previous` knew and is still true is kept.
    pub fn open(
        root: &Path,
        buffers: &Buffers,
        named: &[RepoPath],
        tier: Option<Tier>,
        previous: Option<&Self>,
    ) -> Self {
        let _span = tracing::info_span!("open", root = %root.display()).entered();
        let (settings_file, mut settings, mistakes) = read_settings(root, buffers);
        settings.tier = tier.unwrap_or(settings.tier);
        let is_same = |it: &&Self| {
            it.settings_file.text == settings_file.text
                && it.workspace.settings.tier == settings.tier
        };
        let settings =
            previous.filter(is_same).map_or(Arc::new(settings), |it| it.workspace.settings.clone());
        let sources = load_options(settings, buffers, named);
        let previous = previous.map(|previous| &previous.workspace);
        let repo = sources.open_repo(root, previous.map(|previous| &*previous.repo));
        Self {
            workspace: Workspace::load(repo, &sources, previous),
            settings_file,
            settings_errors: mistakes,
        }
    }

    /// From the disk alone, and only if the settings have no mistake.
    pub fn open_strict(root: &Path, named: &[RepoPath]) -> anyhow::Result<Self> {
        let project = Self::open(root, &Buffers::new(), named, None, None);
        let Some(mistake) = project.settings_errors.first() else { return Ok(project) };
        let (line, column) = project.settings_file.line_and_column(mistake.span.start);
        anyhow::bail!("{SETTINGS_FILE}:{line}:{column}: {}", mistake.message)
    }

    /// The same disk and settings, under other unsaved text.
    pub fn with_buffers(&self, buffers: &Buffers) -> Self {
        let sources = load_options(self.workspace.settings.clone(), buffers, &[]);
        let repo = self.workspace.repo.clone();
        Self {
            workspace: Workspace::load(repo, &sources, Some(&self.workspace)),
            settings_file: self.settings_file.clone(),
            settings_errors: self.settings_errors.clone(),
        }
    }

    /// The same settings, on another state of the files.
    pub fn with_repo(&self, repo: Repo, named: &[RepoPath]) -> Self {
        let (settings, buffers) = (self.workspace.settings.clone(), &Buffers::new());
        let sources = load_options(settings, buffers, named);
        Self {
            workspace: Workspace::load(Arc::new(repo), &sources, None),
            settings_file: self.settings_file.clone(),
            settings_errors: self.settings_errors.clone(),
        }
    }

    /// Whether a buffer is a handoff or the settings. It costs no look at the repository.
    pub fn has_relevant_buffer(root: &Path, buffers: &Buffers) -> bool {
        let (_, settings, _) = read_settings(root, buffers);
        buffers.iter().any(|(path, text)| {
            let claim = settings.claim(path);
            path.as_str() == SETTINGS_FILE
                || READERS.iter().any(|format| format.matches_file(path, text, claim))
        })
    }

    /// Whether a file is worth keeping a buffer of.
    pub fn is_candidate_path(path: &RepoPath) -> bool {
        path.is_markdown()
            || path.as_str() == SETTINGS_FILE
            || path.extension() == "json"
            || READERS.iter().any(|format| format.matches_path(path))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.settings_file.text == other.settings_file.text
            && self.workspace.is_same_as(&other.workspace)
    }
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
    let (settings, mut mistakes) = Settings::parse(text.as_deref().unwrap_or(""), &rule_names());
    if let Err(error) = &text {
        mistakes.push(SettingsError { span: 0..0, message: format!("cannot read it: {error:#}") });
    }
    (Arc::new(Document::new(path, text.unwrap_or_default())), settings, mistakes)
}
