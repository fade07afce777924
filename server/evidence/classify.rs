//! Combines the work tree and the history into a `Presence` for each mention.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Absence, GoneSymbol, HandoffEvidence, LineMove, Presence, SkipReason, steps,
    timeline::{SearchDepth, Timeline, Timing},
    work_tree::{self, Symbols},
};
use crate::{
    model::{Certainty, HandoffKind, Mention, MentionIntent},
    repo::{CancelToken, Removal, Repo, find_moved_line},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

/// A handoff is taken to describe another repository if at least this many of its names, and more
/// than half of them, cannot be found.
const UNKNOWN_THRESHOLD: usize = 8;

pub struct Classifier<'a> {
    repo: &'a Repo,
    cancel: &'a CancelToken,
    missing: Symbols<'a>,
    /// Names that occur in a comment or a document but not in code, and so are taken as external.
    documented_names: FxHashSet<&'a str>,
    /// The files that could not be searched for a missing name, each with its error.
    pub unreadable_code: Vec<(RepoPath, String)>,
    pub timeline: Option<Timeline<'a>>,
}

/// The symbols that any line of a handoff describes as removed or as yet to be added.
struct DeclaredChanges<'a> {
    removed: Symbols<'a>,
    proposed: Symbols<'a>,
}

/// Returns whether the mention clearly claims that its symbol exists.
fn is_claim(mention: &Mention) -> bool {
    mention.certainty == Certainty::Explicit
        && mention.intent == MentionIntent::Existing
        && !mention.reports_removal()
}

impl<'a> Classifier<'a> {
    pub fn new(
        workspace: &'a Workspace,
        entries: &[Entry<'a>],
        depth: SearchDepth,
        cancel: &'a CancelToken,
    ) -> Result<Self> {
        let (repo, work_tree) = (&workspace.repo, &workspace.repo.work_tree);
        let missing = work_tree::find_missing(workspace, entries, cancel)?;
        let timeline = Timeline::load(repo, entries, &missing, depth, cancel)?;
        let lacks_name = missing.iter().any(|symbol| symbol.is_name());
        let unreadable_code = if lacks_name { work_tree.unreadable_code() } else { Vec::new() };
        let mut documented_names = FxHashSet::default();
        // If history is incomplete, a name found only in comments may be deleted, not external.
        if depth == SearchDepth::Full && repo.missing_history.is_none() {
            let mentions = entries.iter().flat_map(|entry| entry.handoff().mentions());
            let claimed = mentions.filter(|it| is_claim(it) && missing.contains(&it.target));
            documented_names
                .extend(claimed.filter(|it| it.target.is_name()).map(|it| it.target.text()));
            let names = documented_names.iter().copied().collect_vec();
            let is_handoff = |path: &RepoPath| workspace.entry_for(path).is_some();
            for name in work_tree.missing_everywhere(&names, &is_handoff, cancel)? {
                documented_names.remove(name);
            }
        }
        Ok(Self { repo, cancel, missing, documented_names, unreadable_code, timeline })
    }

    /// Classifies every mention of each handoff. Also returns why some could not be checked.
    pub fn classify(&self, entries: &[Entry]) -> Result<Vec<(HandoffEvidence, Vec<SkipReason>)>> {
        let presences = entries.par_iter().map(|entry| self.classify_mentions(*entry));
        let presences: Vec<_> = presences.collect::<Result<_>>()?;
        let stale = presences.iter().flatten().filter_map(|(mention, presence)| match presence {
            Presence::Stale { gone, .. } => Some((&mention.target, &gone.removal)),
            _ => None,
        });
        let stale = stale.unique_by(|(target, _)| *target).collect_vec();
        let renames = self.repo.find_renames(&stale, self.cancel)?;
        let gone = stale.into_iter().zip(renames).map(|((target, removal), renamed)| {
            (target.clone(), Arc::new(GoneSymbol { removal: removal.clone(), renamed }))
        });
        let gone: FxHashMap<_, _> = gone.collect();
        let finish = |(entry, mut presences): (&Entry, Vec<(&Mention, Presence)>)| {
            for (mention, presence) in &mut presences {
                if let Presence::Stale { since_written, .. } = *presence {
                    *presence = confirm_stale(
                        *entry,
                        mention,
                        gone[&mention.target].clone(),
                        since_written,
                    );
                }
            }
            self.summarize(*entry, presences)
        };
        Ok(entries.par_iter().zip(presences).map(finish).collect())
    }

    /// A `Stale` result is provisional, because renames are looked for afterwards, all at once.
    fn classify_mentions<'e>(&self, entry: Entry<'e>) -> Result<Vec<(&'e Mention, Presence)>> {
        let mentions = entry.handoff().mentions();
        let symbols = |wanted: fn(&&Mention) -> bool| {
            mentions.iter().filter(wanted).map(|mention| &mention.target).collect()
        };
        let declared = DeclaredChanges {
            removed: symbols(|mention| mention.reports_removal()),
            proposed: symbols(|mention| mention.intent == MentionIntent::Proposed),
        };
        let classify =
            |(index, mention)| Ok((mention, self.classify_mention(entry, index, &declared)?));
        mentions.iter().enumerate().map(classify).collect()
    }

