//! The schema of an execution handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{
    Key, Need, Role, SectionSpec,
    Shape::{self, Flag, Id, List, Object, OneOf, Text, Time},
    Template, Wants,
    Weight::{Essential, Expected, Optional},
};

pub const METADATA: &str = "handoff_metadata";
pub const STATE: &str = "current_state";
pub const PLAN: &str = "ordered_execution_plan";
pub const LOG: &str = "progress_log";

const TEXTS: Shape = List(&Text);

const METADATA_KEYS: &[Key] = &[
    Key::new("created_at", Time, Expected),
    Key::new("branch", Text, Expected),
    Key::new("uncommitted_changes", TEXTS, Expected),
    Key::new("last_commit", Text, Expected),
];
const STATE_KEYS: &[Key] = &[
    Key::new("done", TEXTS, Expected),
    Key::new("partial", TEXTS, Expected),
    Key::new("not_started", TEXTS, Expected),
];
const FILE: Shape =
    Object(&[Key::new("file", Text, Expected), Key::new("changes", Text, Optional)]);
const DECISION: Shape = Object(&[
    Key::new("decision", Text, Expected),
    Key::new("reason", Text, Expected),
    Key::new("must_preserve", Flag, Optional).about("Whether the next worker has to keep it."),
]);
const BUG: Shape =
    Object(&[Key::new("issue", Text, Expected), Key::new("fix_or_learning", Text, Expected)]);
const STEP: Shape = Object(&[
    Key::new("step_id", Id, Expected),
    Key::new("title", Text, Expected),
    Key::new("goal", Text, Optional),
    Key::new("depends_on", List(&Id), Optional)
        .about("The ids of the earlier steps that it waits for."),
    Key::new("files", TEXTS, Optional),
    Key::new("notes", Text, Optional),
]);
const RISK: Shape = Object(&[
    Key::new("risk", Text, Expected),
    Key::new("impact", Text, Optional),
    Key::new("prevention", Text, Optional),
]);
const ENTRY: Shape = Object(&[
    Key::new("status", OneOf(&["done", "partial", "pending"]), Expected),
    Key::new("item", Text, Expected),
    Key::new("notes", Text, Optional),
]);

/// In the order that they are written in.
pub const KEYS: &[Key] = &[
    Key::new(METADATA, Object(METADATA_KEYS), Expected).about("Where and when it was written."),
    Key::new("objective", Text, Essential).about("The end goal, in one sentence."),
    Key::new("summary", Text, Essential).about("What works, what does not and what is next."),
    Key::new(STATE, Object(STATE_KEYS), Essential)
        .about("The items that are done, partial and not started."),
    Key::new("modified_files", List(&FILE), Expected).about("Each file that changed, and how."),
    Key::new("architecture_decisions", List(&DECISION), Expected)
        .about("What is settled, and why."),
    Key::new("important_context", TEXTS, Expected).about("What the code does not say."),
    Key::new("similar_bugs_or_earlier_fixes", List(&BUG), Expected)
        .about("What went wrong before, and what it taught."),
    Key::new(PLAN, List(&STEP), Essential).about("The steps, in the order to take them."),
    Key::new("risks", List(&RISK), Expected).about("What could go wrong, and how to prevent it."),
    Key::new(LOG, List(&ENTRY), Expected).about("What happened to each step, oldest first."),
    Key::new("next_session_rules", TEXTS, Expected)
        .about("What the next worker must and must not do."),
    Key::new("starter_prompt", Text, Expected).about("What to tell the next worker first."),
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
        optional("next_session_rules", Role::Constraints),
        required(
            "starter_prompt",
            Role::QuickStart,
            "What to do first, the constraints, and where the details are.",
        )
        .wanting(&[Wants::ConcreteAction]),
    ];
    Arc::new(Template { sections, shape: Some(&Object(KEYS)), ..Template::default() })
});
