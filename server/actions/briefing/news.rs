//! What has happened since a handoff was written.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{first_action, words::key_words};

use crate::{
    actions::{Situation, choosing},
    evidence::{self, Course, Doubt, Evidence, Gone, MAX_TOUCHES, Verdict},
    model::{Handoff, Mention, Role},
    reading::points,
    repo::Commit,
    rules::{drift, staleness},
    text::{
        markup::{code, escaped},
        phrase::{counted, first_of, listed, shortened, some_of},
        regex,
    },
    trackers::beads::Bead,
    workspace::Entry,
};

const MAX_ITEMS: usize = 25;

pub struct News<'a> {
    pub handoff: Entry<'a>,
    /// The handoff, or the earlier one whose steps stand in for a draft's.
    pub speaker: Entry<'a>,
    pub course: Option<Course>,
    /// All since then, newest first.
    pub commits: Vec<Arc<Commit>>,
    /// A line for each statement that is no longer true.
    pub stale: Vec<String>,
    /// The names and paths among those.
    pub gone: Vec<String>,
    /// The beads that it names and that were closed after it was written.
    pub closed: Vec<Bead>,
    pub is_history_whole: bool,
    /// Says which code could not be read, if a name that the handoff gives may be in it.
    pub unreadable_code: Option<String>,
}

impl<'a> News<'a> {
    pub fn gather(situation: &Situation, handoff: Entry<'a>, earlier: Option<Entry<'a>>) -> Self {
        let workspace = handoff.workspace;
        let read: Vec<_> = [handoff].into_iter().chain(earlier).collect();
        let evidence = evidence::gather_stale(workspace, &read).with_snippets(workspace, &read);
        let speaker = earlier.filter(|_| first_action(&handoff).is_none()).unwrap_or(handoff);
        let course = Course::of(speaker);
        let is_history_whole =
            workspace.repo.has_whole_history() && !evidence.is_unreadable() && course.is_ok();
        let mut course = course.ok().flatten();
        if let Some((course, twin)) =
            course.as_mut().zip(earlier.filter(|it| it.is_twin_of(&speaker)))
        {
            course.lost.extend(Course::of(twin).into_iter().flatten().flat_map(|it| it.lost));
        }
        let gone = read
            .iter()
            .flat_map(|it| misleading(&evidence, it))
            .map(|(it, _)| it.target.text().to_owned())
            .collect();
        let listings = speaker.sections.iter().filter(|it| it.role == Role::Computed);
        let whole: String = speaker.documents.iter().map(|it| it.text.as_str()).collect();
        let own_words =
            listings.fold(whole, |text, it| text.replacen(speaker.text(&it.body), "", 1));
        let is_news = |bead: &&Bead| {
            course.as_ref().zip(bead.closed_second()).is_some_and(|(it, at)| at > it.written)
                && bead.is_named_in(&own_words)
        };
        let closed = situation.closed_beads().iter().filter(is_news).cloned().collect();
        let history = workspace.repo.history.as_ref().zip(course.as_ref());
        let commits =
            history.and_then(|(history, it)| history.commits(Some(it.then), usize::MAX).ok());
        Self {
            handoff,
            speaker,
            gone,
            commits: commits.unwrap_or_default(),
            stale: stale_lines(&read, &evidence),
            course,
            closed,
            is_history_whole,
            unreadable_code: evidence.doubts.iter().find_map(|doubt| match doubt {
                Doubt::UnreadableCode(files) => Some(drift::unreadable_code(files)),
                _ => None,
            }),
        }
    }

    /// Which handoff it is, and how old.
    pub fn facts(&self) -> String {
        let handoff = self.handoff;
        let link = handoff.chain.as_ref().zip(handoff.seq());
        let since =
            self.course.as_ref().filter(|_| self.speaker == handoff).map(|_| self.commits.len());
        let facts = [
            Some(choosing::label(handoff)),
            link.map(|(chain, seq)| format!("seq {seq} of {}", chain.tag())),
            since.map(|count| {
                format!(
                    "{} since{}",
                    counted(count, "commit"),
                    self.later_start().unwrap_or_default()
                )
            }),
        ];
        let unwritten = listed(handoff.unwritten_sections().map(|(spec, _)| &spec.title), "and");
        let draft =
            handoff.is_draft().then(|| format!("\nThis is a draft. Still unwritten: {unwritten}."));
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        let encoding =
            handoff.undecodable_file().map(|path| format!("\n{path}: {}.", drift::UNDECODABLE));
        let remarks: String = draft.into_iter().chain(encoding).collect();
        format!("Handoff: {}\n{}{remarks}", handoff.path(), facts.join(" · "))
    }

    /// For one that was committed or rewritten days after its date.
    fn later_start(&self) -> Option<String> {
        self.handoff
            .workspace
            .repo
            .file_log(self.handoff.path(), &self.handoff.first().text)
            .ok()?
            .first()?;
        let day = self
            .handoff
            .workspace
            .repo
            .history
            .as_ref()?
            .commit(self.course.as_ref()?.then)
            .ok()?
            .day;
        (day > self.handoff.date?.tomorrow().ok()?).then(|| format!(" git got this text, on {day}"))
    }

