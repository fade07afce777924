//! Ends a session: the commit, the Session Closed block and the prompt for the next one.

use super::super::template::{CLOSED, TEMPLATE};
use crate::{
    actions::{Arguments, Committed, Effect, Plan, Planned, Question, Situation, Stop, naming},
    edit::{Change, apply},
    model::{Role, Section, Target},
    repo::Differences,
    rules::insertion,
    text::{
        markup::code,
        path::RepoPath,
        phrase::{counted, listed, printable, shortened, some_of},
        regex,
    },
    workspace::Entry,
};

const RULE: &str = "-------------------------------------------------------";

pub fn close(situation: &Situation, handoff: Entry) -> Planned {
    let (arguments, repo) = (situation.arguments, &situation.workspace.repo);
    let history = repo.history.as_ref();
    let head = history
        .map(|history| history.commit(history.head))
        .transpose()?
        .map(|head| head.short_id());
    let said = if arguments.committed.is_some() {
        &format!("Commit: {}", head.as_deref().unwrap_or_default())
    } else if !repo.is_in_git {
        "This is no git repository, so nothing was committed."
    } else {
        let status = repo.status()?;
        let is_clean = status.is_empty();
        if arguments.no_commit && !is_clean {
            "Changes are uncommitted — next session or other sessions may see dirty state."
        } else if let Some(plan) = commit(situation, handoff, status)? {
            return Ok(plan);
        } else if is_clean {
            "Working tree clean — nothing to commit"
        } else {
            "None of this session's files is uncommitted."
        }
    };
    if handoff.is_draft() {
        situation.note("the handoff is still a draft; `handoff check` lists what is left to write");
    }
    let prompt = prompt(situation, handoff);
    let report = format!(
        "{said}\n\n{RULE}\nPASTE THIS INTO YOUR NEXT SESSION:\n{RULE}\n{prompt}{RULE}\n\n\
         Session is closed. Paste the prompt above into a fresh session to continue."
    );
    Ok(Plan::about(handoff.path(), report)
        .changing(closed_block(situation, handoff, head)?.into_iter().collect()))
}

/// `None` if there is nothing to commit.
fn commit(
    situation: &Situation,
    handoff: Entry,
    status: Differences,
) -> Result<Option<Plan>, Stop> {
    let workspace = situation.workspace;
    // A file that is gone and still names a handoff was split or archived.
    let is_of_chain = |path: &RepoPath| match workspace.owner(path) {
        Some(other) => other == handoff || other.same_chain(&handoff),
        None => {
            workspace.has_handoff_called(path.file_name()) && !workspace.repo.work_tree.exists(path)
        }
    };
    let is_ours = |path: &RepoPath| is_of_chain(path) || lists(handoff, path);
    let (mut paths, others): (Vec<_>, Vec<_>) = status.into_keys().partition(is_ours);
    if !others.is_empty() {
        let shown = some_of(others.iter(), 10);
        let question = Question::new(
            "other-changes",
            format!("The handoff does not list {shown}. Commit that too?"),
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
    sequel.committed =
        Some(if paths.iter().all(is_of_chain) { Committed::Handoffs } else { Committed::Work });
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
    sections.any(|section| {
        is_spelled_out(handoff.text(&section.body))
            || handoff.text(&section.body).contains(&code(path.as_str()))
    }) || handoff.mentions.iter().any(|m| m.role == Role::Files && means_it(&m.target))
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

/// `None` if the handoff has one already, and no work was committed since.
fn closed_block(
    situation: &Situation,
    handoff: Entry,
    commit: Option<String>,
) -> anyhow::Result<Option<Change>> {
    let earlier = TEMPLATE.position(CLOSED).and_then(|spec| handoff.sections_for(spec).next());
    let names_commit = |section: &Section| {
        regex!(r"Commit:[* `]*[0-9a-f]{7}").is_match(handoff.text(&section.body))
    };
    let is_enough = |section| match situation.arguments.committed {
        Some(Committed::Work) => false,
        Some(Committed::Handoffs) => names_commit(section),
        None => true,
    };
    if earlier.is_some_and(is_enough) {
        return Ok(None);
    }
    if situation.arguments.committed.is_some() {
        situation
            .note("Session Closed names the commit, so it is not in it; the next commit takes it");
    }
    let commit = commit.filter(|_| !situation.arguments.no_commit).unwrap_or("none".to_owned());
    let body = format!(
        "**Closed at:** {}\n**Commit:** {commit}\n**Session status:** Handed off to next session",
        situation.timestamp()
    );
    let (document, splice) = insertion::append_in(&handoff, CLOSED, &body)?;
    Ok(Some(Change::Edit {
        path: document.path.clone(),
        old: document.text.clone(),
        new: apply(&document.text, [&splice]),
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
