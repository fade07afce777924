//! Defines the items of a section, and decides whether an item is marked as done.

use super::Location;
use crate::text::{Span, regex};

/// A paragraph, a table row, a JSON value, or a top-level list item with everything nested in it.
#[derive(Clone, Debug)]
pub struct Item {
    /// Excludes a list item's marker.
    pub location: Location,
    /// The text on one line, without comments or a checkbox.
    pub text: String,
    pub marks: Marks,
    /// The heading or lead-in, such as "Do not:", that makes the item something to avoid.
    pub prohibited_by: Option<String>,
    /// `None` unless this is an item of a Markdown list.
    pub list_entry: Option<ListEntry>,
}

#[derive(Clone, Debug)]
pub struct ListEntry {
    /// The number that is written before the item, if the list is numbered.
    pub number: Option<usize>,
    /// The item's first paragraph, on one line.
    pub summary: String,
    /// The `[ ]`, or the empty span where one would go.
    pub checkbox: Span,
    /// The whole lines of the item, with its marker and everything nested in it.
    pub lines: Location,
}

/// What the author wrote about an item's state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// The item starts with `[x]`, `[✓]`, `✓` or `✅`. A half-done `[~]` does not count.
    pub is_checked: bool,
    pub strikethrough: Strikethrough,
    /// The item is under a heading such as "Already done".
    pub is_under_done_heading: bool,
    /// A nested item has an unchecked box.
    pub has_open_child: bool,
    /// Whether the item is done, if the format records that in a log. Overrides the other marks.
    pub logged_as_done: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strikethrough {
    #[default]
    None,
    /// Only the start of the text is struck through, and a remark follows.
    Start,
    Whole,
}

impl Marks {
    /// Reads the marks at the start of an item's text.
    pub fn parse(text: &str) -> Self {
        let unboxed = regex!(r"^\[.\] +").replace(text, "");
        let strikethrough = match unboxed.strip_prefix("~~") {
            Some(rest) if rest.ends_with("~~") => Strikethrough::Whole,
            Some(_) => Strikethrough::Start,
            None => Strikethrough::None,
        };
        let is_checked = regex!(r"^(?:\[[xX✓]\]|✅|✓)").is_match(text);
        Self { is_checked, strikethrough, ..Self::default() }
    }

    pub fn is_done(self) -> bool {
        let is_struck = self.strikethrough != Strikethrough::None;
        self.logged_as_done.unwrap_or(self.is_checked || is_struck || self.is_under_done_heading)
    }
}

impl Item {
    pub fn is_done(&self) -> bool {
        self.marks.is_done()
    }

    /// Returns whether the next handoff may omit the item. Unlike `is_done`, this excludes an item
    /// with an unchecked child, a remark after struck-through text, or only a "Done" heading.
    pub fn can_be_dropped(&self) -> bool {
        let marks = self.marks;
        (marks.is_checked || marks.strikethrough == Strikethrough::Whole) && !marks.has_open_child
    }

    /// Returns whether the item is a step that is still to be done. "Do not ..." is not a step.
    pub fn is_open(&self) -> bool {
        let is_warning = regex!(r"(?i)^\W*(?:do not|don['’]t|never|avoid)\b").is_match(&self.text);
        !self.is_done() && self.prohibited_by.is_none() && !is_warning
    }

    /// Returns the text for quoting elsewhere, prefixed with its "Do not" heading if it has one.
    pub fn to_quote(&self) -> String {
        match &self.prohibited_by {
            Some(heading) => {
                format!("{}: {}", heading.trim_end_matches(':').replace('_', " "), self.text)
            }
            None => self.text.clone(),
        }
    }
}
