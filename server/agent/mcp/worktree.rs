//! Chooses the worktree that a call works in.
//!
//! An agent can move to another worktree without restarting its servers, so the folder in which
//! the server started is only a default.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::{git::worktrees, workspace::absolutize};

/// Returns the root of the worktree for a call. In order of precedence, that is the one
/// named by its `worktree` argument, the one that holds its paths, the client's first root in this
/// repository, or `home`, where the server started.
///
/// The `worktree` argument is removed from `input`. Paths that lead into another worktree are made
/// absolute, because a relative path would mean something else there.
pub fn choose(home: &Path, client_roots: &[PathBuf], input: &mut Value) -> Result<PathBuf> {
    let named = match input.as_object_mut().and_then(|fields| fields.remove("worktree")) {
        None | Some(Value::Null) => None,
        Some(Value::String(folder)) if folder.is_empty() => None,
        Some(Value::String(folder)) => Some(named_worktree(home, &folder)?),
        Some(_) => bail!("`worktree` must be the path of a folder"),
    };
    let from_client = || client_roots.iter().find_map(|it| worktrees::find_containing(home, it));
    let default = named.clone().or_else(from_client).unwrap_or(home.to_owned());

    let mut chosen = named;
    for argument in path_arguments(input) {
        let Ok(path) = absolutize(&default.join(&*argument)) else { continue };
        // A path outside the repository is refused later, by the tool.
        let Some(worktree) = worktrees::find_containing(home, &path) else { continue };
        let expected = chosen.get_or_insert_with(|| worktree.clone());
        ensure!(
            is_same_folder(expected, &worktree),
            "{argument} is in the worktree {}, but this call works in {}; make one call for each worktree",
            worktree.display(),
            expected.display()
        );
        if *expected != default {
            *argument = expected.join(path.strip_prefix(&worktree)?).display().to_string();
        }
    }
    Ok(chosen.unwrap_or(default))
}

fn named_worktree(home: &Path, folder: &str) -> Result<PathBuf> {
    let worktree = match absolutize(&home.join(folder)) {
        // The folder where the server started is accepted even if it is not in a git repository.
        Ok(path) if path.is_dir() && is_same_folder(&path, home) => Some(home.to_owned()),
        Ok(path) if path.is_dir() => worktrees::find_containing(home, &path),
        _ => None,
    };
    worktree.with_context(|| format!("{folder} is not a worktree of this repository"))
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Returns the arguments of a call that hold paths.
fn path_arguments(input: &mut Value) -> Vec<&mut String> {
    let fields = input.as_object_mut().into_iter().flatten();
    let values = fields.flat_map(|(key, value)| match (key.as_str(), value) {
        ("paths", Value::Array(paths)) => paths.iter_mut().collect(),
        ("path" | "parent" | "file", path) => vec![path],
        _ => Vec::new(),
    });
    values.filter_map(|it| if let Value::String(path) = it { Some(path) } else { None }).collect()
}
