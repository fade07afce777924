//! Turns the result of a command into a page, on which whatever is named can be opened.

mod buttons;
mod links;
mod list;
mod quotes;

use itertools::{Itertools, chain};
use serde_json::Value;

pub use self::buttons::{Button, buttons};
use super::CommandNames;
use crate::{
    actions::Action,
    text::{
        Span,
        html::{self, Anchor},
        markdown::Outline,
        markup::{escape_around_code, fenced_lines},
        path::RepoPath,
        phrase::sanitize_lines,
    },
    workspace::{Entry, Workspace},
};

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum PageKind {
    Briefing,
    Diff,
    Commit,
    Close,
    List,
    Session,
    Search,
    Setup,
    /// The report of any other action.
    Report,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Syntax {
    Markdown,
    Diff,
    Text,
}

/// What a click opens or runs. Text from a handoff never leads to an `Action`.
#[derive(Clone)]
pub enum Target {
    /// A file, with a line number that starts at 1.
    File(RepoPath, usize),
    /// The place in a handoff from which a passage is quoted.
    Passage(RepoPath, usize),
    /// A name in the code, which is looked up when it is clicked.
    Name(String),
    Commit(String),
    Action(Action, RepoPath),
}

impl Target {
    pub fn is_passage(&self) -> bool {
        matches!(self, Self::Passage(..))
    }
}

pub struct Link {
    pub span: Span,
    pub target: Target,
}

pub struct Page {
    pub syntax: Syntax,
    pub text: String,
    /// Where two links overlap, the shorter one counts.
    pub links: Vec<Link>,
}

/// What a page is made from.
#[derive(Clone, Copy)]
pub struct PageSource<'a> {
    pub kind: PageKind,
    /// The JSON result of the command.
    pub result: &'a Value,
    pub workspace: &'a Workspace,
    pub command_names: &'a CommandNames,
}

impl<'a> PageSource<'a> {
    pub fn handoff(self) -> Option<Entry<'a>> {
        self.workspace.entry_for(&RepoPath::new(self.result["handoff"].as_str()?))
    }

    pub fn has_failed(self) -> bool {
        self.result["status"] == "failed"
    }

    pub fn title(self) -> &'static str {
        match self.kind {
            _ if self.has_failed() => "Not Finished",
            PageKind::Briefing => "Briefing",
            PageKind::Diff => "Changes by Section",
            PageKind::Commit => "Commit",
            PageKind::Close => "Session Closed",
            PageKind::List => "Handoffs",
            PageKind::Session => "Agent Session",
            PageKind::Search => "What Handoffs Say",
            PageKind::Setup => "Agent Set-up",
            PageKind::Report => "Report",
        }
    }

    /// Returns the text that is meant for the next worker, if the page has one.
    pub fn text_for_agent(self) -> Option<&'a str> {
        self.result[if self.kind == PageKind::Briefing { "report" } else { "prompt" }].as_str()
    }

    /// Renames the terminal commands in `text`, except those from a handoff and those for an agent.
    pub fn rename_commands(self, text: &str) -> String {
        let documents = || self.handoff().into_iter().flat_map(|it| &it.handoff().documents);
        let is_quoted = |command: &str| match self.kind {
            PageKind::Diff | PageKind::Commit | PageKind::Session | PageKind::Search => true,
            PageKind::List => false,
            PageKind::Close => self.text_for_agent().is_some_and(|it| it.contains(command)),
            _ => documents().any(|it| it.text.contains(command)),
        };
        self.command_names.apply(&sanitize_lines(text), is_quoted).into_owned()
    }

    /// Returns the outcome of each effect, and the notes.
    fn remarks(self) -> Vec<String> {
        let list = |key: &str| self.result[key].as_array().into_iter().flatten();
        let remarks = chain(list("effects").map(|effect| &effect["message"]), list("notes"));
        remarks.filter_map(Value::as_str).map(|it| self.rename_commands(it)).collect()
    }
}

