//! The actions as commands. They write to disk through the same code as the command line, since a
//! workspace edit would leave buffers unsaved and new files empty.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use tokio::task::spawn_blocking;
use tower_lsp::{
    Client,
    lsp_types::{
        Command, MessageActionItem, MessageType, Position, Range, ShowDocumentParams, Url,
    },
};

use super::{documents::file_path, server::Session};
use crate::{
    actions::{Action, Arguments, Choice, Question},
    app::{self, Done, Outcome, Project},
    text::{file::TextFile, json, path::RepoPath},
    workspace::{Buffers, anchored, root_of},
};

pub const LIST: &str = "handoff.list";

pub fn name(action: Action) -> String {
    format!("handoff.{}", action.name().replace("-o", "O"))
}

pub fn all_names() -> Vec<String> {
    Action::ALL.map(name).into_iter().chain([LIST.to_owned()]).collect()
}

/// For a code action, whose result no client shows.
pub fn announced(title: &str, action: Action, mut argument: Value) -> Command {
    argument["announce"] = json!(true);
    Command::new(title.to_owned(), name(action), Some(vec![argument]))
}

/// A question that is still open, to be offered as code actions.
#[derive(Clone)]
pub struct Pending {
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
    let announce = argument["announce"] == true;
    match converse(&client, &session, &command, argument, announce).await {
        Ok(result) => result,
        Err(error) => {
            client.show_message(MessageType::ERROR, format!("handoff: {error:#}")).await;
            app::error_json(&error)
        }
    }
}

async fn converse(
    client: &Client,
    session: &Arc<Session>,
    command: &str,
    mut argument: Value,
    announce: bool,
) -> Result<Value> {
    let Some(action) = Action::ALL.into_iter().find(|action| name(*action) == command) else {
        let all =
            argument.as_object_mut().and_then(|flags| flags.remove("all")) == Some(json!(true));
        let (root, _) = read(session, None, &argument)?;
        return spawn_blocking(move || {
            let project = Project::open(&root, &Buffers::new(), &[], None, None);
            project.require_sound_settings().map(|()| {
                app::list(&project.workspace, all, jiff::ZonedDateTime::now().date()).json()
            })
        })
        .await?;
    };
    loop {
        let (root, arguments) = read(session, Some(action), &argument)?;
        let (snapshot, folder) = (session.documents.snapshot(&root), root.clone());
        session.pending.remove(&root);
        let outcome =
            spawn_blocking(move || app::act(&folder, action, &arguments, &snapshot.unsaved()))
                .await??;
        let question = match &outcome {
            Outcome::Question(question) => question,
            Outcome::Done(done) => {
                session.disk_changed();
                show(client, &root, done, announce).await;
                return Ok(outcome.json());
            }
        };
        let mut has_ended = session.has_ended.subscribe();
        let answer = tokio::select! {
            answer = ask(client, question), if session.terms().asks => answer,
            _ = has_ended.wait_for(|ended| *ended), if session.terms().asks => None,
            else => None,
        };
        match answer {
            Some(answer) => answer_in(&mut argument, question, &answer),
            None => {
                if announce {
                    client
                        .show_message(
                            MessageType::INFO,
                            format!("{} Answer with a code action.", question.text),
                        )
                        .await;
                }
                session
                    .pending
                    .insert(root, Pending { action, argument, question: question.clone() });
                return Ok(outcome.json());
            }
        }
    }
}

pub fn answer_in(argument: &mut Value, question: &Question, answer: &str) {
    let key = if argument.get("answer").is_some() { "answer" } else { "answers" };
    argument[key][&question.id] = json!(answer);
}

/// The repository, and the flags.
fn read(
    session: &Session,
    action: Option<Action>,
    argument: &Value,
) -> Result<(PathBuf, Arguments)> {
    let mut flags = if argument.is_null() {
        Map::new()
    } else {
        argument.as_object().context("the argument has to be an object")?.clone()
    };
    flags.remove("announce");
    let mut take = |key: &str| {
        flags
            .remove(key)
            .filter(|value| !value.is_null())
            .map(|value| {
                path_of(&value).with_context(|| format!("`{key}` has to be a path or a file: URI"))
            })
            .transpose()
    };
    let (root, uri, path) = (take("root")?, take("uri")?, take("path")?);
    // The parent of a branch is a name.
    let parent = if action == Some(Action::Branch) { None } else { take("parent")? };
    let path = path.or(uri);
    let folders = &session.terms().folders;
    let known = root
        .as_ref()
        .or(path.as_ref().filter(|path| path.is_absolute()))
        .or(folders.first())
        .cloned();
    let start = anchored(
        &known
            .or_else(|| session.documents.roots().pop_first())
            .map_or_else(std::env::current_dir, Ok)?,
    )?;
    let root = root_of(
        &start,
        folders.iter().map(PathBuf::as_path).find(|folder| start.starts_with(folder)),
    );

    let inside = |path: &Path| {
        RepoPath::within(&root, &anchored(&root.join(path))?)
            .with_context(|| format!("{} is outside the repository", path.display()))
    };
    if let Some(file) = flags.get("from").and_then(path_of) {
        let text =
            TextFile::read(&inside(&file)?.on_disk(&root)).context("cannot read `from`")?.text;
        flags.insert("from".to_owned(), json::value(&text).context("`from` is not valid JSON")?);
    }
    let arguments: Arguments = serde_json::from_value(flags.into())?;
    let (path, parent) =
        (path.as_deref().map(inside).transpose()?, parent.as_deref().map(inside).transpose()?);
    Ok((root, Arguments { path, parent, ..arguments }))
}

fn path_of(value: &Value) -> Option<PathBuf> {
    let text = value.as_str()?;
    if text.starts_with("file:") { file_path(&Url::parse(text).ok()?) } else { Some(text.into()) }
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
        .show_message_request(MessageType::INFO, &question.text, Some(items))
        .await
        .ok()??;
    question
        .options
        .iter()
        .find(|option| title(option) == chosen.title)
        .map(|option| option.id.clone())
}

async fn show(client: &Client, root: &Path, done: &Done, announce: bool) {
    let uri = done.handoff.as_ref().and_then(|path| Url::from_file_path(path.on_disk(root)).ok());
    // A handoff that was split or archived is no longer where its buffer is.
    let has_moved = done
        .changes
        .iter()
        .any(|change| change.paths().count() == 2 && Some(change.path()) == done.handoff.as_ref());
    if let Some((uri, line)) =
        uri.zip(done.first_prompt.or(has_moved.then_some(0))).filter(|_| !done.is_dry_run)
    {
        let (client, start) = (client.clone(), Position::new(u32::try_from(line).unwrap_or(0), 0));
        let params = ShowDocumentParams {
            uri,
            external: None,
            take_focus: Some(true),
            selection: Some(Range::new(start, start)),
        };
        // Sent whether advertised or not, since Helix does it without saying so.
        tokio::spawn(async move { client.show_document(params).await });
    }
    if announce {
        let remarks = done
            .notes
            .iter()
            .cloned()
            .chain(done.effects.iter().map(|had| had.line(done.is_dry_run)));
        let text = [done.report.clone()].into_iter().chain(remarks).collect::<Vec<_>>().join("\n");
        client
            .show_message(
                if done.has_failed() { MessageType::ERROR } else { MessageType::INFO },
                text,
            )
            .await;
    }
}
