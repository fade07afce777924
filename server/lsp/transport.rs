//! Filters standard input before tower-lsp reads it. By itself, tower-lsp stops at the first
//! message that it cannot parse, rejects `params: null`, and keeps running after `exit`.

use std::{
    io::{self, BufRead, Read},
    path::PathBuf,
    sync::{LazyLock, mpsc},
    time::Duration,
};

use regex::bytes::Regex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncWriteExt, DuplexStream},
    runtime::Handle,
    sync::watch,
};
use tower_lsp::jsonrpc;

use crate::text::json::parse_lossy;

/// The request that a malformed message is turned into, so that it gets an error in reply.
pub const MALFORMED_METHOD: &str = "handoff/malformed";

const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const LENGTH_HEADER: &[u8] = b"content-length:";
const MAX_HEADER_BYTES: usize = 256;

/// Returns the filtered input, and a channel that reports at the end of the input whether the
/// client had requested a shutdown.
pub fn spawn_stdin_reader(
    disconnected: watch::Sender<bool>,
) -> (DuplexStream, mpsc::Receiver<bool>) {
    let runtime = Handle::current();
    let (mut output, input) = tokio::io::duplex(1 << 16);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut reader = MessageReader { input: io::stdin().lock(), length: None };
        let mut was_shut_down = false;
        while let Ok(Some(body)) = reader.read() {
            let message = match body {
                Body::Bytes(bytes) => normalize_message(&bytes),
                Body::TooLarge => {
                    let limit = MAX_MESSAGE_BYTES >> 20;
                    let message =
                        format!("Content-Length must be a number of bytes, up to {limit} MiB")
                            .into();
                    rejection(
                        &Value::Null,
                        jsonrpc::Error { message, ..jsonrpc::Error::invalid_request() },
                    )
                }
            };
            match message["method"].as_str() {
                Some("exit") => break,
                Some("initialize") => {
                    if let Some(client) = message["params"]["processId"].as_u64() {
                        exit_with_client(client);
                    }
                }
                Some("shutdown") => was_shut_down = true,
                _ => {}
            }
            let body = message.to_string();
            let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
            if runtime.block_on(output.write_all(frame.as_bytes())).is_err() {
                break;
            }
        }
        sender.send(was_shut_down).ok();
        disconnected.send_replace(true);
        drop(output);
    });
    (input, receiver)
}

/// Exits when the client's process dies, because one of its children may keep the pipe open. Does
/// nothing if the process is not visible, as in another container or on a system without `/proc`.
fn exit_with_client(client: u64) {
    let process = PathBuf::from(format!("/proc/{client}"));
    if process.exists() {
        std::thread::spawn(move || {
            while process.exists() {
                std::thread::sleep(Duration::from_secs(1));
            }
            std::process::exit(1);
        });
    }
}

/// Splits the input into messages. Any text before a header is skipped.
struct MessageReader<R> {
    input: R,
    /// The length in a header whose message has not been read yet.
    length: Option<u64>,
}

enum Body {
    Bytes(Vec<u8>),
    TooLarge,
}

impl<R: BufRead> MessageReader<R> {
    /// Returns `None` at the end of the input.
    fn read(&mut self) -> io::Result<Option<Body>> {
        let mut line = Vec::new();
        loop {
            // Of a very long line, only the end is kept. A header may follow a skipped body there.
            let kept = if line.ends_with(b"\n") { 0 } else { line.len().min(MAX_HEADER_BYTES) };
            line.drain(..line.len() - kept);
            if self.input.by_ref().take(1 << 16).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
            if let Some((_, length)) = find_length_header(&line) {
                self.length = Some(length);
            } else if line.ends_with(b"\n") && line.to_ascii_lowercase().starts_with(LENGTH_HEADER)
            {
                // A length that is not a number is refused like one that is too large.
                self.length = Some(u64::MAX);
            } else if line.ends_with(b"\n")
                && line.trim_ascii().is_empty()
                && let Some(length) = self.length.take()
            {
                // The body is not waited for, because it may never come.
                return if length > MAX_MESSAGE_BYTES {
                    Ok(Some(Body::TooLarge))
                } else {
                    self.read_body(length).map(Some)
                };
            }
        }
    }

