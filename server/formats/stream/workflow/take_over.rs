//! Takes over a stream: settles what is unclear, stamps it, and reports in the fixed format.

use anyhow::Result;

use super::{
    super::{
        LEGACY,
        status::Status,
        streams::{Streams, first_sentence, goal},
        template::STEPS,
    },
    Book,
    holder::UNNAMED,
    reconcile::{CONFIRMED_BRANCH, major_mismatches, other_branch},
};
use crate::{
    actions::{
        Plan, Planned, Question, Situation, Stop, briefing,
        prose::{carried, unfinished, written},
    },
    model::{Handoff, Role},
    reading::{links::says_none, steps},
    rules::insertion,
    text::{
        markup::yaml,
        phrase::{listed, shortened},
        regex,
    },
    workspace::Entry,
};

pub fn take_over(situation: &Situation, named: Entry) -> Planned {
    let (streams, mut book) = (Streams(situation.workspace), Book::open(situation)?);
    let stopped =
        |book: Book, report: &str| Ok(Plan::about(named.path(), report).changing(book.close()));
    let is_current = streams.current() == Some(named);

    let is_drifted = is_current && streams.row(named.path()).is_none();
    let objection = match streams.status(&named) {
        status if status.is_closed() => Some(reopening(named, status, is_current)),
        _ => is_drifted.then(|| drift(named)),
    };
    match objection.map(|question| situation.ask(question)).transpose()?.as_deref() {
        Some("clear-pointer") => {
            return book
                .clear_pointer()
                .map_err(Stop::from)
                .and_then(|()| stopped(book, "Cleared the pointer. No stream was taken over."));
        }
        Some("stop") => return stopped(book, "No stream was taken over."),
        _ => {}
    }

    let stream = settle_conflict(situation, named)?;
    let mut paused: Vec<_> = streams.rivals(stream).collect();
    paused.extend(
        streams.current().filter(|old| {
            *old != stream && !streams.status(old).is_closed() && !paused.contains(old)
        }),
    );
    for other in &paused {
        book.mark(other.path(), Status::Paused)?;
    }
    let mut parallel: Vec<_> = paused.iter().map(|other| (*other, Status::Paused)).collect();
    parallel.extend(settle_others(situation, &mut book, stream, &paused)?);

    let mismatches = major_mismatches(situation, stream)?;
    if !mismatches.is_empty() {
        let question = Question::new(
            "repo-state",
            format!(
                "Git disagrees with {}: {}. Is the repository's state correct?",
                stream.path(),
                listed(mismatches, "and")
            ),
        )
        .option("continue", "Yes, take over as it is")
        .option("stop", "No, I will put it right first");
        if situation.ask(question)? == "stop" {
            return Ok(Plan::about(stream.path(), "No stream was taken over."));
        }
    }

    if let Some(branch) =
        other_branch(situation, stream).and(situation.workspace.repo.branch.as_ref())
    {
        book.set(stream.path(), CONFIRMED_BRANCH, &yaml(branch))?;
    }

    let is_lone = stream.path().as_str() == LEGACY && streams.pointers().next().is_none();
    if !is_lone {
        book.list(stream.path())?;
    }
    book.mark(stream.path(), Status::InProgress)?;
    stamp(&mut book, situation, stream)?;
    if !is_lone {
        book.point_at(stream.path())?;
    }
    parallel.sort_by_key(|(other, _)| other.handoff().path());
    let report = report(stream, &*book.read(stream.path())?, &parallel);
    Ok(briefing::brief(situation, &report, stream, stream.sound_parent())?.changing(book.close()))
}

pub fn stamp(book: &mut Book, situation: &Situation, stream: Entry) -> Result<()> {
    book.set(stream.path(), "taken_over_at", &situation.timestamp())?;
    book.set(
        stream.path(),
        "taken_over_by",
        &yaml(situation.arguments.by.as_deref().unwrap_or(UNNAMED)),
    )
}

fn reopening(stream: Entry, status: Status, is_current: bool) -> Question {
    let subject = if is_current {
        format!("The CURRENT pointer names {}, which", stream.path())
    } else {
        stream.path().to_string()
    };
    let question = Question::new("finished", format!("{subject} is {status}. Reopen it?"))
        .option("reopen", "Yes, there is more to do");
    if is_current {
        question.option("clear-pointer", "No, the pointer is stale: delete it")
    } else {
        question
    }
    .option("stop", "No, change nothing")
}

