//! Finds the files and folders that a handoff lists under Files Changed.

use rustc_hash::FxHashSet;

use crate::{
    code::SymbolRef,
    model::{Document, Handoff, Location, Role},
    text::{Span, markdown::BlockKind, path::RepoPath, regex, shift_span},
    workspace::Entry,
};

pub struct ListedFiles(FxHashSet<RepoPath>);

impl ListedFiles {
    pub fn from_handoff(handoff: Entry) -> Self {
        let mut paths = FxHashSet::default();
        for section in handoff.outer_sections(Role::Files) {
            let document = handoff.document(&section.body);
            for entry in entry_spans(document, &section.body.span) {
                let mentioned = mentioned_paths(&handoff, document.location(entry.clone()));
                let names = mentioned.chain(literal_names(&document.text, &entry)).collect();
                for name in select_subjects(&document.text, &entry, names) {
                    paths.extend(handoff.workspace.repo.work_tree.unique_file(&name));
                    paths.insert(RepoPath::new(name.trim_end_matches('/')));
                }
            }
        }
        // The repository root is ignored, because it would cover every file.
        paths.remove("");
        Self(paths)
    }

    /// Returns whether exactly this file or folder is listed.
    pub fn contains(&self, path: &RepoPath) -> bool {
        self.0.contains(path)
    }

    /// Returns whether this file, or a folder that contains it, is listed.
    pub fn covers(&self, path: &RepoPath) -> bool {
        self.contains(path) || path.ancestors().any(|folder| self.contains(&folder))
    }
}

/// Returns the span of each list item, table row, paragraph and line of a code block.
fn entry_spans(document: &Document, body: &Span) -> Vec<Span> {
    let mut spans = Vec::new();
    for block in document.outline.blocks_in(body) {
        match block.kind {
            BlockKind::CodeBlock { .. } => {
                spans.extend(document.lines.spans_in(block.span.clone()))
            }
            _ => spans.push(document.lines.span_at(block.span.start).start..block.span.end),
        }
    }
    spans
}

fn mentioned_paths(handoff: &Handoff, entry: Location) -> impl Iterator<Item = (Span, String)> {
    let inside = handoff.mentions().iter().filter(move |mention| entry.contains(&mention.location));
    inside.filter_map(|mention| match &mention.target {
        SymbolRef::Path(path) => Some((mention.location.span.clone(), path.clone())),
        SymbolRef::Name(_) => None,
    })
}

/// Returns each code span and the first words of a list item. This catches file names such as
/// `Makefile` or `a [1].py`, which the mention parser does not recognise as paths.
fn literal_names(text: &str, entry: &Span) -> impl Iterator<Item = (Span, String)> {
    let pattern = regex!(
        r"(?mR)``+ (.+?) ``+|`([^`\n]+)`|^[ \t]*[-*+] ([^`\[*\n][^`\n]*?)(?: [—–-] |: | \(|$)"
    );
    pattern.captures_iter(&text[entry.clone()]).filter_map(|captures| {
        let name = captures.iter().skip(1).flatten().next()?;
        Some((shift_span(name.range(), entry.start), name.as_str().to_owned()))
    })
}

/// Returns the file names that a list entry is about, without those in a remark at its end.
fn select_subjects(text: &str, entry: &Span, mut names: Vec<(Span, String)>) -> Vec<String> {
    names.sort_by_key(|(span, _)| span.start);
    let starts_remark = regex!(r"\s[—–|-]\s|—|[.:;]\s|\s\(");
    let gives_other_name = regex!(r"(?i)(?:(?:renamed|moved) (?:to|from)|→|->)\W*$");
    let forbids = regex!(r"(?i)(?:\bnot|\bnever|n['’]t)(?: to)?(?: be)? commit");
    let is_forbidden = forbids.is_match(&text[entry.clone()]);
    let (mut subjects, mut is_in_remark, mut previous_end) = (Vec::new(), false, None);
    for (span, name) in names {
        let between = previous_end.and_then(|end| text.get(end..span.start)).unwrap_or_default();
        is_in_remark |= starts_remark.is_match(between);
        if !is_in_remark || gives_other_name.is_match(between) {
            subjects.push(name);
        }
        previous_end = previous_end.max(Some(span.end));
    }
    // A "do not commit" remark excludes the listed files, unless the remark names another file.
    if is_forbidden && !is_in_remark { Vec::new() } else { subjects }
}
