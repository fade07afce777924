//! Records the features that the client supports, and declares those of the server.

use itertools::chain;
use regex::Captures;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    ClientCapabilities, CodeActionKind, CompletionItemKind, MarkupKind, ResourceOperationKind,
    ServerCapabilities, SymbolKind,
};

use super::positions::Encoding;
use crate::{actions::Action, ide::CommandNames, text::regex};

pub const OPEN: &str = "handoff.open";
pub const SESSION: &str = "handoff.session";
pub const SEARCH: &str = "handoff.search";
pub const INIT: &str = "handoff.init";
pub const LIST: &str = "handoff.list";
pub const SHOW_COMMIT: &str = "handoff.showCommit";
/// Asks the client to apply the edit in the argument. See [`ClientFeatures::needs_edit_command`].
pub const APPLY_EDIT: &str = "handoff.applyEdit";
pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.handoff");

/// Returns the name of the command that runs `action`, such as `handoff.takeOver`.
pub fn command_name(action: Action) -> String {
    let name = regex!("-(.)").replace_all(action.name(), |it: &Captures| it[1].to_uppercase());
    format!("handoff.{name}")
}

/// What a client says about itself in its initialization options. See docs/protocol.md.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClientOptions {
    pub shows_pages: bool,
    /// Whether the editor shows a diagnostic's message in the same pop-up as the hover.
    pub diagnostics_in_hover: bool,
    pub command_names: CommandNames,
}

#[derive(Clone, Default)]
pub struct ClientFeatures {
    pub options: ClientOptions,
    pub encoding: Encoding,
    pub versioned_edits: bool,
    pub renames_files: bool,
    /// Whether the client can ask the user a question, with `window/showMessageRequest`.
    pub shows_questions: bool,
    pub shows_progress: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    pub nests_symbols: bool,
    pub prefers_plain_hover: bool,
    /// Whether the client accepts full code actions, and not only commands.
    pub code_action_literals: bool,
    pub preferred_actions: bool,
    applies_edits: bool,
    prepares_rename: bool,
    pub related_information: bool,
    /// Whether the client said that it cannot open a document. Helix can, but does not say so.
    pub declines_show_document: bool,
    /// This list and the next two are empty if the client sent none, which means kinds 1 to 18.
    pub completion_kinds: Vec<CompletionItemKind>,
    pub document_symbol_kinds: Vec<SymbolKind>,
    pub workspace_symbol_kinds: Vec<SymbolKind>,
}

impl ClientFeatures {
    pub fn new(client: ClientCapabilities, options: ClientOptions) -> Self {
        let encoding = Encoding::negotiate(&client);
        let workspace = client.workspace.unwrap_or_default();
        let window = client.window.unwrap_or_default();
        let document = client.text_document.unwrap_or_default();
        let edits = workspace.workspace_edit.unwrap_or_default();
        let operations = edits.resource_operations.unwrap_or_default();
        let symbols = document.document_symbol.unwrap_or_default();
        let actions = document.code_action.unwrap_or_default();
        let diagnostics = document.publish_diagnostics.unwrap_or_default();
        let hover = document.hover.and_then(|it| it.content_format);
        let completion_kinds =
            document.completion.and_then(|it| it.completion_item_kind?.value_set);
        let document_symbol_kinds = symbols.symbol_kind.and_then(|it| it.value_set);
        let workspace_symbol_kinds = workspace.symbol.and_then(|it| it.symbol_kind?.value_set);
        Self {
            options,
            encoding,
            versioned_edits: edits.document_changes == Some(true),
            renames_files: operations.contains(&ResourceOperationKind::Rename),
            shows_questions: window.show_message.is_some(),
            shows_progress: window.work_done_progress == Some(true),
            refreshes_lenses: workspace.code_lens.and_then(|it| it.refresh_support) == Some(true),
            refreshes_hints: workspace.inlay_hint.and_then(|it| it.refresh_support) == Some(true),
            nests_symbols: symbols.hierarchical_document_symbol_support == Some(true),
            prefers_plain_hover: hover.is_some_and(|it| it.first() != Some(&MarkupKind::Markdown)),
            code_action_literals: actions.code_action_literal_support.is_some(),
            preferred_actions: actions.is_preferred_support == Some(true),
            applies_edits: workspace.apply_edit == Some(true),
            prepares_rename: document.rename.and_then(|it| it.prepare_support) == Some(true),
            related_information: diagnostics.related_information == Some(true),
            declines_show_document: window.show_document.is_some_and(|it| !it.support),
            completion_kinds: completion_kinds.unwrap_or_default(),
            document_symbol_kinds: document_symbol_kinds.unwrap_or_default(),
            workspace_symbol_kinds: workspace_symbol_kinds.unwrap_or_default(),
        }
    }

