//! A project as one client sees it: findings and places in the protocol's terms.

use std::sync::Arc;

use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    Position, Range, Url,
};

use super::{capabilities::Terms, documents::Snapshot};
use crate::{
    app::Project,
    model::{Finding, Level, Place},
    text::path::RepoPath,
    workspace::Entry,
};

pub struct View {
    pub project: Arc<Project>,
    pub snapshot: Snapshot,
    pub terms: Terms,
}

impl View {
    /// The handoff that an open file belongs to, unless the settings leave it out.
    pub fn checked(&self, path: &RepoPath) -> Option<Entry<'_>> {
        let workspace = &self.project.workspace;
        workspace.owner(path).filter(|handoff| !workspace.settings.exclude.matches(handoff.path()))
    }

    pub fn uri(&self, path: &RepoPath) -> Option<Url> {
        let open = self.snapshot.open.get(path).map(|open| open.uri.clone());
        open.or_else(|| Url::from_file_path(path.on_disk(&self.snapshot.root)).ok())
    }

    pub fn version(&self, path: &RepoPath) -> Option<i32> {
        self.snapshot.open.get(path).map(|open| open.version)
    }

    pub fn offset(&self, path: &RepoPath, position: Position) -> Option<usize> {
        Some(self.terms.encoding.offset(self.project.workspace.document(path)?, position))
    }

    pub fn range(&self, place: &Place) -> Option<Range> {
        Some(self.terms.encoding.range(self.project.workspace.document(&place.path)?, &place.span))
    }

    pub fn diagnostic(&self, finding: &Finding) -> Option<Diagnostic> {
        let related = finding.related.iter().filter_map(|related| {
            let location =
                Location::new(self.uri(&related.place.path)?, self.range(&related.place)?);
            Some(DiagnosticRelatedInformation { location, message: related.note.clone() })
        });
        Some(Diagnostic {
            code: Some(NumberOrString::String(finding.rule.to_owned())),
            related_information: Some(related.collect())
                .filter(|all: &Vec<_>| self.terms.related_information && !all.is_empty()),
            ..diagnostic(self.range(&finding.place)?, finding.level, finding.message())
        })
    }

    pub fn settings_diagnostics(&self) -> Vec<Diagnostic> {
        let range = |span| self.terms.encoding.range(&self.project.settings_file, span);
        self.project
            .mistakes
            .iter()
            .map(|mistake| diagnostic(range(&mistake.span), Level::Error, mistake.message.clone()))
            .collect()
    }
}

fn diagnostic(range: Range, level: Level, message: String) -> Diagnostic {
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
