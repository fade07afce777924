//! Findings as a person reads them.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use crate::{
    app::{FORMATS, Fixed, Project, Report},
    model::{Document, Finding, Level},
    text::{
        Span,
        path::RepoPath,
        phrase::{counted, listed, printable, printable_lines},
    },
    workspace::{SETTINGS_FILE, Workspace},
};

const BOLD: Style = Style::new().bold();

pub fn error(message: &str) {
    let red = AnsiColor::BrightRed.on_default().bold();
    anstream::eprintln!("{red}error{red:#}: {}", printable_lines(message));
}

pub fn note(message: &str) {
    anstream::eprintln!("{BOLD}note{BOLD:#}: {}", printable(message));
}

/// Shows paths from the folder that the user is in, so that a terminal can open them.
pub struct View<'a> {
    root: &'a Path,
    here: &'a Path,
}

impl<'a> View<'a> {
    pub fn new(root: &'a Path, here: &'a Path) -> Self {
        Self { root, here }
    }

    pub fn path(&self, path: &RepoPath) -> String {
        let on_disk = path.on_disk(self.root);
        printable(&match RepoPath::within(self.root, self.here) {
            Some(folder) => path.relative_to(&folder),
            None => on_disk.strip_prefix(self.here).unwrap_or(&on_disk).display().to_string(),
        })
    }

    pub fn full(&self, workspace: &Workspace, report: &Report) -> String {
        let mut text = String::new();
        for (finding, document) in located(workspace, report) {
            let level = match finding.level {
                Level::Error => annotate_snippets::Level::ERROR,
                Level::Warning => annotate_snippets::Level::WARNING,
                Level::Info => annotate_snippets::Level::INFO,
                Level::Hint => annotate_snippets::Level::HELP.with_name("hint"),
            };
            let title = level.primary_title(printable(&finding.problem)).id(finding.rule);
            let mut group =
                Group::with_title(title).element(self.snippet(document, &finding.place.span));
            group =
                group.element(annotate_snippets::Level::HELP.message(printable(&finding.advice)));
            if let Some(fix) = finding.safe_fix() {
                group = group.element(
                    annotate_snippets::Level::HELP
                        .with_name("--fix")
                        .message(printable(&fix.title)),
                );
            }
            text += &(Renderer::styled().render(&[group]) + "\n\n");
        }
        text
    }

    pub fn concise(&self, workspace: &Workspace, report: &Report) -> String {
        let line = |(finding, document): (&Finding, &Document)| {
            let (line, column) = document.line_and_column(finding.place.span.start);
            let (path, message) = (self.path(&document.path), printable(&finding.message()));
            format!(
                "{path}:{line}:{column}: {BOLD}{}[{}]{BOLD:#}: {message}\n",
                finding.level, finding.rule
            )
        };
        located(workspace, report).map(line).collect()
    }

    pub fn mistakes(&self, project: &Project) -> String {
        let rendered = project.mistakes.iter().map(|mistake| {
            let title = annotate_snippets::Level::ERROR.primary_title(printable(&mistake.message));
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
        let line = document.span_near(span);
        let shown = |end: usize| printable(&document.shown(&(line.start..end.min(line.end))));
        Snippet::source(shown(line.end))
            .line_start(document.lines.index_of(span.start) + 1)
            .path(self.path(&document.path))
            .annotation(
                AnnotationKind::Primary.span(shown(span.start).len()..shown(span.end).len()),
            )
    }

    pub fn summary(&self, report: &Report, fixed: &Fixed) -> String {
        let mut text = String::new();
        let mut say = |line: String| text += &(line + "\n");
        for skipped in &report.skipped {
            let path = skipped.path.as_ref().map_or(String::new(), |path| self.path(path) + ": ");
            say(format!("{BOLD}note{BOLD:#}: {path}{}", printable(&skipped.reason)));
        }
        for (path, count) in &fixed.counts {
            say(format!("Fixed {} in {}.", counted(*count, "finding"), self.path(path)));
        }
        if report.handoffs > 0 || !report.findings.is_empty() {
            say(format!(
                "{BOLD}Checked {}: {}.{BOLD:#}",
                counted(report.handoffs, "handoff"),
                tally(&report.findings)
            ));
        } else if report.not_live + report.excluded > 0 {
            say("No live handoff to check.".to_owned());
        } else if !report.skipped.iter().any(|skipped| skipped.is_whole_file()) {
            say(format!(
                "No handoff found in {}. Looked for:",
                printable(&self.root.display().to_string())
            ));
            FORMATS
                .iter()
                .for_each(|format| say(format!("  {}: {}", format.name(), format.whereabouts())));
            say(format!(
                "Name any other Markdown file to check it, or add it to `include` in \
                 {SETTINGS_FILE}."
            ));
        }
        let fixable = report.findings.iter().filter(|finding| finding.safe_fix().is_some()).count();
        if fixable > 0 && fixed.failures.is_empty() {
            say(format!("{fixable} can be fixed with --fix."));
        }
        if report.older > 0 {
            say(format!("Left out {} from before.", counted(report.older, "finding")));
        }
        if report.not_live > 0 {
            say(format!(
                "Left out {} that nobody would resume; --all checks every one.",
                counted(report.not_live, "handoff")
            ));
        }
        if report.excluded > 0 {
            say(format!(
                "Left out {} that {SETTINGS_FILE} excludes.",
                counted(report.excluded, "handoff")
            ));
        }
        text
    }
}

fn located<'a>(
    workspace: &'a Workspace,
    report: &'a Report,
) -> impl Iterator<Item = (&'a Finding, &'a Document)> {
    report
        .findings
        .iter()
        .filter_map(|finding| Some((finding, &**workspace.document(&finding.place.path)?)))
}

fn tally(findings: &[Finding]) -> String {
    let of_level =
        |level: Level| match findings.iter().filter(|finding| finding.level == level).count() {
            0 => None,
            count => Some(level.counted(count)),
        };
    if findings.is_empty() {
        "no findings".to_owned()
    } else {
        listed(Level::ALL.into_iter().filter_map(of_level), "and")
    }
}
