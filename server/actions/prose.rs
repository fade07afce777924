//! The author's words, from `--from` or from an earlier handoff, made ready for a new one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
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

/// These come from the clock and git, whatever the author says.
const COMPUTED_FIELDS: [&str; 6] = ["date", "branch", "commit", "seq", "created_at", "updated_at"];

#[derive(Default)]
pub struct Prose {
    /// By the title of the template's section.
    sections: BTreeMap<String, Value>,
    /// Sections of the author's own, in their order.
    custom: Vec<(String, Value)>,
    fields: BTreeMap<String, String>,
}

/// The object that `--from` gave.
pub fn input_object<'a>(ctx: &'a ActionContext) -> Result<Option<&'a Map<String, Value>>> {
    ctx.request
        .prose()
        .map(|from| from.as_object().context("--from has to be a JSON object"))
        .transpose()
}

impl Prose {
    /// A key is one of `fields`, a section of the template, or `sections`, under which any title
    /// goes.
    pub fn parse(ctx: &ActionContext, template: &Template, fields: &[&str]) -> Result<Self> {
        let mut prose = Self::default();
        for (key, value) in
            input_object(ctx)?.into_iter().flatten().filter(|(_, value)| !value.is_null())
        {
            match (key.as_str(), value) {
                (field, _) if fields.contains(&field) => {
                    drop(prose.fields.insert(key.clone(), render_value(value, false)))
                }
                (field, _) if COMPUTED_FIELDS.contains(&field) => ctx.note(format!(
                    "`{field}` comes from the clock and git, so the one in --from was not used"
                )),
                ("sections", Value::Object(sections)) => {
                    for (title, value) in sections {
                        match sections::find_spec(template, title) {
                            Some(spec) => prose.add(spec, value)?,
                            None if title.trim().is_empty() => {
                                bail!("a section in --from has no title")
                            }
                            None => prose.custom.push((title.clone(), value.clone())),
                        }
                    }
                }
                _ => {
                    let titles: Vec<_> = template
                        .sections
                        .iter()
                        .map(|spec| roles::title_key(&spec.title).replace(' ', "_"))
                        .collect();
                    let known: Vec<_> =
                        titles.iter().map(String::as_str).chain(fields.iter().copied()).collect();
                    let mistake = || {
                        let keys = join_list(&known, "and");
                        format!(
                            "--from has no key `{key}`; its keys are {keys}. A section of your own goes under \"sections\""
                        )
                    };
                    prose.add(
                        sections::find_spec_fuzzy(template, key).with_context(mistake)?,
                        value,
                    )?;
                }
            }
        }
        Ok(prose)
    }

