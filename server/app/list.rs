//! Lists the handoffs, as text or as JSON. Each chain is drawn as a tree.

use itertools::{Itertools, chain};
use jiff::ZonedDateTime;
use serde_json::{Value, json};

use super::{
    Report, Scope, check, check::count_levels, list_worktrees::WorktreeListing,
    redaction::Redactor, repeats, selection::suggest_handoff, summarize_levels,
};
use crate::{
    actions::{
        Overview,
        claims::{Claim, Claims},
        select::headline,
    },
    formats,
    model::{ChainLink, Finding, HandoffKind},
    text::phrase::{pluralize, truncate},
    workspace::{Entry, Workspace},
};

pub struct Listing<'a> {
    pub(super) workspace: &'a Workspace,
    rows: Vec<Row<'a>>,
    /// The findings in pointer files and index files. Those files have no row in the list.
    index_findings: Vec<Finding>,
    hidden_archived: usize,
    worktrees: Option<WorktreeListing>,
}

struct Row<'a> {
    entry: Entry<'a>,
    /// The heading that the row is listed under, such as "stream in docs/handoffs/".
    group: String,
    /// The tree lines that are drawn before the file name.
    tree_prefix: String,
    title: String,
    /// The value of the status field, without any explanation that follows it.
    status: Option<String>,
    /// Whether the format marks this handoff as the one to resume.
    is_current: bool,
    age_days: Option<i32>,
    /// `None` if the handoff was not checked.
    findings: Option<Vec<Finding>>,
    overview: Option<Overview>,
    claim: Option<Claim>,
}

/// Lists the handoffs, and checks those likely to be resumed. `all` lists and checks every handoff.
pub fn list(workspace: &Workspace, all: bool) -> Listing<'_> {
    let report = check(workspace, &Scope::whole_repo(all));
    let is_shown = |entry: &Entry| all || !entry.is_archived();
    let in_tree = |entry: &Entry| entry.chain.is_some() && is_shown(entry);
    let is_child = |it: &Entry| in_tree(it) && it.valid_parent().as_ref().is_some_and(in_tree);
    let roots = workspace.entries().filter(|entry| is_shown(entry) && !is_child(entry));
    let roots = roots.sorted_by_cached_key(|it| {
        (group_heading(*it), it.kind != HandoffKind::Regular, it.seq(), it.date, it.order_in_day)
    });

    let redactor = Redactor::new(workspace.entries().map(Entry::handoff));
    let (mut rows, claims) = (Vec::new(), Claims::read(&workspace.repo.root));
    for root in roots {
        for (entry, tree_prefix) in walk_tree(root, is_child) {
            let claim =
                claims.find(entry).filter(|_| entry.is_live(false) && entry.state_file.is_none());
            rows.push(Row { claim, ..Row::new(entry, root, tree_prefix, &report, &redactor) });
        }
    }
    let mut index_findings = report.findings;
    let is_index = |entry: Entry| entry.kind.is_pointer_or_index();
    index_findings.retain(|it| workspace.entry_for(&it.location.path).is_some_and(is_index));
    let hidden_archived = workspace.entries().filter(|entry| !is_shown(entry)).count();
    Listing { workspace, rows, index_findings, hidden_archived, worktrees: None }
}

/// Returns `root` and its descendants in depth-first order, each with the tree lines before it.
fn walk_tree<'a>(root: Entry<'a>, is_child: impl Fn(&Entry) -> bool) -> Vec<(Entry<'a>, String)> {
    let mut visited = Vec::new();
    let mut stack = vec![(root, String::new(), String::new())];
    while let Some((entry, tree_prefix, indent)) = stack.pop() {
        let children = entry.referrers().filter(|child| is_child(child)).collect_vec();
        for (index, child) in children.iter().enumerate().rev() {
            // An only child adds no indentation, so a chain without forks stays in one column.
            let (branch, line) = match (children.len(), index + 1 == children.len()) {
                (1, _) => ("└ ", ""),
                (_, true) => ("└ ", "  "),
                (_, false) => ("├ ", "│ "),
            };
            stack.push((*child, format!("{indent}{branch}"), format!("{indent}{line}")));
        }
        visited.push((entry, tree_prefix));
    }
    visited
}

fn group_heading(entry: Entry) -> String {
    let folder = entry.path().as_str().rsplit_once('/').map_or(".", |(folder, _)| folder);
    let tag = entry.chain.as_ref().map_or(String::new(), |chain| format!(" {}", chain.tag()));
    format!("{}{tag} in {folder}/", entry.format)
}

impl<'a> Row<'a> {
    fn new(
        entry: Entry<'a>,
        root: Entry,
        tree_prefix: String,
        report: &Report,
        redactor: &Redactor,
    ) -> Self {
        let is_checked = report.files.iter().any(|file| file.path == *entry.path());
        let findings = report.findings.iter().filter(|it| entry.contains_file(&it.location.path));
        let workflow = formats::of(&entry).workflow;
        let (mut title, mut overview) = (headline(entry), workflow.overview(entry));
        let mut status = entry.field("status").map(|field| field.bare_value().to_owned());
        redactor.redact(chain([&mut title], &mut status));
        if let Some(overview) = &mut overview {
            redactor.redact(&mut overview.lines);
            redactor.redact_json(&mut overview.json);
        }
        Self {
            entry,
            group: group_heading(root),
            tree_prefix,
            title,
            status: status
                .and_then(|it| Some(truncate(it.split(['(', '—', ',', ';']).next()?, 16))),
            is_current: workflow.is_current(entry),
            age_days: entry.date.map(|date| (ZonedDateTime::now().date() - date).get_days()),
            findings: is_checked.then(|| findings.cloned().collect()),
            overview,
            claim: None,
        }
    }

