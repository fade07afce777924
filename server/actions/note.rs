//! Adds one line to the section of a handoff that it belongs in.

use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use serde_json::json;

use super::{
    ActionContext, Plan, PlanError, PlanResult, Question, fail,
    options::{NoteCategory, NoteOptions},
    prose::closing_prompt,
};
use crate::{
    edit::{Change, JsonEditor, Splice, apply},
    model::{Document, Handoff, Item, Role, Section, SectionContent},
    parse::{
        labels::LABEL_LEVEL, none, noted, roles::is_prohibition, sections::CLOSING_PROMPT,
        vocabulary::Topic,
    },
    rules::insert,
    text::{
        Span,
        markup::{data_key, one_line},
        regex,
        secret::REDACTED,
        shift_span,
    },
    workspace::Entry,
};

pub struct Note {
    /// One line of Markdown.
    pub text: String,
    /// `None` for a general remark.
    pub category: Option<NoteCategory>,
    pub date: Date,
}

impl Note {
    /// Builds the note from the options, and asks for it if they have no text.
    pub fn from_options(ctx: &ActionContext, options: &NoteOptions) -> Result<Self, PlanError> {
        let mut category = options.kind;
        let given = match &options.text {
            Some(text) => text.clone(),
            None => ctx.ask(Question::new("text", "What should the next worker know?"))?,
        };
        if options.text.is_none() && category.is_none() {
            let question = Question::new("kind", "What kind of note is it?")
                .with_option("tried", "Something that was tried and did not work")
                .with_option("decision", "A decision")
                .with_option("constraint", "A rule that the work must keep")
                .with_option("question", "An open question")
                .with_option("other", "Something else");
            category = ctx.ask(question)?.parse().ok();
        }
        let text = one_line(regex!(r"^\s*[-*+] ").replace(&given, "").as_ref());
        if !text.contains(char::is_alphanumeric) {
            fail!("the note is empty; give its text in quotes");
        }
        if regex!(r"^--[a-z-]+$").is_match(&text) {
            fail!("`note` has no flag {text}; see `handoff note --help`");
        }
        if text.matches(REDACTED).count() > given.matches(REDACTED).count() {
            ctx.note(format!("replaced a credential in the note with {REDACTED}"));
        }
        Ok(Self { text, category, date: ctx.now.date() })
    }

    /// Returns the text with its date, which sets it apart from what the handoff first said.
    pub fn dated_text(&self) -> String {
        noted::add_date(&self.text, self.date)
    }

    /// Returns the topic of a new section for the note, and the roles of the sections that will do.
    fn destination(&self) -> (Topic, &'static [Role]) {
        match self.category {
            Some(NoteCategory::Tried) => (Topic::FailedAttempts, &[Role::FailedAttempts]),
            Some(NoteCategory::Decision) => (Topic::Decisions, &[Role::Decisions]),
            Some(NoteCategory::Constraint) => {
                (Topic::Constraints, &[Role::Constraints, Role::Preferences])
            }
            Some(NoteCategory::Question) => (Topic::Questions, &[Role::Questions]),
            None => (Topic::Context, &[Role::Context, Role::State]),
        }
    }
}

pub fn plan(handoff: Entry, note: &Note) -> PlanResult {
    let (change, title) = insert(&handoff, note)?;
    Ok(report(change, &title))
}

/// Returns the plan that adds a note to the section `title`, unless `change` changes nothing.
pub fn report(change: Change, title: &str) -> Plan {
    let path = change.path().clone();
    if matches!(&change, Change::Edit { old, new, .. } if old == new) {
        return Plan::new(&path, format!("{path} has that note already."));
    }
    Plan::new(&path, format!("Added the note to \"{title}\" in {path}")).with_changes(vec![change])
}