    fn add(&mut self, spec: &SectionSpec, value: &Value) -> Result<()> {
        if self.sections.insert(spec.title.clone(), value.clone()).is_some() {
            bail!("--from gives \"{}\" twice", spec.title);
        }
        Ok(())
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// From the command line, else from `--from`.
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

    /// `None` where the author gave nothing. An empty list says that there is none.
    pub fn body(&self, spec: &SectionSpec) -> Option<String> {
        let is_ordered = spec.role == Role::NextSteps || spec.title.contains("Tried");
        Some(render_value(self.value(&spec.title)?, is_ordered)).filter(|body| !body.is_empty())
    }

    /// Takes over the sections that an earlier handoff's author added to the template.
    pub fn inherit_custom_sections(&mut self, earlier: &Handoff) {
        let top = earlier.sections.iter().map(|section| section.level).min();
        for section in earlier
            .sections
            .iter()
            .filter(|section| section.spec.is_none() && Some(section.level) == top)
        {
            if !self.custom.iter().any(|(title, _)| *title == section.title) {
                self.custom.extend(
                    authored_text(earlier, section)
                        .map(|text| (section.title.clone(), text.into())),
                );
            }
        }
    }

    pub fn custom_sections(&self) -> impl Iterator<Item = (String, String)> {
        self.custom.iter().map(|(title, value)| (one_line(title), render_value(value, false)))
    }

    /// The template's sections that `body` has something for, with the author's own before the
    /// next steps.
    pub fn render_sections(
        &self,
        template: &Template,
        mut body: impl FnMut(&SectionSpec) -> Option<String>,
    ) -> String {
        let (mut all, mut own) = (Vec::new(), self.custom_sections());
        for spec in &template.sections {
            if spec.role == Role::NextSteps {
                all.extend(own.by_ref());
            }
            all.extend(body(spec).map(|body| (spec.title.clone(), body)));
        }
        all.extend(own);
        all.iter().map(|(title, body)| format!("\n## {title}\n\n{body}\n")).collect()
    }
}

/// A prompt for the end of a section that holds computed text too.
pub fn closing_prompt(question: &str) -> String {
    format!("{} {question} -->", sections::CLOSING_PROMPT)
}

/// The parts that there are, a blank line apart.
pub fn join_paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// A string is Markdown, a list is a list, and an object is its values in a row.
pub fn render_value(value: &Value, ordered: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => sanitize_body(text),
        Value::Array(items) if items.is_empty() => NONE.to_owned(),
        Value::Array(items) => {
            let item = |(number, item): (usize, &Value)| {
                render_list_item(
                    &if ordered { format!("{number}. ") } else { "- ".to_owned() },
                    &render_value(item, false),
                )
            };
            (1..).zip(items).map(item).collect::<Vec<_>>().join("\n")
        }
        Value::Object(members) => {
            let pairs = members.iter().map(|(key, value)| {
                format!("**{}:** {}", one_line(key), render_value(value, false))
            });
            pairs.collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}

pub fn render_list_item(marker: &str, text: &str) -> String {
    let text = regex!(r"^(?:[-*+]|[0-9]+[.)]) +").replace(text, "");
    let indented = format!("\n{}$1", " ".repeat(marker.len().min(4)));
    format!("{marker}{}", regex!(r"\n(.)").replace_all(&text, indented))
}

/// Text that stays inside its section: its headings are lowered, and what it leaves open is closed.
pub fn sanitize_body(text: &str) -> String {
    const END: &str = "\n\n# end";
    let mut text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\0', "")
        .trim_matches('\n')
        .trim_end()
        .to_owned();
    // The line end in front keeps a rule at the top from being read as front matter.
    let outline = |text: &str| Outline::parse(&format!("\n{text}{END}"));
    let is_closed = |text: &str| {
        outline(text)
            .headings
            .last()
            .is_some_and(|last| last.span.end == 1 + text.len() + END.len())
    };
    let fence = outline(&text)
        .blocks
        .iter()
        .rfind(|block| matches!(block.kind, BlockKind::Fence { .. }))
        .and_then(|block| {
            let opening = text.get(..block.span.start.saturating_sub(1))?.rsplit('\n').next()?;
            Some(regex!("`{3,}|~{3,}").find(opening)?.as_str().to_owned())
        });
    let closers = ["-->", "</pre>", "</script>", "</style>", "?>", "]]>", ">"].map(str::to_owned);
    let mut closed = std::iter::once(text.clone())
        .chain(fence.into_iter().chain(closers).map(|closer| format!("{text}\n{closer}")));
    text = closed.find(|text| is_closed(text)).unwrap_or(text);
    let too_high = |text: &str| {
        let headings = outline(text).headings.into_iter().rev();
        headings
            .filter(|heading| heading.level <= 2 && heading.span.start <= text.len())
            .collect::<Vec<_>>()
    };
    // An underline that is set free may get one of its own.
    while let headings @ [_, ..] = &too_high(&text)[..] {
        for heading in headings {
            let start = heading.span.start - 1;
            match text[start..heading.span.end - 1].rfind('\n') {
                Some(underline) => text.insert(start + underline, '\n'),
                None => text.insert_str(start, &"#".repeat(3 - heading.level)),
            }
        }
    }
    text
}

/// What a section says, without prompts and without the rule that ends it.
pub fn authored_text(handoff: &Handoff, section: &Section) -> Option<String> {
    let text = trim_section(&strip_prompts(handoff.document(&section.body), &section.body.span));
    Some(text).filter(|text| section.content == SectionContent::Written && !text.is_empty())
}

/// The next steps with all the words around them, without the finished ones and numbered anew.
pub fn remaining_steps(handoff: &Handoff, first_number: usize) -> Option<String> {
    let section = handoff
        .section(Role::NextSteps)
        .filter(|section| section.content == SectionContent::Written)?;
    let (document, start) = (handoff.document(&section.body), section.body.span.start);
    let mut numbers = first_number..;
    let splices: Vec<_> = handoff
        .numbered_steps()
        .iter()
        .filter_map(|step| {
            let span = step.entry.lines.span.start - start..step.entry.lines.span.end - start;
            if step.item.can_be_dropped() {
                let line_end = document.text[step.entry.lines.span.end..]
                    .starts_with(document.lines.newline());
                return Some(Splice::replace(
                    span.start..span.end + usize::from(line_end) * document.lines.newline().len(),
                    "",
                ));
            }
            let digits =
                handoff.text(&step.entry.lines).bytes().take_while(u8::is_ascii_digit).count();
            let number = numbers.next().filter(|_| digits > 0)?;
            Some(Splice::replace(span.start..span.start + digits, number.to_string()))
        })
        .collect();
    let text = document.with_text(apply(handoff.text(&section.body), &splices));
    Some(sanitize_body(&trim_section(&strip_prompts(&text, &(0..text.text.len())))))
        .filter(|text| !text.is_empty())
}

/// A comment beside text is the author's own, and stays.
fn strip_prompts(document: &Document, span: &Span) -> String {
    let comments = document
        .outline
        .comments_from(span.start)
        .iter()
        .take_while(|comment| comment.end <= span.end);
    let is_alone = |comment: &&Span| {
        let lines =
            document.lines.span_at(comment.start).start..document.lines.span_at(comment.end).end;
        comment.start >= span.start && document.strip_comments(&lines).trim().is_empty()
    };
    let cuts: Vec<_> = comments
        .filter(is_alone)
        .map(|comment| Splice::replace(comment.start - span.start..comment.end - span.start, ""))
        .collect();
    apply(document.slice(span), &cuts)
}

/// Without the blank lines around it, and the rule that ends it.
fn trim_section(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = regex!(r"(?:\n\s*(?:-{3,}|\*{3,}|_{3,}))?\s*$").replace(&text, "");
    regex!(r"^\s*\n").replace(&text, "").into_owned()
}

/// What the sections with this role say, for the next handoff to keep.
pub fn carry_over(handoff: &Handoff, role: Role) -> Option<String> {
    join_paragraphs(handoff.outer_sections(role).map(|section| {
        let text = authored_text(handoff, section)?;
        // Without its heading, a list of what not to do would read as a list of things to do.
        let is_needed = roles::is_prohibition(&section.title)
            || role == Role::Constraints
                && section.spec.is_none()
                && roles::title_key(&section.title) != "constraints";
        let heading = is_needed.then(|| format!("### {}", one_line(&section.title)));
        join_paragraphs([heading, Some(text)])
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
