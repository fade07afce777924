//! Reads the transcripts of Gemini CLI, which are one JSON object or one message on each line.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::Result;
use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{
    MessageKind,
    builder::{EventId, SessionBuilder},
    commands::{Exit, SCANNED_BYTES},
    files::{self, list_files},
    raw::{Json, Raw},
    stream::{Layout, RecordReader, Stream},
    subagents::read_subagents,
};
use crate::text::{file::TextFile, path::real_path, regex};

#[derive(Default)]
struct Reader {
    /// The events of each message. A later record with the same id replaces them.
    messages: FxHashMap<String, (EventId, Vec<EventId>)>,
    project_hash: String,
    /// The folders of the edited files, among whose ancestors the project's folder may be.
    edited_folders: FxHashSet<String>,
}

pub fn read(mut input: Stream, root: &Path, session: &mut SessionBuilder) -> Result<()> {
    let mut reader = Reader::default();
    let start = String::from_utf8_lossy(&input.buffer[..input.buffer.len().min(4096)]).into_owned();
    let messages = regex!(r#"^(\s*\{[^{}]*"messages"\s*:\s*\[)\s*(?:\{|\]\s*[^}\s]|\]\s*\}\s*$)"#);
    if let Some(found) = messages.captures(&start) {
        let is_known = reader.add(Json::parse(&format!("{}]}}", &found[1])).value(), session);
        session.count_record(is_known);
        input.buffer.drain(..found[1].len().min(input.buffer.len()));
        input.read(Layout::Array, &mut reader, session)?;
    } else {
        input.read(Layout::Lines, &mut reader, session)?;
    }
    session.session.folder = reader.find_folder(&session.session.file, root);
    if let Some(id) = session.session.id.as_ref().filter(|id| regex!(r"^[\w-]+$").is_match(id)) {
        read_subagents(
            &list_files(&session.session.file.with_file_name(id), 1),
            &mut reader,
            session,
        );
    }
    Ok(())
}

impl RecordReader for Reader {
    fn add(&mut self, record: Raw, session: &mut SessionBuilder) -> bool {
        if !record.get("projectHash").is_null() || !record.get("sessionId").is_null() {
            if session.session.id.is_none() {
                session.session.id = Some(record.get("sessionId").word().to_owned());
                session.is_in_subagent = record.get("kind").word() == "subagent";
                session.session.is_subagent = session.is_in_subagent;
                self.project_hash = record.get("projectHash").word().to_owned();
            }
        } else if !record.get("$rewindTo").is_null() {
            if let Some(&(first, _)) = self.messages.get(record.get("$rewindTo").word()) {
                session.remove_from(first);
            }
        } else if !record.get("$set").is_null() || !record.get("$patch").is_null() {
            self.add_replaced_history(record.get("$set").get("messages"), session);
        } else {
            return self.add_message(record, session);
        }
        true
    }
}

impl Reader {
    /// Adds the new messages of a history that was replaced. The others stay, although a
    /// compaction has taken them from the model.
    fn add_replaced_history(&mut self, messages: Raw, session: &mut SessionBuilder) {
        for message in messages.items() {
            if !self.messages.contains_key(message.get("id").word()) {
                self.add_message(message, session);
            }
        }
    }

    fn add_message(&mut self, message: Raw, session: &mut SessionBuilder) -> bool {
        session.set_time(message.get("timestamp"));
        let (id, first) = (message.get("id").word(), session.next_id());
        match message.get("type").word() {
            "user" => add_prompt(message, session),
            "gemini" => message.get("toolCalls").items().for_each(|it| self.add_call(it, session)),
            "info" if message.get("content").word() == "Request cancelled." => {
                session.add_interruption()
            }
            "info" | "warning" | "error" => {}
            _ => return false,
        }
        if !id.is_empty() {
            let (_, events) = self.messages.entry(id.to_owned()).or_insert((first, Vec::new()));
            let replaced = std::mem::replace(events, session.ids_from(first).collect());
            replaced.into_iter().for_each(|event| session.remove(event));
        }
        true
    }

    fn add_call(&mut self, call: Raw, session: &mut SessionBuilder) {
        let response = || {
            let mut parts = call.get("result").items();
            parts.next().unwrap_or(call.get("result")).get("functionResponse").get("response")
        };
        match (call.get("name").word(), call.get("status").word()) {
            ("run_shell_command", status) => {
                let output = response()
                    .get_all(["output", "error"])
                    .map(|it| it.excerpt(SCANNED_BYTES))
                    .join("\n");
                add_command(call.get("args"), status, &output, session);
            }
            ("write_file" | "replace", "success") => {
                let path = call.get("args").get("file_path").text();
                self.edited_folders
                    .extend(path.rfind(['/', '\\']).map(|end| path[..end].to_owned()));
                session.add_edit(&path);
            }
            ("write_todos", "success") => {
                session.set_plan_from_json(call.get("args").get("todos"), "description");
            }
            ("ask_user", "success") => {
                let (questions, output) =
                    (call.get("args").get("questions"), response().get("output").text());
                for (number, answer) in Json::parse(&output).value().get("answers").members() {
                    let question =
                        number.word().parse().ok().and_then(|it: usize| questions.items().nth(it));
                    let question = question.map(|it| it.get("question").text());
                    session.add_message(&answer.text(), MessageKind::Answer, question.as_deref());
                }
            }
            // Only a subagent has this tool. Older versions mark its transcript in no other way.
            ("complete_task", _) if !session.is_in_subagent => session.session.is_subagent = true,
            ("invoke_agent" | "generalist" | "delegate_to_agent", _) => session.add_delegation(),
            _ => {}
        }
    }

    /// A transcript has only the hash of its folder, so this tries the folders that it could be.
    fn find_folder(&self, file: &Path, root: &Path) -> Option<String> {
        let root = [root.to_owned(), real_path(root)].map(|it| it.to_string_lossy().into_owned());
        let ancestors = self.edited_folders.iter().flat_map(|folder| {
            let ends = folder.match_indices(['/', '\\']).map(|(end, _)| end).chain([folder.len()]);
            ends.map(|end| folder[..end].to_owned())
        });
        let hashed = chain(root, ancestors).find(|folder| hash(folder) == self.project_hash);
        hashed.or_else(|| project_root(file.parent()?.parent()?))
    }
}

fn add_prompt(message: Raw, session: &mut SessionBuilder) {
    let has_display = !message.get("displayContent").is_null();
    let text =
        if has_display { message.get("displayContent") } else { message.get("content") }.text();
    if regex!(r"^\s*(?:<scratchpad>[\s\S]*)?<state_snapshot>").is_match(&text) {
        return session.add_compaction();
    }
    let added = regex!(
        r"(?s)<session_context>.*?</session_context>|<hook_context>.*?</hook_context>|--- Content from referenced files ---.*"
    );
    let text = added.replace_all(&text, "");
    let injected = regex!(
        r#"(?x)^\s*(?:System:\ |\[System\ |<session_context>|This\ is\ the\ Gemini\ CLI\.|\[Function\ Response
          |I\ ran\ the\ following\ shell\ command:|Here\ is\ (?:the\ user's|a\ summary\ of\ changes\ in\ the\ user's)\ editor\ context)"#
    );
    if !injected.is_match(&text) {
        session.add_message(&text, MessageKind::Prompt, None);
    }
}

