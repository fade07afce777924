//! Defines the MCP tools, and runs them. The descriptions and doc comments are shown to a model.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::schemas;
use crate::{
    actions::{
        Action, Answers, Frontend, Request,
        options::{
            AdvanceOptions, ArchiveOptions, BriefOptions, CloseOptions, FinishOptions,
            GenerateOptions, NoteOptions, SearchOptions, SessionInput, TakeOverOptions,
        },
    },
    app::{self, Outcome, Project, Scope, report_json},
    edit::ensure_inside_repo,
    formats,
    text::path::RepoPath,
    transcript::Session,
    workspace::{absolutize, path_in_repo},
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct CheckInput {
    /// Handoffs or folders, relative to the repository's root. The default is the whole repository.
    paths: Vec<String>,
    /// Also check the handoffs that are unlikely to be resumed, such as archived or continued ones.
    all: bool,
    /// Pass true to also check claims that the tests or the build pass against this session's
    /// transcript. Or pass the path of another transcript of this worktree.
    #[schemars(with = "Option<String>", extend("type" = ["boolean", "string", "null"]))]
    session: Option<SessionInput>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ListInput {
    /// Also list archived handoffs, and check every handoff, not only those likely to be resumed.
    all: bool,
}

#[derive(Clone, Copy)]
pub enum ToolHandler {
    Check,
    List,
    Search,
    Action(Action),
}

const CHECK_HELP: &str = "Check the handoffs for missing or short sections, broken links and \
    references to code that has changed.";
const LIST_HELP: &str = "List the handoffs, with their status, age and findings.";
const BRIEF_HELP: &str = "Show whether a handoff is still accurate, what to do next, and what has \
    changed since it was written.";
const GENERATE_HELP: &str = "Write a handoff for new work, from your text and facts from git, and \
    return its findings. It uses the format that the repository has, and loses no earlier text.";
const TAKE_OVER_HELP: &str = "Resume a handoff, and return its briefing. It records who holds the handoff. For a stream, it also \
    updates the statuses of the handoffs and the pointer file that names the current one.";
const ADVANCE_HELP: &str = "Record progress in a handoff, or write the one that continues it. At \
    the end of a phase workflow, it asks whether to commit and push.";
const NOTE_HELP: &str = "Add one line to the live handoff as soon as you learn something: an \
    attempt that failed, a decision, a constraint or an open question.";
const FINISH_HELP: &str = "Mark a handoff's work as finished, so that it is no longer briefed or \
    checked. Use it only when the whole work is over, and not at the end of a session.";
const ARCHIVE_HELP: &str =
    "Move the handoffs of one piece of work, or of all finished work, to archive/.";
const SEARCH_HELP: &str = "Find what any handoff has said about some words or a file, with its date \
    and whether it still holds. Includes archived handoffs and versions that only git has.";
const CLOSE_HELP: &str = "End a session of a chain: commit its work and its handoff with git, and \
    return the prompt for the next session.";

pub fn all() -> Result<Vec<(Tool, ToolHandler)>> {
    let reads = || ToolAnnotations::new().read_only(true).destructive(false).open_world(false);
    let adds = || reads().read_only(false).idempotent(false);
    let edits = || adds().destructive(true);
    let check = new_tool::<CheckInput>("check", reads(), CHECK_HELP);
    let check = schemas::allow_errors(check.with_output_schema::<report_json::Report>());
    let mut tools = vec![
        (check, ToolHandler::Check),
        (new_tool::<ListInput>("list", reads(), LIST_HELP), ToolHandler::List),
        action_tool::<BriefOptions>(Action::Brief, reads(), BRIEF_HELP),
        action_tool::<GenerateOptions>(Action::Generate, adds(), GENERATE_HELP),
        action_tool::<TakeOverOptions>(Action::TakeOver, edits(), TAKE_OVER_HELP),
        action_tool::<AdvanceOptions>(Action::Advance, edits().open_world(true), ADVANCE_HELP),
        action_tool::<NoteOptions>(Action::Note, adds(), NOTE_HELP),
        action_tool::<FinishOptions>(Action::Finish, edits(), FINISH_HELP),
        action_tool::<ArchiveOptions>(Action::Archive, edits(), ARCHIVE_HELP),
        (new_tool::<SearchOptions>("search", reads(), SEARCH_HELP), ToolHandler::Search),
        action_tool::<CloseOptions>(Action::Close, edits(), CLOSE_HELP),
    ];
    let result_schema: Arc<JsonObject> =
        serde_json::from_str(include_str!("../result.schema.json"))?;
    for (tool, _) in &mut tools {
        tool.output_schema.get_or_insert_with(|| result_schema.clone());
        schemas::add_worktree_argument(tool);
        schemas::remove_integer_formats(tool);
    }
    Ok(tools)
}

fn new_tool<Input: JsonSchema + 'static>(name: &str, hints: ToolAnnotations, help: &str) -> Tool {
    let tool = Tool::new(name.replace('-', "_"), help.to_owned(), JsonObject::new());
    tool.with_input_schema::<Input>().with_annotations(hints)
}

fn action_tool<Options: JsonSchema + 'static>(
    action: Action,
    hints: ToolAnnotations,
    help: &str,
) -> (Tool, ToolHandler) {
    let mut tool = new_tool::<Options>(action.name(), hints, help);
    let schema = Arc::make_mut(&mut tool.input_schema);
    schema.insert("additionalProperties".to_owned(), json!(false));
    if let Some(format) = schema["properties"].get_mut("format") {
        let names = formats::names().into_iter().map(Some);
        format["enum"] = names.chain([None]).collect();
    }
    (tool, ToolHandler::Action(action))
}

