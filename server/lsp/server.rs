//! The handlers. tower-lsp interleaves them at any `await`, so each changes or copies the buffers
//! before its first one.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use dashmap::DashMap;
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    task::spawn_blocking,
};
use tower_lsp::{
    Client, LanguageServer,
    jsonrpc::{Error, Result},
    lsp_types::*,
};

use super::{
    commands::{self, Pending},
    diagnostics::Publisher,
    documents::{Documents, Snapshot, file_path},
    offers,
    positions::Encoding,
    projects::Projects,
    quick_fixes::quick_fixes,
    view::View,
};
use crate::{ide, model::Place, text::path::RepoPath};

pub struct Server {
    session: Arc<Session>,
    client: Client,
}

#[derive(Default)]
pub struct Session {
    pub documents: Documents,
    pub projects: Projects,
    pub changed: Notify,
    /// Set when the client has gone, so that no question waits for it.
    pub has_ended: watch::Sender<bool>,
    /// By the root of the repository.
    pub pending: DashMap<PathBuf, Pending>,
    terms: OnceLock<Terms>,
}

/// What was agreed with the client.
#[derive(Default)]
pub struct Terms {
    encoding: Encoding,
    versioned_edits: bool,
    /// Whether it can put a question to the user.
    pub asks: bool,
    pub folders: Vec<PathBuf>,
}

impl Session {
    pub fn terms(&self) -> &Terms {
        self.terms.get_or_init(Terms::default)
    }

    pub fn disk_changed(&self) {
        self.projects.disk_changed();
        self.changed.notify_one();
    }

    /// Blocks.
    pub fn view(&self, snapshot: Snapshot) -> Option<View> {
        Some(View {
            project: self.projects.current(&snapshot)?,
            snapshot,
            encoding: self.terms().encoding,
        })
    }
}

impl Server {
    pub fn new(client: Client, session: Arc<Session>) -> Self {
        tokio::spawn(Publisher::new(client.clone(), session.clone()).run());
        Self { session, client }
    }

    pub async fn malformed(&self, params: Value) -> Result<Value> {
        Err(if params["parsed"] == true { Error::invalid_request() } else { Error::parse_error() })
    }

    /// Answers from the buffers as they are now. A panic costs this request alone.
    async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&View, &RepoPath) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(open) = self.session.documents.get(uri) else { return Ok(None) };
        let (session, snapshot) =
            (self.session.clone(), self.session.documents.snapshot(&open.root));
        spawn_blocking(move || work(&session.view(snapshot)?, &open.path))
            .await
            .map_err(|_| Error::internal_error())
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let edits = params
            .capabilities
            .workspace
            .as_ref()
            .and_then(|workspace| workspace.workspace_edit.as_ref());
        let folders = params
            .workspace_folders
            .iter()
            .flatten()
            .map(|folder| &folder.uri)
            .chain(&params.root_uri);
        let terms = self.session.terms.get_or_init(|| Terms {
            encoding: Encoding::agreed_with(&params.capabilities),
            versioned_edits: edits.is_some_and(|edits| edits.document_changes == Some(true)),
            asks: params
                .capabilities
                .window
                .as_ref()
                .is_some_and(|window| window.show_message.is_some()),
            folders: folders.filter_map(file_path).collect(),
        });
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..TextDocumentSyncOptions::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, CodeActionKind::SOURCE]),
            ..CodeActionOptions::default()
        };
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                position_encoding: Some(terms.encoding.kind()),
                text_document_sync: Some(sync.into()),
                hover_provider: Some(true.into()),
                definition_provider: Some(OneOf::Left(true)),
                code_action_provider: Some(actions.into()),
                execute_command_provider: Some(ExecuteCommandOptions {
                    commands: commands::all_names(),
                    ..ExecuteCommandOptions::default()
                }),
                ..ServerCapabilities::default()
            },
            server_info: Some(ServerInfo {
                name: "handoff".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.session.documents.open(params.text_document, &self.session.terms().folders);
        self.session.disk_changed();
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        if self
            .session
            .documents
            .change(&uri, version, params.content_changes, self.session.terms().encoding)
            .is_some()
        {
            self.session.changed.notify_one();
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session.documents.save(&params.text_document.uri);
        self.session.disk_changed();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.session.disk_changed();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.documents.close(&params.text_document.uri);
        self.session.disk_changed();
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } =
            params.text_document_position_params;
        let hover = move |view: &View, path: &RepoPath| {
            let (span, value) =
                ide::hover(&view.project.workspace, path, view.offset(path, position)?)?;
            let contents =
                HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
            Some(Hover { contents, range: view.range(&Place { path: path.clone(), span }) })
        };
        self.answer(&text_document.uri, hover).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let TextDocumentPositionParams { text_document, position } =
            params.text_document_position_params;
        let definition = move |view: &View, path: &RepoPath| {
            let ide::Definition { path, line, before } =
                ide::definition(&view.project.workspace, path, view.offset(path, position)?)?;
            let start = view.encoding.position(line, &before);
            Some(Location::new(view.uri(&path)?, Range::new(start, start)).into())
        };
        self.answer(&text_document.uri, definition).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (session, range, only) = (self.session.clone(), params.range, params.context.only);
        let actions = move |view: &View, path: &RepoPath| {
            let pending = session.pending.get(&view.snapshot.root).map(|pending| pending.clone());
            let mut actions: Vec<_> = pending.iter().flat_map(offers::answers).collect();
            actions.extend(
                quick_fixes(view, path, range, session.terms().versioned_edits)
                    .into_iter()
                    .flatten(),
            );
            actions.extend(
                view.offset(path, range.start)
                    .into_iter()
                    .flat_map(|offset| offers::on_handoff(view, path, offset)),
            );
            actions.retain(|action| {
                only.as_ref()
                    .zip(action.kind.as_ref())
                    .is_none_or(|(only, kind)| only.contains(kind))
            });
            Some(actions.into_iter().map(Into::into).collect())
        };
        self.answer(&params.text_document.uri, actions).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        if !commands::all_names().contains(&params.command) {
            return Err(Error::invalid_params(format!("there is no command {}", params.command)));
        }
        // Lua writes an empty object as an empty list.
        let argument = params
            .arguments
            .into_iter()
            .next()
            .filter(|first| !first.is_null() && *first != serde_json::json!([]))
            .unwrap_or(serde_json::json!({}));
        // Spawned, as a reply from the client to a handler that was cancelled would panic.
        let command = tokio::spawn(commands::execute(
            self.client.clone(),
            self.session.clone(),
            params.command,
            argument,
        ));
        command.await.map(Some).map_err(|_| Error::internal_error())
    }
}
