//! Tells apart separate pieces of work whose handoffs lie in one folder.

use super::Entry;
use crate::{
    model::{EndStatus, Role},
    text::{
        keywords::{Keywords, extract_set},
        regex,
    },
};

/// A longer series of dated or numbered files is one file for each session, whatever their names.
const MAX_DATED_SUBJECTS: usize = 3;

impl Entry<'_> {
    /// Returns the last handoff of each other piece of work that this one has only hidden by being
    /// newer. The work has open steps, or is marked as finished.
    pub fn other_work_in_series(self) -> Vec<Self> {
        let earlier = self.earlier_in_series();
        let is_short = earlier.len() < MAX_DATED_SUBJECTS;
        let (mut later, mut others) = (vec![self], Vec::new());
        for entry in earlier.into_iter().filter(|it| !it.is_archived()) {
            let is_dated = entry.path().file_stem().contains(char::is_numeric);
            if (is_short || !is_dated)
                && (entry.has_open_step() || entry.end_status == EndStatus::Declared)
                && entry.children().next().is_none()
                && later.iter().all(|it| it.is_other_work_than(entry))
            {
                others.push(entry);
            }
            later.push(entry);
        }
        others
    }

    /// Returns whether the two file names have different subjects, and the goals do not agree.
    pub fn is_other_work_than(self, other: Self) -> bool {
        let (own, others) = (self.subject_in_name(), other.subject_in_name());
        let (goal, other_goal) = (self.goal_words(), other.goal_words());
        let shared = goal.intersection(&other_goal).count();
        !own.is_empty()
            && !others.is_empty()
            && own.is_disjoint(&others)
            && shared * 2 <= goal.len().min(other_goal.len())
    }

    fn subject_in_name(self) -> Keywords {
        let generic = regex!(r"(?i)hand[-_ ]?o(?:ff|ver)s?|session|\P{L}");
        extract_set(&generic.replace_all(self.path().file_stem(), " "))
    }

    fn goal_words(self) -> Keywords {
        self.items_with_role(Role::Goal).flat_map(|item| extract_set(&item.text)).collect()
    }
}
