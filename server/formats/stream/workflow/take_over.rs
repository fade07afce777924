//! Takes over a stream: asks about inconsistencies, records the new owner, and prints a report.

use itertools::Itertools;

use super::{
    StreamEditor,
    owner::record_owner,
    reconcile::{BRANCH_FIELD, branch_mismatch, major_mismatches},
    report::{or_none, render_report},
};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, briefing, prose::remaining_steps,
    },
    formats::stream::{
        LEGACY_PATH,
        status::Status,
        streams::{Streams, goal},
        template::STEPS,
    },
    text::{
        markup::yaml_string,
        path::RepoPath,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

const NOT_TAKEN_OVER: &str = "No stream was taken over.";

pub fn take_over(ctx: &ActionContext, named: Entry) -> PlanResult {
    let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
    if let Some(question) = opening_question(named) {
        let answer = ctx.ask(question)?;
        if answer == "stop" {
            return Ok(Plan::declined(named.path(), NOT_TAKEN_OVER));
        }
        if answer == "clear-pointer" {
            editor.clear_pointer()?;
            let report = format!("Cleared the pointer. {NOT_TAKEN_OVER}");
            return Ok(Plan::declined(named.path(), &report).with_changes(editor.into_changes()));
        }
    }

    let stream = resolve_conflict(ctx, named)?;
    let path = stream.path();
    let parallel = update_other_streams(ctx, &mut editor, stream)?;
    if !confirm_repo_state(ctx, stream)? {
        return Ok(Plan::declined(path, NOT_TAKEN_OVER));
    }
    if let Some(branch) = branch_mismatch(ctx, stream).and(ctx.workspace.repo.branch.as_ref()) {
        editor.set_field(path, BRANCH_FIELD, &yaml_string(branch))?;
    }

    // In a repository without a pointer, a root `handoff.md` gets no index and no pointer.
    let is_lone = path.as_str() == LEGACY_PATH && streams.pointers().next().is_none();
    if !is_lone {
        editor.ensure_row(path)?;
    }
    editor.set_status(path, Status::InProgress)?;
    record_owner(&mut editor, ctx, stream)?;
    if !is_lone {
        editor.set_pointer(path)?;
    }
    let report = render_report(stream, &*editor.read(path)?, &parallel);
    let plan = briefing::brief(ctx, &report, stream, stream.valid_parent())?;
    Ok(plan.with_changes(editor.into_changes()))
}

/// Pauses the other active streams and asks about each orphan. Returns the streams that stay open.
fn update_other_streams<'a>(
    ctx: &ActionContext,
    editor: &mut StreamEditor,
    stream: Entry<'a>,
) -> Result<Vec<(Entry<'a>, Status)>, PlanError> {
    let streams = Streams(stream.workspace);
    let mut paused = streams.others_in_progress(stream).collect_vec();
    let previous = streams.to_pause().filter(|old| *old != stream);
    paused.extend(previous.filter(|old| !paused.contains(old)));
    let mut open = Vec::new();
    for other in &paused {
        editor.pause(other.path())?;
        open.push((*other, Status::Paused));
    }
    let mut orphan_count = 0;
    for other in streams.others(stream).filter(|other| !paused.contains(other)) {
        let mut status = streams.status(&other);
        if status == Status::Orphan {
            orphan_count += 1;
            status = resolve_orphan(ctx, editor, stream.path(), other, orphan_count)?;
        }
        if !status.is_closed() {
            open.push((other, status));
        }
    }
    open.sort_by_key(|(other, _)| other.handoff().path());
    Ok(open)
}

/// Returns whether the stream matches the repository, or the user accepts the differences.
fn confirm_repo_state(ctx: &ActionContext, stream: Entry) -> Result<bool, PlanError> {
    let (path, mismatches) = (stream.path(), join_list(major_mismatches(ctx, stream)?, "and"));
    let text = format!("{path} does not match the repository: {mismatches}. Take over anyway?");
    let question = Question::new("repo-state", text)
        .with_option("continue", "Yes, the repository is correct")
        .with_option("stop", "No, I will fix the repository first");
    Ok(mismatches.is_empty() || ctx.ask(question)? != "stop")
}

