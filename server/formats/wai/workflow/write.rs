//! Writes a wai handoff, and points `.pending-resume` at it.

use anyhow::Result;

use super::{matrix, overwrite, project::Project};
use crate::{
    actions::{
        ActionContext, Plan, PlanResult, briefing,
        file_names::{Numbering, unique_path},
        prose::{Prose, carry_over, join_paragraphs, remaining_steps_with, sanitize_body},
        session_changes::SessionChanges,
    },
    edit::Change,
    formats::wai::{
        POINTER_FILE,
        template::{CONTEXT, MATRIX, TEMPLATE},
    },
    model::Role,
    parse::none::NONE,
    sources::openspec,
    text::{
        markup::{fenced_lines, yaml_string},
        phrase::pluralize,
    },
    workspace::Entry,
};

/// Plans the writing of a new handoff. Open questions and next steps are carried over from the
/// first of `sources` that has them.
pub fn run(ctx: &ActionContext, project: &Project, sources: &[Entry]) -> PlanResult {
    let (workspace, date) = (ctx.workspace, ctx.now.date());
    overwrite::warn_if_at_risk(ctx, project);
    let prose = Prose::parse(ctx, &TEMPLATE, &["title", "agent"])?.with_session(ctx, None)?;
    let title = prose.title(ctx).map_or(String::new(), |title| format!(" — {title}"));
    let agent = ctx.request.author().or(prose.field("agent"));
    let (context, matrix) = (render_context(ctx)?, matrix::render_summary(project)?);
    let phase = project.phase().unwrap_or_else(|error| {
        ctx.note(format!(
            "cannot read the project's phase, so the handoff says `unknown`: {error:#}"
        ));
        "unknown".to_owned()
    });
    let inherit = |role| {
        let (source, text) = sources.iter().find_map(|it| Some((it, carry_over(it, role)?)))?;
        if role == Role::NextSteps {
            remaining_steps_with(source, 1, &briefing::weigh_steps(*source))
        } else {
            Some(sanitize_body(&text))
        }
    };
    let sections = prose.render_sections(&TEMPLATE, |spec| {
        let (given, placeholder) = (prose.body(spec), Some(spec.placeholder()));
        match (spec.role, spec.title.as_str()) {
            (_, CONTEXT) => join_paragraphs([given, Some(context.clone())]),
            (_, MATRIX) => join_paragraphs([matrix.clone(), given]),
            (Role::Questions | Role::NextSteps, _) => {
                given.or_else(|| inherit(spec.role)).or(placeholder)
            }
            _ if ctx.request.prose().is_some() && !spec.is_required() => {
                given.or(Some(NONE.to_owned()))
            }
            _ => given.or(placeholder),
        }
    });
    // After a merge, only the branch tells the handoffs of parallel workers apart.
    let repo = &workspace.repo;
    let branch = repo.feature_branch().filter(|_| !repo.other_worktrees().is_empty());
    let fields = [("agent", agent), ("branch", branch)].into_iter();
    let fields =
        fields.filter_map(|(key, value)| Some(format!("{key}: {}\n", yaml_string(value?))));
    let text = format!(
        "---\ndate: {date}\nproject: {}\nphase: {}\n{}---\n\n# Session Handoff{title}\n{sections}",
        yaml_string(project.folder.file_name()),
        yaml_string(&phase),
        fields.collect::<String>(),
    );
    let (folder, stem) = (project.path("handoffs"), format!("{date}-session-end"));
    let path = unique_path(workspace, &folder, &stem, "md", Numbering::Lexicographic);
    let (pointer, new) = (project.path(POINTER_FILE), path.relative_to(&project.folder));
    let length = pluralize(text.lines().count(), "line");
    let plan = Plan::new(&path, format!("Wrote {path} ({length})\n{pointer} now points to it"));
    let update_pointer = match workspace.document(&pointer) {
        Some(old) => Change::Edit { path: pointer, old: old.text.clone(), new },
        None => Change::Create { path: pointer, text: new },
    };
    Ok(plan.with_changes(vec![Change::Create { path, text }, update_pointer]))
}

/// Renders the Context section from git, the open beads issues and the OpenSpec changes.
fn render_context(ctx: &ActionContext) -> Result<String> {
    let (session, repo) = (SessionChanges::since(ctx.workspace, None)?, &ctx.workspace.repo);
    let block = |lines: Vec<String>| (!lines.is_empty()).then(|| fenced_lines(lines));
    let clean = repo.is_in_git.then(|| fenced_lines(["nothing uncommitted".to_owned()]));
    let changes = openspec::read_changes(&repo.root);
    let parts = [
        ("git_status", session.status_block().or(clean)),
        ("open_issues", block(ctx.beads().issues.iter().map(ToString::to_string).collect())),
        ("recent_commits", session.log_block()),
        ("openspec_changes", block(changes.iter().map(ToString::to_string).collect())),
    ];
    let parts = parts.map(|(name, block)| Some(format!("### {name}\n\n{}", block?)));
    Ok(join_paragraphs(parts).unwrap_or(NONE.to_owned()))
}
