//! Chain handoffs: a fixed template, and a header that links each to the one before it.

mod header;
pub mod rules;
mod template;
mod workflow;

use std::sync::Arc;

use self::template::TEMPLATE;
use crate::{
    model::{Claim, Document, Format, Handoff, Kind, Part},
    reading::{self, fields, lookalikes, sections},
    text::{path::RepoPath, regex},
};

pub struct Chain;

impl Format for Chain {
    fn name(&self) -> &'static str {
        "chain"
    }

    fn whereabouts(&self) -> &'static str {
        "HANDOFF_*.md in plans/handoffs/ or .claude/handoffs/, and Markdown with a Chain line"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["plans", ".claude", "handoffs"]
    }

    fn expects(&self, path: &RepoPath) -> bool {
        path.is_markdown()
            && has_prefix(path, "HANDOFF_")
            && is_at_home(path)
            && !lookalikes::by_path(path)
    }

    fn claims(&self, path: &RepoPath, text: &str, claim: Claim) -> bool {
        let is_lookalike =
            claim == Claim::Found && (lookalikes::by_path(path) || lookalikes::by_text(text));
        let may_be_linked = regex!(r"(?i-u)\bchain[*_ ]*(?:[:|]|(?u:：))").is_match(text);
        if !path.is_markdown() || is_lookalike || !(may_be_linked || self.expects(path)) {
            return false;
        }
        let document = Document::new(path.clone(), text.to_owned());
        let fields = fields::read(&document, &TEMPLATE, &sections::read(&document, &TEMPLATE));
        let has_seq =
            header::chain_link(&document, &fields).0.is_some_and(|link| link.seq.is_some());
        // Elsewhere a Chain line may be about a blockchain or a toolchain.
        let is_linked =
            has_seq || fields::find(&fields, &["chain"]).is_some() && has_prefix(path, "HANDOFF");
        let is_own_format = || {
            document.lines.get(9).is_some_and(|tenth| tenth.start < text.len())
                && sections::count_of_template(&document, &TEMPLATE) < 3
        };
        is_linked || self.expects(path) && !is_own_format()
    }

    fn part(&self, path: &RepoPath) -> Option<Part> {
        let found = regex!(r"(?i)^(.+)[_-]part[_-]?([0-9]{1,3})(\.md)$").captures(path.as_str())?;
        Some(Part {
            whole: RepoPath::new(&format!("{}{}", &found[1], &found[3])),
            number: found[2].parse().ok()?,
        })
    }

    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff {
        let mut handoff = reading::read(self.name(), TEMPLATE.clone(), documents);
        let (link, flaw) = header::chain_link(handoff.first(), &handoff.fields);
        handoff.chain = link;
        handoff.breadcrumb = header::breadcrumb(handoff.first(), &handoff.fields);
        if let Some(field) = handoff.fields.iter_mut().find(|field| field.name == "chain") {
            field.flaw = flaw;
        }
        let is_true = |value: &str| regex!(r"(?i-u)^[`*]*(?:true|yes)\b").is_match(value);
        if handoff.field("auto").is_some_and(|auto| is_true(&auto.value.value)) {
            handoff.kind = Kind::Snapshot;
        } else if has_prefix(handoff.path(), "PLAN_") {
            handoff.kind = Kind::Companion;
        }
        handoff
    }
}

fn has_prefix(path: &RepoPath, prefix: &str) -> bool {
    path.file_name().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn is_at_home(path: &RepoPath) -> bool {
    ["plans/handoffs", ".claude/handoffs"].iter().any(|home| path.end_of(home).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, text: &str) -> bool {
        Chain.claims(&RepoPath::new(path), text, Claim::Found)
    }

    #[test]
    fn a_chain_line_makes_a_chain_handoff_anywhere() {
        assert!(found("docs/x/notes.md", "# A\n\n**Chain:** `cache` seq `1`\n"));
        assert!(!found("docs/x/notes.md", "# A\n\n**Chain:** Ethereum\n"));
        assert!(!found("docs/x/notes.md", "# A\n\n```\n**Chain:** `cache` seq `1`\n```\n"));
        assert!(!found(
            "docs/x/notes.md",
            "# A\n\nIntro.\n\n## Header fields\n\n**Chain:** `TAG` seq `N`\n"
        ));
    }

    #[test]
    fn ten_lines_with_no_mark_of_the_template_are_another_format() {
        let path = "app/plans/handoffs/HANDOFF_a.md";
        assert!(found(path, &"text\n".repeat(9)));
        assert!(!found(path, &"text\n".repeat(10)));
        assert!(found(path, &"## The Goal\n## Where We Are\n## Key Decisions\n".repeat(4)));
    }
}
