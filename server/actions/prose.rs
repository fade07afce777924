//! Prepares the author's text, from `--from` or from an earlier handoff, for a new handoff.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};
use serde_json::{Map, Value};

use super::ActionContext;
use crate::{
    edit::{Splice, apply},
    model::{Document, Handoff, Role, Section, SectionContent, SectionSpec, Template},
    parse::{none::NONE, roles, sections},
    text::{
        Span,
        markdown::{BlockKind, Outline},
        markup::one_line,
        phrase::join_list,
        regex,
    },
};

/// These fields always come from the clock and git, even if the author supplies them.
const COMPUTED_FIELDS: [&str; 6] = ["date", "branch", "commit", "seq", "created_at", "updated_at"];

#[derive(Default)]
pub struct Prose {
    /// Keyed by the section's title in the template.
    sections: BTreeMap<String, Value>,
    /// The sections that are not in the template, in the author's order.
    custom: Vec<(String, Value)>,
    fields: BTreeMap<String, String>,
}

/// Returns the JSON object that `--from` supplied.
pub fn input_object<'a>(ctx: &'a ActionContext) -> Result<Option<&'a Map<String, Value>>> {
    let input = ctx.request.prose();
    input.map(|input| input.as_object().context("--from has to be a JSON object")).transpose()
}

impl Prose {
    /// Parses `--from`. Each key must be one of `fields`, a section of the template, or `sections`,
    /// which holds sections with any title.
    pub fn parse(ctx: &ActionContext, template: &Template, fields: &[&str]) -> Result<Self> {
        let mut prose = Self::default();
        for (key, value) in input_object(ctx)?.into_iter().flatten().filter(|it| !it.1.is_null()) {
            if fields.contains(&key.as_str()) {
                prose.fields.insert(key.clone(), render_value(value, false));
            } else if COMPUTED_FIELDS.contains(&key.as_str()) {
                ctx.note(format!(
                    "`{key}` comes from the clock and git, so the one in --from was not used"
                ));
            } else if let ("sections", Value::Object(sections)) = (key.as_str(), value) {
                for (title, value) in sections {
                    match sections::find_spec(template, title) {
                        Some(spec) => prose.add(spec, value)?,
                        None if title.trim().is_empty() => {
                            bail!("a section in --from has no title")
                        }
                        None => prose.custom.push((title.clone(), value.clone())),
                    }
                }
            } else if let Some(spec) = sections::find_spec_fuzzy(template, key) {
                prose.add(spec, value)?;
            } else {
                let titles = template.sections.iter().map(|spec| roles::title_key(&spec.title));
                let keys = titles.map(|title| title.replace(' ', "_"));
                let keys = join_list(keys.chain(fields.iter().map(ToString::to_string)), "and");
                bail!(
                    "--from has no key `{key}`; its keys are {keys}. A section of your own goes under \"sections\""
                );
            }
        }
        Ok(prose)
    }

