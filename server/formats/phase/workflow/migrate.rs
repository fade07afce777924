//! Upgrades a state file from version 3.0 or 4.0 to 5.0.

use anyhow::{Context as _, Error, Result, anyhow, ensure};
use serde_json::json;

use super::{PhaseEditor, state_json::initial_phase};
use crate::{
    actions::FileOverlay,
    edit::{JsonEditor, Splice, apply},
    formats::phase::{
        EXECUTION_BRIEF,
        outputs::Spec,
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA, PLAN},
        state::{State, TRUNK, parse_json},
        version::{CURRENT, Version},
    },
    text::{
        json::{self, Node},
        lines::LineIndex,
        path::RepoPath,
    },
};

/// The files that version 3.0 keeps next to the state file, apart from the design specs.
const ARTIFACTS: [&str; 7] = [
    DISCOVERY_BRIEF,
    DISCOVERY_DATA,
    "planning_brief.md",
    PLAN,
    "design_brief.md",
    EXECUTION_BRIEF,
    ".planning_research",
];

pub enum LoadedState {
    Valid(State),
    Corrupt(Error),
}

/// Loads the state, and plans its migration if it is old. Fails if the version is not supported.
pub fn load_and_migrate(editor: &mut PhaseEditor) -> Result<LoadedState> {
    let (text, notes) = (editor.read_text()?, editor.path.parent());
    let version =
        Version::detect(&text).map_err(|why| anyhow!("cannot use {}: {why}", editor.path))?;
    let upgraded = upgrade(text, version).and_then(|text| Ok((State::parse(&text, &notes)?, text)));
    let (state, text) = match upgraded {
        Ok(upgraded) => upgraded,
        Err(error) => return Ok(LoadedState::Corrupt(error)),
    };
    if version == Version::V3 {
        move_artifacts(editor)?;
    }
    if version != Version::Current {
        editor.overlay.write(&editor.path, text)?;
        let changes = "added engineering phase, renamed execution → build";
        editor.messages.push(format!("Migrated state from v{version} to v{CURRENT} ({changes})."));
    }
    Ok(LoadedState::Valid(state))
}

fn upgrade(text: String, version: Version) -> Result<String> {
    json::parse_unique_keys(&text).context("the file is not valid JSON")?;
    match version {
        Version::V3 => upgrade_phases(&wrap_in_trunk(&text)?),
        Version::V4 => upgrade_phases(&text),
        Version::Current => Ok(text),
    }
}

/// Moves the files that are next to the state file into `trunk/`.
pub fn move_artifacts(editor: &mut PhaseEditor) -> Result<()> {
    let (notes, trunk) = (editor.path.parent(), editor.path.parent().child(TRUNK));
    let is_artifact = |it: &RepoPath| ARTIFACTS.contains(&it.file_name()) || Spec::matches_path(it);
    for path in editor.overlay.list(&notes).into_iter().filter(is_artifact) {
        move_into(&mut editor.overlay, &path, &trunk)?;
        editor.messages.push(format!("Moved {} to {trunk}/", path.file_name()));
    }
    editor.keep_folder(&trunk)
}

/// Moves `path` into `folder`. A folder is merged with an existing folder of the same name.
fn move_into(overlay: &mut FileOverlay, path: &RepoPath, folder: &RepoPath) -> Result<()> {
    let target = folder.child(path.file_name());
    ensure!(
        !overlay.is_symlink(path),
        "{path} is a symbolic link, which could break if moved; move it to {folder}/ yourself"
    );
    if overlay.is_folder(path) && overlay.is_folder(&target) {
        return overlay.list(path).iter().try_for_each(|inner| move_into(overlay, inner, &target));
    }
    overlay.rename(path, &target)
}

/// Wraps `workflow` and its status in `trunk`. The text is moved instead of regenerated, which
/// preserves its layout and the spelling of its numbers.
fn wrap_in_trunk(text: &str) -> Result<String> {
    let root = parse_json(text)?;
    if root.get(TRUNK).is_some() {
        return Ok(text.to_owned());
    }
    let status = root.get_path(&["workflow", "status"]).or(root.get("status"));
    let status = status.map_or("\"none\"", |node| &text[node.span.clone()]);
    let editor = JsonEditor::new(text)?;
    editor.remove_key(&[], "status")?;
    editor.remove_key(&[], "active_context")?;
    root.get("workflow").context("the `workflow` key is missing")?;
    editor.remove_key(&["workflow"], "status")?;
    let text = editor.finish();
    let (root, lines) = (parse_json(&text)?, LineIndex::new(&text));
    let workflow = root.members().iter().find(|member| member.key == "workflow");
    let span = workflow
        .map(|it| it.key_span.start..it.node.span.end)
        .context("the `workflow` key is missing")?;
    let indent = &text[lines.span_at(span.start).start..span.start];
    // If `workflow` does not start a line, the JSON is compact and gets no line breaks.
    let (newline, indent) =
        if indent.trim().is_empty() { (lines.newline(), indent) } else { ("", "") };
    let (outer, inner) = (format!("{newline}{indent}"), format!("{newline}{indent}{indent}"));
    let moved = text[span.clone()].replace(&outer, &inner);
    let branches =
        root.get("branches").map_or(format!(",{outer}\"branches\": {{}}"), |_| String::new());
    let trunk = format!(
        "\"active_context\": \"{TRUNK}\",{outer}\"{TRUNK}\": {{{inner}\"status\": {status},{inner}{moved}{outer}}}{branches}"
    );
    Ok(apply(&text, [&Splice::replace(span, trunk)]))
}

/// Renames `execution` to `build` in every context, and puts `engineering` before it.
fn upgrade_phases(text: &str) -> Result<String> {
    let root = parse_json(text)?;
    let branches = root.get("branches").into_iter().flat_map(Node::members);
    let paths = branches.map(|branch| vec!["branches", &branch.key]).chain([vec![TRUNK]]);
    let contexts = paths.filter_map(|path| Some((root.get_path(&path)?.get("workflow")?, path)));
    let mut renames = Vec::new();
    for (phases, _) in contexts.clone().filter(|(phases, _)| phases.get("build").is_none()) {
        let old = phases.members().iter().filter(|member| member.key == "execution");
        renames.extend(old.map(|member| Splice::replace(member.key_span.clone(), "\"build\"")));
    }
    let editor = JsonEditor::new(&apply(text, &renames))?;
    for (phases, path) in contexts {
        let workflow = [&path[..], &["workflow"]].concat();
        if phases.get("build").or(phases.get("execution")).is_none() {
            editor.append_key(&workflow, "build", &initial_phase())?;
        }
        if phases.get("engineering").is_none() {
            editor.insert_before(&workflow, "build", "engineering", &initial_phase())?;
        }
        if root.get_path(&path).is_some_and(|context| context.get_str("status") == "executing") {
            editor.set(&path, "status", &json!("building"))?;
        }
    }
    editor.set(&[], "version", &json!(CURRENT))?;
    Ok(editor.finish())
}
