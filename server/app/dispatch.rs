//! Finds the format and the handoff that an action is for.

use anyhow::{Context, anyhow};
use jiff::ZonedDateTime;
use serde_json::json;

use super::WORKFLOWS;
use crate::{
    actions::{
        Action, ActionContext, Arguments, EditorAction, Plan, PlanError, PlanResult, Question,
        Workflow, compare, select,
    },
    model::{HandoffKind, Location},
    text::{path::RepoPath, phrase::join_list},
    workspace::{Entry, Workspace, unknown_name_message},
};

/// In a repository that has no handoff yet.
const DEFAULT_FORMAT: &str = "chain";

pub fn find_workflow(format: &str) -> anyhow::Result<&'static dyn Workflow> {
    let names: Vec<_> = WORKFLOWS.iter().map(|workflow| workflow.format()).collect();
    WORKFLOWS
        .iter()
        .copied()
        .find(|workflow| workflow.format() == format)
        .with_context(|| unknown_name_message("format", format, &names))
}

fn supports(workflow: &dyn Workflow, action: Action) -> bool {
    action.is_read_only() || workflow.supported_actions().contains(&action)
}

fn workflows_for(action: Action) -> impl Iterator<Item = &'static dyn Workflow> {
    WORKFLOWS.iter().copied().filter(move |workflow| supports(*workflow, action))
}

pub fn plan_action(action: Action, ctx: &ActionContext) -> PlanResult {
    let arguments = ctx.arguments;
    let implied = match () {
        () if arguments.project.is_some() => Some("wai"),
        () if arguments.tag.is_some() => Some("chain"),
        () if arguments.parent.is_some() => {
            Some(preferred_workflow(ctx).map_or("chain", |it| it.format()))
        }
        () => None,
    };
    let format = arguments.format.as_deref().or(implied).map(find_workflow).transpose()?;
    if action == Action::Generate {
        return format
            .or_else(|| preferred_workflow(ctx))
            .map_or_else(|| detect_workflow(ctx), Ok)?
            .generate(ctx);
    }
    let handoff = match (&arguments.path, &arguments.tag) {
        (Some(path), _) => ctx.resolve_handoff(path)?,
        (None, Some(tag)) => find_by_tag(ctx, tag)?,
        (None, None) => select_handoff(action, ctx, format)?,
    };
    let workflow = find_workflow(handoff.format)?;
    if !supports(workflow, action) {
        let able = workflows_for(action).map(|workflow| workflow.format());
        let instead = if action == Action::Advance {
            "; `handoff generate --parent` starts a chain from it"
        } else {
            ""
        };
        return Err(anyhow!(
            "{} is of the {} format, and `{}` is for {}{instead}",
            handoff.path(),
            handoff.format,
            action.name(),
            join_list(able, "and")
        )
        .into());
    }
    if !matches!(action, Action::Advance | Action::Branch) {
        ctx.allow_only_flags(&["--tag"], action.name())?;
    }
    let plan = match action {
        Action::Brief => workflow.brief(ctx, handoff),
        Action::Diff => compare::diff(handoff),
        _ => workflow.plan_action(action, ctx, handoff),
    }?;
    Ok(Plan { source: Some(handoff.path().clone()), ..plan })
}

fn preferred_workflow(ctx: &ActionContext) -> Option<&'static dyn Workflow> {
    WORKFLOWS.iter().copied().find(|workflow| workflow.is_preferred(ctx))
}

/// The format that the repository already uses.
fn detect_workflow(ctx: &ActionContext) -> Result<&'static dyn Workflow, PlanError> {
    let with = |wanted: fn(Entry) -> bool| {
        let has_one = |workflow: &&dyn Workflow| {
            ctx.workspace.entries().any(|entry| entry.format == workflow.format() && wanted(entry))
        };
        Some(
            workflows_for(Action::Advance)
                .filter(|workflow| workflow.is_set_up(ctx) || has_one(workflow))
                .collect::<Vec<_>>(),
        )
        .filter(|used| !used.is_empty())
    };
    let format = match with(|entry| entry.is_live(false)).or_else(|| with(|_| true)).as_deref() {
        None => DEFAULT_FORMAT.to_owned(),
        Some([only]) => only.format().to_owned(),
        Some(several) => {
            let options = several.iter().map(|workflow| {
                (workflow.format().to_owned(), format!("The {} format", workflow.format()))
            });
            ctx.ask(
                Question::new("format", "This repository uses several formats. Which one now?")
                    .with_options(options),
            )?
        }
    };
    Ok(find_workflow(&format)?)
}

