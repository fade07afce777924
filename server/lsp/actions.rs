//! Quick fixes.

use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, DocumentChanges, OneOf,
    OptionalVersionedTextDocumentIdentifier, Range, TextDocumentEdit, TextEdit, WorkspaceEdit,
};

use super::view::View;
use crate::{
    app,
    model::{Finding, Fix, Place, Safety},
    text::{Span, path::RepoPath},
};

/// The fixes for the findings in `range`, else for those on its lines.
pub fn quick_fixes(
    view: &View,
    path: &RepoPath,
    range: Range,
    versioned: bool,
) -> Option<Vec<CodeActionOrCommand>> {
    let handoff = view.checked(path)?;
    let findings =
        app::findings(handoff, handoff.is_live(true), &app::gather(handoff.workspace, &[handoff]));
    let asked = view.offset(path, range.start)?..view.offset(path, range.end)?;
    let lines = &handoff.workspace.document(path)?.lines;
    let within = |span: Span| {
        let touches = |f: &&Finding| {
            f.place.path == *path
                && f.place.span.start <= span.end
                && span.start <= f.place.span.end
        };
        Some(findings.iter().filter(touches).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let found = within(asked.clone())
        .or_else(|| within(lines.around(asked.start).start..lines.around(asked.end).end));
    let fixes = found
        .into_iter()
        .flatten()
        .flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix)));
    Some(
        fixes
            .filter_map(|(finding, fix)| action(view, finding, fix, versioned))
            .map(Into::into)
            .collect(),
    )
}

fn action(view: &View, finding: &Finding, fix: &Fix, versioned: bool) -> Option<CodeAction> {
    let mut edits: Vec<TextEdit> = Vec::new();
    for splice in &fix.splices {
        let range = view.range(&Place { path: fix.path.clone(), span: splice.span.clone() })?;
        match edits.last_mut() {
            // Clients differ in the order that they give to insertions at one place.
            Some(last) if last.range == range => last.new_text += &splice.text,
            _ => edits.push(TextEdit::new(range, splice.text.clone())),
        }
    }
    let uri = view.uri(&fix.path)?;
    let edit = if versioned {
        let text_document =
            OptionalVersionedTextDocumentIdentifier { uri, version: view.version(&fix.path) };
        let edit =
            TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() };
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(vec![edit])),
            ..WorkspaceEdit::default()
        }
    } else {
        WorkspaceEdit::new([(uri, edits)].into())
    };
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![view.diagnostic(finding)?]),
        edit: Some(edit),
        is_preferred: Some(fix.safety == Safety::Safe),
        ..CodeAction::default()
    })
}
