//! The files and the message of the commit that closes a session.

use super::listed_files::ListedFiles;
use crate::{
    actions::{
        Question, Situation, Stop, naming,
        screening::{Asking, Screening},
    },
    repo::{CommitFiles, StatusEntry},
    text::{
        path::RepoPath,
        phrase::{printable, shortened, some_of},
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
    pub holds_handoff: bool,
    /// Whether git has no change at all, and could look everywhere.
    pub is_tree_clean: bool,
}

pub fn select(situation: &Situation, handoff: Entry) -> Result<ClosingCommit, Stop> {
    let workspace = situation.workspace;
    let status = workspace.repo.status()?;
    let (screening, listed) = (Screening::new(situation, &status), ListedFiles::of(handoff));
    // A file that is gone and still names a handoff was split or archived.
    let is_of_chain = |path: &RepoPath| match workspace.owner(path) {
        Some(other) => other == handoff || other.same_chain(&handoff),
        None => {
            workspace.has_handoff_called(path.file_name()) && !workspace.repo.work_tree.exists(path)
        }
    };
    // `generate` does not list what may be build output, so the user is asked about that too.
    let is_ours = |entry: &StatusEntry| {
        is_of_chain(&entry.path)
            || listed.covers(&entry.path)
            || screening.is_doubtful_output(entry)
    };
    // A caller that answers the last question in advance expects no other to stop it.
    let is_scripted = situation.arguments.answers.contains_key(OTHER_CHANGES);
    let asking = if is_scripted { Asking::OnlyIfAnswered } else { Asking::Always };
    let mut files = screening.screen(&is_ours, &|path| listed.names(path), asking)?;

    let others = screening.screen(&|entry| !is_ours(entry), &|_| false, Asking::Never)?;
    if !others.is_empty() {
        let text =
            format!("The handoff does not list {}. Commit that too?", some_of(others.keys(), 10));
        let question = Question::new(OTHER_CHANGES, text)
            .option("leave", "No, leave it uncommitted")
            .option("include", "Yes, it is this session's work");
        if situation.ask(question)? == "include" {
            files.extend(others);
        } else {
            situation.note(format!("left uncommitted: {}", some_of(others.keys(), 100)));
        }
    }
    let has_unreadable = screening.note_unreadable();
    let mut own_changes = status.iter().filter(|entry| handoff.owns(&entry.path));
    Ok(ClosingCommit {
        has_work: !files.keys().all(is_of_chain),
        holds_handoff: own_changes.all(|entry| files.contains_key(&entry.path)),
        is_tree_clean: status.is_empty() && !has_unreadable,
        files,
    })
}

pub fn message(handoff: Entry) -> String {
    let line = |text: &str| printable(&shortened(text, 200));
    let tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default();
    let title = handoff.title.as_ref().map_or(handoff.path().stem(), |title| &title.value);
    let named = regex!(r"_([^_]+)_[0-9]{4}-[0-9]{2}-[0-9]{2}")
        .captures(handoff.path().stem())
        .map(|found| found[1].to_owned());
    let slug = named.or_else(|| naming::slug(title, 4)).unwrap_or("session".to_owned());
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
