//! The actions as commands. They write to disk through the same code as the command line, since a
//! workspace edit would leave buffers unsaved and new files empty.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use regex::Captures;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;
use tower_lsp::{
    Client,
    lsp_types::{
        Command, MessageActionItem, MessageType, Position, Range, ShowDocumentParams, Url,
    },
};

use super::{command_args::CommandArgs, session::Session, task};
use crate::{
    actions::{Action, Answers, Choice, Question},
    app::{self, ActionResult, Outcome, Project},
    text::{
        html,
        markup::{break_links, escape, fenced_lines},
        path::RepoPath,
        regex,
    },
};

pub const OPEN: &str = "handoff.open";
const LIST: &str = "handoff.list";

pub fn command_name(action: Action) -> String {
    format!(
        "handoff.{}",
        regex!("-(.)").replace_all(action.name(), |it: &Captures| it[1].to_uppercase())
    )
}

pub fn all_names() -> Vec<String> {
    Action::ALL.iter().copied().map(command_name).chain([LIST, OPEN].map(str::to_owned)).collect()
}

/// For a code action, whose result no client shows.
pub fn announcing_command(title: &str, action: Action, mut argument: Value) -> Command {
    argument["announce"] = json!(true);
    Command::new(title.to_owned(), command_name(action), Some(vec![argument]))
}

/// A question that is still open, to be offered as code actions.
#[derive(Clone)]
pub struct PendingQuestion {
    pub action: Action,
    pub argument: Value,
    pub question: Question,
}

pub async fn execute(
    client: Client,
    session: Arc<Session>,
    command: String,
    argument: Value,
) -> Value {
    let (is_silent, wants_page) = (argument["silent"] == true, argument["page"] == true);
    let result = match Action::ALL.iter().copied().find(|action| command_name(*action) == command) {
        Some(action) => run_action(&client, &session, action, argument).await,
        None if command == OPEN => open(&client, &session, &argument).await,
        None => list(&session, &argument).await,
    };
    match result {
        Ok(mut result) => {
            if wants_page && result["report"].is_string() {
                result["page"] = json!(render_page(
                    &result,
                    [Action::TakeOver, Action::Brief].map(command_name).contains(&command)
                ));
            }
            result
        }
        Err(error) => {
            if !is_silent {
                show_message(&client, MessageType::ERROR, &format!("handoff: {error:#}")).await;
            }
            app::error_json(&error)
        }
    }
}

/// The report and the remarks on it, as HTML. Only a briefing is Markdown.
fn render_page(result: &Value, is_briefing: bool) -> String {
    let report = result["report"].as_str().unwrap_or_default();
    let list = |key: &str| result[key].as_array().into_iter().flatten();
    let remarks = list("notes").chain(list("effects").map(|effect| &effect["message"]));
    let remarks: String =
        remarks.filter_map(Value::as_str).map(|it| format!("> {}\n", escape(it))).collect();
    let report = if is_briefing {
        report.to_owned()
    } else {
        fenced_lines(report.lines().map(str::to_owned))
    };
    html::render(&report) + &html::render(&remarks)
}

pub async fn show_message(client: &Client, kind: MessageType, text: &str) {
    client.show_message(kind, break_links(text)).await;
}

async fn parse_args(session: &Arc<Session>, argument: &Value) -> Result<CommandArgs> {
    let (session, argument) = (session.clone(), argument.clone());
    spawn_blocking(move || CommandArgs::parse(&session, &argument)).await?
}

async fn list(session: &Arc<Session>, argument: &Value) -> Result<Value> {
    let CommandArgs { root, all, .. } = parse_args(session, argument).await?;
    let list =
        move || Project::open_strict(&root, &[]).map(|it| app::list(&it.workspace, all).to_json());
    spawn_blocking(list).await?
}

async fn open(client: &Client, session: &Arc<Session>, argument: &Value) -> Result<Value> {
    let CommandArgs { root, path, .. } = parse_args(session, argument).await?;
    let path = path.context("give the `path` to open")?;
    show_document(client, session, &root, &path, 0);
    Ok(json!({"version": 1, "status": "done", "report": "", "handoff": path, "changes": []}))
}

