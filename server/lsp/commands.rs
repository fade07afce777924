//! Executes the server's commands. Actions write to disk through the same code as the command line,
//! because a workspace edit would leave buffers unsaved and new files empty.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, chain};
use serde_json::{Value, json};
use tower_lsp::{
    jsonrpc,
    lsp_types::{
        ExecuteCommandParams, MessageActionItem, MessageType, Range, ShowDocumentParams, Url,
    },
};

use super::{
    capabilities::{APPLY_EDIT, INIT, OPEN, SEARCH, SESSION, SHOW_COMMIT, command_name},
    command_args::CommandArgs,
    documents::root_uri,
    pages,
    session::{PendingQuestion, Session},
    task::spawn_with_progress,
};
use crate::{
    actions::{Action, Answers, Choice, Frontend, Question, Selection},
    agent,
    app::{self, ActionResult, Outcome, Project},
    repo::CancelToken,
    text::markup::break_links,
    workspace::Entry,
};

/// Runs a command. If an action fails, the error is part of the result and not a protocol error.
pub async fn run(session: Arc<Session>, params: ExecuteCommandParams) -> jsonrpc::Result<Value> {
    let command = params.command;
    let mut argument = params.arguments.into_iter().next().unwrap_or_default();
    if !session.features().command_names().contains(&command) {
        return Err(jsonrpc::Error::invalid_params(format!("unknown command `{command}`")));
    }
    if command == APPLY_EDIT {
        let edit = serde_json::from_value(argument).map_err(|error| {
            jsonrpc::Error::invalid_params(format!("{APPLY_EDIT} takes a workspace edit: {error}"))
        })?;
        return Ok(json!(session.client.apply_edit(edit).await?));
    }
    // Lua serialises an empty object as an empty list.
    if argument.is_null() || argument == json!([]) {
        argument = json!({});
    }
    let (is_silent, given) = (argument["silent"] == true, argument.clone());
    let action = Action::ALL.iter().copied().find(|action| command_name(*action) == command);
    let result = match action {
        Some(action) => run_action(&session, action, argument).await,
        None if command == OPEN => open(&session, argument).await,
        None if command == INIT => init(&session, argument).await,
        None if command == SEARCH => search(&session, argument).await,
        None if command == SESSION => show_session(&session, argument).await,
        None if command == SHOW_COMMIT => show_commit(&session, argument).await,
        None => list(&session, argument).await,
    };
    let result = match result {
        Ok(result) if wants_page(&given) && result["report"].is_string() && command != OPEN => {
            with_page(&session, command, given, result).await
        }
        other => other,
    };
    if !is_silent && let Err(error) = &result {
        session.show_message(MessageType::ERROR, &format!("handoff: {error:#}")).await;
    }
    let mut result = result.unwrap_or_else(|error| app::error_json(&error));
    session.features().rename_commands_in(&mut result);
    Ok(result)
}

fn wants_page(argument: &Value) -> bool {
    argument["page"] == true || argument["page"] == "text"
}

async fn with_page(
    session: &Arc<Session>,
    command: String,
    argument: Value,
    mut result: Value,
) -> Result<Value> {
    let root = parse_args(session, argument.clone()).await?.root;
    let add_page = move |session: &Session| {
        let view = session.load_current_view(&root);
        pages::add_page(&view, &command, &argument, &mut result);
        result
    };
    Ok(session.spawn_blocking(add_page).await?)
}

/// Returns the result of a command that only reports.
fn report_json(report: &str) -> Value {
    json!({"version": 1, "status": "done", "report": report, "changes": []})
}

async fn parse_args(session: &Arc<Session>, argument: Value) -> Result<CommandArgs> {
    session.spawn_blocking(move |session| CommandArgs::parse(session, &argument)).await?
}

async fn list(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let is_for_page = wants_page(&argument);
    let CommandArgs { root, all, .. } = parse_args(session, argument).await?.without_options()?;
    let list = move |_: &Session| {
        let project = Project::open_strict(&root, &[])?;
        let listing = app::list(&project.workspace, all).with_worktrees();
        let assess = |handoff: Entry| Some(Arc::new(app::assess(handoff, &CancelToken::default())));
        Ok(if is_for_page { app::overview(listing, assess) } else { listing.to_json() })
    };
    spawn_with_progress(session, "Listing the handoffs", list).await?
}

