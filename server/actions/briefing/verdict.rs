//! Judges whether a handoff is still accurate, and gives the reasons.

use std::{cmp::Reverse, fmt};

use itertools::{Itertools, chain};

use super::updates::Updates;
use crate::{
    evidence::{
        ActivitySince,
        steps::{Signal, StepEvidence, StepState},
    },
    model::{DeclaredStatus, Role},
    parse::references,
    repo::{BranchStatus, MissingHistory},
    rules::{drift, staleness::describe_commit},
    text::{
        markup::code_span,
        phrase::{join_list, join_truncated, pluralize},
        regex,
    },
    workspace::{Ending, Entry},
};

/// The first steps are the plan. A long list ends in wishes, which stay open whatever happens.
const PLAN_STEPS: usize = 10;

/// A plan is finished if this many of its first steps are done, whatever follows them.
const LEADING_STEPS: usize = 4;

/// A handoff has drifted, even if nothing that it mentions has changed, after this many commits to
/// the code, this many commits of any kind, or this many new files of code.
const DRIFT_CODE_COMMITS: usize = 5;
const DRIFT_COMMITS: usize = 8;
const DRIFT_NEW_FILES: usize = 4;

/// A handoff is overtaken once the history has doubled, by at least this many commits to the code.
/// No more than 100 earlier commits are counted, so 100 new ones always overtake it.
const DOUBLING_COMMITS: usize = 30;

/// A planning tool's record of its position is overtaken after this many commits.
const POSITION_COMMITS: usize = 12;

/// A handoff that mentions no more names than this depends on each of them.
const FEW_NAMES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Grade {
    Current,
    /// The handoff or the history could not be read, and no change was found in the rest.
    Unverified,
    /// The handoff is still the one to resume, but needs corrections.
    Drifted,
    /// Resuming the handoff would repeat finished work or follow an abandoned plan.
    Overtaken,
}

pub struct Verdict {
    pub grade: Grade,
    /// The most serious reason comes first.
    pub reasons: Vec<String>,
    /// Whether a record says that the handoff's work has ended. Otherwise the grade is an inference.
    pub is_ended: bool,
}

/// A sentence about the handoff, with the grade that it implies.
type Reason = (Grade, String);

impl Verdict {
    pub fn from_updates(updates: &Updates) -> Self {
        let mut graded = recorded_reasons(updates);
        let is_ended = graded.iter().any(|(grade, _)| *grade == Grade::Overtaken);
        match describe_unreadable_handoff(updates.handoff) {
            Some(problem) => graded.push((Grade::Unverified, problem)),
            None => graded.extend(chain!(plan_reasons(updates), change_reasons(updates))),
        }
        graded.extend(history_reasons(updates));
        graded.sort_by_key(|(grade, _)| Reverse(*grade));
        let grade = graded.first().map_or(Grade::Current, |(grade, _)| *grade);
        let mut reasons = graded.into_iter().map(|(_, reason)| reason).collect_vec();
        if reasons.is_empty() {
            reasons.push(
                "Nothing that the handoff mentions was removed, or changed by a later commit"
                    .to_owned(),
            );
        }
        Self { grade, reasons, is_ended }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}", self.grade)?;
        self.reasons.iter().try_for_each(|reason| write!(f, "\n- {reason}."))
    }
}

/// Returns the reasons that a record gives: the handoff's own status, its branch, or a tracker.
fn recorded_reasons(updates: &Updates) -> Vec<Reason> {
    let end = describe_end(updates.handoff).map(|text| (Grade::Overtaken, text));
    let branch = updates.activity.as_ref().and_then(|activity| describe_branch(updates, activity));
    let upstream = updates.since.upstream.as_ref().map(|upstream| {
        let files = join_truncated(upstream.files.iter().map(|it| code_span(it.as_str())), 3);
        (
            Grade::Drifted,
            format!(
                "{} has a newer handoff, which you have not pulled: {files}",
                code_span(&upstream.branch)
            ),
        )
    });
    chain!(end, branch, upstream, describe_closed_beads(updates)).collect()
}

