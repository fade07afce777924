//! Finds and parses the handoffs among a repository's files.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{LoadOptions, Settings, UnreadableFile, archive_paths::is_archive_folder};
use crate::{
    edit::resolve_links,
    model::{Document, FileOrigin, Handoff, HandoffKind, Reader},
    repo::{FileEntry, FileStamp, Repo, WorkTree},
    text::{file::TextFile, limits, path::RepoPath},
};

/// The result of a scan. The next scan reuses it, and so reads only the files that have changed.
#[derive(Default)]
pub struct Discovered {
    /// Sorted by path.
    pub handoffs: Vec<Arc<Handoff>>,
    pub unreadable: Vec<UnreadableFile>,
    files: ScannedFiles,
    settings: Option<Arc<Settings>>,
    /// The work tree, and its files that may be handoffs. Both are reused when only buffers change.
    candidates: Option<(Arc<WorkTree>, Arc<[FileEntry]>)>,
}

/// The version of a file that was read, and its parsed form if it is a handoff.
type ScannedFile = (FileVersion, Option<ParsedFile>);
type ScannedFiles = FxHashMap<RepoPath, ScannedFile>;

#[derive(Clone, PartialEq)]
enum FileVersion {
    /// The stamp is `None` for a symbolic link or a file outside the work tree's listing. Such a
    /// file is read again on every scan.
    Disk(Option<FileStamp>, FileOrigin),
    Buffer(Arc<str>, FileOrigin),
}

#[derive(Clone)]
struct ParsedFile {
    format: &'static dyn Reader,
    document: Arc<Document>,
}

impl LoadOptions<'_> {
    /// Lists the files on disk. Cached results of `previous` are reused where they are still valid.
    pub fn open_repo(&self, root: &Path, previous: Option<&Repo>) -> Arc<Repo> {
        let include_ignored = |path: &RepoPath, is_folder: bool| {
            if is_folder { self.may_contain_handoffs(path) } else { self.is_candidate(path) }
        };
        Arc::new(Repo::open(root, self.code_filter, &include_ignored, previous))
    }

    fn may_contain_handoffs(&self, folder: &RepoPath) -> bool {
        let name = folder.file_name().to_lowercase();
        folder.folder_names().any(|above| above.eq_ignore_ascii_case("handoffs"))
            || self.formats.iter().any(|format| format.should_search(folder))
            || self.formats.iter().any(|format| format.folders().contains(&name.as_str()))
            || self.settings.include.may_match_under(folder)
            || self.settings.team.paths.may_match_under(folder)
            || is_archive_folder(folder) && self.may_contain_handoffs(&folder.parent())
    }

    fn is_candidate(&self, path: &RepoPath) -> bool {
        path.is_markdown()
            || self.is_handoff_path(path)
            || matches!(path.extension().as_str(), "json" | "txt" | "yaml" | "yml")
                && self.settings.origin(path) == FileOrigin::Explicit
    }

    fn is_handoff_path(&self, path: &RepoPath) -> bool {
        self.formats.iter().any(|format| format.matches_path(path))
    }

    fn origin(&self, path: &RepoPath) -> FileOrigin {
        match self.settings.origin(path) {
            origin if origin.is_guess() && self.explicit_paths.contains(path) => {
                FileOrigin::Explicit
            }
            origin => origin,
        }
    }
}

pub struct Scanner<'a> {
    pub repo: &'a Repo,
    pub options: &'a LoadOptions<'a>,
    pub previous: &'a Discovered,
}

