//! What an editor shows above and beside a handoff's text.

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

/// For its headline: what can be done with it, and its place in the chain.
pub fn code_lenses(handoff: Entry) -> Vec<Lens> {
    let mut offers = app::editor_actions(handoff, 0);
    offers.retain(|it| {
        matches!(it.action, Action::TakeOver | Action::Advance | Action::Migrate)
            && handoff.is_live(true)
    });
    // The others end the work or go back, which one click should not do.
    offers.dedup_by_key(|offer| offer.action);
    let open = |title: String, other: Entry| Lens::Open { title, path: other.path().clone() };
    let location = handoff.chain.as_ref().zip(handoff.seq()).and_then(|(chain, seq)| {
        let last = handoff.others_in_chain().chain([handoff]).max_by_key(|link| link.seq())?;
        Some(open(format!("Seq {seq} of {} in {}", last.seq()?, truncate(&chain.tag(), 40)), last))
    });
    let parent = handoff.valid_parent().map(|parent| open("← Parent".to_owned(), parent));
    let next = handoff.children().map(|child| open("Next →".to_owned(), child));
    offers.into_iter().map(Lens::Run).chain(location).chain(parent).chain(next).collect()
}

/// Each label stands at the end of its place.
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
