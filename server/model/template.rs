//! What a format asks of its handoffs, as data.

use std::collections::BTreeMap;

use super::Schema;

#[derive(Debug, Default)]
pub struct Template {
    /// In the order that they are written in.
    pub sections: Vec<SectionSpec>,
    pub fields: Vec<FieldSpec>,
    /// Whether the fields stand in front matter.
    pub front_matter: bool,
    /// Whether real files stray from its sections, so that a missing one is no error.
    pub is_loose: bool,
    /// For a JSON format, in the place of fields.
    pub schema: Option<&'static Schema>,
    /// For a JSON format, the keys whose values are left out when an item is quoted.
    pub metadata_keys: &'static [&'static str],
    /// What it calls the field that names the parent, where that is a name of its own.
    pub parent_field: Option<String>,
    /// Empty for a format of any length.
    pub length_limits: BTreeMap<Tier, LengthLimits>,
}

impl Template {
    pub fn section_index(&self, section_title: &str) -> Option<usize> {
        self.sections.iter().position(|spec| spec.title == section_title)
    }
}

/// What a section is for, whatever a format calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Goal,
    State,
    /// Tells what happened, so a name in it may well be gone by now.
    History,
    Decisions,
    Evidence,
    Files,
    Preferences,
    /// What the work has to respect.
    Constraints,
    NextSteps,
    Blockers,
    Questions,
    QuickStart,
    /// What the next worker needs to know beside the state.
    Context,
    /// Filled in by a program, so it makes no claims.
    Computed,
    StaleReferences,
    Other,
}

#[derive(Clone, Debug)]
pub struct SectionSpec {
    pub title: String,
    /// Other titles that mean the same.
    pub aliases: Vec<String>,
    pub role: Role,
    pub requirement: Requirement,
    /// What the author is asked to write there.
    pub prompt: String,
    pub expectations: Vec<Expectation>,
}

impl SectionSpec {
    pub fn new(title: &str, role: Role, need: Requirement) -> Self {
        let title = title.to_owned();
        Self {
            title,
            aliases: Vec::new(),
            role,
            requirement: need,
            prompt: String::new(),
            expectations: Vec::new(),
        }
    }

    pub fn is_required(&self) -> bool {
        self.requirement == Requirement::Required
    }

    /// The prompt as it stands in a section that is not written yet.
    pub fn placeholder(&self) -> String {
        format!("<!-- {} -->", self.prompt)
    }

    pub fn with_aliases(self, aliases: &[&str]) -> Self {
        Self { aliases: aliases.iter().map(|&alias| alias.to_owned()).collect(), ..self }
    }

    pub fn with_prompt(self, prompt: &str) -> Self {
        Self { prompt: prompt.to_owned(), ..self }
    }

    pub fn with_expectations(self, wants: &[Expectation]) -> Self {
        Self { expectations: wants.into(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    Required,
    /// Required in every link of a chain but the first.
    InContinuation,
    Optional,
}

/// What makes a section more than thin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    Items(usize),
    /// At least one file or name from the code.
    Code,
    Numbers,
    /// This many tables, from this tier up.
    Tables(usize, Tier),
    ConcreteAction,
}

#[derive(Clone, Debug)]
pub struct FieldSpec {
    pub name: String,
    pub kind: FieldKind,
    pub required: bool,
}

impl FieldSpec {
    pub fn required(name: &str, kind: FieldKind) -> Self {
        Self { name: name.to_owned(), kind, required: true }
    }

    pub fn optional(name: &str, kind: FieldKind) -> Self {
        Self { required: false, ..Self::required(name, kind) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Date,
    /// `YYYY-MM-DD` and nothing else.
    BareDate,
    /// The name of the folder this many levels above the file.
    FolderAbove(usize),
    Text,
    /// One of these keywords, then any prose.
    Keyword(Vec<String>),
    Chain,
}

/// How much a session had to hand over. A file does not say, so it is a setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Light,
    #[default]
    Standard,
    Extended,
    Two,
    Three,
}

impl Tier {
    pub const ALL: [Self; 5] =
        [Self::Light, Self::Standard, Self::Extended, Self::Two, Self::Three];

    pub fn name(self) -> &'static str {
        match self {
            Self::Light => "light",
            Self::Standard => "standard",
            Self::Extended => "extended",
            Self::Two => "tier2",
            Self::Three => "tier3",
        }
    }

    /// Also reads `tier-2`, `Tier 2` and `2`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace([' ', '-', '_'], "");
        let name = name.strip_prefix("tier").unwrap_or(&name);
        let known = |tier: &Self| tier.name().trim_start_matches("tier") == name;
        if name == "1" { Some(Self::Standard) } else { Self::ALL.into_iter().find(known) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LengthLimits {
    pub minimum: usize,
    pub split_above: usize,
}
