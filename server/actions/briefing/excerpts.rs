//! Quotes the sections of a handoff for the briefing.

use itertools::{Itertools, chain};

use crate::{
    actions::prose::{carry_over, join_paragraphs, sanitize_body},
    model::{Handoff, Role, Spanned},
    parse::{next_action, none},
    text::{
        phrase::{pluralize, truncate},
        regex,
    },
    workspace::Entry,
};

const MAX_SECTION_LINES: usize = 40;

/// The goal is quoted first, so a longer one could leave no `--budget` for the constraints.
const MAX_GOAL_CHARS: usize = 2000;

pub struct Excerpts<'a> {
    pub handoff: Entry<'a>,
    /// The handoff to quote for a section that `handoff` lacks.
    pub fallback: Option<Entry<'a>>,
}

impl Excerpts<'_> {
    pub fn goal(&self) -> Option<String> {
        let mut earlier = chain(self.fallback, self.handoff.ancestors());
        let inherited = || earlier.find_map(|other| quote_with_source(other, Role::Goal));
        let goal = quote(&self.handoff, Role::Goal).or_else(inherited)?;
        if goal.chars().count() <= MAX_GOAL_CHARS {
            return Some(goal);
        }
        Some(sanitize_body(&truncate(&goal, MAX_GOAL_CHARS)) + "\n\nSee the handoff for the rest.")
    }

    pub fn section(&self, role: Role) -> Option<String> {
        let own = quote(&self.handoff, role);
        let inherited = || quote_with_source(self.fallback?, role);
        // Two files that describe the same session may each list different blockers.
        if role == Role::Blockers && !self.handoff.is_draft() {
            return join_paragraphs([own, inherited()]);
        }
        own.or_else(inherited)
    }

    /// Returns the start of a handoff that has no section for its goal, state or next steps.
    pub fn opening_lines(&self) -> Option<String> {
        let (handoff, document) = (&self.handoff, self.handoff.main_document());
        let roles = [Role::Goal, Role::State, Role::NextSteps];
        let has_sections = roles.into_iter().any(|role| quote(handoff, role).is_some());
        if has_sections || handoff.is_draft() || document.outline.json.is_some() {
            return None;
        }
        let text = shorten(document.text.trim(), handoff);
        (!text.is_empty()).then_some(text)
    }
}

fn quote(handoff: &Handoff, role: Role) -> Option<String> {
    if handoff.json().is_none() {
        return Some(shorten(&carry_over(handoff, role)?, handoff));
    }
    let marker = if handoff.items_with_role(role).count() > 1 { "- " } else { "" };
    let open = handoff.items_with_role(role).filter(|item| !item.is_done());
    let text = open.map(|item| format!("{marker}{}", truncate(&item.to_quote(), 1000))).join("\n");
    (!text.is_empty()).then(|| shorten(&text, handoff))
}

fn quote_with_source(source: Entry, role: Role) -> Option<String> {
    Some(format!("(From {})\n\n{}", source.path().file_name(), quote(&source, role)?))
}

/// Sanitizes `text` and cuts it to `MAX_SECTION_LINES`, with a note on where the rest is.
fn shorten(text: &str, source: &Handoff) -> String {
    let omitted = text.lines().skip(MAX_SECTION_LINES).count();
    if omitted == 0 {
        return sanitize_body(text);
    }
    let shown = sanitize_body(&text.lines().take(MAX_SECTION_LINES).join("\n"));
    let more = pluralize(omitted, "more line");
    sanitize_body(&format!("{shown}\n\n… and {more} in {}", source.path()))
}

/// Returns the next action that the handoff states, or else its first open step.
pub fn first_action(handoff: &Handoff) -> Option<String> {
    if handoff.next_action.is_some() || handoff.json().is_some() {
        return handoff.next_action.clone();
    }
    if let Some(section) = handoff.section(Role::QuickStart)
        && let Some(action) = next_action::find(handoff.document(&section.body), &section.body.span)
    {
        return Some(join_wrapped_lines(handoff, action));
    }
    let step = handoff.open_numbered_steps().find(|step| !none::is_none(&step.item.text))?;
    Some(step.entry.summary.clone())
}

/// Appends the following lines to `action`, if its sentence continues on them.
fn join_wrapped_lines(handoff: &Handoff, action: Spanned<String>) -> String {
    // Stop at the end of a sentence. If `action` is a comment in a code block, a command follows.
    if action.value.ends_with(['.', '!', '?']) {
        return action.value;
    }
    let after = &handoff.document(&action.location).text[action.location.span.end..];
    let block_start =
        regex!(r"^\s*(?:$|```|~~~|<!--|\||[-*+] |[0-9]+[.)] |\*\*[^*]+:\*\*)|^\s*#+\s*(?:$|[A-Z])");
    let wrapped = after.lines().skip(1).take_while(|line| !block_start.is_match(line));
    let wrapped = wrapped.map(|line| line.trim_start_matches(['#', '>', ' ', '\t']).trim_end());
    chain([action.value.as_str()], wrapped).join(" ")
}
