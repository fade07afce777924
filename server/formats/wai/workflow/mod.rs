//! The actions on a wai project.

mod context;
mod matrix;
mod overwrite;
mod project;

use serde_json::json;

use self::project::Project;
use super::{
    NAME, Wai,
    template::{CONTEXT, MATRIX, TEMPLATE},
};
use crate::{
    actions::{
        Action, ActionContext, Candidate, EditorAction, Plan, PlanError, PlanResult, Workflow,
        briefing, fail, file_names,
        options::GenerateOptions,
        prose::{Prose, carry_over, join_paragraphs, remaining_steps, sanitize_body},
    },
    edit::Change,
    model::Role,
    text::{markup::yaml_string, phrase::pluralize},
    workspace::Entry,
};

impl Workflow for Wai {
    fn is_set_up(&self, ctx: &ActionContext) -> bool {
        ctx.workspace.repo.root.join(project::PROJECTS_DIR).is_dir()
    }

    fn candidates<'a>(
        &self,
        ctx: &ActionContext<'a>,
        _tips: Vec<Entry<'a>>,
    ) -> Result<Vec<Candidate<'a>>, PlanError> {
        if !ctx.workspace.all_entries().any(|entry| entry.format == NAME && !entry.is_archived()) {
            return Ok(Vec::new());
        }
        Ok(Project::select(ctx, false)?.resume_candidate(ctx)?.into_iter().collect())
    }

    fn is_current(&self, handoff: Entry) -> bool {
        let workspace = handoff.workspace;
        let pointer =
            workspace.entry_for(&Project::from_handoff(handoff.path()).path(super::POINTER_FILE));
        let named = pointer.and_then(|it| workspace.entry_for(it.entries.first()?.path.as_ref()?));
        match named.filter(|named| named.is_current()) {
            Some(named) => overwrite::resume_target(named) == handoff,
            None => handoff.is_current(),
        }
    }

    fn editor_actions(&self, _handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        vec![EditorAction::new("Advance: write the next handoff", Action::Advance, json!({}))]
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from"], "a wai handoff")?;
        write_handoff(ctx, &Project::select(ctx, true)?, None)
    }

    fn brief(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        overwrite::warn_if_at_risk(ctx, &Project::from_handoff(handoff.path()));
        briefing::brief(ctx, "", handoff, find_previous(handoff))
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        let project = Project::from_handoff(handoff.path());
        let earlier = find_previous(handoff);
        if ctx.request.action() == Action::TakeOver {
            overwrite::warn_if_at_risk(ctx, &project);
            return briefing::take_over(ctx, handoff, earlier);
        }
        ctx.allow_only_flags(&["--title", "--from"], "advancing a wai project")?;
        if handoff.is_archived() {
            fail!(
                "{} is archived; move its project back, or generate a handoff in another",
                handoff.path()
            );
        }
        let sources: Vec<_> =
            [handoff].into_iter().chain(earlier.filter(|_| handoff.is_draft())).collect();
        write_handoff(ctx, &project, Some(&sources))
    }
}

/// Returns the handoff that fills in for what a draft does not say yet: the last written one before
/// it. A template of wai's has no number, so it may be newer than the numbered handoffs of its day.
fn find_previous(handoff: Entry) -> Option<Entry> {
    let all = Project::from_handoff(handoff.path()).handoffs(handoff.workspace);
    let is_wai_template = handoff.order_in_day == 0;
    let start = all
        .iter()
        .rposition(|other| *other == handoff || is_wai_template && other.date == handoff.date)?;
    let mut earlier = all.into_iter().take(start + 1).rev().filter(|other| *other != handoff);
    earlier.find(|other| {
        carry_over(other, Role::State).or(carry_over(other, Role::NextSteps)).is_some()
    })
}

/// The open questions and next steps are carried over from the first of `sources` that has them.
fn write_handoff(ctx: &ActionContext, project: &Project, sources: Option<&[Entry]>) -> PlanResult {
    let (workspace, date) = (ctx.workspace, ctx.now.date());
    overwrite::warn_if_at_risk(ctx, project);
    let prose = Prose::parse(ctx, &TEMPLATE, &["title", "agent"])?;
    let title = prose.title(ctx);
    let agent = ctx
        .request
        .author()
        .or(prose.field("agent"))
        .map(|agent| format!("agent: {}\n", yaml_string(agent)));
    let (context, matrix) = (context::render(ctx)?, matrix::render_summary(workspace, project)?);
    let sections = prose.render_sections(&TEMPLATE, |spec| {
        let given = prose.body(spec);
        let inherited = || {
            let source = sources?.iter().find(|source| carry_over(source, spec.role).is_some())?;
            if spec.role == Role::NextSteps {
                remaining_steps(source, 1)
            } else {
                carry_over(source, spec.role).map(|text| sanitize_body(&text))
            }
        };
        match (spec.role, spec.title.as_str()) {
            (_, CONTEXT) => join_paragraphs([given, Some(context.clone())]),
            (_, MATRIX) => join_paragraphs([matrix.clone(), given]),
            (Role::Questions | Role::NextSteps, _) => {
                given.or_else(inherited).or(Some(spec.placeholder()))
            }
            _ if ctx.request.prose().is_some() && !spec.is_required() => given,
            _ => given.or(Some(spec.placeholder())),
        }
    });
    let text = format!(
        "---\ndate: {date}\nproject: {}\nphase: {}\n{}---\n\n# Session Handoff{}\n{sections}",
        yaml_string(project.name()),
        yaml_string(&project.phase(workspace)),
        agent.unwrap_or_default(),
        title.map_or(String::new(), |title| format!(" — {title}")),
    );
    let path = file_names::unique_path(
        workspace,
        &project.path("handoffs"),
        &format!("{date}-session-end"),
        "md",
        file_names::Numbering::Lexicographic,
    );
    let (pointer, new) =
        (project.path(super::POINTER_FILE), format!("handoffs/{}", path.file_name()));
    let report =
        format!("Wrote {path} ({})\n{pointer} names it", pluralize(text.lines().count(), "line"));
    let signal = match workspace.document(&pointer) {
        Some(old) => Change::Edit { path: pointer, old: old.text.clone(), new },
        None => Change::Create { path: pointer, text: new },
    };
    Ok(Plan::new(&path, report)
        .with_changes(vec![Change::Create { path: path.clone(), text }, signal]))
}
