//! Which handoffs someone would resume.

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::{Entry, UnreadableFile, Workspace};
use crate::{
    model::{DeclaredStatus, HandoffKind},
    text::path::RepoPath,
};

impl Workspace {
    /// For each handoff, whether it is live on its own merits.
    pub(super) fn compute_live(&self) -> Vec<bool> {
        let open = |entry: &Entry| !entry.is_archived() && !entry.has_successor();
        let mut live: Vec<_> = self
            .all_entries()
            .map(|entry| {
                let is_tip = entry.chain.is_some()
                    || entry.status == DeclaredStatus::Open
                    || entry.kind.is_pointer_or_index();
                is_tip && open(&entry)
            })
            .collect();
        let mut rivals: FxHashMap<_, Vec<Entry>> = FxHashMap::default();
        for entry in self.entries().filter(|entry| {
            entry.chain.is_none() && entry.status == DeclaredStatus::Unspecified && open(entry)
        }) {
            // Leaving a file out of the check must not leave its folder without a live one.
            if !self.settings.exclude.matches(entry.path()) {
                // One that names no branch was most likely written on the trunk.
                let branch = entry.branch.clone().filter(|it| !self.repo.trunk().matches(it));
                rivals
                    .entry((entry.live_folder.clone().unwrap_or(entry.path().parent()), branch))
                    .or_default()
                    .push(entry);
            }
        }
        for newest in rivals.into_values().filter_map(pick_newest) {
            live[newest.index] = true;
        }
        let pointers = self
            .pointers_and_indexes()
            .filter(|pointer| pointer.kind == HandoffKind::Pointer && !pointer.is_archived());
        for target in
            pointers.filter_map(|pointer| self.entry_for(pointer.entries.first()?.path.as_ref()?))
        {
            live[target.index] = true;
        }
        let drafts: Vec<_> =
            self.entries().filter(|entry| live[entry.index] && entry.is_draft()).collect();
        for parent in drafts
            .into_iter()
            .filter_map(Entry::valid_parent)
            .filter(|parent| !parent.is_archived())
        {
            live[parent.index] = true;
        }
        live
    }
}

fn pick_newest(mut rivals: Vec<Entry>) -> Option<Entry> {
    if rivals.len() > 1 {
        let days: Vec<_> =
            rivals.iter().map(|entry| entry.date.or_else(|| entry.last_commit_date())).collect();
        let (latest, mut days) = (days.iter().max().copied(), days.into_iter());
        rivals.retain(|_| days.next() == latest);
    }
    match rivals[..] {
        [only] => Some(only),
        _ => rivals
            .into_iter()
            .max_by_key(|entry| (entry.order_in_day, entry.first_commit_time(), entry.index)),
    }
}

impl<'a> Entry<'a> {
    /// Whether someone would resume it. One that is `in_hand`, because it was named, opened or is
    /// being written, is live unless it has a successor.
    pub fn is_live(self, in_hand: bool) -> bool {
        let live = self.workspace.live.get_or_init(|| self.workspace.compute_live());
        if in_hand { !self.has_successor() } else { live[self.index] }
    }

    /// Whether git sees a change to it. An ignored file is never committed, so that says nothing.
    pub fn is_uncommitted(self) -> bool {
        self.documents.iter().any(|document| self.workspace.repo.is_uncommitted(&document.path))
    }

    /// A file in its folder that could not be read, and so may be its successor.
    pub fn unreadable_sibling(self) -> Option<&'a UnreadableFile> {
        let is_beside =
            |path: &RepoPath| path.parent() == self.path().parent() && path.is_markdown();
        self.workspace
            .unreadable()
            .iter()
            .find(|it| is_beside(&it.path) && !self.workspace.settings.exclude.matches(&it.path))
    }

    /// Whether a pointer or its keeper says to resume it.
    pub fn is_current(self) -> bool {
        let pointers =
            self.workspace.pointers_and_indexes().filter(|it| it.kind == HandoffKind::Pointer);
        pointers.chain(self.state_entry()).filter(|it| !it.is_archived()).any(|it| {
            it.entries.first().is_some_and(|listed| listed.path.as_ref() == Some(self.path()))
        })
    }

    /// A draft succeeds nothing yet.
    fn has_successor(self) -> bool {
        let later = |other: &Self| other.seq() > self.seq() && !other.is_draft();
        if let Some(keeper) = self.state_entry() {
            return !keeper.has_entry(self.path());
        }
        match self.kind {
            // A later link whose parent is mistyped has still taken over.
            HandoffKind::Regular => {
                self.children().any(|child| !child.is_draft())
                    || self.seq().is_some()
                        && self.others_in_chain().any(|other| {
                            later(&other)
                                && other.valid_parent().is_none()
                                && !other.is_in_cycle()
                                && !self.ancestors().any(|ancestor| ancestor == other)
                        })
            }
            HandoffKind::Pointer | HandoffKind::Index => false,
            HandoffKind::Companion => self.others_in_chain().any(|other| later(&other)),
            HandoffKind::Snapshot => {
                let newer = |other: &Self| (other.date, other.index) > (self.date, self.index);
                let mut snapshots =
                    self.workspace.entries().filter(|other| other.kind == HandoffKind::Snapshot);
                let caught_up = |other: Self| (other.date, other.seq()) >= (self.date, self.seq());
                self.others_in_chain().any(caught_up)
                    || snapshots.any(|other| other.is_same_chain(&self) && newer(&other))
            }
        }
    }

    /// The day on which git got what it says now, or else the day of its latest commit.
    fn last_commit_date(self) -> Option<Date> {
        let log = self.workspace.repo.file_log(self.path(), &self.main_document().text).ok()?;
        let rewrite = self.last_rewrite().ok()?.revision;
        Some(rewrite.as_ref().or(log.first())?.commit.commit_date)
    }

    /// In seconds; greatest for a file that git does not have yet.
    fn first_commit_time(self) -> i64 {
        let log = self
            .workspace
            .repo
            .file_log(self.path(), &self.main_document().text)
            .unwrap_or_default();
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
    fn the_tip_of_each_chain_that_is_not_archived_with_its_plan() {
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
    fn the_newest_of_each_folder_and_branch_and_whatever_is_uncommitted() {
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
