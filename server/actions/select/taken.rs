//! Finds the handoff that the user has taken over, which the following actions are about.

use itertools::Itertools;

use crate::{
    actions::{Action, ActionContext, claims::Claims},
    workspace::Entry,
};

/// Returns the one of `entries` that this worker took over last, unless they have moved on since.
pub fn find<'a>(ctx: &ActionContext, entries: &[Entry<'a>]) -> Option<Entry<'a>> {
    let (root, author) = (&ctx.workspace.repo.root, ctx.request.author());
    let claims = Claims::read(root);
    let here = claims.latest_in_worktree(root, entries);
    let own = here.iter().find(|(_, claim, _)| claim.is_by(author));
    // Most actions have no `--by`. But a newcomer must not be led to the work of a named worker.
    let is_newcomer = matches!(ctx.request.action(), Action::Brief | Action::TakeOver);
    let has_one_worker = here.iter().map(|(_, claim, _)| &claim.by).all_equal();
    let only = here.first().filter(|_| has_one_worker && author.is_none() && !is_newcomer);
    let (entry, _, time) = own.or(only)?;
    let modified =
        |other: &Entry| other.path().to_path(root).metadata().and_then(|it| it.modified());
    let is_later_work =
        |other: &Entry| other != entry && modified(other).is_ok_and(|it| it > *time);
    let is_replaced = |other: &Entry| other != entry && other.is_current();
    (!entries.iter().any(|it| is_later_work(it) || is_replaced(it))).then_some(*entry)
}
