//! The planning brief, from discovery.

use anyhow::Result;

use super::{
    super::{
        memory,
        outputs::{Plan, Topic},
        state::Context,
    },
    Outputs,
    page::{self, Page},
};
use crate::{
    actions::Desk,
    reading::passage::Passage,
    text::markup::{code, one_line},
};

/// Gives its title.
pub fn write(page: &mut Page, desk: &Desk, context: &Context, outputs: &Outputs) -> Result<String> {
    let (discovery, brief) = (&outputs.discovery, &outputs.discovery.brief);
    let mut quoted: Vec<Passage> = Vec::new();
    let mut quote = |topic: Topic| {
        quoted.extend(topic.written.clone());
        page::topic(discovery, &topic)
    };
    let lack = |what| page::lack(brief, what);
    let fault = discovery.data_fault.as_ref().map(|fault| {
        let name = code(discovery.data_path.file_name());
        format!("{name} is not valid JSON ({}), so nothing here is from it.", one_line(fault))
    });
    let purpose =
        context.purpose.as_ref().map(|it| format!("**Purpose of this branch:** {}", one_line(it)));
    let opening = || Some(discovery.problem().points().first()?.whole());
    let summary = [quote(discovery.summary()).or_else(opening), purpose, fault];
    page.section("Discovery Summary", summary, &lack("summary"));
    page.section("Problem Statement", [quote(discovery.problem())], &lack("problem"));
    page.section("Goals & Success Criteria", [quote(discovery.goals())], &lack("success criteria"));
    page.extra("Scope", [quote(discovery.scope())]);
    page.section("Key Constraints", [quote(discovery.constraints())], &lack("constraints"));
    page.extra("Key Facts", [quote(discovery.facts())]);

    let adrs = memory::adr_titles(desk, context)?;
    let under = |lead: &str, text: Option<String>| text.map(|text| format!("*{lead}:*\n\n{text}"));
    let architecture = [
        parent_objective(desk, context)?,
        under("Decisions on record", page::bullets(adrs.clone())),
        under("Decisions that discovery suggests", quote(discovery.decisions())),
    ];
    page.section(
        "Architectural Context",
        architecture,
        "No decision is on record, and discovery suggests none.",
    );
    page.section(
        "Assumptions & Risks",
        [quote(discovery.assumptions())],
        &lack("assumptions or risks"),
    );
    page.extra("Open Questions", [quote(discovery.questions())]);

    let is_left = |section: &Passage| {
        !quoted.iter().any(|it| it.text == section.text) && section.title != "Date"
    };
    let rest = brief.sections().into_iter().filter(is_left).chain(discovery.other_data());
    page.extra("The Rest of Discovery", rest.map(|section| Some(section.whole())));

    let data = (!discovery.data.is_null()).then(|| code(discovery.data_path.as_str()));
    let numbers: Vec<_> = adrs.iter().filter_map(|title| title.split(':').next()).collect();
    let numbers = (!numbers.is_empty()).then(|| numbers.join(", "));
    let references =
        [Some(page::reference(brief)), data, Some(page::memory_reference(context)), numbers];
    page.section("References", [page::bullets(references.into_iter().flatten())], "");
    let title = discovery.title().unwrap_or_else(|| context.display_name.clone());
    Ok(format!("Planning Brief: {title}"))
}

fn parent_objective(desk: &Desk, context: &Context) -> Result<Option<String>> {
    let Some(parent) = context.parent() else { return Ok(None) };
    let plan = Plan::read(desk, &parent)?;
    let lead = format!("*The objective of the parent, from {}:*", code(plan.output.path.as_str()));
    Ok(plan.objective().map(|objective| format!("{lead}\n\n{objective}")))
}
