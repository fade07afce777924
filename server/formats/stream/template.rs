//! The sections and front matter of a stream.

use std::sync::{Arc, LazyLock};

use super::status::Status;
use crate::model::{FieldKind, FieldSpec, Need, Role, SectionSpec, Template, Wants};

pub const FILES: &str = "Files Changed";
pub const COMMANDS: &str = "Commands Run";
pub const ERRORS: &str = "Errors Encountered";
pub const STATE: &str = "Current State";
pub const STEPS: &str = "Next Steps";

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let statuses = Status::ALL.map(|status| status.name().to_owned());
    let times = ["created_at", "updated_at", "taken_over_at"]
        .map(|name| FieldSpec::optional(name, FieldKind::Date));
    let fields = [FieldSpec::required("status", FieldKind::Keyword(statuses.into()))]
        .into_iter()
        .chain(times);
    Arc::new(Template {
        sections: sections(),
        fields: fields.collect(),
        front_matter: true,
        ..Template::default()
    })
});

fn sections() -> Vec<SectionSpec> {
    use Need::{Optional, Required};
    vec![
        SectionSpec::new("Goal", Role::Goal, Required)
            .or_called(&["Objective"])
            .asking("What is this work for, in one sentence?"),
        SectionSpec::new(FILES, Role::Files, Optional).asking("Each file that changed, and why."),
        SectionSpec::new(COMMANDS, Role::History, Optional)
            .asking("Which commands check the work, and what did they say?"),
        SectionSpec::new("History", Role::History, Optional)
            .asking("What happened on this branch?"),
        SectionSpec::new(ERRORS, Role::History, Optional)
            .asking("Each error, and what resolved it."),
        SectionSpec::new("Decisions Made", Role::Decisions, Required)
            .or_called(&["Decisions", "Key Decisions"])
            .asking("What is settled, and why? \"None\" is an answer."),
        SectionSpec::new(STATE, Role::State, Required)
            .asking("What works, what does not, and what blocks the work?"),
        SectionSpec::new(STEPS, Role::NextSteps, Required)
            .asking("The steps in order, each as `1. [ ] ...`.")
            .wanting(&[Wants::ConcreteAction]),
        SectionSpec::new("Context for the Next Session", Role::Context, Required)
            .or_called(&["Context for Next Session", "Context"])
            .asking("What must the next worker know that the code does not say?"),
    ]
}
