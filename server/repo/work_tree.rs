//! The code as it is now: the work tree, with uncommitted and untracked files.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use anyhow::{Context, Result, bail};
use dashmap::DashMap;
use ignore::IncrementalIgnore;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    Changed, CommitId, Removal, cancel,
    git::{Change, Content, Git},
    history::remembered,
    language::{MAX_CODE_BYTES, is_binary, is_code},
    listing::{File, Listing, ignore_rules},
    probe::{Probe, Scope, text_of},
    vocabulary,
};
use crate::{
    model::{Quote, Target},
    text::{
        file::TextFile,
        path::RepoPath,
        regex,
        word::{is_code_shaped, near_match},
    },
};

pub struct WorkTree {
    pub listing: Listing,
    root: PathBuf,
    pub(super) git: Option<Git>,
    rules: OnceLock<Mutex<Option<IncrementalIgnore>>>,
    /// Every file and folder name.
    path_names: OnceLock<FxHashSet<Box<str>>>,
    vocabulary: OnceLock<FxHashSet<Box<str>>>,
    near_matches: DashMap<Target, Option<String>>,
    has_name: DashMap<(Scope, String), bool>,
    pub(super) uncommitted_removals: DashMap<Target, Option<Removal>>,
    pub(super) changes_since: DashMap<CommitId, Arc<[Change]>>,
    pub(super) changed_quotes: DashMap<(CommitId, Quote), Option<Arc<Changed>>>,
}

/// A line of today's code.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub path: RepoPath,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// Of the name, in bytes from the start of the line.
    pub column: usize,
    pub defines: bool,
}

impl WorkTree {
    pub(super) fn new(root: &Path, listing: Listing, git: Option<Git>) -> Self {
        Self {
            listing,
            root: root.to_owned(),
            git,
            rules: OnceLock::new(),
            path_names: OnceLock::new(),
            vocabulary: OnceLock::new(),
            has_name: DashMap::new(),
            near_matches: DashMap::new(),
            uncommitted_removals: DashMap::new(),
            changes_since: DashMap::new(),
            changed_quotes: DashMap::new(),
        }
    }

    /// `None` for a file that is not there, too large or unreadable.
    pub fn text(&self, path: &RepoPath) -> Option<String> {
        self.with_text(self.listing.get(path)?, str::to_owned)
    }

    /// A handoff, which is read more strictly than code.
    pub fn read(&self, path: &RepoPath) -> Result<TextFile> {
        match self.listing.get(path) {
            Some(file) if matches!(file.content, Content::Blob(_)) => {
                TextFile::of(&self.bytes_of(file).context("git does not have its text here")?)
            }
            _ if self.is_only_on_disk(path) => bail!("git does not have it"),
            _ => TextFile::read(&path.on_disk(&self.root)),
        }
    }

    pub(super) fn bytes(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.bytes_of(self.listing.get(path)?)
    }

    fn bytes_of(&self, file: &File) -> Option<Vec<u8>> {
        match file.content {
            Content::Disk if file.stamp.size <= MAX_CODE_BYTES => {
                fs::read(file.path.on_disk(&self.root)).ok()
            }
            Content::Blob(id) => self.git.as_ref()?.blob(id).ok()?,
            _ => None,
        }
    }

    fn with_text<T>(&self, file: &File, work: impl FnOnce(&str) -> T) -> Option<T> {
        Some(work(&text_of(&self.bytes_of(file)?)))
    }

    fn code_files(&self) -> Vec<&File> {
        self.listing.files.iter().filter(|file| is_code(&file.path)).collect()
    }

