//! True then, false now: each case is a small history.

use crate::testing::{Link, Sandbox};

const WITH: &str = "def warm_up():\n    pass\n\n\ndef cool_down():\n    pass\n";
const WITHOUT: &str = "def cool_down():\n    pass\n";
const CLAIM: &str = "# Cache\n\n- `warm_up` runs first.\n";
const STALE: [&str; 1] = ["warning warm_up"];
const QUIET: [&str; 0] = [];

fn with_code() -> Sandbox {
    let repo = Sandbox::new();
    repo.day.set(1);
    repo.write("cache.py", WITH);
    repo.commit("Add the cache");
    repo.day.set(5);
    repo
}

impl Sandbox {
    fn hand_off(&self, text: &str) -> &Self {
        self.write("HANDOFF.md", text);
        self.commit("Hand off");
        self
    }

    fn remove_it(&self) -> String {
        self.write("cache.py", WITHOUT);
        self.commit("Start cold")
    }

    fn stale(&self) -> Vec<String> {
        self.found("stale-identifier")
    }
}

#[test]
fn any_language_will_do() {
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
        repo.hand_off(&format!("It starts with {mention}"));
        assert_eq!(repo.stale(), QUIET, "{file}");
        repo.write(file, code.replace("warm", "heat"));
        assert_eq!(repo.stale().len(), 1, "{file}");
    }
}

#[test]
fn only_code_keeps_a_name_alive() {
    let repo = with_code();
    repo.hand_off(CLAIM).remove_it();
    repo.write("notes.md", "`warm_up`");
    repo.write("CHANGELOG", "warm_up");
    repo.write("REFERENCE.html", "<h1>warm_up</h1>");
    repo.write("other.py", "# warm_up was here\nwarm_up_twice = 1\n");
    repo.write(".gitignore", "local.py\n");
    repo.write("local.py", "warm_up()\n");
    assert_eq!(repo.stale(), STALE);
    repo.write("untracked.py", "warm_up()\n");
    assert_eq!(repo.stale(), QUIET);
}

#[test]
fn a_name_that_stood_only_in_a_comment_was_never_in_the_code() {
    let repo = Sandbox::new();
    repo.write("cache.py", "# Like warm_up in the old library.\n");
    repo.hand_off(CLAIM).remove_it();
    assert_eq!(repo.stale(), QUIET);
}

#[test]
fn the_evidence_is_the_commit_that_removed_the_last_use() {
    let repo = with_code();
    repo.hand_off(CLAIM);
    repo.write("start.py", WITH);
    repo.remove_it();
    repo.git(&["switch", "-c", "tidy"]);
    repo.remove("start.py");
    let last = repo.commit("Drop the start script");
    repo.git(&["switch", "main"]);
    repo.commit("Other work");
    repo.git(&["merge", "--no-ff", "tidy", "-m", "Merge"]);
    assert_eq!(repo.only("stale-identifier").commit, Some(last));
}

#[test]
fn a_removal_is_found_however_long_ago_it_was() {
    let repo = with_code();
    let removal = repo.hand_off(CLAIM).remove_it();
    repo.empty_commits(600);
    assert_eq!(repo.only("stale-identifier").commit, Some(removal));
}

#[test]
fn then_belongs_to_the_line() {
    let repo = with_code();
    repo.hand_off("# Cache\n\n**Date:** 2026-01-05\n");
    repo.write("HANDOFF.md", "# Cache\n\n**Date:** 2026-01-05\n\n- Mind `warm_up`.\n");
    repo.remove_it();
    assert_eq!(repo.stale(), QUIET, "added by the commit that removed it");

    let repo = with_code();
    repo.hand_off("# Cache\n\n**Date:** 2026-01-05\n").remove_it();
    repo.hand_off("# Cache\n\n**Date:** 2026-01-05\n\n- Mind `warm_up`.\n");
    assert_eq!(repo.stale(), QUIET, "added after the removal");
}

