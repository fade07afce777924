//! Whether a handoff can be believed, and why.

use super::updates::Updates;
use crate::{
    model::DeclaredStatus,
    repo::BranchStatus,
    rules::drift,
    text::phrase::{join_list, pluralize},
    workspace::Entry,
};

/// So many steps that look done, and none that does not, speak for those that name no code.
const MIN_DONE_STEPS: usize = 3;

/// After so many, a handoff is not current just because it names little.
const DRIFT_COMMIT_COUNT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grade {
    Current,
    /// Still the one to resume, with corrections.
    Drifted,
    /// Its work went on without it.
    Overtaken,
}

pub struct Verdict {
    grade: Grade,
    /// The weightiest first.
    pub reasons: Vec<String>,
}

impl Verdict {
    pub fn from_updates(news: &Updates) -> Self {
        let mut reasons: Vec<_> =
            overtaken_reason(news.handoff).map(|it| (Grade::Overtaken, it)).into_iter().collect();
        let mut add = |is_over: bool, reason: Option<String>| {
            let grade = if is_over { Grade::Overtaken } else { Grade::Drifted };
            reasons.extend(reason.map(|reason| (grade, reason)));
        };
        let some = |count: usize, noun: &str, what: &str| {
            (count > 0).then(|| format!("{what}: {}", pluralize(count, noun)))
        };
        if let Some(activity) = &news.activity {
            add(
                matches!(activity.branch_status, BranchStatus::Merged { .. }),
                drift::describe_branch(news.steps_source, activity),
            );
            let (done, open) = (activity.steps_done(), activity.open_steps);
            let verb = if done == 1 { "looks" } else { "look" };
            let told = activity.progress.iter().filter(|it| it.is_step).count();
            let untold = (open > told)
                .then(|| format!("; no new name or file was recognised in {}", open - told));
            let which = if open == 1 {
                "Its only open step".to_owned()
            } else {
                format!("{done} of its {open} open steps")
            };
            let steps = format!("{which} {verb} done{}", untold.unwrap_or_default());
            add(
                done * 2 > open || done >= MIN_DONE_STEPS && done == told,
                (done > 0).then_some(steps),
            );
            add(false, some(activity.started().count() - done, "thing", "Begun or built since"));
            add(false, some(activity.lost_files.len(), "file", "Uncommitted work is gone"));
        }
        let tags = news.handoff.chain.iter().flat_map(|chain| &chain.tags);
        let is_closed = |tag: &String| news.closed_beads.iter().any(|bead| bead.id == *tag);
        match tags.clone().next().is_some() && tags.clone().all(is_closed) {
            true => add(true, Some(format!("Its work, {}, was closed", join_list(tags, "and")))),
            false => add(false, some(news.closed_beads.len(), "bead", "Closed since")),
        }
        add(false, some(news.stale_lines.len(), "statement", "No longer true"));
        add(false, news.activity.as_ref().and_then(drift::describe_commits));

        add(
            false,
            news.handoff.main_document().text.trim().is_empty().then(|| "It is empty".to_owned()),
        );
        let is_broken = matches!(news.handoff.main_document().outline.json, Some(Err(_)));
        add(
            false,
            is_broken.then(|| "It is not valid JSON, and `handoff check` says where".to_owned()),
        );
        let since = news.commits.len();
        add(
            false,
            (since >= DRIFT_COMMIT_COUNT).then(|| format!("{since} commits have been made since")),
        );

        reasons.sort_by_key(|(grade, _)| std::cmp::Reverse(*grade));
        let grade = reasons.first().map_or(Grade::Current, |(grade, _)| *grade);
        let mut reasons: Vec<_> = reasons.into_iter().map(|(_, reason)| reason).collect();
        reasons.extend(news.unreadable_code.clone());
        if !news.has_full_history {
            let cause = if news.handoff.workspace.repo.has_full_history() {
                "As part of the repository could not be read"
            } else {
                "Without the full git history"
            };
            reasons.push(format!("{cause}, not every change can be seen"));
        } else if reasons.is_empty() {
            reasons.push(
                "Nothing that it names has gone, and no commit has changed a file that it names"
                    .to_owned(),
            );
        }
        Self { grade, reasons }
    }

    pub fn name(&self) -> &'static str {
        match self.grade {
            Grade::Current => "current",
            Grade::Drifted => "drifted",
            Grade::Overtaken => "overtaken",
        }
    }

    pub fn render(&self) -> String {
        let reasons: String = self.reasons.iter().map(|reason| format!("\n- {reason}.")).collect();
        format!("Verdict: {}{reasons}", self.name())
    }
}

fn overtaken_reason(handoff: Entry) -> Option<String> {
    let is_continued = !handoff.is_live(true);
    match handoff.latest_descendant().filter(|_| is_continued) {
        Some(latest) => Some(format!("A later handoff continues it: {}", latest.path())),
        None if is_continued => Some("A later handoff has taken its place".to_owned()),
        None if handoff.is_archived() => Some("It is archived".to_owned()),
        None if handoff.status == DeclaredStatus::Closed => {
            Some("Its work is marked as over".to_owned())
        }
        None => None,
    }
}