/// Returns the question to ask if the stream is closed, or is current but missing from the index.
fn opening_question(stream: Entry) -> Option<Question> {
    let (streams, path) = (Streams(stream.workspace), stream.path());
    let (status, is_current) = (streams.status(&stream), streams.current() == Some(stream));
    if status.is_closed() {
        let subject = if is_current {
            format!("The CURRENT pointer names {path}, which")
        } else {
            path.to_string()
        };
        let mut question = Question::new("finished", format!("{subject} is {status}. Reopen it?"))
            .with_option("reopen", "Yes, there is more to do");
        if is_current {
            question = question.with_option("clear-pointer", "No, the pointer is stale: delete it");
        }
        return Some(question.with_option("stop", "No, change nothing"));
    }
    let text = format!(
        "The CURRENT pointer references {path}, but INDEX.md does not list it. Is this pointer \
         stale, or should INDEX.md be updated?"
    );
    let question = Question::new("index-drift", text)
        .with_option("update-index", "Add the stream to INDEX.md and take it over")
        .with_option("clear-pointer", "The pointer is stale: delete it");
    (is_current && streams.row(path).is_none()).then_some(question)
}

/// Asks which stream to continue if other streams are in progress too. Does not ask if `named` is
/// not the current stream, because the user has then already chosen it.
fn resolve_conflict<'a>(ctx: &ActionContext<'a>, named: Entry<'a>) -> Result<Entry<'a>, PlanError> {
    let (streams, path) = (Streams(named.workspace), named.path());
    let mut choices = streams.others_in_progress(named).collect_vec();
    if choices.is_empty() || streams.current() != Some(named) {
        return Ok(named);
    }
    let others = join_list(choices.iter().map(|other| other.path()), "and");
    let text = format!(
        "Stream {path} is in CURRENT, but {others} is also marked in_progress. Which stream should \
         continue? The rest are paused."
    );
    choices.insert(0, named);
    let options = choices.iter().map(|it| (it.path().to_string(), goal(it).unwrap_or_default()));
    let answer = ctx.ask(Question::new("stream", text).with_options(options))?;
    Ok(choices.into_iter().find(|it| it.path().as_str() == answer).unwrap_or(named))
}

/// Asks what to do with an abandoned stream, applies the answer, and returns its new status.
fn resolve_orphan(
    ctx: &ActionContext,
    editor: &mut StreamEditor,
    active: &RepoPath,
    orphan: Entry,
    number: usize,
) -> Result<Status, PlanError> {
    let (path, goal) = (orphan.path(), goal(&orphan).unwrap_or("none.".to_owned()));
    let steps = orphan.open_numbered_steps().map(|step| truncate(&step.entry.summary, 100));
    let steps = or_none(Some(join_list(steps.map(|step| format!("\"{step}\"")), "and")));
    let text = format!(
        "Found orphan handoff at {path}. Goal: {goal} Next steps: {steps}. Should this be marked \
         paused, merged into the active stream, superseded, or left as-is?"
    );
    let id = if number == 1 { "orphan".to_owned() } else { format!("orphan-{number}") };
    let question = Question::new(&id, text)
        .with_option("paused", "Mark it paused")
        .with_option("merged", "Add its open steps to the active stream")
        .with_option("superseded", "Mark it superseded")
        .with_option("leave", "Leave it as it is");
    let answer = ctx.ask(question)?;
    let status = match answer.as_str() {
        "leave" => return Ok(Status::Orphan),
        "paused" => Status::Paused,
        _ => Status::Superseded,
    };
    if answer == "merged"
        && let Some(steps) = remaining_steps(&orphan, editor.read(active)?.next_step_number())
    {
        editor.append(active, STEPS, &steps)?;
    }
    if status == Status::Superseded {
        editor.set_field(path, "superseded_by", &yaml_string(active.as_str()))?;
    }
    editor.set_status(path, status)?;
    Ok(status)
}
