//! Leads the author back to a draft, instead of building on it.

use super::{Plan, Selection};
use crate::{model::Handoff, text::phrase::join_truncated, workspace::Entry};

/// Returns the unfinished draft that `handoff` is, or that continues it directly.
pub fn find(handoff: Entry) -> Option<Entry> {
    let latest = handoff.latest_descendant().unwrap_or(handoff);
    let is_next = latest == handoff || latest.valid_parent() == Some(handoff);
    (is_next && latest.is_draft() && !latest.is_finished() && !latest.is_archived())
        .then_some(latest)
}

/// Lists the sections that are left to write.
pub fn describe(draft: &Handoff) -> String {
    let titles = draft.unwritten_titles();
    let titles = join_truncated(titles.iter().map(|title| format!("\"{title}\"")), 3);
    format!("{} is still a draft, with {titles} left to write.", draft.path().file_name())
}

/// Changes nothing, and shows the draft's first prompt.
pub fn return_to(draft: &Handoff) -> Plan {
    let report =
        format!("{}\nNothing was changed. Replace each prompt with your text.", describe(draft));
    Plan {
        selection: Some(Selection::first_prompt(draft)),
        ..Plan::declined(draft.path(), &report)
    }
}
