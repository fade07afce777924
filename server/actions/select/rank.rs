//! Ranks handoffs by how likely each is to be the one that a newcomer should resume.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    model::{DeclaredStatus, NameKind, Role},
    text::path::RepoPath,
    workspace::Entry,
};

/// A lead of fewer points is a tie.
const MIN_LEAD: f64 = 0.25;

/// Handoffs that declare themselves open describe parallel work, so the newer one does not replace
/// the older. They are tied unless one leads by this much, which is worth 15 commits.
const MIN_LEAD_OVER_OPEN_WORK: f64 = 4.0;

/// The points for a name that says "handoff". Other notes need to be much newer to outrank it.
const NAME_POINTS: f64 = 7.0;

/// A file with this many versions is one that workers keep up to date.
const MAINTAINED_VERSIONS: usize = 3;

/// Returns the handoff that ranks clearly above the others, and the reason, unless there is a tie.
pub fn find_best<'a>(entries: &[Entry<'a>]) -> Option<(Entry<'a>, &'static str)> {
    let ages = commits_since_written(entries);
    let least = *ages.iter().min()?;
    // A handoff loses one point each time that the number of commits by which it lags doubles.
    let scores = entries.iter().zip(&ages).map(|(entry, age)| {
        // A tool's pause file is used up once the tool has gone on to update its state file.
        let is_used_up = entries.iter().zip(&ages).any(|(other, other_age)| {
            other.name_kind == NameKind::State
                && entry.live_folder == Some(other.path().parent())
                && other_age + 1 < *age
        });
        let penalty = if is_used_up { NAME_POINTS } else { 0.0 };
        (*entry, *age, merit(*entry) - penalty - ((age - least + 1) as f64).log2())
    });
    let ranked = scores
        .sorted_by(|a, b| b.2.total_cmp(&a.2).then_with(|| tie_break(b.0).cmp(&tie_break(a.0))))
        .collect_vec();
    let (&(best, age, score), others) = ranked.split_first()?;
    let is_tied = |(other, _, other_score): &(Entry, usize, f64)| {
        if is_open_work(best) && is_open_work(*other) {
            return score - other_score < MIN_LEAD_OVER_OPEN_WORK;
        }
        score - other_score < MIN_LEAD && tie_break(best) <= tie_break(*other)
    };
    let reason = if others.iter().all(|(_, other_age, _)| *other_age > age) {
        "it was written most recently"
    } else {
        "its name and content fit a handoff best"
    };
    (!others.iter().any(is_tied)).then_some((best, reason))
}

/// Returns the handoffs in the innermost folder, other than the root, that contains both `folder`
/// and a handoff. In a monorepo, those belong to the package that the user is working in.
pub fn find_nearest<'a>(entries: &[Entry<'a>], folder: &RepoPath) -> Vec<Entry<'a>> {
    let within = |above: RepoPath| {
        entries.iter().copied().filter(|it| it.path().is_under(&above)).collect_vec()
    };
    let folders = folder.ancestors().chain([folder.clone()]).collect_vec().into_iter().rev();
    let mut groups = folders.filter(|it| !it.as_str().is_empty()).map(within);
    groups.find(|group| !group.is_empty()).unwrap_or_default()
}

/// Prefers the later handoff, and then the one nearer the root, of which the other may be a copy.
fn tie_break(entry: Entry) -> impl Ord {
    (entry.written_order(), Reverse(entry.path().folder_names().count()))
}

fn is_open_work(entry: Entry) -> bool {
    entry.chain.is_some() || entry.status == DeclaredStatus::Open
}

/// Scores the signs that do not depend on the handoff's age.
fn merit(entry: Entry) -> f64 {
    let workspace = entry.workspace;
    let versions = workspace
        .repo
        .file_log(entry.path(), &entry.main_document().text)
        .map_or(0, |log| log.len());
    let name = match entry.name_kind {
        NameKind::Handoff => NAME_POINTS,
        NameKind::State => 2.0,
        NameKind::Progress => 1.0,
        NameKind::Other => 0.0,
    };
    let signs = [
        (entry.has_open_step(), 1.0),
        (!entry.current_sections(Role::Goal).is_empty(), 0.5),
        (workspace.settings.is_recommended(entry.path()), 1.0),
        (versions >= MAINTAINED_VERSIONS, 0.5),
        (entry.name_kind != NameKind::Handoff && entry.path().folder_names().count() > 1, -0.5),
        (entry.is_blank(), -6.0),
        (entry.is_superseded, -20.0),
    ];
    name + signs.iter().filter(|(applies, _)| *applies).map(|(_, points)| points).sum::<f64>()
}

fn commits_since_written(entries: &[Entry]) -> Vec<usize> {
    let history = entries.first().and_then(|entry| entry.workspace.repo.history.as_ref());
    let written_at = |entry: &Entry| match entry.last_rewrite().ok()?.revision {
        Some(revision) => Some(revision.commit.id),
        None => history?.commit_at(entry.modified_time()?).ok(),
    };
    let commits: Vec<_> = entries.par_iter().map(written_at).collect();
    let known = commits.iter().flatten().copied().collect_vec();
    let counts = history.and_then(|it| it.count_since_each(&known).ok()).unwrap_or_default();
    commits.iter().map(|id| id.and_then(|id| counts.get(&id).copied()).unwrap_or(0)).collect()
}
