//! Compares what a stream says with what git says.

use anyhow::Result;

use crate::{
    actions::{ActionContext, session::Session},
    code::SymbolRef,
    evidence,
    git::ChangeKind,
    model::{Certainty, Mention, MentionIntent, Role},
    text::{
        path::RepoPath,
        phrase::{join_truncated, pluralize},
        word::contains_word,
    },
    workspace::Entry,
};

/// Fewer changes that the stream does not name are everyday noise.
const UNLISTED_THRESHOLD: usize = 3;
/// Where the user has said that the work goes on, when that is not where it began.
pub const BRANCH_FIELD: &str = "taken_over_on";
const MAX_SHOWN: usize = 5;

pub fn branch_mismatch(ctx: &ActionContext, stream: Entry) -> Option<String> {
    let repo = &ctx.workspace.repo;
    let theirs = stream
        .branch
        .as_ref()
        .filter(|theirs| repo.is_in_git && Some(*theirs) != repo.branch.as_ref())?;
    if stream
        .field(BRANCH_FIELD)
        .is_some_and(|field| Some(field.bare_value()) == repo.branch.as_deref())
    {
        return None;
    }
    let ours = repo
        .branch
        .as_ref()
        .map_or("has a detached HEAD".to_owned(), |branch| format!("is on {branch}"));
    Some(format!("the repository {ours}, but the handoff documents branch {theirs}"))
}

/// What is too different to pass over. Smaller differences become notes.
pub fn major_mismatches(ctx: &ActionContext, stream: Entry) -> Result<Vec<String>> {
    let (workspace, mut major) = (ctx.workspace, Vec::new());
    let repo = &workspace.repo;
    major.extend(branch_mismatch(ctx, stream));
    let paths =
        || stream.mentions.iter().filter(|mention| matches!(mention.target, SymbolRef::Path(_)));
    let is_in_first_cell = |mention: &Mention| {
        let (document, start) = (stream.document(&mention.location), mention.location.span.start);
        document.text[document.lines.span_at(start).start..start].matches('|').count() <= 1
            && document.line_at(start).trim_start().starts_with(['|', '-', '*'])
    };
    let is_claimed = |m: &&Mention| {
        m.role == Role::Files
            && m.certainty == Certainty::Explicit
            && m.intent == MentionIntent::Existing
            && is_in_first_cell(m)
    };
    let is_missing = |path: &&str| {
        let whole = RepoPath::default().join(path).unwrap_or_default();
        repo.work_tree.files_at(path).next().is_none()
            && !repo.work_tree.exists(&whole)
            && !repo.work_tree.is_hidden_from_git(&whole)
    };
    let told_removed =
        |path: &&str| paths().any(|other| other.target.text() == *path && other.reports_removal());
    let mut missing: Vec<_> = paths()
        .filter(is_claimed)
        .map(|mention| mention.target.text())
        .filter(is_missing)
        .filter(|path| !told_removed(path))
        .collect();
    missing.dedup();
    if !missing.is_empty() {
        major.push(format!(
            "it lists {}, which the repository lacks",
            join_truncated(missing.iter(), MAX_SHOWN)
        ));
    }

    let start = match (&repo.history, &stream.commit) {
        (Some(history), Some(id)) => history.resolve_ancestor(id)?,
        _ => None,
    };
    let session = Session::since(workspace, start)?;
    // Only our own rows are known to have been differences from that commit.
    let was_modified = |m: &&Mention| {
        stream
            .document(&m.location)
            .line_at(m.location.span.start)
            .trim_end()
            .ends_with("| modified |")
    };
    let modified =
        paths().filter(is_claimed).filter(was_modified).map(|mention| mention.target.text());
    let lost: Vec<_> = modified
        .filter(|path| {
            start.is_some()
                && session.is_status_known()
                && !session.changed.contains_key(*path)
                && !missing.contains(path)
        })
        .collect();
    if !lost.is_empty() {
        major.push(format!(
            "its changes to {} are neither in the work tree nor in a commit",
            join_truncated(lost.iter(), MAX_SHOWN)
        ));
    }
    let since = repo
        .history
        .as_ref()
        .zip(evidence::base_commit(stream))
        .map(|(history, then)| history.count_since(then))
        .transpose()?;
    if let Some(count) = since.filter(|count| *count > 0) {
        ctx.note(format!("{} since it was written", pluralize(count, "commit")));
    }

    let is_known = |path: &RepoPath| {
        workspace.entry_for(path).is_some()
            || path.file_name() == "CURRENT"
            || contains_word(&stream.main_document().text, path.as_str())
            || paths().any(|m| path.match_end(m.target.text()).is_some())
    };
    let strangers: Vec<_> =
        session.uncommitted.iter().filter(|(path, _)| !is_known(path)).collect();
    let names: Vec<_> = strangers.iter().map(|(path, _)| path.as_str()).collect();
    let tracked =
        strangers.iter().filter(|(_, difference)| **difference != ChangeKind::Untracked).count();
    let unnamed = format!(
        "{} that the handoff does not name: {}",
        pluralize(names.len(), "uncommitted file"),
        join_truncated(names.iter(), MAX_SHOWN)
    );
    if names.len() >= UNLISTED_THRESHOLD || tracked >= UNLISTED_THRESHOLD - 1 {
        major.push(format!("there are {unnamed}"));
    } else if !names.is_empty() {
        ctx.note(unnamed);
    }
    Ok(major)
}
