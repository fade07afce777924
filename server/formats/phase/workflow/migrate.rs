//! Brings a state of version 3.0 or 4.0 to 5.0.

use anyhow::{Context as _, Result, anyhow, ensure};
use serde_json::json;

use super::{
    super::{
        EXECUTION_BRIEF,
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA, PLAN, SPEC_PREFIX},
        state::{State, TRUNK},
        version::{CURRENT, Version},
    },
    Sitting, ledger,
};
use crate::{
    actions::Desk,
    edit::{JsonEditor, Splice, apply},
    text::{json, lines::Lines, path::RepoPath},
};

/// With the design specs, these lay beside a 3.0 state.
const ARTIFACTS: [&str; 7] = [
    DISCOVERY_BRIEF,
    DISCOVERY_DATA,
    "planning_brief.md",
    PLAN,
    "design_brief.md",
    EXECUTION_BRIEF,
    ".planning_research",
];

/// The state at today's version. The inner error says why it is corrupt.
pub fn if_needed(sitting: &mut Sitting) -> Result<Result<State>> {
    let (text, notes) = (sitting.text()?, sitting.path.folder());
    let version =
        Version::of(&text).map_err(|why| anyhow!("cannot use {}: {why}", sitting.path))?;
    let migrated = json::value(&text).context("it is not valid JSON").and_then(|_| match version {
        Version::Three => with_new_phases(&with_trunk(&text)?),
        Version::Four => with_new_phases(&text),
        Version::Current => Ok(text),
    });
    let (state, text) =
        match migrated.and_then(|text| Ok((State::read(&ledger::parsed(&text)?, &notes)?, text))) {
            Ok(both) => both,
            Err(fault) => return Ok(Err(fault)),
        };
    if version == Version::Three {
        move_artifacts(sitting)?;
    }
    if version != Version::Current {
        sitting.desk.write(&sitting.path, text)?;
        sitting.lines.push(format!(
            "Migrated state from v{} to v{CURRENT} (added engineering phase, renamed execution → build).",
            version.name()
        ));
    }
    Ok(Ok(state))
}

pub fn move_artifacts(sitting: &mut Sitting) -> Result<()> {
    let (notes, desk) = (sitting.path.folder(), &mut sitting.desk);
    let is_artifact = |path: &RepoPath| {
        ARTIFACTS.contains(&path.file_name())
            || path.file_name().starts_with(SPEC_PREFIX) && path.is_markdown()
    };
    let trunk = notes.child(TRUNK);
    for path in desk.list(&notes).into_iter().filter(is_artifact) {
        move_into(desk, &path, &trunk)?;
        sitting.lines.push(format!("Moved {} to {trunk}/", path.file_name()));
    }
    if desk.list(&trunk).is_empty() {
        desk.write(&trunk.child(".gitkeep"), String::new())?;
    }
    Ok(())
}

/// A folder joins one of its name that is there.
fn move_into(desk: &mut Desk, path: &RepoPath, folder: &RepoPath) -> Result<()> {
    let target = folder.child(path.file_name());
    ensure!(
        !desk.is_link(path),
        "{path} is a link, which a move could break; move it to {folder}/ yourself"
    );
    if desk.is_folder(path) && desk.is_folder(&target) {
        return desk.list(path).iter().try_for_each(|inner| move_into(desk, inner, &target));
    }
    desk.rename(path, &target)
}

/// Wraps `workflow` and its status in `trunk`. The text is moved, not written anew, so that its
/// layout and its numbers stay as they are.
fn with_trunk(text: &str) -> Result<String> {
    let root = ledger::parsed(text)?;
    if root.get(TRUNK).is_some() {
        return Ok(text.to_owned());
    }
    let status = root.at(&["workflow", "status"]).or(root.get("status"));
    let status = status.map_or("\"none\"", |node| &text[node.span.clone()]);
    let editor = JsonEditor::new(text)?;
    for key in ["status", "active_context"] {
        editor.unset(&[], key)?;
    }
    root.get("workflow").context("it has no `workflow`")?;
    editor.unset(&["workflow"], "status")?;
    let text = editor.finish();
    let (root, lines) = (ledger::parsed(&text)?, Lines::new(&text));
    let workflow =
        root.members().iter().find(|it| it.key == "workflow").context("it has no `workflow`")?;
    let span = workflow.key_span.start..workflow.node.span.end;
    let indent = &text[lines.around(span.start).start..span.start];
    let (outer, inner) = match indent.trim().is_empty() {
        true => {
            (format!("{}{indent}", lines.newline()), format!("{}{indent}{indent}", lines.newline()))
        }
        false => Default::default(),
    };
    let moved = text[span.clone()].replace(&outer, &inner);
    let branches = if root.get("branches").is_none() {
        format!(",{outer}\"branches\": {{}}")
    } else {
        String::new()
    };
    let trunk = format!(
        "\"active_context\": \"{TRUNK}\",{outer}\"{TRUNK}\": {{{inner}\"status\": {status},{inner}{moved}{outer}}}{branches}"
    );
    Ok(apply(&text, [&Splice::replace(span, trunk)]))
}

/// Renames `execution` to `build` in every context, and puts `engineering` before it.
fn with_new_phases(text: &str) -> Result<String> {
    let root = ledger::parsed(text)?;
    let branches = root.get("branches").into_iter().flat_map(|all| all.members());
    let paths: Vec<_> =
        branches.map(|branch| vec!["branches", &branch.key]).chain([vec![TRUNK]]).collect();
    let phases_of = |path: &[&str]| root.at(path)?.get("workflow");
    let renamed = paths
        .iter()
        .filter_map(|path| phases_of(path))
        .filter(|phases| phases.get("build").is_none());
    let keys =
        renamed.flat_map(|phases| phases.members()).filter(|member| member.key == "execution");
    let splices: Vec<_> =
        keys.map(|member| Splice::replace(member.key_span.clone(), "\"build\"")).collect();
    let editor = JsonEditor::new(&apply(text, &splices))?;
    for (path, phases) in paths.iter().filter_map(|path| Some((path, phases_of(path)?))) {
        let workflow = [&path[..], &["workflow"]].concat();
        if phases.get("build").or(phases.get("execution")).is_none() {
            editor.add(&workflow, "build", &ledger::untouched_phase())?;
        }
        if phases.get("engineering").is_none() {
            editor.add_before(&workflow, "build", "engineering", &ledger::untouched_phase())?;
        }
        if root.at(path).is_some_and(|context| context.text("status") == "executing") {
            editor.set(path, "status", &json!("building"))?;
        }
    }
    editor.set(&[], "version", &json!(CURRENT))?;
    Ok(editor.finish())
}
