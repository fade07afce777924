//! Completes the header fields and sections of a Markdown handoff, and the path in a pointer.

use std::{cmp::Reverse, collections::BTreeSet};

use itertools::Itertools;
use jiff::civil::Date;

use super::{Completion, CompletionKind, Cursor, code};
use crate::{
    actions::select::label,
    model::{Field, FieldKind, HandoffKind, Section},
    parse::links::parent_field,
    text::{Span, regex},
    workspace::Entry,
};

pub fn complete(cursor: Cursor, today: Date) -> Vec<Completion> {
    let Cursor { handoff, document, offset } = cursor;
    let line = document.lines.span_at(offset);
    let field = handoff.fields.iter().rfind(|field| {
        field.location.path == document.path
            && (line.start..=offset).contains(&field.value.location.span.start)
    });
    let values = field.map(|field| complete_values(cursor, field, today)).unwrap_or_default();
    if !values.is_empty() {
        values
    } else if handoff.kind == HandoffKind::Pointer {
        let others =
            newest_first(handoff).filter(|it| it.format == handoff.format && !it.is_archived());
        let path = |other: Entry| other.path().relative_to(&handoff.base_folder);
        others.map(|other| handoff_completion(other, &line, path(other))).collect()
    } else if document.outline.is_fenced(offset.saturating_sub(1)) {
        Vec::new()
    } else if cursor.is_in_code_span() {
        code::complete(cursor)
    } else {
        complete_sections(cursor, &line)
    }
}

/// Returns whether a completion replaces at most one word, or only extends the text it replaces.
fn preserves_text(cursor: Cursor, completion: &Completion) -> bool {
    let normalize = |text: &str| text.trim_start_matches(['#', ' ']).trim_end().to_lowercase();
    let replaced = normalize(cursor.document.slice(&completion.span));
    !replaced.contains(' ') || normalize(&completion.text).starts_with(&replaced)
}

/// Completes the template's sections that the handoff lacks, with the required sections first.
fn complete_sections(cursor: Cursor, line: &Span) -> Vec<Completion> {
    let Cursor { handoff, document, offset } = cursor;
    let is_heading = regex!(r"^(?:#{1,6}[^#]*)?$").is_match(cursor.line_prefix())
        && document.slice(&(offset..line.end)).trim().is_empty();
    let is_title = cursor.line_prefix().starts_with("# ")
        && document.outline.headings.first().is_none_or(|it| it.span.start >= line.start);
    let is_in_header = document.outline.front_matter.iter().any(|it| it.contains(&offset));
    if !is_heading || is_title || is_in_header {
        return Vec::new();
    }
    let is_being_typed = |it: &Section| it.heading.contains_cursor(&document.path, line.start);
    let sibling = handoff.sections.iter().find(|it| it.spec.is_some() && !is_being_typed(it));
    let hashes = "#".repeat(sibling.map_or(2, |section| section.level));
    let specs = handoff.template.sections.iter().enumerate();
    let missing = specs.filter(|(index, _)| handoff.sections_for(*index).all(is_being_typed));
    let mut completions = Vec::new();
    for (_, spec) in missing.sorted_by_key(|(_, spec)| !handoff.requires(spec)) {
        let heading = format!("{hashes} {}", spec.title);
        let mut item = Completion::new(CompletionKind::Section, &(line.start..offset), heading);
        if !spec.prompt.is_empty() {
            item.text += &document.convert_newlines(&format!("\n\n{}", spec.placeholder()));
        }
        let requirement = if handoff.requires(spec) { "Required" } else { "Optional" };
        completions.push(item.with_detail(format!("{requirement}. {}", spec.prompt)));
    }
    completions.retain(|completion| preserves_text(cursor, completion));
    completions
}

