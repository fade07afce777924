//! The planning brief, from discovery.

use anyhow::Result;

use super::{
    Outputs,
    page::{self, Page},
};
use crate::{
    actions::FileOverlay,
    formats::phase::{
        memory,
        outputs::{Plan, Topic},
        state::Context,
    },
    parse::passage::Passage,
    text::markup::{code_span, one_line},
};

/// Gives its title.
pub fn render(
    page: &mut Page,
    overlay: &FileOverlay,
    context: &Context,
    outputs: &Outputs,
) -> Result<String> {
    let (discovery, brief) = (&outputs.discovery, &outputs.discovery.brief);
    let mut quoted: Vec<Passage> = Vec::new();
    let mut quote = |topic: Topic| {
        quoted.extend(topic.in_brief.clone());
        page::render_topic(discovery, &topic)
    };
    let lack = |what| page::missing_note(brief, what);
    let fault = discovery.data_error.as_ref().map(|fault| {
        let name = code_span(discovery.data_path.file_name());
        format!("{name} is not valid JSON ({}), so nothing here is from it.", one_line(fault))
    });
    let purpose =
        context.purpose.as_ref().map(|it| format!("**Purpose of this branch:** {}", one_line(it)));
    let opening = || Some(discovery.problem().points().first()?.to_markdown());
    let summary = [quote(discovery.summary()).or_else(opening), purpose, fault];
    page.add_section("Discovery Summary", summary, &lack("summary"));
    page.add_section("Problem Statement", [quote(discovery.problem())], &lack("problem"));
    page.add_section(
        "Goals & Success Criteria",
        [quote(discovery.goals())],
        &lack("success criteria"),
    );
    page.add_optional("Scope", [quote(discovery.scope())]);
    page.add_section("Key Constraints", [quote(discovery.constraints())], &lack("constraints"));
    page.add_optional("Key Facts", [quote(discovery.facts())]);

    let adrs = memory::adr_titles(overlay, context)?;
    let under = |lead: &str, text: Option<String>| text.map(|text| format!("*{lead}:*\n\n{text}"));
    let architecture = [
        render_parent_objective(overlay, context)?,
        under("Decisions on record", page::bullet_list(adrs.clone())),
        under("Decisions that discovery suggests", quote(discovery.decisions())),
    ];
    page.add_section(
        "Architectural Context",
        architecture,
        "No decision is on record, and discovery suggests none.",
    );
    page.add_section(
        "Assumptions & Risks",
        [quote(discovery.assumptions())],
        &lack("assumptions or risks"),
    );
    page.add_optional("Open Questions", [quote(discovery.questions())]);

    let is_left = |section: &Passage| {
        !quoted.iter().any(|it| it.text == section.text) && section.title != "Date"
    };
    let rest = brief.sections().into_iter().filter(is_left).chain(discovery.other_data());
    page.add_optional("The Rest of Discovery", rest.map(|section| Some(section.to_markdown())));

    let data = (!discovery.data.is_null()).then(|| code_span(discovery.data_path.as_str()));
    let numbers: Vec<_> = adrs.iter().filter_map(|title| title.split(':').next()).collect();
    let numbers = (!numbers.is_empty()).then(|| numbers.join(", "));
    let references =
        [Some(page::render_reference(brief)), data, Some(page::memory_reference(context)), numbers];
    page.add_section("References", [page::bullet_list(references.into_iter().flatten())], "");
    let title = discovery.title().unwrap_or_else(|| context.display_name.clone());
    Ok(format!("Planning Brief: {title}"))
}

fn render_parent_objective(overlay: &FileOverlay, context: &Context) -> Result<Option<String>> {
    let Some(parent) = context.parent() else { return Ok(None) };
    let plan = Plan::read(overlay, &parent)?;
    let lead =
        format!("*The objective of the parent, from {}:*", code_span(plan.output.path.as_str()));
    Ok(plan.objective().map(|objective| format!("{lead}\n\n{objective}")))
}
