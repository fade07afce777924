//! Finds the files that a repository's instructions for coding agents tell workers to read.

use std::path::Path;

use itertools::Itertools;

use crate::text::{file::TextFile, path::RepoPath, regex};

const INSTRUCTION_FILES: [&str; 5] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];

pub fn is_instruction_file(path: &RepoPath) -> bool {
    INSTRUCTION_FILES.iter().any(|name| *name == path.as_str() || *name == path.file_name())
}

/// Returns the paths as they are written, which may leave out the leading folders.
pub fn find_recommended(root: &Path) -> Vec<String> {
    let files = INSTRUCTION_FILES.iter().filter_map(|name| TextFile::read(&root.join(name)).ok());
    files.flat_map(|file| parse(&file.text)).unique().collect()
}

fn parse(text: &str) -> Vec<String> {
    let about_resuming = regex!(
        r"(?i)session|resum|hand-?o|first|start|before|progress|state|status|left off|current|先|最初|먼저|начал"
    );
    let (mut paths, mut heading) = (Vec::new(), "");
    for line in text.lines() {
        if line.starts_with('#') {
            heading = line;
        }
        if ![".md", ".txt", ".yml", ".yaml"].iter().any(|extension| line.contains(extension)) {
            continue;
        }
        let names = regex!(r"[\w./-]+\.(?:md|txt|ya?ml)(?-u:\b)").find_iter(line);
        let names =
            names.filter(|_| about_resuming.is_match(line) || about_resuming.is_match(heading));
        paths.extend(
            names.map(|name| {
                name.as_str().trim_start_matches("./").trim_start_matches('/').to_owned()
            }),
        );
    }
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_files_that_are_named_for_resuming_work_count() {
        let text = "Styles are in docs/style.md.\nRead `./NOTES.md` first.\n## Each session\n- docs/log.txt\n";
        assert_eq!(super::parse(text), ["NOTES.md", "docs/log.txt"]);
    }
}
