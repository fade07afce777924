//! Completes the header fields and the sections of a Markdown handoff, and what a pointer names.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::{Completion, CompletionKind, Cursor, code};
use crate::{
    actions::select::label,
    model::{Field, FieldKind, HandoffKind},
    parse::links::parent_field,
    text::{Span, regex},
    workspace::Entry,
};

/// A word under the cursor may give way to another, but several are the author's own.
fn preserves_text(cursor: &Cursor, completion: &Completion) -> bool {
    let bare = |text: &str| text.trim_start_matches(['#', ' ']).trim_end().to_lowercase();
    let replaced = bare(cursor.document.slice(&completion.span));
    !replaced.contains(' ') || bare(&completion.text).starts_with(&replaced)
}

pub fn complete(cursor: &Cursor, today: Date) -> Vec<Completion> {
    let (handoff, document) = (cursor.handoff, cursor.document);
    let line = document.lines.span_at(cursor.offset);
    let is_here = |field: &&Field| {
        field.location.path == document.path
            && (line.start..=cursor.offset).contains(&field.value.location.span.start)
    };
    let field =
        handoff.fields.iter().rfind(is_here).map(|field| complete_values(cursor, field, today));
    match field.filter(|values| !values.is_empty()) {
        Some(values) => values,
        None if handoff.kind == HandoffKind::Pointer => {
            let others = handoff
                .workspace
                .entries()
                .filter(|it| it.format == handoff.format && !it.is_archived());
            complete_handoffs(others, &line, |other| other.path().relative_to(&handoff.base_folder))
        }
        None if document.outline.is_fenced(cursor.offset.saturating_sub(1)) => Vec::new(),
        None if cursor.is_in_code() => code::complete(cursor),
        None if regex!(r"^(?:#{1,6}[^#]*)?$").is_match(cursor.line_prefix) => {
            complete_sections(cursor, &line)
        }
        None => Vec::new(),
    }
}

/// Those of the template that it lacks, the required ones first.
fn complete_sections(cursor: &Cursor, line: &Span) -> Vec<Completion> {
    let (handoff, document) = (cursor.handoff, cursor.document);
    let is_in_header =
        document.outline.front_matter.as_ref().is_some_and(|it| it.contains(&cursor.offset));
    if is_in_header || !document.slice(&(cursor.offset..line.end)).trim().is_empty() {
        return Vec::new();
    }
    let is_title = cursor.line_prefix.starts_with("# ")
        && document.outline.headings.first().is_none_or(|it| it.span.start >= line.start);
    let is_lacking = |spec: &usize| {
        handoff.sections_for(*spec).all(|it| it.heading.contains_cursor(&document.path, line.start))
    };
    let specs = (0..handoff.template.sections.len())
        .filter(is_lacking)
        .map(|at| &handoff.template.sections[at]);
    let mut specs: Vec<_> = specs.collect();
    specs.sort_by_key(|spec| !handoff.requires(spec));
    let level = handoff
        .sections
        .iter()
        .find(|it| it.spec.is_some() && !it.heading.contains_cursor(&document.path, line.start));
    let marks = "#".repeat(level.map_or(2, |section| section.level));
    let completions = specs.into_iter().map(|spec| {
        let heading = Completion::new(
            CompletionKind::Section,
            &(line.start..cursor.offset),
            format!("{marks} {}", spec.title),
        );
        let prompt = if spec.prompt.is_empty() {
            String::new()
        } else {
            format!("\n\n{}", spec.placeholder())
        };
        let need = if handoff.requires(spec) { "Required" } else { "Optional" };
        let text = document.convert_newlines(&format!("{}{prompt}", heading.text));
        Completion { text, ..heading.with_detail(format!("{need}. {}", spec.prompt)) }
    });
    completions.filter(|it| !is_title && preserves_text(cursor, it)).collect()
}

