//! Decides which handoffs are live, meaning that someone would resume them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Entry, UnreadableFile, Workspace};
use crate::{
    model::{DeclaredStatus, EndStatus, HandoffKind, NameKind},
    text::{path::RepoPath, regex},
};

impl Workspace {
    /// Returns, for each handoff, whether it is the latest of its work.
    fn compute_latest(&self) -> Vec<bool> {
        // These are live whenever they are resumable, without comparing their dates with others.
        let is_explicit = |it: &Entry| {
            it.chain.is_some() || it.status == DeclaredStatus::Open || it.kind.is_pointer_or_index()
        };
        let mut live =
            self.all_entries().map(|it| is_explicit(&it) && it.is_resumable()).collect_vec();
        let targets = self.pointers().filter_map(|pointer| self.entry_for(pointer.current_path()?));
        for entry in self.newest_per_folder_and_branch().chain(targets) {
            live[entry.index] = true;
            if entry.end_status == EndStatus::Declared && !entry.continues_previous {
                entry.other_work_in_series().iter().for_each(|other| live[other.index] = true);
            }
        }
        // A parent stays live while its child is a draft with unwritten required sections.
        let drafts = self
            .entries()
            .filter(|it| live[it.index] && it.is_draft() && !it.is_finished())
            .collect_vec();
        for parent in drafts.into_iter().filter_map(Entry::valid_parent) {
            live[parent.index] |= !parent.is_archived();
        }
        live
    }

    /// Returns the newest handoff of each folder and branch, among those with no chain or status.
    fn newest_per_folder_and_branch(&self) -> impl Iterator<Item = Entry<'_>> {
        let candidates = self
            .entries()
            .filter(|entry| entry.chain.is_none() && entry.status == DeclaredStatus::Unspecified)
            // If an excluded file were chosen, its folder would have no live handoff.
            .filter(|entry| entry.is_resumable() && !self.settings.exclude.matches(entry.path()));
        // A file with any other name is a last resort, because it may be an ordinary document.
        let mut candidates = candidates.collect_vec();
        if self.entries().any(|entry| entry.name_kind != NameKind::Other && entry.is_resumable()) {
            candidates.retain(|entry| {
                entry.name_kind != NameKind::Other || !self.settings.origin(entry.path()).is_guess()
            });
        }
        let groups = candidates.into_iter().into_group_map_by(|entry| self.series_key(*entry));
        groups.into_values().filter_map(pick_newest)
    }

    /// Returns a key that is the same for handoffs that replace one another without saying so.
    fn series_key(&self, entry: Entry) -> (RepoPath, Option<String>, Option<String>) {
        // A handoff that names no branch was most likely written on the trunk.
        let branch = entry.branch.clone().filter(|name| !self.is_current_trunk(name));
        // `STATE.md` and `PROGRESS.md` are not versions of each other, or of `HANDOFF.md`.
        let name = (entry.name_kind != NameKind::Handoff)
            .then(|| entry.path().file_stem().replace(|c: char| !c.is_alphabetic(), ""));
        (entry.live_folder.clone().unwrap_or_else(|| series_folder(entry.path())), branch, name)
    }

    /// Returns whether `branch` is the trunk, or is checked out and has a trunk's name.
    fn is_current_trunk(&self, branch: &str) -> bool {
        let trunk = self.repo.trunk();
        trunk.matches(branch)
            || trunk.is_long_lived(branch) && self.repo.branch.as_deref() == Some(branch)
    }

    fn pointers(&self) -> impl Iterator<Item = Entry<'_>> {
        self.all_entries().filter(|entry| entry.kind == HandoffKind::Pointer)
    }
}

/// Returns the folder whose handoffs replace one another. Folders that are named only by a number or
/// a date, such as `sessions/012`, each hold one session of the same work.
pub fn series_folder(path: &RepoPath) -> RepoPath {
    let session = regex!(r"(?i-u)^(?:session[-_ ]?)?[0-9][0-9_-]*$");
    let is_session = path.folder_names().last().is_some_and(|name| session.is_match(name));
    let parent = path.parent();
    // Under `issues/` or `tickets/`, a number names a piece of work.
    let holds_sessions =
        regex!(r"(?i-u)session|hand-?o(?:ff|ver)|20[0-9]{2}-[01][0-9]-").is_match(parent.as_str());
    if is_session && holds_sessions { parent.parent() } else { parent }
}

