//! Ends a session: commits its files, adds a Session Closed section and prints the next prompt.

use anyhow::Result;
use serde_json::json;

use super::{closing_commit, confirm_close};
use crate::{
    actions::{
        ActionContext, Effect, Plan, PlanResult, Request, commit_filter,
        options::{CloseOptions, CommitResult},
    },
    edit::{Change, Splice, apply},
    formats::chain::template::{SESSION_CLOSED, TEMPLATE},
    git::CommitSource,
    model::Section,
    rules::insert,
    text::{
        path::RepoPath,
        phrase::{join_list, pluralize, truncate_lines},
        regex,
    },
    workspace::Entry,
};

const SEPARATOR: &str = "-------------------------------------------------------";
const CLEAN_MESSAGE: &str = "Working tree clean — nothing to commit";
/// Written in place of a commit id, because a commit cannot contain its own id.
const THIS_COMMIT: &str = "the one that added these lines";
/// The report lists at most this many committed files.
const MAX_LISTED: usize = 200;

/// Plans `close`. If the plan has a commit, the action runs a second time with `commit_result` set.
pub fn close(ctx: &ActionContext, handoff: Entry, options: &CloseOptions) -> PlanResult {
    if let Some(instead) = confirm_close::confirm(ctx, handoff, options)? {
        return Ok(instead);
    }
    let repo = &ctx.workspace.repo;
    let is_clean = || repo.status().is_ok_and(|status| status.is_empty());
    let outcome = match &options.commit_result {
        Some(CommitResult::Committed(paths)) => return finish_close(ctx, handoff, paths),
        Some(CommitResult::Failed(added)) => return Ok(revert_close(handoff, added)),
        None if !repo.is_in_git => "This is not a git repository, so nothing was committed.",
        None if !options.no_commit => return close_with_commit(ctx, handoff, options),
        None if is_clean() && repo.work_tree.listing.unreadable.is_empty() => CLEAN_MESSAGE,
        None => "Changes are uncommitted — next session or other sessions may see dirty state.",
    };
    plan_without_commit(ctx, handoff, outcome, "none")
}

fn close_with_commit(ctx: &ActionContext, handoff: Entry, options: &CloseOptions) -> PlanResult {
    let (repo, path) = (&ctx.workspace.repo, handoff.path());
    commit_filter::require_committable(repo)?;
    let mut commit = closing_commit::select_files(ctx, handoff)?;
    let is_ignored = repo.work_tree.listing.get(path).is_none();
    if is_ignored {
        ctx.note("git ignores the handoff, so it is not in the commit");
    }
    // The Session Closed section goes into the commit, so that it is not left uncommitted.
    let has_section = if commit.has_work {
        has_uncommitted_closing(handoff)
    } else {
        has_recorded_commit(handoff)
    };
    let mut change = None;
    if !is_ignored && commit.includes_handoff && !has_section {
        let edit = add_closing_section(ctx, handoff, THIS_COMMIT)?;
        commit.files.insert(edit.path().clone(), CommitSource::Disk);
        change = Some(edit);
    }
    if commit.files.is_empty() && commit.includes_handoff {
        let only_other_changes = "This session's files have no uncommitted changes.";
        let outcome = if commit.is_tree_clean { CLEAN_MESSAGE } else { only_other_changes };
        return plan_without_commit(ctx, handoff, outcome, &head_id(ctx)?);
    }

    let mut plan = Plan::new(path, "");
    if !commit.files.is_empty() {
        let names = truncate_lines(commit.files.keys().map(ToString::to_string), MAX_LISTED);
        let count = pluralize(commit.files.len(), "file");
        plan.report = format!("The closing commit includes {count}:\n  {}", names.join("\n  "));
        let message = closing_commit::render_message(handoff);
        plan.effects.push(Effect::Commit { files: commit.files.clone(), message });
    }
    if !commit.includes_handoff {
        plan.report += &format!(
            "\nThe session is not closed, because {path} was left out of the commit. Fix the \
             file, and run `handoff close` again."
        );
        return Ok(Plan { is_incomplete: true, report: plan.report.trim_start().into(), ..plan });
    }
    let rerun = |result| rerun_request(options, path, result);
    // A partly staged file still has changes after the commit, so the rerun does not check it.
    commit.files.retain(|_, source| *source == CommitSource::Disk);
    plan.rerun = Some(rerun(CommitResult::Committed(commit.files.into_keys().collect())));
    if let Some(Change::Edit { old, new, .. }) = &change {
        plan.rerun_on_failure = Some(rerun(CommitResult::Failed(Splice::from_diff(old, new).text)));
    }
    Ok(plan.with_changes(change.into_iter().collect()))
}

/// Builds the request that runs `close` again after the commit has succeeded or failed.
fn rerun_request(options: &CloseOptions, path: &RepoPath, result: CommitResult) -> Request {
    let mut options = CloseOptions { commit_result: Some(result), ..options.clone() };
    options.target.path = Some(path.as_str().into());
    options.target.write.output.answers.clear();
    Request::Close(options)
}

