//! Finds the file that a link means.

use super::{Entry, Workspace};
use crate::{
    model::{Handoff, HandoffKind},
    parse::links::is_abbreviation,
    text::path::RepoPath,
};

/// Where a link leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ResolvedLink {
    Handoff(usize),
    /// A file that is there, and that we did not read as a handoff.
    File(RepoPath),
    Missing,
}

pub enum Destination<'a> {
    Handoff(Entry<'a>),
    File(RepoPath),
    Missing,
}

impl Workspace {
    /// A link is a path from its own folder or from the root, or a bare name. A handoff keeps
    /// its name when it is archived or split, so a link that names it still leads to it.
    pub(super) fn resolve_link(&self, from: &Handoff, written: &str) -> ResolvedLink {
        let written = written.replace('\\', "/");
        let written = if RepoPath::new(&written).is_markdown() { written } else { written + ".md" };
        let folder = from.path().parent();
        let paths: Vec<_> = [folder.join(&written), RepoPath::default().join(&written)]
            .into_iter()
            .flatten()
            .collect();
        if let Some(index) = paths.iter().find_map(|path| self.by_path.get(path)) {
            return ResolvedLink::Handoff(*index);
        }
        let is_file = |path: &&RepoPath| self.repo.work_tree.is_file(path);
        if let Some(path) = paths.iter().find(is_file) {
            return ResolvedLink::File(path.clone());
        }
        let name = written.rsplit('/').next().unwrap_or_default();
        let namesakes = self.by_name.get(name).into_iter().flatten().copied();
        // A path to some other file of its own name does not mean itself.
        let others =
            namesakes.filter(|index| self.discovered.handoffs[*index].path() != from.path());
        let nearest = others.max_by_key(|index| {
            let other = &self.discovered.handoffs[*index];
            let shared =
                other.path().components().zip(folder.components()).take_while(|(a, b)| a == b);
            (other.path().as_str().ends_with(&written), other.is_same_chain(from), shared.count())
        });
        let elsewhere =
            || self.repo.work_tree.files_at(name).find(|path| *path != from.path()).cloned();
        nearest
            .map(ResolvedLink::Handoff)
            .or_else(|| elsewhere().map(ResolvedLink::File))
            .unwrap_or(ResolvedLink::Missing)
    }

    fn destination(&self, link: &ResolvedLink) -> Destination<'_> {
        match link {
            ResolvedLink::Handoff(index) => Destination::Handoff(self.entry(*index)),
            ResolvedLink::File(path) => Destination::File(path.clone()),
            ResolvedLink::Missing => Destination::Missing,
        }
    }
}

impl<'a> Entry<'a> {
    /// Where a link that is written in this handoff leads.
    pub fn follow_link(self, written: &str) -> Destination<'a> {
        self.workspace.destination(&self.workspace.resolve_link(&self, written))
    }

    /// As `follow`, for an ancestor's name that may be shortened.
    pub fn follow_breadcrumb(self, written: &str) -> Destination<'a> {
        match self.follow_link(written) {
            Destination::Missing => {
                let meant = self
                    .ancestors()
                    .find(|ancestor| is_abbreviation(written, ancestor.path().file_name()));
                meant.map_or(Destination::Missing, Destination::Handoff)
            }
            found => found,
        }
    }

    pub fn state_entry(self) -> Option<Self> {
        self.workspace.entry_for(self.handoff().state_file.as_ref()?)
    }

    /// `None` where it names no parent.
    pub fn parent_destination(self) -> Option<Destination<'a>> {
        Some(self.workspace.destination(self.workspace.parents[self.index].as_ref()?))
    }

    pub fn parent(self) -> Option<Self> {
        match self.parent_destination()? {
            Destination::Handoff(parent) => Some(parent),
            _ => None,
        }
    }

    /// Its parent, where that link is not itself at fault.
    pub fn valid_parent(self) -> Option<Self> {
        self.parent().filter(|parent| {
            parent.kind == HandoffKind::Regular
                && !self.is_in_cycle()
                && !self.is_in_other_chain(parent)
        })
    }

    pub fn is_in_other_chain(self, other: &Handoff) -> bool {
        self.chain.is_some() && other.chain.is_some() && !self.is_same_chain(other)
    }

    /// Nearest first. A cycle is gone round once, so it ends with this handoff.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        std::iter::successors(self.parent(), |entry| entry.parent())
            .take_while(move |entry| seen.insert(entry.index))
    }

    /// The tip, if the chain has gone on from this handoff.
    pub fn latest_descendant(self) -> Option<Self> {
        let next = |entry: &Self| {
            entry.children().filter(|child| !child.is_archived()).max_by_key(|child| child.date)
        };
        std::iter::successors(next(&self), next).last()
    }

    pub fn is_in_cycle(self) -> bool {
        self.workspace.in_cycle[self.index]
    }

    /// Whatever has it as its parent.
    pub fn referrers(self) -> impl Iterator<Item = Self> {
        self.workspace.referrers[self.index].iter().map(move |index| self.workspace.entry(*index))
    }

    /// The regular handoffs that carry on from it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.referrers()
            .filter(|child| child.kind == HandoffKind::Regular && child.valid_parent().is_some())
    }

    /// The other regular handoffs with its tag.
    pub fn others_in_chain(self) -> impl Iterator<Item = Self> {
        let others = self.workspace.entries().filter(move |other| *other != self);
        others.filter(move |other| other.kind == HandoffKind::Regular && other.is_same_chain(&self))
    }

    /// How this handoff would write a link to `other`.
    pub fn link_to(self, other: Self) -> String {
        let name = other.path().file_name();
        let bare = self.chain.is_some()
            && matches!(self.follow_link(name), Destination::Handoff(found) if found == other);
        if bare { name.to_owned() } else { other.path().relative_to(&self.path().parent()) }
    }
}

/// Which handoffs are their own ancestors.
pub(super) fn find_cycles(parents: &[Option<ResolvedLink>]) -> Vec<bool> {
    let parent = |index: &usize| match parents[*index] {
        Some(ResolvedLink::Handoff(parent)) => Some(parent),
        _ => None,
    };
    let (mut in_cycle, mut reached_from) = (vec![false; parents.len()], vec![None; parents.len()]);
    for start in 0..parents.len() {
        let mut upwards = std::iter::successors(Some(start), parent);
        let met = upwards.find(|index| {
            reached_from[*index].is_some() || reached_from[*index].replace(start).is_some()
        });
        let mut next = met.filter(|index| reached_from[*index] == Some(start));
        while let Some(index) = next.filter(|index| !in_cycle[*index]) {
            (in_cycle[index], next) = (true, parent(&index));
        }
    }
    in_cycle
}
