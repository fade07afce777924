//! Handoffs in any other format. They have no required sections or length.

mod dialects;
mod recognize;
mod workflow;

use std::sync::Arc;

use super::Format;
use crate::{
    model::{Document, FileOrigin, Handoff, Reader, Spanned},
    parse::{self, log_entries},
    text::{Span, markdown::Outline, path::RepoPath, regex},
};

const NAME: &str = "plain";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 60,
    rules: &[],
    reader: &Plain,
    workflow: &Plain,
    actions: &[],
    implied_by: &[],
};

struct Plain;

impl Reader for Plain {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "files with \"handoff\" in their name or their folder's, and notes such as STATE.md or \
         PROGRESS.md that list next steps"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[
            "handoffs",
            "handoff",
            ".handoffs",
            ".handoff",
            ".archive",
            ".claude",
            "docs",
            "thoughts",
            "shared",
            "memory-bank",
            dialects::PLANNING_DIR,
        ]
    }

    fn should_search(&self, folder: &RepoPath) -> bool {
        // Many tools keep their handoffs in a hidden folder of their own.
        let is_tool_folder = folder.as_str().starts_with('.') && !folder.as_str().contains('/');
        is_tool_folder || folder.folder_names().any(|name| name == dialects::PLANNING_DIR)
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        recognize::matches_path(path)
    }

    fn matches_file(&self, path: &RepoPath, text: &str, origin: FileOrigin) -> bool {
        match origin {
            FileOrigin::Explicit => recognize::is_text(path) || dialects::gsd_root(path).is_some(),
            FileOrigin::Pointer => path.is_markdown() || dialects::gsd_root(path).is_some(),
            _ => recognize::matches_file(path, text, origin),
        }
    }

    fn parse_document(&self, path: RepoPath, text: String) -> Document {
        parse_document(path, text)
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        if documents[0].outline.json.is_some() {
            return dialects::read_gsd_json(NAME, documents.remove(0));
        }
        let mut handoff = parse::parse_markdown(NAME, Arc::default(), documents);
        let (log, path) = (log_entries::parse(handoff.main_document()), handoff.path().clone());
        let old_entries =
            log.old_entries.into_iter().map(|span| handoff.main_document().location(span));
        handoff.old_entries = old_entries.collect();
        handoff.date = handoff.date.max(log.latest_date);
        handoff.name_kind = recognize::name_kind(&path, &handoff.main_document().text);
        dialects::apply_conventions(&mut handoff);
        handoff.open_prompts = find_open_prompts(&handoff);
        // Among the files of one day, `HANDOFF.md` or a folder's README introduces the others.
        let is_main = regex!(r"(?i-u)^(?:readme|(?:session[-_])?hand-?o(?:ff|ver))$")
            .is_match(path.file_stem());
        handoff.order_in_day += u32::from(is_main);
        handoff
    }
}

/// Finds the prompts that `generate` or `advance` left, and that no text follows.
fn find_open_prompts(handoff: &Handoff) -> Vec<Spanned<String>> {
    let document = handoff.main_document();
    let is_prompt =
        |span: &&Span| regex!(r"^(?:<!--|#) Write below:").is_match(document.slice(span));
    let unanswered = |prompt: &Span| {
        let titles = || handoff.all_sections().map(|it| (it.heading.span.start, &it.title));
        let end = titles().map(|(start, _)| start).filter(|start| *start > prompt.start).min();
        let answer = document
            .strip_comments(&(prompt.end..end.unwrap_or(document.text.len()).max(prompt.end)));
        let title = titles().filter(|(start, _)| *start < prompt.start).max();
        let location = document.location(prompt.clone());
        (!answer.contains(char::is_alphanumeric) && !handoff.is_in_old_entry(&location)).then(
            || Spanned {
                value: title.map_or("the new entry", |(_, title)| title).to_owned(),
                location,
            },
        )
    };
    document.outline.comments.iter().filter(is_prompt).filter_map(unanswered).collect()
}

fn parse_document(path: RepoPath, text: String) -> Document {
    // Some files are named as YAML, but written as Markdown.
    if path.is_yaml() && !regex!(r"(?m)^ *(?:[-*]|[0-9]+\.) \*\*").is_match(&text) {
        return Document::new(path, text);
    }
    let has_tags = path.file_name().starts_with(".continue-here")
        || regex!(r"(?mR)^<[a-z]+_[a-z_]+>$").is_match(&text);
    match path.extension().as_str() {
        "json" => Document::new(path, text),
        _ if has_tags => Document::with_parser(path, text, Outline::parse_tagged),
        _ => Document::with_parser(path, text, Outline::parse_unfenced),
    }
}
