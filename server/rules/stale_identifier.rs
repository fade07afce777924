//! Reports names that have been removed from the code since the handoff was written.

use super::{Rule, RuleContext, RuleInput, staleness};
use crate::{
    code::SymbolRef,
    model::{Finding, Level},
    text::phrase::pluralize,
};

pub static RULE: Rule = Rule {
    name: "stale-identifier",
    level: Level::Warning,
    input: RuleInput::History,
    summary: "A name was in the code when the handoff was written, and has since been removed.",
    explanation: "\
The next worker will search for the name, or try to call it. The finding gives the commit that removed it,
in any programming language. A name that remains only in comments or Markdown counts as removed.

A line that itself reports the removal is not flagged, and neither is a Stale References section.
The finding's level is only info in a section about past work, and in a handoff that is unlikely to
be resumed.

**Fix:** replaces the old name with the new one after a rename. That would change the meaning of a
line such as \"Stop calling `old`\". So `--fix` rewrites only a plain English statement, such as
\"`old` in `a.py` reads the file\", under a neutral heading such as \"Architecture\", and only when
the rename is certain. On other lines, the editor offers the change.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let stale = context.evidence.stale_mentions(context.handoff.handoff());
    let names = stale.filter(|(mention, _)| matches!(mention.target, SymbolRef::Name(_)));
    let findings = names.map(|(mention, gone)| {
        let finding = staleness::build_finding(&RULE, context, mention, &gone.removal);
        let files = match &gone.removal.files[..] {
            [file] => file.to_string(),
            files => pluralize(files.len(), "file"),
        };
        let change = staleness::describe_removal(&gone.removal);
        let problem =
            format!("`{}` is gone: {change} removed it from {files}", mention.target.text());
        let Some(renamed) = &gone.renamed else {
            return finding.with_message(problem, staleness::REMOVED_ADVICE);
        };
        let new_name = &renamed.to;
        let advice = if renamed.is_certain {
            format!("It is now `{new_name}`; use that name")
        } else {
            format!("`{new_name}` replaced it; use that name if it refers to the same thing")
        };
        let safety = staleness::rename_safety(context, mention);
        finding.with_message(problem, advice).with_replacement(new_name, safety)
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{Link, Sandbox};

    const OLD_CODE: &str = "pub fn load_tokens(path: &str) {}\npub fn save_tokens() {}\n";

    fn repo_with_old_code(link: &Link) -> Sandbox {
        let repo = Sandbox::new().with(link);
        repo.write("src/store.rs", OLD_CODE);
        repo.commit("Start");
        repo
    }

    #[test]
    fn the_finding_names_the_commit_and_the_fix_writes_the_new_name() {
        let link = Link::first()
            .with_line("Where We Are", "- `load_tokens(path)` and `save_tokens` work.");
        let repo = repo_with_old_code(&link);
        repo.write("src/store.rs", OLD_CODE.replace("load_tokens", "load_tokens_once"));
        let commit = repo.commit("Load once");
        repo.write("src/other.rs", "");
        repo.commit("Later work");

        let finding = repo.single_finding("stale-identifier");
        assert_eq!((finding.level.name(), finding.commit.as_ref()), ("warning", Some(&commit)));
        assert!(finding.problem.contains(&commit[..7]) && finding.problem.contains("Load once"));
        repo.fix();
        assert_eq!(repo.read(&link.path), link.text.replace("load_tokens", "load_tokens_once"));
    }

    #[test]
    fn a_different_function_on_the_same_line_is_not_a_rename() {
        let repo =
            repo_with_old_code(&Link::first().with_line("Where We Are", "- `load_tokens` works."));
        repo.write(
            "src/store.rs",
            "pub fn load_token(id: u8) -> u8 { id }\npub fn save_tokens() {}\n",
        );
        let finding = repo.single_finding("stale-identifier");
        assert!(
            finding.fixes.is_empty()
                && finding.commit.is_none()
                && finding.problem.contains("uncommitted")
        );
    }

    #[test]
    fn the_same_signature_with_a_different_body_is_not_a_rename() {
        let repo = Sandbox::new();
        let menu = |name: &str, item: &str| {
            format!(
                "add({name}());\nMenu {name}()\n{{\n    var root = new Menu({item});\n    \
                 root.Add({item}s);\n    return root;\n}}\n"
            )
        };
        repo.write("Tray.cs", menu("SizeMenu", "size"));
        repo.write("HANDOFF.md", "`SizeMenu` builds it.");
        repo.commit("Start");
        repo.write("Tray.cs", menu("HelpMenu", "page"));
        assert!(repo.single_finding("stale-identifier").fixes.is_empty());
        repo.write("Tray.cs", menu("ScaleMenu", "size"));
        assert_eq!(repo.single_finding("stale-identifier").fixes[0].title, "Change to ScaleMenu");
    }

    #[test]
    fn a_replacement_is_not_applied_as_a_rename() {
        for (old, new, offered) in [
            ("def check_row(x):\n    pass\n\ncheck_row(row)\n", "log_call(row)\n", 0),
            ("check_row = 3\n", "TIMEOUT = 3\n", 1),
            ("total = check_row(row)\n", "total = sha256(row)\n", 1),
        ] {
            let repo = Sandbox::new();
            repo.write("a.py", old);
            repo.write("HANDOFF.md", "`check_row` matters.");
            repo.commit("Start");
            repo.write("a.py", new);
            let finding = repo.single_finding("stale-identifier");
            assert!(finding.fixes.len() == offered && finding.safe_fix().is_none(), "{finding:?}");
        }
    }

    #[test]
    fn quotations_and_lines_with_both_names_are_not_rewritten() {
        for line in [
            "The user said: \"I hate `load_tokens`\"",
            "> `load_tokens` is slow",
            "```\npanic in load_tokens\n```",
            "- Swap `load_tokens` for `read_tokens`.",
        ] {
            let repo = repo_with_old_code(&Link::first().with_line("Where We're Going", line));
            repo.write("src/store.rs", OLD_CODE.replace("load_tokens", "read_tokens"));
            assert!(repo.single_finding("stale-identifier").safe_fix().is_none(), "{line}");
        }
    }

    #[test]
    fn a_mention_about_past_work_is_info_and_is_not_rewritten() {
        let first = Link::first().with_line("Where We Are", "- `load_tokens` works.");
        let second = first.next().with_line("What We Tried", "- Caching in `load_tokens`.");
        let repo = repo_with_old_code(&first).with(&second);
        repo.commit("Hand off");
        repo.write("src/store.rs", OLD_CODE.replace("load_tokens", "read_tokens"));
        let stale: Vec<_> = repo
            .check_all()
            .findings
            .into_iter()
            .filter(|f| f.rule == "stale-identifier")
            .collect();
        assert_eq!(stale.len(), 2);
        assert!(
            stale
                .iter()
                .all(|f| f.level.name() == "info" && f.fixes.len() == 1 && f.safe_fix().is_none())
        );
    }
}