impl ToolHandler {
    pub fn call(self, root: &Path, input: Value) -> Result<Value> {
        match self {
            Self::Check => {
                let CheckInput { paths, all, session } = serde_json::from_value(input)?;
                let session = session.map(|mut input| load_own_session(root, &mut input));
                check(root, &paths, all, session.transpose()?.flatten())
            }
            Self::List => {
                let ListInput { all } = serde_json::from_value(input)?;
                Ok(app::list(&Project::open_strict(root, &[])?.workspace, all)
                    .with_worktrees()
                    .to_json())
            }
            Self::Search => {
                let options = serde_json::from_value(input)?;
                Ok(app::search::run(root, &options, |path| resolve_path(root, path))?.to_json())
            }
            Self::Action(action) => run_action(root, action, input),
        }
    }
}

/// Resolves a path that a model supplied. It may not leave the repository, even through a link.
fn resolve_path(root: &Path, given: &Path) -> Result<RepoPath> {
    let path = path_in_repo(root, &absolutize(&root.join(given))?);
    path.filter(|path| ensure_inside_repo(root, path).is_ok())
        .with_context(|| format!("{} is outside the repository", given.display()))
}

/// Reads a session that a model asked for. The sessions of other projects are not its business.
fn load_own_session(root: &Path, input: &mut SessionInput) -> Result<Option<Arc<Session>>> {
    input.resolve(root);
    let session = input.load(root)?;
    let is_own = |it: &Arc<Session>| it.belongs_to(root) || resolve_path(root, &it.file).is_ok();
    ensure!(session.as_ref().is_none_or(is_own), "that session belongs to another folder");
    Ok(session)
}

fn check(root: &Path, paths: &[String], all: bool, session: Option<Arc<Session>>) -> Result<Value> {
    let paths: Vec<_> = paths.iter().map(|path| resolve_path(root, path.as_ref())).try_collect()?;
    let whole_repo = paths.is_empty().then(RepoPath::default);
    let (folders, files) =
        paths.into_iter().chain(whole_repo).partition(|it| it.to_path(root).is_dir());
    let scope = Scope { files, folders, all, session };
    let workspace = Project::open_strict(root, &scope.files)?.workspace;
    if let Some((file, reason)) = scope.unreadable_files(&workspace).first() {
        bail!("cannot check {file}: {reason}");
    }
    let report = app::check(&workspace, &scope);
    Ok(serde_json::to_value(report_json::convert_report(&workspace, &report))?)
}

/// Runs an action. If it wrote a handoff, the result also has the findings in that handoff.
fn run_action(root: &Path, action: Action, input: Value) -> Result<Value> {
    let mut request = Request::from_json(action, serde_json::from_value(input)?, &[])?;
    request.resolve(|path| resolve_path(root, path), |_| bail!("`from` must be an object"))?;
    if let Some(input @ SessionInput::File(_)) =
        request.session_options_mut().and_then(|it| it.session.as_mut())
    {
        load_own_session(root, input)?;
    }
    let outcome = app::run_action(root, &request, &Answers::new(), Frontend::default())?;
    let mut result = outcome.to_json();
    if let Outcome::Done(done) = &outcome
        && let Some(path) = &done.handoff
        && matches!(action, Action::Generate | Action::Advance)
        && !done.is_dry_run
        && let Ok(mut checked) = check(root, &[path.to_string()], false, done.session.clone())
    {
        result["findings"] = checked["findings"].take();
    }
    Ok(result)
}
