use crate::{
    actions::FileOverlay,
    formats::phase::{
        NAME,
        outputs::Specs,
        stage::{Stage, Status},
        state::{self, Progress, State, TRUNK, is_valid_key},
        workflow::load_state,
    },
    model::{Finding, Level},
    rules::{Rule, RuleContext, RuleInput},
    text::{Span, json::Node},
    workspace::Entry,
};

pub static RULE: Rule = Rule {
    name: "inconsistent-state",
    level: Level::Warning,
    input: RuleInput::Workspace,
    summary: "A phase state contradicts itself or the files.",
    explanation: "\
The next transition is worked out from the state, so it has to be true. These are reported:

- `active_context` or `created_from` names no context, or a branch's key cannot name a folder.
- A phase after the status has begun, or one before it began and never ended.
- The design queue is empty during design, has an open item after it, repeats a name, or disagrees
  with `current_item`.
- In a context that is not complete: the output of a completed phase or design item is missing, or
  the current phase has neither its brief nor its output.

An output that is ahead of the state is not: that is how a phase ends.

**Fix:** `handoff advance` writes a missing brief, and asks where the state leaves a doubt.",
    check,
};

const ADVANCE_HINT: &str =
    "Correct it, or run `handoff advance`, which asks which phase just completed";

struct Reporter<'a> {
    handoff: Entry<'a>,
    findings: Vec<Finding>,
}

impl Reporter<'_> {
    /// On the first line of `span`.
    fn add(&mut self, span: &Span, subject: &str, problem: String, advice: &str) {
        let document = self.handoff.main_document();
        let location =
            document.location(span.start..span.end.min(document.lines.span_at(span.start).end));
        let finding = RULE.finding(&location, subject).with_message(problem, advice);
        self.findings.push(if advice.contains("handoff advance") {
            finding.with_action("advance")
        } else {
            finding
        });
    }
}

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let Some(root) = handoff.json().filter(|_| handoff.format == NAME) else { return Vec::new() };
    let mut faults = Reporter { handoff, findings: Vec::new() };
    for branch in
        root.get("branches").into_iter().flat_map(Node::members).filter(|it| !is_valid_key(&it.key))
    {
        let problem = format!("`{}` cannot name a branch's folder", branch.key);
        faults.add(&branch.key_span, &branch.key, problem, "Use letters, digits and hyphens");
    }
    let Some(state) = load_state(handoff) else { return faults.findings };
    if let Some(node) = root
        .get("active_context")
        .filter(|node| node.as_scalar().is_some() && state.active().is_none())
    {
        let key = node.as_scalar().unwrap_or_default();
        let problem = format!("The active context, `{key}`, is neither the trunk nor a branch");
        faults.add(
            &node.span,
            key,
            problem,
            "Name one that is there; `handoff branch --switch` asks which",
        );
    }
    let overlay = FileOverlay::new(handoff.workspace);
    for (context, node) in state.contexts.iter().filter_map(|it| Some((it, it.node(root)?))) {
        check_ancestry(&mut faults, &state, context, node);
        check_flags(&mut faults, context, node);
        check_queue(&mut faults, context, node);
        if context.status != Status::Complete {
            check_files(&mut faults, &overlay, context, node);
        }
    }
    faults.findings
}

/// Of a value in a phase, or else of the context's status.
fn value_span(context: &state::Context, node: &Node, stage: Stage, key: &str) -> Span {
    node.get_path(&["workflow", stage.name(), key])
        .map_or(&context.status_span, |it| &it.span)
        .clone()
}

fn check_ancestry(faults: &mut Reporter, state: &State, context: &state::Context, node: &Node) {
    let Some((parent, said)) = context.created_from.as_ref().zip(node.get("created_from")) else {
        return;
    };
    let ancestors =
        std::iter::successors(state.get(parent), |it| state.get(it.created_from.as_ref()?));
    let fault = match state.get(parent) {
        None => "which is neither the trunk nor a branch",
        Some(_) if ancestors.take(state.contexts.len()).any(|it| it.key == context.key) => {
            "which leads back to it"
        }
        Some(_) => return,
    };
    let problem = format!("{} was created from `{parent}`, {fault}", context.key);
    faults.add(&said.span, parent, problem, &format!("Name `{TRUNK}` or another branch"));
}

