//! Writes the transcript of an invented session, in the dialect of each coding agent.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Claude,
    CodexLegacy,
    CodexPaginated,
    GeminiJson,
    GeminiLines,
}

impl Dialect {
    pub const ALL: [Self; 5] = [
        Self::Claude,
        Self::CodexLegacy,
        Self::CodexPaginated,
        Self::GeminiJson,
        Self::GeminiLines,
    ];

    pub fn agent(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::CodexLegacy | Self::CodexPaginated => "codex",
            Self::GeminiJson | Self::GeminiLines => "gemini",
        }
    }
}

#[derive(Clone)]
pub struct Transcript {
    dialect: Dialect,
    folder: String,
    /// The day of January 2026 on which the next records are written.
    day: u32,
    pub records: Vec<Value>,
}

impl Transcript {
    pub fn new(dialect: Dialect, folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref().to_str().unwrap().to_owned();
        let mode = if dialect == Dialect::CodexLegacy { "legacy" } else { "paginated" };
        let header = match dialect.agent() {
            "claude" => json!({"type": "file-history-snapshot"}),
            "codex" => json!({"type": "session_meta", "payload":
                {"id": "s1", "cwd": folder, "source": "cli", "history_mode": mode}}),
            _ => json!({"sessionId": "s1", "projectHash": "0"}),
        };
        Self { dialect, folder, day: 6, records: vec![header] }
    }

    pub fn on_day(self, day: u32) -> Self {
        Self { day, ..self }
    }

    fn next_id(&self) -> String {
        format!("r{}", self.records.len())
    }

    /// Adds a record, with the fields that every record of the dialect has.
    pub fn record(mut self, fields: Value) -> Self {
        let count = self.records.len();
        let time = format!("2026-01-{:02}T12:{:02}:{:02}Z", self.day, count / 60 % 60, count % 60);
        let mut record = match self.dialect.agent() {
            "claude" => json!({"parentUuid": format!("r{}", count - 1), "uuid": self.next_id(),
                "cwd": self.folder, "timestamp": time}),
            "codex" => json!({"timestamp": time}),
            _ => json!({"id": self.next_id(), "timestamp": time}),
        };
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.records.push(record);
        self
    }

    pub fn event(self, payload: Value) -> Self {
        self.record(json!({"type": "event_msg", "payload": payload}))
    }

    fn item(self, mut item: Value) -> Self {
        item["id"] = json!(self.next_id());
        self.event(json!({"type": "item_completed", "item": item}))
    }

    pub fn say(self, text: &str) -> Self {
        match self.dialect {
            Dialect::Claude => self.record(json!({"type": "user", "message": {"content": text}})),
            Dialect::CodexLegacy => self.event(json!({"type": "user_message", "message": text})),
            Dialect::CodexPaginated => {
                self.item(json!({"type": "UserMessage", "content": [{"text": text}]}))
            }
            _ => self.record(json!({"type": "user", "content": [{"text": text}]})),
        }
    }

    /// Adds a tool call and its result. Codex passes a string as `input` to a custom tool.
    pub fn call(self, name: &str, input: Value, is_error: bool, output: impl Into<Value>) -> Self {
        let (id, output) = (self.next_id(), output.into());
        match self.dialect.agent() {
            "claude" => {
                let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
                let result = json!({"type": "tool_result", "tool_use_id": id, "content": output,
                    "is_error": is_error});
                self.record(json!({"type": "assistant", "message": {"content": [call]}}))
                    .record(json!({"type": "user", "message": {"content": [result]}}))
            }
            "codex" => {
                let (kind, key, input) = match input.as_str() {
                    Some(text) => ("custom_tool_call", "input", text.to_owned()),
                    None => ("function_call", "arguments", input.to_string()),
                };
                let call = json!({"type": kind, "call_id": id, "name": name, key: input});
                let result =
                    json!({"type": format!("{kind}_output"), "call_id": id, "output": output});
                self.record(json!({"type": "response_item", "payload": call}))
                    .record(json!({"type": "response_item", "payload": result}))
            }
            _ => {
                let call = json!({"name": name, "args": input,
                    "status": if is_error { "error" } else { "success" },
                    "result": [{"functionResponse": {"response": {"output": output}}}]});
                self.record(json!({"type": "gemini", "content": "", "toolCalls": [call]}))
            }
        }
    }

