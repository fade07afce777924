//! Writes the first or the next handoff of a chain.

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::lineage::Lineage;
use crate::{
    actions::{
        ActionContext, Effect, Plan, PlanResult,
        briefing::first_action,
        file_names,
        prose::{Prose, carry_over, closing_prompt, join_paragraphs, sanitize_body},
        relink::missing_definitions,
        session::{Session, limit_rows},
    },
    edit::Change,
    evidence,
    formats::chain::{
        Chain,
        rules::render_stale_item,
        template::{FIRST_IN_CHAIN, REFERENCES, SINCE_LAST_HANDOFF, STATUSES, TEMPLATE},
    },
    git::ChangeKind,
    model::{Document, Reader, Role, SectionSpec},
    parse::{none::NONE, roles::title_key},
    sources::{beads::Bead, openspec},
    text::{
        markdown::Outline,
        markup::{code_span, escape, fenced_lines, one_line},
        path::RepoPath,
        phrase::{join_list, pluralize, truncate},
        regex,
    },
    workspace::Entry,
};

/// The Quick Start section lists at most this many changed files.
const MAX_KEY_FILES: usize = 5;

struct HandoffWriter<'a> {
    ctx: &'a ActionContext<'a>,
    lineage: &'a Lineage<'a>,
    prose: Prose,
    session: Session,
    /// This chain's beads that are in progress or, if there are none, all beads in progress.
    beads: Vec<&'a Bead>,
}

pub fn write_handoff(
    ctx: &ActionContext,
    parent: Option<Entry>,
    status: Option<&str>,
) -> PlanResult {
    let prose = Prose::parse(ctx, &TEMPLATE, &["title", "status", "tag", "next_action"])?;
    let lineage = &Lineage::resolve(ctx, parent, ctx.request.tag().or(prose.field("tag")))?;
    let (parent, tag, seq) = (lineage.parent, lineage.tag(), lineage.seq());
    let status = parse_status(status.or(prose.field("status")).unwrap_or("IN PROGRESS"))?;
    let inherited = parent.and_then(|parent| Some(clean_title(&parent.title.as_ref()?.value)));
    let title = prose.title(ctx).or(inherited).unwrap_or("Session handoff".to_owned());
    let path = lineage.new_path(ctx, &title);

    let tracker = ctx.beads();
    let is_tagged = |bead: &Bead| lineage.tags.contains(&bead.id);
    let is_own = |bead: &&Bead| is_tagged(bead) || tracker.find_epic(bead).is_some_and(is_tagged);
    let (own, others): (Vec<_>, Vec<_>) = tracker.in_progress().partition(is_own);
    let beads = if own.is_empty() { others } else { own };
    let session = match parent {
        Some(_) => Session::since_handoff(ctx.workspace, parent)?,
        None => Session::for_day(ctx.workspace, ctx.now.date())?,
    };
    let writer = HandoffWriter { ctx, lineage, prose, session, beads };
    let sections = writer.prose.render_sections(&TEMPLATE, |spec| writer.render_section(spec));
    // Link definitions go above the sections, so that they do not make a section look filled in.
    let sources = parent.iter().flat_map(|parent| &parent.documents);
    let definitions = sources.map(|source| missing_definitions(&sections, source)).join("");
    let text = writer.render_header(&title, &status, &path) + &definitions + &sections;

    let next = first_action(&Chain.read(vec![Arc::new(Document::new(path.clone(), text.clone()))]));
    let next = next.unwrap_or("not written yet".to_owned());
    let origin = parent.map(|parent| format!("continues {}", parent.path().file_name()));
    let origin = origin.as_deref().unwrap_or("a new chain");
    let length = pluralize(text.lines().count(), "line");
    let report =
        format!("Wrote {path} ({length})\nChain: {tag} seq {seq}, {origin}\nNext action: {next}");

    let mut plan = Plan::new(&path, report);
    plan.changes.push(Change::Create { path: path.clone(), text });
    plan.source = parent.map(|parent| parent.path().clone());
    if tracker.is_available {
        for bead in writer.beads {
            let note = format!("Handoff written. See {path}");
            plan.effects.push(Effect::BeadNote { id: bead.id.clone(), note });
        }
        let key = format!("handoff-{}", file_names::slugify(&tag, 12).unwrap_or_default());
        let text = format!(
            "Handoff written to {path}. Chain: {tag} seq {seq}. Status: {status}. Next: {next}"
        );
        plan.effects.push(Effect::BeadMemory { key, text });
    }
    Ok(plan)
}