    /// Those of `names` that are not in the code.
    pub fn lacking<'a>(&self, names: &[&'a str]) -> Result<Vec<&'a str>> {
        self.not_found(names, Scope::Code, &|| self.code_files())
    }

    /// Those of `names` that no comment and no document has either, the `left_out` files aside.
    pub fn never_spoken_of<'a>(
        &self,
        names: &[&'a str],
        left_out: &dyn Fn(&RepoPath) -> bool,
    ) -> Result<Vec<&'a str>> {
        let wanted = |file: &&File| !is_binary(&file.path) && !left_out(&file.path);
        self.not_found(names, Scope::Anywhere, &|| {
            self.listing.files.iter().filter(wanted).collect()
        })
    }

    /// The search for a name ends with the batch of files that has its first hit.
    fn not_found<'a, 'f>(
        &self,
        names: &[&'a str],
        scope: Scope,
        files: &dyn Fn() -> Vec<&'f File>,
    ) -> Result<Vec<&'a str>> {
        let known = |name: &str| self.has_name.get(&(scope, name.to_owned())).map(|has| *has);
        let mut sought: Vec<_> =
            names.iter().copied().filter(|name| known(name).is_none()).collect();
        let files = if sought.is_empty() { Vec::new() } else { files() };
        for batch in files.chunks(files.len().div_ceil(8).max(64)) {
            cancel::check()?;
            let probe = Probe::new(&sought, scope)?;
            let names_in =
                |file: &&File| self.with_text(file, |text| probe.names_in(&file.path, text));
            let found: FxHashSet<_> = batch
                .par_iter()
                .filter_map(names_in)
                .flatten_iter()
                .map(|name| sought[name])
                .collect();
            for name in sought.extract_if(.., |name| found.contains(name)) {
                self.has_name.insert((scope, name.to_owned()), true);
            }
            if sought.is_empty() {
                break;
            }
        }
        for name in sought {
            self.has_name.insert((scope, name.to_owned()), false);
        }
        Ok(names.iter().copied().filter(|name| known(name) == Some(false)).collect())
    }

    /// The files that have `name` in their code.
    pub fn files_with(&self, name: &str) -> Result<Vec<RepoPath>> {
        cancel::check()?;
        let (probe, files) = (Probe::new(&[name], Scope::Code)?, self.code_files());
        let has_it = |file: &&&File| {
            self.with_text(file, |text| probe.hits(&file.path, text).next().is_some()) == Some(true)
        };
        Ok(files.par_iter().filter(has_it).map(|file| file.path.clone()).collect())
    }

    /// As `files_with`, or else only one of them if `is_enough` says so of any.
    pub fn files_with_unless(
        &self,
        name: &str,
        is_enough: &(dyn Fn(&RepoPath) -> bool + Sync),
    ) -> Result<Vec<RepoPath>> {
        let (probe, files) = (Probe::new(&[name], Scope::Code)?, self.code_files());
        let has_it = |file: &&&File| {
            is_enough(&file.path)
                && self.with_text(file, |text| probe.hits(&file.path, text).next().is_some())
                    == Some(true)
        };
        files
            .par_iter()
            .find_any(has_it)
            .map_or_else(|| self.files_with(name), |file| Ok(vec![file.path.clone()]))
    }

    /// The best line of each file that has `name`, definitions first.
    pub fn occurrences(&self, name: &str) -> Result<Vec<Occurrence>> {
        let probe = Probe::new(&[name], Scope::Code)?;
        let in_file = |file: &&File| {
            self.with_text(file, |text| {
                let start_of_line = |at: usize| text[..at].rfind('\n').map_or(0, |n| n + 1);
                let defines =
                    |at: &usize| defines(&text[start_of_line(*at)..*at], &text[at + name.len()..]);
                let hits: Vec<_> =
                    probe.hits(&file.path, text).map(|(_, at)| at).take(200).collect();
                let at = hits.iter().copied().find(defines).or(hits.first().copied())?;
                Some(Occurrence {
                    path: file.path.clone(),
                    line: memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1,
                    text: text[start_of_line(at)..].lines().next()?.to_owned(),
                    column: at - start_of_line(at),
                    defines: defines(&at),
                })
            })?
        };
        let mut found: Vec<_> = self.code_files().par_iter().filter_map(in_file).collect();
        found.sort_by_key(|occurrence| !occurrence.defines);
        Ok(found)
    }

    fn path_names(&self) -> &FxHashSet<Box<str>> {
        self.path_names.get_or_init(|| {
            self.listing.files.iter().flat_map(|file| file.path.names()).map(Box::from).collect()
        })
    }

    /// The files that `partial` names, or that lie in a folder that it names.
    pub fn files_at<'a>(&'a self, partial: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let possible = partial.split('/').all(|name| self.path_names().contains(name));
        let files = if possible { &self.listing.files[..] } else { &[] };
        files.iter().map(|file| &file.path).filter(move |path| path.end_of(partial).is_some())
    }

    /// The file that `partial` names, if it leaves no doubt.
    pub fn only_file(&self, partial: &str) -> Option<RepoPath> {
        let files: Vec<_> =
            self.files_at(partial).filter(|path| path.as_str().ends_with(partial)).collect();
        let exact = files.iter().find(|path| path.as_str() == partial);
        exact.or(files.first().filter(|_| files.len() == 1)).map(|&path| path.clone())
    }

    /// The files and folders called `name`, with any extension.
    pub fn modules_called<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a RepoPath> {
        let paths = self.listing.files.iter().map(|file| &file.path);
        paths.filter(move |path| {
            path.as_str().contains(name) && (path.stem() == name || path.end_of(name).is_some())
        })
    }

    /// Whether something is there, be it ignored or an empty folder.
    pub fn exists(&self, path: &RepoPath) -> bool {
        self.is_stored_at(path)
            || !self.is_only_on_disk(path) && path.on_disk(&self.root).symlink_metadata().is_ok()
    }

    pub fn is_file(&self, path: &RepoPath) -> bool {
        self.listing.get(path).is_some_and(|file| matches!(file.content, Content::Blob(_)))
            || !self.is_only_on_disk(path) && path.on_disk(&self.root).is_file()
    }

    fn is_stored_at(&self, path: &RepoPath) -> bool {
        self.listing.is_stored
            && self.listing.files.iter().any(|file| file.path == *path || file.path.is_under(path))
    }

    /// Whether a stored state leaves out whatever the disk has there.
    fn is_only_on_disk(&self, path: &RepoPath) -> bool {
        self.listing.is_stored && self.listing.get(path).is_none() && !self.is_out_of_sight(path)
    }

    /// Whether git would not see a file at `path`.
    pub fn is_out_of_sight(&self, path: &RepoPath) -> bool {
        let rules = self.rules.get_or_init(|| Mutex::new(ignore_rules(&self.root)));
        let mut rules = rules.lock().unwrap_or_else(PoisonError::into_inner);
        let is_folder = !path.file_name().contains('.');
        let ignored =
            rules.as_mut().is_some_and(|rules| rules.matched(path.as_str(), is_folder).is_ignore());
        let locked =
            self.listing.unreadable_folders.iter().any(|(folder, _)| path.is_under(folder));
        self.listing.get(path).is_none()
            && (ignored || locked || self.listing.is_in_submodule(path))
    }

    /// A name or a path of today's that `target` may be a slip for.
    pub fn near_match(&self, target: &Target) -> Option<String> {
        remembered(&self.near_matches, target.clone(), || Ok(self.find_near_match(target))).ok()?
    }

    fn find_near_match(&self, target: &Target) -> Option<String> {
        match target {
            Target::Name(name) => {
                let words = self.vocabulary()?.iter().map(|word| &**word);
                let others = words.filter(|word| word != name && is_code_shaped(word));
                near_match(name, others).map(str::to_owned)
            }
            Target::Path(partial) => {
                let written = RepoPath::new(partial);
                let name =
                    near_match(written.file_name(), self.path_names().iter().map(|name| &**name))?;
                let paths = self.files_at(name).filter(|path| path.file_name() == name);
                let best = paths.min_by_key(|path| strsim::levenshtein(path.as_str(), partial))?;
                Some(if partial.contains('/') { best.to_string() } else { name.to_owned() })
            }
        }
    }

    pub fn vocabulary(&self) -> Option<&FxHashSet<Box<str>>> {
        // Not `get_or_init`: a worker that waits for the others may be handed a job that asks again.
        if self.vocabulary.get().is_none() {
            let names_in =
                |file: &&File| self.with_text(file, |text| vocabulary::names_in(&file.path, text));
            let names = self.code_files().par_iter().filter_map(names_in).flatten_iter().collect();
            self.vocabulary.set(names).ok();
        }
        self.vocabulary.get()
    }
}

#[rustfmt::skip]
pub(super) fn is_defining_word(word: &str) -> bool {
    matches!(
        word,
        "fn" | "func" | "function" | "def" | "defp" | "defn" | "defun" | "sub" | "class" | "struct"
            | "enum" | "trait" | "interface" | "protocol" | "actor" | "record" | "type" | "typealias"
            | "const" | "static" | "let" | "var" | "val" | "mod" | "module" | "define" | "void"
    )
}

/// Whether a name between these two is being defined, by the look of it in most languages.
pub(super) fn defines(before: &str, after: &str) -> bool {
    let last_word = regex!(r"((?-u:\w)+)\s+(?:\([^)]*\) |mut |\$)?$").captures(before);
    let member = regex!(r"^\s*(?:public|private|protected|internal) [^=(]*$");
    let assigned = before.is_empty()
        && [" = ", " <- ", "=", "() {"].iter().any(|sign| after.starts_with(sign));
    last_word.is_some_and(|found| is_defining_word(&found[1]))
        || assigned
        || member.is_match(before) && after.starts_with('(')
}
