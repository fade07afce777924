//! A project with the client's open buffers. Converts findings and locations to protocol types.

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    self, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position,
    Range, Url,
};

use super::{
    assessments::AssessmentCache,
    capabilities::ClientFeatures,
    documents::{Snapshot, root_uri},
    pools::in_background,
};
use crate::{
    actions::briefing::Assessment,
    app::{self, Project},
    model::{Document, Finding, Level, Location},
    repo::CancelToken,
    text::{Span, path::RepoPath},
    workspace::{Entry, Workspace},
};

pub struct View {
    pub project: Arc<Project>,
    pub snapshot: Snapshot,
    pub features: ClientFeatures,
    pub assessments: AssessmentCache,
    /// The token of the request that this view answers.
    pub cancel: CancelToken,
}

impl View {
    pub fn workspace(&self) -> &Workspace {
        &self.project.workspace
    }

    /// Returns the handoff that a file belongs to, unless the settings exclude that handoff.
    pub fn handoff_for(&self, path: &RepoPath) -> Option<Entry<'_>> {
        self.workspace().entry_for(path).filter(|handoff| !self.is_excluded(*handoff))
    }

    /// Judges a handoff on the thread pool for history searches. A pointer or an index has no verdict.
    pub fn assess(&self, handoff: Entry) -> Option<Arc<Assessment>> {
        if handoff.kind.is_pointer_or_index() {
            return None;
        }
        self.assessments.get(&self.project, handoff.path()).or_else(|| {
            let assessment = Arc::new(in_background(|| app::assess(handoff, &self.cancel)));
            if !self.cancel.is_cancelled() {
                self.assessments.insert(
                    self.project.clone(),
                    handoff.path().clone(),
                    assessment.clone(),
                );
            }
            Some(assessment)
        })
    }

    /// Checks a handoff on the thread pool for history searches, and returns the findings in one file.
    pub fn findings_in(&self, handoff: Entry, document: &Document) -> Vec<Finding> {
        let evidence =
            in_background(|| app::gather_evidence(self.workspace(), &[handoff], &self.cancel));
        let mut findings = app::run_rules(handoff, handoff.is_live(true), &evidence);
        findings.retain(|finding| finding.location.path == document.path);
        findings
    }

    /// Returns this repository's entry in the reply to `handoff/overview`, if it has any handoff.
    pub fn overview(&self) -> Option<Value> {
        let workspace = self.workspace();
        if workspace.entries().next().is_none() && workspace.unreadable().is_empty() {
            return None;
        }
        let mut list = app::overview(app::list(workspace, false), |handoff| self.assess(handoff));
        list["root"] = json!(root_uri(&self.snapshot.root));
        self.features.rename_commands_in(&mut list);
        Some(list)
    }

    pub fn is_excluded(&self, handoff: Entry) -> bool {
        self.workspace().settings.exclude.matches(handoff.path())
    }

    pub fn uri(&self, path: &RepoPath) -> Option<Url> {
        let open = self.snapshot.documents.get(path).map(|open| open.uri.clone());
        open.or_else(|| Url::from_file_path(path.to_path(&self.snapshot.root)).ok())
    }

    /// Returns the version of a file's buffer, or `None` if the file is not open.
    pub fn version(&self, path: &RepoPath) -> Option<i32> {
        self.snapshot.documents.get(path).map(|open| open.version)
    }

    pub fn offset(&self, document: &Document, position: Position) -> usize {
        self.features.encoding.offset(document, position)
    }

    pub fn range(&self, document: &Document, span: &Span) -> Range {
        self.features.encoding.range(document, span)
    }

    pub fn location(&self, Location { path, span }: &Location) -> Option<lsp_types::Location> {
        let range = self.range(self.workspace().document(path)?, span);
        Some(lsp_types::Location::new(self.uri(path)?, range))
    }

    pub fn diagnostic(&self, finding: &Finding) -> Option<Diagnostic> {
        let related = finding.related.iter().filter_map(|related| {
            let location = self.location(&related.location)?;
            Some(DiagnosticRelatedInformation { location, message: related.note.clone() })
        });
        let related: Vec<_> = related.collect();
        let has_related = self.features.related_information && !related.is_empty();
        let Location { path, span } = &finding.location;
        let range = self.range(self.workspace().document(path)?, span);
        let is_subject = |command: &str| finding.subject.contains(command);
        let message =
            self.features.options.command_names.apply(&finding.message(), is_subject).into();
        Some(Diagnostic {
            code: Some(NumberOrString::String(finding.rule.to_owned())),
            related_information: has_related.then_some(related),
            ..new_diagnostic(range, finding.level, message)
        })
    }

    pub fn settings_diagnostics(&self) -> Vec<Diagnostic> {
        let range = |span| self.range(&self.project.settings_file, span);
        let errors = self.project.settings_errors.iter();
        errors.map(|it| new_diagnostic(range(&it.span), Level::Error, it.message.clone())).collect()
    }
}

fn new_diagnostic(range: Range, level: Level, message: String) -> Diagnostic {
    let severity = match level {
        Level::Error => DiagnosticSeverity::ERROR,
        Level::Warning => DiagnosticSeverity::WARNING,
        Level::Info => DiagnosticSeverity::INFORMATION,
        Level::Hint => DiagnosticSeverity::HINT,
    };
    let (severity, source) = (Some(severity), Some("handoff".to_owned()));
    Diagnostic { range, severity, source, message, ..Diagnostic::default() }
}