/// Returns the edit that adds the note, and the title of the section that gets it.
pub fn insert(handoff: &Handoff, note: &Note) -> Result<(Change, String)> {
    let (topic, roles) = note.destination();
    // Without a template, the state is rewritten at the end of each session.
    let roles = if handoff.template.sections.is_empty() && topic == Topic::Context {
        &roles[..1]
    } else {
        roles
    };
    let spec = |role: &Role| handoff.template.sections.iter().position(|it| it.role == *role);
    let section = roles.iter().find_map(|role| find_section(handoff, *role));
    let default_title = handoff.title_for(topic).unwrap_or_default();
    let spec = roles.iter().find_map(spec).filter(|_| section.is_none());
    let title = section.map(|it| &it.title).or(spec.map(|it| &handoff.template.sections[it].title));
    let title = title.map_or(default_title, String::as_str);
    let last = handoff.documents.last().map_or(handoff.main_document(), Arc::as_ref);
    let mut document = section.map_or(last, |it| handoff.document(&it.body));
    let item = format!("- {}", escape_block_start(&note.dated_text()));
    let new = match (section, spec) {
        (Some(section), _) if has_note(handoff, section, note) => document.text.clone(),
        _ if document.outline.json.is_some() => add_to_json(handoff, section, title, note)?,
        _ if document.path.is_yaml() => {
            apply(&document.text, [&add_to_yaml(document, section, title, note)?])
        }
        (Some(section), _) => apply(&document.text, [&add_to_section(handoff, section, &item)]),
        (None, Some(_)) => {
            let splice;
            (document, splice) = insert::append_with_document(handoff, title, &item)?;
            apply(&document.text, [&splice])
        }
        (None, None) => apply(&document.text, [&insert::new_last_section(handoff, title, &item)]),
    };
    // Text after an unclosed code block or comment would never be read.
    let (after, end) = (document.with_text(new.clone()), Splice::from_diff(&document.text, &new));
    let at = new[end.span.start..].find("(noted ").map(|at| at + end.span.start);
    let is_hidden = |at| {
        after.outline.is_fenced(at) || after.outline.comments.iter().any(|it| it.contains(&at))
    };
    let path = document.path.clone();
    ensure!(
        !at.is_some_and(is_hidden),
        "{path} has a code block or a comment that is not closed; close it first"
    );
    Ok((Change::Edit { path, old: document.text.clone(), new }, title.to_owned()))
}

/// Finds the section with this role that a list item can be added to.
fn find_section(handoff: &Handoff, role: Role) -> Option<&Section> {
    let fits = |it: &&Section| {
        let document = handoff.document(&it.body);
        let rest_of_line = &document.text[it.body.span.start
            ..document.lines.span_at(it.body.span.start).end.max(it.body.span.start)];
        let takes_list = it.level != LABEL_LEVEL
            || rest_of_line.trim().is_empty()
                && document.line_prefix(it.heading.span.start).is_empty();
        // Under "Do not", a note would read as its own opposite.
        it.role == role
            && takes_list
            && !is_prohibition(&it.title)
            && !handoff.is_in_old_entry(&it.heading)
    };
    let holds_value = |it: &&Section| {
        let text = handoff.text(&it.body).trim();
        match handoff.json() {
            Some(_) => !text.starts_with('['),
            None => {
                it.body.path.is_yaml()
                    && !text.is_empty()
                    && text != "[]"
                    && !text.starts_with("- ")
            }
        }
    };
    let sections = handoff.all_sections().filter(fits).filter(|it| !holds_value(it));
    sections.min_by_key(|it| (it.spec.is_none(), it.level))
}

fn has_note(handoff: &Handoff, section: &Section, note: &Note) -> bool {
    let undated = |item: &Item| noted::split_date(&item.text).0 == note.text;
    handoff.items_in(section).any(undated)
}

/// Keeps the start of a list item from being read as a heading, a quotation, a tick or a fence.
fn escape_block_start(text: &str) -> String {
    regex!(r"^(?:#+ |>|\[.\] |```|~~~|<|\[[^\]]+\]: )").replace(text, r"\$0").into_owned()
}

