//! `handoff check`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, builder::TypedValueParser};

use super::{ExitStatus, annotations, print, print_json, progress, terminal};
use crate::{
    app::{self, FixSummary, Project, Report, Scope, report_json},
    model::{Level, Tier},
    text::path::RepoPath,
    workspace::{Buffers, absolutize, find_project_root},
};

#[derive(Args)]
#[command(after_help = "Exits with 0 when nothing is at or above --fail-on, 1 when something is, \
     and 2 when it could not check.")]
pub struct CheckOptions {
    /// Handoffs, or folders to look in [default: the whole repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also check the handoffs that nobody would resume
    #[arg(long)]
    all: bool,
    /// Apply the fixes that are proven and lose nothing
    #[arg(long)]
    fix: bool,
    /// Report only the findings that were not there at this revision
    #[arg(long, value_name = "REV", conflicts_with = "fix")]
    since: Option<String>,
    /// Check what is staged, and report only the findings that HEAD does not have
    #[arg(long, conflicts_with_all = ["fix", "since"])]
    staged: bool,
    /// The lowest level that fails the check
    #[arg(long, value_name = "LEVEL", default_value = "warning", ignore_case = true)]
    #[arg(value_parser = enum_parser(Level::ALL.map(Level::name), Level::from_name))]
    fail_on: Level,
    /// How to print the findings
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    output_format: OutputFormat,
    /// How long a chain handoff should be [default: from handoff.toml, else standard]
    #[arg(long, ignore_case = true, value_parser = enum_parser(Tier::ALL.map(Tier::name), Tier::from_name))]
    tier: Option<Tier>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum OutputFormat {
    /// With the source line
    #[default]
    Full,
    /// One line a finding
    Concise,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub fn enum_parser<T: Clone + Send + Sync + 'static, const N: usize>(
    names: [&'static str; N],
    named: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    clap::builder::PossibleValuesParser::new(names)
        .try_map(move |name| named(&name.to_lowercase()).ok_or("unknown name"))
}

pub fn run(options: &CheckOptions) -> Result<ExitStatus> {
    let here = env::current_dir().context("cannot tell which folder this is")?;
    let (root, scope) = resolve_scope(options, &here)?;
    super::recover_interrupted(&root);
    let project = progress::with_timer(|| {
        Project::open(&root, &Buffers::new(), &scope.files, options.tier, None)
    });
    let view = terminal::Printer::new(&root, &here);
    if !project.settings_errors.is_empty() {
        anstream::eprint!("{}", view.render_settings_errors(&project));
        return Ok(ExitStatus::Error);
    }
    let (project, report, fixed) = if options.fix {
        progress::with_timer(|| app::fix(project, &scope))
    } else {
        let (project, report) = progress::with_timer(|| run_check(project, &scope, options))?;
        (project, report, FixSummary::default())
    };
    let workspace = &project.workspace;
    let is_futile = scope.folders.is_empty()
        && scope.files.iter().all(|file| workspace.entry_for(file).is_none());
    let json = || report_json::convert_report(workspace, &report, &fixed);
    match options.output_format {
        OutputFormat::Full | OutputFormat::Concise
            if is_futile
                || options.staged
                    && workspace.all_entries().next().is_none()
                    && report.skipped.is_empty() => {}
        OutputFormat::Full => {
            print(&(view.render_full(workspace, &report) + &view.render_summary(&report, &fixed)))?
        }
        OutputFormat::Concise => {
            print(&view.render_concise(workspace, &report))?;
            anstream::eprint!("{}", view.render_summary(&report, &fixed));
        }
        OutputFormat::Json => print_json(&json())?,
        OutputFormat::Github => {
            print(&annotations::render_github(&json().findings))?;
            anstream::eprint!("{}", view.render_summary(&report, &fixed));
        }
        OutputFormat::Sarif => {
            print_json(&annotations::render_sarif(&json().findings, &report.skipped))?
        }
    }

    if options.staged && report.findings.iter().any(|finding| finding.safe_fix().is_some()) {
        terminal::note("run `handoff check --fix` without --staged, and stage what it changes");
    }
    let mut failures: Vec<_> = fixed
        .failures
        .iter()
        .map(|(path, why)| format!("cannot fix {}: {why}", view.display_path(path)))
        .collect();
    for (file, why) in scope.unreadable_files(workspace) {
        failures.push(format!("cannot check {}: {why}", view.display_path(file)));
    }
    if failures.is_empty()
        && report.handoff_count == 0
        && report.skipped.iter().any(|skipped| {
            skipped.is_whole_file() && skipped.path.as_ref().is_some_and(RepoPath::is_markdown)
        })
    {
        failures.push("no handoff could be read".to_owned());
    }
    failures.iter().for_each(|failure| terminal::error(failure));
    Ok(match () {
        () if !failures.is_empty() => ExitStatus::Error,
        () if report.findings.iter().any(|finding| finding.level >= options.fail_on) => {
            ExitStatus::Findings
        }
        () => ExitStatus::Success,
    })
}

fn run_check(project: Project, scope: &Scope, options: &CheckOptions) -> Result<(Project, Report)> {
    let repo = project.workspace.repo.clone();
    let project = if options.staged {
        project.with_repo(repo.staged_snapshot()?, &scope.files)
    } else {
        project
    };
    let earlier = match &options.since {
        Some(revision) => repo.base_snapshots(revision)?,
        None if options.staged => repo.parent_snapshots()?,
        None => Vec::new(),
    };
    let report = app::check_since(&project, scope, earlier);
    Ok((project, report))
}

fn resolve_scope(options: &CheckOptions, here: &Path) -> Result<(PathBuf, Scope)> {
    let mut scope = Scope { all: options.all, ..Scope::default() };
    let mut root = None;
    for given in &options.paths {
        let path = given
            .symlink_metadata()
            .and_then(|_| absolutize(given))
            .with_context(|| format!("cannot check {}", given.display()))?;
        let its_root = find_project_root(&path, Some(here));
        let root = root.get_or_insert(its_root.clone());
        let Some(inside) = RepoPath::from_absolute(root, &path).filter(|_| *root == its_root)
        else {
            bail!(
                "{} is not in the repository at {}; check one repository at a time",
                given.display(),
                root.display()
            );
        };
        if path.is_dir() { &mut scope.folders } else { &mut scope.files }.push(inside);
    }
    if root.is_none() {
        scope.folders.push(RepoPath::default());
    }
    Ok((root.unwrap_or_else(|| find_project_root(here, None)), scope))
}
