//! Writes a link of a chain, the first or the next.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{
    super::{
        Chain,
        rules::stale_reference,
        template::{REFERENCES, SINCE, STATUSES, TEMPLATE},
    },
    lineage::Lineage,
};
use crate::{
    actions::{
        Effect, Plan, Planned, Situation,
        briefing::first_action,
        naming,
        prose::{Prose, carried, closing_prompt, contained, joined},
        relinking::definitions_for,
        session::{Session, capped},
    },
    edit::Change,
    evidence,
    model::{Document, Format, Role, SectionSpec},
    reading::sections::key,
    repo::Difference,
    text::{
        markdown::Outline,
        markup::{code, escaped, listing, one_line},
        path::RepoPath,
        phrase::{counted, listed, shortened},
        regex,
    },
    trackers::{beads::Bead, openspec},
    workspace::Entry,
};

/// How many files the Quick Start names.
const KEY_FILES: usize = 5;

struct Link<'a> {
    situation: &'a Situation<'a>,
    lineage: Lineage<'a>,
    prose: Prose,
    session: Session,
    /// Those in progress that belong to this chain, or else all in progress.
    beads: Vec<&'a Bead>,
    references: Vec<(RepoPath, Option<String>)>,
}

pub fn write(situation: &Situation, parent: Option<Entry>) -> Planned {
    let (arguments, workspace) = (situation.arguments, situation.workspace);
    let prose = Prose::read(situation, &TEMPLATE, &["title", "status", "tag", "next_action"])?;
    let lineage =
        Lineage::work_out(situation, parent, arguments.tag.as_deref().or(prose.field("tag")))?;
    let status = status(arguments.status.as_deref().or(prose.field("status")))?;
    let inherited = lineage.parent.and_then(|parent| Some(parent.title.as_ref()?.value.clone()));
    let given = prose.title(situation);
    let title =
        given.or(inherited.as_deref().map(inherited_title)).unwrap_or("Session handoff".to_owned());
    let path = lineage.path(situation, &title);

    let tracker = situation.beads();
    let is_tagged = |bead: &Bead| lineage.tags.contains(&bead.id);
    let active: Vec<_> = tracker.in_progress().collect();
    let own = |bead: &&Bead| is_tagged(bead) || tracker.epic_of(bead).is_some_and(is_tagged);
    let beads =
        if active.iter().any(own) { active.into_iter().filter(own).collect() } else { active };
    let session = match lineage.parent {
        Some(parent) => Session::after(workspace, Some(parent))?,
        None => Session::of_day(workspace, situation.now.date())?,
    };
    let link =
        Link { situation, lineage, prose, session, beads, references: references(situation) };
    let sections = link.prose.sections(&TEMPLATE, |spec| link.body(spec));
    // Above the sections, where they cannot pass for the answer to a prompt.
    let sources = link.lineage.parent.iter().flat_map(|parent| &parent.documents);
    let definitions: String = sources.map(|source| definitions_for(&sections, source)).collect();
    let text = link.header(&title, &status, &path) + &definitions + &sections;

    let next = first_action(&Chain.read(vec![Arc::new(Document::new(path.clone(), text.clone()))]));
    let next = next.unwrap_or("not written yet".to_owned());
    let (tag, seq) = (link.lineage.tag(), link.lineage.seq());
    let kind = link.lineage.parent.map_or("a new chain".to_owned(), |parent| {
        format!("continues {}", parent.path().file_name())
    });
    let report = format!(
        "Wrote {path} ({})\nChain: {tag} seq {seq}, {kind}\nNext action: {next}",
        counted(text.lines().count(), "line")
    );

    let mut plan =
        Plan::about(&path, report).changing(vec![Change::Create { path: path.clone(), text }]);
    plan.source = link.lineage.parent.map(|parent| parent.path().clone());
    if tracker.is_running {
        let note = |bead: &&Bead| Effect::BeadNote {
            id: bead.id.clone(),
            note: format!("Handoff written. See {path}"),
        };
        plan.effects.extend(link.beads.iter().map(note));
        let text = format!(
            "Handoff written to {path}. Chain: {tag} seq {seq}. Status: {status}. Next: {next}"
        );
        plan.effects.push(Effect::Memory {
            key: format!("handoff-{}", naming::slug(&tag, 12).unwrap_or_default()),
            text,
        });
    }
    Ok(plan)
}

