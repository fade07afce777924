//! Header fields, whether bold, plain, listed, in a table, on one line or in front matter.

use super::sections;
use crate::{
    model::{Document, Field, FieldKind, Flaw, Section, Stated, Template},
    text::{
        Span,
        date::{DateProblem, find_date},
        regex, shifted, trim_span,
    },
};

/// Fields that name handoffs, branches and issues, never code.
pub const BOOKKEEPING: &[&str] = &[
    "chain",
    "seq",
    "parent",
    "parent handoff",
    "previous",
    "previous handoff",
    "continues from",
    "prior chain",
    "supersedes",
    "source handoff",
    "superseded by",
    "branch",
    "git branch",
    "bead(s)",
    "beads",
    "epic",
];

pub fn name_of(written: &str) -> String {
    written.to_lowercase().replace(['_', '-'], " ").trim().to_owned()
}

/// The field under the first of `names` that is used.
pub fn find<'a>(fields: &'a [Field], names: &[&str]) -> Option<&'a Field> {
    names.iter().find_map(|name| fields.iter().find(|field| field.name == *name))
}

/// The fields above the first section, and in sections that exist to hold them.
pub fn read(document: &Document, template: &Template, sections: &[Section]) -> Vec<Field> {
    let own = || sections.iter().filter(|section| section.heading.path == document.path);
    let header_end = own().next().map_or(document.text.len(), |first| first.heading.span.start);
    let mut fields = in_span(document, 0..header_end);
    for (index, section) in own().enumerate().filter(|(_, section)| section.spec.is_none()) {
        let is_subtitle = index == 0 && fields.is_empty();
        let key = sections::key(&section.title);
        if is_subtitle
            || ["metadata", "handoff chain", "header"].iter().any(|end| key.ends_with(end))
        {
            let end =
                own().nth(index + 1).map_or(document.text.len(), |next| next.heading.span.start);
            fields.extend(in_span(document, section.body.span.start..end));
        }
    }
    for spec in &template.fields {
        let name = spec.name.to_lowercase().replace('_', " ");
        if let Some(field) = fields.iter_mut().find(|field| field.name == name) {
            let is_unset = !spec.required && super::links::says_none(&field.value.value);
            field.flaw = flaw(&spec.kind, &field.value.value).filter(|_| !is_unset);
        }
    }
    fields
}

fn flaw(kind: &FieldKind, value: &str) -> Option<Flaw> {
    match kind {
        _ if !value.contains(char::is_alphanumeric) => Some(Flaw::Blank),
        FieldKind::Date | FieldKind::BareDate => match find_date(value) {
            Ok(date) => (*kind == FieldKind::BareDate && date.to_string() != value)
                .then_some(Flaw::NotBare(date)),
            Err(DateProblem::NotADate) => Some(Flaw::NotADate),
            Err(DateProblem::NotInCalendar) => Some(Flaw::NotInCalendar),
            Err(DateProblem::Ambiguous(a, b)) => Some(Flaw::AmbiguousDate(a, b)),
        },
        FieldKind::Keyword(keywords) => {
            let said = format!("{} ", sections::key(value)).replace("complete ", "completed ");
            let leads =
                |keyword: &String| said.starts_with(&format!("{} ", sections::key(keyword)));
            let is_the_template =
                keywords.iter().all(|keyword| value.contains(keyword)) && value.contains('|');
            (is_the_template || !keywords.iter().any(leads)).then_some(Flaw::UnknownKeyword)
        }
        FieldKind::Chain | FieldKind::Text | FieldKind::FolderAbove(_) => None,
    }
}

fn in_span(document: &Document, span: Span) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for line in document.lines.within(span) {
        let comment =
            document.outline.comments_from(line.start).first().filter(|c| c.start < line.end);
        let line = line.start..comment.map_or(line.end, |comment| comment.start.max(line.start));
        if document.outline.is_fenced(line.start) {
            continue;
        }
        let found = in_line(document, line.clone());
        match fields.last_mut() {
            Some(last) if found.is_empty() && runs_on(document, last, &line) => {
                last.place.span.end = line.end;
                last.value = value(document, last.value.place.span.start..line.end);
            }
            _ => fields.extend(found),
        }
    }
    fields
}

/// Whether `line` carries on a trail of arrows that was wrapped, or is the link of a blank field.
fn runs_on(document: &Document, field: &Field, line: &Span) -> bool {
    let text = document.slice(line).trim();
    let adjacent =
        document.lines.index_of(field.place.span.end) + 1 == document.lines.index_of(line.start);
    let arrowed = field.value.value.ends_with(['>', '→'])
        || text.starts_with(['>', '→']) && field.name == "prior chain";
    let awaits_link = field.value.value.is_empty()
        && super::links::file_name(text).is_some()
        && !text.contains(':');
    adjacent && (arrowed || awaits_link) && !text.is_empty()
}

fn in_line(document: &Document, line: Span) -> Vec<Field> {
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
        Some((found.name("name")?.as_str(), shifted(found.get_match().range(), after_first)))
    }));
    let last_end = text.trim_end_matches([' ', '\t', '|', '\\']).len();
    let ends = labels.iter().skip(1).map(|(_, label)| label.start).chain([last_end]);
    let field = |((name, label), end): (&(&str, Span), usize)| {
        let value = value(document, shifted(label.end..end.max(label.end), line.start));
        Field {
            name: name_of(name),
            place: document.place(line.start + label.start..value.place.span.end),
            value,
            flaw: None,
        }
    };
    labels.iter().zip(ends).map(field).collect()
}

fn value(document: &Document, span: Span) -> Stated<String> {
    let span = trim_span(&document.text, span);
    Stated { value: document.slice(&span).to_owned(), place: document.place(span) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::path::RepoPath;

    fn fields(text: &str) -> Vec<String> {
        let document = Document::new(RepoPath::new("a.md"), text.to_owned());
        let fields = read(&document, &Template::default(), &[]);
        fields.iter().map(|field| format!("{}={}", field.name, field.value.value)).collect()
    }

    #[test]
    fn every_way_to_write_a_field() {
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
    fn several_fields_on_one_line() {
        assert_eq!(
            fields("**Chain:** auth · **Seq:** 1 · parent: none"),
            ["chain=auth", "seq=1", "parent=none"]
        );
    }

    #[test]
    fn fences_and_comments_hold_no_fields() {
        assert!(fields("```\nDate: x\n```\n<!--\nStatus: y\n-->").is_empty());
    }
}
