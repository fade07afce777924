//! Reports the steps of an execution plan that can never start.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    NAME,
    plan::{Step, parse_steps},
};
use crate::{
    model::{Finding, Level},
    rules::{Rule, RuleContext, RuleInput},
    text::json::Node,
};

pub static RULE: Rule = Rule {
    name: "invalid-plan",
    level: Level::Error,
    input: RuleInput::Text,
    summary: "An execution plan has a duplicate step id or an invalid dependency.",
    explanation: "\
Each `step_id` has to be unique, and each entry of `depends_on` has to name an earlier step. A
dependency that is unknown, later in the order or part of a cycle leaves a step that can never
start.",
    check,
};

/// Maps an id to the position of the first step that has it.
type Positions<'a> = FxHashMap<&'a str, usize>;

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff.handoff();
    let (NAME, Some(root)) = (handoff.format, handoff.json()) else { return Vec::new() };
    let steps = parse_steps(root);
    let location = |node: &Node| handoff.main_document().location(node.span.clone());
    let (mut positions, mut findings) = (Positions::default(), Vec::new());
    for (position, step) in steps.iter().enumerate() {
        let first = *positions.entry(&step.id).or_insert(position);
        if first == position {
            continue;
        }
        let Some(id) = step.node.get("step_id") else { continue };
        let other = location(steps[first].node.get("step_id").unwrap_or(steps[first].node));
        let finding = RULE.finding(&location(id), &step.id).with_related(other, "first used here");
        let problem = format!("Two steps have the id {}", step.id);
        findings.push(finding.with_message(problem, "Give each step a unique id"));
    }
    for (position, step) in steps.iter().enumerate() {
        for (id, node) in step.dependencies() {
            let (target, advice) = match positions.get(id) {
                None => (format!("step {id}, which is not in the plan"), "Fix or remove the id"),
                Some(&other) if other < position => continue,
                Some(&other) if other == position => ("itself".to_owned(), "Remove the dependency"),
                Some(&other) if is_reachable(&steps, &positions, other, position) => {
                    (format!("step {id}, which forms a cycle"), "Remove one dependency")
                }
                Some(_) => (format!("step {id}, which comes later"), "Move that step earlier"),
            };
            let problem = format!("Step {} depends on {target}", step.id);
            findings.push(RULE.finding(&location(node), id).with_message(problem, advice));
        }
    }
    findings
}

/// Returns whether the step at `from` depends on the step at `to`, directly or through others.
fn is_reachable(steps: &[Step], positions: &Positions, from: usize, to: usize) -> bool {
    let (mut seen, mut stack) = (FxHashSet::default(), vec![from]);
    while let Some(position) = stack.pop() {
        let next = steps[position].dependencies().filter_map(|(id, _)| positions.get(id).copied());
        stack.extend(next.filter(|next| seen.insert(*next)));
    }
    seen.contains(&to)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{Sandbox, execution};

    #[test]
    fn each_kind_of_invalid_plan_is_reported() {
        for (step, key, value, expected) in [
            (2, "step_id", json!("1"), "Two steps have the id 1"),
            (1, "depends_on", json!([9]), "not in the plan"),
            (1, "depends_on", json!([2]), "itself"),
            (0, "depends_on", json!([2]), "cycle"),
            (1, "depends_on", json!([3]), "comes later"),
        ] {
            let (repo, mut handoff) = (Sandbox::new(), execution::complete());
            handoff["ordered_execution_plan"][step][key] = value;
            repo.write(execution::PATH, handoff.to_string());
            assert!(repo.single_finding("invalid-plan").problem.contains(expected), "{expected}");
        }
    }
}
