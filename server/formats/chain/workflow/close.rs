//! Ends a session: the commit, the Session Closed section and the prompt for the next one.

use anyhow::Result;

use super::closing_commit;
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

/// A commit cannot hold its own id.
const THIS_COMMIT: &str = "the one that added these lines";

/// How many of the commit's files the report names.
const MAX_LISTED: usize = 200;

pub fn close(ctx: &ActionContext, handoff: Entry, options: &CloseOptions) -> PlanResult {
    let repo = &ctx.workspace.repo;
    match &options.commit_result {
        Some(CommitResult::Committed(paths)) => finish_close(ctx, handoff, paths),
        Some(CommitResult::Failed(added)) => Ok(revert_close(handoff, added)),
        None if !repo.is_in_git => close_without_commit(
            ctx,
            handoff,
            "none",
            "This is no git repository, so nothing was committed.",
        ),
        None if options.no_commit => {
            let is_clean = repo.status().is_ok_and(|status| status.is_empty())
                && repo.work_tree.listing.unreadable.is_empty();
            let dirty =
                "Changes are uncommitted — next session or other sessions may see dirty state.";
            close_without_commit(ctx, handoff, "none", if is_clean { CLEAN_MESSAGE } else { dirty })
        }
        None => close_with_commit(ctx, handoff, options),
    }
}

const CLEAN_MESSAGE: &str = "Working tree clean — nothing to commit";

fn close_with_commit(ctx: &ActionContext, handoff: Entry, options: &CloseOptions) -> PlanResult {
    let repo = &ctx.workspace.repo;
    commit_filter::require_committable(repo)?;
    let mut commit = closing_commit::select_files(ctx, handoff)?;
    let is_in_git = repo.work_tree.listing.get(handoff.path()).is_some();
    if !is_in_git {
        ctx.note("git ignores the handoff, so it is not in the commit");
    }
    // The section goes into the commit, so that nothing is left uncommitted afterwards.
    let needs_section = if commit.has_work {
        !has_uncommitted_closing(handoff)
    } else {
        !has_recorded_commit(handoff)
    };
    let is_marked = is_in_git && commit.includes_handoff && needs_section;
    let change = is_marked.then(|| add_closing_section(ctx, handoff, THIS_COMMIT)).transpose()?;
    commit.files.extend(change.iter().map(|it| (it.path().clone(), CommitSource::Disk)));
    if commit.files.is_empty() && commit.includes_handoff {
        let outcome = if commit.is_tree_clean {
            CLEAN_MESSAGE
        } else {
            "None of this session's files is uncommitted."
        };
        return close_without_commit(ctx, handoff, &head_id(ctx)?, outcome);
    }
    commit.files.keys().try_for_each(|path| ctx.require_saved(path))?;

    let mut plan = Plan::new(handoff.path(), "");
    if !commit.files.is_empty() {
        let names =
            truncate_lines(commit.files.keys().map(ToString::to_string), MAX_LISTED).join("\n  ");
        plan.report = format!(
            "The closing commit takes {}:\n  {names}",
            pluralize(commit.files.len(), "file")
        );
        let message = closing_commit::render_message(handoff);
        plan.effects.push(Effect::Commit { files: commit.files.clone(), message });
    }
    if !commit.includes_handoff {
        let advice = format!(
            "The session is not closed, because {} was left out of the commit. Correct it, and close again.",
            handoff.path()
        );
        plan.report = format!("{}\n{advice}", plan.report).trim_start().to_owned();
        return Ok(Plan { is_incomplete: true, ..plan });
    }
    let again = |result| {
        let mut options = CloseOptions { commit_result: Some(result), ..options.clone() };
        options.target.path = Some(handoff.path().as_str().into());
        options.target.write.output.answers.clear();
        Request::Close(options)
    };
    // A partly staged file is known to differ from the commit.
    let whole = commit.files.into_iter().filter(|(_, source)| *source == CommitSource::Disk);
    plan.rerun = Some(again(CommitResult::Committed(whole.map(|(path, _)| path).collect())));
    if let Some(Change::Edit { old, new, .. }) = &change {
        plan.rerun_on_failure = Some(again(CommitResult::Failed(Splice::from_diff(old, new).text)));
    }
    Ok(plan.with_changes(change.into_iter().collect()))
}