/// Reports a successful commit, and notes any `committed` file that has changed again.
fn finish_close(ctx: &ActionContext, handoff: Entry, committed: &[RepoPath]) -> PlanResult {
    let (repo, head) = (&ctx.workspace.repo, head_id(ctx)?);
    let mut changed = repo.status()?;
    changed.retain(|it| committed.binary_search(&it.path).is_ok() && !it.is_dirty_submodule);
    if !changed.is_empty() {
        let paths = join_list(changed.iter().map(|entry| &entry.path), "and");
        ctx.note(format!("changed again during the commit, perhaps by a hook: {paths}"));
    }
    // A git-ignored handoff is not in the commit, so the commit's id can be written into it now.
    let is_ignored = repo.work_tree.listing.get(handoff.path()).is_none();
    plan_closed(ctx, handoff, &format!("Commit: {head}"), is_ignored.then_some(&head))
}

/// Undoes `close` after a failed commit. Removes only the `added` lines, so a hook's edits remain.
fn revert_close(handoff: Entry, added: &str) -> Plan {
    let repo = &handoff.workspace.repo;
    let uncommitted = handoff.documents.iter().filter(|it| repo.is_uncommitted(&it.path));
    let changes = uncommitted.filter_map(|document| {
        let start = document.text.rfind(added)?;
        let new = apply(&document.text, [&Splice::replace(start..start + added.len(), "")]);
        Some(Change::Edit { path: document.path.clone(), old: document.text.clone(), new })
    });
    Plan::new(handoff.path(), "The session is not closed.").with_changes(changes.collect())
}

/// Closes the session without a new commit. An existing Session Closed section is left as it is.
fn plan_without_commit(ctx: &ActionContext, handoff: Entry, outcome: &str, id: &str) -> PlanResult {
    plan_closed(ctx, handoff, outcome, closing_section(handoff).is_none().then_some(id))
}

/// Reports that the session is closed. If `commit` is given, writes it into the handoff.
fn plan_closed(
    ctx: &ActionContext,
    handoff: Entry,
    outcome: &str,
    commit: Option<&str>,
) -> PlanResult {
    let change = commit.map(|commit| add_closing_section(ctx, handoff, commit)).transpose()?;
    if handoff.is_draft() {
        ctx.note("the handoff is still a draft; `handoff check` lists what is left to write");
    }
    let prompt = render_prompt(ctx, handoff);
    let report = format!(
        "{outcome}\n\n{SEPARATOR}\nPASTE THIS INTO YOUR NEXT SESSION:\n{SEPARATOR}\n{prompt}{SEPARATOR}\n\n\
         Session is closed. Paste the prompt above into a fresh session to continue."
    );
    let plan =
        Plan { details: vec![("prompt", json!(prompt))], ..Plan::new(handoff.path(), report) };
    Ok(plan.with_changes(change.into_iter().collect()))
}

fn head_id(ctx: &ActionContext) -> Result<String> {
    let history = ctx.workspace.repo.history.as_ref();
    let head = history.map(|history| history.commit(history.head)).transpose()?;
    Ok(head.map_or("none".to_owned(), |head| head.short_id()))
}

fn closing_section(handoff: Entry<'_>) -> Option<&Section> {
    handoff.handoff().sections_for(TEMPLATE.section_index(SESSION_CLOSED)?).next()
}

/// Returns whether an earlier `close` recorded a commit, which `close --no-commit` does not.
fn has_recorded_commit(handoff: Entry) -> bool {
    let text = closing_section(handoff).map_or("", |section| handoff.text(&section.body));
    text.contains(THIS_COMMIT) || regex!(r"Commit:[* `]*[0-9a-f]{7}").is_match(text)
}

/// Returns whether an earlier `close` wrote its lines but was interrupted before committing them.
fn has_uncommitted_closing(handoff: Entry) -> bool {
    let Some(Section { body, .. }) = closing_section(handoff) else { return false };
    let committed = handoff.workspace.repo.committed_text(&body.path);
    handoff.text(body).matches(THIS_COMMIT).count() > committed.matches(THIS_COMMIT).count()
}

fn add_closing_section(ctx: &ActionContext, handoff: Entry, commit: &str) -> Result<Change> {
    let body = format!(
        "**Closed at:** {}\n**Commit:** {commit}\n**Session status:** Handed off to next session",
        ctx.timestamp()
    );
    let (document, splice) = insert::append_with_document(&handoff, SESSION_CLOSED, &body)?;
    let new = apply(&document.text, [&splice]);
    Ok(Change::Edit { path: document.path.clone(), old: document.text.clone(), new })
}

fn render_prompt(ctx: &ActionContext, handoff: Entry) -> String {
    let has_beads = ctx.workspace.repo.root.join(".beads").is_dir();
    format!(
        include_str!("next_session.txt"),
        path = handoff.path(),
        seq = handoff.seq().unwrap_or(1),
        tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default(),
        claim = if has_beads { "which bead and " } else { "" },
        beads =
            if has_beads { " Check `bd list --status=in_progress` for active work." } else { "" },
    )
}
