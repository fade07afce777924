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
    let mut actions = app::editor_actions(handoff, 0);
    // Other actions, and later variants of these, end or undo work, which one click should not do.
    actions.retain(|it| matches!(it.action, Action::TakeOver | Action::Advance | Action::Migrate));
    actions.retain(|_| handoff.is_live(true));
    actions.dedup_by_key(|it| it.action);
    let open = |title: String, other: Entry| Lens::Open { title, path: other.path().clone() };
    let position = handoff.chain.as_ref().zip(handoff.seq()).and_then(|(chain, seq)| {
        let last = handoff.others_in_chain().chain([handoff]).max_by_key(|link| link.seq())?;
        Some(open(format!("Seq {seq} of {} in {}", last.seq()?, truncate(&chain.tag(), 40)), last))
    });
    let parent = handoff.valid_parent().map(|parent| open("← Parent".to_owned(), parent));
    let next = handoff.children().map(|child| open("Next →".to_owned(), child));
    actions.into_iter().map(Lens::Run).chain(position).chain(parent).chain(next).collect()
}

/// Returns the handoff's length and its parent's age. Each label goes at the end of its location.
pub fn inlay_hints(handoff: Entry, today: Date) -> Vec<(Location, String)> {
    let length = handoff.template.length_limits.get(&handoff.workspace.settings.tier);
    let length = length.filter(|_| handoff.kind == HandoffKind::Regular).map(|length| {
        let label = match handoff.line_count() {
            lines if lines < length.minimum => format!("{lines} of {} lines", length.minimum),
            lines => format!("{lines} lines, {} needed", length.minimum),
        };
        (handoff.title_location(), label)
    });
    let age = parent_field(&handoff.fields).and_then(|field| {
        let label = match usize::try_from((today - handoff.parent()?.date?).get_days()) {
            Ok(days @ 1..) => format!("{} old", pluralize(days, "day")),
            _ => "from today".to_owned(),
        };
        Some((field.location.clone(), label))
    });
    length.into_iter().chain(age).collect()
}
