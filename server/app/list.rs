//! All handoffs at a glance: chains as trees, the others as rows.

use jiff::{ZonedDateTime, civil::Date};
use serde_json::{Value, json};

use super::{Scope, check, dispatch::handoff_to_resume};
use crate::{
    actions::{Overview, select::headline},
    formats,
    model::{ChainLink, Finding, HandoffKind, Level},
    text::{
        path::RepoPath,
        phrase::{join_list, pluralize, truncate},
    },
    workspace::{Entry, Workspace},
};

pub struct Listing<'a> {
    workspace: &'a Workspace,
    rows: Vec<Row<'a>>,
    today: Date,
    hidden_archived: usize,
    /// The findings on pointers and indexes, which have no row.
    index_findings: Vec<Finding>,
}

struct Row<'a> {
    entry: Entry<'a>,
    /// The heading that it stands under.
    group: String,
    /// The lines of the tree before its name.
    tree_prefix: String,
    is_live: bool,
    /// `None` where it was not checked.
    findings: Option<Vec<Finding>>,
    overview: Option<Overview>,
}

/// Only the live ones are checked, unless `all` is set, which also lists the archived.
pub fn list(workspace: &Workspace, all: bool) -> Listing<'_> {
    let report =
        check(workspace, &Scope { folders: vec![RepoPath::default()], all, ..Scope::default() });
    let shown: Vec<_> = workspace.entries().filter(|entry| all || !entry.is_archived()).collect();
    let parent = |entry: &Entry<'_>| {
        entry
            .valid_parent()
            .filter(|parent| {
                entry.chain.is_some() && parent.chain.is_some() && (all || !parent.is_archived())
            })
            .map(|p| p.path().clone())
    };
    let mut roots: Vec<_> = shown
        .iter()
        .filter(|entry| parent(entry).is_none())
        .map(|entry| (group_heading(*entry), *entry))
        .collect();
    roots.sort_by_key(|(group, entry)| {
        (
            group.clone(),
            entry.kind != HandoffKind::Regular,
            entry.seq(),
            entry.date,
            entry.order_in_day,
        )
    });

    let mut rows = Vec::new();
    for (group, root) in roots {
        let mut stack = vec![(root, String::new(), String::new())];
        while let Some((entry, branches, below)) = stack.pop() {
            let is_shown = |child: &Entry| (all || !child.is_archived()) && parent(child).is_some();
            let children: Vec<_> = entry.referrers().filter(is_shown).collect();
            for (index, child) in children.iter().enumerate().rev() {
                // A chain that does not fork stays in one column.
                let (branch, line) = match (children.len(), index + 1 == children.len()) {
                    (1, _) => ("└ ", ""),
                    (_, true) => ("└ ", "  "),
                    (_, false) => ("├ ", "│ "),
                };
                stack.push((*child, format!("{below}{branch}"), format!("{below}{line}")));
            }
            let is_checked = report.files.iter().any(|file| file.path == *entry.path());
            let own = report
                .findings
                .iter()
                .filter(|finding| entry.contains_file(&finding.location.path));
            let findings = is_checked.then(|| own.cloned().collect());
            rows.push(Row {
                entry,
                group: group.clone(),
                tree_prefix: branches,
                is_live: entry.is_live(false),
                findings,
                overview: formats::of(&entry).workflow.overview(entry),
            });
        }
    }
    let archived = workspace.entries().count() - shown.len();
    let mut bookkeeping = report.findings;
    bookkeeping.retain(|it| {
        workspace.entry_for(&it.location.path).is_some_and(|it| it.kind.is_pointer_or_index())
    });
    Listing {
        workspace,
        index_findings: bookkeeping,
        rows,
        today: ZonedDateTime::now().date(),
        hidden_archived: archived,
    }
}

fn group_heading(entry: Entry) -> String {
    let folder = entry.path().parent();
    let folder = if folder.as_str().is_empty() { ".".to_owned() } else { folder.to_string() };
    match &entry.chain {
        Some(chain) => format!("{} {} in {folder}/", entry.format, chain.tag()),
        None => format!("{} in {folder}/", entry.format),
    }
}

