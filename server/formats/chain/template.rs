//! The sections, fields and lengths of a chain handoff.

use std::sync::{Arc, LazyLock};

use crate::model::{FieldKind, FieldSpec, Length, Need, Role, SectionSpec, Template, Tier, Wants};

pub const STALE_REFERENCES: &str = "Stale References";

pub const SINCE: &str = "Since Last Handoff";
pub const REFERENCES: &str = "Reference Documents";
pub const CLOSED: &str = "Session Closed";
pub const STATUSES: [&str; 3] = ["COMPLETED", "IN PROGRESS", "BLOCKED"];

pub static TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    Arc::new(Template {
        sections: sections(),
        fields: fields(),
        lengths: lengths().into(),
        ..Template::default()
    })
});

fn lengths() -> [(Tier, Length); 5] {
    [
        (Tier::Light, 80, 400),
        (Tier::Standard, 150, 400),
        (Tier::Extended, 250, 800),
        (Tier::Two, 300, 800),
        (Tier::Three, 500, 800),
    ]
    .map(|(tier, minimum, split_above)| (tier, Length { minimum, split_above }))
}

fn fields() -> Vec<FieldSpec> {
    let statuses = STATUSES.map(str::to_owned);
    [
        ("Date", FieldKind::Date),
        ("Status", FieldKind::Keyword(statuses.into())),
        ("Chain", FieldKind::Chain),
    ]
    .map(|(name, kind)| FieldSpec::required(name, kind))
    .into()
}

fn sections() -> Vec<SectionSpec> {
    use Need::{InContinuation, Optional, Required};
    vec![
        SectionSpec::new(STALE_REFERENCES, Role::StaleReferences, Optional)
            .asking("Which names in the parent handoff are no longer in the code?"),
        SectionSpec::new("Related Handoffs", Role::Other, Optional)
            .asking("Which handoffs of other chains bear on this work?"),
        SectionSpec::new(SINCE, Role::History, InContinuation)
            .or_called(&[
                "Since the Last Handoff",
                "Since Last Session",
                "Changes Since Last Handoff",
            ])
            .asking("What became of the parent's plan, its questions and its risks?"),
        SectionSpec::new(REFERENCES, Role::Other, Optional)
            .asking("Which documents should the next worker read, and for what?"),
        SectionSpec::new("The Goal", Role::Goal, Required)
            .or_called(&["Goals", "Objective"])
            .asking("What is this work for, and how will we know that it is done?"),
        SectionSpec::new("Where We Are", Role::State, Required)
            .or_called(&["Current State", "Current Status"])
            .asking("What works and what does not? Name the files and functions, a point each.")
            .wanting(&[Wants::Items(10), Wants::Code]),
        SectionSpec::new("What We Tried", Role::History, Required)
            .or_called(&["What Was Tried", "What I Tried", "Approaches Tried"])
            .asking("Each approach in order, with its result and the reason for it.")
            .wanting(&[Wants::Items(3)]),
        SectionSpec::new("Key Decisions", Role::Decisions, Required)
            .or_called(&["Decisions", "Decisions Made"])
            .asking("What was decided, why, and what was turned down?")
            .wanting(&[Wants::Items(2)]),
        SectionSpec::new("Evidence & Data", Role::Evidence, Required)
            .or_called(&["Evidence"])
            .asking("What was measured? Give the numbers, and where the raw results are.")
            .wanting(&[Wants::Numbers, Wants::Tables(3, Tier::Three)]),
        SectionSpec::new("Code Analysis", Role::Other, Optional)
            .asking("Which signatures, constants and couplings took time to find?"),
        SectionSpec::new("Files Changed", Role::Files, Required)
            .or_called(&["Files", "Files Modified", "Changed Files", "Modified Files"])
            .asking("Each file that changed, and why."),
        SectionSpec::new("User Feedback & Preferences", Role::Preferences, Required)
            .or_called(&["User Feedback", "User Preferences"])
            .asking("What did the user ask for, correct or object to?"),
        SectionSpec::new("Where We're Going", Role::NextSteps, Required)
            .or_called(&["Where We Are Going", "Next Steps"])
            .asking("The next steps, in order."),
        SectionSpec::new("Risks & Blockers", Role::Blockers, Required)
            .or_called(&["Risks", "Blockers", "Blockers & Risks"])
            .asking("What could stop the work? \"None\" is an answer."),
        SectionSpec::new("Open Questions", Role::Questions, Required)
            .asking("What is still unknown? \"None\" is an answer."),
        SectionSpec::new("Quick Start for Next Session", Role::QuickStart, Required)
            .or_called(&["Quick Start", "Quickstart", "Quick Start for the Next Session"])
            .asking(
                "The files to read, the command that checks the state, and the first thing to do.",
            )
            .wanting(&[Wants::ConcreteAction]),
        SectionSpec::new(CLOSED, Role::History, Optional)
            .asking("When was the session closed, and at which commit?"),
    ]
}
