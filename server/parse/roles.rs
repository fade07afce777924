//! Normalizes section titles, and guesses a section's role where no template describes it.

use itertools::Itertools;

use crate::{model::Role, text::regex};

/// The phrases that suggest each role. If a title matches several roles, the first is used.
#[rustfmt::skip]
const ROLE_PHRASES: &[(Role, &[&str])] = &[
    (Role::StaleReferences, &["stale references", "stale refs"]),
    (Role::QuickStart, &["quick start", "quickstart"]),
    (Role::NextSteps, &[
        "next step", "next steps", "next action", "next actions", "do next", "whats next",
        "up next", "todo", "to do", "remaining", "action items", "where were going", "not done",
        "not completed", "roadmap", "дальше", "следующий", "следующие", "осталось", "다음",
        "下一步",
    ]),
    (Role::History, &[
        "tried", "history", "changelog", "log", "timeline", "since last", "previous",
        "this session", "last session", "accomplished", "completed", "done", "what changed",
        "recent changes", "failed", "didnt work", "did not work", "dead ends", "attempts",
        "session closed", "сделано", "пробовал", "реализовано", "완료",
    ]),
    (Role::Goal, &[
        "goal", "goals", "objective", "objectives", "purpose", "mission", "цель", "목표", "目标",
    ]),
    (Role::Constraints, &[
        "constraints", "invariants", "guardrails", "ground rules", "hard rules", "do not", "donts",
        "non negotiables", "ограничения", "제약",
    ]),
    (Role::Preferences, &[
        "preferences", "user feedback", "user instructions", "user corrections",
    ]),
    (Role::State, &[
        "state", "status", "where we are", "executive summary", "현재", "상태", "где мы",
        "состояние",
    ]),
    (Role::Decisions, &["decision", "decisions", "решения", "결정"]),
    (Role::Blockers, &["blocker", "blockers", "risk", "risks"]),
    (Role::Questions, &["questions"]),
    (Role::Files, &["files"]),
    (Role::Context, &["gotchas", "learnings", "pitfalls", "caveats", "important context"]),
];

/// Normalizes a title for comparison: removes numbering, emoji, apostrophes and a leading "the",
/// converts to lowercase, and spells out `&`.
pub fn title_key(title: &str) -> String {
    let numbering = regex!(r"^[^a-z0-9]*?(?:[0-9]+(?:\.[0-9]+)*|(?:[ivx]+|[a-z])[.)] )");
    let lower = title.to_lowercase().replace(['\'', '’', '‘', 'ʼ'], "").replace('&', " and ");
    let start = numbering.find(&lower).map_or(0, |number| number.end());
    let (number, rest) = lower.split_at(start);
    // Digits are not a section number in "2FA", or when they follow a word in a non-Latin script.
    let is_text = number.contains(|c: char| !c.is_ascii() && c.is_alphabetic())
        || !number.ends_with(' ') && rest.starts_with(|c: char| c.is_ascii_alphabetic());
    let words = if is_text { &lower } else { rest }.split(|c: char| !c.is_alphanumeric());
    let key = words.filter(|word| !word.is_empty() && *word != "ℹ").join(" ");
    key.strip_prefix("the ").unwrap_or(&key).to_owned()
}

/// Returns the likely role of a title that [`title_key`] has normalized.
pub fn guess(key: &str) -> Role {
    match key {
        "next" => return Role::NextSteps,
        "task" | "tasks" | "task s" => return Role::Goal,
        "context" => return Role::Context,
        "rules" => return Role::Constraints,
        _ if is_prohibition(key) => return Role::Constraints,
        _ => {}
    }
    let padded = format!(" {key} ");
    let is_in_title = |phrase: &&str| padded.contains(&format!(" {phrase} "));
    let found = ROLE_PHRASES.iter().find(|(_, phrases)| phrases.iter().any(is_in_title));
    found.map_or(Role::Other, |(role, _)| *role)
}

/// Returns whether a heading or a lead-in forbids what follows it, or puts that out of scope.
pub fn is_prohibition(title: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?:(?:important|critical|warning|please|and|but|strictly)\ )*
            (?: do\ not|donts?|do\ nots|never|avoid|must\ not|should\ not|forbidden|prohibited|off\ limits )\b
          | \b(?: not\ to\ (?:do|touch|change|try)|to\ (?:avoid|never\ do|not\ do)|(?:anti|non)\ ?(?:goals?|patterns?)
                | out\ of\ scope|not\ in\ scope|(?:wont|will\ not)\ do|not\ doing|not\ allowed
                | under\ no\ circumstances|on\ no\ account )\b
          # The title ends with a negation, and each item completes the sentence.
          | \b(?: (?:must|should|shall|may|do)\ not|mustnt|shouldnt|dont|never|not\ to|avoid|refrain\ from )
            (?:\ ever)?(?:\ (?:do|touch|change|modify|try|run|use|be\ (?:done|touched|changed|run)))?
            (?:\ (?:any\ of\ )?(?:the\ following|these|this)(?:\ things)?)?(?:\ yet)?$
          | ^not\ (?:for\ )?(?:now|this\ session)$
          | ^(?:не\ делать|чего\ не\ делать|нельзя|запрещено|nicht\ tun|no\ hacer|à\ ne\ pas\ faire|não\ fazer)
          | 禁止|不要|やってはいけない|하지\ 말|금지"
    );
    let key = title_key(title);
    if key.is_empty() {
        return title.contains(['🚫', '⛔', '❌', '🛑']);
    }
    // "Do not forget" and "do not skip" introduce things that must be done.
    pattern.is_match(&key) && !regex!(r"^(?:do not|dont|never) (?:forget|skip)\b").is_match(&key)
}