    /// Returns the columns of the table: name, status, age, findings and title.
    fn cells(&self) -> [String; 5] {
        let (entry, name) = (self.entry, self.entry.path().file_name());
        let shows_title = entry.chain.is_none() && self.title != name;
        let live_mark = if entry.is_live(false) { '*' } else { ' ' };
        let mark = if self.is_current { '>' } else { live_mark };
        let remark = if entry.is_finished() {
            Some("finished")
        } else {
            entry.is_draft().then_some("draft")
        };
        let age = self.age_days.map(|days| match usize::try_from(days) {
            Ok(days @ 1..) => pluralize(days, "day"),
            _ => "today".to_owned(),
        });
        [
            format!("{mark} {}{name}", self.tree_prefix),
            chain(self.status.as_deref(), remark).join(", "),
            age.unwrap_or_default(),
            self.findings.as_deref().map(summarize_levels).unwrap_or_default(),
            if shows_title { truncate(&self.title, 50) } else { String::new() },
        ]
    }
}

impl Listing<'_> {
    /// Adds the handoffs of the other worktrees, which means listing the files of each.
    pub fn with_worktrees(self) -> Self {
        Self { worktrees: Some(WorktreeListing::new(self.workspace)), ..self }
    }

    pub(super) fn with_repeats_merged(mut self) -> Self {
        for row in &mut self.rows {
            row.findings = row.findings.take().map(repeats::merge_all);
        }
        self
    }

    /// Describes the other worktrees, and the files that could not be read.
    fn render_remarks(&self) -> String {
        let unreadable = self.workspace.unreadable().iter();
        let unreadable =
            unreadable.map(|it| format!("Could not read {}: {}\n", it.path, it.reason));
        self.worktrees.iter().map(|worktrees| worktrees.text.clone()).chain(unreadable).collect()
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        for rows in self.rows.chunk_by(|a, b| a.group == b.group) {
            let table = rows.iter().map(Row::cells).collect_vec();
            let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max();
            let widths = (0..5).filter_map(width).collect_vec();
            text += &format!("{}\n", rows[0].group);
            for (row, cells) in rows.iter().zip(&table) {
                let columns = cells.iter().zip(&widths).filter(|(_, width)| **width > 0);
                let line = columns.map(|(cell, &width)| format!("{cell:width$}")).join("  ");
                text += &format!("{}\n", line.trim_end());
                let (root, now) = (&self.workspace.repo.root, ZonedDateTime::now());
                let claim = row.claim.iter().filter(|claim| claim.is_notable(root));
                text.extend(claim.map(|it| format!("    Held by {}\n", it.describe(root, &now))));
                let overview = row.overview.iter().flat_map(|overview| &overview.lines);
                text.extend(overview.map(|line| format!("    {line}\n")));
            }
            text += "\n";
        }
        text += &self.render_remarks();
        text += if self.rows.is_empty() {
            "This worktree has no handoffs to list. Run `handoff generate` to create one."
        } else if self.rows.iter().any(|row| row.is_current) {
            "* marks a live handoff (one likely to be resumed), and > marks the current one."
        } else {
            "* marks a live handoff (one likely to be resumed)."
        };
        if self.rows.iter().any(|row| row.entry.is_finished() && !row.entry.is_archived()) {
            text += " `handoff archive --finished` moves finished work away.";
        }
        if self.hidden_archived > 0 {
            let archived = pluralize(self.hidden_archived, "archived handoff");
            text += &format!(" Use --all to also list {archived}.");
        }
        text
    }

    pub fn to_json(&self) -> Value {
        let by_level = |findings: &[Finding]| {
            Value::from_iter(count_levels(findings).map(|(level, count)| (level.name(), count)))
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
        let handoffs = self.rows.iter().map(|row| {
            let entry = row.entry;
            json!({
                "path": entry.path(),
                "format": entry.format,
                "title": row.title,
                "status": row.status,
                "date": entry.date.map(|date| date.to_string()),
                "age_days": row.age_days,
                (ChainLink::FIELD): entry.chain.as_ref().map(|chain| chain.tag()),
                "seq": entry.seq(),
                "parent": entry.parent().map(|parent| parent.path().clone()),
                "live": entry.is_live(false),
                "current": row.is_current,
                "draft": entry.is_draft(),
                "finished": entry.is_finished(),
                "holder": row.claim.as_ref().map(Claim::to_json),
                "archived": entry.is_archived(),
                "findings": row.findings.as_deref().map(by_level),
                "problems": row.findings.iter().flatten().map(problem).collect_vec(),
                "group": row.group,
                "summary": row.overview.as_ref().map(|overview| &overview.lines),
                "details": row.overview.as_ref().map(|overview| &overview.json),
            })
        });
        let suggestion = suggest_handoff(self.workspace);
        json!({
            "version": 1,
            "status": "done",
            "report": self.render(),
            "handoff": suggestion.as_ref().and_then(|(path, is_certain)| is_certain.then_some(path)),
            "suggested": suggestion.as_ref().map(|(path, _)| path),
            "remarks": self.render_remarks(),
            "problems": self.index_findings.iter().map(problem).collect_vec(),
            "changes": [],
            "handoffs": handoffs.collect_vec(),
            "worktrees": self.worktrees.as_ref().map(|worktrees| &worktrees.json),
        })
    }
}
