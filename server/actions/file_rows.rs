//! Fits a list of changed files into a handoff, however many there are.

use std::collections::BTreeMap;

use crate::{
    git::ChangedFiles,
    text::{path::RepoPath, phrase::pluralize},
};

/// More rows would bury the author's own words.
const MAX_ROWS: usize = 100;

pub struct FileRow {
    /// A file, or a folder with a slash at its end.
    pub path: String,
    /// "modified", or "40 files changed".
    pub change: String,
}

/// One row for each file. While those are too many, the fullest folder becomes one row.
pub fn summarize(changes: &ChangedFiles) -> Vec<FileRow> {
    // For each folder, the rows directly in it, and how many files each of those stands for.
    let mut folders: BTreeMap<RepoPath, BTreeMap<RepoPath, usize>> = BTreeMap::new();
    for path in changes.keys() {
        folders.entry(path.parent()).or_default().insert(path.clone(), 1);
    }
    let mut row_count = changes.len();
    while row_count > MAX_ROWS {
        let below_root = folders.iter().filter(|(folder, _)| !folder.as_str().is_empty());
        let fullest =
            below_root.max_by_key(|(folder, rows)| (rows.len(), folder.components().count()));
        let Some(folder) = fullest.map(|(folder, _)| folder.clone()) else { break };
        let inside = folders.extract_if(.., |it, _| *it == folder || it.is_under(&folder));
        let counts: Vec<_> = inside.flat_map(|(_, rows)| rows.into_values()).collect();
        row_count -= counts.len() - 1;
        folders.entry(folder.parent()).or_default().insert(folder, counts.iter().sum());
    }
    let rows: BTreeMap<_, _> = folders.into_values().flatten().collect();
    let row = |(path, count): (RepoPath, usize)| match changes.get(&path) {
        Some(difference) => {
            FileRow { path: path.to_string(), change: difference.label().to_owned() }
        }
        None => FileRow {
            path: format!("{path}/"),
            change: format!("{} changed", pluralize(count, "file")),
        },
    };
    rows.into_iter().map(row).collect()
}
