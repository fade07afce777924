//! The build report, and the files that it says were changed.

use std::path::Path;

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;

use super::Output;
use crate::{
    actions::FileOverlay,
    formats::phase::{stage::BUILD_REPORT, state::Context},
    parse::links,
    text::{path::RepoPath, regex},
};

const FILE_HEADINGS: [&str; 8] = [
    "files modified",
    "files changed",
    "files created",
    "files added",
    "files deleted",
    "modified files",
    "changed files",
    "new files",
];

pub struct BuildReport(pub Output);

impl BuildReport {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        Output::read(overlay, context.file(BUILD_REPORT)).map(Self)
    }

    /// Whether it lists a file. Its paths start at `base`, or are absolute and under `root`.
    pub fn file_matcher(&self, root: &Path, base: &RepoPath) -> impl Fn(&RepoPath) -> bool + use<> {
        let mut sections = self.0.find_all(&FILE_HEADINGS);
        sections.extend(self.0.body.find_part(&["files"]).filter(|_| sections.is_empty()));
        let mut patterns = GitignoreBuilder::new("");
        for written in sections.iter().flat_map(|section| parse_file_list(&section.text)) {
            let path =
                RepoPath::from_absolute(root, Path::new(&written)).or_else(|| base.join(&written));
            let Some(path) = path.filter(|path| path != base) else { continue };
            // Brackets are common in the names of web routes, so they are no pattern.
            let escaped = regex!(r"[\[\]?!]").replace_all(path.as_str(), r"\$0");
            let inside = if written.ends_with('/') { "/**" } else { "" };
            patterns.add_line(None, &format!("/{escaped}{inside}")).ok();
        }
        let patterns = patterns.build().ok();
        move |path| patterns.as_ref().is_some_and(|it| it.matched(path.as_str(), false).is_ignore())
    }
}

/// Words that say, by themselves, that a file was not changed.
fn unchanged_regex() -> &'static regex::Regex {
    regex!(
        r"(?ix)(?:^\W*(?:files\ )?|[,;(]\s*)(?:not\ (?:modified|changed|touched)|un(?:changed|modified|touched)|no\ changes?(?:\ needed|\ required)?|read.only|referenced(?:\ only)?|left\ (?:alone|as\ is))
        (?:\ files)?\s*(?:$|[^\w\s])"
    )
}

/// The paths that a text opens with, and what follows them. Later words may name files that were
/// only read.
fn split_leading_paths(text: &str) -> (Vec<String>, &str) {
    let label = regex!(
        r"^[*_]*(?:(?i:[a-z /]+[0-9.]*[*_]*:|new|created?|modified|updated?|add(?:ed)?|deleted|removed|renamed|moved)|[AMDR]|[^\x00-\x7f\w]+)[*_]* +"
    );
    let path = regex!(
        r"^\*{0,2}(?:_{0,2}`(?<code>[^`]+)`|\[[^\]]*\]\((?<link>[^()]+)\)|(?<word>(?:\{[^{}]*\}|[^\s`,;:|])*[^\s`,;:|*.]))(?::[0-9-]+)?\*{0,2}"
    );
    let (mut paths, mut rest) = (Vec::<String>::new(), text);
    rest = label.find(rest).map_or(rest, |label| &rest[label.end()..]);
    while let Some(found) = path.captures(rest) {
        let link = found.name("link").map(|link| links::decode_path(link.as_str()));
        let own = found.name("code").or(found.name("word")).map(|it| it.as_str().to_owned());
        let own = regex!(r":[0-9-]+$").replace(&own.or(link).unwrap_or_default(), "").into_owned();
        // `a.ts` + `.test.ts`
        let last = paths.last().and_then(|last| last.rsplit_once('.'));
        let sibling = last.filter(|(_, kind)| {
            own.starts_with('.') && own.matches('.').count() > 1 && own.ends_with(kind)
        });
        paths.push(sibling.map_or(own.clone(), |(stem, _)| format!("{stem}{own}")));
        rest = &rest[found.get_match().end()..];
        let Some(joint) = regex!(r"^(?: \([^()`]*\))?(?:,? and|,| [+&/→]| ->) +").find(rest)
        else {
            break;
        };
        if unchanged_regex().find(rest).is_some_and(|it| it.start() == 0) {
            break;
        }
        rest = &rest[joint.end()..];
    }
    (paths, rest)
}

/// Of lists, tables, headings and drawn trees. A folder ends in `/`. One with lines under it stands
/// for those alone.
fn parse_file_list(text: &str) -> Vec<String> {
    let denies = unchanged_regex();
    let text = regex!(r"(?s)<!--.*?-->").replace_all(text, "");
    let (mut paths, mut is_denied, mut column) = (Vec::<String>::new(), false, None);
    let mut folders: Vec<(usize, String)> = Vec::new();
    // What is indented under a denial is denied, and under a file it is a remark.
    let mut muted_below = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let lead = regex!(r"^(?:#+ |[\s│├└─]|[-*+] |[0-9]+[.)] |\[.\] )*")
            .find(line)
            .map_or("", |it| it.as_str());
        let (mut own, mut is_row_denied) = (&line[lead.len()..], false);
        if own.starts_with('|') {
            let cells: Vec<_> = own.split('|').map(str::trim).collect();
            is_row_denied = cells.iter().any(|cell| denies.is_match(cell));
            let titled =
                || cells.iter().position(|cell| regex!(r"(?i)^\W*(?:file|path)").is_match(cell));
            own = cells.get(*column.get_or_insert_with(|| titled().unwrap_or(1))).unwrap_or(&"");
        } else {
            column = None;
        }
        let is_title = lead.starts_with('#')
            || lead.is_empty() && (own.starts_with("**") || own.ends_with(':'));
        is_denied = if is_title { denies.is_match(own) } else { is_denied };
        let (mut found, rest) = split_leading_paths(own);
        let is_sentence =
            lead.is_empty() && column.is_none() && regex!(r"^ [A-Za-z]").is_match(rest);
        let depth = if is_title { 0 } else { lead.chars().count() + 1 };
        folders.retain(|(above, _)| *above < depth);
        muted_below = muted_below.filter(|above| *above < depth);
        let is_remark = muted_below.is_some();
        let is_own_denied =
            denies.find(own).is_some_and(|it| it.start() == 0) || denies.is_match(rest);
        let is_file = found.first().is_some_and(|it| it.contains('.') && !it.ends_with('/'));
        if !is_remark && !is_title && (is_own_denied || is_file) {
            muted_below = Some(depth);
        }
        if is_denied || is_row_denied || is_own_denied || is_sentence || is_remark {
            continue;
        }
        // A bare name may have spaces in it.
        let whole = regex!(r" [—–-] | \(|: ")
            .split(own)
            .next()
            .filter(|it| it.contains(' ') && it.contains('/'));
        found.extend(whole.filter(|it| !it.contains(['`', ',', '*'])).map(str::to_owned));
        if let Some((_, folder)) =
            folders.last().filter(|_| found.iter().any(|it| it.contains(['.', '/'])))
        {
            paths.retain(|path| path != folder);
            found
                .iter_mut()
                .filter(|it| !it.starts_with(folder))
                .for_each(|it| it.insert_str(0, folder));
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
    fn only_what_a_line_leads_with_is_listed() {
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
            let lists = report.file_matcher(Path::new("/home/x"), &RepoPath::default());
            let listed: Vec<_> = files.into_iter().filter(|it| lists(&RepoPath::new(it))).collect();
            assert_eq!(listed.join(" "), expected, "{text}");
        }
    }
}
