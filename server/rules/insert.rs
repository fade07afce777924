//! Builds the edits that add a section, a header field or more text to a handoff.

use std::sync::Arc;

use anyhow::Context;

use crate::{
    edit::{Splice, apply},
    model::{Document, Handoff, Section, SectionContent},
    parse::{labels::LABEL_LEVEL, none},
    text::{
        Span, bom_len,
        markdown::{Block, BlockKind},
        markup::{data_key, starts_list_item, yaml_string},
        regex, shift_span,
    },
};

/// Returns the edits that add sections, each given as its index in the template and its body.
///
/// Only the sections that belong in the same file as the first are added. Returns `None` if a
/// heading would end up inside a code block or a comment.
pub fn add_sections<'a>(
    handoff: &'a Handoff,
    new: &[(usize, String)],
) -> Option<(&'a Document, Vec<Splice>)> {
    let known = || handoff.sections.iter().filter(|section| section.spec.is_some());
    let level = known().map(|section| section.level).min().unwrap_or(2);
    let last_document: &Document = handoff.documents.last()?;
    // A new section goes above the next section in template order, or else at the very end.
    let position = |spec: usize| {
        let later = known().filter(|section| section.spec > Some(spec) && section.level == level);
        let Some(next) = later.min_by_key(|section| section.spec) else {
            return (last_document, last_document.text.len());
        };
        let document = handoff.document(&next.heading);
        (document, start_with_comments(document, next.heading.span.start))
    };
    let document = position(new.first()?.0).0;
    let mut splices = Vec::<Splice>::new();
    for (spec, body) in new.iter().filter(|(spec, _)| position(*spec).0.path == document.path) {
        let (at, title) = (position(*spec).1, &handoff.template.sections[*spec].title);
        let is_at_end = at == document.text.len();
        let follows_new_section = splices.iter().any(|splice| splice.span.start == at);
        let prefix = match (follows_new_section, is_at_end) {
            (false, _) => padding_before(document, at),
            (true, true) => "\n",
            (true, false) => "",
        };
        let suffix = if is_at_end { "" } else { "\n" };
        let text = format!("{prefix}{} {title}\n\n{body}\n{suffix}", "#".repeat(level));
        splices.push(Splice::insert(at, document.convert_newlines(&text)));
    }
    let result = document.with_text(apply(&document.text, &splices));
    (result.outline.headings.len() == document.outline.headings.len() + splices.len())
        .then_some((document, splices))
}

/// Returns the edit that adds a section to the end of a handoff, in the style of its other sections.
pub fn new_last_section(handoff: &Handoff, title: &str, body: &str) -> Splice {
    let document = handoff.documents.last().map_or(handoff.main_document(), Arc::as_ref);
    let model = handoff.all_sections().min_by_key(|section| section.level);
    let text = render_section_like(handoff, model, title, body);
    let end = document.text.len();
    Splice::insert(
        end,
        document.convert_newlines(&format!("{}{text}\n", padding_before(document, end))),
    )
}

/// Renders a section whose title has the same markup as that of `model`: a heading, a label or a tag.
pub fn render_section_like(
    handoff: &Handoff,
    model: Option<&Section>,
    title: &str,
    body: &str,
) -> String {
    match model.map(|it| (it.level, handoff.text(&it.heading))) {
        Some((_, written)) if written.starts_with('<') && title.is_ascii() => {
            let tag = data_key(title);
            format!("<{tag}>\n{body}\n</{tag}>")
        }
        Some((LABEL_LEVEL, written)) if written.contains("**") => format!("**{title}:**\n\n{body}"),
        Some((LABEL_LEVEL, _)) => format!("{title}:\n{body}"),
        Some((level, _)) => format!("{} {title}\n\n{body}", "#".repeat(level)),
        None if handoff.path().is_markdown() => format!("## {title}\n\n{body}"),
        None => format!("{title}:\n{body}"),
    }
}

/// Returns the offset at which a heading starts, including any comments directly above it.
pub fn start_with_comments(document: &Document, heading: usize) -> usize {
    let mut start = document.lines.span_at(heading).start;
    let comments = document.outline.comments.iter().rev();
    for comment in comments.skip_while(|comment| comment.end > heading) {
        let is_adjacent = document.lines.line_of(comment.end) + 1 == document.lines.line_of(start);
        if !is_adjacent || document.lines.span_at(comment.start).start != comment.start {
            break;
        }
        start = comment.start;
    }
    start
}

/// Returns the newlines to insert at `at` so that a blank line comes before it.
fn padding_before(document: &Document, at: usize) -> &'static str {
    if document.lines.span_at(at).start < at {
        return "\n\n";
    }
    let previous = document.lines.line_of(at).checked_sub(1);
    if previous.is_some_and(|line| has_text(document, line)) { "\n" } else { "" }
}

