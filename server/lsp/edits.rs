//! Converts splices and file renames to a workspace edit.

use std::collections::BTreeMap;

use tower_lsp::lsp_types::{
    DocumentChangeOperation, DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier,
    RenameFile, ResourceOp, TextDocumentEdit, TextEdit, Url, WorkspaceEdit,
};

use super::{capabilities::ClientFeatures, view::View};
use crate::{edit::Splice, model::Document};

#[derive(Default)]
pub struct EditBuilder {
    files: BTreeMap<(Url, Option<i32>), Vec<TextEdit>>,
    /// The old and new URI of each file to rename. The client renames them after the text edits.
    pub renames: Vec<(Url, Url)>,
}

impl EditBuilder {
    pub fn add(&mut self, view: &View, document: &Document, splices: &[Splice]) -> Option<()> {
        let file = (view.uri(&document.path)?, view.version(&document.path));
        let edits = self.files.entry(file).or_default();
        for splice in splices {
            let range = view.range(document, &splice.span);
            match edits.last_mut() {
                // Merge insertions at the same position, because clients order them differently.
                Some(last) if last.range == range => last.new_text += &splice.text,
                _ => edits.push(TextEdit::new(range, splice.text.clone())),
            }
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.renames.is_empty()
    }

    pub fn finish(self, features: &ClientFeatures) -> WorkspaceEdit {
        if !features.versioned_edits && self.renames.is_empty() {
            let changes = self.files.into_iter().map(|((uri, _), edits)| (uri, edits));
            return WorkspaceEdit::new(changes.collect());
        }
        let edits = self.files.into_iter().map(|((uri, version), edits)| {
            DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: edits.into_iter().map(OneOf::Left).collect(),
            })
        });
        let renames = self.renames.into_iter().map(|(old_uri, new_uri)| {
            let rename = RenameFile { old_uri, new_uri, options: None, annotation_id: None };
            DocumentChangeOperation::Op(ResourceOp::Rename(rename))
        });
        let changes = DocumentChanges::Operations(edits.chain(renames).collect());
        WorkspaceEdit { document_changes: Some(changes), ..WorkspaceEdit::default() }
    }
}
