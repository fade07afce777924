//! Puts the present and the past together.

use std::sync::Arc;

use anyhow::Result;
use dashmap::DashMap;
use rustc_hash::FxHashSet;

use super::{
    Absence, GoneSymbol, HandoffEvidence, LineMove, Presence, SkipReason, presence,
    timeline::{Timeline, Timing},
};
use crate::{
    code::SymbolRef,
    model::{Certainty, HandoffKind, Mention, MentionIntent, Role},
    repo::{CancelToken, Removal, find_moved_line, get_or_compute},
    workspace::{Entry, Workspace},
};

/// With this many unknown names, and more unknown than known, the code is not in this repository.
const UNKNOWN_THRESHOLD: usize = 8;

pub fn is_claim(mention: &Mention) -> bool {
    mention.certainty == Certainty::Explicit
        && mention.intent == MentionIntent::Existing
        && !mention.reports_removal()
}

pub struct Classifier<'a> {
    pub workspace: &'a Workspace,
    pub cancel: &'a CancelToken,
    pub missing: FxHashSet<&'a SymbolRef>,
    pub documented_names: FxHashSet<&'a str>,
    /// Whether some code could not be read, so that a name that was not found may be there.
    pub has_unreadable_code: bool,
    pub timeline: Option<Timeline<'a>>,
    pub gone_cache: DashMap<SymbolRef, Arc<GoneSymbol>>,
}

/// What a handoff says of its targets anywhere in it.
struct DeclaredChanges<'a> {
    removed: FxHashSet<&'a SymbolRef>,
    proposed: FxHashSet<&'a SymbolRef>,
}