fn has_text(document: &Document, line: usize) -> bool {
    document.lines.get(line).is_some_and(|span| !document.slice(&span).trim().is_empty())
}

fn is_in_front_matter(document: &Document, offset: usize) -> bool {
    document.outline.front_matter.as_ref().is_some_and(|span| span.contains(&offset))
}

/// Returns the edit that adds a header field, in the style of the neighbouring field. It goes below
/// the fields named in `after`. If the header has none of them, it goes above the known fields.
pub fn add_field(handoff: &Handoff, name: &str, value: &str, after: &[&str]) -> Splice {
    let document = handoff.main_document();
    let span_of = |name: &str| Some(&handoff.field(name)?.location.span);
    let earlier = after.iter().filter_map(|name| span_of(name));
    if handoff.template.front_matter {
        return add_to_front_matter(document, &format!("{name}: {value}\n"), earlier);
    }
    let previous = earlier.max_by_key(|span| span.end);
    let known = handoff.template.fields.iter().map(|spec| spec.name.as_str()).chain(["parent"]);
    let first_known = known.filter_map(span_of).min_by_key(|span| span.start);
    let Some(neighbour) = previous.or(first_known) else {
        return add_first_field(handoff, &format!("**{name}:** {value}"));
    };
    let line = document.lines.span_at(neighbour.start);
    let text = if is_in_front_matter(document, line.start) {
        format!("{}: {}", name.to_lowercase(), value.replace('`', ""))
    } else if document.slice(&line).starts_with('|') {
        format!("| **{name}** | {value} |")
    } else {
        let marker = regex!(r"^[ >]*(?:[-*+] +)?").find(document.slice(&line));
        format!("{}**{name}:** {value}", marker.map_or("", |marker| marker.as_str()))
    };
    let newline = document.lines.newline();
    match previous {
        Some(span) => {
            Splice::insert(document.lines.span_at(span.end).end, format!("{newline}{text}"))
        }
        None => Splice::insert(line.start, format!("{text}{newline}")),
    }
}

/// Works like `add_field`, for a handoff in Markdown, YAML or plain text, with or without a header.
pub fn add_header_line(handoff: &Handoff, name: &str, value: &str) -> Splice {
    let document = handoff.main_document();
    let insert = |at, line: String| Splice::insert(at, document.convert_newlines(&line));
    let is_date = value.parse::<jiff::civil::Date>().is_ok();
    let yaml = if is_date { value.to_owned() } else { yaml_string(value) };
    let yaml = format!("{}: {yaml}\n", data_key(name));
    let first_key = document.outline.headings.first().filter(|_| document.path.is_yaml());
    match (&document.outline.front_matter, first_key) {
        (Some(keys), _) => insert(keys.end, yaml),
        (_, Some(first)) => insert(first.span.start, yaml),
        _ if !document.path.is_markdown() => {
            insert(bom_len(&document.text), format!("{name}: {value}\n\n"))
        }
        _ => add_field(handoff, name, value, &["date", "status", "branch"]),
    }
}

/// Starts a header below the title, or above the first block if there is no title.
fn add_first_field(handoff: &Handoff, field: &str) -> Splice {
    let document = handoff.main_document();
    let line_at = |offset| document.lines.span_at(offset);
    let (at, text) = match (&handoff.title, document.outline.blocks.first()) {
        (Some(title), _) => (line_at(title.location.span.end).end, format!("\n\n{field}\n")),
        (None, Some(block)) => (line_at(block.span.start).start, format!("{field}\n\n")),
        (None, None) => (0, format!("{field}\n\n")),
    };
    let has_gap = document.text[at..].starts_with(&document.convert_newlines("\n\n"));
    Splice::insert(at, document.convert_newlines(if has_gap { text.trim_end() } else { &text }))
}

/// Adds `line` to the front matter, below the fields at the `earlier` spans or else at the end.
/// Creates the front matter if there is none.
fn add_to_front_matter<'a>(
    document: &Document,
    line: &str,
    earlier: impl Iterator<Item = &'a Span>,
) -> Splice {
    let Some(front_matter) = &document.outline.front_matter else {
        let text = document.convert_newlines(&format!("---\n{line}---\n\n"));
        return Splice::insert(bom_len(&document.text), text);
    };
    let last_end = earlier.map(|span| span.end).filter(|end| front_matter.contains(end)).max();
    let next_line = last_end.and_then(|end| document.lines.get(document.lines.line_of(end) + 1));
    let at = next_line.map_or(front_matter.end, |line| line.start);
    Splice::insert(at, document.convert_newlines(line))
}

