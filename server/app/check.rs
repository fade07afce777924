//! Runs the rules.

use rayon::prelude::*;

use super::{SkippedCheck, all_rules, collect_skipped, redaction::Redactor, rule_names};
use crate::{
    evidence::Evidence,
    model::{Finding, Safety},
    repo::CancelToken,
    rules::{Rule, RuleContext, RuleInput, suppression::remove_suppressed},
    text::path::RepoPath,
    workspace::{Entry, Settings, Workspace},
};

/// Which handoffs to check.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Always checked, whatever the settings leave out.
    pub files: Vec<RepoPath>,
    /// Their live handoffs are checked. The root is the empty path.
    pub folders: Vec<RepoPath>,
    /// Those of the folders' handoffs that are not live, too.
    pub all: bool,
}

impl Scope {
    /// The named files that were not read as handoffs, each with the reason.
    pub fn unreadable_files<'a>(
        &'a self,
        workspace: &'a Workspace,
    ) -> impl Iterator<Item = (&'a RepoPath, &'a str)> {
        self.files.iter().filter(|file| workspace.entry_for(file).is_none()).map(|file| {
            let unread = workspace.unreadable().iter().find(|unread| unread.path == *file);
            (
                file,
                unread.map_or("it is neither Markdown nor an execution handoff", |it| &it.reason),
            )
        })
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        self.files.contains(path)
            || self.folders.iter().any(|folder| path.is_under(folder) || path == folder)
    }
}

#[derive(Debug)]
pub struct Report {
    pub files: Vec<CheckedFile>,
    /// In the order of file and place.
    pub findings: Vec<Finding>,
    pub skipped: Vec<SkippedCheck>,
    pub handoff_count: usize,
    pub not_live_count: usize,
    pub excluded_count: usize,
    /// Findings that were left out because an earlier state had them.
    pub baseline_count: usize,
}

#[derive(Debug)]
pub struct CheckedFile {
    pub path: RepoPath,
    pub format: &'static str,
    pub live: bool,
}

struct SelectedHandoff<'a> {
    entry: Entry<'a>,
    live: bool,
    /// Checked only because its child is a draft, or may be a file that cannot be read.
    is_fallback: bool,
}

pub fn check(workspace: &Workspace, scope: &Scope) -> Report {
    let is_named = |entry: &Entry| scope.files.iter().any(|file| entry.contains_file(file));
    let (in_scope, excluded): (Vec<_>, Vec<_>) = workspace
        .all_entries()
        .filter(|entry| is_named(entry) || scope.contains(entry.path()))
        .partition(|entry| is_named(entry) || !workspace.settings.exclude.matches(entry.path()));
    let choose = |&entry: &_| {
        let asked_for = scope.all || is_named(&entry);
        let uncommitted = entry.is_uncommitted();
        // Moving a handoff to the archive is not writing it.
        let live = entry.is_live(is_named(&entry) || uncommitted && !entry.is_archived());
        let stands_in = !asked_for
            && !uncommitted
            && (entry.children().next().is_some() || entry.unreadable_sibling().is_some());
        (asked_for || uncommitted || live).then_some(SelectedHandoff {
            entry,
            live,
            is_fallback: stands_in,
        })
    };
    let chosen: Vec<_> = in_scope.iter().filter_map(choose).collect();
    let entries: Vec<_> = chosen.iter().map(|chosen| chosen.entry).collect();
    let evidence = gather_evidence(workspace, &entries, &CancelToken::default());

    let of_one = |chosen: &SelectedHandoff| {
        let mut findings = run_rules(chosen.entry, chosen.live, &evidence);
        // A fix can make a draft, and fixing its parent in turn would rewrite the whole chain.
        let fixes = findings.iter_mut().flat_map(|finding| &mut finding.fixes);
        fixes.filter(|_| chosen.is_fallback).for_each(|fix| fix.safety = Safety::Suggested);
        findings
    };
    let handoffs = || chosen.iter().filter(|chosen| !chosen.entry.kind.is_pointer_or_index());
    let count = |entries: &[Entry]| {
        entries.iter().filter(|entry| !entry.kind.is_pointer_or_index()).count()
    };
    let files = handoffs().flat_map(|&SelectedHandoff { entry, live, .. }| {
        entry.handoff().documents.iter().map(move |document| CheckedFile {
            path: document.path.clone(),
            format: entry.format,
            live,
        })
    });
    Report {
        files: files.collect(),
        findings: chosen.par_iter().flat_map_iter(of_one).collect(),
        skipped: collect_skipped(workspace, &entries, &evidence, &|path| scope.contains(path)),
        handoff_count: handoffs().count(),
        not_live_count: count(&in_scope) - handoffs().count(),
        excluded_count: count(&excluded),
        baseline_count: 0,
    }
}

/// The slow half of a check.
pub fn gather_evidence(workspace: &Workspace, entries: &[Entry], cancel: &CancelToken) -> Evidence {
    let _span = tracing::info_span!("gather_evidence", handoffs = entries.len()).entered();
    let is_wanted = |rule: &Rule| {
        matches!(rule.input, RuleInput::Code | RuleInput::History)
            && !workspace.settings.is_off(rule.name)
    };
    if all_rules().any(is_wanted) {
        Evidence::gather_all(workspace, entries, cancel)
    } else {
        Evidence::default()
    }
}

/// The quick half of a check.
pub fn run_rules(handoff: Entry, live: bool, evidence: &Evidence) -> Vec<Finding> {
    let settings = &handoff.workspace.settings;
    let context = RuleContext { handoff, is_live: live, evidence, rule_names: &rule_names() };
    let mut findings = Vec::new();
    for rule in all_rules().filter(|rule| !settings.is_off(rule.name)) {
        let found = remove_suppressed(&handoff, rule, (rule.check)(&context)).into_iter();
        findings.extend(found.map(|finding| apply_level_override(finding, rule, settings)));
    }
    let redactor = Redactor::new([handoff.handoff()]);
    findings.iter_mut().for_each(|finding| redactor.redact_finding(finding));
    findings.sort_by(|a, b| {
        (&a.location.path, a.location.span.start).cmp(&(&b.location.path, b.location.span.start))
    });
    findings
}

/// A finding that its rule lowered, for weak evidence or an old handoff, is never raised.
fn apply_level_override(finding: Finding, rule: &Rule, settings: &Settings) -> Finding {
    let level = match settings.levels.get(rule.name).copied().flatten() {
        Some(wanted) if finding.level < rule.level => wanted.min(finding.level),
        wanted => wanted.unwrap_or(finding.level),
    };
    finding.with_level(level)
}