/// Says why the handoff is no longer in use, if it was continued, archived or closed.
fn describe_end(handoff: Entry) -> Option<String> {
    if let Some(ending) = handoff.ending().filter(|it| *it != Ending::IssuesClosed) {
        return Some(ending.description().to_owned());
    }
    if !handoff.is_live(true) {
        return Some(match handoff.latest_descendant() {
            Some(latest) => format!("A later handoff continues this one: {}", latest.path()),
            None => "A later handoff has replaced this one".to_owned(),
        });
    }
    let ends = [
        (handoff.is_archived(), "The handoff is archived"),
        (handoff.status == DeclaredStatus::Closed, "The handoff is marked as closed"),
        (handoff.is_superseded, "The handoff says that it no longer applies"),
    ];
    ends.into_iter().find(|(applies, _)| *applies).map(|(_, text)| text.to_owned())
}

fn describe_branch(updates: &Updates, activity: &ActivitySince) -> Option<Reason> {
    let text = drift::describe_branch(updates.steps_source, activity)?;
    // If a step asks for the merge, the steps after it were planned for the time after the merge.
    let mut after_merge = updates
        .open_steps()
        .skip_while(|(_, it)| !it.signals.iter().any(|it| matches!(it, Signal::Closed(_))));
    let follows_merge = regex!(r"(?i-u)^[*_]*(?:after|once|when|post)\b[ -~]{0,40}\bmerg");
    let continues = after_merge.any(|(_, evidence)| evidence.state() != StepState::Done)
        || updates
            .open_steps()
            .any(|(step, it)| it.state() != StepState::Done && follows_merge.is_match(&step.title));
    let is_merged = matches!(activity.branch_status, BranchStatus::Merged { .. });
    Some((if is_merged && !continues { Grade::Overtaken } else { Grade::Drifted }, text))
}

/// Reports closed beads issues. A chain is `Overtaken` if each of its tags names a closed issue.
fn describe_closed_beads(updates: &Updates) -> Option<Reason> {
    let closed = &updates.closed_beads;
    if let Some(chain) = &updates.handoff.chain
        && !chain.tags.is_empty()
        && chain.tags.iter().all(|tag| closed.iter().any(|bead| bead.id == *tag))
    {
        let tags = join_list(&chain.tags, "and");
        return Some((
            Grade::Overtaken,
            format!("This chain's beads issues are all closed: {tags}"),
        ));
    }
    let beads = pluralize(closed.len(), "beads issue");
    (!closed.is_empty()).then(|| {
        (Grade::Drifted, format!("The handoff mentions {beads} that someone has since closed"))
    })
}

/// Returns whether enough of the plan looks done. The more commits there are, the less is enough:
/// all of it after 2 commits to the code, two thirds after 8, and two fifths from 20 on.
fn is_plan_finished(plan: &[&StepEvidence], code_commits: usize) -> bool {
    let count = |state| plan.iter().filter(|step| step.state() == state).count();
    let (done, begun) = (count(StepState::Done), count(StepState::Begun));
    let proven = done - plan.iter().filter(|step| step.is_done_by_wording_alone()).count();
    let progress = (done as f64 + begun as f64 / 4.0) / plan.len().max(2) as f64;
    let needed = (1.3 - 0.3 * (code_commits as f64).ln_1p()).clamp(0.4, 1.0);
    let leading = plan.iter().take_while(|step| step.state() == StepState::Done).count();
    // One step that matches the words of one commit is too little to go on.
    proven * 2 > plan.len() || leading >= LEADING_STEPS || done + proven > 1 && progress >= needed
}

/// Returns whether so much has happened that the handoff describes another project.
fn has_work_moved_on(updates: &Updates, plan: &[&StepEvidence]) -> bool {
    let commits = &updates.since.commits;
    let has_doubled = commits.work_count() >= DOUBLING_COMMITS.max(commits.earlier_count());
    let has_left_position =
        updates.handoff.records_position && updates.non_merge_commits().count() >= POSITION_COMMITS;
    // The code can show that the first step is still to do, however much else has happened.
    let is_untouched = plan.first().is_some_and(|first| !first.signals.is_empty())
        && plan.iter().all(|step| step.state() == StepState::Open);
    (has_doubled || has_left_position) && !is_untouched
}

