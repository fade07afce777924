//! What the next worker needs from a handoff: its own words, and what is no longer true.

use rustc_hash::FxHashSet;

use super::{
    Situation,
    prose::{carried, joined},
};
use crate::{
    evidence::{self, Evidence},
    model::{Handoff, Role},
    reading::{next_action, steps},
    rules::staleness,
    text::phrase::{counted, listed},
    workspace::Entry,
};

/// A longer section is cut here. The briefing says where the rest is.
const MAX_LINES: usize = 40;

const PARTS: [(Role, &str); 8] = [
    (Role::Goal, "Goal"),
    (Role::State, "Where we are"),
    (Role::NextSteps, "Next steps"),
    (Role::Preferences, "User preferences"),
    (Role::Decisions, "Decisions"),
    (Role::Context, "Good to know"),
    (Role::Blockers, "Risks"),
    (Role::Questions, "Open questions"),
];

/// `earlier` fills in for what a draft does not say yet.
pub fn briefing(situation: &Situation, handoff: Entry, earlier: Option<Entry>) -> String {
    let earlier = earlier.filter(|_| handoff.is_draft());
    let quote = |role| {
        let own = carried(&handoff, role).map(|text| cut(&text, &handoff));
        own.or_else(|| {
            earlier.and_then(|earlier| {
                Some(format!(
                    "(From {})\n\n{}",
                    earlier.path().file_name(),
                    cut(&carried(&earlier, role)?, &earlier)
                ))
            })
        })
    };
    let mut parts: Vec<_> = PARTS
        .iter()
        .filter_map(|(role, title)| Some((*role, format!("## {title}\n\n{}", quote(*role)?))))
        .collect();
    if let Some(action) = first_action(&handoff).or_else(|| first_action(earlier?.handoff())) {
        let at =
            parts.iter().take_while(|(role, _)| matches!(role, Role::Goal | Role::State)).count();
        parts.insert(at, (Role::QuickStart, format!("## Next action\n\n{action}")));
    }
    if parts.is_empty() && !handoff.is_draft() {
        parts.push((
            Role::Other,
            format!("## How it begins\n\n{}", cut(handoff.first().text.trim(), &handoff)),
        ));
    }
    let read: Vec<_> = [handoff].into_iter().chain(earlier).collect();
    let opening = [
        Some(format!("Taking over {}", handoff.path())),
        facts(situation, handoff),
        draft_warning(handoff),
    ];
    joined(
        opening
            .into_iter()
            .chain(parts.into_iter().map(|(_, part)| Some(part)))
            .chain([no_longer_true(&read)]),
    )
    .unwrap_or_default()
}

fn cut(text: &str, source: &Handoff) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(MAX_LINES).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!(
            "{}\n\n… and {} in {}",
            super::prose::contained(&shown.join("\n")),
            counted(rest.len(), "more line"),
            source.path()
        ),
        None => text.to_owned(),
    }
}

/// The next action that it names, else its first open step.
pub fn first_action(handoff: &Handoff) -> Option<String> {
    let quick_start = handoff.section(Role::QuickStart);
    let named = quick_start
        .and_then(|section| next_action::find(handoff.document(&section.body), &section.body.span));
    let named = named.map(|action| action.value);
    named.or_else(|| {
        steps::read(handoff).into_iter().find(|step| !step.is_done).map(|step| step.text)
    })
}

fn facts(situation: &Situation, handoff: Entry) -> Option<String> {
    let repo = &situation.workspace.repo;
    let place = handoff
        .chain
        .as_ref()
        .zip(handoff.seq())
        .map(|(chain, seq)| format!("seq {seq} of {}", chain.tag()));
    let since = repo
        .history
        .as_ref()
        .zip(evidence::written_at(handoff))
        .and_then(|(history, then)| history.count_since(then).ok());
    let facts = [
        Some(super::choosing::label(handoff)),
        place,
        since.map(|count| format!("{} since", counted(count, "commit"))),
    ];
    let elsewhere =
        handoff.branch.as_ref().zip(repo.branch.as_ref()).filter(|(theirs, ours)| theirs != ours);
    let warning = elsewhere
        .map(|(theirs, ours)| format!("\nIt was written on {theirs}, and you are on {ours}."));
    Some(facts.into_iter().flatten().collect::<Vec<_>>().join(" · ") + &warning.unwrap_or_default())
}

fn draft_warning(handoff: Entry) -> Option<String> {
    let left = listed(handoff.unwritten_sections().map(|(spec, _)| &spec.title), "and");
    handoff.is_draft().then(|| format!("This is a draft. Still unwritten: {left}."))
}

/// For a format whose report has a fixed shape, with no place to say so.
pub fn note_if_draft(situation: &Situation, handoff: Entry) {
    if handoff.is_draft() {
        let unwritten = listed(handoff.unwritten_sections().map(|(spec, _)| &spec.title), "and");
        situation.note(format!("it is a draft; still unwritten: {unwritten}"));
    }
}

/// A line for each name or path that has gone since these were written.
pub fn stale_lines(handoffs: &[Entry], evidence: &Evidence) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let stale = handoffs
        .iter()
        .flat_map(|handoff| evidence.stale(handoff.handoff()))
        .filter(|(mention, _)| seen.insert(&mention.target));
    let lines = stale.map(|(mention, gone)| {
        let now = gone
            .renamed
            .as_ref()
            .filter(|new| new.is_sure)
            .map_or(String::new(), |new| format!(" It is now `{}`.", new.to));
        format!(
            "`{}` is gone: {} removed it.{now}",
            mention.target.text(),
            staleness::change(&gone.removal)
        )
    });
    lines.collect()
}

pub fn no_longer_true(handoffs: &[Entry]) -> Option<String> {
    let workspace = handoffs.first()?.workspace;
    let evidence = evidence::gather_stale(workspace, handoffs);
    let lines = stale_lines(handoffs, &evidence);
    let body = match () {
        () if !lines.is_empty() => format!("- {}", lines.join("\n- ")),
        () if workspace.repo.gap.is_some() || evidence.is_unreadable() => {
            "Not known, without the full git history.".to_owned()
        }
        () => "Nothing that it names has gone.".to_owned(),
    };
    Some(format!("## Stale since it was written\n\n{body}"))
}
