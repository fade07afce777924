//! Parses `<!-- handoff-ignore RULE -->` comments and finds the text that each covers.

use crate::{
    model::{Document, Suppression},
    text::{Span, markdown::BlockKind, regex, shift_span},
};

pub fn is_directive(comment: &str) -> bool {
    comment.trim_start_matches("<!--").trim_start().starts_with("handoff-ignore")
}

pub fn parse(document: &Document) -> Vec<Suppression> {
    let comments = document.outline.comments.iter();
    comments.filter_map(|comment| parse_comment(document, comment)).collect()
}

fn parse_comment(document: &Document, comment: &Span) -> Option<Suppression> {
    let directive = regex!(
        r"^<!--\s*handoff-ignore(-file)?:?((?:[\s,]+[A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z0-9_]+)*)*)"
    );
    let found = directive.captures(document.slice(comment))?;
    let names = found.get(2)?;
    let words = regex!(r"[^\s,]+").find_iter(names.as_str());
    let rules =
        words.map(|it| document.spanned(shift_span(it.range(), comment.start + names.start())));
    let scope = if found.get(1).is_some() { None } else { find_scope(document, comment) };
    Some(Suppression {
        comment: document.location(comment.clone()),
        rules: rules.collect(),
        scope: scope.map(|span| document.location(span)),
    })
}

/// Returns the text that a comment covers, or `None` for the whole handoff.
///
/// A comment beside text covers that line. On its own line, it covers the next block and any
/// heading directly above it. Above a heading it covers that section, and above the title it
/// covers everything.
fn find_scope(document: &Document, comment: &Span) -> Option<Span> {
    let line = document.lines.span_at(comment.start).start..document.lines.span_at(comment.end).end;
    if !document.strip_comments(&line).trim().is_empty() {
        return Some(line);
    }
    let outline = &document.outline;
    let previous = outline.blocks_in(&(0..comment.start)).last()?;
    let start = if previous.kind == BlockKind::Heading { previous.span.start } else { line.start };
    let below = outline.blocks_in(&(comment.end..document.text.len()));
    let end = match below.first() {
        Some(next) if next.kind == BlockKind::Heading && previous.kind != BlockKind::Heading => {
            let mut headings =
                outline.headings.iter().skip_while(|h| h.span.start < next.span.start);
            let level = headings.next().map_or(0, |heading| heading.level);
            headings.find(|h| h.level <= level).map_or(document.text.len(), |h| h.span.start)
        }
        Some(next) if next.kind == BlockKind::TableHead => {
            let rows = below[1..].iter().take_while(|row| row.kind == BlockKind::TableRow);
            rows.last().unwrap_or(next).span.end
        }
        Some(next) if next.kind != BlockKind::Heading => next.span.end,
        _ => line.end,
    };
    Some(start..end)
}
