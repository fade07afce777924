//! `handoff demo`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{Exit, print, terminal::View};
use crate::{
    app::{self, Fixed, Project, Scope, demo},
    text::{path::RepoPath, phrase::printable},
    workspace::Buffers,
};

pub fn run(folder: Option<PathBuf>) -> Result<Exit> {
    let folder = match folder {
        Some(folder) => std::path::absolute(folder)?,
        None => tempfile::Builder::new().prefix("handoff-demo-").tempdir()?.keep(),
    };
    demo::create(&folder)
        .with_context(|| format!("cannot make the demo in {}", folder.display()))?;

    let workspace = Project::open(&folder, &Buffers::new(), &[], None, None).workspace;
    let report =
        app::check(&workspace, &Scope { folders: vec![RepoPath::default()], ..Scope::default() });
    let view = View::new(&folder, &folder);
    let findings = view.full(&workspace, &report) + &view.summary(&report, &Fixed::default());
    print(&format!(
        include_str!("demo.txt"),
        folder = for_shell(&folder),
        findings = findings,
        handoff = own_command(),
        latest = demo::LATEST,
    ))?;
    Ok(Exit::Done)
}

/// How to run this program from another folder.
fn own_command() -> String {
    let on_path =
        env::args_os().next().is_some_and(|name| Path::new(&name).components().count() == 1);
    env::current_exe()
        .ok()
        .filter(|_| !on_path)
        .map_or("handoff".to_owned(), |path| for_shell(&path))
}

fn for_shell(path: &Path) -> String {
    let path = printable(&path.display().to_string());
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/\\:._-".contains(c));
    if is_plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
