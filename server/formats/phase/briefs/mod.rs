//! The brief that each phase starts from. It quotes and arranges the outputs, and says what they
//! lack.

mod build;
mod design;
mod engineering;
mod page;
mod planning;

use anyhow::{Result, ensure};
pub use page::render_queue;

use self::page::Page;
use super::{
    outputs::{CONSTRAINTS, Discovery, Output, Plan, RISKS, Specs},
    stage::{CODE_SPECS, Stage},
    state::Context,
};
use crate::{
    actions::{ActionContext, FileOverlay},
    git,
    text::{
        markup::{code_span, one_line},
        path::RepoPath,
        phrase::pluralize,
        regex,
        secret::redact,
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
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        Ok(Self {
            discovery: Discovery::read(overlay, context)?,
            plan: Plan::read(overlay, context)?,
            specs: Specs::read(overlay, context)?,
            code_specs: Output::read(overlay, context.file(CODE_SPECS))?,
        })
    }

    pub fn title(&self, context: &Context) -> String {
        let stated = self.plan.output.title().or_else(|| self.discovery.title());
        stated.unwrap_or_else(|| context.display_name.clone())
    }

    fn add_objective(&self, page: &mut Page) {
        page.add_section(
            "Objective",
            [self.plan.objective()],
            &page::missing_note(&self.plan.output, "objective"),
        );
    }

    fn add_plan_summary(&self, page: &mut Page) {
        let plan = &self.plan.output;
        let called =
            plan.title().map_or(String::new(), |title| format!(", \"{}\",", one_line(&title)));
        let flagged = pluralize(self.plan.recommendations().map_or(0, |items| items.len()), "item");
        let tasks = pluralize(self.plan.tasks.len(), "task");
        let has = format!(
            "{}{called} has {tasks}, and flags {flagged} for design.",
            code_span(plan.file_name())
        );
        let own = plan.find_all(&["plan summary", "executive summary", "overview"]);
        let parts = [plan.exists.then_some(has), page::quote_passages(plan, &own)];
        page.add_section("Plan Summary", parts, &page::missing_note(plan, "summary"));
    }

    fn add_decisions(&self, page: &mut Page) {
        let discovered = page::quote_topic(&self.discovery, &self.discovery.decisions());
        page.add_optional(
            "Decisions",
            [discovered, page::quote_passages(&self.plan.output, &self.plan.decisions())],
        );
    }

    /// Those of discovery and the plan, and of the `later` outputs. What is out of scope is one.
    fn add_constraints(&self, page: &mut Page, later: &[&Output]) {
        let (discovery, names) =
            (&self.discovery, [CONSTRAINTS, &["scope", "parent context"]].concat());
        let discovered = [discovery.constraints(), discovery.scope()]
            .map(|it| page::quote_topic(discovery, &it));
        let outputs = [&self.plan.output].into_iter().chain(later.iter().copied());
        let parts = outputs.map(|output| page::quote_passages(output, &output.find_all(&names)));
        page.add_section(
            "Constraints",
            discovered.into_iter().chain(parts),
            "The outputs state no constraints.",
        );
    }

    fn add_risks(&self, page: &mut Page, later: &[&Output]) {
        let outputs = later.iter().copied().chain([&self.plan.output]);
        let parts = outputs.map(|output| page::quote_passages(output, &output.find_all(RISKS)));
        let discovered = page::quote_topic(&self.discovery, &self.discovery.assumptions());
        page.add_section("Known Risks", parts.chain([discovered]), "The outputs state no risks.");
    }

    fn add_references(&self, page: &mut Page, context: &Context, later: &[&Output]) {
        let outputs =
            [&self.plan.output, &self.discovery.brief].into_iter().chain(later.iter().copied());
        let lines = outputs.map(page::render_reference).chain([page::memory_reference(context)]);
        page.add_section("References", [page::bullet_list(lines)], "");
    }
}

/// Writes the brief for `stage`. One that holds words which neither git nor we could give back is
/// kept beside it.
pub fn write(
    ctx: &ActionContext,
    overlay: &mut FileOverlay,
    context: &Context,
    outputs: &Outputs,
    stage: Stage,
) -> Result<Option<RepoPath>> {
    let Some(path) = stage.brief_file().map(|name| context.file(name)) else { return Ok(None) };
    let mut page = Page::default();
    let title = match stage {
        Stage::Prompt | Stage::Planning => planning::render(&mut page, overlay, context, outputs)?,
        Stage::Design => design::render(&mut page, context, outputs),
        Stage::Engineering => engineering::render(&mut page, context, outputs),
        Stage::Build => build::render(&mut page, context, outputs),
    };
    let text = page.finish(&title, ctx.now.date(), context);
    ensure!(
        !overlay.is_symlink(&path),
        "{path} is a link, and a brief is never written through one"
    );
    let repo = &ctx.workspace.repo;
    let is_in_git = repo.history.is_some()
        && repo.work_tree.listing.get(&path).is_some()
        && !repo.is_uncommitted(&path);
    if overlay.read(&path)?.is_some_and(|old| !is_in_git && !is_unedited(&old)) {
        let kept = overlay.move_to_backup(&path, "old");
        ctx.note(format!(
            "the earlier {} had uncommitted words, so it is kept as {kept}",
            path.file_name()
        ));
    }
    let text = redact(&text);
    overlay.write(&path, format!("{text}\n<!-- handoff {} -->\n", git::digest(&text)))?;
    Ok(Some(path))
}

fn is_unedited(brief: &str) -> bool {
    let found = regex!(r"(?s)^(.*)<!-- handoff ([0-9a-f]+) -->\s*$").captures(brief);
    found.is_some_and(|found| git::digest(&found[1]) == found[2])
}
