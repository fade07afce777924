//! Splits the sections of a handoff into items, in Markdown and in JSON alike.

use itertools::Itertools;

use super::{none, prohibitions};
use crate::{
    model::{
        Document, Handoff, Item, ListEntry, Location, Marks, Role, Section, SectionContent,
        Strikethrough,
    },
    text::{
        json::Node,
        markdown::{Block, BlockKind},
        phrase::collapse_whitespace,
        regex, shift_span,
    },
};

/// A list item of the next steps, with the number that selects it in `--step`.
#[derive(Clone, Copy)]
pub struct NumberedStep<'a> {
    pub number: usize,
    pub item: &'a Item,
    pub entry: &'a ListEntry,
}

impl Handoff {
    /// Returns every item, in the order of the text.
    pub fn items(&self) -> &[Item] {
        self.items.get_or_init(|| match self.json() {
            Some(root) => parse_json(self, root),
            None => self.documents.iter().flat_map(|it| parse_markdown(self, it)).collect(),
        })
    }

    /// Returns the items of a section and its subsections, without those that only say "None".
    pub fn items_in<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Item> {
        self.all_items_in(section).filter(|item| {
            (section.content == SectionContent::Written || super::noted::is_note(&item.text))
                && !item.text.starts_with("<!--")
                && !none::is_none(&item.text)
        })
    }

    fn all_items_in<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Item> {
        self.items().iter().filter(|item| section.body.contains(&item.location))
    }

    pub fn items_with_role(&self, role: Role) -> impl Iterator<Item = &Item> {
        self.outer_sections(role).flat_map(|section| self.items_in(section))
    }

    /// Returns the list items of the first section of next steps, including the finished ones.
    pub fn numbered_steps(&self) -> Vec<NumberedStep<'_>> {
        let items = self.section(Role::NextSteps).into_iter().flat_map(|it| self.all_items_in(it));
        let mut steps = Vec::new();
        for item in items.filter(|item| item.prohibited_by.is_none()) {
            if let Some(entry) = item.list_entry.as_ref().filter(|it| !it.summary.is_empty()) {
                let number = entry.number.unwrap_or(steps.len() + 1);
                steps.push(NumberedStep { number, item, entry });
            }
        }
        // Some lists give every item the number 1.
        if !steps.is_sorted_by(|a, b| a.number < b.number) {
            for (index, step) in steps.iter_mut().enumerate() {
                step.number = index + 1;
            }
        }
        steps
    }

    pub fn open_numbered_steps(&self) -> impl Iterator<Item = NumberedStep<'_>> {
        self.numbered_steps().into_iter().filter(|step| step.item.is_open())
    }

    pub fn next_step_number(&self) -> usize {
        self.numbered_steps().last().map_or(1, |last| last.number + 1)
    }
}

fn parse_markdown(handoff: &Handoff, document: &Document) -> Vec<Item> {
    let (mut items, mut blocks) = (Vec::new(), &document.outline.blocks[..]);
    while let Some((first, rest)) = blocks.split_first() {
        blocks = rest;
        if !matches!(
            first.kind,
            BlockKind::Heading | BlockKind::TableHead | BlockKind::CodeBlock { .. }
        ) {
            let nested;
            (nested, blocks) = rest.split_at(count_nested(document, first, rest));
            items.push(from_blocks(handoff, document, first, nested));
        }
    }
    items
}

/// Counts how many of the blocks that follow `first` are nested in it.
pub(super) fn count_nested(document: &Document, first: &Block, following: &[Block]) -> usize {
    let own_depth = if let BlockKind::Item { depth } = first.kind { depth } else { 1 };
    let is_nested = |block: &&Block| match block.kind {
        BlockKind::Item { depth } => depth > own_depth,
        BlockKind::Paragraph | BlockKind::CodeBlock { .. } => {
            document.line_at(block.span.start).starts_with([' ', '\t'])
        }
        _ => false,
    };
    following.iter().take_while(is_nested).count()
}