#[test]
fn editing_the_line_or_moving_the_file_keeps_its_then() {
    let repo = with_code();
    repo.hand_off(&format!("{CLAIM}- One.\n- Two.\n")).remove_it();
    repo.hand_off("# Cache\n\n- One.\n- Two.\n- Before all, `warm_up` runs.\n");
    assert_eq!(repo.stale(), STALE);
    repo.write("docs/keep", "");
    repo.git(&["mv", "HANDOFF.md", "docs/HANDOFF.md"]);
    assert_eq!(repo.stale(), STALE);
    repo.commit("Move it");
    assert_eq!(repo.stale(), STALE);
}

#[test]
fn a_name_that_is_copied_down_a_chain_stays_stale() {
    let saying = |link: Link| link.saying("Where We Are", "- `warm_up` runs first.");
    let repo = with_code().with(&saying(Link::first()));
    repo.commit("Hand off");
    repo.remove_it();
    repo.day.set(6);
    let repo = repo.with(&saying(Link::first().next()));
    repo.commit("Hand off again");
    repo.day.set(7);
    let repo = repo.with(&saying(Link::first().next().next()));
    assert_eq!(repo.stale(), STALE);
    repo.commit("And again");
    assert_eq!(repo.stale(), STALE);
}

#[test]
fn committing_a_handoff_changes_none_of_its_findings() {
    let texts = [
        (CLAIM, &STALE[..]),
        ("- Removed `warm_up`.", &QUIET),
        ("- The start is faster than it was with the old cache and `warm_up`.", &QUIET),
        ("## Stale References\n\n- `warm_up`", &QUIET),
        ("- Add `warm_up` back.", &QUIET),
    ];
    for ((text, expected), removal_is_committed) in
        texts.into_iter().flat_map(|t| [(t, false), (t, true)])
    {
        let repo = with_code();
        repo.write("cache.py", WITHOUT);
        if removal_is_committed {
            repo.commit("Start cold");
        }
        repo.write("HANDOFF.md", format!("Date: 2026-01-05\n\n{text}"));
        assert_eq!(repo.stale(), expected, "{text}");
        repo.commit("Hand off");
        assert_eq!(repo.stale(), expected, "{text}");
    }
}

#[test]
fn an_ignored_handoff_is_placed_by_its_commit_else_its_date_else_head() {
    let repo = with_code();
    let cited = repo.git(&["rev-parse", "--short", "HEAD"]);
    repo.write(".gitignore", ".claude/\n");
    repo.remove_it();
    for (header, expected) in [
        (format!("Commit: {cited}"), &STALE[..]),
        ("Date: 2026-01-02".to_owned(), &STALE),
        ("Date: 2026-01-09".to_owned(), &QUIET),
        (String::new(), &QUIET),
    ] {
        repo.write(".claude/handoffs/cache.md", format!("{header}\n\n{CLAIM}"));
        assert_eq!(repo.stale(), expected, "{header}");
    }
    assert!(repo.check().skipped[0].reason.contains("HEAD"));
    assert!(repo.only("unknown-identifier").problem.contains("Start cold"));
}

#[test]
fn a_proposal_that_came_and_went_was_never_true() {
    let repo = Sandbox::new();
    repo.hand_off("## Next steps\n\n- Add `warm_up`.\n- See if `warm_up` helps.\n");
    repo.write("cache.py", WITH);
    repo.commit("Try it");
    repo.remove_it();
    assert!(repo.check().findings.is_empty());
}

#[test]
fn two_renames_in_a_row_lead_to_todays_name() {
    let repo = with_code();
    repo.hand_off(CLAIM);
    for name in ["heat_up", "preheat"] {
        repo.write("cache.py", WITH.replace("warm_up", name));
        repo.commit("Rename");
    }
    assert_eq!(repo.only("stale-identifier").fixes[0].title, "Change to preheat");
}

#[test]
fn a_library_that_was_committed_by_accident_was_never_our_code() {
    let repo = Sandbox::new();
    repo.write("node_modules/x/index.js", "function warm_up() {}");
    repo.hand_off(CLAIM);
    repo.git(&["rm", "-r", "node_modules"]);
    assert_eq!(repo.stale(), QUIET);
}
