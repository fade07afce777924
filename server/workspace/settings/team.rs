//! `[template]`: a team's own format.

use std::sync::Arc;

use toml::{Spanned, de::DeValue};

use super::{Patterns, SettingsParser, choices_message, unknown_name_message};
use crate::{
    model::{LengthLimits, Requirement, Role, SectionSpec, Template, Tier},
    parse::roles::title_key,
    text::{path::RepoPath, phrase::collapse_whitespace, regex},
};

/// Without a `[template]`, it has no paths and no sections.
#[derive(Clone, Debug, Default)]
pub struct TeamSettings {
    pub paths: Patterns,
    /// Where a new one goes, with `{date}` and `{slug}`.
    pub file_pattern: String,
    pub template: Arc<Template>,
}

impl TeamSettings {
    pub const KEYS: [&str; 5] = ["paths", "file", "min-lines", "parent-field", "sections"];
    pub const SECTION_KEYS: [&str; 4] = ["title", "role", "required", "prompt"];
    pub const ROLES: [(&str, Role); 14] = [
        ("goal", Role::Goal),
        ("state", Role::State),
        ("next-steps", Role::NextSteps),
        ("decisions", Role::Decisions),
        ("constraints", Role::Constraints),
        ("preferences", Role::Preferences),
        ("questions", Role::Questions),
        ("blockers", Role::Blockers),
        ("history", Role::History),
        ("evidence", Role::Evidence),
        ("files", Role::Files),
        ("context", Role::Context),
        ("quick-start", Role::QuickStart),
        ("other", Role::Other),
    ];

    pub fn is_configured(&self) -> bool {
        !self.template.sections.is_empty()
    }
}

/// A file that the pattern matches: its last star is the date and the slug.
fn default_file_pattern(pattern: &str) -> String {
    let pattern = pattern.trim_matches('/').replace("**/", "").replace("/**", "");
    match pattern.rsplit_once('*') {
        Some((start, "")) => format!("{start}{{date}}-{{slug}}.md"),
        Some((start, end)) => format!("{start}{{date}}-{{slug}}{end}"),
        None if RepoPath::new(&pattern).is_markdown() => pattern,
        None => format!("{pattern}/{{date}}-{{slug}}.md"),
    }
}

impl SettingsParser<'_> {
    pub(super) fn parse_team(&mut self, table: &Spanned<DeValue>) {
        let (mut team, mut template) = (TeamSettings::default(), Template::default());
        for (name, value) in table.get_ref().as_table().into_iter().flatten() {
            match name.get_ref().replace('_', "-").as_str() {
                "paths" => team.paths = self.parse_patterns(value),
                "file" => team.file_pattern = self.parse_string(value),
                "min-lines" => {
                    match value.get_ref().as_integer().and_then(|it| it.as_str().parse().ok()) {
                        Some(minimum) => {
                            let length = LengthLimits { minimum, split_above: usize::MAX };
                            template.length_limits = Tier::ALL.map(|tier| (tier, length)).into();
                        }
                        None => {
                            self.add_error(value.span(), "expected a number of lines, such as 40")
                        }
                    }
                }
                "parent-field" => match self.parse_string(value) {
                    name if regex!(r"^[A-Za-z][A-Za-z_ -]{1,24}$").is_match(&name) => {
                        template.parent_field = Some(name);
                    }
                    _ => self.add_error(
                        value.span(),
                        "a field's name is 2 to 25 Latin letters, spaces or hyphens",
                    ),
                },
                "sections" => {
                    for item in value.get_ref().as_array().into_iter().flatten() {
                        let spec = self.parse_section(item, &template.sections);
                        template.sections.extend(spec);
                    }
                }
                other => self.add_error(
                    name.span(),
                    unknown_name_message("key of [template]", other, &TeamSettings::KEYS),
                ),
            }
        }
        let Some(first) = team.paths.globs.first().filter(|_| !template.sections.is_empty()) else {
            return self.add_error(
                table.span(),
                "[template] needs `paths` and at least one [[template.sections]]",
            );
        };
        if team.file_pattern.is_empty() {
            team.file_pattern = default_file_pattern(first);
        }
        self.settings.team = TeamSettings { template: Arc::new(template), ..team };
    }

    fn parse_section(
        &mut self,
        table: &Spanned<DeValue>,
        earlier: &[SectionSpec],
    ) -> Option<SectionSpec> {
        let mut spec = SectionSpec::new(
            table.get_ref().as_str().unwrap_or(""),
            Role::Other,
            Requirement::Required,
        );
        for (name, value) in table.get_ref().as_table().into_iter().flatten() {
            match name.get_ref().as_ref() {
                "title" => spec.title = self.parse_string(value),
                "prompt" => spec.prompt = self.parse_string(value).replace("--", "–"),
                "required" => match value.get_ref().as_bool() {
                    Some(is_required) => {
                        spec.requirement =
                            if is_required { Requirement::Required } else { Requirement::Optional }
                    }
                    None => self.add_error(value.span(), "expected true or false"),
                },
                "role" => {
                    let said = value.get_ref().as_str();
                    match TeamSettings::ROLES
                        .iter()
                        .find(|(name, _)| said.map(title_key) == Some(title_key(name)))
                    {
                        Some((_, role)) => spec.role = *role,
                        None => self.add_error(
                            value.span(),
                            choices_message(
                                "role",
                                said,
                                &TeamSettings::ROLES.map(|(name, _)| name),
                            ),
                        ),
                    }
                }
                other => self.add_error(
                    name.span(),
                    unknown_name_message("key of a section", other, &TeamSettings::SECTION_KEYS),
                ),
            }
        }
        if spec.prompt.is_empty() {
            spec.prompt = "Write this section. \"None\" is an answer.".to_owned();
        }
        if title_key(&spec.title).is_empty()
            || earlier.iter().any(|other| title_key(&other.title) == title_key(&spec.title))
        {
            self.add_error(table.span(), "a section needs a `title` of its own");
            return None;
        }
        Some(spec)
    }

    fn parse_string(&mut self, value: &Spanned<DeValue>) -> String {
        if value.get_ref().as_str().is_none() {
            self.add_error(value.span(), "expected text in quotes");
        }
        collapse_whitespace(value.get_ref().as_str().unwrap_or_default())
    }
}
