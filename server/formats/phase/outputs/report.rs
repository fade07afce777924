//! Reads the build report, and finds the files that it lists as changed.

use std::path::Path;

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;
use itertools::Itertools;

use super::Output;
use crate::{
    actions::FileOverlay,
    formats::phase::{stage::BUILD_REPORT, state::Context},
    parse::{links, roles::title_key},
    text::{path::RepoPath, phrase::collapse_whitespace, regex},
};

/// The titles of the sections that list changed files.
#[rustfmt::skip]
const FILE_HEADINGS: &[&str] = &[
    "files modified", "files changed", "files created", "files added", "files deleted",
    "modified files", "changed files", "new files",
];

pub struct BuildReport(pub Output);

impl BuildReport {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        Output::read(overlay, context.file(BUILD_REPORT)).map(Self)
    }

    /// Returns each task on one line, with whether the report says that it was done.
    pub fn tasks(&self) -> Vec<(String, bool)> {
        let failure = regex!(
            r"[❌✗✘🚫]|\b(?:FAIL(?:ED)?|BLOCKED|SKIPPED|INCOMPLETE|PARTIAL|NOT DONE)\b|(?i)(?:[—–(:|·]| -) *\**(?:failed|fail|blocked|skipped|incomplete|partial|not (?:done|started|completed))\**(?:$|[).,:;]| [—–·(-])"
        );
        let unfinished = [
            "tasks failed",
            "failed tasks",
            "tasks not completed",
            "tasks remaining",
            "incomplete tasks",
            "tasks skipped",
        ];
        let mut tasks = Vec::new();
        for (names, is_done) in
            [(&["tasks completed", "completed tasks"][..], true), (&unfinished, false)]
        {
            for section in self.0.find_all(names) {
                // A passage does not keep its checkbox, so those lines are compared by their words.
                let boxes = regex!(r"(?m)^ {0,3}(?:[-*+]|[0-9]+[.)]) +\[[ ~!-]\] +(.+)")
                    .captures_iter(&section.text);
                let unticked = boxes.map(|found| title_key(&found[1])).collect_vec();
                for item in section.items() {
                    let text = collapse_whitespace(&item.to_markdown().replace("**", ""));
                    let is_unticked =
                        unticked.iter().any(|line| title_key(&text).starts_with(line));
                    tasks.push((text.clone(), is_done && !is_unticked && !failure.is_match(&text)));
                }
            }
        }
        tasks
    }

    /// Returns a predicate for whether the report lists a file as changed. The report's paths are
    /// relative to `base`, or absolute and under `root`.
    pub fn file_matcher(&self, root: &Path, base: &RepoPath) -> impl Fn(&RepoPath) -> bool + use<> {
        let mut sections = self.0.find_all(FILE_HEADINGS);
        if sections.is_empty() {
            sections.extend(self.0.body.find_part(&["files"]));
        }
        let mut patterns = GitignoreBuilder::new("");
        for written in sections.iter().flat_map(|section| parse_file_list(&section.text)) {
            let path =
                RepoPath::from_absolute(root, Path::new(&written)).or_else(|| base.join(&written));
            let Some(path) = path.filter(|path| path != base) else { continue };
            // Escape glob characters other than `*`, because paths often have them: `[id].tsx`.
            let escaped = regex!(r"[\[\]?!]").replace_all(path.as_str(), r"\$0");
            let inside = if written.ends_with('/') { "/**" } else { "" };
            patterns.add_line(None, &format!("/{escaped}{inside}")).ok();
        }
        let patterns = patterns.build().ok();
        move |path| patterns.as_ref().is_some_and(|it| it.matched(path.as_str(), false).is_ignore())
    }
}

/// Matches a remark which says that a file was not changed, such as "(unchanged)".
fn unchanged_regex() -> &'static regex::Regex {
    regex!(
        r"(?ix)(?:^\W*(?:files\ )?|[,;(]\s*)(?:not\ (?:modified|changed|touched)|un(?:changed|modified|touched)|no\ changes?(?:\ needed|\ required)?|read.only|referenced(?:\ only)?|left\ (?:alone|as\ is))
        (?:\ files)?\s*(?:$|[^\w\s])"
    )
}

