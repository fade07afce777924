//! Runs `handoff list`.

use anyhow::Result;

use super::{
    ExitStatus, current_dir, print, print_json, progress::with_timer, recover_interrupted,
};
use crate::{
    app::{self, Project},
    text::phrase::sanitize_lines,
    workspace::find_project_root,
};

pub fn run(all: bool, as_json: bool) -> Result<ExitStatus> {
    let root = find_project_root(&current_dir()?, None);
    recover_interrupted(&root);
    let project = with_timer(|| Project::open_strict(&root, &[]))?;
    let listing = with_timer(|| app::list(&project.workspace, all).with_worktrees());
    if as_json {
        print_json(&listing.to_json())?;
    } else {
        print(&(sanitize_lines(&listing.render()) + "\n"))?;
    }
    Ok(ExitStatus::Success)
}
