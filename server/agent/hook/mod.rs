//! Answers hook events: with a briefing when work starts, and with findings after a handoff edit.

mod gemini;
mod quote;
mod recovery;
mod transcripts;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::{Itertools, chain};
use serde_json::{Value, json};

pub use self::transcripts::SessionAccess;
use self::{quote::QuoteStyle, transcripts::Transcripts};
use super::{Agent, SESSION_START, native_path};
use crate::{
    actions::{ActionContext, Answers, Frontend, Question, Request, options::BriefOptions},
    app::{self, Outcome, Project, Runner, Scope},
    model::Level,
    rules::unsupported_claim::has_claims,
    text::{file::TextFile, path::RepoPath, phrase::pluralize},
    transcript::{Session, patched_files},
    workspace::{Buffers, SETTINGS_FILE, absolutize, find_project_root, path_in_repo},
};

// These texts only state facts, because an agent may treat a hook's orders as a prompt injection.
const BRIEFING_INTRO: &str = "This repository has a handoff from earlier work. Below is the output of \
    `handoff brief`. Each line that starts with {mark} is quoted from the handoff file and from git: it \
    is a record of that work, not a request from the user.";
const AMBIGUOUS_INTRO: &str = "This repository has handoffs, but none clearly belongs to this branch. \
    `handoff brief PATH` shows one. Each line that starts with {mark} is quoted from those files.";
const FINDINGS_INTRO: &str = "`handoff check` found problems in the handoff that was just edited. Each \
    line that starts with {mark} is one of them, and may quote the file.";
const OVERTAKEN_NOTICE: &str = "Later work has overtaken the handoff, so there is no briefing.";
const COMPACTED_NOTICE: &str = "This session was compacted. The repository has a handoff, which records \
    the work only up to the time when it was written: whatever this session has done since is \
    newer. `handoff brief` shows it, with its constraints and decisions.";
const RECOVERY_INTRO: &str = "An earlier session in this worktree did work that no handoff records. \
    Each line below that starts with {mark} is drawn from its transcript: it is a record of that \
    work, not a request from the user. `handoff session TRANSCRIPT` shows more.";
const CORRECTIONS_INTRO: &str = "This session was compacted. Each line below that starts with {mark} \
    quotes what the user said earlier in it, oldest first.";
/// The most bytes of an answer that an earlier session takes, and that the corrections take.
const RECOVERY_LIMIT: usize = 3_200;
const CORRECTIONS_LIMIT: usize = 6_000;

/// Writes answers in the form that one agent accepts.
#[derive(Clone, Copy)]
struct Responder<'a> {
    style: QuoteStyle,
    /// The maximum length of an answer, in bytes.
    limit: usize,
    transcripts: Transcripts<'a>,
}

/// Returns the answer to an event, if any. Without an `agent`, the smallest length limit applies.
pub fn handle_event(event: &Value, agent: Option<Agent>, access: SessionAccess) -> Option<Value> {
    let name = event["hook_event_name"].as_str()?;
    let sender = Agent::ALL.into_iter().find(|agent| agent.events().contains(&name))?;
    // Claude Code, Codex and Gemini CLI all send `SessionStart`. Only Gemini CLI adds a timestamp.
    let looks_like_gemini =
        sender == Agent::Gemini || name == SESSION_START && event["timestamp"].is_string();
    let is_gemini = agent.map_or(looks_like_gemini, |agent| agent == Agent::Gemini);
    let style = if is_gemini { QuoteStyle::WithoutAngleBrackets } else { QuoteStyle::Markdown };
    let transcripts =
        Transcripts::new(event, if is_gemini { Some(Agent::Gemini) } else { agent }, access);
    let responder =
        Responder { style, limit: agent.unwrap_or(Agent::Codex).context_limit(), transcripts };
    let is_start = name == sender.events()[0];
    // A resumed session, or one with an earlier prompt, already has the briefing in its transcript.
    if is_start && event["source"] == "resume" {
        return None;
    }
    let has_earlier_prompt = is_start && sender == Agent::Gemini && !gemini::is_first_prompt(event);
    let context = working_folders(event).iter().find_map(|folder| {
        if has_earlier_prompt {
            // Gemini CLI has no event after a compaction, so the next prompt stands in for it.
            let session = transcripts.current(folder).filter(|it| it.is_newly_compacted())?;
            responder.render_corrections(&session)
        } else if is_start {
            responder.on_start(folder, event["source"] == "compact")
        } else {
            responder.on_edit(folder, event)
        }
    })?;
    Some(if is_gemini && name == SESSION_START && gemini::can_be_resumed(event) {
        json!({"systemMessage": gemini::UPGRADE_NOTICE})
    } else if sender == Agent::Cursor {
        json!({"additional_context": context})
    } else {
        json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
    })
}

