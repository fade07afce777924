//! Puts the text of the next plain handoff together, with the markup and the spacing of the last.

use itertools::Itertools;
use regex::Captures;
use rustc_hash::FxHashSet;

use super::{
    header::Header,
    sections::{SectionWriter, Target},
    slots::{Slot, is_commit_list},
    stamp,
};
use crate::{
    actions::prose::{closing_prompt, join_paragraphs, normalize_newlines},
    edit::{Splice, apply},
    model::{Document, Role, Section},
    parse::{labels::LABEL_LEVEL, log_entries::Series, roles, roles::title_key},
    rules::insert,
    text::{
        Span,
        date::{find_date, find_date_span},
        markup::{data_key, yaml_string},
        regex,
    },
};
pub struct Layout<'a> {
    pub header: Header<'a>,
    pub sections: SectionWriter<'a>,
    /// The titles in the handoff before the model, if there is one. A title that only the model has
    /// was chosen for its session, and is not part of the user's format.
    pub earlier_titles: Option<FxHashSet<String>>,
}

impl Layout<'_> {
    fn document(&self) -> &Document {
        self.header.model.main_document()
    }

    fn old(&self, span: Span) -> String {
        normalize_newlines(self.document().slice(&span))
    }

    /// Writes a whole file from the model's `slots`.
    pub fn render_file(&self, slots: &[Slot], target: Target) -> String {
        let scope = 0..self.document().text.len();
        // An author who has no section for the state is not made to start one.
        let is_unwritten = self.header.ctx.request.prose().is_none();
        let steps = slots.iter().position(|it| it.role == Role::NextSteps);
        let asks = self.find_slot_to_ask(slots).or(steps.filter(|_| is_unwritten));
        let mut extra = self.sections.extra_sections(slots.len(), &[]);
        if asks.is_none() && is_unwritten {
            let state = self.sections.template.sections.iter().find(|it| it.role == Role::State);
            let state = state.filter(|state| extra.iter().all(|(title, _)| *title != state.title));
            extra.splice(0..0, state.map(|it| (it.title.clone(), closing_prompt(&it.prompt))));
        }
        let start = slots.first().map_or(scope.end, |slot| slot.section.heading.span.start);
        let mut text = self.header.render(&(0..start));
        self.push_slots(&mut text, slots, (target, asks), scope.end, extra);
        text
    }

    /// Writes a log's next entry. `slots` are the `inner` ones of the newest entry, which is at
    /// `entry`, followed by those outside the entries.
    fn render_entry(&self, series: &Series, entry: &Span, slots: &[Slot], inner: usize) -> String {
        let (document, inside) = (self.document(), &slots[..inner]);
        let title_line = document.lines.span_at(entry.start);
        let start = inside.first().map_or(entry.end, |slot| slot.section.heading.span.start);
        let fields = Header { is_copy: true, title: None, parent: None, ..self.header.clone() };
        let fields = fields.render(&(title_line.end..start));
        let mut text =
            format!("{}{}\n\n", self.entry_title(&title_line, series), without_trailer(&fields));
        // What was done goes directly under the title, unless the entries have a section for it.
        let asks = self.find_slot_to_ask(inside);
        let has_section = inside.iter().any(|it| matches!(it.role, Role::State | Role::History));
        let loose = if has_section { &[][..] } else { &[Role::State, Role::History] };
        let specs = self.sections.template.sections.iter().enumerate();
        let told =
            specs.filter(|(index, spec)| *index >= slots.len() && loose.contains(&spec.role));
        let told = join_paragraphs(told.map(|(index, _)| self.sections.given(index, "")));
        let prompt = (!has_section && told.is_none() && !self.is_session_described())
            .then(|| closing_prompt("What was done in this session?"));
        text.extend(told.or(prompt).map(|body| body + "\n\n"));
        let extra = self.sections.extra_sections(slots.len(), loose);
        if inside.is_empty() {
            let level =
                document.slice(&title_line).bytes().take_while(|byte| *byte == b'#').count();
            let marker = if level == 0 { String::new() } else { "#".repeat(level + 1) + " " };
            let colon = if level == 0 { ":\n" } else { "\n\n" };
            text.extend(
                extra.iter().map(|(title, body)| format!("{marker}{title}{colon}{body}\n\n")),
            );
        } else {
            self.push_slots(&mut text, inside, (Target::LogEntry, asks), entry.end, extra);
        }
        without_trailer(&text).to_owned()
    }

    /// Returns the log with a new entry beside its newest.
    pub fn render_log(
        &self,
        series: &Series,
        entry: &Span,
        slots: &[Slot],
        inner: usize,
    ) -> String {
        let (document, text) = (self.document(), self.render_entry(series, entry, slots, inner));
        let rule = regex!(r"\n\s*(-{3,}|\*{3,})\s*$").captures(document.slice(&series.entries[0]));
        let separator = rule.map_or("\n\n".to_owned(), |found| format!("\n\n{}\n\n", &found[1]));
        let starts = slots[inner..].iter().map(|it| it.section.heading.span.start);
        let header = 0..starts.fold(series.entries[0].start, usize::min);
        let mut edits = vec![(header.clone(), self.log_header(&header))];
        edits.extend(self.update_around_log(slots, inner));
        let end = entry.start + without_trailer(document.slice(entry)).len();
        edits.push(match series.is_newest_last {
            true => (end..end, format!("{separator}{text}")),
            false => (entry.start..entry.start, format!("{text}{separator}")),
        });
        let splices = edits
            .into_iter()
            .map(|(span, text)| Splice::replace(span, document.convert_newlines(&text)));
        apply(&document.text, &splices.collect_vec())
    }

    /// Returns a log for another file, which has the new entry as its only one.
    pub fn start_log(&self, series: &Series, entry: &Span, slots: &[Slot], inner: usize) -> String {
        let starts = slots[inner..].iter().map(|it| it.section.heading.span.start);
        let header = self.log_header(&(0..starts.fold(series.entries[0].start, usize::min)));
        let mut text = format!("{header}{}\n", self.render_entry(series, entry, slots, inner));
        for (slot, index) in slots[inner..].iter().zip(inner..) {
            let body = self.sections.body(slot, index, Target::NextFile, false);
            text.extend(body.map(|body| format!("\n{}\n\n{body}\n", self.heading(slot))));
        }
        text
    }

    fn log_header(&self, span: &Span) -> String {
        Header { title: None, is_continuation: true, is_copy: false, ..self.header.clone() }
            .render(span)
    }

    /// Returns the new text for each slot outside a log's entries that was given some.
    fn update_around_log(&self, slots: &[Slot], inner: usize) -> Vec<(Span, String)> {
        let update = |(slot, index): (&Slot, usize)| {
            let body = self.sections.body(slot, index, Target::AroundLog, false)?;
            (Some(&body) != self.sections.old_text(slot).as_ref())
                .then(|| (slot.body.clone(), self.frame(slot, &body)))
        };
        slots[inner..].iter().zip(inner..).filter_map(update).collect()
    }

    fn entry_title(&self, line: &Span, series: &Series) -> String {
        let (document, now) = (self.document(), &self.header.ctx.now);
        let parts = regex!(r"^(\u{feff}?(?:#+ |\*\*|=+ ?|-{3,} )?)(.*?)(\*\*| ?=+| -{3,})?\s*$");
        let Some(found) = parts.captures(document.slice(line)) else {
            return self.old(line.clone());
        };
        let mut title = stamp::advance_title(&found[2], now);
        // A second entry of one day needs a time, or nothing would show which is the later.
        let has_entry_today =
            series.entries.iter().any(|it| find_date(document.line_at(it.start)) == Ok(now.date()));
        if let Some((_, time)) = stamp::find_stamp(&title).filter(|(_, time)| time.len() < 4)
            && has_entry_today
            && stamp::find_counter(&title).is_none()
        {
            title.insert_str(time.end, &now.strftime(" %H:%M").to_string());
        }
        let title = stamp::retitle(&title, self.header.title, false);
        format!(
            "{}{title}{}",
            found[1].trim_start_matches('\u{feff}'),
            found.get(3).map_or("", |it| it.as_str())
        )
    }

    fn is_session_described(&self) -> bool {
        let mut specs = self.sections.template.sections.iter();
        specs.any(|it| {
            matches!(it.role, Role::State | Role::History)
                && self.sections.prose.value(&it.title).is_some()
        })
    }

    /// Returns the slot in which the author still has to say what this session did.
    fn find_slot_to_ask(&self, slots: &[Slot]) -> Option<usize> {
        let find =
            |role| slots.iter().position(|it| it.role == role && !is_commit_list(it.section));
        find(Role::State).or(find(Role::History)).filter(|_| !self.is_session_described())
    }

    /// Appends the slots, with the `extra` sections before the next steps. `end` ends the last slot.
    fn push_slots(
        &self,
        text: &mut String,
        slots: &[Slot],
        (target, asks): (Target, Option<usize>),
        end: usize,
        mut extra: Vec<(String, String)>,
    ) {
        let top = slots.iter().map(|slot| slot.section).min_by_key(|section| section.level);
        let mut push_extra = |text: &mut String| {
            for (title, body) in extra.drain(..) {
                *text = format!(
                    "{}{}{}\n\n",
                    text.trim_end(),
                    if text.trim().is_empty() { "" } else { "\n\n" },
                    self.new_section(top, &title, &body)
                );
            }
        };
        let bodies = slots
            .iter()
            .enumerate()
            .map(|(at, slot)| self.sections.body(slot, at, target, asks == Some(at)))
            .collect_vec();
        for (at, slot) in slots.iter().enumerate() {
            let heading = &slot.section.heading.span;
            let next_start = slots.get(at + 1).map_or(end, |next| next.section.heading.span.start);
            let is_top = top.is_some_and(|top| top.level == slot.section.level);
            if is_top && slot.role == Role::NextSteps {
                push_extra(text);
            }
            let is_child = |(child, _): &(&Slot, _)| child.section.level > slot.section.level;
            let has_children = slots
                .iter()
                .zip(&bodies)
                .skip(at + 1)
                .take_while(is_child)
                .any(|(_, body)| body.is_some());
            let is_unchanged = bodies[at] == self.sections.old_text(slot)
                && !self.old(slot.body.clone()).contains("Write below:");
            if slot.is_header(self.document()) {
                let fields_start =
                    if self.document().path.is_yaml() { heading.start } else { heading.end };
                *text += &(self.old(heading.start..fields_start)
                    + &self.header.render(&(fields_start..next_start)));
            } else if is_unchanged && (target == Target::SameFile || bodies[at].is_some()) {
                *text += &self.old(heading.start..slot.body.end);
            } else if bodies[at].is_some()
                || has_children
                || target == Target::SameFile
                || is_top && self.is_habitual(slot)
            {
                let placeholder = || self.sections.template.sections[at].placeholder();
                let body = bodies[at]
                    .clone()
                    .unwrap_or_else(|| if has_children { String::new() } else { placeholder() });
                *text += &(self.heading(slot) + &self.frame(slot, &body));
            } else {
                continue;
            }
            // Text after a label's own belongs to no slot.
            let rest = self.old(slot.body.end..next_start.max(slot.body.end));
            if !slot.is_header(self.document()) {
                *text +=
                    if target == Target::SameFile { &rest } else { &rest[rest.trim_end().len()..] };
            }
        }
        push_extra(text);
        *text = text.trim_end().to_owned() + "\n";
    }

    fn is_habitual(&self, slot: &Slot) -> bool {
        let key = title_key(&slot.section.title);
        slot.role != Role::Other
            || self
                .earlier_titles
                .as_ref()
                .map_or(!key.contains(char::is_numeric), |it| it.contains(&key))
    }

    /// Returns a slot's heading with the present date, and without a remark about its old text.
    fn heading(&self, slot: &Slot) -> String {
        let old = self.old(slot.section.heading.span.clone());
        if find_date_span(&old).is_some() {
            return stamp::restamp(&old, &self.header.ctx.now);
        }
        let remark = regex!(r"^(#.+?)(?: \([^()]*[0-9][^()]*\)|(?: [—–]|:) .+)$").captures(&old);
        let is_complete =
            |found: &Captures| slot.role != Role::Other && roles::guess(&found[1]) == slot.role;
        remark.filter(is_complete).map_or(old.clone(), |found| found[1].to_owned())
    }

    /// Returns `body` with the spacing, the rule or the closing tag that the slot's old text had.
    fn frame(&self, slot: &Slot, body: &str) -> String {
        let old = self.old(slot.body.clone());
        let trailer = &old[without_trailer(&old).len()..];
        let heading = self.old(slot.section.heading.span.clone());
        if self.document().path.is_yaml() {
            let value = to_yaml(body, heading.trim_end().ends_with(['|', '>', '-', '+']));
            return format!(
                "{}{trailer}",
                if heading.ends_with(' ') { value.trim_start_matches(' ') } else { &value }
            );
        }
        if body.is_empty() {
            return if trailer.is_empty() { "\n\n" } else { trailer }.to_owned();
        }
        let is_inline = !old.starts_with('\n') && slot.section.level == LABEL_LEVEL;
        let is_one_line =
            !body.contains('\n') && !regex!(r"^(?:[-*+] |[0-9]+[.)] |<!--)").is_match(body);
        let lead = match old.trim().is_empty() || old.starts_with("\n\n") {
            _ if is_inline && is_one_line => {
                if heading.ends_with(' ') {
                    ""
                } else {
                    " "
                }
            }
            true if slot.section.level != LABEL_LEVEL || !old.is_empty() => "\n\n",
            _ => "\n",
        };
        let text = format!("{lead}{body}");
        // Under a label that is a list item, the text is nested in that item.
        let is_item = regex!(r"^[-*+] ").is_match(&heading);
        let text =
            if is_item { regex!(r"\n(.)").replace_all(&text, "\n  $1").into_owned() } else { text };
        let needs_gap = slot.section.level != LABEL_LEVEL && !trailer.contains('\n');
        format!("{text}{}", if needs_gap { "\n\n" } else { trailer })
    }

    fn new_section(&self, like: Option<&Section>, title: &str, body: &str) -> String {
        if self.document().path.is_yaml() {
            return format!("{}:{}", data_key(title), to_yaml(body, false));
        }
        insert::render_section_like(self.header.model, like, title, body)
    }
}

