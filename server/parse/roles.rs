//! Guesses what a section is for from its title, where no template says.

use super::prohibitions::is_prohibition;
use crate::model::Role;

/// The first role with a phrase in the title wins.
const ROLE_PHRASES: &[(Role, &[&str])] = &[
    (Role::StaleReferences, &["stale references", "stale refs"]),
    (Role::QuickStart, &["quick start", "quickstart"]),
    (
        Role::NextSteps,
        &[
            "next step",
            "next steps",
            "next action",
            "next actions",
            "do next",
            "whats next",
            "up next",
            "todo",
            "to do",
            "remaining",
            "action items",
            "where were going",
            "not done",
            "not completed",
            "roadmap",
            "дальше",
            "следующий",
            "следующие",
            "осталось",
            "다음",
            "下一步",
        ],
    ),
    (
        Role::History,
        &[
            "tried",
            "history",
            "changelog",
            "log",
            "timeline",
            "since last",
            "previous",
            "this session",
            "last session",
            "accomplished",
            "completed",
            "done",
            "what changed",
            "recent changes",
            "failed",
            "didnt work",
            "did not work",
            "dead ends",
            "attempts",
            "session closed",
            "сделано",
            "пробовал",
            "реализовано",
            "완료",
        ],
    ),
    (
        Role::Goal,
        &["goal", "goals", "objective", "objectives", "purpose", "mission", "цель", "목표", "目标"],
    ),
    (
        Role::Constraints,
        &[
            "constraints",
            "invariants",
            "guardrails",
            "ground rules",
            "hard rules",
            "do not",
            "donts",
            "non negotiables",
            "ограничения",
            "제약",
        ],
    ),
    (Role::Preferences, &["preferences", "user feedback", "user instructions", "user corrections"]),
    (
        Role::State,
        &[
            "state",
            "status",
            "where we are",
            "executive summary",
            "현재",
            "상태",
            "где мы",
            "состояние",
        ],
    ),
    (Role::Decisions, &["decision", "decisions", "решения", "결정"]),
    (Role::Blockers, &["blocker", "blockers", "risk", "risks"]),
    (Role::Questions, &["questions"]),
    (Role::Files, &["files"]),
    (Role::Context, &["gotchas", "learnings", "pitfalls", "caveats", "important context"]),
];

/// `key` is a title as [`super::sections::key`] gives it.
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
    let has = |phrase: &&str| padded.contains(&format!(" {phrase} "));
    ROLE_PHRASES
        .iter()
        .find(|(_, phrases)| phrases.iter().any(has))
        .map_or(Role::Other, |(role, _)| *role)
}
