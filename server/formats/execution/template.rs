//! The schema of an execution handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{
    Key, Need, Role, SectionSpec,
    Shape::{self, Flag, Id, List, Object, OneOf, Text, Time},
    Template, Wants,
    Weight::{self, Essential, Expected, Optional},
};

pub const METADATA: &str = "handoff_metadata";
pub const STATE: &str = "current_state";
pub const PLAN: &str = "ordered_execution_plan";
pub const LOG: &str = "progress_log";

const fn key(name: &'static str, shape: Shape, weight: Weight) -> Key {
    Key { name, shape, weight }
}

const TEXTS: Shape = List(&Text);

const METADATA_KEYS: &[Key] = &[
    key("created_at", Time, Expected),
    key("branch", Text, Expected),
    key("uncommitted_changes", TEXTS, Expected),
    key("last_commit", Text, Expected),
];
const STATE_KEYS: &[Key] = &[
    key("done", TEXTS, Expected),
    key("partial", TEXTS, Expected),
    key("not_started", TEXTS, Expected),
];
const FILE: Shape = Object(&[key("file", Text, Expected), key("changes", Text, Optional)]);
const DECISION: Shape = Object(&[
    key("decision", Text, Expected),
    key("reason", Text, Expected),
    key("must_preserve", Flag, Optional),
]);
const BUG: Shape = Object(&[key("issue", Text, Expected), key("fix_or_learning", Text, Expected)]);
const STEP: Shape = Object(&[
    key("step_id", Id, Expected),
    key("title", Text, Expected),
    key("goal", Text, Optional),
    key("depends_on", List(&Id), Optional),
    key("files", TEXTS, Optional),
    key("notes", Text, Optional),
]);
const RISK: Shape = Object(&[
    key("risk", Text, Expected),
    key("impact", Text, Optional),
    key("prevention", Text, Optional),
]);
const ENTRY: Shape = Object(&[
    key("status", OneOf(&["done", "partial", "pending"]), Expected),
    key("item", Text, Expected),
    key("notes", Text, Optional),
]);

/// In the order that they are written in.
pub const KEYS: &[Key] = &[
    key(METADATA, Object(METADATA_KEYS), Expected),
    key("objective", Text, Essential),
    key("summary", Text, Essential),
    key(STATE, Object(STATE_KEYS), Essential),
    key("modified_files", List(&FILE), Expected),
    key("architecture_decisions", List(&DECISION), Expected),
    key("important_context", TEXTS, Expected),
    key("similar_bugs_or_earlier_fixes", List(&BUG), Expected),
    key(PLAN, List(&STEP), Essential),
    key("risks", List(&RISK), Expected),
    key(LOG, List(&ENTRY), Expected),
    key("next_session_rules", TEXTS, Expected),
    key("starter_prompt", Text, Expected),
];

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let optional = |name, role| SectionSpec::new(name, role, Need::Optional);
    let required = |name, role, prompt| SectionSpec::new(name, role, Need::Required).asking(prompt);
    let sections = vec![
        optional(METADATA, Role::Computed),
        required("objective", Role::Goal, "The end goal, in one sentence."),
        required(
            "summary",
            Role::State,
            "What works, what does not and what is next, in two or three sentences.",
        ),
        optional(STATE, Role::State),
        optional("modified_files", Role::Files),
        optional("architecture_decisions", Role::Decisions),
        optional("important_context", Role::Context),
        optional("similar_bugs_or_earlier_fixes", Role::History),
        required(PLAN, Role::NextSteps, "The first thing to do."),
        optional("risks", Role::Blockers),
        optional(LOG, Role::History),
        optional("next_session_rules", Role::Preferences),
        required(
            "starter_prompt",
            Role::QuickStart,
            "What to do first, the constraints, and where the details are.",
        )
        .wanting(&[Wants::ConcreteAction]),
    ];
    Arc::new(Template { sections, shape: Some(&Object(KEYS)), ..Template::default() })
});
