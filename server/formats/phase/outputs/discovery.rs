//! The output of the prompt phase: a brief for people, and the same as data.

use anyhow::Result;
use serde_json::Value;

use super::{
    super::{
        stage::{DISCOVERY_BRIEF, DISCOVERY_DATA},
        state::Context,
    },
    CONSTRAINTS, Output, QUESTIONS, RISKS, is_covered_by,
};
use crate::{
    actions::{Desk, prose::markdown},
    reading::passage::Passage,
    text::{json, path::RepoPath},
};

pub struct Discovery {
    pub brief: Output,
    pub data_path: RepoPath,
    /// Null where the file is absent or does not parse.
    pub data: Value,
    /// Why it does not parse.
    pub data_fault: Option<String>,
}

/// One subject, as the brief has it and as the data adds to that.
pub struct Topic {
    pub written: Vec<Passage>,
    pub added: Vec<Passage>,
}

impl Topic {
    pub fn points(&self) -> Vec<Passage> {
        self.written.iter().flat_map(Passage::points).chain(self.added.clone()).collect()
    }
}

/// A string is one point, a list is several, and an object is a row.
fn points(value: &Value) -> Vec<Passage> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(points).collect(),
        Value::Object(members) => {
            let cell =
                |(key, value): (&String, &Value)| (key.replace('_', " "), markdown(value, false));
            vec![Passage::of_cells(members.iter().map(cell).collect())]
        }
        other => vec![Passage::new("", &markdown(other, false))],
    }
}

impl Discovery {
    pub fn read(desk: &Desk, context: &Context) -> Result<Self> {
        let data_path = context.file(DISCOVERY_DATA);
        let data = desk.read(&data_path)?.map(|text| json::value(&text)).transpose();
        Ok(Self {
            brief: Output::read(desk, context.file(DISCOVERY_BRIEF))?,
            data_path,
            data_fault: data.as_ref().err().map(ToString::to_string),
            data: data.ok().flatten().unwrap_or_default(),
        })
    }

    pub fn title(&self) -> Option<String> {
        self.brief.title().or_else(|| Some(self.data["summary"]["title"].as_str()?.to_owned()))
    }

    fn topic(&self, headings: &[&str], pointers: &[&str]) -> Topic {
        let written = self.brief.all(headings);
        let known: Vec<_> = written.iter().flat_map(Passage::points).map(|it| it.whole()).collect();
        let is_new = |point: &Passage| {
            let said = if point.title.is_empty() { point.text.clone() } else { point.values() };
            !point.says_none()
                && Passage::new("", &said).is_written()
                && !known.iter().any(|known| is_covered_by(&said, known))
        };
        let data = pointers.iter().filter_map(|pointer| self.data.pointer(pointer));
        Topic { added: data.flat_map(points).filter(is_new).collect(), written }
    }

    pub fn summary(&self) -> Topic {
        let plain = self.data["summary"].is_string().then_some("/summary");
        self.topic(&["summary", "overview"], &[plain.unwrap_or("/summary/one_liner")])
    }

    pub fn problem(&self) -> Topic {
        self.topic(&["problem statement", "problem"], &["/summary/problem_statement"])
    }

    pub fn goals(&self) -> Topic {
        self.topic(&["success criteria", "goals"], &["/summary/success_criteria"])
    }

    pub fn scope(&self) -> Topic {
        let mut scope = self.topic(&["scope"], &[]);
        for (title, pointer) in [("In scope", "/scope/in"), ("Out of scope", "/scope/out")] {
            let added = self.topic(&["scope"], &[pointer]).added;
            scope.added.extend(added.iter().map(|point| Passage::new(title, &point.whole())));
        }
        scope
    }

    pub fn constraints(&self) -> Topic {
        self.topic(CONSTRAINTS, &["/constraints", "/new_constraints"])
    }

    pub fn assumptions(&self) -> Topic {
        self.topic(&[&["assumptions"], RISKS].concat(), &["/assumptions", "/risks"])
    }

    /// What the data has under keys that we do not know.
    pub fn other_data(&self) -> Vec<Passage> {
        let known = "summary scope constraints new_constraints assumptions risks open_questions \
                     follow_up_for_planning follow_up_items suggested_decisions decisions \
                     key_facts_to_add key_facts user_profile_learnings discovery_confidence";
        let members = self.data.as_object().into_iter().flatten();
        let others = members
            .filter(|(key, _)| !key.starts_with('_') && known.split(' ').all(|it| it != *key));
        let others = others.filter(|(_, value)| !points(value).is_empty());
        others
            .map(|(key, value)| Passage::new(&key.replace('_', " "), &markdown(value, false)))
            .collect()
    }

    pub fn questions(&self) -> Topic {
        let headings = [QUESTIONS, &["follow up", "follow ups"]].concat();
        self.topic(&headings, &["/open_questions", "/follow_up_for_planning", "/follow_up_items"])
    }

    pub fn decisions(&self) -> Topic {
        self.topic(&["decisions"], &["/suggested_decisions", "/decisions"])
    }

    pub fn facts(&self) -> Topic {
        self.topic(&["key facts"], &["/key_facts_to_add", "/key_facts"])
    }
}
