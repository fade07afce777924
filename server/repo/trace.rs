//! Follows a name through the files that contained it, to the commit that removed it.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    CancelToken, History, Removal,
    log::CommitDiff,
    search::{Search, Side, filter_paths},
};
use crate::{
    code::{
        SymbolRef,
        name_matcher::{MatchScope, NameMatcher, decode_text},
    },
    git::{Change, ContentSource},
    text::path::RepoPath,
};

/// If no more than this many versions of code files were committed since a trail began, all of them are
/// read. That also finds a name that was copied to another file, and removed from there later.
pub const FEW_CHANGES: usize = 1000;

#[derive(Clone, Default)]
pub struct Traced {
    pub removal: Option<Removal>,
    /// The number that was compared with `FEW_CHANGES`.
    pub change_count: usize,
}

impl History {
    pub(super) fn count_code_changes(&self, changes: &[Change]) -> usize {
        changes.iter().filter(|change| self.filter.is_code(&change.path)).count()
    }
}

/// A target, and the files that contained it before the commit at the position `start`.
pub struct Trail<'a> {
    pub target: &'a SymbolRef,
    pub files: Vec<RepoPath>,
    pub start: usize,
}

/// A file that contained the target of a trail before the commit at the position `start`.
#[derive(Clone, Copy)]
struct Watch {
    trail: usize,
    start: usize,
}

pub struct Tracer<'a> {
    pub history: &'a History,
    pub search: &'a Search<'a>,
    /// The commits to look at, oldest first.
    pub diffs: &'a [CommitDiff],
    pub cancel: &'a CancelToken,
}

