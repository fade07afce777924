//! Parses `handoff.toml`.

mod team;

use std::{collections::BTreeMap, path::Path};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
pub use team::TeamSettings;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::archive_paths::original_path;
use crate::{
    model::{FileOrigin, Level, Tier},
    text::{Span, path::RepoPath, phrase::join_list, word::find_closest},
};

pub const SETTINGS_FILE: &str = "handoff.toml";

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The tier of the handoffs that declare none.
    pub tier: Option<Tier>,
    /// The tier from the command line, which holds for every handoff.
    pub forced_tier: Option<Tier>,
    pub include: Patterns,
    pub exclude: Patterns,
    pub team: TeamSettings,
    /// `None` switches a rule off.
    pub levels: BTreeMap<String, Option<Level>>,
    /// The files that the repository's instructions for agents tell workers to read.
    pub recommended: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct SettingsError {
    pub span: Span,
    pub message: String,
}

/// Path patterns in the syntax of `.gitignore`.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    matcher: Option<Gitignore>,
    globs: Vec<String>,
}

impl Patterns {
    pub fn matches(&self, file: &RepoPath) -> bool {
        self.matches_as(file, false)
    }

    /// Returns whether the literal parts of the patterns allow a matching file under `folder`.
    pub fn may_match_under(&self, folder: &RepoPath) -> bool {
        let names_folder =
            |pattern: &String| pattern.split('/').any(|name| name == folder.file_name());
        let has_wildcard_above = |pattern: &String| {
            let fixed = pattern.split_once("/*").map(|(fixed, _)| fixed.trim_start_matches('/'));
            fixed.is_some_and(|fixed| folder.is_under(&RepoPath::new(fixed)))
        };
        self.globs.iter().any(|p| names_folder(p) || has_wildcard_above(p))
            || self.matches_as(folder, true)
    }

    fn matches_as(&self, path: &RepoPath, is_folder: bool) -> bool {
        self.matcher.as_ref().is_some_and(|matcher| {
            matcher.matched_path_or_any_parents(path.as_str(), is_folder).is_ignore()
        })
    }
}

impl Settings {
    pub const KEYS: [&str; 5] = ["tier", "include", "exclude", "rules", "template"];

    /// Parses the settings. An invalid setting keeps its default, and does not affect the others.
    pub fn parse(text: &str, rules: &[&str]) -> (Self, Vec<SettingsError>) {
        let mut parser = SettingsParser { rules, settings: Self::default(), errors: Vec::new() };
        match DeTable::parse(text) {
            Ok(table) => parser.parse_table(table.get_ref()),
            Err(error) => parser.add_error(error.span().unwrap_or_default(), error.message()),
        }
        parser.errors.sort_by_key(|error| error.span.start);
        (parser.settings, parser.errors)
    }

    /// Returns whether the settings declare the file to be a handoff, and in which way.
    /// Archiving a file does not change that.
    pub fn origin(&self, path: &RepoPath) -> FileOrigin {
        match (self.origin_at(path), original_path(path)) {
            (FileOrigin::Discovered, Some(original)) => self.origin_at(&original),
            (origin, _) => origin,
        }
    }

    fn origin_at(&self, path: &RepoPath) -> FileOrigin {
        if self.team.paths.matches(path) && path.is_markdown() {
            return FileOrigin::Template;
        }
        if self.include.matches(path) {
            return FileOrigin::Explicit;
        }
        if self.is_recommended(path) { FileOrigin::Recommended } else { FileOrigin::Discovered }
    }

    pub fn is_recommended(&self, path: &RepoPath) -> bool {
        self.recommended
            .iter()
            .any(|written| path.as_str().ends_with(written) && path.match_end(written).is_some())
    }

    pub fn is_off(&self, rule: &str) -> bool {
        self.levels.get(rule) == Some(&None)
    }
}

struct SettingsParser<'a> {
    rules: &'a [&'a str],
    settings: Settings,
    errors: Vec<SettingsError>,
}

