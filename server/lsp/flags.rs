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
    workspace::anchored,
};

pub struct Flags {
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

fn path_of(text: &str) -> Result<PathBuf> {
    let as_uri = || file_path(&Url::parse(text).ok()?);
    if text.starts_with("file:") {
        as_uri().with_context(|| format!("{text} names no file"))
    } else {
        Ok(text.into())
    }
}

impl Flags {
    pub async fn of(
        session: &Arc<Session>,
        action: Option<Action>,
        argument: &Value,
    ) -> Result<Self> {
        let (session, argument) = (session.clone(), argument.clone());
        spawn_blocking(move || Self::read(&session, action, &argument)).await?
    }

    fn read(session: &Session, action: Option<Action>, argument: &Value) -> Result<Self> {
        let Envelope { root, uri, path, current, all, unsaved, mut rest } =
            Envelope::deserialize(argument)
                .context("the argument has to be an object, with paths as strings")?;
        rest.retain(|key, value| {
            !["announce", "silent", "page"].contains(&key.as_str()) && !value.is_null()
        });
        let path = path.or(uri).as_deref().map(path_of).transpose()?;
        let current = current.as_deref().map(path_of).transpose()?;
        let known = root
            .as_deref()
            .map(path_of)
            .transpose()?
            .or(path.clone().filter(|path| path.is_absolute()))
            .or(current.clone());
        let known = known
            .or_else(|| session.folders.borrow().first().cloned())
            .or_else(|| session.documents.roots().pop_first());
        let root = session.root_of(&anchored(&known.map_or_else(std::env::current_dir, Ok)?)?);
        let inside = |path: &Path| {
            RepoPath::within(&root, &anchored(&root.join(path))?)
                .with_context(|| format!("{} is outside the repository", path.display()))
        };
        if let Some(Value::String(file)) = rest.get("from") {
            let file = TextFile::read(&inside(&path_of(file)?)?.on_disk(&root))
                .context("cannot read `from`")?;
            rest.insert(
                "from".to_owned(),
                json::value(&file.text).context("`from` is not valid JSON")?,
            );
        }
        // The parent of a branch is a name, and that of a handoff a path.
        let mut arguments: Arguments = serde_json::from_value(rest.into())?;
        let parent = arguments.parent_context.take_if(|_| action != Some(Action::Branch));
        arguments.parent = parent.map(|parent| inside(&path_of(&parent)?)).transpose()?;
        let in_hand = || {
            let is_open_to_it = arguments.format.is_none()
                && arguments.tag.is_none()
                && action.is_some_and(|it| it != Action::Generate);
            let path = inside(current.as_ref().filter(|_| is_open_to_it)?).ok()?;
            let view = session.view(session.documents.snapshot(&root))?;
            view.checked(&path).is_some_and(|handoff| !handoff.kind.is_register()).then_some(path)
        };
        arguments.path = path.as_deref().map(inside).transpose()?.or_else(in_hand);
        let unsaved = unsaved.iter().filter_map(|file| inside(&path_of(file).ok()?).ok()).collect();
        Ok(Self { root, arguments, all, unsaved })
    }
}
