//! Runs `handoff check`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::{
    ExitStatus, annotations, current_dir, enum_parser, print, print_json,
    progress::with_timer,
    recover_interrupted,
    terminal::{self, Printer},
};
use crate::{
    actions::options::{LATEST_SESSION, SessionInput},
    app::{self, Project, Report, Scope, report_json},
    model::{Level, Tier},
    text::path::RepoPath,
    workspace::{Buffers, SETTINGS_FILE, Workspace, absolutize, find_project_root, path_in_repo},
};

#[derive(Args)]
#[command(after_help = "Exits with 1 if a finding is at or above the --fail-on level, with 2 if \
     the check could not be completed, and with 0 otherwise.")]
pub struct CheckOptions {
    /// Handoff files to check, or folders to search [default: the whole repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also check handoffs that are unlikely to be resumed, such as archived or continued ones
    #[arg(long)]
    all: bool,
    /// Apply the safe fixes: those that need no judgement and keep the author's text
    #[arg(long)]
    fix: bool,
    /// Report only the findings that are new since this revision
    #[arg(long, value_name = "REV", conflicts_with = "fix")]
    since: Option<String>,
    /// Check the staged files, and report only the findings that are new since HEAD
    #[arg(long, conflicts_with_all = ["fix", "since"])]
    staged: bool,
    /// Also check claims that the tests or the build pass against a coding agent's transcript
    /// [default: this worktree's latest session]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = LATEST_SESSION)]
    session: Option<SessionInput>,
    /// The lowest level that fails the check
    #[arg(long, value_name = "LEVEL", default_value = "warning", ignore_case = true)]
    #[arg(value_parser = enum_parser(Level::ALL.map(Level::name), Level::from_name))]
    fail_on: Level,
    /// How to print the findings
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    output_format: OutputFormat,
    /// Like --output-format json, and also prints an error as JSON
    #[arg(long, conflicts_with = "output_format")]
    json: bool,
    /// How long a chain handoff should be [default: from its header or handoff.toml, else standard]
    #[arg(long, ignore_case = true, value_parser = enum_parser(Tier::ALL.map(Tier::name), Tier::from_name))]
    tier: Option<Tier>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    /// Each finding with its source line
    #[default]
    Full,
    /// One line per finding
    Concise,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub fn run(options: &CheckOptions) -> Result<ExitStatus> {
    let mut has_report = false;
    let result = check_and_print(options, &mut has_report);
    if let (Err(error), true) = (&result, options.json && !has_report) {
        print_json(&app::error_json(error))?;
    }
    result
}

fn check_and_print(options: &CheckOptions, has_report: &mut bool) -> Result<ExitStatus> {
    let cwd = current_dir()?;
    let (root, mut scope) = resolve_scope(options, &cwd)?;
    if let Some(input) = &options.session {
        scope.session = with_timer(|| input.load(&root))?;
    }
    if let (Some(session), Some(SessionInput::Latest(_))) = (&scope.session, &options.session) {
        terminal::note(&format!("used the {} ({})", session.description(), session.file_name()));
    }
    recover_interrupted(&root);
    let open = || Project::open(&root, &Buffers::new(), &scope.files, options.tier, None);
    let project = with_timer(open);
    let printer = Printer { root: &root, cwd: &cwd };
    if !project.settings_errors.is_empty() {
        anstream::eprint!("{}", printer.render_settings_errors(&project));
        ensure!(!options.json, "{SETTINGS_FILE} is not valid; `handoff check` shows where");
        return Ok(ExitStatus::Error);
    }
    let (project, report) = with_timer(|| run_check(project, &scope, options))?;
    let workspace = &project.workspace;
    let unreadable = scope.unreadable_files(workspace);
    let has_no_handoff = workspace.all_entries().next().is_none() && report.skipped.is_empty();
    // Print no text report if none of the named files could be read (those errors are printed
    // below), or if a pre-commit hook runs `--staged` in a repository without handoffs.
    let is_empty = (scope.folders.is_empty() && unreadable.len() == scope.files.len())
        || (options.staged && has_no_handoff);
    let format = if options.json { OutputFormat::Json } else { options.output_format };
    if !is_empty || !matches!(format, OutputFormat::Full | OutputFormat::Concise) {
        print_report(&printer, workspace, &report, format)?;
        *has_report = true;
    }

    if options.staged && report.findings.iter().any(|finding| finding.safe_fix().is_some()) {
        terminal::note("to apply the fixes, run `handoff check --fix` and stage the changes");
    }
    for (path, reason) in &report.fix_failures {
        terminal::error(&format!("cannot fix {}: {reason}", printer.display_path(path)));
    }
    for (path, reason) in &unreadable {
        terminal::error(&format!("cannot check {}: {reason}", printer.display_path(path)));
    }
    if !report.fix_failures.is_empty() || !unreadable.is_empty() {
        return Ok(ExitStatus::Error);
    }
    let skipped_files = report.skipped.iter().filter(|skipped| skipped.is_whole_file());
    let skipped_markdown = skipped_files.flat_map(|it| &it.path).any(RepoPath::is_markdown);
    ensure!(report.handoff_count > 0 || !skipped_markdown, "no handoff could be read");
    let fails = report.findings.iter().any(|finding| finding.level >= options.fail_on);
    project.close();
    Ok(if fails { ExitStatus::Findings } else { ExitStatus::Success })
}

fn print_report(
    printer: &Printer,
    workspace: &Workspace,
    report: &Report,
    format: OutputFormat,
) -> Result<()> {
    let json = || report_json::convert_report(workspace, report);
    let summary = printer.render_summary(report);
    let findings = match format {
        OutputFormat::Full => return print(&(printer.render_full(workspace, report) + &summary)),
        OutputFormat::Json => return print_json(&json()),
        OutputFormat::Sarif => {
            return print_json(&annotations::render_sarif(&json().findings, &report.skipped));
        }
        OutputFormat::Concise => printer.render_concise(workspace, report),
        OutputFormat::Github => annotations::render_github(&json().findings),
    };
    // For `concise` and `github`, only the findings go to standard output, for programs to parse.
    print(&findings)?;
    anstream::eprint!("{summary}");
    Ok(())
}

fn run_check(project: Project, scope: &Scope, options: &CheckOptions) -> Result<(Project, Report)> {
    if options.fix {
        return Ok(app::fix(project, scope));
    }
    let repo = &project.workspace.repo;
    let (project, earlier) = if options.staged {
        (project.with_repo(repo.staged_snapshot()?, &scope.files), repo.parent_snapshots()?)
    } else {
        let earlier = options.since.as_ref().map(|revision| repo.base_snapshots(revision));
        (project, earlier.transpose()?.unwrap_or_default())
    };
    let report = app::check_since(&project, scope, earlier);
    // Without the old files, a new finding can be missed, or look like an old one.
    let is_partial = project.workspace.repo.history.as_ref().is_some_and(|it| it.is_partial());
    ensure!(
        options.since.is_none() || !is_partial,
        "this partial clone lacks old files that `--since` needs; run `git fetch --refetch --no-filter`"
    );
    Ok((project, report))
}

/// Returns the root of the repository that the paths on the command line are in, and their scope.
fn resolve_scope(options: &CheckOptions, cwd: &Path) -> Result<(PathBuf, Scope)> {
    let (mut root, mut scope) = (None, Scope { all: options.all, ..Scope::default() });
    for given in &options.paths {
        let path = given.symlink_metadata().and_then(|_| absolutize(given));
        let path = path.with_context(|| format!("cannot check {}", given.display()))?;
        let path_root = find_project_root(&path, Some(cwd));
        let root = root.get_or_insert(path_root.clone());
        let outside = || {
            let (given, root) = (given.display(), root.display());
            format!("{given} is not in the repository at {root}; check one repository at a time")
        };
        ensure!(*root == path_root, outside());
        let list = if path.is_dir() { &mut scope.folders } else { &mut scope.files };
        list.push(path_in_repo(root, &path).with_context(outside)?);
    }
    Ok(match root {
        Some(root) => (root, scope),
        None => (find_project_root(cwd, None), Scope::whole_repo(options.all)),
    })
}
