//! What has happened since a handoff was written.

use rustc_hash::FxHashSet;

use crate::{
    actions::{Situation, choosing},
    evidence::{self, Course, Evidence, MAX_TOUCHES},
    repo::Commit,
    rules::{drift, staleness},
    text::{
        markup::{code, escaped},
        phrase::{counted, listed, more, shortened, some_of},
    },
    trackers::beads::Bead,
    workspace::Entry,
};

const MAX_ITEMS: usize = 25;

pub struct News<'a> {
    pub handoff: Entry<'a>,
    pub course: Option<Course>,
    /// A line for each statement that is no longer true.
    pub stale: Vec<String>,
    /// The beads that it names and that were closed after it was written.
    pub closed: Vec<Bead>,
    pub is_history_whole: bool,
}

impl<'a> News<'a> {
    pub fn gather(situation: &Situation, handoff: Entry<'a>, earlier: Option<Entry>) -> Self {
        let workspace = handoff.workspace;
        let read: Vec<_> = [handoff].into_iter().chain(earlier).collect();
        let evidence = evidence::gather_stale(workspace, &read).with_snippets(workspace, &read);
        let course = Course::of(handoff);
        let is_history_whole =
            workspace.repo.has_whole_history() && !evidence.is_unreadable() && course.is_ok();
        let course = course.ok().flatten();
        let is_news = |bead: &&Bead| {
            course.as_ref().zip(bead.closed_second()).is_some_and(|(it, at)| at > it.written)
                && handoff.documents.iter().any(|document| bead.is_named_in(&document.text))
        };
        let closed = situation.closed_beads().iter().filter(is_news).cloned().collect();
        Self { handoff, stale: stale_lines(&read, &evidence), course, closed, is_history_whole }
    }

    /// Which handoff it is, and how old.
    pub fn facts(&self) -> String {
        let handoff = self.handoff;
        let link = handoff.chain.as_ref().zip(handoff.seq());
        let history = handoff.workspace.repo.history.as_ref().zip(self.course.as_ref());
        let since = history.and_then(|(history, course)| history.count_since(course.then).ok());
        let facts = [
            Some(choosing::label(handoff)),
            link.map(|(chain, seq)| format!("seq {seq} of {}", chain.tag())),
            since.map(|count| format!("{} since", counted(count, "commit"))),
        ];
        let unwritten = listed(handoff.unwritten_sections().map(|(spec, _)| &spec.title), "and");
        let draft =
            handoff.is_draft().then(|| format!("\nThis is a draft. Still unwritten: {unwritten}."));
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        format!("Handoff: {}\n{}{}", handoff.path(), facts.join(" · "), draft.unwrap_or_default())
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
            format!("{}: {files}", commit_line(&touch.commit))
        }))?;
        let note = if touches.len() == MAX_TOUCHES { "The latest:\n\n" } else { "" };
        Some(format!("{note}{lines}"))
    }

    /// Work that a handoff could not foresee is in files that it does not name.
    pub fn other_commits(&self) -> Option<String> {
        let (course, history) =
            (self.course.as_ref()?, self.handoff.workspace.repo.history.as_ref()?);
        let mut commits = history.commits(Some(course.then), usize::MAX).ok()?;
        commits.retain(|it| {
            it.parents.len() < 2 && course.touches.iter().all(|touch| touch.commit.id != it.id)
        });
        let rest = more(commits.len(), MAX_TOUCHES).map(|more| format!("… and {more}"));
        let lines = commits.iter().take(MAX_TOUCHES).map(|commit| commit_line(commit));
        items(lines.chain(rest).collect::<Vec<_>>().into_iter())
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
    let rest = more(lines.len(), MAX_ITEMS).map(|more| format!("… and {more}"));
    let lines: Vec<_> = lines.take(MAX_ITEMS).chain(rest).map(|line| format!("- {line}")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn stale_lines(handoffs: &[Entry], evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    for handoff in handoffs.iter().map(|entry| entry.handoff()) {
        lines.extend(evidence.stale(handoff).map(|(mention, gone)| {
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