    fn add(&mut self, spec: &SectionSpec, value: &Value) -> Result<()> {
        let previous = self.sections.insert(spec.title.clone(), value.clone());
        ensure!(previous.is_none(), "--from gives \"{}\" twice", spec.title);
        Ok(())
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// Returns the title from the command line, or else from `--from`.
    pub fn title(&self, ctx: &ActionContext) -> Option<String> {
        let (flag, field) = (ctx.request.title(), self.field("title"));
        if let Some((_, unused)) = flag.zip(field).filter(|(flag, field)| flag != field) {
            ctx.note(format!("the title in --from, \"{unused}\", gave way to the one given"));
        }
        flag.or(field).map(one_line).filter(|title| !title.is_empty())
    }

    pub fn value(&self, title: &str) -> Option<&Value> {
        self.sections.get(title)
    }

    /// Returns a section's Markdown, or `None` if the author supplied no text for it. An empty list
    /// means that the section has nothing to report, and is rendered as "None".
    pub fn body(&self, spec: &SectionSpec) -> Option<String> {
        let is_ordered = spec.role == Role::NextSteps || spec.title.contains("Tried");
        let body = render_value(self.value(&spec.title)?, is_ordered);
        (!body.is_empty()).then_some(body)
    }

    /// Copies the top-level sections of an earlier handoff that are not in the template.
    pub fn inherit_custom_sections(&mut self, earlier: &Handoff) {
        let top_level = earlier.sections.iter().map(|section| section.level).min();
        for section in earlier.sections.iter().filter(|section| section.spec.is_none()) {
            let is_given = self.custom.iter().any(|(title, _)| *title == section.title);
            if Some(section.level) == top_level && !is_given {
                let text = authored_text(earlier, section);
                self.custom.extend(text.map(|text| (section.title.clone(), text.into())));
            }
        }
    }

    pub fn custom_sections(&self) -> impl Iterator<Item = (String, String)> {
        self.custom.iter().map(|(title, value)| (one_line(title), render_value(value, false)))
    }

    /// Renders the template's sections that have a `body`. Custom sections precede the next steps.
    pub fn render_sections(
        &self,
        template: &Template,
        mut body: impl FnMut(&SectionSpec) -> Option<String>,
    ) -> String {
        let (mut all, mut custom) = (Vec::new(), self.custom_sections());
        for spec in &template.sections {
            if spec.role == Role::NextSteps {
                all.extend(custom.by_ref());
            }
            all.extend(body(spec).map(|body| (spec.title.clone(), body)));
        }
        chain(all, custom).map(|(title, body)| format!("\n## {title}\n\n{body}\n")).collect()
    }
}

/// Returns a prompt for the end of a section that also holds computed text.
pub fn closing_prompt(question: &str) -> String {
    format!("{} {question} -->", sections::CLOSING_PROMPT)
}

/// Joins the non-empty parts with blank lines. Returns `None` if there are none.
pub fn join_paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let text = parts.into_iter().flatten().filter(|part| !part.is_empty()).join("\n\n");
    (!text.is_empty()).then_some(text)
}

/// Renders JSON as Markdown. An array becomes a list, and an object becomes `**key:** value` lines.
pub fn render_value(value: &Value, ordered: bool) -> String {
    let marker = |number| if ordered { format!("{number}. ") } else { "- ".to_owned() };
    let item = |(item, number)| render_list_item(&marker(number), &render_value(item, false));
    let member = |(key, value): (&String, _)| {
        format!("**{}:** {}", one_line(key), render_value(value, false))
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => sanitize_body(text),
        Value::Array(items) if items.is_empty() => NONE.to_owned(),
        Value::Array(items) => items.iter().zip(1_usize..).map(item).join("\n"),
        Value::Object(members) => members.iter().map(member).join("\n"),
        other => other.to_string(),
    }
}

pub fn render_list_item(marker: &str, text: &str) -> String {
    let text = regex!(r"^(?:[-*+]|[0-9]+[.)]) +").replace(text, "");
    let indented = format!("\n{}$1", " ".repeat(marker.len().min(4)));
    format!("{marker}{}", regex!(r"\n(.)").replace_all(&text, indented))
}

/// Makes `text` stay inside its section, by closing any open block and demoting its headings.
pub fn sanitize_body(text: &str) -> String {
    let text = normalize_newlines(text).replace('\0', "");
    let mut text = close_open_block(text.trim_matches('\n').trim_end());
    // Separating an underline from its heading can create another heading, so repeat until done.
    loop {
        let mut headings = probe_outline(&text).headings;
        headings.retain(|heading| heading.level <= 2 && heading.span.start <= text.len());
        if headings.is_empty() {
            return text;
        }
        for heading in headings.iter().rev() {
            let start = heading.span.start - 1;
            match text[start..heading.span.end - 1].rfind('\n') {
                Some(underline) => text.insert(start + underline, '\n'),
                None => text.insert_str(start, &"#".repeat(3 - heading.level)),
            }
        }
    }
}

const PROBE_HEADING: &str = "\n\n# end";

/// Parses `text` followed by a heading, which an unclosed block would swallow. A leading newline
/// keeps `---` from being read as front matter, and shifts every span by one.
fn probe_outline(text: &str) -> Outline {
    Outline::parse(&format!("\n{text}{PROBE_HEADING}"))
}

/// Appends the line that closes an unclosed code fence or HTML block, if there is one.
fn close_open_block(text: &str) -> String {
    let is_closed = |text: &String| {
        let end = 1 + text.len() + PROBE_HEADING.len();
        probe_outline(text).headings.last().is_some_and(|last| last.span.end == end)
    };
    let blocks = probe_outline(text).blocks;
    let last_fence = blocks.iter().rfind(|block| matches!(block.kind, BlockKind::Fence { .. }));
    let fence = last_fence.and_then(|block| {
        let opening = text.get(..block.span.start.saturating_sub(1))?.rsplit('\n').next()?;
        Some(regex!("`{3,}|~{3,}").find(opening)?.as_str())
    });
    let closers = chain(fence, ["-->", "</pre>", "</script>", "</style>", "?>", "]]>", ">"]);
    let mut attempts = chain([text.to_owned()], closers.map(|closer| format!("{text}\n{closer}")));
    attempts.find(is_closed).unwrap_or_else(|| text.to_owned())
}

