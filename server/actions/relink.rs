//! Updates links when handoffs are moved or split.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use crate::{
    edit::{Change, Splice, apply},
    model::Document,
    parse::links,
    text::{Span, markdown::InlineKind, path::RepoPath, regex},
    workspace::{Buffers, Workspace},
};

/// Maps the old path of each moved file to its new path.
pub type Moves = BTreeMap<RepoPath, RepoPath>;

/// Maps the file and anchor of a heading to the file that holds the heading after a split.
pub type Anchors = BTreeMap<(RepoPath, String), RepoPath>;

/// Returns the anchor by which a link refers to a heading with this title.
pub fn heading_anchor(title: &str) -> String {
    let hyphenated = title.to_lowercase().replace(' ', "-");
    hyphenated.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

/// Returns the new file of a heading in `file`, if `rest` starts with that heading's `#anchor`.
fn find_heading<'a>(anchors: &'a Anchors, file: &RepoPath, rest: &str) -> Option<&'a RepoPath> {
    let anchor = rest.strip_prefix('#')?.split([')', '>', '"', ' ', '\r', '\n']).next()?;
    anchors.get(&(file.clone(), anchor.to_owned()))
}

/// Returns the text of `part`, one of the files that `source` is split into, taken from `span`.
/// Links to `source` are redirected to the file that now has the linked heading, or else to
/// `first_part`. Link definitions that the text uses are appended.
pub fn extract_part(
    source: &Document,
    span: Span,
    part: &RepoPath,
    first_part: &RepoPath,
    anchors: &Anchors,
) -> String {
    let mut splices = Vec::new();
    let links = regex!(r"\]\((?:\./)?([^\s()#/]*)[#)]").captures_iter(source.slice(&span));
    for file_name in links.filter_map(|link| link.get(1)) {
        if is_in_code(source, span.start + file_name.start()) {
            continue;
        }
        let rest = &source.text[span.start + file_name.end()..];
        let heading_file = find_heading(anchors, &source.path, rest);
        let target = match file_name.as_str() {
            // A bare `#anchor` still works if its heading is in the same part.
            "" => heading_file.filter(|file| *file != part),
            name if name == source.path.file_name() => heading_file.or(Some(first_part)),
            _ => None,
        };
        if let Some(target) = target {
            splices
                .push(Splice::replace(file_name.range(), links::encode_path(target.file_name())));
        }
    }
    let text = apply(source.slice(&span), &splices);
    let definitions = source.convert_newlines(&missing_definitions(&text, source));
    text + &definitions
}

/// Returns the link and footnote definitions in `source` that `text` uses but does not contain.
pub fn missing_definitions(text: &str, source: &Document) -> String {
    let definitions = regex!(r"(?mR)^ {0,3}(\[[^\]\n]+\]):.*$").captures_iter(&source.text);
    let needed = definitions
        .filter(|found| !is_in_code(source, found.get_match().start()))
        .filter(|found| text.contains(&found[1]) && !text.contains(&format!("{}:", &found[1])));
    needed.map(|found| format!("\n{}\n", &found[0])).collect()
}

/// Returns the moves, followed by the edits that update the links to and from the moved files.
pub fn plan_moves(workspace: &Workspace, moves: &Moves, anchors: &Anchors) -> Vec<Change> {
    let mut changes =
        moves.clone().into_iter().map(|(from, to)| Change::Move { from, to }).collect_vec();
    for document in affected_documents(workspace, &Buffers::new(), moves) {
        let splices = rewrite_links(workspace, &document, moves, anchors);
        // Pointer files and index files are updated by the actions of their own format.
        let entry = workspace.entry_for(&document.path);
        if !splices.is_empty() && entry.is_none_or(|entry| !entry.kind.is_pointer_or_index()) {
            let path = moves.get(&document.path).unwrap_or(&document.path).clone();
            let (old, new) = (document.text.clone(), apply(&document.text, &splices));
            changes.push(Change::Edit { path, old, new });
        }
    }
    changes
}

/// Returns the handoffs, and the other Markdown files that may link to a moved file.
pub fn affected_documents(
    workspace: &Workspace,
    buffers: &Buffers,
    moves: &Moves,
) -> Vec<Arc<Document>> {
    let work_tree = &workspace.repo.work_tree;
    let names_moved_file = |text: &String| {
        let mut names = moves.keys().map(RepoPath::file_name);
        names.any(|name| text.contains(&links::encode_path(name)) || text.contains(name))
    };
    let paths = work_tree.listing.files.iter().map(|file| &file.path);
    let others = paths.filter(|path| path.is_markdown() && workspace.entry_for(path).is_none());
    let others = others.filter_map(|path| {
        let text = buffers.get(path).map(ToString::to_string).or_else(|| work_tree.text(path));
        Some(Arc::new(Document::new(path.clone(), text.filter(names_moved_file)?)))
    });
    workspace.all_entries().flat_map(|entry| entry.documents.clone()).chain(others).collect()
}

