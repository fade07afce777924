//! The JSON output. Scripts rely on these fields: add to them, and never change one.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    app::{self, Fixed},
    model::{self, Place},
    workspace::Workspace,
};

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
    pub place: Location<'a>,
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
    place: Location<'a>,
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

pub fn report<'a>(workspace: &Workspace, report: &'a app::Report, fixed: &Fixed) -> Report<'a> {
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
        findings: report.findings.iter().map(|found| finding(workspace, found)).collect(),
        skipped: skipped.collect(),
        left_out: report.not_live + report.excluded,
        fixed: fixed.counts.values().sum(),
        older: report.older,
    }
}

fn finding<'a>(workspace: &Workspace, finding: &'a model::Finding) -> Finding<'a> {
    let related = finding.related.iter().map(|related| Related {
        place: location(workspace, &related.place),
        message: &related.note,
    });
    Finding {
        place: location(workspace, &finding.place),
        rule: finding.rule,
        severity: finding.level.name(),
        subject: &finding.subject,
        message: finding.message(),
        commit: finding.commit.as_deref(),
        fixable: finding.safe_fix().is_some(),
        related: related.collect(),
    }
}

fn location<'a>(workspace: &Workspace, place: &'a Place) -> Location<'a> {
    let at = |offset| {
        workspace.document(&place.path).map_or((1, 1), |document| document.line_and_column(offset))
    };
    let ((line, column), (end_line, end_column)) = (at(place.span.start), at(place.span.end));
    Location { path: place.path.as_str(), line, column, end_line, end_column }
}
