//! Which quotations were true when they were written, and are not now.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Evidence, origin::Versions, timeline::is_removed_after};
use crate::{
    code::Quote,
    model::{Certainty, Handoff, MentionIntent, Role, Snippet},
    repo::{CancelToken, QuoteChange, QuoteQuery},
    workspace::{Entry, Workspace},
};

fn is_claim(snippet: &Snippet) -> bool {
    snippet.mention.intent == MentionIntent::Existing && !snippet.mention.reports_removal()
}

impl Evidence {
    pub(super) fn add_snippets(
        &mut self,
        workspace: &Workspace,
        entries: &[Entry],
        cancel: &CancelToken,
    ) -> Result<()> {
        let Some(history) = &workspace.repo.history else { return Ok(()) };
        let (mut claims, mut asked) = (Vec::new(), Vec::new());
        for entry in entries
            .iter()
            .map(|entry| entry.handoff())
            .filter(|it| it.snippets.iter().any(is_claim))
        {
            // A word that is gone is the greater news, and has a finding of its own.
            let stale: Vec<_> =
                self.stale_mentions(entry).map(|(mention, _)| &mention.location).collect();
            let is_own = |it: &&Snippet| {
                is_claim(it) && !stale.iter().any(|location| it.mention.location.contains(location))
            };
            let own: Vec<_> = entry.snippets.iter().filter(is_own).collect();
            let origins = Versions::load(entry, &workspace.repo, history)?
                .mention_origins(own.iter().map(|it| &it.mention).enumerate())?;
            for (index, origin) in origins {
                let (snippet, start) = (own[index], asked.len());
                let text = entry.text(&snippet.mention.location);
                let mut seen = FxHashSet::default();
                let states = [origin.base_commit()]
                    .into_iter()
                    .chain(origin.declared_commit)
                    .filter(|it| seen.insert(*it));
                asked.extend(states.map(|base| QuoteQuery { base, quote: &snippet.quote, text }));
                claims.push((entry, snippet, origin, start..asked.len()));
            }
        }
        let answers = workspace.repo.changed_quotes(&asked, cancel)?;
        for (handoff, snippet, origin, own) in claims {
            let Some(changed) = answers[own].iter().flatten().next() else { continue };
            let mention = &snippet.mention;
            // In the session that changes a thing, its old form is often quoted on purpose.
            let may_be_meant = mention.near_removal
                || mention.certainty == Certainty::Incidental
                || mention.role == Role::History
                || snippet.block_start.is_some()
                || matches!(snippet.quote, Quote::Line { .. });
            if !may_be_meant || is_removed_after(history, &changed.removal, &origin)? {
                let judged = self.handoffs.entry(handoff.path().clone()).or_default();
                judged.changed_quotes.insert(snippet.quote.clone(), changed.clone());
            }
        }
        Ok(())
    }

    /// In the order of the text, and one for each place or code block.
    pub fn changed_snippets<'a>(
        &'a self,
        handoff: &'a Handoff,
    ) -> Vec<(&'a Snippet, &'a Arc<QuoteChange>)> {
        let Some(judged) = self.handoffs.get(handoff.path()) else { return Vec::new() };
        let all = handoff
            .snippets
            .iter()
            .filter(|it| is_claim(it))
            .filter_map(|it| Some((it, judged.changed_quotes.get(&it.quote)?)));
        let mut all: Vec<_> = all.collect();
        all.dedup_by(|(later, _), (first, _)| {
            let is_line = matches!(later.quote, Quote::Line { .. })
                && later.block_start.is_some()
                && later.block_start == first.block_start;
            is_line || first.mention.location.contains(&later.mention.location)
        });
        all
    }
}
