//! Builds the code lenses and inlay hints of a handoff.

use jiff::civil::Date;

use crate::{
    actions::{Action, EditorAction},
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

/// Returns the lenses above the title: the handoff's main actions, and links along its chain.
pub fn code_lenses(handoff: Entry) -> Vec<Lens> {
    let is_live = handoff.is_live(true);
    let mut actions = if is_live { app::editor_actions(handoff, 0) } else { Vec::new() };
    // A lens runs on one click, so actions that end or undo work are left out. For the same reason,
    // only the first variant of each remaining action is kept.
    actions.retain(|it| matches!(it.action, Action::TakeOver | Action::Advance | Action::Migrate));
    actions.dedup_by_key(|it| it.action);
    let open = |title: String, other: Entry| Lens::Open { title, path: other.path().clone() };
    let position = handoff.chain.as_ref().zip(handoff.seq()).and_then(|(chain, seq)| {
        let last = handoff.others_in_chain().chain([handoff]).max_by_key(|link| link.seq())?;
        let tag = truncate(&chain.tag(), 40);
        Some(open(format!("Handoff {seq} of {} in chain {tag}", last.seq()?), last))
    });
    let parent = handoff.valid_parent().map(|parent| open("← Parent".to_owned(), parent));
    let next = handoff.children().map(|child| open("Next →".to_owned(), child));
    actions.into_iter().map(Lens::Run).chain(position).chain(parent).chain(next).collect()
}

/// Returns labels for the handoff's length and its parent's age, each shown after its location.
pub fn inlay_hints(handoff: Entry, today: Date) -> Vec<(Location, String)> {
    let mut hints = Vec::new();
    if handoff.kind == HandoffKind::Regular
        && let Some(limits) = handoff.template.length_limits.get(&handoff.workspace.settings.tier)
    {
        let [lines, minimum] = [handoff.line_count(), limits.minimum].map(|n| pluralize(n, "line"));
        hints.push((handoff.title_location(), format!("{lines} (minimum: {minimum})")));
    }
    if let Some(field) = parent_field(&handoff.fields)
        && let Some(date) = handoff.parent().and_then(|parent| parent.date)
    {
        let label = match usize::try_from((today - date).get_days()) {
            Ok(days @ 1..) => format!("{} old", pluralize(days, "day")),
            _ => "from today".to_owned(),
        };
        hints.push((field.location.clone(), label));
    }
    hints
}
