//! The build report, and the files that it says were changed.

use anyhow::Result;
use ignore::gitignore::GitignoreBuilder;

use super::{
    super::{stage::BUILD_REPORT, state::Context},
    Output,
};
use crate::{
    actions::Desk,
    reading::{links, passage::Passage},
    text::{path::RepoPath, regex},
};

pub struct Report(pub Output);

impl Report {
    pub fn read(desk: &Desk, context: &Context) -> Result<Self> {
        Output::read(desk, context.file(BUILD_REPORT)).map(Self)
    }

    /// Those of the `changed` files that it lists. Its paths start at `base`.
    pub fn files<'a>(&self, base: &RepoPath, changed: &[&'a RepoPath]) -> Vec<&'a RepoPath> {
        let headings = [
            "files modified",
            "files changed",
            "files created",
            "files added",
            "files deleted",
            "modified files",
            "changed files",
            "new files",
        ];
        let mut sections = self.0.all(&headings);
        sections.extend(self.0.body.part(&["files"]).filter(|_| sections.is_empty()));
        let listed: Vec<_> = sections.iter().flat_map(listed_paths).collect();
        let mut patterns = GitignoreBuilder::new("");
        for path in listed.iter().filter_map(|path| base.join(path)).filter(|path| *path != *base) {
            // Only `*` is a pattern; brackets are common in the names of web routes.
            let escaped = regex!(r"[\[\]?{}!]").replace_all(path.as_str(), r"\$0");
            patterns.add_line(None, &format!("/{escaped}")).ok();
        }
        let Ok(patterns) = patterns.build() else { return Vec::new() };
        let is_listed = |path: &&RepoPath| {
            patterns.matched_path_or_any_parents(path.as_str(), false).is_ignore()
        };
        changed.iter().copied().filter(is_listed).collect()
    }
}

/// What each line leads with. The words after that may name files that were only read.
fn listed_paths(section: &Passage) -> Vec<String> {
    let pieces = regex!(
        r"`(?<code>[^`]+)`|\]\((?<link>[^()]+)\)|(?<end> [—–-] |: |\||(?:^| )\()|(?<word>[^\s`|,;:*(\[\]][^\s`|,;:(\]]*)"
    );
    let mut paths = Vec::new();
    for line in section.text.lines() {
        let mut own: Vec<String> = Vec::new();
        for piece in pieces.captures_iter(line) {
            let is_path = |word: &&str| regex!(r"/|\.[A-Za-z]").is_match(word);
            let word = piece.name("word").map(|word| word.as_str().trim_end_matches(['.', '*']));
            let path = (piece.name("code").map(|code| code.as_str().to_owned()))
                .or(piece.name("link").map(|link| links::decoded(link.as_str())))
                .or(word.filter(is_path).map(str::to_owned));
            match (path, own.last().and_then(|last| last.rsplit_once('.'))) {
                // `a.ts` + `.test.ts`
                (Some(end), Some((stem, _)))
                    if end.starts_with('.') && end.matches('.').count() > 1 =>
                {
                    own.extend([format!("{stem}{end}"), end]);
                }
                (Some(path), _) => own.push(path),
                (None, _) if piece.name("end").is_some() && !own.is_empty() => break,
                (None, _) => {}
            }
        }
        // A title such as "In `src/`:" is no claim on the whole folder.
        if !line.starts_with('#') && !line.trim_end_matches([' ', '*']).ends_with(':') {
            paths.extend(own);
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_lists_what_it_leads_with() {
        for (line, paths) in [
            ("- `src/a.ts` — now calls `src/b.ts`", &["src/a.ts"][..]),
            ("- src/a.ts (new), unlike src/b.ts", &["src/a.ts"]),
            ("| 1 | `a b.ts`, Cargo.toml | reads `c.ts` |", &["a b.ts", "Cargo.toml"]),
            ("- **Created**: `a.ts` + `.test.ts`", &["a.ts", "a.test.ts", ".test.ts"]),
            ("**Under `src/`:**", &[]),
        ] {
            assert_eq!(listed_paths(&Passage::new("", line)), paths, "{line}");
        }
    }
}
