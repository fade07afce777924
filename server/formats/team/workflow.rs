//! Writes a handoff from the team's template.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{NAME, Team};
use crate::{
    actions::{
        Action, Offer, Plan, Planned, Situation, Workflow, briefing,
        naming::{self, Counting},
        prose::{Prose, carried, contained, joined, unfinished, written},
        session::Session,
    },
    edit::Change,
    model::{Role, SectionSpec},
    text::{
        markup::{code, one_line},
        path::RepoPath,
        phrase::counted,
    },
    workspace::Entry,
};

impl Workflow for Team {
    fn format(&self) -> &'static str {
        NAME
    }

    fn is_chosen(&self, situation: &Situation) -> bool {
        situation.workspace.settings.team.is_set()
    }

    fn offers(&self, handoff: Entry, _offset: usize) -> Vec<Offer> {
        let advance = Offer::new("Advance: write the next handoff", Action::Advance, json!({}));
        handoff.children().next().is_none().then_some(advance).into_iter().collect()
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(&["--title", "--from", "--parent"], "the team's template")?;
        let parent = situation.arguments.parent.as_ref().map(|path| situation.named(path));
        Ok(write(situation, parent.transpose()?)?)
    }

    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned {
        if action == Action::TakeOver {
            return briefing::take_over(situation, handoff, handoff.sound_parent());
        }
        situation.takes_only(&["--title", "--from"], "the team's template")?;
        Ok(write(situation, Some(handoff))?)
    }
}

fn new_path(situation: &Situation, title: &str) -> Result<RepoPath> {
    let (workspace, team) = (situation.workspace, &situation.workspace.settings.team);
    let slug = naming::slug(title, 4).unwrap_or("session".to_owned());
    let file =
        team.file.replace("{date}", &situation.now.date().to_string()).replace("{slug}", &slug);
    let file = RepoPath::default()
        .join(&file)
        .context("`file` in [template] leads out of the repository")?;
    ensure!(!file.as_str().contains('{'), "`file` in [template] knows only {{date}} and {{slug}}");
    let path = naming::unused(workspace, &file.folder(), file.stem(), "md", Counting::InFolder);
    ensure!(
        team.paths.matches(&path),
        "a new handoff would be {path}, which the `paths` of [template] do not match; set `file` \
         there, such as \"notes/{{date}}-{{slug}}.md\""
    );
    Ok(path)
}

fn write(situation: &Situation, parent: Option<Entry>) -> Result<Plan> {
    let (workspace, team) = (situation.workspace, &situation.workspace.settings.team);
    ensure!(team.is_set(), "handoff.toml has no [template]; add one, or give another --format");
    let prose = Prose::read(situation, &team.template, &["title"])?;
    let inherited = parent.and_then(|parent| Some(one_line(&parent.title.as_ref()?.value)));
    let title = prose.title(situation).or(inherited).unwrap_or("Session handoff".to_owned());
    let path = new_path(situation, &title)?;
    if let Some(latest) = parent.and_then(Entry::latest_after) {
        situation
            .note(format!("this forks the line of handoffs, whose latest is {}", latest.path()));
    }
    let session = match parent {
        Some(_) => Session::after(workspace, parent)?,
        None => Session::of_day(workspace, situation.now.date())?,
    };
    let link = parent.map(|parent| code(&parent.path().relative_to(&path.folder())));
    let fields = [
        ("Date", Some(situation.now.date().to_string())),
        ("Branch", workspace.repo.branch.as_deref().map(code)),
        ("Commit", session.head.as_ref().map(|head| code(&head.short_id()))),
        (
            team.template.parent_field.as_deref().unwrap_or("Parent"),
            link.or(Some("none".to_owned())),
        ),
    ];
    let header: String = fields
        .iter()
        .filter_map(|(name, value)| Some(format!("**{name}:** {}\n", value.as_ref()?)))
        .collect();
    let sections = prose.sections(&team.template, |spec| {
        let body = body(spec, prose.body(spec), parent, &session);
        body.or_else(|| {
            (spec.is_required() || situation.arguments.from.is_none()).then(|| spec.placeholder())
        })
    });
    let text = format!("# {title}\n\n{header}{sections}");
    let report = format!("Wrote {path} ({})", counted(text.lines().count(), "line"));
    Ok(Plan::about(&path, report).changing(vec![Change::Create { path: path.clone(), text }]))
}

fn body(
    spec: &SectionSpec,
    given: Option<String>,
    parent: Option<Entry>,
    session: &Session,
) -> Option<String> {
    let inherited = || {
        let parent = parent?;
        let is_only = parent.template.sections.iter().filter(|it| it.role == spec.role).count() < 2;
        let same = parent
            .sections
            .iter()
            .find(|it| it.spec.is_some() && it.spec == parent.template.position(&spec.title));
        let text = if is_only { carried(&parent, spec.role) } else { written(&parent, same?) };
        Some(contained(&text?))
    };
    match spec.role {
        // These hold until someone says otherwise, so new ones add to the old.
        Role::Constraints | Role::Preferences => {
            let is_needed =
                |old: &String| given.as_ref().is_none_or(|new| !new.contains(old) && old != "None");
            joined([inherited().filter(is_needed), given])
        }
        Role::Goal | Role::Questions => given.or_else(inherited),
        Role::NextSteps => given.or_else(|| unfinished(&*parent?, 1)),
        Role::Files => given.or_else(|| session.file_list()),
        _ => given,
    }
}
