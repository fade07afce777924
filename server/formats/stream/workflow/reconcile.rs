//! Compares a stream with the state of the git repository.

use anyhow::Result;
use itertools::Itertools;

use super::append::current_session;
use crate::{
    actions::{ActionContext, session_changes::SessionChanges},
    code::SymbolRef,
    git::ChangeKind,
    model::{Certainty, Handoff, Mention, MentionIntent, Role},
    repo::WorkTree,
    text::{
        path::RepoPath,
        phrase::{join_truncated, pluralize},
        word::contains_word,
    },
    workspace::Entry,
};

/// This many uncommitted files that the stream does not mention are a major mismatch. A smaller
/// number is normal in everyday work.
const UNLISTED_THRESHOLD: usize = 3;
/// This many commits since the stream's last update are a major mismatch.
const COMMITS_THRESHOLD: usize = 10;
/// The field that records the branch on which the user has agreed to continue the work.
pub const BRANCH_FIELD: &str = "taken_over_on";
const MAX_SHOWN: usize = 5;

/// Describes a mismatch between the checked-out and the stream's branch, unless it was accepted.
pub fn branch_mismatch(ctx: &ActionContext, stream: Entry) -> Option<String> {
    let (repo, written) = (&ctx.workspace.repo, stream.branch.as_ref()?);
    let agreed = stream.field(BRANCH_FIELD).map(|field| field.bare_value());
    let state = match &repo.branch {
        _ if !repo.is_in_git => return None,
        Some(branch) if branch == written || agreed == Some(branch) => return None,
        Some(branch) => format!("is on {branch}"),
        None => "has a detached HEAD".to_owned(),
    };
    Some(format!("the repository {state}, but the handoff was written on branch {written}"))
}

/// Returns the differences that the user must confirm. Smaller differences become notes.
pub fn major_mismatches(ctx: &ActionContext, stream: Entry) -> Result<Vec<String>> {
    let repo = &ctx.workspace.repo;
    let mut major = Vec::from_iter(branch_mismatch(ctx, stream));
    let missing = missing_files(&stream, &repo.work_tree);
    if !missing.is_empty() {
        let names = join_truncated(missing.iter(), MAX_SHOWN);
        major.push(format!("the handoff lists {names}, which cannot be found"));
    }

    let start = match (&repo.history, &stream.commit) {
        (Some(history), Some(id)) => history.resolve_ancestor(id)?,
        _ => None,
    };
    let session = SessionChanges::since(ctx.workspace, start)?;
    let mut lost = modified_files(&stream);
    lost.retain(|path| !session.changed.contains_key(*path) && !missing.contains(path));
    if !lost.is_empty() && start.is_some() && session.is_status_known() {
        let names = join_truncated(lost.iter(), MAX_SHOWN);
        major.push(format!("the changes to {names} are neither in the work tree nor in a commit"));
    }
    match current_session(ctx, stream)?.commit_count.unwrap_or(0) {
        0 => {}
        count @ COMMITS_THRESHOLD.. => {
            major.push(format!("{count} commits were made since its last update"))
        }
        count => ctx.note(format!("{} since the handoff was written", pluralize(count, "commit"))),
    }
    let mut unlisted = session.uncommitted.iter().collect_vec();
    unlisted.retain(|(path, _)| !is_expected(stream, path));
    let tracked = unlisted.iter().filter(|(_, kind)| **kind != ChangeKind::Untracked).count();
    let names = join_truncated(unlisted.iter().map(|(path, _)| path), MAX_SHOWN);
    let count = pluralize(unlisted.len(), "uncommitted file");
    let description = format!("{count} that the handoff does not mention: {names}");
    if unlisted.len() >= UNLISTED_THRESHOLD || tracked >= UNLISTED_THRESHOLD - 1 {
        major.push(format!("there are {description}"));
    } else if !unlisted.is_empty() {
        ctx.note(description);
    }
    Ok(major)
}

fn path_mentions(stream: &Handoff) -> impl Iterator<Item = &Mention> {
    stream.mentions().iter().filter(|mention| matches!(mention.target, SymbolRef::Path(_)))
}

/// Returns the listed files that do not exist, unless the stream says that they were removed.
fn missing_files<'a>(stream: &'a Handoff, work_tree: &WorkTree) -> Vec<&'a str> {
    let is_missing = |path: &&str| {
        let from_root = RepoPath::default().join(path).unwrap_or_default();
        work_tree.files_at(path).next().is_none()
            && !work_tree.exists(&from_root)
            && !work_tree.is_hidden_from_git(&from_root)
            && !path_mentions(stream).any(|it| it.target.text() == *path && it.reports_removal())
    };
    let listed = path_mentions(stream).filter(|mention| is_listed_file(stream, mention));
    listed.map(|mention| mention.target.text()).filter(is_missing).dedup().collect()
}

/// Returns the files whose row in Files Changed ends with "modified", as generated rows do. Only
/// such a row proves that the file differed from the commit that the stream records.
fn modified_files(stream: &Handoff) -> Vec<&str> {
    let is_modified = |Mention { location, .. }: &&Mention| {
        stream.document(location).line_at(location.span.start).trim_end().ends_with("| modified |")
    };
    let listed = path_mentions(stream).filter(|mention| is_listed_file(stream, mention));
    listed.filter(is_modified).map(|mention| mention.target.text()).collect()
}

/// Returns whether an uncommitted file is a handoff, a pointer, or mentioned by the stream.
fn is_expected(stream: Entry, path: &RepoPath) -> bool {
    stream.workspace.entry_for(path).is_some()
        || path.file_name() == "CURRENT"
        || contains_word(&stream.main_document().text, path.as_str())
        || path_mentions(&stream).any(|mention| path.match_end(mention.target.text()).is_some())
}

/// Returns whether the mention is in a list item, or in a row's first cell, under Files Changed.
fn is_listed_file(stream: &Handoff, mention: &Mention) -> bool {
    let (document, start) = (stream.document(&mention.location), mention.location.span.start);
    mention.role == Role::Files
        && mention.certainty == Certainty::Explicit
        && mention.intent == MentionIntent::Existing
        && document.line_prefix(start).matches('|').count() <= 1
        && document.line_at(start).trim_start().starts_with(['|', '-', '*'])
}
