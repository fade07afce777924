//! Quotes the sections of a handoff for the briefing.

use itertools::{Itertools, chain};

use super::{changes::bullet_list, forgotten};
use crate::{
    actions::prose::{join_paragraphs, quote_sections, sanitize_body},
    model::{Handoff, Item, Role, Section},
    parse::{labels::LABEL_LEVEL, none, noted, verification},
    text::{
        markdown::BlockKind,
        markup::{escape, fenced_lines, starts_list_item},
        phrase::{join_truncated, pluralize, truncate},
        regex,
    },
    workspace::Entry,
};

const MAX_SECTION_LINES: usize = 40;

/// The goal is quoted first, so a longer one could leave no `--budget` for the constraints.
const MAX_GOAL_CHARS: usize = 2000;

const MAX_RULE_CHARS: usize = 400;
const MAX_OTHER_TITLES: usize = 12;

/// The roles of the sections that the briefing quotes in full.
const QUOTED_ROLES: &[Role] = &[
    Role::Goal,
    Role::Constraints,
    Role::Preferences,
    Role::NextSteps,
    Role::FailedAttempts,
    Role::Rejected,
    Role::State,
    Role::Decisions,
    Role::Blockers,
    Role::Questions,
    Role::Context,
];

/// The roles of the sections to which each session adds, so that their newest items come last.
const GROWING_ROLES: &[Role] = &[
    Role::Constraints,
    Role::Preferences,
    Role::FailedAttempts,
    Role::Decisions,
    Role::Questions,
    Role::Context,
];

pub struct Excerpts<'a> {
    pub handoff: Entry<'a>,
    /// The handoff to quote for a section that `handoff` lacks.
    pub fallback: Option<Entry<'a>>,
}

impl Excerpts<'_> {
    pub fn goal(&self) -> Option<String> {
        let mut earlier = chain(self.fallback, self.handoff.ancestors());
        let inherited = || earlier.find_map(|other| quote_with_source(other, Role::Goal));
        let stated = quote(&self.handoff, Role::Goal);
        // In a template's handoff, a missing goal is reported by `check` and is not made up for.
        let described = || {
            let parts =
                self.handoff.describe_work().into_iter().map(|part| Some(sanitize_body(&part)));
            join_paragraphs(parts).filter(|_| self.handoff.template.sections.is_empty())
        };
        let goal = stated.or_else(inherited).or_else(described).map(|text| text.trim().to_owned());
        let subject = self.handoff.subject().filter(|it| {
            goal.as_ref().is_none_or(|goal| !goal.contains(it) && !it.ends_with(goal.as_str()))
        });
        let goal = join_paragraphs([subject.map(|it| sanitize_body(&it)), goal])?;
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
        own.or_else(|| join_paragraphs([inherited(), quote_early_notes(&self.handoff, role)]))
    }

    /// Quotes a section, and then what the earlier handoffs said there and this one leaves out.
    pub fn with_earlier(&self, role: Role) -> Option<String> {
        let own = self.section(role).filter(|text| !none::is_none(text));
        let quotes_parent = self.fallback.is_some() && quote(&self.handoff, role).is_none();
        join_paragraphs([own, forgotten::render_earlier(self.handoff, role, quotes_parent)])
    }

    /// Quotes the constraints, and then the rules in sections that the briefing does not quote.
    pub fn constraints(&self) -> Option<String> {
        let handoff = self.handoff.handoff();
        let rule = regex!(
            r"(?i)^[[:^word:]]*(?:(?:important|warning|critical|caution|note|please)[[:^word:]]+)?(?:do not|don['’]t|never|(?:you )?must not)[*_]* "
        );
        let is_quoted = |item: &Item| {
            let mut around = handoff.all_sections();
            around.any(|it| QUOTED_ROLES.contains(&it.role) && it.body.contains(&item.location))
        };
        let rules = handoff.items().iter().filter(|item| {
            handoff.binding_items.contains(&item.location)
                || rule.is_match(&item.text)
                    && !item.is_done()
                    && !handoff.is_in_old_entry(&item.location)
                    && !is_quoted(item)
        });
        let rules = rules.map(|item| {
            let text = handoff.document(&item.location).redact_secrets(&item.text);
            format!("- {}", truncate(&text, MAX_RULE_CHARS))
        });
        let rules = Some(rules.unique().join("\n")).filter(|text| !text.is_empty());
        join_paragraphs([
            self.section(Role::Constraints),
            rules.map(|text| shorten(&text, handoff)),
        ])
    }

    /// Lists the titles of the sections whose purpose is unknown, since they are not quoted.
    pub fn other_titles(&self) -> Option<String> {
        let handoff = self.handoff.handoff();
        if handoff.json().is_some() || self.opening_lines().is_some() {
            return None;
        }
        let has_own_text = |section: &Section| {
            let blocks = handoff.document(&section.body).outline.blocks_in(&section.body.span);
            blocks.first().is_some_and(|block| block.kind != BlockKind::Heading)
        };
        let others = handoff.find_sections(|it| {
            it.role == Role::Other
                && it.spec.is_none()
                && it.level != LABEL_LEVEL
                && has_own_text(it)
                && !handoff.is_in_old_entry(&it.heading)
        });
        let titles = others
            .iter()
            .map(|it| format!("\"{}\"", escape(&truncate(&it.title, 60))))
            .unique()
            .collect_vec();
        (!titles.is_empty()).then(|| {
            format!("Not quoted here: {}.", join_truncated(titles.iter(), MAX_OTHER_TITLES))
        })
    }

    /// Quotes the sections that say how to run and check the work, if they contain commands.
    pub fn commands(&self) -> Option<String> {
        let handoff = self.fallback.filter(|_| self.handoff.is_draft()).unwrap_or(self.handoff);
        let sections = handoff.current_sections(Role::Verification).into_iter().map(|section| {
            quote_sections([section], &handoff)
                .filter(|it| it.contains('`') || it.lines().count() == 1)
        });
        let quick_start = verification::quick_start_commands(&handoff);
        let quick_start = (!quick_start.is_empty()).then(|| fenced_lines(quick_start));
        let outcomes = verification::last_outcomes(&self.handoff).into_iter();
        let outcomes = outcomes.map(|(command, outcome)| format!("{command}: {outcome}"));
        let outcomes =
            bullet_list("Commands that were run, each with its last outcome:\n\n", outcomes);
        let text = join_paragraphs(sections.chain([quick_start, outcomes]))
            .filter(|_| handoff.json().is_none())?;
        Some(shorten(&text, &handoff))
    }

    /// Returns the start of a handoff that has no section for its goal, state or next steps.
    pub fn opening_lines(&self) -> Option<String> {
        let (handoff, document) = (&self.handoff, self.handoff.main_document());
        let roles = [Role::Goal, Role::State, Role::NextSteps];
        let has_sections = roles.into_iter().any(|role| quote(handoff, role).is_some());
        if has_sections
            || !handoff.steps().is_empty()
            || handoff.is_draft()
            || document.outline.json.is_some()
        {
            return None;
        }
        let text = shorten(document.text.trim(), handoff);
        (!text.is_empty()).then_some(text)
    }
}