fn normalize_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Returns the text of a section, without prompts and without a final horizontal rule.
pub fn authored_text(handoff: &Handoff, section: &Section) -> Option<String> {
    let text = clean_section(handoff.document(&section.body), &section.body.span);
    text.filter(|_| section.content == SectionContent::Written)
}

/// Returns the text of the next steps, with the finished steps removed and the rest renumbered.
pub fn remaining_steps(handoff: &Handoff, first_number: usize) -> Option<String> {
    let section =
        handoff.section(Role::NextSteps).filter(|it| it.content == SectionContent::Written)?;
    let (document, offset) = (handoff.document(&section.body), section.body.span.start);
    let (mut splices, mut number, newline) = (Vec::new(), first_number, document.lines.newline());
    for step in handoff.numbered_steps() {
        let Span { start, end } = step.entry.lines.span;
        if step.item.can_be_dropped() {
            let end =
                if document.text[end..].starts_with(newline) { end + newline.len() } else { end };
            splices.push(Splice::replace(start - offset..end - offset, ""));
            continue;
        }
        if let digits @ 1.. =
            handoff.text(&step.entry.lines).bytes().take_while(u8::is_ascii_digit).count()
        {
            splices
                .push(Splice::replace(start - offset..start - offset + digits, number.to_string()));
        }
        number += 1;
    }
    let edited = document.with_text(apply(handoff.text(&section.body), &splices));
    let text = sanitize_body(&clean_section(&edited, &(0..edited.text.len()))?);
    (!text.is_empty()).then_some(text)
}

/// Returns the text of `span` without prompts, surrounding blank lines and a final horizontal rule.
/// A comment that shares a line with other text is the author's own, and is kept.
fn clean_section(document: &Document, span: &Span) -> Option<String> {
    let comments = document.outline.comments_from(span.start).iter();
    let prompts = comments.take_while(|comment| comment.end <= span.end).filter(|comment| {
        let lines =
            document.lines.span_at(comment.start).start..document.lines.span_at(comment.end).end;
        comment.start >= span.start && document.strip_comments(&lines).trim().is_empty()
    });
    let cuts = prompts.map(|it| Splice::replace(it.start - span.start..it.end - span.start, ""));
    let text = normalize_newlines(&apply(document.slice(span), &cuts.collect_vec()));
    let text = regex!(r"(?:\n\s*(?:-{3,}|\*{3,}|_{3,}))?\s*$").replace(&text, "");
    let text = regex!(r"^\s*\n").replace(&text, "");
    (!text.is_empty()).then(|| text.into_owned())
}

/// Returns the text of the sections with this role, for copying into the next handoff.
pub fn carry_over(handoff: &Handoff, role: Role) -> Option<String> {
    join_paragraphs(handoff.outer_sections(role).map(|section| {
        let text = authored_text(handoff, section)?;
        // Without its heading, a list of what not to do would read as a list of things to do.
        let needs_heading = roles::is_prohibition(&section.title)
            || role == Role::Constraints
                && section.spec.is_none()
                && roles::title_key(&section.title) != "constraints";
        Some(if needs_heading {
            format!("### {}\n\n{text}", one_line(&section.title))
        } else {
            text
        })
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_config;

    proptest! {
        #![proptest_config(seeded_config(500))]

        #[test]
        fn prose_stays_in_its_section_and_keeps_its_words(
            lines in prop::collection::vec(
                "(```|````x|~~~|<!--|-->|# a|## b|---|===|word|- é|> ## c|<pre>| {4}d|)",
                0..8,
            ),
        ) {
            let text = lines.join("\n");
            let body = sanitize_body(&text);
            let outline = Outline::parse(&format!("## One\n\n{body}\n\n## Two\n"));
            let sections = outline.headings.iter().filter(|h| h.level <= 2);
            let titles: Vec<_> = sections.map(|h| h.title.as_str()).collect();
            prop_assert_eq!(titles, ["One", "Two"], "{}", body);
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            prop_assert!(letters(&body).starts_with(&letters(&text)));
        }
    }
}
