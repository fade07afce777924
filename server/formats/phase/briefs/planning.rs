//! Renders the planning brief from the outputs of discovery.

use anyhow::Result;
use itertools::Itertools;

use super::{Outputs, Page, bullet_list, captioned, memory_reference};
use crate::{
    actions::FileOverlay,
    formats::phase::{
        memory,
        outputs::{Plan, Topic},
        state::Context,
    },
    text::markup::{code_span, one_line},
};

/// Adds the sections to `page`, and returns the brief's title.
pub fn render(
    page: &mut Page,
    overlay: &FileOverlay,
    context: &Context,
    Outputs { discovery, .. }: &Outputs,
) -> Result<String> {
    let mut quoted = Vec::new();
    let mut quote = |topic: Topic| {
        quoted.extend(topic.in_brief.iter().map(|passage| passage.text.clone()));
        discovery.quote_as_section(&topic)
    };
    let missing = |what| discovery.brief.missing(what);

    let summary = quote(discovery.summary())
        .or_else(|| Some(discovery.problem().points().first()?.to_markdown()));
    let purpose = context.purpose.as_deref().map(one_line);
    let purpose = purpose.map(|purpose| format!("**Purpose of this branch:** {purpose}"));
    let json_error = discovery.data_error.as_ref().map(|error| {
        let name = code_span(discovery.data_path.file_name());
        format!("{name} is not valid JSON ({}), so nothing here is from it.", one_line(error))
    });
    page.add_or("Discovery Summary", [summary, purpose, json_error], &missing("summary"));
    page.add_or("Problem Statement", [quote(discovery.problem())], &missing("problem"));
    let goals = quote(discovery.goals());
    page.add_or("Goals & Success Criteria", [goals], &missing("success criteria"));
    page.add("Scope", [quote(discovery.scope())]);
    page.add_or("Key Constraints", [quote(discovery.constraints())], &missing("constraints"));
    page.add("Key Facts", [quote(discovery.facts())]);

    let adrs = memory::adr_titles(overlay, context)?;
    let architecture = [
        render_parent_objective(overlay, context)?,
        captioned("Decisions on record", bullet_list(adrs.clone())),
        captioned("Decisions that discovery suggests", quote(discovery.decisions())),
    ];
    let fallback = "No decision is on record, and discovery suggests none.";
    page.add_or("Architectural Context", architecture, fallback);
    let assumptions = quote(discovery.assumptions());
    page.add_or("Assumptions & Risks", [assumptions], &missing("assumptions or risks"));
    page.add("Open Questions", [quote(discovery.questions())]);

    let mut rest = discovery.brief.sections();
    rest.retain(|section| !quoted.contains(&section.text) && section.title != "Date");
    rest.extend(discovery.other_data());
    page.add("The Rest of Discovery", rest.iter().map(|section| Some(section.to_markdown())));

    let references = [
        Some(discovery.brief.reference()),
        (!discovery.data.is_null()).then(|| code_span(discovery.data_path.as_str())),
        Some(memory_reference(context)),
        (!adrs.is_empty()).then(|| adrs.iter().filter_map(|adr| adr.split(':').next()).join(", ")),
    ];
    page.add("References", [bullet_list(references.into_iter().flatten())]);
    Ok(format!("Planning Brief: {}", discovery.title().as_ref().unwrap_or(&context.display_name)))
}

fn render_parent_objective(overlay: &FileOverlay, context: &Context) -> Result<Option<String>> {
    let Some(parent) = context.parent() else { return Ok(None) };
    let plan = Plan::read(overlay, &parent)?;
    let path = code_span(plan.output.path.as_str());
    Ok(captioned(&format!("The objective of the parent, from {path}"), plan.objective()))
}