/// Splits `text` into its leading paths and the remaining text. Paths later in the text are not
/// returned, because they may name files that the build read but did not change.
fn split_leading_paths(text: &str) -> (Vec<String>, &str) {
    let label = regex!(
        r"^[*_]*(?:(?i:[a-z /]+[0-9.]*[*_]*:|new|created?|modified|updated?|add(?:ed)?|deleted|removed|renamed|moved)|[AMDR]|[^\x00-\x7f\w]+)[*_]* +"
    );
    let path = regex!(
        r"^\*{0,2}(?:_{0,2}`(?<code>[^`]+)`|\[[^\]]*\]\((?<link>[^()]+)\)|(?<word>(?:\{[^{}]*\}|[^\s`,;:|])*[^\s`,;:|*.]))(?::[0-9-]+)?\*{0,2}"
    );
    let separator = regex!(r"^(?: \([^()`]*\))?(?:,? and|,| [+&/→]| ->) +");
    let mut paths = Vec::<String>::new();
    let mut rest = label.find(text).map_or(text, |label| &text[label.end()..]);
    while let Some(found) = path.captures(rest) {
        let plain = found.name("code").or(found.name("word")).map(|it| it.as_str().to_owned());
        let name = plain.unwrap_or_else(|| links::decode_path(&found["link"]));
        let mut name = regex!(r":[0-9-]+$").replace(&name, "").into_owned();
        // In "`a.ts` + `.test.ts`", the second path is short for `a.test.ts`.
        if let Some((stem, extension)) = paths.last().and_then(|last| last.rsplit_once('.'))
            && name.starts_with('.')
            && name.matches('.').count() > 1
            && name.ends_with(extension)
        {
            name.insert_str(0, stem);
        }
        paths.push(name);
        rest = &rest[found.get_match().end()..];
        match separator.find(rest) {
            Some(separator) if !starts_with_unchanged(rest) => rest = &rest[separator.end()..],
            _ => break,
        }
    }
    (paths, rest)
}

fn starts_with_unchanged(text: &str) -> bool {
    unchanged_regex().find(text).is_some_and(|found| found.start() == 0)
}

/// Returns the cell of a table row that holds paths. The first row of a table sets `column`.
fn path_cell<'a>(row: &'a str, column: &mut Option<usize>) -> &'a str {
    let mut cells = row.split('|').map(str::trim);
    let header = || cells.clone().position(|cell| regex!(r"(?i)^\W*(?:file|path)").is_match(cell));
    let column = *column.get_or_insert_with(|| header().unwrap_or(1));
    cells.nth(column).unwrap_or_default()
}

