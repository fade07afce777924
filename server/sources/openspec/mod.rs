//! Reads the OpenSpec changes that are in progress, and counts their tasks.

mod schema;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use ignore::{WalkBuilder, overrides::OverrideBuilder};
use itertools::Itertools;
#[cfg(any(test, fuzzing))]
pub use schema::parse_tasks_glob;

use crate::text::{file::TextFile, regex};

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub name: String,
    /// `None` if the change has no tasks, or if they could not be counted.
    pub progress: Option<Progress>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

pub fn read_changes(root: &Path) -> Vec<Change> {
    let openspec = root.join("openspec");
    let folders = fs::read_dir(openspec.join("changes")).into_iter().flatten().flatten();
    let change = |folder: fs::DirEntry| {
        let name = folder.file_name().into_string().ok()?;
        let is_change = name != "archive" && !name.starts_with('.') && folder.path().is_dir();
        is_change.then(|| Change { name, progress: read_progress(&openspec, &folder.path()) })
    };
    folders.filter_map(change).sorted_by(|a, b| a.name.cmp(&b.name)).collect()
}

fn read_progress(openspec: &Path, change: &Path) -> Option<Progress> {
    let mut files = matching_files(change, &schema::tasks_glob(openspec, change)?)?;
    if files.is_empty() {
        files.push(change.join(schema::DEFAULT_TASKS));
    }
    // `[x]` followed by `(` or `[` is a link, not a checkbox. `[ ]` is always a checkbox.
    let task = regex!(r"^\s*(?:[-*+]|[0-9]{1,9}[.)])\s*\[(?:\s*([^\]\s]?)\s*\](?:[^(\[]|$)|\s+\])");
    let mut progress = Progress::default();
    for file in files {
        let text = TextFile::read(&file).ok()?.text;
        for found in text.lines().filter_map(|line| task.captures(line)) {
            let is_done = found.get(1).is_some_and(|mark| mark.as_str().eq_ignore_ascii_case("x"));
            progress.done += usize::from(is_done);
            progress.total += 1;
        }
    }
    (progress.total > 0).then_some(progress)
}

/// Returns the files under `folder` that match `glob`, or `None` if they cannot all be found.
fn matching_files(folder: &Path, glob: &str) -> Option<Vec<PathBuf>> {
    // OpenSpec also takes extended globs, such as `@(a|b).md`, which this matcher would misread.
    if regex!(r"[@+!?*]\(|\.\.").is_match(glob) {
        return None;
    }
    let pattern = format!("/{}", glob.trim_start_matches("./"));
    let matcher = OverrideBuilder::new(folder).add(&pattern).ok()?.build().ok()?;
    let mut files = Vec::new();
    for entry in WalkBuilder::new(folder).standard_filters(false).hidden(true).build() {
        let path = entry.ok()?.into_path();
        if path.is_file() && matcher.matched(&path, false).is_whitelist() {
            files.push(path);
        }
    }
    Some(files)
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.progress {
            Some(Progress { done, total }) => write!(f, "○ {}: {done}/{total} tasks", self.name),
            None => write!(f, "○ {}", self.name),
        }
    }
}