fn add_command(args: Raw, status: &str, output: &str, session: &mut SessionBuilder) {
    let [command, is_background] = args.get_all(["command", "is_background"]);
    let has_started = output.contains("before it could complete");
    if status == "cancelled" && !has_started || output.contains("denied by policy") {
        return;
    }
    // The code follows the command's own output. Newer versions leave it out if it is 0.
    let code = regex!(r"(?m)^Exit Code: (\S+)").captures_iter(output).last();
    let exit = match (status, code.map(|found| found[1].parse())) {
        ("error", _) => Exit::Aborted,
        ("success", Some(Ok(code))) => Exit::Code(code),
        _ if output.contains("Command was automatically cancelled") => Exit::Aborted,
        ("success", None)
            if !is_background.is_true() && !output.contains("moved to background") =>
        {
            Exit::Code(0)
        }
        _ => Exit::Running,
    };
    let id = session.start_command(&command.text());
    session.finish_command(id, exit, output.split_once("Output: ").map_or(output, |it| it.1));
}

fn hash(folder: &str) -> String {
    Sha256::digest(folder).iter().map(|byte| format!("{byte:02x}")).join("")
}

/// Returns the project whose data is in `folder`, by the marker file or the index of projects.
fn project_root(folder: &Path) -> Option<String> {
    if let Ok(marker) = TextFile::read(&folder.join(".project_root")) {
        return Some(marker.text.trim().to_owned());
    }
    let index = TextFile::read(&folder.parent()?.with_file_name("projects.json")).ok()?.text;
    let index = Json::parse(&index);
    let mut projects = index.value().get("projects").members();
    Some(projects.find(|(_, name)| folder.ends_with(name.word()))?.0.text().into())
}

/// Returns the transcripts of the sessions that were started in or below `root`.
pub fn list_transcripts(root: &Path) -> Vec<PathBuf> {
    let home = env::var_os("GEMINI_CLI_HOME").map(PathBuf::from).or_else(env::home_dir);
    let projects = home.and_then(|home| home.join(".gemini").join("tmp").read_dir().ok());
    let root_hash = hash(&root.to_string_lossy());
    let is_match = |folder: &PathBuf| {
        folder.ends_with(&root_hash)
            || project_root(folder).is_some_and(|it| files::is_in_worktree(&it, root))
    };
    let folders = projects.into_iter().flatten().flatten().map(|it| it.path()).filter(is_match);
    folders.flat_map(|folder| list_files(&folder.join("chats"), 1)).collect()
}