/// Returns the newest handoff that has content and is not superseded, or else the newest of all.
fn pick_newest(entries: Vec<Entry>) -> Option<Entry> {
    if let [only] = entries[..] {
        return Some(only);
    }
    // The history is slow to read, so a handoff's own date is only checked if it would win.
    let mut dated =
        entries.into_iter().map(|it| (it.date.or_else(|| it.saved_date()), it)).collect_vec();
    let mut fallback = None;
    while let Some(newest) = dated.iter().map(|(date, _)| *date).max() {
        let (mut is_corrected, mut tied) = (false, Vec::new());
        for (date, entry) in dated.iter_mut().filter(|(date, _)| *date == newest) {
            *date = entry.written_date();
            is_corrected |= *date != newest;
            tied.push(*entry);
        }
        if !is_corrected {
            tied.sort_by_cached_key(|entry| Reverse(recency(*entry)));
            if let Some(entry) = tied.iter().find(|it| !it.is_superseded && !it.is_blank()) {
                return Some(*entry);
            }
            fallback = fallback.or(tied.first().copied());
            dated.retain(|(date, _)| *date != newest);
        }
    }
    fallback
}

/// Returns a key that sorts handoffs from the oldest to the newest, with no ties.
fn recency(entry: Entry) -> impl Ord {
    (entry.written_order(), numbers_in_path(entry.path()), entry.index)
}

