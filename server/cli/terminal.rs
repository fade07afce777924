//! Renders findings, errors and notes for a person at a terminal.

use std::path::Path;

use annotate_snippets::{Annotation, AnnotationKind, Level as Label, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::{
    app::{Project, Report, summarize_levels},
    formats::READERS,
    model::{Document, Finding, Fix, Level},
    text::{
        Span,
        path::RepoPath,
        phrase::{pluralize, sanitize, sanitize_lines},
    },
    workspace::Workspace,
};

const BOLD: Style = Style::new().bold();

pub fn error(message: &str) {
    let red = AnsiColor::BrightRed.on_default().bold();
    anstream::eprintln!("{red}error{red:#}: {}", sanitize_lines(message));
}

pub fn note(message: &str) {
    anstream::eprintln!("{BOLD}note{BOLD:#}: {}", sanitize(message));
}

/// Says what the command is doing.
pub fn status(message: &str) {
    anstream::eprintln!("{}…", sanitize(message));
}

/// Prints paths relative to the current folder, so that a terminal can open them.
pub struct Printer<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
}

impl Printer<'_> {
    pub fn display_path(&self, path: &RepoPath) -> String {
        let on_disk = path.to_path(self.root);
        sanitize(&match RepoPath::from_absolute(self.root, self.cwd) {
            Some(folder) => path.relative_to(&folder),
            None => on_disk.strip_prefix(self.cwd).unwrap_or(&on_disk).display().to_string(),
        })
    }

    pub fn render_full(&self, workspace: &Workspace, report: &Report) -> String {
        let mut text = String::new();
        for (finding, document) in with_documents(workspace, report) {
            let level = match finding.level {
                Level::Error => Label::ERROR,
                Level::Warning => Label::WARNING,
                Level::Info => Label::INFO,
                Level::Hint => Label::HELP.with_name("hint"),
            };
            let title = level.primary_title(sanitize(&finding.problem)).id(finding.rule);
            let advice = Label::HELP.message(sanitize(&finding.advice));
            let fix = |fix: &Fix| Label::HELP.with_name("--fix").message(sanitize(&fix.title));
            let group = title.element(self.snippet(document, &finding.location.span));
            let group = group.element(advice).elements(finding.safe_fix().map(fix));
            text += &(Renderer::styled().render(&[group]) + "\n\n");
        }
        text
    }

    pub fn render_concise(&self, workspace: &Workspace, report: &Report) -> String {
        let line = |(finding, document): (&Finding, &Document)| {
            let (line, column) = document.line_and_column(finding.location.span.start);
            let (path, message) = (self.display_path(&document.path), sanitize(&finding.message()));
            let Finding { level, rule, .. } = finding;
            format!("{path}:{line}:{column}: {BOLD}{level}[{rule}]{BOLD:#}: {message}\n")
        };
        with_documents(workspace, report).map(line).collect()
    }

    pub fn render_settings_errors(&self, project: &Project) -> String {
        let rendered = project.settings_errors.iter().map(|error| {
            let title = Label::ERROR.primary_title(sanitize(&error.message));
            let group = title.element(self.snippet(&project.settings_file, &error.span));
            Renderer::styled().render(&[group]) + "\n"
        });
        rendered.collect()
    }

    /// Returns the first line of `span`, with the span underlined and any secrets masked.
    fn snippet<'d>(&self, document: &'d Document, span: &Span) -> Snippet<'d, Annotation<'d>> {
        let line = document.context_span(span);
        let up_to = |end: usize| sanitize(&document.masked_slice(&(line.start..end.min(line.end))));
        let underline = up_to(span.start).len()..up_to(span.end).len();
        Snippet::source(up_to(line.end))
            .line_start(document.lines.line_of(span.start) + 1)
            .path(self.display_path(&document.path))
            .annotation(AnnotationKind::Primary.span(underline))
    }

    /// Returns what follows the findings: notes, totals, and what was not checked.
    pub fn render_summary(&self, report: &Report) -> String {
        let mut lines = Vec::new();
        for skipped in &report.skipped {
            let path = skipped.path.as_ref().map(|path| self.display_path(path) + ": ");
            let (path, reason) = (path.unwrap_or_default(), sanitize(&skipped.reason));
            lines.push(format!("{BOLD}note{BOLD:#}: {path}{reason}"));
        }
        for (path, &count) in &report.fixed {
            let path = self.display_path(path);
            lines.push(format!("Fixed {} in {path}.", pluralize(count, "finding")));
        }
        if report.handoff_count > 0 || !report.findings.is_empty() {
            let handoffs = pluralize(report.handoff_count, "handoff");
            let levels = summarize_levels(&report.findings);
            lines.push(format!("{BOLD}Checked {handoffs}: {levels}.{BOLD:#}"));
        } else if report.not_live_count + report.excluded_count > 0 {
            lines.push("No live handoff to check.".to_owned());
        } else if !report.skipped.iter().any(|skipped| skipped.is_whole_file()) {
            lines.push(self.render_search_locations());
        }
        let fixable = report.findings.iter().filter_map(Finding::safe_fix).count();
        if fixable > 0 && report.fix_failures.is_empty() {
            lines.push(format!("{} can be fixed with --fix.", pluralize(fixable, "finding")));
        }
        for (count, noun, reason) in [
            (report.baseline_count, "finding", "that existed before these changes"),
            (
                report.finished_count,
                "handoff",
                "of finished work, which `handoff archive --finished` moves away",
            ),
            (
                report.not_live_count - report.finished_count,
                "handoff",
                "unlikely to be resumed; --all checks every one",
            ),
            (report.excluded_count, "handoff", "excluded by handoff.toml"),
        ] {
            if count > 0 {
                lines.push(format!("Skipped {} {reason}.", pluralize(count, noun)));
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    fn render_search_locations(&self) -> String {
        let root = sanitize(&self.root.to_string_lossy());
        let mut text = format!("No handoff found in {root}. Looked for:\n");
        for reader in READERS.iter() {
            text += &format!("  {}: {}\n", reader.name(), reader.location_hint());
        }
        text + "To check another Markdown file, pass its path or add it to `include` in handoff.toml.\n\
            To write a short handoff, run `handoff generate \"A title\" --format plain`."
    }
}

/// Pairs each finding with the document that it is in.
fn with_documents<'a>(
    workspace: &'a Workspace,
    report: &'a Report,
) -> impl Iterator<Item = (&'a Finding, &'a Document)> {
    report.findings.iter().filter_map(|it| Some((it, &**workspace.document(&it.location.path)?)))
}
