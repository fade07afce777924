//! Parses header fields, which may be bold, plain, in a list, in a table or in front matter.

use super::{links, roles::title_key};
use crate::{
    model::{ChainLink, Document, Field, FieldError, FieldKind, Section, Spanned, Template},
    text::{
        Span,
        date::{DateError, find_date},
        regex, shift_span, trim_span,
    },
};

/// Returns whether a field names handoffs, branches or issues, and so never mentions code.
pub fn is_metadata(field: &Field) -> bool {
    let name = field.name.as_str();
    links::PARENT_FIELDS.contains(&name)
        || [ChainLink::FIELD, "seq", "prior chain", "supersedes", "superseded by"].contains(&name)
        || ["branch", "git branch", "bead(s)", "beads", "epic"].contains(&name)
}

pub fn normalize_name(written: &str) -> String {
    written.to_lowercase().replace(['_', '-'], " ").trim().to_owned()
}

/// Returns the field with the first of `names` that is present.
pub fn find<'a>(fields: &'a [Field], names: &[&str]) -> Option<&'a Field> {
    names.iter().find_map(|name| fields.iter().find(|field| field.name == *name))
}

/// Parses the fields above the first section, and in sections such as "Metadata".
pub fn parse(document: &Document, template: &Template, sections: &[Section]) -> Vec<Field> {
    let in_file = || sections.iter().filter(|section| section.heading.path == document.path);
    let section_start =
        |index| in_file().nth(index).map_or(document.text.len(), |it| it.heading.span.start);
    let mut fields = parse_span(document, 0..section_start(0));
    for (index, section) in in_file().enumerate().filter(|(_, section)| section.spec.is_none()) {
        let is_subtitle = index == 0 && fields.is_empty();
        let key = title_key(&section.title);
        let is_header = ["metadata", "handoff chain", "header"].iter().any(|it| key.ends_with(it));
        if is_subtitle || is_header {
            fields.extend(parse_span(document, section.body.span.start..section_start(index + 1)));
        }
    }
    for spec in &template.fields {
        let name = spec.name.to_lowercase().replace('_', " ");
        if let Some(field) = fields.iter_mut().find(|field| field.name == name) {
            let is_unset = !spec.required && links::names_no_file(&field.value.value);
            field.error = validate(&spec.kind, &field.value.value).filter(|_| !is_unset);
        }
    }
    fields
}

fn validate(kind: &FieldKind, value: &str) -> Option<FieldError> {
    match kind {
        _ if !value.contains(char::is_alphanumeric) => Some(FieldError::Blank),
        FieldKind::Date | FieldKind::BareDate => match find_date(value) {
            Ok(date) => (*kind == FieldKind::BareDate && date.to_string() != value)
                .then_some(FieldError::NotBareDate(date)),
            Err(DateError::NotADate) => Some(FieldError::NotADate),
            Err(DateError::OutOfRange) => Some(FieldError::DateOutOfRange),
            Err(DateError::Ambiguous(a, b)) => Some(FieldError::AmbiguousDate(a, b)),
        },
        FieldKind::Keyword(keywords) => {
            let words = format!("{} ", title_key(value)).replace("complete ", "completed ");
            let is_prefix =
                |keyword: &String| words.starts_with(&format!("{} ", title_key(keyword)));
            let is_unfilled =
                keywords.iter().all(|keyword| value.contains(keyword)) && value.contains('|');
            (is_unfilled || !keywords.iter().any(is_prefix)).then_some(FieldError::UnknownKeyword)
        }
        FieldKind::Chain | FieldKind::Text | FieldKind::FolderAbove(_) => None,
    }
}

fn parse_span(document: &Document, span: Span) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for line in document.lines.spans_in(span) {
        let comments = document.outline.comments_from(line.start);
        let comment = comments.first().filter(|comment| comment.start < line.end);
        let line = line.start..comment.map_or(line.end, |comment| comment.start.max(line.start));
        if document.outline.is_fenced(line.start) {
            continue;
        }
        let found = parse_line(document, line.clone());
        match fields.last_mut() {
            Some(last) if found.is_empty() && is_continuation(document, last, &line) => {
                last.location.span.end = line.end;
                last.value = parse_value(document, last.value.location.span.start..line.end);
            }
            _ => fields.extend(found),
        }
    }
    fields
}

