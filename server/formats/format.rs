//! Defines `Format`, through which the rest of the program uses a handoff format.

use crate::{
    actions::{Action, Workflow},
    model::Reader,
    rules::Rule,
};

/// One format of handoff. Each format's folder defines one value, and the registry lists them.
pub struct Format {
    /// The name that `--format` takes.
    pub name: &'static str,
    /// Orders detection. If several formats match a file, the one with the lowest number reads it.
    pub priority: u8,
    /// The rules that apply only to this format.
    pub rules: &'static [&'static Rule],
    pub reader: &'static dyn Reader,
    pub workflow: &'static dyn Workflow,
    /// The actions that `workflow` implements, besides those that every format has.
    pub actions: &'static [Action],
    /// The flags that choose this format when there is no `--format`.
    pub implied_by: &'static [&'static str],
}

impl Format {
    pub fn supports(&self, action: Action) -> bool {
        action.is_universal() || self.actions.contains(&action)
    }
}
