//! Writes a link of a chain, the first or the next.

use std::sync::Arc;

use anyhow::{Context, Result};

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
        template::{REFERENCES, SINCE_LAST_HANDOFF, STATUSES, TEMPLATE},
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

/// How many files the Quick Start names.
const MAX_KEY_FILES: usize = 5;

struct HandoffWriter<'a> {
    ctx: &'a ActionContext<'a>,
    lineage: Lineage<'a>,
    prose: Prose,
    session: Session,
    /// Those in progress that belong to this chain, or else all in progress.
    beads: Vec<&'a Bead>,
    references: Vec<(RepoPath, Option<String>)>,
}

pub fn write_handoff(
    ctx: &ActionContext,
    parent: Option<Entry>,
    status: Option<&str>,
) -> PlanResult {
    let workspace = ctx.workspace;
    let prose = Prose::parse(ctx, &TEMPLATE, &["title", "status", "tag", "next_action"])?;
    let lineage = Lineage::resolve(ctx, parent, ctx.request.tag().or(prose.field("tag")))?;
    let status = parse_status(status.or(prose.field("status")))?;
    let inherited = lineage.parent.and_then(|parent| Some(parent.title.as_ref()?.value.clone()));
    let given = prose.title(ctx);
    let title =
        given.or(inherited.as_deref().map(clean_title)).unwrap_or("Session handoff".to_owned());
    let path = lineage.new_path(ctx, &title);

    let tracker = ctx.beads();
    let is_tagged = |bead: &Bead| lineage.tags.contains(&bead.id);
    let active: Vec<_> = tracker.in_progress().collect();
    let own = |bead: &&Bead| is_tagged(bead) || tracker.find_epic(bead).is_some_and(is_tagged);
    let beads =
        if active.iter().any(own) { active.into_iter().filter(own).collect() } else { active };
    let session = match lineage.parent {
        Some(parent) => Session::since_handoff(workspace, Some(parent))?,
        None => Session::for_day(workspace, ctx.now.date())?,
    };
    let link =
        HandoffWriter { ctx, lineage, prose, session, beads, references: find_references(ctx) };
    let sections = link.prose.render_sections(&TEMPLATE, |spec| link.render_section(spec));
    // Above the sections, where they cannot pass for the answer to a prompt.
    let sources = link.lineage.parent.iter().flat_map(|parent| &parent.documents);
    let definitions: String =
        sources.map(|source| missing_definitions(&sections, source)).collect();
    let text = link.render_header(&title, &status, &path) + &definitions + &sections;

    let next = first_action(&Chain.read(vec![Arc::new(Document::new(path.clone(), text.clone()))]));
    let next = next.unwrap_or("not written yet".to_owned());
    let (tag, seq) = (link.lineage.tag(), link.lineage.seq());
    let kind = link.lineage.parent.map_or("a new chain".to_owned(), |parent| {
        format!("continues {}", parent.path().file_name())
    });
    let report = format!(
        "Wrote {path} ({})\nChain: {tag} seq {seq}, {kind}\nNext action: {next}",
        pluralize(text.lines().count(), "line")
    );

    let mut plan =
        Plan::new(&path, report).with_changes(vec![Change::Create { path: path.clone(), text }]);
    plan.source = link.lineage.parent.map(|parent| parent.path().clone());
    if tracker.is_available {
        let note = |bead: &&Bead| Effect::BeadNote {
            id: bead.id.clone(),
            note: format!("Handoff written. See {path}"),
        };
        plan.effects.extend(link.beads.iter().map(note));
        let text = format!(
            "Handoff written to {path}. Chain: {tag} seq {seq}. Status: {status}. Next: {next}"
        );
        plan.effects.push(Effect::BeadMemory {
            key: format!("handoff-{}", file_names::slugify(&tag, 12).unwrap_or_default()),
            text,
        });
    }
    Ok(plan)
}

/// The keyword as the template spells it, and any words after it.
fn parse_status(given: Option<&str>) -> Result<String> {
    let Some(given) = given.map(one_line) else { return Ok(STATUSES[1].to_owned()) };
    let said = if matches!(title_key(&given).as_str(), "done" | "complete") {
        title_key(STATUSES[0])
    } else {
        title_key(&given)
    };
    let exact =
        STATUSES.iter().find(|status| title_key(status) == said).map(|&status| status.to_owned());
    let leads = STATUSES.iter().any(|status| said.starts_with(&format!("{} ", title_key(status))));
    exact.or(leads.then_some(given.clone())).with_context(|| {
        format!("`{given}` is no status of a chain handoff; give {}", join_list(STATUSES, "or"))
    })
}

/// A title without the old handoff's place in the chain.
fn clean_title(title: &str) -> String {
    one_line(&regex!(r"(?i)^handoff *[—–:-] *| *\((?:seq|part) [0-9]+\)").replace_all(title, ""))
}

