//! Reads JSON into the model: each key of the root is a section.

use std::sync::Arc;

use super::{mentions, roles, sections::title_key};
use crate::{
    model::{Document, Handoff, HandoffKind, Section, SectionContent, Template},
    text::json::{Member, Value},
};

pub fn parse(format: &'static str, template: Arc<Template>, document: Arc<Document>) -> Handoff {
    let members = document.outline.json.iter().flatten().flat_map(|root| root.members());
    let section = |member: &Member| {
        let spec = template.section_index(&member.key);
        let has_prompt = document
            .outline
            .comments
            .iter()
            .any(|comment| member.node.span.contains(&comment.start));
        Section {
            title: member.key.clone(),
            spec,
            role: spec.map_or_else(
                || roles::guess(&title_key(&member.key)),
                |spec| template.sections[spec].role,
            ),
            level: 1,
            heading: document.location(member.key_span.clone()),
            body: document.location(member.node.span.clone()),
            content: match &member.node.value {
                _ if has_prompt => SectionContent::Placeholder,
                Value::String(text) if text.trim().is_empty() => SectionContent::Empty,
                _ => SectionContent::Written,
            },
        }
    };
    let sections: Vec<_> = members.map(section).collect();
    let (mentions, snippets) = mentions::parse(&document, &sections);
    Handoff {
        mentions,
        snippets,
        sections,
        template,
        ..Handoff::new(format, HandoffKind::Regular, document)
    }
}