/// Returns the edit that sets or adds a top-level front matter field, keeping its YAML comment.
pub fn set_field(handoff: &Handoff, name: &str, value: &str) -> Splice {
    let document = handoff.main_document();
    let is_top_level =
        |at| document.lines.span_at(at).start == at && is_in_front_matter(document, at);
    let wanted = name.replace('_', " ");
    let mut fields = handoff.fields.iter().filter(|field| field.name == wanted);
    let Some(field) = fields.find(|field| is_top_level(field.location.span.start)) else {
        return add_field(handoff, name, value, &[]);
    };
    let old = &field.value;
    let comment_len = regex!(r#"^(?:(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^#].*?)(\s+#.*|)|(#.*))$"#)
        .captures(&old.value)
        .and_then(|found| found.get(1).or(found.get(2)))
        .map_or(0, |comment| comment.len());
    let span = old.location.span.start..old.location.span.end - comment_len;
    let prefix = if document.text[..span.start].ends_with([' ', '\t']) { "" } else { " " };
    let suffix = if span.is_empty() && comment_len > 0 { " " } else { "" };
    Splice::replace(span, format!("{prefix}{value}{suffix}"))
}

/// Returns the edit that appends `text` to a template section, continuing its table or list.
/// The text replaces a bare "None" or the template's prompt, but never anything else.
pub fn append(handoff: &Handoff, title: &str, text: &str) -> anyhow::Result<Splice> {
    Ok(append_with_document(handoff, title, text)?.1)
}

/// Works like [`append`], and also returns the file that the edit applies to.
pub fn append_with_document<'a>(
    handoff: &'a Handoff,
    title: &str,
    text: &str,
) -> anyhow::Result<(&'a Document, Splice)> {
    let spec = handoff.template.section_index(title);
    let spec = spec.with_context(|| format!("this format has no section \"{title}\""))?;
    let Some(section) = handoff.sections_for(spec).next() else {
        let added = add_sections(handoff, &[(spec, text.to_owned())])
            .and_then(|(document, mut splices)| Some((document, splices.pop()?)));
        return added.with_context(|| {
            format!("{} ends inside a code block or a comment; close it first", handoff.path())
        });
    };
    let (document, body) = (handoff.document(&section.body), &section.body.span);
    let prompt = handoff.template.sections[spec].placeholder();
    let splice = match find_placeholder(document.slice(body), section.content, &prompt) {
        Some(span) => {
            Splice::replace(shift_span(span, body.start), document.convert_newlines(text))
        }
        None => append_to_body(document, body, text),
    };
    Ok((document, splice))
}

/// Finds the bare "None" or the unanswered prompt in `body` that new text replaces.
fn find_placeholder(body: &str, content: SectionContent, prompt: &str) -> Option<Span> {
    if let Some(span) = none::find_replaceable_body(body) {
        return Some(span);
    }
    let start = body.find(prompt)?;
    (content == SectionContent::Placeholder).then_some(start..start + prompt.len())
}

/// Returns the edit that adds `text` after the last line of `body`, continuing its table or list.
pub fn append_to_body(document: &Document, body: &Span, text: &str) -> Splice {
    let (lines, blocks) = (&document.lines, document.outline.blocks_in(body));
    let is_row = |block: &&Block| matches!(block.kind, BlockKind::TableHead | BlockKind::TableRow);
    // A table row continues the section's last table.
    if text.starts_with("| `")
        && let Some(row) = blocks.iter().rfind(is_row)
    {
        // A table without rows ends with the delimiter line below its header.
        let last_line =
            lines.line_of(row.span.start) + usize::from(row.kind == BlockKind::TableHead);
        let at = lines.get(last_line).map_or(body.end, |line| line.end);
        return Splice::insert(at, document.convert_newlines(&format!("\n{text}")));
    }
    let blank_or_rule = regex!(r"^\s*(?:-{3,}|\*{3,}|_{3,}|</[a-z_]+>)?\s*$");
    let last = lines
        .spans_in(body.clone())
        .filter(|line| !blank_or_rule.is_match(document.slice(line)))
        .last();
    let at = last.unwrap_or(lines.span_at(body.start)).end;
    let continues_list = starts_list_item(text)
        && blocks.last().is_some_and(|block| matches!(block.kind, BlockKind::Item { .. }));
    let prefix = if continues_list { "\n" } else { "\n\n" };
    // A `---` line directly below the new text would turn that text into a heading.
    let suffix = if has_text(document, lines.line_of(at) + 1) { "\n" } else { "" };
    Splice::insert(at, document.convert_newlines(&format!("{prefix}{text}{suffix}")))
}
