//! Streams: a file for each line of work, a `CURRENT` pointer to the active one, and an index.

mod index;
mod rules;
mod status;
mod streams;
mod template;
mod workflow;

use std::sync::Arc;

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};

use self::{status::Status, template::TEMPLATE};
use super::Format;
use crate::{
    model::{DeclaredStatus, Document, EndStatus, Field, FileOrigin, Handoff, Reader},
    parse::{self, lookalikes, pointer, sections},
    text::{date, front_matter, path::RepoPath, regex},
};

const NAME: &str = "stream";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 50,
    rules: rules::RULES,
    reader: &Stream,
    workflow: &Stream,
    actions: &[],
    implied_by: &[],
};

struct Stream;

/// The locations of the pointer file, in order of precedence.
const POINTER_PATHS: [&str; 3] = [".trellis/handoffs/CURRENT", "docs/handoffs/CURRENT", "CURRENT"];
const INDEX_FILE: &str = "INDEX.md";
/// A single stream in the repository root, which needs neither a pointer nor an index.
const LEGACY_PATH: &str = "handoff.md";

fn is_pointer(path: &RepoPath) -> bool {
    POINTER_PATHS.contains(&path.as_str())
}

impl Reader for Stream {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "the file that a CURRENT pointer names, and Markdown with a stream's front matter"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[".trellis", "docs", "handoffs"]
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        is_pointer(path)
    }

    fn matches_file(&self, path: &RepoPath, text: &str, origin: FileOrigin) -> bool {
        if is_pointer(path) {
            // Databases such as LevelDB also have a file called CURRENT.
            return path.as_str().contains('/')
                || text.lines().any(|line| line.trim().trim_matches('`').ends_with(".md"));
        }
        let is_lookalike = || origin.is_guess() && lookalikes::matches_path(path);
        if !path.is_markdown() || is_lookalike() {
            return false;
        }
        if path.file_name() == INDEX_FILE {
            return index::has_table(text);
        }
        let front_matter = front_matter::find_lenient(text);
        let has = |pattern: &regex::Regex| front_matter.is_some_and(|keys| pattern.is_match(keys));
        let is_in_usual_place = path.as_str() == LEGACY_PATH
            || ["docs/handoffs", ".trellis/handoffs"]
                .contains(&path.parent().as_str().trim_end_matches("/archive"));
        let has_required_sections = || {
            let found = sections::parse(&Document::new(path.clone(), text.to_owned()), &TEMPLATE);
            let mut required = TEMPLATE.sections.iter().positions(|spec| spec.is_required());
            required.all(|index| found.iter().any(|section| section.spec == Some(index)))
        };
        let status =
            || regex!(r#"(?m)^status: *["']?(?:open|in_progress|paused|done|superseded|orphan)"#);
        origin == FileOrigin::Pointer
            || has(regex!(r"(?m)^(?:taken_over_at|taken_over_by|source_handoff|stream_note):"))
            || is_in_usual_place && has(status())
            || path.as_str() == LEGACY_PATH && has_required_sections()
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
        let value = |name| handoff.field(name).map(Field::bare_value);
        let since = value("taken_over_at")
            .and_then(|time| date::parse_timestamp(time, &TimeZone::system()));
        let is_held = Status::from_handoff(&handoff) == Some(Status::InProgress);
        let owner = streams::owner_name(&handoff).filter(|_| is_held).map(str::to_owned);
        handoff.holder = owner.zip(since.map(Timestamp::as_second));
        let is_done = Status::from_handoff(&handoff) == Some(Status::Done);
        handoff.end_status = if is_done { EndStatus::Declared } else { EndStatus::Ongoing };
        handoff
    }
}
