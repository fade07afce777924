//! Puts the present and the past together.

use std::sync::Arc;

use anyhow::Result;
use dashmap::DashMap;
use rustc_hash::FxHashSet;

use super::{
    Doubt, Gone, Judged, Unknown, Verdict,
    past::{Past, Timing},
    presence,
};
use crate::{
    model::{Certainty, Kind, Mention, Role, Stance, Target},
    repo::{Removal, is_code, moved_line, remembered},
    workspace::{Entry, Workspace},
};

/// With this many unknown names, and more unknown than known, the code is not in this repository.
const MANY_UNKNOWN: usize = 8;

pub fn is_claim(mention: &Mention) -> bool {
    mention.certainty == Certainty::Deliberate
        && mention.stance == Stance::Asserts
        && !mention.reports_removal()
}

pub struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub lacking: FxHashSet<&'a Target>,
    pub spoken_of: FxHashSet<&'a str>,
    /// Whether some code could not be read, so that a name that was not found may be there.
    pub has_unreadable_code: bool,
    pub past: Option<Past<'a>>,
    pub gone: DashMap<Target, Arc<Gone>>,
}

/// What a handoff says of its targets anywhere in it.
struct Told<'a> {
    removed: FxHashSet<&'a Target>,
    proposed: FxHashSet<&'a Target>,
}

impl Judge<'_> {
    pub fn handoff(&self, entry: Entry) -> Result<(Judged, Vec<Doubt>)> {
        let targets = |wanted: fn(&&Mention) -> bool| {
            entry.mentions.iter().filter(wanted).map(|m| &m.target).collect()
        };
        let told = Told {
            removed: targets(|m| m.reports_removal()),
            proposed: targets(|m| m.stance == Stance::Proposes),
        };
        let verdicts = (0..entry.mentions.len()).map(|index| self.mention(entry, index, &told));
        let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
        let claimed_names = |unknown: bool| {
            let claims = entry.mentions.iter().zip(&verdicts).filter(|(mention, verdict)| {
                let is_unknown = matches!(verdict, Verdict::NeverThere(_) | Verdict::Undecidable);
                is_claim(mention)
                    && matches!(mention.target, Target::Name(_))
                    && is_unknown == unknown
            });
            claims.map(|(mention, _)| &mention.target).collect::<FxHashSet<_>>().len()
        };
        let unknown = claimed_names(true);
        let code_elsewhere = unknown >= MANY_UNKNOWN && unknown > claimed_names(false);
        // A plan is all proposals.
        let is_plan = entry.kind == Kind::Companion;

        let mut doubts = Vec::new();
        if code_elsewhere && !is_plan {
            doubts.push(Doubt::CodeElsewhere { handoff: entry.path().clone(), unknown });
        }
        let whole = self.past.as_ref().map(|past| &past.written[entry.path()].whole);
        if whole.is_some_and(|whole| whole.commit.is_none() && whole.stated.is_none())
            && !entry.mentions.is_empty()
        {
            doubts.push(Doubt::Undated(entry.path().clone()));
        }
        let mut judged = Judged::default();
        for (mention, verdict) in entry.mentions.iter().zip(verdicts) {
            let verdict = match verdict {
                Verdict::NeverThere(unknown)
                    if is_plan || code_elsewhere && unknown.absent_from.is_none() =>
                {
                    Verdict::Undecidable
                }
                verdict => verdict,
            };
            let key = (mention.place.path.clone(), mention.target.clone());
            judged.verdicts.entry(key).or_default().insert(mention.place.span.start, verdict);
        }
        Ok((judged, doubts))
    }

    fn mention(&self, entry: Entry, index: usize, told: &Told) -> Result<Verdict> {
        let mention = &entry.mentions[index];
        let target = &mention.target;
        if !self.lacking.contains(target) {
            return Ok(self.cited_line(entry, index)?.unwrap_or(Verdict::Present));
        }
        let removal = self.past.as_ref().and_then(|past| past.removal(target));
        if presence::is_there_otherwise(self.workspace, &entry, target, removal) {
            return Ok(Verdict::Present);
        }
        // A commit that removed a name is evidence. Not finding it in part of the code is none.
        let may_be_in_unread_code = self.has_unreadable_code
            && matches!(target, Target::Name(_))
            && removal.is_none_or(|removal| removal.commit.is_none());
        if may_be_in_unread_code || presence::is_out_of_sight(self.workspace, target, removal) {
            return Ok(Verdict::Undecidable);
        }
        let misleads = is_claim(mention) && !mention.near_removal && !told.removed.contains(target);
        let (Some(past), Some(removal)) = (&self.past, removal) else {
            let explained =
                self.spoken_of.contains(target.text()) || told.proposed.contains(target);
            return Ok(if misleads && !explained {
                self.never_there(mention, None)
            } else {
                Verdict::Undecidable
            });
        };
        if mention.reports_removal() {
            return Ok(Verdict::Gone(removal.clone()));
        }
        let tells_history = mention.role == Role::History;
        let author_knew = mention.near_removal || tells_history && told.removed.contains(target);
        Ok(match past.timing(entry, index, removal)? {
            Timing::Later => {
                Verdict::Stale { gone: self.gone(target, removal)?, since_written: true }
            }
            Timing::AlreadyGone if !author_knew => {
                let gone = self.gone(target, removal)?;
                let line = entry.document(&mention.place).line_near(&mention.place.span);
                // A line with both names is about the change.
                match gone.renamed.as_ref().is_some_and(|renamed| renamed.is_named_in(line)) {
                    true => Verdict::Gone(removal.clone()),
                    false => Verdict::Stale { gone, since_written: false },
                }
            }
            Timing::LongBefore if misleads && !tells_history => {
                self.never_there(mention, Some(removal))
            }
            _ => Verdict::Gone(removal.clone()),
        })
    }

    fn gone(&self, target: &Target, removal: &Removal) -> Result<Arc<Gone>> {
        remembered(&self.gone, target.clone(), || {
            let renamed = self.workspace.repo.renamed(target, removal)?;
            Ok(Arc::new(Gone { removal: removal.clone(), renamed }))
        })
    }

    fn never_there(&self, mention: &Mention, removal: Option<&Removal>) -> Verdict {
        let repo = &self.workspace.repo;
        let file = mention.said_to_be_in.as_ref().filter(|_| repo.has_whole_history());
        let absent_from =
            file.and_then(|partial| repo.work_tree.only_file(partial)).filter(is_code);
        Verdict::NeverThere(Unknown { removal: removal.cloned(), absent_from })
    }

    /// Only a committed citation has a state that its number is known to count in.
    fn cited_line(&self, entry: Entry, index: usize) -> Result<Option<Verdict>> {
        let (mention, repo) = (&entry.mentions[index], &self.workspace.repo);
        let (Some(line), Some(past), Some(history)) = (&mention.line, &self.past, &repo.history)
        else {
            return Ok(None);
        };
        let (Some(commit), Some(file)) =
            (&past.origin(entry, index).commit, repo.work_tree.only_file(mention.target.text()))
        else {
            return Ok(None);
        };
        let texts = history.text_at(commit.id, &file)?.zip(repo.work_tree.text(&file));
        let moved = texts.and_then(|(then, now)| moved_line(&then, &now, line.value));
        Ok(moved.map(|to| Verdict::LineMoved {
            from: line.value,
            to,
            is_committed: !repo.is_uncommitted(&file),
        }))
    }
}
