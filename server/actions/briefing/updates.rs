//! Collects and describes what has happened since a handoff was written.

use std::sync::Arc;

use itertools::{Itertools, chain};

use super::{
    excerpts::first_action,
    keywords::{Keywords, extract_keywords},
};
use crate::{
    actions::{ActionContext, prose::sanitize_body, select},
    evidence::{self, ActivitySince, Evidence, MAX_COMMITS, Presence, SkipReason, StepEvidence},
    git::Commit,
    model::Role,
    repo::CancelToken,
    rules::{drift, staleness},
    sources::beads::Bead,
    text::{
        markup::{code_span, escape},
        phrase::{
            collapse_whitespace, join_list, join_truncated, pluralize, truncate, truncate_lines,
        },
        regex,
        word::{contains_word, is_whole_word},
    },
    workspace::Entry,
};

const MAX_LIST_ITEMS: usize = 25;

pub struct Updates<'a> {
    pub handoff: Entry<'a>,
    /// The handoff whose steps are shown: `handoff`, or an earlier one if it has no next action.
    pub steps_source: Entry<'a>,
    pub activity: Option<ActivitySince>,
    /// All commits since `steps_source` was written, newest first.
    pub commits: Vec<Arc<Commit>>,
    /// A line for each statement that is no longer true.
    pub stale_lines: Vec<String>,
    /// The removed names and paths that `stale_lines` reports.
    removed_names: Vec<String>,
    /// The beads issues that the handoff mentions and that were closed after it was written.
    pub closed_beads: Vec<Bead>,
    /// Whether reading the history failed, so that these updates may be incomplete.
    pub has_read_error: bool,
    /// Says which code could not be read, if a mentioned name may be in that code.
    pub unreadable_code: Option<String>,
}

impl<'a> Updates<'a> {
    pub fn collect(ctx: &ActionContext, handoff: Entry<'a>, fallback: Option<Entry<'a>>) -> Self {
        let (workspace, cancel) = (handoff.workspace, &CancelToken::default());
        let all = chain([handoff], fallback).collect_vec();
        let evidence =
            evidence::gather_stale(workspace, &all).with_snippets(workspace, &all, cancel);
        let steps_source = fallback.filter(|_| first_action(&handoff).is_none()).unwrap_or(handoff);
        let activity = ActivitySince::compute(steps_source, cancel);
        let has_read_error = evidence.has_history_error() || activity.is_err();
        let mut activity = activity.ok().flatten();
        let mut commits = Vec::new();
        if let (Some(activity), Some(history)) = (&mut activity, &workspace.repo.history) {
            commits = history.recent_commits(Some(activity.base), usize::MAX).unwrap_or_default();
            // A second file about the same session may list other uncommitted files.
            if let Some(companion) = fallback
                && companion.is_same_session_as(&steps_source)
                && let Ok(Some(companion_activity)) = ActivitySince::compute(companion, cancel)
            {
                activity.lost_files.extend(companion_activity.lost_files);
            }
        }
        let written_at = activity.as_ref().map_or(i64::MAX, |activity| activity.written_at);
        let closed_beads = find_closed_beads(ctx, steps_source, written_at);
        let (stale_lines, removed_names) = describe_stale(&all, &evidence);
        let unreadable_code = evidence.skip_reasons.iter().find_map(|reason| match reason {
            SkipReason::UnreadableCode(files) => Some(drift::describe_unreadable(files)),
            _ => None,
        });
        Self {
            handoff,
            steps_source,
            activity,
            commits,
            stale_lines,
            removed_names,
            closed_beads,
            has_read_error,
            unreadable_code,
        }
    }

