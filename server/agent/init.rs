//! Runs `handoff init`, which writes the settings file and an agent's hooks, MCP server and skill.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{
    Agent,
    installation::{Installation, copy_to_home},
    launcher::Launcher,
    settings,
    skill::{self, InstalledSkill, RELEASED_DIGESTS},
};
use crate::{
    actions::{FileOverlay, Plan, Question},
    app::{Outcome, Runner},
    edit::{Change, resolve_links},
    text::path::RepoPath,
    workspace::{SETTINGS_FILE, Workspace, unknown_name_message},
};

const DEFAULT_SETTINGS: &str = include_str!("handoff.toml");
const NOT_ON_PATH_NOTE: &str = "the agent runs `handoff` from the PATH, where it was not found; \
    install it there before you start the agent";
const CODEX_TRUST_NOTE: &str =
    "Codex runs this project's hooks only after you trust them with its /hooks command";
const CODEX_APPROVAL_NOTE: &str = "`codex exec` refuses the tools `advance` and `close`, which can \
    commit, unless you approve them: set `approval_mode = \"approve\"` under \
    `[mcp_servers.handoff.tools.NAME]` in .codex/config.toml";

pub fn init(root: &Path, agents: &[Agent], is_dry_run: bool) -> Result<Outcome> {
    let runner = Runner { root, named_files: Vec::new(), is_read_only: false, is_dry_run };
    runner.run(|workspace, notes| Ok(plan_init(workspace, agents, is_dry_run, notes)?))
}

/// Returns the question that an editor asks if it was given no agent.
pub fn question() -> Question {
    let agents = Agent::ALL.map(|agent| (agent.name().to_owned(), agent.title().to_owned()));
    Question::new("agent", "Which coding agent should be set up in this project?")
        .with_options(agents)
}

/// Parses a list of agents' names, separated by commas or spaces.
pub fn parse_agents(names: &str) -> Result<Vec<Agent>> {
    let parse = |name: &str| {
        let agent = name.to_lowercase().parse().ok();
        agent.with_context(|| unknown_name_message("agent", name, &Agent::ALL.map(Agent::name)))
    };
    names.split([',', ' ']).filter(|name| !name.is_empty()).map(parse).collect()
}

fn plan_init(
    workspace: &Workspace,
    agents: &[Agent],
    is_dry_run: bool,
    notes: &mut Vec<String>,
) -> Result<Plan> {
    let (mut overlay, root) = (FileOverlay::new(workspace), &workspace.repo.root);
    if !overlay.exists(&RepoPath::new(SETTINGS_FILE)) {
        overlay.write(&RepoPath::new(SETTINGS_FILE), DEFAULT_SETTINGS.to_owned())?;
    }
    let installation = Installation::detect(root);
    for &agent in agents {
        set_up_agent(&mut overlay, root, agent, &installation, notes)?;
    }
    let changes = overlay.into_changes(&[])?;
    let verb = |change: &Change| if change.verb() == "create" { "Wrote" } else { "Updated" };
    let copy = match &installation.launcher {
        _ if agents.is_empty() => None,
        Some(Launcher::HomeCopy) => copy_to_home(is_dry_run)?,
        Some(_) => None,
        None => {
            notes.push(NOT_ON_PATH_NOTE.to_owned());
            None
        }
    };
    let copied =
        copy.map(|path| format!("Copied the program to {}, for the agent to run", path.display()));
    let lines =
        changes.iter().map(|it| format!("{} {}", verb(it), it.path())).chain(copied).join("\n");
    let report = if lines.is_empty() { "Everything is set up already.".to_owned() } else { lines };
    Ok(Plan { report, changes, ..Plan::default() })
}

fn set_up_agent(
    overlay: &mut FileOverlay,
    root: &Path,
    agent: Agent,
    installation: &Installation,
    notes: &mut Vec<String>,
) -> Result<()> {
    let [hooks, servers, skills] = settings::paths(agent).map(|path| resolve_symlinks(root, path));
    let mut update = |path: &RepoPath, merge: fn(Agent, &Installation, &str) -> Result<String>| {
        let new = merge(agent, installation, &overlay.read(path)?.unwrap_or_default())
            .with_context(|| format!("cannot update {path}, so nothing was written"))?;
        overlay.write(path, new)
    };
    update(&hooks, settings::add_hooks)?;
    update(&servers, settings::add_server)?;
    if !settings::has_our_server(agent, &overlay.read(&servers)?.unwrap_or_default())? {
        notes.push(format!(
            "{servers} already has an unrelated MCP server called `handoff`; add a server \
             with another name that runs `handoff mcp`"
        ));
    }
    let skill = skills.child("handoff").child("SKILL.md");
    match overlay.read(&skill)?.map(|text| InstalledSkill::classify(&text, RELEASED_DIGESTS)) {
        None | Some(InstalledSkill::Outdated) => overlay.write(&skill, skill::TEXT.to_owned())?,
        Some(InstalledSkill::Current) => {}
        Some(InstalledSkill::Edited) => {
            notes.push(format!("{skill} differs from this release's skill and was kept; to replace it, delete it and run `handoff init` again"));
        }
    }
    if agent == Agent::Codex {
        notes.extend([CODEX_TRUST_NOTE, CODEX_APPROVAL_NOTE].map(String::from));
    }
    Ok(())
}

/// Follows symbolic links, because projects often link one agent's file or folder to another's.
fn resolve_symlinks(root: &Path, path: &str) -> RepoPath {
    resolve_links(root, &root.join(path)).ok().flatten().unwrap_or(RepoPath::new(path))
}
