//! The output of the prompt phase: a brief for people, and the same as data.

use anyhow::Result;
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

pub struct Discovery {
    pub brief: Output,
    pub data_path: RepoPath,
    /// Null where the file is absent or does not parse.
    pub data: Value,
    /// Why it does not parse.
    pub data_error: Option<String>,
}

/// One subject, as the brief has it and as the data adds to that.
pub struct Topic {
    pub in_brief: Vec<Passage>,
    pub in_json: Vec<Passage>,
}

impl Topic {
    pub fn points(&self) -> Vec<Passage> {
        self.in_brief.iter().flat_map(Passage::items).chain(self.in_json.clone()).collect()
    }
}

/// A string is one point, a list is several, and an object is a row.
fn json_to_points(value: &Value) -> Vec<Passage> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(json_to_points).collect(),
        Value::Object(members) => {
            let cell = |(key, value): (&String, &Value)| {
                (key.replace('_', " "), render_value(value, false))
            };
            vec![Passage::from_cells(members.iter().map(cell).collect())]
        }
        other => vec![Passage::new("", &render_value(other, false))],
    }
}

impl Discovery {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        let data_path = context.file(DISCOVERY_DATA);
        let data = overlay.read(&data_path)?.map(|text| json::parse_strict(&text)).transpose();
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

    fn collect_topic(&self, headings: &[&str], pointers: &[&str]) -> Topic {
        let written = self.brief.find_all(headings);
        let known: Vec<_> =
            written.iter().flat_map(Passage::items).map(|it| it.to_markdown()).collect();
        let is_new = |point: &Passage| {
            let said =
                if point.title.is_empty() { point.text.clone() } else { point.values_text() };
            !point.means_none()
                && Passage::new("", &said).has_content()
                && !known.iter().any(|known| is_covered_by(&said, known))
        };
        let data = pointers.iter().filter_map(|pointer| self.data.pointer(pointer));
        Topic { in_json: data.flat_map(json_to_points).filter(is_new).collect(), in_brief: written }
    }

    pub fn summary(&self) -> Topic {
        let plain = self.data["summary"].is_string().then_some("/summary");
        self.collect_topic(&["summary", "overview"], &[plain.unwrap_or("/summary/one_liner")])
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
            let added = self.collect_topic(&["scope"], &[pointer]).in_json;
            scope
                .in_json
                .extend(added.iter().map(|point| Passage::new(title, &point.to_markdown())));
        }
        scope
    }

    pub fn constraints(&self) -> Topic {
        self.collect_topic(CONSTRAINTS, &["/constraints", "/new_constraints"])
    }

    pub fn assumptions(&self) -> Topic {
        self.collect_topic(&[&["assumptions"], RISKS].concat(), &["/assumptions", "/risks"])
    }

    /// What the data has under keys that we do not know.
    pub fn other_data(&self) -> Vec<Passage> {
        let known = "summary scope constraints new_constraints assumptions risks open_questions \
                     follow_up_for_planning follow_up_items suggested_decisions decisions \
                     key_facts_to_add key_facts user_profile_learnings discovery_confidence";
        let members = self.data.as_object().into_iter().flatten();
        let others = members
            .filter(|(key, _)| !key.starts_with('_') && known.split(' ').all(|it| it != *key));
        let others = others.filter(|(_, value)| !json_to_points(value).is_empty());
        others
            .map(|(key, value)| Passage::new(&key.replace('_', " "), &render_value(value, false)))
            .collect()
    }

    pub fn questions(&self) -> Topic {
        let headings = [QUESTIONS, &["follow up", "follow ups"]].concat();
        self.collect_topic(
            &headings,
            &["/open_questions", "/follow_up_for_planning", "/follow_up_items"],
        )
    }

    pub fn decisions(&self) -> Topic {
        self.collect_topic(&["decisions"], &["/suggested_decisions", "/decisions"])
    }

    pub fn facts(&self) -> Topic {
        self.collect_topic(&["key facts"], &["/key_facts_to_add", "/key_facts"])
    }
}
