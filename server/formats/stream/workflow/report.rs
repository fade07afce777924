//! Renders the report that `take-over` prints for a stream.

use itertools::Itertools;

use crate::{
    actions::prose::{authored_text, carry_over},
    formats::stream::{
        status::Status,
        streams::{first_sentence, goal},
    },
    model::{Handoff, Role},
    parse::none,
    text::{phrase::truncate, regex},
    workspace::Entry,
};

pub fn or_none(text: Option<String>) -> String {
    text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned())
}

/// Renders the report from `edited`, the updated stream. A draft's parent supplies missing parts.
pub fn render_report(stream: Entry, edited: &Handoff, parallel: &[(Entry, Status)]) -> String {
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
    let label = regex!(r"(?i)^[-*\s]*(?:[0-9]{4}-[0-9: -]+: )?(?:(?:current )?blockers?: *)?");
    let text = label.replace(sentence, "");
    (!none::denies_blocker(sentence) && !text.trim().is_empty()).then(|| truncate(&text, 300))
}
