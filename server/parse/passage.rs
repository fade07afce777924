//! Splits Markdown at its headings, bold labels, lists and tables, so that parts can be quoted.

use itertools::Itertools;

use super::{none, roles, sections};
use crate::{
    model::{Document, SectionContent},
    text::{Span, markdown::BlockKind, path::RepoPath, phrase::collapse_whitespace, regex},
};

/// A piece of Markdown, with the heading or label above it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Passage {
    pub title: String,
    pub text: String,
    pub kind: PassageKind,
    /// For a table row, each column's title and cell.
    cells: Vec<(String, String)>,
}

/// The kind of Markdown element that a passage came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PassageKind {
    #[default]
    Section,
    Paragraph,
    Item,
    Row,
}

/// A passage and its position in the enclosing passage.
pub struct Part {
    pub passage: Passage,
    /// The heading level, or `None` for a label.
    pub level: Option<usize>,
    pub span: Span,
}

/// Removes surrounding blank lines, a final horizontal rule and the common indentation.
fn dedent(text: &str) -> String {
    let text = regex!(r"(?:(?:^|\n)\s*(?:-{3,}|\*{3,}|_{3,}))?\s*$").replace(text, "");
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let shared =
        rest.lines().filter(|line| !line.trim().is_empty()).map(indent_width).min().unwrap_or(0);
    let lines = rest.lines().map(|line| line.get(shared..).unwrap_or_default());
    [first.trim_start()].into_iter().chain(lines).join("\n").trim_start_matches('\n').to_owned()
}

fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Returns the label at the start of `text`, and its length. Outside a list item it must be bold.
fn parse_label(text: &str, is_item: bool) -> Option<(String, usize)> {
    let bold = regex!(
        r"^(?:\*\*(.+?)\*\*|__(.+?)__)(?: *[*_]?(?<remark>\([^()\n]*\))[*_]?)?(?<mark> *:| +[—–-] )?(?<end> *(?m:$))?"
    );
    if let Some(found) = bold.captures(text) {
        let name = found.get(1).or(found.get(2))?.as_str();
        let is_label =
            name.ends_with([':', '.']) || found.name("mark").or(found.name("end")).is_some();
        let remark = found.name("remark").map_or("", |remark| remark.as_str());
        let title = format!("{} {remark}", name.trim_end_matches([':', '.']));
        return is_label.then_some((title, found.get_match().end()));
    }
    let bare =
        regex!(r"^(\p{L}[\p{L}() ]{1,24}):(?: |(?m:$))").captures(text).filter(|_| is_item)?;
    Some((bare[1].to_owned(), bare.get_match().end()))
}

fn list_marker_len(line: &str) -> Option<usize> {
    Some(regex!(r"^[ \t]*(?:[-*+]|[0-9]{1,9}[.)])[ \t]+(?:\[.\] +)?").find(line)?.end())
}

fn split_cells(row: &str) -> Vec<String> {
    let row = row.trim().strip_prefix('|').unwrap_or(row.trim());
    let cells = regex!(r"((?:\\.|[^|\\])*)(?:\||$)").captures_iter(row);
    cells.map(|cell| cell[1].trim().replace("\\|", "|")).collect()
}

impl Passage {
    pub fn new(title: &str, text: &str) -> Self {
        let text = dedent(&text.replace("\r\n", "\n").replace('\r', "\n"));
        Self { title: collapse_whitespace(title), text, ..Self::default() }
    }

    fn from_block(title: &str, text: &str, is_item: bool) -> Self {
        let kind = if is_item { PassageKind::Item } else { PassageKind::Paragraph };
        Self { kind, ..Self::new(title, text) }
    }

    /// Builds a passage from a table row. The first cell becomes the title.
    pub fn from_cells(cells: Vec<(String, String)>) -> Self {
        let cells: Vec<_> = cells.into_iter().filter(|(_, cell)| !cell.is_empty()).collect();
        let title = cells.first().map_or("", |(_, cell)| cell.trim_matches('*')).to_owned();
        let mut others = cells.iter().skip(1).map(|(column, cell)| match cells.len() {
            2 => cell.clone(),
            _ => format!("{column}: {cell}"),
        });
        Self { title, text: others.join(" · "), kind: PassageKind::Row, cells }
    }