fn check_flags(faults: &mut Reporter, context: &state::Context, node: &Node) {
    let (key, status) = (&context.key, context.status.name());
    for stage in Stage::ALL {
        let (marks, name) = (context.flags(stage), stage.name());
        let is_ahead = context.status.stage().is_some_and(|due| stage > due);
        let (flag, fault) = match () {
            () if is_ahead && marks.completed => ("completed", "is completed"),
            () if is_ahead && marks.started => ("started", "has started"),
            () if Status::In(stage) < context.status && marks.started && !marks.completed => {
                ("completed", "has not ended")
            }
            () if context.status == Status::Complete
                && stage == Stage::Build
                && !marks.completed =>
            {
                ("completed", "has not ended")
            }
            () => continue,
        };
        let problem = format!("The status of {key} is {status}, and its {name} phase {fault}");
        let advice = if is_ahead && marks.completed {
            ADVANCE_HINT
        } else {
            "Correct the one that is wrong"
        };
        faults.add(&value_span(context, node, stage, flag), name, problem, advice);
    }
}

fn check_queue(faults: &mut Reporter, context: &state::Context, node: &Node) {
    let (items, is_designing) = (&context.items, context.status == Status::In(Stage::Design));
    let current = value_span(context, node, Stage::Design, "current_item");
    if is_designing && items.is_empty() {
        let problem = format!("{} is in design, and its queue is empty", context.key);
        faults.add(
            &context.status_span,
            "items",
            problem,
            "Run `handoff advance`, which makes the queue from the plan",
        );
    } else if let Some(name) = context
        .current_item
        .as_ref()
        .filter(|name| is_designing && items.iter().all(|it| it.name != **name))
    {
        faults.add(
            &current,
            name,
            format!("The current item, `{name}`, is not in the queue"),
            "Name one that is",
        );
    }
    for (index, item) in items.iter().enumerate() {
        let fault = match item.progress {
            _ if items[..index].iter().any(|other| other.name == item.name) => {
                "is in the queue twice".to_owned()
            }
            open if open.is_open() && context.status > Status::In(Stage::Design) => {
                format!("is still open, and the status is {}", context.status.name())
            }
            Progress::Started if is_designing && context.current_index() != Some(index) => {
                "is in progress, and is not the current item".to_owned()
            }
            _ => continue,
        };
        let problem = format!("The design item `{}` {fault}", item.name);
        faults.add(&item.span, &item.name, problem, "Correct its entry");
    }
}

fn check_files(
    faults: &mut Reporter,
    overlay: &FileOverlay,
    context: &state::Context,
    node: &Node,
) {
    let restore = "Restore the file, or correct the state";
    for stage in [Stage::Prompt, Stage::Planning, Stage::Engineering] {
        if context.flags(stage).completed && !context.has_output(overlay, stage) {
            let path = context.file(stage.output_file());
            let problem =
                format!("The {} phase is completed, and there is no {path}", stage.name());
            faults.add(
                &value_span(context, node, stage, "completed"),
                path.as_str(),
                problem,
                restore,
            );
        }
    }
    let Ok(specs) = Specs::read(overlay, context) else { return };
    for item in context
        .items
        .iter()
        .filter(|it| it.progress == Progress::Completed && specs.for_item(it).is_none())
    {
        let problem = format!(
            "The design item `{}` is completed, and its spec is not in {}/",
            item.name,
            context.folder()
        );
        faults.add(&item.span, &item.name, problem, restore);
    }
    if let Some(finished) = context.interrupted_stage(overlay, &specs)
        && let Some(path) = context.brief_paths().last()
    {
        let problem = format!("The transition from {} left no {path}", finished.name());
        faults.add(
            &context.status_span,
            path.as_str(),
            problem,
            "Run `handoff advance`, which finishes it",
        );
    }
}
