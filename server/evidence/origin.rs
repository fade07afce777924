//! When a mention was written, and which states of the code its author can have had in mind.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    git::{Commit, CommitId},
    model::{Document, Handoff, Mention},
    repo::{History, Repo, Revision},
    text::word::contains_word,
};

#[derive(Clone, Debug)]
pub struct Origin {
    /// The commit that first had the mention. `None` while it is uncommitted.
    pub commit: Option<Arc<Commit>>,
    /// Whether it was added to a handoff that had been committed before.
    pub appended: bool,
    /// The state that the handoff says it describes: its cited commit, else the end of its day.
    pub declared_commit: Option<CommitId>,
    pub date: Option<Date>,
    /// Every state that it may describe, the surest first.
    pub candidates: Vec<CommitId>,
}

impl Origin {
    /// The state that it was written at.
    pub fn base_commit(&self) -> CommitId {
        self.commit
            .as_ref()
            .map(|commit| commit.id)
            .or(self.declared_commit)
            .unwrap_or(self.candidates[0])
    }
}

/// The committed versions of one handoff.
pub struct Versions<'a> {
    handoff: &'a Handoff,
    history: &'a History,
    /// For each of its files, newest first.
    files: Vec<Vec<Version>>,
    cited: Option<CommitId>,
    day_bounds: Option<(CommitId, CommitId)>,
}

struct Version {
    revision: Revision,
    text: OnceLock<VersionText>,
}

struct VersionText {
    content: String,
    lines: FxHashSet<Box<str>>,
}

impl VersionText {
    /// A line with `word` that `newer` no longer has.
    fn find_edited_line(&self, newer: &Self, word: &str) -> Option<&str> {
        let whole = Some(&self.content).filter(|whole| whole.contains(word))?;
        let mut lines = whole.split(['\n', '\r']).map(str::trim);
        lines.find(|line| contains_word(line, word) && !newer.lines.contains(*line))
    }

    fn new(whole: String) -> Self {
        Self {
            lines: whole.split(['\n', '\r']).map(|line| line.trim().into()).collect(),
            content: whole,
        }
    }
}

/// Returns the commit that the handoff cites, if it is reachable from HEAD.
pub fn cited_ancestor(handoff: &Handoff, history: &History) -> Result<Option<CommitId>> {
    handoff.commit.as_ref().map_or(Ok(None), |id| history.resolve_ancestor(id))
}

fn cited_line_numbers<'t>(text: &'t str, path: &str) -> Vec<&'t str> {
    let cited = text
        .split(path)
        .skip(1)
        .filter_map(|rest| rest.strip_prefix(':').or(rest.strip_prefix("#L")));
    cited.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()).collect()
}

impl<'a> Versions<'a> {
    pub fn load(handoff: &'a Handoff, repo: &Repo, history: &'a History) -> Result<Self> {
        let versions = |document: &Arc<Document>| {
            let log = repo.file_log(&document.path, &document.text)?;
            Ok(log
                .iter()
                .map(|revision| Version { revision: revision.clone(), text: OnceLock::new() })
                .collect())
        };
        Ok(Self {
            handoff,
            history,
            files: handoff.documents.iter().map(versions).collect::<Result<_>>()?,
            cited: cited_ancestor(handoff, history)?,
            day_bounds: handoff.date.map(|day| history.commits_around(day)).transpose()?.flatten(),
        })
    }

    /// Of the handoff as a whole.
    pub fn handoff_origin(&self) -> Origin {
        self.build_origin(
            self.files[0].last().map(|version| version.revision.commit.clone()),
            false,
        )
    }