    /// Returns whether the title contains one of `names`. A list item's title may be a whole
    /// sentence, so it must start or end with the name.
    pub fn title_matches(&self, names: &[&str]) -> bool {
        let key = roles::title_key(&regex!(r" +\([^()]*\)").replace_all(&self.title, ""));
        let key = format!(" {key} ");
        let matches = |name: String| match self.kind {
            PassageKind::Item => key.starts_with(&name) || key.ends_with(&name),
            _ => key.contains(&name),
        };
        names.iter().any(|name| matches(format!(" {name} ")))
    }

    fn to_document(&self) -> Document {
        // A leading newline keeps a horizontal rule at the top from being read as front matter.
        let guard = if regex!(r"^---\n[a-z_]+:").is_match(&self.text) { "" } else { "\n" };
        Document::new(RepoPath::default(), format!("{guard}{}", self.text))
    }

    /// Returns whether the text is more than a prompt or "TBD".
    pub fn has_content(&self) -> bool {
        let document = self.to_document();
        sections::classify_content(&document, &(0..document.text.len()), "")
            == SectionContent::Written
    }

    pub fn is_none(&self) -> bool {
        none::is_none(&self.to_markdown())
    }

    pub fn to_markdown(&self) -> String {
        let is_block = list_marker_len(&self.text).is_some()
            || ["|", "#", ">", "~", "```"].iter().any(|mark| self.text.starts_with(mark));
        match (self.title.as_str(), self.text.as_str()) {
            ("", only) | (only, "") => only.to_owned(),
            (title, text) if is_block => format!("**{title}**:\n\n{text}"),
            (title, text) => format!("**{title}**: {text}"),
        }
    }

    /// Works like `to_markdown`, but leaves out the column titles of a row.
    pub fn values_text(&self) -> String {
        let cells: Vec<_> = self.cells.iter().map(|(_, cell)| cell.as_str()).collect();
        if cells.is_empty() { self.to_markdown() } else { cells.join(" ") }
    }

    /// Returns every heading and label with its text, in order, including nested ones.
    pub fn parts(&self) -> Vec<Part> {
        let document = self.to_document();
        let mut parts = heading_parts(&document);
        parts.extend(label_parts(&document));
        parts.sort_by_key(|part| part.span.start);
        parts
    }

    /// Works like `parts`, but leaves out the document's title, whose words could match any name.
    pub fn subparts(&self) -> Vec<Part> {
        let mut parts = self.parts();
        let titles = parts.iter().filter(|part| part.level == Some(1)).count();
        parts.retain(|it| !(titles == 1 && it.level == Some(1) && it.passage.text.contains("\n#")));
        parts
    }

    /// Returns the cell or part that matches the earliest of `names`. A heading is preferred to a
    /// label, and then an exact title to a longer title.
    pub fn find_part(&self, names: &[&str]) -> Option<Self> {
        let all: Vec<_> = if self.cells.is_empty() {
            self.subparts().into_iter().map(|part| (part.passage, part.level)).collect()
        } else {
            self.cells.iter().map(|(column, cell)| (Self::new(column, cell), None)).collect()
        };
        let best = |name: &&str| {
            let found = all.iter().filter(|(it, _)| it.title_matches(&[name]) && it.has_content());
            found.min_by_key(|(it, level)| (level.is_none(), roles::title_key(&it.title) != *name))
        };
        names.iter().find_map(best).map(|(passage, _)| passage.clone())
    }

    pub fn find_text(&self, names: &[&str]) -> Option<String> {
        self.find_part(names).map(|part| part.text)
    }

    /// Returns the table rows, top-level list items, paragraphs and subsections.
    pub fn items(&self) -> Vec<Self> {
        let document = self.to_document();
        let mut subsections = heading_parts(&document);
        subsections.dedup_by(|part, outer| part.span.start < outer.span.end);
        let end = subsections.first().map_or(document.text.len(), |first| first.span.start);
        let blocks = document.outline.blocks_in(&(0..end)).iter();
        let starts = blocks.map(|block| (&block.kind, document.lines.span_at(block.span.start)));
        let mut starts = starts.collect_vec();
        starts.retain(|(kind, line)| match kind {
            BlockKind::Item { depth } => *depth == 1,
            BlockKind::CodeBlock { .. } => false,
            _ => indent_width(document.slice(line)) == 0,
        });
        let (mut items, mut columns) = (Vec::new(), Vec::new());
        for (index, (kind, line)) in starts.iter().enumerate() {
            let next = starts.get(index + 1).map_or(end, |(_, next)| next.start);
            let text = &document.text[line.start..next];
            match kind {
                BlockKind::TableHead => columns = split_cells(document.slice(line)),
                BlockKind::TableRow => {
                    let row = columns.iter().cloned().zip(split_cells(document.slice(line)));
                    items.push(Self::from_cells(row.collect()));
                }
                _ => {
                    let marker = list_marker_len(text);
                    let text = &text[marker.unwrap_or(0)..];
                    let (title, length) = parse_label(text, false).unwrap_or_default();
                    let item = Self::from_block(&title, &text[length..], marker.is_some());
                    let is_lead_in = item.text.is_empty() || item.text.ends_with(':');
                    if marker.is_some() || !is_lead_in {
                        items.push(item);
                    }
                }
            }
        }
        items.extend(subsections.into_iter().map(|part| part.passage));
        items.retain(|it| !it.is_none() && Self::new("", &it.to_markdown()).has_content());
        items
    }
}

