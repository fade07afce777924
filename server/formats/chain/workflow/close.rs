//! Ends a session: the commit, the Session Closed block and the prompt for the next one.

use anyhow::Context;

use super::super::template::{CLOSED, TEMPLATE};
use crate::{
    actions::{Arguments, Effect, Plan, Planned, Question, Situation, Stop, naming},
    edit::{Change, apply},
    model::{Role, Target},
    rules::insertion,
    text::{
        path::RepoPath,
        phrase::{counted, listed, printable, shortened},
        regex,
    },
    workspace::Entry,
};

/// Set by the first half of a close, for the second.
const COMMITTED: &str = "committed";
const RULE: &str = "-------------------------------------------------------";

pub fn close(situation: &Situation, handoff: Entry) -> Planned {
    let arguments = situation.arguments;
    let said = match () {
        () if arguments.answers.contains_key(COMMITTED) => String::new(),
        () if !situation.workspace.repo.is_in_git => {
            "This is no git repository, so nothing was committed.\n".to_owned()
        }
        () if arguments.no_commit && !situation.workspace.repo.status()?.is_empty() => {
            "Changes are uncommitted — next session or other sessions may see dirty state.\n"
                .to_owned()
        }
        () => match commit(situation, handoff)? {
            Some(plan) => return Ok(plan),
            None if situation.workspace.repo.status()?.is_empty() => {
                "Working tree clean — nothing to commit\n".to_owned()
            }
            None => "None of this session's files is uncommitted.\n".to_owned(),
        },
    };
    if handoff.is_draft() {
        situation.note("the handoff is still a draft; `handoff check` lists what is left to write");
    }
    let history = situation.workspace.repo.history.as_ref();
    let head = history
        .map(|history| history.commit(history.head))
        .transpose()?
        .map(|head| head.short_id());
    let said = if said.is_empty() {
        format!("Commit: {}\n", head.as_deref().unwrap_or_default())
    } else {
        said
    };
    let prompt = prompt(situation, handoff);
    let report = format!(
        "{said}\n{RULE}\nPASTE THIS INTO YOUR NEXT SESSION:\n{RULE}\n{prompt}{RULE}\n\n\
         Session is closed. Paste the prompt above into a fresh session to continue."
    );
    Ok(Plan::about(handoff.path(), report)
        .changing(closed_block(situation, handoff, head)?.into_iter().collect()))
}

/// `None` if there is nothing to commit.
fn commit(situation: &Situation, handoff: Entry) -> Result<Option<Plan>, Stop> {
    let workspace = situation.workspace;
    let is_ours = |path: &RepoPath| {
        workspace.owner(path).is_some_and(|other| other == handoff || other.same_chain(&handoff))
            || lists(handoff, path)
    };
    let (mut paths, others): (Vec<_>, Vec<_>) =
        workspace.repo.status()?.into_keys().partition(is_ours);
    if !others.is_empty() {
        let shown = others
            .iter()
            .take(10)
            .map(ToString::to_string)
            .chain((others.len() > 10).then(|| format!("{} more", others.len() - 10)));
        let question = Question::new(
            "other-changes",
            format!("The handoff does not list {}. Commit that too?", listed(shown, "and")),
        )
        .option("leave", "No, leave it uncommitted")
        .option("include", "Yes, it is this session's work");
        match situation.ask(question)?.as_str() {
            "include" => paths.extend(others),
            _ => situation.note(format!("left uncommitted: {}", listed(others, "and"))),
        }
    }
    if workspace.repo.work_tree.listing.get(handoff.path()).is_none() {
        situation.note("git ignores the handoff, so it is not in the commit");
    }
    paths.iter().try_for_each(|path| situation.require_saved(path))?;
    let files: String = paths.iter().map(|path| format!("\n  {path}")).collect();
    let mut sequel =
        Arguments { path: Some(handoff.path().clone()), ..situation.arguments.clone() };
    sequel.answers.insert(COMMITTED.to_owned(), String::new());
    Ok((!paths.is_empty()).then(|| Plan {
        sequel: Some(sequel),
        effects: vec![Effect::Commit { message: message(handoff), paths: paths.clone() }],
        ..Plan::about(
            handoff.path(),
            format!("The closing commit takes {}:{files}", counted(paths.len(), "file")),
        )
    }))
}