    /// Returns whether a quick fix has to be sent as a command that applies its edit.
    pub fn needs_edit_command(&self) -> bool {
        !self.code_action_literals && self.applies_edits
    }

    /// Replaces the terminal commands in one of the server's own messages with those of the editor.
    pub fn rename_commands(&self, message: &str) -> String {
        self.options.command_names.apply(message, |_| false).into_owned()
    }

    /// Renames the commands in each `message` and in the `notes` of a JSON result.
    pub fn rename_commands_in(&self, result: &mut Value) {
        match result {
            Value::String(text) => *text = self.rename_commands(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename_commands_in(item)),
            Value::Object(fields) => {
                let keys = ["message", "notes", "problems", "handoffs"];
                let chosen = fields.iter_mut().filter(|(key, _)| keys.contains(&key.as_str()));
                chosen.for_each(|(_, value)| self.rename_commands_in(value));
            }
            _ => {}
        }
    }

    pub fn command_names(&self) -> Vec<String> {
        let others = chain(
            [LIST, SEARCH, SESSION, INIT, OPEN, SHOW_COMMIT],
            self.needs_edit_command().then_some(APPLY_EDIT),
        );
        Action::ALL.iter().copied().map(command_name).chain(others.map(str::to_owned)).collect()
    }

    /// Returns the server's capabilities, written as the protocol's specification shows them.
    pub fn server_capabilities(&self) -> ServerCapabilities {
        const INCREMENTAL_SYNC: u8 = 2;
        let options_if = |is_supported, options| if is_supported { options } else { json!(true) };
        let action_kinds = json!({"codeActionKinds": ["quickfix", "source", FIX_ALL]});
        let capabilities = json!({
            "positionEncoding": self.encoding.kind(),
            "textDocumentSync": {"openClose": true, "change": INCREMENTAL_SYNC, "save": true},
            "hoverProvider": true,
            // VS Code ends a Markdown word at `_`. If a slow reply arrives just after `_` is typed,
            // VS Code closes the completion list, and only a trigger character reopens it.
            "completionProvider": {"triggerCharacters": ["`", "#", "/", "\"", "_"]},
            "definitionProvider": true,
            "referencesProvider": true,
            "documentLinkProvider": {"resolveProvider": true},
            "documentSymbolProvider": {"label": "Handoff"},
            "workspaceSymbolProvider": true,
            "renameProvider": options_if(self.prepares_rename, json!({"prepareProvider": true})),
            "codeLensProvider": {},
            "inlayHintProvider": true,
            "codeActionProvider": options_if(self.code_action_literals, action_kinds),
            "executeCommandProvider": {"commands": self.command_names()},
            "workspace": {
                "workspaceFolders": {"supported": true, "changeNotifications": true},
                "fileOperations": {"willRename": {"filters": [
                    {"scheme": "file", "pattern": {"glob": "**/*.{md,MD,markdown}", "matches": "file"}},
                    {"scheme": "file", "pattern": {"glob": "**", "matches": "folder"}},
                ]}},
            },
        });
        serde_json::from_value(capabilities).expect("the capabilities match the protocol's types")
    }
}
