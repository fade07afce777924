//! What the memory keeps of each phase's output.

use anyhow::Result;

use super::{
    super::outputs::{CONSTRAINTS, Discovery, Output, Plan, Report, Spec, Topic},
    book::{Decision, Issue, Memory},
};
use crate::{
    actions::prose::joined,
    reading::passage::Passage,
    text::{
        path::RepoPath,
        phrase::{counted, unwrapped},
        regex,
    },
};

/// A longer choice is no title.
const SHORT: usize = 60;

fn title_of(point: &Passage) -> String {
    if point.title.is_empty() {
        unwrapped(point.text.split("\n\n").next().unwrap_or_default())
    } else {
        point.title.clone()
    }
}

/// A row, or a titled point. `None` for one that is still open.
fn decision(point: &Passage, status: &str) -> Option<Decision> {
    let status = point.field(&["status"]).unwrap_or(status.to_owned());
    let choices = ["choice", "recommendation", "answer", "resolution", "decision"];
    let chosen = choices
        .iter()
        .filter_map(|name| point.field(&[name]))
        .find(|it| it.trim_matches('*') != point.title);
    let text = chosen
        .or(Some(point.text.clone()).filter(|it| !it.is_empty()))
        .unwrap_or(point.title.clone());
    let is_open =
        regex!(r"(?i)^\W*(?:open|deferred|undecided|tbd|design required)\b").is_match(&status);
    let topic = title_of(point);
    (!is_open).then(|| Decision {
        choice: Some(text.clone())
            .filter(|it| it.len() <= SHORT && !it.contains('\n') && *it != topic),
        context: point.field(&["rationale", "context", "reason", "why"]),
        consequences: point.field(&["consequences", "trade offs", "impact"]),
        is_design: false,
        topic,
        status,
        text,
    })
}

fn constraints(memory: &mut Memory, title: &str, output: &Output) -> Result<()> {
    output.points(CONSTRAINTS).iter().try_for_each(|point| memory.fact("Constraints", title, point))
}

pub fn from_discovery(memory: &mut Memory, title: &str, discovery: &Discovery) -> Result<()> {
    let sourced = |topic: Topic| {
        let written = topic
            .written
            .iter()
            .flat_map(Passage::points)
            .map(|it| (it, discovery.brief.path.clone()));
        let added = topic.added.iter().map(|point| (point.clone(), discovery.data_path.clone()));
        written.chain(added).collect::<Vec<(Passage, RepoPath)>>()
    };
    for (name, topic) in [("Summary", discovery.summary()), ("Problem", discovery.problem())] {
        topic.points().first().map(|point| memory.fact(title, name, point)).transpose()?;
    }
    for point in discovery.facts().points() {
        let own = point.field(&["fact"]).map(|fact| Passage::new("", &fact));
        let category = point.field(&["category"]).unwrap_or(title.to_owned());
        memory.fact(&category, "Fact", own.as_ref().unwrap_or(&point))?;
    }
    for point in discovery.constraints().points() {
        memory.fact("Constraints", title, &point)?;
    }
    for (point, source) in sourced(discovery.decisions()) {
        decision(&point, "Proposed")
            .map(|it| memory.decision(&it, "Discovery", &source))
            .transpose()?;
    }
    // The data words the brief's questions anew, and one entry for each is enough.
    let mut questions = discovery.questions();
    let titles: Vec<_> =
        questions.written.iter().flat_map(Passage::points).map(|it| it.title).collect();
    let is_titled = |point: &Passage, title| point.text.starts_with(&format!("{title}:"));
    questions.added.retain(|point| !titles.iter().any(|title| is_titled(point, title)));
    sourced(questions).iter().try_for_each(|(point, source)| {
        let issue = Issue {
            series: "FOLLOWUP",
            title: title_of(point),
            status: "Open",
            description: point.whole(),
        };
        memory.issue(&issue, source)
    })
}

pub fn from_plan(memory: &mut Memory, title: &str, plan: &Plan) -> Result<()> {
    let output = &plan.output;
    if !output.is_there {
        return Ok(());
    }
    let own = plan
        .decisions()
        .into_iter()
        .filter(|it| !regex!(r"(?i)inherited|open|pending|deferred").is_match(&it.title));
    for point in own.flat_map(|passage| passage.points()) {
        let new = decision(&point, "Accepted")
            .filter(|it| !it.status.to_lowercase().contains("inherited"));
        new.map(|it| memory.decision(&it, "Planning", &output.path)).transpose()?;
    }
    constraints(memory, title, output)?;
    // Only the author can say that a constraint is architectural, by calling it so.
    let is_architectural = |passage: &Passage| passage.title.to_lowercase().contains("architectur");
    for passage in output.all(CONSTRAINTS) {
        for point in
            passage.points().iter().filter(|it| is_architectural(&passage) || is_architectural(it))
        {
            decision(point, "Accepted")
                .map(|it| memory.decision(&it, "Planning", &output.path))
                .transpose()?;
        }
    }
    let tasks = format!("The plan has {}.", counted(plan.tasks.len(), "task"));
    let description = joined([Some(tasks), plan.objective()]).unwrap_or_default();
    let title = format!("Planning for {title}");
    memory.issue(&Issue { series: "PLAN", title, status: "Completed", description }, &output.path)
}

