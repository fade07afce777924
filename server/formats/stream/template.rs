//! The sections and front matter of a stream.

use std::sync::{Arc, LazyLock};

use strum::VariantArray;

use super::status::Status;
use crate::model::{Expectation, FieldKind, FieldSpec, Requirement, Role, SectionSpec, Template};

pub const FILES: &str = "Files Changed";
pub const COMMANDS: &str = "Commands Run";
pub const ERRORS: &str = "Errors Encountered";
pub const STATE: &str = "Current State";
pub const STEPS: &str = "Next Steps";
/// Follows the time of a text under Current State that describes the whole state anew.
pub const REPLACES_STATE: &str = " (replaces the above)";

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let statuses = Status::VARIANTS.iter().map(Status::to_string).collect();
    let mut fields = vec![FieldSpec::required("status", FieldKind::Keyword(statuses))];
    let times = ["created_at", "updated_at", "taken_over_at"];
    fields.extend(times.map(|name| FieldSpec::optional(name, FieldKind::Date)));
    Arc::new(Template { sections: sections(), fields, front_matter: true, ..Template::default() })
});

fn sections() -> Vec<SectionSpec> {
    use Requirement::{Optional, Required};
    vec![
        SectionSpec::new("Goal", Role::Goal, Required)
            .with_aliases(&["Objective"])
            .with_prompt("What is this work for, in one sentence?"),
        SectionSpec::new(FILES, Role::Files, Optional)
            .with_prompt("Each file that changed, and why."),
        SectionSpec::new(COMMANDS, Role::History, Optional)
            .with_prompt("Which commands check the work, and what did they say?"),
        SectionSpec::new("History", Role::History, Optional)
            .with_prompt("What happened on this branch?"),
        SectionSpec::new(ERRORS, Role::FailedAttempts, Optional)
            .with_prompt("Each error, and what resolved it."),
        SectionSpec::new("Decisions Made", Role::Decisions, Required)
            .with_aliases(&["Decisions", "Key Decisions"])
            .with_prompt("What is settled, and why? \"None\" is an answer."),
        SectionSpec::new(STATE, Role::State, Required)
            .with_prompt("What works, what does not, and what blocks the work?"),
        SectionSpec::new(STEPS, Role::NextSteps, Required)
            .with_prompt("The steps in order, each as `1. [ ] ...`.")
            .with_expectations(&[Expectation::ConcreteAction]),
        SectionSpec::new("Context for the Next Session", Role::Context, Required)
            .with_aliases(&["Context for Next Session", "Context"])
            .with_prompt("What must the next worker know that the code does not say?"),
    ]
}
