//! Plans the next plain handoff, in the shape of the last one.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::{
    header::Header,
    layout::Layout,
    place,
    sections::{SectionWriter, Target},
    slots,
};
use crate::{
    actions::{
        ActionContext, Plan, PlanError, PlanResult, Question, archive::Archive, briefing, fail,
        file_names::branch_slug, prose::Prose, require_resolved, session_changes::SessionChanges,
    },
    edit::{Change, apply},
    formats::plain::{NAME, Plain},
    model::{Document, Handoff, Reader, Role, Step},
    parse::{log_entries::find_main_series, roles::title_key, sections::CLOSING_PROMPT},
    rules::insert,
    text::{
        Span,
        markup::one_line,
        path::RepoPath,
        phrase::{join_truncated, pluralize, truncate},
        regex,
    },
    workspace::{Entry, original_path},
};
/// The model for a repository that has no plain handoff yet.
const FIRST_MODEL: &str = include_str!("first.txt");

/// Writes the handoff after `model`, which either continues its work or only takes its shape.
pub fn run(ctx: &ActionContext, model: Option<Entry>, is_continuation: bool) -> PlanResult {
    let (workspace, repo) = (ctx.workspace, &ctx.workspace.repo);
    let first =
        Plain.read(vec![Arc::new(Document::new(RepoPath::new("HANDOFF.md"), FIRST_MODEL.into()))]);
    let given_title = ctx.title().or_else(|| ctx.request.prose()?["title"].as_str()).map(one_line);
    let path = place::next_path(
        ctx,
        model,
        given_title.as_deref().filter(|it| !it.is_empty()),
        is_continuation,
    )?;
    let existing = workspace.entry_for(&path).filter(|it| it.format == NAME);
    if existing.is_none() && repo.work_tree.exists(&path) {
        fail!("{path} exists, but is not a plain handoff; move it, or choose another --format");
    }
    let model = existing.or(model);
    let old = model.map_or(&first, Entry::handoff);
    ctx.require_handoff_saved(old)?;
    require_resolved(old)?;
    if repo.work_tree.is_hidden_from_git(old.path())
        && model.is_some()
        && !repo.work_tree.is_hidden_from_git(&path)
    {
        let text =
            format!("Git ignores {}, but would not ignore {path}. Write it anyway?", old.path());
        let question =
            Question::new("not-ignored", text).with_option("write", "Yes, it may be committed");
        if ctx.ask(question.with_option("stop", "No, I will add it to .gitignore first"))? == "stop"
        {
            return Ok(Plan::declined(old.path(), "Nothing was changed."));
        }
    }
    let is_series = existing.is_none()
        && model.is_some_and(|it| original_path(it.path()).as_ref() != Some(&path));
    let target = if is_series { Target::NextFile } else { Target::SameFile };
    let text = render(ctx, (model, old), &path, target, is_continuation)?;
    let mut plan = Plan { source: model.map(|it| it.path().clone()), ..Plan::new(&path, "") };
    let length = pluralize(text.lines().count(), "line");
    let Some(existing) = existing else {
        plan.report = format!("Wrote {path} ({length})");
        return Ok(plan.with_changes(vec![Change::Create { path, text }]));
    };
    let old = existing.main_document().text.clone();
    let is_log = find_main_series(existing.main_document()).is_some();
    plan.report = if is_log {
        format!("Added an entry to {path}")
    } else {
        format!("Rewrote {path} ({length})")
    };
    if let Some(copy) = keep_lost_text(ctx, existing, &text, &mut plan)? {
        plan.report +=
            &format!("\nGit does not have all of its earlier text, so that is kept as {copy}");
    }
    plan.changes.push(Change::Edit { path, old, new: text });
    Ok(Plan { is_rewrite: true, ..plan })
}

