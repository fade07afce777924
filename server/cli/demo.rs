//! `handoff demo`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{ExitStatus, print, terminal::Printer};
use crate::{
    app::{self, FixSummary, Project, Scope, demo},
    text::{path::RepoPath, phrase::sanitize},
    workspace::Buffers,
};

pub fn run(folder: Option<PathBuf>) -> Result<ExitStatus> {
    let folder = match folder {
        Some(folder) => std::path::absolute(folder)?,
        None => tempfile::Builder::new().prefix("handoff-demo-").tempdir()?.keep(),
    };
    demo::create(&folder)
        .with_context(|| format!("cannot make the demo in {}", folder.display()))?;

    let workspace = Project::open(&folder, &Buffers::new(), &[], None, None).workspace;
    let report =
        app::check(&workspace, &Scope { folders: vec![RepoPath::default()], ..Scope::default() });
    let view = Printer::new(&folder, &folder);
    let findings = view.render_full(&workspace, &report)
        + &view.render_summary(&report, &FixSummary::default());
    print(&format!(
        include_str!("demo.txt"),
        folder = shell_quote(&folder),
        findings = findings,
        handoff = self_command(),
        latest = demo::LATEST_HANDOFF,
    ))?;
    Ok(ExitStatus::Success)
}

/// How to run this program from another folder.
fn self_command() -> String {
    let on_path =
        env::args_os().next().is_some_and(|name| Path::new(&name).components().count() == 1);
    env::current_exe()
        .ok()
        .filter(|_| !on_path)
        .map_or("handoff".to_owned(), |path| shell_quote(&path))
}

fn shell_quote(path: &Path) -> String {
    let path = sanitize(&path.display().to_string());
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/\\:._-".contains(c));
    if is_plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