/// The keyword as the template spells it, and any words after it.
fn status(given: Option<&str>) -> Result<String> {
    let Some(given) = given.map(one_line) else { return Ok(STATUSES[1].to_owned()) };
    let said = if matches!(key(&given).as_str(), "done" | "complete") {
        key(STATUSES[0])
    } else {
        key(&given)
    };
    let exact = STATUSES.iter().find(|status| key(status) == said).map(|&status| status.to_owned());
    let leads = STATUSES.iter().any(|status| said.starts_with(&format!("{} ", key(status))));
    exact.or(leads.then_some(given.clone())).with_context(|| {
        format!("`{given}` is no status of a chain handoff; give {}", listed(STATUSES, "or"))
    })
}

/// A title without the old handoff's place in the chain.
fn inherited_title(title: &str) -> String {
    one_line(&regex!(r"(?i)^handoff *[—–:-] *| *\((?:seq|part) [0-9]+\)").replace_all(title, ""))
}

/// Each with its first heading.
fn references(situation: &Situation) -> Vec<(RepoPath, Option<String>)> {
    let work_tree = &situation.workspace.repo.work_tree;
    let is_reference = |path: &&RepoPath| {
        let is_bible = path.file_name().to_lowercase().contains("bible")
            && matches!(path.folder().as_str(), "" | "plans");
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

impl Link<'_> {
    fn header(&self, title: &str, status: &str, path: &RepoPath) -> String {
        let (situation, none) = (self.situation, "none — first in chain");
        let name = |entry: Entry| {
            let is_bare = entry.chain.is_some() || entry.path().folder() == path.folder();
            code(&if is_bare {
                entry.path().file_name().to_owned()
            } else {
                entry.path().relative_to(&path.folder())
            })
        };
        let mut ancestors: Vec<_> =
            std::iter::successors(self.lineage.parent, |entry| entry.sound_parent())
                .map(name)
                .collect();
        ancestors.reverse();
        let epic = situation.beads().listed.iter().find(|bead| {
            self.lineage.tags.contains(&bead.id)
                && situation.beads().epic_of(bead).is_some_and(|epic| epic.id == bead.id)
        });
        let inherited_epic =
            self.lineage.parent.and_then(|parent| Some(parent.field("epic")?.value.value.clone()));
        let beads: Vec<_> = self.beads.iter().map(|bead| bead.id.as_str()).collect();
        let fields = [
            ("Date", Some(situation.now.date().to_string())),
            ("Status", Some(status.to_owned())),
            ("Bead(s)", Some(if beads.is_empty() { "none".to_owned() } else { beads.join(", ") })),
            (
                "Epic",
                epic.map(|epic| format!("{} ({})", escaped(&epic.title), epic.id))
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
            ("Branch", situation.workspace.repo.branch.as_deref().map(code)),
            ("Commit", self.session.head.as_ref().map(|head| code(&head.short_id()))),
        ];
        let lines: String = fields
            .iter()
            .filter_map(|(name, value)| Some(format!("**{name}:** {}\n", value.as_ref()?)))
            .collect();
        format!("# {title}\n\n{lines}\n---\n")
    }

    fn body(&self, spec: &SectionSpec) -> Option<String> {
        let (given, parent) = (self.prose.body(spec), self.lineage.parent);
        let beside = |computed: Option<String>| match (&given, computed) {
            (Some(_), computed) => joined([given.clone(), computed]),
            (None, None) => Some(spec.placeholder()),
            (None, computed) => joined([computed, Some(closing_prompt(&spec.prompt))]),
        };
        match (spec.role, spec.title.as_str()) {
            (Role::StaleReferences, _) => joined([given, self.stale_references()]),
            (_, SINCE) => parent.map_or(given.clone(), |parent| beside(self.since(parent))),
            (_, REFERENCES) => given.or_else(|| self.reference_list()),
            (Role::Goal | Role::Preferences, _) => {
                let inherited = parent
                    .and_then(|parent| carried(&parent, spec.role))
                    .map(|text| contained(&text));
                // A new goal takes the old one's place. The user's wishes add up.
                let inherited = inherited.filter(|text| {
                    given.as_ref().is_none_or(|given| {
                        spec.role == Role::Preferences && !given.contains(text) && text != "None"
                    })
                });
                joined([inherited, given]).or(Some(spec.placeholder()))
            }
            (Role::Evidence, _) => beside(self.git_state()),
            // `close` commits what is listed, so the author's list is the whole list.
            (Role::Files, _) => given.or_else(|| self.files()).or(Some(spec.placeholder())),
            (Role::QuickStart, _) => {
                let action = self.prose.field("next_action").map(|action| {
                    format!("{}{action}", if action.contains('\n') { "\n" } else { " " })
                });
                let action = action.or_else(|| {
                    given
                        .is_none()
                        .then(|| format!("\n{}", closing_prompt("The one thing to do first.")))
                });
                joined([
                    self.commands(),
                    given,
                    action.map(|action| format!("**Next action:**{action}")),
                ])
            }
            _ => given.or_else(|| spec.is_required().then(|| spec.placeholder())),
        }
    }

    fn stale_references(&self) -> Option<String> {
        let parent = self.lineage.parent?;
        let evidence = evidence::gather_stale(parent.workspace, &[parent]);
        let mut seen = rustc_hash::FxHashSet::default();
        let stale = evidence.stale(&parent).filter(|(mention, _)| seen.insert(&mention.target));
        Some(
            stale
                .map(|(mention, _)| stale_reference(mention.target.text(), &parent))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    /// What the parent expected, beside what happened.
    fn since(&self, parent: Entry) -> Option<String> {
        let quoted = |(role, lead): (Role, &str)| {
            let text = contained(&carried(&parent, role)?);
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
        joined(expected.map(quoted).into_iter().chain([commits]))
    }

    fn git_state(&self) -> Option<String> {
        let commits = self
            .session
            .commit_table()
            .filter(|_| self.session.commit_count.is_none())
            .map(|table| format!("Latest commits:\n\n{table}"));
        let status = self.session.status_block().map(|block| format!("Uncommitted:\n\n{block}"));
        let changes = openspec::changes(&self.situation.workspace.repo.root);
        let specs = (!changes.is_empty()).then(|| {
            format!("OpenSpec changes:\n\n{}", listing(changes.iter().map(ToString::to_string)))
        });
        let urgent: Vec<_> = self
            .situation
            .beads()
            .listed
            .iter()
            .filter(|bead| bead.priority <= 1 || bead.is_in_progress())
            .collect();
        let beads = (!urgent.is_empty()).then(|| {
            format!(
                "Beads in progress or urgent:\n\n{}",
                listing(capped(urgent.iter().map(ToString::to_string)))
            )
        });
        joined([commits, status, beads, specs])
    }

    fn files(&self) -> Option<String> {
        let is_certain =
            self.session.commit_count.is_some() || self.situation.arguments.from.is_some();
        self.session.file_list().or_else(|| is_certain.then(|| "None".to_owned()))
    }

    fn reference_list(&self) -> Option<String> {
        let line = |(path, heading): &(RepoPath, Option<String>)| {
            format!(
                "- {}{}",
                code(path.as_str()),
                heading.as_ref().map_or(String::new(), |heading| format!(
                    " — {}",
                    escaped(&shortened(heading, 100))
                ))
            )
        };
        joined([Some(self.references.iter().map(line).collect::<Vec<_>>().join("\n"))])
    }

    fn commands(&self) -> Option<String> {
        // Paths stand in comments, so that pasting the block runs none of them.
        let comment = |path: &RepoPath| format!("#   {path}");
        let present = self
            .session
            .changed
            .iter()
            .filter(|(_, difference)| **difference != Difference::Deleted);
        let groups: [(&str, Vec<String>); 3] = [
            (
                "# Restore context",
                self.beads.iter().map(|bead| format!("bd show {}", bead.id)).collect(),
            ),
            ("# Reference docs", self.references.iter().map(|(path, _)| comment(path)).collect()),
            (
                "# Key files to read first",
                present.take(KEY_FILES).map(|(path, _)| comment(path)).collect(),
            ),
        ];
        let lines = groups
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
            .flat_map(|(title, lines)| [title.to_owned()].into_iter().chain(lines));
        let block = listing(
            lines.chain(["# Verify current state".to_owned(), "handoff take-over".to_owned()]),
        );
        Some(block.replacen("`\n", "`bash\n", 1))
    }
}
