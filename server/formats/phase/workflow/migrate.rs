//! Brings a state of version 3.0 or 4.0 to 5.0.

use anyhow::{Context as _, Result, anyhow, ensure};
use serde_json::json;

use super::{PhaseEditor, state_json};
use crate::{
    actions::FileOverlay,
    edit::{JsonEditor, Splice, apply},
    formats::phase::{
        EXECUTION_BRIEF,
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA, PLAN, SPEC_PREFIX},
        state::{State, TRUNK},
        version::{CURRENT, Version},
    },
    text::{json, lines::LineIndex, path::RepoPath},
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
pub fn load_and_migrate(editor: &mut PhaseEditor) -> Result<Result<State>> {
    let (text, notes) = (editor.read_text()?, editor.path.parent());
    let version =
        Version::detect(&text).map_err(|why| anyhow!("cannot use {}: {why}", editor.path))?;
    let migrated =
        json::parse_strict(&text).context("it is not valid JSON").and_then(|_| match version {
            Version::V3 => upgrade_phases(&wrap_in_trunk(&text)?),
            Version::V4 => upgrade_phases(&text),
            Version::Current => Ok(text),
        });
    let (state, text) = match migrated
        .and_then(|text| Ok((State::read(&state_json::parse(&text)?, &notes)?, text)))
    {
        Ok(both) => both,
        Err(fault) => return Ok(Err(fault)),
    };
    if version == Version::V3 {
        move_artifacts(editor)?;
    }
    if version != Version::Current {
        editor.overlay.write(&editor.path, text)?;
        editor.messages.push(format!(
            "Migrated state from v{} to v{CURRENT} (added engineering phase, renamed execution → build).",
            version.name()
        ));
    }
    Ok(Ok(state))
}

pub fn move_artifacts(editor: &mut PhaseEditor) -> Result<()> {
    let (notes, overlay) = (editor.path.parent(), &mut editor.overlay);
    let is_artifact = |path: &RepoPath| {
        ARTIFACTS.contains(&path.file_name())
            || path.file_name().starts_with(SPEC_PREFIX) && path.is_markdown()
    };
    let trunk = notes.child(TRUNK);
    for path in overlay.list(&notes).into_iter().filter(is_artifact) {
        move_into(overlay, &path, &trunk)?;
        editor.messages.push(format!("Moved {} to {trunk}/", path.file_name()));
    }
    if overlay.list(&trunk).is_empty() {
        overlay.write(&trunk.child(".gitkeep"), String::new())?;
    }
    Ok(())
}

/// A folder joins one of its name that is there.
fn move_into(overlay: &mut FileOverlay, path: &RepoPath, folder: &RepoPath) -> Result<()> {
    let target = folder.child(path.file_name());
    ensure!(
        !overlay.is_symlink(path),
        "{path} is a link, which a move could break; move it to {folder}/ yourself"
    );
    if overlay.is_folder(path) && overlay.is_folder(&target) {
        return overlay.list(path).iter().try_for_each(|inner| move_into(overlay, inner, &target));
    }
    overlay.rename(path, &target)
}

/// Wraps `workflow` and its status in `trunk`. The text is moved, not written anew, so that its
/// layout and its numbers stay as they are.
fn wrap_in_trunk(text: &str) -> Result<String> {
    let root = state_json::parse(text)?;
    if root.get(TRUNK).is_some() {
        return Ok(text.to_owned());
    }
    let status = root.get_path(&["workflow", "status"]).or(root.get("status"));
    let status = status.map_or("\"none\"", |node| &text[node.span.clone()]);
    let editor = JsonEditor::new(text)?;
    for key in ["status", "active_context"] {
        editor.remove_key(&[], key)?;
    }
    root.get("workflow").context("it has no `workflow`")?;
    editor.remove_key(&["workflow"], "status")?;
    let text = editor.finish();
    let (root, lines) = (state_json::parse(&text)?, LineIndex::new(&text));
    let workflow =
        root.members().iter().find(|it| it.key == "workflow").context("it has no `workflow`")?;
    let span = workflow.key_span.start..workflow.node.span.end;
    let indent = &text[lines.span_at(span.start).start..span.start];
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
fn upgrade_phases(text: &str) -> Result<String> {
    let root = state_json::parse(text)?;
    let branches = root.get("branches").into_iter().flat_map(|all| all.members());
    let paths: Vec<_> =
        branches.map(|branch| vec!["branches", &branch.key]).chain([vec![TRUNK]]).collect();
    let phases_of = |path: &[&str]| root.get_path(path)?.get("workflow");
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
            editor.append_key(&workflow, "build", &state_json::initial_phase())?;
        }
        if phases.get("engineering").is_none() {
            editor.insert_before(
                &workflow,
                "build",
                "engineering",
                &state_json::initial_phase(),
            )?;
        }
        if root.get_path(path).is_some_and(|context| context.get_str("status") == "executing") {
            editor.set(path, "status", &json!("building"))?;
        }
    }
    editor.set(&[], "version", &json!(CURRENT))?;
    Ok(editor.finish())
}