impl Classifier<'_> {
    pub fn classify_handoff(&self, entry: Entry) -> Result<(HandoffEvidence, Vec<SkipReason>)> {
        let targets = |wanted: fn(&&Mention) -> bool| {
            entry.mentions.iter().filter(wanted).map(|m| &m.target).collect()
        };
        let told = DeclaredChanges {
            removed: targets(|m| m.reports_removal()),
            proposed: targets(|m| m.intent == MentionIntent::Proposed),
        };
        let verdicts =
            (0..entry.mentions.len()).map(|index| self.classify_mention(entry, index, &told));
        let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
        let claimed_names = |unknown: bool| {
            let claims = entry.mentions.iter().zip(&verdicts).filter(|(mention, verdict)| {
                let is_unknown = matches!(verdict, Presence::Never(_) | Presence::Unknown);
                is_claim(mention)
                    && matches!(mention.target, SymbolRef::Name(_))
                    && is_unknown == unknown
            });
            claims.map(|(mention, _)| &mention.target).collect::<FxHashSet<_>>().len()
        };
        let unknown = claimed_names(true);
        let code_elsewhere = unknown >= UNKNOWN_THRESHOLD && unknown > claimed_names(false);
        // A plan is all proposals.
        let is_plan = entry.kind == HandoffKind::Companion;

        let mut doubts = Vec::new();
        if code_elsewhere && !is_plan {
            doubts.push(SkipReason::ExternalCode {
                handoff: entry.path().clone(),
                unknown_count: unknown,
            });
        }
        let whole = self.timeline.as_ref().map(|past| &past.origins[entry.path()].handoff);
        if whole.is_some_and(|whole| whole.commit.is_none() && whole.declared_commit.is_none())
            && !entry.mentions.is_empty()
        {
            doubts.push(SkipReason::Undated(entry.path().clone()));
        }
        let mut judged = HandoffEvidence::default();
        for (mention, verdict) in entry.mentions.iter().zip(verdicts) {
            let verdict = match verdict {
                Presence::Never(unknown)
                    if is_plan || code_elsewhere && unknown.absent_from.is_none() =>
                {
                    Presence::Unknown
                }
                verdict => verdict,
            };
            let key = (mention.location.path.clone(), mention.target.clone());
            judged.presences.entry(key).or_default().insert(mention.location.span.start, verdict);
        }
        Ok((judged, doubts))
    }

    fn classify_mention(
        &self,
        entry: Entry,
        index: usize,
        told: &DeclaredChanges,
    ) -> Result<Presence> {
        let mention = &entry.mentions[index];
        let target = &mention.target;
        if !self.missing.contains(target) {
            return Ok(Presence::Present { moved: self.check_cited_line(entry, index)? });
        }
        let removal = self.timeline.as_ref().and_then(|past| past.removal(target));
        if presence::exists_indirectly(self.workspace, &entry, target, removal) {
            return Ok(Presence::Present { moved: None });
        }
        // A commit that removed a name is evidence. Not finding it in part of the code is none.
        let may_be_in_unread_code = self.has_unreadable_code
            && matches!(target, SymbolRef::Name(_))
            && removal.is_none_or(|removal| removal.commit.is_none());
        if may_be_in_unread_code || presence::is_hidden_from_git(self.workspace, target, removal) {
            return Ok(Presence::Unknown);
        }
        let misleads = is_claim(mention) && !mention.near_removal && !told.removed.contains(target);
        let (Some(past), Some(removal)) = (&self.timeline, removal) else {
            let explained =
                self.documented_names.contains(target.text()) || told.proposed.contains(target);
            return Ok(if misleads && !explained {
                self.classify_absent(mention, None)
            } else {
                Presence::Unknown
            });
        };
        if mention.reports_removal() {
            return Ok(Presence::Gone(removal.clone()));
        }
        let tells_history = mention.role == Role::History;
        let author_knew = mention.near_removal || tells_history && told.removed.contains(target);
        Ok(match past.timing(entry, index, removal)? {
            Timing::Later => {
                Presence::Stale { gone: self.resolve_gone(target, removal)?, since_written: true }
            }
            Timing::AlreadyGone if !author_knew => {
                let gone = self.resolve_gone(target, removal)?;
                let line = entry.document(&mention.location).context_text(&mention.location.span);
                // A line with both names is about the change.
                match gone.renamed.as_ref().is_some_and(|renamed| renamed.is_named_in(line)) {
                    true => Presence::Gone(removal.clone()),
                    false => Presence::Stale { gone, since_written: false },
                }
            }
            Timing::LongBefore if misleads && !tells_history => {
                self.classify_absent(mention, Some(removal))
            }
            _ => Presence::Gone(removal.clone()),
        })
    }

    fn resolve_gone(&self, target: &SymbolRef, removal: &Removal) -> Result<Arc<GoneSymbol>> {
        get_or_compute(&self.gone_cache, target.clone(), || {
            let renamed = self.workspace.repo.find_rename(target, removal, self.cancel)?;
            Ok(Arc::new(GoneSymbol { removal: removal.clone(), renamed }))
        })
    }

    fn classify_absent(&self, mention: &Mention, removal: Option<&Removal>) -> Presence {
        let repo = &self.workspace.repo;
        let file = mention.claimed_file.as_ref().filter(|_| repo.has_full_history());
        let absent_from = file
            .and_then(|partial| repo.work_tree.unique_file(partial))
            .filter(|path| repo.work_tree.filter.is_code(path));
        Presence::Never(Absence { old_removal: removal.cloned(), absent_from })
    }

    /// Only a committed citation has a state that its number is known to count in.
    fn check_cited_line(&self, entry: Entry, index: usize) -> Result<Option<LineMove>> {
        let (mention, repo) = (&entry.mentions[index], &self.workspace.repo);
        let (Some(line), Some(past), Some(history)) =
            (&mention.line, &self.timeline, &repo.history)
        else {
            return Ok(None);
        };
        let (Some(commit), Some(file)) =
            (&past.origin(entry, index).commit, repo.work_tree.unique_file(mention.target.text()))
        else {
            return Ok(None);
        };
        let texts = history.text_at(commit.id, &file)?.zip(repo.work_tree.text(&file));
        let moved = texts.and_then(|(then, now)| find_moved_line(&then, &now, line.value));
        Ok(moved.map(|to| LineMove {
            from: line.value,
            to,
            is_committed: !repo.is_uncommitted(&file),
        }))
    }
}
