//! The rules that check that the streams, the index and the pointer agree.

mod conflicting_streams;
mod index_drift;
mod orphan_stream;

use super::{
    index,
    status::Status,
    streams::{Streams, add_index_row},
};
use crate::{
    edit::Splice,
    model::{Fix, Location, Safety},
    rules::{Rule, insert},
    workspace::Entry,
};

pub const RULES: &[&Rule] = &[&index_drift::RULE, &conflicting_streams::RULE, &orphan_stream::RULE];

fn status_location(stream: Entry) -> Location {
    stream.field("status").map_or_else(|| stream.title_location(), |field| field.location.clone())
}

/// Builds a fix that edits `file`. It is only suggested, since another file may be the wrong one.
fn suggest(title: impl Into<String>, file: Entry, splice: Splice) -> Fix {
    Fix::new(title, Safety::Suggested, file.path(), vec![splice])
}

fn add_row_fix(title: impl Into<String>, index: Entry, stream: Entry) -> Option<Fix> {
    Some(suggest(title, index, add_index_row(&index, &stream)?))
}

/// Builds a fix that sets the status in both the stream's file and its row in the index.
fn set_status_fix(stream: Entry, status: Status) -> Fix {
    let splice = insert::set_field(&stream, "status", status.name());
    let mut fix = suggest(format!("Mark the stream as {status}"), stream, splice);
    if let Some(row) = Streams(stream.workspace).row(stream.path())
        && let Some(splice) = index::set_cell(row, "status", status.name())
    {
        fix.edits.push((row.line.path.clone(), vec![splice]));
    }
    fix
}

#[cfg(test)]
mod tests {
    use crate::testing::{Sandbox, stream};

    fn finding_summaries(repo: &Sandbox) -> Vec<String> {
        let findings = repo.check().findings;
        findings
            .iter()
            .map(|f| format!("{} {} {}", f.level, f.rule, f.location.path.file_name()))
            .collect()
    }

    #[test]
    fn each_inconsistency_is_reported_and_each_fix_resolves_it() {
        for (current, streams, expected) in [
            (
                "a",
                &[
                    ("a", "in_progress", "in_progress"),
                    ("b", "paused", "paused"),
                    ("c", "done", "done"),
                ][..],
                "",
            ),
            ("a", &[("a", "paused", "paused")], ""),
            ("gone", &[("a", "paused", "paused")], "error dangling-pointer CURRENT"),
            ("a", &[("a", "done", "done")], "warning dangling-pointer CURRENT"),
            ("a", &[("a", "in_progress", "open")], "warning index-drift INDEX.md"),
            ("a", &[("a", "open", "open"), ("b", "", "done")], "warning index-drift INDEX.md"),
            ("a", &[("a", "open", "")], "warning index-drift CURRENT"),
            ("a", &[("a", "open", "open"), ("b", "done", "")], "info index-drift INDEX.md"),
            (
                "a",
                &[("a", "in_progress", "in_progress"), ("b", "in_progress", "in_progress")],
                "warning conflicting-streams b.md",
            ),
            ("a", &[("a", "open", "open"), ("b", "orphan", "orphan")], "info orphan-stream b.md"),
            ("a", &[("a", "open", "open"), ("b", "paused", "")], "info orphan-stream b.md"),
        ] {
            let repo = stream::repository(current, streams);
            assert_eq!(finding_summaries(&repo).join(", "), expected);
            for index in
                0..repo.check().findings.first().map_or(0, |finding| finding.fixes.len().max(1))
            {
                let repo = stream::repository(current, streams);
                repo.apply_fix(&repo.check().findings[0].fixes[index]);
                assert_eq!(finding_summaries(&repo), [""; 0], "fix {index} of {expected}");
            }
        }
    }

    #[test]
    fn the_pointer_with_lower_precedence_is_reported() {
        let repo = stream::repository("a", &[("a", "open", "open"), ("b", "paused", "paused")]);
        repo.write("CURRENT", "docs/handoffs/b.md");
        assert_eq!(repo.single_finding("conflicting-streams").location.path.as_str(), "CURRENT");
    }

    #[test]
    fn a_lone_index_and_a_database_current_file_are_ignored() {
        let repo = stream::repository("a", &[("a", "", "open")]);
        repo.remove("docs/handoffs/CURRENT");
        repo.write("CURRENT", "MANIFEST-000005\n");
        assert!(repo.check().findings.is_empty() && repo.check().files.is_empty());
    }

    #[test]
    fn the_target_of_a_pointer_is_a_stream_even_without_front_matter() {
        let repo = stream::repository("a", &[("a", "open", "open")]);
        let text = repo.read("docs/handoffs/a.md");
        repo.write("docs/handoffs/a.md", &text[text.find("# Session").unwrap()..]);
        assert_eq!(finding_summaries(&repo), ["error missing-field a.md"]);
        repo.apply_fix(&repo.single_finding("missing-field").fixes[0]);
        assert!(repo.read("docs/handoffs/a.md").starts_with("---\nstatus: open\n---\n\n# Session"));
    }
}
