//! `[template]`: a team's own format.

use std::sync::Arc;

use toml::{Spanned, de::DeValue};

use super::{Patterns, Reader, one_of, unknown};
use crate::{
    model::{Length, Need, Role, SectionSpec, Template, Tier},
    reading::sections::key,
    text::{path::RepoPath, phrase::unwrapped, regex},
};

/// Without a `[template]`, it has no paths and no sections.
#[derive(Clone, Debug, Default)]
pub struct Team {
    pub paths: Patterns,
    /// Where a new one goes, with `{date}` and `{slug}`.
    pub file: String,
    pub template: Arc<Template>,
}

impl Team {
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

    pub fn is_set(&self) -> bool {
        !self.template.sections.is_empty()
    }
}

/// A file that the pattern matches: its last star is the date and the slug.
fn file_for(pattern: &str) -> String {
    let pattern = pattern.trim_matches('/').replace("**/", "").replace("/**", "");
    match pattern.rsplit_once('*') {
        Some((start, "")) => format!("{start}{{date}}-{{slug}}.md"),
        Some((start, end)) => format!("{start}{{date}}-{{slug}}{end}"),
        None if RepoPath::new(&pattern).is_markdown() => pattern,
        None => format!("{pattern}/{{date}}-{{slug}}.md"),
    }
}

impl Reader<'_> {
    pub(super) fn team(&mut self, table: &Spanned<DeValue>) {
        let (mut team, mut template) = (Team::default(), Template::default());
        for (name, value) in table.get_ref().as_table().into_iter().flatten() {
            match name.get_ref().replace('_', "-").as_str() {
                "paths" => team.paths = self.patterns(value),
                "file" => team.file = self.words(value),
                "min-lines" => {
                    match value.get_ref().as_integer().and_then(|it| it.as_str().parse().ok()) {
                        Some(minimum) => {
                            let length = Length { minimum, split_above: usize::MAX };
                            template.lengths = Tier::ALL.map(|tier| (tier, length)).into();
                        }
                        None => {
                            self.mistake(value.span(), "expected a number of lines, such as 40")
                        }
                    }
                }
                "parent-field" => match self.words(value) {
                    name if regex!(r"^[A-Za-z][A-Za-z_ -]{1,24}$").is_match(&name) => {
                        template.parent_field = Some(name);
                    }
                    _ => self.mistake(
                        value.span(),
                        "a field's name is 2 to 25 Latin letters, spaces or hyphens",
                    ),
                },
                "sections" => {
                    for item in value.get_ref().as_array().into_iter().flatten() {
                        let spec = self.section(item, &template.sections);
                        template.sections.extend(spec);
                    }
                }
                other => {
                    self.mistake(name.span(), unknown("key of [template]", other, &Team::KEYS))
                }
            }
        }
        let Some(first) = team.paths.written.first().filter(|_| !template.sections.is_empty())
        else {
            return self.mistake(
                table.span(),
                "[template] needs `paths` and at least one [[template.sections]]",
            );
        };
        if team.file.is_empty() {
            team.file = file_for(first);
        }
        self.settings.team = Team { template: Arc::new(template), ..team };
    }

    fn section(
        &mut self,
        table: &Spanned<DeValue>,
        earlier: &[SectionSpec],
    ) -> Option<SectionSpec> {
        let mut spec =
            SectionSpec::new(table.get_ref().as_str().unwrap_or(""), Role::Other, Need::Required);
        for (name, value) in table.get_ref().as_table().into_iter().flatten() {
            match name.get_ref().as_ref() {
                "title" => spec.title = self.words(value),
                "prompt" => spec.prompt = self.words(value).replace("--", "–"),
                "required" => match value.get_ref().as_bool() {
                    Some(is_required) => {
                        spec.need = if is_required { Need::Required } else { Need::Optional }
                    }
                    None => self.mistake(value.span(), "expected true or false"),
                },
                "role" => {
                    let said = value.get_ref().as_str();
                    match Team::ROLES.iter().find(|(name, _)| said.map(key) == Some(key(name))) {
                        Some((_, role)) => spec.role = *role,
                        None => self.mistake(
                            value.span(),
                            one_of("role", said, &Team::ROLES.map(|(name, _)| name)),
                        ),
                    }
                }
                other => self
                    .mistake(name.span(), unknown("key of a section", other, &Team::SECTION_KEYS)),
            }
        }
        if spec.prompt.is_empty() {
            spec.prompt = "Write this section. \"None\" is an answer.".to_owned();
        }
        if key(&spec.title).is_empty()
            || earlier.iter().any(|other| key(&other.title) == key(&spec.title))
        {
            self.mistake(table.span(), "a section needs a `title` of its own");
            return None;
        }
        Some(spec)
    }

    fn words(&mut self, value: &Spanned<DeValue>) -> String {
        if value.get_ref().as_str().is_none() {
            self.mistake(value.span(), "expected text in quotes");
        }
        unwrapped(value.get_ref().as_str().unwrap_or_default())
    }
}
