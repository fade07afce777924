//! Decides which handoffs are live, meaning that someone would resume them.

use itertools::Itertools;
use jiff::civil::Date;

use super::{Entry, UnreadableFile, Workspace};
use crate::{
    model::{DeclaredStatus, HandoffKind},
    text::path::RepoPath,
};

impl Workspace {
    /// Returns, for each handoff, whether it is live when the user has not selected it.
    fn compute_live(&self) -> Vec<bool> {
        // These are live whenever they are resumable, without comparing their dates with others.
        let is_explicit = |it: &Entry| {
            it.chain.is_some() || it.status == DeclaredStatus::Open || it.kind.is_pointer_or_index()
        };
        let mut live =
            self.all_entries().map(|it| is_explicit(&it) && it.is_resumable()).collect_vec();
        let targets = self.pointers().filter_map(|pointer| self.entry_for(pointer.current_path()?));
        for entry in self.newest_per_folder_and_branch().chain(targets) {
            live[entry.index] = true;
        }
        // A parent stays live while its child is a draft with unwritten required sections.
        let drafts = self.entries().filter(|it| live[it.index] && it.is_draft()).collect_vec();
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
        let groups = candidates.into_group_map_by(|entry| {
            // A handoff that names no branch was most likely written on the trunk.
            let branch = entry.branch.clone().filter(|name| !self.repo.trunk().matches(name));
            (entry.live_folder.clone().unwrap_or(entry.path().parent()), branch)
        });
        groups.into_values().filter_map(pick_newest)
    }

    fn pointers(&self) -> impl Iterator<Item = Entry<'_>> {
        self.all_entries().filter(|entry| entry.kind == HandoffKind::Pointer)
    }
}

/// Returns the newest handoff. The history is slow to read, so it is only used when necessary.
fn pick_newest(mut entries: Vec<Entry>) -> Option<Entry> {
    if entries.len() > 1 {
        entries =
            entries.into_iter().max_set_by_key(|it| it.date.or_else(|| it.last_commit_date()));
    }
    if let [only] = entries[..] {
        return Some(only);
    }
    entries
        .into_iter()
        .max_by_key(|entry| (entry.order_in_day, entry.first_commit_time(), entry.index))
}

impl<'a> Entry<'a> {
    /// Returns whether someone would resume this handoff. A handoff that the user has selected, by
    /// naming, opening or editing it, is live unless it has a successor.
    pub fn is_live(self, is_selected: bool) -> bool {
        let live = self.workspace.live.get_or_init(|| self.workspace.compute_live());
        if is_selected { !self.has_successor() } else { live[self.index] }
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
                self.children().any(|child| !child.is_draft())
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

    /// Returns the date of the commit that last rewrote the handoff, or else of its latest commit.
    fn last_commit_date(self) -> Option<Date> {
        let log = self.workspace.repo.file_log(self.path(), &self.main_document().text).ok()?;
        let rewrite = self.last_rewrite().ok()?.revision;
        Some(rewrite.as_ref().or(log.first())?.commit.commit_date)
    }

    /// Returns the Unix time of the file's first commit, or `i64::MAX` if it was never committed.
    fn first_commit_time(self) -> i64 {
        let repo = &self.workspace.repo;
        let log = repo.file_log(self.path(), &self.main_document().text).unwrap_or_default();
        log.last().map_or(i64::MAX, |revision| revision.commit.time)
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
