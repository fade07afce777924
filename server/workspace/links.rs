//! Resolves the links between handoffs.

use super::{Entry, Workspace};
use crate::{
    model::{Handoff, HandoffKind},
    parse::links::is_abbreviation,
    text::path::RepoPath,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ResolvedLink {
    Handoff(usize),
    /// An existing file that is not a handoff.
    File(RepoPath),
    Missing,
}

pub enum Destination<'a> {
    Handoff(Entry<'a>),
    File(RepoPath),
    Missing,
}

impl Workspace {
    /// Resolves a path relative to the handoff's folder or the root, or else searches by file name.
    /// The search finds a handoff that was archived or split after the link was written.
    pub(super) fn resolve_link(&self, from: &Handoff, written: &str) -> ResolvedLink {
        let written = written.replace('\\', "/");
        let written = if RepoPath::new(&written).is_markdown() { written } else { written + ".md" };
        let folder = from.path().parent();
        let paths = [folder.join(&written), RepoPath::default().join(&written)];
        if let Some(index) = paths.iter().flatten().find_map(|path| self.by_path.get(path)) {
            return ResolvedLink::Handoff(*index);
        }
        if let Some(path) = paths.into_iter().flatten().find(|it| self.repo.work_tree.is_file(it)) {
            return ResolvedLink::File(path);
        }
        let name = written.rsplit('/').next().unwrap_or_default();
        let same_name = self.by_name.get(name).into_iter().flatten().map(|at| self.entry(*at));
        // Skip the linking handoff, whose link may be to another file that has the same name.
        let nearest = same_name.filter(|other| other.path() != from.path()).max_by_key(|other| {
            let path = other.path();
            let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b);
            (path.as_str().ends_with(&written), other.is_same_chain(from), shared.count())
        });
        if let Some(nearest) = nearest {
            return ResolvedLink::Handoff(nearest.index);
        }
        let elsewhere = self.repo.work_tree.files_at(name).find(|path| *path != from.path());
        elsewhere.cloned().map_or(ResolvedLink::Missing, ResolvedLink::File)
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
    /// Resolves a link that is written in this handoff.
    pub fn follow_link(self, written: &str) -> Destination<'a> {
        self.workspace.destination(&self.workspace.resolve_link(&self, written))
    }

    /// Works like `follow_link`, but also accepts the abbreviated name of an ancestor.
    pub fn follow_breadcrumb(self, written: &str) -> Destination<'a> {
        match self.follow_link(written) {
            Destination::Missing => {
                let is_match = |it: &Self| is_abbreviation(written, it.path().file_name());
                self.ancestors().find(is_match).map_or(Destination::Missing, Destination::Handoff)
            }
            found => found,
        }
    }

    /// Returns the state file that lists this handoff, if its format has one.
    pub fn state_entry(self) -> Option<Self> {
        self.workspace.entry_for(self.handoff().state_file.as_ref()?)
    }

    /// Returns `None` if the handoff names no parent.
    pub fn parent_destination(self) -> Option<Destination<'a>> {
        Some(self.workspace.destination(self.workspace.parents[self.index].as_ref()?))
    }

    pub fn parent(self) -> Option<Self> {
        match self.parent_destination()? {
            Destination::Handoff(parent) => Some(parent),
            _ => None,
        }
    }

    /// Returns the parent, unless it is not `Regular`, is in another chain, or forms a cycle.
    pub fn valid_parent(self) -> Option<Self> {
        let parent = self.parent().filter(|parent| parent.kind == HandoffKind::Regular)?;
        (!self.is_in_cycle() && !self.is_in_other_chain(&parent)).then_some(parent)
    }

    pub fn is_in_other_chain(self, other: &Handoff) -> bool {
        self.chain.is_some() && other.chain.is_some() && !self.is_same_chain(other)
    }

    /// Returns the ancestors, nearest first. A handoff in a cycle is its own last ancestor.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        std::iter::successors(self.parent(), |entry| entry.parent())
            .take_while(move |entry| seen.insert(entry.index))
    }

    /// Returns the end of the chain, if any handoff continues this one.
    pub fn latest_descendant(self) -> Option<Self> {
        let next = |entry: &Self| {
            entry.children().filter(|child| !child.is_archived()).max_by_key(|child| child.date)
        };
        std::iter::successors(next(&self), next).last()
    }

    pub fn is_in_cycle(self) -> bool {
        self.workspace.in_cycle[self.index]
    }

    /// Returns every entry that names this handoff as its parent.
    pub fn referrers(self) -> impl Iterator<Item = Self> {
        self.workspace.referrers[self.index].iter().map(move |index| self.workspace.entry(*index))
    }

    /// Returns the `Regular` handoffs whose `valid_parent` is this handoff.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.referrers()
            .filter(|child| child.kind == HandoffKind::Regular && child.valid_parent().is_some())
            .filter(move |child| !self.was_rewritten_beside(*child))
    }

    /// Returns whether `copy` is one branch's own copy of this file, and continues a version that
    /// someone else has replaced since.
    fn was_rewritten_beside(self, copy: Self) -> bool {
        let suffix = copy.path().file_stem().strip_prefix(self.path().file_stem());
        let is_copy = copy.chain.is_none()
            && copy.template.sections.is_empty()
            && copy.branch.is_some()
            && suffix.is_some_and(|it| it.starts_with('-'));
        let repo = &self.workspace.repo;
        let has_seen = || {
            let log = repo.file_log(copy.path(), &copy.main_document().text).ok()?;
            let (history, first) = (repo.history.as_ref()?, log.last()?);
            let Some(own) = self.last_rewrite().ok()?.revision else { return Some(false) };
            history.contains(first.commit.id, own.commit.id).ok()
        };
        is_copy && has_seen() == Some(false)
    }

    /// Returns the other `Regular` handoffs that share a chain tag with this one.
    pub fn others_in_chain(self) -> impl Iterator<Item = Self> {
        let others = self.workspace.entries().filter(move |other| *other != self);
        others.filter(move |other| other.kind == HandoffKind::Regular && other.is_same_chain(&self))
    }

    /// Returns the text of a link from this handoff to `other`.
    pub fn link_to(self, other: Self) -> String {
        let name = other.path().file_name();
        let bare = self.chain.is_some()
            && matches!(self.follow_link(name), Destination::Handoff(found) if found == other);
        if bare { name.to_owned() } else { other.path().relative_to(&self.path().parent()) }
    }
}

/// Returns, for each handoff, whether it is its own ancestor.
pub(super) fn find_cycles(parents: &[Option<ResolvedLink>]) -> Vec<bool> {
    let parent = |index: usize| match parents[index] {
        Some(ResolvedLink::Handoff(parent)) => Some(parent),
        _ => None,
    };
    let mut in_cycle = vec![false; parents.len()];
    let mut is_visited = vec![false; parents.len()];
    for start in 0..parents.len() {
        let (mut path, mut next) = (Vec::new(), Some(start));
        while let Some(index) = next.filter(|index| !is_visited[*index]) {
            is_visited[index] = true;
            path.push(index);
            next = parent(index);
        }
        // If the walk returned to a handoff in `path`, the rest of `path` from there is a cycle.
        for index in path.into_iter().skip_while(|index| Some(*index) != next) {
            in_cycle[index] = true;
        }
    }
    in_cycle
}