    /// Says which handoff this is, and how old it is.
    pub fn render_header(&self) -> String {
        let handoff = self.handoff;
        let mut text = format!("Handoff: {}\n{}", handoff.path(), select::label(handoff));
        if let (Some(chain), Some(seq)) = (&handoff.chain, handoff.seq()) {
            text += &format!(" · seq {seq} of {}", chain.tag());
        }
        if self.activity.is_some() && self.steps_source == handoff {
            text += &format!(" · {} since", pluralize(self.commits.len(), "commit"));
            if let Some(day) = self.late_commit_date() {
                text += &format!(" this version was committed on {day}");
            }
        }
        if handoff.is_draft() {
            let titles = handoff.unwritten_sections().map(|(spec, _)| &spec.title);
            text += &format!(
                "\nThis handoff is a draft. Sections to fill in: {}.",
                join_list(titles, "and")
            );
        }
        if let Some(path) = handoff.undecodable_file() {
            text += &format!("\n{path}: {}.", drift::NOT_UTF8_MESSAGE);
        }
        text
    }

    /// Returns the day the handoff was committed, if that is over a day after its header's date.
    fn late_commit_date(&self) -> Option<jiff::civil::Date> {
        let (handoff, repo) = (self.handoff, &self.handoff.workspace.repo);
        let log = repo.file_log(handoff.path(), &handoff.main_document().text).ok()?;
        let day = repo.history.as_ref()?.commit(self.activity.as_ref()?.base).ok()?.commit_date;
        let is_late = !log.is_empty() && day > handoff.date?.tomorrow().ok()?;
        is_late.then_some(day)
    }

    fn started_steps(&self) -> impl Iterator<Item = &StepEvidence> {
        self.activity.iter().flat_map(ActivitySince::started)
    }

    /// Quotes the next action, with a warning if it looks done or mentions a removed name.
    pub fn render_next_action(&self) -> Option<String> {
        let action = first_action(&self.steps_source)?;
        let line = collapse_whitespace(&action);
        let is_started = self.started_steps().any(|step| {
            let text = &step.item.text;
            (text.starts_with(&line) && is_whole_word(text, 0..line.len()))
                || step.added().any(|(symbol, _)| contains_word(&line, symbol.text()))
        });
        let mut text = sanitize_body(&action);
        if is_started || self.closed_beads.iter().any(|bead| bead.is_mentioned_in(&action)) {
            text += "\n\nSome or all of this action looks done already.";
        } else if let Some(name) = self.removed_names.iter().find(|it| contains_word(&action, it)) {
            text += &format!("\n\n{} no longer exists.", code_span(name));
        }
        (!text.is_empty()).then_some(text)
    }

    pub fn render_stale(&self) -> Option<String> {
        bullet_list("", self.stale_lines.clone())
    }

    pub fn render_started_steps(&self) -> Option<String> {
        let line = |step: &StepEvidence| {
            format!("{}\n  - {}.", truncate(&step.item.text, 200), drift::describe_progress(step))
        };
        bullet_list("", self.started_steps().map(line))
    }

    pub fn render_lost_files(&self) -> Option<String> {
        let intro = "The uncommitted changes to these files are in neither this work tree nor a \
            later commit. Check `git stash list` for them.\n\n";
        let files = &self.activity.as_ref()?.lost_files;
        bullet_list(intro, files.iter().map(|file| code_span(file.as_str())))
    }

    pub fn render_closed_beads(&self) -> Option<String> {
        let line = |bead: &Bead| format!("{}: {}", bead.id, escape(&truncate(&bead.title, 120)));
        bullet_list("", self.closed_beads.iter().map(line))
    }

    pub fn render_file_commits(&self) -> Option<String> {
        let commits = &self.activity.as_ref()?.commits;
        let lines = commits.iter().map(|touching| {
            let files = touching.files.iter().map(|file| code_span(file.file_name()));
            format!("{} (in {})", commit_line(&touching.commit), join_truncated(files, 3))
        });
        bullet_list(
            if commits.len() == MAX_COMMITS { "Latest commits only:\n\n" } else { "" },
            lines,
        )
    }