/// Returns a report line for each file whose links are updated.
pub fn describe_edits(changes: &[Change]) -> String {
    let edits = changes.iter().filter(|change| matches!(change, Change::Edit { .. }));
    edits.map(|change| format!("\nUpdated the links in {}", change.path())).collect()
}

/// Returns whether `offset` is in a code block or a code span, where nothing is a link.
fn is_in_code(document: &Document, offset: usize) -> bool {
    let block = document.outline.blocks_in(&(0..offset + 1)).last();
    let mut inlines = block.into_iter().flat_map(|block| &block.inlines);
    document.outline.is_fenced(offset)
        || inlines.any(|inline| inline.kind == InlineKind::Code && inline.span.contains(&offset))
}

/// Returns the paths in links, images, link definitions and HTML attributes.
fn link_destinations(document: &Document) -> impl Iterator<Item = Span> {
    let pattern = regex!(
        r#"(?xm)(?:\]\(|^[\ >]*\[[^\]\n]+\]:[\ \t]*)(?:<([^<>\#?\n]+)|([^\s()<>\#?]+))
          |(?:href|src)=["']([^"'\#?\n]+)"#
    );
    let links = pattern.captures_iter(&document.text);
    let spans = links.filter_map(|link| Some(link.iter().skip(1).flatten().next()?.range()));
    spans.filter(|span| !is_in_code(document, span.start))
}

/// Returns the edits that keep the links in `document` valid after the moves.
pub fn rewrite_links(
    workspace: &Workspace,
    document: &Document,
    moves: &Moves,
    anchors: &Anchors,
) -> Vec<Splice> {
    // Maps each offset to the span of a path, and to whether the path is in a link.
    let mut paths = BTreeMap::new();
    paths.extend(parent_path(workspace, document).map(|span| (span.start, (span, false))));
    paths.extend(link_destinations(document).map(|span| (span.start, (span, true))));

    let splices = paths.into_values().filter_map(|(span, is_link)| {
        let new = rewrite_path(workspace, document, &span, moves, anchors)?;
        Some(Splice::replace(span, if is_link { links::encode_path(&new) } else { new }))
    });
    splices.collect()
}

/// Returns the span of the path by which `document` names its parent handoff. Returns `None` for a
/// bare file name, which is looked up in every folder and so stays valid after a move.
fn parent_path(workspace: &Workspace, document: &Document) -> Option<Span> {
    let parent = workspace.entry_for(&document.path)?.handoff().parent.as_ref()?;
    let is_path = parent.target.as_ref()?.contains('/');
    (is_path && parent.location.path == document.path).then(|| parent.location.span.clone())
}

/// Returns the replacement for the path at `span`, or `None` if that path remains valid.
fn rewrite_path(
    workspace: &Workspace,
    document: &Document,
    span: &Span,
    moves: &Moves,
    anchors: &Anchors,
) -> Option<String> {
    let written = links::decode_path(document.slice(span));
    let is_absolute = written.starts_with('/');
    if !is_absolute
        && let Some(old) = document.path.parent().join(&written)
        && workspace.repo.work_tree.exists(&old)
    {
        let heading_file = find_heading(anchors, &old, &document.text[span.end..]);
        let target = heading_file.or(moves.get(&old)).unwrap_or(&old);
        let new_folder = moves.get(&document.path).unwrap_or(&document.path).parent();
        let is_broken = new_folder.join(&written).as_ref() != Some(target);
        let slash = if written.ends_with('/') { "/" } else { "" };
        return is_broken.then(|| target.relative_to(&new_folder) + slash);
    }
    // The path is not relative to the document, so try the repository's root.
    let target = moves.get(&RepoPath::default().join(&written)?)?;
    Some(if is_absolute { format!("/{target}") } else { target.to_string() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(text: &str) -> Document {
        Document::new(RepoPath::new("a.md"), text.to_owned())
    }

    #[test]
    fn a_link_in_code_is_not_rewritten() {
        let source = document("[x](a.md) and `[x](a.md)`\n\n```\n[x](a.md)\n```\n");
        let (first, second) = (RepoPath::new("a_1.md"), RepoPath::new("a_2.md"));
        let part = extract_part(&source, 0..source.text.len(), &second, &first, &Anchors::new());
        assert_eq!(part, "[x](a_1.md) and `[x](a.md)`\n\n```\n[x](a.md)\n```\n");
        assert_eq!(link_destinations(&source).count(), 1);
    }

    #[test]
    fn a_line_in_a_code_block_is_not_a_link_definition() {
        let source = document("```\n[WARN]: disk full\n```\n\n[spec]: spec.md\n");
        assert_eq!(missing_definitions("See [spec] on [WARN].", &source), "\n[spec]: spec.md\n");
    }
}
