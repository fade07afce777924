//! Applies a handoff's `handoff-ignore` comments.

use rustc_hash::FxHashMap;

use super::Rule;
use crate::model::{Finding, Handoff, Place};

/// A finding about the whole handoff is silenced from anywhere in it.
pub fn unsilenced(handoff: &Handoff, rule: &Rule, mut findings: Vec<Finding>) -> Vec<Finding> {
    let silences = handoff
        .silences
        .iter()
        .filter(|silence| silence.rules.iter().any(|named| named.value == rule.name));
    let Some(scopes) = silences.map(|silence| silence.scope.as_ref()).collect::<Option<Vec<_>>>()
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
    let is_covered =
        |place: &Place| covered.get(&place.path).is_some_and(|bytes| bytes[place.span.start]);
    findings.retain(|finding| {
        scopes.is_empty() || !is_covered(&finding.place) && finding.place != handoff.headline()
    });
    findings
}