impl Scanner<'_> {
    pub fn scan(&self) -> Discovered {
        let candidates = self.list_candidates();
        let (files, unreadable) = self.read_all(&candidates);
        let groups =
            group_parts(files.values().filter_map(|(_, parsed)| parsed.as_ref()).collect());
        let mut handoffs: Vec<_> = groups.par_iter().map(|parts| self.parse(parts)).collect();
        handoffs.retain(|handoff| {
            let is_parsed = |path| files.get(path).is_some_and(|(_, parsed)| parsed.is_some());
            handoff.state_file.as_ref().is_none_or(is_parsed)
                || self.options.explicit_paths.contains(handoff.path())
        });
        handoffs.sort_by(|a, b| a.path().cmp(b.path()));
        self.follow_pointers(&mut handoffs);
        Discovered {
            handoffs,
            unreadable,
            files,
            settings: Some(self.options.settings.clone()),
            candidates: Some((self.repo.work_tree.clone(), candidates)),
        }
    }

    /// Reads the candidates, the files that the user named, and the open buffers. A file that
    /// cannot be read is reported only if it was expected to be a handoff.
    fn read_all(&self, candidates: &[FileEntry]) -> (ScannedFiles, Vec<UnreadableFile>) {
        let (options, listing) = (self.options, &self.repo.work_tree.listing);
        let mut by_path: BTreeMap<_, _> =
            candidates.iter().map(|it| (&it.path, Some(it))).collect();
        for path in options.explicit_paths.iter().chain(options.buffers.keys()) {
            by_path.entry(path).or_default();
        }
        let results = by_path.par_iter().map(|(&path, &file)| (path, self.read(path, file)));
        let is_expected = |path| !options.origin(path).is_guess() || options.is_handoff_path(path);
        let (mut files, mut errors) = (FxHashMap::default(), Vec::new());
        for (path, result) in results.collect::<Vec<_>>() {
            match result {
                Ok(file) => {
                    files.insert(path.clone(), file);
                }
                Err(error) if is_expected(path) => {
                    errors.push((path.clone(), format!("{error:#}")))
                }
                Err(_) => {}
            }
        }
        for path in listing.non_utf8_paths.iter().filter(|path| options.is_handoff_path(path)) {
            errors.push((path.clone(), "the file name is not UTF-8; rename the file".to_owned()));
        }
        errors.extend_from_slice(&listing.unreadable);
        (files, errors.into_iter().map(|(path, reason)| UnreadableFile { path, reason }).collect())
    }

    fn has_same_settings(&self) -> bool {
        self.previous.settings.as_ref().is_some_and(|it| Arc::ptr_eq(it, &self.options.settings))
    }

    fn list_candidates(&self) -> Arc<[FileEntry]> {
        let tree = &self.repo.work_tree;
        let files = tree.listing.files.par_iter().chain(&tree.listing.ignored);
        match &self.previous.candidates {
            Some((old, list)) if Arc::ptr_eq(old, tree) && self.has_same_settings() => list.clone(),
            _ => {
                let candidates = files.filter(|file| self.options.is_candidate(&file.path));
                // The stamp is fixed before the file is read, so that any later change is noticed.
                candidates.inspect(|file| _ = file.stamp(&self.repo.root)).cloned().collect()
            }
        }
    }

    /// Reads a file and detects its format, unless the previous scan read the same version.
    fn read(&self, path: &RepoPath, file: Option<&FileEntry>) -> Result<ScannedFile> {
        let (options, origin) = (self.options, self.options.origin(path));
        let version = match options.buffers.get(path) {
            Some(text) => FileVersion::Buffer(text.clone(), origin),
            None => FileVersion::Disk(
                file.filter(|it| !it.is_link()).map(|it| it.stamp(&self.repo.root)),
                origin,
            ),
        };
        let cached = self.previous.files.get(path).filter(|(old, _)| *old == version);
        let detect = |text: &str| detect_format(path, text, origin, options.formats);
        let parsed = match (&version, cached) {
            (FileVersion::Buffer(..) | FileVersion::Disk(Some(_), _), Some((_, it))) => it.clone(),
            (FileVersion::Buffer(text, _), _) => {
                limits::check_size(text.len() as u64).and_then(|()| detect(text))?
            }
            _ if file.is_some_and(FileEntry::is_link) && !options.explicit_paths.contains(path) => {
                self.read_through_link(path)?.map_or(Ok(None), |text| detect(&text))?
            }
            _ => detect(&self.repo.work_tree.read(path)?.text)?,
        };
        Ok((version, parsed))
    }

    /// Reads a file that may be a symbolic link. Returns `None` if the link's target is discovered
    /// under its own name.
    fn read_through_link(&self, path: &RepoPath) -> Result<Option<String>> {
        let Repo { root, work_tree, .. } = self.repo;
        if work_tree.listing.get(path).is_some_and(|file| !file.is_link()) {
            return Ok(Some(work_tree.read(path)?.text));
        }
        let target = resolve_links(root, &path.to_path(root))?.context(
            "the file is a link out of the repository; pass its path to check it anyway",
        )?;
        if target != *path && self.options.is_handoff_path(&target) {
            return Ok(None);
        }
        Ok(Some(TextFile::read(&target.to_path(root))?.text))
    }

    /// Parses each pointer's target in the pointer's format and adds it to `handoffs`, unless it
    /// was already parsed as a pointer, an index, or a handoff whose template has sections.
    fn follow_pointers(&self, handoffs: &mut Vec<Arc<Handoff>>) {
        let pointers = handoffs.iter().filter(|handoff| handoff.kind == HandoffKind::Pointer);
        let targets =
            pointers.filter_map(|it| Some((it.format, it.entries.first()?.path.clone()?)));
        for (format, path) in targets.collect_vec() {
            let position = handoffs.binary_search_by(|handoff| handoff.path().cmp(&path));
            let is_recognized =
                |it: &Handoff| it.kind.is_pointer_or_index() || !it.template.sections.is_empty();
            if position.is_ok_and(|index| is_recognized(&handoffs[index])) {
                continue;
            }
            let Some(file) = self.read_pointer_target(format, path) else { continue };
            match position {
                Ok(index) => handoffs[index] = self.parse(&[&file]),
                Err(index) => handoffs.insert(index, self.parse(&[&file])),
            }
        }
    }

    fn read_pointer_target(&self, format_name: &str, path: RepoPath) -> Option<ParsedFile> {
        let format = *self.options.formats.iter().find(|format| format.name() == format_name)?;
        let buffer = self.options.buffers.get(&path).map(|text| text.to_string());
        let text = buffer.or_else(|| self.read_through_link(&path).ok()?)?;
        if !format.matches_file(&path, &text, FileOrigin::Pointer) {
            return None;
        }
        limits::check_handoff(&text).ok()?;
        let document = match self.previous_handoff(&path, format) {
            Some(old) if old.main_document().text == text => old.documents[0].clone(),
            _ => Arc::new(format.parse_document(path, text)),
        };
        Some(ParsedFile { format, document })
    }

    fn previous_handoff(&self, path: &RepoPath, format: &dyn Reader) -> Option<&Arc<Handoff>> {
        let handoffs = &self.previous.handoffs;
        let handoff = &handoffs[handoffs.binary_search_by(|it| it.path().cmp(path)).ok()?];
        (handoff.format == format.name()).then_some(handoff)
    }

    /// Parses the files of one handoff, or reuses the previous result if nothing has changed.
    fn parse(&self, parts: &[&ParsedFile]) -> Arc<Handoff> {
        let (format, path) = (parts[0].format, &parts[0].document.path);
        let settings = &self.options.settings;
        let documents = parts.iter().map(|part| part.document.clone()).collect_vec();
        if let Some(old) = self.previous_handoff(path, format)
            && old.documents.iter().map(Arc::as_ptr).eq(documents.iter().map(Arc::as_ptr))
            && (self.has_same_settings() || settings.origin(path) != FileOrigin::Template)
        {
            return old.clone();
        }
        Arc::new(format.read_with_template(&settings.team.template, documents))
    }
}

