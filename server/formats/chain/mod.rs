//! Chain handoffs: a fixed template, with a header that links each handoff to its parent.

mod header;
mod rules;
mod template;
mod workflow;

use std::sync::Arc;

use self::template::TEMPLATE;
use super::Format;
use crate::{
    actions::Action,
    model::{Document, EndStatus, FileOrigin, Handoff, HandoffKind, Reader, SplitPart},
    parse::{self, fields, lookalikes, roles::title_key, sections},
    text::{path::RepoPath, regex},
};

const NAME: &str = "chain";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 40,
    rules: rules::RULES,
    reader: &Chain,
    workflow: &Chain,
    actions: &[Action::Close, Action::Split],
    implied_by: &["--tag", "--parent"],
};

struct Chain;

impl Reader for Chain {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "HANDOFF_*.md in plans/handoffs/ or .claude/handoffs/, and Markdown with a Chain line"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["plans", ".claude", "handoffs"]
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        path.is_markdown()
            && has_prefix(path, "HANDOFF_")
            && path.match_end("plans/handoffs").or(path.match_end(".claude/handoffs")).is_some()
            && !lookalikes::matches_path(path)
    }

    fn matches_file(&self, path: &RepoPath, text: &str, origin: FileOrigin) -> bool {
        let is_lookalike = || {
            origin.is_guess() && (lookalikes::matches_path(path) || lookalikes::matches_text(text))
        };
        let may_be_linked = || regex!(r"(?i-u)\bchain[*_ ]*(?:[:|]|(?u:：))").is_match(text);
        if !path.is_markdown() || !(self.matches_path(path) || may_be_linked()) || is_lookalike() {
            return false;
        }
        // The header is enough to recognize nearly every handoff, and is much quicker to parse.
        let header = text.split_once("\n## ").map(|(header, _)| header.to_owned());
        if header.is_some_and(|header| is_linked(&Document::new(path.clone(), header))) {
            return true;
        }
        let document = Document::new(path.clone(), text.to_owned());
        // A file of ten or more lines is in another format if it has under three template sections.
        let is_other_format = || {
            document.lines.get(9).is_some_and(|tenth| tenth.start < text.len())
                && sections::count_matches(&document, &TEMPLATE) < 3
        };
        is_linked(&document) || self.matches_path(path) && !is_other_format()
    }

    fn split_part(&self, path: &RepoPath) -> Option<SplitPart> {
        let found = regex!(r"(?i)^(.+)[_-]part[_-]?([0-9]{1,3})(\.md)$").captures(path.as_str())?;
        let base_path = RepoPath::new(&format!("{}{}", &found[1], &found[3]));
        Some(SplitPart { base_path, number: found[2].parse().ok()? })
    }

    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff {
        let mut handoff = parse::parse_markdown(NAME, TEMPLATE.clone(), documents);
        let (link, error) = header::parse_chain_link(handoff.main_document(), &handoff.fields);
        handoff.chain = link;
        handoff.breadcrumb = header::parse_breadcrumb(handoff.main_document(), &handoff.fields);
        if let Some(field) = handoff.fields.iter_mut().find(|field| field.name == "chain") {
            field.error = error;
        }
        let status = handoff.field("status").map(|status| title_key(&status.value.value));
        // "COMPLETED | IN PROGRESS" is the template's text, and "complete but…" is not an end.
        let completed = regex!(r"^completed?\b");
        let qualified = regex!(r"\b(?:in progress|blocked|but|except|pending|awaiting)\b");
        if handoff.end_status == EndStatus::Ongoing
            && status.is_some_and(|it| completed.is_match(&it) && !qualified.is_match(&it))
        {
            handoff.end_status = EndStatus::Reported;
        }
        let is_true = |value: &str| regex!(r"(?i-u)^[`*]*(?:true|yes)\b").is_match(value);
        if handoff.field("auto").is_some_and(|auto| is_true(&auto.value.value)) {
            handoff.kind = HandoffKind::Snapshot;
        } else if has_prefix(handoff.path(), "PLAN_") {
            handoff.kind = HandoffKind::Companion;
        }
        handoff
    }
}

fn is_linked(document: &Document) -> bool {
    let fields = fields::parse(document, &TEMPLATE, &sections::parse(document, &TEMPLATE));
    let (link, _) = header::parse_chain_link(document, &fields);
    // Without a seq or a HANDOFF file name, a Chain field may be about a blockchain.
    link.is_some_and(|link| link.seq.is_some())
        || fields::find(&fields, &["chain"]).is_some() && has_prefix(&document.path, "HANDOFF")
}

fn has_prefix(path: &RepoPath, prefix: &str) -> bool {
    path.file_name().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_detected(path: &str, text: &str) -> bool {
        Chain.matches_file(&RepoPath::new(path), text, FileOrigin::Discovered)
    }

    #[test]
    fn a_chain_field_is_detected_in_any_folder() {
        assert!(is_detected("docs/x/notes.md", "# A\n\n**Chain:** `cache` seq `1`\n"));
        assert!(!is_detected("docs/x/notes.md", "# A\n\n**Chain:** Ethereum\n"));
        assert!(!is_detected("docs/x/notes.md", "# A\n\n```\n**Chain:** `cache` seq `1`\n```\n"));
        assert!(!is_detected(
            "docs/x/notes.md",
            "# A\n\nIntro.\n\n## Header fields\n\n**Chain:** `TAG` seq `N`\n"
        ));
    }

    #[test]
    fn ten_lines_with_no_template_sections_are_another_format() {
        let path = "app/plans/handoffs/HANDOFF_a.md";
        assert!(is_detected(path, &"text\n".repeat(9)));
        assert!(!is_detected(path, &"text\n".repeat(10)));
        assert!(is_detected(path, &"## The Goal\n## Where We Are\n## Key Decisions\n".repeat(4)));
    }
}
