//! Keeps links true when handoffs move.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    edit::{Change, Splice, apply},
    model::Document,
    parse::links,
    text::{Span, markdown::InlineKind, path::RepoPath, regex},
    workspace::{Buffers, Workspace},
};

/// The new path of each file that moves.
pub type Moves = BTreeMap<RepoPath, RepoPath>;

/// The file that a heading goes to, by its old file and its anchor, where a file is cut up.
pub type Anchors = BTreeMap<(RepoPath, String), RepoPath>;

/// What a link calls a heading with this title.
pub fn heading_anchor(title: &str) -> String {
    title
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn parse_anchor(text: &str) -> Option<&str> {
    text.strip_prefix('#')?.split([')', '>', '"', ' ', '\r', '\n']).next()
}

/// A piece of `source` as it has to read in the file `home`: its links to its own headings lead to
/// where those went, and it has the definitions that it uses.
pub fn extract_part(
    source: &Document,
    span: Span,
    home: &RepoPath,
    first: &RepoPath,
    anchors: &Anchors,
) -> String {
    let own = regex!(r"\]\((?:\./)?([^\s()#/]*)[#)]")
        .captures_iter(source.slice(&span))
        .filter_map(|found| found.get(1));
    let own = own.filter(|name| !source.outline.is_fenced(span.start + name.start()));
    let splices: Vec<_> = own
        .filter(|name| name.is_empty() || name.as_str() == source.path.file_name())
        .filter_map(|name| {
            let anchor = parse_anchor(&source.text[span.start + name.end()..])
                .map(|anchor| (source.path.clone(), anchor.to_owned()));
            let target =
                anchor.and_then(|key| anchors.get(&key)).or((!name.is_empty()).then_some(first))?;
            (target != home || !name.is_empty())
                .then(|| Splice::replace(name.range(), links::encode_path(target.file_name())))
        })
        .collect();
    let text = apply(source.slice(&span), &splices);
    let definitions = source.convert_newlines(&missing_definitions(&text, source));
    text + &definitions
}

/// The link and footnote definitions of `source` that `text` uses and lacks.
pub fn missing_definitions(text: &str, source: &Document) -> String {
    let definitions = regex!(r"(?mR)^ {0,3}(\[[^\]\n]+\]):.*$").captures_iter(&source.text);
    let needed = definitions
        .filter(|found| text.contains(&found[1]) && !text.contains(&format!("{}:", &found[1])));
    needed.map(|found| format!("\n{}\n", &found[0])).collect()
}

/// The moves, and then the edits to the Markdown files that link to a moved file or were moved.
pub fn plan_moves(workspace: &Workspace, moves: &Moves, anchors: &Anchors) -> Vec<Change> {
    let mut changes: Vec<_> = moves
        .iter()
        .map(|(from, to)| Change::Move { from: from.clone(), to: to.clone() })
        .collect();
    // Pointers and indexes have actions of their own to keep them.
    let is_register = |it: &Document| {
        workspace.entry_for(&it.path).is_some_and(|it| it.kind.is_pointer_or_index())
    };
    for document in
        affected_documents(workspace, &Buffers::new(), moves).iter().filter(|it| !is_register(it))
    {
        let splices = rewrite_links(workspace, document, moves, anchors);
        if !splices.is_empty() {
            let path = moves.get(&document.path).unwrap_or(&document.path).clone();
            changes.push(Change::Edit {
                path,
                old: document.text.clone(),
                new: apply(&document.text, &splices),
            });
        }
    }
    changes
}

/// The handoffs, and the other Markdown files that may link to a moved file.
pub fn affected_documents(
    workspace: &Workspace,
    buffers: &Buffers,
    moves: &Moves,
) -> Vec<Arc<Document>> {
    let work_tree = &workspace.repo.work_tree;
    let names_one = |text: &String| {
        let mut names = moves.keys().map(RepoPath::file_name);
        names.any(|name| text.contains(&links::encode_path(name)) || text.contains(name))
    };
    let others = work_tree.listing.files.iter().map(|file| &file.path);
    let others = others
        .filter(|path| path.is_markdown() && workspace.entry_for(path).is_none())
        .filter_map(|path| {
            let text = buffers.get(path).map(ToString::to_string).or_else(|| work_tree.text(path));
            Some(Arc::new(Document::new(path.clone(), text.filter(names_one)?)))
        });
    workspace.all_entries().flat_map(|entry| entry.documents.clone()).chain(others).collect()
}

/// For a report.
pub fn describe_edits(changes: &[Change]) -> String {
    let edits = changes.iter().filter(|change| matches!(change, Change::Edit { .. }));
    edits.map(|change| format!("\nUpdated the links in {}", change.path())).collect()
}

/// Of links, images, link definitions and HTML attributes. What stands in code is no link.
fn link_destinations(document: &Document) -> impl Iterator<Item = Span> {
    let pattern = regex!(
        r#"(?xm)(?:\]\(|^[\ >]*\[[^\]\n]+\]:[\ \t]*)(?:<([^<>\#?\n]+)|([^\s()<>\#?]+))
          |(?:href|src)=["']([^"'\#?\n]+)"#
    );
    let is_code = |at: usize| {
        let mut inlines = document
            .outline
            .blocks_in(&(0..at + 1))
            .last()
            .into_iter()
            .flat_map(|block| &block.inlines);
        document.outline.is_fenced(at)
            || inlines.any(|inline| inline.kind == InlineKind::Code && inline.span.contains(&at))
    };
    let found = pattern
        .captures_iter(&document.text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()));
    found.filter(move |span| !is_code(span.start))
}

pub fn rewrite_links(
    workspace: &Workspace,
    document: &Document,
    moves: &Moves,
    anchors: &Anchors,
) -> Vec<Splice> {
    // A bare name is found wherever the file is, so only a parent that is a path needs to change.
    let parent =
        workspace.entry_for(&document.path).and_then(|entry| entry.handoff().parent.as_ref());
    let parent = parent.filter(|link| {
        link.location.path == document.path
            && link.target.as_ref().is_some_and(|target| target.contains('/'))
    });
    let mut paths: BTreeMap<_, _> = parent
        .iter()
        .map(|link| (link.location.span.start, (link.location.span.clone(), false)))
        .collect();
    paths.extend(link_destinations(document).map(|span| (span.start, (span, true))));

    let (old_folder, new_folder) =
        (document.path.parent(), moves.get(&document.path).unwrap_or(&document.path).parent());
    let splice = |(span, is_link): (Span, bool)| {
        let written = links::decode_path(document.slice(&span));
        let is_there =
            |path: &RepoPath| !written.starts_with('/') && workspace.repo.work_tree.exists(path);
        let new = match old_folder.join(&written).filter(is_there) {
            Some(target) => {
                let anchor = parse_anchor(&document.text[span.end..])
                    .map(|anchor| (target.clone(), anchor.to_owned()));
                let target = anchor
                    .and_then(|key| anchors.get(&key))
                    .or(moves.get(&target))
                    .unwrap_or(&target);
                let new = (new_folder.join(&written).as_ref() != Some(target))
                    .then(|| target.relative_to(&new_folder))?;
                new + if written.ends_with('/') { "/" } else { "" }
            }
            None => format!(
                "{}{}",
                if written.starts_with('/') { "/" } else { "" },
                moves.get(&RepoPath::default().join(&written)?)?
            ),
        };
        Some(Splice::replace(span, if is_link { links::encode_path(&new) } else { new }))
    };
    paths.into_values().filter_map(splice).collect()
}
