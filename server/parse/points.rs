//! The things that a section says, one by one, in Markdown and in JSON alike.

use super::{none, prohibitions};
use crate::{
    model::{Handoff, Location, Role, Section, SectionContent},
    text::{json::Node, markdown::BlockKind, phrase::collapse_whitespace, regex},
};

#[derive(Clone, Debug)]
pub struct Point {
    /// On one line, without its marker.
    pub text: String,
    pub location: Location,
    /// Ticked or struck out.
    pub is_done: bool,
}

/// Of all sections with this role.
pub fn with_role(handoff: &Handoff, role: Role) -> Vec<Point> {
    handoff.outer_sections(role).flat_map(|section| in_section(handoff, section)).collect()
}

impl Point {
    /// Its text for quoting elsewhere, after the heading that forbids it if there is one.
    pub fn to_quote(&self, handoff: &Handoff) -> String {
        match prohibitions::find_heading(handoff, &self.location) {
            Some(heading) => {
                format!("{}: {}", heading.trim_end_matches(':').replace('_', " "), self.text)
            }
            None => self.text.clone(),
        }
    }
}

/// The next steps that are left to do, without what they warn against.
pub fn open_steps(handoff: &Handoff) -> Vec<Point> {
    let is_done = regex!(r"(?i)^\W*(?:already )?(?:done|completed|finished)\b");
    let done: Vec<_> = handoff.sections.iter().filter(|it| is_done.is_match(&it.title)).collect();
    let mut steps = with_role(handoff, Role::NextSteps);
    steps.retain(|step| {
        !step.is_done
            && prohibitions::find_heading(handoff, &step.location).is_none()
            && !done.iter().any(|it| it.body.contains(&step.location))
            && !regex!(r"(?i)^\W*(?:do not|don['’]t|never|avoid)\b").is_match(&step.text)
    });
    steps
}

/// Its paragraphs, rows and outer list items, each item with what is nested in it.
pub fn in_section(handoff: &Handoff, section: &Section) -> Vec<Point> {
    let document = handoff.document(&section.body);
    let mut all: Vec<(Location, Option<String>)> = Vec::new();
    match handoff.json().and_then(|root| root.get(&section.title)) {
        _ if section.content != SectionContent::Written => {}
        Some(node) => {
            let each = json_items(node).into_iter();
            all.extend(each.map(|(node, text)| (document.location(node.span.clone()), Some(text))));
        }
        None => {
            for block in document.outline.blocks_in(&section.body.span) {
                let is_indented = document.line_at(block.span.start).starts_with([' ', '\t']);
                match (&block.kind, all.last_mut()) {
                    (BlockKind::Heading | BlockKind::TableHead | BlockKind::Fence { .. }, _) => {}
                    (BlockKind::Item { depth: 2.. }, Some((last, _))) => {
                        last.span.end = block.span.end
                    }
                    (BlockKind::Paragraph, Some((last, _))) if is_indented => {
                        last.span.end = block.span.end
                    }
                    (BlockKind::TableRow, _) => {
                        all.push((
                            document.location(document.lines.span_at(block.span.start)),
                            None,
                        ));
                    }
                    _ => all.push((document.location(block.span.clone()), None)),
                }
            }
        }
    }
    let points = all.into_iter().map(|(location, text)| {
        let text =
            collapse_whitespace(&text.unwrap_or_else(|| document.strip_comments(&location.span)));
        let text = match text.strip_prefix('|') {
            Some(row) => row.trim_matches(['|', ' ']).replace(" | ", " — "),
            None => text,
        };
        let is_settled = regex!(r"^(?:\[[xX✓]\]|~~|✅|✓)").is_match(&text)
            || document.text[..location.span.start].ends_with("~~")
            || handoff.finished_steps.iter().any(|step| step.contains(&location));
        Point {
            text: regex!(r"^\[.\] +").replace(&text, "").into_owned(),
            location,
            is_done: is_settled,
        }
    });
    points.filter(|point| !none::is_none(&point.text) && !point.text.starts_with("<!--")).collect()
}

/// An item of a list is one point, whatever it holds.
fn json_items(node: &Node) -> Vec<(&Node, String)> {
    let words = |node: &Node| {
        let worded = node.walk().filter(|(key, _)| {
            !matches!(*key, "id" | "step_id" | "depends_on" | "status" | "phase")
        });
        let texts = worded.filter_map(|(_, node)| node.as_scalar().filter(|text| !text.is_empty()));
        texts.collect::<Vec<_>>().join(" — ")
    };
    let labelled = node.members().iter().flat_map(|member| {
        let label = member.key.replace('_', " ");
        json_items(&member.node)
            .into_iter()
            .map(move |(node, text)| (node, format!("{label}: {text}")))
    });
    let own = node.as_scalar().map(|text| (node, text.to_owned()));
    node.items().iter().map(|item| (item, words(item))).chain(labelled).chain(own).collect()
}
