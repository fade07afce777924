//! Applies the safe fixes until none is left.

use std::collections::BTreeMap;

use super::{Project, Report, Scope, check, gather_evidence, run_rules};
use crate::{
    edit::{FileChangedError, Journal, ModifiedTime, Splice, apply, replace_text},
    model::Finding,
    repo::CancelToken,
    text::path::RepoPath,
    workspace::Buffers,
};

/// One fix can uncover another, as a mended parent link does a wrong seq. None goes this deep.
const MAX_PASSES: usize = 10;

#[derive(Debug, Default)]
pub struct FixSummary {
    /// How many findings, in each file.
    pub counts: BTreeMap<RepoPath, usize>,
    /// The files that could not be written, and why.
    pub failures: BTreeMap<RepoPath, String>,
}

/// Also gives the project and the findings that are left.
pub fn fix(mut project: Project, scope: &Scope) -> (Project, Report, FixSummary) {
    let mut fixed = FixSummary::default();
    for pass in 1..=MAX_PASSES {
        let workspace = &project.workspace;
        let report = check(workspace, scope);
        let mut edits = compatible_fixes(&report.findings);
        edits.retain(|path, _| !fixed.failures.contains_key(*path));
        if edits.is_empty() {
            return (project, report, fixed);
        }
        let (root, mut written) = (&workspace.repo.root, Buffers::new());
        // An action must not replace the same file at the same time.
        let lock = Journal::lock(root, &workspace.repo.state_dir);
        for (path, (count, splices)) in edits {
            let Some(document) = workspace.document(path) else { continue };
            let text = apply(&document.text, splices);
            match replace_text(
                root,
                &path.to_path(root),
                &document.text,
                &text,
                ModifiedTime::Preserve,
            ) {
                Ok(()) => {
                    *fixed.counts.entry(path.clone()).or_default() += count;
                    // A file's stamp may be too coarse to show so quick a change.
                    written.insert(path.clone(), text.into());
                }
                // The next pass reads the file again.
                Err(error) if error.is::<FileChangedError>() && pass < MAX_PASSES => {}
                Err(error) => drop(fixed.failures.insert(path.clone(), format!("{error:#}"))),
            }
        }
        drop(lock);
        project = Project::open(
            root,
            &written,
            &scope.files,
            Some(workspace.settings.tier),
            Some(&project),
        );
    }
    let report = check(&project.workspace, scope);
    (project, report, fixed)
}

/// What `fix` would make of one buffer. `None` if that is what it is.
pub fn fix_buffer(
    project: &Project,
    buffers: &Buffers,
    path: &RepoPath,
    cancel: &CancelToken,
) -> Option<String> {
    let (mut buffers, mut fixed) = (buffers.clone(), None);
    for _ in 0..MAX_PASSES {
        let project = project.with_buffers(&buffers);
        let handoff = project.workspace.entry_for(path)?;
        let findings = run_rules(
            handoff,
            handoff.is_live(true),
            &gather_evidence(handoff.workspace, &[handoff], cancel),
        );
        let Some((_, splices)) = compatible_fixes(&findings).remove(path) else { break };
        let text = apply(&project.workspace.document(path)?.text, splices);
        buffers.insert(path.clone(), text.as_str().into());
        fixed = Some(text);
    }
    fixed
}

/// For each file, how many fixes and their splices. A fix that touches another waits for the next
/// pass.
fn compatible_fixes(findings: &[Finding]) -> BTreeMap<&RepoPath, (usize, Vec<&Splice>)> {
    let mut edits: BTreeMap<_, (usize, Vec<&Splice>)> = BTreeMap::new();
    for (path, splices) in findings.iter().filter_map(Finding::safe_fix).flat_map(|fix| &fix.edits)
    {
        let (count, taken) = edits.entry(path).or_default();
        if !splices.iter().any(|splice| taken.iter().any(|other| splice.touches(other))) {
            *count += 1;
            taken.extend(splices);
        }
    }
    edits
}
