//! Reads the plan and its tasks.

use anyhow::Result;

use super::Output;
use crate::{
    actions::FileOverlay,
    formats::phase::{
        stage::PLAN,
        state::{Context, DesignItem},
    },
    git,
    parse::passage::Passage,
    text::regex,
};

pub struct Plan {
    pub output: Output,
    pub tasks: Vec<Task>,
}

pub struct Task {
    /// The id as it is written, such as `3`, `3a` or `3.1`. All three have the `number` 3.
    pub id: String,
    pub number: u32,
    pub title: String,
    pub body: Passage,
}

impl Task {
    /// Parses a passage whose title is like "Task 3: Title".
    pub fn parse(passage: &Passage) -> Option<Self> {
        let heading = regex!(
            r"(?i)^\W*(?:[0-9.]+ +)?task *#?(([0-9]{1,6})(?:[a-z]|\.[0-9]+)?)\b[*:.—– -]*(.*)$"
        );
        let found = heading.captures(&passage.title)?;
        let flag = regex!(r"(?i)[*_ —-]*[(\[]?design required[)\]]?[*_]*|\*\*$");
        Some(Self {
            id: found[1].to_owned(),
            number: found[2].parse().ok()?,
            title: flag.replace_all(&found[3], "").trim().to_owned(),
            body: passage.clone(),
        })
    }

    pub fn label(&self) -> String {
        format!("Task {}: {}", self.id, self.title).trim_end_matches([':', ' ']).to_owned()
    }

    /// Returns the task's description or approach, or else the first point of its text.
    pub fn description(&self) -> Option<String> {
        let first = || Some(self.body.items().first()?.to_markdown());
        self.body.find_text(&["description", "approach"]).or_else(first)
    }

    pub fn to_item(&self) -> DesignItem {
        let title = if self.title.is_empty() { self.label() } else { self.title.clone() };
        DesignItem::new(&title, vec![self.number], "Chosen by the user.")
    }
}

impl Plan {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        let output = Output::read(overlay, context.file(PLAN))?;
        Ok(Self { tasks: output.parse_tasks(), output })
    }

    pub fn digest(&self) -> String {
        git::digest(&self.output.body.text)
    }

    pub fn objective(&self) -> Option<String> {
        self.output.body.find_text(&["objective", "objectives", "goal"])
    }
}
