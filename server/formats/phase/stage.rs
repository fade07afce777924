//! Defines the five phases, and the statuses that a context goes through.

use std::fmt;

use itertools::chain;
use strum::{Display, EnumString, IntoStaticStr};

/// A phase of the workflow. The variants are in the order in which the phases run.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Prompt,
    Planning,
    Design,
    Engineering,
    Build,
}

/// How far a context has come. `None` means that no phase has started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    None,
    In(Stage),
    Complete,
}

pub const DISCOVERY_BRIEF: &str = "discovery_brief.md";
pub const DISCOVERY_DATA: &str = "discovery_output.json";
pub const PLAN: &str = "plan.md";
pub const SPEC_PREFIX: &str = "design_spec_";
pub const CODE_SPECS: &str = "code_specs.md";
pub const BUILD_REPORT: &str = "build_report.md";

impl Stage {
    pub const ALL: [Self; 5] =
        [Self::Prompt, Self::Planning, Self::Design, Self::Engineering, Self::Build];

    /// Returns the phase's key in a context's `workflow` object.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the name of the brief that the phase starts from.
    pub fn brief_file(self) -> Option<&'static str> {
        match self {
            Self::Prompt => None,
            Self::Planning => Some("planning_brief.md"),
            Self::Design => Some("design_brief.md"),
            Self::Engineering => Some("engineering_brief.md"),
            Self::Build => Some("build_brief.md"),
        }
    }

    /// Returns the name of the file that the phase produces, or a glob for the design phase.
    pub fn output_file(self) -> &'static str {
        match self {
            Self::Prompt => DISCOVERY_BRIEF,
            Self::Planning => PLAN,
            Self::Design => "design_spec_*.md",
            Self::Engineering => CODE_SPECS,
            Self::Build => BUILD_REPORT,
        }
    }

    /// Returns the command of the skill that does the phase's work, as a code span.
    pub fn skill(self) -> &'static str {
        match self {
            Self::Prompt => "`/intuition-prompt`",
            Self::Planning => "`/intuition-plan`",
            Self::Design => "`/intuition-design`",
            Self::Engineering => "`/intuition-engineer`",
            Self::Build => "`/intuition-build`",
        }
    }
}

impl Status {
    pub const NAMES: [&str; 7] =
        ["none", "prompt", "planning", "design", "engineering", "building", "complete"];

    fn all() -> impl Iterator<Item = (Self, &'static str)> {
        chain!([Self::None], Stage::ALL.map(Self::In), [Self::Complete]).zip(Self::NAMES)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|(status, _)| status)
    }

    /// Returns the phase to work on. `Self::None` gives `Prompt`, whose start is never recorded.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::None => Some(Stage::Prompt),
            Self::In(stage) => Some(stage),
            Self::Complete => None,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::all().find(|(status, _)| status == self).map_or("", |(_, name)| name))
    }
}
