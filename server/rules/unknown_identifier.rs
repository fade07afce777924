//! Reports names and paths that are missing now and were missing when the handoff was written.

use rustc_hash::FxHashMap;

use super::{Rule, RuleContext, RuleInput, staleness};
use crate::{
    code::SymbolRef,
    evidence::{Absence, Presence},
    model::{Finding, Level, Mention, Role, Safety},
};

pub static RULE: Rule = Rule {
    name: "unknown-identifier",
    level: Level::Info,
    input: RuleInput::Code,
    summary: "A name or path is not in the repository, and was not there when the handoff was written.",
    explanation: "\
Most such names belong to a library or a tool, so they are lowered to hints. The level stays info if
something shows that the name was meant as this repository's: the code has a name that differs by a
typo, the repository once had the name, or the path's folder exists. It is a warning if the line
says that the name is in a particular file. Each name is reported once.

The rule checks only names that are formatted as code and stated as fact. It skips names that a line
proposes, denies or gives as an example, and names that appear in the repository's comments or
documents. If most of a handoff's names are unknown, the code that it describes is assumed to be
outside git, and a single note replaces the findings.

Without git, or in a shallow clone, this rule also reports names that were removed.

**Fix:** the editor offers a similar name from the code.",
    check,
};

const MAX_TYPO_EDITS: usize = 2;

fn check(context: &RuleContext) -> Vec<Finding> {
    // Report each name or path once, at its most severe mention. The first mention wins a tie.
    let mut most_severe: FxHashMap<&SymbolRef, (Level, &Mention, &Absence)> = FxHashMap::default();
    for mention in context.handoff.mentions().iter().filter(|mention| !mention.reports_removal()) {
        if let Presence::Never(absence) = context.evidence.presence(&context.handoff, mention) {
            let is_fact = !mention.role.is_past()
                && !matches!(mention.role, Role::NextSteps | Role::Questions);
            let level = match &absence.absent_from {
                _ if !context.is_live => Level::Hint,
                Some(_) if is_fact => Level::Warning,
                _ if is_likely_mistake(context, mention, absence) => Level::Info,
                _ => Level::Hint,
            };
            if most_severe.get(&mention.target).is_none_or(|(highest, ..)| *highest < level) {
                most_severe.insert(&mention.target, (level, mention, absence));
            }
        }
    }
    most_severe
        .into_values()
        .map(|(level, mention, absence)| build_finding(context, mention, absence).with_level(level))
        .collect()
}

/// Returns whether anything shows that the name was meant as part of this repository. Most unknown
/// names belong to a library or a tool.
fn is_likely_mistake(context: &RuleContext, mention: &Mention, absence: &Absence) -> bool {
    let work_tree = &context.handoff.workspace.repo.work_tree;
    let is_typo = |similar: String| {
        strsim::damerau_levenshtein(&similar, mention.target.text()) <= MAX_TYPO_EDITS
    };
    let is_in_known_folder = || match &mention.target {
        SymbolRef::Path(path) => path
            .rsplit_once('/')
            .is_some_and(|(folder, _)| work_tree.files_at(folder).next().is_some()),
        SymbolRef::Name(_) => false,
    };
    !mention.role.is_past()
        && (absence.absent_from.is_some()
            || absence.old_removal.is_some()
            || is_in_known_folder()
            || work_tree.near_match(&mention.target).is_some_and(is_typo))
}

fn build_finding(context: &RuleContext, mention: &Mention, absence: &Absence) -> Finding {
    let (name, repo) = (mention.target.text(), &context.handoff.workspace.repo);
    let finding = RULE.finding(&mention.location, name);
    let mut problem = match (&absence.absent_from, &mention.target) {
        (Some(file), _) => format!("`{name}` is not in {file}, or anywhere else in the code"),
        (None, SymbolRef::Name(_)) => format!("`{name}` is not in the code"),
        (None, SymbolRef::Path(_)) => format!("`{name}` is not in the repository"),
    };
    if let Some(removal) = &absence.old_removal {
        let problem = format!("{problem}: {} removed it", staleness::describe_removal(removal));
        let commit = removal.commit.as_ref().map(|commit| commit.id);
        return finding.with_message(problem, staleness::REMOVED_ADVICE).with_commit(commit);
    }
    if repo.has_full_history() {
        problem += ", and was not there when the handoff was written";
    }
    let Some(similar) = repo.work_tree.near_match(&mention.target) else {
        let advice = "Correct the name, unless it is planned or defined outside the repository";
        return finding.with_message(problem, advice);
    };
    let advice = format!("Did you mean `{similar}`?");
    finding.with_message(problem, advice).with_replacement(&similar, Safety::Suggested)
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    fn repo_with_handoff(text: &str) -> Sandbox {
        let repo = Sandbox::new();
        repo.write("src/store.ts", "// Like IndexedStore.\nexport function loadTokens() {}\n");
        repo.write(".gitignore", "dist/\n");
        repo.write("HANDOFF.md", text);
        repo.commit("Start");
        repo
    }

    #[test]
    fn a_typo_is_reported_once_with_its_near_match() {
        let finding = repo_with_handoff("`laodTokens` works. Call `laodTokens` first.")
            .single_finding("unknown-identifier");
        assert_eq!(
            (finding.level.name(), &*finding.advice),
            ("info", "Did you mean `loadTokens`?")
        );
        assert_eq!(
            repo_with_handoff("See `src/stoer.ts`.").single_finding("unknown-identifier").advice,
            "Did you mean `src/store.ts`?"
        );
    }

    #[test]
    fn a_name_that_is_said_to_be_in_a_file_is_a_warning() {
        assert_eq!(
            repo_with_handoff("`dropTokens` in `src/store.ts` empties it.")
                .finding_summaries("unknown-identifier"),
            ["warning dropTokens"]
        );
    }

    #[test]
    fn proposed_rejected_and_external_names_are_not_reported() {
        for text in [
            "Add `dropTokens` to `src/store.ts`, and create `src/drop.ts`.",
            "Run `npx vitest --passWithNoTests`.",
            "We rejected `dropTokens`.",
            "It works as `IndexedStore` does.",
            "The build writes `dist/store.js`.",
        ] {
            assert_eq!(
                repo_with_handoff(text).finding_summaries("unknown-identifier"),
                [""; 0],
                "{text}"
            );
        }
    }

    #[test]
    fn a_handoff_about_code_outside_git_gets_one_note() {
        let report = repo_with_handoff(
            &(0..9).map(|n| format!("- `shaderPass{n}` works.\n")).collect::<String>(),
        )
        .check();
        assert_eq!((report.findings.len(), report.skipped.len()), (0, 1));
    }
}
