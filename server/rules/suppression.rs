//! Applies a handoff's `handoff-ignore` comments.

use rustc_hash::FxHashMap;

use super::Rule;
use crate::model::{Finding, Handoff, Location};

/// A finding about the whole handoff is silenced from anywhere in it.
pub fn remove_suppressed(
    handoff: &Handoff,
    rule: &Rule,
    mut findings: Vec<Finding>,
) -> Vec<Finding> {
    let suppressions = handoff
        .suppressions
        .iter()
        .filter(|suppression| suppression.rules.iter().any(|named| named.value == rule.name));
    let Some(scopes) =
        suppressions.map(|suppression| suppression.scope.as_ref()).collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    let mut covered: FxHashMap<_, Vec<bool>> = FxHashMap::default();
    for scope in &scopes {
        covered
            .entry(&scope.path)
            .or_insert_with(|| vec![false; handoff.document(scope).text.len() + 1])
            [scope.span.clone()]
        .fill(true);
    }
    let is_covered = |location: &Location| {
        covered.get(&location.path).is_some_and(|bytes| bytes[location.span.start])
    };
    findings.retain(|finding| {
        scopes.is_empty()
            || !is_covered(&finding.location) && finding.location != handoff.title_location()
    });
    findings
}
