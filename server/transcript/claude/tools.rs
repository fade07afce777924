//! Pairs Claude Code's tool calls with their results.

use rustc_hash::{FxHashMap, FxHashSet};

use super::injected::{is_refusal, refusal_reason, tag_content};
use crate::{
    text::regex,
    transcript::{
        EventKind, MessageKind,
        builder::{EventId, SessionBuilder},
        commands::Exit,
        raw::Raw,
    },
};

/// A call that is waiting for its result.
enum Call {
    Command(EventId),
    Edit(String),
    CreateTask(String),
    /// Reads the output of the background command with this id.
    ReadOutput(String),
    Question,
}

struct NumberedTask {
    number: String,
    subject: String,
    status: String,
}

#[derive(Default)]
pub struct ToolTracker {
    /// Several calls can have one id in a transcript whose ids were redacted.
    calls: FxHashMap<String, Vec<Call>>,
    /// The calls of subagents, which are in their own transcripts and are also echoed in this one.
    seen_in_subagent: FxHashSet<String>,
    background: FxHashMap<String, EventId>,
    tasks: Vec<NumberedTask>,
}

impl ToolTracker {
    pub fn add_call(&mut self, block: Raw, session: &mut SessionBuilder) {
        let (id, input) = (block.get("id").word(), block.get("input"));
        if session.is_in_subagent && !self.seen_in_subagent.insert(id.to_owned()) {
            return;
        }
        // Editors that speak the Agent Client Protocol replace the built-in tools with their own.
        let call = match block.get("name").word().trim_start_matches("mcp__acp__") {
            // A call can name an earlier command to run again, instead of giving one.
            "Bash" if input.get("command").is_null() => {
                session.push(EventKind::Gap);
                return;
            }
            "Bash" | "PowerShell" => {
                Call::Command(session.start_command(&input.get("command").text()))
            }
            "Edit" | "MultiEdit" | "Write" => Call::Edit(input.get("file_path").text().into()),
            "NotebookEdit" => Call::Edit(input.get("notebook_path").text().into()),
            "TaskCreate" => Call::CreateTask(input.get("subject").text().into()),
            "TaskOutput" => Call::ReadOutput(input.get("task_id").word().to_owned()),
            "BashOutput" => Call::ReadOutput(input.get("bash_id").word().to_owned()),
            "Read" if !self.background.is_empty() => {
                let Some(task) = output_file_task(input.get("file_path").word()) else { return };
                Call::ReadOutput(task.to_owned())
            }
            "AskUserQuestion" => Call::Question,
            "TaskUpdate" => return self.update_task(input, session),
            "TodoWrite" => return session.set_plan_from_json(input.get("todos"), "content"),
            "Task" | "Agent" | "Workflow" => {
                if !matches!(input.get("subagent_type").word(), "Explore" | "Plan") {
                    session.add_delegation();
                }
                return;
            }
            _ => return,
        };
        self.calls.entry(id.to_owned()).or_default().push(call);
    }

    /// `details` is the record's `toolUseResult`.
    pub fn add_result(&mut self, block: Raw, details: Raw, session: &mut SessionBuilder) {
        let (call, is_error) =
            (self.take_call(block.get("tool_use_id").word()), block.get("is_error").is_true());
        if call.is_none() && !is_error {
            return;
        }
        let length = match call {
            _ if is_error => usize::MAX,
            Some(Call::Command(id)) => session.wanted_output([id]),
            Some(Call::Edit(_)) => 100,
            _ => usize::MAX,
        };
        let text = block.get("content").excerpt(length);
        if is_error && is_refusal(&text) {
            session.add_interruption();
            session.add_message(refusal_reason(&text).unwrap_or(""), MessageKind::Refusal, None);
        }
        match call {
            Some(Call::Command(id)) if is_error && was_not_run(&text) => session.remove(id),
            Some(Call::Command(id)) => self.finish_command(id, &text, is_error, details, session),
            _ if is_error || text.starts_with("<tool_use_error>") => {}
            Some(Call::Edit(path)) => session.add_edit(&path),
            Some(Call::ReadOutput(task)) => {
                let code = tag_content(&text, "exit_code").and_then(|it| it.trim().parse().ok());
                if let Some(&id) = self.background.get(&task) {
                    // The tool that reads a file puts a number before each line.
                    let text = regex!(r"(?m)^ *[0-9]+[\t→]").replace_all(&text, "");
                    session.finish_command(id, code.map_or(Exit::Running, Exit::Code), &text);
                }
            }
            Some(Call::CreateTask(subject)) => {
                let number = regex!(r"#([0-9]+)").captures(&text).map(|it| it[1].to_owned());
                let number = number.unwrap_or_else(|| (self.tasks.len() + 1).to_string());
                self.tasks.retain(|task| task.number != number);
                self.tasks.push(NumberedTask { number, subject, status: String::new() });
                self.publish_tasks(session);
            }
            Some(Call::Question) => add_answers(details, session),
            None => {}
        }
    }

