//! Defines the schema of an execution handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{
    Expectation,
    Importance::{Expected, Optional, Required},
    Property, Requirement, Role,
    Schema::{self, Array, Bool, Id, Object, OneOf, Text, Time},
    SectionSpec, Template,
};

pub const METADATA: &str = "handoff_metadata";
pub const STATE: &str = "current_state";
pub const PLAN: &str = "ordered_execution_plan";
pub const FILES: &str = "modified_files";
pub const DECISIONS: &str = "architecture_decisions";
pub const CONTEXT: &str = "important_context";
pub const FIXES: &str = "similar_bugs_or_earlier_fixes";
pub const RULES: &str = "next_session_rules";
pub const STARTER: &str = "starter_prompt";
pub const FINISHED: &str = "work_finished";
pub const LOG: &str = "progress_log";

const TEXT_LIST: Schema = Array(&Text);

const METADATA_KEYS: &[Property] = &[
    Property::new("created_at", Time, Expected),
    Property::new("branch", Text, Expected),
    Property::new("uncommitted_changes", TEXT_LIST, Expected),
    Property::new("last_commit", Text, Expected),
    Property::new("stashes", TEXT_LIST, Optional),
    Property::new(FINISHED, Time, Optional).with_description("The day on which the work ended."),
];
const STATE_KEYS: &[Property] = &[
    Property::new("done", TEXT_LIST, Expected),
    Property::new("partial", TEXT_LIST, Expected),
    Property::new("not_started", TEXT_LIST, Expected),
];
const FILE: Schema =
    Object(&[Property::new("file", Text, Expected), Property::new("changes", Text, Optional)]);
const DECISION: Schema = Object(&[
    Property::new("decision", Text, Expected),
    Property::new("reason", Text, Expected),
    Property::new("must_preserve", Bool, Optional)
        .with_description("Whether the next worker has to keep this decision."),
]);
const BUG: Schema = Object(&[
    Property::new("issue", Text, Expected),
    Property::new("fix_or_learning", Text, Expected),
]);
const STEP: Schema = Object(&[
    Property::new("step_id", Id, Expected),
    Property::new("title", Text, Expected),
    Property::new("goal", Text, Optional),
    Property::new("depends_on", Array(&Id), Optional)
        .with_description("The ids of the earlier steps that must be done first."),
    Property::new("files", TEXT_LIST, Optional),
    Property::new("notes", Text, Optional),
]);
const RISK: Schema = Object(&[
    Property::new("risk", Text, Expected),
    Property::new("impact", Text, Optional),
    Property::new("prevention", Text, Optional),
]);
const LOG_ENTRY: Schema = Object(&[
    Property::new("status", OneOf(&["done", "partial", "pending"]), Expected),
    Property::new("item", Text, Expected),
    Property::new("notes", Text, Optional),
]);

/// The top-level keys, in the order in which they are written.
pub const KEYS: &[Property] = &[
    Property::new(METADATA, Object(METADATA_KEYS), Expected)
        .with_description("Where and when the handoff was written."),
    Property::new("objective", Text, Required).with_description("The end goal, in one sentence."),
    Property::new("summary", Text, Required)
        .with_description("What works, what does not and what is next."),
    Property::new(STATE, Object(STATE_KEYS), Required)
        .with_description("The items that are done, partial and not started."),
    Property::new(FILES, Array(&FILE), Expected)
        .with_description("Each file that changed, and how."),
    Property::new(DECISIONS, Array(&DECISION), Expected)
        .with_description("What is settled, and why."),
    Property::new(CONTEXT, TEXT_LIST, Expected).with_description("What the code does not say."),
    Property::new(FIXES, Array(&BUG), Expected)
        .with_description("What went wrong before, and what it taught."),
    Property::new(PLAN, Array(&STEP), Required)
        .with_description("The steps, in the order to take them."),
    Property::new("risks", Array(&RISK), Expected)
        .with_description("What could go wrong, and how to prevent it."),
    Property::new(LOG, Array(&LOG_ENTRY), Expected)
        .with_description("What happened to each step, oldest first."),
    Property::new(RULES, TEXT_LIST, Expected)
        .with_description("What the next worker must and must not do."),
    Property::new(STARTER, Text, Expected).with_description("What to tell the next worker first."),
];

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let optional = |name, role| SectionSpec::new(name, role, Requirement::Optional);
    let required = |name, role, prompt| {
        SectionSpec::new(name, role, Requirement::Required).with_prompt(prompt)
    };
    let summary = "What works, what does not and what is next, in two or three sentences.";
    let starter = "What to do first, the constraints, and where the details are.";
    let sections = vec![
        optional(METADATA, Role::Computed),
        required("objective", Role::Goal, "The end goal, in one sentence."),
        required("summary", Role::State, summary),
        optional(STATE, Role::State),
        optional(FILES, Role::Files),
        optional(DECISIONS, Role::Decisions),
        optional(CONTEXT, Role::Context),
        optional(FIXES, Role::FailedAttempts),
        required(PLAN, Role::NextSteps, "The first thing to do."),
        optional("risks", Role::Blockers),
        optional(LOG, Role::History),
        optional(RULES, Role::Constraints),
        required(STARTER, Role::QuickStart, starter)
            .with_expectations(&[Expectation::ConcreteAction]),
    ];
    Arc::new(Template {
        sections,
        metadata_keys: &["id", "step_id", "depends_on", "status", "phase"],
        schema: Some(&Object(KEYS)),
        ..Template::default()
    })
});
