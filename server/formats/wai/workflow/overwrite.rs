//! Limits the damage from `wai close`, which writes an empty template over `DATE-session-end.md`
//! and points `.pending-resume` at it.

use super::project::Project;
use crate::{
    actions::ActionContext,
    model::{Handoff, Role, SectionContent},
    parse,
    workspace::Entry,
};

/// How many commits of a handoff to search for prose, as the latest may hold the empty template.
const MAX_VERSIONS: usize = 3;

/// Returns whether a person has written in the handoff. Generated sections do not count.
pub fn has_prose(handoff: &Handoff) -> bool {
    let template = &super::TEMPLATE.sections;
    let roles = template.iter().map(|spec| spec.role).filter(|role| *role != Role::Computed);
    let mut sections = roles.flat_map(|role| handoff.outer_sections(role));
    sections.any(|section| section.content == SectionContent::Written)
}

/// Returns the handoff to resume when `.pending-resume` points to `named`. If `named` is an empty
/// template, returns the latest handoff with prose that sorts after it. The template sorts first in
/// its day because its name has no number, although `wai close` wrote it later.
pub fn resume_target(named: Entry) -> Entry {
    if !named.is_draft() || has_prose(&named) {
        return named;
    }
    let handoffs = Project::containing(named).handoffs();
    let mut later = handoffs.into_iter().rev().take_while(|other| *other != named);
    later.find(|other| has_prose(other)).unwrap_or(named)
}

/// Warns if today's `wai close` would destroy prose that exists nowhere else.
pub fn warn_if_at_risk(ctx: &ActionContext, project: &Project) {
    let workspace = ctx.workspace;
    let path = project.path(&format!("handoffs/{}-session-end.md", ctx.now.date()));
    let Some(handoff) = workspace.entry_for(&path).filter(|it| has_prose(it)) else {
        return;
    };
    let text = &handoff.main_document().text;
    let is_committed = !handoff.is_uncommitted()
        && workspace.repo.file_log(&path, text).is_ok_and(|log| !log.is_empty());
    let is_copy = |other: &Entry| *other != handoff && other.main_document().text == *text;
    if !is_committed && !project.handoffs().iter().any(is_copy) {
        let copy = format!("{}_1.md", path.file_stem());
        ctx.note(format!(
            "`wai close` would overwrite {path} today; commit it, or copy it to {copy}"
        ));
    }
}

/// Says where to find the prose if an empty template has replaced a committed handoff.
pub fn warn_if_overwritten(ctx: &ActionContext, handoff: Entry) {
    if has_prose(&handoff) {
        return;
    }
    let (repo, path) = (&ctx.workspace.repo, handoff.path());
    let log = repo.file_log(path, &handoff.main_document().text).unwrap_or_default();
    let written = log.iter().take(MAX_VERSIONS).find(|revision| {
        let text = repo.history.as_ref().and_then(|history| history.revision_text(revision).ok());
        // Git's rename detection may lead to a different, older handoff, so compare the dates.
        text.map(|text| parse::parse_version(&handoff, text))
            .is_some_and(|version| version.date == handoff.date && has_prose(&version))
    });
    if let Some(id) = written.map(|revision| revision.commit.short_id()) {
        ctx.note(format!(
            "an empty template has replaced {path}; the earlier text is in commit {id}"
        ));
    }
}
