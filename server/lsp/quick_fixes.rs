//! Quick fixes.

use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier,
    Range, TextDocumentEdit, TextEdit, WorkspaceEdit,
};

use super::{offers, view::View};
use crate::{
    app,
    edit::Splice,
    model::{Finding, Fix, Place, Safety},
    text::{Span, path::RepoPath},
};

/// The fixes for the findings in `range`, else for those on its lines.
pub fn quick_fixes(
    view: &View,
    path: &RepoPath,
    range: Range,
    versioned: bool,
) -> Option<Vec<CodeAction>> {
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
    let actions = found.into_iter().flatten().flat_map(|finding| {
        finding
            .fixes
            .iter()
            .map(|fix| action(view, finding, fix, versioned))
            .chain([offers::mending(view, finding)])
    });
    Some(actions.flatten().collect())
}

fn text_edits(view: &View, path: &RepoPath, splices: &[Splice]) -> Option<Vec<TextEdit>> {
    let mut edits: Vec<TextEdit> = Vec::new();
    for splice in splices {
        let range = view.range(&Place { path: path.clone(), span: splice.span.clone() })?;
        match edits.last_mut() {
            // Clients differ in the order that they give to insertions at one place.
            Some(last) if last.range == range => last.new_text += &splice.text,
            _ => edits.push(TextEdit::new(range, splice.text.clone())),
        }
    }
    Some(edits)
}

fn action(view: &View, finding: &Finding, fix: &Fix, versioned: bool) -> Option<CodeAction> {
    let mut files = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (path, splices) in &fix.edits {
        files
            .entry((view.uri(path)?, view.version(path)))
            .or_default()
            .extend(text_edits(view, path, splices)?);
    }
    let edit = if versioned {
        let edits = files.into_iter().map(|((uri, version), edits)| TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        });
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(edits.collect())),
            ..WorkspaceEdit::default()
        }
    } else {
        WorkspaceEdit::new(files.into_iter().map(|((uri, _), edits)| (uri, edits)).collect())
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
