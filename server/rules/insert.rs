//! Where a new section or header field goes, and how it is written there.

use anyhow::Context;

use crate::{
    edit::{Splice, apply},
    model::{Document, Handoff, Section, SectionContent},
    text::{Span, markdown::BlockKind, regex, shift_span},
};

/// Adds the template's sections with these bodies, in template order. Only those that belong in
/// the same file as the first are added. `None` if they would land inside a code block or comment.
pub fn add_sections<'a>(
    handoff: &'a Handoff,
    new: &[(usize, String)],
) -> Option<(&'a Document, Vec<Splice>)> {
    let known = || handoff.sections.iter().filter(|section| section.spec.is_some());
    let level = known().map(|section| section.level).min().unwrap_or(2);
    let position = |spec: usize| {
        let later = known().filter(|section| section.spec > Some(spec) && section.level == level);
        match later.min_by_key(|section| section.spec) {
            Some(next) => {
                let document = handoff.document(&next.heading);
                (document, start_with_comments(document, next.heading.span.start))
            }
            None => {
                let last = handoff.documents.last().map_or(handoff.main_document(), |last| last);
                (last, last.text.len())
            }
        }
    };
    let document = position(new.first()?.0).0;
    let mut splices = Vec::<Splice>::new();
    for (spec, body) in new.iter().filter(|(spec, _)| position(*spec).0.path == document.path) {
        let at = position(*spec).1;
        let section =
            format!("{} {}\n\n{body}\n", "#".repeat(level), handoff.template.sections[*spec].title);
        let follows_ours = splices.iter().any(|splice| splice.span.start == at);
        let text = match (at == document.text.len(), follows_ours) {
            (true, true) => format!("\n{section}"),
            (true, false) => format!("{}{section}", padding_before(document, at)),
            (false, true) => format!("{section}\n"),
            (false, false) => format!("{}{section}\n", padding_before(document, at)),
        };
        splices.push(Splice::insert(at, document.convert_newlines(&text)));
    }
    let result = Document::new(document.path.clone(), apply(&document.text, &splices));
    (result.outline.headings.len() == document.outline.headings.len() + splices.len())
        .then_some((document, splices))
}

/// A comment right above a heading belongs to it.
pub fn start_with_comments(document: &Document, heading: usize) -> usize {
    let mut start = document.lines.span_at(heading).start;
    for comment in
        document.outline.comments.iter().rev().skip_while(|comment| comment.end > heading)
    {
        let is_adjacent = document.lines.line_of(comment.end) + 1 == document.lines.line_of(start);
        if !is_adjacent || document.lines.span_at(comment.start).start != comment.start {
            break;
        }
        start = comment.start;
    }
    start
}

/// The line ends that make a blank line before `at`.
fn padding_before(document: &Document, at: usize) -> &'static str {
    let line = document.lines.line_of(at);
    let previous = line.checked_sub(1).and_then(|line| document.lines.get(line));
    match () {
        () if document.lines.span_at(at).start < at => "\n\n",
        () if previous.is_some_and(|line| !document.slice(&line).trim().is_empty()) => "\n",
        () => "",
    }
}

/// Adds a field to the header, after the last one of `after` that is there, in its neighbour's
/// style.
pub fn add_field(handoff: &Handoff, name: &str, value: &str, after: &[&str]) -> Splice {
    let document = handoff.main_document();
    if handoff.template.front_matter {
        return add_to_front_matter(handoff, name, value, after);
    }
    let before_it = after
        .iter()
        .filter_map(|name| handoff.field(name))
        .max_by_key(|field| field.location.span.end);
    let first_known = || {
        ["date", "status", "chain", "parent"]
            .iter()
            .filter_map(|name| handoff.field(name))
            .min_by_key(|f| f.location.span.start)
    };
    let Some(neighbour) = before_it.or_else(first_known) else {
        let (at, text) = match &handoff.title {
            Some(title) => (title.location.span.end, format!("\n\n**{name}:** {value}\n")),
            None => {
                let first = document
                    .outline
                    .blocks
                    .first()
                    .map(|block| document.lines.span_at(block.span.start).start);
                (first.unwrap_or(0), format!("**{name}:** {value}\n\n"))
            }
        };
        let at = if handoff.title.is_some() { document.lines.span_at(at).end } else { at };
        let has_gap = document.text[at..].starts_with(&document.convert_newlines("\n\n"));
        let text = if has_gap { text.trim_end() } else { &text };
        return Splice::insert(at, document.convert_newlines(text));
    };
    let line = document.lines.span_at(neighbour.location.span.start);
    let in_front_matter =
        document.outline.front_matter.as_ref().is_some_and(|span| span.contains(&line.start));
    let lead =
        regex!(r"^[ >]*(?:[-*+] +)?").find(document.slice(&line)).map_or("", |lead| lead.as_str());
    let text = match () {
        () if in_front_matter => format!("{}: {}", name.to_lowercase(), value.replace('`', "")),
        () if document.slice(&line).starts_with('|') => format!("| **{name}** | {value} |"),
        () => format!("{lead}**{name}:** {value}"),
    };
    let newline = document.lines.newline();
    match before_it {
        Some(field) => Splice::insert(
            document.lines.span_at(field.location.span.end).end,
            format!("{newline}{text}"),
        ),
        None => Splice::insert(line.start, format!("{text}{newline}")),
    }
}

