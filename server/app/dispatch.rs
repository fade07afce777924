//! Finds the format and the handoff that an action is for.

use anyhow::{Context, anyhow};
use jiff::ZonedDateTime;
use serde_json::json;

use super::WORKFLOWS;
use crate::{
    actions::{
        Action, Arguments, Offer, Plan, Planned, Question, Situation, Stop, Workflow, choosing,
        comparing,
    },
    model::{Kind, Place},
    text::{path::RepoPath, phrase::listed},
    workspace::{Entry, Workspace, unknown},
};

/// In a repository that has no handoff yet.
const FIRST_FORMAT: &str = "chain";

pub fn workflow(format: &str) -> anyhow::Result<&'static dyn Workflow> {
    let names: Vec<_> = WORKFLOWS.iter().map(|workflow| workflow.format()).collect();
    WORKFLOWS
        .iter()
        .copied()
        .find(|workflow| workflow.format() == format)
        .with_context(|| unknown("format", format, &names))
}

fn can(workflow: &dyn Workflow, action: Action) -> bool {
    action.only_reads() || workflow.actions().contains(&action)
}

fn able_to(action: Action) -> impl Iterator<Item = &'static dyn Workflow> {
    WORKFLOWS.iter().copied().filter(move |workflow| can(*workflow, action))
}

pub fn plan(action: Action, situation: &Situation) -> Planned {
    let arguments = situation.arguments;
    let implied = match () {
        () if arguments.project.is_some() => Some("wai"),
        () if arguments.tag.is_some() => Some("chain"),
        () if arguments.parent.is_some() => {
            Some(chosen(situation).map_or("chain", |it| it.format()))
        }
        () => None,
    };
    let format = arguments.format.as_deref().or(implied).map(workflow).transpose()?;
    if action == Action::Generate {
        return format
            .or_else(|| chosen(situation))
            .map_or_else(|| in_use(situation), Ok)?
            .generate(situation);
    }
    let handoff = match (&arguments.path, &arguments.tag) {
        (Some(path), _) => situation.named(path)?,
        (None, Some(tag)) => tagged(situation, tag)?,
        (None, None) => choose(action, situation, format)?,
    };
    let workflow = workflow(handoff.format)?;
    if !can(workflow, action) {
        let able = able_to(action).map(|workflow| workflow.format());
        let instead = if action == Action::Advance {
            "; `handoff generate --parent` starts a chain from it"
        } else {
            ""
        };
        return Err(anyhow!(
            "{} is of the {} format, and `{}` is for {}{instead}",
            handoff.path(),
            handoff.format,
            action.name(),
            listed(able, "and")
        )
        .into());
    }
    if !matches!(action, Action::Advance | Action::Branch) {
        situation.takes_only(&["--tag"], action.name())?;
    }
    let plan = match action {
        Action::Brief => workflow.brief(situation, handoff),
        Action::Diff => comparing::diff(handoff),
        _ => workflow.act(action, situation, handoff),
    }?;
    Ok(Plan { source: Some(handoff.path().clone()), ..plan })
}

fn chosen(situation: &Situation) -> Option<&'static dyn Workflow> {
    WORKFLOWS.iter().copied().find(|workflow| workflow.is_chosen(situation))
}

/// The format that the repository already uses.
fn in_use(situation: &Situation) -> Result<&'static dyn Workflow, Stop> {
    let with = |wanted: fn(Entry) -> bool| {
        let has_one = |workflow: &&dyn Workflow| {
            situation
                .workspace
                .entries()
                .any(|entry| entry.format == workflow.format() && wanted(entry))
        };
        Some(
            able_to(Action::Advance)
                .filter(|workflow| workflow.is_set_up(situation) || has_one(workflow))
                .collect::<Vec<_>>(),
        )
        .filter(|used| !used.is_empty())
    };
    let format = match with(|entry| entry.is_live(false)).or_else(|| with(|_| true)).as_deref() {
        None => FIRST_FORMAT.to_owned(),
        Some([only]) => only.format().to_owned(),
        Some(several) => {
            let options = several.iter().map(|workflow| {
                (workflow.format().to_owned(), format!("The {} format", workflow.format()))
            });
            situation.ask(
                Question::new("format", "This repository uses several formats. Which one now?")
                    .options(options),
            )?
        }
    };
    Ok(workflow(&format)?)
}

