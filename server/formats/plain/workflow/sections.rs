//! Writes the sections of the next plain handoff: what is kept, what is given, and the prompts.

use std::sync::Arc;

use itertools::{Itertools, chain};
use regex::Captures;

use super::slots::{Slot, is_commit_list};
use crate::{
    actions::{
        prose::{Prose, accumulate, carry_steps, clean_section, closing_prompt, join_paragraphs},
        session_changes::SessionChanges,
    },
    evidence::steps::StepEvidence,
    git::Commit,
    model::{Handoff, Item, Role, Template},
    parse::{none::NONE, roles::title_key},
    text::{
        Span,
        markdown::BlockKind,
        markup::{escape, starts_list_item},
        regex,
    },
};
/// How the new text relates to the old.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// It takes the old text's place.
    SameFile,
    NextFile,
    LogEntry,
    /// It is the part of a log that is outside the entries, which changes only where text is given.
    AroundLog,
}

pub struct SectionWriter<'a> {
    pub model: &'a Handoff,
    /// A section for each slot, and then for each role that the model lacks.
    pub template: &'a Template,
    pub prose: &'a Prose,
    pub session: &'a SessionChanges,
    /// What the repository shows about the model's steps.
    pub steps: &'a [StepEvidence],
    pub is_continuation: bool,
    /// Whether the given steps, such as a next action, are in addition to the open ones.
    pub keeps_steps: bool,
    pub is_model_finished: bool,
}

