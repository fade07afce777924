//! Keeps text that could not be decoded from being written on, garbled.

use anyhow::{Result, bail};

use crate::{
    actions::{Effect, Plan},
    edit::Change,
    workspace::Workspace,
};

/// Refuses a plan that would copy a handoff's undecodable bytes as replacement characters.
pub fn require_lossless(workspace: &Workspace, plan: &Plan) -> Result<()> {
    let is_garbled = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    let writes_garbled = plan.changes.iter().filter_map(Change::new_text).any(is_garbled)
        || plan
            .effects
            .iter()
            .any(|it| matches!(it, Effect::Commit { message, .. } if is_garbled(message)));
    if !writes_garbled {
        return Ok(());
    }
    let source = plan.source.as_ref().and_then(|path| workspace.entry_for(path));
    let mut handoffs = source.into_iter().chain(workspace.all_entries());
    match handoffs.find_map(|handoff| handoff.undecodable_file()) {
        Some(path) => bail!(
            "{path} is not in UTF-8, so some of its characters would be lost; save it as UTF-8"
        ),
        None => Ok(()),
    }
}