/// Returns the status as the template spells it. A status followed by a remark is kept as given.
fn parse_status(given: &str) -> Result<String> {
    let given = one_line(given);
    let key = title_key(&given);
    let key = if matches!(key.as_str(), "done" | "complete") { "completed" } else { &key };
    if let Some(status) = STATUSES.into_iter().find(|status| title_key(status) == key) {
        return Ok(status.to_owned());
    }
    let has_remark = STATUSES.iter().any(|status| key.starts_with(&(title_key(status) + " ")));
    let expected = join_list(STATUSES, "or");
    ensure!(has_remark, "`{given}` is no status of a chain handoff; give {expected}");
    Ok(given)
}

/// Removes a "Handoff:" prefix and any seq or part number from the parent's title.
fn clean_title(title: &str) -> String {
    one_line(&regex!(r"(?i)^handoff *[—–:-] *| *\((?:seq|part) [0-9]+\)").replace_all(title, ""))
}

/// Returns the project's standing instructions, such as `CLAUDE.md`.
fn find_references<'a>(ctx: &ActionContext<'a>) -> impl Iterator<Item = &'a RepoPath> {
    let paths = ctx.workspace.repo.work_tree.listing.files.iter().map(|file| &file.path);
    paths.filter(|path| {
        let is_bible = path.file_name().to_lowercase().contains("bible")
            && matches!(path.parent().as_str(), "" | "plans");
        is_bible && path.is_markdown()
            || matches!(path.as_str(), "CLAUDE.md" | ".claude/CLAUDE.md" | "AGENTS.md")
    })
}

/// Puts a label above a block of text, if there is a block.
fn labelled(label: &str, block: Option<String>) -> Option<String> {
    Some(format!("{label}:\n\n{}", block?))
}

