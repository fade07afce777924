//! OpenSpec's changes in progress.

use std::{fmt, fs, path::Path};

use crate::text::{file::TextFile, regex};

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub name: String,
    pub done: usize,
    pub tasks: usize,
}

pub fn changes(root: &Path) -> Vec<Change> {
    let folders = fs::read_dir(root.join("openspec/changes")).into_iter().flatten().flatten();
    let change = |folder: fs::DirEntry| {
        let name =
            folder.file_name().into_string().ok().filter(|name| {
                name != "archive" && !name.starts_with('.') && folder.path().is_dir()
            })?;
        let text = TextFile::read(&folder.path().join("tasks.md"))
            .map(|file| file.text)
            .unwrap_or_default();
        let boxes =
            regex!(r"(?mR)^[ \t]*(?:[-*+]|[0-9]+[.)])[ \t]*\[[ \t]*([^\]\s]?)[ \t]*\](?:[^(\[]|$)");
        let marks: Vec<_> =
            boxes.captures_iter(&text).map(|found| found[1].eq_ignore_ascii_case("x")).collect();
        Some(Change { name, done: marks.iter().filter(|done| **done).count(), tasks: marks.len() })
    };
    let mut changes: Vec<_> = folders.filter_map(change).collect();
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    changes
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "○ {}: {}/{} tasks", self.name, self.done, self.tasks)
    }
}
