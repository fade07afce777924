//! Computes the status with gix, with the repository's filters switched off.

use std::collections::BTreeMap;

use anyhow::Result;
use gix::{
    diff::index::Change as IndexChange,
    dir::entry::Status,
    progress::Discard,
    status::{
        Item, UntrackedFiles,
        index_worktree::Item as DiskItem,
        plumbing::index_as_worktree::{Change, EntryStatus},
        tree_index::TrackRenames,
    },
};

use crate::{
    git::{Git, StatusEntry},
    text::path::RepoPath,
};

/// Returns the entries in git's order: the tracked files by path, and then the untracked ones.
pub fn status(git: &Git) -> Result<Vec<StatusEntry>> {
    let repository = git.without_filters()?;
    let status = repository.status(Discard)?.tree_index_track_renames(TrackRenames::Disabled);
    let mut tracked: BTreeMap<RepoPath, StatusEntry> = BTreeMap::new();
    let (mut unmerged, mut untracked) = (Vec::new(), Vec::new());
    for item in status.into_iter(None)? {
        let item = item?;
        let path = RepoPath::new(&String::from_utf8_lossy(item.location()));
        let unchanged = StatusEntry::new(path.clone(), ' ', ' ');
        match item {
            Item::TreeIndex(change) => {
                tracked.entry(path).or_insert(unchanged).index = index_letter(&change);
            }
            Item::IndexWorktree(DiskItem::Modification { status, .. }) => match status {
                EntryStatus::Conflict { summary, .. } => {
                    let letters = summary.as_str().as_bytes();
                    unmerged.push(StatusEntry::new(path, letters[0].into(), letters[1].into()));
                }
                EntryStatus::IntentToAdd => tracked.entry(path).or_insert(unchanged).disk = 'A',
                EntryStatus::Change(change) => {
                    let entry = tracked.entry(path).or_insert(unchanged);
                    entry.disk = disk_letter(&change);
                    entry.is_dirty_submodule = matches!(
                        change,
                        Change::SubmoduleModification(it) if it.checked_out_head_id == it.index_id
                    );
                }
                EntryStatus::NeedsUpdate(_) => {}
            },
            Item::IndexWorktree(DiskItem::DirectoryContents { entry, .. }) => {
                if entry.status == Status::Untracked {
                    untracked.push(StatusEntry::new(path, '?', '?'));
                }
            }
            Item::IndexWorktree(_) => {}
        }
    }
    tracked.extend(unmerged.into_iter().map(|entry| (entry.path.clone(), entry)));
    untracked.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(tracked.into_values().chain(untracked).collect())
}

pub fn differs_from_index(git: &Git, path: &RepoPath) -> Result<bool> {
    let repository = git.without_filters()?;
    let status = repository.status(Discard)?.untracked_files(UntrackedFiles::None);
    let mut changes = status.into_index_worktree_iter([format!(":(top,literal){path}").into()])?;
    Ok(changes.next().transpose()?.is_some())
}

fn index_letter(change: &IndexChange) -> char {
    // These bits of a mode distinguish files, links and submodules.
    const FILE_TYPE: u32 = 0o170_000;
    match change {
        IndexChange::Addition { .. } | IndexChange::Rewrite { .. } => 'A',
        IndexChange::Deletion { .. } => 'D',
        IndexChange::Modification { previous_entry_mode, entry_mode, .. } => {
            let changed_bits = previous_entry_mode.bits() ^ entry_mode.bits();
            if changed_bits & FILE_TYPE == 0 { 'M' } else { 'T' }
        }
    }
}

fn disk_letter<T, U>(change: &Change<T, U>) -> char {
    match change {
        Change::Removed => 'D',
        Change::Type { .. } => 'T',
        Change::Modification { .. } | Change::SubmoduleModification(_) => 'M',
    }
}
