//! What has happened since a handoff was written.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{first_action, keywords::extract_keywords};
use crate::{
    actions::{ActionContext, select},
    evidence::{self, ActivitySince, Evidence, GoneSymbol, MAX_COMMITS, Presence, SkipReason},
    git::Commit,
    model::{Handoff, Mention, Role},
    repo::CancelToken,
    rules::{drift, staleness},
    sources::beads::Bead,
    text::{
        markup::{code_span, escape},
        phrase::{join_list, join_truncated, pluralize, truncate, truncate_lines},
        regex,
    },
    workspace::Entry,
};

const MAX_ITEMS: usize = 25;

pub struct Updates<'a> {
    pub handoff: Entry<'a>,
    /// The handoff, or the earlier one whose steps stand in for a draft's.
    pub steps_source: Entry<'a>,
    pub activity: Option<ActivitySince>,
    /// All since then, newest first.
    pub commits: Vec<Arc<Commit>>,
    /// A line for each statement that is no longer true.
    pub stale_lines: Vec<String>,
    /// The names and paths among those.
    pub removed_names: Vec<String>,
    /// The beads that it names and that were closed after it was written.
    pub closed_beads: Vec<Bead>,
    pub has_full_history: bool,
    /// Says which code could not be read, if a name that the handoff gives may be in it.
    pub unreadable_code: Option<String>,
}

impl<'a> Updates<'a> {
    pub fn collect(ctx: &ActionContext, handoff: Entry<'a>, earlier: Option<Entry<'a>>) -> Self {
        let workspace = handoff.workspace;
        let read: Vec<_> = [handoff].into_iter().chain(earlier).collect();
        let cancel = &CancelToken::default();
        let evidence =
            evidence::gather_stale(workspace, &read).with_snippets(workspace, &read, cancel);
        let speaker = earlier.filter(|_| first_action(&handoff).is_none()).unwrap_or(handoff);
        let activity = ActivitySince::compute(speaker, cancel);
        let is_history_whole =
            workspace.repo.has_full_history() && !evidence.has_history_error() && activity.is_ok();
        let mut activity = activity.ok().flatten();
        if let Some((activity, twin)) =
            activity.as_mut().zip(earlier.filter(|it| it.is_twin_of(&speaker)))
        {
            activity.lost_files.extend(
                ActivitySince::compute(twin, cancel)
                    .into_iter()
                    .flatten()
                    .flat_map(|it| it.lost_files),
            );
        }
        let gone = read
            .iter()
            .flat_map(|it| stale_mentions(&evidence, it))
            .map(|(it, _)| it.target.text().to_owned())
            .collect();
        let listings = speaker.sections.iter().filter(|it| it.role == Role::Computed);
        let whole: String = speaker.documents.iter().map(|it| it.text.as_str()).collect();
        let own_words =
            listings.fold(whole, |text, it| text.replacen(speaker.text(&it.body), "", 1));
        let is_news = |bead: &&Bead| {
            activity
                .as_ref()
                .zip(bead.closed_timestamp())
                .is_some_and(|(it, at)| at > it.written_at)
                && bead.is_mentioned_in(&own_words)
        };
        let closed = ctx.closed_beads().iter().filter(is_news).cloned().collect();
        let history = workspace.repo.history.as_ref().zip(activity.as_ref());
        let commits = history
            .and_then(|(history, it)| history.recent_commits(Some(it.base), usize::MAX).ok());
        Self {
            handoff,
            steps_source: speaker,
            removed_names: gone,
            commits: commits.unwrap_or_default(),
            stale_lines: describe_stale(&read, &evidence),
            activity,
            closed_beads: closed,
            has_full_history: is_history_whole,
            unreadable_code: evidence.skip_reasons.iter().find_map(|doubt| match doubt {
                SkipReason::UnreadableCode(files) => Some(drift::describe_unreadable(files)),
                _ => None,
            }),
        }
    }

    /// Which handoff it is, and how old.
    pub fn render_header(&self) -> String {
        let handoff = self.handoff;
        let link = handoff.chain.as_ref().zip(handoff.seq());
        let since = self
            .activity
            .as_ref()
            .filter(|_| self.steps_source == handoff)
            .map(|_| self.commits.len());
        let facts = [
            Some(select::label(handoff)),
            link.map(|(chain, seq)| format!("seq {seq} of {}", chain.tag())),
            since.map(|count| {
                format!(
                    "{} since{}",
                    pluralize(count, "commit"),
                    self.late_commit_note().unwrap_or_default()
                )
            }),
        ];
        let unwritten = join_list(handoff.unwritten_sections().map(|(spec, _)| &spec.title), "and");
        let draft =
            handoff.is_draft().then(|| format!("\nThis is a draft. Still unwritten: {unwritten}."));
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        let encoding = handoff
            .undecodable_file()
            .map(|path| format!("\n{path}: {}.", drift::NOT_UTF8_MESSAGE));
        let remarks: String = draft.into_iter().chain(encoding).collect();
        format!("Handoff: {}\n{}{remarks}", handoff.path(), facts.join(" · "))
    }

    /// For one that was committed or rewritten days after its date.
    fn late_commit_note(&self) -> Option<String> {
        self.handoff
            .workspace
            .repo
            .file_log(self.handoff.path(), &self.handoff.main_document().text)
            .ok()?
            .first()?;
        let day = self
            .handoff
            .workspace
            .repo
            .history
            .as_ref()?
            .commit(self.activity.as_ref()?.base)
            .ok()?
            .commit_date;
        (day > self.handoff.date?.tomorrow().ok()?).then(|| format!(" git got this text, on {day}"))
    }

