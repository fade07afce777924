//! The reports and the dry run of every action, for each format.

use serde_json::json;

use crate::{
    fixtures::{
        CLAIM, prepare, with_files, {self},
    },
    link::Link,
    phase::STATE,
    sandbox::Sandbox,
    stream,
    transcript::{Transcript, assert_commands},
};

/// Records the commands that only read, and then what `--fix` changes.
fn assert_reports(format: &str, repo: &Sandbox) {
    let mut transcript = Transcript::default();
    transcript.run_all(
        repo,
        &[
            "check",
            "check --output-format json",
            "check --all --output-format concise",
            "list",
            "list --all --json",
            "brief",
            "brief --json",
            "brief --budget 600",
            "diff",
            "check --fix --output-format concise",
        ],
    );
    transcript.heading("What the fixes changed");
    transcript.record(repo, &repo.git(&["diff", "--unified=1"]));
    transcript.assert_snapshot(&format!("{format}_reports"));
}

/// Records every action without flags, whether or not the format supports it, and then `lines`.
fn assert_actions(format: &str, repo: &Sandbox, lines: &[&str]) {
    let before = repo.files();
    let mut transcript = Transcript::default();
    let common = [
        "generate Eviction",
        "take-over",
        "take-over --json",
        "advance",
        "advance --json",
        "close",
        "archive",
        "split",
        "branch",
        "migrate",
    ];
    for line in common.iter().chain(lines) {
        transcript.run(repo, &format!("{line} --dry-run"));
    }
    assert_eq!(repo.files(), before, "a dry run changed a file");
    transcript.assert_snapshot(&format!("{format}_actions"));
}

/// Records which flags the format refuses. Only the errors are kept, since they are the subject.
fn assert_flags(format: &str, repo: &Sandbox) {
    let mut transcript = Transcript::default();
    for line in [
        "generate Eviction --tag cache",
        "generate Eviction --status BLOCKED",
        "generate Eviction --parent src/store.rs",
        "generate Eviction --by ada",
        "take-over --by ada",
        "take-over --project app",
        "advance --step 2",
        "advance --status unheard-of",
        "advance --note Halfway",
        "advance --error Timeout",
        "advance --command 'make => passed'",
        "advance --title Eviction",
        "advance --by ada",
        "advance --answer unheard=of",
        "advance --step 99 --note Halfway --title Eviction --json",
    ] {
        transcript.run_for_error(repo, &format!("{line} --dry-run"));
    }
    transcript.assert_snapshot(&format!("{format}_flags"));
}

/// Declares the three tests of a format, with the action lines that are particular to it.
macro_rules! format_tests {
    ($module:ident, $format:ident, $lines:expr) => {
        mod $module {
            use super::*;

            #[test]
            fn reports() {
                assert_reports(stringify!($format), &fixtures::$format());
            }

            #[test]
            fn actions() {
                assert_actions(stringify!($format), &fixtures::$format(), &$lines);
            }

            #[test]
            fn flags() {
                assert_flags(stringify!($format), &fixtures::$format());
            }
        }
    };
}

format_tests!(
    chain_format,
    chain,
    [
        "generate Eviction --tag cache --status BLOCKED",
        "advance --title Eviction --status COMPLETED",
        "close --no-commit",
        "close --json",
        "archive --tag cache --json",
        "archive --tag absent",
    ]
);
format_tests!(
    execution_format,
    execution,
    [
        "take-over --answer old=verify",
        "take-over --answer old=proceed --json",
        "advance --step 3 --status partial --note Halfway",
        "advance --step 1 --status pending",
        "advance --step 9",
    ]
);
format_tests!(
    phase_format,
    phase,
    ["branch 'Faster sync' --purpose 'Halve the time'", "branch trunk --switch"]
);
format_tests!(plain_format, plain, ["generate Eviction --parent HANDOFF.md"]);
format_tests!(
    stream_format,
    stream,
    [
        "take-over --by ada",
        "take-over docs/handoffs/b.md",
        "advance --step 3 --note Halfway --error Timeout --command 'make => passed'",
        "advance --status paused",
        "advance --status done",
        "advance --status superseded --title Eviction",
    ]
);
format_tests!(team_format, team, ["advance --title Eviction"]);
format_tests!(wai_format, wai, ["generate --by ada", "generate --project other"]);

