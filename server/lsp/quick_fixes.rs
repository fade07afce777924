//! Quick fixes, one by one and all at once.

use tower_lsp::lsp_types::{CodeAction, CodeActionKind, Range};

use super::{code_actions, edits::EditBuilder, pools::in_background, view::View};
use crate::{
    app,
    edit::Splice,
    model::{Finding, Fix, Safety},
    text::{Span, path::RepoPath},
};

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.handoff");

/// The fixes for the findings in `range`, else for those on its lines.
pub fn quick_fixes(
    view: &View,
    path: &RepoPath,
    range: Range,
    versioned: bool,
) -> Option<Vec<CodeAction>> {
    let handoff = view.handoff_for(path)?;
    let evidence =
        in_background(|| app::gather_evidence(handoff.workspace, &[handoff], &view.cancel));
    let findings = app::run_rules(handoff, handoff.is_live(true), &evidence);
    let asked = view.offset(path, range.start)?..view.offset(path, range.end)?;
    let lines = &handoff.workspace.document(path)?.lines;
    let within = |span: Span| {
        let touches = |f: &&Finding| {
            f.location.path == *path
                && f.location.span.start <= span.end
                && span.start <= f.location.span.end
        };
        Some(findings.iter().filter(touches).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let found = within(asked.clone())
        .or_else(|| within(lines.span_at(asked.start).start..lines.span_at(asked.end).end));
    let actions = found.into_iter().flatten().flat_map(|finding| {
        let fixes = finding.fixes.iter().map(|fix| fix_action(view, finding, fix, versioned));
        fixes.chain([code_actions::action_for_finding(view, finding)])
    });
    Some(actions.flatten().collect())
}

fn fix_action(view: &View, finding: &Finding, fix: &Fix, versioned: bool) -> Option<CodeAction> {
    let mut edits = EditBuilder::default();
    for (path, splices) in &fix.edits {
        edits.add(view, view.project.workspace.document(path)?, splices)?;
    }
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![view.diagnostic(finding)?]),
        edit: Some(edits.finish(versioned)),
        is_preferred: view.features.preferred_actions.then_some(fix.safety == Safety::Safe),
        ..CodeAction::default()
    })
}

/// What `handoff check --fix` would do to this file.
pub fn fix_all(view: &View, path: &RepoPath, versioned: bool) -> Option<CodeAction> {
    let document = view.handoff_for(path)?.workspace.document(path)?;
    let buffers = view.snapshot.buffers();
    let fixed = in_background(|| app::fix_buffer(&view.project, &buffers, path, &view.cancel))?;
    let mut edits = EditBuilder::default();
    edits.add(view, document, &Splice::from_line_diff(&document.text, &fixed))?;
    Some(CodeAction {
        title: "Apply every safe fix".to_owned(),
        kind: Some(FIX_ALL),
        edit: Some(edits.finish(versioned)),
        ..CodeAction::default()
    })
}