/// Returns the reasons that concern the steps, and the amount of work since the handoff.
fn plan_reasons(updates: &Updates) -> Vec<Reason> {
    let states = updates.open_steps().map(|(_, evidence)| evidence.state()).collect_vec();
    let plan = updates.open_steps().take(PLAN_STEPS).map(|(_, evidence)| evidence).collect_vec();
    let is_overtaken = is_plan_finished(&plan, updates.since.commits.work_count())
        || has_work_moved_on(updates, &plan);
    let grade = if is_overtaken { Grade::Overtaken } else { Grade::Drifted };
    let mut reasons = Vec::new();
    for state in [StepState::Done, StepState::Begun] {
        let sentence = match (states.iter().filter(|it| **it == state).count(), states.len()) {
            (0, _) => continue,
            (_, 1) => format!("The only open step looks {state}"),
            (1, total) => format!("1 of the {total} open steps looks {state}"),
            (some, total) => format!("{some} of the {total} open steps look {state}"),
        };
        // A step that only resembles a commit can still be resumed as written.
        let is_shown_by_code =
            |signal: &Signal| !matches!(signal, Signal::RelatedCommit(_) | Signal::FileChanged(..));
        let mut signals = updates
            .open_steps()
            .filter(|(_, it)| it.state() == state)
            .flat_map(|(_, it)| &it.signals);
        reasons.push((
            if is_overtaken || signals.any(is_shown_by_code) { grade } else { Grade::Current },
            sentence,
        ));
    }
    let commits = &updates.since.commits;
    if commits.work_count() >= DRIFT_CODE_COMMITS
        || updates.non_merge_commits().count() >= DRIFT_COMMITS
    {
        reasons.push((
            grade,
            format!("The handoff was written {} commits ago", commits.commits().len()),
        ));
    } else if commits.new_file_count() >= DRIFT_NEW_FILES {
        reasons.push((
            Grade::Drifted,
            format!("Later commits have added {} files of code", commits.new_file_count()),
        ));
    }
    if states.is_empty()
        && !updates.steps.is_empty()
        && updates.handoff.status == DeclaredStatus::Open
    {
        let reason = "Every step is marked as done, so only `handoff finish` is left";
        reasons.extend(
            (!updates.handoff.is_finished()).then(|| (Grade::Overtaken, reason.to_owned())),
        );
    } else if states.is_empty() && !updates.steps.is_empty() {
        let grade = if updates.since.was_finished { Grade::Drifted } else { Grade::Current };
        reasons.push((grade, "Every step is marked as done, so none is left to resume".to_owned()));
    }
    if states.is_empty() {
        reasons.extend(describe_work_on_goal(updates).map(|text| (Grade::Drifted, text)));
    }
    reasons
}

/// For a handoff without steps, finds a commit that may have reached its goal.
fn describe_work_on_goal(updates: &Updates) -> Option<String> {
    let goal = updates.handoff.current_sections(Role::Goal).into_iter().next()?;
    let description = format!("{} {}", goal.title, updates.handoff.text(&goal.body));
    let commit = updates.since.commits.find_similar(&description)?;
    Some(format!("Work on the goal has gone on in {}", describe_commit(Some(&commit))))
}

