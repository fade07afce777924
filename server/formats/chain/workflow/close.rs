//! Ends a session: the commit, the Session Closed section and the prompt for the next one.

use anyhow::Result;

use super::{
    super::template::{CLOSED, TEMPLATE},
    closing_commit,
};
use crate::{
    actions::{Arguments, CommitResult, Effect, Plan, Planned, Situation, screening},
    edit::{Change, Splice, apply},
    model::Section,
    repo::CommitSource,
    rules::insertion,
    text::{
        path::RepoPath,
        phrase::{counted, first_of, listed},
        regex,
    },
    workspace::Entry,
};

const RULE: &str = "-------------------------------------------------------";

/// A commit cannot hold its own id.
const THIS_COMMIT: &str = "the one that added these lines";

/// How many of the commit's files the report names.
const MAX_LISTED: usize = 200;

pub fn close(situation: &Situation, handoff: Entry) -> Planned {
    let (arguments, repo) = (situation.arguments, &situation.workspace.repo);
    match &arguments.commit_result {
        Some(CommitResult::Made(paths)) => after_commit(situation, handoff, paths),
        Some(CommitResult::Failed(added)) => Ok(after_failure(handoff, added)),
        None if !repo.is_in_git => without_commit(
            situation,
            handoff,
            "This is no git repository, so nothing was committed.",
        ),
        None if arguments.no_commit => {
            let is_clean = repo.status().is_ok_and(|status| status.is_empty())
                && repo.work_tree.listing.unreadable.is_empty();
            let dirty =
                "Changes are uncommitted — next session or other sessions may see dirty state.";
            without_commit(situation, handoff, if is_clean { CLEAN } else { dirty })
        }
        None => with_commit(situation, handoff),
    }
}

const CLEAN: &str = "Working tree clean — nothing to commit";

fn with_commit(situation: &Situation, handoff: Entry) -> Planned {
    let repo = &situation.workspace.repo;
    screening::require_committable(repo)?;
    let mut commit = closing_commit::select(situation, handoff)?;
    let is_in_git = repo.work_tree.listing.get(handoff.path()).is_some();
    if !is_in_git {
        situation.note("git ignores the handoff, so it is not in the commit");
    }
    // The section goes into the commit, so that nothing is left uncommitted afterwards.
    let needs_section =
        if commit.has_work { !has_uncommitted_closing(handoff) } else { !names_commit(handoff) };
    let is_marked = is_in_git && commit.holds_handoff && needs_section;
    let change = is_marked.then(|| closing_section(situation, handoff, THIS_COMMIT)).transpose()?;
    commit.files.extend(change.iter().map(|it| (it.path().clone(), CommitSource::Disk)));
    if commit.files.is_empty() && commit.holds_handoff {
        let outcome = if commit.is_tree_clean {
            CLEAN
        } else {
            "None of this session's files is uncommitted."
        };
        return without_commit(situation, handoff, outcome);
    }
    commit.files.keys().try_for_each(|path| situation.require_saved(path))?;

    let mut plan = Plan::about(handoff.path(), "");
    if !commit.files.is_empty() {
        let names = first_of(commit.files.keys().map(ToString::to_string), MAX_LISTED).join("\n  ");
        plan.report =
            format!("The closing commit takes {}:\n  {names}", counted(commit.files.len(), "file"));
        let message = closing_commit::message(handoff);
        plan.effects.push(Effect::Commit { files: commit.files.clone(), message });
    }
    if !commit.holds_handoff {
        let advice = format!(
            "The session is not closed, because {} was left out of the commit. Correct it, and close again.",
            handoff.path()
        );
        plan.report = format!("{}\n{advice}", plan.report).trim_start().to_owned();
        return Ok(Plan { is_incomplete: true, ..plan });
    }
    let again = |result| Arguments {
        path: Some(handoff.path().clone()),
        commit_result: Some(result),
        ..situation.arguments.clone()
    };
    // A partly staged file is known to differ from the commit.
    let whole = commit.files.into_iter().filter(|(_, source)| *source == CommitSource::Disk);
    plan.sequel = Some(again(CommitResult::Made(whole.map(|(path, _)| path).collect())));
    if let Some(Change::Edit { old, new, .. }) = &change {
        plan.sequel_on_failure = Some(again(CommitResult::Failed(Splice::between(old, new).text)));
    }
    Ok(plan.changing(change.into_iter().collect()))
}

