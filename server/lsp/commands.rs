//! Executes the server's commands. Actions write to disk through the same code as the command line,
//! because a workspace edit would leave buffers unsaved and new files empty.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use itertools::{Itertools, chain};
use serde_json::{Value, json};
use tower_lsp::{
    jsonrpc,
    lsp_types::{
        ExecuteCommandParams, MessageActionItem, MessageType, Range, ShowDocumentParams, Url,
    },
};

use super::{
    capabilities::{APPLY_EDIT, OPEN, SEARCH, SESSION, command_name},
    command_args::CommandArgs,
    session::{PendingQuestion, Session},
    task::spawn_with_progress,
};
use crate::{
    actions::{Action, Answers, Choice, Question},
    app::{self, ActionResult, Outcome, Project},
    text::{
        html,
        markup::{break_links, escape, fenced_lines},
        path::RepoPath,
    },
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
    let (is_silent, wants_page) = (argument["silent"] == true, argument["page"] == true);
    let action = Action::ALL.iter().copied().find(|action| command_name(*action) == command);
    let result = match action {
        Some(action) => run_action(&session, action, argument).await,
        None if command == OPEN => open(&session, argument).await,
        None if command == SEARCH => search(&session, argument).await,
        None if command == SESSION => show_session(&session, argument).await,
        None => list(&session, argument).await,
    };
    if !is_silent && let Err(error) = &result {
        session.show_message(MessageType::ERROR, &format!("handoff: {error:#}")).await;
    }
    let mut result = result.unwrap_or_else(|error| app::error_json(&error));
    if wants_page && let Some(page) = render_page(&result, action) {
        result["page"] = json!(page);
    }
    Ok(result)
}

/// Renders a result's report and notes as HTML. Only the report of a briefing is Markdown.
fn render_page(result: &Value, action: Option<Action>) -> Option<String> {
    let report = result["report"].as_str()?;
    let report = match action {
        Some(Action::TakeOver | Action::Brief) => report.to_owned(),
        _ => fenced_lines(report.lines().map(str::to_owned)),
    };
    let list = |key: &str| result[key].as_array().into_iter().flatten();
    let notes = list("notes").chain(list("effects").map(|effect| &effect["message"]));
    let notes = notes.filter_map(Value::as_str).map(|it| format!("> {}\n", escape(it))).join("");
    Some(html::render(&report) + &html::render(&notes))
}

async fn parse_args(session: &Arc<Session>, argument: Value) -> Result<CommandArgs> {
    session.spawn_blocking(move |session| CommandArgs::parse(session, &argument)).await?
}

async fn list(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let CommandArgs { root, all, .. } = parse_args(session, argument).await?.without_options()?;
    let list = move |_: &Session| {
        Ok(app::list(&Project::open_strict(&root, &[])?.workspace, all).with_worktrees().to_json())
    };
    spawn_with_progress(session, "Listing the handoffs", list).await?
}

async fn search(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let args = parse_args(session, argument).await?;
    spawn_with_progress(session, "Searching the handoffs", move |_| args.search()).await?
}

async fn show_session(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let mut args = parse_args(session, argument).await?;
    let (input, root) = (args.take_session()?, args.without_options()?.root);
    let show = move |_: &Session| {
        let transcript = input.load(&root)?.context("`session` cannot be false here")?;
        let workspace = Project::open_strict(&root, &[])?.workspace;
        let report = app::session_report::render_with_claims(transcript, &workspace);
        Ok(json!({"version": 1, "status": "done", "report": report, "changes": []}))
    };
    spawn_with_progress(session, "Reading the session", show).await?
}

async fn open(session: &Arc<Session>, argument: Value) -> Result<Value> {
    let CommandArgs { root, path, .. } = parse_args(session, argument).await?.without_options()?;
    let path = path.context("`handoff.open` needs the `path` of the file to open")?;
    show_document(session, &root, &path, 0);
    Ok(json!({"version": 1, "status": "done", "report": "", "handoff": path, "changes": []}))
}

/// Runs an action, and runs it again each time that the user answers one of its questions.
async fn run_action(session: &Arc<Session>, action: Action, mut argument: Value) -> Result<Value> {
    let is_silent = argument["silent"] == true;
    let announce = argument["announce"] == true && !is_silent;
    loop {
        let args = parse_args(session, argument.clone()).await?;
        let (root, snapshot) = (args.root.clone(), session.documents.snapshot(&args.root));
        session.pending_questions.remove(&root);
        let task = spawn_with_progress(session, action.title(), move |session| {
            let request = args.to_request(session, action)?;
            let unsaved = [args.unsaved, snapshot.unsaved_paths()].concat();
            app::run_action(&args.root, &request, &Answers::new(), &unsaved)
        });
        let outcome = task.await?;
        if let Ok(Outcome::Done(done)) = &outcome {
            session.notify_disk_changed();
            show_result(session, &root, done, announce).await;
        }
        let mut result = outcome.as_ref().map_or_else(app::error_json, Outcome::to_json);
        if is_silent {
            result["root"] = json!(Url::from_directory_path(&root).ok());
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

/// Asks the client to open a file at a zero-based line.
fn show_document(session: &Session, root: &Path, path: &RepoPath, line: usize) {
    if !session.features().declines_show_document
        && let Ok(uri) = Url::from_file_path(path.to_path(root))
    {
        let client = session.client.clone();
        let start = session.features().encoding.position(line, "");
        let selection = Some(Range::new(start, start));
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        tokio::spawn(async move { client.show_document(params).await });
    }
}

/// Opens a new or moved handoff, and shows the report in a message if `announce` is set.
async fn show_result(session: &Session, root: &Path, done: &ActionResult, announce: bool) {
    if let Some(path) = &done.handoff
        && !done.is_dry_run
    {
        // After a split or an archive, the open buffer refers to a file that no longer exists.
        let has_moved = done.changes.iter().any(|it| it.paths().count() == 2 && it.path() == path);
        if let Some(line) = done.first_prompt_line.or(has_moved.then_some(0)) {
            show_document(session, root, path, line);
        }
    }
    if announce {
        let effects = done.effects.iter().map(|effect| effect.message(done.is_dry_run));
        let text = chain!([done.report.clone()], done.notes.clone(), effects).join("\n");
        let kind = if done.has_failed() { MessageType::ERROR } else { MessageType::INFO };
        session.show_message(kind, &text).await;
    }
}
