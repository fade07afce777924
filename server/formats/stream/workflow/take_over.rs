//! Takes over a stream: asks about inconsistencies, records the new owner, and prints a report.

use itertools::Itertools;

use super::{
    StreamEditor,
    owner::record_owner,
    reconcile::{BRANCH_FIELD, branch_mismatch, major_mismatches},
};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, briefing,
        prose::{authored_text, carry_over, remaining_steps},
    },
    formats::stream::{
        LEGACY_PATH,
        status::Status,
        streams::{Streams, first_sentence, goal},
        template::STEPS,
    },
    model::{Handoff, Role},
    parse::none,
    text::{
        markup::yaml_string,
        path::RepoPath,
        phrase::{join_list, truncate},
        regex,
    },
    workspace::Entry,
};

const NOT_TAKEN_OVER: &str = "No stream was taken over.";

pub fn take_over(ctx: &ActionContext, named: Entry) -> PlanResult {
    let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
    match opening_question(named).map(|question| ctx.ask(question)).transpose()?.as_deref() {
        Some("clear-pointer") => {
            editor.clear_pointer()?;
            let report = format!("Cleared the pointer. {NOT_TAKEN_OVER}");
            return Ok(editor.into_plan(named.path(), report));
        }
        Some("stop") => return Ok(Plan::new(named.path(), NOT_TAKEN_OVER)),
        _ => {}
    }

    let stream = resolve_conflict(ctx, named)?;
    let path = stream.path();
    let mut paused = streams.others_in_progress(stream).collect_vec();
    let previous = streams.current().filter(|old| *old != stream && streams.is_open(old));
    paused.extend(previous.filter(|old| !paused.contains(old)));
    paused.iter().try_for_each(|other| editor.set_status(other.path(), Status::Paused))?;
    let mut parallel = paused.iter().map(|other| (*other, Status::Paused)).collect_vec();
    let mut orphan_count = 0;
    for other in streams.others(stream).filter(|other| !paused.contains(other)) {
        let mut status = streams.status(&other);
        if status == Status::Orphan {
            orphan_count += 1;
            status = resolve_orphan(ctx, &mut editor, path, other, orphan_count)?;
        }
        parallel.extend((!status.is_closed()).then_some((other, status)));
    }

    let mismatches = join_list(major_mismatches(ctx, stream)?, "and");
    let text =
        format!("Git disagrees with {path}: {mismatches}. Is the repository's state correct?");
    let question = Question::new("repo-state", text)
        .with_option("continue", "Yes, take over as it is")
        .with_option("stop", "No, I will put it right first");
    if !mismatches.is_empty() && ctx.ask(question)? == "stop" {
        return Ok(Plan::new(path, NOT_TAKEN_OVER));
    }
    if let Some(branch) = branch_mismatch(ctx, stream).and(ctx.workspace.repo.branch.as_ref()) {
        editor.set_field(path, BRANCH_FIELD, &yaml_string(branch))?;
    }

    let is_lone = path.as_str() == LEGACY_PATH && streams.pointers().next().is_none();
    if !is_lone {
        editor.ensure_row(path)?;
    }
    editor.set_status(path, Status::InProgress)?;
    record_owner(&mut editor, ctx, stream)?;
    if !is_lone {
        editor.set_pointer(path)?;
    }
    parallel.sort_by_key(|(other, _)| other.handoff().path());
    let report = render_report(stream, &*editor.read(path)?, &parallel);
    let plan = briefing::brief(ctx, &report, stream, stream.valid_parent())?;
    Ok(plan.with_changes(editor.into_changes()))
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
        .with_option("update-index", "Add the row and take over")
        .with_option("clear-pointer", "The pointer is stale: delete it");
    (is_current && streams.row(path).is_none()).then_some(question)
}

/// Asks which stream to continue if others are in progress too. A user who names a stream other
/// than the current one has already chosen.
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

/// Asks what to do with the `number`th orphan, applies the answer, and returns its new status.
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

fn or_none(text: Option<String>) -> String {
    text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned())
}

/// Renders the report from the `edited` stream. The gaps in a draft are filled from its parent.
fn render_report(stream: Entry, edited: &Handoff, parallel: &[(Entry, Status)]) -> String {
    let parent = stream.valid_parent().filter(|_| stream.is_draft());
    let sources = || [edited].into_iter().chain(parent.map(Entry::handoff));
    let step = sources().find_map(|source| match &source.numbered_steps()[..] {
        [] => carry_over(source, Role::NextSteps).map(|text| first_sentence(&text)),
        _ => source.open_numbered_steps().next().map(|step| step.entry.summary.clone()),
    });
    let describe = |(it, status): &(Entry, Status)| {
        format!("{} — {status} — {}", it.path(), or_none(goal(it)))
    };
    let others = parallel.iter().map(describe).join("\n");
    let blocker = sources().find(|it| carry_over(it, Role::State).is_some()).and_then(find_blocker);
    let [goal, step, others, blocker] =
        [sources().find_map(goal), step, Some(others), blocker].map(or_none);
    format!(
        "Using handoff: {}\n\n## Goal\n{goal}\n\n## Current Step\n{step}\n\n\
         ## Parallel Streams\n{others}\n\n## Blockers\n{blocker}",
        stream.path(),
    )
}

/// Returns the blockers section, or else the last sentence of Current State that reports a blocker.
fn find_blocker(stream: &Handoff) -> Option<String> {
    let section = stream.sections.iter().find(|it| it.title.to_lowercase().contains("blocker"));
    if let Some(text) = section.and_then(|section| authored_text(stream, section)) {
        let text = text.trim_start_matches(['-', '*', ' ']);
        return (!none::is_none(text)).then(|| truncate(text, 300));
    }
    let state = carry_over(stream, Role::State)?.replace("**", "");
    let mentions_blocker = regex!(
        r"(?i-u)\b(?:blockers?(?::| is\b| are\b)|no blockers?|(?:un)?blocked\b|waiting (?:on|for)\b)"
    );
    let sentences = regex!(r"(?:[^.!?\n]|[.!?][^\s]|\n[ \t]*[a-z`])+[.!?]?").find_iter(&state);
    let sentence =
        sentences.map(|it| it.as_str()).filter(|it| mentions_blocker.is_match(it)).last()?;
    let denies = regex!(
        r"(?xi)(?-u:\b)(?:no|not|nothing|none|without|resolved|cleared)(?-u:\b)[a-z\ ]{0,20}
            (?:block|wait)
          |unblocked|blockers?[^a-z]+(?:none|n/a|resolved)"
    );
    let label = regex!(r"(?i)^[-*\s]*(?:[0-9]{4}-[0-9: -]+: )?(?:(?:current )?blockers?: *)?");
    let text = label.replace(sentence, "");
    (!denies.is_match(sentence) && !text.trim().is_empty()).then(|| truncate(&text, 300))
}
