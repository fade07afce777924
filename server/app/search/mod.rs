//! Searches everything that any handoff has said: the present ones, the archived ones, those of
//! other worktrees, and the versions that only git has.

use std::{cmp::Reverse, path::Path, sync::Arc};

use anyhow::{Result, bail};
use itertools::{Itertools, chain};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use self::{
    hit::{Hit, Source, Version},
    query::Query,
};
use super::{Project, redaction::Redactor, worktrees::OtherWorktrees};
use crate::{
    actions::options::SearchOptions,
    evidence, formats,
    formats::READERS,
    model::Document,
    parse::parse_markdown,
    repo::{FileVersion, MAX_SEARCHED_COMMITS, MissingHistory},
    text::{limits, path::RepoPath, phrase::pluralize},
    workspace::{Entry, Workspace},
};
mod hit;
mod query;

pub struct SearchResults {
    /// The statements of live handoffs come first, and then the newest.
    hits: Vec<Hit>,
    /// The number of matching statements, including those beyond the limit.
    total: usize,
    pub notes: Vec<String>,
}

/// Searches the repository at `root`. `resolve` interprets the path that `--file` gives.
pub fn run(
    root: &Path,
    options: &SearchOptions,
    resolve: impl Fn(&Path) -> Result<RepoPath>,
) -> Result<SearchResults> {
    let workspace = &Project::open_strict(root, &[])?.workspace;
    let (tree, mut notes) = (&workspace.repo.work_tree, Vec::new());
    let query = Query::new(
        &options.words.join(" "),
        options.file.as_deref().map(resolve).transpose()?,
        tree,
    )?;
    let others = OtherWorktrees::open(workspace);
    let mut hits = Vec::new();
    for each in chain([workspace], &others.workspaces) {
        notes.extend(
            each.unreadable()
                .iter()
                .map(|it| format!("{} was not searched: {}", it.path, it.reason)),
        );
        let entries = each.entries().filter(|it| !each.settings.exclude.matches(it.path()));
        for entry in
            entries.filter(|it| query.may_match(&it.documents.iter().map(|it| &it.text).join("\n")))
        {
            hits.extend(current_version(entry, workspace).find_hits(&query, tree));
        }
    }
    hits.extend(workspace.entries().flat_map(|entry| search_notes(entry, &query)));
    match search_history(workspace, &query) {
        Ok((found, is_whole)) => {
            hits.extend(found);
            let limit = format!(
                "only the history that this clone has was searched, up to {MAX_SEARCHED_COMMITS} commits"
            );
            notes.extend((!is_whole).then_some(limit));
        }
        Err(error) => notes.push(format!("earlier versions were not searched: {error:#}")),
    }
    let mut hits = merge_repeats(hits);
    let total = hits.len();
    hits.truncate(options.limit.unwrap_or(DEFAULT_LIMIT));
    let mentioned =
        hits.iter().flat_map(|hit| hit.targets.iter().map(|target| (hit.written_in, target)));
    let removed = evidence::find_removed(&workspace.repo, &mentioned.unique().collect_vec()).ok();
    let all = chain([workspace], &others.workspaces).flat_map(Workspace::entries);
    let redactor = Redactor::new(all.map(Entry::handoff));
    for hit in &mut hits {
        hit.judge(removed.as_ref());
        redactor.redact([&mut hit.text, &mut hit.reason].into_iter().chain(&mut hit.section));
    }
    Ok(SearchResults { hits, total, notes })
}

const DEFAULT_LIMIT: usize = 30;

fn current_version<'a>(entry: Entry<'a>, here: &Workspace) -> Version<'a> {
    let root = &entry.workspace.repo.root;
    let source = if *root != here.repo.root {
        Source::Worktree
    } else if entry.is_archived() {
        Source::Archived
    } else if entry.is_finished() {
        Source::Finished
    } else if entry.is_live(false) {
        Source::Live
    } else {
        Source::Earlier
    };
    let revision = entry.last_rewrite().ok().and_then(|rewrite| rewrite.revision);
    Version {
        handoff: entry.handoff(),
        source,
        date: entry.written_date(),
        written_in: revision
            .map(|revision| revision.commit.id)
            .filter(|_| source != Source::Worktree),
        worktree: (source == Source::Worktree).then_some(root),
    }
}