fn after_commit(situation: &Situation, handoff: Entry, committed: &[RepoPath]) -> Planned {
    let (repo, head) = (&situation.workspace.repo, head_id(situation)?);
    let mut changed_again = repo.status()?;
    changed_again
        .retain(|entry| committed.binary_search(&entry.path).is_ok() && !entry.is_dirty_submodule);
    if !changed_again.is_empty() {
        let paths = listed(changed_again.iter().map(|entry| &entry.path), "and");
        situation.note(format!("changed again during the commit, perhaps by a hook: {paths}"));
    }
    // A handoff that git ignores was not in the commit, and so it can name that by its id.
    let is_ignored = repo.work_tree.listing.get(handoff.path()).is_none();
    let change = is_ignored.then(|| closing_section(situation, handoff, &head)).transpose()?;
    Ok(closed(situation, handoff, &format!("Commit: {head}"))
        .changing(change.into_iter().collect()))
}

/// Takes back the lines that call the session closed. A hook may have changed others meanwhile.
fn after_failure(handoff: Entry, added: &str) -> Plan {
    let repo = &handoff.workspace.repo;
    let uncommitted = handoff.documents.iter().filter(|it| repo.is_uncommitted(&it.path));
    let changes = uncommitted.filter_map(|document| {
        let start = document.text.rfind(added)?;
        let new = apply(&document.text, [&Splice::replace(start..start + added.len(), "")]);
        Some(Change::Edit { path: document.path.clone(), old: document.text.clone(), new })
    });
    Plan::about(handoff.path(), "The session is not closed.").changing(changes.collect())
}

fn without_commit(situation: &Situation, handoff: Entry, outcome: &str) -> Planned {
    let commit =
        if situation.arguments.no_commit { "none".to_owned() } else { head_id(situation)? };
    let change =
        (!is_closed(handoff)).then(|| closing_section(situation, handoff, &commit)).transpose()?;
    Ok(closed(situation, handoff, outcome).changing(change.into_iter().collect()))
}

fn closed(situation: &Situation, handoff: Entry, outcome: &str) -> Plan {
    if handoff.is_draft() {
        situation.note("the handoff is still a draft; `handoff check` lists what is left to write");
    }
    let prompt = prompt(situation, handoff);
    let report = format!(
        "{outcome}\n\n{RULE}\nPASTE THIS INTO YOUR NEXT SESSION:\n{RULE}\n{prompt}{RULE}\n\n\
         Session is closed. Paste the prompt above into a fresh session to continue."
    );
    Plan::about(handoff.path(), report)
}

fn head_id(situation: &Situation) -> Result<String> {
    let history = situation.workspace.repo.history.as_ref();
    let head = history.map(|history| history.commit(history.head)).transpose()?;
    Ok(head.map_or("none".to_owned(), |head| head.short_id()))
}

fn existing_section(handoff: Entry<'_>) -> Option<&Section> {
    handoff.handoff().sections_for(TEMPLATE.position(CLOSED)?).next()
}

fn is_closed(handoff: Entry) -> bool {
    existing_section(handoff).is_some()
}

/// Whether an earlier close recorded a commit, unlike one with `--no-commit`.
fn names_commit(handoff: Entry) -> bool {
    existing_section(handoff).map(|section| handoff.text(&section.body)).is_some_and(|text| {
        text.contains(THIS_COMMIT) || regex!(r"Commit:[* `]*[0-9a-f]{7}").is_match(text)
    })
}

/// Whether an earlier close was interrupted between writing its lines and committing them.
fn has_uncommitted_closing(handoff: Entry) -> bool {
    existing_section(handoff).is_some_and(|section| {
        let committed = handoff.workspace.repo.committed_text(&section.body.path);
        handoff.text(&section.body).matches(THIS_COMMIT).count()
            > committed.matches(THIS_COMMIT).count()
    })
}

fn closing_section(situation: &Situation, handoff: Entry, commit: &str) -> Result<Change> {
    let body = format!(
        "**Closed at:** {}\n**Commit:** {commit}\n**Session status:** Handed off to next session",
        situation.timestamp()
    );
    let (document, splice) = insertion::append_in(&handoff, CLOSED, &body)?;
    let new = apply(&document.text, [&splice]);
    Ok(Change::Edit { path: document.path.clone(), old: document.text.clone(), new })
}

fn prompt(situation: &Situation, handoff: Entry) -> String {
    let has_beads = situation.workspace.repo.root.join(".beads").is_dir();
    format!(
        include_str!("next_session.txt"),
        path = handoff.path(),
        seq = handoff.seq().unwrap_or(1),
        tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default(),
        beads =
            if has_beads { " Check `bd list --status=in_progress` for active work." } else { "" },
    )
}
