//! Streams: a file for each line of work, a `CURRENT` pointer to the active one, and an index.

mod index;
mod rules;
mod status;
mod streams;
mod template;
mod workflow;

use std::sync::Arc;

use self::{status::Status, template::TEMPLATE};
use super::Format;
use crate::{
    actions::Action,
    model::{DeclaredStatus, Document, FileOrigin, Handoff, Reader},
    parse::{self, lookalikes, pointer, sections},
    text::{front_matter, path::RepoPath, regex},
};

const NAME: &str = "stream";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 50,
    rules: rules::RULES,
    reader: &Stream,
    workflow: &Stream,
    actions: &[Action::Generate, Action::TakeOver, Action::Advance],
    implied_by: &[],
};

struct Stream;

/// In the order that they count in.
const POINTER_PATHS: [&str; 3] = [".trellis/handoffs/CURRENT", "docs/handoffs/CURRENT", "CURRENT"];
const INDEX_FILE: &str = "INDEX.md";
const LEGACY_PATH: &str = "handoff.md";

fn is_pointer(path: &RepoPath) -> bool {
    POINTER_PATHS.contains(&path.as_str())
}

impl Reader for Stream {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "what a CURRENT pointer names, and Markdown with a stream's front matter"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[".trellis", "docs", "handoffs"]
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        is_pointer(path)
    }

    fn matches_file(&self, path: &RepoPath, text: &str, claim: FileOrigin) -> bool {
        if is_pointer(path) {
            // Databases keep a CURRENT too.
            return path.as_str().contains('/') || text.trim().trim_matches('`').ends_with(".md");
        }
        if !path.is_markdown() || claim == FileOrigin::Discovered && lookalikes::matches_path(path)
        {
            return false;
        }
        if path.file_name() == INDEX_FILE {
            return index::has_table(text);
        }
        let front_matter = front_matter::find_lenient(text);
        let has = |pattern: &regex::Regex| front_matter.is_some_and(|keys| pattern.is_match(keys));
        let is_at_home = path.as_str() == LEGACY_PATH
            || ["docs/handoffs", ".trellis/handoffs"].contains(&path.parent().as_str());
        let has_the_five = || {
            let document = Document::new(path.clone(), text.to_owned());
            let found = sections::parse(&document, &TEMPLATE);
            let specs = TEMPLATE.sections.iter().enumerate();
            specs
                .filter(|(_, spec)| spec.is_required())
                .all(|(index, _)| found.iter().any(|s| s.spec == Some(index)))
        };
        claim == FileOrigin::Pointer
            || has(regex!(r"(?m)^(?:taken_over_at|taken_over_by|source_handoff|stream_note):"))
            || is_at_home
                && has(regex!(
                    r#"(?m)^status: *["']?(?:open|in_progress|paused|done|superseded|orphan)"#
                ))
            || path.as_str() == LEGACY_PATH && has_the_five()
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        if is_pointer(&documents[0].path) {
            return pointer::parse(NAME, documents.remove(0), &RepoPath::default());
        }
        if documents[0].path.file_name() == INDEX_FILE {
            return index::read(documents.remove(0));
        }
        let mut handoff = parse::parse_markdown(NAME, TEMPLATE.clone(), documents);
        let is_closed = Status::from_handoff(&handoff).is_some_and(Status::is_closed);
        handoff.status = if is_closed { DeclaredStatus::Closed } else { DeclaredStatus::Open };
        handoff
    }
}