impl SectionWriter<'_> {
    /// Returns the author's text and the session's notes for a section whose old text is `known`.
    pub fn given(&self, index: usize, known: &str) -> Option<String> {
        let spec = &self.template.sections[index];
        let is_first = self.template.section_index(&spec.title) == Some(index);
        let mut text = self.prose.body(spec).filter(|_| is_first);
        if spec.role == Role::NextSteps && !spec.aliases.is_empty() {
            text = text.map(|text| self.in_list_style(&text));
        }
        let known = format!("{known}\n{}", text.as_deref().unwrap_or_default());
        let notes = self.prose.notes.for_section(self.template, spec, &known).filter(|_| is_first);
        join_paragraphs([text.filter(|it| notes.is_none() || it != NONE), notes])
    }

    /// Gives numbered steps the marker and the checkbox that the model's steps have.
    fn in_list_style(&self, steps: &str) -> String {
        let first = self.model.steps().iter().find_map(|step| step.item.list_entry.as_ref());
        let checkbox = if first.is_some_and(|it| !it.checkbox.is_empty()) { "[ ] " } else { "" };
        let has_bullets = first.is_some_and(|it| it.number.is_none());
        let restyle = |found: &Captures| {
            let marker = if has_bullets { "- " } else { &found[1] };
            format!("{marker}{}", found.get(2).map_or(checkbox, |own| own.as_str()))
        };
        regex!(r"(?m)^([0-9]+\. )(\[.\] )?").replace_all(steps, restyle).into_owned()
    }

    /// Returns whether the slot's old text is still true, and belongs in the new one.
    fn keeps(&self, slot: &Slot, target: Target) -> bool {
        let (goes_on, is_same) = (self.is_continuation, target == Target::SameFile);
        match slot.role {
            _ if target == Target::AroundLog => true,
            // The earlier entries of a log are still read for these.
            Role::Constraints | Role::Preferences | Role::Decisions | Role::FailedAttempts
                if target == Target::LogEntry =>
            {
                false
            }
            Role::Constraints | Role::Preferences | Role::Verification | Role::Context => {
                goes_on || is_same
            }
            Role::Decisions | Role::FailedAttempts | Role::Rejected => {
                goes_on || is_same && !self.is_model_finished
            }
            Role::Goal | Role::NextSteps | Role::HumanSteps | Role::Blockers | Role::Questions => {
                goes_on
            }
            Role::State | Role::QuickStart => goes_on && is_same,
            _ if slot.is_about_one_session() => false,
            Role::History => is_same && (goes_on || !self.is_model_finished),
            _ => {
                is_same
                    || goes_on
                        && regex!(r"references|artifacts|key files")
                            .is_match(&title_key(&slot.section.title))
            }
        }
    }

    /// Returns the slot's old text as Markdown, without the prompt that asked for it.
    pub fn old_text(&self, slot: &Slot) -> Option<String> {
        let document = self.model.main_document();
        if document.path.is_yaml() {
            let items =
                self.model.items().iter().filter(|it| slot.body.contains(&it.location.span.start));
            let line = |it: &Item| {
                format!("{}{}", if it.list_entry.is_some() { "- " } else { "" }, it.text)
            };
            return Some(items.map(line).join("\n")).filter(|text| !text.is_empty());
        }
        clean_section(document, &slot.body)
            .map(|text| text.trim().to_owned())
            .filter(|it| !it.is_empty())
    }

    /// Returns the slot's text without its finished steps, if it has any steps.
    fn open_steps(&self, slot: &Slot, first_number: usize) -> Option<Option<String>> {
        let body = self.model.main_document().location(slot.body.clone());
        let steps = self
            .model
            .steps()
            .iter()
            .map(|step| &step.item)
            .filter(|it| body.contains(&it.location));
        // A step that is nested in another goes or stays with it.
        let steps = steps
            .sorted_by_key(|it| it.location.span.start)
            .dedup_by(|outer, next| outer.location.contains(&next.location));
        let steps = steps.collect_vec();
        let has_steps = if slot.role == Role::NextSteps {
            !steps.is_empty()
        } else {
            steps.iter().any(|it| it.is_open())
        };
        (has_steps && !body.path.is_yaml()).then(|| {
            carry_steps(self.model, &body, steps.into_iter(), first_number, self.steps)
                .map(|it| it.trim().to_owned())
        })
    }

    /// Returns the paragraphs beside a slot's list of steps, such as a warning.
    fn remarks(&self, slot: &Slot) -> impl Iterator<Item = String> {
        let document = self.model.main_document();
        let is_step = |span: &Span| {
            self.model.steps().iter().any(|step| step.item.location.span.contains(&span.start))
        };
        let paragraphs = document.outline.blocks_in(&slot.body).iter().filter(move |block| {
            block.kind == BlockKind::Paragraph && !is_step(&block.span) && !document.path.is_yaml()
        });
        let texts = paragraphs.filter_map(|block| {
            let line_span = |offset| document.lines.span_at(offset);
            let start = line_span(block.span.start).start.max(slot.body.start);
            clean_section(document, &(start..line_span(block.span.end).end.min(slot.body.end)))
        });
        texts.filter(|text| !text.trim_end_matches(['*', '_']).ends_with(':'))
    }

    /// Returns the new text of a slot, which is the section `index` of the template. `asks` says that
    /// the author has to describe the session here. Returns `None` if there is nothing to write.
    pub fn body(&self, slot: &Slot, index: usize, target: Target, asks: bool) -> Option<String> {
        let spec = &self.template.sections[index];
        let mut old = self.old_text(slot).filter(|_| self.keeps(slot, target));
        let carries_steps = self.is_continuation
            && target != Target::AroundLog
            && (old.is_none() || slot.role == Role::NextSteps);
        let is_plan = slot.role == Role::NextSteps && self.prose.value(&spec.title).is_some();
        let first_number = if is_plan && self.keeps_steps { 2 } else { 1 };
        if let Some(open) = carries_steps.then(|| self.open_steps(slot, first_number)).flatten() {
            old = open;
        }
        let given = self.given(index, old.as_deref().unwrap_or_default());
        let is_replaced = self.prose.value(&spec.title).is_some()
            && matches!(
                slot.role,
                Role::Goal
                    | Role::State
                    | Role::NextSteps
                    | Role::HumanSteps
                    | Role::Blockers
                    | Role::Questions
                    | Role::QuickStart
                    | Role::Verification
            );
        let has_old = old.is_some();
        let mut text = match (given, old) {
            (Some(action), Some(open)) if is_plan && self.keeps_steps => {
                let starts_list = starts_list_item(&open);
                Some(format!("{action}{}{open}", if starts_list { "\n" } else { "\n\n" }))
            }
            (Some(steps), _) if is_plan && carries_steps => {
                let remarks =
                    self.remarks(slot).filter(|it| !steps.contains(it)).map(Some).collect_vec();
                join_paragraphs(chain([Some(steps)], remarks))
            }
            (given, old) if is_replaced => given.or(old),
            (given, old) => accumulate(old, given),
        };
        if is_commit_list(slot.section) {
            let line = |it: &Arc<Commit>| format!("- {} {}", it.short_id(), escape(&it.subject));
            text = Some(self.session.commits.iter().take(5).map(line).join("\n"))
                .filter(|it| !it.is_empty());
        } else if text.is_none() && slot.role == Role::Files {
            text = self.session.file_list();
        }
        let is_needed = text.is_none()
            && matches!(slot.role, Role::Goal | Role::NextSteps)
            && !spec.aliases.is_empty();
        let question = match asks {
            true if has_old => "what has changed? Correct the text above, and delete this line.",
            _ if asks || is_needed && target != Target::AroundLog => &spec.prompt,
            _ => return text,
        };
        join_paragraphs([text, Some(closing_prompt(question))])
    }

    /// Returns the title and the text of each section that is given, but that the model lacks.
    /// `slot_count` sections of the template stand for slots. `skipped` has been used elsewhere.
    pub fn extra_sections(&self, slot_count: usize, skipped: &[Role]) -> Vec<(String, String)> {
        let specs = self.template.sections.iter().enumerate().skip(slot_count);
        let given =
            specs.filter(|(_, spec)| !skipped.contains(&spec.role)).filter_map(|(index, spec)| {
                let text =
                    self.given(index, &self.model.main_document().text).filter(|it| it != NONE)?;
                Some((spec.title.clone(), text))
            });
        given.chain(self.prose.custom_sections()).collect()
    }
}
