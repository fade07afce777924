//! What the client and the server can do.

use tower_lsp::lsp_types::*;

use super::{commands, edit_command, positions::Encoding, quick_fixes::FIX_ALL};

/// What was agreed with the client.
#[derive(Clone, Default)]
pub struct ClientFeatures {
    pub encoding: Encoding,
    pub versioned_edits: bool,
    pub renames_files: bool,
    /// Whether it can put a question to the user.
    pub shows_questions: bool,
    pub shows_progress: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    pub nests_symbols: bool,
    pub prefers_plain_hover: bool,
    /// Whether a code action may be more than a command.
    pub code_action_literals: bool,
    pub preferred_actions: bool,
    pub applies_edits: bool,
    pub prepares_rename: bool,
    pub related_information: bool,
    /// Whether it said that it cannot show a document. Helix says nothing, and can.
    pub declines_show_document: bool,
    /// These lists are empty if the client gave none. It then knows the kinds numbered 1 to 18.
    pub completion_kinds: Vec<CompletionItemKind>,
    pub document_symbol_kinds: Vec<SymbolKind>,
    pub workspace_symbol_kinds: Vec<SymbolKind>,
}

impl ClientFeatures {
    pub fn from_capabilities(client: &ClientCapabilities) -> Self {
        let workspace = client.workspace.clone().unwrap_or_default();
        let (window, edits) = (
            client.window.clone().unwrap_or_default(),
            workspace.workspace_edit.unwrap_or_default(),
        );
        let document = client.text_document.clone().unwrap_or_default();
        let symbols = document.document_symbol.unwrap_or_default();
        let actions = document.code_action.unwrap_or_default();
        let hover_formats = document.hover.and_then(|hover| hover.content_format);
        let completion_kinds = document.completion.and_then(|it| it.completion_item_kind);
        let symbol_kinds = |kinds: Option<SymbolKindCapability>| {
            kinds.and_then(|kinds| kinds.value_set).unwrap_or_default()
        };
        Self {
            encoding: Encoding::negotiate(client),
            versioned_edits: edits.document_changes == Some(true),
            renames_files: edits
                .resource_operations
                .is_some_and(|all| all.contains(&ResourceOperationKind::Rename)),
            shows_questions: window.show_message.is_some(),
            shows_progress: window.work_done_progress == Some(true),
            refreshes_lenses: workspace
                .code_lens
                .is_some_and(|it| it.refresh_support == Some(true)),
            refreshes_hints: workspace
                .inlay_hint
                .is_some_and(|it| it.refresh_support == Some(true)),
            nests_symbols: symbols.hierarchical_document_symbol_support == Some(true),
            prefers_plain_hover: hover_formats
                .is_some_and(|formats| formats.first() != Some(&MarkupKind::Markdown)),
            code_action_literals: actions.code_action_literal_support.is_some(),
            preferred_actions: actions.is_preferred_support == Some(true),
            applies_edits: workspace.apply_edit == Some(true),
            prepares_rename: document.rename.is_some_and(|it| it.prepare_support == Some(true)),
            related_information: document
                .publish_diagnostics
                .is_some_and(|it| it.related_information == Some(true)),
            declines_show_document: window.show_document.is_some_and(|it| !it.support),
            completion_kinds: completion_kinds.and_then(|it| it.value_set).unwrap_or_default(),
            document_symbol_kinds: symbol_kinds(symbols.symbol_kind),
            workspace_symbol_kinds: symbol_kinds(workspace.symbol.and_then(|it| it.symbol_kind)),
        }
    }

    /// Whether a quick fix has to be sent as a command that applies its edit.
    pub fn needs_edit_command(&self) -> bool {
        !self.code_action_literals && self.applies_edits
    }

    pub fn command_names(&self) -> Vec<String> {
        let edit = self.needs_edit_command().then(|| edit_command::NAME.to_owned());
        commands::all_names().into_iter().chain(edit).collect()
    }

    pub fn server_capabilities(&self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![
                CodeActionKind::QUICKFIX,
                CodeActionKind::SOURCE,
                FIX_ALL,
            ]),
            ..Default::default()
        };
        let rename = RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        };
        let filter = |glob: &str, kind| FileOperationFilter {
            scheme: Some("file".to_owned()),
            pattern: FileOperationPattern {
                glob: glob.to_owned(),
                matches: Some(kind),
                options: None,
            },
        };
        let filters = vec![
            filter("**/*.{md,MD,markdown}", FileOperationPatternKind::File),
            filter("**", FileOperationPatternKind::Folder),
        ];
        ServerCapabilities {
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            completion_provider: Some(CompletionOptions {
                // VS Code ends a Markdown word at `_`. If a slow reply arrives just then, it closes
                // the list, and only a trigger character opens it again.
                trigger_characters: Some(["`", "#", "/", "\"", "_"].map(str::to_owned).into()),
                ..Default::default()
            }),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            document_link_provider: Some(DocumentLinkOptions {
                resolve_provider: Some(true),
                work_done_progress_options: Default::default(),
            }),
            document_symbol_provider: Some(OneOf::Right(DocumentSymbolOptions {
                label: Some("Handoff".to_owned()),
                work_done_progress_options: Default::default(),
            })),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            rename_provider: Some(if self.prepares_rename {
                OneOf::Right(rename)
            } else {
                OneOf::Left(true)
            }),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(if self.code_action_literals {
                actions.into()
            } else {
                true.into()
            }),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: self.command_names(),
                ..Default::default()
            }),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                file_operations: Some(WorkspaceFileOperationsServerCapabilities {
                    will_rename: Some(FileOperationRegistrationOptions { filters }),
                    ..Default::default()
                }),
            }),
            ..Default::default()
        }
    }
}