    /// Follows each mention's line back through the versions. A line that was edited or moved is
    /// still that line if it had the mention.
    pub fn mention_origins(
        &self,
        mentions: impl Iterator<Item = (usize, &'a Mention)> + Clone,
    ) -> Result<FxHashMap<usize, Origin>> {
        self.trace_origins(mentions, |mention| self.handoff.text(&mention.location), |_, _, _| None)
    }

    /// As `origins`, for a `path:line`, which is new when its number is. When numbers are brought
    /// up to date, one may become another's, so they are told apart by their order.
    pub fn citation_origins(
        &self,
        mentions: impl Iterator<Item = (usize, &'a Mention)> + Clone,
    ) -> Result<FxHashMap<usize, Origin>> {
        let with_number = |mention: &Mention| {
            let end =
                mention.line.as_ref().map_or(&mention.location, |line| &line.location).span.end;
            self.handoff.document(&mention.location).slice(&(mention.location.span.start..end))
        };
        self.trace_origins(mentions, with_number, |mention, newer, older| {
            let path = self.handoff.text(&mention.location);
            let (newer, older) = (cited_line_numbers(newer, path), cited_line_numbers(older, path));
            let before =
                &self.handoff.document(&mention.location).text[..mention.location.span.start];
            let position = cited_line_numbers(before, path).len();
            (newer.len() == older.len()).then(|| newer.get(position) == older.get(position))
        })
    }

    /// `is_kept` may know whether the older of two texts has the mention too.
    fn trace_origins(
        &self,
        mentions: impl Iterator<Item = (usize, &'a Mention)> + Clone,
        as_written: impl Fn(&Mention) -> &'a str,
        is_kept: impl Fn(&Mention, &str, &str) -> Option<bool>,
    ) -> Result<FxHashMap<usize, Origin>> {
        let mut origins = FxHashMap::default();
        for (document, versions) in self.handoff.documents.iter().zip(&self.files) {
            let now = VersionText::new(document.text.clone());
            // By the number of the version and the word.
            let mut edited_lines: FxHashMap<(usize, &str), Option<&str>> = FxHashMap::default();
            for (index, mention) in
                mentions.clone().filter(|(_, it)| it.location.path == document.path)
            {
                let word = as_written(mention);
                let (mut line, mut newer) =
                    (document.line_at(mention.location.span.start).trim(), &now);
                let mut reached = 0;
                for version in versions {
                    let older = self.load_text(version)?;
                    if is_kept(mention, &newer.content, &older.content) == Some(false) {
                        break;
                    }
                    if !older.lines.contains(line) {
                        let edited = edited_lines
                            .entry((reached, word))
                            .or_insert_with(|| older.find_edited_line(newer, word));
                        let Some(old) = edited else { break };
                        line = old;
                    }
                    (newer, reached) = (older, reached + 1);
                }
                let commit =
                    versions[..reached].last().map(|version| version.revision.commit.clone());
                origins.insert(index, self.build_origin(commit, reached < versions.len()));
            }
        }
        Ok(origins)
    }

    fn load_text<'v>(&self, version: &'v Version) -> Result<&'v VersionText> {
        if let Some(text) = version.text.get() {
            return Ok(text);
        }
        let whole = self.history.revision_text(&version.revision)?;
        Ok(version.text.get_or_init(|| VersionText::new(whole)))
    }

    /// A commit adds states and takes none away, so committing a handoff changes no verdict.
    fn build_origin(&self, commit: Option<Arc<Commit>>, appended: bool) -> Origin {
        let mut states = match &commit {
            Some(commit) => {
                [commit.id].into_iter().chain(commit.parents.first().copied()).collect()
            }
            None => vec![self.history.head],
        };
        // The header may be older than a line that was added later.
        let (cited, around_date) =
            if appended { (None, None) } else { (self.cited, self.day_bounds) };
        states.extend(
            cited
                .into_iter()
                .chain(around_date.into_iter().flat_map(|(before, at_end)| [at_end, before])),
        );
        let stated = cited.or(around_date.map(|(_, at_end)| at_end));
        Origin {
            commit,
            appended,
            declared_commit: stated,
            date: self.handoff.date,
            candidates: states,
        }
    }
}
