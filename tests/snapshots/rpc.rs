//! A JSON-RPC client for both servers, which records whole replies, including errors.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    sandbox::Sandbox,
    transcript::{Transcript, command},
};

#[derive(Clone, Copy)]
pub enum Protocol {
    Lsp,
    Mcp,
}

impl Protocol {
    fn read(self, output: &mut impl BufRead) -> Option<Value> {
        let line = output.lines().next()?.ok()?;
        match self {
            Self::Mcp => serde_json::from_str(&line).ok(),
            Self::Lsp => {
                let length: usize = line.strip_prefix("Content-Length: ")?.parse().ok()?;
                // The two extra bytes are the blank line before the body.
                let mut body = vec![0; length + 2];
                output.read_exact(&mut body).ok()?;
                serde_json::from_slice(&body).ok()
            }
        }
    }
}

pub struct Client<'a> {
    pub repo: &'a Sandbox,
    pub transcript: Transcript,
    protocol: Protocol,
    server: Child,
    messages: Receiver<Value>,
    requests: u64,
}

impl<'a> Client<'a> {
    pub fn start(repo: &'a Sandbox, protocol: Protocol) -> Self {
        let name = match protocol {
            Protocol::Lsp => "lsp",
            Protocol::Mcp => "mcp",
        };
        let mut server = command(repo, &[name]).stderr(Stdio::inherit()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            while let Some(message) = protocol.read(&mut output) {
                sender.send(message).ok();
            }
        });
        Self { repo, transcript: Transcript::default(), protocol, server, messages, requests: 0 }
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let (input, body) = (self.server.stdin.as_mut().unwrap(), message.to_string());
        match self.protocol {
            Protocol::Lsp => write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap(),
            Protocol::Mcp => writeln!(input, "{body}").unwrap(),
        }
    }

    /// Returns the next message, and answers it with `null` if it is a request.
    pub fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(Duration::from_secs(60)).expect("a message");
        if message["method"].is_string() && !message["id"].is_null() {
            self.send(json!({"id": message["id"], "result": null}));
        }
        message
    }

    /// Sends a request and returns its reply, without recording either.
    pub fn exchange(&mut self, method: &str, params: &Value) -> Value {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}));
        loop {
            let message = self.receive();
            if message["id"] == self.requests && message["method"].is_null() {
                return message;
            }
        }
    }

    /// Records a request and its reply. Notifications are left out, because their order varies.
    pub fn request(&mut self, method: &str, params: Value) {
        let reply = self.exchange(method, &params);
        let key = if reply["error"].is_null() { "result" } else { "error" };
        let entry = format!("--> {method} {params}\n<-- {key} {:#}\n", reply[key]);
        self.transcript.record(self.repo, &entry);
    }

    pub fn assert_snapshot(mut self, name: &str) {
        std::mem::take(&mut self.transcript).assert_snapshot(name);
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
