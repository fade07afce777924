//! Reads the outputs of the prompt phase: a Markdown brief, and the same findings as JSON.

use std::iter::repeat;

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::{CONSTRAINTS, Output, QUESTIONS, RISKS, is_covered_by};
use crate::{
    actions::{FileOverlay, prose::render_value},
    formats::phase::{
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA},
        state::Context,
    },
    parse::passage::Passage,
    text::{json, path::RepoPath},
};

/// The top-level keys of the discovery JSON that are read into a `Topic` or the user's profile.
#[rustfmt::skip]
const KNOWN_KEYS: &[&str] = &[
    "summary", "scope", "constraints", "new_constraints", "assumptions", "risks", "open_questions",
    "follow_up_for_planning", "follow_up_items", "suggested_decisions", "decisions",
    "key_facts_to_add", "key_facts", "user_profile_learnings", "discovery_confidence",
];

pub struct Discovery {
    pub brief: Output,
    pub data_path: RepoPath,
    /// The parsed JSON file, or null if the file is missing or invalid.
    pub data: Value,
    pub data_error: Option<String>,
}

/// What the discovery brief says about one subject, and the points that only the JSON file has.
pub struct Topic {
    pub in_brief: Vec<Passage>,
    pub in_json: Vec<Passage>,
}

impl Topic {
    pub fn points(&self) -> Vec<Passage> {
        self.in_brief.iter().flat_map(Passage::items).chain(self.in_json.clone()).collect()
    }
}

/// Converts a scalar to one point, an array to several, and an object to a table row.
fn json_to_points(value: &Value) -> Vec<Passage> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(json_to_points).collect(),
        Value::Object(members) => {
            let cells =
                members.iter().map(|(key, it)| (key.replace('_', " "), render_value(it, false)));
            vec![Passage::from_cells(cells.collect())]
        }
        other => vec![Passage::new("", &render_value(other, false))],
    }
}

impl Discovery {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        let data_path = context.file(DISCOVERY_DATA);
        let data = overlay.read(&data_path)?.map(|text| json::parse_unique_keys(&text)).transpose();
        Ok(Self {
            brief: Output::read(overlay, context.file(DISCOVERY_BRIEF))?,
            data_path,
            data_error: data.as_ref().err().map(ToString::to_string),
            data: data.ok().flatten().unwrap_or_default(),
        })
    }

    pub fn title(&self) -> Option<String> {
        self.brief.title().or_else(|| Some(self.data["summary"]["title"].as_str()?.to_owned()))
    }

    /// Returns the points of `topic`, each with the path of the file that it comes from.
    pub fn points_with_sources(&self, topic: Topic) -> Vec<(Passage, &RepoPath)> {
        let in_brief = topic.in_brief.iter().flat_map(Passage::items).zip(repeat(&self.brief.path));
        in_brief.chain(topic.in_json.into_iter().zip(repeat(&self.data_path))).collect()
    }

    /// Collects a topic from these headings of the brief and these JSON pointers.
    fn collect_topic(&self, headings: &[&str], pointers: &[&str]) -> Topic {
        let in_brief = self.brief.find_all(headings);
        let known =
            in_brief.iter().flat_map(Passage::items).map(|it| it.to_markdown()).collect_vec();
        let is_new = |point: &Passage| {
            let text =
                if point.title.is_empty() { point.text.clone() } else { point.values_text() };
            !point.is_none()
                && Passage::new("", &text).has_content()
                && !known.iter().any(|known| is_covered_by(&text, known))
        };
        let values = pointers.iter().filter_map(|pointer| self.data.pointer(pointer));
        Topic { in_brief, in_json: values.flat_map(json_to_points).filter(is_new).collect() }
    }

    pub fn summary(&self) -> Topic {
        let is_plain = self.data["summary"].is_string();
        let pointer = if is_plain { "/summary" } else { "/summary/one_liner" };
        self.collect_topic(&["summary", "overview"], &[pointer])
    }

    pub fn problem(&self) -> Topic {
        self.collect_topic(&["problem statement", "problem"], &["/summary/problem_statement"])
    }

    pub fn goals(&self) -> Topic {
        self.collect_topic(&["success criteria", "goals"], &["/summary/success_criteria"])
    }

    pub fn scope(&self) -> Topic {
        let mut scope = self.collect_topic(&["scope"], &[]);
        for (title, pointer) in [("In scope", "/scope/in"), ("Out of scope", "/scope/out")] {
            let points = self.collect_topic(&["scope"], &[pointer]).in_json;
            scope.in_json.extend(points.iter().map(|it| Passage::new(title, &it.to_markdown())));
        }
        scope
    }

    pub fn constraints(&self) -> Topic {
        self.collect_topic(CONSTRAINTS, &["/constraints", "/new_constraints"])
    }

    pub fn assumptions(&self) -> Topic {
        self.collect_topic(&[&["assumptions"], RISKS].concat(), &["/assumptions", "/risks"])
    }

    /// Returns the JSON members that belong to none of the topics.
    pub fn other_data(&self) -> Vec<Passage> {
        let members = self.data.as_object().into_iter().flatten();
        members
            .filter(|(key, _)| !key.starts_with('_') && !KNOWN_KEYS.contains(&key.as_str()))
            .filter(|(_, value)| !json_to_points(value).is_empty())
            .map(|(key, value)| Passage::new(&key.replace('_', " "), &render_value(value, false)))
            .collect()
    }

    pub fn questions(&self) -> Topic {
        let pointers = ["/open_questions", "/follow_up_for_planning", "/follow_up_items"];
        self.collect_topic(&[QUESTIONS, &["follow up", "follow ups"]].concat(), &pointers)
    }

    pub fn decisions(&self) -> Topic {
        self.collect_topic(&["decisions"], &["/suggested_decisions", "/decisions"])
    }

    pub fn facts(&self) -> Topic {
        self.collect_topic(&["key facts"], &["/key_facts_to_add", "/key_facts"])
    }
}