#[test]
fn generate_in_a_new_repository() {
    let repo = with_files(&[]);
    repo.write("src/evict.rs", "pub fn evict_oldest() {}\n");
    let mut transcript = Transcript::default();
    transcript.run_all(&repo, &["check", "list", "brief", "take-over", "advance --json"]);
    for format in ["chain", "stream", "execution", "wai", "phase", "team", "plain"] {
        transcript.run(&repo, &format!("generate Eviction --format {format} --dry-run"));
    }
    transcript.run(&repo, "generate --format wai --answer project=app --dry-run");
    transcript.assert_snapshot("generate_new");
}

#[test]
fn generate_from_prose() {
    let mut transcript = Transcript::default();
    let steps = ["Measure.", "Ship."];
    for (repo, format, prose) in [
        (
            with_files(&[]),
            "chain",
            json!({"goal": "Evict.", "where_were_going": steps, "risks": []}),
        ),
        (with_files(&[]), "stream", json!({"goal": "Evict.", "next_steps": steps})),
        (
            with_files(&[]),
            "execution",
            json!({"objective": "Evict.", "ordered_execution_plan": steps}),
        ),
        (fixtures::wai(), "wai", json!({"what_was_done": "Evicted.", "next_steps": steps})),
        (fixtures::team(), "team", json!({"why": "Evict.", "then": steps, "limits": []})),
    ] {
        transcript.heading(format);
        let line = format!("generate Eviction --format {format} --from - --dry-run");
        transcript.run_with_json(&repo, &line, &prose);
        transcript.run_with_json(&repo, &line, &json!({"unheard_of": "Text."}));
        transcript.run_with_input(&repo, &line, "{\n");
    }
    transcript.assert_snapshot("generate_from_prose");
}

#[test]
fn chain_close_with_uncommitted_work() {
    let repo = with_files(&[]).with(&Link::first().with_line("Files Changed", "- `src/evict.rs`"));
    repo.write("src/evict.rs", "pub fn evict_oldest() {}\n");
    repo.write("src/unlisted.rs", "pub fn count_entries() {}\n");
    repo.write("debug.log", "Started.\n");
    let lines = [
        "close --dry-run",
        "close --dry-run --json",
        "close --dry-run --answer other-changes=leave",
        "close --dry-run --answer other-changes=include --json",
    ];
    assert_commands("chain_close", &repo, &lines);
}

#[test]
fn chain_split() {
    let repo = with_files(&[]).with(&Link::first().of_length(900));
    assert_commands("chain_split", &repo, &["check", "split --dry-run"]);
}

#[test]
fn phase_transitions() {
    let repo = Sandbox::new();
    prepare(&repo, "generate --format phase");
    repo.commit("Start");
    let mut transcript = Transcript::default();
    for (output, answers) in [
        ("discovery_brief.md", ""),
        ("plan.md", " --answer design=all"),
        ("design_spec_merge_rules.md", ""),
        ("design_spec_retry_policy.md", ""),
        ("code_specs.md", ""),
        ("build_report.md", " --answer commit=skip"),
    ] {
        transcript.heading(&format!("After {output} is written"));
        repo.write_output(output);
        if !answers.is_empty() {
            transcript.run(&repo, "advance --dry-run");
        }
        transcript.run(&repo, &format!("advance --dry-run{answers}"));
        prepare(&repo, &format!("advance{answers}"));
        repo.commit("Advance");
        transcript.run(&repo, "take-over --dry-run");
    }
    transcript.run_all(
        &repo,
        &["branch --dry-run", "branch 'Faster sync' --purpose 'Halve the time' --dry-run"],
    );
    transcript.assert_snapshot("phase_transitions");
}