impl Tracer<'_> {
    /// Returns the removal at the end of each trail.
    pub fn trace(&self, trails: &[Trail]) -> Result<Vec<Traced>> {
        let counts: Vec<_> = self
            .diffs
            .par_iter()
            .map(|(changes, _)| self.history.count_code_changes(changes))
            .collect();
        let count = |trail: &Trail| counts[trail.start..].iter().sum::<usize>();
        let is_followed = |trail: &Trail| trail.target.is_name() && count(trail) > FEW_CHANGES;
        let trace = |(trail, losses): (&Trail, BTreeSet<usize>)| {
            if trail.files.is_empty() {
                return Ok(Traced::default());
            }
            let contains = |change: &Change, side| self.search.contains(trail.target, change, side);
            let found = if is_followed(trail) {
                trace_removal(&trail.files, losses.into_iter().map(|at| &self.diffs[at]), contains)?
            } else if trail.target.is_name() {
                self.search_every_change(trail)?
            } else {
                None
            };
            let removal = match found {
                Some(removal) if !removal.is_by_merge() => Some(removal),
                // The target is a path, or it took an unusual way. Follow it through every commit.
                _ => trace_removal(&trail.files, &self.diffs[trail.start..], contains)?,
            };
            Ok(Traced { removal, change_count: count(trail) })
        };
        trails.par_iter().zip(self.find_all_losses(trails, is_followed)?).map(trace).collect()
    }

    /// Returns the last removal by a commit other than a merge, whichever files it was in.
    fn search_every_change(&self, trail: &Trail) -> Result<Option<Removal>> {
        for (changes, commit) in self.diffs[trail.start..].iter().rev() {
            if commit.as_ref().is_none_or(|commit| !commit.is_merge()) {
                self.search.prefetch(changes.iter())?;
                let files = self.search.matching_files(trail.target, changes, Side::Old)?;
                if self.search.is_removal(trail.target, &files, changes)? {
                    return Ok(Some(Removal { commit: commit.clone(), files }));
                }
            }
        }
        Ok(None)
    }

    /// Returns, for each followed trail, the positions of the commits in which a file last lost it.
    fn find_all_losses(
        &self,
        trails: &[Trail],
        is_followed: impl Fn(&Trail) -> bool,
    ) -> Result<Vec<BTreeSet<usize>>> {
        let positioned = self.diffs.iter().enumerate().flat_map(|(position, (changes, _))| {
            changes.iter().map(move |change| (&change.path, (position, change)))
        });
        let mut changes_by_file = FxHashMap::<_, Vec<_>>::default();
        positioned.for_each(|(path, change)| changes_by_file.entry(path).or_default().push(change));
        let mut pending = Vec::new();
        for (index, trail) in trails.iter().enumerate().filter(|(_, it)| is_followed(it)) {
            let watch = Watch { trail: index, start: trail.start };
            pending.extend(trail.files.iter().map(|file| (file.clone(), watch)));
        }
        let (mut losses, mut earliest) =
            (vec![BTreeSet::new(); trails.len()], FxHashMap::default());
        while !pending.is_empty() {
            pending.retain(|(file, Watch { trail, start })| {
                let known = earliest.entry((file.clone(), *trail)).or_insert(usize::MAX);
                *start < std::mem::replace(known, (*known).min(*start))
            });
            let in_file = |(file, watches): (RepoPath, Vec<Watch>)| {
                self.find_losses(
                    changes_by_file.get(&file).map_or(&[], Vec::as_slice),
                    watches,
                    trails,
                )
            };
            let by_file = pending.into_iter().into_group_map().into_iter().collect_vec();
            let found =
                by_file.into_par_iter().with_max_len(1).map(in_file).collect::<Result<Vec<_>>>()?;
            let new = found.into_iter().flatten().filter(|&(trail, at)| losses[trail].insert(at));
            let new = new.collect_vec();
            let commits = new.iter().map(|(_, at)| *at).sorted_unstable().rev().dedup();
            self.search.prefetch_side(commits.flat_map(|at| &*self.diffs[at].0), Side::New)?;
            // The name may have moved to another file, which then has to be watched too.
            let follow_move = |(trail, at): (usize, usize)| {
                let files = self.search.matching_files(
                    trails[trail].target,
                    &self.diffs[at].0,
                    Side::New,
                )?;
                Ok(files
                    .into_iter()
                    .map(|file| (file, Watch { trail, start: at + 1 }))
                    .collect_vec())
            };
            pending = new.into_par_iter().map(follow_move).collect::<Result<Vec<_>>>()?.concat();
        }
        Ok(losses)
    }

    /// Reads the versions of one file from the newest, and stops at the last commit, other than a
    /// merge, that removed each name. Returns that commit, or else the merges that removed the name,
    /// each as a trail and a position.
    ///
    /// This order is much faster than the other. Git stores old versions as deltas of newer ones,
    /// and a version that lacks the names does not have to be lexed.
    fn find_losses(
        &self,
        changes: &[(usize, &Change)],
        mut watches: Vec<Watch>,
        trails: &[Trail],
    ) -> Result<Vec<(usize, usize)>> {
        let matcher_for = |watches: &[Watch]| {
            let names = watches.iter().map(|it| trails[it.trail].target.text()).collect_vec();
            NameMatcher::new(&names, MatchScope::Strict, self.history.filter)
        };
        let (mut matcher, mut losses) = (matcher_for(&watches), Vec::new());
        for &(position, change) in changes.iter().rev() {
            self.cancel.check()?;
            if watches.iter().all(|watch| watch.start > position) {
                break;
            }
            let Some(ContentSource::Blob(id)) = change.old else { continue };
            let bytes = self.history.git.blob(id)?.unwrap_or_default();
            let mut ended = FxHashSet::default();
            for index in matcher.find_names(&change.path, &decode_text(&bytes)) {
                let Watch { trail, start } = watches[index];
                if start <= position
                    && !self.search.contains(trails[trail].target, change, Side::New)?
                {
                    if self.diffs[position].1.as_ref().is_none_or(|it| !it.is_merge()) {
                        // The merges that were found so far only repeat this change.
                        losses.retain(|(other, _)| *other != trail);
                        ended.insert(trail);
                    }
                    losses.push((trail, position));
                }
            }
            if !ended.is_empty() {
                watches.retain(|watch| !ended.contains(&watch.trail));
                matcher = matcher_for(&watches);
            }
        }
        Ok(losses)
    }
}

