//! Defines the schema of the state file and the sections of the briefs.

use std::sync::{Arc, LazyLock};

use strum::VariantNames;

use super::{
    stage::{Stage, Status},
    state::Progress,
};
use crate::model::{
    Importance::{Expected, Optional, Required},
    Property, Requirement, Role,
    Schema::{self, Array, Bool, Id, Map, Object, OneOf, Text, Time},
    SectionSpec, Template,
};

const STARTED: Property = Property::new("started", Bool, Expected);
const COMPLETED: Property = Property::new("completed", Bool, Expected);
const STARTED_AT: Property = Property::new("started_at", Time, Optional);
const COMPLETED_AT: Property = Property::new("completed_at", Time, Optional);

const ITEM: Schema = Object(&[
    Property::new("name", Text, Required),
    Property::new("display_name", Text, Optional),
    Property::new("status", OneOf(Progress::VARIANTS), Required),
    Property::new("plan_tasks", Array(&Id), Optional)
        .with_description("The tasks in the plan that this design item covers, by number."),
    Property::new("spec_file", Text, Optional).with_description("The file name of the spec."),
    Property::new("flagged_reason", Text, Optional),
]);

const OUTPUT_FILES: Property = Property::new("output_files", Array(&Text), Optional);
const APPROVED: Property = Property::new("approved", Bool, Optional);

const PROMPT: &[Property] = &[STARTED, COMPLETED, STARTED_AT, COMPLETED_AT, OUTPUT_FILES];
const PLANNING: &[Property] = &[STARTED, COMPLETED, STARTED_AT, COMPLETED_AT, APPROVED];
const DESIGN: &[Property] = &[
    STARTED,
    COMPLETED,
    STARTED_AT,
    COMPLETED_AT,
    Property::new("items", Array(&ITEM), Optional).with_description("The design queue."),
    Property::new("current_item", Text, Optional)
        .with_description("The name of the item that is being designed."),
    Property::new("plan_digest", Text, Optional)
        .with_description("A hash of the plan, used to detect changes after the queue was built."),
];
const COMMON_KEYS: &[Property] = &[STARTED, COMPLETED, STARTED_AT, COMPLETED_AT];

const WORKFLOW: &[Property] = &[
    Property::new("prompt", Object(PROMPT), Expected),
    Property::new("planning", Object(PLANNING), Expected),
    Property::new("design", Object(DESIGN), Expected),
    Property::new("engineering", Object(COMMON_KEYS), Expected),
    Property::new("build", Object(COMMON_KEYS), Expected),
];

const CONTEXT: Schema = Object(&[
    Property::new("display_name", Text, Optional),
    Property::new("created_from", Text, Optional).with_description(
        "The line of work that this one started from: trunk, or a name under branches.",
    ),
    Property::new("created_at", Time, Optional),
    Property::new("purpose", Text, Optional),
    Property::new("status", OneOf(&Status::NAMES), Required),
    Property::new("workflow", Object(WORKFLOW), Required),
]);

const SCHEMA: Schema = Object(&[
    Property::new("initialized", Bool, Optional),
    Property::new("version", Id, Required),
    Property::new("active_context", Text, Required)
        .with_description("trunk, or the key of a branch."),
    Property::new("trunk", CONTEXT, Required).with_description("The first cycle of the workflow."),
    Property::new("branches", Map(&CONTEXT), Expected)
        .with_description("The later cycles, by the names of their folders."),
    Property::new("last_handoff", Time, Optional),
    Property::new("last_handoff_transition", Text, Optional),
]);

pub static STATE: LazyLock<Arc<Template>> =
    LazyLock::new(|| Arc::new(Template { schema: Some(&SCHEMA), ..Template::default() }));

/// Returns the template of a phase's brief. `None` (the old execution phase) requires no section.
pub fn for_brief(stage: Option<Stage>) -> Arc<Template> {
    static ALL: LazyLock<[Arc<Template>; 5]> = LazyLock::new(|| {
        Stage::ALL.map(|stage| {
            Arc::new(Template { sections: sections(stage), is_loose: true, ..Template::default() })
        })
    });
    ALL[stage.unwrap_or(Stage::Prompt) as usize].clone()
}

fn sections(stage: Stage) -> Vec<SectionSpec> {
    use Role::{Blockers, Constraints, Context, Decisions, Goal, Other, Questions};

    let required = |title, role, prompt| {
        SectionSpec::new(title, role, Requirement::Required).with_prompt(prompt)
    };
    let optional = |title, role| SectionSpec::new(title, role, Requirement::Optional);
    let summary = required("Plan Summary", Other, "The plan, in a paragraph or two.");
    let objective = required("Objective", Goal, "What the plan sets out to do.");
    let risks = required("Known Risks", Blockers, "Each risk, with its mitigation.")
        .with_aliases(&["Risks", "Risks & Mitigations"]);
    let mut sections = match stage {
        Stage::Prompt => return Vec::new(),
        Stage::Planning => vec![
            required("Discovery Summary", Other, "What discovery found, in a paragraph or two."),
            required("Problem Statement", Goal, "The problem to solve."),
            required("Goals & Success Criteria", Goal, "How we will know that it is solved.")
                .with_aliases(&["Goals", "Success Criteria"]),
            required("Key Constraints", Constraints, "What the plan has to respect.")
                .with_aliases(&["Constraints"]),
            required("Architectural Context", Other, "The decisions and patterns that exist."),
            required("Assumptions & Risks", Blockers, "Each assumption, with its confidence."),
            optional("Open Questions", Questions),
        ],
        Stage::Design => vec![
            required("Current Item", Goal, "The item's name and description.")
                .with_aliases(&["Summary", "Overview"]),
            required("Plan Context", Other, "How the item relates to the rest of the plan."),
            required("Task Details", Other, "Its tasks, with their criteria and dependencies."),
            required("Design Rationale", Other, "Why it was flagged for design."),
            optional("Prior Design Context", Decisions),
            optional("Decisions", Decisions),
            required("Constraints", Constraints, "What the design has to respect.")
                .with_aliases(&["Design Constraints", "Key Constraints"]),
            optional("Open Questions", Questions),
            required("Design Queue", Other, "Every design item, with its status."),
        ],
        Stage::Engineering => vec![
            summary,
            objective,
            required("Discovery Context", Other, "What discovery found, in short."),
            optional("Design Specifications", Other),
            required("Task Summary", Other, "Each task, in short."),
            optional("Decisions", Decisions),
            optional("Constraints", Constraints),
            risks,
            optional("Open Questions", Questions),
        ],
        Stage::Build => vec![
            summary,
            objective,
            required("Code Specs Summary", Other, "How many tasks, and each engineering decision."),
            required("Required User Steps", Context, "What the user has to do by hand."),
            required("Quality Gates", Other, "The reviews and tests that the build has to pass."),
            optional("Decisions", Decisions),
            optional("Constraints", Constraints),
            risks,
            optional("Open Questions", Questions),
        ],
    };
    sections.push(required("References", Other, "The files that this brief draws on."));
    sections
}
