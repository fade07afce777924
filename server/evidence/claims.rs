//! Checks single statements against the code: work that is listed as finished, and search results.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::work_tree;
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Certainty, Mention, MentionIntent},
    repo::{CancelToken, Removal, Repo},
    text::{path::RepoPath, regex},
    workspace::Entry,
};

/// Returns the names and files that the handoff's lists of finished work have, but the code lacks.
pub fn find_unfounded_claims<'a>(
    handoff: Entry<'a>,
    cancel: &CancelToken,
) -> Result<Vec<&'a SymbolRef>> {
    let claimed =
        handoff.handoff().mentions().iter().filter(|mention| is_claimed(handoff, mention));
    let targets = claimed.map(|mention| &mention.target).unique().collect_vec();
    let tree = &handoff.workspace.repo.work_tree;
    let missing = work_tree::find_unlisted(tree, targets.iter().copied().collect(), cancel)?;
    let is_absent = |target: &&SymbolRef| match target {
        SymbolRef::Name(name) => tree.modules_named(name).next().is_none(),
        // A path that leaves the repository cannot be checked.
        SymbolRef::Path(path) => RepoPath::default().join(path).is_some_and(|it| !tree.exists(&it)),
    };
    Ok(targets.into_iter().filter(|target| missing.contains(target)).filter(is_absent).collect())
}

fn is_claimed(handoff: Entry, mention: &Mention) -> bool {
    let is_code = mention.certainty == Certainty::Explicit
        || matches!(mention.target, SymbolRef::Path(_))
        || mention.target.text().contains('_');
    let is_listed = handoff.finished_work.iter().any(|list| list.contains(&mention.location));
    // A finished step keeps its title, such as "Add `x`", which reads as a proposal.
    let is_title = || {
        let before = handoff.document(&mention.location).line_prefix(mention.location.span.start);
        regex!(r#"(?i)"(?:add|create|implement|write) [^".,;:(]*$"#).is_match(before)
    };
    let is_done = match mention.intent {
        MentionIntent::Proposed => is_listed && is_title(),
        intent => is_listed && intent == MentionIntent::Existing,
    };
    is_code && is_done && !mention.near_removal
}

/// Returns the removal of each of these names and paths that the repository had and has no longer.
/// Each comes with a commit at which it was mentioned, if that is known.
pub fn find_removed(
    repo: &Repo,
    mentioned: &[(Option<CommitId>, &SymbolRef)],
) -> Result<FxHashMap<SymbolRef, Removal>> {
    let cancel = &CancelToken::default();
    let mut missing = work_tree::find_unlisted(
        &repo.work_tree,
        mentioned.iter().map(|(_, it)| *it).collect(),
        cancel,
    )?;
    missing.retain(|it| {
        it.is_name()
            || RepoPath::default().join(it.text()).is_some_and(|path| !repo.work_tree.exists(&path))
    });
    let mut removed =
        repo.recent_removals(&missing.iter().copied().collect_vec(), usize::MAX, cancel)?;
    let older =
        mentioned.iter().filter(|(_, it)| missing.contains(it) && !removed.contains_key(it));
    let older = older.filter_map(|(commit, it)| Some(((*commit)?, *it))).collect_vec();
    if let Some(history) = &repo.history {
        let found = older.iter().zip(history.removals_since(&older, cancel)?);
        removed
            .extend(found.filter_map(|((_, target), removal)| Some(((*target).clone(), removal?))));
    }
    Ok(removed)
}