/// Adds `item` to the section's own text, above its subsections. A prompt stays unanswered.
fn add_to_section(handoff: &Handoff, section: &Section, item: &str) -> Splice {
    let (document, body) = (handoff.document(&section.body), &section.body.span);
    let first_child = document.outline.headings.iter().find(|it| body.contains(&it.span.start));
    let own = body.start..first_child.map_or(body.end, |it| it.span.start);
    let insert = |span, text: String| Splice::replace(span, document.convert_newlines(&text));
    let comments = document.outline.comments_from(own.start).iter();
    let prompt = comments
        .take_while(|it| it.end <= own.end)
        .filter(|it| document.slice(it).starts_with("<!--"))
        .last();
    if let Some(prompt) = prompt.filter(|_| section.content == SectionContent::Placeholder) {
        let spec = section.spec.map(|index| &handoff.template.sections[index]);
        if document.slice(prompt).starts_with(CLOSING_PROMPT) {
            return insert::append_to_body(document, &(own.start..prompt.start), item);
        }
        match spec.filter(|spec| document.slice(prompt) == spec.placeholder()) {
            Some(spec) if handoff.requires(spec) => {
                return insert(
                    prompt.clone(),
                    format!("{item}\n\n{}", closing_prompt(&spec.prompt)),
                );
            }
            Some(_) => return insert(prompt.clone(), item.to_owned()),
            None => {}
        }
    }
    if let Some(span) = none::find_replaceable_body(document.slice(&own)) {
        return insert(shift_span(span, own.start), item.to_owned());
    }
    let items = handoff.items_in(section).filter(|it| own.contains(&it.location.span.start));
    let last = items.last();
    // The list that ends the section forbids its items, so the note goes above it.
    if last.is_some_and(|item| item.prohibited_by.is_some()) {
        return insert::append_to_body(document, &(own.start..own.start), item);
    }
    let line =
        last.and_then(|it| it.list_entry.as_ref()).map(|it| (it.number, handoff.text(&it.lines)));
    let marker = match line {
        Some((Some(number), _)) => format!("{}.", number + 1),
        Some((None, text)) if text.starts_with(['*', '+']) => text[..1].to_owned(),
        _ => "-".to_owned(),
    };
    insert::append_to_body(document, &own, &item.replacen('-', &marker, 1))
}

fn add_to_json(
    handoff: &Handoff,
    section: Option<&Section>,
    title: &str,
    note: &Note,
) -> Result<String> {
    let editor = JsonEditor::new(&handoff.main_document().text)?;
    let key = section.map_or_else(|| data_key(title), |it| it.title.clone());
    editor.push(&[], &key, &json!(note.dated_text()))?;
    Ok(editor.finish())
}

fn add_to_yaml(
    document: &Document,
    section: Option<&Section>,
    title: &str,
    note: &Note,
) -> Result<Splice> {
    let value = json!(note.dated_text());
    let end_of = |span: Span| span.start + document.slice(&span).trim_end().len();
    let Some(Section { body, heading, .. }) = section else {
        let key = data_key(title);
        let is_taken = document.outline.headings.iter().any(|it| data_key(&it.title) == key);
        ensure!(
            !is_taken,
            "`{key}` in {} is not a list; make it one, or add the note by hand",
            document.path
        );
        let text = document.convert_newlines(&format!("\n{key}:\n  - {value}"));
        return Ok(Splice::insert(end_of(0..document.text.len()), text));
    };
    let first_item = regex!(r"(?m)^( *)- ").captures(document.slice(&body.span));
    let (start, end) = (end_of(heading.span.clone()), end_of(heading.span.start..body.span.end));
    Ok(match first_item {
        Some(found) => {
            Splice::insert(end, document.convert_newlines(&format!("\n{}- {value}", &found[1])))
        }
        None => Splice::replace(start..end, document.convert_newlines(&format!("\n  - {value}"))),
    })
}
