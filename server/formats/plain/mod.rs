//! Handoffs in any other format. They have no required sections or length.

mod dialects;
mod workflow;

use std::sync::Arc;

use super::Format;
use crate::{
    actions::Action,
    model::{Document, FileOrigin, Handoff, Reader},
    parse::{self, lookalikes},
    text::{markdown::Outline, path::RepoPath, regex},
};

const NAME: &str = "plain";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 60,
    rules: &[],
    reader: &Plain,
    workflow: &Plain,
    actions: &[Action::TakeOver],
    implied_by: &[],
};

struct Plain;

impl Reader for Plain {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "HANDOFF*.md, HANDOVER*.md, SESSION_HANDOFF.md and NEXT_SESSION.md in any folder, \
         Markdown in a handoffs/ folder, and .continue-here.md and HANDOFF.json in .planning/"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[
            "handoffs",
            "handoff",
            ".handoffs",
            ".handoff",
            ".claude",
            "docs",
            "thoughts",
            "shared",
            dialects::PLANNING_DIR,
        ]
    }

    fn should_search(&self, folder: &RepoPath) -> bool {
        folder.folder_names().any(|name| name == dialects::PLANNING_DIR)
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        let named =
            regex!(r"(?i-u)^[._]?(?:(?:session[-_ ]?)?hand-?(?:off|over)|next[-_ ]session)");
        let in_folder = path
            .folder_names()
            .any(|name| name.trim_start_matches(['.', '_']).eq_ignore_ascii_case("handoffs"));
        let is_named =
            named.is_match(path.file_stem()) || in_folder && !lookalikes::is_folder_doc(path);
        (path.is_markdown() && is_named || dialects::gsd_root(path).is_some())
            && !lookalikes::matches_path(path)
    }

    fn matches_file(&self, path: &RepoPath, text: &str, origin: FileOrigin) -> bool {
        match origin {
            FileOrigin::Explicit | FileOrigin::Pointer => {
                path.is_markdown() || dialects::gsd_root(path).is_some()
            }
            FileOrigin::Discovered | FileOrigin::Template => {
                self.matches_path(path) && !lookalikes::matches_text(text)
            }
        }
    }

    fn parse_document(&self, path: RepoPath, text: String) -> Document {
        // GSD marks the sections of this file with tags instead of headings.
        if path.file_name().starts_with(".continue-here") && path.extension() != "json" {
            return Document::with_parser(path, text, Outline::parse_tagged);
        }
        Document::new(path, text)
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        if documents[0].outline.json.is_some() {
            return dialects::read_gsd_json(NAME, documents.remove(0));
        }
        let mut handoff = parse::parse_markdown(NAME, Arc::default(), documents);
        dialects::apply_conventions(&mut handoff);
        handoff
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_discovered(path: &str, text: &str) -> bool {
        Plain.matches_file(&RepoPath::new(path), text, FileOrigin::Discovered)
    }

    #[test]
    fn common_file_names_are_discovered() {
        for path in [
            "HANDOFF.md",
            ".claude/handoff.md",
            "docs/Handover-api.md",
            "SESSION_HANDOFF.md",
            "a/next-session.md",
            "src/commands/HANDOFF.md",
            "thoughts/shared/handoffs/general/2026-01-05_10-00-00_cache.md",
        ] {
            assert!(is_discovered(path, "# Notes"), "{path}");
        }
    }

    #[test]
    fn templates_and_documentation_are_not_discovered() {
        for path in [
            "docs/handoffs/README.md",
            "docs/handoffs/TEMPLATE.md",
            "HANDOFF_TEMPLATE.md",
            ".claude/commands/handoff.md",
            "skills/handoff/handoff.md",
            "node_modules/x/HANDOFF.md",
            "docs/notes.md",
        ] {
            assert!(!is_discovered(path, "# Notes"), "{path}");
        }
        assert!(!is_discovered("handoff.md", "---\nallowed-tools: Bash\n---\nWrite a handoff."));
        assert!(!is_discovered("handoff.md", "Write a handoff about $ARGUMENTS."));
    }
}