/// Returns the reasons that concern the code which the handoff describes.
fn change_reasons(updates: &Updates) -> Vec<Reason> {
    let (since, stale) = (&updates.since, updates.statements.lines.len());
    let remarks =
        updates.activity.iter().flat_map(ActivitySince::started).filter(|it| !it.is_step).count();
    let lost = updates.activity.as_ref().map_or(0, |activity| activity.lost_files.len());
    let edited = since.edited_files.len();
    let counted = [
        (remarks, format!("Code has been added for {}", pluralize(remarks, "unfinished item"))),
        (lost, format!("The uncommitted changes to {} are missing", pluralize(lost, "file"))),
        (
            edited,
            format!(
                "There are later, uncommitted changes to {}",
                pluralize(edited, "mentioned file")
            ),
        ),
        (
            updates.overwritten_steps.len(),
            "A text without any steps has overwritten the handoff".to_owned(),
        ),
    ];
    let reasons =
        counted.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| (Grade::Drifted, text));
    let is_minor = stale == updates.statements.minor_count;
    let statements = (stale > 0).then(|| {
        let text = format!(
            "{} {} no longer true",
            pluralize(stale, "statement"),
            if stale == 1 { "is" } else { "are" }
        );
        (if is_minor { Grade::Current } else { Grade::Drifted }, text)
    });
    statements
        .into_iter()
        .chain(reasons)
        .chain(describe_definitions(updates))
        .chain(updates.activity.as_ref().and_then(describe_file_commits))
        .collect()
}

/// Like a change to a file, a change to one of the many names in a long handoff is minor.
fn describe_definitions(updates: &Updates) -> Option<Reason> {
    let changed = updates.since.changed_definitions.len();
    let names = updates.steps_source.handoff().mentions().iter().filter(|it| it.target.is_name());
    let is_minor = changed == 1 && names.unique_by(|it| &it.target).count() > FEW_NAMES;
    let text = format!("The code of {} has changed", pluralize(changed, "mentioned definition"));
    (changed > 0).then_some((if is_minor { Grade::Current } else { Grade::Drifted }, text))
}

/// A long handoff mentions dozens of files, and one edit among them leaves it accurate.
fn describe_file_commits(activity: &ActivitySince) -> Option<Reason> {
    let changed = activity.commits.iter().flat_map(|commit| &commit.files).unique().count();
    let is_minor = changed * 2 < activity.mentioned_files.len()
        && activity.commits.len() < drift::MANY_FILE_COMMITS;
    Some((
        if is_minor { Grade::Current } else { Grade::Drifted },
        drift::describe_commits(activity)?,
    ))
}

fn describe_unreadable_handoff(handoff: Entry) -> Option<String> {
    let document = handoff.main_document();
    let problem = match document.outline.json {
        _ if document.text.trim().is_empty() => "The handoff is empty",
        _ if !references::find_conflicts(&handoff).is_empty() => {
            "The handoff contains an unresolved merge conflict"
        }
        Some(Err(_)) => "The handoff is not valid JSON; run `handoff check` for details",
        _ => return None,
    };
    Some(problem.to_owned())
}

/// Says which parts of the repository could not be compared with the handoff.
fn history_reasons(updates: &Updates) -> Vec<Reason> {
    let repo = &updates.handoff.workspace.repo;
    let incomplete = "The git history is incomplete, so some changes may have been missed";
    let history = match &repo.missing_history {
        Some(MissingHistory::NoGit) => {
            Some("There is no git history, so changes could not be checked")
        }
        // Before the first commit, the work tree is all that there is to compare.
        Some(MissingHistory::NoCommit) => None,
        _ if updates.has_read_error => {
            Some("Part of the repository could not be read, so some changes may have been missed")
        }
        Some(MissingHistory::Shallow) if has_history_since_written(updates) => None,
        missing => missing.is_some().then_some(incomplete),
    };
    let reasons = chain(updates.unreadable_code.clone(), history.map(str::to_owned));
    // A partial clone lacks the text of some files, but still shows which files each commit changed.
    let is_partial = repo.history.as_ref().is_some_and(|history| history.is_partial());
    let partial = is_partial.then(|| {
        (
            Grade::Current,
            "This clone lacks the text of some files, so changes within them were not read"
                .to_owned(),
        )
    });
    reasons.map(|text| (Grade::Unverified, text)).chain(partial).collect()
}

/// Returns whether a shallow clone reaches back to before the handoff was written.
fn has_history_since_written(updates: &Updates) -> bool {
    let history = updates.handoff.workspace.repo.history.as_ref();
    let base = history
        .zip(updates.activity.as_ref())
        .and_then(|(history, it)| history.commit(it.base).ok());
    base.is_some_and(|commit| !commit.parents.is_empty())
}
