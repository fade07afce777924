//! Writes the next action, and the state of each step with its evidence.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{changes::bullet_list, updates::Updates};
use crate::{
    actions::prose::{join_paragraphs, sanitize_body},
    evidence::steps::{Signal, StepEvidence, StepState},
    model::{Role, Step},
    rules::drift,
    text::{
        markdown::BlockKind,
        markup::{code_span, fenced_lines},
        phrase::{join_truncated, truncate},
        secret::redact,
        word::contains_word,
    },
};

const MAX_ACTION_CHARS: usize = 1200;

impl Updates<'_> {
    fn all_steps(&self) -> impl Iterator<Item = (&Step, &StepEvidence)> {
        self.steps_source.handoff().steps().iter().zip(&self.steps)
    }

    /// Returns the steps that the handoff leaves open, each once and with its evidence.
    pub fn open_steps(&self) -> impl Iterator<Item = (&Step, &StepEvidence)> {
        self.all_steps().filter(|(step, _)| step.item.is_open() && !step.is_restatement)
    }

    /// Quotes the first step that is not done, or else the handoff's first step, with any warning.
    pub fn render_next_action(&self) -> Option<String> {
        let steps = self.all_steps().filter(|(step, _)| step.item.is_open()).collect_vec();
        let index = steps.iter().position(|(_, it)| it.state() != StepState::Done).unwrap_or(0);
        let (step, evidence) = steps.get(index)?;
        let action = truncate(&step.item.text, MAX_ACTION_CHARS);
        let is_closed = self.closed_beads.iter().any(|bead| bead.is_mentioned_in(&action));
        let removed =
            self.statements.removed_names.iter().find(|name| contains_word(&action, name));
        let warning = match evidence.state() {
            StepState::Done => Some("This action looks done already.".to_owned()),
            _ if is_closed => Some("Some or all of this action looks done already.".to_owned()),
            StepState::Begun => Some("This action looks begun already.".to_owned()),
            StepState::Open => removed.map(|name| format!("{} no longer exists.", code_span(name))),
        };
        // A guess must not hide a step.
        let guessed = steps[..index].iter().filter(|(_, it)| it.is_done_by_wording_alone());
        let guessed =
            guessed.map(|(step, _)| format!("\"{}\"", truncate(&step.title, 160))).collect_vec();
        let reminder = (!guessed.is_empty()).then(|| {
            format!(
                "First confirm what later commits seem to have done: {}.",
                join_truncated(guessed.iter(), 3)
            )
        });
        join_paragraphs([Some(sanitize_body(&action)), self.closing_code(step), warning, reminder])
    }

    /// Returns the code blocks that end a list item, which its text leaves out.
    fn closing_code(&self, step: &Step) -> Option<String> {
        let (location, lines) = (&step.item.location, &step.item.list_entry.as_ref()?.lines);
        let document = self.steps_source.document(location);
        let blocks =
            document.outline.blocks_in(&(location.span.end..lines.span.end.max(location.span.end)));
        join_paragraphs(blocks.iter().map(|block| {
            let code = document.redact_secrets(document.slice(&block.span));
            let lines = code.trim().lines().map(|line| line.trim().to_owned());
            matches!(block.kind, BlockKind::CodeBlock { .. })
                .then(|| fenced_lines(lines.collect_vec()))
        }))
    }

    /// Lists the steps in this state, and the remarks such as "not built yet", with their evidence.
    pub fn render_steps_in(&self, state: StepState) -> Option<String> {
        let remarks = self.activity.iter().flat_map(|it| &it.progress).filter(|it| !it.is_step);
        // A remark often repeats a step, and the same evidence is then found for both.
        let steps = self.open_steps().map(|(_, evidence)| evidence).collect_vec();
        let is_repeat = |remark: &&StepEvidence| {
            let found = remark.signals.iter().map(drift::describe_signal).collect_vec();
            steps
                .iter()
                .flat_map(|step| &step.signals)
                .any(|it| found.contains(&drift::describe_signal(it)))
        };
        let all = steps.iter().copied().chain(remarks.filter(|it| !is_repeat(it)));
        let line = |it: &StepEvidence| {
            format!("{}\n  - {}.", truncate(&it.item.text, 200), drift::describe_progress(it))
        };
        bullet_list("", all.filter(|evidence| evidence.state() == state).map(line))
    }

    /// Lists the steps that are not done, either those for a person or all the others.
    pub fn render_remaining_steps(&self, is_for_person: bool) -> Option<String> {
        let remaining =
            self.open_steps().filter(|(_, evidence)| evidence.state() != StepState::Done);
        // Known issues count as steps, but are quoted under "Risks".
        let is_risk = |step: &Step| {
            self.steps_source
                .enclosing_section(&step.item.location)
                .is_some_and(|it| it.role == Role::Blockers)
        };
        let mut steps = remaining.map(|(step, _)| step).filter(|step| !is_risk(step)).collect_vec();
        if let Some(companion) = self.companion.filter(|_| is_for_person) {
            steps.extend(companion.handoff().open_steps());
        }
        // A stated next action is not repeated.
        steps.retain(|step| {
            step.is_for_person == is_for_person
                && !(step.is_first_action && step.item.list_entry.is_none())
        });
        bullet_list(
            "",
            steps.iter().map(|step| truncate(&step.item.text, MAX_ACTION_CHARS)).unique(),
        )
    }

    pub fn steps_to_json(&self) -> Value {
        let signal_to_json = |signal: &Signal| {
            let commit = signal.commit().map(|commit| commit.id.to_string());
            json!({"kind": signal.kind(), "commit": commit, "text": redact(&drift::describe_signal(signal))})
        };
        let step_to_json = |(step, evidence): (&Step, &StepEvidence)| {
            let location = &step.item.location;
            json!({
                "path": location.path,
                "line": self.steps_source.document(location).line_and_column(location.span.start).0,
                "text": redact(&step.item.text),
                "state": evidence.state().to_string(),
                "for_person": step.is_for_person,
                "evidence": evidence.signals.iter().map(signal_to_json).collect_vec(),
            })
        };
        self.all_steps().filter(|(step, _)| !step.is_restatement).map(step_to_json).collect()
    }
}
