//! The JSON output. Scripts rely on these fields: add to them, and never change one.

use schemars::JsonSchema;
use serde::Serialize;

use super::FixSummary;
use crate::{app, model, workspace::Workspace};
#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    version: u32,
    files: Vec<File<'a>>,
    pub findings: Vec<Finding<'a>>,
    skipped: Vec<Skipped<'a>>,
    left_out: usize,
    fixed: usize,
    older: usize,
}

#[derive(Serialize, JsonSchema)]
struct File<'a> {
    path: &'a str,
    format: &'a str,
    live: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding<'a> {
    #[serde(flatten)]
    pub location: Location<'a>,
    pub rule: &'a str,
    pub severity: &'a str,
    subject: &'a str,
    pub message: String,
    commit: Option<&'a str>,
    fixable: bool,
    related: Vec<Related<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    #[serde(flatten)]
    location: Location<'a>,
    message: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Location<'a> {
    pub path: &'a str,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

#[derive(Serialize, JsonSchema)]
struct Skipped<'a> {
    check: &'a str,
    path: Option<&'a str>,
    reason: &'a str,
}

pub fn convert_report<'a>(
    workspace: &Workspace,
    report: &'a app::Report,
    fixed: &FixSummary,
) -> Report<'a> {
    let files = report.files.iter().map(|file| File {
        path: file.path.as_str(),
        format: file.format,
        live: file.live,
    });
    let skipped = report.skipped.iter().map(|skipped| Skipped {
        check: skipped.check.name(),
        path: skipped.path.as_ref().map(|path| path.as_str()),
        reason: &skipped.reason,
    });
    Report {
        version: 1,
        files: files.collect(),
        findings: report.findings.iter().map(|found| convert_finding(workspace, found)).collect(),
        skipped: skipped.collect(),
        left_out: report.not_live_count + report.excluded_count,
        fixed: fixed.counts.values().sum(),
        older: report.baseline_count,
    }
}

fn convert_finding<'a>(workspace: &Workspace, finding: &'a model::Finding) -> Finding<'a> {
    let related = finding.related.iter().map(|related| Related {
        location: convert_location(workspace, &related.location),
        message: &related.note,
    });
    Finding {
        location: convert_location(workspace, &finding.location),
        rule: finding.rule,
        severity: finding.level.name(),
        subject: &finding.subject,
        message: finding.message(),
        commit: finding.commit.as_deref(),
        fixable: finding.safe_fix().is_some(),
        related: related.collect(),
    }
}

fn convert_location<'a>(workspace: &Workspace, location: &'a model::Location) -> Location<'a> {
    let at = |offset| {
        workspace
            .document(&location.path)
            .map_or((1, 1), |document| document.line_and_column(offset))
    };
    let ((line, column), (end_line, end_column)) = (at(location.span.start), at(location.span.end));
    Location { path: location.path.as_str(), line, column, end_line, end_column }
}
