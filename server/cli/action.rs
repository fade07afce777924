//! The actions.

use std::{
    env,
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{
    ExitStatus,
    flags::{ActionCommand, HandoffSelector, OutputOptions, TargetOptions, WriteOptions},
    print, print_json, progress, terminal,
};
use crate::{
    actions::{Action, Arguments, Question},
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

/// The paths among the flags, as the user wrote them.
#[derive(Default)]
struct PathArgs {
    handoff: Option<PathBuf>,
    parent: Option<PathBuf>,
    from: Option<PathBuf>,
}

fn unpack_command(command: ActionCommand) -> (Action, Arguments, PathArgs, WriteOptions) {
    let none = Arguments::default();
    let on_link = |action, arguments, link: TargetOptions| {
        (action, arguments, PathArgs { handoff: link.path, ..PathArgs::default() }, link.manner)
    };
    let reading =
        |action, HandoffSelector { path, format, project }, budget, reply: OutputOptions| {
            let link = TargetOptions { path, manner: WriteOptions { dry_run: false, reply } };
            on_link(action, Arguments { format, project, budget, ..Arguments::default() }, link)
        };
    match command {
        ActionCommand::Brief { which, budget, reply } => {
            reading(Action::Brief, which, budget, reply)
        }
        ActionCommand::Diff { which, reply } => reading(Action::Diff, which, None, reply),
        ActionCommand::Generate {
            title,
            format,
            from,
            parent,
            tag,
            status,
            project,
            by,
            manner,
        } => (
            Action::Generate,
            Arguments { title, format, tag, status, project, by, ..none },
            PathArgs { handoff: None, parent, from },
            manner,
        ),
        ActionCommand::TakeOver {
            which: HandoffSelector { path, format, project },
            by,
            manner,
        } => on_link(
            Action::TakeOver,
            Arguments { format, project, by, ..none },
            TargetOptions { path, manner },
        ),
        ActionCommand::Advance {
            which,
            step,
            status,
            note,
            error,
            command,
            title,
            from,
            by,
            manner,
        } => {
            let HandoffSelector { path, format, project } = which;
            let arguments = Arguments {
                format,
                project,
                step,
                status,
                note,
                errors: error,
                commands: command,
                title,
                by,
                ..none
            };
            (Action::Advance, arguments, PathArgs { handoff: path, parent: None, from }, manner)
        }
        ActionCommand::Close { link, no_commit } => {
            on_link(Action::Close, Arguments { no_commit, ..none }, link)
        }
        ActionCommand::Archive { link, tag } => {
            on_link(Action::Archive, Arguments { tag, ..none }, link)
        }
        ActionCommand::Split(link) => on_link(Action::Split, none, link),
        ActionCommand::Branch { name, purpose, parent, switch, manner } => on_link(
            Action::Branch,
            Arguments { name, purpose, parent_context: parent, switch, ..none },
            TargetOptions { path: None, manner },
        ),
        ActionCommand::Migrate(link) => on_link(Action::Migrate, none, link),
    }
}

pub fn run(command: ActionCommand) -> Result<ExitStatus> {
    let (action, arguments, paths, manner) = unpack_command(command);
    print_outcome(run_interactive(action, arguments, &paths, &manner), manner.reply.json)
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

/// On a terminal, asks each question and tries again.
fn run_interactive(
    action: Action,
    mut arguments: Arguments,
    paths: &PathArgs,
    manner: &WriteOptions,
) -> Result<Outcome> {
    let here = env::current_dir().context("cannot tell which folder this is")?;
    let outside = paths.handoff.as_deref().filter(|_| Repo::find_root(&here).is_none());
    let root = find_project_root(&outside.map_or(Ok(here.clone()), absolutize)?, Some(&here));
    let inside = |path: &PathBuf| resolve_repo_path(&root, path);
    arguments.path = paths.handoff.as_ref().map(inside).transpose()?;
    arguments.parent = paths.parent.as_ref().map(inside).transpose()?;
    arguments.from = paths.from.as_deref().map(read_prose).transpose()?;
    (arguments.dry_run, arguments.answers) =
        (manner.dry_run, manner.reply.answer.iter().cloned().collect());
    let can_ask = !manner.reply.json && io::stdin().is_terminal() && io::stderr().is_terminal();
    loop {
        let outcome = match action.is_read_only() || action == Action::TakeOver {
            true => progress::with_timer(|| app::run_action(&root, action, &arguments, &[])),
            // A commit's hooks or its signing may want the terminal.
            false => app::run_action(&root, action, &arguments, &[]),
        }?;
        let Outcome::Question(question) = &outcome else { return Ok(outcome) };
        let Some(answer) = can_ask.then(|| prompt(question)).transpose()?.flatten() else {
            return Ok(outcome);
        };
        arguments.answers.insert(question.id.clone(), answer);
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