/// Returns the `Regular` handoffs in the same workspace as `handoff`, newest first.
fn newest_first(handoff: Entry<'_>) -> impl Iterator<Item = Entry<'_>> {
    let regular = handoff.workspace.entries().filter(|it| it.kind == HandoffKind::Regular);
    regular.sorted_by_key(|it| Reverse((it.date, it.seq(), it.order_in_day)))
}

fn handoff_completion(handoff: Entry, span: &Span, text: String) -> Completion {
    Completion::new(CompletionKind::Handoff, span, text).with_detail(label(handoff))
}

/// Completes a link to an earlier handoff, with those of the same chain first.
fn complete_links(handoff: Entry, span: &Span) -> Vec<Completion> {
    let candidates = newest_first(handoff).filter(|other| {
        *other != handoff && other.path().is_markdown() && !other.ancestors().contains(&handoff)
    });
    let completions = candidates.sorted_by_key(|it| !it.is_same_chain(&handoff)).map(|other| {
        let is_yaml = handoff.template.front_matter;
        let link = if is_yaml { other.path().to_string() } else { handoff.link_to(other) };
        handoff_completion(other, span, link)
    });
    completions.collect()
}

/// Completes the chain field. The parent's tag with the next `seq` comes first and replaces the
/// `whole` value. The chain tags of other handoffs follow, and replace only `word`.
fn complete_chains(handoff: Entry, word: &Span, whole: &Span) -> Vec<Completion> {
    let next = handoff.valid_parent().and_then(|parent| {
        let (tag, seq) = (parent.chain.as_ref()?.tag(), parent.seq()?.checked_add(1)?);
        let next = Completion::new(CompletionKind::Value, whole, format!("`{tag}` seq `{seq}`"));
        Some(next.with_detail("The parent handoff's chain, with the next sequence number"))
    });
    let others = handoff.workspace.entries().filter(|other| *other != handoff);
    let tags: BTreeSet<_> = others.filter_map(|it| Some(it.chain.as_ref()?.tag())).collect();
    let tags = tags.into_iter().map(|tag| Completion::new(CompletionKind::Value, word, tag));
    next.into_iter().chain(tags).collect()
}

fn complete_values(cursor: Cursor, field: &Field, today: Date) -> Vec<Completion> {
    let Cursor { handoff, document, offset } = cursor;
    let old_value = &field.value.location.span;
    let typed = &document.text[old_value.start..offset];
    let start = offset - typed.trim_start_matches([' ', '\t', '`', '"', '\'']).len();
    // The rest of the word under the cursor is replaced too, but a remark after the word is kept.
    let rest = &document.text[offset..document.lines.span_at(offset).end];
    let span = start..offset + rest.find([' ', '`', '"', '\'', '|', '*']).unwrap_or(rest.len());
    let value = |text: &str| Completion::new(CompletionKind::Value, &span, text);
    let mut specs = handoff.template.fields.iter();
    let spec = specs.find(|spec| spec.name.to_lowercase().replace('_', " ") == field.name);
    let is_parent = parent_field(std::slice::from_ref(field)).is_some();
    let mut completions = match (spec.map(|spec| &spec.kind), field.name.as_str()) {
        _ if is_parent => complete_links(handoff, &span),
        (_, "superseded by" | "supersedes") => complete_links(handoff, &span),
        (Some(FieldKind::Keyword(words)), _) => {
            words.iter().map(|word| Completion::new(CompletionKind::Keyword, &span, word)).collect()
        }
        (Some(FieldKind::Date | FieldKind::BareDate), _) | (_, "date") => {
            vec![value(&today.to_string()).with_detail("Today")]
        }
        (Some(FieldKind::FolderAbove(levels)), _) => {
            Vec::from_iter(handoff.path().components().nth_back(*levels).map(value))
        }
        (Some(FieldKind::Chain), _) => {
            let whole_value = offset - typed.trim_start().len()..old_value.end.max(offset);
            complete_chains(handoff, &span, &whole_value)
        }
        (_, "branch" | "git branch") => {
            Vec::from_iter(handoff.workspace.repo.branch.as_deref().map(value))
        }
        _ => Vec::new(),
    };
    completions.retain(|completion| preserves_text(cursor, completion));
    if typed.is_empty() && !cursor.line_prefix().ends_with(' ') {
        completions.iter_mut().for_each(|completion| completion.text.insert(0, ' '));
    }
    completions
}
