//! Reports a phase state that contradicts itself or the files.

use std::iter::successors;

use crate::{
    actions::FileOverlay,
    formats::phase::{
        NAME,
        outputs::Specs,
        stage::{Stage, Status},
        state::{Context, Progress, State, TRUNK, is_valid_key},
        workflow::load_state,
    },
    model::{Document, Finding, Level},
    rules::{Rule, RuleContext, RuleInput},
    text::{Span, json::Node},
};

pub static RULE: Rule = Rule {
    name: "inconsistent-state",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "A phase state file contradicts itself or the workflow's files.",
    explanation: "\
`handoff advance` chooses the next transition from the state file, so the file must be accurate.
This rule reports the following problems:

- `active_context` or `created_from` names an unknown workflow context (the trunk or a branch), or
  a branch key is not a valid folder name.
- A phase after the current one has started, or an earlier phase started but never completed.
- The design queue is empty during design, has an open item after design, repeats a name, or
  disagrees with `current_item`.
- In a context that is not complete: the output of a completed phase or design item is missing, or
  the current phase has neither its brief nor its output.

A phase whose output exists but that is not marked completed is not reported, because that is normal
until `handoff advance` runs.

**Fix:** `handoff advance` writes a missing brief, and asks you when the state is ambiguous.",
    check,
};

fn check(ctx: &RuleContext) -> Vec<Finding> {
    let handoff = &ctx.handoff;
    let (NAME, Some(root)) = (handoff.format, handoff.json()) else { return Vec::new() };
    let mut checker = Checker { document: handoff.main_document(), root, findings: Vec::new() };
    checker.check_branch_keys();
    let Some(state) = load_state(*handoff) else { return checker.findings };
    checker.check_active_context(&state);
    let overlay = FileOverlay::new(handoff.workspace);
    for context in &state.contexts {
        checker.check_parent(&state, context);
        checker.check_flags(context);
        checker.check_queue(context);
        if context.status != Status::Complete {
            checker.check_files(&overlay, context);
        }
    }
    checker.findings
}

