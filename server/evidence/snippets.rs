//! Which quotations were true when they were written, and are not now.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Evidence, origin::Versions, past::came_later};
use crate::{
    model::{Certainty, Handoff, Quote, Role, Snippet, Stance},
    repo::{Asked, Changed},
    workspace::{Entry, Workspace},
};

fn is_claim(snippet: &Snippet) -> bool {
    snippet.mention.stance == Stance::Asserts && !snippet.mention.reports_removal()
}

impl Evidence {
    pub(super) fn add_snippets(&mut self, workspace: &Workspace, entries: &[Entry]) -> Result<()> {
        let Some(history) = &workspace.repo.history else { return Ok(()) };
        let (mut claims, mut asked) = (Vec::new(), Vec::new());
        for entry in entries
            .iter()
            .map(|entry| entry.handoff())
            .filter(|it| it.snippets.iter().any(is_claim))
        {
            // A word that is gone is the greater news, and has a finding of its own.
            let stale: Vec<_> = self.stale(entry).map(|(mention, _)| &mention.place).collect();
            let is_own = |it: &&Snippet| {
                is_claim(it) && !stale.iter().any(|place| it.mention.place.contains(place))
            };
            let own: Vec<_> = entry.snippets.iter().filter(is_own).collect();
            let origins = Versions::of(entry, &workspace.repo, history)?
                .origins(own.iter().map(|it| &it.mention).enumerate())?;
            for (index, origin) in origins {
                let (snippet, start) = (own[index], asked.len());
                let text = entry.text(&snippet.mention.place);
                let mut seen = FxHashSet::default();
                let states =
                    [origin.then()].into_iter().chain(origin.stated).filter(|it| seen.insert(*it));
                asked.extend(states.map(|base| Asked { base, quote: &snippet.quote, text }));
                claims.push((entry, snippet, origin, start..asked.len()));
            }
        }
        let answers = workspace.repo.changed_quotes(&asked)?;
        for (handoff, snippet, origin, own) in claims {
            let Some(changed) = answers[own].iter().flatten().next() else { continue };
            let mention = &snippet.mention;
            // In the session that changes a thing, its old form is often quoted on purpose.
            let may_be_meant = mention.near_removal
                || mention.certainty == Certainty::Incidental
                || mention.role == Role::History
                || snippet.block.is_some()
                || matches!(snippet.quote, Quote::Line { .. });
            if !may_be_meant || came_later(history, &changed.removal, &origin)? {
                let judged = self.handoffs.entry(handoff.path().clone()).or_default();
                judged.changed.insert(snippet.quote.clone(), changed.clone());
            }
        }
        Ok(())
    }

    /// In the order of the text, and one for each place or code block.
    pub fn changed<'a>(&'a self, handoff: &'a Handoff) -> Vec<(&'a Snippet, &'a Arc<Changed>)> {
        let Some(judged) = self.handoffs.get(handoff.path()) else { return Vec::new() };
        let all = handoff
            .snippets
            .iter()
            .filter(|it| is_claim(it))
            .filter_map(|it| Some((it, judged.changed.get(&it.quote)?)));
        let mut all: Vec<_> = all.collect();
        all.dedup_by(|(later, _), (first, _)| {
            let is_line = matches!(later.quote, Quote::Line { .. })
                && later.block.is_some()
                && later.block == first.block;
            is_line || first.mention.place.contains(&later.mention.place)
        });
        all
    }
}
