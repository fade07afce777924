//! Splits a long handoff into several files, at section boundaries.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use crate::{
    actions::{ActionContext, Plan, PlanResult, fail, relink},
    edit::Change,
    formats::chain::Chain,
    model::{Document, Reader},
    rules::insert::start_with_comments,
    text::{markup::one_line, path::RepoPath, phrase::pluralize},
    workspace::Entry,
};

/// Each part leaves this many lines free for the links to the other parts.
const RESERVED_LINES: usize = 8;

/// Splits the first file of the handoff that is too long, and renumbers the parts after it.
pub fn split(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let (workspace, path, documents) = (ctx.workspace, handoff.path(), &handoff.documents);
    let limits = handoff.template.length_limits.get(&handoff.tier());
    let limit = limits.map_or(usize::MAX, |limits| limits.split_above);
    let Some((first, document)) = documents.iter().find_position(|it| it.line_count() > limit)
    else {
        return Ok(Plan::new(path, format!("{path} was not split; it fits in {limit} lines.")));
    };
    let cuts = find_split_points(handoff, document, limit - RESERVED_LINES);
    if cuts.is_empty() {
        fail!("{} has no heading to split at; add one", document.path);
    }
    // The file that is too long is split into the parts with the indexes `first..=last`.
    let last = first + cuts.len();
    let part = |index| part_path(handoff, index);
    let is_taken =
        |path: &RepoPath| workspace.repo.work_tree.exists(path) && !handoff.contains_file(path);
    if let Some(taken) = (0..documents.len() + cuts.len()).map(part).find(is_taken) {
        fail!("{taken} already exists and is not a part of this handoff; rename that file");
    }

    // Headings are visited in reverse, so that the first of two with one title keeps the anchor.
    let mut anchors = relink::Anchors::new();
    for heading in document.outline.headings.iter().rev() {
        let index = first + cuts.partition_point(|cut| *cut <= heading.span.start);
        anchors
            .insert((document.path.clone(), relink::heading_anchor(&heading.title)), part(index));
    }
    let mut changes = renumber(handoff, first, cuts.len(), &anchors);
    let relinked = relink::describe_edits(&changes);

    let bounds = chain!([0], cuts.iter().copied(), [document.text.len()]).collect_vec();
    let render = |index: usize| {
        let span = bounds[index - first]..bounds[index - first + 1];
        let mut text = relink::extract_part(document, span, &part(index), &part(first), &anchors);
        if index > first {
            text.insert_str(0, &document.convert_newlines(&render_part_header(handoff, index)));
        }
        if index < last {
            let footer = format!("\nContinued in `{}`.\n", part(index + 1).file_name());
            text += &document.convert_newlines(&footer);
        }
        text
    };
    for index in first + 1..=last {
        changes.push(Change::Create { path: part(index), text: render(index) });
    }
    // The old file is shortened last, so that an interruption cannot lose any text.
    let (old, new) = (document.text.clone(), render(first));
    changes.push(Change::Edit { path: part(first), old, new });
    let (count, parts) = (pluralize(cuts.len() + 1, "part"), (first..=last).map(part).join("\n  "));
    let report = format!("Split {} into {count}:\n  {parts}{relinked}", document.path);
    Ok(Plan { changes, only_moves_text: true, ..Plan::new(&part(0), report) })
}

/// Returns the path of a part. The `index` counts from 0, and the number in the file name from 1.
fn part_path(handoff: Entry, index: usize) -> RepoPath {
    let path = handoff.path();
    let base = Chain.split_part(path).map_or(path.clone(), |part| part.base_path);
    base.parent().child(&format!("{}_part{}.md", base.file_stem(), index + 1))
}

/// Renames the existing files to make room for `added` parts after the part with the index
/// `at`, and updates the links to them.
fn renumber(handoff: Entry, at: usize, added: usize, anchors: &relink::Anchors) -> Vec<Change> {
    let mut moves = relink::Moves::new();
    for (index, document) in handoff.documents.iter().enumerate() {
        let to = part_path(handoff, if index > at { index + added } else { index });
        if to != document.path {
            moves.insert(document.path.clone(), to);
        }
    }
    let mut changes = relink::plan_moves(handoff.workspace, &moves, anchors);
    // The last part moves first, so that each move has a free destination.
    let number = |change: &Change| Chain.split_part(change.path()).map(|part| part.number);
    changes[..moves.len()].sort_by_key(|change| Reverse(number(change)));
    // Edits to the file being split are dropped, because the caller rewrites that whole file.
    let split_path = part_path(handoff, at);
    changes.retain(|change| matches!(change, Change::Move { .. }) || *change.path() != split_path);
    changes
}

fn render_part_header(handoff: Entry, index: usize) -> String {
    let first = part_path(handoff, 0);
    let title = handoff.title.as_ref().map_or("Handoff".to_owned(), |title| one_line(&title.value));
    let link = match (&handoff.chain, handoff.seq()) {
        (Some(chain), Some(seq)) => format!("**Chain:** `{}` seq `{seq}`\n\n", chain.tag()),
        _ => String::new(),
    };
    format!("# {title} (part {})\n\n{link}Starts in `{}`.\n\n", index + 1, first.file_name())
}

/// Returns the offsets at which to cut the document into the fewest parts of at most `limit` lines.
/// The parts are as equal in length as the sections allow.
fn find_split_points(handoff: Entry, document: &Document, limit: usize) -> Vec<usize> {
    let total = document.line_count();
    let sections = handoff.sections.iter().filter(|section| section.heading.path == document.path);
    let top_level = sections.clone().map(|section| section.level).min();
    let sections = sections.skip(1).filter(|section| Some(section.level) == top_level);
    let starts = sections.map(|section| start_with_comments(document, section.heading.span.start));
    // Each candidate is a byte offset and its line number.
    let starts = starts.map(|start| (start, document.count_lines(&(0..start)))).collect_vec();
    let cut_into = |parts: usize| {
        let nearest =
            |part| starts.iter().min_by_key(|(_, line)| line.abs_diff(total * part / parts));
        (1..parts).filter_map(nearest).copied().dedup().collect_vec()
    };
    // Picks the fewest cuts that fit the limit, or else the cuts with the shortest longest part.
    let best = (2..=total / limit + 3).map(cut_into).min_by_key(|cuts| {
        let bounds = chain!([0], cuts.iter().map(|(_, line)| *line), [total]);
        let lengths = bounds.tuple_windows().map(|(start, end)| end.saturating_sub(start));
        (lengths.fold(limit, usize::max), cuts.len())
    });
    best.into_iter().flatten().map(|(start, _)| start).collect()
}