    fn summarize(
        &self,
        entry: Entry,
        presences: Vec<(&Mention, Presence)>,
    ) -> (HandoffEvidence, Vec<SkipReason>) {
        let (known_count, unknown_count) = count_claimed_names(&presences);
        let is_external = unknown_count >= UNKNOWN_THRESHOLD && unknown_count > known_count;
        // A companion file, such as a plan, may name code that is only proposed.
        let is_plan = entry.kind == HandoffKind::Companion;

        let (mut evidence, mut skip_reasons) = (HandoffEvidence::default(), Vec::new());
        let handoff = entry.path();
        if is_external && !is_plan {
            skip_reasons.push(SkipReason::ExternalCode { handoff: handoff.clone(), unknown_count });
        }
        let origin = self.timeline.as_ref().map(|timeline| timeline.handoff_origin(&entry));
        if origin.is_some_and(|origin| origin.known_commit().is_none()) && !presences.is_empty() {
            skip_reasons.push(SkipReason::Undated(handoff.clone()));
        }
        for (Mention { location, target, .. }, mut presence) in presences {
            if let Presence::Never(absence) = &presence
                && (is_plan || (is_external && absence.absent_from.is_none()))
            {
                presence = Presence::Unknown;
            }
            let key = (location.path.clone(), target.clone());
            evidence.presences.entry(key).or_default().insert(location.span.start, presence);
        }
        (evidence, skip_reasons)
    }

    fn classify_mention(
        &self,
        entry: Entry,
        index: usize,
        declared: &DeclaredChanges,
    ) -> Result<Presence> {
        let mention = &entry.mentions()[index];
        let target = &mention.target;
        if !self.missing.contains(target) {
            return Ok(Presence::Present { moved: self.check_cited_line(entry, index)? });
        }
        let removal = self.timeline.as_ref().and_then(|timeline| timeline.removals.get(target));
        if work_tree::exists_indirectly(entry, target, removal) {
            return Ok(Presence::Present { moved: None });
        }
        // The name may be in an unreadable file, unless a commit is known to have removed it.
        let may_be_unreadable = !self.unreadable_code.is_empty()
            && target.is_name()
            && removal.is_none_or(|removal| removal.commit.is_none());
        if may_be_unreadable || work_tree::may_be_hidden(&self.repo.work_tree, target, removal) {
            return Ok(Presence::Unknown);
        }
        let is_declared_removed = declared.removed.contains(target);
        let misleads = is_claim(mention) && !mention.near_removal && !is_declared_removed;
        let (Some(timeline), Some(removal)) = (&self.timeline, removal) else {
            let is_explained =
                self.documented_names.contains(target.text()) || declared.proposed.contains(target);
            let is_wrong = misleads && !is_explained;
            return Ok(if is_wrong { self.absence(mention, None) } else { Presence::Unknown });
        };
        if mention.reports_removal() || steps::asks_to_remove(&entry, mention) {
            return Ok(Presence::Gone(removal.clone()));
        }
        let is_history = mention.role.is_past();
        let author_knew = mention.near_removal || (is_history && is_declared_removed);
        let since_written = match timeline.timing(entry, index, removal)? {
            Timing::Later => true,
            Timing::AlreadyGone if !author_knew => false,
            Timing::LongBefore if misleads && !is_history => {
                return Ok(self.absence(mention, Some(removal.clone())));
            }
            _ => return Ok(Presence::Gone(removal.clone())),
        };
        let gone = Arc::new(GoneSymbol { removal: removal.clone(), renamed: None });
        Ok(Presence::Stale { gone, since_written })
    }

