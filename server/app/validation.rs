//! Rejects a plan that would do damage, before any of it is written.

use anyhow::{Context, Result, bail};
use itertools::chain;

use crate::{
    actions::{Effect, Plan},
    edit::Change,
    text::limits,
    workspace::{Entry, Workspace},
};

/// Fails if `plan` would write outside the repository, write an unreadable handoff, or lose text.
pub fn validate(workspace: &Workspace, plan: &Plan) -> Result<()> {
    for change in &plan.changes {
        let path = change.path();
        change.check_paths(&workspace.repo.root)?;
        if plan.handoff.as_ref() == Some(path)
            && let Some(text) = change.new_text()
        {
            limits::check_handoff(text)
                .with_context(|| format!("{path} would be unreadable, so nothing was written"))?;
        }
    }
    require_lossless(workspace, plan)
}

/// Fails if `plan` would copy a handoff's undecodable bytes as replacement characters.
fn require_lossless(workspace: &Workspace, plan: &Plan) -> Result<()> {
    let is_garbled = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    let is_garbled_commit =
        |effect: &Effect| matches!(effect, Effect::Commit { message, .. } if is_garbled(message));
    let writes_garbled = plan.changes.iter().filter_map(Change::new_text).any(is_garbled)
        || plan.effects.iter().any(is_garbled_commit);
    let source = plan.source.as_ref().and_then(|path| workspace.entry_for(path));
    let mut handoffs = chain(source, workspace.all_entries());
    if writes_garbled && let Some(path) = handoffs.find_map(Entry::undecodable_file) {
        bail!("{path} is not in UTF-8, so some of its characters would be lost; save it as UTF-8");
    }
    Ok(())
}
