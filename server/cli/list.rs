//! `handoff list`.

use std::env;

use anyhow::{Context, Result};

use super::{ExitStatus, print, print_json, progress, recover_interrupted};
use crate::{
    app::{self, Project},
    text::phrase::sanitize_lines,
    workspace::find_project_root,
};

pub fn run(all: bool, json: bool) -> Result<ExitStatus> {
    let root =
        find_project_root(&env::current_dir().context("cannot tell which folder this is")?, None);
    recover_interrupted(&root);
    let project = progress::with_timer(|| Project::open_strict(&root, &[]))?;
    let listing = progress::with_timer(|| app::list(&project.workspace, all));
    if json {
        print_json(&listing.to_json())
    } else {
        print(&(sanitize_lines(&listing.render()) + "\n"))
    }?;
    Ok(ExitStatus::Success)
}
