//! Offers to silence a finding for which there is no other fix.

use crate::{
    edit::{Splice, apply},
    model::{Finding, Level, Safety},
    parse::suppressions,
    rules::{empty_section, secret},
    workspace::Entry,
};

/// Adds a fix that writes a `handoff-ignore` comment, if nothing else can be done with one click.
/// An error, a secret and a draft must be dealt with, so they get none.
pub fn add_ignore_fix(handoff: Entry, finding: Finding) -> Finding {
    let Some(document) = handoff.workspace.document(&finding.location.path) else { return finding };
    let must_stay = finding.level == Level::Error
        || finding.rule == secret::RULE.name
        || finding.rule == empty_section::RULE.name && handoff.is_draft();
    if must_stay
        || !finding.fixes.is_empty()
        || finding.action.is_some()
        || !document.path.is_markdown()
    {
        return finding;
    }
    let line = document.lines.span_at(finding.location.span.start);
    // A comment after the last pipe of a table row would be an extra cell, which is dropped.
    let text = document.slice(&line).trim_end();
    let end = line.start + text.strip_suffix('|').map_or(text, str::trim_end).len();
    let splice = Splice::insert(end, format!(" <!-- handoff-ignore {} -->", finding.rule));
    // In code or in front matter, the comment would be ordinary text.
    let edited = document.with_text(apply(&document.text, [&splice]));
    if suppressions::parse(&edited).len() == suppressions::parse(document).len() {
        return finding;
    }
    let title = format!("Ignore {} with a comment", finding.rule);
    finding.with_fix(title, Safety::Suggested, splice)
}
