//! The decisions, constraints, preferences and questions that fade along a chain.

use super::keywords::{Keywords, extract_keywords};
use crate::{
    actions::predecessors::{self, Predecessor},
    model::{Handoff, Role},
    text::{
        phrase::{overflow_label, truncate},
        regex,
    },
    workspace::Entry,
};

/// Those that hold the longest first.
const KINDS: [(Role, &str); 4] = [
    (Role::Constraints, "Constraint"),
    (Role::Preferences, "Preference"),
    (Role::Questions, "Question"),
    (Role::Decisions, "Decision"),
];

const MAX_PER_KIND: usize = 6;

pub struct ForgottenItem {
    pub kind: &'static str,
    pub text: String,
    pub source: String,
}

/// What `earlier`, the nearest first, held and no later text keeps or closes. To speak of a thing
/// at all is to do one or the other.
pub fn find(handoff: &Handoff, earlier: &[Predecessor]) -> Vec<ForgottenItem> {
    let (mut later, mut forgotten) = (collect_passages(handoff), Vec::new());
    for one in earlier {
        for (role, kind) in KINDS {
            for point in one.handoff().items_with_role(role) {
                let line =
                    one.handoff().document(&point.location).line_at(point.location.span.start);
                let is_aside = line.trim_start().starts_with('>') && role != Role::Preferences;
                let is_closed =
                    point.is_done() || role == Role::Questions && is_answered(&point.text);
                if !is_closed
                    && !is_aside
                    && !point.text.ends_with(':')
                    && !is_restated(&point.text, role, &later)
                {
                    forgotten.push(ForgottenItem {
                        kind,
                        text: point.to_quote(),
                        source: one.name(),
                    });
                }
            }
        }
        later.extend(collect_passages(one.handoff()));
    }
    forgotten
}

pub(super) fn render(handoff: Entry) -> Option<String> {
    // A draft has not forgotten anything yet, and its parent is quoted for it.
    let earlier = predecessors::find(handoff);
    let (newest, earlier) = match earlier.split_first() {
        Some((parent, rest)) if handoff.is_draft() => (parent.handoff(), rest),
        _ => (handoff.handoff(), &earlier[..]),
    };
    let mut all = find(newest, earlier);
    // Much of what a user said was about that day alone.
    let lasts =
        regex!(r"(?i-u)\b(?:prefers?|always|never|must|do not|don't|wants|requires?|explicitly)\b");
    all.sort_by_key(|it| !lasts.is_match(&it.text));
    let lines = KINDS.into_iter().flat_map(|(_, kind)| {
        let own: Vec<_> = all.iter().filter(|it| it.kind == kind).collect();
        let rest = overflow_label(own.len(), MAX_PER_KIND)
            .map(|it| format!("- {kind}s: {it}, in earlier handoffs"));
        let line =
            |it: &ForgottenItem| format!("- {kind}: {} ({})", truncate(&it.text, 300), it.source);
        own.into_iter().take(MAX_PER_KIND).map(line).chain(rest).collect::<Vec<_>>()
    });
    let lines: Vec<_> = lines.collect();
    (!all.is_empty())
        .then(|| format!("No later handoff keeps or closes these.\n\n{}", lines.join("\n")))
}

fn is_answered(question: &str) -> bool {
    regex!(r"(?i)^\W*(?:none|resolved|answered|closed)\b|[—(:*-] ?(?:resolved|answered)\b")
        .is_match(question)
}

struct Passage {
    words: Keywords,
    /// Whether it sets, keeps or lifts a rule.
    is_directive: bool,
}

fn collect_passages(handoff: &Handoff) -> Vec<Passage> {
    let rules = regex!(
        r"(?i-u)\b(?:no|not|never|only|must|always|may|allow\w*|lift\w*|drop\w*|prefer\w*)\b|n't"
    );
    let mut passages = Vec::new();
    for section in &handoff.sections {
        let has_rules =
            matches!(section.role, Role::Constraints | Role::Preferences | Role::Decisions);
        for text in handoff.items_in(section).map(|item| &item.text).chain([&section.title]) {
            passages.push(Passage {
                words: extract_keywords(text),
                is_directive: has_rules || rules.is_match(text),
            });
        }
    }
    passages
}

/// A long item is often restated by its first sentence alone. The few words of a short rule turn up
/// in any sentence on its subject, even one that breaks it.
fn is_restated(text: &str, role: Role, later: &[Passage]) -> bool {
    let lead = regex!(r"[.?!:]\W*\s| [—–] |,? (?:since|because) ")
        .split(text)
        .next()
        .map(extract_keywords)
        .filter(|it| it.len() > 2);
    [extract_keywords(text)].into_iter().chain(lead).any(|words| {
        let needed = words.len().div_ceil(2).max(words.len().min(2));
        let is_short_rule =
            words.len() <= 4 && matches!(role, Role::Constraints | Role::Preferences);
        let mut telling = later.iter().filter(|it| it.is_directive || !is_short_rule);
        telling.any(|it| words.intersection(&it.words).count() >= needed)
    })
}