fn detect_format(
    path: &RepoPath,
    text: &str,
    origin: FileOrigin,
    formats: &[&'static dyn Reader],
) -> Result<Option<ParsedFile>> {
    let Some(&format) = formats.iter().find(|it| it.matches_file(path, text, origin)) else {
        return Ok(None);
    };
    limits::check_handoff(text)?;
    let document = Arc::new(format.parse_document(path.clone(), text.to_owned()));
    match format.skip_reason(&document) {
        Some(reason) => Err(anyhow!(reason)),
        None => Ok(Some(ParsedFile { format, document })),
    }
}

/// Groups files by handoff. The first part of a split handoff decides the format of the others.
fn group_parts(files: Vec<&ParsedFile>) -> Vec<Vec<&ParsedFile>> {
    // The first part of each handoff, by the path that the handoff would have if it were not split.
    let mut first_parts: FxHashMap<RepoPath, &ParsedFile> = FxHashMap::default();
    for file in &files {
        if let Some(part) = file.format.split_part(&file.document.path) {
            if part.number == 1 {
                first_parts.insert(part.base_path, file);
            }
        } else {
            first_parts.entry(file.document.path.clone()).or_insert(file);
        }
    }
    let formats: BTreeMap<_, _> = files.iter().map(|it| (it.format.name(), it.format)).collect();
    let mut groups: FxHashMap<&RepoPath, BTreeMap<_, _>> = FxHashMap::default();
    for &file in &files {
        let as_later_part = formats.iter().find_map(|(name, format)| {
            let part = format.split_part(&file.document.path).filter(|part| part.number > 1)?;
            let first = first_parts.get(&part.base_path)?;
            (first.format.name() == *name).then_some((part.number, *first))
        });
        let (number, first) = as_later_part.unwrap_or((1, file));
        groups.entry(&first.document.path).or_default().insert((number, &file.document.path), file);
    }
    groups.into_values().map(|parts| parts.into_values().collect()).collect()
}
