//! Extracts the text that a new handoff copies from an earlier one.

use itertools::{Itertools, chain};

use super::markdown::{join_paragraphs, normalize_newlines, render_list_item, sanitize_body};
use crate::{
    edit::{Splice, apply},
    evidence::steps::{Signal, StepEvidence, StepState},
    model::{Document, Handoff, Item, Location, Role, Section, SectionContent},
    parse::{
        none::{self, NONE},
        noted, roles,
    },
    text::{
        Span,
        markdown::BlockKind,
        markup::{one_line, starts_list_item},
        regex,
    },
};

/// Returns the text of a section, without prompts and without a final horizontal rule.
pub fn authored_text(handoff: &Handoff, section: &Section) -> Option<String> {
    if section.content != SectionContent::Written {
        return None;
    }
    clean_section(handoff.document(&section.body), &section.body.span)
}

/// Returns the text of the next steps, with the finished steps removed and the rest renumbered.
pub fn remaining_steps(handoff: &Handoff, first_number: usize) -> Option<String> {
    remaining_steps_with(handoff, first_number, &[])
}

/// Works like `remaining_steps`, and remarks on each step that `evidence` shows progress on. The new
/// handoff is later than that progress, so its own briefing could not find it.
pub fn remaining_steps_with(
    handoff: &Handoff,
    first_number: usize,
    evidence: &[StepEvidence],
) -> Option<String> {
    let section = handoff.section(Role::NextSteps)?;
    let steps = handoff.numbered_steps().into_iter().map(|step| step.item);
    (section.content == SectionContent::Written)
        .then(|| carry_steps(handoff, &section.body, steps, first_number, evidence))?
}

/// Returns the text at `body` without the finished ones of `steps`, which are list items in it.
pub fn carry_steps<'a>(
    handoff: &Handoff,
    body: &Location,
    steps: impl Iterator<Item = &'a Item>,
    first_number: usize,
    evidence: &[StepEvidence],
) -> Option<String> {
    let document = handoff.document(body);
    let newline = document.lines.newline();
    let in_section = |offset: usize| offset - body.span.start;
    let mut splices = Vec::new();
    let mut number = first_number;
    for (item, entry) in steps.filter_map(|item| Some((item, item.list_entry.as_ref()?))) {
        let Span { start, mut end } = entry.lines.span;
        end = end.min(body.span.end);
        if item.can_be_dropped() {
            if document.text[end..body.span.end].starts_with(newline) {
                end += newline.len();
            }
            splices.push(Splice::replace(in_section(start)..in_section(end), ""));
            continue;
        }
        let digits = handoff.text(&entry.lines).bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 {
            let old_number = in_section(start)..in_section(start + digits);
            splices.push(Splice::replace(old_number, number.to_string()));
        }
        number += 1;
    }
    for step in evidence.iter().filter(|it| body.contains(&it.item.location)) {
        let first_block =
            document.outline.blocks_in(&(0..step.item.location.span.start + 1)).last();
        let block =
            first_block.filter(|it| it.kind != BlockKind::TableRow && it.span.end <= body.span.end);
        if let Some((block, remark)) = block.zip(progress_remark(step)) {
            let end = block.span.end
                + document.text[block.span.end..].find(|c| !"*_~".contains(c)).unwrap_or(0);
            splices.push(Splice::insert(in_section(end.min(body.span.end)), remark));
        }
    }
    let edited = document.with_text(apply(handoff.text(body), &splices));
    let text = sanitize_body(&clean_section(&edited, &(0..edited.text.len()))?);
    (!text.is_empty()).then_some(text)
}

/// Returns a remark such as " (looks done in 1a2b3c4)" for an open step that has seen progress.
fn progress_remark(step: &StepEvidence) -> Option<String> {
    let is_strong =
        |signal: &&Signal| !matches!(signal, Signal::RelatedCommit(_) | Signal::FileChanged(..));
    let state = step.state();
    let signals = step.signals.iter().filter(is_strong).collect_vec();
    let commit =
        signals.iter().find_map(|it| it.commit()).map(|it| format!(" in {}", it.short_id()));
    let is_news = step.item.is_open() && !step.item.text.contains(&format!("(looks {state}"));
    (state != StepState::Open && is_news && !signals.is_empty())
        .then(|| format!(" (looks {state}{})", commit.unwrap_or_default()))
}

/// Returns the `old` text of a section to which each session adds, followed by the `new` text.
pub fn accumulate(old: Option<String>, new: Option<String>) -> Option<String> {
    let (Some(old), Some(new)) = (&old, &new) else { return old.or(new) };
    if none::find_replaceable_body(old).is_some() || new.contains(old) {
        return Some(new.clone());
    }
    // The author may give some of the old items again, or have nothing to add.
    let unmarked = |line: &str| {
        regex!(r"^(?:[-*+]|[0-9]+[.)]) ").replace(noted::split_date(line).0, "").into_owned()
    };
    let is_known = |line: &str| old.lines().any(|known| unmarked(known) == unmarked(line));
    if new == NONE || new.lines().all(is_known) {
        return Some(old.clone());
    }
    let last = old.lines().rfind(|line| !line.starts_with(' ')).unwrap_or_default();
    if !starts_list_item(last) || !new.lines().all(starts_list_item) {
        return Some(format!("{old}\n\n{new}"));
    }
    let number = last.split(['.', ')']).next().and_then(|digits| digits.parse::<usize>().ok());
    let items = new.lines().filter(|line| !is_known(line)).enumerate().map(|(index, line)| {
        let marker = number.map_or(last[..2].to_owned(), |last| format!("{}. ", last + index + 1));
        render_list_item(&marker, line)
    });
    Some(chain([old.clone()], items).join("\n"))
}

/// Returns the text of `span` without prompts, surrounding blank lines and a final horizontal rule.
/// A comment that shares a line with other text is the author's own, and is kept.
pub fn clean_section(document: &Document, span: &Span) -> Option<String> {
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
    quote_sections(handoff.outer_sections(role), handoff)
}

/// Returns the text of these sections, with the headings that are needed to understand it.
pub fn quote_sections<'a>(
    sections: impl IntoIterator<Item = &'a Section>,
    handoff: &Handoff,
) -> Option<String> {
    join_paragraphs(sections.into_iter().map(|section| {
        let text = authored_text(handoff, section)?;
        if needs_heading(section) {
            return Some(format!("### {}\n\n{text}", one_line(&section.title)));
        }
        Some(text)
    }))
}

/// Without its heading, a list of what not to do would read as a list of things to do.
fn needs_heading(section: &Section) -> bool {
    let has_custom_title =
        section.spec.is_none() && roles::title_key(&section.title) != "constraints";
    roles::is_prohibition(&section.title) || (section.role == Role::Constraints && has_custom_title)
}
