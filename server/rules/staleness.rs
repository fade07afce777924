//! What the rules about stale code word and weigh alike.

use super::{Context, Rule};
use crate::{
    evidence::Gone,
    model::{Finding, Level, Mention, Role, Safety},
    repo::Removal,
    text::phrase::shortened,
};

/// "commit 1a2b3c4 (2026-01-05, "Subject")", or "an uncommitted change".
pub fn change(removal: &Removal) -> String {
    removal.commit.as_ref().map_or("an uncommitted change".to_owned(), |commit| {
        format!(
            "commit {} ({}, \"{}\")",
            commit.short_id(),
            commit.authored,
            shortened(&commit.subject, 72)
        )
    })
}

pub fn commit_id(removal: &Removal) -> Option<String> {
    removal.commit.as_ref().map(|commit| commit.id.to_string())
}

/// Whether someone is going to act on this line.
fn is_acted_on(context: &Context, mention: &Mention) -> bool {
    context.live && mention.role != Role::History
}

pub fn finding(rule: &Rule, context: &Context, mention: &Mention, gone: &Gone) -> Finding {
    let level = if is_acted_on(context, mention) { rule.level } else { Level::Info };
    Finding {
        commit: commit_id(&gone.removal),
        ..rule.finding(&mention.place, mention.target.text()).at_level(level)
    }
}

/// A record of the past is right to use the names of its day, so only its author may change them.
pub fn safety(context: &Context, mention: &Mention) -> Safety {
    let is_latest = context.handoff.children().next().is_none();
    Safety::safe_if(is_acted_on(context, mention) && is_latest && !mention.near_removal)
}
