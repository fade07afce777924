//! Generates `syntaxes/` from the templates and the settings.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::all_rules;
use crate::{
    formats,
    model::{Document, FieldKind, Importance, Level, Schema, Template, Tier},
    parse::sections::CLOSING_PROMPT,
    testing::assert_generated,
    text::path::RepoPath,
    workspace::{Settings, TeamSettings},
};

fn load_template(format: &str, path: &str, text: &str) -> Arc<Template> {
    let format = formats::find(format).unwrap().reader;
    format.read(vec![Arc::new(Document::new(RepoPath::new(path), text.to_owned()))]).template
}

fn to_json_schema(schema: &Schema) -> Value {
    match schema {
        Schema::Text | Schema::Time => json!({"type": "string"}),
        Schema::Id => json!({"type": ["string", "number"]}),
        Schema::Bool => json!({"type": "boolean"}),
        Schema::OneOf(words) => json!({"enum": words}),
        Schema::Array(item) => json!({"type": "array", "items": to_json_schema(item)}),
        Schema::Map(member) => {
            json!({"type": "object", "additionalProperties": to_json_schema(member)})
        }
        Schema::Object(keys) => {
            let mut properties = Map::new();
            for key in *keys {
                let mut property = to_json_schema(&key.schema);
                if let (Importance::Optional, Some(kind)) =
                    (key.importance, property["type"].as_str())
                {
                    property["type"] = json!([kind, "null"]);
                }
                if !key.description.is_empty() {
                    property["description"] = json!(key.description);
                }
                properties.insert(key.name.to_owned(), property);
            }
            let required = keys.iter().filter(|key| key.importance == Importance::Required);
            let required: Value = required.map(|key| key.name).collect();
            json!({"type": "object", "required": required, "properties": properties})
        }
    }
}

fn team_schema(paths: Value) -> Value {
    let text = |description| json!({"description": description, "type": "string"});
    let section = json!({
        "title": text("The heading of the section."),
        "role": {"description": "The purpose of the section.", "enum": TeamSettings::ROLES.map(|(name, _)| name), "default": "other"},
        "required": {"type": "boolean", "default": true},
        "prompt": text("The prompt that tells the author what to write in the section."),
    });
    assert!(section.as_object().unwrap().keys().eq(TeamSettings::SECTION_KEYS));
    let properties = json!({
        "paths": paths,
        "file": text("The path of a new handoff. It may contain {date} and {slug}."),
        "min-lines": {"type": "integer", "minimum": 0},
        "parent-field": text("The header field that names the previous handoff."),
        "sections": {"type": "array", "items": {"required": ["title"], "properties": section}},
    });
    assert!(properties.as_object().unwrap().keys().eq(TeamSettings::KEYS));
    json!({"description": "The team's own format.", "required": ["paths", "sections"], "properties": properties})
}

fn settings_schema() -> Value {
    let levels = [&Level::ALL.map(Level::name)[..], &["off"]].concat();
    let rules = all_rules().map(|rule| {
        let default = rule.level.name();
        (rule.name, json!({"description": rule.summary, "enum": levels, "default": default}))
    });
    let patterns = |description| json!({"description": description, "type": ["array", "string"], "items": {"type": "string"}});
    let properties = json!({
        "tier": {
            "description": "How long a chain handoff should be.",
            "enum": Tier::ALL.map(Tier::name),
            "default": Tier::default().name(),
        },
        "include": patterns("Files to check as handoffs, written as in .gitignore."),
        "exclude": patterns("Handoffs to exclude from checks, written as in .gitignore."),
        "rules": {
            "description": "The level of each rule.",
            "type": "object",
            "additionalProperties": false,
            "properties": rules.collect::<Value>(),
        },
        "template": team_schema(patterns("The files that use this template, written as in .gitignore.")),
    });
    assert!(properties.as_object().unwrap().keys().eq(Settings::KEYS));
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

/// Builds a grammar that is injected into all Markdown, so it must match only handoff syntax.
fn textmate_grammar() -> Value {
    let templates =
        ["chain", "stream", "wai"].map(|format| load_template(format, "HANDOFF_a.md", ""));
    let statuses = templates[0].fields.iter().filter_map(|field| match &field.kind {
        FieldKind::Keyword(words) => Some(words.join("|")),
        _ => None,
    });
    let prompts =
        templates.iter().flat_map(|template| &template.sections).filter(|it| !it.prompt.is_empty());
    let prompts: Vec<_> = prompts.map(|spec| regex::escape(&spec.prompt)).collect();
    let scoped = |scopes: &[&str]| {
        let names = scopes.iter().map(|scope| json!({"name": format!("{scope}.handoff")}));
        (1..).map(|group: u32| group.to_string()).zip(names).collect::<Value>()
    };
    let rule =
        |pattern: &str, scopes: &[&str]| json!({"match": pattern, "captures": scoped(scopes)});
    // Highlights the start of a line, and treats the rest of it as Markdown.
    let line = |pattern: &str, scopes: &[&str]| {
        json!({
            "begin": pattern,
            "beginCaptures": scoped(scopes),
            "end": "$",
            "patterns": [{"include": "text.html.markdown#inline"}],
        })
    };
    let (field, value) = ("markup.bold.field", "constant.language.status");
    json!({
        "scopeName": "markdown.handoff.injection",
        "injectionSelector": "L:text.html.markdown -markup.fenced_code -markup.raw -comment",
        "patterns": [
            line(
                r"^(\*\*Chain:\*\*) +(`[^`]+`(?:, *`[^`]+`)*) +(seq) +(`?[0-9]+`?)",
                &[field, "entity.name.type.chain", "keyword.control.seq", "constant.numeric.seq"],
            ),
            line(&format!(r"^(\*\*Status:\*\*) +({})\b", statuses.collect::<String>()), &[field, value]),
            line(r"^(\*\*Parent:\*\*)(?= +`?(?:HANDOFF_|none\W+first in chain))", &[field]),
            line(r"^(\*\*(?:Prior chain|Bead\(s\)):\*\*)", &[field]),
            rule(r"(<!--\s*handoff-ignore(?:-file)?\b)([^>]*?)(-->)", &["keyword.control.directive", "entity.name.type.rule", "keyword.control.directive"]),
            rule(
                &format!("({CLOSING_PROMPT}.*?-->|<!-- (?:{}) -->)", prompts.join("|")),
                &["markup.changed.prompt"],
            ),
        ],
    })
}

#[test]
fn generated_syntaxes_are_up_to_date() {
    let execution = load_template("execution", "a.json", "{}");
    let state_path = "docs/project_notes/.project-memory-state.json";
    let phase = load_template("phase", state_path, r#"{"version": "5.0"}"#);
    for (name, title, body) in [
        ("execution", "Execution handoff", to_json_schema(execution.schema.unwrap())),
        ("phase-state", "Phase state 5.0", to_json_schema(phase.schema.unwrap())),
        ("settings", "handoff.toml", settings_schema()),
    ] {
        let mut schema =
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title});
        schema.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
        assert_generated(&format!("syntaxes/{name}.schema.json"), &format!("{schema:#}\n"));
    }
    assert_generated("syntaxes/handoff.tmLanguage.json", &format!("{:#}\n", textmate_grammar()));
}
