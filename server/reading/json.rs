//! Reads JSON into the model: each key of the root is a section.

use std::sync::Arc;

use super::{mentions, roles, sections::key};
use crate::{
    model::{Content, Document, Handoff, Kind, Section, Template},
    text::json::{Member, Value},
};

pub fn read(format: &'static str, template: Arc<Template>, document: Arc<Document>) -> Handoff {
    let members = document.outline.json.iter().flatten().flat_map(|root| root.members());
    let section = |member: &Member| {
        let spec = template.position(&member.key);
        let has_prompt = document
            .outline
            .comments
            .iter()
            .any(|comment| member.node.span.contains(&comment.start));
        Section {
            title: member.key.clone(),
            spec,
            role: spec.map_or_else(
                || roles::guess(&key(&member.key)),
                |spec| template.sections[spec].role,
            ),
            level: 1,
            heading: document.place(member.key_span.clone()),
            body: document.place(member.node.span.clone()),
            content: match &member.node.value {
                _ if has_prompt => Content::Prompt,
                Value::Text(text) if text.trim().is_empty() => Content::Nothing,
                _ => Content::Written,
            },
        }
    };
    let sections: Vec<_> = members.map(section).collect();
    let (mentions, snippets) = mentions::read(&document, &sections);
    Handoff {
        mentions,
        snippets,
        sections,
        template,
        ..Handoff::bare(format, Kind::Regular, document)
    }
}
