//! Finds the files, commits and names on a page that exist in the repository.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Link, PageKind, PageSource, Target};
use crate::{
    repo::CancelToken,
    text::{
        Span,
        markdown::{InlineKind, Outline},
        path::RepoPath,
        regex, shift_span,
        word::is_identifier_like,
    },
};

/// Each word that may be a file costs a search of the file list, so a huge page is linked in part.
const MAX_LINKS: usize = 5000;

pub fn find(text: &str, outline: &Outline, source: PageSource) -> Vec<Link> {
    let inlines = outline.blocks.iter().flat_map(|block| &block.inlines);
    let code =
        inlines.filter(|it| it.kind == InlineKind::Code).map(|it| it.span.clone()).collect_vec();
    // A backslash may escape an underscore, as in `\_\_init\_\_.py`.
    let words = regex!(r"(?:[\w./@+-]|\\_)+(?:(?::|#L)[0-9]+\b)?").find_iter(text);
    let words = words.map(|it| it.start()..it.start() + it.as_str().trim_end_matches('.').len());
    // A path with a space is recognised if it is a whole code span, or the rest of a line.
    let labelled =
        regex!(r"(?m)^ *(?:Handoff: |Taking over |## |- )?(.+[./].+)$").captures_iter(text);
    let labelled = labelled.filter_map(|found| Some(found.get(1)?.range()));
    let mut candidates = code.iter().cloned().chain(labelled).chain(words).unique().collect_vec();
    if source.kind == PageKind::Commit {
        // The changed lines are code, in which most dotted words are not files.
        candidates.retain(|span| text[..span.start].ends_with("\n## "));
    }
    let mut targets = FxHashMap::default();
    let to_link = |span: Span| {
        let word = &text[span.clone()];
        let resolve =
            || find_commit(word, source).or_else(|| find_file(&word.replace('\\', ""), source));
        Some(Link { target: targets.entry(word).or_insert_with(resolve).clone()?, span })
    };
    let mut links = candidates.into_iter().filter_map(to_link).take(MAX_LINKS).collect_vec();
    if source.kind != PageKind::Commit {
        let is_free = |span: &&Span| !links.iter().any(|it| span.contains(&it.span.start));
        links.extend(find_names(text, &code.iter().filter(is_free).collect_vec(), source));
    }
    links
}

fn find_commit(word: &str, source: PageSource) -> Option<Target> {
    let history = source.workspace.repo.history.as_ref();
    let history = history.filter(|_| regex!("^[0-9a-f]{7,64}$").is_match(word))?;
    Some(Target::Commit(history.resolve_commit(word).ok()??.to_string()))
}

fn find_file(word: &str, source: PageSource) -> Option<Target> {
    let numbered = word
        .rsplit_once(':')
        .or(word.rsplit_once("#L"))
        .and_then(|(path, line)| Some((path, line.parse().ok()?)));
    let (written, line) = numbered.unwrap_or((word, 1));
    let (workspace, written) = (source.workspace, written.trim_start_matches("./"));
    let exact = RepoPath::new(written);
    // Git may ignore a handoff, which is then missing from the list of files.
    let handoffs = || workspace.all_entries().map(|it| it.handoff().path());
    let by_name = || handoffs().filter(|it| it.file_name() == written).exactly_one().ok().cloned();
    let is_path = written.contains(['.', '/']) || written.ends_with("file");
    let path = match workspace.document(&exact) {
        Some(_) => exact,
        None if is_path => workspace.repo.work_tree.unique_file(written).or_else(by_name)?,
        None => return None,
    };
    Some(Target::File(path, line))
}

/// Links the names in the `code` spans that the code still has.
fn find_names(text: &str, code: &[&Span], source: PageSource) -> Vec<Link> {
    let words = code.iter().flat_map(|span| {
        let found = regex!(r"\w+").find_iter(&text[(*span).clone()]);
        found.map(|it| (shift_span(it.range(), span.start), it.as_str()))
    });
    let words = words.filter(|(_, word)| is_identifier_like(word)).take(MAX_LINKS).collect_vec();
    let names = words.iter().map(|(_, word)| *word).unique().collect_vec();
    let missing =
        source.workspace.repo.work_tree.missing_from_code(&names, &CancelToken::default());
    let missing = FxHashSet::from_iter(missing.unwrap_or(names));
    let present = words.into_iter().filter(|(_, word)| !missing.contains(word));
    present.map(|(span, word)| Link { span, target: Target::Name(word.to_owned()) }).collect()
}
