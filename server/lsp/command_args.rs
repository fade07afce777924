//! Reads the object that a command is given.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::task::spawn_blocking;
use tower_lsp::lsp_types::Url;

use super::{documents::file_path, session::Session};
use crate::{
    actions::{Action, Arguments},
    text::{file::TextFile, json, path::RepoPath},
    workspace::absolutize,
};

pub struct CommandArgs {
    pub root: PathBuf,
    pub arguments: Arguments,
    pub all: bool,
    /// What the client says is unsaved, beside the buffers that we know.
    pub unsaved: Vec<RepoPath>,
}

/// The keys that are not an action's own.
#[derive(Deserialize)]
struct Envelope {
    root: Option<String>,
    uri: Option<String>,
    path: Option<String>,
    /// The file that the user is in, whatever it is.
    current: Option<String>,
    #[serde(default)]
    all: bool,
    #[serde(default)]
    unsaved: Vec<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

fn parse_path(text: &str) -> Result<PathBuf> {
    let as_uri = || file_path(&Url::parse(text).ok()?);
    if text.starts_with("file:") {
        as_uri().with_context(|| format!("{text} names no file"))
    } else {
        Ok(text.into())
    }
}

impl CommandArgs {
    pub async fn parse(
        session: &Arc<Session>,
        action: Option<Action>,
        argument: &Value,
    ) -> Result<Self> {
        let (session, argument) = (session.clone(), argument.clone());
        spawn_blocking(move || Self::parse_blocking(&session, action, &argument)).await?
    }

    fn parse_blocking(session: &Session, action: Option<Action>, argument: &Value) -> Result<Self> {
        let Envelope { root, uri, path, current, all, unsaved, mut rest } =
            Envelope::deserialize(argument)
                .context("the argument has to be an object, with paths as strings")?;
        rest.retain(|key, value| {
            !["announce", "silent", "page"].contains(&key.as_str()) && !value.is_null()
        });
        let path = path.or(uri).as_deref().map(parse_path).transpose()?;
        let current = current.as_deref().map(parse_path).transpose()?;
        let known = root
            .as_deref()
            .map(parse_path)
            .transpose()?
            .or(path.clone().filter(|path| path.is_absolute()))
            .or(current.clone());
        let known = known
            .or_else(|| session.folders.borrow().first().cloned())
            .or_else(|| session.documents.roots().pop_first());
        let root = session.find_root(&absolutize(&known.map_or_else(std::env::current_dir, Ok)?)?);
        let inside = |path: &Path| {
            RepoPath::from_absolute(&root, &absolutize(&root.join(path))?)
                .with_context(|| format!("{} is outside the repository", path.display()))
        };
        if let Some(Value::String(file)) = rest.get("from") {
            let file = TextFile::read(&inside(&parse_path(file)?)?.to_path(&root))
                .context("cannot read `from`")?;
            rest.insert(
                "from".to_owned(),
                json::parse_strict(&file.text).context("`from` is not valid JSON")?,
            );
        }
        // The parent of a branch is a name, and that of a handoff a path.
        let mut arguments: Arguments = serde_json::from_value(rest.into())?;
        let parent = arguments.parent_context.take_if(|_| action != Some(Action::Branch));
        arguments.parent = parent.map(|parent| inside(&parse_path(&parent)?)).transpose()?;
        let in_hand = || {
            let is_open_to_it = arguments.format.is_none()
                && arguments.tag.is_none()
                && action.is_some_and(|it| it != Action::Generate);
            let path = inside(current.as_ref().filter(|_| is_open_to_it)?).ok()?;
            let view = session.view_if_relevant(session.documents.snapshot(&root))?;
            view.handoff_for(&path)
                .is_some_and(|handoff| !handoff.kind.is_pointer_or_index())
                .then_some(path)
        };
        arguments.path = path.as_deref().map(inside).transpose()?.or_else(in_hand);
        let unsaved =
            unsaved.iter().filter_map(|file| inside(&parse_path(file).ok()?).ok()).collect();
        Ok(Self { root, arguments, all, unsaved })
    }
}