#[test]
fn phase_migration() {
    let (done, open) = (
        json!({"started": true, "completed": true}),
        json!({"started": false, "completed": false}),
    );
    let workflow = json!({"prompt": done, "planning": done, "design": open, "execution": open});
    let trunk = json!({"status": "planning", "workflow": workflow});
    let state =
        json!({"version": "4.0", "active_context": "trunk", "trunk": trunk, "branches": {}});
    let repo = with_files(&[(STATE, &format!("{state:#}\n"))]);
    assert_commands("phase_migration", &repo, &["check", "list", "migrate --dry-run"]);
}

#[test]
fn gsd() {
    let state = json!({
        "timestamp": "2026-01-05T10:00:00Z",
        "phase_name": "Eviction",
        "status": "paused",
        "remaining_tasks": [{"id": 2, "name": "Time the sweep"}, {"id": 3, "name": "Ship", "status": "done"}],
        "human_actions_pending": [{"action": "Renew the key"}],
        "next_action": "Start the timer",
    });
    let text = format!(
        "---\nphase: 02-evict\nlast_updated: 2026-01-05\n---\n\n<current_state>\n{CLAIM}\n\
         </current_state>\n\n<remaining_work>\n- Time the sweep\n</remaining_work>\n\n\
         <next_action>\nOpen the profiler.\n</next_action>\n"
    );
    let repo = with_files(&[
        (".planning/HANDOFF.json", &format!("{state:#}\n")),
        (".planning/phases/02-evict/.continue-here.md", &text),
    ]);
    assert_commands("gsd_actions", &repo, &FAMILY_ACTIONS);
    assert_reports("gsd", &repo);
}

const FAMILY_ACTIONS: [&str; 2] = ["take-over --dry-run", "advance --dry-run"];

#[test]
fn humanlayer() {
    let text = format!(
        "---\ndate: 2026-01-05T10:00:00Z\ngit_commit: 0a1b2c3d\nbranch: cache\ntopic: Cache\n---\n\n\
         # Handoff: cache\n\n## Task(s)\n\nMake reads fast.\n\n## Learnings\n\n{CLAIM}\n\n\
         ## Action Items & Next Steps\n\n1. Measure.\n"
    );
    let repo = with_files(&[("thoughts/shared/handoffs/general/2026-01-05_10-00-00_a.md", &text)]);
    assert_commands("humanlayer_actions", &repo, &FAMILY_ACTIONS);
    assert_reports("humanlayer", &repo);
}

#[test]
fn softaworks() {
    let text = |parent: &str| {
        format!(
            "# Handoff: Cache\n\n## Handoff Chain\n\n- **Continues from**: {parent}\n\n\
             ## Current State Summary\n\n{CLAIM}\n\n\
             ## Pending Work\n\n### Immediate Next Steps\n\n1. Measure.\n"
        )
    };
    let repo = with_files(&[
        (".claude/handoffs/2026-01-04-100000-a.md", &text("None (fresh start)")),
        (".claude/handoffs/2026-01-05-100000-b.md", &text("[a](./2026-01-04-100000-a.md)")),
    ]);
    assert_commands("softaworks_actions", &repo, &FAMILY_ACTIONS);
    assert_reports("softaworks", &repo);
}

#[test]
fn several_formats_in_one_repository() {
    let repo = fixtures::plain().with(&Link::first());
    repo.write(&stream::path("a"), stream::text("a", "open"));
    repo.commit("Hand off twice more");
    let lines = [
        "list",
        "brief",
        "brief --json",
        "brief --answer handoff=HANDOFF.md",
        "brief --answer handoff=absent.md",
        "brief --format chain",
        "brief --format wai",
        "check --output-format github",
        "check --output-format sarif",
        "check --since HEAD~1 --output-format concise",
        "check --diff",
    ];
    assert_commands("several_formats", &repo, &lines);
}
