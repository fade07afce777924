//! Finds the format and the handoff that a request is for, and passes the request to that format.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::{archiving, selection, worktrees, worktrees::OtherWorktrees};
use crate::{
    actions::{
        Action, ActionContext, EditorAction, Plan, PlanError, PlanResult, Question, Request,
        briefing::{self, Assessment},
        compare, draft, fail, finish,
        note::Note,
        require_resolved, select, take_over,
    },
    edit::Change,
    formats::{self, FORMATS, Format},
    model::{HandoffKind, Location},
    repo::CancelToken,
    text::{
        path::RepoPath,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

/// Returns the plan for the request in `ctx`. Nothing is written.
pub fn plan_action(ctx: &ActionContext) -> PlanResult {
    let request = ctx.request;
    let format = match request.format() {
        Some(name) => Some(formats::find(name)?),
        None => implied_format(ctx),
    };
    let handoff = match (request, request.path(), request.tag()) {
        (Request::Generate(options), ..) => {
            let preferred = || FORMATS.iter().copied().find(|it| it.workflow.is_preferred(ctx));
            let format = match format.or_else(preferred) {
                Some(format) => format,
                None => detect_format(ctx)?,
            };
            return format.workflow.generate(ctx, options);
        }
        (Request::Archive(options), None, None) if options.finished => {
            return archiving::all_finished(ctx);
        }
        (_, Some(path), _) => ctx.resolve_handoff(&path)?,
        (_, None, Some(tag)) => selection::find_by_tag(ctx, tag)?,
        (_, None, None) => {
            let others = OtherWorktrees::for_request(ctx);
            if let Some(own) = others.find_for_this_branch(ctx.workspace) {
                return worktrees::resume_from_elsewhere(ctx, own);
            }
            others.mention(ctx, selection::select_handoff(ctx, format))?
        }
    };
    let plan = plan_on(ctx, handoff)?;
    warn_of_conflict(ctx, handoff, &plan);
    let claims = take_over::update_claims(ctx, handoff, &plan);
    Ok(Plan { source: Some(handoff.path().clone()), claims, ..plan })
}

/// Says so if the plan edits a handoff that another worker has changed too.
fn warn_of_conflict(ctx: &ActionContext, handoff: Entry, plan: &Plan) {
    let (repo, path) = (&ctx.workspace.repo, handoff.path());
    let is_edited =
        plan.changes.iter().any(|it| matches!(it, Change::Edit { .. }) && it.path() == path);
    if is_edited
        && !repo.work_tree.is_hidden_from_git(path)
        && repo.is_changed_elsewhere(path).unwrap_or(false)
    {
        ctx.note(format!(
            "another branch or worktree has changed {path} too, so merging them may conflict; for \
             separate work, run `handoff generate`"
        ));
    }
}

fn plan_on(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let (action, format, path) = (ctx.request.action(), formats::of(&handoff), handoff.path());
    if !format.supports(action) {
        let supported = join_list(formats::supporting(action).map(|format| format.name), "and");
        let (name, hint, action) = (format.name, formats::alternative_to(action), action.name());
        fail!("{path} is in the {name} format; `{action}` supports only {supported}{hint}");
    }
    if matches!(action, Action::Note | Action::Finish) {
        require_resolved(&handoff)?;
    }
    match ctx.request {
        Request::Brief(_) => format.workflow.brief(ctx, handoff),
        Request::Diff(_) => compare::diff(handoff),
        Request::Archive(_) => archiving::one(ctx, handoff),
        Request::Note(options) => {
            if let Some(latest) = handoff.latest_descendant() {
                ctx.note(format!(
                    "the next worker will read {}, which continues this handoff",
                    latest.path()
                ));
            }
            format.workflow.add_note(ctx, handoff, &Note::from_options(ctx, options)?)
        }
        Request::Finish(_) if handoff.is_declared_finished() => {
            Ok(finish::plan(handoff, Vec::new()))
        }
        Request::Finish(_) => {
            if let Some(latest) = handoff.latest_descendant() {
                fail!("{} continues {path}; finish that handoff", latest.path());
            }
            Ok(finish::plan(handoff, format.workflow.finish(ctx, handoff)?))
        }
        Request::TakeOver(_) if !take_over::confirm(ctx, handoff)? => {
            Ok(Plan::declined(path, take_over::NOT_TAKEN_OVER))
        }
        Request::Advance(_) if ctx.request.format_specific_flags().is_empty() => {
            let writes_next = format.workflow.writes_next_handoff();
            let draft = find_draft(handoff).filter(|_| writes_next || ctx.frontend.is_interactive);
            if let Some(draft) = draft.filter(|_| ctx.session().is_none()) {
                return Ok(draft::return_to(&draft));
            }
            if writes_next {
                ctx.offer_title(&truncate(&select::headline(handoff), 80))?;
            }
            format.workflow.plan_action(ctx, handoff)
        }
        _ => format.workflow.plan_action(ctx, handoff),
    }
}

/// Returns the format that `--project`, `--tag` or `--parent` implies. If several formats use the
/// flag, the settings decide.
fn implied_format(ctx: &ActionContext) -> Option<&'static Format> {
    let flags = [
        ("--project", ctx.request.project().is_some()),
        ("--tag", ctx.request.tag().is_some()),
        ("--parent", ctx.request.parent().is_some()),
    ];
    let (flag, _) = flags.into_iter().find(|(_, is_given)| *is_given)?;
    let owners = FORMATS.iter().copied().filter(|format| format.implied_by.contains(&flag));
    owners.find_or_first(|format| format.workflow.is_preferred(ctx))
}

/// Returns the format that the repository already uses, and asks if it uses several.
fn detect_format(ctx: &ActionContext) -> Result<&'static Format, PlanError> {
    let formats_with = |matches: fn(Entry) -> bool| {
        let is_used = |format: &&Format| {
            format.workflow.is_set_up(ctx)
                || ctx.workspace.entries().any(|entry| {
                    entry.format == format.name && matches(entry) && format.workflow.is_habit(entry)
                })
        };
        let mut used = FORMATS.iter().copied().filter(is_used).collect_vec();
        // Notes of no particular format are often kept beside handoffs that have one.
        if used.len() > 1 {
            used.retain(|format| !format.workflow.is_fallback());
        }
        used
    };
    let mut used = formats_with(|entry| entry.is_live(false));
    if used.is_empty() {
        used = formats_with(|_| true);
    }
    if used.len() < 2 {
        return Ok(used.pop().unwrap_or(FORMATS[0]));
    }
    let options = used.iter().map(|it| (it.name.to_owned(), format!("The {} format", it.name)));
    let text = "This repository uses several formats. Which one should the new handoff use?";
    Ok(formats::find(&ctx.ask(Question::new("format", text).with_options(options))?)?)
}