/// Returns a key that sorts `session-10.md` after `session-9.md`.
fn numbers_in_path(path: &RepoPath) -> Vec<u64> {
    path.as_str().split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

impl<'a> Entry<'a> {
    /// Returns whether someone would resume this handoff. A handoff that the user has selected, by
    /// naming, opening or editing it, is live unless it has a successor or is marked as finished.
    pub fn is_live(self, is_selected: bool) -> bool {
        if is_selected {
            return !self.has_successor() && !self.is_declared_finished();
        }
        self.is_latest() && !self.is_finished()
    }

    /// Returns whether this is the last handoff of finished work that has not been archived.
    pub fn is_resting(self) -> bool {
        let is_closed = self.status == DeclaredStatus::Closed && !self.is_archived();
        (self.is_latest() || is_closed) && self.is_finished()
    }

    fn is_latest(self) -> bool {
        self.workspace.latest.get_or_init(|| self.workspace.compute_latest())[self.index]
    }

    /// Returns the handoffs that this one replaced merely by being newer, newest first.
    pub fn earlier_in_series(self) -> Vec<Self> {
        let workspace = self.workspace;
        let is_in_series =
            |it: &Self| it.chain.is_none() && it.status == DeclaredStatus::Unspecified;
        let key = workspace.series_key(self);
        let series = workspace.entries().filter(|it| {
            it.format == self.format && is_in_series(it) && workspace.series_key(*it) == key
        });
        let mut series = series.collect_vec();
        // The history is slow to read, so it only orders the handoffs of one day.
        let date = |it: &Self| it.date.or_else(|| it.saved_date());
        series.sort_by_cached_key(|it| Reverse(date(it)));
        for day in series.chunk_by_mut(|a, b| date(a) == date(b)).filter(|day| day.len() > 1) {
            day.sort_by_cached_key(|it| Reverse(recency(*it)));
        }
        series.into_iter().skip_while(|it| *it != self).skip(1).collect()
    }

    /// Returns the earlier handoffs of the same work, newest first.
    pub fn earlier_handoffs(self) -> Vec<Self> {
        if self.continues_previous {
            // A branch goes on from the handoffs that name no branch.
            let is_base = |it: &Self| {
                self.branch.is_some()
                    && it.branch.is_none()
                    && it.path().parent() == self.path().parent()
                    && (it.date, it.order_in_day) < (self.date, self.order_in_day)
            };
            let base = self
                .workspace
                .entries()
                .filter(is_base)
                .sorted_by_key(|it| Reverse((it.date, it.order_in_day)));
            let earlier = self.earlier_in_series().into_iter().chain(base);
            return earlier.take_while(|it| !it.is_finished()).unique_by(|it| it.index).collect();
        }
        std::iter::successors(self.valid_parent(), |it| it.valid_parent()).collect()
    }

    /// Returns whether any file of the handoff has uncommitted changes. Ignored files never do.
    pub fn is_uncommitted(self) -> bool {
        self.documents.iter().any(|document| self.workspace.repo.is_uncommitted(&document.path))
    }

    /// Returns an unreadable file in the same folder, which could be this handoff's successor.
    pub fn unreadable_sibling(self) -> Option<&'a UnreadableFile> {
        let (folder, exclude) = (self.path().parent(), &self.workspace.settings.exclude);
        let mut files = self.workspace.unreadable().iter().filter(|it| it.path.parent() == folder);
        files.find(|file| file.path.is_markdown() && !exclude.matches(&file.path))
    }

    /// Returns whether a pointer or the state file names this handoff as the one to resume.
    pub fn is_current(self) -> bool {
        let mut files = self.workspace.pointers().chain(self.state_entry());
        files.any(|file| file.current_path() == Some(self.path()))
    }

    /// Returns the first handoff that this pointer or state file lists, or `None` if the pointer or
    /// state file is archived.
    fn current_path(self) -> Option<&'a RepoPath> {
        self.handoff().entries.first()?.path.as_ref().filter(|_| !self.is_archived())
    }

    fn is_resumable(self) -> bool {
        !self.is_archived() && !self.has_successor()
    }

    /// Returns whether a later handoff replaces this one. A draft does not count.
    fn has_successor(self) -> bool {
        let later = |other: &Self| other.seq() > self.seq() && !other.is_draft();
        if let Some(state_file) = self.state_entry() {
            return !state_file.has_entry(self.path());
        }
        match self.kind {
            // A later handoff of the chain is a successor even if its parent link is broken.
            HandoffKind::Regular => {
                let is_orphan = |it: &Self| it.valid_parent().is_none() && !it.is_in_cycle();
                let mut orphans = self.others_in_chain().filter(later).filter(is_orphan);
                self.children().any(|child| !child.is_draft() || child.is_declared_finished())
                    || self.seq().is_some() && orphans.any(|it| !self.ancestors().contains(&it))
            }
            HandoffKind::Pointer | HandoffKind::Index => false,
            HandoffKind::Companion => self.others_in_chain().any(|other| later(&other)),
            HandoffKind::Snapshot => {
                let newer = |other: &Self| (other.date, other.index) > (self.date, self.index);
                let mut snapshots = self.workspace.entries().filter(|it| it.kind == self.kind);
                let caught_up = |other: Self| (other.date, other.seq()) >= (self.date, self.seq());
                self.others_in_chain().any(caught_up)
                    || snapshots.any(|other| other.is_same_chain(&self) && newer(&other))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    fn live_files(repo: &Sandbox) -> Vec<String> {
        let files = repo.check_all().files.into_iter().filter(|file| file.live);
        files.map(|file| file.path.file_name().to_owned()).collect()
    }

    #[test]
    fn the_tip_of_each_unarchived_chain_and_its_plan_are_live() {
        let (first, second) = (Link::first(), Link::first().next());
        let chain = |tag: &str| Link::first().with_field("Chain", &format!("{tag} seq 1"));
        let repo = Sandbox::new()
            .with(&first)
            .with(&first.clone().named("PLAN_1.md"))
            .with(
                &first.clone().with_field("Status", "BLOCKED\nAuto: true").named("HANDOFF_auto.md"),
            )
            .with(&second)
            .with(&second.clone().without_field("Parent").named("PLAN_2.md"))
            .with(&chain("done").with_field("Status", "COMPLETED").named("HANDOFF_done.md"))
            .with(&chain("old").named("archive/HANDOFF_old.md"));
        repo.commit("Hand off");
        assert_eq!(live_files(&repo), [&second.name(), "HANDOFF_done.md", "PLAN_2.md"]);
        assert!(repo.check_all().findings.is_empty());
    }

    #[test]
    fn uncommitted_handoffs_and_the_newest_per_folder_and_branch_are_live() {
        let repo = Sandbox::new();
        repo.write("handoffs/z.md", "Date: 2026-01-01\n");
        repo.write("handoffs/y.md", "Date: 2026-01-02\n");
        repo.write("handoffs/x.md", "Date: 2026-01-01\nBranch: fix\n");
        repo.write("other/HANDOFF.md", "Text\n");
        repo.commit("Hand off");
        repo.write("handoffs/a.md", "Date: 2026-01-02\n");
        repo.commit("Later that day");
        assert_eq!(live_files(&repo), ["a.md", "x.md", "HANDOFF.md"]);
        repo.write("handoffs/z.md", "Date: 2026-01-01\nMore.\n");
        assert_eq!(live_files(&repo), ["a.md", "x.md", "z.md", "HANDOFF.md"]);
    }
}