/// The newest first.
fn complete_handoffs<'a>(
    others: impl Iterator<Item = Entry<'a>>,
    span: &Span,
    written: impl Fn(Entry<'a>) -> String,
) -> Vec<Completion> {
    let mut others: Vec<_> = others.filter(|other| other.kind == HandoffKind::Regular).collect();
    others.sort_by_key(|other| std::cmp::Reverse((other.date, other.seq(), other.order_in_day)));
    others
        .into_iter()
        .map(|it| {
            Completion::new(CompletionKind::Handoff, span, written(it)).with_detail(label(it))
        })
        .collect()
}

fn complete_values(cursor: &Cursor, field: &Field, today: Date) -> Vec<Completion> {
    let (handoff, document) = (cursor.handoff, cursor.document);
    let value = &field.value.location.span;
    let typed = &document.text[value.start..cursor.offset];
    let start = cursor.offset - typed.trim_start_matches([' ', '\t', '`', '"', '\'']).len();
    // The rest of the word under the cursor goes too, and a remark after it stays.
    let rest = &document.text[cursor.offset..document.lines.span_at(cursor.offset).end];
    let span =
        start..cursor.offset + rest.find([' ', '`', '"', '\'', '|', '*']).unwrap_or(rest.len());
    let plain = |text: String| Completion::new(CompletionKind::Value, &span, text);
    let spec = handoff
        .template
        .fields
        .iter()
        .find(|spec| spec.name.to_lowercase().replace('_', " ") == field.name);
    let names_a_handoff = parent_field(std::slice::from_ref(field)).is_some()
        || matches!(&*field.name, "superseded by" | "supersedes");
    let mut all = match (spec.map(|spec| &spec.kind), field.name.as_str()) {
        _ if names_a_handoff => {
            let is_fit = |other: &Entry| {
                *other != handoff
                    && other.path().is_markdown()
                    && !other.ancestors().any(|it| it == handoff)
            };
            let (own, others): (Vec<_>, Vec<_>) = handoff
                .workspace
                .entries()
                .filter(is_fit)
                .partition(|it| it.is_same_chain(&handoff));
            let written = |other| {
                if handoff.template.front_matter {
                    Entry::handoff(other).path().to_string()
                } else {
                    handoff.link_to(other)
                }
            };
            [own, others]
                .into_iter()
                .flat_map(|some| complete_handoffs(some.into_iter(), &span, written))
                .collect()
        }
        (Some(FieldKind::Keyword(words)), _) => {
            words.iter().map(|word| Completion::new(CompletionKind::Keyword, &span, word)).collect()
        }
        (Some(FieldKind::Date | FieldKind::BareDate), _) | (_, "date") => {
            vec![plain(today.to_string()).with_detail("Today")]
        }
        (Some(FieldKind::FolderAbove(levels)), _) => handoff
            .path()
            .components()
            .rev()
            .nth(*levels)
            .map(|name| plain(name.to_owned()))
            .into_iter()
            .collect(),
        (Some(FieldKind::Chain), _) => {
            let next = handoff
                .valid_parent()
                .and_then(|it| Some((it.chain.as_ref()?.tag(), it.seq()?.checked_add(1)?)));
            let whole = cursor.offset - typed.trim_start().len()..value.end.max(cursor.offset);
            let next = next.map(|(tag, seq)| {
                Completion { span: whole, ..plain(format!("`{tag}` seq `{seq}`")) }
                    .with_detail("After its parent")
            });
            let others = handoff.workspace.entries().filter(|other| *other != handoff);
            let tags: BTreeSet<_> =
                others.filter_map(|other| Some(other.chain.as_ref()?.tag())).collect();
            next.into_iter().chain(tags.into_iter().map(plain)).collect()
        }
        (_, "branch" | "git branch") => {
            handoff.workspace.repo.branch.clone().map(plain).into_iter().collect()
        }
        _ => Vec::new(),
    };
    all.retain(|completion| preserves_text(cursor, completion));
    if typed.is_empty() && !cursor.line_prefix.ends_with(' ') {
        all.iter_mut().for_each(|completion| completion.text.insert(0, ' '));
    }
    all
}
