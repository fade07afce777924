//! `handoff list`.

use std::env;

use anyhow::{Context, Result};

use super::{Exit, finish_interrupted, print, print_json, progress};
use crate::{
    app::{self, Project},
    text::phrase::printable_lines,
    workspace::root_of,
};

pub fn run(all: bool, json: bool) -> Result<Exit> {
    let root = root_of(&env::current_dir().context("cannot tell which folder this is")?, None);
    finish_interrupted(&root);
    let project = progress::during(|| Project::open_sound(&root, &[]))?;
    let listing = progress::during(|| app::list(&project.workspace, all));
    if json {
        print_json(&listing.json())
    } else {
        print(&(printable_lines(&listing.text()) + "\n"))
    }?;
    Ok(Exit::Done)
}
