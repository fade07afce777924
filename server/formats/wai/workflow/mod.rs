//! Implements the actions on a wai project.

mod matrix;
mod overwrite;
mod project;
mod write;

use anyhow::{Context, Result};
use itertools::{Itertools, chain};
use serde_json::json;

use self::project::Project;
use super::{NAME, POINTER_FILE, Wai, template::TEMPLATE};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, PlanError, PlanResult, Workflow,
        archive::Archive, briefing, fail, finish, options::GenerateOptions, prose::carry_over,
        require_merged,
    },
    edit::Change,
    model::Role,
    text::path::RepoPath,
    workspace::Entry,
};

impl Workflow for Wai {
    fn is_set_up(&self, ctx: &ActionContext) -> bool {
        ctx.workspace.repo.root.join(project::PROJECTS_DIR).is_dir()
    }

    fn candidates<'a>(
        &self,
        ctx: &ActionContext<'a>,
        tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        let mut pointers = ctx.workspace.pointers_and_indexes().filter(|it| it.format == NAME);
        pointers.clone().try_for_each(|pointer| require_merged(&pointer))?;
        if tips.is_empty() && pointers.all(|pointer| pointer.is_archived()) {
            return Ok(Vec::new());
        }
        let project = Project::select(ctx, false)?;
        let branch = ctx.workspace.repo.feature_branch();
        let own = project
            .handoffs()
            .into_iter()
            .rfind(|it| branch.is_some() && it.branch.as_deref() == branch);
        match own.filter(|own| !own.is_current()) {
            Some(own) => Ok(vec![Candidate::new(own)]),
            None => Ok(resume_candidate(ctx, &project)?.into_iter().collect()),
        }
    }

    fn is_current(&self, handoff: Entry) -> bool {
        let workspace = handoff.workspace;
        let pointer = workspace.entry_for(&Project::containing(handoff).path(POINTER_FILE));
        let named = pointer.and_then(|it| workspace.entry_for(it.entries.first()?.path.as_ref()?));
        match named.filter(|named| named.is_current()) {
            Some(named) => overwrite::resume_target(named) == handoff,
            None => handoff.is_current(),
        }
    }

    fn writes_next_handoff(&self) -> bool {
        true
    }

    fn editor_actions(&self, _handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        vec![EditorAction::new("Advance: write the next handoff", Action::Advance, json!({}))]
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "a wai handoff")?;
        write::run(ctx, &Project::select(ctx, true)?, &[])
    }

    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        overwrite::warn_if_at_risk(ctx, &Project::containing(handoff));
        briefing::brief(ctx, "", handoff, find_previous(handoff))
    }

    /// Also removes the pointer, from which `wai prime` would resume the work.
    fn finish(&self, ctx: &ActionContext, handoff: Entry) -> Result<Vec<Change>, PlanError> {
        let project = Project::containing(handoff);
        // The project rests only if the handoff that sorts last has the mark.
        let latest = project
            .handoffs()
            .into_iter()
            .rfind(|it| it.branch == handoff.branch)
            .filter(|_| self.is_current(handoff))
            .unwrap_or(handoff);
        let marked = chain([handoff], (latest != handoff).then_some(latest));
        let mut changes: Vec<_> =
            marked.map(|it| finish::add_mark(ctx, &it, Vec::new())).try_collect()?;
        changes.extend(remove_pointer(&project, |_| self.is_current(handoff)));
        Ok(changes)
    }

    fn archive(&self, handoffs: &[Entry], archive: &mut Archive) -> Result<()> {
        handoffs.iter().try_for_each(|handoff| archive.add_work(*handoff))?;
        for project in
            handoffs.iter().map(|it| Project::containing(*it)).unique_by(|it| it.folder.clone())
        {
            let removal = remove_pointer(&project, |target| archive.moves().contains_key(target));
            archive.updates.extend(removal);
        }
        Ok(())
    }

    fn earlier_handoff<'a>(&self, handoff: Entry<'a>) -> Option<Entry<'a>> {
        find_previous(handoff)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        let (project, earlier) = (Project::containing(handoff), find_previous(handoff));
        if ctx.request.action() == Action::TakeOver {
            overwrite::warn_if_at_risk(ctx, &project);
            return briefing::take_over(ctx, handoff, earlier);
        }
        ctx.allow_only_flags(&["--title", "--from"], "advancing a wai project")?;
        if handoff.is_archived() {
            let path = handoff.path();
            fail!("{path} is archived; restore its project, or use another project");
        }
        match earlier {
            Some(earlier) if handoff.is_draft() => write::run(ctx, &project, &[handoff, earlier]),
            _ => write::run(ctx, &project, &[handoff]),
        }
    }
}

/// Returns the change that deletes the project's pointer, if it names a handoff that `is_over`.
fn remove_pointer(project: &Project, is_over: impl Fn(&RepoPath) -> bool) -> Option<Change> {
    let pointer = project.workspace.entry_for(&project.path(POINTER_FILE))?;
    let (path, old) = (pointer.path().clone(), pointer.main_document().text.clone());
    is_over(pointer.entries.first()?.path.as_ref()?).then_some(Change::Delete { path, old })
}

/// Returns the last earlier handoff that has a state or next steps, to fill the gaps in a draft. A
/// template from `wai close` has no number in its name, so it may be newer than the numbered
/// handoffs of its day, which are therefore searched too.
fn find_previous(handoff: Entry) -> Option<Entry> {
    let all = Project::containing(handoff).handoffs();
    let is_unnumbered = handoff.order_in_day == 0;
    let start =
        all.iter().rposition(|it| *it == handoff || is_unnumbered && it.date == handoff.date)?;
    let mut earlier = all.into_iter().take(start + 1).rev().filter(|other| {
        *other != handoff
            && (other.branch.is_none()
                || handoff.branch.is_none()
                || other.branch == handoff.branch)
    });
    earlier.find(|it| carry_over(it, Role::State).or(carry_over(it, Role::NextSteps)).is_some())
}

/// Returns the handoff that `.pending-resume` selects, or the latest if there is no valid pointer.
fn resume_candidate<'a>(
    ctx: &ActionContext,
    project: &Project<'a>,
) -> Result<Option<Candidate<'a>>> {
    let (workspace, pointer) = (project.workspace, project.path(POINTER_FILE));
    let latest = project.handoffs().pop();
    let Some(listed) = workspace.entry_for(&pointer).and_then(|it| it.handoff().entries.first())
    else {
        return Ok(latest.map(Candidate::new));
    };
    let path =
        listed.path.as_ref().with_context(|| format!("{pointer} leads outside the repository"))?;
    let Some(named) = workspace.entry_for(path).filter(|it| !it.kind.is_pointer_or_index()) else {
        ctx.note(format!("{pointer} points to {}, which is not a handoff", listed.raw_path.value));
        return Ok(latest.map(Candidate::new));
    };
    overwrite::warn_if_overwritten(ctx, named);
    let entry = overwrite::resume_target(named);
    if entry != named {
        let (empty, written) = (named.path().file_name(), entry.path().file_name());
        ctx.note(format!(
            "{POINTER_FILE} points to {empty}, an empty template, so {written} is used instead"
        ));
    } else if let Some(latest) = latest.filter(|latest| *latest != entry) {
        let is_order_known = entry.order_in_day > 0 || entry.date != latest.date;
        let verb = if is_order_known { "is" } else { "may be" };
        ctx.note(format!("{} {verb} newer than the handoff in {POINTER_FILE}", latest.path()));
    }
    Ok(Some(Candidate { pointer: Some(pointer), ..Candidate::new(entry) }))
}