struct Checker<'a> {
    document: &'a Document,
    root: &'a Node,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    /// Adds a finding on the first line of `span`.
    fn report(&mut self, span: &Span, subject: &str, problem: String, advice: &str) {
        let end = span.end.min(self.document.lines.span_at(span.start).end);
        let mut finding = RULE.finding(&self.document.location(span.start..end), subject);
        finding.action = advice.contains("handoff advance").then_some("advance");
        self.findings.push(finding.with_message(problem, advice));
    }

    /// Returns the span of a phase's value for `key`, or else the span of the context's status.
    fn value_span(&self, context: &Context, stage: Stage, key: &str) -> Span {
        let path = [context.json_path(), vec!["workflow", stage.name(), key]].concat();
        self.root.get_path(&path).map_or(&context.status_span, |node| &node.span).clone()
    }

    fn check_branch_keys(&mut self) {
        let branches = self.root.get("branches").into_iter().flat_map(Node::members);
        for branch in branches.filter(|branch| !is_valid_key(&branch.key)) {
            let problem = format!("Branch key `{}` is not a valid folder name", branch.key);
            self.report(&branch.key_span, &branch.key, problem, "Use letters, digits and hyphens");
        }
    }

    fn check_active_context(&mut self, state: &State) {
        if let Some(node) = self.root.get("active_context")
            && let Some(key) = node.as_scalar()
            && state.active().is_none()
        {
            let problem = format!("The active context, `{key}`, is neither the trunk nor a branch");
            let advice = "Run `handoff branch --switch` to choose the trunk or an existing branch";
            self.report(&node.span, key, problem, advice);
        }
    }

    fn check_parent(&mut self, state: &State, context: &Context) {
        let node = context.node(self.root).and_then(|node| node.get("created_from"));
        let (Some(parent), Some(node)) = (&context.created_from, node) else { return };
        let ancestors = successors(state.get(parent), |it| state.get(it.created_from.as_ref()?));
        let error = if state.get(parent).is_none() {
            "which is neither the trunk nor a branch"
        } else if ancestors.take(state.contexts.len()).any(|ancestor| ancestor.key == context.key) {
            "which forms a cycle"
        } else {
            return;
        };
        let problem = format!("Context `{}` was created from `{parent}`, {error}", context.key);
        self.report(
            &node.span,
            parent,
            problem,
            &format!("Set `created_from` to `{TRUNK}` or another branch"),
        );
    }

    fn check_flags(&mut self, context: &Context) {
        const CORRECT: &str = "Correct the status, or the phase's `started` or `completed` flag";
        const ADVANCE: &str =
            "Correct `completed`, or run `handoff advance` and choose the phase that just ended";
        let (key, status) = (&context.key, context.status);
        for stage in Stage::ALL {
            let (flags, name) = (context.flags(stage), stage.name());
            let is_ahead = context.status.stage().is_some_and(|current| stage > current);
            // An earlier phase that never started was skipped, but the build cannot be skipped.
            let must_have_ended =
                Status::In(stage) < context.status && (flags.started || stage == Stage::Build);
            let (flag, error, advice) = match (flags.started, flags.completed) {
                (_, true) if is_ahead => ("completed", "is completed", ADVANCE),
                (true, _) if is_ahead => ("started", "has started", CORRECT),
                (_, false) if must_have_ended => ("completed", "has not completed", CORRECT),
                _ => continue,
            };
            let problem =
                format!("The status of `{key}` is {status}, but its {name} phase {error}");
            self.report(&self.value_span(context, stage, flag), name, problem, advice);
        }
    }

    fn check_queue(&mut self, context: &Context) {
        let (items, is_designing) = (&context.items, context.is_designing());
        if is_designing && items.is_empty() {
            let problem = format!("The design queue of `{}` is empty during design", context.key);
            let advice = "Run `handoff advance` to build the queue from the plan";
            self.report(&context.status_span, "items", problem, advice);
        } else if is_designing
            && let Some(name) = &context.current_item
            && items.iter().all(|item| item.name != *name)
        {
            let span = self.value_span(context, Stage::Design, "current_item");
            let problem = format!("The current item, `{name}`, is not in the design queue");
            self.report(&span, name, problem, "Set `current_item` to an item in the queue");
        }
        for (index, item) in items.iter().enumerate() {
            let is_current = context.current_index() == Some(index);
            let error = if items[..index].iter().any(|other| other.name == item.name) {
                "is in the queue twice"
            } else if item.progress.is_open() && context.status > Status::In(Stage::Design) {
                &format!("is still open, but the status is {}", context.status)
            } else if is_designing && item.progress == Progress::Started && !is_current {
                "is in progress, but is not the current item"
            } else {
                continue;
            };
            let problem = format!("The design item `{}` {error}", item.name);
            self.report(&item.span, &item.name, problem, "Correct the item in `items`");
        }
    }

    fn check_files(&mut self, overlay: &FileOverlay, context: &Context) {
        const RESTORE: &str = "Restore the file, or correct the state";
        for stage in [Stage::Prompt, Stage::Planning, Stage::Engineering] {
            if context.flags(stage).completed && !context.has_output(overlay, stage) {
                let path = context.file(stage.output_file());
                let problem = format!("The {stage} phase is completed, but {path} is missing");
                let span = self.value_span(context, stage, "completed");
                self.report(&span, path.as_str(), problem, RESTORE);
            }
        }
        let Ok(specs) = Specs::read(overlay, context) else { return };
        for item in &context.items {
            if item.progress == Progress::Completed && specs.for_item(item).is_none() {
                let (name, folder) = (&item.name, context.folder());
                let problem = format!("Completed design item `{name}` has no spec in {folder}/");
                self.report(&item.span, name, problem, RESTORE);
            }
        }
        if let Some(finished) = context.interrupted_stage(overlay, &specs)
            && let Some(path) = context.brief_paths().last()
        {
            let problem = format!("The transition from the {finished} phase did not write {path}");
            let advice = "Run `handoff advance` to finish the transition";
            self.report(&context.status_span, path.as_str(), problem, advice);
        }
    }
}
