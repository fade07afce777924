//! Writes the starter prompt, and keeps it in step with the plan.

use anyhow::{Result, anyhow};
use itertools::Itertools;
use serde_json::json;

use crate::{
    edit::JsonEditor,
    formats::execution::{
        plan::{self, Step, is_placeholder},
        template::{DECISIONS, RULES, STARTER},
    },
    text::{
        json::{self, Node},
        path::RepoPath,
        phrase::collapse_whitespace,
    },
};
const START: &str = "Start with: ";
const DETAILS: &str = "Details: ";
/// Starts the line that is added to a prompt in the author's own words.
const UPDATE: &str = "Update: ";

/// Builds a prompt from the objective, the first step and the constraints, if the first two are written.
pub fn derive(root: &Node, path: &RepoPath) -> Option<String> {
    let (objective, first) =
        (root.get("objective")?.as_scalar()?, plan::next_step(root).ok()?.title);
    if is_placeholder(objective) || is_placeholder(first) {
        return None;
    }
    let constraints = constraint_lines(root).map(|line| line + "\n").join("");
    Some(format!(
        "Objective: {objective}\n{START}{}\n{constraints}{DETAILS}{path}",
        collapse_whitespace(first)
    ))
}

fn constraint_lines(root: &Node) -> impl Iterator<Item = String> {
    let rules = root.get_array(RULES).iter().filter_map(Node::as_scalar);
    let decisions = root.get_array(DECISIONS).iter().filter(|it| plan::must_preserve(it));
    let decisions = decisions.map(|it| format!("Keep this decision: {}", it.get_str("decision")));
    rules.map(|rule| format!("Rule: {rule}")).chain(decisions)
}

/// Returns `text` with a prompt that leads to the next step. No word of the author's is removed.
pub fn update(text: &str) -> Result<String> {
    let root = json::parse(text).map_err(|error| anyhow!("{}", error.message))?;
    let (old, steps) = (root.get_str(STARTER), plan::parse_steps(&root));
    if old.is_empty() || is_placeholder(old) {
        return Ok(text.to_owned());
    }
    let next = plan::next_step(&root).map(|step| collapse_whitespace(step.title));
    let mut lines = old.lines().map(str::to_owned).collect_vec();
    let names_step = |line: &String| {
        line.strip_prefix(START).is_some_and(|rest| {
            rest.starts_with("nothing. ")
                || steps.iter().any(|it| collapse_whitespace(it.title) == rest)
        })
    };
    if let Some(line) = lines.iter_mut().find(|line| names_step(line)) {
        *line = format!("{START}{}", next.unwrap_or_else(|reason| format!("nothing. {reason}")));
        let end = lines.iter().rposition(|line| line.starts_with(DETAILS)).unwrap_or(lines.len());
        lines.splice(end..end, constraint_lines(&root).filter(|line| !old.contains(line)));
    } else {
        lines.pop_if(|last| last.starts_with(&format!("{UPDATE}the plan has moved on.")));
        if steps.iter().any(Step::is_done) {
            let next =
                next.map_or_else(str::to_owned, |title| format!("The next step is: {title}"));
            lines.push(format!("{UPDATE}the plan has moved on. {next}"));
        }
    }
    if lines.iter().eq(old.lines()) {
        return Ok(text.to_owned());
    }
    let editor = JsonEditor::new(text)?;
    editor.set(&[], STARTER, &json!(lines.join("\n")))?;
    Ok(editor.finish())
}