impl SettingsParser<'_> {
    fn add_error(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push(SettingsError { span, message: message.into() });
    }

    fn add_unknown_key(&mut self, span: Span, kind: &str, key: &str, known: &[&str]) {
        self.add_error(span, unknown_name_message(kind, key, known));
    }

    fn parse_table(&mut self, table: &DeTable) {
        for (key, value) in table {
            match key.get_ref().as_ref() {
                "tier" => self.parse_tier(value),
                "include" => self.settings.include = self.parse_patterns(value),
                "exclude" => self.settings.exclude = self.parse_patterns(value),
                "rules" => self.parse_levels(value),
                "template" => self.parse_team(value),
                rule if self.rules.contains(&rule) => self
                    .add_error(key.span(), format!("`{rule}` is a rule; put it under `[rules]`")),
                other => self.add_unknown_key(key.span(), "setting", other, &Settings::KEYS),
            }
        }
    }

    fn parse_tier(&mut self, value: &Spanned<DeValue>) {
        let number = value.get_ref().as_integer().map(|number| number.as_str());
        let (given, names) = (number.or(value.get_ref().as_str()), Tier::ALL.map(Tier::name));
        match given.and_then(Tier::from_name) {
            Some(tier) => self.settings.tier = Some(tier),
            None => self.add_error(value.span(), choices_message("tier", given, &names)),
        }
    }

    fn parse_levels(&mut self, value: &Spanned<DeValue>) {
        let Some(table) = value.get_ref().as_table() else {
            let example = "`rules` must be a table; write `[rules]`, then `thin-handoff = \"off\"`";
            return self.add_error(value.span(), example);
        };
        for (key, value) in table {
            let (rule, given) = (key.get_ref().as_ref(), value.get_ref().as_str());
            let word = given.unwrap_or_default().to_lowercase();
            if Settings::KEYS.contains(&rule) {
                let message = format!("`{rule}` is a setting, not a rule; put it above `[rules]`");
                self.add_error(key.span(), message);
            } else if !self.rules.contains(&rule) {
                self.add_unknown_key(key.span(), "rule", rule, self.rules);
            } else if word == "off" || Level::from_name(&word).is_some() {
                self.settings.levels.insert(rule.to_owned(), Level::from_name(&word));
            } else {
                let levels = [&Level::ALL.map(Level::name)[..], &["off"]].concat();
                self.add_error(value.span(), choices_message("level", given, &levels));
            }
        }
    }

    fn parse_patterns(&mut self, value: &Spanned<DeValue>) -> Patterns {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        let (mut builder, mut globs) = (GitignoreBuilder::new(Path::new("")), Vec::new());
        builder.allow_unclosed_class(false);
        for item in items {
            let Some(pattern) = item.get_ref().as_str() else {
                self.add_error(item.span(), "expected a path in quotes, such as \"docs/notes/\"");
                continue;
            };
            let pattern = pattern.replace('\\', "/");
            let pattern = pattern.strip_prefix("./").map_or(pattern.clone(), |p| format!("/{p}"));
            match builder.add_line(None, &pattern) {
                Ok(_) => globs.push(pattern),
                Err(error) => self.add_error(item.span(), error.to_string()),
            }
        }
        let matcher = builder.build().map_err(|e| self.add_error(value.span(), e.to_string())).ok();
        Patterns { matcher, globs }
    }
}

pub fn unknown_name_message(kind: &str, given: &str, known: &[&str]) -> String {
    let nearest = find_closest(given, known.iter().copied()).unwrap_or_default();
    format!("unknown {kind} `{given}`; did you mean `{nearest}`?")
}

fn choices_message(kind: &str, given: Option<&str>, known: &[&str]) -> String {
    let all = join_list(known.iter().map(|name| format!("\"{name}\"")), "or");
    match given {
        Some(given) => format!("{} Choose {all}", unknown_name_message(kind, given, known)),
        None => format!("the {kind} must be {all}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Settings, Vec<SettingsError>) {
        Settings::parse(text, &["thin-handoff", "stale-path"])
    }

    #[test]
    fn an_error_has_a_span_and_suggests_the_closest_name() {
        for (text, location, expected) in [
            ("teir = 'light'", "teir", "did you mean `tier`?"),
            ("tier = 'lite'", "'lite'", "did you mean `light`?"),
            ("[rules]\nthin_handof = 'off'", "thin_handof", "did you mean `thin-handoff`?"),
            ("[rules]\nstale-path = 'warn'", "'warn'", "did you mean `warning`?"),
            ("[rules]\nstale-path = false", "false", "or \"off\""),
            ("[rules]\ntier = 'light'", "tier", "above `[rules]`"),
            ("stale-path = 'off'", "stale-path", "under `[rules]`"),
            ("exclude = ['a/[']", "'a/['", "unclosed"),
            ("tier = light", "light", "quoted"),
        ] {
            let [error] = &parse(text).1[..] else { panic!("{text}") };
            assert_eq!(&text[error.span.clone()], location);
            assert!(error.message.contains(expected), "{}", error.message);
        }
    }

    #[test]
    fn patterns_match_files_and_folders() {
        let (settings, _) = parse("include = ['./notes', 'log/*.md', 'a\\b/']");
        let matches = |path| settings.include.matches(&RepoPath::new(path));
        assert!(matches("notes/x/y.md") && matches("log/y.md") && matches("a/b/y.md"));
        assert!(!matches("x/notes/y.md") && !matches("log/x/y.md"));
    }
}
