//! Defines the sections and front matter of a wai handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{FieldKind, FieldSpec, Requirement, Role, SectionSpec, Template};

pub const CONTEXT: &str = "Context";
pub const MATRIX: &str = "Decision Matrix";

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let fields = vec![
        FieldSpec::required("date", FieldKind::BareDate),
        // The project is the `P` in `.wai/projects/P/handoffs/NAME.md`.
        FieldSpec::required("project", FieldKind::FolderAbove(2)),
        FieldSpec::required("phase", FieldKind::Text),
    ];
    Arc::new(Template { sections: sections(), fields, front_matter: true, ..Template::default() })
});

fn sections() -> Vec<SectionSpec> {
    use Requirement::{Optional, Required};
    vec![
        SectionSpec::new("What Was Done", Role::State, Required)
            .with_prompt("What did this session finish? Name the files and functions."),
        SectionSpec::new("Key Decisions", Role::Decisions, Required)
            .with_prompt("What was decided, and why? \"None\" is an answer."),
        // Older versions of wai did not write the next two sections.
        SectionSpec::new("Gotchas & Surprises", Role::Context, Optional)
            .with_prompt("What did not behave as you expected?"),
        SectionSpec::new("What Took Longer Than Expected", Role::FailedAttempts, Optional)
            .with_prompt("What needed more than one try, and what worked in the end?"),
        SectionSpec::new("Open Questions", Role::Questions, Required)
            .with_prompt("What is still unknown? \"None\" is an answer."),
        SectionSpec::new("Next Steps", Role::NextSteps, Required)
            .with_prompt("The next steps, the most urgent first."),
        SectionSpec::new(CONTEXT, Role::Computed, Optional),
        SectionSpec::new(MATRIX, Role::Computed, Optional),
    ]
}
