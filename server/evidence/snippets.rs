//! Finds the quoted code that matched the repository when it was written, and no longer does.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;

use super::{Evidence, find_nearest, mention_age::MatchBy, origin::Versions};
use crate::{
    code::Quote,
    model::{Certainty, Handoff, MentionIntent, Role, Snippet},
    repo::{CancelToken, QuoteChange, QuoteQuery, Repo},
    text::path::RepoPath,
    workspace::Entry,
};

/// Returns the snippets that the handoff presents as existing code, not as removed or proposed.
fn claims(handoff: &Handoff) -> impl Iterator<Item = &Snippet> {
    let snippets = handoff.snippets().iter().filter(|snippet| !snippet.mention.reports_removal());
    snippets.filter(|snippet| snippet.mention.intent == MentionIntent::Existing)
}

/// Searches for the code that these handoffs quote, and adds the changes to `evidence`.
pub fn add_changes(
    evidence: &mut Evidence,
    repo: &Repo,
    entries: &[Entry],
    cancel: &CancelToken,
) -> Result<()> {
    let Some(history) = &repo.history else { return Ok(()) };
    // Each check holds a snippet, its origin and the range of its queries.
    let (mut checks, mut queries) = (Vec::new(), Vec::new());
    for handoff in entries.iter().filter(|entry| claims(entry).next().is_some()) {
        // A removed name matters more than changed code around it, and gets its own finding.
        let stale = evidence.stale_mentions(handoff).map(|(it, _)| &it.location).collect_vec();
        let mut snippets = claims(handoff).collect_vec();
        snippets.retain(|it| !stale.iter().any(|name| it.mention.location.contains(name)));
        let mentions = snippets.iter().map(|snippet| &snippet.mention).enumerate();
        let versions = Versions::load(handoff, repo, history)?;
        for (index, origin) in versions.trace(mentions, MatchBy::Text)? {
            let (snippet, start) = (snippets[index], queries.len());
            let text = handoff.text(&snippet.mention.location);
            let bases = chain([origin.base_commit()], origin.declared_commit).dedup();
            queries.extend(bases.map(|base| QuoteQuery { base, quote: &snippet.quote, text }));
            checks.push((handoff, snippet, origin, start..queries.len()));
        }
    }
    let changes = repo.changed_quotes(&queries, cancel)?;
    // A change that one snippet reveals also applies to a later copy of that snippet.
    let mut by_quote = FxHashMap::default();
    for (handoff, snippet, _, range) in &checks {
        let change = changes[range.clone()].iter().flatten().next();
        by_quote.extend(change.map(|change| ((handoff.path(), &snippet.quote), change)));
    }
    for (handoff, snippet, origin, range) in checks {
        let own = changes[range].iter().flatten().next();
        let Some(change) = own.or(by_quote.get(&(handoff.path(), &snippet.quote)).copied()) else {
            continue;
        };
        let is_stale = !may_quote_old_code(snippet) || origin.precedes(&change.removal, history)?;
        let by_offset = evidence.for_handoff(handoff).snippets.entry(key(snippet)).or_default();
        by_offset.insert(snippet.mention.location.span.start, is_stale.then(|| change.clone()));
    }
    Ok(())
}

fn key(snippet: &Snippet) -> (RepoPath, Quote) {
    (snippet.mention.location.path.clone(), snippet.quote.clone())
}

/// Returns whether the session that changed the code may have quoted the old version on purpose.
fn may_quote_old_code(Snippet { mention, quote, block_start }: &Snippet) -> bool {
    mention.near_removal
        || mention.certainty == Certainty::Incidental
        || mention.role == Role::History
        || block_start.is_some()
        || matches!(quote, Quote::Line { .. })
}

impl Evidence {
    /// Returns the changed snippets in the order of the text. If several overlap, or are single
    /// quoted lines from the same code block, only the first is returned.
    pub fn changed_snippets<'a>(
        &'a self,
        handoff: &'a Handoff,
    ) -> Vec<(&'a Snippet, &'a Arc<QuoteChange>)> {
        let Some(own) = self.handoffs.get(handoff.path()) else { return Vec::new() };
        let changed = claims(handoff).filter_map(|snippet| {
            let change = find_nearest(own.snippets.get(&key(snippet))?, &snippet.mention)?;
            Some((snippet, change.as_ref()?))
        });
        let distinct = changed.dedup_by(|(first, _), (later, _)| {
            let is_same_block =
                later.block_start.is_some() && later.block_start == first.block_start;
            (is_same_block && matches!(later.quote, Quote::Line { .. }))
                || first.mention.location.contains(&later.mention.location)
        });
        distinct.collect()
    }
}
