//! Splits a long handoff into parts, between its sections.

use crate::{
    actions::{ActionContext, Plan, PlanResult, fail, relink},
    edit::Change,
    formats::chain::Chain,
    model::{Document, Reader},
    rules::insert::start_with_comments,
    text::{markdown::Heading, markup::one_line, path::RepoPath, phrase::pluralize},
    workspace::Entry,
};

/// Room for the lines that link the parts.
const RESERVED_LINES: usize = 8;

pub fn split(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let workspace = ctx.workspace;
    let limit = handoff
        .template
        .length_limits
        .get(&workspace.settings.tier)
        .map_or(usize::MAX, |length| length.split_above);
    let Some(position) =
        handoff.documents.iter().position(|document| document.line_count() > limit)
    else {
        return Ok(Plan::new(
            handoff.path(),
            format!("{} is within {limit} lines, so it is not split.", handoff.path()),
        ));
    };
    let document = &handoff.documents[position];
    let cuts = find_split_points(handoff, document, document.line_count(), limit - RESERVED_LINES);
    if cuts.is_empty() {
        fail!("{} has no heading to split at; add one", document.path);
    }
    let whole =
        Chain.split_part(handoff.path()).map_or(handoff.path().clone(), |part| part.base_path);
    let part = |index: usize| {
        whole
            .parent()
            .join(&format!("{}_part{}.md", whole.file_stem(), index + 1))
            .unwrap_or_default()
    };
    let new_place = |index: usize| part(if index > position { index + cuts.len() } else { index });
    let moves: relink::Moves = (handoff.documents.iter().enumerate())
        .map(|(index, old)| (old.path.clone(), new_place(index)))
        .filter(|(from, to)| from != to)
        .collect();
    if let Some(taken) = (0..handoff.documents.len() + cuts.len())
        .map(part)
        .find(|path| workspace.repo.work_tree.exists(path) && !handoff.contains_file(path))
    {
        fail!("{taken} is there already, and is not a part of this handoff");
    }

    let home =
        |heading: &Heading| part(position + cuts.partition_point(|cut| *cut <= heading.span.start));
    // Of two headings with one title, the anchor is the first's.
    let headings = document.outline.headings.iter().rev();
    let anchors = headings
        .map(|heading| {
            ((document.path.clone(), relink::heading_anchor(&heading.title)), home(heading))
        })
        .collect();

    // The last part moves first, to make room. The parts stay in one folder, so their links hold.
    let mut changes = relink::plan_moves(workspace, &moves, &anchors);
    changes[..moves.len()].sort_by_key(|change| {
        std::cmp::Reverse(Chain.split_part(change.path()).map(|part| part.number))
    });
    changes
        .retain(|change| matches!(change, Change::Move { .. }) || *change.path() != part(position));
    let relinked = relink::describe_edits(&changes);
    let ends = cuts.iter().copied().chain([document.text.len()]);
    for (offset, (start, end)) in [0].into_iter().chain(cuts.iter().copied()).zip(ends).enumerate()
    {
        let index = position + offset;
        let opening =
            if offset == 0 { String::new() } else { render_part_header(handoff, index, &part(0)) };
        let closing = if offset == cuts.len() {
            String::new()
        } else {
            format!("\nContinued in `{}`.\n", part(index + 1).file_name())
        };
        let text = [
            document.convert_newlines(&opening),
            relink::extract_part(document, start..end, &part(index), &part(position), &anchors),
            document.convert_newlines(&closing),
        ]
        .concat();
        changes.push(match offset {
            0 => Change::Edit { path: part(index), old: document.text.clone(), new: text },
            _ => Change::Create { path: part(index), text },
        });
    }
    // Until the last step, all of the text is still in the old file.
    let shortening = changes.remove(changes.len() - cuts.len() - 1);
    changes.push(shortening);
    let parts: String =
        (position..=position + cuts.len()).map(|index| format!("\n  {}", part(index))).collect();
    let count = pluralize(cuts.len() + 1, "part");
    let report = format!("Split {} into {count}:{parts}{relinked}", document.path);
    Ok(Plan { changes, only_moves_text: true, ..Plan::new(&part(0), report) })
}

fn render_part_header(handoff: Entry, index: usize, first: &RepoPath) -> String {
    let title = handoff.title.as_ref().map_or("Handoff".to_owned(), |title| one_line(&title.value));
    let link = handoff
        .chain
        .as_ref()
        .zip(handoff.seq())
        .map(|(chain, seq)| format!("**Chain:** `{}` seq `{seq}`\n\n", chain.tag()));
    format!(
        "# {title} (part {})\n\n{}Starts in `{}`.\n\n",
        index + 1,
        link.unwrap_or_default(),
        first.file_name()
    )
}

/// The starts of the later parts: the fewest that keep each within the limit, as even as can be.
fn find_split_points(
    handoff: Entry,
    document: &Document,
    lines: usize,
    limit: usize,
) -> Vec<usize> {
    let own: Vec<_> =
        handoff.sections.iter().filter(|section| section.heading.path == document.path).collect();
    let top = own.iter().map(|section| section.level).min();
    let starts = own
        .iter()
        .skip(1)
        .filter(|section| Some(section.level) == top)
        .map(|section| start_with_comments(document, section.heading.span.start));
    let starts: Vec<_> = starts.map(|start| (start, document.count_lines(&(0..start)))).collect();
    let into = |parts: usize| {
        let nearest = |part| {
            starts.iter().min_by_key(|(_, above)| above.abs_diff(lines * part / parts)).copied()
        };
        let mut cuts: Vec<_> = (1..parts).filter_map(nearest).collect();
        cuts.dedup();
        let marks: Vec<_> =
            [0].into_iter().chain(cuts.iter().map(|(_, above)| *above)).chain([lines]).collect();
        (marks.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).max().unwrap_or(lines), cuts)
    };
    let best = (2..=lines / limit + 3)
        .map(into)
        .min_by_key(|(longest, cuts)| ((*longest).max(limit), cuts.len()));
    best.into_iter().flat_map(|(_, cuts)| cuts).map(|(start, _)| start).collect()
}
