//! The handoff's own words.

use super::updates::Updates;
use crate::{
    actions::prose::{carry_over, join_paragraphs, sanitize_body},
    model::{Handoff, Role, Spanned},
    parse::{next_action, none},
    text::{
        markup::code_span,
        phrase::{collapse_whitespace, pluralize, truncate},
        regex,
        word::contains_word,
    },
    workspace::Entry,
};

/// A longer section is cut here. The briefing says where the rest is.
const MAX_LINES: usize = 40;

/// In characters. It comes first, so a longer one would cost a budget the constraints.
const MAX_GOAL_CHARS: usize = 2000;

pub struct Excerpts<'a> {
    pub handoff: Entry<'a>,
    pub fallback: Option<Entry<'a>>,
}

impl Excerpts<'_> {
    pub fn section(&self, role: Role) -> Option<String> {
        let from = |other: Entry| {
            Some(format!("(From {})\n\n{}", other.path().file_name(), quote_role(&other, role)?))
        };
        let own = quote_role(&self.handoff, role);
        match role {
            Role::Goal => {
                let goal = own.or_else(|| {
                    self.fallback.into_iter().chain(self.handoff.ancestors()).find_map(from)
                })?;
                Some(match goal.char_indices().nth(MAX_GOAL_CHARS) {
                    Some(_) => format!(
                        "{}\n\nThe rest is in the handoff.",
                        sanitize_body(&truncate(&goal, MAX_GOAL_CHARS))
                    ),
                    None => goal,
                })
            }
            Role::Blockers if !self.handoff.is_draft() => {
                join_paragraphs([own, self.fallback.and_then(from)])
            }
            _ => own.or_else(|| from(self.fallback?)),
        }
    }

    pub fn next_action(&self, news: &Updates) -> Option<String> {
        let action = first_action(&self.handoff).or_else(|| first_action(&*self.fallback?))?;
        let mut done = news.activity.iter().flat_map(|activity| activity.started());
        let is_done = done.any(|done| {
            let line = collapse_whitespace(&action);
            done.item.text.starts_with(&line)
                || done.added().any(|(target, _)| line.contains(target.text()))
        });
        let is_done = is_done || news.closed_beads.iter().any(|bead| bead.is_mentioned_in(&action));
        let caution = match news.removed_names.iter().find(|it| contains_word(&action, it)) {
            _ if is_done => Some("Some or all of this looks done already.".to_owned()),
            gone => gone.map(|it| format!("{} has gone since this was written.", code_span(it))),
        };
        join_paragraphs([Some(sanitize_body(&action)), caution])
    }

    /// For one that has no section which says where the work stands.
    pub fn opening_lines(&self) -> Option<String> {
        let roles = [Role::Goal, Role::State, Role::NextSteps];
        let says_little = roles.into_iter().all(|role| quote_role(&self.handoff, role).is_none());
        let document = self.handoff.main_document();
        (says_little && !self.handoff.is_draft() && document.outline.json.is_none())
            .then(|| sanitize_body(&truncate_lines(document.text.trim(), &self.handoff)))
            .filter(|it| !it.is_empty())
    }
}

fn quote_role(handoff: &Handoff, role: Role) -> Option<String> {
    let text = match handoff.json() {
        None => carry_over(handoff, role)?,
        Some(_) => {
            let all = handoff.items_with_role(role).collect::<Vec<_>>();
            let open = all.iter().filter(|point| !point.is_done());
            let marker = if all.len() > 1 { "- " } else { "" };
            let lines = open.map(|point| format!("{marker}{}", truncate(&point.to_quote(), 1000)));
            join_paragraphs([Some(lines.collect::<Vec<_>>().join("\n"))])?
        }
    };
    Some(sanitize_body(&truncate_lines(&text, handoff)))
}

fn truncate_lines(text: &str, source: &Handoff) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(MAX_LINES).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!(
            "{}\n\n… and {} in {}",
            sanitize_body(&shown.join("\n")),
            pluralize(rest.len(), "more line"),
            source.path()
        ),
        None => text.to_owned(),
    }
}

/// The next action that it names, else its first open step.
pub fn first_action(handoff: &Handoff) -> Option<String> {
    if handoff.next_action.is_some() || handoff.json().is_some() {
        return handoff.next_action.clone();
    }
    let named = handoff
        .section(Role::QuickStart)
        .and_then(|section| next_action::find(handoff.document(&section.body), &section.body.span));
    let first_open = || handoff.open_numbered_steps().find(|step| !none::is_none(&step.item.text));
    named
        .map(|action| join_wrapped_lines(handoff, action))
        .or_else(|| Some(first_open()?.entry.summary.clone()))
}

fn join_wrapped_lines(handoff: &Handoff, action: Spanned<String>) -> String {
    let after = &handoff.document(&action.location).text[action.location.span.end..];
    let starts_anew =
        regex!(r"^\s*(?:$|```|~~~|<!--|\||[-*+] |[0-9]+[.)] |\*\*[^*]+:\*\*)|^\s*#+\s*(?:$|[A-Z])");
    let wrapped = after.lines().skip(1).take_while(|line| !starts_anew.is_match(line));
    // In a code block, what follows a finished comment is a command.
    let is_open = !action.value.ends_with(['.', '!', '?']);
    let wrapped = wrapped
        .filter(|_| is_open)
        .map(|line| line.trim_start_matches(['#', '>', ' ', '\t']).trim_end());
    [action.value.as_str()].into_iter().chain(wrapped).collect::<Vec<_>>().join(" ")
}