impl HandoffWriter<'_> {
    fn render_header(&self, title: &str, status: &str, path: &RepoPath) -> String {
        let (ctx, lineage, folder) = (self.ctx, self.lineage, path.parent());
        let link_to = |entry: Entry| match entry.chain {
            Some(_) => code_span(entry.path().file_name()),
            None => code_span(&entry.path().relative_to(&folder)),
        };
        let ancestors = std::iter::successors(lineage.parent, |entry| entry.valid_parent());
        let trail = ancestors.map(link_to).reduce(|newer, older| format!("{older} > {newer}"));
        let is_epic = |bead: &Bead| ctx.beads().find_epic(bead).is_some_and(|it| it.id == bead.id);
        let epic =
            ctx.beads().issues.iter().find(|it| lineage.tags.contains(&it.id) && is_epic(it));
        let epic = epic.map(|epic| format!("{} ({})", escape(&epic.title), epic.id));
        let beads = self.beads.iter().map(|bead| &bead.id).join(", ");
        let fields = [
            ("Date", Some(ctx.now.date().to_string())),
            ("Status", Some(status.to_owned())),
            ("Bead(s)", Some(if beads.is_empty() { "none".to_owned() } else { beads })),
            ("Epic", epic.or_else(|| Some(lineage.parent?.field("epic")?.value.value.clone()))),
            ("Chain", Some(format!("`{}` seq `{}`", lineage.tag(), lineage.seq()))),
            ("Parent", Some(lineage.parent.map_or(code_span(FIRST_IN_CHAIN), link_to))),
            ("Prior chain", Some(trail.map_or(FIRST_IN_CHAIN.to_owned(), |it| it + " > this"))),
            ("Branch", ctx.workspace.repo.branch.as_deref().map(code_span)),
            ("Commit", self.session.head.as_ref().map(|head| code_span(&head.short_id()))),
        ];
        let line = |(name, value): (_, Option<_>)| Some(format!("**{name}:** {}\n", value?));
        format!("# {title}\n\n{}\n---\n", fields.into_iter().filter_map(line).join(""))
    }

    fn render_section(&self, spec: &SectionSpec) -> Option<String> {
        let (given, parent) = (self.prose.body(spec), self.lineage.parent);
        let with_facts = |facts: Option<String>| match given {
            Some(_) => join_paragraphs([given.clone(), facts]),
            None => join_paragraphs([Some(facts?), Some(closing_prompt(&spec.prompt))]),
        };
        let body = match (spec.role, spec.title.as_str()) {
            (Role::StaleReferences, _) => join_paragraphs([given, parent.map(render_stale_items)]),
            (_, SINCE_LAST_HANDOFF) => match parent {
                Some(parent) => with_facts(self.render_since(parent)).or(Some(spec.placeholder())),
                None => given,
            },
            (_, REFERENCES) => given.or_else(|| self.render_references()),
            (Role::Goal | Role::Preferences, _) => {
                let inherited =
                    parent.and_then(|it| Some(sanitize_body(&carry_over(&it, spec.role)?)));
                // A new goal replaces the old goal, but new preferences are added to the old ones.
                let is_kept = |old: &String| match &given {
                    Some(new) => {
                        spec.role == Role::Preferences && !new.contains(old) && old != NONE
                    }
                    None => true,
                };
                join_paragraphs([inherited.filter(is_kept), given])
            }
            (Role::Evidence, _) => with_facts(self.render_repo_state()),
            // `close` commits the listed files, so nothing is added to the author's list.
            (Role::Files, _) => given.or_else(|| self.render_files()),
            (Role::QuickStart, _) => self.render_quick_start(given),
            _ => given,
        };
        body.or_else(|| spec.is_required().then(|| spec.placeholder()))
    }

    /// Quotes the parent's plan, questions and risks, and lists the commits made since.
    fn render_since(&self, parent: Entry) -> Option<String> {
        let quote = |role| {
            let text = sanitize_body(&carry_over(&parent, role)?);
            Some(text.lines().map(|line| format!("> {line}").trim_end().to_owned()).join("\n"))
        };
        let commits = labelled("Commits since", self.session.commit_table());
        join_paragraphs([
            labelled("The parent's plan", quote(Role::NextSteps)),
            labelled("Its open questions", quote(Role::Questions)),
            labelled("Its risks", quote(Role::Blockers)),
            self.session.commit_count.map(|_| commits.unwrap_or("No commit since.".to_owned())),
        ])
    }

    fn render_repo_state(&self) -> Option<String> {
        let (ctx, session) = (self.ctx, &self.session);
        let fenced = |lines: Vec<String>| (!lines.is_empty()).then(|| fenced_lines(lines));
        let urgent = ctx.beads().issues.iter().filter(|it| it.priority <= 1 || it.is_in_progress());
        let urgent = limit_rows(urgent.map(ToString::to_string).collect_vec().into_iter());
        let changes = openspec::read_changes(&ctx.workspace.repo.root);
        let commits = if session.commit_count.is_none() { session.commit_table() } else { None };
        join_paragraphs([
            labelled("Latest commits", commits),
            labelled("Uncommitted", session.status_block()),
            labelled("Beads in progress or urgent", fenced(urgent)),
            labelled("OpenSpec changes", fenced(changes.iter().map(ToString::to_string).collect())),
        ])
    }

    fn render_files(&self) -> Option<String> {
        let is_certain = self.session.commit_count.is_some() || self.ctx.request.prose().is_some();
        self.session.file_list().or_else(|| is_certain.then(|| NONE.to_owned()))
    }

    fn render_references(&self) -> Option<String> {
        let heading = |path: &RepoPath| {
            let text = self.ctx.workspace.repo.work_tree.text(path)?;
            let title = Outline::parse(&text).headings.into_iter().next()?.title;
            let is_useful =
                title != path.file_name() && !title.contains(char::REPLACEMENT_CHARACTER);
            is_useful.then(|| format!(" — {}", escape(&truncate(&title, 100))))
        };
        let item = |path: &RepoPath| code_span(path.as_str()) + &heading(path).unwrap_or_default();
        let list = find_references(self.ctx).map(|path| format!("- {}", item(path))).join("\n");
        (!list.is_empty()).then_some(list)
    }

    fn render_quick_start(&self, given: Option<String>) -> Option<String> {
        // Paths are written as shell comments, so that pasting the block cannot run them.
        let comment = |path: &RepoPath| format!("#   {path}");
        let existing =
            self.session.changed.iter().filter(|(_, kind)| **kind != ChangeKind::Deleted);
        let key_files = existing.take(MAX_KEY_FILES).map(|(path, _)| comment(path));
        let beads = self.beads.iter().map(|bead| format!("bd show {}", bead.id));
        let groups = [
            ("# Restore context", beads.collect()),
            ("# Reference docs", find_references(self.ctx).map(comment).collect()),
            ("# Key files to read first", key_files.collect()),
            ("# Verify current state", vec!["handoff take-over".to_owned()]),
        ];
        let groups = groups.into_iter().filter(|(_, lines): &(_, Vec<_>)| !lines.is_empty());
        let block =
            fenced_lines(groups.flat_map(|(title, lines)| chain!([title.to_owned()], lines)));
        let action = match self.prose.field("next_action") {
            Some(text) => Some(format!("{}{text}", if text.contains('\n') { "\n" } else { " " })),
            None if given.is_some() => None,
            None => Some(format!("\n{}", closing_prompt("The one thing to do first."))),
        };
        let action = action.map(|action| format!("**Next action:**{action}"));
        join_paragraphs([Some(block.replacen("`\n", "`bash\n", 1)), given, action])
    }
}

fn render_stale_items(parent: Entry) -> String {
    let evidence = evidence::gather_stale(parent.workspace, &[parent]);
    let targets = evidence.stale_mentions(&parent).map(|(mention, _)| &mention.target);
    targets.unique().map(|target| render_stale_item(target.text(), &parent)).join("\n")
}
