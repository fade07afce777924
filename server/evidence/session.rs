//! Relates an agent's session to the repository and its handoffs.

use crate::{
    text::{path::RepoPath, regex},
    transcript::Event,
    workspace::{Entry, Workspace},
};

/// Returns the files that `events` changed and that could change the result of a test or a build.
pub fn changed_code(events: &[Event], workspace: &Workspace) -> impl Iterator<Item = RepoPath> {
    events.iter().flat_map(Event::changed_files).filter(|path| {
        let is_prose = path.is_markdown()
            || matches!(path.extension().as_str(), "rst" | "adoc" | "log" | "gitignore")
            || path.extension() == "txt"
                && !["requirements", "CMake"].iter().any(|it| path.file_name().starts_with(it))
            || path.file_name().starts_with("LICENSE");
        // Paths such as `.github/` and `.editorconfig` hold the settings of other tools.
        let is_tooling = path.as_str().starts_with('.');
        let is_record =
            matches!(path.extension().as_str(), "yaml" | "yml" | "json" | "jsonl" | "csv")
                && regex!(r"(?i-u)status|progress|state|plan|tasks?|todo|backlog|issues|\bdocs?/")
                    .is_match(path.as_str());
        !is_prose
            && !is_record
            && !is_tooling
            && workspace.entry_for(path).is_none()
            && !workspace.repo.work_tree.is_hidden_from_git(path)
    })
}

/// Returns when a handoff was last changed, as a Unix timestamp. A checkout changes a file's time,
/// and a commit comes after the writing, so the earlier of the two is nearer the truth.
pub fn last_written(handoff: Entry) -> Option<i64> {
    let (repo, document) = (&handoff.workspace.repo, handoff.main_document());
    let modified = repo.work_tree.modified_time(&document.path)?;
    if handoff.is_uncommitted() {
        return Some(modified);
    }
    let log = repo.file_log(&document.path, &document.text).unwrap_or_default();
    Some(log.first().map_or(modified, |latest| latest.commit.author_time.min(modified)))
}