async fn search(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let args = parse_args(session, argument).await?;
    spawn_with_progress(session, "Searching the handoffs", move |_| args.search()).await?
}

async fn init(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let mut args = parse_args(session, argument).await?;
    let answer = args.take::<Answers>("answers")?.and_then(|mut it| it.remove("agent"));
    let Some(names) = args.take::<String>("agent")?.or(answer) else {
        return Ok(Outcome::Question(agent::init::question()).to_json());
    };
    let agents = agent::init::parse_agents(&names)?;
    let is_dry_run = args.take("dry_run")?.unwrap_or_default();
    let root = args.without_options()?.root;
    let uri = root_uri(&root);
    let set_up = move |_: &Session| agent::init::init(&root, &agents, is_dry_run);
    let mut result = spawn_with_progress(session, "Setting up the agent", set_up).await??.to_json();
    session.notify_disk_changed();
    result["root"] = json!(uri);
    Ok(result)
}

async fn show_session(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let mut args = parse_args(session, argument).await?;
    let (input, root) = (args.take_session()?, args.without_options()?.root);
    let show = move |_: &Session| {
        let transcript = input.load(&root)?.context("`session` cannot be false here")?;
        let workspace = Project::open_strict(&root, &[])?.workspace;
        let report = app::session_report::render_with_claims(transcript, &workspace);
        Ok(report_json(&report))
    };
    spawn_with_progress(session, "Reading the session", show).await?
}

async fn show_commit(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let mut args = parse_args(session, argument).await?;
    let id: String = args.take("commit")?.context("`handoff.showCommit` needs a `commit`")?;
    let root = args.without_options()?.root;
    let show = move |session: &Session| {
        let view = session.load_current_view(&root);
        let report = app::commit_report::render(&view.workspace().repo, &id)?;
        Ok(report_json(&report))
    };
    spawn_with_progress(session, "Reading the commit", show).await?
}

/// Shows a file at a line, or the definition of a name.
async fn open(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let mut args = parse_args(session, argument).await?;
    let (line, name) = (args.take::<usize>("line")?, args.take::<String>("name")?);
    let CommandArgs { root, path, .. } = args.without_options()?;
    let snapshot = session.documents.snapshot(&root);
    let locate = move |session: &Session| {
        let Some(name) = name else {
            let path = path.context("`handoff.open` needs the `path` of the file to open")?;
            ensure!(path.to_path(&snapshot.root).exists(), "{path} does not exist");
            return Ok((path, line.unwrap_or(1)));
        };
        let found = session.load_view(snapshot).workspace().repo.work_tree.occurrences(&name);
        let best = found.first().with_context(|| format!("`{name}` is not in the code"))?;
        Ok((best.path.clone(), best.line))
    };
    let (path, line) = spawn_with_progress(session, "Finding the name", locate).await??;
    show_document(session, &root, &Selection::line_start(&path, line.saturating_sub(1)));
    Ok(json!({"version": 1, "status": "done", "report": "", "handoff": path, "changes": []}))
}

