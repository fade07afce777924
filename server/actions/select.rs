//! Which handoff is meant, when none is named. Resuming the wrong one is worse than a question.

use anyhow::anyhow;

use super::{ActionContext, PlanError, Question};
use crate::{
    evidence,
    model::{HandoffKind, Role},
    repo::BranchStatus,
    text::{path::RepoPath, phrase::truncate, regex, secret::redact},
    workspace::{Entry, Workspace},
};

#[derive(Clone)]
pub struct Candidate<'a> {
    pub entry: Entry<'a>,
    /// The pointer that names it.
    pub pointer: Option<RepoPath>,
    /// Why it is not to be taken unasked, even if it is the only one.
    pub skip_reason: Option<String>,
}

impl<'a> Candidate<'a> {
    pub fn new(entry: Entry<'a>) -> Self {
        let unread = entry.unreadable_sibling().filter(|_| !entry.is_current());
        let doubt = unread
            .map(|it| format!("{} may be newer, and cannot be read: {}.", it.path, it.reason));
        Self { entry, pointer: None, skip_reason: doubt }
    }
}

/// The live handoffs of a format that nothing continues.
pub fn live_tips<'a>(workspace: &'a Workspace, format: &'a str) -> impl Iterator<Item = Entry<'a>> {
    let live = workspace.entries().filter(move |entry| {
        entry.format == format && entry.kind != HandoffKind::Companion && entry.is_live(false)
    });
    live.filter(|entry| {
        entry.children().next().is_none() && !workspace.settings.exclude.matches(entry.path())
    })
}

/// Also says why.
pub fn choose_handoff<'a>(
    ctx: &ActionContext<'a>,
    all: Vec<Candidate<'a>>,
) -> Result<(Entry<'a>, String), PlanError> {
    let (merged, open): (Vec<_>, Vec<_>) =
        all.iter().cloned().partition(|it| all.len() > 1 && is_merged(it.entry));
    let among = if open.is_empty() { &merged } else { &open };
    if !ctx.answers.contains_key(QUESTION_ID)
        && let Some((candidate, why)) =
            find_best_candidate(ctx.workspace, among).filter(|(one, _)| one.skip_reason.is_none())
    {
        let newer =
            merged.iter().filter(|it| !open.is_empty() && it.entry.date >= candidate.entry.date);
        if let Some(passed) = newer.max_by_key(|it| it.entry.date) {
            ctx.note(format!("passed over {}, whose branch was merged", passed.entry.path()));
        }
        return Ok((candidate.entry, why));
    }
    let doubt = all.iter().find_map(|candidate| candidate.skip_reason.clone());
    let mut entries: Vec<_> = all.iter().map(|candidate| candidate.entry).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.date));
    let text = format!(
        "{} Which handoff do you mean?",
        doubt.as_deref().unwrap_or("Several handoffs are live.")
    );
    let options = entries.iter().map(|entry| (entry.path().to_string(), label(*entry)));
    let answer = ctx.ask(Question::new(QUESTION_ID, text).with_options(options))?;
    let path = RepoPath::default()
        .join(&answer)
        .ok_or_else(|| anyhow!("{answer} leads out of the repository"))?;
    Ok((ctx.resolve_handoff(&path)?, "you chose it".to_owned()))
}

pub fn is_merged(handoff: Entry) -> bool {
    matches!(evidence::branch_status(handoff), Ok(BranchStatus::Merged { .. }))
}

pub const QUESTION_ID: &str = "handoff";

fn find_best_candidate<'c, 'a>(
    workspace: &Workspace,
    all: &'c [Candidate<'a>],
) -> Option<(&'c Candidate<'a>, String)> {
    let repo = &workspace.repo;
    let names_it = |pointer: &RepoPath| format!("{pointer} names it");
    if let [only] = all {
        return Some((
            only,
            only.pointer.as_ref().map_or("it is the only one to resume".to_owned(), names_it),
        ));
    }
    let is_ours = |candidate: &Candidate| {
        candidate.entry.branch.is_some() && candidate.entry.branch == repo.branch
    };
    // One that names no branch was most likely written on the trunk.
    let on_trunk = repo.branch.as_ref().is_some_and(|branch| repo.trunk().matches(branch));
    let any_is_ours = all.iter().any(is_ours);
    let left: Vec<_> = all
        .iter()
        .filter(|one| !any_is_ours || is_ours(one) || on_trunk && one.entry.branch.is_none())
        .collect();
    let only = |wanted: &dyn Fn(&Candidate) -> bool| match left
        .iter()
        .filter(|one| wanted(one))
        .collect::<Vec<_>>()[..]
    {
        [only] => Some(*only),
        _ => None,
    };
    let first_commit = |one: &Candidate| {
        let log = repo.file_log(one.entry.path(), &one.entry.main_document().text).ok()?;
        Some(log.last()?.commit.id)
    };
    let may_be_ours = |one: &Candidate| one.entry.branch.is_none() || is_ours(one);
    let branch = repo.branch.as_deref().unwrap_or("this branch");
    let by_branch = || Some((only(&|_| true)?, format!("it is the one written on {branch}")));
    let by_pointer = || {
        only(&|one| one.pointer.is_some())
            .and_then(|one| Some((one, names_it(one.pointer.as_ref()?))))
    };
    let by_worktree = || {
        let is_new = |one: &Candidate| {
            may_be_ours(one) && one.entry.is_uncommitted() && first_commit(one).is_none()
        };
        Some((
            only(&is_new)?,
            "it is the one written in this worktree and not yet committed".to_owned(),
        ))
    };
    let by_commit = || {
        let is_own = |one: &Candidate| {
            may_be_ours(one) && first_commit(one).is_some_and(|id| repo.is_only_on_this_branch(id))
        };
        Some((only(&is_own)?, format!("it is the one committed on {branch} alone")))
    };
    by_branch().or_else(by_pointer).or_else(by_worktree).or_else(by_commit)
}

/// What tells one handoff from another, on one line.
pub fn label(entry: Entry) -> String {
    let status = entry.field("status").map(|status| truncate(status.bare_value(), 20));
    let facts = [
        Some(truncate(&headline(entry), 70)),
        entry.date.map(|date| date.to_string()),
        status,
        entry.branch.as_ref().map(|branch| format!("on {branch}")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Its title, or its goal where the title says nothing.
pub fn headline(entry: Entry) -> String {
    let title = entry
        .title
        .as_ref()
        .map(|title| title.value.clone())
        .filter(|title| !title.eq_ignore_ascii_case("Session Handoff"));
    let opening = |role| {
        let section = entry.section(role)?;
        let document = entry.document(&section.body);
        let is_field = regex!(r"(?i)^\W*(?:branch|commit|date)\W*:");
        let block = document
            .outline
            .blocks_in(&section.body.span)
            .iter()
            .find(|it| !is_field.is_match(document.slice(&it.span)))?;
        let whole =
            entry.json().and_then(|root| root.get(&section.title)?.as_scalar()).map(str::to_owned);
        Some(whole.unwrap_or_else(|| document.strip_comments(&block.span)))
    };
    let said = title.or_else(|| opening(Role::Goal)).or_else(|| opening(Role::State));
    redact(said.as_deref().unwrap_or(entry.path().file_name())).into_owned()
}
