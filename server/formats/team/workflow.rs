//! Writes a handoff from the team's template.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Team;
use crate::{
    actions::{
        Action, ActionContext, EditorAction, Plan, PlanResult, Workflow, briefing, fail,
        file_names::{self, Numbering},
        options::GenerateOptions,
        prose::{
            Prose, accumulate, authored_text, carry_over, remaining_steps_with, sanitize_body,
        },
        session_changes::SessionChanges,
    },
    edit::Change,
    model::{Role, SectionSpec},
    text::{
        markup::{code_span, one_line},
        path::RepoPath,
        phrase::pluralize,
    },
    workspace::Entry,
};

impl Workflow for Team {
    fn is_preferred(&self, ctx: &ActionContext) -> bool {
        ctx.workspace.settings.team.is_configured()
    }

    fn writes_next_handoff(&self) -> bool {
        true
    }

    fn editor_actions(&self, handoff: Entry, _offset: usize) -> Vec<EditorAction> {
        if handoff.children().next().is_some() {
            return Vec::new();
        }
        vec![EditorAction::new("Advance: write the next handoff", Action::Advance, json!({}))]
    }

    fn generate(&self, ctx: &ActionContext, _options: &GenerateOptions) -> PlanResult {
        ctx.allow_only_flags(&["--title", "--from", "--parent"], "the team's template")?;
        let parent = ctx.request.parent().map(|path| ctx.resolve_handoff(&path));
        write_handoff(ctx, parent.transpose()?)
    }

    fn plan_action(&self, ctx: &ActionContext, handoff: Entry) -> PlanResult {
        if ctx.request.action() == Action::TakeOver {
            return briefing::take_over(ctx, handoff, handoff.valid_parent());
        }
        ctx.allow_only_flags(&["--title", "--from"], "the team's template")?;
        write_handoff(ctx, Some(handoff))
    }
}

fn new_path(ctx: &ActionContext, title: &str) -> Result<RepoPath> {
    let (workspace, team) = (ctx.workspace, &ctx.workspace.settings.team);
    let slug = file_names::slugify(title, 4).unwrap_or("session".to_owned());
    let file = team.file_pattern.replace("{date}", &ctx.now.date().to_string());
    let file = RepoPath::default().join(&file.replace("{slug}", &slug));
    let file = file.context("`file` in [template] points outside the repository")?;
    ensure!(!file.as_str().contains('{'), "`file` in [template] takes only {{date}} and {{slug}}");
    let (folder, stem) = (file.parent(), file.file_stem());
    let path = file_names::unique_path(workspace, &folder, stem, "md", Numbering::PerFolder);
    ensure!(
        team.paths.matches(&path),
        "the new handoff {path} would not match `paths` in [template]; set `file` there to a \
         pattern that matches, such as \"notes/{{date}}-{{slug}}.md\""
    );
    Ok(path)
}

fn write_handoff(ctx: &ActionContext, parent: Option<Entry>) -> PlanResult {
    let (workspace, team) = (ctx.workspace, &ctx.workspace.settings.team);
    if !team.is_configured() {
        fail!("handoff.toml has no [template]; add one, or choose another --format");
    }
    let prose = Prose::parse(ctx, &team.template, &["title"])?
        .with_session(ctx, parent.map(Entry::handoff))?;
    let inherited = parent.and_then(|parent| Some(one_line(&parent.title.as_ref()?.value)));
    let title = prose
        .title(ctx)
        .or(inherited)
        .or(prose.notes.title.clone())
        .unwrap_or("Session handoff".to_owned());
    let path = new_path(ctx, &title)?;
    if let Some(latest) = parent.and_then(Entry::latest_descendant) {
        ctx.note(format!(
            "the parent was already continued; the latest handoff is {}",
            latest.path()
        ));
    }
    let session = SessionChanges::for_new_handoff(ctx, parent)?;
    let link = parent.map(|parent| code_span(&parent.path().relative_to(&path.parent())));
    let parent_field = team.template.parent_field.as_deref().unwrap_or("Parent");
    let fields = [
        ("Date", Some(ctx.now.date().to_string())),
        ("Branch", workspace.repo.branch.as_deref().map(code_span)),
        ("Commit", session.head.as_ref().map(|head| code_span(&head.short_id()))),
        (parent_field, link.or(Some("none".to_owned()))),
    ];
    let line = |(name, value): (_, Option<_>)| Some(format!("**{name}:** {}\n", value?));
    let header: String = fields.into_iter().filter_map(line).collect();
    let sections = prose.render_sections(&team.template, |spec| {
        let needs_prompt = spec.is_required() || ctx.request.prose().is_none();
        let body = section_body(spec, prose.body(spec), parent, &session);
        body.or_else(|| needs_prompt.then(|| spec.placeholder()))
    });
    let text = format!("# {title}\n\n{header}{sections}");
    let report = format!("Wrote {path} ({})", pluralize(text.lines().count(), "line"));
    Ok(Plan::new(&path, report).with_changes(vec![Change::Create { path: path.clone(), text }]))
}

fn section_body(
    spec: &SectionSpec,
    given: Option<String>,
    parent: Option<Entry>,
    session: &SessionChanges,
) -> Option<String> {
    let inherited = || Some(sanitize_body(&parent_text(parent?, spec)?));
    match spec.role {
        // Rules and lessons stay valid, so new ones are added to the old ones.
        Role::Constraints | Role::Preferences | Role::FailedAttempts | Role::Rejected => {
            accumulate(inherited(), given)
        }
        Role::Verification => given.or_else(inherited),
        Role::Goal | Role::Questions => given.or_else(inherited),
        Role::NextSteps => {
            given.or_else(|| remaining_steps_with(&*parent?, 1, &briefing::weigh_steps(parent?)))
        }
        Role::Files => given.or_else(|| session.file_list()),
        _ => given,
    }
}

/// Returns the parent's text for a section, found by role, or by title if sections share the role.
fn parent_text(parent: Entry, spec: &SectionSpec) -> Option<String> {
    if parent.template.sections.iter().filter(|other| other.role == spec.role).count() < 2 {
        return carry_over(&parent, spec.role);
    }
    let index = parent.template.section_index(&spec.title)?;
    authored_text(&parent, parent.sections_for(index).next()?)
}
