//! Finds the sessions that a person drove in one worktree.

use std::{
    cmp::Reverse,
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{EventKind, Session, Source, claude, codex, files, gemini, read_session};
use crate::text::path::real_path;

/// The number of transcripts, from the newest, that are looked at. Codex keeps those of all
/// projects together, and each has to be opened to learn its folder.
const MAX_CANDIDATES: usize = 2_000;
/// The variables with which agents tell their commands which session is running them.
const SESSION_VARIABLES: [&str; 2] = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"];

pub struct SessionQuery<'a> {
    pub root: &'a Path,
    pub sources: &'a [Source],
    /// The transcript of a session that is starting. It is left out, and those beside it are
    /// searched too, because an agent may keep its files in a place that only it knows.
    pub current: Option<&'a Path>,
}

impl<'a> SessionQuery<'a> {
    pub fn all(root: &'a Path) -> Self {
        Self { root, sources: &Source::ALL, current: None }
    }

    /// Returns the sessions, the most recently active first. Each is read only when it is reached.
    pub fn sessions(&self) -> impl Iterator<Item = Session> {
        self.candidates().into_iter().filter_map(|(source, file)| self.read(source, &file))
    }

    /// Returns the session that is running this program, or else the latest one.
    pub fn latest(&self) -> Option<Session> {
        let ids = SESSION_VARIABLES.iter().filter_map(|it| env::var(it).ok()).collect_vec();
        let is_running = |file: &Path| {
            ids.iter().any(|id| !id.is_empty() && file.to_string_lossy().contains(id))
        };
        let candidates = self.candidates().into_iter().sorted_by_key(|(_, file)| !is_running(file));
        candidates.into_iter().find_map(|(source, file)| self.read(source, &file))
    }

    fn candidates(&self) -> Vec<(Source, PathBuf)> {
        let root = real_path(self.root);
        let list = |source: Source| match source {
            Source::Claude => claude::list_transcripts(&root),
            Source::Codex => codex::list_transcripts(),
            Source::Gemini => gemini::list_transcripts(&root),
        };
        let beside = self.current.and_then(Path::parent).map(|it| files::list_files(it, 1));
        let listed = self.sources.iter().flat_map(|&source| {
            let files = list(source).into_iter().chain(beside.iter().flatten().cloned());
            files.unique().map(move |file| (source, file))
        });
        let others =
            listed.filter(|(_, file)| file.file_name() != self.current.and_then(Path::file_name));
        let modified = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
        let newest =
            others.sorted_by_cached_key(|(_, file)| Reverse((modified(file), file.clone())));
        newest.take(MAX_CANDIDATES).collect()
    }

    fn read(&self, source: Source, file: &Path) -> Option<Session> {
        let may_belong = match source {
            Source::Claude => claude::may_belong_to(file, &real_path(self.root)),
            Source::Codex => codex::may_belong_to(file, self.root),
            Source::Gemini => true,
        };
        let session = may_belong.then(|| read_session(file, self.root).ok())??;
        let has_content = session.events.iter().any(|it| !matches!(it.kind, EventKind::Gap));
        let is_match =
            session.source == source && !session.is_subagent && !session.is_scripted && has_content;
        (is_match && session.belongs_to(self.root)).then_some(session)
    }
}

impl Source {
    /// Tells the agent from where and how it names a transcript, which need not exist yet.
    pub fn from_path(file: &Path) -> Option<Self> {
        let name = file.file_name()?.to_string_lossy();
        match file.ancestors().skip(1).take(2).map(Path::file_name).collect::<Option<Vec<_>>>()?[..]
        {
            _ if name.starts_with("rollout-") => Some(Self::Codex),
            [folder, _] if folder == "chats" => Some(Self::Gemini),
            [_, folder] if folder == "projects" => Some(Self::Claude),
            _ => None,
        }
    }
}

impl Session {
    /// Returns whether the session was started in the worktree at `root`.
    pub fn belongs_to(&self, root: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| files::is_in_worktree(folder, root))
    }
}

/// Reads the transcript in `file`, or else the latest session of the worktree at `root`. One of the
/// worktree's transcripts can be given by its name alone.
pub fn load_session(file: Option<&Path>, root: &Path) -> Result<Session> {
    let query = SessionQuery::all(root);
    let Some(file) = file else {
        return query.latest().context(
            "found no session of Claude Code, Codex or Gemini CLI for this worktree; pass the path \
             of a transcript",
        );
    };
    let is_name = file.components().count() == 1 && !file.exists();
    ensure!(
        !is_name || file.extension().is_some(),
        "there is no transcript called `{}`; if that is a title, put it before --session",
        file.display()
    );
    let named = if is_name { query.candidates() } else { Vec::new() };
    let mut named = named.iter().filter(|(_, path)| path.ends_with(file));
    named
        .find_map(|(source, path)| query.read(*source, path))
        .map_or_else(|| read_session(file, root), Ok)
}
