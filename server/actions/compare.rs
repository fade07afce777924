//! Implements `handoff diff`, which compares a handoff with its predecessor, section by section.

use anyhow::Context;
use serde::Serialize;
use serde_json::json;
use similar::{Algorithm, ChangeTag, utils::diff_slices};

use super::{Plan, PlanResult, briefing::forgotten, predecessors};
use crate::{
    model::{Handoff, Location, Section},
    parse::roles::title_key,
    text::{phrase::join_list, secret::redact},
    workspace::Entry,
};

#[derive(Serialize)]
struct SectionDiff {
    title: String,
    status: &'static str,
    /// The removed and added lines, each starting with `-` or `+`.
    lines: Vec<String>,
}

pub fn diff(handoff: Entry) -> PlanResult {
    let all = predecessors::find(handoff);
    let before = all.first().with_context(|| {
        format!("{} has no parent, and git has no version of it with other words", handoff.path())
    })?;
    let mut old = section_lines(before.handoff());
    let mut compared = Vec::new();
    for (title, lines) in section_lines(&handoff) {
        let same = old.iter().position(|(other, _)| title_key(other) == title_key(&title));
        compared.push(diff_section(title, same.map(|at| old.remove(at).1), Some(lines)));
    }
    compared.extend(old.into_iter().map(|(title, lines)| diff_section(title, Some(lines), None)));

    let mut report = format!("{} against {}", handoff.path(), before.name());
    let (same, changed): (Vec<_>, Vec<_>) =
        compared.iter().partition(|it| it.status == "unchanged");
    for SectionDiff { title, status, lines } in changed {
        report += &format!("\n\n## {title} ({status})");
        report.extend(lines.iter().map(|line| format!("\n{line}")));
    }
    if !same.is_empty() {
        report += &format!("\n\nUnchanged: {}.", join_list(same.iter().map(|it| &it.title), "and"));
    }
    let forgotten = forgotten::find(&handoff, &all[..1]);
    if !forgotten.is_empty() {
        report += "\n\nNeither kept nor closed:";
        report.extend(forgotten.iter().map(|it| format!("\n  {}: {}", it.kind, it.text)));
    }
    let forgotten =
        forgotten.iter().map(|it| json!({"kind": it.kind.to_lowercase(), "text": it.text}));
    let details = [("sections", json!(compared)), ("forgotten", forgotten.collect())];
    Ok(Plan { details: details.into(), ..Plan::new(handoff.path(), report) })
}

fn diff_section(title: String, old: Option<Vec<String>>, new: Option<Vec<String>>) -> SectionDiff {
    let status = match (&old, &new) {
        (None, _) => "new",
        (_, None) => "dropped",
        _ if old == new => "unchanged",
        _ => "changed",
    };
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    let runs = diff_slices(Algorithm::Patience, &old, &new).into_iter();
    let lines = runs
        .filter(|(tag, _)| *tag != ChangeTag::Equal)
        .flat_map(|(tag, lines)| lines.iter().map(move |line| format!("{tag} {line}")));
    SectionDiff { title, status, lines: lines.collect() }
}

/// Returns the title and the non-blank lines of the header and of each outermost section.
fn section_lines(handoff: &Handoff) -> Vec<(String, Vec<String>)> {
    let lines = |location: &Location| {
        let text = redact(handoff.text(location));
        text.lines().map(str::trim_end).filter(|it| !it.is_empty()).map(str::to_owned).collect()
    };
    let (main, first) = (handoff.main_document(), handoff.sections.first());
    let end = first.map_or(main.text.len(), |it| main.lines.span_at(it.heading.span.start).start);
    let (mut all, mut outer) = (vec![("Header".to_owned(), lines(&main.location(0..end)))], None);
    for section in &handoff.sections {
        if !outer.is_some_and(|it: &Section| it.body.contains(&section.heading)) {
            let title =
                section.spec.map_or(&section.title, |at| &handoff.template.sections[at].title);
            all.push((title.clone(), lines(&section.body)));
            outer = Some(section);
        }
    }
    all
}
