//! Parses text into the model. This layer holds the parsing that the formats share.

pub mod fields;
pub mod finish_mark;
mod goal;
mod items;
pub mod json;
pub mod labels;
pub mod links;
pub mod log_entries;
pub mod lookalikes;
mod mentions;
pub mod next_action;
pub mod none;
pub mod noted;
mod parts;
pub mod passage;
pub mod pointer;
mod prohibitions;
pub mod prompts;
pub mod references;
pub mod roles;
pub mod sections;
mod steps;
pub mod substance;
pub mod suppressions;
pub mod uncommitted;
pub mod verification;
pub mod vocabulary;

use std::{
    sync::{Arc, Once, OnceLock},
    thread,
};

use crate::{
    model::{Document, EndStatus, Handoff, HandoffKind, Template},
    text::{date::find_date, path::RepoPath, regex},
};

const DATE_FIELDS: &[&str] =
    &["date", "last updated", "updated", "updated at", "created", "created at", "written"];

/// Parses everything that needs no knowledge of a format beyond its template.
pub fn parse_markdown(
    format: &'static str,
    template: Arc<Template>,
    documents: Vec<Arc<Document>>,
) -> Handoff {
    let first = &documents[0];
    let sections: Vec<_> =
        documents.iter().flat_map(|document| sections::parse(document, &template)).collect();
    let mut fields = fields::parse(first, &template, &sections);
    let custom_name = template.parent_field.as_deref().map(fields::normalize_name);
    for field in fields.iter_mut().filter(|field| Some(&field.name) == custom_name.as_ref()) {
        field.name = "parent".to_owned();
    }
    let value = |names| fields::find(&fields, names).map(|field| field.value.value.as_str());
    let date = value(DATE_FIELDS).and_then(|text| find_date(text).ok());
    let branch =
        value(&["branch", "git branch"]).and_then(|it| regex!(r#"[^\s`*"'(),]+"#).find(it));
    let is_finished = finish_mark::find(first).is_some();

    Handoff {
        title: sections::find_title(first, &template),
        date: date.or_else(|| find_date(first.path.file_name()).ok()),
        branch: branch.map(|name| name.as_str().to_owned()),
        commit: documents.iter().find_map(|document| find_cited_commit(document)),
        parent: links::parse_parent(first, &fields),
        suppressions: documents.iter().flat_map(|document| suppressions::parse(document)).collect(),
        uncommitted_files: documents.iter().flat_map(|it| uncommitted::find_paths(it)).collect(),
        is_superseded: says_superseded(first),
        end_status: if is_finished { EndStatus::Declared } else { EndStatus::Ongoing },
        mentioned_code: OnceLock::new(),
        sections,
        fields,
        template,
        documents: documents.clone(),
        ..Handoff::new(format, HandoffKind::Regular, first.clone())
    }
}

/// Parses a small handoff on another thread, once. That compiles the most common patterns while the
/// files are being listed, so that parsing the real handoffs does not have to wait for them.
pub fn warm_up() {
    static ONCE: Once = Once::new();
    let parse_sample = || {
        let text = "# Work\n\nDate: today\n\n## State\n\n- `a_name` works.\n\n## Next steps\n\n1. Test it.\n";
        let document = Arc::new(Document::new(RepoPath::new("sample.md"), text.to_owned()));
        parse_markdown("", Arc::default(), vec![document]).mentions();
    };
    ONCE.call_once(|| drop(thread::Builder::new().spawn(parse_sample)));
}

/// Parses another version of a handoff's main file, without format-specific parsing.
pub fn parse_version(handoff: &Handoff, text: String) -> Handoff {
    let document = Arc::new(handoff.main_document().with_text(text));
    match document.outline.json {
        Some(_) => json::parse(handoff.format, handoff.template.clone(), document),
        None => parse_markdown(handoff.format, handoff.template.clone(), vec![document]),
    }
}

/// Returns whether one of the first lines declares that the whole handoff no longer applies.
fn says_superseded(document: &Document) -> bool {
    let banner = regex!(
        r"(?xi)^[[:^word:]]*(?:
            (?:this\ (?:handoff|handover|file|document|doc|note)\ (?:is|was|has\ been)\ (?:now\ )?|status[[:^word:]]+)
              (?:superseded|obsolete|outdated|deprecated|archived|historical|no\ longer\ (?:current|maintained))(?-u:\b)
          | moved(?:\ to|[.:]\ see)\ [^\n]*\.md
          | superseded[\ _]by[[:^word:]]+[a-mo-z0-9] | (?-i:SUPERSEDED|OBSOLETE|OUTDATED|DEPRECATED|ARCHIVED)(?-u:\b) )"
    );
    let first_section =
        document.outline.headings.get(1).map_or(document.text.len(), |it| it.span.start);
    document
        .lines
        .spans_in(0..first_section)
        .take(12)
        .any(|line| banner.is_match(document.slice(&line)))
}

/// Finds the commit that a label such as "Commit:" says the handoff was written at.
fn find_cited_commit(document: &Document) -> Option<String> {
    let labelled = regex!(
        r#"(?ximR-u)^[-*_>\ ]*(?:(?:git|last|latest|current|head)[_\ ]commit|commit|head)[*_]*:
            [*_\ \t`"']*([0-9a-f]{7,64})\b"#
    );
    let mut ids = labelled.captures_iter(&document.text).filter_map(|found| found.get(1));
    let id = ids.find(|id| !document.outline.is_fenced(id.start()))?;
    Some(id.as_str().to_lowercase())
}
