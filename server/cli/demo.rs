//! Runs `handoff demo`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::terminal::Printer;
use crate::{
    app::{self, Project, Scope, demo},
    text::phrase::sanitize,
};

/// Creates and checks the demo repository, and returns the text to print.
pub fn run(folder: Option<PathBuf>) -> Result<String> {
    let folder = match folder {
        Some(folder) => std::path::absolute(folder)?,
        None => tempfile::Builder::new().prefix("handoff-demo-").tempdir()?.keep(),
    };
    demo::create(&folder)
        .with_context(|| format!("cannot create the demo in {}", folder.display()))?;

    let workspace = Project::open_strict(&folder, &[])?.workspace;
    let report = app::check(&workspace, &Scope::whole_repo(false));
    let printer = Printer { root: &folder, cwd: &folder };
    // The suggested commands run in another folder, so they need the full path of `handoff` unless
    // it was found through `PATH`.
    let is_on_path = env::args_os().next().is_some_and(|it| Path::new(&it).iter().count() == 1);
    let program = if is_on_path { None } else { env::current_exe().ok() };
    Ok(format!(
        include_str!("demo.txt"),
        folder = shell_quote(&folder),
        findings = printer.render_full(&workspace, &report) + &printer.render_summary(&report),
        handoff = program.map_or("handoff".to_owned(), |path| shell_quote(&path)),
        latest = demo::LATEST_HANDOFF,
    ))
}

fn shell_quote(path: &Path) -> String {
    let path = sanitize(&path.display().to_string());
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/\\:._-".contains(c));
    if is_plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