    fn take_call(&mut self, id: &str) -> Option<Call> {
        let (id, mut calls) = self.calls.remove_entry(id)?;
        let first = calls.remove(0);
        if !calls.is_empty() {
            self.calls.insert(id, calls);
        }
        Some(first)
    }

    fn finish_command(
        &mut self,
        id: EventId,
        text: &str,
        is_error: bool,
        details: Raw,
        session: &mut SessionBuilder,
    ) {
        let background = regex!(r"(?-u)^Command [ -~]*?background[ -~]*? ID: ([\w-]+)");
        if let Some(found) = background.captures(text) {
            self.background.insert(found[1].to_owned(), id);
            return;
        }
        let shown_task = session.command(id).and_then(|run| output_file_task(&run.command));
        if let Some(&shown) = shown_task.and_then(|task| self.background.get(task)) {
            session.finish_command(shown, Exit::Running, text);
        }
        let code = regex!(r"^Exit(?:ed with)? code (-?[0-9]+)").captures(text);
        let exit = match code.and_then(|found| found[1].parse().ok()) {
            Some(code) if is_error || text.starts_with("Exited") => Exit::Code(code),
            _ if is_error => Exit::Aborted,
            _ if details.get("interrupted").is_true() => Exit::Running,
            _ => Exit::Code(0),
        };
        // The result shows only the start of a long output. The details have more of it.
        if text.starts_with("<persisted-output>") {
            let length = session.wanted_output([id]);
            let [stdout, stderr] =
                details.get_all(["stdout", "stderr"]).map(|it| it.excerpt(length));
            return session.finish_command(id, exit, &format!("{text}\n{stdout}\n{stderr}"));
        }
        session.finish_command(id, exit, text);
    }

    /// Records the end of a background command, if `text` is a notification of that.
    pub fn add_notification(&self, text: &str, session: &mut SessionBuilder) -> Option<()> {
        let id = *self.background.get(tag_content(text, "task-id")?)?;
        let code = regex!(r"exit code (-?[0-9]+)").captures(tag_content(text, "summary")?);
        let exit = match (code.and_then(|it| it[1].parse().ok()), tag_content(text, "status")?) {
            (Some(code), _) => Exit::Code(code),
            (None, "failed") => Exit::Aborted,
            _ => return None,
        };
        session.command(id)?.record_exit(exit);
        Some(())
    }

    fn update_task(&mut self, input: Raw, session: &mut SessionBuilder) {
        let [number, subject, status] = input.get_all(["taskId", "subject", "status"]);
        let Some(task) = self.tasks.iter_mut().find(|it| it.number == number.word()) else {
            return;
        };
        for (field, value) in [(&mut task.subject, subject), (&mut task.status, status)] {
            if !value.is_null() {
                *field = value.text().into();
            }
        }
        self.publish_tasks(session);
    }

    fn publish_tasks(&self, session: &mut SessionBuilder) {
        session.set_plan(self.tasks.iter().map(|task| (task.subject.clone(), &task.status[..])));
    }
}

/// Returns the id of the background command whose output file `text` names.
fn output_file_task(text: &str) -> Option<&str> {
    text.split_once(".output")?.0.rsplit(['/', '\\']).next()
}

fn was_not_run(error: &str) -> bool {
    let blocked = regex!(
        r"(?x-u)^(?:<tool_use_error>|Permission\ (?:to|for)\ |Claude\ requested\ permission
          |This\ (?:\w+\ )?command\ (?:requires|contains|uses)|PreToolUse|Hook\ PreToolUse|Blocked)"
    );
    is_refusal(error) || blocked.is_match(error)
}

/// Adds the options that the user chose, and the notes that they typed beside them.
fn add_answers(details: Raw, session: &mut SessionBuilder) {
    let [answers, annotations] = details.get_all(["answers", "annotations"]);
    let notes = annotations.members().map(|(question, it)| (question, it.get("notes")));
    for (question, answer) in answers.members().chain(notes) {
        session.add_message(&answer.text(), MessageKind::Answer, Some(&question.text()));
    }
}