/// Returns whether `line` continues a wrapped list of ancestors, or names a file for a blank field.
fn is_continuation(document: &Document, field: &Field, line: &Span) -> bool {
    let text = document.slice(line).trim();
    let adjacent =
        document.lines.line_of(field.location.span.end) + 1 == document.lines.line_of(line.start);
    let has_arrow = field.value.value.ends_with(['>', '→'])
        || text.starts_with(['>', '→']) && field.name == "prior chain";
    let is_link = !text.contains(':')
        && field.value.value.is_empty()
        && links::find_file_name(text).is_some();
    adjacent && (has_arrow || is_link) && !text.is_empty()
}

fn parse_line(document: &Document, line: Span) -> Vec<Field> {
    let text = document.slice(&line);
    let leading = regex!(
        r"(?x)^(?:[\s>+*-]|[^\x00-\x7f\u{c0}-\u{1fff}\u{3040}-\u{d7ff}])*?(?:
            (?<bold>[*_]{0,2})(?<name>[A-Za-z][A-Za-z()_\ -]{1,24}?)[*_]{0,2}\ ?[:：](?:\*\*|__|\*\ )?
          | \|\s*[*_]{0,2}(?<cell>[A-Za-z][A-Za-z()_\ -]{1,24}?):?[*_]{0,2}:?\s*\|)"
    );
    let further = regex!(
        r"(?xi)(?:\s*[·•|;,—]\s*[*_]{0,2}|\s+\*\*)
          (?<name>date|status|chain|seq|parent|prior\ chain|branch|commit|epic|bead\(s\)|beads|auto)
          [*_]{0,2}:(?:\*\*|__)?"
    );
    let Some(first) = leading.captures(text) else { return Vec::new() };
    let Some(name) = first.name("name").or(first.name("cell")) else { return Vec::new() };
    let after_first = first.get_match().end();
    let mut labels = vec![(name.as_str(), first.name("bold").unwrap_or(name).start()..after_first)];
    labels.extend(further.captures_iter(&text[after_first..]).filter_map(|found| {
        Some((found.name("name")?.as_str(), shift_span(found.get_match().range(), after_first)))
    }));
    let last_end = text.trim_end_matches([' ', '\t', '|', '\\']).len();
    let ends = labels.iter().skip(1).map(|(_, label)| label.start).chain([last_end]);
    let field = |((name, label), end): (&(&str, Span), usize)| {
        let value = parse_value(document, shift_span(label.end..end.max(label.end), line.start));
        let location = document.location(line.start + label.start..value.location.span.end);
        Field { name: normalize_name(name), location, value, error: None }
    };
    labels.iter().zip(ends).map(field).collect()
}

fn parse_value(document: &Document, span: Span) -> Spanned<String> {
    document.spanned(trim_span(&document.text, span))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::path::RepoPath;

    fn fields(text: &str) -> Vec<String> {
        let document = Document::new(RepoPath::new("a.md"), text.to_owned());
        let fields = parse(&document, &Template::default(), &[]);
        fields.iter().map(|field| format!("{}={}", field.name, field.value.value)).collect()
    }

    #[test]
    fn a_field_is_parsed_in_any_markup() {
        for line in [
            "**Prior chain:** x",
            "**Prior Chain**: x  ",
            "Prior chain: x <!-- why -->",
            "- **Prior chain:** x",
            "* __Prior chain__ : x",
            "> 🔗 **Prior chain:**\tx\\",
            "| **Prior chain** | x |",
            "---\nprior_chain: x\n---\n",
        ] {
            assert_eq!(fields(line), ["prior chain=x"], "{line}");
        }
    }

    #[test]
    fn one_line_may_have_several_fields() {
        assert_eq!(
            fields("**Chain:** auth · **Seq:** 1 · parent: none"),
            ["chain=auth", "seq=1", "parent=none"]
        );
    }

    #[test]
    fn code_blocks_and_comments_are_skipped() {
        assert!(fields("```\nDate: x\n```\n<!--\nStatus: y\n-->").is_empty());
    }
}