    /// Matches steps to commits by their words, because most steps mention no code to search for.
    pub fn render_step_commits(&self) -> Option<String> {
        let noise = regex!(r"^\w+(?:\(|: )|(?i:\b(?:add|fix|update)\b)");
        let keywords = |commit: &Commit| extract_keywords(&noise.replace_all(&commit.subject, ""));
        let subjects = self.non_merge_commits().map(|it| (it, keywords(it))).collect_vec();
        let mut steps = self.steps_source.open_steps().collect_vec();
        steps.retain(|step| self.started_steps().all(|it| it.item.location != step.location));
        let lines = steps.iter().filter_map(|step| {
            let words = extract_keywords(&step.text);
            let shared = |subject: &Keywords| subject.intersection(&words).count();
            let similar = subjects.iter().filter(|(_, it)| is_similar(shared(it), it.len()));
            let (commit, _) = similar.max_by_key(|(_, subject)| shared(subject))?;
            Some(format!("{}\n  - {}", truncate(&step.text, 120), commit_line(commit)))
        });
        bullet_list("These matches are guesses, based only on similar wording.\n\n", lines)
    }

    /// Lists the commits not already shown as changing a mentioned file, to reveal unplanned work.
    pub fn render_other_commits(&self) -> Option<String> {
        let listed = self.activity.as_ref()?.commits.iter().map(|it| it.commit.id).collect_vec();
        let others = self.non_merge_commits().filter(|it| !listed.contains(&it.id)).collect_vec();
        bullet_list("", truncate_lines(others.into_iter().map(commit_line), MAX_COMMITS))
    }

    fn non_merge_commits(&self) -> impl Iterator<Item = &Commit> {
        self.commits.iter().map(Arc::as_ref).filter(|commit| commit.parents.len() < 2)
    }
}

/// Returns whether a commit subject with `total` keywords shares enough of them with a step.
fn is_similar(shared: usize, total: usize) -> bool {
    (shared >= 3 && shared * 5 >= total * 2) || (shared == 2 && total <= 3)
}

fn commit_line(commit: &Commit) -> String {
    let subject = escape(&truncate(&commit.subject, 100));
    format!("{} {} {subject}", commit.short_id(), commit.author_date)
}

/// Returns `intro` followed by a list, or `None` if there are no items.
fn bullet_list(intro: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = truncate_lines(Vec::from_iter(items).into_iter(), MAX_LIST_ITEMS);
    (!items.is_empty()).then(|| format!("{intro}- {}", items.join("\n- ")))
}

/// Returns the beads issues that the author mentions and that were closed after `written_at`.
fn find_closed_beads(ctx: &ActionContext, handoff: Entry, written_at: i64) -> Vec<Bead> {
    let mut text: String = handoff.documents.iter().map(|it| it.text.as_str()).collect();
    for computed in handoff.sections.iter().filter(|section| section.role == Role::Computed) {
        text = text.replacen(handoff.text(&computed.body), "", 1);
    }
    let mut beads = ctx.closed_beads();
    beads.retain(|bead| bead.closed_timestamp() > Some(written_at) && bead.is_mentioned_in(&text));
    beads
}

/// Returns a line for each statement that is no longer true, and the names that were removed.
fn describe_stale(handoffs: &[Entry], evidence: &Evidence) -> (Vec<String>, Vec<String>) {
    let (mut lines, mut removed_names) = (Vec::new(), Vec::new());
    for handoff in handoffs {
        for (mention, gone) in evidence.stale_mentions(handoff) {
            // A section that recounts the session may rightly name code that the session removed.
            let presence = evidence.presence(handoff, mention);
            if mention.role == Role::History
                && matches!(presence, Presence::Stale { since_written: false, .. })
            {
                continue;
            }
            let name = mention.target.text();
            let change = staleness::describe_removal(&gone.removal);
            let mut line = format!("{} was removed by {change}.", code_span(name));
            if let Some(rename) = &gone.renamed
                && rename.is_certain
            {
                line += &format!(" It was renamed to {}.", code_span(&rename.to));
            }
            lines.push(line);
            removed_names.push(name.to_owned());
        }
        for (snippet, change) in evidence.changed_snippets(handoff) {
            let (problem, current) = staleness::describe_snippet(handoff, snippet, change);
            lines.push(chain([problem], current).join(". ") + ".");
        }
    }
    (lines.into_iter().unique().collect(), removed_names)
}
