//! Merges the steps that `advance` is given with those that the stream has.

use anyhow::Result;
use serde_json::{Value, json};

use super::{editor::StreamEditor, render::render_steps};
use crate::{
    actions::prose::render_value,
    edit::Splice,
    model::Handoff,
    text::{
        path::RepoPath,
        phrase::{collapse_whitespace, join_list},
        regex,
    },
};

/// Returns the given steps one by one, unless they are a block that is not a simple list.
fn split(given: &Value) -> Option<Vec<String>> {
    match given {
        Value::Array(items) => Some(items.iter().map(|item| render_value(item, false)).collect()),
        Value::String(text) if !regex!(r"(?m)^(?:```|#| )").is_match(text) => {
            Some(text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
        }
        _ => None,
    }
}

/// Returns whether two texts are the same step, whatever their markers, case and punctuation.
fn is_same(listed: &str, given: &str) -> bool {
    let key = |text: &str| {
        let bare =
            regex!(r"^(?:(?:[-*+]|[0-9]+[.)]) +)?(?:\[ \] +)?").replace(text, "").to_lowercase();
        collapse_whitespace(&bare.replace(['`', '*'], "")).trim_end_matches('.').to_owned()
    };
    key(listed) == key(given)
}

/// Renders those of the given steps that are not open in the stream already.
pub fn render_new(stream: &Handoff, given: &Value) -> Option<String> {
    let Some(mut steps) = split(given) else {
        return Some(render_steps(given, stream.next_step_number()));
    };
    steps.retain(|new| !stream.open_numbered_steps().any(|open| is_same(&open.entry.summary, new)));
    (!steps.is_empty()).then(|| render_steps(&json!(steps), stream.next_step_number()))
}

/// Clears the open steps, so that the given ones are the whole plan. A step that is not given again
/// is struck out, so that its words stay. Returns a line for the report.
pub fn make_way_for(
    editor: &mut StreamEditor,
    path: &RepoPath,
    given: &Value,
) -> Result<Option<String>> {
    let (stream, given) = (editor.read(path)?, split(given).unwrap_or_default());
    let document = stream.main_document();
    let (mut splices, mut dropped) = (Vec::new(), Vec::new());
    for step in stream.open_numbered_steps() {
        let (summary, lines) = (&step.entry.summary, &step.entry.lines.span);
        if !given.iter().any(|new| is_same(summary, new)) {
            let line = step.entry.checkbox.start..document.lines.span_at(lines.start).end;
            let text = document.text[step.entry.checkbox.end..line.end].trim();
            splices.push(Splice::replace(line, format!("~~{text}~~ (dropped)")));
            dropped.push(step.number);
        } else if document.slice(lines).lines().count() == 1 {
            // It is written again in its place in the new order.
            let next_line = document.lines.get(document.lines.line_of(lines.start) + 1);
            splices
                .push(Splice::replace(lines.start..next_line.map_or(lines.end, |it| it.start), ""));
        }
    }
    editor.edit(path, &splices)?;
    let noun = if dropped.len() == 1 { "step" } else { "steps" };
    Ok((!dropped.is_empty()).then(|| format!("Dropped {noun} {}", join_list(dropped, "and"))))
}
