//! Streams: a file for each line of work, a `CURRENT` pointer to the active one, and an index.

mod index;
pub mod rules;
mod status;
mod streams;
mod template;
mod workflow;

use std::sync::Arc;

use self::{status::Status, template::TEMPLATE};
use crate::{
    model::{Claim, Document, Format, Handoff, Standing},
    reading::{self, lookalikes, pointer, sections},
    text::{path::RepoPath, regex},
};

pub struct Stream;

const NAME: &str = "stream";
/// In the order that they count in.
const POINTERS: [&str; 3] = [".trellis/handoffs/CURRENT", "docs/handoffs/CURRENT", "CURRENT"];
const INDEX: &str = "INDEX.md";
const LEGACY: &str = "handoff.md";

fn is_pointer(path: &RepoPath) -> bool {
    POINTERS.contains(&path.as_str())
}

impl Format for Stream {
    fn name(&self) -> &'static str {
        NAME
    }

    fn whereabouts(&self) -> &'static str {
        "what a CURRENT pointer names, and Markdown with a stream's front matter"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[".trellis", "docs", "handoffs"]
    }

    fn expects(&self, path: &RepoPath) -> bool {
        is_pointer(path)
    }

    fn claims(&self, path: &RepoPath, text: &str, claim: Claim) -> bool {
        if is_pointer(path) {
            // Databases keep a CURRENT too.
            return path.as_str().contains('/') || text.trim().trim_matches('`').ends_with(".md");
        }
        if !path.is_markdown() || claim == Claim::Found && lookalikes::by_path(path) {
            return false;
        }
        if path.file_name() == INDEX {
            return index::has_table(text);
        }
        let front_matter = text
            .trim_start_matches('\u{feff}')
            .strip_prefix("---")
            .and_then(|rest| rest.split("\n---").next());
        let has = |pattern: &regex::Regex| front_matter.is_some_and(|keys| pattern.is_match(keys));
        let is_at_home = path.as_str() == LEGACY
            || ["docs/handoffs", ".trellis/handoffs"].contains(&path.folder().as_str());
        let has_the_five = || {
            let document = Document::new(path.clone(), text.to_owned());
            let found = sections::read(&document, &TEMPLATE);
            let specs = TEMPLATE.sections.iter().enumerate();
            specs
                .filter(|(_, spec)| spec.is_required())
                .all(|(index, _)| found.iter().any(|s| s.spec == Some(index)))
        };
        claim == Claim::Pointed
            || has(regex!(r"(?m)^(?:taken_over_at|taken_over_by|source_handoff|stream_note):"))
            || is_at_home
                && has(regex!(
                    r#"(?m)^status: *["']?(?:open|in_progress|paused|done|superseded|orphan)"#
                ))
            || path.as_str() == LEGACY && has_the_five()
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        if is_pointer(&documents[0].path) {
            return pointer::read(NAME, documents.remove(0), &RepoPath::default());
        }
        if documents[0].path.file_name() == INDEX {
            return index::read(documents.remove(0));
        }
        let mut handoff = reading::read(NAME, TEMPLATE.clone(), documents);
        let is_closed = Status::of(&handoff).is_some_and(Status::is_closed);
        handoff.standing = if is_closed { Standing::Closed } else { Standing::Open };
        handoff
    }
}
