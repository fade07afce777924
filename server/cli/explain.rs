//! `handoff explain`.

use anyhow::{Context, Result};

use super::{ExitStatus, print};
use crate::{
    app::{all_rules, rule_docs, rule_names},
    workspace::unknown_name_message,
};

pub fn run(name: Option<&str>) -> Result<ExitStatus> {
    let text = match name {
        Some(name) => {
            let rule = all_rules()
                .find(|rule| rule.name == name)
                .with_context(|| unknown_name_message("rule", name, &rule_names()))?;
            format!("# {name}\n\n{}", rule_docs::render_rule(rule))
        }
        None => all_rules()
            .map(|rule| format!("{:26}{:9}{}\n", rule.name, rule.level.name(), rule.summary))
            .collect(),
    };
    print(&text).map(|()| ExitStatus::Success)
}