/// Each with its first heading.
fn find_references(ctx: &ActionContext) -> Vec<(RepoPath, Option<String>)> {
    let work_tree = &ctx.workspace.repo.work_tree;
    let is_reference = |path: &&RepoPath| {
        let is_bible = path.file_name().to_lowercase().contains("bible")
            && matches!(path.parent().as_str(), "" | "plans");
        is_bible && path.is_markdown()
            || matches!(path.as_str(), "CLAUDE.md" | ".claude/CLAUDE.md" | "AGENTS.md")
    };
    let paths = work_tree.listing.files.iter().map(|file| &file.path).filter(is_reference);
    let heading = |path| {
        Some(Outline::parse(&work_tree.text(path)?).headings.into_iter().next()?.title)
            .filter(|title| title != RepoPath::file_name(path))
            .filter(|title| !title.contains(char::REPLACEMENT_CHARACTER))
    };
    paths.map(|path| (path.clone(), heading(path))).collect()
}

impl HandoffWriter<'_> {
    fn render_header(&self, title: &str, status: &str, path: &RepoPath) -> String {
        let (ctx, none) = (self.ctx, "none — first in chain");
        let name = |entry: Entry| {
            let is_bare = entry.chain.is_some() || entry.path().parent() == path.parent();
            code_span(&if is_bare {
                entry.path().file_name().to_owned()
            } else {
                entry.path().relative_to(&path.parent())
            })
        };
        let mut ancestors: Vec<_> =
            std::iter::successors(self.lineage.parent, |entry| entry.valid_parent())
                .map(name)
                .collect();
        ancestors.reverse();
        let epic = ctx.beads().issues.iter().find(|bead| {
            self.lineage.tags.contains(&bead.id)
                && ctx.beads().find_epic(bead).is_some_and(|epic| epic.id == bead.id)
        });
        let inherited_epic =
            self.lineage.parent.and_then(|parent| Some(parent.field("epic")?.value.value.clone()));
        let beads: Vec<_> = self.beads.iter().map(|bead| bead.id.as_str()).collect();
        let fields = [
            ("Date", Some(ctx.now.date().to_string())),
            ("Status", Some(status.to_owned())),
            ("Bead(s)", Some(if beads.is_empty() { "none".to_owned() } else { beads.join(", ") })),
            (
                "Epic",
                epic.map(|epic| format!("{} ({})", escape(&epic.title), epic.id))
                    .or(inherited_epic),
            ),
            ("Chain", Some(format!("`{}` seq `{}`", self.lineage.tag(), self.lineage.seq()))),
            ("Parent", Some(ancestors.last().map_or(format!("`{none}`"), String::clone))),
            (
                "Prior chain",
                Some(if ancestors.is_empty() {
                    none.to_owned()
                } else {
                    ancestors.join(" > ") + " > this"
                }),
            ),
            ("Branch", ctx.workspace.repo.branch.as_deref().map(code_span)),
            ("Commit", self.session.head.as_ref().map(|head| code_span(&head.short_id()))),
        ];
        let lines: String = fields
            .iter()
            .filter_map(|(name, value)| Some(format!("**{name}:** {}\n", value.as_ref()?)))
            .collect();
        format!("# {title}\n\n{lines}\n---\n")
    }

    fn render_section(&self, spec: &SectionSpec) -> Option<String> {
        let (given, parent) = (self.prose.body(spec), self.lineage.parent);
        let beside = |computed: Option<String>| match (&given, computed) {
            (Some(_), computed) => join_paragraphs([given.clone(), computed]),
            (None, None) => Some(spec.placeholder()),
            (None, computed) => join_paragraphs([computed, Some(closing_prompt(&spec.prompt))]),
        };
        match (spec.role, spec.title.as_str()) {
            (Role::StaleReferences, _) => join_paragraphs([given, self.render_stale_references()]),
            (_, SINCE_LAST_HANDOFF) => {
                parent.map_or(given.clone(), |parent| beside(self.render_since_last(parent)))
            }
            (_, REFERENCES) => given.or_else(|| self.render_references()),
            (Role::Goal | Role::Preferences, _) => {
                let inherited = parent
                    .and_then(|parent| carry_over(&parent, spec.role))
                    .map(|text| sanitize_body(&text));
                // A new goal takes the old one's place. The user's wishes add up.
                let inherited = inherited.filter(|text| {
                    given.as_ref().is_none_or(|given| {
                        spec.role == Role::Preferences && !given.contains(text) && text != NONE
                    })
                });
                join_paragraphs([inherited, given]).or(Some(spec.placeholder()))
            }
            (Role::Evidence, _) => beside(self.render_repo_state()),
            // `close` commits what is listed, so the author's list is the whole list.
            (Role::Files, _) => given.or_else(|| self.render_files()).or(Some(spec.placeholder())),
            (Role::QuickStart, _) => {
                let action = self.prose.field("next_action").map(|action| {
                    format!("{}{action}", if action.contains('\n') { "\n" } else { " " })
                });
                let action = action.or_else(|| {
                    given
                        .is_none()
                        .then(|| format!("\n{}", closing_prompt("The one thing to do first.")))
                });
                join_paragraphs([
                    self.render_commands(),
                    given,
                    action.map(|action| format!("**Next action:**{action}")),
                ])
            }
            _ => given.or_else(|| spec.is_required().then(|| spec.placeholder())),
        }
    }

    fn render_stale_references(&self) -> Option<String> {
        let parent = self.lineage.parent?;
        let evidence = evidence::gather_stale(parent.workspace, &[parent]);
        let mut seen = rustc_hash::FxHashSet::default();
        let stale =
            evidence.stale_mentions(&parent).filter(|(mention, _)| seen.insert(&mention.target));
        Some(
            stale
                .map(|(mention, _)| render_stale_item(mention.target.text(), &parent))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    /// What the parent expected, beside what happened.
    fn render_since_last(&self, parent: Entry) -> Option<String> {
        let quoted = |(role, lead): (Role, &str)| {
            let text = sanitize_body(&carry_over(&parent, role)?);
            Some(format!(
                "{lead}:\n\n{}",
                text.lines()
                    .map(|line| format!("> {line}").trim_end().to_owned())
                    .collect::<Vec<_>>()
                    .join("\n")
            ))
        };
        let expected = [
            (Role::NextSteps, "The parent's plan"),
            (Role::Questions, "Its open questions"),
            (Role::Blockers, "Its risks"),
        ];
        let commits = self.session.commit_count.map(|_| {
            self.session
                .commit_table()
                .map_or("No commit since.".to_owned(), |table| format!("Commits since:\n\n{table}"))
        });
        join_paragraphs(expected.map(quoted).into_iter().chain([commits]))
    }

    fn render_repo_state(&self) -> Option<String> {
        let commits = self
            .session
            .commit_table()
            .filter(|_| self.session.commit_count.is_none())
            .map(|table| format!("Latest commits:\n\n{table}"));
        let status = self.session.status_block().map(|block| format!("Uncommitted:\n\n{block}"));
        let changes = openspec::read_changes(&self.ctx.workspace.repo.root);
        let specs = (!changes.is_empty()).then(|| {
            format!(
                "OpenSpec changes:\n\n{}",
                fenced_lines(changes.iter().map(ToString::to_string))
            )
        });
        let urgent: Vec<_> = self
            .ctx
            .beads()
            .issues
            .iter()
            .filter(|bead| bead.priority <= 1 || bead.is_in_progress())
            .collect();
        let beads = (!urgent.is_empty()).then(|| {
            format!(
                "Beads in progress or urgent:\n\n{}",
                fenced_lines(limit_rows(urgent.iter().map(ToString::to_string)))
            )
        });
        join_paragraphs([commits, status, beads, specs])
    }

    fn render_files(&self) -> Option<String> {
        let is_certain = self.session.commit_count.is_some() || self.ctx.request.prose().is_some();
        self.session.file_list().or_else(|| is_certain.then(|| NONE.to_owned()))
    }

    fn render_references(&self) -> Option<String> {
        let line = |(path, heading): &(RepoPath, Option<String>)| {
            format!(
                "- {}{}",
                code_span(path.as_str()),
                heading.as_ref().map_or(String::new(), |heading| format!(
                    " — {}",
                    escape(&truncate(heading, 100))
                ))
            )
        };
        join_paragraphs([Some(self.references.iter().map(line).collect::<Vec<_>>().join("\n"))])
    }

    fn render_commands(&self) -> Option<String> {
        // Paths stand in comments, so that pasting the block runs none of them.
        let comment = |path: &RepoPath| format!("#   {path}");
        let present = self
            .session
            .changed
            .iter()
            .filter(|(_, difference)| **difference != ChangeKind::Deleted);
        let groups: [(&str, Vec<String>); 3] = [
            (
                "# Restore context",
                self.beads.iter().map(|bead| format!("bd show {}", bead.id)).collect(),
            ),
            ("# Reference docs", self.references.iter().map(|(path, _)| comment(path)).collect()),
            (
                "# Key files to read first",
                present.take(MAX_KEY_FILES).map(|(path, _)| comment(path)).collect(),
            ),
        ];
        let lines = groups
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .flat_map(|(title, lines)| [title.to_owned()].into_iter().chain(lines));
        let block = fenced_lines(
            lines.chain(["# Verify current state".to_owned(), "handoff take-over".to_owned()]),
        );
        Some(block.replacen("`\n", "`bash\n", 1))
    }
}
