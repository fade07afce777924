//! Lets a unit test run the whole check on a real repository.

#[allow(dead_code, reason = "the tests of the binary use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

pub use support::{execution, link::Link, phase, sandbox::Sandbox, stream, transcript};

use crate::{
    app::{self, Project, Report, Scope},
    model::{Finding, Fix},
    workspace::Buffers,
};

impl Sandbox {
    /// Loads the repository as it is on disk.
    pub fn project(&self) -> Project {
        Project::open(&self.root, &Buffers::new(), &[], None, None)
    }

    pub fn check(&self) -> Report {
        app::check(&self.project().workspace, &Scope::whole_repo(false))
    }

    pub fn check_all(&self) -> Report {
        app::check(&self.project().workspace, &Scope::whole_repo(true))
    }

    /// Returns the level and the subject of each finding of `rule`.
    pub fn finding_summaries(&self, rule: &str) -> Vec<String> {
        let findings = self.check().findings.into_iter().filter(|finding| finding.rule == rule);
        findings.map(|finding| format!("{} {}", finding.level, finding.subject)).collect()
    }

    #[track_caller]
    pub fn single_finding(&self, rule: &str) -> Finding {
        let mut findings = self.check().findings;
        findings.retain(|finding| finding.rule == rule);
        assert_eq!(findings.len(), 1, "{findings:#?}");
        findings.remove(0)
    }

    pub fn apply_fix(&self, fix: &Fix) {
        let mut files = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (path, splices) in &fix.edits {
            files.entry(path.as_str()).or_default().extend(splices);
        }
        for (path, splices) in files {
            self.write(path, crate::edit::apply(&self.read(path), splices));
        }
    }

    /// Runs `--fix`, and asserts that a second run has nothing left to fix.
    #[track_caller]
    pub fn fix(&self) {
        let (_, first) = app::fix(self.project(), &Scope::whole_repo(false));
        assert!(first.fix_failures.is_empty(), "{first:?}");
        let (_, second) = app::fix(self.project(), &Scope::whole_repo(false));
        assert!(second.fixed.is_empty(), "{second:?}");
    }
}

/// Returns a proptest configuration that generates the same cases on every run.
pub fn seeded_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Asserts that the file at `path` contains `text`. If `UPDATE_DOCS` is set, writes the file first.
#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    let stored = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(stored == text, "{path} is out of date; run UPDATE_DOCS=1 cargo test generated");
}
