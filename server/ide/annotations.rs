//! Builds the code lenses and inlay hints of a handoff.

use jiff::civil::Date;
use serde_json::json;

use super::steps;
use crate::{
    actions::{
        Action, EditorAction,
        briefing::{Assessment, Grade},
    },
    app,
    model::{HandoffKind, Location},
    parse::links::parent_field,
    text::{
        path::RepoPath,
        phrase::{pluralize, truncate},
    },
    workspace::Entry,
};

pub enum Lens {
    Run(EditorAction),
    Open { title: String, path: RepoPath },
}

/// A label that is shown after its location.
pub struct Hint {
    pub location: Location,
    pub label: String,
    /// In Markdown.
    pub tooltip: Option<String>,
}

/// Returns the wanted actions of a live handoff, for a lens or a button. Those run on one click, so
/// only the first variant of each action is kept: the later ones end or undo work.
pub fn one_click_actions(handoff: Entry, is_wanted: impl Fn(Action) -> bool) -> Vec<EditorAction> {
    let mut actions =
        if handoff.is_live(true) { app::editor_actions(handoff, 0) } else { Vec::new() };
    actions.retain(|it| is_wanted(it.action));
    actions.dedup_by_key(|it| it.action);
    actions
}

/// Returns the lenses above the title: the verdict, the main actions, and links along the chain.
pub fn code_lenses(handoff: Entry, assessment: Option<&Assessment>) -> Vec<Lens> {
    let verdict = assessment.map(|Assessment { verdict, .. }| {
        let title = match verdict.grade {
            Grade::Current => "Verdict: current".to_owned(),
            grade => format!("Verdict: {grade} · {}", truncate(&verdict.reasons[0], 80)),
        };
        EditorAction::new(title, Action::Brief, json!({}))
    });
    let actions = one_click_actions(handoff, |it| {
        matches!(it, Action::TakeOver | Action::Advance | Action::Migrate)
    });
    let open = |title: String, other: Entry| Lens::Open { title, path: other.path().clone() };
    let position = handoff.chain.as_ref().zip(handoff.seq()).and_then(|(chain, seq)| {
        let last = handoff.others_in_chain().chain([handoff]).max_by_key(|link| link.seq())?;
        let place = match chain.name() {
            Some(name) => format!("chain {}", truncate(&name, 40)),
            None if last.seq() == Some(1) => return None,
            None => "its chain".to_owned(),
        };
        Some(open(format!("Handoff {seq} of {} in {place}", last.seq()?), last))
    });
    let parent = handoff.valid_parent().map(|parent| open("← Parent".to_owned(), parent));
    let next = handoff.children().map(|child| open("Next →".to_owned(), child));
    verdict
        .into_iter()
        .chain(actions)
        .map(Lens::Run)
        .chain(position)
        .chain(parent)
        .chain(next)
        .collect()
}

/// Returns hints for the handoff's length, its parent's age and the state of each step.
pub fn inlay_hints(handoff: Entry, assessment: Option<&Assessment>, today: Date) -> Vec<Hint> {
    let mut facts = Vec::from_iter(length_hint(handoff));
    if let Some(field) = parent_field(&handoff.fields)
        && let Some(date) = handoff.parent().and_then(|parent| parent.date)
    {
        let label = match usize::try_from((today - date).get_days()) {
            Ok(days @ 1..) => format!("{} old", pluralize(days, "day")),
            _ => "from today".to_owned(),
        };
        facts.push(Hint { location: field.location.clone(), label, tooltip: None });
    }
    // A draft is briefed with its parent's steps, which are in another file.
    let own = assessment
        .iter()
        .flat_map(|it| &it.steps)
        .filter(|it| handoff.contains_file(&it.item.location.path));
    let states = own.map(|step| {
        let document = handoff.document(&step.item.location);
        let location = document.location(steps::first_line(document, step));
        Hint { location, label: step.state().to_string(), tooltip: Some(steps::describe(step)) }
    });
    facts.into_iter().chain(states).collect()
}

/// Says how many prompts a draft has left, or else how the length compares with the minimum.
fn length_hint(handoff: Entry) -> Option<Hint> {
    let location = handoff.title_location();
    if handoff.is_draft() {
        let label = format!("draft: {} left", pluralize(handoff.prompts().len(), "prompt"));
        return Some(Hint { location, label, tooltip: None });
    }
    let (tier, limits) = (handoff.tier(), &handoff.template.length_limits);
    let minimum = limits.get(&tier).filter(|_| handoff.kind == HandoffKind::Regular)?.minimum;
    let label =
        format!("{} of content (minimum: {minimum})", pluralize(handoff.said_lines(), "line"));
    let mut tooltip = "Comments, repeated text and extra blank lines are not counted.".to_owned();
    if limits.values().any(|it| it.minimum != minimum) {
        tooltip += &format!(
            " The minimum is that of the `{}` tier. To choose another, add a field such as \
             `**Tier:** light` to the header, or set `tier` in `handoff.toml`.",
            tier.name()
        );
    }
    Some(Hint { location, label, tooltip: Some(tooltip) })
}
