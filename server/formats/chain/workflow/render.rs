//! Renders a new chain handoff from the author's text, the parent and the repository's state.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{lineage::Lineage, quick_start::QuickStart};
use crate::{
    actions::{
        ActionContext, briefing,
        prose::{Prose, accumulate, carry_over, closing_prompt, join_paragraphs, sanitize_body},
        relink::missing_definitions,
        session_changes::{SessionChanges, limit_rows},
    },
    code::filter::FilePurpose,
    evidence,
    evidence::{Presence, steps::StepState},
    formats::chain::{
        rules::render_stale_item,
        template::{FIRST_IN_CHAIN, REFERENCES, SINCE_LAST_HANDOFF, TEMPLATE},
    },
    model::{Certainty, Mention, NameKind, Role, SectionSpec, Tier},
    parse::{none, none::NONE, substance::GENERATED_LABELS},
    repo::CancelToken,
    rules::drift,
    sources::{beads::Bead, openspec},
    text::{
        markdown::Outline,
        markup::{code_span, escape, fenced_lines, one_line},
        path::RepoPath,
        phrase::truncate,
    },
    workspace::Entry,
};

/// Reference Documents lists at most this many plans.
const MAX_PLANS: usize = 10;

pub struct Renderer<'a> {
    pub ctx: &'a ActionContext<'a>,
    pub lineage: &'a Lineage<'a>,
    pub prose: &'a Prose,
    pub session: &'a SessionChanges,
    pub beads: &'a [&'a Bead],
}

