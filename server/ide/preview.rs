//! Another handoff at a glance.

use rustc_hash::FxHashSet;

use super::excerpt;
use crate::{
    edit::require_inside,
    evidence::{self, Verdict},
    model::{Document, Handoff, Role},
    text::{
        file::TextFile,
        markdown::BlockKind,
        markup::{code, escaped},
        path::RepoPath,
        phrase::{more, shortened, some_of},
    },
    workspace::{Entry, Workspace},
};

const STEPS_SHOWN: usize = 5;
const NAMES_SHOWN: usize = 5;
const BLOCKS_SHOWN: usize = 16;

pub fn preview(handoff: Entry) -> String {
    let title = handoff.title.as_ref().map_or(handoff.path().file_name(), |title| &title.value);
    let status = handoff
        .field("status")
        .map(|status| escaped(&shortened(&status.value.value.replace(['`', '*'], ""), 100)));
    let link = handoff
        .chain
        .as_ref()
        .zip(handoff.seq())
        .map(|(chain, seq)| format!("{} seq {seq}", code(&chain.tag())));
    let facts: Vec<_> =
        [handoff.date.map(|date| date.to_string()), status, link].into_iter().flatten().collect();
    let goal = passages(&handoff, Role::Goal, 400)
        .into_iter()
        .next()
        .map(|goal| format!("**Goal:** {goal}"));

    let steps = passages(&handoff, Role::NextSteps, 160);
    let mut list: Vec<_> = steps.iter().take(STEPS_SHOWN).map(|step| format!("- {step}")).collect();
    list.extend(more(steps.len(), STEPS_SHOWN).map(|more| format!("- and {more}")));
    let steps = (!list.is_empty()).then(|| format!("**Next steps:**\n\n{}", list.join("\n")));

    let heading = format!("**{}**", escaped(&shortened(title, 200)));
    let parts = [Some(heading), Some(facts.join(" · ")), goal, steps, staleness(handoff)];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// How a Markdown file that is no handoff begins.
pub fn opening(workspace: &Workspace, file: &RepoPath) -> Option<String> {
    require_inside(&workspace.repo.root, file).ok().filter(|()| file.is_markdown())?;
    let text = TextFile::read(&file.on_disk(&workspace.repo.root)).ok()?.text;
    let document = Document::new(file.clone(), text);
    let shown = document.outline.blocks.iter().take(BLOCKS_SHOWN).filter_map(|block| {
        let text = excerpt::block(&document, block, 300);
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
fn passages(handoff: &Handoff, role: Role, limit: usize) -> Vec<String> {
    let Some(section) = handoff.section(role) else { return Vec::new() };
    let document = handoff.document(&section.body);
    let blocks = document.outline.blocks_in(&section.body.span);
    let is_item = |kind: &BlockKind| {
        matches!(kind, BlockKind::Item { depth: 1 } | BlockKind::TableRow | BlockKind::Value)
    };
    let only_items = role == Role::NextSteps && blocks.iter().any(|block| is_item(&block.kind));
    let shown = blocks
        .iter()
        .filter(|block| is_item(&block.kind) || block.kind == BlockKind::Paragraph && !only_items);
    shown.map(|block| excerpt::block(document, block, limit)).collect()
}

fn staleness(handoff: Entry) -> Option<String> {
    let evidence = evidence::gather(handoff.workspace, &[handoff]);
    let mut seen = FxHashSet::default();
    let gone: Vec<_> = evidence
        .stale(&handoff)
        .map(|(m, _)| m.target.text())
        .filter(|name| seen.insert(*name))
        .collect();
    let present = handoff.mentions.iter().filter(|m| {
        matches!(evidence.verdict(&handoff, m), Verdict::Present | Verdict::LineMoved { .. })
    });
    let total = gone.len() + present.map(|mention| &mention.target).collect::<FxHashSet<_>>().len();
    let names = some_of(gone.iter().map(|name| code(name)), NAMES_SHOWN);
    match (gone.len(), total) {
        (0, _) if handoff.workspace.repo.gap.is_some() => {
            Some("**Stale:** not known, without the full git history".to_owned())
        }
        (_, 0) => None,
        (0, _) => Some(format!("**Stale:** 0 of {total} names and paths")),
        (count, _) => Some(format!("**Stale:** {count} of {total} names and paths: {names}")),
    }
}
