//! Another handoff at a glance.

use rustc_hash::FxHashSet;

use super::excerpt;
use crate::{
    edit::ensure_inside_repo,
    evidence::{self, Presence},
    model::{Document, Handoff, Role},
    repo::CancelToken,
    text::{
        file::TextFile,
        markdown::BlockKind,
        markup::{code_span, escape},
        path::RepoPath,
        phrase::{join_truncated, overflow_label, truncate},
    },
    workspace::{Entry, Workspace},
};

const MAX_STEPS: usize = 5;
const MAX_NAMES: usize = 5;
const MAX_BLOCKS: usize = 16;

pub fn preview_handoff(handoff: Entry, cancel: &CancelToken) -> String {
    let title = handoff.title.as_ref().map_or(handoff.path().file_name(), |title| &title.value);
    let status = handoff
        .field("status")
        .map(|status| escape(&truncate(&status.value.value.replace(['`', '*'], ""), 100)));
    let link = handoff
        .chain
        .as_ref()
        .zip(handoff.seq())
        .map(|(chain, seq)| format!("{} seq {seq}", code_span(&chain.tag())));
    let facts: Vec<_> =
        [handoff.date.map(|date| date.to_string()), status, link].into_iter().flatten().collect();
    let goal = section_excerpts(&handoff, Role::Goal, 400)
        .into_iter()
        .next()
        .map(|goal| format!("**Goal:** {goal}"));

    let steps = section_excerpts(&handoff, Role::NextSteps, 160);
    let mut list: Vec<_> = steps.iter().take(MAX_STEPS).map(|step| format!("- {step}")).collect();
    list.extend(overflow_label(steps.len(), MAX_STEPS).map(|more| format!("- and {more}")));
    let steps = (!list.is_empty()).then(|| format!("**Next steps:**\n\n{}", list.join("\n")));

    let heading = format!("**{}**", escape(&truncate(title, 200)));
    let parts =
        [Some(heading), Some(facts.join(" · ")), goal, steps, staleness_summary(handoff, cancel)];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// How a Markdown file that is no handoff begins.
pub fn preview_file(workspace: &Workspace, file: &RepoPath) -> Option<String> {
    ensure_inside_repo(&workspace.repo.root, file).ok().filter(|()| file.is_markdown())?;
    let text = TextFile::read(&file.to_path(&workspace.repo.root)).ok()?.text;
    let document = Document::new(file.clone(), text);
    let shown = document.outline.blocks.iter().take(MAX_BLOCKS).filter_map(|block| {
        let text = excerpt::render_block(&document, block, 300);
        match block.kind {
            BlockKind::Heading => Some(format!("**{text}**")),
            BlockKind::Item { .. } | BlockKind::TableRow => Some(format!("- {text}")),
            BlockKind::Paragraph => Some(text),
            _ => None,
        }
    });
    Some(shown.collect::<Vec<_>>().join("\n\n"))
}

/// The paragraphs and outer list items of the section with this role. A list makes its
/// introduction needless.
fn section_excerpts(handoff: &Handoff, role: Role, limit: usize) -> Vec<String> {
    let Some(section) = handoff.section(role) else { return Vec::new() };
    let document = handoff.document(&section.body);
    let blocks = document.outline.blocks_in(&section.body.span);
    let is_item = |kind: &BlockKind| {
        matches!(kind, BlockKind::Item { depth: 1 } | BlockKind::TableRow | BlockKind::JsonString)
    };
    let only_items = role == Role::NextSteps && blocks.iter().any(|block| is_item(&block.kind));
    let shown = blocks
        .iter()
        .filter(|block| is_item(&block.kind) || block.kind == BlockKind::Paragraph && !only_items);
    shown.map(|block| excerpt::render_block(document, block, limit)).collect()
}

fn staleness_summary(handoff: Entry, cancel: &CancelToken) -> Option<String> {
    let evidence = evidence::gather(handoff.workspace, &[handoff], cancel);
    let mut seen = FxHashSet::default();
    let gone: Vec<_> = evidence
        .stale_mentions(&handoff)
        .map(|(m, _)| m.target.text())
        .filter(|name| seen.insert(*name))
        .collect();
    let present = handoff
        .mentions
        .iter()
        .filter(|m| matches!(evidence.presence(&handoff, m), Presence::Present { .. }));
    let total = gone.len() + present.map(|mention| &mention.target).collect::<FxHashSet<_>>().len();
    let names = join_truncated(gone.iter().map(|name| code_span(name)), MAX_NAMES);
    match (gone.len(), total) {
        (0, _) if handoff.workspace.repo.missing_history.is_some() => {
            Some("**Stale:** not known, without the full git history".to_owned())
        }
        (_, 0) => None,
        (0, _) => Some(format!("**Stale:** 0 of {total} names and paths")),
        (count, _) => Some(format!("**Stale:** {count} of {total} names and paths: {names}")),
    }
}
