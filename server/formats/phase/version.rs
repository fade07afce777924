//! Detects the version of a state file.

use crate::text::{
    json::{self, Node},
    phrase::truncate,
    regex,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Version {
    /// Has a single workflow, whose files are next to the state file.
    #[strum(to_string = "3.0")]
    V3,
    /// Has `execution` where 5.0 has `engineering` and `build`.
    #[strum(to_string = "4.0")]
    V4,
    #[strum(to_string = "5.0")]
    Current,
}

pub const CURRENT: &str = "5.0";

impl Version {
    /// Detects the version, or says why the file must be left alone. Invalid JSON is searched for a
    /// version, and counts as current if it has none.
    pub fn detect(text: &str) -> Result<Self, String> {
        let root =
            json::parse(text).ok().filter(|root| matches!(root.value, json::Value::Object(_)));
        let version = match &root {
            Some(root) => root.get_str("version"),
            None => regex!(r#""version"\s*:\s*"?([0-9]+\.[0-9]+)"#)
                .captures(text)
                .and_then(|found| found.get(1))
                .map_or(CURRENT, |version| version.as_str()),
        };
        let known = "only versions 3.0, 4.0 and 5.0 are supported";
        match version.strip_suffix(".0").unwrap_or(version) {
            "3" => Ok(Self::V3),
            "4" => Ok(Self::V4),
            "5" if root.as_ref().is_some_and(has_execution_phase) => Ok(Self::V4),
            "5" => Ok(Self::Current),
            "" => Err(format!("the phase state has no version; {known}")),
            _ => Err(format!("the phase state has version {}; {known}", truncate(version, 20))),
        }
    }
}

fn has_execution_phase(root: &Node) -> bool {
    let branches = root.get("branches").into_iter().flat_map(Node::members);
    let contexts = branches.map(|branch| &branch.node).chain(root.get("trunk"));
    contexts
        .filter_map(|context| context.get("workflow"))
        .any(|phases| phases.get("execution").is_some() && phases.get("engineering").is_none())
}
