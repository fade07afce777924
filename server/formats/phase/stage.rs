//! The five phases, and the statuses that a context goes through.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Prompt,
    Planning,
    Design,
    Engineering,
    Build,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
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

    /// Its key in a context's `workflow`.
    pub fn name(self) -> &'static str {
        ["prompt", "planning", "design", "engineering", "build"][self as usize]
    }

    /// What its worker starts from.
    pub fn brief_file(self) -> Option<&'static str> {
        match self {
            Self::Prompt => None,
            Self::Planning => Some("planning_brief.md"),
            Self::Design => Some("design_brief.md"),
            Self::Engineering => Some("engineering_brief.md"),
            Self::Build => Some("build_brief.md"),
        }
    }

    /// What its worker leaves behind.
    pub fn output_file(self) -> &'static str {
        [DISCOVERY_BRIEF, PLAN, "design_spec_*.md", CODE_SPECS, BUILD_REPORT][self as usize]
    }

    /// The skill that does its work.
    pub fn skill(self) -> String {
        format!("`/intuition-{}`", ["prompt", "plan", "design", "engineer", "build"][self as usize])
    }
}

impl Status {
    pub const NAMES: [&str; 7] =
        ["none", "prompt", "planning", "design", "engineering", "building", "complete"];

    fn all() -> impl Iterator<Item = (Self, &'static str)> {
        let all = [Self::None].into_iter().chain(Stage::ALL.map(Self::In)).chain([Self::Complete]);
        all.zip(Self::NAMES)
    }

    pub fn name(self) -> &'static str {
        Self::all().find(|(status, _)| *status == self).map_or("", |(_, name)| name)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|(_, own)| own.eq_ignore_ascii_case(name)).map(|(status, _)| status)
    }

    /// The phase that is to be worked on. Nothing records that the prompt has begun.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::None => Some(Stage::Prompt),
            Self::In(stage) => Some(stage),
            Self::Complete => None,
        }
    }
}
