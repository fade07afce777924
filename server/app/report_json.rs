//! Defines the JSON report of a check. Scripts rely on it, so fields may be added but not changed.

use schemars::JsonSchema;
use serde::Serialize;

use super::{SkippedCheck, check::CheckedFile};
use crate::{app, model, workspace::Workspace};

#[derive(Serialize, JsonSchema)]
pub struct Report<'a> {
    version: u32,
    files: &'a [CheckedFile],
    pub findings: Vec<Finding<'a>>,
    skipped: &'a [SkippedCheck],
    left_out: usize,
    fixed: usize,
    older: usize,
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

pub fn convert_report<'a>(workspace: &Workspace, report: &'a app::Report) -> Report<'a> {
    Report {
        version: 1,
        files: &report.files,
        findings: report.findings.iter().map(|found| convert_finding(workspace, found)).collect(),
        skipped: &report.skipped,
        left_out: report.not_live_count + report.excluded_count,
        fixed: report.fixed.values().sum(),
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
    let document = workspace.document(&location.path);
    let at = |offset| document.map_or((1, 1), |document| document.line_and_column(offset));
    let ((line, column), (end_line, end_column)) = (at(location.span.start), at(location.span.end));
    Location { path: location.path.as_str(), line, column, end_line, end_column }
}
