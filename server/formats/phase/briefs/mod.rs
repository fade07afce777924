//! Writes each phase's brief, which quotes the earlier outputs and says what is missing from them.

mod build;
mod design;
mod engineering;
mod page;
mod planning;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};
pub use page::render_queue;
use page::{Page, bullet_list, captioned, memory_reference, spec_summary, task_suffix};

use super::{
    notes,
    outputs::{CONSTRAINTS, Output, Outputs, QUESTIONS, RISKS, Task},
    session::NOTES_FILE,
    stage::Stage,
    state::{Context, Progress},
};
use crate::{
    actions::{ActionContext, FileOverlay},
    git,
    parse::passage::Passage,
    text::{
        markup::one_line,
        path::RepoPath,
        phrase::{collapse_whitespace, pluralize},
        regex,
        secret::redact,
    },
};

impl Outputs {
    fn add_plan_overview(&self, page: &mut Page) {
        let plan = &self.plan.output;
        let title = plan.title().map(|title| format!(", \"{}\",", one_line(&title)));
        let name = plan.code_name() + &title.unwrap_or_default();
        let flagged = pluralize(self.plan.recommendations().map_or(0, |items| items.len()), "item");
        let tasks = pluralize(self.plan.tasks.len(), "task");
        let counts = format!("{name} has {tasks}, and flags {flagged} for design.");
        let summary = plan.quote(&["plan summary", "executive summary", "overview"]);
        let parts = [plan.exists.then_some(counts), summary];
        page.add_or("Plan Summary", parts, &plan.missing("summary"));
        page.add_or("Objective", [self.plan.objective()], &plan.missing("objective"));
    }

    /// Adds three sections from discovery and the plan. Constraints and risks also come from
    /// `specs`, and the scope counts as a constraint.
    fn add_decisions_constraints_and_risks(&self, page: &mut Page, specs: &[&Output]) {
        let (discovery, plan) = (&self.discovery, &self.plan.output);
        let suggested = discovery.quote(&discovery.decisions());
        page.add("Decisions", [suggested, plan.quote(&["decisions"])]);

        let names = [CONSTRAINTS, &["scope", "parent context"]].concat();
        let early = [discovery.constraints(), discovery.scope()].map(|it| discovery.quote(&it));
        let later = chain([&plan], specs).map(|output| output.quote(&names));
        page.add_or("Constraints", chain(early, later), "The outputs state no constraints.");

        let risks = chain(specs, [&plan]).map(|output| output.quote(RISKS));
        let assumptions = discovery.quote(&discovery.assumptions());
        page.add_or("Known Risks", risks.chain([assumptions]), "The outputs state no risks.");
    }

    /// Adds the questions of discovery, the plan and the `specs` that are still open.
    fn add_open_questions(&self, page: &mut Page, specs: &[&Output]) {
        let outputs = chain([&self.plan.output], specs.iter().copied()).collect_vec();
        let render = |name: String, questions, later: &[&Output]| {
            let open = Self::unresolved(questions, later);
            captioned(
                &format!("Still open from {name}"),
                bullet_list(open.iter().map(Passage::to_markdown)),
            )
        };
        let from_discovery =
            render("discovery".to_owned(), self.discovery.questions().points(), &outputs);
        let from_outputs = outputs.iter().enumerate().map(|(index, output)| {
            let mut own = output.find_all(QUESTIONS);
            own.retain(|section| !section.title_matches(&["resolved"]));
            render(
                output.code_name(),
                own.iter().flat_map(Passage::items).collect(),
                &outputs[index + 1..],
            )
        });
        page.add("Open Questions", chain([from_discovery], from_outputs));
    }

    fn add_references(&self, page: &mut Page, context: &Context, specs: &[&Output]) {
        let outputs = chain([&self.plan.output, &self.discovery.brief], specs.iter().copied());
        let lines = outputs.map(Output::reference).chain([memory_reference(context)]);
        page.add("References", [bullet_list(lines)]);
    }

    /// Renders a task with its design specs, description and dependencies.
    fn render_task(&self, task: &Task, context: &Context) -> String {
        let mut text = format!("**{}**", one_line(&task.label()));
        let completed = context.items.iter().filter(|item| item.progress == Progress::Completed);
        let items = completed.filter(|item| item.tasks.contains(&task.number));
        for spec in items.filter_map(|item| self.specs.for_item(item)) {
            text += &format!(" (design spec: {})", spec.code_name());
        }
        let description = task.description().unwrap_or("No description is given.".to_owned());
        text += &format!(": {description}");
        if let Some(dependencies) = task.body.find_text(&["dependencies", "depends on"]) {
            text += &format!("\n- Dependencies: {}", collapse_whitespace(&dependencies));
        }
        text
    }
}

/// Writes the current phase's brief, if it has one, and returns the path. An existing brief that
/// was edited and not committed is kept as a backup, because it could not be recovered otherwise.
pub fn write(
    ctx: &ActionContext,
    overlay: &mut FileOverlay,
    context: &Context,
    outputs: &Outputs,
) -> Result<Option<RepoPath>> {
    let Some(stage) = context.status.stage() else { return Ok(None) };
    let Some(path) = stage.brief_file().map(|name| context.file(name)) else { return Ok(None) };
    let mut page = Page::default();
    let title = match stage {
        Stage::Prompt | Stage::Planning => planning::render(&mut page, overlay, context, outputs)?,
        Stage::Design => design::render(&mut page, context, outputs),
        Stage::Engineering => engineering::render(&mut page, context, outputs),
        Stage::Build => build::render(&mut page, context, outputs),
    };
    let notes = overlay.read(&context.file(NOTES_FILE))?;
    let without_title = |text: String| regex!(r"\A# .*").replace(&text, "").into_owned();
    page.add("Session History", [notes.map(without_title)]);
    let (title, description) = (one_line(&title), one_line(&context.description()));
    let header = format!("# {title}\n\n**Date:** {}\n**Context:** {description}\n", ctx.now.date());
    ensure!(!overlay.is_symlink(&path), "cannot write {path}: it is a symbolic link");
    let repo = &ctx.workspace.repo;
    let is_committed = repo.history.is_some()
        && repo.work_tree.listing.get(&path).is_some()
        && !repo.is_uncommitted(&path);
    if overlay.read(&path)?.is_some_and(|old| !is_committed && !is_unedited(&old)) {
        let backup = overlay.move_to_backup(&path, "old");
        let name = path.file_name();
        ctx.note(format!("the previous {name} had uncommitted edits, so it is kept as {backup}"));
    }
    let text = notes::add_all(overlay, context, &path, header + &page.text)?;
    let text = redact(&text).into_owned();
    overlay.write(&path, format!("{text}\n<!-- handoff {} -->\n", git::digest(&text)))?;
    Ok(Some(path))
}

/// Returns whether a brief still matches the digest in its last line.
fn is_unedited(brief: &str) -> bool {
    let found = regex!(r"(?s)^(.*)<!-- handoff ([0-9a-f]+) -->\s*$").captures(brief);
    found.is_some_and(|found| git::digest(&found[1]) == found[2])
}