fn find_by_tag<'a>(ctx: &ActionContext<'a>, tag: &str) -> anyhow::Result<Entry<'a>> {
    let has_tag = |entry: &Entry| {
        entry
            .chain
            .as_ref()
            .is_some_and(|chain| chain.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
    };
    let chain = ctx.workspace.entries().filter(has_tag);
    let tip = chain.max_by_key(|entry| {
        (!entry.is_archived(), entry.kind == HandoffKind::Regular, entry.seq())
    });
    ctx.resolve_handoff(
        tip.with_context(|| format!("no chain has the tag `{tag}`; `handoff list` shows them"))?
            .path(),
    )
}

fn select_handoff<'a>(
    action: Action,
    ctx: &ActionContext<'a>,
    format: Option<&dyn Workflow>,
) -> Result<Entry<'a>, PlanError> {
    let is_wanted =
        |workflow: &&dyn Workflow| format.is_none_or(|format| format.format() == workflow.format());
    let mut candidates = Vec::new();
    for workflow in workflows_for(action).filter(is_wanted) {
        candidates.extend(workflow.candidates(ctx)?);
    }
    if candidates.is_empty() && !ctx.arguments.answers.contains_key(select::QUESTION_ID) {
        if let Some(unread) = ctx.workspace.unreadable().first() {
            return Err(anyhow!("cannot read {}: {}", unread.path, unread.reason).into());
        }
        // A stream is never searched for: the user is asked.
        let is_asked_for = format.is_some_and(|format| format.format() == "stream")
            || ctx.workspace.all_entries().any(|entry| entry.format == "stream");
        if action == Action::TakeOver && is_asked_for {
            return Err(PlanError::NeedsAnswer(Question::new(
                select::QUESTION_ID,
                "No pointer names an open stream. What is the path to the handoff file?",
            )));
        }
        let able: Vec<_> = workflows_for(action).map(|workflow| workflow.format()).collect();
        if let Some(other) = ctx
            .workspace
            .entries()
            .find(|entry| entry.is_live(false) && !able.contains(&entry.format))
        {
            return Err(anyhow!(
                "there is no live {} handoff, which `{}` is for; {} is {}",
                join_list(able, "or"),
                action.name(),
                other.path(),
                other.format
            )
            .into());
        }
        let set_up = workflows_for(action).find(|it| able.len() == 1 || it.is_set_up(ctx));
        let flag = set_up.map_or(String::new(), |it| format!(" --format {}", it.format()));
        return Err(anyhow!(
            "there is no live handoff for `{}`; name one, or start one with `handoff generate{flag}`", action.name()
        )
        .into());
    }
    let (handoff, why) = select::choose_handoff(ctx, candidates)?;
    ctx.require_handoff_saved(&handoff)?;
    ctx.note(format!("took {}, because {why}", handoff.path()));
    Ok(handoff)
}

/// The handoff that `take-over` would take without asking.
pub fn handoff_to_resume(workspace: &Workspace) -> Option<RepoPath> {
    let arguments = Arguments::default();
    let ctx = ActionContext::new(workspace, &arguments, ZonedDateTime::now(), &[]);
    let handoff = select_handoff(Action::TakeOver, &ctx, None).ok()?;
    let listed =
        handoff.entries.first().and_then(|listed| workspace.entry_for(listed.path.as_ref()?));
    Some(listed.unwrap_or(handoff).path().clone())
}

/// What an editor offers in a handoff, with the cursor at `offset`.
pub fn editor_actions(handoff: Entry, offset: usize) -> Vec<EditorAction> {
    let Some(workflow) =
        find_workflow(handoff.format).ok().filter(|_| !handoff.kind.is_pointer_or_index())
    else {
        return Vec::new();
    };
    let own =
        if handoff.is_archived() { Vec::new() } else { workflow.editor_actions(handoff, offset) };
    let take_over = EditorAction::new(Action::TakeOver.title(), Action::TakeOver, json!({}));
    [take_over].into_iter().chain(own).chain([workflow.generate_action()]).collect()
}

/// The places in a handoff that stand for a file, though they do not spell its path.
pub fn implicit_links(handoff: Entry) -> Vec<(Location, RepoPath)> {
    find_workflow(handoff.format)
        .map(|workflow| workflow.implicit_links(handoff))
        .unwrap_or_default()
}
