use super::{Rule, RuleContext, RuleInput};
use crate::{
    model::{Finding, Level},
    text::{phrase::join_truncated, regex},
};

pub static RULE: Rule = Rule {
    name: "unknown-commit",
    level: Level::Info,
    input: RuleInput::History,
    summary: "The handoff cites a commit that this repository lacks.",
    explanation: "\
It was never pushed, or a rebase or a squash replaced it, or the id is invented. The handoff's own commit
counts, and any id after the word \"commit\", unless the line has a link or says \"upstream\". All are named in
one finding. A shallow clone is not judged.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let (handoff, repo) = (context.handoff, &context.handoff.workspace.repo);
    let Some(history) = repo.history.as_ref().filter(|_| repo.missing_history.is_none()) else {
        return Vec::new();
    };
    let cited = regex!(r#"(?i-u)(commits?[*_:=`"' ]{1,8})?\b([0-9a-f]{7,40}|[0-9a-f]{64})\b"#);
    let (mut unknown, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for document in &handoff.documents {
        for found in cited.captures_iter(&document.text) {
            let Some(id) = found.get(2) else { continue };
            let text = id.as_str().to_lowercase();
            let is_of_prose = || {
                found.get(1).is_some()
                    && text.contains(char::is_numeric)
                    && text.contains(char::is_alphabetic)
                    && !document.outline.is_fenced(id.start())
                    && !regex!(r"(?i)://|upstream").is_match(document.context_text(&id.range()))
            };
            if (handoff.commit.as_ref() == Some(&text) || is_of_prose())
                && seen.insert(text.clone())
                && history.is_missing_object(&text)
            {
                unknown.push((text, document.location(id.range())));
            }
        }
    }
    let finding = unknown.first().map(|(id, location)| {
        let ids = join_truncated(unknown.iter().map(|(id, _)| id), 5);
        RULE.finding(location, id).with_message(
            format!("This repository has no commit {ids}"),
            "Fetch it, or cite the commit that took its place",
        )
    });
    finding.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    #[test]
    fn only_a_cited_commit_that_is_on_no_branch_is_reported() {
        let repo = Sandbox::new();
        let first = repo.commit("Start");
        repo.git(&["switch", "-c", "side"]);
        let aside = repo.commit("Aside");
        repo.git(&["switch", "main"]);
        let quiet = format!(
            "# Cache\n\nCommit: {first}\n\nSee commit `{}`. The checksum is 0a1b2c3d.\n\
             Upstream commit 1a2b3c4 has it. We commit 1000000 rows.\n",
            &aside[..8]
        );
        repo.write("HANDOFF.md", &quiet);
        assert_eq!(repo.finding_summaries("unknown-commit"), [""; 0]);
        repo.write("HANDOFF.md", quiet.replace(&first, "1234567") + "\nAlso commit `9f8e7d6`.\n");
        let problem = repo.single_finding("unknown-commit").problem;
        assert_eq!(problem, "This repository has no commit 1234567 and 9f8e7d6");
    }
}