/// Extracts the changed paths from the lists, tables, headings and directory trees of `text`. A
/// folder ends in `/`. If files are listed under a folder, they are returned instead of the folder.
fn parse_file_list(text: &str) -> Vec<String> {
    let unchanged = unchanged_regex();
    let list_marker = regex!(r"^(?:#+ |[\s│├└─]|[-*+] |[0-9]+[.)] |\[.\] )*");
    let text = regex!(r"(?s)<!--.*?-->").replace_all(text, "");
    let (mut paths, mut is_section_unchanged, mut column) = (Vec::<String>::new(), false, None);
    // The folders that enclose the current line, each with its depth.
    let mut folders: Vec<(usize, String)> = Vec::new();
    // The depth below which lines are skipped: those under a file are remarks about it, and those
    // under "unchanged" list unchanged files.
    let mut skip_below = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (marker, entry) = line.split_at(list_marker.find(line).map_or(0, |it| it.end()));
        let is_row = entry.starts_with('|');
        let is_row_unchanged = is_row && entry.split('|').any(|it| unchanged.is_match(it.trim()));
        if !is_row {
            column = None;
        }
        let entry = if is_row { path_cell(entry, &mut column) } else { entry };
        let is_title = marker.starts_with('#')
            || marker.is_empty() && (entry.starts_with("**") || entry.ends_with(':'));
        if is_title {
            is_section_unchanged = unchanged.is_match(entry);
        }
        let depth = if is_title { 0 } else { marker.chars().count() + 1 };
        folders.retain(|(outer, _)| *outer < depth);
        if skip_below.is_some_and(|outer| outer < depth) {
            continue;
        }
        let (mut found, rest) = split_leading_paths(entry);
        let is_unchanged = starts_with_unchanged(entry) || unchanged.is_match(rest);
        let is_file = found.first().is_some_and(|path| path.contains('.') && !path.ends_with('/'));
        skip_below = (!is_title && (is_unchanged || is_file)).then_some(depth);
        let is_sentence = marker.is_empty() && !is_row && regex!(r"^ [A-Za-z]").is_match(rest);
        if is_section_unchanged || is_row_unchanged || is_unchanged || is_sentence {
            continue;
        }
        // A path without backticks may contain spaces.
        let bare = regex!(r" [—–-] | \(|: ").split(entry).next().unwrap_or_default();
        if bare.contains(' ') && bare.contains('/') && !bare.contains(['`', ',', '*']) {
            found.push(bare.to_owned());
        }
        if let Some((_, folder)) = folders.last()
            && found.iter().any(|path| path.contains(['.', '/']))
        {
            paths.retain(|path| path != folder);
            for path in found.iter_mut().filter(|path| !path.starts_with(folder)) {
                path.insert_str(0, folder);
            }
        }
        folders.extend(found.first().filter(|it| it.ends_with('/')).map(|it| (depth, it.clone())));
        paths.extend(found);
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::passage::Passage;

    #[test]
    fn only_paths_at_the_start_of_a_line_are_listed() {
        let files = [
            "Makefile",
            "src/a.rs",
            "src/a.test.rs",
            "src/b.rs",
            "src/c d.rs",
            "_config.yml",
            ".env.test.local",
        ];
        for (text, expected) in [
            ("- `src/a.rs` now calls `src/b.rs`", "src/a.rs"),
            (
                "- src/a.rs (new), unlike src/b.rs\n- Makefile\n- src was tidied",
                "Makefile src/a.rs",
            ),
            (
                "| Change | File |\n|-|-|\n| `src/b.rs` calls it | src/a.rs, Makefile |",
                "Makefile src/a.rs",
            ),
            ("- **Created**: `src/a.rs` + `.test.rs`", "src/a.rs src/a.test.rs"),
            ("I left `src/a.rs` alone.\n\n`src/b.rs` is yours.\n<!-- - Makefile -->", ""),
            (
                "- `src/a.rs` — unchanged\n### Not modified\n- src/b.rs\n### New\n- Makefile",
                "Makefile",
            ),
            ("- `src/`\n  - `a.rs`\n- Makefile", "Makefile src/a.rs"),
            ("```\nsrc/\n├── a.rs\n└── b.rs\n```", "src/a.rs src/b.rs"),
            ("**src/**\n- a.rs\n\n### `src/b.rs`\nUses `Makefile`.", "src/a.rs src/b.rs"),
            ("- `src/` (4 files)", "src/a.rs src/a.test.rs src/b.rs src/c d.rs"),
            ("- src/c d.rs — new\n- `/home/x/Makefile:3-4`:\n  - more", "Makefile src/c d.rs"),
            ("- `src/{a,b}.rs`\n- `src/*.test.rs`", "src/a.rs src/a.test.rs src/b.rs"),
            ("- Unchanged: `src/a.rs`\n- Not modified:\n  - `src/b.rs`\n- Makefile", "Makefile"),
            ("| File | Change |\n|-|-|\n| src/a.rs | unchanged |\n| src/b.rs | new |", "src/b.rs"),
            ("- `src/a.rs`\n  - `src/b.rs` is its caller\n- `Makefile`, left alone", "src/a.rs"),
            ("- `src/a.rs` (new), `src/b.rs` (new)", "src/a.rs src/b.rs"),
            ("- Task 1: `src/a.rs`\n- **Task 2**: `src/b.rs`", "src/a.rs src/b.rs"),
            (
                "- `src/a.rs` — Unchanged API, new body\n- `src/b.rs` - no changes to the interface",
                "src/a.rs src/b.rs",
            ),
            (
                "- _config.yml\n- `src/a.rs`, `.env.test.local`",
                "src/a.rs _config.yml .env.test.local",
            ),
            ("- M src/a.rs\n- ✅ `src/b.rs`", "src/a.rs src/b.rs"),
        ] {
            let body = Passage::new("", &format!("## Files Modified\n{text}"));
            let report = BuildReport(Output { path: RepoPath::default(), exists: true, body });
            let is_listed = report.file_matcher(Path::new("/home/x"), &RepoPath::default());
            let listed: Vec<_> =
                files.into_iter().filter(|file| is_listed(&RepoPath::new(file))).collect();
            assert_eq!(listed.join(" "), expected, "{text}");
        }
    }
}
