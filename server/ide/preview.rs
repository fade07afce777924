//! Summarises a linked handoff or file for a hover.

use itertools::{Itertools, chain};

use super::excerpt::render_block;
use crate::{
    edit::ensure_inside_repo,
    evidence::{self, Presence},
    model::{Document, Handoff, Role},
    repo::CancelToken,
    text::{
        file::TextFile,
        markdown::{Block, BlockKind},
        markup::{code_span, escape},
        path::RepoPath,
        phrase::{join_truncated, pluralize, truncate},
    },
    workspace::{Entry, Workspace},
};

const MAX_STEPS: usize = 5;
const MAX_NAMES: usize = 5;
const MAX_BLOCKS: usize = 16;

/// Returns a handoff's title, date, status, goal and next steps, and how much of it is stale.
pub fn preview_handoff(handoff: Entry, cancel: &CancelToken) -> String {
    let title = handoff.title.as_ref().map_or(handoff.path().file_name(), |title| &title.value);
    let title = format!("**{}**", escape(&truncate(title, 200)));
    let status = handoff.field("status").map(|status| status.value.value.replace(['`', '*'], ""));
    let status = status.map(|status| escape(&truncate(&status, 100)));
    let position = handoff.chain.as_ref().zip(handoff.seq());
    let position = position.map(|(chain, seq)| match chain.name() {
        Some(name) => format!("{} seq {seq}", code_span(&name)),
        None => format!("seq {seq}"),
    });
    let facts = chain!(handoff.date.map(|date| date.to_string()), status, position).join(" · ");
    let goals = section_excerpts(&handoff, Role::Goal, 400);
    let goal = goals.first().map(|goal| format!("**Goal:** {goal}"));

    let steps = section_excerpts(&handoff, Role::NextSteps, 160);
    let hidden = steps.len().saturating_sub(MAX_STEPS);
    let more = (hidden > 0).then(|| format!("and {}", pluralize(hidden, "more step")));
    let list = steps.iter().take(MAX_STEPS).chain(&more).join("\n- ");
    let steps = (!steps.is_empty()).then(|| format!("**Next steps:**\n\n- {list}"));

    let parts = chain!([title, facts], goal, steps, staleness_summary(handoff, cancel));
    parts.filter(|part| !part.is_empty()).join("\n\n")
}

/// Returns the path of a file that is not a handoff, and its first blocks if it is Markdown.
pub fn preview_file(workspace: &Workspace, file: &RepoPath) -> String {
    let (root, mut preview) = (&workspace.repo.root, code_span(file.as_str()));
    if let Some(unreadable) = workspace.unreadable().iter().find(|it| it.path == *file) {
        preview += &format!(" could not be read: {}", escape(&unreadable.reason));
    }
    if file.is_markdown()
        && ensure_inside_repo(root, file).is_ok()
        && let Ok(contents) = TextFile::read(&file.to_path(root))
    {
        let document = Document::new(file.clone(), contents.text);
        let mut blocks = document.outline.blocks.iter().take(MAX_BLOCKS).filter_map(|block| {
            let text = render_block(&document, block, 300);
            match block.kind {
                BlockKind::Heading => Some(format!("**{text}**")),
                BlockKind::Item { .. } | BlockKind::TableRow => Some(format!("- {text}")),
                BlockKind::Paragraph => Some(text),
                _ => None,
            }
        });
        preview += &format!("\n\n{}", blocks.join("\n\n"));
    }
    preview
}

/// Renders the paragraphs and top-level list items of a section. If the next steps are a list, the
/// paragraphs around the list are left out.
fn section_excerpts(handoff: &Handoff, role: Role, limit: usize) -> Vec<String> {
    let Some(section) = handoff.section(role) else { return Vec::new() };
    let document = handoff.document(&section.body);
    let blocks = document.outline.blocks_in(&section.body.span);
    let is_item = |it: &Block| {
        matches!(
            it.kind,
            BlockKind::Item { depth: 1 } | BlockKind::TableRow | BlockKind::JsonString
        )
    };
    let only_items = role == Role::NextSteps && blocks.iter().any(is_item);
    let is_shown = |it: &&Block| is_item(it) || (it.kind == BlockKind::Paragraph && !only_items);
    blocks.iter().filter(is_shown).map(|block| render_block(document, block, limit)).collect()
}

fn staleness_summary(handoff: Entry, cancel: &CancelToken) -> Option<String> {
    let evidence = evidence::gather(handoff.workspace, &[handoff], cancel);
    let stale = evidence.stale_mentions(&handoff).map(|(it, _)| it.target.text()).unique();
    let stale = stale.map(code_span).collect_vec();
    let is_present = |it: &&_| matches!(evidence.presence(&handoff, it), Presence::Present { .. });
    let present = handoff.mentions().iter().filter(is_present).unique_by(|it| &it.target).count();
    let names = join_truncated(stale.iter(), MAX_NAMES);
    match (stale.len(), stale.len() + present) {
        (0, _) if handoff.workspace.repo.missing_history.is_some() => {
            Some("**Stale:** unknown, because the full git history is not available".to_owned())
        }
        (_, 0) => None,
        (0, total) => Some(format!("**Stale:** 0 of {total} names and paths")),
        (count, total) => Some(format!("**Stale:** {count} of {total} names and paths: {names}")),
    }
}
