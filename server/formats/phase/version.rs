//! Which version a state file has.

use crate::text::{json, phrase::truncate, regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// One workflow, with its files beside the state.
    V3,
    /// Has `execution` where 5.0 has `engineering` and `build`.
    V4,
    Current,
}

pub const CURRENT: &str = "5.0";

impl Version {
    /// The error says why the file has to be left alone. One that does not parse may still say its
    /// version, and counts as current if it does not.
    pub fn detect(text: &str) -> Result<Self, String> {
        let parsed = json::parse(text).ok();
        let root = parsed.filter(|root| matches!(root.value, json::Value::Object(_)));
        let said = match &root {
            Some(root) => root.get_str("version"),
            None => regex!(r#""version"\s*:\s*"?([0-9]+\.[0-9]+)"#)
                .captures(text)
                .and_then(|found| found.get(1))
                .map_or(CURRENT, |version| version.as_str()),
        };
        let branches = root.iter().filter_map(|root| root.get("branches"));
        let branches = branches.flat_map(|all| all.members()).map(|branch| &branch.node);
        let has_old_phases = branches
            .chain(root.iter().filter_map(|root| root.get("trunk")))
            .filter_map(|context| context.get("workflow"))
            .any(|phases| phases.get("execution").is_some() && phases.get("engineering").is_none());
        let known = "only 3.0, 4.0 and 5.0 are known, so it is left untouched";
        match said.strip_suffix(".0").unwrap_or(said) {
            "3" => Ok(Self::V3),
            "4" => Ok(Self::V4),
            "5" if has_old_phases => Ok(Self::V4),
            "5" => Ok(Self::Current),
            "" => Err(format!("it is a phase state with no version; {known}")),
            _ => Err(format!("it is a phase state of version {}; {known}", truncate(said, 20))),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::V3 => "3.0",
            Self::V4 => "4.0",
            Self::Current => CURRENT,
        }
    }
}
