//! What the memory keeps of each phase's output.

use anyhow::Result;

use super::writer::{Decision, Issue, MemoryWriter};
use crate::{
    actions::prose::join_paragraphs,
    formats::phase::outputs::{BuildReport, CONSTRAINTS, Discovery, Output, Plan, Spec, Topic},
    parse::passage::Passage,
    text::{
        path::RepoPath,
        phrase::{collapse_whitespace, pluralize},
        regex,
    },
};

/// A longer choice is no title.
const MAX_TITLE_LEN: usize = 60;

fn point_title(point: &Passage) -> String {
    if point.title.is_empty() {
        collapse_whitespace(point.text.split("\n\n").next().unwrap_or_default())
    } else {
        point.title.clone()
    }
}

/// A row, or a titled point. `None` for one that is still open.
fn parse_decision(point: &Passage, status: &str) -> Option<Decision> {
    let status = point.find_text(&["status"]).unwrap_or(status.to_owned());
    let choices = ["choice", "recommendation", "answer", "resolution", "decision"];
    let chosen = choices
        .iter()
        .filter_map(|name| point.find_text(&[name]))
        .find(|it| it.trim_matches('*') != point.title);
    let text = chosen
        .or(Some(point.text.clone()).filter(|it| !it.is_empty()))
        .unwrap_or(point.title.clone());
    let is_open =
        regex!(r"(?i)^\W*(?:open|deferred|undecided|tbd|design required)\b").is_match(&status);
    let topic = point_title(point);
    (!is_open).then(|| Decision {
        choice: Some(text.clone())
            .filter(|it| it.len() <= MAX_TITLE_LEN && !it.contains('\n') && *it != topic),
        context: point.find_text(&["rationale", "context", "reason", "why"]),
        consequences: point.find_text(&["consequences", "trade offs", "impact"]),
        is_spec: false,
        topic,
        status,
        text,
    })
}

fn record_constraints(memory: &mut MemoryWriter, title: &str, output: &Output) -> Result<()> {
    output
        .find_points(CONSTRAINTS)
        .iter()
        .try_for_each(|point| memory.add_fact("Constraints", title, point))
}

pub fn record_discovery(
    memory: &mut MemoryWriter,
    title: &str,
    discovery: &Discovery,
) -> Result<()> {
    let sourced = |topic: Topic| {
        let written = topic
            .in_brief
            .iter()
            .flat_map(Passage::items)
            .map(|it| (it, discovery.brief.path.clone()));
        let added = topic.in_json.iter().map(|point| (point.clone(), discovery.data_path.clone()));
        written.chain(added).collect::<Vec<(Passage, RepoPath)>>()
    };
    for (name, topic) in [("Summary", discovery.summary()), ("Problem", discovery.problem())] {
        topic.points().first().map(|point| memory.add_fact(title, name, point)).transpose()?;
    }
    for point in discovery.facts().points() {
        let own = point.find_text(&["fact"]).map(|fact| Passage::new("", &fact));
        let category = point.find_text(&["category"]).unwrap_or(title.to_owned());
        memory.add_fact(&category, "Fact", own.as_ref().unwrap_or(&point))?;
    }
    for point in discovery.constraints().points() {
        memory.add_fact("Constraints", title, &point)?;
    }
    for (point, source) in sourced(discovery.decisions()) {
        parse_decision(&point, "Proposed")
            .map(|it| memory.add_decision(&it, "Discovery", &source))
            .transpose()?;
    }
    // The data words the brief's questions anew, and one entry for each is enough.
    let mut questions = discovery.questions();
    let titles: Vec<_> =
        questions.in_brief.iter().flat_map(Passage::items).map(|it| it.title).collect();
    let is_titled = |point: &Passage, title| point.text.starts_with(&format!("{title}:"));
    questions.in_json.retain(|point| !titles.iter().any(|title| is_titled(point, title)));
    sourced(questions).iter().try_for_each(|(point, source)| {
        let issue = Issue {
            id_prefix: "FOLLOWUP",
            title: point_title(point),
            status: "Open",
            description: point.to_markdown(),
        };
        memory.add_issue(&issue, source)
    })
}

pub fn record_plan(memory: &mut MemoryWriter, title: &str, plan: &Plan) -> Result<()> {
    let output = &plan.output;
    if !output.exists {
        return Ok(());
    }
    let own = plan
        .decisions()
        .into_iter()
        .filter(|it| !regex!(r"(?i)inherited|open|pending|deferred").is_match(&it.title));
    for point in own.flat_map(|passage| passage.items()) {
        let new = parse_decision(&point, "Accepted")
            .filter(|it| !it.status.to_lowercase().contains("inherited"));
        new.map(|it| memory.add_decision(&it, "Planning", &output.path)).transpose()?;
    }
    record_constraints(memory, title, output)?;
    // Only the author can say that a constraint is architectural, by calling it so.
    let is_architectural = |passage: &Passage| passage.title.to_lowercase().contains("architectur");
    for passage in output.find_all(CONSTRAINTS) {
        for point in
            passage.items().iter().filter(|it| is_architectural(&passage) || is_architectural(it))
        {
            parse_decision(point, "Accepted")
                .map(|it| memory.add_decision(&it, "Planning", &output.path))
                .transpose()?;
        }
    }
    let tasks = format!("The plan has {}.", pluralize(plan.tasks.len(), "task"));
    let description = join_paragraphs([Some(tasks), plan.objective()]).unwrap_or_default();
    let title = format!("Planning for {title}");
    memory.add_issue(
        &Issue { id_prefix: "PLAN", title, status: "Completed", description },
        &output.path,
    )
}

