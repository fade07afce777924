//! Plans the first or the next handoff of a chain. `render` produces its text.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{
    lineage::{DEFAULT_TITLE, Lineage},
    render::Renderer,
};
use crate::{
    actions::{
        ActionContext, Effect, Plan, PlanResult, file_names, prose::Prose,
        session_changes::SessionChanges,
    },
    edit::Change,
    formats::chain::{
        Chain,
        template::{STATUSES, TEMPLATE},
    },
    model::{ChainLink, Document, Reader},
    parse::roles::title_key,
    sources::beads::Bead,
    text::{
        markup::one_line,
        phrase::{join_list, pluralize},
        regex,
    },
    workspace::Entry,
};

pub fn write_handoff(
    ctx: &ActionContext,
    parent: Option<Entry>,
    status: Option<&str>,
) -> PlanResult {
    let prose = Prose::parse(ctx, &TEMPLATE, &["title", "status", "tag", "next_action", "verify"])?;
    let lineage = &Lineage::resolve(ctx, parent, ctx.request.tag().or(prose.field("tag")))?;
    let (parent, tag, seq) = (lineage.parent, lineage.tag(), lineage.seq());
    let prose = &prose.with_session(ctx, parent.map(Entry::handoff))?;
    let status = parse_status(status.or(prose.field("status")).unwrap_or("IN PROGRESS"))?;
    let parent_title = parent.and_then(|parent| Some(clean_title(&parent.title.as_ref()?.value)));
    let title = prose
        .title(ctx)
        .or(parent_title)
        .or(prose.notes.title.clone())
        .unwrap_or(DEFAULT_TITLE.to_owned());
    let path = lineage.new_path(ctx, &title);

    let beads = &active_beads(ctx, &lineage.tags);
    let session = &SessionChanges::for_new_handoff(ctx, parent)?;
    let text = Renderer { ctx, lineage, prose, session, beads }.render(&title, &status, &path);

    let handoff = Chain.read(vec![Arc::new(Document::new(path.clone(), text.clone()))]);
    let next = handoff.open_steps().next();
    let next = next.map_or("not written yet", |step| &step.title);
    let origin = match parent {
        Some(parent) => format!("continues {}", parent.path().file_name()),
        None => "a new chain".to_owned(),
    };
    let length = pluralize(text.lines().count(), "line");
    let name = if tag.starts_with(ChainLink::STANDALONE_PREFIX) {
        String::new()
    } else {
        format!("{tag} ")
    };
    let report =
        format!("Wrote {path} ({length})\nChain: {name}seq {seq}, {origin}\nNext action: {next}");

    let mut plan = Plan::new(&path, report);
    plan.changes.push(Change::Create { path: path.clone(), text });
    plan.next_hint =
        Some("Ready to close this session? `handoff close` commits it and prints the next prompt.");
    plan.source = parent.map(|parent| parent.path().clone());
    if ctx.beads().is_available {
        for bead in beads {
            let note = format!("Handoff written. See {path}");
            plan.effects.push(Effect::BeadNote { id: bead.id.clone(), note });
        }
        let key = format!("handoff-{}", file_names::slugify(&tag, 12).unwrap_or_default());
        let text = format!(
            "Handoff written to {path}. Chain: {tag} seq {seq}. Status: {status}. Next: {next}"
        );
        plan.effects.push(Effect::BeadMemory { key, text });
    }
    Ok(plan)
}

/// Returns this chain's beads issues in progress or, if there are none, all issues in progress.
fn active_beads<'a>(ctx: &'a ActionContext, tags: &[String]) -> Vec<&'a Bead> {
    let tracker = ctx.beads();
    let is_tagged = |bead: &Bead| tags.contains(&bead.id);
    let is_own = |bead: &&Bead| is_tagged(bead) || tracker.find_epic(bead).is_some_and(is_tagged);
    let (own, others): (Vec<_>, Vec<_>) = tracker.in_progress().partition(is_own);
    if own.is_empty() { others } else { own }
}

/// Returns the status as the template spells it. A status followed by a remark is kept as given.
pub fn parse_status(given: &str) -> Result<String> {
    let given = one_line(given);
    let key = title_key(&given);
    let key = if matches!(key.as_str(), "done" | "complete") { "completed" } else { &key };
    if let Some(status) = STATUSES.into_iter().find(|status| title_key(status) == key) {
        return Ok(status.to_owned());
    }
    let has_remark = STATUSES.iter().any(|status| key.starts_with(&(title_key(status) + " ")));
    let expected = join_list(STATUSES, "or");
    ensure!(has_remark, "`{given}` is not a valid status for a chain handoff; choose {expected}");
    Ok(given)
}

/// Removes a "Handoff:" prefix and any seq or part number from the parent's title.
fn clean_title(title: &str) -> String {
    one_line(&regex!(r"(?i)^handoff *[—–:-] *| *\((?:seq|part) [0-9]+\)").replace_all(title, ""))
}