    pub fn stale(&self) -> Option<String> {
        items(self.stale.iter().cloned())
    }

    pub fn done(&self) -> Option<String> {
        items(self.course.as_ref()?.done.iter().map(|done| {
            format!("{}\n  - {}.", shortened(&done.point.text, 200), drift::made(done))
        }))
    }

    pub fn lost(&self) -> Option<String> {
        let files = items(self.course.as_ref()?.lost.iter().map(|path| code(path.as_str())))?;
        Some(format!(
            "The changes to these are neither in this work tree nor in a commit since. \
             `git stash list` may have them.\n\n{files}"
        ))
    }

    pub fn closed_beads(&self) -> Option<String> {
        let line = |bead: &Bead| format!("{}: {}", bead.id, escaped(&shortened(&bead.title, 120)));
        items(self.closed.iter().map(line))
    }

    pub fn touches(&self) -> Option<String> {
        let touches = &self.course.as_ref()?.touches;
        let lines = items(touches.iter().map(|touch| {
            let files = some_of(touch.files.iter().map(|file| code(file.file_name())), 3);
            format!("{} (in {files})", commit_line(&touch.commit))
        }))?;
        let note = if touches.len() == MAX_TOUCHES { "The latest:\n\n" } else { "" };
        Some(format!("{note}{lines}"))
    }

    /// Most steps name no code, and then only a commit's subject can tell of them.
    pub fn like_steps(&self) -> Option<String> {
        let done = &self.course.as_ref()?.done;
        let subjects = self.commits.iter().filter(|it| it.parents.len() < 2).map(|commit| {
            (
                commit,
                key_words(
                    &regex!(r"^\w+(?:\(|: )|(?i:\b(?:add|fix|update)\b)")
                        .replace_all(&commit.subject, ""),
                ),
            )
        });
        let subjects: Vec<_> = subjects.collect();
        let mut steps = points::open_steps(&self.speaker);
        steps.retain(|step| done.iter().all(|it| it.point.place != step.place));
        let lines = steps.iter().filter_map(|step| {
            let words = key_words(&step.text);
            let shared = subjects
                .iter()
                .map(|(commit, own)| (own.intersection(&words).count(), own.len(), commit));
            let alike = shared.filter(|(shared, own, _)| {
                *shared >= 3 && shared * 5 >= own * 2 || *shared == 2 && *own <= 3
            });
            let (.., commit) = alike.max_by_key(|(shared, ..)| *shared)?;
            Some(format!("{}\n  - {}", shortened(&step.text, 120), commit_line(commit)))
        });
        Some(format!(
            "A guess, from their words alone.\n\n{}",
            items(lines.collect::<Vec<_>>().into_iter())?
        ))
    }

    /// Work that a handoff could not foresee is in files that it does not name.
    pub fn other_commits(&self) -> Option<String> {
        let (course, mut commits) = (self.course.as_ref()?, self.commits.clone());
        commits.retain(|it| {
            it.parents.len() < 2 && course.touches.iter().all(|touch| touch.commit.id != it.id)
        });
        items(first_of(commits.iter().map(|commit| commit_line(commit)), MAX_TOUCHES).into_iter())
    }
}

fn commit_line(commit: &Commit) -> String {
    format!(
        "{} {} {}",
        commit.short_id(),
        commit.authored,
        escaped(&shortened(&commit.subject, 100))
    )
}

fn items(lines: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = first_of(lines, MAX_ITEMS).iter().map(|line| format!("- {line}")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// An account of the session may well name what went during it.
fn misleading<'a>(
    evidence: &'a Evidence,
    handoff: &'a Handoff,
) -> impl Iterator<Item = (&'a Mention, &'a Gone)> {
    evidence.stale(handoff).filter(|(it, _)| {
        it.role != Role::History
            || matches!(evidence.verdict(handoff, it), Verdict::Stale { since_written: true, .. })
    })
}

fn stale_lines(handoffs: &[Entry], evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    for handoff in handoffs.iter().map(|entry| entry.handoff()) {
        lines.extend(misleading(evidence, handoff).map(|(mention, gone)| {
            let renamed = gone.renamed.as_ref().filter(|new| new.is_sure);
            let now = renamed.map_or(String::new(), |new| format!(" It is now {}.", code(&new.to)));
            let change = staleness::change(&gone.removal);
            format!("{} is gone: {change} removed it.{now}", code(mention.target.text()))
        }));
        lines.extend(evidence.changed(handoff).into_iter().map(|(snippet, changed)| {
            let (problem, today) = staleness::changed(handoff, snippet, changed);
            format!("{problem}.{}", today.map_or(String::new(), |today| format!(" {today}.")))
        }));
    }
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}