impl Page {
    /// Builds a page. With `is_formatted`, a report that is plain text is converted to Markdown.
    pub fn new(source: PageSource, is_formatted: bool) -> Self {
        let report = source.rename_commands(source.result["report"].as_str().unwrap_or_default());
        let plain = |syntax, text| Self { syntax, text, links: Vec::new() };
        let mut page = match source.kind {
            PageKind::List => list::render(source),
            PageKind::Diff | PageKind::Commit => plain(Syntax::Diff, report),
            _ if source.result["dry_run"] == true => {
                let changes = source.result["changes"].as_array().into_iter().flatten();
                let diffs =
                    changes.filter_map(|change| change["diff"].as_str()).map(sanitize_lines);
                plain(Syntax::Diff, chain([report], diffs).join("\n"))
            }
            PageKind::Briefing => plain(Syntax::Markdown, report),
            _ if is_formatted => plain(Syntax::Markdown, format_report(source, &report)),
            _ => plain(Syntax::Text, report),
        };
        let is_markdown = page.syntax == Syntax::Markdown;
        let remarks = source.remarks().into_iter();
        let remarks =
            remarks.map(|it| if is_markdown { format_remark(&it) } else { it }).collect_vec();
        // After a failure, the reason matters more than what was attempted.
        let (before, after) = remarks.split_at(if source.has_failed() { remarks.len() } else { 0 });
        page.text = [before, &[page.text], after].concat().join("\n\n");
        let outline = Outline::parse(&page.text);
        page.links.extend(links::find(&page.text, &outline, source));
        if let Some(handoff) = source.handoff().filter(|_| source.kind == PageKind::Briefing) {
            page.links.extend(quotes::find(&page.text, &outline, handoff));
        }
        page
    }

    pub fn to_html(&self) -> String {
        let to_anchor = |Link { span, target }: &Link| Anchor {
            span: span.clone(),
            is_passage: target.is_passage(),
        };
        let anchors = self.links.iter().map(to_anchor).collect_vec();
        match self.syntax {
            Syntax::Diff => html::render_diff(&self.text, &anchors),
            Syntax::Markdown | Syntax::Text => html::render(&self.text, &anchors),
        }
    }
}

/// Formats a report. The prompt for the next session goes in a block, without the frame around it.
fn format_report(source: PageSource, report: &str) -> String {
    let Some(prompt) = source.text_for_agent() else { return format_lines(report) };
    let outcome = report.lines().take_while(|line| !line.starts_with("-----")).join("\n");
    let prompt = fenced_lines(prompt.lines().map(str::to_owned));
    format!("{}\n\n## The prompt for the next session\n\n{prompt}", format_lines(&outcome))
}

/// Converts plain text to Markdown. Indented lines become a list, and the line above them is bold.
fn format_lines(text: &str) -> String {
    let is_item = |line: &str| line.starts_with("  ");
    let format = |(line, next): (&str, &str)| match escape_around_code(line) {
        text if text.is_empty() => text,
        text if is_item(line) => {
            let indent = if line.starts_with("    ") { "  " } else { "" };
            format!("{indent}- {text}{}", if is_item(next) { "" } else { "\n" })
        }
        text if is_item(next) => format!("\n**{text}**"),
        text => text,
    };
    text.lines().chain([""]).tuple_windows().map(format).join("\n")
}

/// Quotes a note. If it ends in the output of a program, such as a git hook, that goes in a block.
fn format_remark(remark: &str) -> String {
    const FAILED: &str = "` failed:";
    let end = remark.find(FAILED).map(|at| at + FAILED.len()).or(remark.find('\n'));
    let (note, output) = remark.split_at(end.unwrap_or(remark.len()));
    let output = output.trim().lines().map(str::to_owned);
    let block = end.map(|_| format!("\n\n{}", fenced_lines(output)));
    format!("> {}{}", escape_around_code(note), block.unwrap_or_default())
}
