//! `handoff init`: the settings file, and an agent's hooks, MCP server and skill.

use std::path::Path;

use anyhow::{Context, Result};

use super::{
    Agent, settings,
    skill::{self, InstalledSkill},
};
use crate::{
    actions::{Arguments, Desk, Plan, Situation},
    app::{self, Outcome},
    text::{path::RepoPath, regex},
    workspace::SETTINGS_FILE,
};

const SETTINGS: &str = include_str!("handoff.toml");
const CODEX_APPROVAL_NOTE: &str = "`codex exec` refuses the tools `advance` and `close`, which can \
    commit, unless you approve them: set `approval_mode = \"approve\"` under \
    `[mcp_servers.handoff.tools.NAME]` in .codex/config.toml";

pub fn init(root: &Path, agents: &[Agent], dry_run: bool) -> Result<Outcome> {
    let arguments = Arguments { dry_run, ..Arguments::default() };
    app::carry_out(root, &arguments, &|situation| Ok(plan(situation, agents)?))
}

fn plan(situation: &Situation, agents: &[Agent]) -> Result<Plan> {
    let (mut desk, root) = (Desk::new(situation.workspace), &situation.workspace.repo.root);
    let own = RepoPath::new(SETTINGS_FILE);
    if !desk.exists(&own) {
        desk.write(&own, SETTINGS.to_owned())?;
    }
    for &agent in agents {
        for (file, merge) in settings::files(agent) {
            let path = real(root, file);
            let old = desk.read(&path)?.unwrap_or_default();
            let new = merge(agent, &old)
                .with_context(|| format!("cannot add to {path}, so nothing was written"))?;
            desk.write(&path, new)?;
        }
        let servers = real(root, settings::files(agent)[1].0);
        if !desk.read(&servers)?.is_some_and(|text| regex!(r#"["' ]mcp["']"#).is_match(&text)) {
            situation.note(format!("{servers} has another server called `handoff`; add ours, `handoff mcp`, under a name of your own"));
        }
        let skills = if agent == Agent::Claude { ".claude/skills" } else { ".agents/skills" };
        let skill = real(root, skills).child("handoff").child("SKILL.md");
        match desk.read(&skill)?.as_deref().map(InstalledSkill::of) {
            None | Some(InstalledSkill::Outdated) => desk.write(&skill, skill::TEXT.to_owned())?,
            Some(InstalledSkill::Current) => {}
            Some(InstalledSkill::Edited) => situation
                .note(format!("{skill} differs from ours and was kept; delete it to get ours")),
        }
        if agent == Agent::Codex {
            situation.note("Codex runs a project's hooks once you have trusted them under /hooks");
            situation.note(CODEX_APPROVAL_NOTE);
        }
    }
    let changes = desk.into_changes(situation)?;
    let lines = changes.iter().map(|change| {
        format!("{} {}", if change.verb() == "create" { "Wrote" } else { "Updated" }, change.path())
    });
    let lines: Vec<_> = lines.collect();
    let report = if lines.is_empty() {
        "Everything is set up already.".to_owned()
    } else {
        lines.join("\n")
    };
    Ok(Plan { report, changes, ..Plan::default() })
}

/// Projects often link one agent's file or folder to another's, and then both mean one.
fn real(root: &Path, path: &str) -> RepoPath {
    let real = root.join(path).canonicalize().ok().zip(root.canonicalize().ok());
    real.and_then(|(path, root)| RepoPath::within(&root, &path)).unwrap_or(RepoPath::new(path))
}
