//! Filters standard input before tower-lsp reads it. By itself, tower-lsp stops at the first
//! message that it cannot parse, rejects `params: null`, and keeps running after `exit`.

use std::{
    io::{self, BufRead, Read},
    path::PathBuf,
    sync::mpsc,
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncWriteExt, DuplexStream},
    runtime::Handle,
    sync::watch,
};
use tower_lsp::jsonrpc;

use crate::text::{json::parse_lossy, regex};

/// The request that a malformed message is turned into, so that it gets an error in reply.
pub const MALFORMED_METHOD: &str = "handoff/malformed";

const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// Returns the filtered input, and a channel that reports at the end of the input whether the
/// client had requested a shutdown.
pub fn spawn_stdin_reader(
    disconnected: watch::Sender<bool>,
) -> (DuplexStream, mpsc::Receiver<bool>) {
    let runtime = Handle::current();
    let (mut output, input) = tokio::io::duplex(1 << 16);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stdin, mut was_shut_down) = (io::stdin().lock(), false);
        while let Ok(Some(body)) = read_body(&mut stdin) {
            let message = normalize_message(&body);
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

/// Reads one message, skipping any text before its header. Returns `None` at the end of the input.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut line) = (None::<u64>, Vec::new());
    loop {
        line.clear();
        if input.take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let header = String::from_utf8_lossy(&line);
        if let Some(found) = regex!(r"(?i-u)content-length:\s*([0-9]+)\s*$").captures(&header) {
            length = found[1].parse().ok();
        } else if let Some(length) = length
            && header.trim().is_empty()
        {
            // An oversized message is returned as an empty body, which causes a parse error.
            let mut body = Vec::new();
            if length > MAX_MESSAGE_BYTES {
                io::copy(&mut input.take(length), &mut io::sink())?;
            } else {
                input.take(length).read_to_end(&mut body)?;
            }
            return Ok(Some(body));
        }
    }
}

/// Returns the message in a form that tower-lsp accepts, or else a `MALFORMED_METHOD` request.
fn normalize_message(body: &[u8]) -> Value {
    let malformed = |id: &Value, parsed: bool| {
        let id = (id.is_i64() || id.is_string()).then_some(id);
        json!({"jsonrpc": "2.0", "id": id, "method": MALFORMED_METHOD, "params": {"parsed": parsed}})
    };
    let Ok(Value::Object(mut fields)) = parse_lossy(&String::from_utf8_lossy(body)) else {
        return malformed(&Value::Null, false);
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
    if is_valid { message } else { malformed(&message["id"], true) }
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
