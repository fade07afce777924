//! Finds the decisions, constraints, preferences and questions that later handoffs have dropped.

use itertools::chain;

use super::changes::bullet_list;
use crate::{
    actions::predecessors::{self, Predecessor},
    model::{Handoff, Item, Role},
    parse::{none, noted},
    text::{
        keywords::{Keywords, extract_set},
        phrase::{truncate, truncate_lines},
        regex,
    },
    workspace::Entry,
};

/// The kinds of item to look for, starting with those that tend to stay valid the longest.
const KINDS: [(Role, &str); 4] = [
    (Role::Constraints, "Constraint"),
    (Role::Preferences, "Preference"),
    (Role::Questions, "Question"),
    (Role::Decisions, "Decision"),
];

const MAX_SHOWN: usize = 15;

pub struct ForgottenItem {
    pub kind: &'static str,
    pub text: String,
    source: String,
}

/// Returns the open items in `earlier`, which is ordered newest first, that no later text mentions.
/// Any mention is assumed to either keep or resolve the item.
pub fn find(handoff: &Handoff, earlier: &[Predecessor]) -> Vec<ForgottenItem> {
    find_kinds(handoff, earlier, &KINDS)
}

fn find_kinds(
    handoff: &Handoff,
    earlier: &[Predecessor],
    kinds: &[(Role, &'static str)],
) -> Vec<ForgottenItem> {
    if earlier.is_empty() {
        return Vec::new();
    }
    let mut later = collect_passages(handoff);
    let mut forgotten = Vec::new();
    for predecessor in earlier {
        let old = predecessor.handoff();
        for &(role, kind) in kinds {
            for item in old.items_with_role(role) {
                if is_open(old, item, role) && !is_restated(&item.text, role, &later) {
                    let source = predecessor.name();
                    forgotten.push(ForgottenItem { kind, text: item.to_quote(), source });
                }
            }
        }
        later.extend(collect_passages(old));
    }
    forgotten
}

/// Lists the rules that the handoff's ancestors set and that nobody has lifted. Their questions
/// are left to `diff`, because most of those concern work that has ended.
pub(super) fn render_rules(handoff: Entry) -> Option<String> {
    let mut items = find_in_ancestors(handoff, &KINDS[..2], handoff.is_draft());
    // Many of a user's remarks apply to one session only.
    let lasting = regex!(r"(?i-u)\b(?:prefers?|always|never|must|do not|don't|no|only)\b");
    items.retain(|item| {
        item.kind == KINDS[0].1 || lasting.is_match(&item.text) || noted::is_note(&item.text)
    });
    let list = render_list(&items, |item| format!("{}: ", item.kind))?;
    Some(format!("No later handoff repeats or lifts these rules.\n\n{list}"))
}

/// Lists what the handoff's ancestors said in the sections with this role, and it does not repeat.
/// `quotes_parent` says that the briefing shows the parent's section in place of the handoff's.
pub(super) fn render_earlier(handoff: Entry, role: Role, quotes_parent: bool) -> Option<String> {
    let mut items = find_in_ancestors(handoff, &[(role, "")], quotes_parent);
    // A chain's "What We Tried" also lists what worked, and that is in the code by now.
    let failure = regex!(
        r"(?i-u)\b(?:fail\w*|slower|worse|broke|hangs?|crash\w*|reverted|abandoned|rejected|dead end|no effect|did(?: not|n't)|does(?: not|n't))\b"
    );
    if role == Role::FailedAttempts && handoff.chain.is_some() {
        items.retain(|item| failure.is_match(&item.text) || noted::is_note(&item.text));
    }
    Some(format!("In earlier handoffs:\n\n{}", render_list(&items, |_| String::new())?))
}

/// Only ancestors are read. An older version of the same file is often about other work.
fn find_in_ancestors(
    handoff: Entry,
    kinds: &[(Role, &'static str)],
    skips_parent: bool,
) -> Vec<ForgottenItem> {
    let earlier = predecessors::find_ancestors(handoff);
    // A draft has not dropped any items yet, so report the items that its parent dropped.
    match earlier.split_first() {
        Some((parent, rest)) if skips_parent => find_kinds(parent.handoff(), rest, kinds),
        _ => find_kinds(&handoff, &earlier, kinds),
    }
}

fn render_list(
    items: &[ForgottenItem],
    prefix: impl Fn(&ForgottenItem) -> String,
) -> Option<String> {
    let lines = items
        .iter()
        .map(|item| format!("{}{} ({})", prefix(item), truncate(&item.text, 300), item.source));
    bullet_list("", truncate_lines(lines, MAX_SHOWN))
}

/// Returns false for an item that is done or answered, is a quoted remark, or introduces a list.
fn is_open(handoff: &Handoff, item: &Item, role: Role) -> bool {
    let line = handoff.document(&item.location).line_at(item.location.span.start);
    // A preference is often a quotation of the user.
    let is_remark = line.trim_start().starts_with('>') && role != Role::Preferences;
    let is_closed = item.is_done() || (role == Role::Questions && is_answered(&item.text));
    !is_closed && !is_remark && !item.text.ends_with(':')
}

fn is_answered(question: &str) -> bool {
    regex!(r"(?i)^\W*(?:resolved|answered|closed)\b|[—(:*-] ?(?:resolved|answered)\b")
        .is_match(question)
        || none::starts_with_none(question)
}

/// An item or a heading of a later handoff.
struct Passage {
    words: Keywords,
    /// Whether the passage sets, keeps or lifts a rule.
    is_directive: bool,
}

fn collect_passages(handoff: &Handoff) -> Vec<Passage> {
    let directive = regex!(
        r"(?i-u)\b(?:no|not|never|only|must|always|may|allow\w*|lift\w*|drop\w*|prefer\w*)\b|n't"
    );
    let mut passages = Vec::new();
    for section in &handoff.sections {
        let has_rules =
            matches!(section.role, Role::Constraints | Role::Preferences | Role::Decisions);
        for text in handoff.items_in(section).map(|item| &item.text).chain([&section.title]) {
            let is_directive = has_rules || directive.is_match(text);
            passages.push(Passage { words: extract_set(text), is_directive });
        }
    }
    passages
}

/// Returns whether a later passage shares half the keywords of `text`, or of its first sentence.
fn is_restated(text: &str, role: Role, later: &[Passage]) -> bool {
    // Notes on one subject share most of their words, and differ in the one that matters.
    if let (note, Some(_)) = noted::split_date(text) {
        return later.iter().any(|passage| extract_set(note).is_subset(&passage.words));
    }
    let first_sentence = regex!(r"[.?!:]\W*\s| [—–] |,? (?:since|because) ").split(text).next();
    let lead = first_sentence.map(extract_set).filter(|words| words.len() > 2);
    chain([extract_set(text)], lead).any(|words| {
        let needed = words.len().div_ceil(2).max(words.len().min(2));
        // "We added mocks" shares the key word of "No mocks", but does not repeat that rule. A
        // short rule is therefore compared only with passages that give or withdraw a rule.
        let is_short_rule =
            words.len() <= 4 && matches!(role, Role::Constraints | Role::Preferences);
        let mut relevant = later.iter().filter(|passage| passage.is_directive || !is_short_rule);
        relevant.any(|passage| words.intersection(&passage.words).count() >= needed)
    })
}
