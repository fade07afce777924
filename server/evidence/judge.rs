//! Puts the present and the past together.

use std::sync::Arc;

use anyhow::Result;
use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    Doubt, Evidence, Gone, Judged, Unknown, Verdict,
    past::{Past, Timing},
    presence,
};
use crate::{
    model::{Certainty, Kind, Mention, Role, Stance, Target},
    repo::{Removal, is_code, moved_line},
    workspace::{Entry, Workspace},
};

/// With this many unknown names, and more unknown than known, the code is not in this repository.
const MANY_UNKNOWN: usize = 8;

/// The evidence on these handoffs and on their parents.
pub fn gather(workspace: &Workspace, entries: &[Entry]) -> Evidence {
    let mut seen = FxHashSet::default();
    let with_parents =
        entries.iter().copied().chain(entries.iter().filter_map(|entry| entry.parent()));
    let entries: Vec<_> =
        with_parents.filter(|entry| seen.insert(entry.handoff().path())).collect();
    try_gather(workspace, &entries).unwrap_or_else(|error| Evidence {
        doubts: vec![Doubt::HistoryUnreadable(format!("{error:#}"))],
        ..Evidence::default()
    })
}

fn try_gather(workspace: &Workspace, entries: &[Entry]) -> Result<Evidence> {
    let lacking = presence::lacking(workspace, entries)?;
    let history = workspace.repo.history.as_deref();
    let past =
        history.map(|history| Past::read(workspace, history, entries, &lacking)).transpose()?;
    let judge = Judge {
        workspace,
        spoken_of: spoken_of(workspace, entries, &lacking)?,
        lacking,
        past,
        gone: DashMap::new(),
    };
    let all: Vec<_> =
        entries.par_iter().map(|entry| judge.handoff(*entry)).collect::<Result<_>>()?;

    let mut evidence = Evidence::default();
    evidence
        .doubts
        .extend(history.filter(|history| history.is_partial()).map(|_| Doubt::PartialClone));
    for (entry, (judged, doubts)) in entries.iter().zip(all) {
        evidence.handoffs.insert(entry.path().clone(), judged);
        evidence.doubts.extend(doubts);
    }
    for entry in entries {
        let (Some(past), Some(parent)) = (&judge.past, entry.parent()) else { continue };
        let mut gone_before = Vec::new();
        for (mention, gone) in evidence.stale(&parent) {
            if !past.came_later(&gone.removal, &past.written[entry.path()].whole)? {
                gone_before.push(mention.target.clone());
            }
        }
        evidence.handoffs.entry(entry.path().clone()).or_default().gone_before = gone_before;
    }
    Ok(evidence)
}

fn is_claim(mention: &Mention) -> bool {
    mention.certainty == Certainty::Deliberate
        && mention.stance == Stance::Asserts
        && !mention.reports_removal()
}

/// The lacking names that a comment or a document has. They are real, and belong to something
/// outside. Without history they may as well be dead, so then none counts.
fn spoken_of<'a>(
    workspace: &Workspace,
    entries: &[Entry<'a>],
    lacking: &FxHashSet<&Target>,
) -> Result<FxHashSet<&'a str>> {
    let mentions = entries.iter().flat_map(|entry| &entry.handoff().mentions);
    let doubtful = mentions.filter(|m| {
        is_claim(m) && matches!(m.target, Target::Name(_)) && lacking.contains(&m.target)
    });
    let mut names: FxHashSet<_> =
        doubtful.filter(|_| workspace.repo.gap.is_none()).map(|m| m.target.text()).collect();
    let sought: Vec<_> = names.iter().copied().collect();
    for name in workspace
        .repo
        .work_tree
        .never_spoken_of(&sought, &|path| workspace.owner(path).is_some())?
    {
        names.remove(name);
    }
    Ok(names)
}

struct Judge<'a> {
    workspace: &'a Workspace,
    lacking: FxHashSet<&'a Target>,
    spoken_of: FxHashSet<&'a str>,
    past: Option<Past<'a>>,
    gone: DashMap<Target, Arc<Gone>>,
}