/// A spec is one design, so its decisions are one ADR.
pub fn record_spec(memory: &mut MemoryWriter, spec: &Spec) -> Result<()> {
    let (title, source) = (spec.title(), &spec.0.path);
    if let Some(text) =
        join_paragraphs(spec.decisions().into_iter().map(|passage| Some(passage.text)))
    {
        let decision = Decision {
            topic: title.clone(),
            choice: None,
            is_spec: true,
            status: spec
                .0
                .body
                .find_text(&["status"])
                .filter(|it| it.len() <= MAX_TITLE_LEN)
                .unwrap_or("Accepted".to_owned()),
            context: spec.purpose(),
            consequences: spec.0.body.find_text(&["consequences", "trade offs"]),
            text,
        };
        memory.add_decision(&decision, "Design", source)?;
    }
    spec.purpose()
        .map(|it| memory.add_fact(&title, "Purpose", &Passage::new("", &it)))
        .transpose()?;
    for point in spec.0.find_points(CONSTRAINTS) {
        memory.add_fact(&title, "Constraint", &point)?;
    }
    let description = spec.purpose().unwrap_or("The spec states no purpose.".to_owned());
    let title = format!("Design of {title}");
    memory
        .add_issue(&Issue { id_prefix: "DESIGN", title, status: "Completed", description }, source)
}

pub fn record_code_specs(
    memory: &mut MemoryWriter,
    title: &str,
    code_specs: &Output,
) -> Result<()> {
    for point in code_specs.find_points(&["questions resolved", "decisions"]) {
        parse_decision(&point, "Accepted")
            .map(|it| memory.add_decision(&it, "Engineering", &code_specs.path))
            .transpose()?;
    }
    for point in code_specs.find_points(&["cross cutting"]) {
        memory.add_fact("Implementation Approach", title, &point)?;
    }
    record_constraints(memory, title, code_specs)
}

pub fn record_build(
    memory: &mut MemoryWriter,
    title: &str,
    BuildReport(report): &BuildReport,
) -> Result<()> {
    for point in report.find_points(&["issues", "bugs"]) {
        let solution = point.find_text(&["resolution", "solution", "fix"]);
        let whole =
            point.to_markdown().replacen("**", "", if point.title.is_empty() { 0 } else { 2 });
        let arrow = regex!(r" (?:→|->) ").find(&whole).filter(|_| solution.is_none());
        let (issue, rest) = match (arrow, regex!(r" — |\n").find(&whole)) {
            (None, _) if !point.title.is_empty() => (&*point.title, &*point.text),
            (Some(at), _) | (None, Some(at)) => (&whole[..at.start()], &whole[at.end()..]),
            (None, None) => (&*whole, ""),
        };
        // A point may be titled "Issue", with the issue as its text.
        let is_label = regex!(r"(?i)^(?:issue|bug|problem|[0-9#]+)\W*[0-9]*$").is_match(issue);
        let stated = point.find_text(&["issue", "problem", "description"]);
        let issue = if is_label {
            stated.as_deref().or(rest.lines().next()).unwrap_or(issue)
        } else {
            issue
        };
        let (cause, prevention) =
            (point.find_text(&["root cause", "cause"]), point.find_text(&["prevention"]));
        let parts = [
            ("Issue", Some(stated.as_deref().unwrap_or(issue))),
            ("Root Cause", cause.as_deref()),
            (
                "Solution",
                solution.as_deref().or(Some(rest).filter(|it| !it.is_empty() && *it != issue)),
            ),
            ("Prevention", prevention.as_deref()),
        ];
        memory.add_bug(issue, parts, &report.path)?;
    }
    for (category, heading) in
        [("Lessons Learned", "lessons"), ("Deviations from Specs", "deviations")]
    {
        report
            .find_points(&[heading])
            .iter()
            .try_for_each(|point| memory.add_fact(category, title, point))?;
    }
    let done = ["tasks completed", "verification"]
        .map(|name| Some(report.body.find_part(&[name])?.to_markdown()));
    let stated = report
        .body
        .find_text(&["status"])
        .filter(|it| it.len() <= MAX_TITLE_LEN && !it.eq_ignore_ascii_case("success"));
    let absent =
        if report.exists { "The report lists no tasks." } else { "There is no build report." };
    let issue = Issue {
        id_prefix: "BUILD",
        title: format!("Build of {title}"),
        status: stated.as_deref().unwrap_or("Completed"),
        description: join_paragraphs(done).unwrap_or(absent.to_owned()),
    };
    memory.add_issue(&issue, &report.path)
}
