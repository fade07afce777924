//! Reads the transcripts of Codex, in both its legacy and its paginated dialect.

mod output;
pub mod patch;
mod script;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::tools::ToolTracker;
use super::{
    EventKind, MessageKind, Session,
    builder::{EventId, SessionBuilder},
    files::{self, list_files},
    raw::{Json, Raw},
    stream::{Layout, RecordReader, Stream},
    subagents::read_subagents,
};
use crate::text::regex;

/// The number of earlier files that are read for a conversation that was rewound again and again.
const MAX_INHERITED_FILES: usize = 20;

#[derive(Default)]
struct Reader {
    tools: ToolTracker,
    /// The first event of each of the user's turns.
    turns: Vec<EventId>,
    inherited_files: usize,
}

pub fn read(input: Stream, session: &mut SessionBuilder) -> Result<()> {
    let mut reader = Reader::default();
    input.read(Layout::Lines, &mut reader, session)?;
    if session.has_delegated() {
        read_subagents(&find_subagents(&session.session), &mut reader, session);
    }
    Ok(())
}

impl RecordReader for Reader {
    fn add(&mut self, record: Raw, session: &mut SessionBuilder) -> bool {
        let payload = record.get("payload");
        session.set_time(record.get("timestamp"));
        match (record.get("type").word(), payload.get("type").word()) {
            ("session_meta", _) => self.add_header(payload, session),
            ("turn_context", _) => session.set_folder(&payload.get("cwd").text()),
            ("compacted", _) => session.add_compaction(),
            ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.tools.add_call(payload, session);
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                self.tools.add_output(payload, session);
            }
            ("event_msg", _) => self.add_event(payload, session),
            ("response_item" | "world_state" | "token_usage_record", _) => {}
            (other, _) => return other.starts_with("inter_agent_communication"),
        }
        true
    }
}

impl Reader {
    /// A forked session repeats the header of its origin, so only the first header counts.
    fn add_header(&mut self, header: Raw, session: &mut SessionBuilder) {
        if session.session.id.is_none() {
            session.session.id = Some(header.get("id").word().to_owned());
            session.is_in_subagent = is_subagent(header.get("source"));
            session.session.is_subagent = session.is_in_subagent;
        }
        session.set_folder(&header.get("cwd").text());
        if !header.get("history_base").is_null() && self.read_inherited(header, session).is_none() {
            session.push(EventKind::Gap);
        }
    }

    /// Reads the start of the file that a rewound or forked conversation continues.
    fn read_inherited(&mut self, header: Raw, session: &mut SessionBuilder) -> Option<()> {
        self.inherited_files += 1;
        let [id, end] = header.get("history_base").get_all(["thread_id", "end_byte_offset"]);
        let ending = format!("{}.jsonl", id.word());
        let is_base = |file: &PathBuf| file.to_string_lossy().contains(&ending);
        let base = neighbors(&session.session.file).into_iter().find(is_base)?;
        (self.inherited_files <= MAX_INHERITED_FILES && base != session.session.file)
            .then_some(())?;
        let input = Stream::open(&base).ok()?.take(end.integer()?.try_into().ok()?);
        Stream::new(input).read(Layout::Lines, self, session).ok()
    }

    fn add_event(&mut self, event: Raw, session: &mut SessionBuilder) {
        match event.get("type").word() {
            "item_completed" => self.add_event(event.get("item"), session),
            "user_message" => self.add_prompt(&event.get("message").text(), session),
            "UserMessage" => self.add_prompt(&event.get("content").text(), session),
            "exec_command_end" | "CommandExecution" => self.tools.add_command_end(event, session),
            "patch_apply_end" | "FileChange" => self.tools.add_patch_end(event, session),
            "turn_aborted" => session.add_interruption(),
            "thread_name_updated" => {
                session.session.title = Some(event.get("thread_name").text().into())
            }
            "thread_rolled_back" if !session.is_in_subagent => {
                let count = event.get("num_turns").word().parse().unwrap_or(0);
                let first = self.turns.drain(self.turns.len().saturating_sub(count)..).next();
                first.into_iter().for_each(|first| session.withdraw_from(first));
            }
            _ => {}
        }
    }

    fn add_prompt(&mut self, text: &str, session: &mut SessionBuilder) {
        self.turns.push(session.next_id());
        session.add_message(typed_text(text), MessageKind::Prompt, None);
    }
}

/// Returns the part of a message that the user typed, which may be empty.
fn typed_text(message: &str) -> &str {
    let message = message.trim_start();
    // An editor or the desktop app lists the open files and attachments before the request.
    let request = regex!(r"(?m)^## My request(?: for Codex)?:").find(message);
    if let Some(heading) = request.filter(|_| message.starts_with(['#', '<'])) {
        return &message[heading.end()..];
    }
    let injected = regex!(
        r"(?x)^(?:<(?:codex_delegation|codex_internal_context|environment_context|user_instructions
            |subagent_notification|turn_aborted|hook_prompt|heartbeat|skill|user_action)[\ >]
          | \#\ AGENTS\.md\ instructions | PLEASE\ IMPLEMENT\ THIS\ PLAN:
          | A\ previous\ agent\ produced\ the\ plan | The\ following\ is\ the\ Codex\ agent\ history
          | Automation:\ [^\n]*\nAutomation\ ID: )"
    );
    if injected.is_match(message) { "" } else { message }
}

fn is_subagent(source: Raw) -> bool {
    !source.get("subagent").is_null()
}

/// Returns the transcripts that are kept with `file`, which is in a folder `YEAR/MONTH/DAY`.
fn neighbors(file: &Path) -> Vec<PathBuf> {
    match file.ancestors().nth(4).filter(|folder| folder.ends_with("sessions")) {
        Some(sessions) => list_files(sessions, 4),
        None => file.parent().map_or(Vec::new(), |folder| list_files(folder, 1)),
    }
}

fn find_subagents(session: &Session) -> Vec<PathBuf> {
    let is_child = |file: &PathBuf| {
        let header = files::find_early_line(file, "session_meta").unwrap_or_default();
        let keys = ["payload", "source", "subagent", "thread_spawn", "parent_thread_id"];
        Some(keys.into_iter().fold(Json::parse(&header).value(), Raw::get).word())
            == session.id.as_deref()
    };
    // A file's name starts with the time at which its session began.
    let later = neighbors(&session.file).into_iter().filter(|file| *file > session.file);
    later.take(500).filter(is_child).collect()
}

/// Returns the transcripts of all projects, because their paths do not tell the project.
pub fn list_transcripts() -> Vec<PathBuf> {
    let Some(home) = files::data_folder("CODEX_HOME", ".codex") else { return Vec::new() };
    ["sessions", "archived_sessions"].iter().flat_map(|it| list_files(&home.join(it), 4)).collect()
}

/// Returns whether a person drove this session in `root`, without reading the whole transcript.
pub fn may_belong_to(file: &Path, root: &Path) -> bool {
    let header = files::find_early_line(file, "session_meta").unwrap_or_default();
    let header = Json::parse(&header);
    let [folder, source] = header.value().get("payload").get_all(["cwd", "source"]);
    !is_subagent(source) && files::is_in_worktree(&folder.text(), root)
}