fn quote(handoff: &Handoff, role: Role) -> Option<String> {
    if handoff.json().is_none() {
        let text = quote_sections(handoff.current_sections(role), handoff)?;
        if GROWING_ROLES.contains(&role) {
            return Some(shorten_in_middle(&text, handoff));
        }
        return Some(shorten(
            &if role == Role::State { put_latest_note_first(&text) } else { text },
            handoff,
        ));
    }
    let is_list = handoff.items_with_role(role).count() > 1 || GROWING_ROLES.contains(&role);
    let marker = if is_list { "- " } else { "" };
    let open = handoff
        .items_with_role(role)
        .filter(|item| !item.is_done() && !handoff.binding_items.contains(&item.location));
    let text = open.map(|item| format!("{marker}{}", truncate(&item.to_quote(), 1000))).join("\n");
    (!text.is_empty()).then(|| shorten(&text, handoff))
}

/// Quotes the notes that were added to sections whose prompt is still unanswered.
fn quote_early_notes(handoff: &Handoff, role: Role) -> Option<String> {
    let notes = handoff.items_with_role(role).filter(|item| noted::is_note(&item.text));
    bullet_list("", notes.map(Item::to_quote))
}

/// Reverses the order of the timed notes that were appended to a state, each replacing the last.
fn put_latest_note_first(state: &str) -> String {
    let stamps =
        regex!(r"(?m)^\*\*20[0-9-]{8} [0-9:]{5}[ a-z()]*:\*\*").find_iter(state).collect_vec();
    if stamps.is_empty() || !stamps.is_sorted_by_key(|stamp| &stamp.as_str()[..18]) {
        return state.to_owned();
    }
    let bounds = chain!([0], stamps.iter().map(|stamp| stamp.start()), [state.len()]);
    let notes = bounds
        .tuple_windows()
        .map(|(start, end)| state[start..end].trim())
        .filter(|it| !it.is_empty());
    let mut notes = notes.collect_vec().into_iter().rev();
    let latest = notes.next().unwrap_or_default();
    if notes.len() == 0 {
        latest.to_owned()
    } else {
        format!("{latest}\n\nBefore that, newest first:\n\n{}", notes.join("\n\n"))
    }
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

/// Works like `shorten`, but keeps the list items that end the text.
fn shorten_in_middle(text: &str, source: &Handoff) -> String {
    let lines = text.lines().collect_vec();
    let is_item = |at: &usize| starts_list_item(lines[*at]);
    let mut last_lines = lines.len().saturating_sub(MAX_SECTION_LINES / 2)..lines.len();
    let Some(tail) = last_lines.find(is_item).filter(|at| *at > MAX_SECTION_LINES) else {
        return if lines.len() > MAX_SECTION_LINES * 3 / 2 {
            shorten(text, source)
        } else {
            sanitize_body(text)
        };
    };
    format!(
        "{}\n\n{}",
        shorten(&lines[..tail].join("\n"), source),
        sanitize_body(&lines[tail..].join("\n"))
    )
}
