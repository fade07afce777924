//! The files and the message of the commit that closes a session.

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
    /// Whether it takes anything but the chain's own files.
    pub has_work: bool,
    /// False if a change to the handoff itself was left out.
    pub includes_handoff: bool,
    /// Whether git has no change at all, and could look everywhere.
    pub is_tree_clean: bool,
}

pub fn select_files(ctx: &ActionContext, handoff: Entry) -> Result<ClosingCommit, PlanError> {
    let workspace = ctx.workspace;
    let status = workspace.repo.status()?;
    let (screening, listed) = (CommitFilter::new(ctx, &status), ListedFiles::from_handoff(handoff));
    // A file that is gone and still names a handoff was split or archived.
    let is_of_chain = |path: &RepoPath| match workspace.entry_for(path) {
        Some(other) => other == handoff || other.is_same_chain(&handoff),
        None => {
            workspace.has_handoff_named(path.file_name()) && !workspace.repo.work_tree.exists(path)
        }
    };
    // `generate` does not list what may be build output, so the user is asked about that too.
    let is_ours = |entry: &StatusEntry| {
        is_of_chain(&entry.path)
            || listed.covers(&entry.path)
            || screening.is_maybe_generated(entry)
    };
    // A caller that answers the last question in advance expects no other to stop it.
    let is_scripted = ctx.answers.contains_key(OTHER_CHANGES);
    let asking = if is_scripted { AskPolicy::OnlyIfAnswered } else { AskPolicy::Always };
    let mut files = screening.select_files(&is_ours, &|path| listed.contains(path), asking)?;

    let others = screening.select_files(&|entry| !is_ours(entry), &|_| false, AskPolicy::Never)?;
    if !others.is_empty() {
        let text = format!(
            "The handoff does not list {}. Commit that too?",
            join_truncated(others.keys(), 10)
        );
        let question = Question::new(OTHER_CHANGES, text)
            .with_option("leave", "No, leave it uncommitted")
            .with_option("include", "Yes, it is this session's work");
        if ctx.ask(question)? == "include" {
            files.extend(others);
        } else {
            ctx.note(format!("left uncommitted: {}", join_truncated(others.keys(), 100)));
        }
    }
    let has_unreadable = screening.note_unreadable();
    let mut own_changes = status.iter().filter(|entry| handoff.contains_file(&entry.path));
    Ok(ClosingCommit {
        has_work: !files.keys().all(is_of_chain),
        includes_handoff: own_changes.all(|entry| files.contains_key(&entry.path)),
        is_tree_clean: status.is_empty() && !has_unreadable,
        files,
    })
}

pub fn render_message(handoff: Entry) -> String {
    let line = |text: &str| sanitize(&truncate(text, 200));
    let tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default();
    let title = handoff.title.as_ref().map_or(handoff.path().file_stem(), |title| &title.value);
    let named = regex!(r"_([^_]+)_[0-9]{4}-[0-9]{2}-[0-9]{2}")
        .captures(handoff.path().file_stem())
        .map(|found| found[1].to_owned());
    let slug = named.or_else(|| file_names::slugify(title, 4)).unwrap_or("session".to_owned());
    let beads = handoff
        .field("bead(s)")
        .map(|field| field.value.value.replace('`', ""))
        .filter(|beads| !beads.is_empty());
    let (file, beads) = (handoff.path().file_name(), beads.as_deref().unwrap_or("none"));
    format!(
        "session: {} [{}]\n\n{}\n\nHandoff: {}\nBead(s): {}\n",
        line(&slug),
        line(&tag),
        line(title),
        line(file),
        line(beads)
    )
}