fn render(
    ctx: &ActionContext,
    (model, old): (Option<Entry>, &Handoff),
    path: &RepoPath,
    target: Target,
    is_continuation: bool,
) -> Result<String, PlanError> {
    let document = old.main_document();
    let series = find_main_series(document);
    let entries = series.iter().flat_map(|series| series.entries.clone()).collect_vec();
    let newest = series
        .as_ref()
        .and_then(|it| if it.is_newest_last { entries.last() } else { entries.first() });
    let mut slots = newest.map_or(Vec::new(), |it| slots::find(old, &(it.start + 1..it.end), &[]));
    let inner = slots.len();
    slots.extend(slots::find(old, &(0..document.text.len()), &entries));
    let template = slots::to_template(old, slots.iter());
    let earlier = model.filter(|_| is_continuation);
    let mut prose = Prose::parse(ctx, &template, &["title", "next_action"])?
        .with_session(ctx, earlier.map(Entry::handoff))?;
    let title = prose.title(ctx).or(prose.notes.title.clone().filter(|_| !is_continuation));
    let mut plans = template.sections.iter().filter(|it| it.role == Role::NextSteps);
    let keeps_steps = plans.all(|it| prose.value(&it.title).is_none());
    prose.put_next_action_first(&template);
    // Without a heading for it, the title would be lost.
    let has_place = series.is_some()
        || old.title.as_ref().is_some_and(|it| old.text(&it.location).starts_with('#'));
    let needs_goal = !is_continuation && slots.iter().any(|it| it.role == Role::Goal);
    if let Some(title) = title.as_ref().filter(|_| !has_place || needs_goal && series.is_none()) {
        prose.set_goal_from_title(&template, title, !has_place);
    }
    let session = SessionChanges::for_new_handoff(ctx, earlier)?;
    let steps = earlier.map(briefing::weigh_steps).unwrap_or_default();
    let parent =
        earlier.filter(|it| it.path() != path).map(|it| it.path().relative_to(&path.parent()));
    let is_copy = target == Target::NextFile;
    let before = model.and_then(|it| it.earlier_in_series().first().copied());
    let layout = Layout {
        header: Header {
            ctx,
            model: old,
            title: title.as_deref(),
            head: session.head.as_deref(),
            is_continuation,
            is_copy,
            parent: parent.clone(),
        },
        sections: SectionWriter {
            model: old,
            template: &template,
            prose: &prose,
            session: &session,
            steps: &steps,
            is_continuation,
            keeps_steps,
            is_model_finished: model.is_some_and(|it| it.is_archived() || it.is_finished()),
        },
        earlier_titles: before.map(|it| it.all_sections().map(|it| title_key(&it.title)).collect()),
    };
    let text = match series.as_ref().zip(newest) {
        Some((series, newest)) if path == old.path() => {
            return Ok(layout.render_log(series, newest, &slots, inner));
        }
        Some((series, newest)) => layout.start_log(series, newest, &slots, inner),
        None => layout.render_file(&slots, target),
    };
    if model.is_some_and(|it| !it.is_finished() && (is_continuation || it.path() == path)) {
        note_dropped_steps(ctx, old, &text, is_continuation);
    }
    Ok(add_missing_links(ctx, old, path, document.convert_newlines(&text), parent))
}

fn note_dropped_steps(ctx: &ActionContext, old: &Handoff, new: &str, is_continuation: bool) {
    let is_kept = |step: &&Step| {
        new.contains(step.item.text.lines().next().unwrap_or_default()) || new.contains(&step.title)
    };
    let dropped = old.open_steps().filter(|step| !is_kept(step)).collect_vec();
    if dropped.is_empty() {
        return;
    }
    let titles =
        join_truncated(dropped.iter().map(|step| format!("\"{}\"", truncate(&step.title, 60))), 3);
    let remedy = if is_continuation { "" } else { "; `handoff advance` would keep them" };
    ctx.note(format!(
        "left out {} of the last handoff: {titles}{remedy}",
        pluralize(dropped.len(), "open step")
    ));
}

/// Adds the fields without which the new file would not take the right handoff's place: its branch
/// if it is one branch's own, and its parent if that has another branch or subject. humanlayer's template
/// also has the commit.
fn add_missing_links(
    ctx: &ActionContext,
    old: &Handoff,
    path: &RepoPath,
    mut text: String,
    parent: Option<String>,
) -> String {
    let repo = &ctx.workspace.repo;
    let is_branch_file = branch_slug(repo).is_some_and(|slug| path.file_stem().ends_with(&slug));
    let is_parallel = is_branch_file || path != old.path() && !repo.other_worktrees().is_empty();
    let branch = repo.feature_branch().filter(|_| old.branch.is_none() && is_parallel);
    let has_moved = branch.is_some() || old.branch.is_some() && old.branch != repo.branch;
    let is_renamed =
        ctx.title().is_some() || ctx.request.prose().is_some_and(|it| it["title"].is_string());
    let parent = parent.filter(|_| (has_moved || is_renamed) && old.parent.is_none());
    let needs_commit = place::is_humanlayer(path) && old.field("git commit").is_none();
    let commit = repo.history.as_ref().filter(|_| needs_commit).map(|it| it.head.to_string());
    let fields =
        [("Git commit", commit.as_deref()), ("Branch", branch), ("Parent", parent.as_deref())];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        let new = Plain.read(vec![Arc::new(Plain.parse_document(path.clone(), text.clone()))]);
        text = apply(&text, [&insert::add_header_line(&new, name, value)]);
    }
    text
}

/// Adds to `plan` a copy of the old file, if `new` drops a line that git does not have.
fn keep_lost_text(
    ctx: &ActionContext,
    existing: Entry,
    new: &str,
    plan: &mut Plan,
) -> Result<Option<RepoPath>> {
    let (document, repo) = (existing.main_document(), &ctx.workspace.repo);
    let committed = repo.committed_text(&document.path);
    let is_field = |line: &Span| {
        let name = existing
            .fields
            .iter()
            .find(|it| line.contains(&it.location.span.start))
            .map(|it| it.name.as_str());
        name.is_some_and(|name| {
            regex!(r"^(?:date|(?:last )?updated|(?:git )?(?:branch|commit)|work finished)$")
                .is_match(name)
        })
    };
    let lines = document.lines.spans_in(0..document.text.len()).filter(|line| !is_field(line));
    let mut words = lines
        .map(|line| document.slice(&line).trim())
        .filter(|line| !line.starts_with(CLOSING_PROMPT));
    if words.all(|line| new.contains(line) || committed.contains(line)) {
        return Ok(None);
    }
    let mut archive = Archive::new(ctx);
    let copy = archive.reserve_path(existing, &document.path)?;
    plan.changes.extend(archive.preparations);
    plan.changes.push(Change::Create { path: copy.clone(), text: document.text.clone() });
    plan.verbatim_copy = Some(copy.clone());
    Ok(Some(copy))
}
