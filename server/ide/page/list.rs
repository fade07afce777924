//! Writes the page of `handoff.list`, with the handoff to resume first.

use itertools::{Itertools, chain};
use serde::Deserialize;

use super::{Link, Page, PageSource, Syntax, Target, format_lines};
use crate::{
    actions::Action,
    text::{
        markup::{code_span, escape, escape_around_code},
        path::RepoPath,
        phrase::{pluralize, truncate},
    },
};

const SECTIONS: [(&str, &str); 3] =
    [("resume", "To resume"), ("open", "Other open work"), ("finished", "Completed or replaced")];

/// The parts of [`crate::app::overview`] that the page shows.
#[derive(Deserialize)]
struct List {
    handoffs: Vec<Row>,
    problems: Vec<Problem>,
    resume: Option<Resume>,
    remarks: String,
}

#[derive(Deserialize)]
struct Row {
    path: RepoPath,
    title: String,
    status: Option<String>,
    date: Option<String>,
    draft: bool,
    section: String,
    under: Option<RepoPath>,
    summary: Option<Vec<String>>,
    holder: Option<Holder>,
    problems: Vec<Problem>,
}

#[derive(Deserialize)]
struct Holder {
    by: Option<String>,
}

#[derive(Deserialize)]
struct Problem {
    path: RepoPath,
    line: usize,
    severity: String,
    message: String,
}

#[derive(Deserialize)]
struct Resume {
    verdict: String,
    reasons: Vec<String>,
}

pub fn render(source: PageSource) -> Page {
    let list = List::deserialize(source.result).expect("the overview has the fields of a list");
    let mut page = Page { syntax: Syntax::Markdown, text: String::new(), links: Vec::new() };
    if list.handoffs.is_empty() {
        page.text += "This worktree has no handoffs to list.\n";
    }
    for (section, heading) in SECTIONS {
        let rows = list.handoffs.iter().filter(|it| it.section == section && it.under.is_none());
        for (index, row) in rows.sorted_by(|a, b| b.date.cmp(&a.date)).enumerate() {
            page.text.extend((index == 0).then(|| format!("\n## {heading}\n\n")));
            page.add_row(row, "");
            if let Some(Resume { verdict, reasons }) =
                list.resume.as_ref().filter(|_| section == "resume")
            {
                let reason = escape_around_code(&reasons[0]);
                page.text +=
                    &format!("  - Verdict: {verdict}. {}.\n", source.rename_commands(&reason));
            }
            for line in row.summary.iter().flatten() {
                page.text +=
                    &format!("  - {}\n", escape_around_code(&source.rename_commands(line)));
            }
            page.add_problems(&row.problems, "  ");
            let earlier = list.handoffs.iter().filter(|it| it.under.as_ref() == Some(&row.path));
            earlier.rev().for_each(|earlier| page.add_row(earlier, "  "));
        }
    }
    if !list.problems.is_empty() {
        page.text += "\n## Pointers and indexes\n\n";
        page.add_problems(&list.problems, "");
    }
    page.text += &format!("\n{}", format_lines(&list.remarks));
    page
}

impl Page {
    fn add_link(&mut self, text: &str, target: Target) {
        let start = self.text.len();
        self.text += text;
        self.links.push(Link { span: start..self.text.len(), target });
    }

    fn add_row(&mut self, row: &Row, indent: &str) {
        self.text += &format!("{indent}- {}", if row.under.is_some() { "Earlier: " } else { "" });
        self.add_link(&escape(&truncate(&row.title, 100)), Target::File(row.path.clone(), 1));
        let status = if row.draft {
            Some("draft".to_owned())
        } else {
            row.status
                .as_ref()
                .map(|it| it.to_lowercase().replace('_', " "))
                .filter(|it| it != "none")
        };
        let holder =
            row.holder.as_ref().and_then(|it| Some(format!("held by {}", it.by.as_ref()?)));
        self.text.extend(
            chain!(status, row.date.clone(), holder).map(|fact| format!(" · {}", escape(&fact))),
        );
        if row.section != "finished" && row.under.is_none() {
            self.text += &format!("\n  {}", code_span(row.path.as_str()));
            for (title, action) in [("Briefing", Action::Brief), ("Take over", Action::TakeOver)] {
                self.text += " · ";
                self.add_link(title, Target::Action(action, row.path.clone()));
            }
        }
        self.text += "\n";
    }

    fn add_problems(&mut self, problems: &[Problem], indent: &str) {
        const MAX_SHOWN: usize = 3;
        let failing =
            problems.iter().filter(|it| matches!(&*it.severity, "error" | "warning")).collect_vec();
        for (index, problem) in failing.iter().enumerate().take(MAX_SHOWN + 1) {
            let text = match index {
                MAX_SHOWN => pluralize(failing.len() - MAX_SHOWN, "more problem"),
                _ => format!(
                    "{}: {}",
                    problem.severity,
                    truncate(problem.message.split(". ").next().unwrap_or_default(), 120)
                ),
            };
            self.text += &format!("{indent}- ");
            self.add_link(
                &escape_around_code(&text),
                Target::Passage(problem.path.clone(), problem.line),
            );
            self.text += "\n";
        }
    }
}
