//! Runs `handoff session`.

use std::path::Path;

use anyhow::Result;

use super::{ExitStatus, current_dir, print, print_json, progress::with_timer};
use crate::{
    app::{self, session_report},
    text::phrase::sanitize_lines,
    transcript::load_session,
    workspace::find_project_root,
};

pub fn run(file: Option<&Path>, as_json: bool) -> Result<ExitStatus> {
    let root = find_project_root(&current_dir()?, None);
    let session = with_timer(|| load_session(file, &root));
    match &session {
        Ok(session) if as_json => print_json(&session_report::to_json(session))?,
        Ok(session) => print(&sanitize_lines(&session_report::render(session)))?,
        Err(error) if as_json => print_json(&app::error_json(error))?,
        Err(_) => {}
    }
    session.map(|_| ExitStatus::Success)
}
