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

/// One fix can uncover another finding: correcting a parent link may reveal a wrong sequence
/// number. No real case needs this many passes.
const MAX_PASSES: usize = 10;

/// Fixes the files on disk. Returns the updated project, and a report of the remaining findings.
pub fn fix(mut project: Project, scope: &Scope) -> (Project, Report) {
    let (mut fixed, mut fix_failures) = (BTreeMap::new(), BTreeMap::new());
    let mut report = check(&project.workspace, scope);
    for pass in 1..=MAX_PASSES {
        let mut edits = compatible_fixes(&report.findings);
        edits.retain(|path, _| !fix_failures.contains_key(*path));
        if edits.is_empty() {
            break;
        }
        let workspace = &project.workspace;
        let (root, mut written) = (&workspace.repo.root, Buffers::new());
        // The lock stops an action from replacing the same file at the same time. Fixing goes on
        // without it on a file system that has no locks, because no action can write there.
        let lock = Journal::lock(root, &workspace.repo.state_dir);
        for (path, (count, splices)) in edits {
            let Some(document) = workspace.document(path) else { continue };
            let (old, new) = (&document.text, apply(&document.text, splices));
            match replace_text(root, &path.to_path(root), old, &new, ModifiedTime::Preserve) {
                Ok(()) => {
                    *fixed.entry(path.clone()).or_default() += count;
                    // Cache the new text: after so quick a write, the timestamp may be unchanged.
                    written.insert(path.clone(), new.into());
                }
                // The file changed after it was read. The next pass reads it again and retries.
                Err(error) if error.is::<FileChangedError>() && pass < MAX_PASSES => {}
                Err(error) => {
                    fix_failures.insert(path.clone(), format!("{error:#}"));
                }
            }
        }
        drop(lock);
        let tier = workspace.settings.forced_tier;
        project = Project::open(root, &written, &scope.files, tier, Some(&project));
        report = check(&project.workspace, scope);
    }
    (project, Report { fixed, fix_failures, ..report })
}

/// Returns the text of one buffer after all safe fixes, or `None` if there is nothing to fix.
pub fn fix_buffer(
    project: &Project,
    buffers: &Buffers,
    path: &RepoPath,
    cancel: &CancelToken,
) -> Option<String> {
    let (mut buffers, mut fixed) = (buffers.clone(), None);
    for _ in 0..MAX_PASSES {
        let workspace = project.with_buffers(&buffers).workspace;
        let handoff = workspace.entry_for(path)?;
        let evidence = gather_evidence(&workspace, &[handoff], cancel);
        let findings = run_rules(handoff, handoff.is_live(true), &evidence);
        let Some((_, splices)) = compatible_fixes(&findings).remove(path) else { break };
        let text = apply(&workspace.document(path)?.text, splices);
        buffers.insert(path.clone(), text.as_str().into());
        fixed = Some(text);
    }
    fixed
}

/// Returns the number of safe fixes in each file, and their splices. A fix that overlaps or adjoins
/// an earlier one is left for the next pass.
fn compatible_fixes(findings: &[Finding]) -> BTreeMap<&RepoPath, (usize, Vec<&Splice>)> {
    let mut edits: BTreeMap<_, (usize, Vec<&Splice>)> = BTreeMap::new();
    for (path, splices) in findings.iter().filter_map(Finding::safe_fix).flat_map(|it| &it.edits) {
        let (count, accepted) = edits.entry(path).or_default();
        if !splices.iter().any(|splice| accepted.iter().any(|other| splice.touches(other))) {
            *count += 1;
            accepted.extend(splices);
        }
    }
    edits
}