/// Builds the item that starts with the block `first`.
pub(super) fn from_blocks(
    handoff: &Handoff,
    document: &Document,
    first: &Block,
    nested: &[Block],
) -> Item {
    let mut span = match first.kind {
        BlockKind::TableRow => document.lines.span_at(first.span.start),
        _ => first.span.clone(),
    };
    let lines_end = nested.last().map_or(span.end, |last| last.span.end);
    // A code block that ends the item counts toward its lines, but not toward its text.
    if let Some(last) = nested.iter().rfind(|it| !matches!(it.kind, BlockKind::CodeBlock { .. })) {
        span.end = last.span.end;
    }
    let text = document.strip_comments(&span);
    let mut item = new_item(handoff, document.location(span.clone()), &text);
    item.list_entry = parse_list_entry(document, first, lines_end);
    if let Some(entry) = &item.list_entry {
        let (lines, own) = (document.slice(&entry.lines.span), Marks::parse(&entry.summary));
        item.marks.has_open_child = regex!(r"\n\s+(?:[-*+]|[0-9]+[.)]) \[[ ~]\]").is_match(lines);
        item.marks.strikethrough = own.strikethrough;
        item.marks.is_labelled_done = own.is_labelled_done;
    } else if document.text[..span.start].ends_with("~~") {
        // A block's span starts after its opening `~~`, so the item's text does not show it.
        item.marks.strikethrough = Strikethrough::Start;
    }
    if document.path.is_yaml() {
        read_yaml_mapping(&mut item, &text);
    }
    item
}

