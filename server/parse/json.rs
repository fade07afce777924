//! Parses a JSON handoff. Each key of the root object becomes a section.

use std::sync::{Arc, OnceLock};

use super::roles;
use crate::{
    model::{Document, EndStatus, Handoff, HandoffKind, Section, SectionContent, Template},
    text::json::{Member, Value},
};

pub fn parse(format: &'static str, template: Arc<Template>, document: Arc<Document>) -> Handoff {
    let members = document.outline.json.iter().flatten().flat_map(|root| root.members());
    let section = |member: &Member| {
        let spec = template.section_index(&member.key);
        let mut comments = document.outline.comments.iter();
        let has_prompt = comments.any(|comment| member.node.span.contains(&comment.start));
        let guess_role = || roles::guess(&member.key);
        Section {
            title: member.key.clone(),
            spec,
            role: spec.map_or_else(guess_role, |spec| template.sections[spec].role),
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
    let is_finished = super::finish_mark::find(&document).is_some();
    let empty = Handoff::new(format, HandoffKind::Regular, document);
    Handoff {
        end_status: if is_finished { EndStatus::Declared } else { EndStatus::Ongoing },
        mentioned_code: OnceLock::new(),
        sections,
        template,
        ..empty
    }
}
