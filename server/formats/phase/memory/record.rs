//! Chooses what to add to the memory from each phase's output.

use anyhow::Result;

use super::writer::{Bug, Decision, Issue, MemoryWriter};
use crate::{
    actions::prose::join_paragraphs,
    formats::phase::{
        outputs::{BuildReport, CONSTRAINTS, Discovery, Output, Plan, Spec, Specs},
        state::Context,
    },
    parse::passage::Passage,
    text::{
        phrase::{collapse_whitespace, pluralize},
        regex,
    },
};

/// The length limit for a choice that goes into a title, and for a status.
const MAX_TITLE_LEN: usize = 60;

/// Returns the point's title, or its first paragraph if it has no title.
fn point_title(point: &Passage) -> String {
    if point.title.is_empty() {
        collapse_whitespace(point.text.split("\n\n").next().unwrap_or_default())
    } else {
        point.title.clone()
    }
}

/// Parses a table row or list item as a decision. Returns `None` if the decision is still open.
fn parse_decision(point: &Passage, default_status: &str) -> Option<Decision> {
    let status = point.find_text(&["status"]).unwrap_or(default_status.to_owned());
    if regex!(r"(?i)^\W*(?:open|deferred|undecided|tbd|design required)\b").is_match(&status) {
        return None;
    }
    let text = ["choice", "recommendation", "answer", "resolution", "decision"]
        .iter()
        .filter_map(|name| point.find_text(&[name]))
        .find(|text| text.trim_matches('*') != point.title)
        .unwrap_or_else(|| if point.text.is_empty() { &point.title } else { &point.text }.clone());
    let topic = point_title(point);
    let fits_title = text.len() <= MAX_TITLE_LEN && !text.contains('\n') && text != topic;
    Some(Decision {
        choice: fits_title.then(|| text.clone()),
        context: point.find_text(&["rationale", "context", "reason", "why"]),
        consequences: point.find_text(&["consequences", "trade offs", "impact"]),
        is_spec: false,
        topic,
        status,
        text,
    })
}

/// Returns the text of an output's Status field or section, unless it is too long to be a status.
fn short_status(output: &Output) -> Option<String> {
    output.body.find_text(&["status"]).filter(|status| status.len() <= MAX_TITLE_LEN)
}

pub fn record_discovery(
    memory: &mut MemoryWriter,
    title: &str,
    discovery: &Discovery,
) -> Result<()> {
    let title = &discovery.title().unwrap_or(title.to_owned());
    for (name, topic) in [("Summary", discovery.summary()), ("Problem", discovery.problem())] {
        memory.add_facts(title, Some(name), topic.points().first())?;
    }
    for point in discovery.facts().points() {
        let category = point.find_text(&["category"]).unwrap_or(title.to_owned());
        let fact = point.find_text(&["fact"]).map_or(point, |fact| Passage::new("", &fact));
        memory.add_facts(&category, None, [&fact])?;
    }
    memory.add_facts("Constraints", None, &discovery.constraints().points())?;
    for (point, source) in discovery.points_with_sources(discovery.decisions()) {
        memory.add_decisions(parse_decision(&point, "Proposed"), "Discovery", source)?;
    }
    // The JSON file repeats the brief's questions in other words. Record each question only once.
    let mut questions = discovery.questions();
    for point in questions.in_brief.iter().flat_map(Passage::items) {
        questions.in_json.retain(|copy| !copy.text.starts_with(&format!("{}:", point.title)));
    }
    for (point, source) in discovery.points_with_sources(questions) {
        let (title, description) = (point_title(&point), point.to_markdown());
        memory
            .add_issue(Issue { series: "FOLLOWUP", title, status: "Open", description }, source)?;
    }
    Ok(())
}

/// Returns whether a section with this title holds decisions that the plan itself has settled.
fn is_settled_section(title: &str) -> bool {
    !regex!(r"(?i)(?:\b|_)(?:inherited|open|reopened|pending|deferred)(?:\b|_)").is_match(title)
}

pub fn record_plan(memory: &mut MemoryWriter, title: &str, plan: &Plan) -> Result<()> {
    let (output, source) = (&plan.output, &plan.output.path);
    if !output.exists {
        return Ok(());
    }
    let sections = output.find_all(&["decisions"]);
    let decisions = sections
        .iter()
        .filter(|section| is_settled_section(&section.title))
        .flat_map(Passage::items)
        .filter_map(|point| parse_decision(&point, "Accepted"))
        .filter(|decision| !decision.status.to_lowercase().contains("inherited"));
    memory.add_decisions(decisions, "Planning", source)?;
    memory.add_facts("Constraints", None, &output.find_points(CONSTRAINTS))?;
    // A constraint becomes an ADR only if its author calls it architectural.
    let is_architectural = |passage: &Passage| passage.title.to_lowercase().contains("architectur");
    for section in output.find_all(CONSTRAINTS) {
        for point in section.items() {
            if is_architectural(&section) || is_architectural(&point) {
                memory.add_decisions(parse_decision(&point, "Accepted"), "Planning", source)?;
            }
        }
    }
    let tasks = format!("The plan has {}.", pluralize(plan.tasks.len(), "task"));
    let description = join_paragraphs([Some(tasks), plan.objective()]).unwrap_or_default();
    let title = format!("Planning for {title}");
    memory.add_issue(Issue { series: "PLAN", title, status: "Completed", description }, source)
}