impl Judge<'_> {
    fn handoff(&self, entry: Entry) -> Result<(Judged, Vec<Doubt>)> {
        let verdicts = (0..entry.mentions.len()).map(|index| self.mention(entry, index));
        let mut verdicts = verdicts.collect::<Result<Vec<_>>>()?;
        let claimed_names = |wanted: fn(&Verdict) -> bool| {
            let judged = entry.mentions.iter().zip(&verdicts);
            let claims = judged.filter(|(m, verdict)| {
                is_claim(m) && matches!(m.target, Target::Name(_)) && wanted(verdict)
            });
            claims.map(|(mention, _)| &mention.target).collect::<FxHashSet<_>>().len()
        };
        let unknown = claimed_names(|verdict| {
            matches!(verdict, Verdict::NeverThere(_) | Verdict::Undecidable)
        });
        let known = claimed_names(|verdict| {
            !matches!(verdict, Verdict::NeverThere(_) | Verdict::Undecidable)
        });
        let code_elsewhere = unknown >= MANY_UNKNOWN && unknown > known;

        let mut doubts = Vec::new();
        if code_elsewhere && entry.kind != Kind::Companion {
            doubts.push(Doubt::CodeElsewhere { handoff: entry.path().clone(), unknown });
        }
        let whole = self.past.as_ref().map(|past| &past.written[entry.path()].whole);
        if whole.is_some_and(|whole| whole.commit.is_none() && whole.stated.is_none())
            && !entry.mentions.is_empty()
        {
            doubts.push(Doubt::Undated(entry.path().clone()));
        }
        let mut judged = Judged::default();
        for (mention, verdict) in entry.mentions.iter().zip(&mut verdicts) {
            match verdict {
                // A plan is all proposals.
                Verdict::NeverThere(_) if code_elsewhere || entry.kind == Kind::Companion => {
                    *verdict = Verdict::Undecidable
                }
                Verdict::NeverThere(unknown) => {
                    unknown.near_match = self.workspace.repo.work_tree.near_match(&mention.target)
                }
                _ => {}
            }
            let key = (mention.place.path.clone(), mention.target.clone());
            judged
                .verdicts
                .entry(key)
                .or_default()
                .push((mention.place.span.start, verdict.clone()));
        }
        Ok((judged, doubts))
    }

    fn mention(&self, entry: Entry, index: usize) -> Result<Verdict> {
        let mention = &entry.mentions[index];
        let target = &mention.target;
        if !self.lacking.contains(target) {
            return Ok(self.cited_line(entry, index)?.unwrap_or(Verdict::Present));
        }
        let removal = self.past.as_ref().and_then(|past| past.removal(target));
        if presence::is_there_otherwise(self.workspace, &entry, target, removal) {
            return Ok(Verdict::Present);
        }
        if presence::is_out_of_sight(self.workspace, target, removal) {
            return Ok(Verdict::Undecidable);
        }
        let told_of_removal = || {
            entry.mentions.iter().any(|other| other.target == *target && other.reports_removal())
        };
        let (Some(past), Some(removal)) = (&self.past, removal) else {
            let explained = mention.near_removal
                || self.spoken_of.contains(target.text())
                || self.is_proposed(entry, target);
            let misleads = is_claim(mention) && !explained && !told_of_removal();
            return Ok(if misleads {
                self.never_there(mention, None)
            } else {
                Verdict::Undecidable
            });
        };
        if mention.reports_removal() {
            return Ok(Verdict::Gone(removal.clone()));
        }
        let tells_history = mention.role == Role::History;
        let author_knew = || mention.near_removal || tells_history && told_of_removal();
        Ok(match past.timing(entry, index, removal)? {
            Timing::Later => self.stale(target, removal)?,
            Timing::AlreadyGone if !author_knew() => self.stale(target, removal)?,
            Timing::LongBefore
                if is_claim(mention)
                    && !mention.near_removal
                    && !tells_history
                    && !told_of_removal() =>
            {
                self.never_there(mention, Some(removal))
            }
            _ => Verdict::Gone(removal.clone()),
        })
    }

    fn is_proposed(&self, entry: Entry, target: &Target) -> bool {
        entry
            .mentions
            .iter()
            .any(|other| other.target == *target && other.stance == Stance::Proposes)
    }

    fn stale(&self, target: &Target, removal: &Removal) -> Result<Verdict> {
        if let Some(gone) = self.gone.get(target).map(|gone| gone.clone()) {
            return Ok(Verdict::Stale(gone));
        }
        let gone = Arc::new(Gone {
            removal: removal.clone(),
            renamed: self.workspace.repo.renamed(target, removal)?,
        });
        self.gone.insert(target.clone(), gone.clone());
        Ok(Verdict::Stale(gone))
    }

    fn never_there(&self, mention: &Mention, removal: Option<&Removal>) -> Verdict {
        let file =
            mention.said_to_be_in.as_ref().filter(|_| self.workspace.repo.has_whole_history());
        let absent_from = file
            .and_then(|partial| self.workspace.repo.work_tree.only_file(partial))
            .filter(is_code);
        Verdict::NeverThere(Unknown { near_match: None, removal: removal.cloned(), absent_from })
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
        Ok(moved.map(|to| Verdict::LineMoved { from: line.value, to }))
    }
}
