//! The handlers. tower-lsp interleaves them at any `await`, so each changes or copies the buffers
//! before its first one.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use serde_json::Value;
use tokio::{sync::Notify, task::spawn_blocking};
use tower_lsp::{
    Client, LanguageServer,
    jsonrpc::{Error, Result},
    lsp_types::*,
};

use super::{
    actions::quick_fixes,
    diagnostics::Publisher,
    documents::{Documents, Snapshot, file_path},
    positions::Encoding,
    projects::Projects,
    view::View,
};
use crate::{ide, model::Place, text::path::RepoPath};

pub struct Server(Arc<Session>);

#[derive(Default)]
pub struct Session {
    pub documents: Documents,
    pub projects: Projects,
    pub changed: Notify,
    terms: OnceLock<Terms>,
}

/// What was agreed with the client.
#[derive(Default)]
struct Terms {
    encoding: Encoding,
    versioned_edits: bool,
    folders: Vec<PathBuf>,
}

impl Session {
    fn terms(&self) -> &Terms {
        self.terms.get_or_init(Terms::default)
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
    pub fn new(client: Client) -> Self {
        let session = Arc::<Session>::default();
        tokio::spawn(Publisher::new(client, session.clone()).run());
        Self(session)
    }

    pub async fn malformed(&self, params: Value) -> Result<Value> {
        Err(if params["parsed"] == true { Error::invalid_request() } else { Error::parse_error() })
    }

    fn disk_changed(&self) {
        self.0.projects.disk_changed();
        self.0.changed.notify_one();
    }

    /// Answers from the buffers as they are now. A panic costs this request alone.
    async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&View, &RepoPath) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(open) = self.0.documents.get(uri) else { return Ok(None) };
        let (session, snapshot) = (self.0.clone(), self.0.documents.snapshot(&open.root));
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
        let terms = self.0.terms.get_or_init(|| Terms {
            encoding: Encoding::agreed_with(&params.capabilities),
            versioned_edits: edits.is_some_and(|edits| edits.document_changes == Some(true)),
            folders: folders.filter_map(file_path).collect(),
        });
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..TextDocumentSyncOptions::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
            ..CodeActionOptions::default()
        };
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                position_encoding: Some(terms.encoding.kind()),
                text_document_sync: Some(sync.into()),
                hover_provider: Some(true.into()),
                definition_provider: Some(OneOf::Left(true)),
                code_action_provider: Some(actions.into()),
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
        self.0.documents.open(params.text_document, &self.0.terms().folders);
        self.disk_changed();
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        if self
            .0
            .documents
            .change(&uri, version, params.content_changes, self.0.terms().encoding)
            .is_some()
        {
            self.0.changed.notify_one();
        }
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.disk_changed();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.disk_changed();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.documents.close(&params.text_document.uri);
        self.disk_changed();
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
        if params.context.only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return Ok(None);
        }
        let versioned = self.0.terms().versioned_edits;
        self.answer(&params.text_document.uri, move |view, path| {
            quick_fixes(view, path, params.range, versioned)
        })
        .await
    }
}