/// Records the finished design specs. `old` and `new` are the context before and after advancing.
pub fn record_specs(
    memory: &mut MemoryWriter,
    specs: &Specs,
    old: &Context,
    new: &Context,
) -> Result<()> {
    let mut earlier_items = old.items.clone();
    earlier_items.retain(|item| Some(&item.name) != old.current_item.as_ref());
    let finished: Vec<_> = if new.is_designing() {
        specs.completed(&new.items).collect()
    } else {
        specs.accepted(&new.items).collect()
    };
    for spec in finished {
        // Another tool may have recorded the spec of an earlier design item in different words, so
        // a heading with the words of that spec's title counts as a record of it.
        let is_earlier = specs.completed(&earlier_items).any(|it| it.path == spec.path);
        if !(is_earlier && memory.has_heading_for(&spec.title())?) {
            let item = new
                .items
                .iter()
                .find(|item| specs.for_item(item).is_some_and(|it| it.path == spec.path));
            record_spec(
                memory,
                spec,
                item.map_or_else(|| spec.title(), |it| it.display_name.clone()),
            )?;
        }
    }
    Ok(())
}

/// Records a design spec. A spec is one design, so all its decisions go into one ADR.
fn record_spec(memory: &mut MemoryWriter, spec: &Spec, title: String) -> Result<()> {
    let (purpose, source) = (spec.purpose(), &spec.path);
    let texts = spec.find_all(&["decisions"]).into_iter().map(|passage| Some(passage.text));
    let decision = join_paragraphs(texts).map(|text| Decision {
        topic: title.clone(),
        choice: None,
        is_spec: true,
        status: short_status(spec).unwrap_or("Accepted".to_owned()),
        context: purpose.clone(),
        consequences: spec.body.find_text(&["consequences", "trade offs"]),
        text,
    });
    memory.add_decisions(decision, "Design", source)?;
    memory.add_facts(
        &title,
        Some("Purpose"),
        &purpose.as_ref().map(|text| Passage::new("", text)),
    )?;
    memory.add_facts(&title, Some("Constraint"), &spec.find_points(CONSTRAINTS))?;
    let description = purpose.unwrap_or("The spec states no purpose.".to_owned());
    let title = format!("Design of {title}");
    memory.add_issue(Issue { series: "DESIGN", title, status: "Completed", description }, source)
}

pub fn record_code_specs(memory: &mut MemoryWriter, specs: &Output) -> Result<()> {
    let points = specs.find_points(&["questions resolved", "decisions"]);
    let decisions = points.iter().filter_map(|point| parse_decision(point, "Accepted"));
    memory.add_decisions(decisions, "Engineering", &specs.path)?;
    memory.add_facts("Implementation Approach", None, &specs.find_points(&["cross cutting"]))?;
    memory.add_facts("Constraints", None, &specs.find_points(CONSTRAINTS))
}

pub fn record_build(memory: &mut MemoryWriter, title: &str, report: &BuildReport) -> Result<()> {
    let unfinished = report.tasks().iter().filter(|(_, is_done)| !is_done).count();
    let BuildReport(report) = report;
    for point in report.find_points(&["issues", "bugs"]) {
        memory.add_bug(&parse_bug(&point), &report.path)?;
    }
    memory.add_facts("Lessons Learned", None, &report.find_points(&["lessons"]))?;
    memory.add_facts("Deviations from Specs", None, &report.find_points(&["deviations"]))?;

    let status = short_status(report).filter(|status| !status.eq_ignore_ascii_case("success"));
    let is_qualified = status
        .as_ref()
        .is_some_and(|it| !regex!(r"(?i)^\W*(?:complete|done|success|pass)").is_match(it));
    let incomplete = format!("Incomplete: {} not done", pluralize(unfinished, "task"));
    let status = if unfinished > 0 && !is_qualified {
        &incomplete
    } else {
        status.as_deref().unwrap_or("Completed")
    };
    let results = ["tasks completed", "verification"]
        .map(|name| Some(report.body.find_part(&[name])?.to_markdown()));
    let fallback =
        if report.exists { "The report lists no tasks." } else { "There is no build report." };
    let description = join_paragraphs(results).unwrap_or(fallback.to_owned());
    let title = format!("Build of {title}");
    memory.add_issue(Issue { series: "BUILD", title, status, description }, &report.path)
}

/// Parses a bug that has labelled fields, or that is written as "problem → solution".
fn parse_bug(point: &Passage) -> Bug {
    let description = point.find_text(&["issue", "problem", "description"]);
    let solution = point.find_text(&["resolution", "solution", "fix"]);
    let text = point.to_markdown().replacen("**", "", if point.title.is_empty() { 0 } else { 2 });
    let arrow = if solution.is_none() { regex!(r" (?:→|->) ").find(&text) } else { None };
    let (mut title, rest) = match (arrow, regex!(r" — |\n").find(&text)) {
        (None, _) if !point.title.is_empty() => (&*point.title, &*point.text),
        (Some(at), _) | (None, Some(at)) => (&text[..at.start()], &text[at.end()..]),
        (None, None) => (&*text, ""),
    };
    // A title such as "Issue 2" is only a label, and the text after it names the bug.
    if regex!(r"(?i)^(?:issue|bug|problem|[0-9#]+)\W*[0-9]*$").is_match(title) {
        title = description.as_deref().or(rest.lines().next()).unwrap_or(title);
    }
    Bug {
        title: title.to_owned(),
        solution: solution.or_else(|| (!rest.is_empty() && rest != title).then(|| rest.to_owned())),
        description,
        cause: point.find_text(&["root cause", "cause"]),
        prevention: point.find_text(&["prevention"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_mark_a_section_as_unsettled() {
        assert!(
            is_settled_section("OpenAPI Decisions") && is_settled_section("Spending Decisions")
        );
        assert!(
            !is_settled_section("Open Decisions") && !is_settled_section("Decisions (pending)")
        );
    }
}
