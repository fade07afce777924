//! Selects the handoffs to check, and runs the rules on them.

use std::{collections::BTreeMap, sync::Arc};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    SkippedCheck, all_rules, collect_skipped, redaction::Redactor, rule_names,
    selection::handoff_to_resume,
};
use crate::{
    evidence::Evidence,
    model::{Finding, HandoffKind, Level, Safety},
    parse::references,
    progress,
    repo::CancelToken,
    rules::{
        Rule, RuleContext, RuleInput, conflict_marker, secret, suppression::remove_suppressed,
    },
    text::{path::RepoPath, phrase::join_list},
    transcript::Session,
    workspace::{Entry, Workspace},
};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Files that are checked even if the settings exclude them.
    pub files: Vec<RepoPath>,
    /// Folders to search for live (likely to be resumed) handoffs. The root is the empty path.
    pub folders: Vec<RepoPath>,
    /// Whether the handoffs in `folders` that are not live are checked too.
    pub all: bool,
    /// The session to check the handoffs' claims against.
    pub session: Option<Arc<Session>>,
}

impl Scope {
    pub fn whole_repo(all: bool) -> Self {
        Self { folders: vec![RepoPath::default()], all, ..Self::default() }
    }

    /// Returns the named files that could not be read as handoffs, each with the reason.
    pub fn unreadable_files<'a>(&self, workspace: &'a Workspace) -> Vec<(&RepoPath, &'a str)> {
        let reason = |file: &RepoPath| {
            let unreadable = workspace.unreadable().iter().find(|it| it.path == *file);
            unreadable.map_or("the file is neither Markdown nor a handoff in JSON", |it| &it.reason)
        };
        let files = self.files.iter().filter(|file| workspace.entry_for(file).is_none());
        files.map(|file| (file, reason(file))).collect()
    }

    fn contains(&self, path: &RepoPath) -> bool {
        self.files.contains(path) || self.folders.iter().any(|it| path.is_under(it) || path == it)
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub files: Vec<CheckedFile>,
    /// Sorted by file and position.
    pub findings: Vec<Finding>,
    pub skipped: Vec<SkippedCheck>,
    pub handoff_count: usize,
    pub not_live_count: usize,
    /// How many of the handoffs that are not live are the last of finished work.
    pub finished_count: usize,
    pub excluded_count: usize,
    /// The number of findings hidden by `--since` or `--staged` because they are not new.
    pub baseline_count: usize,
    /// The number of findings that `--fix` fixed in each file.
    pub fixed: BTreeMap<RepoPath, usize>,
    /// The files that `--fix` could not write, each with the reason.
    pub fix_failures: BTreeMap<RepoPath, String>,
}

// This is part of the JSON report, so its fields must not change.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "File")]
pub struct CheckedFile {
    #[schemars(with = "String")]
    pub path: RepoPath,
    pub format: &'static str,
    pub live: bool,
}

/// Checks the handoffs in `scope` that are live (likely to be resumed), uncommitted or named.
pub fn check(workspace: &Workspace, scope: &Scope) -> Report {
    let is_named = |entry: &Entry| scope.files.iter().any(|file| entry.contains_file(file));
    let (included, excluded): (Vec<_>, Vec<_>) = workspace
        .all_entries()
        .filter(|entry| is_named(entry) || scope.contains(entry.path()))
        .partition(|entry| is_named(entry) || !workspace.settings.exclude.matches(entry.path()));
    // Ask git once for each handoff, because it may have to read and compare the files.
    let edited = included.iter().filter(|entry| !is_named(entry) && entry.is_uncommitted());
    let edited: FxHashSet<_> = edited.map(|entry| entry.path().clone()).collect();
    let is_edited = |entry: &Entry| edited.contains(entry.path());
    // Moving a handoff to the archive does not count as working on it.
    let is_live = |it: &Entry| it.is_live(is_named(it) || is_edited(it) && !it.is_archived());
    let is_requested = |entry: &Entry| scope.all || is_named(entry) || is_edited(entry);
    let (selected, not_live): (Vec<_>, Vec<_>) =
        included.into_iter().partition(|entry| is_live(entry) || is_requested(entry));
    let mut evidence = gather_evidence(workspace, &selected, &CancelToken::default());
    if let Some(session) = &scope.session {
        for entry in session_handoffs(&selected, session, |it| is_named(it) || is_edited(it)) {
            evidence.set_session(&entry, Some(session.clone()));
        }
    }

    let check_entry = |entry: &Entry| {
        let mut findings = run_rules(*entry, is_live(entry), &evidence);
        if entry.is_archived() && !scope.all && !is_named(entry) {
            findings.iter_mut().for_each(lower_level);
        }
        // A handoff stays live (likely to be resumed) while its successor is a draft or unreadable.
        // A fix that adds an empty section makes it a draft too, which makes its own parent live.
        // So only suggest the fixes, or `--fix` could rewrite the whole chain.
        let may_have_child =
            entry.children().next().is_some() || entry.unreadable_sibling().is_some();
        if may_have_child && !is_requested(entry) {
            for fix in findings.iter_mut().flat_map(|finding| &mut finding.fixes) {
                fix.safety = Safety::Suggested;
            }
        }
        findings
    };
    let is_handoff = |entry: &&Entry| !entry.kind.is_pointer_or_index();
    let files = selected.iter().filter(is_handoff).flat_map(|entry| {
        let (format, live) = (entry.format, is_live(entry));
        entry.documents.iter().map(move |it| CheckedFile { path: it.path.clone(), format, live })
    });
    Report {
        files: files.collect(),
        findings: selected.par_iter().flat_map_iter(check_entry).collect(),
        skipped: collect_skipped(workspace, &selected, &evidence, &|path| scope.contains(path)),
        handoff_count: selected.iter().filter(is_handoff).count(),
        not_live_count: not_live.iter().filter(is_handoff).count(),
        finished_count: not_live
            .iter()
            .filter(|it| it.kind == HandoffKind::Regular && it.is_resting())
            .count(),
        excluded_count: excluded.iter().filter(is_handoff).count(),
        ..Report::default()
    }
}

