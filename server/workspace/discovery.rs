//! Finds the handoffs among a repository's files, and reads them.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{LoadOptions, Settings, UnreadableFile};
use crate::{
    edit::resolve_links,
    model::{Document, FileOrigin, Handoff, HandoffKind, Reader},
    repo::{FileEntry, FileStamp, Repo, WorkTree},
    text::{file::TextFile, limits, path::RepoPath},
};

/// What was read, kept so that the next look reads only what has changed.
#[derive(Default)]
pub struct Discovered {
    /// Sorted by path.
    pub handoffs: Vec<Arc<Handoff>>,
    pub unreadable: Vec<UnreadableFile>,
    files: FxHashMap<RepoPath, (FileVersion, Option<ClaimedFile>)>,
    settings: Option<Arc<Settings>>,
    /// The work tree, with those of its files that are worth a look. A keystroke changes neither.
    candidates: Option<(Arc<WorkTree>, Arc<[FileEntry]>)>,
}

impl Discovered {
    fn has_same_settings(&self, sources: &LoadOptions) -> bool {
        self.settings.as_ref().is_some_and(|it| Arc::ptr_eq(it, &sources.settings))
    }
}

#[derive(Clone, PartialEq)]
enum FileVersion {
    Disk(Option<FileStamp>, FileOrigin),
    Buffer(Arc<str>, FileOrigin),
}

#[derive(Clone)]
struct ClaimedFile {
    format: &'static dyn Reader,
    document: Arc<Document>,
}

/// Whether an ignored folder may hold handoffs.
pub fn may_contain_handoffs(
    folder: &RepoPath,
    formats: &[&dyn Reader],
    settings: &Settings,
) -> bool {
    let name = folder.file_name().to_lowercase();
    folder.folder_names().any(|above| above.eq_ignore_ascii_case("handoffs"))
        || formats.iter().any(|format| format.should_search(folder))
        || formats.iter().any(|format| format.folders().contains(&name.as_str()))
        || settings.include.may_match_under(folder)
        || settings.team.paths.may_match_under(folder)
}

pub fn discover(repo: &Repo, sources: &LoadOptions, previous: &Discovered) -> Discovered {
    let listing = &repo.work_tree.listing;
    let listed = match &previous.candidates {
        Some((tree, listed))
            if Arc::ptr_eq(tree, &repo.work_tree) && previous.has_same_settings(sources) =>
        {
            listed.clone()
        }
        _ => listing
            .files
            .par_iter()
            .chain(&listing.ignored)
            .filter(|it| is_candidate(&it.path, sources))
            .cloned()
            .collect(),
    };
    let mut candidates: BTreeMap<_, _> =
        listed.iter().map(|file| (&file.path, Some(file))).collect();
    for path in sources.explicit_paths.iter().chain(sources.buffers.keys()) {
        candidates.entry(path).or_default();
    }
    let looked_at: Vec<_> = candidates
        .par_iter()
        .map(|(&path, file)| {
            let is_named = sources.explicit_paths.contains(path);
            let claim = match sources.settings.claim(path) {
                FileOrigin::Discovered if is_named => FileOrigin::Explicit,
                claim => claim,
            };
            let version = match sources.buffers.get(path) {
                Some(text) => FileVersion::Buffer(text.clone(), claim),
                None => FileVersion::Disk(file.filter(|f| !f.is_link()).map(|f| f.stamp), claim),
            };
            let known = previous.files.get(path).filter(|(old, _)| *old == version);
            let claimed = match (&version, known) {
                (FileVersion::Buffer(..) | FileVersion::Disk(Some(_), _), Some((_, claimed))) => {
                    Ok(claimed.clone())
                }
                (FileVersion::Buffer(text, _), _) => limits::check_size(text.len() as u64)
                    .and_then(|()| detect_format(path, text, claim, sources.formats)),
                _ if !is_named && file.is_some_and(|file| file.is_link()) => {
                    read_through_link(repo, path, sources).and_then(|text| {
                        text.map_or(Ok(None), |text| {
                            detect_format(path, &text, claim, sources.formats)
                        })
                    })
                }
                _ => repo
                    .work_tree
                    .read(path)
                    .and_then(|file| detect_format(path, &file.text, claim, sources.formats)),
            };
            (path, version, claim, claimed)
        })
        .collect();

    let mut found = Discovered {
        settings: Some(sources.settings.clone()),
        candidates: Some((repo.work_tree.clone(), listed.clone())),
        ..Discovered::default()
    };
    for (path, version, claim, claimed) in looked_at {
        match claimed {
            Ok(claimed) => drop(found.files.insert(path.clone(), (version, claimed))),
            Err(error) if claim != FileOrigin::Discovered || is_expected(path, sources) => {
                found
                    .unreadable
                    .push(UnreadableFile { path: path.clone(), reason: format!("{error:#}") });
            }
            Err(_) => {}
        }
    }
    for path in listing.non_utf8_paths.iter().filter(|path| is_expected(path, sources)) {
        found.unreadable.push(UnreadableFile {
            path: path.clone(),
            reason: "its name is not UTF-8; rename it".to_owned(),
        });
    }
    for (path, reason) in &listing.unreadable {
        found.unreadable.push(UnreadableFile { path: path.clone(), reason: reason.clone() });
    }
    found.handoffs = group_parts(&found.files)
        .into_par_iter()
        .map(|parts| read_handoff(parts, sources, previous))
        .collect();
    found.handoffs.retain(|handoff| {
        let is_read = |path| found.files.get(path).is_some_and(|(_, claimed)| claimed.is_some());
        handoff.state_file.as_ref().is_none_or(is_read)
            || sources.explicit_paths.contains(handoff.path())
    });
    found.handoffs.sort_by(|a, b| a.path().cmp(b.path()));
    follow_pointers(&mut found, repo, sources, previous);
    found
}

