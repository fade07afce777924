//! `handoff explain`.

use anyhow::{Context, Result};

use super::{Exit, print};
use crate::{
    app::{all_rules, reference, rule_names},
    workspace::unknown,
};

pub fn run(name: Option<&str>) -> Result<Exit> {
    let text = match name {
        Some(name) => {
            let rule = all_rules()
                .find(|rule| rule.name == name)
                .with_context(|| unknown("rule", name, &rule_names()))?;
            format!("# {name}\n\n{}", reference::explanation(rule))
        }
        None => all_rules()
            .map(|rule| format!("{:26}{:9}{}\n", rule.name, rule.level.name(), rule.summary))
            .collect(),
    };
    print(&text).map(|()| Exit::Done)
}
