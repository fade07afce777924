//! What the workers of each phase wrote. It is read, and never written to.

mod discovery;
mod plan;
mod report;
mod specs;

use anyhow::Result;
pub use discovery::{Discovery, Topic};
pub use plan::{Plan, Task, distinct, task_numbers};
pub use report::Report;
pub use specs::{Spec, Specs};

use crate::{
    actions::Desk,
    reading::{passage::Passage, sections::key},
    text::{path::RepoPath, regex},
};

pub const CONSTRAINTS: &[&str] = &["constraints", "constraint", "invariants"];
pub const RISKS: &[&str] = &["risks", "risk"];
pub const QUESTIONS: &[&str] = &["open questions", "engineering questions"];

/// One Markdown output. One that is not there holds nothing.
pub struct Output {
    pub path: RepoPath,
    pub is_there: bool,
    pub body: Passage,
}

impl Output {
    pub fn read(desk: &Desk, path: RepoPath) -> Result<Self> {
        let text = desk.read(&path)?;
        let body = Passage::new("", text.as_deref().unwrap_or_default());
        Ok(Self { path, is_there: text.is_some(), body })
    }

    pub fn name(&self) -> &str {
        self.path.file_name()
    }

    /// Its first heading, without the words that say what kind of file it is.
    pub fn title(&self) -> Option<String> {
        let first = self.body.parts().into_iter().find(|part| part.level.is_some())?;
        let kind = regex!(
            r"(?i)^(?:(?:implementation |project )?plan|discovery brief|design spec\w*|build report|code specs)\s*(?:[:—–-]\s*|$)"
        );
        let title = kind.replace(&first.passage.title, "").into_owned();
        (first.level == Some(1) && !title.is_empty()).then_some(title)
    }

    /// Every passage with one of these names, outside the tasks. What stands under another
    /// subject is about that: an open question on "stack decisions" decides nothing.
    pub fn all(&self, names: &[&str]) -> Vec<Passage> {
        let subjects =
            [CONSTRAINTS, RISKS, QUESTIONS, &["decisions", "assumptions", "scope", "references"]]
                .concat();
        self.body.all(names, |it| {
            Task::of(it).is_some() || it.is_called(&subjects) && !it.is_called(names)
        })
    }

    pub fn points(&self, names: &[&str]) -> Vec<Passage> {
        self.all(names).iter().flat_map(Passage::points).collect()
    }

    pub fn tasks(&self) -> Vec<Task> {
        let headings = self.body.parts().into_iter().filter(|part| part.level.is_some());
        headings.filter_map(|part| Task::of(&part.passage)).collect()
    }

    /// Its outermost sections below the title, or all of it if it has none.
    pub fn sections(&self) -> Vec<Passage> {
        let points = self.body.points();
        match &points[..] {
            [only] if !only.title.is_empty() && self.body.text.starts_with("# ") => only.points(),
            _ => points,
        }
    }
}

/// Whether every word of `text` is in `known`, so that it says nothing new.
pub fn is_covered_by(text: &str, known: &str) -> bool {
    let known = format!(" {} ", key(&format!("x {known}")));
    key(&format!("x {text}")).split(' ').all(|word| known.contains(&format!(" {word} ")))
}