impl Renderer<'_> {
    pub fn render(&self, title: &str, status: &str, path: &RepoPath) -> String {
        let sections = self.prose.render_sections(&TEMPLATE, |spec| self.render_section(spec));
        // Link definitions go above the sections, so that they do not count as a section's content.
        let sources = self.lineage.parent.iter().flat_map(|parent| &parent.documents);
        let definitions = sources.map(|source| missing_definitions(&sections, source)).join("");
        self.render_header(title, status, path) + &definitions + &sections
    }

    fn render_header(&self, title: &str, status: &str, path: &RepoPath) -> String {
        let (ctx, lineage, folder) = (self.ctx, self.lineage, path.parent());
        let link_to = |entry: Entry| match entry.chain {
            Some(_) => code_span(entry.path().file_name()),
            None => code_span(&entry.path().relative_to(&folder)),
        };
        let ancestors = std::iter::successors(lineage.parent, |entry| entry.valid_parent());
        let trail = ancestors.map(link_to).reduce(|newer, older| format!("{older} > {newer}"));
        let beads = self.beads.iter().map(|bead| &bead.id).join(", ");
        let fields = [
            ("Date", Some(ctx.now.date().to_string())),
            ("Status", Some(status.to_owned())),
            ("Bead(s)", Some(if beads.is_empty() { "none".to_owned() } else { beads })),
            ("Epic", self.render_epic()),
            ("Chain", Some(format!("`{}` seq `{}`", lineage.tag(), lineage.seq()))),
            ("Parent", Some(lineage.parent.map_or(code_span(FIRST_IN_CHAIN), link_to))),
            ("Prior chain", Some(trail.map_or(FIRST_IN_CHAIN.to_owned(), |it| it + " > this"))),
            (Tier::FIELD, self.suggest_tier().map(|tier| tier.name().to_owned())),
            ("Branch", ctx.workspace.repo.branch.as_deref().map(code_span)),
            ("Commit", self.session.head.as_ref().map(|head| code_span(&head.short_id()))),
        ];
        let line = |(name, value): (_, Option<_>)| Some(format!("**{name}:** {}\n", value?));
        format!("# {title}\n\n{}\n---\n", fields.into_iter().filter_map(line).join(""))
    }

    /// Returns a tier for small work, if a person wants that help and the settings name no tier.
    fn suggest_tier(&self) -> Option<Tier> {
        let is_wanted = self.ctx.frontend.is_guided && self.ctx.workspace.settings.tier.is_none();
        let files =
            self.session.changed.keys().filter(|path| FilePurpose::of(path) <= FilePurpose::Tests);
        Tier::for_small_work(files.count()).filter(|_| is_wanted)
    }

    /// Renders the beads epic that is one of the chain's tags, or else the parent's Epic field.
    fn render_epic(&self) -> Option<String> {
        let tracker = self.ctx.beads();
        let is_epic = |bead: &&Bead| tracker.find_epic(bead).is_some_and(|epic| epic.id == bead.id);
        let mut tagged = tracker.issues.iter().filter(|bead| self.lineage.tags.contains(&bead.id));
        match tagged.find(is_epic) {
            Some(epic) => Some(format!("{} ({})", escape(&epic.title), epic.id)),
            None => Some(self.lineage.parent?.field("epic")?.value.value.clone()),
        }
    }

    /// Returns the body of a section, or `None` to leave the section out.
    fn render_section(&self, spec: &SectionSpec) -> Option<String> {
        let (given, parent) = (self.prose.body(spec), self.lineage.parent);
        // Unless the author gave text, the section's prompt is kept below the generated facts.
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
            (Role::Goal | Role::Preferences, _) => self.render_inherited(spec.role, given),
            (Role::FailedAttempts, _) => {
                let earlier = parent
                    .and_then(|it| carry_over(&it, spec.role))
                    .filter(|it| !none::is_none(it));
                let prompt =
                    (earlier.is_some() && given.is_none()).then(|| closing_prompt(&spec.prompt));
                join_paragraphs([accumulate(earlier.map(|it| sanitize_body(&it)), given), prompt])
            }
            (Role::Evidence, _) => with_facts(self.render_repo_state()),
            // `close` commits the listed files, so a list that the author gave is not extended.
            (Role::Files, _) => given.or_else(|| self.render_files()),
            (Role::QuickStart, _) => self.render_quick_start(given),
            _ => given,
        };
        body.or_else(|| spec.is_required().then(|| spec.placeholder()))
    }

    /// Combines the parent's section with the `given` text. A new goal replaces the old goal, but
    /// new preferences are added to the old ones.
    fn render_inherited(&self, role: Role, given: Option<String>) -> Option<String> {
        let old = self.lineage.parent.and_then(|it| Some(sanitize_body(&carry_over(&it, role)?)));
        if role == Role::Goal { given.or(old) } else { accumulate(old, given) }
    }

    /// Quotes the parent's plan, questions and risks, and lists the commits made after the parent.
    fn render_since(&self, parent: Entry) -> Option<String> {
        let quote = |role| {
            let text = sanitize_body(&carry_over(&parent, role)?);
            Some(text.lines().map(|line| format!("> {line}").trim_end().to_owned()).join("\n"))
        };
        let quote_if_any = |role| quote(role).filter(|text| text != "> None");
        let commits = labelled("Commits since", self.session.commit_table());
        join_paragraphs([
            labelled(
                "The parent's plan",
                render_outcomes(parent).or_else(|| quote(Role::NextSteps)),
            ),
            labelled("Its open questions", quote_if_any(Role::Questions)),
            labelled("Its risks", quote_if_any(Role::Blockers)),
            self.session.commit_count.map(|_| commits.unwrap_or("No commit since.".to_owned())),
        ])
    }

    fn render_repo_state(&self) -> Option<String> {
        let (ctx, session) = (self.ctx, &self.session);
        let fenced = |lines: Vec<String>| (!lines.is_empty()).then(|| fenced_lines(lines));
        let urgent = ctx.beads().issues.iter().filter(|it| it.priority <= 1 || it.is_in_progress());
        let urgent = limit_rows(urgent.map(ToString::to_string).collect_vec().into_iter());
        let changes = openspec::read_changes(&ctx.workspace.repo.root);
        let [commits_label, status_label, beads_label, openspec_label] = GENERATED_LABELS;
        let commits = if session.commit_count.is_none() { session.commit_table() } else { None };
        join_paragraphs([
            labelled(commits_label, commits),
            labelled(status_label, session.status_block()),
            labelled(beads_label, fenced(urgent)),
            labelled(openspec_label, fenced(changes.iter().map(ToString::to_string).collect())),
        ])
    }

    /// Lists the changed files. If there are none, writes "None" only if the start of the session
    /// is known, or if the author used `--from` and so would not fill in a prompt.
    fn render_files(&self) -> Option<String> {
        let is_certain = self.session.commit_count.is_some() || self.ctx.request.prose().is_some();
        self.session
            .grouped_file_list(&self.ctx.workspace.repo)
            .or_else(|| is_certain.then(|| NONE.to_owned()))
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
        let list = find_references(self.ctx)
            .chain(find_plans(self.ctx))
            .unique()
            .map(|path| format!("- {}", item(path)))
            .join("\n");
        (!list.is_empty()).then_some(list)
    }

    fn render_quick_start(&self, given: Option<String>) -> Option<String> {
        let action = match self.prose.field("next_action") {
            Some(text) => Some(format!("{}{text}", if text.contains('\n') { "\n" } else { " " })),
            None if given.is_some() => None,
            None => Some(format!("\n{}", closing_prompt("The one thing to do first."))),
        };
        let action = action.map(|action| format!("**Next action:**{action}"));
        let Self { ctx, lineage, prose, session, beads } = *self;
        let references = find_references(ctx).collect_vec();
        join_paragraphs([
            Some(
                QuickStart { ctx, prose, session, beads, parent: lineage.parent }
                    .render_commands(&references),
            ),
            given,
            action,
        ])
    }
}

