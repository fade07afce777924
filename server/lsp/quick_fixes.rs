//! Builds the code actions that edit text: the fixes of a finding, and all safe fixes at once.

use itertools::Itertools;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind};

use super::{capabilities::FIX_ALL, edits::EditBuilder, pools::in_background, view::View};
use crate::{
    app::{self, repeats},
    edit::Splice,
    ide::{self, steps},
    model::{Document, Finding, Fix, Safety},
    text::Span,
    workspace::Entry,
};

/// A finding that an editor shows, with the fixes that it has at the cursor.
pub struct NearbyFinding {
    pub finding: Finding,
    pub fixes: Vec<Fix>,
}

/// Returns the findings that touch `span`, or if there are none, those on the same lines.
pub fn findings_near(
    view: &View,
    handoff: Entry,
    document: &Document,
    span: &Span,
) -> Vec<NearbyFinding> {
    let findings = view.findings_in(handoff, document);
    let touches = |it: &Finding, span: &Span| {
        it.location.span.start <= span.end && span.start <= it.location.span.end
    };
    let lines = document.lines.span_at(span.start).start..document.lines.span_at(span.end).end;
    let area = if findings.iter().any(|it| touches(it, span)) { span } else { &lines };
    let to_nearby = |group: Vec<Finding>| {
        let here = group.iter().position(|it| touches(it, area))?;
        let group = group.into_iter().map(|it| ide::add_ignore_fix(handoff, it)).collect_vec();
        let finding = repeats::merge(&group);
        let own = group[here].fixes.iter().filter(|_| group.len() > 1);
        let own = own.map(|fix| Fix {
            title: format!("{} here only", fix.title),
            safety: Safety::Suggested,
            ..fix.clone()
        });
        Some(NearbyFinding { fixes: finding.fixes.iter().cloned().chain(own).collect(), finding })
    };
    repeats::group(findings).into_iter().filter_map(to_nearby).collect()
}

pub fn quick_fix(view: &View, finding: &Finding, fix: &Fix) -> Option<CodeAction> {
    Some(CodeAction { diagnostics: Some(vec![view.diagnostic(finding)?]), ..to_action(view, fix)? })
}

/// Returns an action that marks the step at `span` as done, if it looks done.
pub fn tick_step(
    view: &View,
    handoff: Entry,
    document: &Document,
    span: &Span,
) -> Option<CodeAction> {
    let assessment =
        steps::touches_open_step(handoff, document, span).then(|| view.assess(handoff))??;
    to_action(view, &steps::tick(document, steps::step_at(&assessment, document, span)?)?)
}

fn to_action(view: &View, fix: &Fix) -> Option<CodeAction> {
    let mut edits = EditBuilder::default();
    for (path, splices) in &fix.edits {
        edits.add(view, view.workspace().document(path)?, splices)?;
    }
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(edits.finish(&view.features)),
        is_preferred: view.features.preferred_actions.then_some(fix.safety == Safety::Safe),
        ..CodeAction::default()
    })
}

/// Returns an action that makes the same edits to `document` as `handoff check --fix`.
pub fn fix_all(view: &View, document: &Document) -> Option<CodeAction> {
    let (buffers, path) = (view.snapshot.buffers(), &document.path);
    let fixed = in_background(|| app::fix_buffer(&view.project, &buffers, path, &view.cancel))?;
    let mut edits = EditBuilder::default();
    edits.add(view, document, &Splice::from_line_diff(&document.text, &fixed))?;
    Some(CodeAction {
        title: "Apply every safe fix".to_owned(),
        kind: Some(FIX_ALL),
        edit: Some(edits.finish(&view.features)),
        ..CodeAction::default()
    })
}