/// Runs an action, and runs it again each time that the user answers one of its questions.
async fn run_action(session: &Arc<Session>, action: Action, mut argument: Value) -> Result<Value> {
    let is_silent = argument["silent"] == true;
    let announce = argument["announce"] == true && !is_silent;
    let is_guided = argument["guided"] == true;
    loop {
        let args = parse_args(session, argument.clone()).await?;
        let (root, snapshot) = (args.root.clone(), session.documents.snapshot(&args.root));
        session.pending_questions.remove(&root);
        let task = spawn_with_progress(session, action.title(), move |session| {
            let request = args.to_request(session, action)?;
            let unsaved = [args.unsaved, snapshot.unsaved_paths()].concat();
            app::run_action(
                &args.root,
                &request,
                &Answers::new(),
                Frontend { unsaved: &unsaved, is_interactive: true, is_guided },
            )
        });
        let outcome = task.await?;
        if let Ok(Outcome::Done(done)) = &outcome {
            if !action.is_read_only() {
                session.notify_disk_changed();
                // A take-over may change no file, and still change which handoff is to be resumed.
                session.notify_overview_changed().await;
            }
            // A silent client closes an archived handoff itself.
            let shows_moved = !is_silent || action != Action::Archive;
            show_result(session, &root, done, shows_moved, announce).await;
        }
        let mut result = outcome.as_ref().map_or_else(app::error_json, Outcome::to_json);
        if matches!(&outcome, Ok(Outcome::Done(done)) if done.is_declined) {
            result["declined"] = json!(true);
        }
        if is_silent {
            result["root"] = json!(root_uri(&root));
            return Ok(result);
        }
        let Outcome::Question(question) = outcome? else { return Ok(result) };
        if let Some(answer) = ask(session, &question).await {
            insert_answer(&mut argument, &question, &answer);
            continue;
        }
        if announce {
            let advice = match question.options[..] {
                [] => "This question needs a typed answer, so run the action in a terminal.",
                _ => "To answer, open a handoff and choose one of its code actions.",
            };
            session.show_message(MessageType::INFO, &format!("{} {advice}", question.text)).await;
        }
        session.pending_questions.insert(root, PendingQuestion { action, argument, question });
        return Ok(result);
    }
}

/// Adds an answer to a command's argument, under `answer` if that key exists, or else `answers`.
pub fn insert_answer(argument: &mut Value, question: &Question, answer: &str) {
    let key = if argument.get("answer").is_some() { "answer" } else { "answers" };
    argument[key][&question.id] = json!(answer);
}

/// Returns the id of the chosen option, or `None` if the question is dismissed or cannot be shown.
async fn ask(session: &Session, question: &Question) -> Option<String> {
    if !session.features().shows_questions || question.options.is_empty() {
        return None;
    }
    let title = |option: &Choice| format!("{}: {}", option.id, option.label);
    let to_item = |title| MessageActionItem { title, properties: Default::default() };
    let items = question.options.iter().map(title).map(to_item).collect();
    let text = break_links(&question.text);
    let mut disconnected = session.disconnected.subscribe();
    let chosen = tokio::select! {
        reply = session.client.show_message_request(MessageType::INFO, text, Some(items)) => reply,
        _ = disconnected.wait_for(|is_set| *is_set) => return None,
    };
    let chosen = chosen.ok()??.title;
    Some(question.options.iter().find(|option| title(option) == chosen)?.id.clone())
}

/// Asks the client to open a file, and to select a part of it.
fn show_document(session: &Session, root: &Path, selection: &Selection) {
    let Selection { path, line, line_prefix, text } = selection;
    if !session.features().declines_show_document
        && let Ok(uri) = Url::from_file_path(path.to_path(root))
    {
        let client = session.client.clone();
        let after = |prefix: &str| session.features().encoding.position(*line, prefix);
        let selection =
            Some(Range::new(after(line_prefix), after(&format!("{line_prefix}{text}"))));
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        tokio::spawn(async move { client.show_document(params).await });
    }
}

/// Opens a new or moved handoff, and shows the report in a message if `announce` is set.
async fn show_result(
    session: &Session,
    root: &Path,
    done: &ActionResult,
    shows_moved: bool,
    announce: bool,
) {
    if let Some(path) = &done.handoff
        && !done.is_dry_run
    {
        // After a split or an archive, the open buffer refers to a file that no longer exists.
        let has_moved = done.changes.iter().any(|it| it.paths().count() == 2 && it.path() == path);
        let moved = (has_moved && shows_moved).then(|| Selection::line_start(path, 0));
        if let Some(selection) = done.selection.as_ref().or(moved.as_ref()) {
            show_document(session, root, selection);
        }
    }
    if announce {
        let effects = done.effects.iter().map(|effect| effect.message(done.is_dry_run));
        let text = chain!([done.report.clone()], done.notes.clone(), effects).join("\n");
        let kind = if done.has_failed() { MessageType::ERROR } else { MessageType::INFO };
        session.show_message(kind, &text).await;
    }
}
