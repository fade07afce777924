//! Builds a valid execution handoff.

use serde_json::{Value, json};

pub const PATH: &str = "handoff/execution-handoff.json";

/// Returns a plan in which step 1 is done, step 2 depends on step 1, and step 3 is independent.
pub fn complete() -> Value {
    let step = |id: u32, title: &str, after: &[u32]| json!({"step_id": id, "title": title, "goal": "", "depends_on": after, "files": [], "notes": ""});
    json!({
        "handoff_metadata": {
            "created_at": "2026-01-05T10:00:00Z",
            "branch": "main",
            "uncommitted_changes": [],
            "last_commit": "",
        },
        "objective": "Make reads fast.",
        "summary": "The cache is half built.",
        "current_state": {"done": ["Measure"], "partial": [], "not_started": ["Build", "Document"]},
        "modified_files": [],
        "architecture_decisions": [{"decision": "One process", "reason": "It is simple", "must_preserve": true}],
        "important_context": [],
        "similar_bugs_or_earlier_fixes": [],
        "ordered_execution_plan": [step(1, "Measure", &[]), step(2, "Build", &[1]), step(3, "Document", &[])],
        "risks": [],
        "progress_log": [{"status": "done", "item": "Measure", "notes": ""}],
        "next_session_rules": ["Test after each step"],
        "starter_prompt": "Build the cache.",
    })
}
