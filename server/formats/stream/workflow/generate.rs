//! Writes a new stream.

use itertools::{Itertools, chain};

use super::{
    StreamEditor,
    render::{last_run_rows, new_file_rows, render_steps, render_table},
};
use crate::{
    actions::{
        ActionContext, PlanError,
        file_names::{Numbering, branch_slug, unique_path},
        prose::{Prose, accumulate, carry_over, join_paragraphs, remaining_steps, sanitize_body},
        relink::missing_definitions,
        session_changes::SessionChanges,
    },
    formats::stream::template::{COMMANDS, FILES, STEPS, TEMPLATE},
    model::{Handoff, Role, SectionSpec},
    text::{
        markup::{one_line, yaml_string},
        path::RepoPath,
    },
};

/// Creates a stream and its row in the index. `earlier` is the stream that it supersedes.
pub fn create_stream(
    editor: &mut StreamEditor,
    ctx: &ActionContext,
    earlier: Option<&Handoff>,
    note: Option<&str>,
) -> Result<RepoPath, PlanError> {
    let mut prose = Prose::parse(ctx, &TEMPLATE, &["title"])?.with_session(ctx, earlier)?;
    if let Some(earlier) = earlier {
        prose.inherit_custom_sections(earlier);
    }
    let (title, session) =
        (prose.title(ctx), SessionChanges::since(ctx.workspace, None)?.with_edits(ctx));
    let render_section = |spec: &SectionSpec| {
        let given = prose.body(spec);
        let inherited = || Some(sanitize_body(&carry_over(earlier?, spec.role)?));
        let body = match (spec.role, spec.title.as_str()) {
            (_, FILES) => {
                let rows = new_file_rows(&session, &given.unwrap_or_default());
                Some(render_table(FILES, &prose, rows))
            }
            (_, COMMANDS) => Some(render_table(COMMANDS, &prose, last_run_rows(&prose, ""))),
            (_, "History") => return join_paragraphs([given, session.log_block()]),
            (_, STEPS) => match prose.value(STEPS) {
                Some(steps) => Some(render_steps(steps, 1)),
                None => earlier.and_then(|earlier| remaining_steps(earlier, 1)),
            },
            (Role::Goal, _) => given.or(title.as_deref().map(sanitize_body)).or_else(inherited),
            (Role::Decisions | Role::Context | Role::FailedAttempts, _) => {
                accumulate(inherited(), given)
            }
            (Role::State, _) => {
                join_paragraphs([given.or_else(inherited), note.map(sanitize_body)])
            }
            _ => given,
        };
        let is_blank_draft = ctx.request.prose().is_none() && earlier.is_none();
        body.or_else(|| (spec.is_required() || is_blank_draft).then(|| spec.placeholder()))
    };
    let sections = prose.render_sections(&TEMPLATE, render_section);
    let definitions = earlier.map(|it| missing_definitions(&sections, it.main_document()));

    let yaml = |value: &str| format!(" {}", yaml_string(value));
    let (branch, head) = (ctx.workspace.repo.branch.as_ref(), session.head.as_ref());
    let header = format!(
        include_str!("stream.txt"),
        time = ctx.timestamp(),
        source = earlier.map(|it| yaml(it.path().as_str())).unwrap_or_default(),
        note = title.as_deref().map(yaml).unwrap_or_default(),
        date = ctx.now.strftime("%Y-%m-%d %H:%M"),
        branch = branch.map(|it| format!("\n**Branch**: {}", one_line(it))).unwrap_or_default(),
        commit = head.map(|it| format!("\n**Commit**: {}", it.short_id())).unwrap_or_default(),
    );

    let time = ctx.now.strftime("%Y-%m-%d-%H-%M").to_string();
    let stem = chain([time], branch_slug(&ctx.workspace.repo)).join("-");
    let path = unique_path(ctx.workspace, &editor.folder(), &stem, "md", Numbering::PerFolder);
    editor.write(&path, header + &definitions.unwrap_or_default() + &sections)?;
    editor.ensure_row(&path)?;
    Ok(path)
}
