//! Takes over a stream: settles what is unclear, stamps it, and reports in the fixed format.

use anyhow::Result;

use super::{
    StreamEditor,
    owner::DEFAULT_OWNER,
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
    rules::insert,
    text::{
        markup::yaml_string,
        phrase::{join_list, truncate},
        regex,
    },
    workspace::Entry,
};

pub fn take_over(ctx: &ActionContext, named: Entry) -> PlanResult {
    let (streams, mut editor) = (Streams(ctx.workspace), StreamEditor::open(ctx)?);
    let stopped = |editor: StreamEditor, report: &str| {
        Ok(Plan::new(named.path(), report).with_changes(editor.into_changes()))
    };
    let is_current = streams.current() == Some(named);

    let is_drifted = is_current && streams.row(named.path()).is_none();
    let objection = match streams.status(&named) {
        status if status.is_closed() => Some(reopen_question(named, status, is_current)),
        _ => is_drifted.then(|| drift_question(named)),
    };
    match objection.map(|question| ctx.ask(question)).transpose()?.as_deref() {
        Some("clear-pointer") => {
            return editor
                .clear_pointer()
                .map_err(PlanError::from)
                .and_then(|()| stopped(editor, "Cleared the pointer. No stream was taken over."));
        }
        Some("stop") => return stopped(editor, "No stream was taken over."),
        _ => {}
    }

    let stream = resolve_conflict(ctx, named)?;
    let mut paused: Vec<_> = streams.others_in_progress(stream).collect();
    paused.extend(
        streams.current().filter(|old| {
            *old != stream && !streams.status(old).is_closed() && !paused.contains(old)
        }),
    );
    for other in &paused {
        editor.set_status(other.path(), Status::Paused)?;
    }
    let mut parallel: Vec<_> = paused.iter().map(|other| (*other, Status::Paused)).collect();
    parallel.extend(resolve_orphans(ctx, &mut editor, stream, &paused)?);

    let mismatches = major_mismatches(ctx, stream)?;
    if !mismatches.is_empty() {
        let question = Question::new(
            "repo-state",
            format!(
                "Git disagrees with {}: {}. Is the repository's state correct?",
                stream.path(),
                join_list(mismatches, "and")
            ),
        )
        .with_option("continue", "Yes, take over as it is")
        .with_option("stop", "No, I will put it right first");
        if ctx.ask(question)? == "stop" {
            return Ok(Plan::new(stream.path(), "No stream was taken over."));
        }
    }

    if let Some(branch) = branch_mismatch(ctx, stream).and(ctx.workspace.repo.branch.as_ref()) {
        editor.set_field(stream.path(), BRANCH_FIELD, &yaml_string(branch))?;
    }

    let is_lone = stream.path().as_str() == LEGACY_PATH && streams.pointers().next().is_none();
    if !is_lone {
        editor.ensure_row(stream.path())?;
    }
    editor.set_status(stream.path(), Status::InProgress)?;
    record_owner(&mut editor, ctx, stream)?;
    if !is_lone {
        editor.set_pointer(stream.path())?;
    }
    parallel.sort_by_key(|(other, _)| other.handoff().path());
    let report = render_report(stream, &*editor.read(stream.path())?, &parallel);
    Ok(briefing::brief(ctx, &report, stream, stream.valid_parent())?
        .with_changes(editor.into_changes()))
}

pub fn record_owner(editor: &mut StreamEditor, ctx: &ActionContext, stream: Entry) -> Result<()> {
    editor.set_field(stream.path(), "taken_over_at", &ctx.timestamp())?;
    editor.set_field(
        stream.path(),
        "taken_over_by",
        &yaml_string(ctx.request.author().unwrap_or(DEFAULT_OWNER)),
    )
}

fn reopen_question(stream: Entry, status: Status, is_current: bool) -> Question {
    let subject = if is_current {
        format!("The CURRENT pointer names {}, which", stream.path())
    } else {
        stream.path().to_string()
    };
    let question = Question::new("finished", format!("{subject} is {status}. Reopen it?"))
        .with_option("reopen", "Yes, there is more to do");
    if is_current {
        question.with_option("clear-pointer", "No, the pointer is stale: delete it")
    } else {
        question
    }
    .with_option("stop", "No, change nothing")
}

fn drift_question(stream: Entry) -> Question {
    let text = format!(
        "The CURRENT pointer references {}, but INDEX.md does not list it. Is this \
         pointer stale, or should INDEX.md be updated?",
        stream.path()
    );
    Question::new("index-drift", text)
        .with_option("update-index", "Add the row and take over")
        .with_option("clear-pointer", "The pointer is stale: delete it")
}

/// The stream to go on with. The user who names one has said so already.
fn resolve_conflict<'a>(ctx: &ActionContext<'a>, named: Entry<'a>) -> Result<Entry<'a>, PlanError> {
    let streams = Streams(named.workspace);
    let rivals: Vec<_> = streams.others_in_progress(named).collect();
    if rivals.is_empty() || streams.current() != Some(named) {
        return Ok(named);
    }
    let others = join_list(rivals.iter().map(|rival| rival.handoff().path()), "and");
    let text = format!(
        "Stream {} is in CURRENT, but {others} is also marked in_progress. Which \
         stream should continue? The rest are paused.",
        named.path()
    );
    let all: Vec<_> = [named].into_iter().chain(rivals).collect();
    let answer = ctx.ask(Question::new("stream", text).with_options(
        all.iter().map(|one| (one.path().to_string(), goal(one).unwrap_or_default())),
    ))?;
    Ok(all.into_iter().find(|one| one.path().as_str() == answer).unwrap_or(named))
}