    pub fn render_stale(&self) -> Option<String> {
        bullet_list(self.stale_lines.iter().cloned())
    }

    pub fn render_done(&self) -> Option<String> {
        bullet_list(self.activity.as_ref()?.started().collect::<Vec<_>>().into_iter().map(|done| {
            format!("{}\n  - {}.", truncate(&done.item.text, 200), drift::describe_progress(done))
        }))
    }

    pub fn render_lost(&self) -> Option<String> {
        let files = bullet_list(
            self.activity.as_ref()?.lost_files.iter().map(|path| code_span(path.as_str())),
        )?;
        Some(format!(
            "The changes to these are neither in this work tree nor in a commit since. \
             `git stash list` may have them.\n\n{files}"
        ))
    }

    pub fn render_closed_beads(&self) -> Option<String> {
        let line = |bead: &Bead| format!("{}: {}", bead.id, escape(&truncate(&bead.title, 120)));
        bullet_list(self.closed_beads.iter().map(line))
    }

    pub fn render_file_commits(&self) -> Option<String> {
        let touches = &self.activity.as_ref()?.commits;
        let lines = bullet_list(touches.iter().map(|touch| {
            let files =
                join_truncated(touch.files.iter().map(|file| code_span(file.file_name())), 3);
            format!("{} (in {files})", commit_line(&touch.commit))
        }))?;
        let note = if touches.len() == MAX_COMMITS { "The latest:\n\n" } else { "" };
        Some(format!("{note}{lines}"))
    }

    /// Most steps name no code, and then only a commit's subject can tell of them.
    pub fn render_step_commits(&self) -> Option<String> {
        let done: Vec<_> = self.activity.as_ref()?.started().collect();
        let subjects = self.commits.iter().filter(|it| it.parents.len() < 2).map(|commit| {
            (
                commit,
                extract_keywords(
                    &regex!(r"^\w+(?:\(|: )|(?i:\b(?:add|fix|update)\b)")
                        .replace_all(&commit.subject, ""),
                ),
            )
        });
        let subjects: Vec<_> = subjects.collect();
        let mut steps = self.steps_source.open_steps().collect::<Vec<_>>();
        steps.retain(|step| done.iter().all(|it| it.item.location != step.location));
        let lines = steps.iter().filter_map(|step| {
            let words = extract_keywords(&step.text);
            let shared = subjects
                .iter()
                .map(|(commit, own)| (own.intersection(&words).count(), own.len(), commit));
            let alike = shared.filter(|(shared, own, _)| {
                *shared >= 3 && shared * 5 >= own * 2 || *shared == 2 && *own <= 3
            });
            let (.., commit) = alike.max_by_key(|(shared, ..)| *shared)?;
            Some(format!("{}\n  - {}", truncate(&step.text, 120), commit_line(commit)))
        });
        Some(format!(
            "A guess, from their words alone.\n\n{}",
            bullet_list(lines.collect::<Vec<_>>().into_iter())?
        ))
    }

    /// Work that a handoff could not foresee is in files that it does not name.
    pub fn render_other_commits(&self) -> Option<String> {
        let (activity, mut commits) = (self.activity.as_ref()?, self.commits.clone());
        commits.retain(|it| {
            it.parents.len() < 2 && activity.commits.iter().all(|touch| touch.commit.id != it.id)
        });
        bullet_list(
            truncate_lines(commits.iter().map(|commit| commit_line(commit)), MAX_COMMITS)
                .into_iter(),
        )
    }
}

fn commit_line(commit: &Commit) -> String {
    format!(
        "{} {} {}",
        commit.short_id(),
        commit.author_date,
        escape(&truncate(&commit.subject, 100))
    )
}

fn bullet_list(lines: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> =
        truncate_lines(lines, MAX_ITEMS).iter().map(|line| format!("- {line}")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// An account of the session may well name what went during it.
fn stale_mentions<'a>(
    evidence: &'a Evidence,
    handoff: &'a Handoff,
) -> impl Iterator<Item = (&'a Mention, &'a GoneSymbol)> {
    evidence.stale_mentions(handoff).filter(|(it, _)| {
        it.role != Role::History
            || matches!(evidence.presence(handoff, it), Presence::Stale { since_written: true, .. })
    })
}

fn describe_stale(handoffs: &[Entry], evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    for handoff in handoffs.iter().map(|entry| entry.handoff()) {
        lines.extend(stale_mentions(evidence, handoff).map(|(mention, gone)| {
            let renamed = gone.renamed.as_ref().filter(|new| new.is_certain);
            let now =
                renamed.map_or(String::new(), |new| format!(" It is now {}.", code_span(&new.to)));
            let change = staleness::describe_removal(&gone.removal);
            format!("{} is gone: {change} removed it.{now}", code_span(mention.target.text()))
        }));
        lines.extend(evidence.changed_snippets(handoff).into_iter().map(|(snippet, changed)| {
            let (problem, today) = staleness::describe_snippet(handoff, snippet, changed);
            format!("{problem}.{}", today.map_or(String::new(), |today| format!(" {today}.")))
        }));
    }
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}
