//! Findings as a person reads them.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::{
    app::{FixSummary, Project, Report},
    formats::READERS,
    model::{Document, Finding, Level},
    text::{
        Span,
        path::RepoPath,
        phrase::{join_list, pluralize, sanitize, sanitize_lines},
    },
    workspace::{SETTINGS_FILE, Workspace},
};

const BOLD: Style = Style::new().bold();

pub fn error(message: &str) {
    let red = AnsiColor::BrightRed.on_default().bold();
    anstream::eprintln!("{red}error{red:#}: {}", sanitize_lines(message));
}

pub fn note(message: &str) {
    anstream::eprintln!("{BOLD}note{BOLD:#}: {}", sanitize(message));
}

/// Shows paths from the folder that the user is in, so that a terminal can open them.
pub struct Printer<'a> {
    root: &'a Path,
    cwd: &'a Path,
}

impl<'a> Printer<'a> {
    pub fn new(root: &'a Path, here: &'a Path) -> Self {
        Self { root, cwd: here }
    }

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
                Level::Error => annotate_snippets::Level::ERROR,
                Level::Warning => annotate_snippets::Level::WARNING,
                Level::Info => annotate_snippets::Level::INFO,
                Level::Hint => annotate_snippets::Level::HELP.with_name("hint"),
            };
            let title = level.primary_title(sanitize(&finding.problem)).id(finding.rule);
            let mut group =
                Group::with_title(title).element(self.snippet(document, &finding.location.span));
            group =
                group.element(annotate_snippets::Level::HELP.message(sanitize(&finding.advice)));
            if let Some(fix) = finding.safe_fix() {
                group = group.element(
                    annotate_snippets::Level::HELP.with_name("--fix").message(sanitize(&fix.title)),
                );
            }
            text += &(Renderer::styled().render(&[group]) + "\n\n");
        }
        text
    }

    pub fn render_concise(&self, workspace: &Workspace, report: &Report) -> String {
        let line = |(finding, document): (&Finding, &Document)| {
            let (line, column) = document.line_and_column(finding.location.span.start);
            let (path, message) = (self.display_path(&document.path), sanitize(&finding.message()));
            format!(
                "{path}:{line}:{column}: {BOLD}{}[{}]{BOLD:#}: {message}\n",
                finding.level, finding.rule
            )
        };
        with_documents(workspace, report).map(line).collect()
    }

    pub fn render_settings_errors(&self, project: &Project) -> String {
        let rendered = project.settings_errors.iter().map(|mistake| {
            let title = annotate_snippets::Level::ERROR.primary_title(sanitize(&mistake.message));
            Renderer::styled()
                .render(&[title.element(self.snippet(&project.settings_file, &mistake.span))])
                + "\n"
        });
        rendered.collect()
    }

    /// The first line of `span`.
    fn snippet<'d>(
        &self,
        document: &'d Document,
        span: &Span,
    ) -> Snippet<'d, annotate_snippets::Annotation<'d>> {
        let line = document.context_span(span);
        let shown = |end: usize| sanitize(&document.masked_slice(&(line.start..end.min(line.end))));
        Snippet::source(shown(line.end))
            .line_start(document.lines.line_of(span.start) + 1)
            .path(self.display_path(&document.path))
            .annotation(
                AnnotationKind::Primary.span(shown(span.start).len()..shown(span.end).len()),
            )
    }

    pub fn render_summary(&self, report: &Report, fixed: &FixSummary) -> String {
        let mut text = String::new();
        let mut say = |line: String| text += &(line + "\n");
        for skipped in &report.skipped {
            let path =
                skipped.path.as_ref().map_or(String::new(), |path| self.display_path(path) + ": ");
            say(format!("{BOLD}note{BOLD:#}: {path}{}", sanitize(&skipped.reason)));
        }
        for (path, count) in &fixed.counts {
            say(format!("Fixed {} in {}.", pluralize(*count, "finding"), self.display_path(path)));
        }
        if report.handoff_count > 0 || !report.findings.is_empty() {
            say(format!(
                "{BOLD}Checked {}: {}.{BOLD:#}",
                pluralize(report.handoff_count, "handoff"),
                summarize_levels(&report.findings)
            ));
        } else if report.not_live_count + report.excluded_count > 0 {
            say("No live handoff to check.".to_owned());
        } else if !report.skipped.iter().any(|skipped| skipped.is_whole_file()) {
            say(format!(
                "No handoff found in {}. Looked for:",
                sanitize(&self.root.display().to_string())
            ));
            READERS
                .iter()
                .for_each(|format| say(format!("  {}: {}", format.name(), format.location_hint())));
            say(format!(
                "Name any other Markdown file to check it, or add it to `include` in \
                 {SETTINGS_FILE}."
            ));
        }
        let fixable = report.findings.iter().filter(|finding| finding.safe_fix().is_some()).count();
        if fixable > 0 && fixed.failures.is_empty() {
            say(format!("{fixable} can be fixed with --fix."));
        }
        if report.baseline_count > 0 {
            say(format!("Left out {} from before.", pluralize(report.baseline_count, "finding")));
        }
        if report.not_live_count > 0 {
            say(format!(
                "Left out {} that nobody would resume; --all checks every one.",
                pluralize(report.not_live_count, "handoff")
            ));
        }
        if report.excluded_count > 0 {
            say(format!(
                "Left out {} that {SETTINGS_FILE} excludes.",
                pluralize(report.excluded_count, "handoff")
            ));
        }
        text
    }
}

fn with_documents<'a>(
    workspace: &'a Workspace,
    report: &'a Report,
) -> impl Iterator<Item = (&'a Finding, &'a Document)> {
    report
        .findings
        .iter()
        .filter_map(|finding| Some((finding, &**workspace.document(&finding.location.path)?)))
}

fn summarize_levels(findings: &[Finding]) -> String {
    let of_level =
        |level: Level| match findings.iter().filter(|finding| finding.level == level).count() {
            0 => None,
            count => Some(level.format_count(count)),
        };
    if findings.is_empty() {
        "no findings".to_owned()
    } else {
        join_list(Level::ALL.into_iter().filter_map(of_level), "and")
    }
}
