//! The Context section: what git and the trackers say.

use anyhow::Result;

use crate::{
    actions::{Situation, prose::joined, session::Session},
    text::markup::listing,
    trackers::openspec,
};

pub fn context(situation: &Situation) -> Result<String> {
    let session = Session::since(situation.workspace, None)?;
    let lines = |all: Vec<String>| (!all.is_empty()).then(|| listing(all));
    let changes = openspec::changes(&situation.workspace.repo.root);
    let is_in_git = situation.workspace.repo.is_in_git;
    let parts = [
        (
            "git_status",
            session
                .status_block()
                .or_else(|| is_in_git.then(|| listing(["nothing uncommitted".to_owned()]))),
        ),
        ("open_issues", lines(situation.beads().listed.iter().map(ToString::to_string).collect())),
        ("recent_commits", session.log_block()),
        ("openspec_changes", lines(changes.iter().map(ToString::to_string).collect())),
    ];
    Ok(joined(parts.map(|(name, block)| Some(format!("### {name}\n\n{}", block?))))
        .unwrap_or("None".to_owned()))
}