/// Returns the handoffs that describe a session's work: those that were named or just written, or
/// else the one to resume. The others are about other work, of which the session says nothing.
fn session_handoffs<'a>(
    entries: &[Entry<'a>],
    session: &Session,
    is_chosen: impl Fn(&Entry) -> bool,
) -> Vec<Entry<'a>> {
    let written: FxHashSet<_> = session.changed_files().collect();
    let is_own = |entry: &&Entry| is_chosen(entry) || written.contains(entry.path());
    let own: Vec<_> = entries
        .iter()
        .filter(is_own)
        .filter(|it| it.children().next().is_none() || entries.len() == 1)
        .copied()
        .collect();
    let Some(first) = entries.first().filter(|_| own.is_empty()) else { return own };
    let resumed = handoff_to_resume(first.workspace);
    let is_meant =
        |entry: &&Entry| resumed.as_ref().map_or(entry.is_live(false), |it| it == entry.path());
    entries.iter().filter(is_meant).copied().collect()
}

/// Searches the code and its history, if an enabled rule needs them. This is the slow part.
pub fn gather_evidence(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Evidence {
    let _span = tracing::info_span!("gather_evidence", handoffs = entries.len()).entered();
    let _activity = progress::working("Searching the code and its history");
    let mut rules = all_rules().filter(|rule| !workspace.settings.is_off(rule.name));
    let is_needed = rules.any(|rule| matches!(rule.input, RuleInput::Code | RuleInput::History));
    if is_needed { Evidence::gather_all(workspace, entries, cancel) } else { Evidence::default() }
}

/// Runs every enabled rule on one handoff. This is fast once the evidence has been gathered.
pub fn run_rules(handoff: Entry, is_live: bool, evidence: &Evidence) -> Vec<Finding> {
    let settings = &handoff.workspace.settings;
    let context = RuleContext { handoff, is_live, evidence, rule_names: &rule_names() };
    let redactor = Redactor::new([handoff.handoff()]);
    let mut findings = Vec::new();
    // Until its conflict is resolved, a pointer or an index says nothing that could be checked.
    let is_unusable =
        handoff.kind.is_pointer_or_index() && !references::find_conflicts(&handoff).is_empty();
    let applies = |rule: &&Rule| !is_unusable || rule.name == conflict_marker::RULE.name;
    for rule in all_rules().filter(|rule| !settings.is_off(rule.name)).filter(applies) {
        for mut finding in remove_suppressed(&handoff, rule, (rule.check)(&context)) {
            if let Some(&Some(level)) = settings.levels.get(rule.name) {
                // Settings cannot raise a level that the rule itself lowered, as it does when the
                // evidence is weak or the handoff is old.
                let was_lowered = finding.level < rule.level;
                finding.level = if was_lowered { level.min(finding.level) } else { level };
            }
            if handoff.is_declared_finished() {
                lower_level(&mut finding);
            }
            redactor.redact_finding(&mut finding);
            findings.push(finding);
        }
    }
    findings.sort_by_key(|finding| (finding.location.path.clone(), finding.location.span.start));
    findings
}

/// Lowers a finding in a handoff that nobody will rely on. A credential or a conflict still matters.
fn lower_level(finding: &mut Finding) {
    if ![secret::RULE.name, conflict_marker::RULE.name].contains(&finding.rule) {
        finding.level = finding.level.min(Level::Info);
    }
}

/// Counts the findings of each level, most severe first.
pub fn count_levels(findings: &[Finding]) -> [(Level, usize); 4] {
    Level::ALL.map(|level| (level, findings.iter().filter(|it| it.level == level).count()))
}

/// Returns a phrase such as "1 error and 2 warnings".
pub fn summarize_levels(findings: &[Finding]) -> String {
    let counts = count_levels(findings).into_iter().filter(|(_, count)| *count > 0);
    let phrases = counts.map(|(level, count)| level.format_count(count));
    if findings.is_empty() { "no findings".to_owned() } else { join_list(phrases, "and") }
}
