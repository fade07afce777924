//! Marks a piece of work as finished. Only the mark is added, so deleting it undoes the action.

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::{ActionContext, Plan};
use crate::{
    edit::{Change, JsonEditor, Splice, apply},
    model::Handoff,
    parse::finish_mark,
    rules::insert,
    text::{
        markup::data_key,
        phrase::{join_truncated, pluralize, truncate},
    },
    workspace::Entry,
};

/// Reports that the work is finished. `changes` write the format's mark.
pub fn plan(handoff: Entry, changes: Vec<Change>) -> Plan {
    let path = handoff.path();
    let mut report = if changes.is_empty() {
        format!("{path} is already finished.")
    } else {
        format!("Finished {path}\nIt is no longer briefed or checked.")
    };
    let open = handoff.open_steps().filter(|step| !step.is_restatement).collect_vec();
    if !open.is_empty() && !changes.is_empty() {
        let titles = open.iter().map(|step| format!("\"{}\"", truncate(&step.title, 60)));
        let count = pluralize(open.len(), "step");
        report += &format!("\nLeft open: {count}, {}", join_truncated(titles, 3));
    }
    if handoff.documents.iter().any(|document| !document.secrets.is_empty()) {
        report += &format!("\nIt holds a credential. Run `handoff check {path}` to see where.");
    }
    report += "\n`handoff archive --finished` moves finished work to archive/.";
    Plan::new(path, report).with_changes(changes)
}

/// Returns the edit that adds today's mark to the handoff's header, along with `others`.
pub fn add_mark(ctx: &ActionContext, handoff: &Handoff, mut others: Vec<Splice>) -> Result<Change> {
    let (document, date) = (handoff.main_document(), ctx.now.date().to_string());
    let (old, key) = (&document.text, data_key(Handoff::FINISHED_FIELD));
    let new = if document.outline.json.is_some() {
        let editor = JsonEditor::new(old)?;
        editor.set(&[], &key, &json!(date))?;
        editor.finish()
    } else {
        others.push(insert_mark(ctx, handoff));
        apply(old, &others)
    };
    let is_readable = finish_mark::find(&document.with_text(new.clone())).is_some();
    ensure!(is_readable, "cannot find the header of {}; give the file a title", document.path);
    Ok(Change::Edit { path: document.path.clone(), old: old.clone(), new })
}

fn insert_mark(ctx: &ActionContext, handoff: &Handoff) -> Splice {
    // A plain handoff is reopened by a new step, which the count helps to notice.
    let remark = if handoff.template.sections.is_empty() {
        format!(" ({} left open)", pluralize(handoff.open_steps().count(), "step"))
    } else {
        String::new()
    };
    let value = |format| format!("{}{remark}", ctx.now.strftime(format));
    match finish_mark::find(handoff.main_document()) {
        // The work was reopened. The new mark has to differ from the old one, even on the same day.
        Some(mark) if handoff.main_document().slice(&mark.value) == value("%F") => {
            Splice::replace(mark.value, value("%F %T"))
        }
        Some(mark) => Splice::replace(mark.value, value("%F")),
        None => insert::add_header_line(handoff, Handoff::FINISHED_FIELD, &value("%F")),
    }
}