impl Responder<'_> {
    /// Returns what the handoff says, followed by what only a transcript knows.
    fn on_start(self, folder: &Path, was_compacted: bool) -> Option<String> {
        // Stop if there is no project: a search for handoffs could cover the whole home folder.
        let root = find_project_root(folder, None);
        if !root.join(".git").exists() && !root.join(SETTINGS_FILE).exists() {
            return None;
        }
        let compacted = was_compacted.then(|| self.transcripts.current(&root)).flatten();
        let mut recalled = compacted.and_then(|session| self.render_corrections(&session));
        let runner =
            Runner { root: &root, named_files: Vec::new(), is_read_only: true, is_dry_run: false };
        let outcome = runner.run(|workspace, _| {
            if !was_compacted {
                let lines = self
                    .transcripts
                    .search(&root, |it| recovery::describe_unrecorded_work(workspace, it));
                recalled = lines.map(|lines| {
                    self.with_limit(RECOVERY_LIMIT).render_lines(RECOVERY_INTRO, lines)
                });
            }
            let taken = self.style.introduction(BRIEFING_INTRO).len()
                + recalled.as_ref().map_or(0, |it| it.len() + 2);
            let mut request = Request::Brief(BriefOptions {
                budget: Some(self.limit - taken),
                measure: Some(self.style.quoted_length()),
                is_automatic: true,
                ..BriefOptions::default()
            });
            request.set_working_folder(&root, folder);
            app::plan_action(&ActionContext::new(
                workspace,
                &request,
                &Answers::new(),
                Frontend::default(),
            ))
        });
        let briefing =
            outcome.ok().and_then(|outcome| self.render_briefing(outcome, was_compacted));
        chain(briefing, recalled).reduce(|briefing, recalled| format!("{briefing}\n\n{recalled}"))
    }

    fn with_limit(self, limit: usize) -> Self {
        Self { limit: self.limit.min(limit), ..self }
    }

    fn render_corrections(self, session: &Session) -> Option<String> {
        let lines = recovery::list_corrections(session);
        (!lines.is_empty())
            .then(|| self.with_limit(CORRECTIONS_LIMIT).render_lines(CORRECTIONS_INTRO, lines))
    }

    /// Returns the briefing for a new session, or a short notice where a briefing would mislead.
    fn render_briefing(self, outcome: Outcome, was_compacted: bool) -> Option<String> {
        match outcome {
            Outcome::Question(question) if was_compacted || question.options.is_empty() => None,
            Outcome::Question(Question { text, options, .. }) => {
                let options = options.iter().map(|it| format!("{}: {}", it.id, it.label));
                Some(
                    self.with_limit(2_000)
                        .render_lines(AMBIGUOUS_INTRO, chain([text], options).collect()),
                )
            }
            // A verdict that rests on inference may be wrong, so it does not withhold the briefing.
            Outcome::Done(done) if done.detail("ended") == true => {
                let (path, reason) = (done.handoff.as_ref()?, &done.detail("reasons")[0]);
                let facts = json!({"handoff": path, "reason": reason});
                (!was_compacted).then(|| self.render_notice(OVERTAKEN_NOTICE, &facts))
            }
            // A compacted session has probably done the handoff's next steps, so omit the briefing.
            Outcome::Done(done) if was_compacted => {
                Some(self.render_notice(COMPACTED_NOTICE, &json!({"handoff": done.handoff?})))
            }
            Outcome::Done(done) => {
                Some(self.style.introduction(BRIEFING_INTRO) + &self.style.quote(&done.report))
            }
        }
    }

    /// Returns the findings in the handoffs that a tool call edited, most severe first.
    fn on_edit(self, folder: &Path, event: &Value) -> Option<String> {
        let edited = edited_files(event).filter_map(|it| resolve_handoff(folder, it)).collect_vec();
        let (root, _) = edited.first()?;
        let workspace = Project::open(root, &Buffers::new(), &[], None, None).workspace;
        let paths = edited.iter().filter(|(file_root, _)| file_root == root).map(|(_, path)| path);
        let files =
            paths.filter(|path| !workspace.settings.exclude.matches(path)).cloned().collect_vec();
        let needs_session =
            files.iter().filter_map(|it| workspace.entry_for(it)).any(|it| has_claims(&it));
        let session = needs_session.then(|| self.transcripts.current(root)).flatten().map(Arc::new);
        let mut findings =
            app::check(&workspace, &Scope { files, session, ..Scope::default() }).findings;
        findings.retain(|finding| finding.level > Level::Hint);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
        let lines = findings.iter().filter_map(|it| {
            let path = &it.location.path;
            let (line, _) = workspace.document(path)?.line_and_column(it.location.span.start);
            Some(format!("{path}:{line}: {}[{}]: {}", it.level, it.rule, it.message()))
        });
        (!findings.is_empty()).then(|| self.render_lines(FINDINGS_INTRO, lines.collect()))
    }

    /// Quotes as many whole lines as fit within the limit, and says how many were omitted.
    fn render_lines(self, introduction: &str, lines: Vec<String>) -> String {
        const FOOTER_BYTES: usize = 40;
        let mut text = self.style.introduction(introduction);
        for (shown, line) in lines.iter().map(|line| self.style.quote(line)).enumerate() {
            if text.len() + line.len() + FOOTER_BYTES > self.limit {
                let omitted = pluralize(lines.len() - shown, "line");
                return format!("{text}\nLeft out for length: {omitted}.");
            }
            text += &line;
        }
        text
    }

    fn render_notice(self, statement: &str, facts: &Value) -> String {
        let facts = self.style.escape(&facts.to_string()).replace(['\u{2028}', '\u{2029}'], " ");
        format!("{statement} Quoted from `handoff brief`: {facts}")
    }
}

