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

/// Reports how `handoff` differs from its parent, or else from its previous version.
pub fn diff(handoff: Entry) -> PlanResult {
    let predecessors = predecessors::find(handoff);
    let previous = predecessors.first().with_context(|| {
        format!(
            "nothing to compare {} with: it has no parent and no different version in git",
            handoff.path()
        )
    })?;
    let sections = diff_sections(previous.handoff(), &handoff);
    let (unchanged, changed): (Vec<_>, Vec<_>) =
        sections.iter().partition(|section| section.status == "unchanged");
    let forgotten = forgotten::find(&handoff, &predecessors[..1]);

    let mut report = format!("Comparing {} with {}", handoff.path(), previous.name());
    for SectionDiff { title, status, lines } in changed {
        report += &format!("\n\n## {title} ({status})");
        report.extend(lines.iter().map(|line| format!("\n{line}")));
    }
    if !unchanged.is_empty() {
        let titles = join_list(unchanged.iter().map(|section| &section.title), "and");
        report += &format!("\n\nUnchanged: {titles}.");
    }
    if !forgotten.is_empty() {
        report += "\n\nDropped without being resolved:";
        report.extend(forgotten.iter().map(|item| format!("\n  {}: {}", item.kind, item.text)));
    }
    let forgotten =
        forgotten.iter().map(|item| json!({"kind": item.kind.to_lowercase(), "text": item.text}));
    let details = vec![("sections", json!(sections)), ("forgotten", forgotten.collect())];
    Ok(Plan { details, ..Plan::new(handoff.path(), report) })
}

/// Pairs the sections by title. Those that only `old` has come last.
fn diff_sections(old: &Handoff, new: &Handoff) -> Vec<SectionDiff> {
    let mut unmatched = section_lines(old);
    let mut diffs = Vec::new();
    for (title, lines) in section_lines(new) {
        let index = unmatched.iter().position(|(other, _)| title_key(other) == title_key(&title));
        let old_lines = index.map(|index| unmatched.remove(index).1);
        diffs.push(diff_section(title, old_lines, Some(lines)));
    }
    diffs
        .extend(unmatched.into_iter().map(|(title, lines)| diff_section(title, Some(lines), None)));
    diffs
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
    let main = handoff.main_document();
    let header_end = match handoff.sections.first() {
        Some(first) => main.lines.span_at(first.heading.span.start.min(main.text.len())).start,
        None => main.text.len(),
    };
    let mut all = vec![("Header".to_owned(), lines(&main.location(0..header_end)))];
    let mut outer: Option<&Section> = None;
    for section in &handoff.sections {
        if outer.is_some_and(|outer| outer.body.contains(&section.heading)) {
            continue;
        }
        let title =
            section.spec.map_or(&section.title, |index| &handoff.template.sections[index].title);
        all.push((title.clone(), lines(&section.body)));
        outer = Some(section);
    }
    all
}
