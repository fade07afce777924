//! Prepares the author's text, from `--from` or from an earlier handoff, for a new handoff.

mod inherit;
mod markdown;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::chain;
use serde_json::{Map, Value};

pub use self::{
    inherit::{
        accumulate, authored_text, carry_over, carry_steps, clean_section, quote_sections,
        remaining_steps, remaining_steps_with,
    },
    markdown::{
        closing_prompt, join_paragraphs, normalize_newlines, render_list_item, render_value,
        sanitize_body,
    },
};
use crate::{
    actions::{ActionContext, PlanError, session_notes::SessionNotes},
    model::{Handoff, Role, SectionSpec, Template},
    parse::{none::NONE, roles, sections},
    text::{markup::one_line, phrase::join_list},
};

/// These fields always come from the clock and git, even if the author supplies them.
const COMPUTED_FIELDS: [&str; 6] = ["date", "branch", "commit", "seq", "created_at", "updated_at"];

/// The text that the author supplied for a new handoff.
#[derive(Default)]
pub struct Prose {
    /// Keyed by the section's title in the template.
    sections: BTreeMap<String, Value>,
    /// The sections that are not in the template, in the author's order.
    custom: Vec<(String, Value)>,
    fields: BTreeMap<String, String>,
    /// The notes from the agent's session. They follow the author's text.
    pub notes: SessionNotes,
}

/// Returns the JSON object that `--from` supplied.
pub fn input_object<'a>(ctx: &'a ActionContext) -> Result<Option<&'a Map<String, Value>>> {
    let input = ctx.request.prose();
    input.map(|input| input.as_object().context("--from must be a JSON object")).transpose()
}

impl Prose {
    /// Parses `--from`. Each key must be one of `fields`, a section of the template, or `sections`,
    /// which holds sections with any title.
    pub fn parse(ctx: &ActionContext, template: &Template, fields: &[&str]) -> Result<Self> {
        let mut prose = Self::default();
        for (key, value) in input_object(ctx)?.into_iter().flatten() {
            if value.is_null() {
                continue;
            }
            if fields.contains(&key.as_str()) {
                prose.fields.insert(key.clone(), render_value(value, false));
            } else if COMPUTED_FIELDS.contains(&key.as_str()) {
                ctx.note(format!("ignored `{key}` in --from, because it is set automatically"));
            } else if let ("sections", Value::Object(sections)) = (key.as_str(), value) {
                for (title, value) in sections {
                    ensure!(!title.trim().is_empty(), "a section in --from has no title");
                    match sections::find_spec(template, title) {
                        Some(spec) => prose.add(spec, value)?,
                        None => prose.custom.push((title.clone(), value.clone())),
                    }
                }
            } else if let Some(spec) = sections::find_spec_fuzzy(template, key) {
                prose.add(spec, value)?;
            } else {
                let titles = template.sections.iter().map(|spec| roles::title_key(&spec.title));
                let section_keys = titles.map(|title| title.replace(' ', "_"));
                let keys =
                    join_list(section_keys.chain(fields.iter().map(ToString::to_string)), "and");
                bail!(
                    "unknown key `{key}` in --from; the valid keys are {keys}. Put custom sections under \"sections\""
                );
            }
        }
        Ok(prose)
    }

    /// Adds the notes from the session to a new handoff, which continues `earlier`.
    pub fn with_session(
        self,
        ctx: &ActionContext,
        earlier: Option<&Handoff>,
    ) -> Result<Self, PlanError> {
        ctx.offer_session()?;
        let goal = earlier.and_then(|it| carry_over(it, Role::Goal));
        Ok(Self { notes: SessionNotes::new(ctx, goal.as_deref()), ..self })
    }

    /// Makes the field `next_action` the first of the next steps.
    pub fn put_next_action_first(&mut self, template: &Template) {
        let is_plan = |it: &&SectionSpec| it.role == Role::NextSteps && !it.aliases.is_empty();
        let (Some(action), Some(spec)) =
            (self.field("next_action"), template.sections.iter().find(is_plan))
        else {
            return;
        };
        let steps = match self.sections.get(&spec.title) {
            Some(Value::Array(steps)) if steps.first().is_some_and(|it| it == action) => return,
            Some(Value::Array(steps)) => chain([action.into()], steps.clone()).collect(),
            Some(text) => format!("{action}\n\n{}", render_value(text, true)).into(),
            None => Value::from(vec![action]),
        };
        self.sections.insert(spec.title.clone(), steps);
    }

    /// Uses the title as the goal if none was given. With `is_needed`, it is put above a given goal.
    pub fn set_goal_from_title(&mut self, template: &Template, title: &str, is_needed: bool) {
        let is_goal = |it: &&SectionSpec| it.role == Role::Goal && !it.aliases.is_empty();
        let Some(spec) = template.sections.iter().find(is_goal) else { return };
        let given = self.body(spec);
        if given.as_ref().is_none_or(|goal| is_needed && !goal.contains(title)) {
            let goal = join_paragraphs([Some(title.to_owned()), given]);
            self.sections.insert(spec.title.clone(), goal.into());
        }
    }

    fn add(&mut self, spec: &SectionSpec, value: &Value) -> Result<()> {
        let previous = self.sections.insert(spec.title.clone(), value.clone());
        ensure!(previous.is_none(), "--from has two keys for \"{}\"", spec.title);
        Ok(())
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// Returns the title from the command line, or else from `--from`.
    pub fn title(&self, ctx: &ActionContext) -> Option<String> {
        let (flag, field) = (ctx.title(), self.field("title"));
        if let (Some(used), Some(unused)) = (flag, field)
            && used != unused
        {
            ctx.note(format!("used the title \"{used}\" instead of \"{unused}\" from --from"));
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

    /// Returns the title and the Markdown of each section that is not in the template.
    pub fn custom_sections(&self) -> impl Iterator<Item = (String, String)> {
        self.custom.iter().map(|(title, value)| (one_line(title), render_value(value, false)))
    }

    /// Renders the template's sections that have a `body`. Custom sections precede the next steps.
    pub fn render_sections(
        &self,
        template: &Template,
        mut body: impl FnMut(&SectionSpec) -> Option<String>,
    ) -> String {
        let mut all = Vec::new();
        let mut custom = self.custom_sections().chain(self.notes.extra_sections(template, ""));
        for spec in &template.sections {
            if spec.role == Role::NextSteps {
                all.extend(custom.by_ref());
            }
            all.extend(
                self.add_notes(template, spec, body(spec)).map(|it| (spec.title.clone(), it)),
            );
        }
        chain(all, custom).map(|(title, body)| format!("\n## {title}\n\n{body}\n")).collect()
    }

    /// Adds the session's notes to a section's `body`. They replace its prompt, except for the
    /// state and the failed attempts, which the author still has to explain.
    fn add_notes(
        &self,
        template: &Template,
        spec: &SectionSpec,
        body: Option<String>,
    ) -> Option<String> {
        let body = body.map(|body| self.notes.tick_done_tasks(&body));
        let known = body.as_deref().unwrap_or_default();
        let Some(notes) = self.notes.for_section(template, spec, known) else { return body };
        let is_prompt = known == spec.placeholder();
        let prompt = body
            .clone()
            .filter(|_| is_prompt && matches!(spec.role, Role::State | Role::FailedAttempts));
        join_paragraphs([body.filter(|body| !is_prompt && body != NONE), Some(notes), prompt])
    }
}
