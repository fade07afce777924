//! Runs `handoff search`.

use anyhow::Result;

use super::{
    ExitStatus, action::resolve_repo_path, current_dir, print, print_json, progress::with_timer,
    terminal,
};
use crate::{
    actions::options::SearchOptions,
    app::{self, search},
    text::phrase::sanitize_lines,
    workspace::find_project_root,
};
pub fn run(options: &SearchOptions, as_json: bool) -> Result<ExitStatus> {
    let root = find_project_root(&current_dir()?, None);
    let results = with_timer(|| search::run(&root, options, |path| resolve_repo_path(&root, path)));
    match &results {
        Ok(results) if as_json => print_json(&results.to_json())?,
        Ok(results) => {
            results.notes.iter().for_each(|note| terminal::note(note));
            print(&(sanitize_lines(&results.render()) + "\n"))?;
        }
        Err(error) if as_json => print_json(&app::error_json(error))?,
        Err(_) => {}
    }
    results.map(|_| ExitStatus::Success)
}
