//! The registry of formats. Each format has a folder with its reader, template, rules and actions,
//! and no format knows another. This is the only file outside those folders that names them.

mod chain;
mod execution;
mod format;
mod phase;
mod plain;
mod stream;
mod team;
mod wai;

use std::sync::LazyLock;

use anyhow::{Context, Result};
pub use format::Format;
use itertools::Itertools;

use crate::{
    actions::Action,
    code::CodeFilter,
    model::{Handoff, Reader},
    rules::{Rule, SHARED_RULES},
    workspace::unknown_name_message,
};

/// Every format, in the order of menus and help. The first is the default for a new repository.
pub static FORMATS: &[&Format] = &[
    &chain::FORMAT,
    &stream::FORMAT,
    &execution::FORMAT,
    &wai::FORMAT,
    &phase::FORMAT,
    &team::FORMAT,
    &plain::FORMAT,
];

/// The readers of all formats, in the order in which they are tried on a file.
pub static READERS: LazyLock<Vec<&dyn Reader>> = LazyLock::new(|| {
    FORMATS.iter().sorted_by_key(|format| format.priority).map(|format| format.reader).collect()
});

/// The files that hold handoffs or settings, and that are therefore not searched as code.
pub static CODE_FILTER: CodeFilter = CodeFilter {
    folders: &[".wai", ".planning"],
    file_names: &["handoff.toml", "current"],
    data_folders: &["project_notes", "handoffs"],
    data_name_parts: &["handoff", "handover"],
    json_markers: &["\"ordered_execution_plan\""],
};

pub fn find(name: &str) -> Result<&'static Format> {
    let format = FORMATS.iter().copied().find(|format| format.name == name);
    format.with_context(|| unknown_name_message("format", name, &names()))
}

/// Returns the format that read `handoff`.
pub fn of(handoff: &Handoff) -> &'static Format {
    find(handoff.format).expect("every handoff is read by a registered format")
}

pub fn supporting(action: Action) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().copied().filter(move |format| format.supports(action))
}

/// Returns the values that `--format` accepts.
pub fn names() -> Vec<&'static str> {
    FORMATS.iter().map(|format| format.name).collect()
}

/// Returns the shared rules, followed by the rules of each format.
pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    SHARED_RULES.iter().chain(FORMATS.iter().flat_map(|format| format.rules)).copied()
}

/// Returns the end of a message that says what to run in a format that lacks `action`.
pub fn alternative_to(action: Action) -> &'static str {
    match action {
        Action::Close => {
            ". To end a session in that format, write its handoff with `handoff advance`, or with \
             `handoff generate` for new work"
        }
        _ => "",
    }
}