fn tagged<'a>(situation: &Situation<'a>, tag: &str) -> anyhow::Result<Entry<'a>> {
    let has_tag = |entry: &Entry| {
        entry
            .chain
            .as_ref()
            .is_some_and(|chain| chain.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
    };
    let chain = situation.workspace.entries().filter(has_tag);
    let tip =
        chain.max_by_key(|entry| (!entry.is_archived(), entry.kind == Kind::Regular, entry.seq()));
    situation.named(
        tip.with_context(|| format!("no chain has the tag `{tag}`; `handoff list` shows them"))?
            .path(),
    )
}

fn choose<'a>(
    action: Action,
    situation: &Situation<'a>,
    format: Option<&dyn Workflow>,
) -> Result<Entry<'a>, Stop> {
    let is_wanted =
        |workflow: &&dyn Workflow| format.is_none_or(|format| format.format() == workflow.format());
    let mut candidates = Vec::new();
    for workflow in able_to(action).filter(is_wanted) {
        candidates.extend(workflow.candidates(situation)?);
    }
    if candidates.is_empty() && !situation.arguments.answers.contains_key(choosing::QUESTION) {
        if let Some(unread) = situation.workspace.unread().first() {
            return Err(anyhow!("cannot read {}: {}", unread.path, unread.reason).into());
        }
        // A stream is never searched for: the user is asked.
        let is_asked_for = format.is_some_and(|format| format.format() == "stream")
            || situation.workspace.everything().any(|entry| entry.format == "stream");
        if action == Action::TakeOver && is_asked_for {
            return Err(Stop::Ask(Question::new(
                choosing::QUESTION,
                "No pointer names an open stream. What is the path to the handoff file?",
            )));
        }
        let able: Vec<_> = able_to(action).map(|workflow| workflow.format()).collect();
        if let Some(other) = situation
            .workspace
            .entries()
            .find(|entry| entry.is_live(false) && !able.contains(&entry.format))
        {
            return Err(anyhow!(
                "there is no live {} handoff, which `{}` is for; {} is {}",
                listed(able, "or"),
                action.name(),
                other.path(),
                other.format
            )
            .into());
        }
        let set_up = able_to(action).find(|it| able.len() == 1 || it.is_set_up(situation));
        let flag = set_up.map_or(String::new(), |it| format!(" --format {}", it.format()));
        return Err(anyhow!(
            "there is no live handoff for `{}`; name one, or start one with `handoff generate{flag}`", action.name()
        )
        .into());
    }
    let (handoff, why) = choosing::choose(situation, candidates)?;
    situation.saved(&handoff)?;
    situation.note(format!("took {}, because {why}", handoff.path()));
    Ok(handoff)
}

/// The handoff that `take-over` would take without asking.
pub fn to_resume(workspace: &Workspace) -> Option<RepoPath> {
    let arguments = Arguments::default();
    let situation = Situation::new(workspace, &arguments, ZonedDateTime::now(), &[]);
    let handoff = choose(Action::TakeOver, &situation, None).ok()?;
    let listed = handoff.listed.first().and_then(|listed| workspace.owner(listed.path.as_ref()?));
    Some(listed.unwrap_or(handoff).path().clone())
}

/// What an editor offers in a handoff, with the cursor at `offset`.
pub fn offers(handoff: Entry, offset: usize) -> Vec<Offer> {
    let Some(workflow) = workflow(handoff.format).ok().filter(|_| !handoff.kind.is_register())
    else {
        return Vec::new();
    };
    let own = if handoff.is_archived() { Vec::new() } else { workflow.offers(handoff, offset) };
    let take_over = Offer::new(Action::TakeOver.title(), Action::TakeOver, json!({}));
    [take_over].into_iter().chain(own).chain([workflow.fresh_start()]).collect()
}

/// The places in a handoff that stand for a file, though they do not spell its path.
pub fn links(handoff: Entry) -> Vec<(Place, RepoPath)> {
    workflow(handoff.format).map(|workflow| workflow.links(handoff)).unwrap_or_default()
}