/// Returns the verdict and the steps that the handoff's briefing would give. This reads the history.
pub fn assess(handoff: Entry, cancel: &CancelToken) -> Assessment {
    briefing::assess(handoff, formats::of(&handoff).workflow.earlier_handoff(handoff), cancel)
}

/// Returns the draft that is to be written before `handoff` can be advanced. A handoff that is
/// updated in place can be advanced as soon as it has a step.
fn find_draft(handoff: Entry) -> Option<Entry> {
    let writes_next = formats::of(&handoff).workflow.writes_next_handoff();
    let has_step = || handoff.steps().iter().any(|step| !step.item.text.trim().is_empty());
    draft::find(handoff).filter(|_| writes_next || !has_step() && handoff.state_file.is_none())
}

/// Returns the actions that an editor offers in a handoff, with the cursor at `offset`.
pub fn editor_actions(handoff: Entry, offset: usize) -> Vec<EditorAction> {
    if handoff.kind.is_pointer_or_index() {
        return Vec::new();
    }
    let format = formats::of(&handoff);
    let titled = |action: Action, flags| EditorAction::new(action.title(), action, flags);
    let mut actions = vec![titled(Action::TakeOver, json!({}))];
    if !handoff.is_archived() {
        let mut own = format.workflow.editor_actions(handoff, offset);
        if find_draft(handoff).is_some() {
            own.retain(|it| {
                it.action != Action::Advance || it.flags != json!({}) && it.flags["step"].is_null()
            });
            actions.push(EditorAction::new("Go on with the draft", Action::Advance, json!({})));
        }
        actions.extend(own);
        if handoff.kind == HandoffKind::Regular && handoff.is_live(true) {
            actions.extend([Action::Note, Action::Finish].map(|action| titled(action, json!({}))));
        }
    }
    let same_format = json!({"format": format.workflow.is_habit(handoff).then_some(format.name)});
    actions.push(match format.workflow.new_work_action() {
        Some(action) => titled(action, json!({})),
        None => titled(Action::Generate, same_format),
    });
    actions.extend((!handoff.is_archived()).then(|| titled(Action::Archive, json!({}))));
    actions
}

/// Returns the places in a handoff that refer to a file by something other than its path.
pub fn implicit_links(handoff: Entry) -> Vec<(Location, RepoPath)> {
    formats::of(&handoff).workflow.implicit_links(handoff)
}