fn add_to_front_matter(handoff: &Handoff, name: &str, value: &str, after: &[&str]) -> Splice {
    let document = handoff.main_document();
    let (at, text) = match &document.outline.front_matter {
        Some(span) => {
            let before_it = after
                .iter()
                .filter_map(|name| handoff.field(name))
                .map(|field| field.location.span.end);
            let next_line =
                |end| document.lines.get(document.lines.line_of(end) + 1).map(|line| line.start);
            (
                before_it
                    .filter(|end| span.contains(end))
                    .max()
                    .and_then(next_line)
                    .unwrap_or(span.end),
                format!("{name}: {value}\n"),
            )
        }
        None => (
            document.text.len() - document.text.trim_start_matches('\u{feff}').len(),
            format!("---\n{name}: {value}\n---\n\n"),
        ),
    };
    Splice::insert(at, document.convert_newlines(&text))
}

/// Gives a field of the front matter this value, and keeps its comment. Adds it if it is absent.
pub fn set_field(handoff: &Handoff, name: &str, value: &str) -> Splice {
    let document = handoff.main_document();
    let is_in_front_matter =
        |at| document.outline.front_matter.as_ref().is_some_and(|span| span.contains(&at));
    let is_top_level = |at| document.lines.span_at(at).start == at && is_in_front_matter(at);
    let wanted = name.replace('_', " ");
    let Some(field) = handoff
        .fields
        .iter()
        .find(|field| field.name == wanted && is_top_level(field.location.span.start))
    else {
        return add_field(handoff, name, value, &[]);
    };
    let old = &field.value;
    let kept = regex!(r#"^(?:(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^#].*?)(\s+#.*|)|(#.*))$"#)
        .captures(&old.value)
        .and_then(|found| found.get(1).or(found.get(2)))
        .map_or(0, |comment| comment.len());
    let span = old.location.span.start..old.location.span.end - kept;
    let lead = if document.text[..span.start].ends_with([' ', '\t']) { "" } else { " " };
    let trail = if span.is_empty() && kept > 0 { " " } else { "" };
    Splice::replace(span, format!("{lead}{value}{trail}"))
}

/// Adds text to a section of the template: rows to its table, items to its list, and anything else
/// after its last words. It takes the place of "None" or the template's prompt, and of nothing else.
pub fn append(handoff: &Handoff, title: &str, text: &str) -> anyhow::Result<Splice> {
    Ok(append_with_document(handoff, title, text)?.1)
}

/// Also says in which file.
pub fn append_with_document<'a>(
    handoff: &'a Handoff,
    title: &str,
    text: &str,
) -> anyhow::Result<(&'a Document, Splice)> {
    let spec = handoff
        .template
        .section_index(title)
        .with_context(|| format!("there is no section {title}"))?;
    let Some(section) = handoff.sections_for(spec).next() else {
        let added = add_sections(handoff, &[(spec, text.to_owned())])
            .and_then(|(document, mut splices)| Some((document, splices.pop()?)));
        return added.with_context(|| {
            format!("{} ends inside a code block or a comment; close that first", handoff.path())
        });
    };
    Ok((handoff.document(&section.body), append_to_section(handoff, spec, section, text)))
}

fn append_to_section(handoff: &Handoff, spec: usize, section: &Section, text: &str) -> Splice {
    let (document, body) = (handoff.document(&section.body), &section.body.span);
    // "None" would no longer be true.
    if let Some(none) = regex!(r"(?i-u)^\s*((?:- )?none\.?)\s*(?:---\s*)?$")
        .captures(document.slice(body))
        .and_then(|found| found.get(1))
    {
        return Splice::replace(
            shift_span(none.range(), body.start),
            document.convert_newlines(text),
        );
    }
    let prompt = handoff.template.sections[spec].placeholder();
    if let Some(at) = document
        .slice(body)
        .find(&prompt)
        .filter(|_| section.content == SectionContent::Placeholder)
    {
        return Splice::replace(
            body.start + at..body.start + at + prompt.len(),
            document.convert_newlines(text),
        );
    }
    let blocks = document.outline.blocks_in(body);
    if let Some(row) = blocks
        .iter()
        .rfind(|block| matches!(block.kind, BlockKind::TableHead | BlockKind::TableRow))
        .filter(|_| text.starts_with("| `"))
    {
        let line =
            document.lines.line_of(row.span.start) + usize::from(row.kind == BlockKind::TableHead);
        return Splice::insert(
            document.lines.get(line).map_or(body.end, |line| line.end),
            document.convert_newlines(&format!("\n{text}")),
        );
    }
    let is_filler =
        |line: &Span| regex!(r"^\s*(?:-{3,}|\*{3,}|_{3,})?\s*$").is_match(document.slice(line));
    let last = document.lines.spans_in(body.clone()).filter(|line| !is_filler(line)).last();
    let item = regex!(r"^(?:[-*+]|[0-9]+[.)]) ");
    let continues_list = item.is_match(text)
        && blocks.last().is_some_and(|block| matches!(block.kind, BlockKind::Item { .. }));
    let at = last.map_or(document.lines.span_at(body.start).end, |line| line.end);
    // A rule right under the text would make a heading of it.
    let is_crowded = document
        .lines
        .get(document.lines.line_of(at) + 1)
        .is_some_and(|next| !document.slice(&next).trim().is_empty());
    let text = format!(
        "{}{text}{}",
        if continues_list { "\n" } else { "\n\n" },
        if is_crowded { "\n" } else { "" }
    );
    Splice::insert(at, document.convert_newlines(&text))
}