/// Removes the blank lines, the horizontal rule and the closing tag that may end a text.
fn without_trailer(text: &str) -> &str {
    let trailer = regex!(r"(?:\s*\n\s*(?:-{3,}|\*{3,}|_{3,}|</[a-z_]+>))*\s*$").find(text);
    &text[..trailer.map_or(text.len(), |it| it.start())]
}

/// Returns Markdown as the value of a top-level YAML key. A prompt becomes a comment.
fn to_yaml(markdown: &str, is_block: bool) -> String {
    let (prompts, lines): (Vec<_>, Vec<_>) =
        markdown.lines().partition(|line| line.starts_with("<!--"));
    let (marker, text) = (regex!(r"^(?:[-*+]|[0-9]+[.)]) +"), lines.join("\n"));
    let lines = text.trim().lines().collect_vec();
    let indented = || lines.iter().map(|line| format!("\n  {line}")).join("");
    let value = match &lines[..] {
        _ if is_block => indented(),
        [] => String::new(),
        all if all.iter().all(|line| marker.is_match(line)) => all
            .iter()
            .map(|line| format!("\n  - {}", yaml_string(&marker.replace(line, ""))))
            .join(""),
        [only] => format!(" {}", yaml_string(only)),
        _ => format!(" |{}", indented()),
    };
    let comment = |prompt: &&str| {
        format!("\n#{}", prompt.trim_start_matches("<!--").trim_end_matches(" -->"))
    };
    value + &prompts.iter().map(comment).join("")
}
