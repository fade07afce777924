//! Selects a handoff when the user names none. Asking is better than resuming the wrong one.

mod rank;
mod taken;

use std::cmp::Reverse;

use anyhow::Context;
use itertools::{Itertools, chain};
pub use rank::find_nearest;
use rayon::prelude::*;

use super::{Action, ActionContext, PlanError, Question};
use crate::{
    evidence,
    model::{DeclaredStatus, HandoffKind, NameKind, Role},
    repo::{BranchStatus, Repo},
    text::{path::RepoPath, phrase::truncate, regex, secret::redact},
    workspace::{Entry, Workspace},
};

/// The id of the question that asks which handoff to use.
pub const QUESTION_ID: &str = "handoff";

/// A handoff that the user may mean.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub entry: Entry<'a>,
    /// The pointer file that names this handoff.
    pub pointer: Option<RepoPath>,
    /// Why the user must be asked before this handoff is selected, even if it is the only one.
    pub skip_reason: Option<String>,
}

impl<'a> Candidate<'a> {
    pub fn new(entry: Entry<'a>) -> Self {
        let unreadable = entry.unreadable_sibling().filter(|_| !entry.is_current());
        let skip_reason = unreadable.map(|file| {
            format!("{} may be newer, and cannot be read: {}.", file.path, file.reason)
        });
        Self { entry, pointer: None, skip_reason }
    }
}

/// Returns a format's live (likely to be resumed) handoffs that no other handoff continues.
pub fn live_tips<'a>(workspace: &'a Workspace, format: &'a str) -> impl Iterator<Item = Entry<'a>> {
    workspace
        .entries()
        .filter(move |entry| entry.format == format && entry.kind != HandoffKind::Companion)
        .filter(|entry| entry.is_live(false) && entry.children().next().is_none())
        .filter(|entry| !workspace.settings.exclude.matches(entry.path()))
}

/// Returns the last handoff of each piece of finished work that has not been archived.
pub fn resting(workspace: &Workspace) -> impl Iterator<Item = Entry<'_>> {
    workspace
        .entries()
        .filter(|entry| entry.kind == HandoffKind::Regular && entry.is_resting())
        .filter(|entry| !workspace.settings.exclude.matches(entry.path()))
}

/// Drops the handoffs of branches that are being worked on in other worktrees. If that would leave
/// none, they stay, but are only selected once the user has confirmed it.
pub fn set_aside_other_worktrees(candidates: &mut Vec<Candidate>) {
    let reason = |entry: Entry| {
        let repo = &entry.workspace.repo;
        let branch =
            evidence::declared_branch(entry).filter(|it| !repo.trunk().is_long_lived(it))?;
        let worktree =
            repo.worktree_on(branch).filter(|_| !is_on_this_branch(entry) && !is_merged(entry))?;
        let (path, root) = (entry.path(), worktree.root.display());
        Some(format!("{path} belongs to the branch {branch}, which is checked out in {root}."))
    };
    if candidates.iter().any(|it| reason(it.entry).is_none()) {
        candidates.retain(|it| reason(it.entry).is_none());
        return;
    }
    for candidate in candidates {
        candidate.skip_reason = reason(candidate.entry);
    }
}

