//! Brings the title and the header fields of a plain handoff up to date.

use itertools::Itertools;
use jiff::civil::Date;

use super::stamp;
use crate::{
    actions::ActionContext,
    git::Commit,
    model::Handoff,
    parse::{
        fields::normalize_name,
        finish_mark,
        links::{PARENT_FIELDS, encode_path},
        none::NONE,
    },
    text::{
        Span, bom_len,
        date::{find_date, find_date_span},
        markup::{code_span, one_line, yaml_string},
        regex,
    },
};
#[derive(Clone)]
pub struct Header<'a> {
    pub ctx: &'a ActionContext<'a>,
    pub model: &'a Handoff,
    pub title: Option<&'a str>,
    pub head: Option<&'a Commit>,
    pub is_continuation: bool,
    /// Whether the old text stays where it is, so that only what is still true may be repeated.
    pub is_copy: bool,
    /// The path of the handoff that this one continues, relative to the new one.
    pub parent: Option<String>,
}

impl Header<'_> {
    /// Returns the new text for the lines of `span`, with `\n` as the line ending.
    pub fn render(&self, span: &Span) -> String {
        let document = self.model.main_document();
        let mark = finish_mark::find(document).map(|mark| mark.line.start);
        let lines = document.lines.spans_in(span.clone()).collect_vec();
        let dates = lines.iter().filter_map(|line| find_date(document.slice(line)).ok());
        let latest = dates.filter(|date| *date <= self.ctx.now.date()).max();
        let (mut kept, mut was_kept) = (Vec::new(), true);
        for line in lines.iter().filter(|line| Some(line.start) != mark) {
            let text = document.slice(line);
            let is_title = self
                .model
                .title
                .as_ref()
                .is_some_and(|it| it.location.span.start == line.start + bom_len(text));
            let is_front_matter =
                document.outline.front_matter.as_ref().is_some_and(|it| it.contains(&line.start));
            let new = if is_title && text[bom_len(text)..].starts_with('#') {
                Some(self.update_title(text))
            } else if is_title || !text.contains(char::is_alphanumeric) {
                Some(text.to_owned())
            } else if is_front_matter && text.starts_with([' ', '\t', '-']) {
                was_kept.then(|| text.to_owned())
            } else {
                self.update_line(text, is_front_matter || document.path.is_yaml(), latest)
            };
            was_kept = new.as_deref() == Some(text);
            kept.extend(new);
        }
        let ending = if document.slice(span).ends_with(['\n', '\r']) { "\n" } else { "" };
        let text = kept.join("\n") + ending;
        let is_shorter = kept.len() < lines.len();
        if is_shorter { regex!(r"\n{3,}").replace_all(&text, "\n\n").into_owned() } else { text }
    }

    fn update_title(&self, line: &str) -> String {
        let (marker, old) =
            line.split_at(line.len() - line.trim_start_matches(['\u{feff}', '#', ' ']).len());
        let mut title = stamp::advance_title(old, &self.ctx.now);
        if self.title.is_some() || !self.is_continuation && self.is_copy {
            title = stamp::retitle(&title, self.title, !self.is_copy);
        }
        format!("{marker}{}", if title.is_empty() { "Handoff" } else { &title })
    }

    /// Returns `None` for a line that is not true of the new handoff.
    fn update_line(&self, line: &str, is_yaml: bool, latest: Option<Date>) -> Option<String> {
        let field = regex!(
            r"^([\W_]*?(\p{L}[\p{L}\p{M} _()-]{0,30}?)[*_]* ?(?:[:：](?:\*\*|__)?|\|) *)(.*?)( *\|?\s*)$"
        );
        let Some(found) = field.captures(line) else {
            let is_dated =
                line.len() < 80 && find_date(line).is_ok_and(|date| Some(date) == latest);
            return if is_dated {
                Some(stamp::restamp(line, &self.ctx.now))
            } else {
                (!self.is_copy).then(|| line.to_owned())
            };
        };
        let (name, value) = (normalize_name(&found[2]), &found[3]);
        let with_value = |new: &str| {
            let new = if is_yaml { yaml_string(new) } else { new.to_owned() };
            Some(format!("{}{new}{}", &found[1], &found[4]))
        };
        let is_fresh = self.is_copy && !self.is_continuation;
        let is_fixed_date = regex!(r"start|since|due|deadline|target").is_match(&name)
            || name.contains("created") && !self.is_copy;
        let is_stamp = find_date_span(value).is_some()
            && (regex!(r"^(?:date|time)|updated").is_match(&name)
                || value.len() < 80 && find_date(value).ok() == latest);
        match name.as_str() {
            _ if PARENT_FIELDS.contains(&name.as_str()) && self.is_copy => match &self.parent {
                Some(parent) if value.starts_with('[') => {
                    with_value(&format!("[{parent}]({})", encode_path(parent)))
                }
                Some(parent) if value.starts_with('`') => with_value(&code_span(parent)),
                parent => with_value(parent.as_deref().unwrap_or(NONE)),
            },
            "topic" | "title" | "subject" if self.title.is_some() || is_fresh => {
                with_value(self.title?)
            }
            "researcher" | "author" | "last updated by" | "updated by" | "written by" | "agent" => {
                let author = self.ctx.request.author().map(one_line);
                with_value(
                    &author
                        .or_else(|| self.ctx.workspace.repo.user_name().as_deref().map(one_line))?,
                )
            }
            "tags" if is_fresh => Some(format!("{} []", found[1].trim_end())).filter(|_| is_yaml),
            _ if is_stamp && !is_fixed_date => {
                self.update_git(&stamp::restamp(line, &self.ctx.now))
            }
            _ if regex!(r"(?:branch|commit|^head)$").is_match(&name) => self.update_git(line),
            "status" | "ticket" | "issue" | "pr" if !self.is_continuation && !is_yaml => None,
            "type" | "repository" | "repo" | "project" | "field" => Some(line.to_owned()),
            // In humanlayer's front matter, the status is part of the template.
            "status" if is_yaml => Some(line.to_owned()),
            "tags" | "ticket" | "issue" | "pr" | "plan" | "topic" | "title" if !is_fresh => {
                Some(line.to_owned())
            }
            // A number, such as a duration or a count of tests, was true of the last session only.
            _ if self.is_copy && (is_fresh || !is_yaml || value.contains(char::is_numeric)) => None,
            _ => Some(line.to_owned()),
        }
    }

    /// Puts in the present branch and commit. Returns `None` if the line needs one that is unknown.
    fn update_git(&self, line: &str) -> Option<String> {
        let branch = regex!(
            r#"(?i)(?:^[\W_]*|[|·,;(] *[*_]*)(?:git[ _]|current )?branch[*_ ]*[:：|][*_ `"']*([^\s`*"'|,;)]+)"#
        );
        let commit = regex!(
            r#"(?i)(?:commit|\bhead)[*_ ]*[:：|][*_ `"']*([0-9a-f]{7,64})\b([`*"']*)((?: [^|·]*[^|· ])?)"#
        );
        let mut line = line.to_owned();
        if let Some(old) = branch.captures(&line).and_then(|found| found.get(1)) {
            line.replace_range(old.range(), self.ctx.workspace.repo.branch.as_deref()?);
        }
        if let Some(found) = commit.captures(&line) {
            // What follows the id, such as its subject, is about the old commit.
            let (old, id) = (found.get(1)?, self.head?.id.to_string());
            let new = format!("{}{}", &id[..old.len().min(id.len())], &found[2]);
            line.replace_range(old.start()..found.get(3)?.end(), &new);
        }
        Some(line)
    }
}
