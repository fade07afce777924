//! Applies a handoff's `handoff-ignore` comments.

use rustc_hash::FxHashMap;

use super::Rule;
use crate::model::{Finding, Handoff};

/// Removes the findings that a comment for `rule` covers. A finding on the title is about the
/// whole handoff, so a comment anywhere in the handoff covers it.
pub fn remove_suppressed(
    handoff: &Handoff,
    rule: &Rule,
    mut findings: Vec<Finding>,
) -> Vec<Finding> {
    // One flag per byte of each file avoids comparing every finding with every comment.
    let mut covered: FxHashMap<_, Vec<bool>> = FxHashMap::default();
    for suppression in &handoff.suppressions {
        if suppression.rules.iter().any(|name| name.value == rule.name) {
            let Some(scope) = &suppression.scope else { return Vec::new() };
            let length = handoff.document(scope).text.len() + 1;
            let flags = covered.entry(&scope.path).or_insert_with(|| vec![false; length]);
            flags[scope.span.clone()].fill(true);
        }
    }
    if !covered.is_empty() {
        findings.retain(|Finding { location, .. }| {
            *location != handoff.title_location()
                && !covered.get(&location.path).is_some_and(|flags| flags[location.span.start])
        });
    }
    findings
}