    /// Stops early at the next header, which cannot be part of JSON, in case `length` was too large.
    fn read_body(&mut self, length: u64) -> io::Result<Body> {
        let mut body = Vec::new();
        loop {
            let remaining = length - body.len() as u64;
            if self.input.by_ref().take(remaining).read_until(b'\n', &mut body)? == 0
                || self.split_off_header(&mut body)
            {
                break;
            }
        }
        // A length that is only a little too large ends in the middle of that header.
        if self.length.is_none() && ends_within_header(&body) {
            self.input.by_ref().take(MAX_HEADER_BYTES as u64).read_until(b'\n', &mut body)?;
            self.split_off_header(&mut body);
        }
        Ok(Body::Bytes(body))
    }

    /// Returns whether `body` ended with a header, which then belongs to the next message.
    fn split_off_header(&mut self, body: &mut Vec<u8>) -> bool {
        let Some((start, length)) = find_length_header(body) else { return false };
        body.truncate(start);
        self.length = Some(length);
        true
    }
}

/// Returns whether the text after the last `}` of `body` is the start of a `Content-Length` header.
fn ends_within_header(body: &[u8]) -> bool {
    let rest = memchr::memrchr(b'}', body).map_or(&[][..], |end| &body[end + 1..]);
    !rest.is_empty() && rest.iter().zip(LENGTH_HEADER).all(|(a, b)| a.eq_ignore_ascii_case(b))
}

/// If `text` ends with the line of a `Content-Length` header, returns its offset and its value.
fn find_length_header(text: &[u8]) -> Option<(usize, u64)> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)content-length:[ \t]*([0-9]+)[ \t\r]*\n\z").expect("a valid pattern")
    });
    let found = HEADER.captures_at(text, text.len().saturating_sub(MAX_HEADER_BYTES))?;
    let length = String::from_utf8_lossy(&found[1]).parse().unwrap_or(u64::MAX);
    Some((found.get_match().start(), length))
}

/// Returns the request that makes the server answer with `error`.
fn rejection(id: &Value, error: jsonrpc::Error) -> Value {
    let id = (id.is_i64() || id.is_string()).then_some(id);
    json!({"jsonrpc": "2.0", "id": id, "method": MALFORMED_METHOD, "params": error})
}

/// Returns the message in a form that tower-lsp accepts, or else a `MALFORMED_METHOD` request.
fn normalize_message(body: &[u8]) -> Value {
    let Ok(Value::Object(mut fields)) = parse_lossy(&String::from_utf8_lossy(body)) else {
        return rejection(&Value::Null, jsonrpc::Error::parse_error());
    };
    let is_shutdown = fields.get("method").is_some_and(|method| method == "shutdown");
    if is_shutdown || fields.get("params") == Some(&Value::Null) {
        fields.remove("params");
    }
    let message = Value::Object(fields);
    let is_valid = if let Some(method) = message.get("method") {
        // `params` is left out of this check, because copying it could copy a whole document.
        let envelope =
            json!({"jsonrpc": message["jsonrpc"], "id": message["id"], "method": method});
        method.is_string() && serde_json::from_value::<jsonrpc::Request>(envelope).is_ok()
    } else {
        serde_json::from_value::<jsonrpc::Response>(message.clone()).is_ok()
    };
    if is_valid { message } else { rejection(&message["id"], jsonrpc::Error::invalid_request()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let message = normalize_message(
            br#"{"jsonrpc":"2.0","method":"m","params":["\ud83d\ude42 \ud83d \\ud83d"]}"#,
        );
        assert_eq!(message["params"][0], "🙂 \u{fffd} \\ud83d");
    }
}
