//! What the workers of each phase wrote. It is read, and never written to.

mod discovery;
mod plan;
mod recommendations;
mod report;
mod specs;

use anyhow::Result;
pub use discovery::{Discovery, Topic};
pub use plan::{Plan, Task};
pub use recommendations::{merge_duplicates, parse_task_numbers};
pub use report::BuildReport;
pub use specs::{Spec, Specs};

use crate::{
    actions::FileOverlay,
    parse::{
        passage::{Part, Passage, PassageKind},
        sections::title_key,
    },
    text::{path::RepoPath, regex},
};

pub const CONSTRAINTS: &[&str] = &["constraints", "constraint", "invariants"];
pub const RISKS: &[&str] = &["risks", "risk"];
pub const QUESTIONS: &[&str] = &["open questions", "engineering questions"];

/// One Markdown output. One that is not there holds nothing.
pub struct Output {
    pub path: RepoPath,
    pub exists: bool,
    pub body: Passage,
}

impl Output {
    pub fn read(overlay: &FileOverlay, path: RepoPath) -> Result<Self> {
        let text = overlay.read(&path)?;
        let body = Passage::new("", text.as_deref().unwrap_or_default());
        Ok(Self { path, exists: text.is_some(), body })
    }

    pub fn file_name(&self) -> &str {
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

    /// Every passage with one of these names, outside the tasks and outside each other. A list item
    /// under another subject is about that: an open question on "stack decisions" decides nothing.
    pub fn find_all(&self, names: &[&str]) -> Vec<Passage> {
        let subjects =
            [CONSTRAINTS, RISKS, QUESTIONS, &["decisions", "assumptions", "scope", "references"]]
                .concat();
        let (mut found, mut covered, mut spoken_for) = (Vec::new(), 0, 0);
        for Part { passage, span, .. } in self.body.subparts() {
            match () {
                () if span.start < covered
                    || span.start < spoken_for && passage.kind == PassageKind::Item => {}
                () if Task::parse(&passage).is_some() => covered = span.end,
                () if passage.title_matches(names) && passage.has_content() => {
                    covered = span.end;
                    found.push(passage);
                }
                () if passage.title_matches(&subjects) => spoken_for = spoken_for.max(span.end),
                () => {}
            }
        }
        found
    }

    pub fn find_points(&self, names: &[&str]) -> Vec<Passage> {
        self.find_all(names).iter().flat_map(Passage::items).collect()
    }

    /// Under headings, else under bold lines, else in a list.
    pub fn parse_tasks(&self) -> Vec<Task> {
        let parts = self.body.parts();
        let all = |form| {
            parts
                .iter()
                .filter(move |it| it.passage.kind == form)
                .filter_map(|it| Task::parse(&it.passage))
        };
        let mut forms = [PassageKind::Section, PassageKind::Paragraph, PassageKind::Item]
            .into_iter()
            .map(|form| all(form).collect::<Vec<_>>());
        forms.find(|tasks| !tasks.is_empty()).unwrap_or_default()
    }

    /// Its outermost sections below the title, or all of it if it has none.
    pub fn sections(&self) -> Vec<Passage> {
        let points = self.body.items();
        match &points[..] {
            [only] if !only.title.is_empty() && self.body.text.starts_with("# ") => only.items(),
            _ => points,
        }
    }
}

/// Whether every word of `text` is in `known`, which denies no more, so that it says nothing new.
pub fn is_covered_by(text: &str, known: &str) -> bool {
    let denials = |text| regex!(r"(?i)\b(?:no|not|never)\b|n['’]t\b").find_iter(text).count();
    let words = |text| format!(" {} ", title_key(&format!("x {text}")));
    let known_words = words(known);
    words(text).split_whitespace().all(|word| known_words.contains(&format!(" {word} ")))
        && (denials(text) > 0) == (denials(known) > 0)
}
