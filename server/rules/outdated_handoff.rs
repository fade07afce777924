use super::{Context, Needs, Rule, drift};
use crate::{
    model::{Finding, Level},
    reading::points,
    text::phrase::shortened,
};

pub static RULE: Rule = Rule {
    name: "outdated-handoff",
    level: Level::Info,
    needs: Needs::History,
    summary: "The work that a live handoff describes has moved on.",
    explanation: "\
Someone who believes \"not built yet\" builds it twice. An open step, or a line which says that something is
not built, is reported when a name or a file that it asks for was not there when the handoff was last
written, and is now. That shows that the work was begun, not that it is right.

The handoff as a whole is reported when three or more commits have changed the files that it names.
`handoff brief` lists them.",
    check,
};

const MIN_TOUCHES: usize = 3;

fn check(context: &Context) -> Vec<Finding> {
    let handoff = context.handoff;
    let Some(course) = context.evidence.course(&handoff).filter(|_| context.live) else {
        return Vec::new();
    };
    // The text may have been edited since the evidence was gathered.
    let sections = handoff.sections.iter().filter(|_| !course.done.is_empty());
    let all: Vec<_> = sections.flat_map(|section| points::of(&handoff, section)).collect();
    let steps = course.done.iter().filter_map(|done| {
        let point = all.iter().find(|it| it.text == done.point.text && !it.is_settled)?;
        let state = if done.lacking.is_empty() { "done" } else { "begun" };
        let advice = if done.is_step { "Tick it off if it is done" } else { "Update the line" };
        let finding = RULE.finding(&point.place, shortened(&point.text, 60));
        let commit = done.made[0].1.commit.as_ref().map(|commit| commit.id.to_string());
        let problem = format!("This looks {state}: {}", drift::made(done));
        Some(Finding { commit, ..finding.saying(problem, advice) })
    });
    let whole = drift::touched(course).filter(|_| course.touches.len() >= MIN_TOUCHES).map(|it| {
        let finding = RULE.finding(&handoff.headline(), handoff.path().file_name());
        finding.saying(it, "`handoff brief` lists them; bring the handoff up to date")
    });
    whole.into_iter().chain(steps).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    fn after_evict_is_built(text: &str) -> Sandbox {
        let repo = Sandbox::new();
        repo.write("src/cache.rs", "fn read_entry() {}\n");
        repo.write("HANDOFF.md", format!("# Cache\n\n{text}\n"));
        repo.commit("Start");
        repo.write("src/cache.rs", "fn read_entry() {}\nfn evict_oldest() {}\n");
        repo.write("src/evict.rs", "fn run() {}\n");
        repo.commit("Evict");
        repo
    }

    #[test]
    fn what_was_to_be_made_and_is_there_looks_done() {
        for (text, says) in [
            (
                "## Next steps\n\n1. Add `evict_oldest`.",
                "done: `evict_oldest` is in `src/cache.rs`",
            ),
            (
                "## TODO\n\n- [ ] Create `src/evict.rs`",
                "done: `src/evict.rs` is there since commit",
            ),
            ("## State\n\n`evict_oldest` is not implemented yet.", "looks done"),
            ("## Next steps\n\n1. Add an evict_oldest helper, as on macOS.", "looks done"),
            ("## Next\n\n- Add `evict_oldest` and `evict_all`.", "not there yet: `evict_all`"),
        ] {
            let problem = after_evict_is_built(text).only("outdated-handoff").problem;
            assert!(problem.contains(says), "{problem}");
        }
    }

    #[test]
    fn what_was_there_or_is_ticked_or_is_only_used_does_not() {
        for text in [
            "## Next steps\n\n1. Add a test of `read_entry`.",
            "## Next steps\n\n- [x] Add `evict_oldest`.",
            "## Next steps\n\n1. Time `evict_oldest`.",
            "## Next steps\n\n1. Do not add `evict_oldest`.",
            "## Next steps\n\n1. Write tests for `evict_oldest` once it is pushed.",
            "## Next steps\n\n### Done\n\n- Add `evict_oldest`.",
            "## State\n\n`evict_oldest` works.\n\n## Next steps\n\n1. Add a test of `evict_oldest`.",
        ] {
            assert_eq!(after_evict_is_built(text).found("outdated-handoff"), [""; 0], "{text}");
        }
    }

    #[test]
    fn three_commits_to_its_files_date_it_until_it_is_rewritten() {
        let repo =
            after_evict_is_built("## State\n\n`src/cache.rs` reads.\nIt is slow.\nIt is small.");
        for number in 2..=3 {
            assert!(repo.found("outdated-handoff").is_empty());
            repo.write("src/cache.rs", format!("const SIZE: u8 = {number};\n"));
            repo.commit("Resize");
        }
        repo.write("HANDOFF.md", repo.read("HANDOFF.md").replace("slow", "sluggish"));
        repo.commit("Mend a word");
        assert_eq!(repo.only("outdated-handoff").problem, "3 commits changed files that it names");
        repo.write(
            "HANDOFF.md",
            "# Cache\n\n`src/cache.rs` has a size.\nIt is fast.\nIt is big.\n",
        );
        assert!(repo.found("outdated-handoff").is_empty());
    }
}