    pub fn run(self, command: &str, code: i32, output: &str) -> Self {
        match self.dialect {
            Dialect::Claude => {
                let start = if code == 0 { String::new() } else { format!("Exit code {code}\n") };
                self.call("Bash", json!({"command": command}), code != 0, start + output)
            }
            Dialect::CodexLegacy => {
                let output = format!("Process exited with code {code}\nOutput:\n{output}");
                self.call("exec_command", json!({"cmd": command}), false, output)
            }
            Dialect::CodexPaginated => self.item(json!({"type": "CommandExecution",
                "command": ["bash", "-lc", command], "exit_code": code, "aggregated_output": output})),
            _ => {
                let output = format!("Output: {output}\nExit Code: {code}");
                self.call("run_shell_command", json!({"command": command}), false, output)
            }
        }
    }

    pub fn edit(self, path: &str) -> Self {
        self.try_edit(path, true)
    }

    pub fn try_edit(self, path: &str, succeeds: bool) -> Self {
        let path = format!("{}/{path}", self.folder);
        match self.dialect {
            Dialect::Claude => self.call("Edit", json!({"file_path": path}), !succeeds, "Text"),
            Dialect::CodexLegacy => self.event(
                json!({"type": "patch_apply_end", "success": succeeds, "changes": {path: {}}}),
            ),
            Dialect::CodexPaginated => self.item(json!({"type": "FileChange",
                "status": if succeeds { "completed" } else { "failed" }, "changes": {path: {}}})),
            _ => self.call("replace", json!({"file_path": path}), !succeeds, "Text"),
        }
    }

    /// Sets the plan. Each task is its text and its status.
    pub fn plan(self, tasks: &[(&str, &str)]) -> Self {
        let (tool, list, key) = match self.dialect.agent() {
            "claude" => ("TodoWrite", "todos", "content"),
            "codex" => ("update_plan", "plan", "step"),
            _ => ("write_todos", "todos", "description"),
        };
        let tasks: Value = tasks.iter().map(|it| json!({key: it.0, "status": it.1})).collect();
        self.call(tool, json!({list: tasks}), false, "Done")
    }

    pub fn text(&self) -> String {
        if self.dialect != Dialect::GeminiJson {
            return self.records.iter().map(|record| format!("{record}\n")).collect();
        }
        let mut document = self.records[0].clone();
        document["messages"] = json!(self.records[1..]);
        format!("{document:#}")
    }

    /// Saves the transcript where its agent would, below the folder `home`.
    pub fn save(&self, home: &Path, id: &str) -> PathBuf {
        let slug = self.folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = home.join(match self.dialect {
            Dialect::Claude => format!(".claude/projects/{slug}/{id}.jsonl"),
            Dialect::GeminiJson => format!(".gemini/tmp/{slug}/chats/session-{id}.json"),
            Dialect::GeminiLines => format!(".gemini/tmp/{slug}/chats/session-{id}.jsonl"),
            _ => format!(".codex/sessions/2026/01/06/rollout-{id}.jsonl"),
        });
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, self.text()).unwrap();
        if self.dialect.agent() == "gemini" {
            let marker = path.parent().unwrap().with_file_name(".project_root");
            std::fs::write(marker, &self.folder).unwrap();
        }
        path
    }
}

/// Returns a session that was asked for retries, was corrected, and ended with a failing test.
pub fn unfinished_work(dialect: Dialect, folder: impl AsRef<Path>) -> Transcript {
    Transcript::new(dialect, folder)
        .say("Retry an upload when the server is busy.")
        .plan(&[("Add the loop", "completed"), ("Cap the delay", "pending")])
        .edit("src/upload.rs")
        .try_edit("src/missing.rs", false)
        .run("git status", 0, "")
        .say("No, don't sleep in the loop; use `Backoff` instead.")
        .run("cargo test 2>&1 | tail -3", 0, "test busy ... FAILED\ntest result: FAILED. 1 failed")
}