fn finish_close(ctx: &ActionContext, handoff: Entry, committed: &[RepoPath]) -> PlanResult {
    let (repo, head) = (&ctx.workspace.repo, head_id(ctx)?);
    let mut changed_again = repo.status()?;
    changed_again
        .retain(|entry| committed.binary_search(&entry.path).is_ok() && !entry.is_dirty_submodule);
    if !changed_again.is_empty() {
        let paths = join_list(changed_again.iter().map(|entry| &entry.path), "and");
        ctx.note(format!("changed again during the commit, perhaps by a hook: {paths}"));
    }
    // A handoff that git ignores was not in the commit, and so it can name that by its id.
    let is_ignored = repo.work_tree.listing.get(handoff.path()).is_none();
    let change = is_ignored.then(|| add_closing_section(ctx, handoff, &head)).transpose()?;
    Ok(plan_closed_report(ctx, handoff, &format!("Commit: {head}"))
        .with_changes(change.into_iter().collect()))
}

/// Takes back the lines that call the session closed. A hook may have changed others meanwhile.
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

fn close_without_commit(
    ctx: &ActionContext,
    handoff: Entry,
    commit: &str,
    outcome: &str,
) -> PlanResult {
    let change =
        (!is_closed(handoff)).then(|| add_closing_section(ctx, handoff, commit)).transpose()?;
    Ok(plan_closed_report(ctx, handoff, outcome).with_changes(change.into_iter().collect()))
}

fn plan_closed_report(ctx: &ActionContext, handoff: Entry, outcome: &str) -> Plan {
    if handoff.is_draft() {
        ctx.note("the handoff is still a draft; `handoff check` lists what is left to write");
    }
    let prompt = render_prompt(ctx, handoff);
    let report = format!(
        "{outcome}\n\n{SEPARATOR}\nPASTE THIS INTO YOUR NEXT SESSION:\n{SEPARATOR}\n{prompt}{SEPARATOR}\n\n\
         Session is closed. Paste the prompt above into a fresh session to continue."
    );
    Plan::new(handoff.path(), report)
}

fn head_id(ctx: &ActionContext) -> Result<String> {
    let history = ctx.workspace.repo.history.as_ref();
    let head = history.map(|history| history.commit(history.head)).transpose()?;
    Ok(head.map_or("none".to_owned(), |head| head.short_id()))
}

fn find_closing_section(handoff: Entry<'_>) -> Option<&Section> {
    handoff.handoff().sections_for(TEMPLATE.section_index(SESSION_CLOSED)?).next()
}

fn is_closed(handoff: Entry) -> bool {
    find_closing_section(handoff).is_some()
}

/// Whether an earlier close recorded a commit, unlike one with `--no-commit`.
fn has_recorded_commit(handoff: Entry) -> bool {
    find_closing_section(handoff).map(|section| handoff.text(&section.body)).is_some_and(|text| {
        text.contains(THIS_COMMIT) || regex!(r"Commit:[* `]*[0-9a-f]{7}").is_match(text)
    })
}

/// Whether an earlier close was interrupted between writing its lines and committing them.
fn has_uncommitted_closing(handoff: Entry) -> bool {
    find_closing_section(handoff).is_some_and(|section| {
        let committed = handoff.workspace.repo.committed_text(&section.body.path);
        handoff.text(&section.body).matches(THIS_COMMIT).count()
            > committed.matches(THIS_COMMIT).count()
    })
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
        beads =
            if has_beads { " Check `bd list --status=in_progress` for active work." } else { "" },
    )
}
