//! The brief that each phase starts from. It quotes and arranges the outputs, and says what they
//! lack.

mod build;
mod design;
mod engineering;
mod page;
mod planning;

use anyhow::{Result, ensure};

use self::page::Page;
pub use self::page::queue;
use super::{
    outputs::{CONSTRAINTS, Discovery, Output, Plan, RISKS, Specs},
    stage::{CODE_SPECS, Stage},
    state::Context,
};
use crate::{
    actions::{Desk, Situation},
    repo,
    text::{
        markup::{code, one_line},
        path::RepoPath,
        phrase::counted,
        regex,
        secret::redacted,
    },
};

/// All that a context's workers have written so far.
pub struct Outputs {
    pub discovery: Discovery,
    pub plan: Plan,
    pub specs: Specs,
    pub code_specs: Output,
}

impl Outputs {
    pub fn read(desk: &Desk, context: &Context) -> Result<Self> {
        Ok(Self {
            discovery: Discovery::read(desk, context)?,
            plan: Plan::read(desk, context)?,
            specs: Specs::read(desk, context)?,
            code_specs: Output::read(desk, context.file(CODE_SPECS))?,
        })
    }

    pub fn title(&self, context: &Context) -> String {
        let stated = self.plan.output.title().or_else(|| self.discovery.title());
        stated.unwrap_or_else(|| context.display_name.clone())
    }

    fn objective(&self, page: &mut Page) {
        page.section(
            "Objective",
            [self.plan.objective()],
            &page::lack(&self.plan.output, "objective"),
        );
    }

    fn plan_summary(&self, page: &mut Page) {
        let plan = &self.plan.output;
        let called =
            plan.title().map_or(String::new(), |title| format!(", \"{}\",", one_line(&title)));
        let flagged = counted(self.plan.recommendations().map_or(0, |items| items.len()), "item");
        let tasks = counted(self.plan.tasks.len(), "task");
        let has =
            format!("{}{called} has {tasks}, and flags {flagged} for design.", code(plan.name()));
        let own = plan.all(&["plan summary", "executive summary", "overview"]);
        let parts = [plan.is_there.then_some(has), page::quotes(plan, &own)];
        page.section("Plan Summary", parts, &page::lack(plan, "summary"));
    }

    fn decisions(&self, page: &mut Page) {
        let discovered = page::sourced_topic(&self.discovery, &self.discovery.decisions());
        page.extra(
            "Decisions",
            [discovered, page::quotes(&self.plan.output, &self.plan.decisions())],
        );
    }

    /// Those of discovery and the plan, and of the `later` outputs. What is out of scope is one.
    fn constraints(&self, page: &mut Page, later: &[&Output]) {
        let (discovery, names) =
            (&self.discovery, [CONSTRAINTS, &["scope", "parent context"]].concat());
        let discovered = [discovery.constraints(), discovery.scope()]
            .map(|it| page::sourced_topic(discovery, &it));
        let outputs = [&self.plan.output].into_iter().chain(later.iter().copied());
        let parts = outputs.map(|output| page::quotes(output, &output.all(&names)));
        page.section(
            "Constraints",
            discovered.into_iter().chain(parts),
            "The outputs state no constraints.",
        );
    }

    fn risks(&self, page: &mut Page, later: &[&Output]) {
        let outputs = later.iter().copied().chain([&self.plan.output]);
        let parts = outputs.map(|output| page::quotes(output, &output.all(RISKS)));
        let discovered = page::sourced_topic(&self.discovery, &self.discovery.assumptions());
        page.section("Known Risks", parts.chain([discovered]), "The outputs state no risks.");
    }

    fn references(&self, page: &mut Page, context: &Context, later: &[&Output]) {
        let outputs =
            [&self.plan.output, &self.discovery.brief].into_iter().chain(later.iter().copied());
        let lines = outputs.map(page::reference).chain([page::memory_reference(context)]);
        page.section("References", [page::bullets(lines)], "");
    }
}

/// Writes the brief for `stage`. One that holds words which neither git nor we could give back is
/// kept beside it.
pub fn write(
    situation: &Situation,
    desk: &mut Desk,
    context: &Context,
    outputs: &Outputs,
    stage: Stage,
) -> Result<Option<RepoPath>> {
    let Some(path) = stage.brief().map(|name| context.file(name)) else { return Ok(None) };
    let mut page = Page::default();
    let title = match stage {
        Stage::Prompt | Stage::Planning => planning::write(&mut page, desk, context, outputs)?,
        Stage::Design => design::write(&mut page, context, outputs),
        Stage::Engineering => engineering::write(&mut page, context, outputs),
        Stage::Build => build::write(&mut page, context, outputs),
    };
    let text = page.finish(&title, situation.now.date(), context);
    ensure!(!desk.is_link(&path), "{path} is a link, and a brief is never written through one");
    let repo = &situation.workspace.repo;
    let is_in_git = repo.history.is_some()
        && repo.work_tree.listing.get(&path).is_some()
        && !repo.is_uncommitted(&path);
    if desk.read(&path)?.is_some_and(|old| !is_in_git && !is_as_written(&old)) {
        let kept = desk.set_aside(&path, "old");
        situation.note(format!(
            "the earlier {} had uncommitted words, so it is kept as {kept}",
            path.file_name()
        ));
    }
    let text = redacted(&text);
    desk.write(&path, format!("{text}\n<!-- handoff {} -->\n", repo::digest(&text)))?;
    Ok(Some(path))
}

fn is_as_written(brief: &str) -> bool {
    let found = regex!(r"(?s)^(.*)<!-- handoff ([0-9a-f]+) -->\s*$").captures(brief);
    found.is_some_and(|found| repo::digest(&found[1]) == found[2])
}
