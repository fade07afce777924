//! A small LSP client.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdin, Stdio},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::{run::BINARY, sandbox::Sandbox};

pub struct Client {
    pub server: Child,
    pub capabilities: Value,
    /// The latest `publishDiagnostics` of each URI.
    pub published: HashMap<String, Value>,
    /// The text of each `showMessage`.
    pub shown: Vec<String>,
    /// The method of each request and notification from the server.
    pub received_methods: Vec<String>,
    /// The latest `showDocument`.
    pub opened: Value,
    /// The edit of the latest `applyEdit`.
    pub applied: Value,
    root: PathBuf,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    requests: u64,
}

impl Client {
    pub fn start(repo: &Sandbox) -> Self {
        Self::with_capabilities(repo, json!({}))
    }

    /// Starts a client that has `capabilities`, and also supports every kind of response that a
    /// modern editor supports.
    pub fn with_capabilities(repo: &Sandbox, capabilities: Value) -> Self {
        Self::with_options(repo, capabilities, Value::Null)
    }

    pub fn with_options(repo: &Sandbox, mut capabilities: Value, options: Value) -> Self {
        let kinds = json!({"valueSet": (1..=25).collect::<Value>()});
        let document = &mut capabilities["textDocument"];
        document["codeAction"] = json!({
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "source"]}},
            "isPreferredSupport": true,
        });
        document["rename"]["prepareSupport"] = json!(true);
        document["publishDiagnostics"]["relatedInformation"] = json!(true);
        document["completion"]["completionItemKind"] = kinds.clone();
        document["documentSymbol"]["symbolKind"] = kinds.clone();
        capabilities["workspace"]["symbol"]["symbolKind"] = kinds;
        Self::initialize(repo, capabilities, options)
    }

    pub fn with_exact_capabilities(repo: &Sandbox, capabilities: Value) -> Self {
        Self::initialize(repo, capabilities, Value::Null)
    }

    fn initialize(repo: &Sandbox, capabilities: Value, options: Value) -> Self {
        let mut server = crate::run::isolated(BINARY, &repo.root)
            .args(["lsp", "--stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Some(Ok(header)) = output.by_ref().lines().next() {
                // The body, and the blank line before it.
                let mut body =
                    vec![0; header["Content-Length: ".len()..].parse::<usize>().unwrap() + 2];
                output.read_exact(&mut body).unwrap();
                sender.send(serde_json::from_slice(&body).unwrap()).ok();
            }
        });
        let (input, root) = (server.stdin.take(), repo.root.clone());
        let mut client = Self {
            server,
            capabilities: Value::Null,
            published: HashMap::new(),
            shown: Vec::new(),
            received_methods: Vec::new(),
            opened: Value::Null,
            applied: Value::Null,
            root,
            input,
            messages,
            requests: 0,
        };
        client.capabilities = client.request(
            "initialize",
            json!({"capabilities": capabilities, "initializationOptions": options, "rootUri": client.uri("")}),
        )["capabilities"]
            .take();
        client.notify("initialized", json!({}));
        client
    }

    /// Closes the server's input, as a crashed client would, and returns the server's exit code.
    pub fn disconnect(&mut self) -> Option<i32> {
        self.input = None;
        self.server.wait().unwrap().code()
    }

    pub fn uri(&self, path: &str) -> String {
        Url::from_file_path(self.root.join(path)).unwrap().to_string()
    }

    pub fn send(&mut self, body: &str) {
        self.send_with_length(body.len(), body);
    }

    pub fn send_with_length(&mut self, length: impl std::fmt::Display, body: &str) {
        write!(self.input.as_ref().unwrap(), "Content-Length: {length}\r\n\r\n{body}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn next_message(&self) -> Value {
        let message = self.messages.recv_timeout(Duration::from_secs(60));
        message.unwrap_or_else(|_| panic!("no message; published: {:#?}", self.published))
    }

    pub fn receive(&mut self) -> Value {
        let message = self.next_message();
        let params = &message["params"];
        self.received_methods.extend(message["method"].as_str().map(str::to_owned));
        match message["method"].as_str() {
            Some("textDocument/publishDiagnostics") => drop(
                self.published.insert(params["uri"].as_str().unwrap().to_owned(), params.clone()),
            ),
            Some("window/showMessage") => {
                self.shown.push(params["message"].as_str().unwrap().to_owned())
            }
            Some("window/showDocument") => self.opened = params.clone(),
            Some("workspace/applyEdit") => {
                self.applied = params["edit"].clone();
                let reply =
                    json!({"jsonrpc": "2.0", "id": message["id"], "result": {"applied": true}});
                self.send(&reply.to_string());
            }
            // The user chooses the first option.
            Some("window/showMessageRequest") => {
                self.send(
                    &json!({"jsonrpc": "2.0", "id": message["id"], "result": params["actions"][0]})
                        .to_string(),
                );
            }
            Some(_) if !message["id"].is_null() => {
                self.send(
                    &json!({"jsonrpc": "2.0", "id": message["id"], "result": null}).to_string(),
                );
            }
            _ => {}
        }
        message
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params})
                .to_string(),
        );
        loop {
            let mut message = self.receive();
            if message["id"] == self.requests && message["method"].is_null() {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
        }
    }

    /// Runs a command as the VS Code and Neovim clients do.
    pub fn run(&mut self, name: &str, mut argument: Value) -> Value {
        for (key, value) in
            [("silent", json!(true)), ("guided", json!(true)), ("page", json!("text"))]
        {
            argument.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        let command = format!("handoff.{}", name.trim_start_matches("handoff."));
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": [argument]}),
        )
    }

    pub fn open(&mut self, path: &str, text: &str) {
        let document =
            json!({"uri": self.uri(path), "languageId": "markdown", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, path: &str, version: u64, changes: Value) {
        let document = json!({"uri": self.uri(path), "version": version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    pub fn at(&mut self, method: &str, path: &str, line: u64, character: u64) -> Value {
        self.request(method, json!({"textDocument": {"uri": self.uri(path)}, "position": {"line": line, "character": character}}))
    }

    /// Opens `marked` without its `$0`, and sends a request for that position.
    /// The keys of `extra` are added to the parameters.
    pub fn at_mark(&mut self, method: &str, path: &str, marked: &str, extra: Value) -> Value {
        let before = marked.split_once("$0").unwrap().0;
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        self.open(path, &marked.replace("$0", ""));
        let mut params = self.document_params(path);
        params["position"] = json!({"line": before.matches('\n').count(), "character": character});
        params.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
        self.request(method, params)
    }

    pub fn document_params(&self, path: &str) -> Value {
        json!({"textDocument": {"uri": self.uri(path)}})
    }

    pub fn wait_for(&mut self, method: &str) {
        while !self.received_methods.iter().any(|received| received == method) {
            self.receive();
        }
        self.received_methods.clear();
    }

    /// Waits until this version of the file has exactly the diagnostics of `rules`, and returns them.
    pub fn diagnostics(
        &mut self,
        path: &str,
        version: impl Into<Value>,
        rules: &[&str],
    ) -> Vec<Value> {
        let version = version.into();
        loop {
            if let Some(params) =
                self.published.get(&self.uri(path)).filter(|params| params["version"] == version)
            {
                let diagnostics = params["diagnostics"].as_array().unwrap();
                if diagnostics
                    .iter()
                    .map(|d| d["code"].as_str().unwrap_or(""))
                    .eq(rules.iter().copied())
                {
                    return diagnostics.clone();
                }
            }
            self.receive();
        }
    }

    pub fn quick_fixes(&mut self, path: &str, diagnostic: &Value) -> Value {
        let context = json!({"diagnostics": [diagnostic]});
        self.request("textDocument/codeAction", json!({"textDocument": {"uri": self.uri(path)}, "range": diagnostic["range"], "context": context}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

pub fn range(line: u64, start: u64, end: u64) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

/// Applies LSP text edits, whose columns are in UTF-16, to `text`.
pub fn apply_edits(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let number = |key: &str| position[key].as_u64().unwrap() as usize;
        let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        let units: Vec<_> = text[start..].encode_utf16().take(number("character")).collect();
        start + String::from_utf16(&units).unwrap().len()
    };
    let mut edits: Vec<_> = edits.as_array().unwrap().iter().collect();
    edits.sort_by_key(|edit| offset(&edit["range"]["start"]));
    edits.iter().rev().fold(text.to_owned(), |mut text, edit| {
        let span = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        text.replace_range(span, edit["newText"].as_str().unwrap());
        text
    })
}