impl Row<'_> {
    fn is_current(&self) -> bool {
        formats::of(&self.entry).workflow.is_current(self.entry)
    }

    fn status(&self) -> Option<String> {
        let stated = self
            .entry
            .field("status")
            .map(|field| field.bare_value().split(['(', '—', ',', ';']).next().unwrap_or_default());
        stated.map(|status| truncate(status, 16))
    }

    /// How many findings of each level, the worst first.
    fn level_counts(&self) -> Option<[usize; 4]> {
        let findings = self.findings.as_ref()?;
        Some(Level::ALL.map(|level| findings.iter().filter(|it| it.level == level).count()))
    }

    fn age_days(&self, today: Date) -> Option<i32> {
        Some((today - self.entry.date?).get_days())
    }

    fn cells(&self, today: Date) -> [String; 5] {
        let mark = if self.is_current() {
            '>'
        } else if self.is_live {
            '*'
        } else {
            ' '
        };
        let findings = self.level_counts().map_or(String::new(), |counts| {
            let found = Level::ALL.into_iter().zip(counts).filter(|(_, count)| *count > 0);
            Some(join_list(found.map(|(level, count)| level.format_count(count)), "and"))
                .filter(|text| !text.is_empty())
                .unwrap_or("no findings".to_owned())
        });
        let status = [self.status(), self.entry.is_draft().then(|| "draft".to_owned())]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ");
        let age = self.age_days(today).map_or(String::new(), |days| {
            if days <= 0 {
                "today".to_owned()
            } else {
                pluralize(days.unsigned_abs() as usize, "day")
            }
        });
        let about = Some(headline(self.entry))
            .filter(|about| self.entry.chain.is_none() && about != self.entry.path().file_name())
            .map_or(String::new(), |about| truncate(&about, 50));
        [
            format!("{mark} {}{}", self.tree_prefix, self.entry.path().file_name()),
            status,
            age,
            findings,
            about,
        ]
    }
}

impl Listing<'_> {
    pub fn render(&self) -> String {
        let mut text = String::new();
        for rows in self.rows.chunk_by(|a, b| a.group == b.group) {
            let cells: Vec<_> = rows.iter().map(|row| row.cells(self.today)).collect();
            let width = |column: usize| {
                cells.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
            };
            text += &format!("{}\n", rows[0].group);
            for (row, cells) in rows.iter().zip(&cells) {
                let padded = cells
                    .iter()
                    .enumerate()
                    .filter(|(column, _)| width(*column) > 0)
                    .map(|(column, cell)| format!("{cell:0$}", width(column)));
                text += &format!("{}\n", padded.collect::<Vec<_>>().join("  ").trim_end());
                let lines = row.overview.iter().flat_map(|overview| &overview.lines);
                text.extend(lines.map(|line| format!("    {line}\n")));
            }
            text += "\n";
        }
        text.extend(
            self.workspace
                .unreadable()
                .iter()
                .map(|it| format!("Could not read {}: {}\n", it.path, it.reason)),
        );
        text += if self.rows.is_empty() {
            "No handoff to list; `handoff generate` writes one."
        } else if self.rows.iter().any(|row| row.is_current()) {
            "* is live, and > is the one to resume."
        } else {
            "* is live."
        };
        text + &if self.hidden_archived > 0 {
            format!(" --all adds {}.", pluralize(self.hidden_archived, "archived handoff"))
        } else {
            String::new()
        }
    }

    pub fn to_json(&self) -> Value {
        let by_level = |counts: [usize; 4]| {
            Level::ALL.map(Level::name).into_iter().zip(counts).collect::<Value>()
        };
        let problem = |finding: &Finding| {
            let (path, start) = (&finding.location.path, finding.location.span.start);
            json!({
                "path": path,
                "line": self.workspace.document(path).map_or(1, |it| it.line_and_column(start).0),
                "rule": finding.rule,
                "severity": finding.level.name(),
                "message": finding.message(),
            })
        };
        let row = |row: &Row| {
            let entry = row.entry;
            json!({
                           "path": entry.path(),
                           "format": entry.format,
                           "title": headline(entry),
                           "status": row.status(),
                           "date": entry.date.map(|date| date.to_string()),
                           "age_days": row.age_days(self.today),
                           (ChainLink::FIELD): entry.chain.as_ref().map(|chain| chain.tag()),
                           "seq": entry.seq(),
                           "parent": entry.parent().map(|parent| parent.path().clone()),
                           "live": row.is_live,
                           "current": row.is_current(),
                           "draft": entry.is_draft(),
                           "archived": entry.is_archived(),
                           "findings": row.level_counts().map(by_level),
            "problems": row.findings.iter().flatten().map(problem).collect::<Value>(),
            "group": row.group,
                           "details": row.overview.as_ref().map(|overview| &overview.json),
                       })
        };
        json!({
                   "version": 1,
                   "status": "done",
                   "report": self.render(),
                   "handoff": handoff_to_resume(self.workspace),
        "problems": self.index_findings.iter().map(problem).collect::<Value>(),
                   "changes": [],
                   "handoffs": self.rows.iter().map(row).collect::<Vec<_>>(),
               })
    }
}
