//! Reads the transcripts of Claude Code.

mod injected;
mod messages;
mod tools;

use std::{
    env,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::Result;

use self::{messages::MessageTracker, tools::ToolTracker};
use super::{
    builder::SessionBuilder,
    files::{self, list_files},
    raw::{Json, Raw},
    stream::{Layout, RecordReader, Stream},
    subagents::read_subagents,
};

/// The types of records that say nothing about the work.
#[rustfmt::skip]
const IGNORED_TYPES: &[&str] = &[
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "bridge-session", "call-started",
    "cost-state", "file-history-delta", "file-history-snapshot", "last-prompt", "mode",
    "permission-mode", "pr-link", "summary", "tag", "tools-used", "worktree-state",
];

#[derive(Default)]
struct Reader {
    messages: MessageTracker,
    tools: ToolTracker,
    has_main_record: bool,
}

pub fn read(input: Stream, session: &mut SessionBuilder) -> Result<()> {
    let mut reader = Reader::default();
    input.read(Layout::Lines, &mut reader, session)?;
    session.session.is_subagent = !reader.has_main_record;
    session.is_in_subagent = false;
    let folder = session.session.file.with_extension("").join("subagents");
    read_subagents(&list_files(&folder, 3), &mut reader, session);
    Ok(())
}

impl RecordReader for Reader {
    fn add(&mut self, record: Raw, session: &mut SessionBuilder) -> bool {
        session.set_time(record.get("timestamp"));
        session.is_in_subagent = record.get("isSidechain").is_true();
        match record.get("type").word() {
            "user" | "assistant" => {
                self.has_main_record |= !session.is_in_subagent;
                session.session.is_scripted = record.get("entrypoint").word() == "sdk-py";
                session.set_folder(&record.get("cwd").text());
                self.add_turn(record, session);
            }
            // The progress of a subagent repeats one of its records.
            "progress" => {
                session.is_in_subagent = true;
                self.add_turn(record.get("data").get("message"), session);
            }
            "queue-operation" => self.add_queue_operation(record, session),
            "attachment" => self.add_attachment(record.get("attachment"), session),
            "system" if record.get("subtype").word() == "compact_boundary" => {
                session.add_compaction()
            }
            "system" => {}
            "relocated" => session.session.folder = Some(record.get("relocatedCwd").text().into()),
            "ai-title" => session.session.title = Some(record.get("aiTitle").text().into()),
            "custom-title" => session.session.title = Some(record.get("customTitle").text().into()),
            other => return IGNORED_TYPES.contains(&other),
        }
        true
    }
}

impl Reader {
    fn add_turn(&mut self, record: Raw, session: &mut SessionBuilder) {
        let content = record.get("message").get("content");
        for block in content.items() {
            match block.get("type").word() {
                "tool_use" => self.tools.add_call(block, session),
                "tool_result" => self.tools.add_result(block, record.get("toolUseResult"), session),
                _ => {}
            }
        }
        if record.get("type").word() != "user" || session.is_in_subagent {
            return;
        }
        let texts: Vec<_> = content.parts().map(Raw::text).collect();
        for text in &texts {
            self.tools.add_notification(text, session);
        }
        let is_flagged = record.get("isMeta").is_true()
            || record.get("isCompactSummary").is_true()
            || record.get("promptSource").word() == "system"
            || !is_human(record.get("origin"));
        if !is_flagged {
            let ids = record.get_all(["parentUuid", "uuid"]).map(Raw::word);
            self.messages.add_record(&texts, ids, session);
        }
    }

    fn add_queue_operation(&mut self, record: Raw, session: &mut SessionBuilder) {
        let text = record.get("content").text();
        match record.get("operation").word() {
            "enqueue" => {
                self.tools.add_notification(&text, session);
                self.messages.enqueue(&text, session);
            }
            "popAll" => self.messages.take_back(&text, session),
            _ => {}
        }
    }

    fn add_attachment(&mut self, attachment: Raw, session: &mut SessionBuilder) {
        if attachment.get("type").word() == "queued_command" {
            let [prompt, mode, origin] = attachment.get_all(["prompt", "commandMode", "origin"]);
            let prompt = prompt.text();
            self.tools.add_notification(&prompt, session);
            if matches!(mode.word(), "prompt" | "") && is_human(origin) {
                self.messages.deliver(&prompt, session);
            }
        }
    }
}

fn is_human(origin: Raw) -> bool {
    matches!(origin.get("kind").word(), "human" | "")
}

/// Returns the transcripts of the sessions that may have been started in or below `root`.
pub fn list_transcripts(root: &Path) -> Vec<PathBuf> {
    // A folder's name is cut after 200 characters, and then gets a hash.
    let prefix = slug(root);
    let custom_name = env::var("CLAUDE_CODE_PROJECT_DIR_NAME").ok();
    let is_match = |name: &str| {
        name.starts_with(&prefix[..prefix.len().min(200)]) || custom_name.as_deref() == Some(name)
    };
    let projects = files::data_folder("CLAUDE_CONFIG_DIR", ".claude").map(|it| it.join("projects"));
    let folders = projects.and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
    let folders = folders.filter(|folder| is_match(&folder.file_name().to_string_lossy()));
    folders.flat_map(|folder| list_files(&folder.path(), 1)).collect()
}

/// Returns whether `file` may belong to a session in `root`, without reading the whole transcript.
pub fn may_belong_to(file: &Path, root: &Path) -> bool {
    // A session that has moved to another folder is filed under the new one.
    let is_filed_there = file.parent().is_some_and(|folder| folder.ends_with(slug(root)));
    is_filed_there
        || files::find_early_line(file, r#""cwd":"#).is_none_or(|line| {
            files::is_in_worktree(&Json::parse(&line).value().get("cwd").text(), root)
        })
}

/// Returns the name of the folder in which Claude Code keeps the sessions of `folder`.
fn slug(folder: &Path) -> String {
    let keep = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    folder.to_string_lossy().encode_utf16().map(|unit| keep(unit).map_or('-', char::from)).collect()
}

/// Waits a moment for a transcript that is being written to reach the tool call `id`. Claude Code
/// saves its records in batches, so a hook can run before the previous result has been saved.
pub fn wait_for_call(file: &Path, id: &str) {
    let call = format!(r#""id":"{id}""#);
    for _ in 0..20 {
        let age =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age.is_some_and(|age| age.as_secs() > 60) || files::tail_contains(file, &call) {
            return;
        }
        thread::sleep(Duration::from_millis(25));
    }
}
