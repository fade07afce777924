//! The sections, fields and length limits of a chain handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{
    Expectation, FieldKind, FieldSpec, LengthLimits, Requirement, Role, SectionSpec, Template, Tier,
};

pub const STALE_REFERENCES: &str = "Stale References";
pub const SINCE_LAST_HANDOFF: &str = "Since Last Handoff";
pub const REFERENCES: &str = "Reference Documents";
pub const SESSION_CLOSED: &str = "Session Closed";
pub const STATUSES: [&str; 3] = ["COMPLETED", "IN PROGRESS", "BLOCKED"];
pub const FIRST_IN_CHAIN: &str = "none — first in chain";

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let fields = vec![
        FieldSpec::required("Date", FieldKind::Date),
        FieldSpec::required("Status", FieldKind::Keyword(STATUSES.map(str::to_owned).into())),
        FieldSpec::required("Chain", FieldKind::Chain),
    ];
    let length_limits = [
        (Tier::Minimal, LengthLimits { minimum: 40, split_above: 400 }),
        (Tier::Light, LengthLimits { minimum: 80, split_above: 400 }),
        (Tier::Standard, LengthLimits { minimum: 150, split_above: 400 }),
        (Tier::Extended, LengthLimits { minimum: 250, split_above: 800 }),
        (Tier::Two, LengthLimits { minimum: 300, split_above: 800 }),
        (Tier::Three, LengthLimits { minimum: 500, split_above: 800 }),
    ];
    let length_limits = length_limits.into();
    Arc::new(Template { sections: sections(), fields, length_limits, ..Template::default() })
});

fn sections() -> Vec<SectionSpec> {
    use Requirement::{InContinuation, Optional, Required};
    vec![
        SectionSpec::new(STALE_REFERENCES, Role::StaleReferences, Optional)
            .with_prompt("Which names in the parent handoff are no longer in the code?"),
        SectionSpec::new("Related Handoffs", Role::Other, Optional)
            .with_prompt("Which handoffs of other chains bear on this work?"),
        SectionSpec::new(SINCE_LAST_HANDOFF, Role::History, InContinuation)
            .with_aliases(&[
                "Since the Last Handoff",
                "Since Last Session",
                "Changes Since Last Handoff",
            ])
            .with_prompt("What became of the parent's plan, its questions and its risks?"),
        SectionSpec::new(REFERENCES, Role::Other, Optional)
            .with_prompt("Which documents should the next worker read, and for what?"),
        SectionSpec::new("The Goal", Role::Goal, Required)
            .with_aliases(&["Goals", "Objective"])
            .with_prompt("What is this work for, and how will we know that it is done?"),
        SectionSpec::new("Where We Are", Role::State, Required)
            .with_aliases(&["Current State", "Current Status"])
            .with_prompt(
                "What works and what does not? Name the files and functions, a point each.",
            )
            .with_expectations(&[Expectation::Items(10), Expectation::Code]),
        SectionSpec::new("What We Tried", Role::FailedAttempts, Required)
            .with_aliases(&["What Was Tried", "What I Tried", "Approaches Tried"])
            .with_prompt("Each approach in order, with its result and the reason for it.")
            .with_expectations(&[Expectation::Items(3)]),
        SectionSpec::new("Key Decisions", Role::Decisions, Required)
            .with_aliases(&["Decisions", "Decisions Made"])
            .with_prompt("What was decided, why, and what was turned down?")
            .with_expectations(&[Expectation::Items(2), Expectation::RejectedOption]),
        SectionSpec::new("Evidence & Data", Role::Evidence, Required)
            .with_aliases(&["Evidence"])
            .with_prompt("What was measured? Give the numbers, and where the raw results are.")
            .with_expectations(&[Expectation::Numbers, Expectation::Tables(3, Tier::Three)]),
        SectionSpec::new("Code Analysis", Role::Other, Optional)
            .with_prompt("Which signatures, constants and couplings took time to find?"),
        SectionSpec::new("Files Changed", Role::Files, Required)
            .with_aliases(&["Files", "Files Modified", "Changed Files", "Modified Files"])
            .with_prompt("Each file that changed, and why."),
        SectionSpec::new("User Feedback & Preferences", Role::Preferences, Required)
            .with_aliases(&["User Feedback", "User Preferences"])
            .with_prompt("What did the user ask for, correct or object to?"),
        SectionSpec::new("Where We're Going", Role::NextSteps, Required)
            .with_aliases(&["Where We Are Going", "Next Steps"])
            .with_prompt("The next steps, in order."),
        SectionSpec::new("Risks & Blockers", Role::Blockers, Required)
            .with_aliases(&["Risks", "Blockers", "Blockers & Risks"])
            .with_prompt("What could stop the work? \"None\" is an answer."),
        SectionSpec::new("Open Questions", Role::Questions, Required)
            .with_prompt("What is still unknown? \"None\" is an answer."),
        SectionSpec::new("Quick Start for Next Session", Role::QuickStart, Required)
            .with_aliases(&["Quick Start", "Quickstart", "Quick Start for the Next Session"])
            .with_prompt(
                "The files to read, the command that checks the state, and the first thing to do.",
            )
            .with_expectations(&[Expectation::ConcreteAction, Expectation::VerifyCommand]),
        SectionSpec::new(SESSION_CLOSED, Role::History, Optional)
            .with_prompt("When was the session closed, and at which commit?"),
    ]
}
