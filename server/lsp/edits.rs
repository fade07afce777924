//! Splices as workspace edits.

use std::collections::BTreeMap;

use tower_lsp::lsp_types::{
    DocumentChangeOperation, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier,
    RenameFile, ResourceOp, TextDocumentEdit, TextEdit, Url, WorkspaceEdit,
};

use super::view::View;
use crate::{edit::Splice, model::Document};

#[derive(Default)]
pub struct EditBuilder {
    files: BTreeMap<(Url, Option<i32>), Vec<TextEdit>>,
    /// Made after the edits.
    pub renames: Vec<(Url, Url)>,
}

impl EditBuilder {
    pub fn add(&mut self, view: &View, document: &Document, splices: &[Splice]) -> Option<()> {
        let edits = self
            .files
            .entry((view.uri(&document.path)?, view.version(&document.path)))
            .or_default();
        for splice in splices {
            let range = view.features.encoding.range(document, &splice.span);
            match edits.last_mut() {
                // Clients differ in the order that they give to insertions at one place.
                Some(last) if last.range == range => last.new_text += &splice.text,
                _ => edits.push(TextEdit::new(range, splice.text.clone())),
            }
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.renames.is_empty()
    }

    pub fn finish(self, versioned: bool) -> WorkspaceEdit {
        if !versioned && self.renames.is_empty() {
            return WorkspaceEdit::new(
                self.files.into_iter().map(|((uri, _), edits)| (uri, edits)).collect(),
            );
        }
        let edits = self.files.into_iter().map(|((uri, version), edits)| {
            DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: edits.into_iter().map(OneOf::Left).collect(),
            })
        });
        let renames = self.renames.into_iter().map(|(old_uri, new_uri)| {
            DocumentChangeOperation::Op(ResourceOp::Rename(RenameFile {
                old_uri,
                new_uri,
                options: None,
                annotation_id: None,
            }))
        });
        let changes = DocumentChanges::Operations(edits.chain(renames).collect());
        WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() }
    }
}
