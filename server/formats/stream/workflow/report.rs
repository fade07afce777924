//! Renders the report that `take-over` prints for a stream.

use itertools::Itertools;

use crate::{
    actions::prose::{authored_text, carry_over},
    formats::stream::{
        status::Status,
        streams::{first_sentence, goal},
        template::REPLACES_STATE,
    },
    model::{Handoff, Role},
    parse::none,
    text::{phrase::truncate, regex},
    workspace::Entry,
};

const ALL_DONE: &str = "none: every step is done, so only `handoff finish` is left";

pub fn or_none(text: Option<String>) -> String {
    text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned())
}

/// Renders the report from `edited`, the updated stream. A draft's parent supplies missing parts.
pub fn render_report(stream: Entry, edited: &Handoff, parallel: &[(Entry, Status)]) -> String {
    let parent = stream.valid_parent().filter(|_| stream.is_draft());
    let sources = || [edited].into_iter().chain(parent.map(Entry::handoff));
    let step = sources().find_map(|source| match &source.numbered_steps()[..] {
        [] => carry_over(source, Role::NextSteps).map(|text| first_sentence(&text)),
        _ => Some(
            source
                .open_numbered_steps()
                .next()
                .map_or(ALL_DONE, |step| &step.entry.summary)
                .to_owned(),
        ),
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

/// Returns the last blocker that Current State reports, or else the blockers section. A later
/// sentence can clear either, and so can a text that replaces the state.
fn find_blocker(stream: &Handoff) -> Option<String> {
    let section = stream.sections.iter().find(|it| it.title.to_lowercase().contains("blocker"));
    let listed = section.and_then(|section| authored_text(stream, section));
    let whole = carry_over(stream, Role::State)?.replace("**", "");
    let mut state = whole.rsplit(&format!("{REPLACES_STATE}:")).next()?;
    // Only a timed note is known to be later than the section.
    if listed.is_some() && state.len() == whole.len() {
        state = regex!(r"(?ms)^20[0-9-]{8} [0-9:]{5}:.*")
            .find(state)
            .map_or("", |notes| notes.as_str());
    }
    let mentions_blocker = regex!(
        r"(?i-u)\b(?:blockers?(?::| (?:is|are|was|has|resolved|cleared|gone)\b)|no blockers?|(?:un)?blocked\b|waiting (?:on|for)\b|(?:cleared|resolved|removed) the blocker)"
    );
    let sentences = regex!(r"(?:[^.!?\n]|[.!?][^\s]|\n[ \t]*[a-z`])+[.!?]?").find_iter(state);
    let (doubtful, certain): (Vec<_>, Vec<_>) = sentences
        .map(|it| it.as_str())
        .filter(|it| mentions_blocker.is_match(it))
        .partition(|it| is_doubtful_clearing(it));
    // A doubtful sentence clears nothing, but shows that there was something to clear.
    let Some(sentence) = certain.last().copied() else {
        if let (None, Some(last)) = (&listed, doubtful.last()) {
            return Some(truncate(last.trim(), 300));
        }
        let text = listed?.trim_start_matches(['-', '*', ' ']).to_owned();
        return (!none::is_none(&text)).then(|| truncate(&text, 300));
    };
    let label = regex!(r"(?i)^[-*\s]*(?:[0-9]{4}-[0-9: -]+: )?(?:(?:current )?blockers?: *)?");
    let text = label.replace(sentence, "");
    (!none::denies_blocker(sentence) && !text.trim().is_empty()).then(|| truncate(&text, 300))
}

/// Returns whether a sentence speaks of clearing a blocker, but does not say that it has happened.
fn is_doubtful_clearing(sentence: &str) -> bool {
    let clearing = regex!(r"(?i-u)\b(?:cleared|resolved|unblocked|removed|lifted|gone|fixed)\b");
    let doubt = regex!(
        r"(?i-u)\b(?:tr(?:y|ied|ying)|once|whether|if|when|until|unless|ask\w*|hop\w+|need\w*|should|will|would|may|might|still|yet|but|partly|not|never)\b|n't|\?"
    );
    clearing.is_match(sentence) && doubt.is_match(sentence)
}
