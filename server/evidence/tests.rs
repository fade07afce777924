//! Each test builds a small history, and checks which mentions have become stale.

use crate::testing::{Link, Sandbox};

const CODE_BEFORE: &str = "def warm_up():\n    pass\n\n\ndef cool_down():\n    pass\n";
const CODE_AFTER: &str = "def cool_down():\n    pass\n";
const CLAIM: &str = "# Cache\n\n- `warm_up` runs first.\n";
const STALE: [&str; 1] = ["warning warm_up"];
const NO_FINDINGS: [&str; 0] = [];

fn repo_with_code() -> Sandbox {
    let repo = Sandbox::new();
    repo.day.set(1);
    repo.write("cache.py", CODE_BEFORE);
    repo.commit("Add the cache");
    repo.day.set(5);
    repo
}

impl Sandbox {
    fn commit_handoff(&self, text: &str) -> &Self {
        self.write("HANDOFF.md", text);
        self.commit("Hand off");
        self
    }

    fn commit_removal(&self) -> String {
        self.write("cache.py", CODE_AFTER);
        self.commit("Start cold")
    }

    fn stale_findings(&self) -> Vec<String> {
        self.finding_summaries("stale-identifier")
    }
}

#[test]
fn a_removed_name_is_found_in_any_language() {
    for (file, code, mention) in [
        ("a.go", "func (c *Cache) warmUp() {}", "`c.warmUp()`"),
        ("a.php", "<?php $warm_up = 1;", "`$warm_up`"),
        ("a.clj", "(defn warm-up [] 1)", "`warm-up`"),
        ("a.R", "warm_up <- function() 1", "\n\n```r\nwarm_up()\n```"),
        ("a.rb", "def warm; end", "`Cache#warm`"),
        ("Justfile", "warm_up:\n  true", "`just warm_up`"),
    ] {
        let repo = Sandbox::new();
        repo.write(file, code);
        repo.commit_handoff(&format!("It starts with {mention}"));
        assert_eq!(repo.stale_findings(), NO_FINDINGS, "{file}");
        repo.write(file, code.replace("warm", "heat"));
        assert_eq!(repo.stale_findings().len(), 1, "{file}");
    }
}

#[test]
fn only_an_occurrence_in_code_counts_as_present() {
    let repo = repo_with_code();
    repo.commit_handoff(CLAIM).commit_removal();
    repo.write("notes.md", "`warm_up`");
    repo.write("CHANGELOG", "warm_up");
    repo.write("REFERENCE.html", "<h1>warm_up</h1>");
    repo.write("other.py", "# warm_up was here\nwarm_up_twice = 1\n");
    repo.write(".gitignore", "local.py\n");
    repo.write("local.py", "warm_up()\n");
    assert_eq!(repo.stale_findings(), STALE);
    repo.write("untracked.py", "warm_up()\n");
    assert_eq!(repo.stale_findings(), NO_FINDINGS);
}

#[test]
fn a_name_that_was_only_in_a_comment_was_never_in_the_code() {
    let repo = Sandbox::new();
    repo.write("cache.py", "# Like warm_up in the old library.\n");
    repo.commit_handoff(CLAIM).commit_removal();
    assert_eq!(repo.stale_findings(), NO_FINDINGS);
}

#[test]
fn the_evidence_is_the_commit_that_removed_the_last_use() {
    let repo = repo_with_code();
    repo.commit_handoff(CLAIM);
    repo.write("start.py", CODE_BEFORE);
    repo.commit_removal();
    repo.git(&["switch", "-c", "tidy"]);
    repo.remove("start.py");
    let last = repo.commit("Drop the start script");
    repo.git(&["switch", "main"]);
    repo.commit("Other work");
    repo.git(&["merge", "--no-ff", "tidy", "-m", "Merge"]);
    assert_eq!(repo.single_finding("stale-identifier").commit, Some(last));
}

#[test]
fn a_removal_is_found_however_long_ago_it_was() {
    let repo = repo_with_code();
    let removal = repo.commit_handoff(CLAIM).commit_removal();
    repo.empty_commits(600);
    assert_eq!(repo.single_finding("stale-identifier").commit, Some(removal));
}

#[test]
fn each_line_is_dated_by_the_commit_that_added_it() {
    let repo = repo_with_code();
    repo.commit_handoff("# Cache\n\n**Date:** 2026-01-05\n");
    repo.write("HANDOFF.md", "# Cache\n\n**Date:** 2026-01-05\n\n- Mind `warm_up`.\n");
    repo.commit_removal();
    assert_eq!(repo.stale_findings(), NO_FINDINGS, "added by the commit that removed it");

    let repo = repo_with_code();
    repo.commit_handoff("# Cache\n\n**Date:** 2026-01-05\n").commit_removal();
    repo.commit_handoff("# Cache\n\n**Date:** 2026-01-05\n\n- Mind `warm_up`.\n");
    assert_eq!(repo.stale_findings(), NO_FINDINGS, "added after the removal");
}

