//! The schema of the state, and the sections of the briefs.

use std::sync::{Arc, LazyLock};

use super::{
    stage::{Stage, Status},
    state::Progress,
};
use crate::model::{
    Key, Need, Role, SectionSpec,
    Shape::{self, Flag, Id, List, Map, Object, OneOf, Text, Time},
    Template,
    Weight::{Essential, Expected, Optional},
};

const STARTED: Key = Key::new("started", Flag, Expected);
const COMPLETED: Key = Key::new("completed", Flag, Expected);
const STARTED_AT: Key = Key::new("started_at", Time, Optional);
const COMPLETED_AT: Key = Key::new("completed_at", Time, Optional);

const ITEM: Shape = Object(&[
    Key::new("name", Text, Essential),
    Key::new("display_name", Text, Optional),
    Key::new("status", OneOf(&Progress::NAMES), Essential),
    Key::new("plan_tasks", List(&Id), Optional).about("The numbers of its tasks in the plan."),
    Key::new("spec_file", Text, Optional).about("The name of its design spec."),
    Key::new("flagged_reason", Text, Optional),
]);

const PROMPT: &[Key] = &[
    STARTED,
    COMPLETED,
    STARTED_AT,
    COMPLETED_AT,
    Key::new("output_files", List(&Text), Optional),
];
const PLANNING: &[Key] =
    &[STARTED, COMPLETED, STARTED_AT, COMPLETED_AT, Key::new("approved", Flag, Optional)];
const DESIGN: &[Key] = &[
    STARTED,
    COMPLETED,
    STARTED_AT,
    COMPLETED_AT,
    Key::new("items", List(&ITEM), Optional).about("The design queue."),
    Key::new("current_item", Text, Optional).about("The name of the item that is being designed."),
    Key::new("plan_digest", Text, Optional)
        .about("Tells whether the plan has changed since the queue was made."),
];
const OTHER: &[Key] = &[STARTED, COMPLETED, STARTED_AT, COMPLETED_AT];

const WORKFLOW: &[Key] = &[
    Key::new("prompt", Object(PROMPT), Expected),
    Key::new("planning", Object(PLANNING), Expected),
    Key::new("design", Object(DESIGN), Expected),
    Key::new("engineering", Object(OTHER), Expected),
    Key::new("build", Object(OTHER), Expected),
];

const CONTEXT: Shape = Object(&[
    Key::new("display_name", Text, Optional),
    Key::new("created_from", Text, Optional)
        .about("trunk, or the key of the branch that it builds on."),
    Key::new("created_at", Time, Optional),
    Key::new("purpose", Text, Optional),
    Key::new("status", OneOf(&Status::NAMES), Essential),
    Key::new("workflow", Object(WORKFLOW), Essential),
]);

const SHAPE: Shape = Object(&[
    Key::new("initialized", Flag, Optional),
    Key::new("version", Id, Essential),
    Key::new("active_context", Text, Essential).about("trunk, or the key of a branch."),
    Key::new("trunk", CONTEXT, Essential).about("The first cycle of the workflow."),
    Key::new("branches", Map(&CONTEXT), Expected)
        .about("The later cycles, by the names of their folders."),
    Key::new("last_handoff", Time, Optional),
    Key::new("last_handoff_transition", Text, Optional),
]);

pub static STATE: LazyLock<Arc<Template>> =
    LazyLock::new(|| Arc::new(Template { shape: Some(&SHAPE), ..Template::default() }));

/// Nothing is asked of a brief that is for no phase of today's.
pub fn of_brief(stage: Option<Stage>) -> Arc<Template> {
    static ALL: LazyLock<[Arc<Template>; 5]> = LazyLock::new(|| {
        Stage::ALL.map(|stage| {
            Arc::new(Template { sections: sections(stage), is_loose: true, ..Template::default() })
        })
    });
    ALL[stage.unwrap_or(Stage::Prompt) as usize].clone()
}

fn sections(stage: Stage) -> Vec<SectionSpec> {
    let required =
        |title, role, prompt| SectionSpec::new(title, role, Need::Required).asking(prompt);
    let optional = |title, role| SectionSpec::new(title, role, Need::Optional);
    let summary = || required("Plan Summary", Role::Other, "The plan, in a paragraph or two.");
    let objective = || required("Objective", Role::Goal, "What the plan sets out to do.");
    let risks = || {
        required("Known Risks", Role::Blockers, "Each risk, with its mitigation.")
            .or_called(&["Risks", "Risks & Mitigations"])
    };
    let references = required("References", Role::Other, "The files that this brief draws on.");
    let own = match stage {
        Stage::Prompt => return Vec::new(),
        Stage::Planning => vec![
            required(
                "Discovery Summary",
                Role::Other,
                "What discovery found, in a paragraph or two.",
            ),
            required("Problem Statement", Role::Goal, "The problem to solve."),
            required("Goals & Success Criteria", Role::Goal, "How we will know that it is solved.")
                .or_called(&["Goals", "Success Criteria"]),
            required("Key Constraints", Role::Constraints, "What the plan has to respect.")
                .or_called(&["Constraints"]),
            required(
                "Architectural Context",
                Role::Other,
                "The decisions and patterns that exist.",
            ),
            required(
                "Assumptions & Risks",
                Role::Blockers,
                "Each assumption, with its confidence.",
            ),
            optional("Open Questions", Role::Questions),
        ],
        Stage::Design => vec![
            required("Current Item", Role::Goal, "The item's name and description.")
                .or_called(&["Summary", "Overview"]),
            required("Plan Context", Role::Other, "Where the item stands in the plan."),
            required(
                "Task Details",
                Role::Other,
                "Its tasks, with their criteria and dependencies.",
            ),
            required("Design Rationale", Role::Other, "Why it was flagged for design."),
            optional("Prior Design Context", Role::Decisions),
            optional("Decisions", Role::Decisions),
            required("Constraints", Role::Constraints, "What the design has to respect.")
                .or_called(&["Design Constraints", "Key Constraints"]),
            required("Design Queue", Role::Other, "Every design item, with its status."),
        ],
        Stage::Engineering => vec![
            summary(),
            objective(),
            required("Discovery Context", Role::Other, "What discovery found, in short."),
            optional("Design Specifications", Role::Other),
            required("Task Summary", Role::Other, "Each task, in short."),
            optional("Decisions", Role::Decisions),
            optional("Constraints", Role::Constraints),
            risks(),
            optional("Open Questions", Role::Questions),
        ],
        Stage::Build => vec![
            summary(),
            objective(),
            required(
                "Code Specs Summary",
                Role::Other,
                "How many tasks, and each engineering decision.",
            ),
            required("Required User Steps", Role::Context, "What the user has to do by hand."),
            required(
                "Quality Gates",
                Role::Other,
                "The reviews and tests that the build has to pass.",
            ),
            optional("Decisions", Role::Decisions),
            optional("Constraints", Role::Constraints),
            risks(),
        ],
    };
    own.into_iter().chain([references]).collect()
}
