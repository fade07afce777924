//! Runs `git status` and parses its output.

use std::path::Path;

use anyhow::{Context, Result};

use crate::{
    git::{StatusEntry, program::GitProgram},
    text::path::RepoPath,
};

/// Returns the entries in git's order: the tracked files by path, and then the untracked ones.
pub fn status(root: &Path) -> Result<Vec<StatusEntry>> {
    let command = "--no-optional-locks -c core.fsmonitor=false \
        status --porcelain=v2 -z --untracked-files=all --no-renames";
    let output = GitProgram::new(root).run(&command.split(' ').collect::<Vec<_>>())?;
    let output = String::from_utf8_lossy(&output);
    let records = output.split_terminator('\0').filter(|record| !record.starts_with('#'));
    let entries =
        records.map(|it| parse(it).with_context(|| format!("cannot parse git status `{it}`")));
    let mut entries = entries.collect::<Result<Vec<_>>>()?;
    entries.sort_by(|a, b| (a.is_untracked(), &a.path).cmp(&(b.is_untracked(), &b.path)));
    Ok(entries)
}

/// Parses a record: its kind, two status letters, the state of a submodule, some modes and object
/// ids, and then the path.
fn parse(record: &str) -> Option<StatusEntry> {
    let field_count = match record.split_once(' ')? {
        // The path of an untracked repository ends with a slash.
        ("?", path) => {
            return Some(StatusEntry::new(RepoPath::new(path.trim_end_matches('/')), '?', '?'));
        }
        ("1", _) => 9,
        ("u", _) => 11,
        _ => return None,
    };
    let fields: Vec<_> = record.splitn(field_count, ' ').collect();
    let path = RepoPath::new(fields.get(field_count - 1)?);
    let mut letters = fields[1].chars().map(|letter| if letter == '.' { ' ' } else { letter });
    let (index, disk) = (letters.next()?, letters.next()?);
    let is_dirty_submodule = disk == 'M' && fields[2].starts_with("S.");
    Some(StatusEntry { path, index, disk, is_dirty_submodule })
}
