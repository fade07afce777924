//! Runs an action from the command line, and asks its questions on the terminal.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use super::{ExitStatus, current_dir, print, print_json, progress, terminal};
use crate::{
    actions::{Answers, Frontend, Question, Request},
    app::{self, ActionResult, Outcome},
    repo::Repo,
    text::{
        file::TextFile,
        json,
        limits::{self, MAX_BYTES},
        path::RepoPath,
        phrase::{sanitize, sanitize_lines},
    },
    workspace::{absolutize, find_project_root, path_in_repo},
};

pub fn run(request: Request) -> Result<ExitStatus> {
    let as_json = request.write_options().output.json;
    print_outcome(run_interactive(request, as_json), as_json)
}

pub fn print_outcome(outcome: Result<Outcome>, as_json: bool) -> Result<ExitStatus> {
    match &outcome {
        Ok(outcome) if as_json => print_json(&outcome.to_json())?,
        Err(error) if as_json => print_json(&app::error_json(error))?,
        Ok(Outcome::Question(question)) => print(&render_question(question))?,
        Ok(Outcome::Done(result)) => print_result(result)?,
        // The caller prints the error.
        Err(_) => {}
    }
    Ok(match outcome? {
        Outcome::Question(_) => ExitStatus::Question,
        Outcome::Done(result) if result.has_failed() => ExitStatus::Error,
        Outcome::Done(_) => ExitStatus::Success,
    })
}

/// Runs the request. On a terminal, it asks each question that comes up and tries again.
fn run_interactive(mut request: Request, as_json: bool) -> Result<Outcome> {
    let cwd = current_dir()?;
    // If the current folder is not in a repository, use the repository that holds the handoff.
    let start = match request.path_mut() {
        Some(Some(path)) if Repo::find_root(&cwd).is_none() => absolutize(path)?,
        _ => cwd.clone(),
    };
    let root = find_project_root(&start, Some(&cwd));
    request.resolve(|path| resolve_repo_path(&root, path), read_prose)?;
    request.set_working_folder(&root, &cwd);
    let can_ask = !as_json && io::stdin().is_terminal() && io::stderr().is_terminal();
    let frontend = Frontend { is_interactive: can_ask, ..Frontend::default() };
    let mut answers = Answers::new();
    loop {
        let run = || app::run_action(&root, &request, &answers, frontend);
        let outcome = progress::with_timer(run)?;
        let Outcome::Question(question) = &outcome else { return Ok(outcome) };
        let answer = if can_ask { prompt(question)? } else { None };
        let Some(answer) = answer else { return Ok(outcome) };
        answers.insert(question.id.clone(), answer);
    }
}

/// Resolves a path against the current folder, or else the repository's root. A relative path that
/// does not exist is accepted, because reports and prompts may name a handoff by file name alone.
pub fn resolve_repo_path(root: &Path, given: &Path) -> Result<RepoPath> {
    let path = match [given, &root.join(given)].into_iter().find(|path| path.exists()) {
        Some(path) => path_in_repo(root, &absolutize(path)?),
        None if given.is_relative() => given.to_str().and_then(|it| RepoPath::default().join(it)),
        None => None,
    };
    let (given, root) = (given.display(), root.display());
    path.with_context(|| format!("{given} is outside the repository at {root}"))
}

/// Reads the JSON that `--from` names, from a file or from standard input.
fn read_prose(source: &Path) -> Result<Value> {
    let read = || {
        let is_stdin = source == Path::new("-");
        let input: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(source)?) };
        let mut bytes = Vec::new();
        input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        limits::check_size(bytes.len() as u64).map(|()| TextFile::decode(&bytes))
    };
    let file = read().with_context(|| format!("cannot read --from {}", source.display()))?;
    file.encoding.context("the --from input is not valid UTF-8; save it as UTF-8")?;
    json::parse_unique_keys(&file.text).context("the --from input is not valid JSON")
}

/// Prints notes to standard error, because some reports on standard output have a fixed format.
fn print_result(result: &ActionResult) -> Result<()> {
    result.notes.iter().for_each(|note| terminal::note(note));
    let previewed = if result.is_dry_run { &result.changes[..] } else { &[] };
    let diff = previewed.iter().map(|change| change.diff()).join("");
    let gap = if diff.is_empty() { "" } else { "\n" };
    print(&sanitize_lines(&format!("{diff}{gap}{}\n", result.report)))?;
    for effect in &result.effects {
        let show = if effect.is_fatal() { terminal::error } else { terminal::note };
        show(&effect.message(result.is_dry_run));
    }
    if result.is_dry_run {
        terminal::note("this was a dry run, so nothing was written");
    }
    Ok(())
}

/// Asks the user for an answer. Returns `None` if they enter an empty line.
fn prompt(question: &Question) -> Result<Option<String>> {
    anstream::eprintln!("{}", sanitize_lines(&question.text));
    for (number, option) in (1..).zip(&question.options) {
        anstream::eprintln!("  {number}. {}: {}", sanitize(&option.id), sanitize(&option.label));
    }
    let validate = |typed: &String| {
        let is_valid = typed.is_empty() || parse_answer(question, typed.trim()).is_some();
        if is_valid { Ok(()) } else { Err("enter a number or an id from the list") }
    };
    let input = dialoguer::Input::new().with_prompt("Answer (empty to cancel)").allow_empty(true);
    let typed: String = input.validate_with(validate).interact()?;
    Ok(parse_answer(question, typed.trim()).filter(|answer| !answer.is_empty()))
}

/// Returns the id of the option whose number or id was typed. Without options, any text is valid.
fn parse_answer(question: &Question, typed: &str) -> Option<String> {
    if question.options.is_empty() {
        return Some(typed.to_owned());
    }
    let mut ids = (1..).zip(question.options.iter().map(|option| &option.id));
    let (_, id) = ids.find(|(number, id)| *id == typed || number.to_string() == typed)?;
    Some(id.clone())
}

/// Renders a question that cannot be asked, with the flag that answers it.
fn render_question(Question { id, text, options }: &Question) -> String {
    let width = options.iter().map(|option| option.id.chars().count()).max().unwrap_or(0);
    let list = options.iter().map(|it| format!("  {:width$}  {}\n", it.id, it.label)).join("");
    let value = if options.is_empty() { "TEXT" } else { "OPTION" };
    let advice = format!("Nothing was changed. Run the command again with --answer {id}={value}");
    sanitize_lines(&format!("{text}\n{list}{advice}\n"))
}
