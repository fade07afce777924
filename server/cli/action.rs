//! The actions.

use std::{
    env,
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{ExitStatus, print, print_json, progress, terminal};
use crate::{
    actions::{Action, Answers, Question, Request},
    app::{self, ActionResult, Outcome},
    repo::Repo,
    text::{
        file::TextFile,
        json,
        limits::{self, MAX_BYTES},
        path::RepoPath,
        phrase::{sanitize, sanitize_lines},
    },
    workspace::{absolutize, find_project_root},
};

pub fn run(request: Request) -> Result<ExitStatus> {
    let as_json = request.write_options().output.json;
    print_outcome(run_interactive(request, as_json), as_json)
}

pub fn print_outcome(outcome: Result<Outcome>, as_json: bool) -> Result<ExitStatus> {
    if as_json {
        print_json(&outcome.as_ref().map_or_else(app::error_json, Outcome::to_json))?;
    }
    match outcome? {
        Outcome::Question(question) if !as_json => {
            print(&render_question(&question)).map(|()| ExitStatus::Question)
        }
        Outcome::Question(_) => Ok(ExitStatus::Question),
        Outcome::Done(done) => {
            if !as_json {
                print_result(&done)?;
            }
            Ok(if done.has_failed() { ExitStatus::Error } else { ExitStatus::Success })
        }
    }
}

/// Runs the request. On a terminal, it asks each question that comes up and tries again.
fn run_interactive(mut request: Request, as_json: bool) -> Result<Outcome> {
    let cwd = env::current_dir().context("cannot tell which folder this is")?;
    // Outside any repository, the path of the handoff says which one is meant.
    let start = match request.path_mut() {
        Some(Some(path)) if Repo::find_root(&cwd).is_none() => absolutize(path)?,
        _ => cwd.clone(),
    };
    let root = find_project_root(&start, Some(&cwd));
    request.resolve(|path| resolve_repo_path(&root, path), read_prose)?;
    let can_ask = !as_json && io::stdin().is_terminal() && io::stderr().is_terminal();
    // Other actions may commit, and a commit's hooks or its signing may need the terminal.
    let shows_timer = request.action().is_read_only() || request.action() == Action::TakeOver;
    let mut answers = Answers::new();
    loop {
        let run = || app::run_action(&root, &request, &answers, &[]);
        let outcome = if shows_timer { progress::with_timer(run) } else { run() }?;
        if let Outcome::Question(question) = &outcome
            && can_ask
            && let Some(answer) = prompt(question)?
        {
            answers.insert(question.id.clone(), answer);
        } else {
            return Ok(outcome);
        }
    }
}

/// From this folder, else from the root, else by the file's name alone, as reports and prompts give
/// it.
fn resolve_repo_path(root: &Path, given: &Path) -> Result<RepoPath> {
    let outside = || format!("{} is outside the repository at {}", given.display(), root.display());
    match [given.to_owned(), root.join(given)].iter().find(|path| path.exists()) {
        Some(path) => RepoPath::from_absolute(root, &absolutize(path)?).with_context(outside),
        None => given
            .to_str()
            .filter(|_| given.is_relative())
            .and_then(|path| RepoPath::default().join(path))
            .with_context(outside),
    }
}

fn read_prose(source: &Path) -> Result<Value> {
    let read = || {
        let input: Box<dyn Read> = if source == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(source)?)
        };
        let mut bytes = Vec::new();
        input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        limits::check_size(bytes.len() as u64).map(|()| TextFile::decode(&bytes))
    };
    let file = read().with_context(|| format!("cannot read --from {}", source.display()))?;
    file.encoding.context("--from holds bytes that are not UTF-8, and they would be lost")?;
    json::parse_strict(&file.text).context("--from is not valid JSON")
}

/// By number or by id. `None` if the user backs out, with an empty line.
fn prompt(question: &Question) -> Result<Option<String>> {
    anstream::eprintln!("{}", sanitize_lines(&question.text));
    for (number, option) in (1..).zip(&question.options) {
        anstream::eprintln!("  {number}. {}: {}", sanitize(&option.id), sanitize(&option.label));
    }
    let meant = |typed: &str| {
        let mut options = (1..).zip(&question.options);
        let option =
            options.find(|(number, option)| option.id == typed || number.to_string() == typed);
        option
            .map(|(_, option)| option.id.clone())
            .or(question.options.is_empty().then(|| typed.to_owned()))
    };
    let is_valid = |typed: &String| {
        if typed.is_empty() || meant(typed.trim()).is_some() {
            Ok(())
        } else {
            Err("give a number or an id from the list")
        }
    };
    let input = dialoguer::Input::new().with_prompt("Answer, or Enter to stop").allow_empty(true);
    let typed: String = input.validate_with(is_valid).interact()?;
    Ok(meant(typed.trim()).filter(|answer| !answer.is_empty()))
}

fn render_question(question: &Question) -> String {
    let width = question.options.iter().map(|option| option.id.chars().count()).max().unwrap_or(0);
    let options: String = question
        .options
        .iter()
        .map(|option| format!("  {:width$}  {}\n", option.id, option.label))
        .collect();
    let what = if options.is_empty() { "TEXT" } else { "OPTION" };
    sanitize_lines(&format!(
        "{}\n{options}Nothing was changed. Run this again with --answer {}={what}\n",
        question.text, question.id
    ))
}

/// The report alone goes to standard output, since some have a fixed format.
fn print_result(done: &ActionResult) -> Result<()> {
    done.notes.iter().for_each(|note| terminal::note(note));
    let diff: String =
        done.changes.iter().filter(|_| done.is_dry_run).map(|change| change.diff()).collect();
    print(&sanitize_lines(&format!(
        "{diff}{}{}\n",
        if diff.is_empty() { "" } else { "\n" },
        done.report
    )))?;
    for had in &done.effects {
        let say = if had.error.is_some() && had.effect.is_essential() {
            terminal::error
        } else {
            terminal::note
        };
        say(&had.message(done.is_dry_run));
    }
    if done.is_dry_run {
        terminal::note("this was a dry run, so nothing was written");
    }
    Ok(())
}
