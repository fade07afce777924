//! A small LSP client.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdin, Command, Stdio},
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
    pub shown: Vec<String>,
    /// The latest `showDocument`.
    pub opened: Value,
    root: PathBuf,
    input: ChildStdin,
    messages: Receiver<Value>,
    requests: u64,
}

impl Client {
    pub fn start(repo: &Sandbox) -> Self {
        Self::with_capabilities(repo, json!({}))
    }

    pub fn with_capabilities(repo: &Sandbox, capabilities: Value) -> Self {
        let mut server = Command::new(BINARY)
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
        let (input, root) = (server.stdin.take().unwrap(), repo.root.clone());
        let mut client = Self {
            server,
            capabilities: Value::Null,
            published: HashMap::new(),
            shown: Vec::new(),
            opened: Value::Null,
            root,
            input,
            messages,
            requests: 0,
        };
        client.capabilities = client.request(
            "initialize",
            json!({"capabilities": capabilities, "rootUri": client.uri("")}),
        )["capabilities"]
            .take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, path: &str) -> String {
        Url::from_file_path(self.root.join(path)).unwrap().to_string()
    }

    pub fn send(&mut self, body: &str) {
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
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
        match message["method"].as_str() {
            Some("textDocument/publishDiagnostics") => drop(
                self.published.insert(params["uri"].as_str().unwrap().to_owned(), params.clone()),
            ),
            Some("window/showMessage") => {
                self.shown.push(params["message"].as_str().unwrap().to_owned())
            }
            Some("window/showDocument") => self.opened = params.clone(),
            // The user takes the first option.
            Some("window/showMessageRequest") => {
                self.send(
                    &json!({"jsonrpc": "2.0", "id": message["id"], "result": params["actions"][0]})
                        .to_string(),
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

    /// Waits until the diagnostics of this version are those of `rules`.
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
