//! Where a mentioned name is today.

use crate::{
    model::{Handoff, Mention},
    repo::{Occurrence, WorkTree},
    text::regex,
};

/// The likeliest first: in the file that the line names, else in one that has the `Type` of a
/// `Type.name`, and a definition before a use.
pub fn ranked_occurrences(
    work_tree: &WorkTree,
    handoff: &Handoff,
    mention: &Mention,
) -> Vec<Occurrence> {
    let mut found = work_tree.occurrences(mention.target.text());
    let document = handoff.document(&mention.location);
    let before = &document.text
        [document.lines.span_at(mention.location.span.start).start..mention.location.span.start];
    let owner = regex!(r"([A-Za-z0-9_]+)(?:\.|::|#|->)$").captures(before);
    let owners = owner.as_ref().map(|owner| work_tree.occurrences(&owner[1])).unwrap_or_default();
    found.sort_by_key(|one| {
        let is_named =
            mention.claimed_file.as_ref().is_some_and(|file| one.path.match_end(file).is_some());
        let is_owners = owners.iter().any(|owner| owner.path == one.path && owner.is_definition)
            || owner.as_ref().is_some_and(|owner| one.path.file_stem() == &owner[1]);
        (!is_named, !is_owners, !one.is_definition)
    });
    found
}
