//! Handoffs in a format of the author's own. No section or length is asked of them.

mod families;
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
            families::PLANNING,
        ]
    }

    fn leads_to(&self, folder: &RepoPath) -> bool {
        folder.folder_names().any(|name| name == families::PLANNING)
    }

    fn expects(&self, path: &RepoPath) -> bool {
        let named =
            regex!(r"(?i-u)^[._]?(?:(?:session[-_ ]?)?hand-?(?:off|over)|next[-_ ]session)");

        let in_folder = path
            .folder_names()
            .any(|name| name.trim_start_matches(['.', '_']).eq_ignore_ascii_case("handoffs"));
        let is_named =
            named.is_match(path.stem()) || in_folder && !lookalikes::is_about_its_folder(path);
        (path.is_markdown() && is_named || families::gsd_home(path).is_some())
            && !lookalikes::by_path(path)
    }

    fn claims(&self, path: &RepoPath, text: &str, claim: Claim) -> bool {
        match claim {
            Claim::Named | Claim::Pointed => {
                path.is_markdown() || families::gsd_home(path).is_some()
            }
            Claim::Found | Claim::Templated => self.expects(path) && !lookalikes::by_text(text),
        }
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        if documents[0].outline.json.is_some() {
            return families::read_gsd_json(self.name(), documents.remove(0));
        }
        let mut handoff = reading::read(self.name(), Arc::default(), documents);
        families::complete(&mut handoff);
        handoff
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