/// A spec is one design, so its decisions are one ADR.
pub fn from_spec(memory: &mut Memory, spec: &Spec) -> Result<()> {
    let (title, source) = (spec.title(), &spec.0.path);
    if let Some(text) = joined(spec.decisions().into_iter().map(|passage| Some(passage.text))) {
        let decision = Decision {
            topic: title.clone(),
            choice: None,
            is_design: true,
            status: spec
                .0
                .body
                .field(&["status"])
                .filter(|it| it.len() <= SHORT)
                .unwrap_or("Accepted".to_owned()),
            context: spec.purpose(),
            consequences: spec.0.body.field(&["consequences", "trade offs"]),
            text,
        };
        memory.decision(&decision, "Design", source)?;
    }
    spec.purpose().map(|it| memory.fact(&title, "Purpose", &Passage::new("", &it))).transpose()?;
    for point in spec.0.points(CONSTRAINTS) {
        memory.fact(&title, "Constraint", &point)?;
    }
    let description = spec.purpose().unwrap_or("The spec states no purpose.".to_owned());
    let title = format!("Design of {title}");
    memory.issue(&Issue { series: "DESIGN", title, status: "Completed", description }, source)
}

pub fn from_code_specs(memory: &mut Memory, title: &str, code_specs: &Output) -> Result<()> {
    for point in code_specs.points(&["questions resolved", "decisions"]) {
        decision(&point, "Accepted")
            .map(|it| memory.decision(&it, "Engineering", &code_specs.path))
            .transpose()?;
    }
    for point in code_specs.points(&["cross cutting"]) {
        memory.fact("Implementation Approach", title, &point)?;
    }
    constraints(memory, title, code_specs)
}

pub fn from_build(memory: &mut Memory, title: &str, Report(report): &Report) -> Result<()> {
    for point in report.points(&["issues", "bugs"]) {
        let solution = point.field(&["resolution", "solution", "fix"]);
        let whole = point.whole().replacen("**", "", if point.title.is_empty() { 0 } else { 2 });
        let arrow = regex!(r" (?:→|->) ").find(&whole).filter(|_| solution.is_none());
        let (issue, rest) = match (arrow, regex!(r" — |\n").find(&whole)) {
            (None, _) if !point.title.is_empty() => (&*point.title, &*point.text),
            (Some(at), _) | (None, Some(at)) => (&whole[..at.start()], &whole[at.end()..]),
            (None, None) => (&*whole, ""),
        };
        // A point may be titled "Issue", with the issue as its text.
        let is_label = regex!(r"(?i)^(?:issue|bug|problem|[0-9#]+)\W*[0-9]*$").is_match(issue);
        let stated = point.field(&["issue", "problem", "description"]);
        let issue = if is_label {
            stated.as_deref().or(rest.lines().next()).unwrap_or(issue)
        } else {
            issue
        };
        let (cause, prevention) =
            (point.field(&["root cause", "cause"]), point.field(&["prevention"]));
        let parts = [
            ("Issue", Some(stated.as_deref().unwrap_or(issue))),
            ("Root Cause", cause.as_deref()),
            (
                "Solution",
                solution.as_deref().or(Some(rest).filter(|it| !it.is_empty() && *it != issue)),
            ),
            ("Prevention", prevention.as_deref()),
        ];
        memory.bug(issue, parts, &report.path)?;
    }
    for (category, heading) in
        [("Lessons Learned", "lessons"), ("Deviations from Specs", "deviations")]
    {
        report
            .points(&[heading])
            .iter()
            .try_for_each(|point| memory.fact(category, title, point))?;
    }
    let done =
        ["tasks completed", "verification"].map(|name| Some(report.body.part(&[name])?.whole()));
    let stated = report
        .body
        .field(&["status"])
        .filter(|it| it.len() <= SHORT && !it.eq_ignore_ascii_case("success"));
    let absent =
        if report.is_there { "The report lists no tasks." } else { "There is no build report." };
    let issue = Issue {
        series: "BUILD",
        title: format!("Build of {title}"),
        status: stated.as_deref().unwrap_or("Completed"),
        description: joined(done).unwrap_or(absent.to_owned()),
    };
    memory.issue(&issue, &report.path)
}
