//! The Context section: what git and the trackers say.

use anyhow::Result;

use crate::{
    actions::{ActionContext, prose::join_paragraphs, session::Session},
    parse::none::NONE,
    sources::openspec,
    text::markup::fenced_lines,
};

pub fn render(ctx: &ActionContext) -> Result<String> {
    let session = Session::since(ctx.workspace, None)?;
    let lines = |all: Vec<String>| (!all.is_empty()).then(|| fenced_lines(all));
    let changes = openspec::read_changes(&ctx.workspace.repo.root);
    let is_in_git = ctx.workspace.repo.is_in_git;
    let parts = [
        (
            "git_status",
            session
                .status_block()
                .or_else(|| is_in_git.then(|| fenced_lines(["nothing uncommitted".to_owned()]))),
        ),
        ("open_issues", lines(ctx.beads().issues.iter().map(ToString::to_string).collect())),
        ("recent_commits", session.log_block()),
        ("openspec_changes", lines(changes.iter().map(ToString::to_string).collect())),
    ];
    Ok(join_paragraphs(parts.map(|(name, block)| Some(format!("### {name}\n\n{}", block?))))
        .unwrap_or(NONE.to_owned()))
}
