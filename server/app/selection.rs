//! Finds the handoff that a request is for, when it names none.

use std::fmt;

use anyhow::{Context, Result};
use itertools::{Itertools, chain};

use crate::{
    actions::{
        Action, ActionContext, Answers, Candidate, Frontend, PlanError, Question, Request, fail,
        select,
    },
    formats::{self, Format},
    model::{DeclaredStatus, HandoffKind},
    text::{path::RepoPath, phrase::join_list},
    workspace::{Entry, Workspace},
};

/// An error for which an editor offers to write a handoff.
#[derive(Debug)]
pub struct NoHandoffError {
    message: String,
    /// The same error without its advice for a terminal.
    pub problem: String,
}

impl fmt::Display for NoHandoffError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Returns the latest handoff that has `tag`.
pub fn find_by_tag<'a>(ctx: &ActionContext<'a>, tag: &str) -> Result<Entry<'a>> {
    let has_tag = |entry: &Entry| {
        entry.chain.iter().flat_map(|link| &link.tags).any(|it| it.eq_ignore_ascii_case(tag))
    };
    let rank = |it: &Entry| (!it.is_archived(), it.kind == HandoffKind::Regular, it.seq());
    let latest = ctx.workspace.entries().filter(has_tag).max_by_key(rank);
    let not_found =
        || format!("no handoff has the tag `{tag}`; run `handoff list` to see the tags");
    ctx.resolve_handoff(latest.with_context(not_found)?.path())
}

/// Selects a handoff for a request that names none. `wanted` limits the choice to one format.
pub fn select_handoff<'a>(
    ctx: &ActionContext<'a>,
    wanted: Option<&Format>,
) -> Result<Entry<'a>, PlanError> {
    let mut candidates = Vec::new();
    for format in formats::supporting(ctx.request.action()) {
        if wanted.is_none_or(|wanted| wanted.name == format.name) {
            let tips = select::live_tips(ctx.workspace, format.name).collect();
            candidates.extend(format.workflow.candidates(ctx, tips)?);
        }
    }
    // A pointer that names a closed stream is left for its format to ask about.
    candidates.retain(|it| !it.entry.is_finished() || it.entry.status == DeclaredStatus::Closed);
    select::set_aside_other_worktrees(&mut candidates);
    let resting = resting_candidates(ctx, wanted, candidates.is_empty());
    candidates = chain(candidates, resting).unique_by(|it| it.entry.handoff().path()).collect();
    if candidates.is_empty() && !ctx.answers.contains_key(select::QUESTION_ID) {
        return explain_no_candidate(ctx, wanted);
    }
    let (handoff, reason) = select::choose_handoff(ctx, candidates)?;
    ctx.require_handoff_saved(&handoff)?;
    ctx.note(format!("selected {}, because {reason}", handoff.path()));
    Ok(handoff)
}

/// Returns the finished handoffs that the action may be for. Work that only looks finished is still
/// used if there is no other, but the hook leaves all of it alone.
fn resting_candidates<'a>(
    ctx: &ActionContext<'a>,
    wanted: Option<&Format>,
    is_last_resort: bool,
) -> Vec<Candidate<'a>> {
    let action = ctx.request.action();
    let is_meant = |entry: &Entry| match action {
        Action::Archive => true,
        Action::Close => is_last_resort || entry.is_uncommitted(),
        Action::Split | Action::Diff => is_last_resort,
        _ => is_last_resort && !entry.is_declared_finished() && !ctx.request.is_automatic(),
    };
    let is_wanted = |entry: &Entry| {
        formats::of(entry).supports(action) && wanted.is_none_or(|it| it.name == entry.format)
    };
    select::resting(ctx.workspace).filter(is_wanted).filter(is_meant).map(Candidate::new).collect()
}

/// Returns the error or question that best explains why no handoff could be selected.
fn explain_no_candidate<T>(ctx: &ActionContext, wanted: Option<&Format>) -> Result<T, PlanError> {
    let (workspace, action) = (ctx.workspace, ctx.request.action());
    if let Some(file) = workspace.unreadable().first() {
        fail!("cannot read {}: {}", file.path, file.reason);
    }
    let (supported, name) = (formats::supporting(action).collect_vec(), action.name());
    if let Some(last) =
        select::resting(workspace).max_by_key(|it| it.date).filter(|_| action.is_universal())
    {
        let message = format!(
            "there is no handoff for `{name}`, because the work in {} is finished; pass that path, \
             start new work with `handoff generate`, or tidy up with `handoff archive --finished`",
            last.path()
        );
        let problem = format!("The work in {} is finished, and no other is open.", last.path());
        fail!(NoHandoffError { message, problem });
    }
    let mut in_use = wanted.into_iter().chain(workspace.all_entries().map(|it| formats::of(&it)));
    if action == Action::TakeOver
        && let Some(text) = in_use.find_map(|format| format.workflow.path_question())
    {
        return Err(PlanError::NeedsAnswer(Question::new(select::QUESTION_ID, text)));
    }
    let is_unsupported = |it: &Entry| it.is_live(false) && !formats::of(it).supports(action);
    if let Some(other) = workspace.entries().find(is_unsupported) {
        let names = join_list(supported.iter().map(|format| format.name), "or");
        let (path, format) = (other.path(), other.format);
        fail!(
            "`{name}` needs a live {names} handoff, but {path} is in the {format} format{}",
            formats::alternative_to(action)
        );
    }
    let set_up = supported.iter().find(|it| supported.len() == 1 || it.workflow.is_set_up(ctx));
    let flag = set_up.map_or(String::new(), |format| format!(" --format {}", format.name));
    let message = format!(
        "there is no live (likely to be resumed) handoff for `{name}`; pass a path, or create a \
         handoff with `handoff generate{flag}`"
    );
    fail!(NoHandoffError { message, problem: "There is no handoff to work on here.".to_owned() })
}

/// Returns the handoff that `take-over` would choose without asking.
pub fn handoff_to_resume(workspace: &Workspace) -> Option<RepoPath> {
    let (path, is_certain) = suggest_handoff(workspace)?;
    is_certain.then_some(path)
}

/// Returns the handoff that `take-over` would choose and `true`, or the one that it would offer
/// first and `false`.
pub fn suggest_handoff(workspace: &Workspace) -> Option<(RepoPath, bool)> {
    let (request, answers) = (Request::TakeOver(Default::default()), Answers::new());
    let ctx = ActionContext::new(workspace, &request, &answers, Frontend::default());
    let (handoff, is_certain) = match select_handoff(&ctx, None) {
        Ok(handoff) => (handoff, true),
        Err(PlanError::NeedsAnswer(question)) if question.id == select::QUESTION_ID => {
            (workspace.entry_for(&RepoPath::new(&question.options.first()?.id))?, false)
        }
        Err(_) => return None,
    };
    let listed = handoff.entries.first().and_then(|it| workspace.entry_for(it.path.as_ref()?));
    (!handoff.is_finished()).then(|| (listed.unwrap_or(handoff).path().clone(), is_certain))
}