/// Follows the code that `contains` detects, starting in `files` and through any moves, and returns
/// the last change that removed it. A merge is returned only if no other change removed it.
pub fn trace_removal<'d>(
    files: &[RepoPath],
    diffs: impl IntoIterator<Item = &'d CommitDiff>,
    contains: impl Fn(&Change, Side) -> Result<bool>,
) -> Result<Option<Removal>> {
    let mut watched: FxHashSet<_> = files.iter().cloned().collect();
    let (mut by_commit, mut by_merge) = (None, None);
    for (changes, commit) in diffs {
        let files = filter_paths(changes, |it| {
            Ok(watched.contains(&it.path) && contains(it, Side::Old)? && !contains(it, Side::New)?)
        })?;
        if files.is_empty() {
            continue;
        }
        let moved_to = filter_paths(changes, |change| contains(change, Side::New))?;
        if moved_to.is_empty() {
            let removal = Removal { commit: commit.clone(), files };
            let last = if removal.is_by_merge() { &mut by_merge } else { &mut by_commit };
            *last = Some(removal);
        }
        watched.extend(moved_to);
    }
    Ok(by_commit.or(by_merge))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    /// Returns the subject of the commit that removed `warm_up`. Each commit lists the files that it
    /// writes, and whether they then have the name.
    fn find_removal(commits: &[(&str, &[(&str, bool)])], other_changes: usize) -> String {
        let (sandbox, target) = (Sandbox::new(), SymbolRef::Name("warm_up".to_owned()));
        for (subject, files) in commits {
            for (file, has_name) in *files {
                sandbox.write(
                    file,
                    format!("{}()  # {subject}", if *has_name { "warm_up" } else { "other" }),
                );
            }
            sandbox.commit(subject);
        }
        (0..other_changes).for_each(|number| sandbox.write(&format!("other/{number}.py"), ""));
        sandbox.commit("other work");
        let history = sandbox.project().workspace.repo.history.clone().unwrap();
        let base = history.walk().last().unwrap().unwrap().id;
        let mut removals =
            history.removals_since(&[(base, &target)], &CancelToken::default()).unwrap();
        removals.pop().flatten().unwrap().commit.unwrap().subject.clone()
    }

    #[test]
    fn the_last_of_several_removals_is_found() {
        let commits: [(_, &[_]); 5] = [
            ("add", &[("a.py", true)]),
            ("remove", &[("a.py", false)]),
            ("restore", &[("a.py", true)]),
            ("remove again", &[("a.py", false)]),
            ("edit", &[("a.py", false)]),
        ];
        assert_eq!(
            [0, FEW_CHANGES].map(|others| find_removal(&commits, others)),
            ["remove again"; 2]
        );
    }

    #[test]
    fn a_name_is_followed_through_moves_past_the_removal_of_its_callers() {
        let commits: [(_, &[_]); 6] = [
            ("add", &[("a.py", true), ("caller.py", true)]),
            ("move", &[("a.py", false), ("b.py", true)]),
            ("stop calling", &[("caller.py", false)]),
            ("move back", &[("b.py", false), ("a.py", true)]),
            ("move again", &[("a.py", false), ("c.py", true)]),
            ("remove", &[("c.py", false)]),
        ];
        assert_eq!([0, FEW_CHANGES].map(|others| find_removal(&commits, others)), ["remove"; 2]);
    }

    #[test]
    fn among_few_changes_a_copy_of_the_name_is_found() {
        let commits: [(_, &[_]); 4] = [
            ("add", &[("a.py", true)]),
            ("copy", &[("b.py", true)]),
            ("drop the original", &[("a.py", false)]),
            ("remove", &[("b.py", false)]),
        ];
        assert_eq!(find_removal(&commits, 0), "remove");
    }
}
