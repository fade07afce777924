//! Pairs Codex's tool calls with their results.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{output::CommandResult, patch::patched_files, script::Script};
use crate::transcript::{
    EventKind, MessageKind,
    builder::{EventId, SessionBuilder},
    commands::Exit,
    raw::{Json, Raw},
};

/// The number of commands that are remembered, to be matched with the event for their end.
const MAX_RECENT: usize = 200;

/// A call that is waiting for its result.
#[derive(Default)]
struct Call {
    commands: Vec<EventId>,
    patched_files: Vec<String>,
    /// The id and the text of each question for the user.
    questions: Vec<(String, String)>,
    is_script: bool,
    /// Whether the call only asks for more output of commands that were started earlier.
    is_poll: bool,
}

#[derive(Default)]
pub struct ToolTracker {
    calls: FxHashMap<String, Call>,
    /// A subagent's transcript can repeat the calls of the session that started it.
    seen: FxHashSet<String>,
    processes: FxHashMap<String, EventId>,
    /// The scripts that are still running, by the id of their cell.
    cells: FxHashMap<String, Call>,
    /// The commands that have no event for their end yet, with the ids of their calls.
    recent: VecDeque<(EventId, String)>,
}

impl ToolTracker {
    pub fn add_call(&mut self, payload: Raw, session: &mut SessionBuilder) {
        let id = payload.get("call_id").word();
        if !self.is_new(id, session) {
            return;
        }
        let [json, input] = payload.get_all(["arguments", "input"]).map(Raw::text);
        let (json, action) = (Json::parse(&json), payload.get("action"));
        let arguments = if action.is_null() { json.value() } else { action };
        let (mut call, mut commands) = (Call::default(), Vec::new());
        match payload.get("name").word() {
            "exec_command" | "shell_command" | "shell" | "container.exec" | "" => {
                let [cmd, command] = arguments.get_all(["cmd", "command"]);
                commands.push(command_text(if cmd.is_null() { command } else { cmd }));
                if commands[0].contains("apply_patch") {
                    call.patched_files = patched_files(&commands[0]).map(str::to_owned).collect();
                }
            }
            "apply_patch" => {
                let patch = if input.is_empty() { arguments.get("input").text() } else { input };
                call.patched_files = patched_files(&patch).map(str::to_owned).collect();
            }
            "exec" => {
                let script = Script::parse(&input);
                if !script.plan.is_empty() {
                    session.set_plan(script.plan.iter().map(|it| (it.0.clone(), &it.1[..])));
                }
                if script.has_hidden_commands {
                    session.push(EventKind::Gap);
                }
                call = script.polled_process.map_or(call, |process| self.poll(&process));
                (call.is_script, call.patched_files) = (true, script.patched_files);
                commands = script.commands;
            }
            "write_stdin" => call = self.poll(arguments.get("session_id").word()),
            "wait" => call = self.cells.remove(arguments.get("cell_id").word()).unwrap_or(call),
            "request_user_input" => {
                let questions = arguments.get("questions").items();
                let texts = questions.map(|it| it.get_all(["id", "question"]).map(Raw::text));
                call.questions = texts.map(|[id, text]| (id.into(), text.into())).collect();
            }
            "update_plan" => return session.set_plan_from_json(arguments.get("plan"), "step"),
            "spawn_agent" | "send_input" | "followup_task" | "wait_agent" => {
                return session.add_delegation();
            }
            _ => return,
        }
        for command in commands.iter().filter(|command| !command.is_empty()) {
            let event = session.start_command(command);
            call.commands.push(event);
            self.recent.push_front((event, id.to_owned()));
        }
        self.recent.truncate(MAX_RECENT);
        self.calls.insert(id.to_owned(), call);
    }

    fn is_new(&mut self, id: &str, session: &SessionBuilder) -> bool {
        self.seen.insert(id.to_owned()) || !session.is_in_subagent
    }

    fn poll(&self, process: &str) -> Call {
        let latest = || self.processes.values().max().filter(|_| process.is_empty());
        let commands =
            self.processes.get(process).or_else(latest).copied().into_iter().collect_vec();
        Call { is_poll: !commands.is_empty(), commands, ..Call::default() }
    }

    pub fn add_output(&mut self, payload: Raw, session: &mut SessionBuilder) {
        let Some(call) = self.calls.remove(payload.get("call_id").word()) else { return };
        if call.is_script {
            return self.add_script_output(call, payload.get("output"), session);
        }
        let length = session.wanted_output(call.commands.iter().copied());
        let text = payload.get("output").excerpt(length);
        add_answers(&call.questions, &text, session);
        let result = CommandResult::parse(&text);
        if ["rejected by user", "Rejected("]
            .iter()
            .any(|it| text.lines().next().unwrap_or("").contains(it))
        {
            return call
                .commands
                .iter()
                .filter(|_| !call.is_poll)
                .for_each(|id| session.remove(*id));
        }
        if result.exit == Exit::Code(0) || text.starts_with("Success") {
            call.patched_files.iter().for_each(|path| session.add_edit(path));
        }
        // A poll that fails says nothing about the command.
        if !(call.is_poll && result.exit == Exit::Aborted) {
            call.commands.iter().for_each(|id| self.apply(*id, &result, session));
        }
    }