fn drift(stream: Entry) -> Question {
    let text = format!(
        "The CURRENT pointer references {}, but INDEX.md does not list it. Is this \
         pointer stale, or should INDEX.md be updated?",
        stream.path()
    );
    Question::new("index-drift", text)
        .option("update-index", "Add the row and take over")
        .option("clear-pointer", "The pointer is stale: delete it")
}

/// The stream to go on with. The user who names one has said so already.
fn settle_conflict<'a>(situation: &Situation<'a>, named: Entry<'a>) -> Result<Entry<'a>, Stop> {
    let streams = Streams(named.workspace);
    let rivals: Vec<_> = streams.rivals(named).collect();
    if rivals.is_empty() || streams.current() != Some(named) {
        return Ok(named);
    }
    let others = listed(rivals.iter().map(|rival| rival.handoff().path()), "and");
    let text = format!(
        "Stream {} is in CURRENT, but {others} is also marked in_progress. Which \
         stream should continue? The rest are paused.",
        named.path()
    );
    let all: Vec<_> = [named].into_iter().chain(rivals).collect();
    let answer = situation
        .ask(Question::new("stream", text).options(
            all.iter().map(|one| (one.path().to_string(), goal(one).unwrap_or_default())),
        ))?;
    Ok(all.into_iter().find(|one| one.path().as_str() == answer).unwrap_or(named))
}

/// Asks about each orphan, and gives the streams that stay open beside this one.
fn settle_others<'a>(
    situation: &Situation,
    book: &mut Book,
    active: Entry<'a>,
    paused: &[Entry],
) -> Result<Vec<(Entry<'a>, Status)>, Stop> {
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
        let next = steps::read(&other)
            .into_iter()
            .filter(|step| !step.is_done)
            .map(|step| shortened(&step.text, 100))
            .collect::<Vec<_>>();
        let text = format!(
            "Found orphan handoff at {}. Goal: {} Next steps: {} Should this be marked \
             paused, merged into the active stream, superseded, or left as-is?",
            other.path(),
            goal(&other).unwrap_or("none.".to_owned()),
            if next.is_empty() {
                "none.".to_owned()
            } else {
                listed(next.iter().map(|step| format!("\"{step}\"")), "and") + "."
            },
        );
        let question = Question::new(
            &if orphans == 1 { "orphan".to_owned() } else { format!("orphan-{orphans}") },
            text,
        )
        .option("paused", "Mark it paused")
        .option("merged", "Add its open steps to the active stream")
        .option("superseded", "Mark it superseded")
        .option("leave", "Leave it as it is");
        match situation.ask(question)?.as_str() {
            "leave" => parallel.push((other, status)),
            "paused" => {
                book.mark(other.path(), Status::Paused)?;
                parallel.push((other, Status::Paused));
            }
            answer => {
                if answer == "merged" {
                    let number = |stream: &Handoff| {
                        steps::read(stream).last().map_or(1, |last| last.number + 1)
                    };
                    book.edit(active.path(), |stream| {
                        unfinished(&other, number(stream))
                            .map(|text| insertion::append(stream, STEPS, &text))
                            .transpose()
                    })?;
                }
                book.set(other.path(), "superseded_by", &yaml(active.path().as_str()))?;
                book.mark(other.path(), Status::Superseded)?;
            }
        }
    }
    Ok(parallel)
}

/// `now` is the stream with this action's edits.
fn report(stream: Entry, now: &Handoff, parallel: &[(Entry, Status)]) -> String {
    let earlier = stream.sound_parent().filter(|_| stream.is_draft());
    let read: Vec<&Handoff> = [now].into_iter().chain(earlier.map(Entry::handoff)).collect();
    let or_none =
        |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned());
    let step = |stream: &&Handoff| match &steps::read(stream)[..] {
        [] => carried(stream, Role::NextSteps).map(|text| first_sentence(&text)),
        all => all.iter().find(|step| !step.is_done).map(|step| step.text.clone()),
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
                .find(|stream| carried(stream, Role::State).is_some())
                .and_then(|stream| blocker(stream))
        ),
    )
}

/// A section for blockers, else the latest sentence of the state that speaks of one.
fn blocker(stream: &Handoff) -> Option<String> {
    let heading =
        stream.sections.iter().find(|section| section.title.to_lowercase().contains("blocker"));
    if let Some(text) = heading.and_then(|section| written(stream, section)) {
        let text = text.trim_start_matches(['-', '*', ' ']);
        return (!says_none(text)).then(|| shortened(text, 300));
    }
    let state = carried(stream, Role::State)?.replace("**", "");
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
    (!denies.is_match(sentence) && !words.trim().is_empty()).then(|| shortened(&words, 300))
}
