//! The handoff's own words.

use super::news::News;
use crate::{
    actions::prose::{carried, contained, joined},
    model::{Handoff, Role, Stated},
    reading::{next_action, points, steps},
    text::{
        markup::code,
        phrase::{counted, shortened, unwrapped},
        regex,
        word::contains_word,
    },
    workspace::Entry,
};

/// A longer section is cut here. The briefing says where the rest is.
const MAX_LINES: usize = 40;

/// In characters. It comes first, so a longer one would cost a budget the constraints.
const MAX_GOAL: usize = 2000;

pub struct Quoting<'a> {
    pub handoff: Entry<'a>,
    pub earlier: Option<Entry<'a>>,
}

impl Quoting<'_> {
    pub fn section(&self, role: Role) -> Option<String> {
        let from = |other: Entry| {
            Some(format!("(From {})\n\n{}", other.path().file_name(), said(&other, role)?))
        };
        let own = said(&self.handoff, role);
        match role {
            Role::Goal => {
                let goal = own.or_else(|| {
                    self.earlier.into_iter().chain(self.handoff.ancestors()).find_map(from)
                })?;
                Some(match goal.char_indices().nth(MAX_GOAL) {
                    Some(_) => format!(
                        "{}\n\nThe rest is in the handoff.",
                        contained(&shortened(&goal, MAX_GOAL))
                    ),
                    None => goal,
                })
            }
            Role::Blockers if !self.handoff.is_draft() => {
                joined([own, self.earlier.and_then(from)])
            }
            _ => own.or_else(|| from(self.earlier?)),
        }
    }

    pub fn next_action(&self, news: &News) -> Option<String> {
        let action = first_action(&self.handoff).or_else(|| first_action(&*self.earlier?))?;
        let mut done = news.course.iter().flat_map(|course| &course.done);
        let is_done = done.any(|done| {
            let line = unwrapped(&action);
            done.point.text.starts_with(&line)
                || done.made.iter().any(|(target, _)| line.contains(target.text()))
        });
        let is_done = is_done || news.closed.iter().any(|bead| bead.is_named_in(&action));
        let caution = match news.gone.iter().find(|it| contains_word(&action, it)) {
            _ if is_done => Some("Some or all of this looks done already.".to_owned()),
            gone => gone.map(|it| format!("{} has gone since this was written.", code(it))),
        };
        joined([Some(contained(&action)), caution])
    }

    /// For one that has no section which says where the work stands.
    pub fn beginning(&self) -> Option<String> {
        let roles = [Role::Goal, Role::State, Role::NextSteps];
        let says_little = roles.into_iter().all(|role| said(&self.handoff, role).is_none());
        let document = self.handoff.first();
        (says_little && !self.handoff.is_draft() && document.outline.json.is_none())
            .then(|| contained(&cut(document.text.trim(), &self.handoff)))
            .filter(|it| !it.is_empty())
    }
}

fn said(handoff: &Handoff, role: Role) -> Option<String> {
    let text = match handoff.json() {
        None => carried(handoff, role)?,
        Some(_) => {
            let all = points::with_role(handoff, role);
            let open = all.iter().filter(|point| !point.is_settled);
            let marker = if all.len() > 1 { "- " } else { "" };
            let lines =
                open.map(|point| format!("{marker}{}", shortened(&point.quotation(handoff), 1000)));
            joined([Some(lines.collect::<Vec<_>>().join("\n"))])?
        }
    };
    Some(contained(&cut(&text, handoff)))
}

fn cut(text: &str, source: &Handoff) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(MAX_LINES).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!(
            "{}\n\n… and {} in {}",
            contained(&shown.join("\n")),
            counted(rest.len(), "more line"),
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
    let first_open = || {
        let open = points::open_steps(handoff);
        steps::read(handoff)
            .into_iter()
            .find(|step| !step.is_done && open.iter().any(|it| step.place.contains(&it.place)))
    };
    named.map(|action| with_its_wrapped_lines(handoff, action)).or_else(|| Some(first_open()?.text))
}

fn with_its_wrapped_lines(handoff: &Handoff, action: Stated<String>) -> String {
    let after = &handoff.document(&action.place).text[action.place.span.end..];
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
