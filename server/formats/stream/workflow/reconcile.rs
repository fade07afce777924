//! Compares what a stream says with what git says.

use anyhow::Result;

use crate::{
    actions::Situation,
    model::{Certainty, Mention, Role, Stance, Target},
    repo::Difference,
    text::{
        path::RepoPath,
        phrase::{counted, listed},
        word::contains_word,
    },
    workspace::Entry,
};

/// Fewer changes that the stream does not name are everyday noise.
const MANY_STRANGERS: usize = 3;
const SHOWN: usize = 5;

/// What is too different to pass over. Smaller differences become notes.
pub fn major_mismatches(situation: &Situation, stream: Entry) -> Result<Vec<String>> {
    let (workspace, mut major) = (situation.workspace, Vec::new());
    let repo = &workspace.repo;
    if let Some(theirs) = stream
        .branch
        .as_ref()
        .filter(|theirs| repo.is_in_git && Some(*theirs) != repo.branch.as_ref())
    {
        major.push(format!(
            "the repository is on {}, but the handoff documents branch {theirs}",
            repo.branch.as_deref().unwrap_or("no branch")
        ));
    }
    let paths =
        || stream.mentions.iter().filter(|mention| matches!(mention.target, Target::Path(_)));
    let is_in_first_cell = |mention: &Mention| {
        let (document, start) = (stream.document(&mention.place), mention.place.span.start);
        document.text[document.lines.around(start).start..start].matches('|').count() <= 1
            && document.line_around(start).trim_start().starts_with(['|', '-', '*'])
    };
    let is_claimed = |m: &&Mention| {
        m.role == Role::Files
            && m.certainty == Certainty::Deliberate
            && m.stance == Stance::Asserts
            && is_in_first_cell(m)
    };
    let is_missing = |path: &&str| {
        let whole = RepoPath::default().join(path).unwrap_or_default();
        repo.work_tree.files_at(path).next().is_none()
            && !repo.work_tree.exists(&whole)
            && !repo.work_tree.is_out_of_sight(&whole)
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
        major.push(format!("it lists {}, which the repository lacks", some_of(&missing)));
    }

    let is_known = |path: &RepoPath| {
        workspace.owner(path).is_some()
            || path.file_name() == "CURRENT"
            || contains_word(&stream.first().text, path.as_str())
            || paths().any(|m| path.end_of(m.target.text()).is_some())
    };
    let status = repo.status()?;
    let strangers: Vec<_> = status.iter().filter(|(path, _)| !is_known(path)).collect();
    let names: Vec<_> = strangers.iter().map(|(path, _)| path.as_str()).collect();
    let tracked =
        strangers.iter().filter(|(_, difference)| **difference != Difference::Untracked).count();
    let unnamed = format!(
        "{} that the handoff does not name: {}",
        counted(names.len(), "uncommitted file"),
        some_of(&names)
    );
    if names.len() >= MANY_STRANGERS || tracked >= MANY_STRANGERS - 1 {
        major.push(format!("there are {unnamed}"));
    } else if !names.is_empty() {
        situation.note(unnamed);
    }
    Ok(major)
}

fn some_of(paths: &[&str]) -> String {
    let more = (paths.len() > SHOWN).then(|| format!("{} more", paths.len() - SHOWN));
    listed(paths.iter().take(SHOWN).map(ToString::to_string).chain(more), "and")
}