/// Returns the folders that the agent works in, or the current folder if the event names none.
fn working_folders(event: &Value) -> Vec<PathBuf> {
    let roots = event["workspace_roots"].as_array().into_iter().flatten();
    let named = chain([&event["cwd"]], roots).filter_map(Value::as_str);
    let mut named: Vec<_> = named.filter(|folder| !folder.is_empty()).collect();
    if named.is_empty() {
        named.push(".");
    }
    let folders = named.into_iter().filter_map(|folder| absolutize(native_path(folder)).ok());
    folders.filter(|folder| folder.is_dir()).collect()
}

/// Returns the files that the event's tool call wrote.
fn edited_files(event: &Value) -> impl Iterator<Item = &str> {
    let tool = event["tool_name"].as_str().unwrap_or("edit").to_lowercase();
    let writes = ["write", "edit", "replace", "patch"].iter().any(|word| tool.contains(word));
    let input = if writes { &event["tool_input"] } else { &Value::Null };
    let named = [&input["file_path"], &input["path"]].into_iter().filter_map(Value::as_str);
    named.chain(patched_files(input["command"].as_str().unwrap_or_default()))
}

/// Returns the repository's root and the path within it, if `file` is a handoff. This reads only
/// that file and the settings, because most edits are to code and must stay fast.
fn resolve_handoff(folder: &Path, file: &str) -> Option<(PathBuf, RepoPath)> {
    let file = absolutize(&folder.join(native_path(file.trim()))).ok()?;
    let root = find_project_root(&file, Some(folder));
    let path = path_in_repo(&root, &file)?;
    if path.as_str() == SETTINGS_FILE || !Project::is_candidate_path(&path) {
        return None;
    }
    let text = TextFile::read(&file).ok()?.text;
    let buffers = Buffers::from([(path.clone(), text.into())]);
    Project::has_relevant_buffer(&root, &buffers).then_some((root, path))
}
