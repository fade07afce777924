//! Finds the folders and files in which agents keep their transcripts.

use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::stream::Stream;
use crate::{repo::Repo, text::path::real_path};

/// How much of the start or the end of a transcript is searched without reading all of it.
const PEEKED_BYTES: u64 = 1 << 20;

/// Returns the folder that `variable` names, or else the folder `name` in the home folder.
pub fn data_folder(variable: &str, name: &str) -> Option<PathBuf> {
    let custom = env::var_os(variable).filter(|value| !value.is_empty());
    custom.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(name)))
}

/// Returns the JSON files that are at most `depth` levels below `folder`, sorted by name.
pub fn list_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name();
    let is_transcript = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        [".jsonl", ".jsonl.zst"].iter().any(|ending| name.ends_with(ending))
            || name.starts_with("session-") && name.ends_with(".json")
    };
    entries.into_iter().flatten().filter(is_transcript).map(DirEntry::into_path).collect()
}

/// Returns the first of a transcript's early lines that contains `marker`.
pub fn find_early_line(file: &Path, marker: &str) -> Option<String> {
    let lines = BufReader::new(Stream::open(file).ok()?.take(PEEKED_BYTES)).lines();
    lines.map_while(Result::ok).find(|line| line.contains(marker))
}

/// Returns whether the end of a file contains `text`.
pub fn tail_contains(path: &Path, text: &str) -> bool {
    let read = || -> io::Result<Vec<u8>> {
        let (mut file, mut tail) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(PEEKED_BYTES)))?;
        file.read_to_end(&mut tail).map(|_| tail)
    };
    path.is_file()
        && read().is_ok_and(|tail| memchr::memmem::find(&tail, text.as_bytes()).is_some())
}

/// Returns whether `folder` is `root` or below it, and not in another worktree that is nested there.
pub fn is_in_worktree(folder: &str, root: &Path) -> bool {
    let (folder, root) = (real_path(Path::new(folder)), real_path(root));
    let is_nested = |found: &Path| found != root && found.starts_with(&root);
    folder.starts_with(&root) && !Repo::find_root(&folder).is_some_and(is_nested)
}