/// Reads a list item that has keys, such as `task:` and `status:`, in place of plain text.
fn read_yaml_mapping(item: &mut Item, source: &str) {
    let done = regex!(r#"(?imR-u)^ *(?:status: *["']?(?:done|completed?)["']?|done: *true) *$"#);
    item.marks.is_labelled_done |= done.is_match(source);
    let lines = source.lines().map(str::trim);
    let own = regex!(r"^(?:task|step|title|name|action|description): +");
    if source.lines().any(|line| own.is_match(line.trim())) {
        let key = regex!(r"^[a-z_]+: ");
        let parts = lines.enumerate().map(|(index, line)| {
            let separator = if index > 0 && key.is_match(line) { " — " } else { " " };
            format!("{separator}{}", own.replace(line, ""))
        });
        item.text = collapse_whitespace(&parts.collect::<String>());
    }
}

fn parse_list_entry(document: &Document, block: &Block, end: usize) -> Option<ListEntry> {
    if !matches!(block.kind, BlockKind::Item { .. }) {
        return None;
    }
    let line_end = |offset| document.lines.span_at(offset).end;
    let line = document.lines.span_at(block.span.start);
    let marker = regex!(
        r"^[ >]*(?:(?<number>[0-9]{1,9})[.)]|[-*+])[ \t\u{a0}]+(?:(?<checkbox>\[.\])[ \t]*)?"
    )
    .captures(document.slice(&line))?;
    let start = line.start + marker.get_match().end();
    let summary = start..line_end(block.span.end).max(start);
    let checkbox = marker.name("checkbox").map(|found| shift_span(found.range(), line.start));
    Some(ListEntry {
        number: marker.name("number").and_then(|number| number.as_str().parse().ok()),
        summary: collapse_whitespace(&document.strip_comments(&summary)),
        checkbox: checkbox.unwrap_or(start..start),
        lines: document.location(line.start..line_end(end)),
    })
}

pub(super) fn new_item(handoff: &Handoff, location: Location, text: &str) -> Item {
    let mut text = collapse_whitespace(text);
    if let Some(row) = text.strip_prefix('|') {
        text = row.trim_matches(['|', ' ']).replace(" | ", " — ");
    }
    let is_done_section = |section: &Section| {
        section.role == Role::NextSteps
            && section.body.contains(&location)
            && regex!(r"(?i)^\W*(?:already )?(?:done|completed|finished)\b|[—–(-] ?all (?:done|completed?)\W*$")
                .is_match(&section.title)
            // "Done when" introduces criteria, and "Done and to do" introduces a mixed list.
            && !regex!(r"(?i)\b(?:when|if|once|means|criteria|to.?do|remaining|left|next)\b")
                .is_match(&section.title)
    };
    let logged = handoff.logged_steps.iter().find(|(step, _)| step.contains(&location));
    let marks = Marks {
        is_under_done_heading: handoff.sections.iter().any(is_done_section),
        logged_as_done: logged.map(|(_, is_done)| *is_done),
        ..Marks::parse(&text)
    };
    Item {
        text: regex!(r"^\[.\] +").replace(&text, "").into_owned(),
        marks,
        prohibited_by: prohibitions::find_heading(handoff, &location).map(str::to_owned),
        list_entry: None,
        location,
    }
}

fn parse_json(handoff: &Handoff, root: &Node) -> Vec<Item> {
    let (document, metadata_keys) = (handoff.main_document(), handoff.template.metadata_keys);
    let values = root.members().iter().flat_map(|it| flatten_json(&it.node, metadata_keys));
    let item = |(node, text): (&Node, String)| {
        let mut item = new_item(handoff, document.location(node.span.clone()), &text);
        item.marks.is_labelled_done |= matches!(node.get_str("status"), "done" | "completed");
        item
    };
    values.map(item).collect()
}

/// Returns the values in `node`, each with its text. Each array element counts as a single value.
fn flatten_json<'a>(node: &'a Node, metadata_keys: &[&str]) -> Vec<(&'a Node, String)> {
    let join_texts = |element: &Node| {
        let values = element.walk().filter(|(key, _)| !metadata_keys.contains(key));
        values.filter_map(|(_, value)| value.as_scalar()).filter(|it| !it.is_empty()).join(" — ")
    };
    let mut values: Vec<_> = node.items().iter().map(|it| (it, join_texts(it))).collect();
    for member in node.members() {
        let label = member.key.replace('_', " ");
        let nested = flatten_json(&member.node, metadata_keys).into_iter();
        values.extend(nested.map(|(value, text)| (value, format!("{label}: {text}"))));
    }
    values.extend(node.as_scalar().map(|text| (node, text.to_owned())));
    values
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::text::path::RepoPath;

    fn with_steps(steps: &str) -> Handoff {
        let text = format!("# Cache\n\n## Next steps\n\n{steps}\n");
        let document = Document::new(RepoPath::new("HANDOFF.md"), text);
        crate::parse::parse_markdown("test", Arc::default(), vec![Arc::new(document)])
    }

    #[test]
    fn open_steps_and_numbered_steps_agree() {
        let done =
            ["[x] Ship", "✅ Ship", "✓ Ship", "~~Ship~~", "~~Ship~~ in March", "[ ] ~~Ship~~"];
        let open = ["[ ] Ship", "[~] Ship", "Ship", "Ship ~~today~~"];
        for (steps, count) in [(&done[..], 0), (&open[..], 1)] {
            for step in steps {
                let handoff = with_steps(&format!("- {step}"));
                assert_eq!(handoff.numbered_steps().len(), 1, "{step}");
                assert_eq!(handoff.open_steps().count(), count, "{step}");
                assert_eq!(handoff.open_numbered_steps().count(), count, "{step}");
            }
        }
    }

    #[test]
    fn an_open_step_is_not_mistaken_for_a_done_step_or_a_warning() {
        let open = [
            "1. Avoid the second read by caching",
            "- [ ] Never retry on a 401",
            "- Don't forget to tag the release",
            "1. [ ] ~~Use a queue~~ Use a log",
            "### Done\n\n- [ ] Tests pass",
            "### Done when\n\n- Tests pass",
            "### Done so far, and to do\n\n- Ship",
        ];
        let warnings = ["1. Do not touch the schema", "- Avoid the old client"];
        for (texts, count) in [(&open[..], 1), (&warnings[..], 0)] {
            for text in texts {
                assert_eq!(with_steps(text).open_steps().count(), count, "{text}");
                assert_eq!(with_steps(text).open_numbered_steps().count(), count, "{text}");
            }
        }
    }

    #[test]
    fn a_done_step_is_kept_if_dropping_it_would_lose_words() {
        for steps in [
            "- ~~Use a queue~~ use a log",
            "- [x] Ship\n  - [ ] Announce",
            "### Done\n\n- Tests pass",
            "- ✅ Parser landed; the CLI is still missing",
        ] {
            let handoff = with_steps(steps);
            let item = handoff.numbered_steps()[0].item;
            assert!(item.is_done() && !item.can_be_dropped(), "{steps}");
        }
        assert!(with_steps("- [x] Ship").items()[0].can_be_dropped());
    }
}