pub fn is_candidate(path: &RepoPath, sources: &LoadOptions) -> bool {
    path.is_markdown()
        || is_expected(path, sources)
        || path.extension() == "json" && sources.settings.include.matches(path)
}

/// A pointer makes a handoff of the file that it names, whatever else that might have been.
fn follow_pointers(
    found: &mut Discovered,
    repo: &Repo,
    sources: &LoadOptions,
    previous: &Discovered,
) {
    let pointers = found.handoffs.iter().filter(|handoff| handoff.kind == HandoffKind::Pointer);
    let pointed: Vec<_> = pointers
        .filter_map(|pointer| Some((pointer.format, pointer.entries.first()?.path.clone()?)))
        .collect();
    for (format, path) in pointed {
        let at = found.handoffs.binary_search_by(|handoff| handoff.path().cmp(&path));
        let has_format = |at: usize| {
            found.handoffs[at].kind.is_pointer_or_index()
                || !found.handoffs[at].template.sections.is_empty()
        };
        let format = sources
            .formats
            .iter()
            .find(|known| known.name() == format)
            .filter(|_| !at.is_ok_and(has_format));
        let from_disk = || Some(read_through_link(repo, &path, sources).ok()??.into());
        let Some((&format, text)) = format.and_then(|format| {
            Some((format, sources.buffers.get(&path).cloned().or_else(from_disk)?))
        }) else {
            continue;
        };
        if format.matches_file(&path, &text, FileOrigin::Pointer)
            && limits::check_handoff(&text).is_ok()
        {
            let mut earlier =
                previous.handoffs.iter().map(|handoff| (handoff.format, &handoff.documents[0]));
            let same = earlier.find(|(name, old)| {
                *name == format.name() && old.path == path && *old.text == *text
            });
            let document = same.map_or_else(
                || Arc::new(format.parse_document(path.clone(), text.to_string())),
                |(_, old)| old.clone(),
            );
            let handoff = read_handoff(vec![&ClaimedFile { format, document }], sources, previous);
            found.handoffs.splice(at.map_or_else(|at| at..at, |at| at..at + 1), [handoff]);
        }
    }
}

fn is_expected(path: &RepoPath, sources: &LoadOptions) -> bool {
    sources.formats.iter().any(|format| format.matches_path(path))
}

