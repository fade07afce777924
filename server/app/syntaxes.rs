//! Generates `syntaxes/` from the templates and the settings.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{FORMATS, all_rules};
use crate::{
    model::{Document, FieldKind, Level, Shape, Template, Tier, Weight},
    reading::sections::CLOSING_PROMPT,
    testing::assert_generated,
    text::path::RepoPath,
    workspace::{Settings, Team},
};

fn template(format: &str, path: &str, text: &str) -> Arc<Template> {
    let format = FORMATS.iter().find(|known| known.name() == format).unwrap();
    format.read(vec![Arc::new(Document::new(RepoPath::new(path), text.to_owned()))]).template
}

fn schema(shape: &Shape) -> Value {
    match shape {
        Shape::Text | Shape::Time => json!({"type": "string"}),
        Shape::Id => json!({"type": ["string", "number"]}),
        Shape::Flag => json!({"type": "boolean"}),
        Shape::OneOf(words) => json!({"enum": words}),
        Shape::List(item) => json!({"type": "array", "items": schema(item)}),
        Shape::Map(member) => json!({"type": "object", "additionalProperties": schema(member)}),
        Shape::Object(keys) => {
            let mut properties = Map::new();
            for key in *keys {
                let mut own = schema(&key.shape);
                if let (Weight::Optional, Some(kind)) = (key.weight, own["type"].as_str()) {
                    own["type"] = json!([kind, "null"]);
                }
                if !key.about.is_empty() {
                    own["description"] = json!(key.about);
                }
                properties.insert(key.name.to_owned(), own);
            }
            let essential = keys.iter().filter(|key| key.weight == Weight::Essential);
            json!({"type": "object", "required": essential.map(|key| key.name).collect::<Value>(), "properties": properties})
        }
    }
}

fn team(paths: Value) -> Value {
    let text = |about| json!({"description": about, "type": "string"});
    let section = json!({
        "title": text("Its heading."),
        "role": {"description": "What it is for.", "enum": Team::ROLES.map(|(name, _)| name), "default": "other"},
        "required": {"type": "boolean", "default": true},
        "prompt": text("What the author is asked to write there."),
    });
    assert!(section.as_object().unwrap().keys().eq(Team::SECTION_KEYS));
    let properties = json!({
        "paths": paths,
        "file": text("Where a new handoff goes, with {date} and {slug}."),
        "min-lines": {"type": "integer", "minimum": 0},
        "parent-field": text("The header field that names the handoff before."),
        "sections": {"type": "array", "items": {"required": ["title"], "properties": section}},
    });
    assert!(properties.as_object().unwrap().keys().eq(Team::KEYS));
    json!({"description": "The team's own format.", "required": ["paths", "sections"], "properties": properties})
}

fn settings() -> Value {
    let levels = [&Level::ALL.map(Level::name)[..], &["off"]].concat();
    let rules = all_rules().map(|rule| {
        (
            rule.name,
            json!({"description": rule.summary, "enum": levels, "default": rule.level.name()}),
        )
    });
    let patterns = |about| json!({"description": about, "type": ["array", "string"], "items": {"type": "string"}});
    let properties = json!({
        "tier": {
            "description": "How long a chain handoff should be.",
            "enum": Tier::ALL.map(Tier::name),
            "default": Tier::default().name(),
        },
        "include": patterns("Files to check as handoffs, written as in .gitignore."),
        "exclude": patterns("Handoffs to leave out, written as in .gitignore."),
        "rules": {
            "description": "The level of each rule.",
            "type": "object",
            "additionalProperties": false,
            "properties": rules.collect::<Value>(),
        },
        "template": team(patterns("The files that follow it, written as in .gitignore.")),
    });
    assert!(properties.as_object().unwrap().keys().eq(Settings::KEYS));
    json!({"type": "object", "additionalProperties": false, "properties": properties})
}

/// It is injected into all Markdown, so it matches only what no other file would say.
fn grammar() -> Value {
    let templates = ["chain", "stream", "wai"].map(|format| template(format, "HANDOFF_a.md", ""));
    let keywords = |template: &Template| {
        let kinds = template.fields.iter().map(|field| &field.kind);
        kinds
            .filter_map(|kind| {
                if let FieldKind::Keyword(words) = kind { Some(words.join("|")) } else { None }
            })
            .collect::<String>()
    };
    let prompts =
        templates.iter().flat_map(|template| &template.sections).filter(|it| !it.prompt.is_empty());
    let prompts: Vec<_> = prompts.map(|spec| regex::escape(&spec.prompt)).collect();
    let scoped = |scopes: &[&str]| {
        (1..)
            .zip(scopes)
            .map(|(group, it)| (format!("{group}"), json!({"name": format!("{it}.handoff")})))
            .collect::<Value>()
    };
    let rule =
        |pattern: &str, scopes: &[&str]| json!({"match": pattern, "captures": scoped(scopes)});
    // The rest of the line is still Markdown.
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
            line(&format!(r"^(\*\*Status:\*\*) +({})\b", keywords(&templates[0])), &[field, value]),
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
fn the_syntaxes_are_generated() {
    let execution = template("execution", "a.json", "{}");
    let phase =
        template("phase", "docs/project_notes/.project-memory-state.json", r#"{"version": "5.0"}"#);
    for (name, title, body) in [
        ("execution", "Execution handoff", schema(execution.shape.unwrap())),
        ("phase-state", "Phase state 5.0", schema(phase.shape.unwrap())),
        ("settings", "handoff.toml", settings()),
    ] {
        let mut whole =
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title});
        whole.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
        assert_generated(&format!("syntaxes/{name}.schema.json"), &format!("{whole:#}\n"));
    }
    assert_generated("syntaxes/handoff.tmLanguage.json", &format!("{:#}\n", grammar()));
}
