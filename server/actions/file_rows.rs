//! Fits a list of changed files into a handoff, however many there are.

use std::collections::BTreeMap;

use crate::{
    git::ChangedFiles,
    text::{path::RepoPath, phrase::pluralize},
};

/// A longer list of changed files would bury the author's own text in the handoff.
const MAX_ROWS: usize = 100;

pub struct FileRow {
    /// A file, or a folder with a trailing slash.
    pub path: String,
    /// A description such as "modified" or "40 files changed".
    pub change: String,
}

/// Returns a row for each file. While there are too many, the fullest folder becomes a single row.
pub fn summarize(changes: &ChangedFiles) -> Vec<FileRow> {
    // Maps each folder to the rows directly inside it, and each row to its number of files.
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
        let inside = folders.extract_if(.., |path, _| *path == folder || path.is_under(&folder));
        let counts: Vec<_> = inside.flat_map(|(_, rows)| rows.into_values()).collect();
        row_count -= counts.len() - 1;
        folders.entry(folder.parent()).or_default().insert(folder, counts.iter().sum());
    }
    let rows: BTreeMap<_, _> = folders.into_values().flatten().collect();
    let rows = rows.into_iter().map(|(path, count)| match changes.get(&path) {
        Some(kind) => FileRow { path: path.to_string(), change: kind.label().to_owned() },
        None => FileRow { path: format!("{path}/"), change: pluralize(count, "file") + " changed" },
    });
    rows.collect()
}