/// `None` for a link to a file that is found under its own name.
fn read_through_link(
    repo: &Repo,
    path: &RepoPath,
    sources: &LoadOptions,
) -> Result<Option<String>> {
    if repo.work_tree.listing.get(path).is_some_and(|file| !file.is_link()) {
        return Ok(Some(repo.work_tree.read(path)?.text));
    }
    let target = resolve_links(&repo.root, &path.to_path(&repo.root))?
        .context("it is a link out of the repository; name it to have it checked")?;
    if target != *path && is_expected(&target, sources) {
        return Ok(None);
    }
    Ok(Some(TextFile::read(&target.to_path(&repo.root))?.text))
}

fn detect_format(
    path: &RepoPath,
    text: &str,
    claim: FileOrigin,
    formats: &[&'static dyn Reader],
) -> Result<Option<ClaimedFile>> {
    let Some(&format) = formats.iter().find(|format| format.matches_file(path, text, claim)) else {
        return Ok(None);
    };
    limits::check_handoff(text)?;
    let document = Arc::new(format.parse_document(path.clone(), text.to_owned()));
    match format.skip_reason(&document) {
        Some(reason) => Err(anyhow!(reason)),
        None => Ok(Some(ClaimedFile { format, document })),
    }
}

/// The files of each handoff. The first part of a split one says what format the others are of.
fn group_parts(
    files: &FxHashMap<RepoPath, (FileVersion, Option<ClaimedFile>)>,
) -> Vec<Vec<&ClaimedFile>> {
    let claimed: Vec<_> = files.values().filter_map(|(_, claimed)| claimed.as_ref()).collect();
    let mut heads: FxHashMap<RepoPath, &ClaimedFile> = FxHashMap::default();
    for file in &claimed {
        match file.format.split_part(&file.document.path) {
            Some(part) if part.number == 1 => drop(heads.insert(part.base_path, file)),
            None => drop(heads.entry(file.document.path.clone()).or_insert(file)),
            Some(_) => {}
        }
    }
    let mut formats: Vec<_> = claimed.iter().map(|file| file.format).collect();
    formats.sort_by_key(|format| format.name());
    formats.dedup_by_key(|format| format.name());

    let mut handoffs: FxHashMap<&RepoPath, Vec<(u32, &ClaimedFile)>> = FxHashMap::default();
    for &file in &claimed {
        let path = &file.document.path;
        let as_later_part = formats.iter().find_map(|format| {
            let part = format.split_part(path).filter(|part| part.number > 1)?;
            let head =
                heads.get(&part.base_path).filter(|head| head.format.name() == format.name())?;
            Some((&head.document.path, part.number))
        });
        let (head, number) = as_later_part.unwrap_or((path, 1));
        handoffs.entry(head).or_default().push((number, file));
    }
    let in_order = |mut parts: Vec<(u32, _)>| {
        parts.sort_by_key(|(number, _)| *number);
        parts.into_iter().map(|(_, file)| file).collect()
    };
    handoffs.into_values().map(in_order).collect()
}

fn read_handoff(
    parts: Vec<&ClaimedFile>,
    sources: &LoadOptions,
    previous: &Discovered,
) -> Arc<Handoff> {
    let documents: Vec<_> = parts.iter().map(|part| part.document.clone()).collect();
    let at = previous.handoffs.binary_search_by(|handoff| handoff.path().cmp(&documents[0].path));
    let template = &sources.settings.team.template;
    let is_templated = sources.settings.claim(&documents[0].path) == FileOrigin::Template;
    let unchanged = at
        .ok()
        .filter(|_| !is_templated || previous.has_same_settings(sources))
        .map(|at| &previous.handoffs[at])
        .filter(|handoff| {
            handoff.format == parts[0].format.name()
                && handoff.documents.iter().map(Arc::as_ptr).eq(documents.iter().map(Arc::as_ptr))
        });
    unchanged
        .cloned()
        .unwrap_or_else(|| Arc::new(parts[0].format.read_with_template(template, documents)))
}
