//! Reads the files that the worker of each phase wrote. They are never modified.

mod discovery;
mod plan;
mod recommendations;
mod report;
mod specs;

use anyhow::Result;
pub use discovery::{Discovery, Topic};
use itertools::Itertools;
pub use plan::{Plan, Task};
pub use recommendations::{merge_duplicates, parse_task_numbers};
pub use report::BuildReport;
pub use specs::{Spec, Specs};

use super::{stage::CODE_SPECS, state::Context};
use crate::{
    actions::FileOverlay,
    parse::{
        passage::{Part, Passage, PassageKind},
        roles::title_key,
    },
    text::{keywords, path::RepoPath, regex},
};

// The words by which a section title is recognized.
pub const CONSTRAINTS: &[&str] = &["constraints", "constraint", "invariants"];
pub const RISKS: &[&str] = &["risks", "risk"];
pub const QUESTIONS: &[&str] = &["open questions", "engineering questions"];

/// The outputs that the phases of a workflow context (the trunk or a branch) have produced so far.
pub struct Outputs {
    pub discovery: Discovery,
    pub plan: Plan,
    pub specs: Specs,
    pub code_specs: Output,
}

impl Outputs {
    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        Ok(Self {
            discovery: Discovery::read(overlay, context)?,
            plan: Plan::read(overlay, context)?,
            specs: Specs::read(overlay, context)?,
            code_specs: Output::read(overlay, context.file(CODE_SPECS))?,
        })
    }

    /// Returns the `questions` that no `later` output has settled or taken up.
    pub fn unresolved(mut questions: Vec<Passage>, later: &[&Output]) -> Vec<Passage> {
        let names = [QUESTIONS, &["decisions", "questions resolved", "answers"]].concat();
        let points = later.iter().flat_map(|output| output.find_points(&names));
        let settled = points.filter(|it| {
            !regex!(r"(?i)status\W+(?:open|deferred|undecided|tbd)").is_match(&it.text)
        });
        let settled =
            settled.map(|point| keywords::extract_set(&point.values_text())).collect_vec();
        questions.retain(|question| {
            let text = question.to_markdown();
            let asked = regex!(r"(?i)\b(?:how|why|who|where|whether|many|much|long|often)\b")
                .replace_all(&text, "");
            let words = keywords::extract_set(&asked);
            // Dropping an open question is worse than repeating a settled one.
            !settled.iter().any(|known| {
                !words.is_empty() && words.intersection(known).count() * 4 >= words.len() * 3
            })
        });
        questions
    }

    /// Returns the title of the work, from the plan, or else from discovery or the context.
    pub fn title(&self, context: &Context) -> String {
        let title = self.plan.output.title().or_else(|| self.discovery.title());
        title.unwrap_or_else(|| context.display_name.clone())
    }
}

/// A Markdown output of a phase. A missing file has an empty body.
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

    /// Returns the top-level heading, without a prefix such as "Plan:".
    pub fn title(&self) -> Option<String> {
        let first = self.body.parts().into_iter().find(|part| part.level.is_some())?;
        let kind = regex!(
            r"(?i)^(?:(?:implementation |project )?plan|discovery(?: brief)?|design(?: spec\w*| doc\w*)?|spec|build(?: report)?|code specs)(?:\s*[:—–]\s*|\s+-\s*|\s*$)"
        );
        let title = kind.replace(&first.passage.title, "").into_owned();
        (first.level == Some(1) && !title.is_empty()).then_some(title)
    }

    /// Returns the outermost passages whose titles have one of `names`, except those in a task.
    /// List items in a section on another known subject are skipped: for example, an item titled
    /// "stack decisions" under Open Questions is not a decision.
    pub fn find_all(&self, names: &[&str]) -> Vec<Passage> {
        let other_subjects = &["decisions", "assumptions", "scope", "references"];
        let subjects = [CONSTRAINTS, RISKS, QUESTIONS, other_subjects].concat();
        let (mut found, mut skip_until, mut subject_end) = (Vec::new(), 0, 0);
        for Part { passage, span, .. } in self.body.subparts() {
            let is_subject_item = passage.kind == PassageKind::Item && span.start < subject_end;
            if span.start < skip_until || is_subject_item {
                continue;
            }
            if Task::parse(&passage).is_some() {
                skip_until = span.end;
            } else if passage.title_matches(names) && passage.has_content() {
                skip_until = span.end;
                found.push(passage);
            } else if passage.title_matches(&subjects) {
                subject_end = subject_end.max(span.end);
            }
        }
        found
    }

    /// Returns the rows, list items, paragraphs and subsections of what `find_all` finds.
    pub fn find_points(&self, names: &[&str]) -> Vec<Passage> {
        self.find_all(names).iter().flat_map(Passage::items).collect()
    }

    /// Parses the tasks from the headings or, failing that, from bold lines or else list items.
    pub fn parse_tasks(&self) -> Vec<Task> {
        let parts = self.body.parts().into_iter();
        let mut tasks: Vec<_> = parts.filter_map(|part| Task::parse(&part.passage)).collect();
        let kinds = [PassageKind::Section, PassageKind::Paragraph, PassageKind::Item];
        let best = kinds.into_iter().find(|&kind| tasks.iter().any(|task| task.body.kind == kind));
        tasks.retain(|task| Some(task.body.kind) == best);
        tasks
    }

    /// Returns the outermost passages below the title, or of the whole file if it has no title.
    pub fn sections(&self) -> Vec<Passage> {
        let points = self.body.items();
        match &points[..] {
            [only] if !only.title.is_empty() && self.body.text.starts_with("# ") => only.items(),
            _ => points,
        }
    }
}

/// Returns whether an output exists and has more than a title. One that cannot be read counts.
pub fn is_written(overlay: &FileOverlay, path: &RepoPath) -> bool {
    let has_words = |text: String| {
        let rest = regex!(r"(?s)<!--.*?-->|\A\s*# [^\n]*").replace_all(&text, "");
        rest.contains(char::is_alphanumeric)
    };
    overlay.read(path).map_or(true, |text| text.is_some_and(has_words))
}

/// Returns whether `known` has every word of `text`, and both or neither contain a negation.
pub fn is_covered_by(text: &str, known: &str) -> bool {
    let negation = regex!(r"(?i)\b(?:no|not|never)\b|n['’]t\b");
    // The "x" stops `title_key` from dropping a leading number.
    let words = |text| format!(" {} ", title_key(&format!("x {text}")));
    let known_words = words(known);
    words(text).split_whitespace().all(|word| known_words.contains(&format!(" {word} ")))
        && negation.is_match(text) == negation.is_match(known)
}