/// Returns the selected handoff and the reason for selecting it, or else asks the user.
pub fn choose_handoff<'a>(
    ctx: &ActionContext<'a>,
    all: Vec<Candidate<'a>>,
) -> Result<(Entry<'a>, String), PlanError> {
    // A handoff of a merged branch is eligible only if there is no other. A parallel worker who is
    // still on that branch keeps it, because the others belong to someone else.
    let has_other_worktrees = !ctx.workspace.repo.other_worktrees().is_empty();
    let is_own = |entry| is_on_this_branch(entry) && has_other_worktrees;
    let (merged, open): (Vec<_>, Vec<_>) = all.par_iter().partition(|candidate| {
        all.len() > 1 && !is_own(candidate.entry) && is_merged(candidate.entry)
    });
    let (eligible, skipped) = if open.is_empty() { (merged, open) } else { (open, merged) };
    if !ctx.answers.contains_key(QUESTION_ID)
        && let Some((best, reason)) = find_best_candidate(ctx, eligible)
        && best.skip_reason.is_none()
    {
        let newest = skipped.iter().map(|candidate| candidate.entry).max_by_key(|entry| entry.date);
        if let Some(newer) = newest.filter(|entry| entry.date >= best.entry.date) {
            ctx.note(format!("skipped {}, because its branch was merged", newer.path()));
        }
        return Ok((best.entry, reason));
    }
    let reason = all.iter().find_map(|candidate| candidate.skip_reason.as_deref());
    let reason = reason.unwrap_or("Several handoffs are live.");
    let text = format!("{reason} Which handoff do you mean?");
    // The first option is also the one that an editor suggests.
    let is_elsewhere = |it: Entry| is_merged(it) || !is_on_this_branch(it) && is_on_open_branch(it);
    let entries = all.iter().map(|it| it.entry);
    let entries =
        entries.sorted_by_cached_key(|it| (is_elsewhere(*it), Reverse(it.written_order())));
    let options = entries.map(|entry| (entry.path().to_string(), label(entry)));
    let answer = ctx.ask(Question::new(QUESTION_ID, text).with_options(options))?;
    let path = RepoPath::default().join(&answer);
    let path = path.with_context(|| format!("{answer} points outside the repository"))?;
    Ok((ctx.resolve_handoff(&path)?, "you chose it".to_owned()))
}

pub fn is_merged(handoff: Entry) -> bool {
    matches!(evidence::branch_status(handoff), Ok(BranchStatus::Merged { .. }))
}

/// A selected candidate, and the reason for selecting it.
type Selection<'c, 'a> = (&'c Candidate<'a>, String);

