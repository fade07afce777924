//! Finds the files that hold an OpenSpec change's tasks, by reading the change's workflow schema.

use std::path::Path;

use crate::text::{file::TextFile, regex};

const BUILT_IN_SCHEMA: &str = "spec-driven";
pub const DEFAULT_TASKS: &str = "tasks.md";

/// Returns the glob of the task files, relative to the change's folder. Returns `None` if that is
/// unknown, for example because the schema is installed outside the repository.
pub fn tasks_glob(openspec: &Path, change: &Path) -> Option<String> {
    let settings =
        [change.join(".openspec.yaml"), openspec.join("config.yaml"), openspec.join("config.yml")];
    let name = settings.iter().find_map(|file| {
        let text = TextFile::read(file).ok()?.text;
        parse_map(text.lines()).value("schema")
    });
    let name = name.unwrap_or(BUILT_IN_SCHEMA.to_owned());
    if name.starts_with('.') || name.contains(['/', '\\', ':']) {
        return None;
    }
    let file = openspec.join("schemas").join(&name).join("schema.yaml");
    if name == BUILT_IN_SCHEMA && !file.exists() {
        return Some(DEFAULT_TASKS.to_owned());
    }
    parse_tasks_glob(&TextFile::read(&file).ok()?.text)
}

/// Returns the glob of the task files: the `generates` value of the schema's artifact that matches
/// `apply.tracks`, or of the artifact with the id `tasks` if `apply.tracks` is not set.
pub fn parse_tasks_glob(schema: &str) -> Option<String> {
    let root = parse_map(schema.lines());
    // Give up if either key uses YAML's flow style, `{a: b}`, which `parse_map` cannot read.
    if root.value("apply").is_some() || root.value("artifacts").is_some() {
        return None;
    }
    let tracks = parse_map(root.body("apply").iter().copied()).value("tracks");
    for item in split_list_items(root.body("artifacts")) {
        let artifact = parse_map(item.iter().map(String::as_str));
        let generates = artifact.value("generates")?;
        let is_tracked = match &tracks {
            Some(tracks) => *tracks == generates,
            None => artifact.value("id")? == "tasks",
        };
        if is_tracked {
            return Some(generates);
        }
    }
    Some(DEFAULT_TASKS.to_owned())
}

/// One level of a YAML mapping in block style, which is enough for reading OpenSpec's files.
struct YamlMap<'a>(Vec<YamlEntry<'a>>);

struct YamlEntry<'a> {
    key: &'a str,
    /// The rest of the key's own line.
    value: &'a str,
    /// The lines that are nested under the key.
    body: Vec<&'a str>,
}

fn parse_map<'a>(lines: impl Iterator<Item = &'a str>) -> YamlMap<'a> {
    let mut entries: Vec<YamlEntry> = Vec::new();
    let mut level = None;
    for line in lines.filter(|line| !regex!(r"^\s*(?:#|$)|^---").is_match(line)) {
        let is_top_level = indentation(line) == *level.get_or_insert(indentation(line));
        if is_top_level
            && let Some(found) = regex!(r#"^\s*["']?(\w[\w-]*)["']?\s*:(.*)"#).captures(line)
        {
            let [key, value] = found.extract().1;
            entries.push(YamlEntry { key, value, body: Vec::new() });
        } else if let Some(entry) = entries.last_mut() {
            entry.body.push(line);
        }
    }
    YamlMap(entries)
}

impl<'a> YamlMap<'a> {
    /// Returns the value on a key's own line, without its quotes or a comment.
    fn value(&self, key: &str) -> Option<String> {
        let entry = self.0.iter().find(|entry| entry.key == key)?;
        let scalar = regex!(r#"^\s*(?:"([^"]*)"|'([^']*)'|([^#\s].*?))\s*(?:\s#.*)?$"#);
        Some(scalar.captures(entry.value)?.extract::<1>().1[0].to_owned())
    }

    fn body(&self, key: &str) -> &[&'a str] {
        self.0.iter().find(|entry| entry.key == key).map_or(&[], |entry| &entry.body)
    }
}

/// Splits a block list into the lines of each item, with a space in place of the item's dash.
fn split_list_items(lines: &[&str]) -> Vec<Vec<String>> {
    let mut items: Vec<Vec<String>> = Vec::new();
    for line in lines {
        match items.last_mut() {
            Some(item) if indentation(line) > indentation(lines[0]) => item.push(line.to_string()),
            _ => items.push(vec![line.replacen('-', " ", 1)]),
        }
    }
    items
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARTIFACTS: &str = "artifacts:\n- id: plan\n  generates: 'plan/*.md' # Two files.\n  \
        instruction: |\n    - id: tasks\n    generates: wrong.md\n- generates: todo.md\n  id: tasks\n";

    #[test]
    fn the_tracked_artifact_takes_precedence_over_tasks() {
        for (apply, expected) in [
            ("", Some("todo.md")),
            ("apply:\n  instruction: |\n    tracks: wrong.md\n", Some("todo.md")),
            ("apply: # Last.\r\n  tracks: \"plan/*.md\"\r\n", Some("plan/*.md")),
            ("apply:\n  tracks: generated-by-nothing.md\n", Some("tasks.md")),
            ("apply: {tracks: todo.md}\n", None),
        ] {
            assert_eq!(
                parse_tasks_glob(&format!("{ARTIFACTS}{apply}")).as_deref(),
                expected,
                "{apply}"
            );
        }
    }
}
