//! Reports open steps that look done, and handoffs that mention files with many later commits.

use itertools::Itertools;

use super::{Rule, RuleContext, RuleInput, drift};
use crate::{
    evidence::steps::{Signal, StepState},
    model::{Finding, Item, Level},
    text::phrase::truncate,
};

pub static RULE: Rule = Rule {
    name: "outdated-handoff",
    level: Level::Info,
    input: RuleInput::History,
    summary: "A handoff is likely to be resumed, but the work has moved on since it was written.",
    explanation: "\
A reader who believes \"not built yet\" will redo finished work. The rule reports an open step, or a
line saying that something is not built, if a name or a file that it mentions has been added to the
repository since the handoff was last written, or removed if the step asks for that. Such a change shows that the work has begun, not
that it is correct.

The whole handoff is reported when three or more commits have changed the files that it mentions.
`handoff brief` lists those commits.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff;
    let Some(activity) = context.live_activity() else { return Vec::new() };
    let mut findings = Vec::new();
    if activity.commits.len() >= drift::MANY_FILE_COMMITS
        && let Some(problem) = drift::describe_commits(activity)
    {
        let advice = "Run `handoff brief` to see the commits, and update the handoff";
        let finding = RULE.finding(&handoff.title_location(), handoff.path().file_name());
        findings.push(finding.with_message(problem, advice).with_action("brief"));
    }
    for step in activity.started().unique_by(|step| &step.item.text) {
        // Find the item again, because the text may have changed since the evidence was gathered.
        let is_same = |item: &&Item| item.text == step.item.text && !item.is_done();
        let mut items = handoff.steps().iter().map(|step| &step.item).chain(handoff.items());
        let Some(item) = items.find(is_same) else { continue };
        let state = if step.state() == StepState::Done { "done" } else { "started" };
        let problem = format!("This work looks {state}: {}", drift::describe_progress(step));
        let advice = if step.is_step {
            "Mark the step as done if it is finished"
        } else {
            "Update the line"
        };
        let commit = step.signals.iter().find_map(Signal::commit).map(|commit| commit.id);
        let finding = RULE.finding(&item.location, truncate(&item.text, 60));
        findings.push(finding.with_message(problem, advice).with_commit(commit));
    }
    findings
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    fn repo_with_evict(text: &str) -> Sandbox {
        let repo = Sandbox::new();
        repo.write("src/cache.rs", "fn read_entry() {}\n");
        repo.write("HANDOFF.md", format!("# Cache\n\n{text}\n"));
        repo.commit("Start");
        repo.write("src/cache.rs", "fn read_entry() {}\nfn evict_oldest() { sweep() }\n");
        repo.write("src/evict.rs", "fn run() { sweep() }\n");
        repo.commit("Evict");
        repo
    }

    #[test]
    fn a_step_looks_done_when_its_code_was_added() {
        for (text, expected) in [
            (
                "## Next steps\n\n1. Add `evict_oldest`.",
                "done: `evict_oldest` is in `src/cache.rs`",
            ),
            ("## Next steps\n\n- Add `evict_oldest`.\n- Add `evict_oldest`.", "looks done"),
            ("## TODO\n\n- [ ] Create `src/evict.rs`", "done: `src/evict.rs` exists as of commit"),
            ("## State\n\n`evict_oldest` is not implemented yet.", "looks done"),
            ("## Next steps\n\n1. Add an evict_oldest helper, as on macOS.", "looks done"),
            (
                "## Next\n\n- Add `evict_oldest` and `evict_all`.",
                "not in the code yet: `evict_all`",
            ),
        ] {
            let problem = repo_with_evict(text).single_finding("outdated-handoff").problem;
            assert!(problem.contains(expected), "{problem}");
        }
    }

    #[test]
    fn a_step_is_not_reported_if_it_is_ticked_or_asks_for_nothing_new() {
        for text in [
            "## Next steps\n\n1. Add a test of `read_entry`.",
            "## Next steps\n\n- [x] Add `evict_oldest`.",
            "## Next steps\n\n1. Time `evict_oldest`.",
            "## Next steps\n\n1. Do not add `evict_oldest`.",
            "## Next steps\n\n1. Write tests for `evict_oldest` once it is pushed.",
            "## Next steps\n\n### Done\n\n- Add `evict_oldest`.",
            "## State\n\n`evict_oldest` works.\n\n## Next steps\n\n1. Add a test of `evict_oldest`.",
        ] {
            assert_eq!(
                repo_with_evict(text).finding_summaries("outdated-handoff"),
                [""; 0],
                "{text}"
            );
        }
    }

    #[test]
    fn a_handoff_is_outdated_after_three_commits_until_it_is_rewritten() {
        let repo = repo_with_evict("## State\n\n`src/cache.rs` reads.\nIt is slow.\nIt is small.");
        for number in 2..=3 {
            assert!(repo.finding_summaries("outdated-handoff").is_empty());
            repo.write("src/cache.rs", format!("const SIZE: u8 = {number};\n"));
            repo.commit("Resize");
        }
        repo.write("HANDOFF.md", repo.read("HANDOFF.md").replace("slow", "sluggish"));
        repo.commit("Change a word");
        assert_eq!(
            repo.single_finding("outdated-handoff").problem,
            "The mentioned files were changed by 3 commits"
        );
        repo.write(
            "HANDOFF.md",
            "# Cache\n\n`src/cache.rs` has a size.\nIt is fast.\nIt is big.\n",
        );
        assert!(repo.finding_summaries("outdated-handoff").is_empty());
    }
}