/// Prefers the handoffs near the current folder, then one that git ties to this work, and then the
/// one that ranks highest. An action that rewrites a handoff does not rely on the ranking.
fn find_best_candidate<'c, 'a>(
    ctx: &ActionContext,
    mut candidates: Vec<&'c Candidate<'a>>,
) -> Option<Selection<'c, 'a>> {
    if let [only] = candidates[..] {
        let is_older_sibling = |other: Entry| {
            let is_undeclared =
                other.chain.is_none() && other.status == DeclaredStatus::Unspecified;
            is_undeclared
                && other.kind == HandoffKind::Regular
                && !other.is_live(false)
                && other.path().parent() == only.entry.path().parent()
        };
        let reason = if ctx.workspace.entries().any(is_older_sibling) {
            "it is the newest handoff with content in its folder"
        } else {
            "there is no other handoff to resume"
        };
        return Some((only, pointer_reason(only).unwrap_or(reason.into())));
    }
    let entries = |all: &[&Candidate<'a>]| all.iter().map(|it| it.entry).collect_vec();
    let nearest = rank::find_nearest(&entries(&candidates), &ctx.request.working_folder());
    candidates.retain(|it| nearest.is_empty() || nearest.contains(&it.entry));
    if let [only] = candidates[..] {
        return Some((only, "it is the nearest to the current folder".into()));
    }
    let repo = &ctx.workspace.repo;
    // A handoff that names no branch was most likely written on the trunk.
    let is_trunk = repo.branch.as_ref().is_some_and(|branch| repo.trunk().is_long_lived(branch));
    if candidates.iter().any(|candidate| is_on_this_branch(candidate.entry)) {
        candidates
            .retain(|it| is_on_this_branch(it.entry) || (is_trunk && it.entry.branch.is_none()));
    }
    if let Some(entry) = taken::find(ctx, &entries(&candidates)) {
        let only = candidates.into_iter().find(|it| it.entry == entry)?;
        return Some((only, "it was taken over in this worktree".into()));
    }
    // What follows reads the history of each candidate, which is quicker done in parallel.
    if candidates.len() > 1 {
        candidates.par_iter().for_each(|it| drop(it.entry.last_rewrite()));
    }
    if let Some(selection) = find_by_git(repo, candidates.clone()) {
        return Some(selection);
    }
    if !matches!(ctx.request.action(), Action::Brief | Action::TakeOver | Action::Diff) {
        return None;
    }
    let (best, reason) = rank::find_best(&entries(&candidates))?;
    // Work that is open on another branch is not this branch's to resume.
    if !is_on_this_branch(best) && is_on_open_branch(best) {
        return None;
    }
    Some((candidates.into_iter().find(|it| it.entry == best)?, reason.to_owned()))
}

fn pointer_reason(candidate: &Candidate) -> Option<String> {
    Some(format!("{} points to it", candidate.pointer.as_ref()?))
}

fn is_on_this_branch(entry: Entry) -> bool {
    entry.branch.is_some() && entry.branch == entry.workspace.repo.branch
}

fn is_on_open_branch(entry: Entry) -> bool {
    let is_trunk = |branch| entry.workspace.repo.trunk().is_long_lived(branch);
    evidence::declared_branch(entry).is_some_and(|branch| !is_trunk(branch))
        && (!entry.template.sections.is_empty()
            || matches!(evidence::branch_status(entry), Ok(BranchStatus::Open)))
}

/// Narrows the candidates to one by preferring, in turn, those written on this branch, named by a
/// pointer file, uncommitted, or added on this branch.
fn find_by_git<'c, 'a>(
    repo: &Repo,
    mut candidates: Vec<&'c Candidate<'a>>,
) -> Option<Selection<'c, 'a>> {
    let branch = repo.branch.as_deref().unwrap_or("this branch");
    if let [only] = candidates[..] {
        return Some((only, format!("it is the only handoff written on {branch}")));
    }
    if let Ok(only) = candidates.iter().filter(|it| it.pointer.is_some()).exactly_one() {
        return Some((only, pointer_reason(only)?));
    }
    candidates.retain(|it| it.entry.branch.is_none() || is_on_this_branch(it.entry));
    candidates.retain(|it| {
        it.entry.name_kind == NameKind::Handoff && !it.entry.is_blank() && !it.entry.is_superseded
    });
    let first_commit = |entry: Entry| {
        Some(repo.file_log(entry.path(), &entry.main_document().text).ok()?.last()?.commit.id)
    };
    let is_new = |entry: Entry| entry.is_uncommitted() && first_commit(entry).is_none();
    if let Ok(only) = candidates.iter().filter(|it| is_new(it.entry)).exactly_one() {
        return Some((only, "it is the only handoff that is new and uncommitted".into()));
    }
    candidates
        .retain(|it| first_commit(it.entry).is_some_and(|id| repo.is_only_on_this_branch(id)));
    let only = candidates.into_iter().exactly_one().ok()?;
    Some((only, format!("it is the only handoff that was added on {branch}")))
}

/// Returns a line that distinguishes a handoff from others: its title, date, status and branch.
pub fn label(entry: Entry) -> String {
    let date = entry.date.map(|date| date.to_string());
    let status = entry.field("status").map(|status| truncate(status.bare_value(), 20));
    let branch = entry.branch.as_ref().map(|branch| format!("on {branch}"));
    chain!([truncate(&headline(entry), 70)], date, status, branch).join(" · ")
}

/// Returns the title, or the start of the goal or the state if the title is missing or generic.
pub fn headline(entry: Entry) -> String {
    let text = match &entry.title {
        Some(title) if !title.value.eq_ignore_ascii_case("Session Handoff") => {
            Some(title.value.clone())
        }
        _ => first_block(entry, Role::Goal).or_else(|| first_block(entry, Role::State)),
    };
    redact(text.as_deref().unwrap_or(entry.path().file_name())).into_owned()
}

/// Returns the first block of a section, skipping fields such as `Branch:`.
fn first_block(entry: Entry, role: Role) -> Option<String> {
    let section = entry.section(role)?;
    let document = entry.document(&section.body);
    let field = regex!(r"(?i)^\W*(?:branch|commit|date)\W*:");
    let mut blocks = document.outline.blocks_in(&section.body.span).iter();
    let block = blocks.find(|block| !field.is_match(document.slice(&block.span)))?;
    let scalar = entry.json().and_then(|root| root.get(&section.title)?.as_scalar());
    Some(scalar.map_or_else(|| document.strip_comments(&block.span), str::to_owned))
}
