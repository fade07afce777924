//! Selects the files and writes the message of the commit that closes a session.

use super::listed_files::ListedFiles;
use crate::{
    actions::{
        ActionContext, PlanError, Question,
        commit_filter::{AskPolicy, CommitFilter},
        file_names,
    },
    git::{CommitFiles, StatusEntry},
    text::{
        path::RepoPath,
        phrase::{join_truncated, sanitize, truncate},
        regex,
    },
    workspace::Entry,
};

const OTHER_CHANGES: &str = "other-changes";

pub struct ClosingCommit {
    pub files: CommitFiles,
    /// Whether the commit includes any file other than the chain's handoffs.
    pub has_work: bool,
    /// Whether the commit includes every change to the handoff itself.
    pub includes_handoff: bool,
    /// Git reports no changes, and no folder was unreadable.
    pub is_tree_clean: bool,
}

/// Selects the chain's handoffs and the files that the handoff lists, and asks about the rest.
pub fn select_files(ctx: &ActionContext, handoff: Entry) -> Result<ClosingCommit, PlanError> {
    let (workspace, repo) = (ctx.workspace, &ctx.workspace.repo);
    let status = repo.status()?;
    let (filter, listed) = (CommitFilter::new(ctx, &status), ListedFiles::from_handoff(handoff));
    let is_in_chain = |path: &RepoPath| match workspace.entry_for(path) {
        Some(other) => other == handoff || other.is_same_chain(&handoff),
        // A deleted file counts if a handoff still has its name, since it was split or archived.
        None => workspace.has_handoff_named(path.file_name()) && !repo.work_tree.exists(path),
    };
    // `generate` never lists possible build output, so `filter` asks about it even if unlisted.
    let is_ours = |entry: &StatusEntry| {
        is_in_chain(&entry.path) || listed.covers(&entry.path) || filter.is_maybe_generated(entry)
    };
    // A script that answers `other-changes` in advance is not asked any unanswered question.
    let is_scripted = ctx.answers.contains_key(OTHER_CHANGES);
    let policy = if is_scripted { AskPolicy::OnlyIfAnswered } else { AskPolicy::Always };
    let mut files = filter.select_files(&is_ours, &|path| listed.contains(path), policy)?;

    let others = filter.select_files(&|entry| !is_ours(entry), &|_| false, AskPolicy::Never)?;
    if !others.is_empty() {
        let names = join_truncated(others.keys(), 10);
        let text = format!("The handoff does not list {names}. Commit those changes too?");
        let question = Question::new(OTHER_CHANGES, text)
            .with_option("leave", "No, leave them uncommitted")
            .with_option("include", "Yes, they are this session's work");
        if ctx.ask(question)? == "include" {
            files.extend(others);
        } else {
            ctx.note(format!("left uncommitted: {}", join_truncated(others.keys(), 100)));
        }
    }
    let has_unreadable = filter.note_unreadable();
    let mut own_changes = status.iter().filter(|entry| handoff.contains_file(&entry.path));
    Ok(ClosingCommit {
        has_work: !files.keys().all(is_in_chain),
        includes_handoff: own_changes.all(|entry| files.contains_key(&entry.path)),
        is_tree_clean: status.is_empty() && !has_unreadable,
        files,
    })
}

pub fn render_message(handoff: Entry) -> String {
    let (file, stem) = (handoff.path().file_name(), handoff.path().file_stem());
    let tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default();
    let title = handoff.title.as_ref().map_or(stem, |title| &title.value);
    let slug = match regex!(r"_([^_]+)_[0-9]{4}-[0-9]{2}-[0-9]{2}").captures(stem) {
        Some(found) => found[1].to_owned(),
        None => file_names::slugify(title, 4).unwrap_or("session".to_owned()),
    };
    let beads = handoff.field("bead(s)").map(|field| field.value.value.replace('`', ""));
    let beads = beads.as_deref().filter(|beads| !beads.is_empty()).unwrap_or("none");
    let [slug, tag, title, file, beads] =
        [&slug, &tag, title, file, beads].map(|text| sanitize(&truncate(text, 200)));
    format!("session: {slug} [{tag}]\n\n{title}\n\nHandoff: {file}\nBead(s): {beads}\n")
}
