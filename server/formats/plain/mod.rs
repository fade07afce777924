//! Handoffs in a format of the author's own. No section or length is asked of them.

mod workflow;

use std::sync::Arc;

use crate::{
    model::{Claim, Document, Format, Handoff},
    reading::{self, lookalikes},
    text::{path::RepoPath, regex},
};

pub struct Plain;

impl Format for Plain {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn whereabouts(&self) -> &'static str {
        "HANDOFF*.md, HANDOVER*.md, SESSION_HANDOFF.md and NEXT_SESSION.md in any folder, \
         and Markdown in a handoffs/ folder"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["handoffs", "handoff", ".handoffs", ".handoff", ".claude", "docs", "thoughts", "shared"]
    }

    fn expects(&self, path: &RepoPath) -> bool {
        let named =
            regex!(r"(?i-u)^[._]?(?:(?:session[-_ ]?)?hand-?(?:off|over)|next[-_ ]session)");
        let about_the_folder =
            regex!(r"(?i-u)^[._]?(?:readme|index|changelog|claude|agents)(?:\.|$)");
        let in_folder = path
            .folder_names()
            .any(|name| name.trim_start_matches(['.', '_']).eq_ignore_ascii_case("handoffs"));
        path.is_markdown()
            && (named.is_match(path.stem()) || in_folder && !about_the_folder.is_match(path.stem()))
            && !lookalikes::by_path(path)
    }

    fn claims(&self, path: &RepoPath, text: &str, claim: Claim) -> bool {
        match claim {
            Claim::Named | Claim::Pointed => path.is_markdown(),
            Claim::Found => self.expects(path) && !lookalikes::by_text(text),
        }
    }

    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff {
        reading::read(self.name(), Arc::default(), documents)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, text: &str) -> bool {
        Plain.claims(&RepoPath::new(path), text, Claim::Found)
    }

    #[test]
    fn the_names_that_people_use() {
        for path in [
            "HANDOFF.md",
            ".claude/handoff.md",
            "docs/Handover-api.md",
            "SESSION_HANDOFF.md",
            "a/next-session.md",
            "src/commands/HANDOFF.md",
            "thoughts/shared/handoffs/general/2026-01-05_10-00-00_cache.md",
        ] {
            assert!(found(path, "# Notes"), "{path}");
        }
    }

    #[test]
    fn what_only_describes_handoffs_is_not_one() {
        for path in [
            "docs/handoffs/README.md",
            "docs/handoffs/TEMPLATE.md",
            "HANDOFF_TEMPLATE.md",
            ".claude/commands/handoff.md",
            "skills/handoff/handoff.md",
            "node_modules/x/HANDOFF.md",
            "docs/notes.md",
        ] {
            assert!(!found(path, "# Notes"), "{path}");
        }
        assert!(!found("handoff.md", "---\nallowed-tools: Bash\n---\nWrite a handoff."));
        assert!(!found("handoff.md", "Write a handoff about $ARGUMENTS."));
    }
}
