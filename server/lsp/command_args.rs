//! Parses the JSON object that the client passes to a command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tower_lsp::lsp_types::Url;

use super::{
    documents::{file_path, root_uri},
    session::Session,
};
use crate::{
    actions::{Action, Request, options::SessionInput},
    app,
    edit::resolve_links,
    text::{file::TextFile, json, path::RepoPath, regex},
    workspace::{absolutize, path_in_repo},
};

/// The keys that any command tolerates, because ignoring them cannot change what it does.
const TOLERATED_KEYS: [&str; 10] = [
    "announce",
    "silent",
    "page",
    "guided",
    "automatic",
    "answers",
    "by",
    "budget",
    "no_commit",
    "dry_run",
];

/// The keys that every command takes. They are documented in docs/protocol.md.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct RawArgs {
    root: Option<String>,
    uri: Option<String>,
    path: Option<String>,
    /// The file that the user has open, which need not be a handoff.
    current: Option<String>,
    all: bool,
    unsaved: Vec<String>,
    #[serde(flatten)]
    options: Map<String, Value>,
}

/// A command's argument, with its repository found and its paths made relative to `root`.
pub struct CommandArgs {
    pub root: PathBuf,
    pub path: Option<RepoPath>,
    pub all: bool,
    /// The files that the client reports as unsaved, in addition to the server's unsaved buffers.
    pub unsaved: Vec<RepoPath>,
    current: Option<PathBuf>,
    is_silent: bool,
    options: Map<String, Value>,
}

impl CommandArgs {
    /// Finds the repository that the command is for. This reads the disk, so it may block.
    pub fn parse(session: &Session, argument: &Value) -> Result<Self> {
        let RawArgs { root, uri, path, current, all, unsaved, options } =
            RawArgs::deserialize(argument)
                .context("the command's argument must be an object, with paths as strings")?;
        let parse = |text: Option<String>| text.map(|text| parse_path(text.as_ref())).transpose();
        let (root, path, current) = (parse(root)?, parse(path.or(uri))?, parse(current)?);
        let start = root
            .or(path.clone().filter(|path| path.is_absolute()))
            .or(current.clone())
            .or_else(|| session.folders.borrow().first().cloned())
            .or_else(|| session.documents.roots().pop_first());
        let start = start.map_or_else(std::env::current_dir, Ok)?;
        let root = session.find_root(&absolutize(&start)?);
        let path = path.map(|path| resolve_path(&root, &path)).transpose()?;
        let unsaved =
            unsaved.iter().filter_map(|it| relative_path(&root, it.as_ref()).ok()).collect();
        let options = options.into_iter().filter(|(_, value)| !value.is_null());
        let options = options.map(|(key, value)| (option_name(&key), value)).collect();
        Ok(Self {
            root,
            path,
            all,
            unsaved,
            current,
            is_silent: argument["silent"] == true,
            options,
        })
    }

    /// Removes the `session` option, and returns it. The default is the latest session.
    pub fn take_session(&mut self) -> Result<SessionInput> {
        let mut input =
            SessionInput::deserialize(self.options.remove("session").unwrap_or(true.into()))?;
        input.resolve(&self.root);
        Ok(input)
    }

    /// Removes an option, and returns its value.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.options.remove(key).map(serde_json::from_value);
        value.transpose().with_context(|| format!("`{key}` is not valid"))
    }

    /// Fails if an option was given to a command that has none.
    pub fn without_options(self) -> Result<Self> {
        for key in self.options.keys() {
            ensure!(TOLERATED_KEYS.contains(&key.as_str()), "unknown field `{key}`");
        }
        Ok(self)
    }

    /// Runs a search with these options. The result has the `root` that its paths are relative to.
    pub fn search(mut self) -> Result<Value> {
        self.options.retain(|key, _| !TOLERATED_KEYS.contains(&key.as_str()));
        let options = serde_json::from_value(self.options.into())?;
        let mut result =
            app::search::run(&self.root, &options, |path| relative_path(&self.root, path))?
                .to_json();
        result["root"] = json!(root_uri(&self.root));
        Ok(result)
    }

    pub fn to_request(&self, session: &Session, action: Action) -> Result<Request> {
        let mut request = Request::from_json(action, self.options.clone(), &TOLERATED_KEYS)?;
        let read_prose = |file: &Path| {
            let path = resolve_path(&self.root, file)?;
            let file = TextFile::read(&path.to_path(&self.root));
            let text = file.with_context(|| format!("cannot read the `from` file {path}"))?.text;
            json::parse_unique_keys(&text)
                .context(format!("the `from` file {path} is not valid JSON"))
        };
        request.resolve(|path| resolve_path(&self.root, path), read_prose)?;
        // Someone who supplies the text is a program, and is not asked.
        let can_offer =
            request.prose().is_none() && (self.is_silent || session.features().shows_questions);
        if let Some(options) = request.session_options_mut() {
            options.session.iter_mut().for_each(|input| input.resolve(&self.root));
            options.is_offered = can_offer;
        }

        if let Request::Brief(options) = &mut request {
            options.is_automatic = self.options.get("automatic") == Some(&Value::Bool(true));
        }

        let names_other_handoff = request.format().is_some()
            || request.tag().is_some()
            || matches!(&request, Request::Archive(options) if options.finished);
        if let Some(slot) = request.path_mut() {
            let current = || if names_other_handoff { None } else { self.current_handoff(session) };
            *slot = self.path.clone().or_else(current).map(|path| path.as_str().into());
        }
        Ok(request)
    }

    /// Returns the file that the user has open, if it is a handoff.
    fn current_handoff(&self, session: &Session) -> Option<RepoPath> {
        let path = relative_path(&self.root, self.current.as_ref()?).ok()?;
        let view = app::Project::is_candidate_path(&path)
            .then(|| session.load_current_view(&self.root))?;
        (!view.handoff_for(&path)?.kind.is_pointer_or_index()).then_some(path)
    }
}

/// Converts a JSON key to an option's name: `dryRun` becomes `dry_run`, and a singular key that is
/// named after a command-line flag, such as `error`, becomes `errors`.
fn option_name(key: &str) -> String {
    match key {
        "error" | "command" | "answer" => format!("{key}s"),
        _ => regex!("[A-Z]").replace_all(key, "_$0").to_lowercase(),
    }
}

/// Accepts a path or a `file:` URI.
fn parse_path(given: &Path) -> Result<PathBuf> {
    let Some(uri) = given.to_str().filter(|text| text.starts_with("file:")) else {
        return Ok(given.to_owned());
    };
    let path = Url::parse(uri).ok().and_then(|url| file_path(&url));
    path.with_context(|| format!("{uri} is not a valid file URI"))
}

/// Resolves a path that will be read or opened. It may not leave the repository, even by a link.
fn resolve_path(root: &Path, given: &Path) -> Result<RepoPath> {
    let path = relative_path(root, given)?;
    let leads_out = matches!(resolve_links(root, &path.to_path(root)), Ok(None));
    ensure!(!leads_out, "{path} leads outside the repository through a symbolic link");
    Ok(path)
}

fn relative_path(root: &Path, given: &Path) -> Result<RepoPath> {
    let path = parse_path(given)?;
    path_in_repo(root, &absolutize(&root.join(&path))?)
        .with_context(|| format!("{} is outside the repository", path.display()))
}
