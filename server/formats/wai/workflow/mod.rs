//! The actions on a wai project.

mod context;
mod matrix;
mod overwriting;
mod project;

use serde_json::json;

use self::project::Project;
use super::{
    NAME, Wai,
    template::{CONTEXT, MATRIX, TEMPLATE},
};
use crate::{
    actions::{
        Action, Candidate, Offer, Plan, Planned, Situation, Stop, Workflow, briefing, naming,
        prose::{Prose, carried, contained, joined, unfinished},
    },
    edit::Change,
    model::Role,
    text::{markup::yaml, phrase::counted},
    workspace::Entry,
};

impl Workflow for Wai {
    fn format(&self) -> &'static str {
        NAME
    }

    fn is_set_up(&self, situation: &Situation) -> bool {
        situation.workspace.repo.root.join(project::PROJECTS).is_dir()
    }

    fn candidates<'a>(&self, situation: &Situation<'a>) -> Result<Vec<Candidate<'a>>, Stop> {
        if !situation
            .workspace
            .everything()
            .any(|entry| entry.format == NAME && !entry.is_archived())
        {
            return Ok(Vec::new());
        }
        Ok(Project::choose(situation, false)?.to_resume(situation)?.into_iter().collect())
    }

    fn is_current(&self, handoff: Entry) -> bool {
        let workspace = handoff.workspace;
        let pointer = workspace.owner(&Project::of(handoff.path()).path(super::POINTER));
        let named = pointer.and_then(|it| workspace.owner(it.listed.first()?.path.as_ref()?));
        match named.filter(|named| named.is_current()) {
            Some(named) => overwriting::in_place_of(named) == handoff,
            None => handoff.is_current(),
        }
    }

    fn offers(&self, _handoff: Entry, _offset: usize) -> Vec<Offer> {
        vec![Offer::new("Advance: write the next handoff", Action::Advance, json!({}))]
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(&["--title", "--from"], "a wai handoff")?;
        write(situation, &Project::choose(situation, true)?, None)
    }

    fn brief(&self, situation: &Situation, handoff: Entry) -> Planned {
        overwriting::warn_if_at_risk(situation, &Project::of(handoff.path()));
        briefing::brief(situation, "", handoff, earlier(handoff))
    }

    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned {
        let project = Project::of(handoff.path());
        let earlier = earlier(handoff);
        if action == Action::TakeOver {
            overwriting::warn_if_at_risk(situation, &project);
            return briefing::take_over(situation, handoff, earlier);
        }
        situation.takes_only(&["--title", "--from"], "advancing a wai project")?;
        if handoff.is_archived() {
            return Err(anyhow::anyhow!(
                "{} is archived; move its project back, or generate a handoff in another",
                handoff.path()
            )
            .into());
        }
        let sources: Vec<_> =
            [handoff].into_iter().chain(earlier.filter(|_| handoff.is_draft())).collect();
        write(situation, &project, Some(&sources))
    }
}

/// Returns the handoff that fills in for what a draft does not say yet: the last written one before
/// it. A template of wai's has no number, so it may be newer than the numbered handoffs of its day.
fn earlier(handoff: Entry) -> Option<Entry> {
    let all = Project::of(handoff.path()).handoffs(handoff.workspace);
    let is_wai_template = handoff.of_its_day == 0;
    let start = all
        .iter()
        .rposition(|other| *other == handoff || is_wai_template && other.date == handoff.date)?;
    let mut earlier = all.into_iter().take(start + 1).rev().filter(|other| *other != handoff);
    earlier.find(|other| carried(other, Role::State).or(carried(other, Role::NextSteps)).is_some())
}

/// The open questions and next steps are carried over from the first of `sources` that has them.
fn write(situation: &Situation, project: &Project, sources: Option<&[Entry]>) -> Planned {
    let (workspace, date) = (situation.workspace, situation.now.date());
    overwriting::warn_if_at_risk(situation, project);
    let prose = Prose::read(situation, &TEMPLATE, &["title", "agent"])?;
    let title = prose.title(situation);
    let agent = situation
        .arguments
        .by
        .as_deref()
        .or(prose.field("agent"))
        .map(|agent| format!("agent: {}\n", yaml(agent)));
    let (context, matrix) = (context::context(situation)?, matrix::summary(workspace, project)?);
    let sections = prose.sections(&TEMPLATE, |spec| {
        let given = prose.body(spec);
        let inherited = || {
            let source = sources?.iter().find(|source| carried(source, spec.role).is_some())?;
            if spec.role == Role::NextSteps {
                unfinished(source, 1)
            } else {
                carried(source, spec.role).map(|text| contained(&text))
            }
        };
        match (spec.role, spec.title.as_str()) {
            (_, CONTEXT) => joined([given, Some(context.clone())]),
            (_, MATRIX) => joined([matrix.clone(), given]),
            (Role::Questions | Role::NextSteps, _) => {
                given.or_else(inherited).or(Some(spec.placeholder()))
            }
            _ if situation.arguments.from.is_some() && !spec.is_required() => given,
            _ => given.or(Some(spec.placeholder())),
        }
    });
    let text = format!(
        "---\ndate: {date}\nproject: {}\nphase: {}\n{}---\n\n# Session Handoff{}\n{sections}",
        yaml(project.name()),
        yaml(&project.phase(workspace)),
        agent.unwrap_or_default(),
        title.map_or(String::new(), |title| format!(" — {title}")),
    );
    let path = naming::unused(
        workspace,
        &project.path("handoffs"),
        &format!("{date}-session-end"),
        "md",
        naming::Counting::InOrderOfName,
    );
    let (pointer, new) = (project.path(super::POINTER), format!("handoffs/{}", path.file_name()));
    let report =
        format!("Wrote {path} ({})\n{pointer} names it", counted(text.lines().count(), "line"));
    let signal = match workspace.document(&pointer) {
        Some(old) => Change::Edit { path: pointer, old: old.text.clone(), new },
        None => Change::Create { path: pointer, text: new },
    };
    Ok(Plan::about(&path, report)
        .changing(vec![Change::Create { path: path.clone(), text }, signal]))
}