fn search_notes(entry: Entry, query: &Query) -> Vec<Hit> {
    let tree = &entry.workspace.repo.work_tree;
    let search = |path: RepoPath| {
        let text = tree.text(&path)?.to_string();
        limits::check_handoff(&text).ok()?;
        let documents = vec![Arc::new(Document::new(path, text))];
        let handoff = &parse_markdown(entry.format, Arc::default(), documents);
        Some(Version { handoff, ..current_version(entry, entry.workspace) }.find_hits(query, tree))
    };
    let files = formats::of(&entry).workflow.note_files(entry).into_iter();
    files.filter_map(search).flatten().collect()
}

/// Returns the hits in the versions that git has, and whether the whole history was read.
fn search_history(workspace: &Workspace, query: &Query) -> Result<(Vec<Hit>, bool)> {
    let (repo, settings) = (&workspace.repo, &workspace.settings);
    if let Some(MissingHistory::Unreadable(error)) = &repo.missing_history {
        bail!("git could not be read ({error})");
    }
    let Some(history) = &repo.history else { return Ok((Vec::new(), true)) };
    let is_wanted = |path: &RepoPath| {
        let may_be_handoff = path.is_markdown() || READERS.iter().any(|it| it.matches_path(path));
        (may_be_handoff || workspace.entry_for(path).is_some()) && !settings.exclude.matches(path)
    };
    let (versions, is_whole) = history.find_versions(&is_wanted, &|text| query.may_match(text))?;
    let search = |FileVersion { path, commit, text }| {
        let reader =
            READERS.iter().find(|it| it.matches_file(&path, &text, settings.origin(&path)))?;
        limits::check_handoff(&text).ok()?;
        let document = Arc::new(reader.parse_document(path, text));
        let handoff = &reader.read_with_template(&settings.team.template, vec![document]);
        let version = Version {
            handoff,
            source: Source::Git,
            date: Some(commit.author_date),
            written_in: Some(commit.id),
            worktree: None,
        };
        (!handoff.kind.is_pointer_or_index()).then(|| version.find_hits(query, &repo.work_tree))
    };
    Ok((versions.into_par_iter().filter_map(search).flatten().collect(), is_whole))
}

/// Keeps one hit for each statement: the one that is most at hand, with the earliest date.
fn merge_repeats(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by(|a, b| a.source.cmp(&b.source).then_with(|| b.date.cmp(&a.date)));
    let mut first_dates: FxHashMap<String, String> = FxHashMap::default();
    for (key, date) in hits.iter().filter_map(|hit| Some((hit.key(), hit.date.clone()?))) {
        let first = first_dates.entry(key).or_insert(date.clone());
        *first = date.min(first.clone());
    }
    let dated = |hit: Hit| Hit { date: first_dates.get(&hit.key()).cloned(), ..hit };
    let mut hits = hits.into_iter().unique_by(Hit::key).map(dated).collect_vec();
    hits.sort_by_key(|hit| (hit.source != Source::Live, Reverse(hit.date.clone())));
    hits
}

impl SearchResults {
    pub fn render(&self) -> String {
        let render = |hit: &Hit| {
            let place = match (&hit.commit, &hit.worktree) {
                (Some(commit), _) => format!("{}:{}", &commit[..7], hit.path),
                (_, Some(root)) => hit.path.to_path(root).display().to_string(),
                _ => hit.path.to_string(),
            };
            let place = format!("{place}:{}", hit.line);
            let head = chain!([&place], &hit.date, &hit.section).join(" · ");
            let verdict = match hit.holds {
                Some(true) => "Still holds",
                Some(false) => "No longer holds",
                None => "May not hold",
            };
            format!("{head}\n  {}\n  {verdict}: {}.\n\n", hit.text, hit.reason)
        };
        let summary = match (self.hits.len(), self.total) {
            (_, 0) => "No handoff says anything about that.".to_owned(),
            (shown, total) if shown < total => {
                format!("Showed {shown} of {total} statements. Use --limit to see more.")
            }
            (_, total) => format!("Found {}.", pluralize(total, "statement")),
        };
        self.hits.iter().map(render).join("") + &summary
    }

    pub fn to_json(&self) -> Value {
        json!({
            "version": 1,
            "status": "done",
            "report": self.render(),
            "notes": self.notes,
            "changes": [],
            "total": self.total,
            "results": self.hits,
        })
    }
}