#[test]
fn editing_the_line_or_moving_the_file_keeps_its_origin() {
    let repo = repo_with_code();
    repo.commit_handoff(&format!("{CLAIM}- One.\n- Two.\n")).commit_removal();
    repo.commit_handoff("# Cache\n\n- One.\n- Two.\n- Before all, `warm_up` runs.\n");
    assert_eq!(repo.stale_findings(), STALE);
    repo.write("docs/keep", "");
    repo.git(&["mv", "HANDOFF.md", "docs/HANDOFF.md"]);
    assert_eq!(repo.stale_findings(), STALE);
    repo.commit("Move it");
    assert_eq!(repo.stale_findings(), STALE);
}

#[test]
fn a_name_that_is_copied_down_a_chain_stays_stale() {
    let saying = |link: Link| link.with_line("Where We Are", "- `warm_up` runs first.");
    let repo = repo_with_code().with(&saying(Link::first()));
    repo.commit("Hand off");
    repo.commit_removal();
    repo.day.set(6);
    let repo = repo.with(&saying(Link::first().next()));
    repo.commit("Hand off again");
    repo.day.set(7);
    let repo = repo.with(&saying(Link::first().next().next()));
    assert_eq!(repo.stale_findings(), STALE);
    repo.commit("And again");
    assert_eq!(repo.stale_findings(), STALE);
}

#[test]
fn committing_a_handoff_changes_none_of_its_findings() {
    let texts = [
        (CLAIM, &STALE[..]),
        ("- Removed `warm_up`.", &NO_FINDINGS),
        ("- The start is faster than it was with the old cache and `warm_up`.", &NO_FINDINGS),
        ("## Stale References\n\n- `warm_up`", &NO_FINDINGS),
        ("- Add `warm_up` back.", &NO_FINDINGS),
    ];
    for ((text, expected), removal_is_committed) in
        texts.into_iter().flat_map(|t| [(t, false), (t, true)])
    {
        let repo = repo_with_code();
        repo.write("cache.py", CODE_AFTER);
        if removal_is_committed {
            repo.commit("Start cold");
        }
        repo.write("HANDOFF.md", format!("Date: 2026-01-05\n\n{text}"));
        assert_eq!(repo.stale_findings(), expected, "{text}");
        repo.commit("Hand off");
        assert_eq!(repo.stale_findings(), expected, "{text}");
    }
}

#[test]
fn an_ignored_handoff_is_dated_by_its_commit_else_its_date_else_head() {
    let repo = repo_with_code();
    let cited = repo.git(&["rev-parse", "--short", "HEAD"]);
    repo.write(".gitignore", ".claude/\n");
    repo.commit_removal();
    for (header, expected) in [
        (format!("Commit: {cited}"), &STALE[..]),
        ("Date: 2026-01-02".to_owned(), &STALE),
        ("Date: 2026-01-09".to_owned(), &NO_FINDINGS),
        (String::new(), &NO_FINDINGS),
    ] {
        repo.write(".claude/handoffs/cache.md", format!("{header}\n\n{CLAIM}"));
        assert_eq!(repo.stale_findings(), expected, "{header}");
    }
    assert!(repo.check().skipped[0].reason.contains("HEAD"));
    assert!(repo.single_finding("unknown-identifier").problem.contains("Start cold"));
}

#[test]
fn a_proposed_name_that_was_added_and_removed_is_not_stale() {
    let repo = Sandbox::new();
    repo.commit_handoff("## Next steps\n\n- Add `warm_up`.\n- See if `warm_up` helps.\n");
    repo.write("cache.py", CODE_BEFORE);
    repo.commit("Try it");
    repo.commit_removal();
    assert!(repo.check().findings.is_empty());
}

#[test]
fn two_renames_in_a_row_lead_to_todays_name() {
    let repo = repo_with_code();
    repo.commit_handoff(CLAIM);
    for name in ["heat_up", "preheat"] {
        repo.write("cache.py", CODE_BEFORE.replace("warm_up", name));
        repo.commit("Rename");
    }
    assert_eq!(repo.single_finding("stale-identifier").fixes[0].title, "Change to preheat");
}

#[test]
fn a_library_that_was_committed_by_accident_is_not_project_code() {
    let repo = Sandbox::new();
    repo.write("node_modules/x/index.js", "function warm_up() {}");
    repo.commit_handoff(CLAIM);
    repo.git(&["rm", "-r", "node_modules"]);
    assert_eq!(repo.stale_findings(), NO_FINDINGS);
}

#[test]
fn each_copy_of_a_snippet_is_judged_by_its_own_context() {
    let repo = Sandbox::new();
    repo.write("cache.py", "MAX_AGE = 300\n");
    repo.commit("Start");
    repo.write("cache.py", "MAX_AGE = 600\n");
    let history = "## What we tried\n\n- `MAX_AGE = 300` is too short.\n\n";
    let text = format!("{history}## Current state\n\n- The cache has `MAX_AGE = 300`.\n");
    repo.write("HANDOFF.md", &text);
    assert!(repo.single_finding("stale-snippet").location.span.start > history.len());
}
