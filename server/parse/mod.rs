//! Reads Markdown into the model: the part of a reader that all Markdown formats share.

pub mod fields;
mod items;
pub mod json;
pub mod links;
pub mod lookalikes;
mod mentions;
pub mod next_action;
pub mod none;
pub mod passage;
pub mod pointer;
mod prohibitions;
pub mod roles;
pub mod sections;
mod suppressions;
pub mod uncommitted;

use std::sync::Arc;

use crate::{
    model::{Document, Handoff, HandoffKind, Template},
    text::{date::find_date, regex},
};

/// Everything that can be read without knowing more of a format than its template.
pub fn parse_markdown(
    format: &'static str,
    template: Arc<Template>,
    documents: Vec<Arc<Document>>,
) -> Handoff {
    let first = &documents[0];
    let sections: Vec<_> =
        documents.iter().flat_map(|document| sections::parse(document, &template)).collect();
    let mut fields = fields::parse(first, &template, &sections);
    let own_name = template.parent_field.as_deref().map(fields::normalize_name);
    for field in fields.iter_mut().filter(|field| Some(&field.name) == own_name.as_ref()) {
        field.name = "parent".to_owned();
    }
    let value =
        |names: &[&str]| fields::find(&fields, names).map(|field| field.value.value.as_str());

    let date = value(&[
        "date",
        "last updated",
        "updated",
        "updated at",
        "created",
        "created at",
        "written",
    ]);
    let date =
        date.into_iter().chain([first.path.file_name()]).find_map(|text| find_date(text).ok());
    let branch = value(&["branch", "git branch"]).and_then(|branch| {
        regex!(r#"[^\s`*"'(),]+"#).find(branch).map(|name| name.as_str().to_owned())
    });
    let unmentioned: Vec<_> = fields
        .iter()
        .filter(|field| fields::METADATA_FIELDS.contains(&field.name.as_str()))
        .map(|field| field.location.clone())
        .collect();
    let (mentions, snippets): (Vec<_>, Vec<_>) =
        documents.iter().map(|document| mentions::parse(document, &sections)).unzip();
    let mut mentions = mentions.concat();
    mentions.retain(|mention| !unmentioned.iter().any(|field| field.contains(&mention.location)));

    Handoff {
        title: sections::find_title(first, &template),
        date,
        branch,
        commit: documents.iter().find_map(|document| find_cited_commit(document)),
        parent: links::parse_parent(first, &fields),
        suppressions: documents.iter().flat_map(|document| suppressions::parse(document)).collect(),
        uncommitted_files: documents
            .iter()
            .flat_map(|document| uncommitted::find_paths(document))
            .collect(),
        mentions,
        snippets: snippets.concat(),
        sections,
        fields,
        template,
        documents: documents.clone(),
        ..Handoff::new(format, HandoffKind::Regular, first.clone())
    }
}

/// Another text of the same file, as far as it can be read without its format.
pub fn parse_version(handoff: &Handoff, text: String) -> Handoff {
    let document = Arc::new(handoff.main_document().with_text(text));
    match document.outline.json {
        Some(_) => json::parse(handoff.format, handoff.template.clone(), document),
        None => parse_markdown(handoff.format, handoff.template.clone(), vec![document]),
    }
}

/// A commit under a label that makes it the handoff's own, not just one that it talks about.
fn find_cited_commit(document: &Document) -> Option<String> {
    let labelled = regex!(
        r#"(?ximR-u)^[-*_>\ ]*(?:(?:git|last|latest|current|head)[_\ ]commit|commit|head)[*_]*:
            [*_\ \t`"']*([0-9a-f]{7,64})\b"#
    );
    let mut ids = labelled.captures_iter(&document.text).filter_map(|found| found.get(1));
    let id = ids.find(|id| !document.outline.is_fenced(id.start()))?;
    Some(id.as_str().to_lowercase())
}
