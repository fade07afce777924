//! Checks that a command that has to wait says what it is waiting for.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::json;

use crate::{
    actions::assert_has,
    client::Client,
    link::Link,
    run::{BINARY, isolated},
    sandbox::Sandbox,
};

fn lock(repo: &Sandbox, folder: &str) -> File {
    let file = File::open(repo.root.join(folder)).unwrap();
    file.lock().unwrap();
    file
}

fn holder() -> String {
    format!("(process {}) to release its lock", std::process::id())
}

#[test]
fn a_command_names_the_process_that_holds_a_lock() {
    for folder in ["", ".git"] {
        let repo = Sandbox::new().with(&Link::first());
        let lock = lock(&repo, folder);
        let mut command = isolated(BINARY, &repo.root);
        command.args(["advance", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        assert_has(&line, &["Waiting for", &holder()]);

        drop(lock);
        let output = child.wait_with_output().unwrap();
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(result["status"], "done");
    }
}

#[test]
fn an_editor_is_told_of_a_wait_with_or_without_a_progress_indicator() {
    for (shows_progress, method) in [(true, "$/progress"), (false, "window/showMessage")] {
        let repo = Sandbox::new().with(&Link::first());
        let capabilities = json!({"window": {"workDoneProgress": shows_progress}});
        let (mut client, lock) = (Client::with_capabilities(&repo, capabilities), lock(&repo, ""));
        let params = json!({"command": "handoff.advance", "arguments": [{"silent": true}]});
        let request = json!({"jsonrpc": "2.0", "id": "a", "method": "workspace/executeCommand", "params": params});
        client.send(&request.to_string());
        let mut messages = std::iter::repeat_with(|| client.receive());
        let told = messages.find(|it| it.to_string().contains(&holder())).unwrap();
        assert_eq!(told["method"], method);

        drop(lock);
        assert_eq!(messages.find(|it| it["id"] == "a").unwrap()["result"]["status"], "done");
    }
}