/// Asks about each orphan, and gives the streams that stay open beside this one.
fn resolve_orphans<'a>(
    ctx: &ActionContext,
    editor: &mut StreamEditor,
    active: Entry<'a>,
    paused: &[Entry],
) -> Result<Vec<(Entry<'a>, Status)>, PlanError> {
    let streams = Streams(active.workspace);
    let (mut parallel, mut orphans) = (Vec::new(), 0);
    for other in streams
        .all()
        .filter(|other| *other != active && !paused.contains(other) && !other.is_archived())
    {
        let status = streams.status(&other);
        if status != Status::Orphan {
            parallel.extend((!status.is_closed()).then_some((other, status)));
            continue;
        }
        orphans += 1;
        let next = other
            .open_numbered_steps()
            .map(|step| truncate(&step.entry.summary, 100))
            .collect::<Vec<_>>();
        let text = format!(
            "Found orphan handoff at {}. Goal: {} Next steps: {} Should this be marked \
             paused, merged into the active stream, superseded, or left as-is?",
            other.path(),
            goal(&other).unwrap_or("none.".to_owned()),
            if next.is_empty() {
                "none.".to_owned()
            } else {
                join_list(next.iter().map(|step| format!("\"{step}\"")), "and") + "."
            },
        );
        let question = Question::new(
            &if orphans == 1 { "orphan".to_owned() } else { format!("orphan-{orphans}") },
            text,
        )
        .with_option("paused", "Mark it paused")
        .with_option("merged", "Add its open steps to the active stream")
        .with_option("superseded", "Mark it superseded")
        .with_option("leave", "Leave it as it is");
        match ctx.ask(question)?.as_str() {
            "leave" => parallel.push((other, status)),
            "paused" => {
                editor.set_status(other.path(), Status::Paused)?;
                parallel.push((other, Status::Paused));
            }
            answer => {
                if answer == "merged" {
                    let number = |stream: &Handoff| stream.next_step_number();
                    editor.edit(active.path(), |stream| {
                        remaining_steps(&other, number(stream))
                            .map(|text| insert::append(stream, STEPS, &text))
                            .transpose()
                    })?;
                }
                editor.set_field(
                    other.path(),
                    "superseded_by",
                    &yaml_string(active.path().as_str()),
                )?;
                editor.set_status(other.path(), Status::Superseded)?;
            }
        }
    }
    Ok(parallel)
}

/// `now` is the stream with this action's edits.
fn render_report(stream: Entry, now: &Handoff, parallel: &[(Entry, Status)]) -> String {
    let earlier = stream.valid_parent().filter(|_| stream.is_draft());
    let read: Vec<&Handoff> = [now].into_iter().chain(earlier.map(Entry::handoff)).collect();
    let or_none =
        |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned());
    let step = |stream: &&Handoff| match &stream.numbered_steps()[..] {
        [] => carry_over(stream, Role::NextSteps).map(|text| first_sentence(&text)),
        _ => stream.open_numbered_steps().next().map(|step| step.entry.summary.clone()),
    };
    let others = parallel
        .iter()
        .map(|(other, status)| format!("{} — {status} — {}", other.path(), or_none(goal(other))));
    format!(
        "Using handoff: {}\n\n## Goal\n{}\n\n## Current Step\n{}\n\n## Parallel \
         Streams\n{}\n\n## Blockers\n{}",
        stream.path(),
        or_none(read.iter().find_map(|stream| goal(stream))),
        or_none(read.iter().find_map(step)),
        or_none(Some(others.collect::<Vec<_>>().join("\n"))),
        or_none(
            read.iter()
                .find(|stream| carry_over(stream, Role::State).is_some())
                .and_then(|stream| find_blocker(stream))
        ),
    )
}

/// A section for blockers, else the latest sentence of the state that speaks of one.
fn find_blocker(stream: &Handoff) -> Option<String> {
    let heading =
        stream.sections.iter().find(|section| section.title.to_lowercase().contains("blocker"));
    if let Some(text) = heading.and_then(|section| authored_text(stream, section)) {
        let text = text.trim_start_matches(['-', '*', ' ']);
        return (!none::is_none(text)).then(|| truncate(text, 300));
    }
    let state = carry_over(stream, Role::State)?.replace("**", "");
    let speaks = regex!(
        r"(?i-u)\b(?:blockers?(?::| is\b| are\b)|no blockers?|(?:un)?blocked\b|waiting (?:on|for)\b)"
    );
    let sentence = regex!(r"(?:[^.!?\n]|[.!?][^\s]|\n[ \t]*[a-z`])+[.!?]?")
        .find_iter(&state)
        .map(|found| found.as_str())
        .filter(|text| speaks.is_match(text))
        .last()?;
    let denies = regex!(
        r"(?xi)(?-u:\b)(?:no|not|nothing|none|without|resolved|cleared)(?-u:\b)[a-z\ ]{0,20}
            (?:block|wait)
          |unblocked|blockers?[^a-z]+(?:none|n/a|resolved)"
    );
    let words = regex!(r"(?i)^[-*\s]*(?:[0-9]{4}-[0-9: -]+: )?(?:(?:current )?blockers?: *)?")
        .replace(sentence, "");
    (!denies.is_match(sentence) && !words.trim().is_empty()).then(|| truncate(&words, 300))
}
