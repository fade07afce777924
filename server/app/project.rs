//! A workspace, with the settings file that shaped it.

use std::{path::Path, sync::Arc};

use super::{FORMATS, rule_names};
use crate::{
    model::{Document, Tier},
    repo::Repo,
    text::{file::TextFile, path::RepoPath},
    workspace::{Buffers, Mistake, SETTINGS_FILE, Settings, Sources, Workspace},
};

pub struct Project {
    pub workspace: Workspace,
    pub settings_file: Arc<Document>,
    pub mistakes: Vec<Mistake>,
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
        let (settings_file, mut settings, mistakes) = read_settings(root, buffers);
        settings.tier = tier.unwrap_or(settings.tier);
        let is_same = |it: &&Self| {
            it.settings_file.text == settings_file.text
                && it.workspace.settings.tier == settings.tier
        };
        let settings =
            previous.filter(is_same).map_or(Arc::new(settings), |it| it.workspace.settings.clone());
        let sources = Sources { formats: FORMATS, settings, buffers, named };
        let previous = previous.map(|previous| &previous.workspace);
        let repo = sources.open(root, previous.map(|previous| &*previous.repo));
        Self { workspace: Workspace::load(repo, &sources, previous), settings_file, mistakes }
    }

    /// From the disk alone, and only if the settings have no mistake.
    pub fn open_sound(root: &Path, named: &[RepoPath]) -> anyhow::Result<Self> {
        let project = Self::open(root, &Buffers::new(), named, None, None);
        let Some(mistake) = project.mistakes.first() else { return Ok(project) };
        let (line, column) = project.settings_file.line_and_column(mistake.span.start);
        anyhow::bail!("{SETTINGS_FILE}:{line}:{column}: {}", mistake.message)
    }

    /// The same disk and settings, under other unsaved text.
    pub fn with_buffers(&self, buffers: &Buffers) -> Self {
        let sources = Sources {
            formats: FORMATS,
            settings: self.workspace.settings.clone(),
            buffers,
            named: &[],
        };
        let repo = self.workspace.repo.clone();
        Self {
            workspace: Workspace::load(repo, &sources, Some(&self.workspace)),
            settings_file: self.settings_file.clone(),
            mistakes: self.mistakes.clone(),
        }
    }

    /// The same settings, on another state of the files.
    pub fn on(&self, repo: Repo, named: &[RepoPath]) -> Self {
        let (settings, buffers) = (self.workspace.settings.clone(), &Buffers::new());
        let sources = Sources { formats: FORMATS, settings, buffers, named };
        Self {
            workspace: Workspace::load(Arc::new(repo), &sources, None),
            settings_file: self.settings_file.clone(),
            mistakes: self.mistakes.clone(),
        }
    }

    /// Whether a buffer is a handoff or the settings. It costs no look at the repository.
    pub fn concerns(root: &Path, buffers: &Buffers) -> bool {
        let (_, settings, _) = read_settings(root, buffers);
        buffers.iter().any(|(path, text)| {
            let claim = settings.claim(path);
            path.as_str() == SETTINGS_FILE
                || FORMATS.iter().any(|format| format.claims(path, text, claim))
        })
    }

    /// Whether a file is worth keeping a buffer of.
    pub fn could_concern(path: &RepoPath) -> bool {
        path.is_markdown()
            || path.as_str() == SETTINGS_FILE
            || path.extension() == "json"
            || FORMATS.iter().any(|format| format.expects(path))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.settings_file.text == other.settings_file.text
            && self.workspace.is_same_as(&other.workspace)
    }
}

fn read_settings(root: &Path, buffers: &Buffers) -> (Arc<Document>, Settings, Vec<Mistake>) {
    let path = RepoPath::new(SETTINGS_FILE);
    let text = match buffers.get(&path) {
        Some(text) => Ok(text.to_string()),
        None if !path.on_disk(root).exists() => Ok(String::new()),
        None => TextFile::read(&path.on_disk(root)).map(|file| file.text),
    };
    let (settings, mut mistakes) = Settings::parse(text.as_deref().unwrap_or(""), &rule_names());
    if let Err(error) = &text {
        mistakes.push(Mistake { span: 0..0, message: format!("cannot read it: {error:#}") });
    }
    (Arc::new(Document::new(path, text.unwrap_or_default())), settings, mistakes)
}