async fn run_action(
    client: &Client,
    session: &Arc<Session>,
    action: Action,
    mut argument: Value,
) -> Result<Value> {
    let is_silent = argument["silent"] == true;
    let announce = argument["announce"] == true && !is_silent;
    loop {
        let args = parse_args(session, &argument).await?;
        let (root, owned_session) = (args.root.clone(), session.clone());
        let snapshot = session.documents.snapshot(&root);
        session.pending_questions.remove(&root);
        let progress = task::start_progress(client, session, action.title(), None);
        let act = move || {
            let request = args.to_request(&owned_session, action)?;
            let unsaved: Vec<_> =
                args.unsaved.into_iter().chain(snapshot.unsaved_paths()).collect();
            app::run_action(&args.root, &request, &Answers::new(), &unsaved)
        };
        let outcome = spawn_blocking(act).await?;
        drop(progress);
        let outcome = match outcome {
            Err(error) if !is_silent => return Err(error),
            other => other,
        };
        let mut result = outcome.as_ref().map_or_else(app::error_json, Outcome::to_json);
        if is_silent {
            result["root"] = json!(Url::from_directory_path(&root).ok());
        }
        let question = match &outcome {
            Ok(Outcome::Question(question)) if !is_silent => question,
            Ok(Outcome::Done(done)) => {
                session.notify_disk_changed();
                show_result(client, session, &root, done, announce).await;
                return Ok(result);
            }
            _ => return Ok(result),
        };
        let mut has_ended = session.has_ended.subscribe();
        let answer = tokio::select! {
            answer = ask(client, question), if session.features().shows_questions => answer,
            _ = has_ended.wait_for(|ended| *ended), if session.features().shows_questions => None,
            else => None,
        };
        let Some(answer) = answer else {
            if announce {
                let how = if question.options.is_empty() {
                    "It takes text, so run this in a terminal."
                } else {
                    "Answer with a code action."
                };
                show_message(client, MessageType::INFO, &format!("{} {how}", question.text)).await;
            }
            session
                .pending_questions
                .insert(root, PendingQuestion { action, argument, question: question.clone() });
            return Ok(result);
        };
        insert_answer(&mut argument, question, &answer);
    }
}

pub fn insert_answer(argument: &mut Value, question: &Question, answer: &str) {
    let key = if argument.get("answer").is_some() { "answer" } else { "answers" };
    argument[key][&question.id] = json!(answer);
}

/// `None` if it is dismissed, or has no options to show.
async fn ask(client: &Client, question: &Question) -> Option<String> {
    let title = |option: &Choice| format!("{}: {}", option.id, option.label);
    let items: Vec<_> = question
        .options
        .iter()
        .map(|option| MessageActionItem { title: title(option), properties: Default::default() })
        .collect();
    let items = Some(items).filter(|items| !items.is_empty())?;
    let chosen = client
        .show_message_request(MessageType::INFO, break_links(&question.text), Some(items))
        .await
        .ok()??;
    question
        .options
        .iter()
        .find(|option| title(option) == chosen.title)
        .map(|option| option.id.clone())
}

/// The request is sent unless the client declined it, since Helix supports it without saying so.
fn show_document(client: &Client, session: &Session, root: &Path, path: &RepoPath, line: usize) {
    if session.features().declines_show_document {
        return;
    }
    let Ok(uri) = Url::from_file_path(path.to_path(root)) else { return };
    let (client, start) = (client.clone(), Position::new(u32::try_from(line).unwrap_or(0), 0));
    let selection = Some(Range::new(start, start));
    let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
    tokio::spawn(async move { client.show_document(params).await });
}

async fn show_result(
    client: &Client,
    session: &Session,
    root: &Path,
    done: &ActionResult,
    announce: bool,
) {
    // A handoff that was split or archived is no longer where its buffer is.
    let has_moved = done
        .changes
        .iter()
        .any(|change| change.paths().count() == 2 && Some(change.path()) == done.handoff.as_ref());
    let line = done.first_prompt_line.or(has_moved.then_some(0)).filter(|_| !done.is_dry_run);
    if let Some((path, line)) = done.handoff.as_ref().zip(line) {
        show_document(client, session, root, path, line);
    }
    if announce {
        let remarks = done
            .notes
            .iter()
            .cloned()
            .chain(done.effects.iter().map(|had| had.message(done.is_dry_run)));
        let text = [done.report.clone()].into_iter().chain(remarks).collect::<Vec<_>>().join("\n");
        show_message(
            client,
            if done.has_failed() { MessageType::ERROR } else { MessageType::INFO },
            &text,
        )
        .await;
    }
}
