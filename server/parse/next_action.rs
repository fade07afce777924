//! Finds the action that a section says to take first.

use itertools::{Itertools, chain};

use super::{items::new_item, roles::title_key};
use crate::{
    model::{Document, Handoff, Location, Role, Section, Spanned, Step},
    text::{Span, markup::starts_list_item, regex, shift_span, trim_span},
};

/// Returns the text after or below a "Next action" label, or else the only line of `body`.
pub fn find(document: &Document, body: &Span) -> Option<Spanned<String>> {
    find_line(document, body, |_| true)
}

/// Works like [`find`]. `accepts_only_line` decides whether a line without a label is an action.
fn find_line(
    document: &Document,
    body: &Span,
    accepts_only_line: impl Fn(&Span) -> bool,
) -> Option<Spanned<String>> {
    let label = regex!(
        r"(?i)^[-#*_> \t0-9.]*(?:next|first) (?:action|step)(?: \([^)]*\))?[*_]*(?::[*_]*|\s*$)"
    );
    let is_text = |line: &Span| {
        !document.strip_comments(line).trim().is_empty()
            && !document.slice(line).trim().starts_with("```")
    };
    let lines: Vec<_> = document.lines.spans_in(body.clone()).filter(is_text).collect();
    let labelled = lines.iter().enumerate().find_map(|(index, line)| {
        let rest = line.start + label.find(document.slice(line))?.end()..line.end;
        if is_text(&rest) { Some(rest) } else { lines.get(index + 1).cloned() }
    });
    let line =
        labelled.or_else(|| lines.into_iter().exactly_one().ok().filter(accepts_only_line))?;
    let without_markers = regex!(r"^(?:[-#*> \t]|[0-9]+[.)] |\[.\] )*(.+)");
    let words = without_markers.captures(document.slice(&line))?.get(1)?;
    Some(document.spanned(trim_span(&document.text, shift_span(words.range(), line.start))))
}

/// Returns the next action that the format's own field or the Quick Start section states.
pub(super) fn find_stated(
    handoff: &Handoff,
    is_in_scope: &dyn Fn(&Location) -> bool,
) -> Option<Step> {
    let in_quick_start = || {
        let is_templated =
            |it: &&Section| it.spec.is_some() || title_key(&it.title).starts_with("quick");
        let mut sections = handoff.outer_sections(Role::QuickStart).filter(is_templated);
        let section = sections.find(|it| is_in_scope(&it.heading) && handoff.json().is_none())?;
        let document = handoff.document(&section.body);
        // Outside a template, a lone command only says how to run the project.
        let is_action =
            |line: &Span| section.spec.is_some() || !document.outline.is_fenced(line.start);
        let action = find_line(document, &section.body.span, is_action)?;
        Some(join_following_lines(document, action, section.body.span.end))
    };
    let action = handoff.next_action.clone().or_else(in_quick_start)?;
    let item = new_item(handoff, action.location, &action.value);
    Some(Step { is_first_action: true, ..Step::from_item(item) })
}

/// Finds a sentence such as "The next thing to do is…", in a handoff that lists no steps.
pub(super) fn find_in_prose(
    handoff: &Handoff,
    is_in_scope: &dyn Fn(&Location) -> bool,
) -> Option<Step> {
    let sentence = regex!(
        r"(?m)(?:^|\. )((?:(?:The|My|Our|Your) next|Next) (?:step|thing|task|job)s?(?: to do)? (?:is|are|will be) |(?:Next,|(?:We|I|You) still need to|Still need to) )"
    );
    let paragraphs =
        handoff.items().iter().filter(|item| is_in_scope(&item.location) && !item.is_done());
    let mut found = paragraphs.filter_map(|item| {
        let Span { start, end } = item.location.span;
        let span = start + sentence.captures(handoff.text(&item.location))?.get(1)?.start()..end;
        let document = handoff.document(&item.location);
        Some(new_item(handoff, document.location(span.clone()), &document.strip_comments(&span)))
    });
    found.next().map(Step::from_item)
}

/// Appends the lines before `end` that continue `action`.
fn join_following_lines(
    document: &Document,
    action: Spanned<String>,
    end: usize,
) -> Spanned<String> {
    let start = action.location.span.start;
    let is_fenced = document.outline.is_fenced(start);
    let next_label = regex!(
        r"(?i)^\s*#+\s*(?:(?:restore|prior) context|reference docs|key files|evidence\b|data files|verify(?: current state| state)?:?\s*$|[[:word:] ]{1,30}:\s*$)"
    );
    let is_continuation = |line: &&str| match is_fenced {
        true => !regex!(r"^\s*(?:#*\s*$|```|~~~)").is_match(line) && !next_label.is_match(line),
        false => !regex!(r"^\s*(?:$|```|~~~|<!--|\||#|(?:[-*+] |[0-9]+[.)] )?\*\*[^*]+:\*\*)")
            .is_match(line),
    };
    // An action that is one item of a list does not go on in the next item.
    let is_in_list = !is_fenced
        && starts_list_item(document.line_at(start))
        && document.line_prefix(start).contains(':');
    let is_continuation =
        |line: &&str| is_continuation(line) && !(is_in_list && starts_list_item(line));
    let after = &document.text[action.location.span.end..end.max(action.location.span.end)];
    let lines = after.lines().skip(1).take_while(is_continuation);
    let lines = lines.map(|line| line.trim_start_matches(['#', '>', ' ', '\t']).trim_end());
    Spanned { value: chain([action.value.as_str()], lines).join(" "), ..action }
}
