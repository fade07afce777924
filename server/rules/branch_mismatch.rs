//! Reports a handoff that is likely to be resumed but is from another, deleted or merged branch.

use super::{Rule, RuleContext, RuleInput, drift};
use crate::{
    model::{Finding, Level},
    repo::BranchStatus,
};

pub static RULE: Rule = Rule {
    name: "branch-mismatch",
    level: Level::Info,
    input: RuleInput::History,
    summary: "A handoff likely to be resumed was written on a different, deleted or merged branch.",
    explanation: "\
The handoff may describe code that this branch never had, or work that is already finished.

A branch counts as merged when a main or development branch contains its last commit, or the same
changes after a squash or a rebase. A deleted branch whose commits are gone counts as merged if the
handoff reached the main or development branch in a merge commit, or in a commit that also changed
code. A handoff written after the merge is not reported. The rule never runs `git fetch`. If git
ignores the handoff, and its branch was squashed and deleted, the merge is found only when the
handoff cites the branch's last commit.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    if !context.is_live {
        return None;
    }
    let handoff = context.handoff;
    let activity = context.evidence.activity(&handoff)?;
    let problem = drift::describe_branch(handoff, activity)?;
    let (advice, merge) = match &activity.branch_status {
        BranchStatus::Merged { by, .. } => {
            ("Update the handoff if work remains, or archive it", Some(by.id))
        }
        BranchStatus::Deleted => ("Fetch the branch, or update the handoff for this branch", None),
        BranchStatus::Unreadable => ("Check the permissions in `.git`, or run `git fsck`", None),
        BranchStatus::Open => ("Switch to that branch, or update the handoff for this one", None),
    };
    let field = handoff.field("branch").or(handoff.field("git branch"));
    let location = field.map_or(handoff.title_location(), |field| field.value.location.clone());
    let finding = RULE.finding(&location, handoff.branch.clone()?);
    Some(finding.with_message(problem, advice).with_commit(merge))
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    /// Returns a repository with two commits and a handoff on `cache`, and a commit on `main`.
    fn forked_repo() -> Sandbox {
        let repo = Sandbox::new();
        repo.write("a.rs", "fn a() {}\n");
        repo.commit("Start");
        repo.git(&["switch", "-c", "cache"]);
        repo.write("cache.rs", "fn get() {}\n");
        repo.commit("Get");
        repo.write("cache.rs", "fn get() {}\nfn put() {}\n");
        repo.write("HANDOFF.md", "# Cache\n\n**Branch:** `cache`\n");
        repo.commit("Put");
        repo.git(&["switch", "main"]);
        repo.write("b.rs", "fn b() {}\n");
        repo.commit("Other work");
        repo
    }

    #[test]
    fn is_reported_only_on_another_branch() {
        let repo = forked_repo();
        repo.git(&["switch", "cache"]);
        assert!(repo.finding_summaries("branch-mismatch").is_empty());
        repo.git(&["switch", "-c", "index"]);
        let problem = repo.single_finding("branch-mismatch").problem;
        assert_eq!(problem, "The handoff was written on `cache`, and you are on `index`");
        repo.git(&["branch", "-D", "cache"]);
        assert!(repo.single_finding("branch-mismatch").problem.ends_with("does not have"));
    }

    #[test]
    fn every_kind_of_merge_is_detected_even_if_the_branch_is_deleted() {
        let merges: [&[&[&str]]; 3] = [
            &[&["merge", "--no-ff", "cache", "-m", "Merge"]],
            &[&["merge", "--squash", "cache"], &["commit", "-m", "Squash"]],
            &[&["cherry-pick", "main..cache"]],
        ];
        for commands in merges {
            let repo = forked_repo();
            for command in commands {
                repo.git(command);
            }
            let merge = Some(repo.git(&["rev-parse", "HEAD"]));
            repo.write("b.rs", "fn c() {}\n");
            repo.commit("Later");
            assert_eq!(repo.single_finding("branch-mismatch").commit, merge, "{commands:?}");
            repo.git(&["switch", "cache"]);
            assert_eq!(repo.single_finding("branch-mismatch").commit, merge, "{commands:?}");
            repo.git(&["switch", "main"]);
            repo.git(&["branch", "-D", "cache"]);
            assert_eq!(repo.single_finding("branch-mismatch").commit, merge, "{commands:?}");
        }
    }

    #[test]
    fn a_branch_with_no_commits_or_with_commits_after_a_merge_is_not_merged() {
        let repo = forked_repo();
        repo.git(&["switch", "-c", "fresh"]);
        repo.write("HANDOFF.md", "# Fresh\n\n**Branch:** fresh\n");
        assert!(repo.finding_summaries("branch-mismatch").is_empty());

        let repo = forked_repo();
        repo.git(&["merge", "--no-ff", "cache", "-m", "Merge"]);
        repo.git(&["switch", "cache"]);
        repo.write("cache.rs", "fn evict() {}\n");
        repo.commit("Evict");
        assert!(repo.finding_summaries("branch-mismatch").is_empty());
    }

    #[test]
    fn a_field_that_names_no_branch_is_not_reported() {
        for value in ["N/A", "(detached)", "[branch name]", "none"] {
            let repo = forked_repo();
            repo.write("HANDOFF.md", format!("# Cache\n\n**Branch:** {value}\n"));
            assert!(repo.finding_summaries("branch-mismatch").is_empty(), "{value}");
        }
    }
}