/// Whether Files Changed names this file, or a folder that holds it.
fn lists(handoff: Entry, path: &RepoPath) -> bool {
    let mut sections = handoff.sections.iter().filter(|section| section.role == Role::Files);
    let work_tree = &handoff.workspace.repo.work_tree;
    let means_it = |target: &Target| match target {
        Target::Path(partial)
            if path.as_str() == partial || path.is_under(&RepoPath::new(partial)) =>
        {
            true
        }
        Target::Path(partial) => work_tree.only_file(partial).as_ref() == Some(path),
        Target::Name(_) => false,
    };
    let is_spelled_out = |text: &str| {
        ["`", "- "].iter().any(|before| {
            ["`", " ", "\n", "\r"]
                .iter()
                .any(|after| text.contains(&format!("{before}{path}{after}")))
        })
    };
    sections.any(|section| is_spelled_out(handoff.text(&section.body)))
        || handoff.mentions.iter().any(|m| m.role == Role::Files && means_it(&m.target))
}

fn message(handoff: Entry) -> String {
    let line = |text: &str| printable(&shortened(text, 200));
    let tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default();
    let title = handoff.title.as_ref().map_or(handoff.path().stem(), |title| &title.value);
    let named = regex!(r"_([^_]+)_[0-9]{4}-[0-9]{2}-[0-9]{2}")
        .captures(handoff.path().stem())
        .map(|found| found[1].to_owned());
    let slug = named.or_else(|| naming::slug(title, 4)).unwrap_or("session".to_owned());
    let beads = handoff
        .field("bead(s)")
        .map(|field| field.value.value.replace('`', ""))
        .filter(|beads| !beads.is_empty());
    let (file, beads) = (handoff.path().file_name(), beads.as_deref().unwrap_or("none"));
    format!(
        "session: {} [{}]\n\n{}\n\nHandoff: {}\nBead(s): {}\n",
        line(&slug),
        line(&tag),
        line(title),
        line(file),
        line(beads)
    )
}

/// `None` if the handoff has one already.
fn closed_block(
    situation: &Situation,
    handoff: Entry,
    commit: Option<String>,
) -> anyhow::Result<Option<Change>> {
    let Some(spec) =
        TEMPLATE.position(CLOSED).filter(|spec| handoff.sections_for(*spec).next().is_none())
    else {
        return Ok(None);
    };
    let commit = commit.filter(|_| !situation.arguments.no_commit).unwrap_or("none".to_owned());
    let body = format!(
        "**Closed at:** {}\n**Commit:** {commit}\n**Session status:** Handed off to next session",
        situation.timestamp()
    );
    let (document, splices) =
        insertion::sections(&handoff, &[(spec, body)]).with_context(|| {
            format!(
                "{} ends inside a code block or a comment; close that, and run this again",
                handoff.path()
            )
        })?;
    Ok(Some(Change::Edit {
        path: document.path.clone(),
        old: document.text.clone(),
        new: apply(&document.text, &splices),
    }))
}

fn prompt(situation: &Situation, handoff: Entry) -> String {
    let has_beads = situation.workspace.repo.root.join(".beads").is_dir();
    format!(
        include_str!("next_session.txt"),
        path = handoff.path(),
        seq = handoff.seq().unwrap_or(1),
        tag = handoff.chain.as_ref().map(|chain| chain.tag()).unwrap_or_default(),
        beads =
            if has_beads { " Check `bd list --status=in_progress` for active work." } else { "" },
    )
}
