//! Finds the handoffs of the repository's other worktrees, including those that git ignores.

use std::sync::Arc;

use anyhow::Context;
use itertools::{Itertools, chain};
use serde_json::json;

use super::project::{Project, reload_with_buffers};
use crate::{
    actions::{
        Action, ActionContext, Plan, PlanError, PlanResult, UnsavedError, briefing, fail, select,
        take_over,
    },
    edit::Change,
    formats,
    git::worktrees::Worktree,
    model::{Document, HandoffKind},
    text::phrase::join_truncated,
    workspace::{Buffers, Entry, Workspace},
};
/// Each worktree costs a listing of its files.
const MAX_WORKTREES: usize = 32;

#[derive(Default)]
pub struct OtherWorktrees {
    pub workspaces: Vec<Workspace>,
    /// The number of worktrees beyond `MAX_WORKTREES`.
    pub unread_count: usize,
}

impl OtherWorktrees {
    pub fn open(workspace: &Workspace) -> Self {
        let all = workspace.repo.other_worktrees();
        let open =
            |it: &Worktree| Project::open(&it.root, &Buffers::new(), &[], None, None).workspace;
        Self {
            workspaces: all.iter().take(MAX_WORKTREES).map(open).collect(),
            unread_count: all.len().saturating_sub(MAX_WORKTREES),
        }
    }

    /// Opens the worktrees only for a request to resume, and not once this branch's handoff is here.
    pub fn for_request(ctx: &ActionContext) -> Self {
        let (workspace, branch) = (ctx.workspace, ctx.workspace.repo.feature_branch());
        let is_own = |it: Entry| it.branch.as_deref() == branch && it.is_live(false);
        let is_needed = matches!(ctx.request.action(), Action::Brief | Action::TakeOver)
            && !ctx.answers.contains_key(select::QUESTION_ID)
            && if branch.is_some() {
                !workspace.entries().any(is_own)
            } else {
                !ctx.request.is_automatic()
            };
        if is_needed { Self::open(workspace) } else { Self::default() }
    }

    /// Returns the live handoffs of the other worktrees, except those that `here` has or has had.
    pub fn live_handoffs<'a>(&'a self, here: &'a Workspace) -> impl Iterator<Item = Entry<'a>> {
        let all = self.workspaces.iter().flat_map(|workspace| workspace.entries());
        all.filter(move |it| {
            it.kind == HandoffKind::Regular
                && it.state_file.is_none()
                && it.is_live(false)
                && it.children().next().is_none()
                && !it.workspace.settings.exclude.matches(it.path())
                && !is_known(*it, here)
        })
    }

    /// Returns the newest handoff that was written for this worktree's branch, but lies in another.
    pub fn find_for_this_branch<'a>(&'a self, here: &'a Workspace) -> Option<Entry<'a>> {
        let branch = here.repo.feature_branch()?;
        let names_branch = |it: &Entry| it.branch.as_deref() == Some(branch);
        let found =
            self.live_handoffs(here).filter(names_branch).max_by_key(|it| it.written_date())?;
        // This branch may have gone on from it, and finished the work since.
        let is_continued = here
            .entries()
            .filter(names_branch)
            .any(|own| own.written_date() >= found.written_date());
        (!is_continued).then_some(found)
    }

    /// Adds to the result of a selection which handoffs the other worktrees have.
    pub fn mention<T>(
        &self,
        ctx: &ActionContext,
        selected: Result<T, PlanError>,
    ) -> Result<T, PlanError> {
        let describe = |it: Entry| format!("{} in {}", it.path(), it.workspace.repo.root.display());
        let others = self.live_handoffs(ctx.workspace).map(describe).collect_vec();
        if others.is_empty() {
            return selected;
        }
        let text = format!(
            "other worktrees have handoffs of their own: {}",
            join_truncated(others.iter(), 5)
        );
        match selected {
            Err(PlanError::Failed(error)) if error.downcast_ref::<UnsavedError>().is_none() => {
                fail!("{error:#}\n{text}")
            }
            other => {
                ctx.note(text);
                other
            }
        }
    }
}

/// Returns whether `here` has the same text, or had it in an earlier commit.
fn is_known(other: Entry, here: &Workspace) -> bool {
    let document = other.main_document();
    let is_in_history = || {
        let log = other.workspace.repo.file_log(&document.path, &document.text).ok()?;
        let history = here.repo.history.as_ref()?;
        history.contains(history.head, log.first()?.commit.id).ok()
    };
    here.document(&document.path).is_some_and(|own| own.text == document.text)
        || !other.is_uncommitted() && is_in_history() == Some(true)
}

/// Briefs a handoff that lies in another worktree, against the code of this one. `take-over` also
/// copies it here if git ignores it, since no commit will ever bring it.
pub fn resume_from_elsewhere(ctx: &ActionContext, original: Entry) -> PlanResult {
    let (tree, origin) = (&ctx.workspace.repo.work_tree, &original.workspace.repo.root);
    let work = chain([original], original.earlier_handoffs()).collect_vec();
    let documents = work.iter().flat_map(|entry| &entry.handoff().documents);
    let documents = documents
        .filter(|it| original.contains_file(&it.path) || !tree.exists(&it.path))
        .collect_vec();
    let buffers = documents.iter().map(|it| (it.path.clone(), it.text.as_str().into())).collect();
    let workspace = reload_with_buffers(ctx.workspace, &buffers);
    let path = original.path();
    let handoff = workspace.entry_for(path).with_context(|| {
        format!("this branch's handoff is {path} in {}; read it there", origin.display())
    })?;
    let is_take_over = ctx.request.action() == Action::TakeOver;
    if is_take_over && !take_over::confirm(ctx, handoff)? {
        return Ok(Plan::declined(path, take_over::NOT_TAKEN_OVER));
    }
    let inner = ActionContext::new(&workspace, ctx.request, ctx.answers, ctx.frontend);
    let earlier = formats::of(&handoff).workflow.earlier_handoff(handoff);
    let opening = format!(
        "This branch's handoff lies in another worktree: {}",
        path.to_path(origin).display()
    );
    let mut plan = briefing::brief(&inner, &opening, handoff, earlier)?;
    plan.details.push(("worktree", json!(origin)));
    plan.claims = take_over::update_claims(ctx, handoff, &plan);
    let can_copy =
        documents.iter().all(|it| !tree.exists(&it.path) && tree.is_hidden_from_git(&it.path));
    if is_take_over && can_copy && work.iter().all(|it| it.undecodable_file().is_none()) {
        let copy =
            |it: &&Arc<Document>| Change::Create { path: it.path.clone(), text: it.text.clone() };
        (plan.changes, plan.only_moves_text) = (documents.iter().map(copy).collect(), true);
        let pointers = original.workspace.pointers_and_indexes().filter(|it| {
            it.kind == HandoffKind::Pointer
                && it.has_entry(path)
                && !tree.exists(it.path())
                && tree.is_hidden_from_git(it.path())
        });
        plan.changes.extend(pointers.map(|pointer| copy(&&pointer.documents[0])));
        ctx.note(format!("copied {path} into this worktree, where git ignores it too"));
    } else if is_take_over {
        ctx.note(format!("to advance or finish {path}, move it into this worktree"));
    }
    Ok(plan)
}
