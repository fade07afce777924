//! Provides sample outputs for each phase of the phase workflow, and access to its state.

use serde_json::Value;

use super::sandbox::Sandbox;

pub const NOTES: &str = "docs/project_notes";
pub const STATE: &str = "docs/project_notes/.project-memory-state.json";

/// Returns the sample output with this file name. Any unknown name gives a design specification.
pub fn output(name: &str) -> String {
    match name {
        "discovery_brief.md" => include_str!("phase/discovery_brief.md").into(),
        "discovery_output.json" => include_str!("phase/discovery_output.json").into(),
        "plan.md" => include_str!("phase/plan.md").into(),
        "code_specs.md" => include_str!("phase/code_specs.md").into(),
        "build_report.md" => include_str!("phase/build_report.md").into(),
        spec => {
            let title =
                spec.trim_start_matches("design_spec_").replace(".md", "").replace('_', " ");
            format!(
                "# Design Specification: {title}\n\n## 1. Overview\n\n**Purpose:** Settles {title}.\n\n\
                 **Key Design Decisions:**\n- **Simple:** {title} keep no history\n\n\
                 ## 5. Implementation Notes\n\n**Constraints from existing context:**\n- {title} never block\n"
            )
        }
    }
}

impl Sandbox {
    pub fn state(&self) -> Value {
        serde_json::from_str(&self.read(STATE)).unwrap()
    }

    pub fn edit_state(&self, edit: impl FnOnce(&mut Value)) {
        let mut state = self.state();
        edit(&mut state);
        self.write(STATE, format!("{state:#}\n"));
    }

    /// Returns the path of a file in the active context, which is the trunk or a branch.
    pub fn context_path(&self, name: &str) -> String {
        match self.state()["active_context"].as_str().unwrap() {
            "trunk" => format!("{NOTES}/trunk/{name}"),
            branch => format!("{NOTES}/branches/{branch}/{name}"),
        }
    }

    /// Writes the sample output `name` into the active context, as a phase's worker would.
    pub fn write_output(&self, name: &str) {
        self.write(&self.context_path(name), output(name));
    }

    /// Reads a file from the project's notes folder.
    pub fn note(&self, name: &str) -> String {
        self.read(&format!("{NOTES}/{name}"))
    }
}
