//! Takes Markdown apart by its headings, bold labels, lists and tables, so that it can be quoted.

use super::{none, roles, sections};
use crate::{
    model::{Document, SectionContent},
    text::{Span, markdown::BlockKind, path::RepoPath, phrase::collapse_whitespace, regex},
};

/// Markdown, with the heading or label that it stands under.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Passage {
    pub title: String,
    pub text: String,
    pub kind: PassageKind,
    /// Of a table's row: each cell, with its column's title.
    cells: Vec<(String, String)>,
}

/// What it was in the text that it is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PassageKind {
    #[default]
    Section,
    Paragraph,
    Item,
    Row,
}

impl PassageKind {
    fn for_line(is_item: bool) -> Self {
        if is_item { Self::Item } else { Self::Paragraph }
    }
}

/// A passage in the one that holds it.
pub struct Part {
    pub passage: Passage,
    /// `None` for a label.
    pub level: Option<usize>,
    pub span: Span,
}

/// Without the blank lines around it, the rule that ends it, and the indentation that it shares.
fn dedent(text: &str) -> String {
    let text = regex!(r"(?:(?:^|\n)\s*(?:-{3,}|\*{3,}|_{3,}))?\s*$").replace(text, "");
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let shared =
        rest.lines().filter(|line| !line.trim().is_empty()).map(indent_width).min().unwrap_or(0);
    let lines = rest.lines().map(|line| line.get(shared..).unwrap_or_default());
    let all: Vec<_> = [first.trim_start()].into_iter().chain(lines).collect();
    all.join("\n").trim_start_matches('\n').to_owned()
}

fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The label that opens `text`, and where the rest starts. Only in a list may it be bare.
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

    /// As a table's row would be. The first cell is its title.
    pub fn from_cells(cells: Vec<(String, String)>) -> Self {
        let cells: Vec<_> = cells.into_iter().filter(|(_, cell)| !cell.is_empty()).collect();
        let title = cells.first().map_or("", |(_, cell)| cell.trim_matches('*')).to_owned();
        let others = cells.iter().skip(1).map(|(column, cell)| match cells.len() {
            2 => cell.clone(),
            _ => format!("{column}: {cell}"),
        });
        Self { title, text: others.collect::<Vec<_>>().join(" · "), kind: PassageKind::Row, cells }
    }

    /// Whether its title has one of `names`. That of a list item, which may be a whole sentence,
    /// has to start or end with it.
    pub fn title_matches(&self, names: &[&str]) -> bool {
        let key = roles::title_key(&regex!(r" +\([^()]*\)").replace_all(&self.title, ""));
        let key = format!(" {key} ");
        let mut names = names.iter().map(|name| format!(" {name} "));
        names.any(|it| {
            key.starts_with(&it)
                || key.ends_with(&it)
                || self.kind != PassageKind::Item && key.contains(&it)
        })
    }

    fn to_document(&self) -> Document {
        // The line end in front keeps a rule at the top from being read as front matter.
        let guard = if regex!(r"^---\n[a-z_]+:").is_match(&self.text) { "" } else { "\n" };
        Document::new(RepoPath::default(), format!("{guard}{}", self.text))
    }

    /// Whether it holds more than a prompt or "TBD".
    pub fn has_content(&self) -> bool {
        let document = self.to_document();
        sections::classify_content(&document, &(0..document.text.len()), "")
            == SectionContent::Written
    }

    pub fn means_none(&self) -> bool {
        none::is_none(&self.to_markdown())
    }

    /// Its title and its text.
    pub fn to_markdown(&self) -> String {
        match (self.title.as_str(), self.text.as_str()) {
            ("", only) | (only, "") => only.to_owned(),
            (title, text)
                if list_marker_len(text).is_some()
                    || text.starts_with(['|', '#', '>', '~'])
                    || text.starts_with("```") =>
            {
                format!("**{title}**:\n\n{text}")
            }
            (title, text) => format!("**{title}**: {text}"),
        }
    }

    /// As `whole`, without the titles of a row's columns.
    pub fn values_text(&self) -> String {
        let cells: Vec<_> = self.cells.iter().map(|(_, cell)| cell.as_str()).collect();
        if cells.is_empty() { self.to_markdown() } else { cells.join(" ") }
    }

    /// Every heading and label with what stands under it, in order, those inside others included.
    pub fn parts(&self) -> Vec<Part> {
        let document = self.to_document();
        let (text, headings) = (&document.text, &document.outline.headings);
        let mut parts = Vec::new();
        for (index, heading) in headings.iter().enumerate() {
            let next = headings[index + 1..].iter().find(|next| next.level <= heading.level);
            let end = next.map_or(text.len(), |next| next.span.start);
            let title = document.slice(&heading.span).lines().next().unwrap_or_default();
            let passage =
                Self::new(title.trim_matches(['#', ' ', '\u{a0}']), &text[heading.span.end..end]);
            parts.push(Part { passage, level: Some(heading.level), span: heading.span.start..end });
        }
        let lines: Vec<_> = document.lines.spans_in(0..text.len()).collect();
        let is_prose = |line: &&Span| !document.outline.is_fenced(line.end.saturating_sub(1));
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_prose(line)) {
            let (own, item) = (document.slice(line), list_marker_len(document.slice(line)));
            let start = item.unwrap_or(indent_width(own));
            let Some((title, length)) = parse_label(&own[start..], item.is_some()) else {
                continue;
            };
            let ends_it = |next: &&Span| {
                let next = document.slice(next);
                let is_beside = !next.trim().is_empty() && indent_width(next) <= indent_width(own);
                let is_own = || {
                    !regex!(r"^(?:#{1,6} |-{3,}\s*$)").is_match(next)
                        && parse_label(next.trim(), false).is_none()
                };
                is_beside && (item.is_some() || !is_own())
            };
            let next = lines[index + 1..].iter().filter(is_prose).find(ends_it);
            let end = next.map_or(text.len(), |next| next.start);
            let passage = Self {
                kind: PassageKind::for_line(item.is_some()),
                ..Self::new(&title, &text[line.start + start + length..end])
            };
            parts.push(Part { passage, level: None, span: line.start..end });
        }
        parts.sort_by_key(|part| part.span.start);
        parts
    }

    /// As `parts`, without a heading over all the others, whose words may be any.
    pub fn subparts(&self) -> Vec<Part> {
        let mut parts = self.parts();
        let titles = parts.iter().filter(|part| part.level == Some(1)).count();
        let is_title =
            |part: &Part| titles == 1 && part.level == Some(1) && part.passage.text.contains("\n#");
        parts.retain(|part| !is_title(part));
        parts
    }

    /// The cell or the part with the first of these names that is there. An exact title goes
    /// before a longer one, and a heading before a label.
    pub fn find_part(&self, names: &[&str]) -> Option<Self> {
        let cells = self.cells.iter().map(|(column, cell)| (Self::new(column, cell), None));
        let parts = self.subparts().into_iter().filter(|_| self.cells.is_empty());
        let all: Vec<_> = cells.chain(parts.map(|part| (part.passage, part.level))).collect();
        let best = |name: &&str| {
            let fitting =
                all.iter().filter(|(it, _)| it.title_matches(&[name]) && it.has_content());
            fitting
                .min_by_key(|(it, level)| (level.is_none(), roles::title_key(&it.title) != *name))
        };
        names.iter().find_map(best).map(|(passage, _)| passage.clone())
    }

    pub fn find_text(&self, names: &[&str]) -> Option<String> {
        self.find_part(names).map(|part| part.text)
    }

    /// What it lists: rows, outer list items, paragraphs and subsections.
    pub fn items(&self) -> Vec<Self> {
        let document = self.to_document();
        let parts = self.parts();
        let mut subsections: Vec<&Part> = Vec::new();
        for part in parts.iter().filter(|part| part.level.is_some()) {
            if subsections.last().is_none_or(|last| last.span.end <= part.span.start) {
                subsections.push(part);
            }
        }
        let end = subsections.first().map_or(document.text.len(), |first| first.span.start);
        let blocks = document.outline.blocks_in(&(0..end)).iter();
        let starts = blocks.map(|block| (&block.kind, document.lines.span_at(block.span.start)));
        let starts: Vec<_> = starts
            .filter(|(kind, line)| match kind {
                BlockKind::Item { depth: 1 } => true,
                BlockKind::Item { .. } | BlockKind::Fence { .. } => false,
                _ => indent_width(document.slice(line)) == 0,
            })
            .collect();
        let (mut points, mut columns) = (Vec::new(), Vec::new());
        for (index, (kind, line)) in starts.iter().enumerate() {
            let next = starts.get(index + 1).map_or(end, |(_, next)| next.start);
            let text = &document.text[line.start..next];
            match kind {
                BlockKind::TableHead => columns = split_cells(document.slice(line)),
                BlockKind::TableRow => {
                    let row = columns.iter().cloned().zip(split_cells(document.slice(line)));
                    points.push(Self::from_cells(row.collect()));
                }
                _ => {
                    let item = list_marker_len(text);
                    let text = &text[item.unwrap_or(0)..];
                    let (title, length) = parse_label(text, false).unwrap_or_default();
                    let point = Self {
                        kind: PassageKind::for_line(item.is_some()),
                        ..Self::new(&title, &text[length..])
                    };
                    let introduces =
                        item.is_none() && (point.text.is_empty() || point.text.ends_with(':'));
                    points.extend((!introduces).then_some(point));
                }
            }
        }
        points.extend(subsections.into_iter().map(|part| part.passage.clone()));
        points.retain(|point| {
            !point.means_none() && Self::new("", &point.to_markdown()).has_content()
        });
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str) -> Vec<String> {
        Passage::new("", text).items().iter().map(Passage::to_markdown).collect()
    }

    #[test]
    fn a_list_a_table_and_subsections_give_the_same_points() {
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
    fn a_label_holds_what_is_under_it_and_a_fence_holds_no_label() {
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