/// Quotes each step of the parent's plan with what became of it.
fn render_outcomes(parent: Entry) -> Option<String> {
    let steps = parent.steps().iter().zip(briefing::weigh_steps(parent));
    let lines = steps.filter(|(step, _)| !step.is_restatement).map(|(step, evidence)| {
        let why = match evidence.state() {
            StepState::Open => String::new(),
            _ => format!(" — {}", drift::describe_progress(&evidence)),
        };
        format!("> - **{}:** {}{why}", evidence.state(), one_line(&step.item.text))
    });
    Some(lines.collect_vec().join("\n")).filter(|text| !text.is_empty())
}

/// Lists the names and paths of the parent that are not in the code, whether or not they ever were.
fn render_stale_items(parent: Entry) -> String {
    let evidence = evidence::gather(parent.workspace, &[parent], &CancelToken::default());
    let removed =
        evidence.stale_mentions(&parent).unique_by(|(mention, _)| &mention.target).collect_vec();
    let is_unknown = |it: &&Mention| {
        matches!(evidence.presence(&parent, it), Presence::Never(_))
            && it.certainty == Certainty::Explicit
            && !it.role.is_past()
            && !it.reports_removal()
            && removed.iter().all(|(mention, _)| mention.target != it.target)
    };
    let unknown =
        parent.handoff().mentions().iter().filter(is_unknown).map(|it| it.target.text()).unique();
    let unknown = unknown.map(|name| {
        format!("- {} — never found in codebase (named in parent handoff)", code_span(name))
    });
    removed
        .iter()
        .map(|(mention, gone)| render_stale_item(mention, gone, &parent))
        .chain(unknown)
        .join("\n")
}

/// Returns the documents in `plans/`, with the latest first.
fn find_plans<'a>(ctx: &ActionContext<'a>) -> impl Iterator<Item = &'a RepoPath> {
    let (workspace, tree) = (ctx.workspace, &ctx.workspace.repo.work_tree);
    let paths = tree.listing.files.iter().map(|file| &file.path);
    let is_handoff =
        |path| workspace.entry_for(path).is_some_and(|it| it.name_kind == NameKind::Handoff);
    let plans = paths.filter(|path| {
        path.parent().as_str() == "plans" && path.is_markdown() && !is_handoff(path)
    });
    plans.sorted_by_cached_key(|path| Reverse(tree.modified_time(path))).take(MAX_PLANS).sorted()
}

/// Returns the files with the project's permanent instructions, such as `CLAUDE.md`.
fn find_references<'a>(ctx: &ActionContext<'a>) -> impl Iterator<Item = &'a RepoPath> {
    let paths = ctx.workspace.repo.work_tree.listing.files.iter().map(|file| &file.path);
    paths.filter(|path| {
        let is_bible = path.file_name().to_lowercase().contains("bible")
            && matches!(path.parent().as_str(), "" | "plans");
        is_bible && path.is_markdown()
            || matches!(path.as_str(), "CLAUDE.md" | ".claude/CLAUDE.md" | "AGENTS.md")
    })
}

fn labelled(label: &str, block: Option<String>) -> Option<String> {
    Some(format!("{label}:\n\n{}", block?))
}
