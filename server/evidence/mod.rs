//! One verdict for each mention: present, gone, never there, or undecidable. What a verdict is
//! worth saying is for the rules.

mod course;
mod done;
mod gather;
mod judge;
mod origin;
mod past;
mod presence;
mod snippets;

use std::{collections::BTreeMap, sync::Arc};

pub use course::{Course, MAX_TOUCHES, branch_of, fate};
pub use done::Done;
pub use gather::{gather, gather_stale, written_at};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    model::{Handoff, Mention, Quote, Target},
    repo::{Changed, Removal, Renamed},
    text::path::RepoPath,
    workspace::{Entry, Workspace},
};

#[derive(Clone, Debug)]
pub enum Verdict {
    Present,
    /// The file is there, and the line that is cited is elsewhere in it.
    LineMoved {
        from: usize,
        to: usize,
        is_committed: bool,
    },
    /// True when it was written, or copied from where it was, and false now.
    Stale {
        gone: Arc<Gone>,
        since_written: bool,
    },
    /// Gone, and the line does not mislead about that.
    Gone(Removal),
    /// The line says that it is there, and it is not, nor was it then.
    NeverThere(Unknown),
    Undecidable,
}

#[derive(Debug)]
pub struct Gone {
    pub removal: Removal,
    pub renamed: Option<Renamed>,
}

#[derive(Clone, Debug)]
pub struct Unknown {
    /// A removal from long before the handoff.
    pub removal: Option<Removal>,
    /// The file that the line puts it in, if that is there and history was there to be read.
    pub absent_from: Option<RepoPath>,
}

/// Why some mentions could not be decided.
#[derive(Clone, Debug)]
pub enum Doubt {
    HistoryUnreadable(String),
    PartialClone,
    /// These files and folders could not be read, each for this reason.
    UnreadableCode(Vec<(RepoPath, String)>),
    /// So many of its names are unknown that it must be about code that git does not have.
    CodeElsewhere {
        handoff: RepoPath,
        unknown: usize,
    },
    /// Nothing says when it was written.
    Undated(RepoPath),
}

/// Verdicts outlast edits: a mention gets that of the nearest one with the same target.
#[derive(Debug, Default)]
pub struct Evidence {
    handoffs: FxHashMap<RepoPath, Judged>,
    pub doubts: Vec<Doubt>,
}

#[derive(Debug, Default)]
struct Judged {
    /// With the offset of the mention.
    verdicts: FxHashMap<(RepoPath, Target), BTreeMap<usize, Verdict>>,
    /// Those of its parent's stale targets that were gone when it was written.
    gone_before: FxHashSet<Target>,
    changed: FxHashMap<Quote, Arc<Changed>>,
    course: Option<Course>,
}

impl Evidence {
    pub fn verdict(&self, handoff: &Handoff, mention: &Mention) -> &Verdict {
        let key = (mention.place.path.clone(), mention.target.clone());
        let verdicts =
            self.handoffs.get(handoff.path()).and_then(|judged| judged.verdicts.get(&key));
        let start = mention.place.span.start;
        let around = verdicts.into_iter().flat_map(|all| {
            all.range(..start).next_back().into_iter().chain(all.range(start..).next())
        });
        let nearest = around.min_by_key(|(at, _)| at.abs_diff(start));
        nearest.map_or(&Verdict::Undecidable, |(_, verdict)| verdict)
    }

    /// All that the rules can ask about these handoffs.
    pub fn complete(workspace: &Workspace, entries: &[Entry]) -> Self {
        let is_resumed = |it: &&Entry| {
            it.is_live(true)
                && !it.is_archived()
                && !it.kind.is_register()
                && (entries.len() == 1 || it.is_live(false))
        };
        let courses = || {
            entries
                .iter()
                .filter(is_resumed)
                .map(|it| (it.handoff().path(), Course::of(*it)))
                .collect::<Vec<_>>()
        };
        let (mut evidence, courses) =
            rayon::join(|| gather(workspace, entries).with_snippets(workspace, entries), courses);
        for (path, course) in courses {
            match course {
                Ok(course) => evidence.handoffs.entry(path.clone()).or_default().course = course,
                Err(error) => evidence.doubt(&error),
            }
        }
        evidence
    }

    /// Adds what a hover has no use for: the quotations of `entries`.
    pub fn with_snippets(mut self, workspace: &Workspace, entries: &[Entry]) -> Self {
        if let Err(error) = self.add_snippets(workspace, entries) {
            self.doubt(&error);
        }
        self
    }

    fn doubt(&mut self, error: &anyhow::Error) {
        if !self.is_unreadable() {
            self.doubts.push(Doubt::HistoryUnreadable(format!("{error:#}")));
        }
    }

    pub fn course(&self, handoff: &Handoff) -> Option<&Course> {
        self.handoffs.get(handoff.path())?.course.as_ref()
    }

    pub fn is_unreadable(&self) -> bool {
        self.doubts.iter().any(|doubt| matches!(doubt, Doubt::HistoryUnreadable(_)))
    }

    /// In the order of the text.
    pub fn stale<'a>(
        &'a self,
        handoff: &'a Handoff,
    ) -> impl Iterator<Item = (&'a Mention, &'a Gone)> {
        handoff.mentions.iter().filter_map(|mention| match self.verdict(handoff, mention) {
            Verdict::Stale { gone, .. } if !mention.reports_removal() => Some((mention, &**gone)),
            _ => None,
        })
    }

    /// Whether something that its parent names was already gone when `child` was written.
    pub fn was_gone_before(&self, child: &Handoff, target: &Target) -> bool {
        self.handoffs.get(child.path()).is_some_and(|judged| judged.gone_before.contains(target))
    }
}

#[cfg(test)]
mod tests;