    fn add_script_output(&mut self, call: Call, output: Raw, session: &mut SessionBuilder) {
        let length = session.wanted_output(call.commands.iter().copied());
        let parts = output.parts().map(|part| part.excerpt(length)).collect_vec();
        let first = parts.first().map_or("", |part| part);
        let (header, rest) = first.split_once("Output:\n").unwrap_or(("", first));
        let printed = [rest].into_iter().filter(|rest| !rest.is_empty());
        let printed = printed.chain(parts.iter().skip(1).map(|part| &part[..])).collect_vec();
        let has = |words: &str| printed.iter().any(|text| text.contains(words));
        if header.starts_with("Script failed") && has("SyntaxError") && !call.is_poll {
            return call.commands.iter().for_each(|id| session.remove(*id));
        }
        if header.starts_with("Script completed")
            && !call.patched_files.is_empty()
            && !has("failed")
        {
            call.patched_files.iter().for_each(|path| session.add_edit(path));
        }
        let results = printed.iter().flat_map(|it| CommandResult::parse_printed(it)).collect_vec();
        self.distribute(&call.commands, &results, session);
        if let Some(cell) =
            header.lines().find_map(|it| it.strip_prefix("Script running with cell ID "))
        {
            self.cells.insert(cell.to_owned(), call);
        }
    }

    /// Gives each of a script's commands its result. If the numbers differ, it is unknown which
    /// result is whose, but the report of a test run or a build can still be recognised.
    fn distribute(
        &mut self,
        ids: &[EventId],
        results: &[CommandResult],
        session: &mut SessionBuilder,
    ) {
        if ids.len() == results.len() {
            return ids
                .iter()
                .zip(results)
                .for_each(|(id, result)| self.apply(*id, result, session));
        }
        let output = results.iter().map(|result| &result.output).join("\n").into();
        let last = results.iter().rfind(|result| result.exit != Exit::NotShown);
        let last = last.filter(|_| ids.len() == 1);
        let (exit, process) =
            last.map_or((Exit::NotShown, None), |it| (it.exit, it.process.clone()));
        let merged = CommandResult { exit, process, output };
        for &id in ids {
            if ids.len() == 1 || session.command(id).is_some_and(|run| run.is_check()) {
                self.apply(id, &merged, session);
            }
        }
    }

    fn apply(&mut self, id: EventId, result: &CommandResult, session: &mut SessionBuilder) {
        if let Some(process) = &result.process {
            self.processes.insert(process.clone(), id);
        }
        session.finish_command(id, result.exit, &result.output);
    }

    /// Handles the event for the end of a command, which is more exact than the call's output.
    pub fn add_command_end(&mut self, end: Raw, session: &mut SessionBuilder) {
        let (call, text) = (event_id(end), command_text(end.get("command")));
        if !self.is_new(&format!("end {call}"), session) {
            return;
        }
        let is_match = |(id, own_call): &(EventId, String)| {
            own_call == call || session.command(*id).is_some_and(|run| run.command == text.trim())
        };
        let started = self.recent.iter().position(is_match).and_then(|it| self.recent.remove(it));
        let id = started.map_or_else(|| session.start_command(&text), |(id, _)| id);
        let exit = match (end.get("exit_code").integer(), end.get("status").word()) {
            (_, "declined") => return session.remove(id),
            (Some(code), _) => Exit::Code(code),
            (None, "failed") => Exit::Aborted,
            (None, _) => Exit::Running,
        };
        let output = end.get("aggregated_output").excerpt(session.wanted_output([id]));
        session.finish_command(id, exit, &output);
    }

    /// Handles the event for the end of a patch, which is more exact than the call's output.
    pub fn add_patch_end(&mut self, end: Raw, session: &mut SessionBuilder) {
        self.calls.values_mut().for_each(|call| call.patched_files.clear());
        let has_succeeded = end.get("success").is_true() || end.get("status").word() == "completed";
        if !self.is_new(&format!("patch {}", event_id(end)), session) || !has_succeeded {
            return;
        }
        for (path, change) in end.get("changes").members() {
            session.add_edit(&path.text());
            session.add_edit(&change.get("move_path").text());
        }
    }
}

/// The legacy dialect names the call that an event is about, and the paginated one names the item.
fn event_id(event: Raw<'_>) -> &str {
    let [call, item] = event.get_all(["call_id", "id"]);
    if call.is_null() { item.word() } else { call.word() }
}

/// Returns a command line. A list such as `["bash", "-lc", "ls"]` gives only the shell's script.
fn command_text(command: Raw) -> String {
    match &command.parts().map(Raw::text).collect_vec()[..] {
        [_, .., flag, script] if matches!(&flag[..], "-c" | "-lc" | "-Command" | "/c") => {
            script.to_string()
        }
        words => words.join(" "),
    }
}

fn add_answers(questions: &[(String, String)], output: &str, session: &mut SessionBuilder) {
    for (id, question) in questions {
        for answer in Json::parse(output).value().get("answers").get(id).get("answers").parts() {
            let answer = answer.text();
            let answer = answer.trim_start_matches("user_note:");
            session.add_message(answer, MessageKind::Answer, Some(question));
        }
    }
}
