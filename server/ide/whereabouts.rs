//! Where a mentioned name is today.

use crate::{
    model::{Handoff, Mention},
    repo::{Occurrence, WorkTree},
    text::regex,
};

/// The likeliest first: in the file that the line names, else in one that has the `Type` of a
/// `Type.name`, and a definition before a use.
pub fn occurrences(work_tree: &WorkTree, handoff: &Handoff, mention: &Mention) -> Vec<Occurrence> {
    let mut found = work_tree.occurrences(mention.target.text()).unwrap_or_default();
    let document = handoff.document(&mention.place);
    let before = &document.text
        [document.lines.around(mention.place.span.start).start..mention.place.span.start];
    let owner = regex!(r"([A-Za-z0-9_]+)(?:\.|::|#|->)$").captures(before);
    let owners =
        owner.as_ref().and_then(|owner| work_tree.occurrences(&owner[1]).ok()).unwrap_or_default();
    found.sort_by_key(|one| {
        let is_named =
            mention.said_to_be_in.as_ref().is_some_and(|file| one.path.end_of(file).is_some());
        let is_owners = owners.iter().any(|owner| owner.path == one.path && owner.defines)
            || owner.as_ref().is_some_and(|owner| one.path.stem() == &owner[1]);
        (!is_named, !is_owners, !one.defines)
    });
    found
}
