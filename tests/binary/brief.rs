//! Tests `handoff brief` and `handoff diff`.

use serde_json::json;

use crate::{actions::assert_has, link::Link, run::field_values, sandbox::Sandbox};

/// Returns a repository whose first commit has `link` and some code.
fn repo_with_handoff(link: &Link) -> Sandbox {
    let repo = Sandbox::new().with(link);
    repo.write("src/store.rs", "const MAX_AGE: u32 = 300;\nfn load_tokens() {}\n");
    repo.commit("Start");
    repo
}

/// Returns a repository in which a rename, a changed value and a finished step follow the handoff.
fn repo_with_later_commits() -> Sandbox {
    let link = Link::first()
        .with_line("Where We Are", "- `load_tokens` in `src/store.rs` obeys `MAX_AGE = 300`.")
        .with_body("Where We're Going", "1. Add `evict_oldest`.\n2. Measure it.\n3. Ship it.")
        .with_body("Quick Start for Next Session", "Next action: write `evict_oldest`.");
    let repo = repo_with_handoff(&link);
    repo.write("src/store.rs", "const MAX_AGE: u32 = 300;\nfn read_tokens() {}\n");
    repo.commit("Say read");
    repo.write(
        "src/store.rs",
        "const MAX_AGE: u32 = 600;\nfn read_tokens() {}\nfn evict_oldest() { sweep() }\n",
    );
    repo.commit("Evict");
    repo.write("README.md", "A cache.\n");
    repo.commit("Describe [it](x)");
    repo
}

#[test]
fn an_untouched_handoff_is_current_and_a_continued_one_is_overtaken() {
    let first = Link::first();
    let repo = repo_with_handoff(&first);
    assert!(repo.act(&["brief"]).report.starts_with("Verdict: current\n"));
    let repo = repo.with(&first.next());
    let old = repo.act(&["brief", &first.path]);
    assert_eq!(old.result["verdict"], "overtaken");
    assert_has(old.result["reasons"][0].as_str().unwrap(), &[&first.next().path]);
}

#[test]
fn a_briefing_reports_later_changes_and_writes_nothing() {
    let repo = repo_with_later_commits();
    let before = repo.files();
    let brief = repo.act(&["brief"]).report;
    assert_eq!(repo.files(), before);
    assert_has(
        &brief,
        &[
            "Verdict: drifted\n- 1 of the 3 open steps looks done.\n\
             - 2 statements are no longer true.\n\
             - The code of 1 mentioned definition has changed.\n\
             - The mentioned files were changed by 2 commits.",
            "## Goal\n\nMake reads fast.\n\n## Next action\n\nMeasure",
            "`evict_oldest` is in `src/store.rs` as of commit",
            "It was renamed to `read_tokens`.",
            "`const MAX_AGE: u32 = 600;`",
            "Say read (in `store.rs`)",
            r"Describe \[it\](x)",
        ],
    );
    assert!(repo.act(&["take-over"]).report.ends_with(&brief));
}

#[test]
fn every_take_over_ends_with_the_briefing() {
    for format in ["chain", "stream", "execution", "wai"] {
        let repo = Sandbox::new();
        repo.write(".wai/projects/cache/.state", "current: plan\n");
        repo.commit("Start");
        repo.act(&["generate", "Cache", "--format", format]);
        let brief = repo.act(&["brief"]).report;
        assert!(brief.starts_with("Verdict: current"), "{brief}");
        let take_over = repo.act(&["take-over"]).report;
        assert!(take_over.ends_with(&format!("\n\n{brief}")), "{take_over}");
    }
}

#[test]
fn a_budget_drops_whole_parts_from_the_end_and_names_them() {
    let repo = repo_with_later_commits();
    let whole = repo.run(&["brief"]).stdout;
    let size = whole.chars().count();
    assert_eq!(repo.run(&["brief", "--budget", &size.to_string()]).stdout, whole);
    for budget in [size - 1, size * 3 / 4, size / 2] {
        let cut = repo.run(&["brief", "--budget", &budget.to_string()]).stdout;
        let (kept, dropped) = cut.split_once("Left out for length: ").unwrap();
        assert!(cut.chars().count() <= budget);
        let rest = whole.strip_prefix(kept).unwrap();
        assert!(rest.starts_with("## "));
        let titles: Vec<_> = rest.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_has(dropped, &titles);
    }
    assert_has(&repo.expect_error(&["brief", "--budget", "20"]), &["at least"]);
}

#[test]
fn uncommitted_work_is_lost_only_if_neither_the_work_tree_nor_a_commit_has_it() {
    let status = "```\n M src/store.rs\n?? src/evict.rs\n```";
    let repo = repo_with_handoff(&Link::first());
    repo.day.set(6);
    let repo = repo.with(&Link::first().next().with_line("Where We Are", status));
    repo.write("src/store.rs", "fn other() {}\n");
    repo.write("src/evict.rs", "fn evict() {}\n");
    assert!(!repo.act(&["brief"]).report.contains("Uncommitted work that is gone"));
    repo.remove("src/evict.rs");
    repo.commit("Keep the rest");
    assert_has(
        &repo.act(&["brief"]).report,
        &["later commit.\n\n- `src/evict.rs`: no recent stash has it\n\n"],
    );
}