    fn absence(&self, mention: &Mention, old_removal: Option<Removal>) -> Presence {
        let work_tree = &self.repo.work_tree;
        let file = mention.claimed_file.as_ref().and_then(|partial| work_tree.unique_file(partial));
        let absent_from =
            file.filter(|file| self.repo.has_full_history() && work_tree.filter.is_code(file));
        Presence::Never(Absence { old_removal, absent_from })
    }

    /// Checks whether the line that a `path:line` cites has moved. The citation must be committed,
    /// because otherwise it is unknown which version of the file its number refers to.
    fn check_cited_line(&self, entry: Entry, index: usize) -> Result<Option<LineMove>> {
        let (mention, work_tree) = (&entry.mentions()[index], &self.repo.work_tree);
        if let (Some(line), Some(timeline)) = (&mention.line, &self.timeline)
            && let Some(commit) = &timeline.mention_origin(entry, index).commit
            && let Some(file) = work_tree.unique_file(mention.target.text())
            && let Some(old) = timeline.history.text_at(commit.id, &file)?
            && let Some(new) = work_tree.text(&file)
            && let Some(to) = find_moved_line(&old, &new, line.value)
        {
            let is_committed = !self.repo.is_uncommitted(&file);
            return Ok(Some(LineMove { from: line.value, to, is_committed }));
        }
        Ok(None)
    }
}

/// Returns `Stale`, unless the mention turns out to be about the removal itself.
fn confirm_stale(
    entry: Entry,
    mention: &Mention,
    gone: Arc<GoneSymbol>,
    since_written: bool,
) -> Presence {
    // A line that has both the old and the new name describes the rename.
    let line = entry.document(&mention.location).context_text(&mention.location.span);
    let describes_rename = gone.renamed.as_ref().is_some_and(|new| new.is_named_in(line));
    // A handoff that names the one it replaced does not claim that the old file is still there.
    let is_predecessor = !mention.target.is_name()
        && gone.removal.files.iter().any(|file| is_same_series(file, entry.path()));
    if !since_written && (describes_rename || is_predecessor) {
        Presence::Gone(gone.removal.clone())
    } else {
        Presence::Stale { gone, since_written }
    }
}

/// Returns whether two files are in one folder, and their names differ only in their numbers.
fn is_same_series(a: &RepoPath, b: &RepoPath) -> bool {
    let letters = |path: &RepoPath| path.as_str().replace(|c: char| c.is_ascii_digit(), "");
    letters(a) == letters(b)
}

/// Counts the distinct names that a handoff says exist, as (found in code or history, not found).
fn count_claimed_names(presences: &[(&Mention, Presence)]) -> (usize, usize) {
    let (mut known, mut unknown) = (Symbols::default(), Symbols::default());
    for (mention, presence) in presences {
        if is_claim(mention) && mention.target.is_name() {
            match presence {
                Presence::Never(_) | Presence::Unknown => unknown.insert(&mention.target),
                _ => known.insert(&mention.target),
            };
        }
    }
    (known.len(), unknown.len())
}
