//! `handoff check`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, builder::TypedValueParser};

use super::{Exit, annotations, print, print_json, progress, terminal};
use crate::{
    app::{self, Fixed, Project, Report, Scope, report_json},
    model::{Level, Tier},
    text::path::RepoPath,
    workspace::{Buffers, anchored, root_of},
};

#[derive(Args)]
#[command(after_help = "Exits with 0 when nothing is at or above --fail-on, 1 when something is, \
     and 2 when it could not check.")]
pub struct Options {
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
    #[arg(value_parser = one_of(Level::ALL.map(Level::name), Level::named))]
    fail_on: Level,
    /// How to print the findings
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    output_format: Output,
    /// How long a chain handoff should be [default: from handoff.toml, else standard]
    #[arg(long, ignore_case = true, value_parser = one_of(Tier::ALL.map(Tier::name), Tier::named))]
    tier: Option<Tier>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Output {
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

pub fn one_of<T: Clone + Send + Sync + 'static, const N: usize>(
    names: [&'static str; N],
    named: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    clap::builder::PossibleValuesParser::new(names)
        .try_map(move |name| named(&name.to_lowercase()).ok_or("unknown name"))
}

pub fn run(options: &Options) -> Result<Exit> {
    let here = env::current_dir().context("cannot tell which folder this is")?;
    let (root, scope) = scope(options, &here)?;
    super::finish_interrupted(&root);
    let project = progress::during(|| {
        Project::open(&root, &Buffers::new(), &scope.files, options.tier, None)
    });
    let view = terminal::View::new(&root, &here);
    if !project.mistakes.is_empty() {
        anstream::eprint!("{}", view.mistakes(&project));
        return Ok(Exit::CouldNot);
    }
    let (project, report, fixed) = if options.fix {
        progress::during(|| app::fix(project, &scope))
    } else {
        let (project, report) = progress::during(|| checked(project, &scope, options))?;
        (project, report, Fixed::default())
    };
    let workspace = &project.workspace;
    let is_futile =
        scope.folders.is_empty() && scope.files.iter().all(|file| workspace.owner(file).is_none());
    let json = || report_json::report(workspace, &report, &fixed);
    match options.output_format {
        Output::Full | Output::Concise
            if is_futile
                || options.staged
                    && workspace.everything().next().is_none()
                    && report.skipped.is_empty() => {}
        Output::Full => print(&(view.full(workspace, &report) + &view.summary(&report, &fixed)))?,
        Output::Concise => {
            print(&view.concise(workspace, &report))?;
            anstream::eprint!("{}", view.summary(&report, &fixed));
        }
        Output::Json => print_json(&json())?,
        Output::Github => {
            print(&annotations::github(&json().findings))?;
            anstream::eprint!("{}", view.summary(&report, &fixed));
        }
        Output::Sarif => print_json(&annotations::sarif(&json().findings, &report.skipped))?,
    }

    if options.staged && report.findings.iter().any(|finding| finding.safe_fix().is_some()) {
        terminal::note("run `handoff check --fix` without --staged, and stage what it changes");
    }
    let mut failures: Vec<_> = fixed
        .failures
        .iter()
        .map(|(path, why)| format!("cannot fix {}: {why}", view.path(path)))
        .collect();
    for (file, why) in scope.unreadable(workspace) {
        failures.push(format!("cannot check {}: {why}", view.path(file)));
    }
    if failures.is_empty()
        && report.handoffs == 0
        && report.skipped.iter().any(|skipped| {
            skipped.is_whole_file() && skipped.path.as_ref().is_some_and(RepoPath::is_markdown)
        })
    {
        failures.push("no handoff could be read".to_owned());
    }
    failures.iter().for_each(|failure| terminal::error(failure));
    Ok(match () {
        () if !failures.is_empty() => Exit::CouldNot,
        () if report.findings.iter().any(|finding| finding.level >= options.fail_on) => {
            Exit::Findings
        }
        () => Exit::Done,
    })
}

fn checked(project: Project, scope: &Scope, options: &Options) -> Result<(Project, Report)> {
    let repo = project.workspace.repo.clone();
    let project = if options.staged { project.on(repo.staged()?, &scope.files) } else { project };
    let earlier = match &options.since {
        Some(revision) => repo.at_and_before_fork(revision)?,
        None if options.staged => repo.at_parents()?,
        None => Vec::new(),
    };
    let report = app::check_since(&project, scope, earlier);
    Ok((project, report))
}

fn scope(options: &Options, here: &Path) -> Result<(PathBuf, Scope)> {
    let mut scope = Scope { all: options.all, ..Scope::default() };
    let mut root = None;
    for given in &options.paths {
        let path = given
            .symlink_metadata()
            .and_then(|_| anchored(given))
            .with_context(|| format!("cannot check {}", given.display()))?;
        let its_root = root_of(&path, Some(here));
        let root = root.get_or_insert(its_root.clone());
        let Some(inside) = RepoPath::within(root, &path).filter(|_| *root == its_root) else {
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
    Ok((root.unwrap_or_else(|| root_of(here, None)), scope))
}