#[test]
fn only_beads_closed_after_the_handoff_are_reported() {
    let repo =
        repo_with_handoff(&Link::first().with_line("Where We Are", "- See bd-1, bd-2 and bd-3.1."));
    let bead = |id, day| json!({"id": id, "title": "Evict", "status": "closed", "closed_at": format!("2026-01-0{day}T12:00:00Z")});
    repo.write(
        ".beads/issues.jsonl",
        format!("{}\n{}\n{}\n", bead("bd-1", 4), bead("bd-2", 7), bead("bd-3", 7)),
    );
    assert_has(
        &repo.act(&["brief"]).report,
        &["Verdict: drifted", "closed since\n\n- bd-2: Evict\n\n"],
    );
    repo.write(".beads/issues.jsonl", bead("cache", 7).to_string());
    assert_has(
        &repo.act(&["brief"]).report,
        &["overtaken\n- This chain's beads issues are all closed: cache."],
    );
}

#[test]
fn a_handoff_on_a_merged_branch_is_skipped_if_another_is_live() {
    let repo = Sandbox::new();
    repo.write("old/HANDOFF.md", "# Index\n\nDate: 2026-01-04\n");
    repo.commit("Start");
    repo.git(&["switch", "-c", "cache"]);
    repo.write("new/HANDOFF.md", "# Cache\n\nDate: 2026-01-05\nBranch: cache\n");
    repo.write("cache.rs", "fn get() {}\n");
    repo.commit("Cache");
    assert_eq!(repo.act(&["brief"]).path, "new/HANDOFF.md");
    repo.git(&["switch", "main"]);
    repo.git(&["merge", "--squash", "cache"]);
    repo.commit("Squash");
    repo.git(&["switch", "cache"]);
    let taken = repo.act(&["take-over"]);
    assert_eq!(taken.path, "old/HANDOFF.md");
    assert_has(&taken.notes, &["skipped new/HANDOFF.md"]);
    assert_eq!(repo.act(&["brief", "new/HANDOFF.md"]).result["verdict"], "overtaken");
}

#[test]
fn items_that_a_chain_dropped_are_listed_with_their_source() {
    let first = Link::first()
        .with_line("Key Decisions", "- Entries are compressed with zstd, since disk is scarce.")
        .with_line("User Feedback & Preferences", "- Never push on a Friday.")
        .with_body("Open Questions", "- Should eviction be random?\n- Who owns the dashboard?");
    let second = first.next().with_line("Since Last Handoff", "- Random eviction was rejected.");
    let third = second.next().with_line("Key Decisions", "- We compress each entry (zstd).");
    let repo = repo_with_handoff(&first).with(&second).with(&third);
    let (brief, source) = (repo.act(&["brief"]).report, first.name());
    let expected =
        format!("these rules.\n\n- Preference: Never push on a Friday. ({source})\n\n## ");
    assert_has(&brief, &[&expected]);

    let diff = repo.act(&["diff", &second.path]);
    assert_has(
        &diff.report,
        &[
            "## Since Last Handoff (new)\n+ - Random",
            "## Open Questions (changed)\n- - Should",
            "Unchanged: The Goal",
        ],
    );
    assert_eq!(
        field_values(&diff.result["forgotten"], "kind"),
        ["preference", "question", "decision"]
    );
}

#[test]
fn a_single_file_is_compared_with_its_previous_version() {
    let repo = Sandbox::new();
    repo.write(
        "HANDOFF.md",
        "# Cache\n\n## State\n\nSlow.\n\n## Constraints\n\n- No new dependencies.\n",
    );
    let first = repo.commit("Start");
    assert_has(&repo.expect_error(&["diff"]), &["nothing to compare"]);
    repo.write("HANDOFF.md", "# Cache\r\n\r\n## State\r\n\r\nFast.\r\n");
    for _ in ["uncommitted", "committed"] {
        let changes = "## State (changed)\n- Slow.\n+ Fast.\n\n## Constraints (dropped)";
        assert_has(&repo.act(&["diff"]).report, &[&first[..7], changes, "Unchanged: Header."]);
        assert!(!repo.act(&["brief"]).report.contains("No new dependencies"));
        repo.commit("Rewrite");
    }
}

#[test]
fn a_wrapped_next_action_is_quoted_whole() {
    let repo = Sandbox::new();
    repo.write(
        "HANDOFF.md",
        "# Cache\n\n## What not to do\n\n- Drop the queue.\n\n## Next steps\n\n1. Sign the installer.\n\n\
         ## Quick start\n\nNext action: if the build is green,\nsign it.\n",
    );
    assert_has(
        &repo.act(&["brief"]).report,
        &["is green, sign it.", "Constraints\n\n### What not to do\n\n- Drop the queue."],
    );
}