/// Returns each heading, with the text up to the next heading of the same or a higher level.
fn heading_parts(document: &Document) -> Vec<Part> {
    let (text, headings) = (&document.text, &document.outline.headings);
    let mut parts = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let next = headings[index + 1..].iter().find(|next| next.level <= heading.level);
        let end = next.map_or(text.len(), |next| next.span.start);
        let title = document.slice(&heading.span).lines().next().unwrap_or_default();
        let title = title.trim_matches(['#', ' ', '\u{a0}']);
        let passage = Passage::new(title, &text[heading.span.end..end]);
        parts.push(Part { passage, level: Some(heading.level), span: heading.span.start..end });
    }
    parts
}

/// Returns each label outside code blocks, with the text that belongs to it.
fn label_parts(document: &Document) -> Vec<Part> {
    let is_prose = |line: &Span| !document.outline.is_fenced(line.end.saturating_sub(1));
    let lines = document.lines.spans_in(0..document.text.len()).filter(is_prose).collect_vec();
    let mut parts = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let text = document.slice(line);
        let marker_len = list_marker_len(text);
        let is_item = marker_len.is_some();
        let start = marker_len.unwrap_or(indent_width(text));
        let Some((title, length)) = parse_label(&text[start..], is_item) else { continue };
        let mut below = lines[index + 1..].iter();
        let next = below.find(|next| ends_label(text, is_item, document.slice(next)));
        let end = next.map_or(document.text.len(), |next| next.start);
        let body = &document.text[line.start + start + length..end];
        let passage = Passage::from_block(&title, body, is_item);
        parts.push(Part { passage, level: None, span: line.start..end });
    }
    parts
}

/// Returns whether `line` ends the text of the label on `label_line`. In a list item, any line that
/// is not indented further ends it. In a paragraph, only a heading, `---` or another label does.
fn ends_label(label_line: &str, is_item: bool, line: &str) -> bool {
    if line.trim().is_empty() || indent_width(line) > indent_width(label_line) {
        return false;
    }
    is_item
        || regex!(r"^(?:#{1,6} |-{3,}\s*$)").is_match(line)
        || parse_label(line.trim(), false).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<String> {
        Passage::new("", text).items().iter().map(Passage::to_markdown).collect()
    }

    #[test]
    fn a_list_a_table_and_subsections_give_the_same_items() {
        for text in [
            "- **Disk:** is small\n- **Net**: is `a|b`",
            "Two of them:\n\n1. **Disk** — is small\r\n2. [x] __Net__: is `a|b`\r\n\r\n---\r\n",
            "| What | Why |\n|---|---|\n| Disk | is small |\n| **Net** | is `a\\|b` |",
            "### Disk\nis small\n\n### Net\n\nis `a|b`",
        ] {
            assert_eq!(items(text), ["**Disk**: is small", "**Net**: is `a|b`"], "{text}");
        }
        assert_eq!(items("None.\n\n- TBD\n- <!-- ? -->"), [""; 0]);
        assert_eq!(items("- **Never** block"), ["**Never** block"]);
    }

    #[test]
    fn a_label_includes_the_text_below_it_and_is_ignored_in_a_code_block() {
        let task = Passage::new(
            "",
            "- **Acceptance Criteria** *(so far)*:\n  1. One\n  ```\n  **Files:** no\n  ```\n- Files: a\n\n\
             **Risks:**\n- **Big:** one\n\n**Other:** x",
        );
        assert_eq!(
            task.find_text(&["acceptance criteria"]).unwrap(),
            "1. One\n```\n**Files:** no\n```"
        );
        assert_eq!(task.find_text(&["files"]).unwrap(), "a");
        assert_eq!(task.find_text(&["risks"]).unwrap(), "- **Big:** one");
    }
}
