//! Merges the findings that say the same thing about the same name, for an editor's list of problems.

use std::cmp::Reverse;

use itertools::Itertools;

use super::all_rules;
use crate::{
    model::{Finding, Fix, Safety},
    rules::RuleInput,
};

/// Groups the repeats in each file. A group starts with the first of its most severe findings.
pub fn group(findings: Vec<Finding>) -> Vec<Vec<Finding>> {
    let is_about_code = |name: &str| {
        all_rules()
            .any(|it| it.name == name && matches!(it.input, RuleInput::Code | RuleInput::History))
    };
    let key = |(index, it): &(usize, Finding)| {
        let own_group = (!is_about_code(it.rule)).then_some(*index);
        (own_group, it.rule, it.location.path.clone(), it.subject.clone(), it.problem.clone())
    };
    let groups = findings.into_iter().enumerate().into_group_map_by(key).into_values();
    let to_findings = |group: Vec<(usize, Finding)>| {
        group.into_iter().map(|(_, it)| it).sorted_by_key(|it| Reverse(it.level)).collect()
    };
    groups.sorted_by_key(|group| group[0].0).map(to_findings).collect()
}

/// Returns one finding for a group. Its fixes mend the other places too. It does not list them as
/// related places, because an editor would show each of those as another row.
pub fn merge(group: &[Finding]) -> Finding {
    let mut merged = group[0].clone();
    if group.len() > 1 {
        merged.problem += &format!(". This file mentions it {} times", group.len());
        let titles = group.iter().flat_map(|it| &it.fixes).map(|fix| &fix.title).unique();
        merged.fixes = titles.map(|title| merge_fixes(group, title)).collect();
    }
    merged
}

pub fn merge_all(findings: Vec<Finding>) -> Vec<Finding> {
    group(findings).iter().map(|group| merge(group)).collect()
}

fn merge_fixes(group: &[Finding], title: &str) -> Fix {
    let fixes = group.iter().flat_map(|it| &it.fixes).filter(|it| it.title == title).collect_vec();
    let title = match fixes.len() {
        count if count == group.len() => format!("{title} in all {count} places"),
        count => format!("{title} in {count} of {} places", group.len()),
    };
    let edits = fixes.iter().flat_map(|fix| &fix.edits);
    let splices = edits.flat_map(|(path, splices)| splices.iter().map(move |it| (path, it)));
    // Two mentions on one line may ask for the same edit.
    let splices = splices.sorted_by_key(|(path, it)| (*path, it.span.start));
    let by_file = splices.dedup_by(|a, b| a.0 == b.0 && a.1.span == b.1.span).chunk_by(|it| it.0);
    let edits =
        by_file.into_iter().map(|(path, all)| (path.clone(), all.map(|it| it.1.clone()).collect()));
    let safety = Safety::safe_if(fixes.iter().all(|fix| fix.safety == Safety::Safe));
    Fix { title, safety, edits: edits.collect() }
}
