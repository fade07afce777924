//! Runs `handoff demo`.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use super::terminal::Printer;
use crate::{
    actions::{Answers, Frontend, Request, options::BriefOptions},
    agent::{
        installation::{Installation, is_from_npm},
        launcher::Launcher,
    },
    app::{self, Outcome, Project, Scope, demo},
    text::phrase::sanitize,
};

/// Keeps the briefing short enough to share a screen with the findings.
const BUDGET: usize = 1200;

/// Creates and checks the demo repository, and returns the text to print.
pub fn run(folder: Option<PathBuf>) -> Result<String> {
    let folder = match folder {
        Some(folder) => std::path::absolute(folder)?,
        None => tempfile::Builder::new().prefix("handoff-demo-").tempdir()?.keep(),
    };
    demo::create(&folder)
        .with_context(|| format!("cannot create the demo in {}", folder.display()))?;

    let workspace = Project::open_strict(&folder, &[])?.workspace;
    let report = app::check(&workspace, &Scope::whole_repo(false));
    let printer = Printer { root: &folder, cwd: &folder };
    let request = Request::Brief(BriefOptions { budget: Some(BUDGET), ..BriefOptions::default() });
    let Outcome::Done(briefing) =
        app::run_action(&folder, &request, &Answers::new(), Frontend::default())?
    else {
        bail!("the demo has no handoff to resume");
    };
    Ok(format!(
        include_str!("demo.txt"),
        folder = shell_quote(&folder),
        findings = printer.render_full(&workspace, &report) + &printer.render_summary(&report),
        handoff = program(&folder),
        budget = BUDGET,
        briefing = briefing.report.trim_end(),
        latest = demo::LATEST_HANDOFF,
    ))
}

/// Returns the command that runs this program in `folder`.
fn program(folder: &Path) -> String {
    let was_on_path = env::args_os().next().is_some_and(|it| Path::new(&it).iter().count() == 1);
    let path = env::current_exe().unwrap_or_default();
    match Installation::detect(folder).launcher {
        Some(launcher @ (Launcher::Path | Launcher::Npx(_))) if is_from_npm(&path) => {
            launcher.shell_command()
        }
        _ if was_on_path => "handoff".to_owned(),
        _ => shell_quote(&path),
    }
}

fn shell_quote(path: &Path) -> String {
    let path = sanitize(&path.display().to_string());
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/\\:._-".contains(c));
    if is_plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
