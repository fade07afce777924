//! A project as one client sees it: findings and places in the protocol's terms.

use std::sync::Arc;

use tower_lsp::lsp_types::{
    self, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position,
    Range, Url,
};

use super::{capabilities::ClientFeatures, documents::Snapshot};
use crate::{
    app::Project,
    model::{Finding, Level, Location},
    repo::CancelToken,
    text::path::RepoPath,
    workspace::Entry,
};

pub struct View {
    pub project: Arc<Project>,
    pub snapshot: Snapshot,
    pub features: ClientFeatures,
    /// The token of the request that this view answers.
    pub cancel: CancelToken,
}

impl View {
    /// The handoff that an open file belongs to, unless the settings leave it out.
    pub fn handoff_for(&self, path: &RepoPath) -> Option<Entry<'_>> {
        let workspace = &self.project.workspace;
        workspace
            .entry_for(path)
            .filter(|handoff| !workspace.settings.exclude.matches(handoff.path()))
    }

    pub fn uri(&self, path: &RepoPath) -> Option<Url> {
        let open = self.snapshot.documents.get(path).map(|open| open.uri.clone());
        open.or_else(|| Url::from_file_path(path.to_path(&self.snapshot.root)).ok())
    }

    pub fn version(&self, path: &RepoPath) -> Option<i32> {
        self.snapshot.documents.get(path).map(|open| open.version)
    }

    pub fn offset(&self, path: &RepoPath, position: Position) -> Option<usize> {
        Some(self.features.encoding.offset(self.project.workspace.document(path)?, position))
    }

    pub fn range(&self, location: &Location) -> Option<Range> {
        Some(
            self.features
                .encoding
                .range(self.project.workspace.document(&location.path)?, &location.span),
        )
    }

    pub fn diagnostic(&self, finding: &Finding) -> Option<Diagnostic> {
        let related = finding.related.iter().filter_map(|related| {
            let location = lsp_types::Location::new(
                self.uri(&related.location.path)?,
                self.range(&related.location)?,
            );
            Some(DiagnosticRelatedInformation { location, message: related.note.clone() })
        });
        Some(Diagnostic {
            code: Some(NumberOrString::String(finding.rule.to_owned())),
            related_information: Some(related.collect())
                .filter(|all: &Vec<_>| self.features.related_information && !all.is_empty()),
            ..new_diagnostic(self.range(&finding.location)?, finding.level, finding.message())
        })
    }

    pub fn settings_diagnostics(&self) -> Vec<Diagnostic> {
        let range = |span| self.features.encoding.range(&self.project.settings_file, span);
        self.project
            .settings_errors
            .iter()
            .map(|mistake| {
                new_diagnostic(range(&mistake.span), Level::Error, mistake.message.clone())
            })
            .collect()
    }
}

fn new_diagnostic(range: Range, level: Level, message: String) -> Diagnostic {
    let severity = match level {
        Level::Error => DiagnosticSeverity::ERROR,
        Level::Warning => DiagnosticSeverity::WARNING,
        Level::Info => DiagnosticSeverity::INFORMATION,
        Level::Hint => DiagnosticSeverity::HINT,
    };
    Diagnostic {
        range,
        severity: Some(severity),
        source: Some("handoff".to_owned()),
        message,
        ..Diagnostic::default()
    }
}
