//! Tests that `check` accepts the result of any sequence of actions and answers.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    actions::{Action, Answers, Frontend, Request},
    app::{self, Outcome},
    model::Level,
    testing::{Sandbox, phase, seeded_config},
};

const OUTPUTS: [&str; 7] = [
    "discovery_brief.md",
    "plan.md",
    "design_spec_merge_rules.md",
    "design_spec_retry_policy.md",
    "design_spec_other.md",
    "code_specs.md",
    "build_report.md",
];

/// Runs an action, and uses `seed` to choose the answers. A failed action must change no file.
fn run_action(repo: &Sandbox, action: Action, options: Value, mut seed: usize) {
    let request =
        Request::from_json(action, serde_json::from_value(options).unwrap(), &[]).unwrap();
    let mut answers = Answers::new();
    let before = repo.files();
    loop {
        match app::run_action(&repo.root, &request, &answers, Frontend::default()) {
            Ok(Outcome::Question(question)) => {
                let count = question.options.len().max(1);
                let answer = question.options.get(seed % count).map_or("2", |option| &option.id);
                answers.insert(question.id.clone(), answer.to_owned());
                seed /= count;
            }
            Ok(Outcome::Done(_)) => break,
            Err(error) => return assert_eq!(repo.files(), before, "{error:#}"),
        }
    }
    let after = repo.files();
    for (path, text) in
        before.iter().filter(|(path, _)| OUTPUTS.iter().any(|it| path.ends_with(it)))
    {
        assert_eq!(after.get(path), Some(text));
    }
}

/// Makes one random change: `kind` selects an action or a file edit, and `seed` its details.
fn run_step(repo: &Sandbox, kind: usize, seed: usize) {
    let no_options = json!({});
    let pick = |words: &[&str]| words[seed % words.len()].to_owned();
    let missing = OUTPUTS.iter().find(|name| !repo.root.join(repo.context_path(name)).exists());
    match kind {
        0..=5 => {
            missing.inspect(|name| repo.write_output(name));
            run_action(repo, Action::Advance, no_options, seed);
        }
        6 => repo.write_output(&pick(&OUTPUTS)),
        7 => {
            let old = pick(&["Design Recommendations", "Retry Policy", "DESIGN REQUIRED"]);
            repo.write(
                &repo.context_path("plan.md"),
                phase::output("plan.md").replace(&old, "Other"),
            );
        }
        8 => {
            let step = Some(pick(&["1", "2"]));
            run_action(repo, Action::Advance, json!({"step": step, "status": "skipped"}), seed);
        }
        9 => {
            let phase = pick(&["prompt", "planning", "design", "engineering", "build"]);
            run_action(repo, Action::Advance, json!({"answers": {"phase": phase}}), seed / 5);
        }
        10 => run_action(repo, Action::Branch, json!({"name": pick(&["a", "B c"])}), seed),
        11 => run_action(repo, Action::Branch, json!({"switch": true}), seed),
        12 => {
            repo.write(phase::STATE, &repo.read(phase::STATE)[..seed % 200]);
            run_action(repo, Action::Advance, json!({"answers": {"restore": "yes"}}), seed);
        }
        13 => run_action(repo, Action::Migrate, no_options, seed),
        _ => run_action(repo, Action::Advance, no_options, seed),
    }
}

proptest! {
    #![proptest_config(seeded_config(24))]
    #[test]
    fn no_sequence_of_actions_and_answers_fails_the_check(
        steps in prop::collection::vec((0..16_usize, 0..1000_usize), 1..16),
    ) {
        let repo = Sandbox::without_git();
        run_action(&repo, Action::Generate, json!({"format": "phase"}), 0);
        for (kind, seed) in steps {
            run_step(&repo, kind, seed);
            let mut findings = repo.check_all().findings;
            findings.retain(|finding| finding.level >= Level::Warning);
            prop_assert!(findings.is_empty(), "{:#?}\n{}", findings, repo.read(phase::STATE));
        }
        let files = repo.files();
        let memory = files.iter().filter(|(path, _)| path.ends_with("decisions.md") || path.ends_with("key_facts.md"));
        for (path, text) in memory {
            let entries = text.lines().filter(|it| it.starts_with("### ") || it.contains("(discovered "));
            let mut seen = BTreeSet::new();
            for entry in entries {
                prop_assert!(seen.insert(entry.split_once(':')), "{}: {}", path, entry);
                prop_assert!(!entry.starts_with("###") || seen.insert(Some(("", &entry[11..]))), "{}", entry);
            }
        }
    }
}