#[test]
fn a_budget_shortens_a_long_part_before_it_drops_a_short_one() {
    let rules: String =
        (0..30).map(|n| format!("- Rule {n}: {}\n", "keep it whole, ".repeat(20))).collect();
    let repo = Sandbox::new();
    repo.write(
        "HANDOFF.md",
        format!("## Constraints\n\n{rules}\n## Decisions\n\n- Use one queue.\n"),
    );
    let cut = repo.run(&["brief", "--budget", "3000"]).stdout;
    assert!((2500..=3000).contains(&cut.chars().count()), "{cut}");
    assert_has(&cut, &["- Rule 0:", "keep it whole,\n\nShortened for length.", "Use one queue."]);
}

#[test]
fn a_step_stays_done_when_it_is_copied_or_the_text_around_it_changes() {
    let link = Link::first().with_body("Where We're Going", "1. Add `evict_oldest`.");
    let repo = repo_with_handoff(&link);
    repo.write("src/evict.rs", "fn evict_oldest() { sweep() }\n");
    repo.commit("Evict");
    let looks_done = || repo.act(&["brief"]).report.contains("The only open step looks done");
    repo.write(&link.path, format!("{}\n## Notes\n\n- One.\n- Two.\n- Three.\n", link.text));
    assert!(looks_done());
    repo.commit("Add notes");
    assert!(looks_done());
    repo.act(&["advance"]);
    assert!(looks_done());
    repo.commit("Hand off");
    assert!(looks_done());
}

#[test]
fn a_goal_and_a_short_constraint_are_inherited_if_the_child_does_not_restate_them() {
    let repo = Sandbox::new();
    repo.write("handoffs/a.md", "## Goal\n\nExport bills.\n\n## Constraints\n\n- No new dependencies.\n- Keep Python 3.9.\n");
    repo.write(
        "handoffs/b.md",
        "Parent: `a.md`\n\n## State\n\nWe must keep to Python 3.9.\n\n## Next steps\n\n\
         - Do not push.\n- Add dependencies for the new exporter.\n",
    );
    let brief = repo.act(&["brief"]).report;
    assert_has(
        &brief,
        &[
            "(From a.md)\n\nExport bills.",
            "action\n\nAdd dep",
            "these rules.\n\n- Constraint: No new dependencies. (a.md)\n\n",
        ],
    );
}

#[test]
fn a_trivial_or_different_body_is_not_evidence_of_a_rename() {
    for (old, new) in [
        ("def enable_cache():\n    pass\n", "def purge_users():\n    pass\n"),
        (
            "def enable_cache():\n    log()\n    on()\n",
            "def disable_cache():\n    log()\n    off()\n",
        ),
    ] {
        let (repo, text) = (Sandbox::new(), "`enable_cache` and `src/shim.py` work.\n");
        repo.write("HANDOFF.md", text);
        repo.write("a.py", old);
        repo.write("src/shim.py", "from a import *\n");
        repo.commit("Start");
        repo.write("a.py", new);
        repo.git(&["mv", "src/shim.py", "src/other.py"]);
        repo.commit("Change");
        assert_eq!(repo.run(&["check", "--fix"]).code, 1);
        assert_eq!(repo.read("HANDOFF.md"), text);
    }
}

#[test]
fn a_failed_attempt_removed_during_the_session_leaves_the_handoff_current() {
    let repo = Sandbox::new();
    repo.write("a.py", "class FixedWindow: ...\nclass LeakyBucket: ...\n");
    repo.commit("Try");
    repo.remove("a.py");
    repo.write(
        "HANDOFF.md",
        "# Limits\n\n## What we tried\n\n- `FixedWindow` was unfair. Removed.\n- `LeakyBucket` was slow.\n",
    );
    repo.commit("Give up");
    assert_eq!(repo.act(&["brief"]).result["verdict"], "current");
    assert_eq!(field_values(&repo.json(&[])["findings"], "subject"), ["LeakyBucket"]);
}

#[test]
fn a_name_inside_a_longer_name_does_not_make_the_next_action_look_done() {
    let link = Link::first()
        .with_line("Where We Are", "- `evict_old_entries` is only a sketch.")
        .with_body(
            "Where We're Going",
            "1. Add evict_old to the store.\n2. Measure it.\n3. Ship it.",
        )
        .with_body("Quick Start for Next Session", "Next action: write `evict_oldest`.");
    let repo = repo_with_handoff(&link);
    repo.write("src/evict.rs", "fn evict_old() { sweep() }\n");
    repo.commit("Work");
    let brief = repo.act(&["brief"]).report;
    assert_has(&brief, &["## Looks done already", "action\n\nwrite `evict_oldest`.\n\n## "]);
}
