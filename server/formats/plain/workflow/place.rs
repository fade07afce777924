//! Decides where the next plain handoff goes, from where the last one is.

use std::iter;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::stamp;
use crate::{
    actions::{
        ActionContext,
        file_names::{Numbering, branch_variant, slugify, unique_path},
    },
    parse::{log_entries::find_main_series, lookalikes},
    text::{Span, date::find_date_span, path::RepoPath, regex},
    workspace::{Entry, original_path, series_folder},
};
const DEFAULT_PATH: &str = "HANDOFF.md";

/// Returns the path of the next handoff after `model`. It is the model's own path, unless each
/// session or each subject has a file of its own.
pub fn next_path(
    ctx: &ActionContext,
    model: Option<Entry>,
    title: Option<&str>,
    is_continuation: bool,
) -> Result<RepoPath> {
    let mut path = model.map_or(RepoPath::new(DEFAULT_PATH), unarchived_path);
    let branch = model.and_then(|it| slugify(it.branch.as_ref()?, usize::MAX));
    let base = branch.as_ref().and_then(|slug| path.file_stem().strip_suffix(&format!("-{slug}")));
    let is_log =
        model.is_some_and(|it| !it.is_archived() && find_main_series(it.main_document()).is_some());
    match base.filter(|base| {
        stamp::find_stamp(base).is_none() && stamp::find_subjects(base, []).is_empty()
    }) {
        // The model is one branch's own copy of a file that has a fixed name.
        Some(_) if is_continuation => return Ok(path),
        Some(base) => path = path.parent().child(&format!("{base}.{}", extension(&path))),
        None if is_log => {}
        None => {
            if let Some(next) = next_in_series(ctx, &path, title, is_continuation) {
                return Ok(next);
            }
        }
    }
    Ok(branch_variant(ctx.workspace, &path, !is_continuation)?.unwrap_or(path))
}

pub fn is_humanlayer(path: &RepoPath) -> bool {
    path.match_end("thoughts/shared/handoffs").is_some()
}

fn extension(path: &RepoPath) -> &str {
    path.file_name().rsplit('.').next().unwrap_or_default()
}

fn unarchived_path(model: Entry) -> RepoPath {
    let path = model.path();
    let is_archive =
        |name: &&str| name.trim_start_matches(['.', '_']).to_lowercase().starts_with("archive");
    original_path(path).unwrap_or_else(|| match model.is_archived() {
        true => RepoPath::new(
            &path.folder_names().filter(|it| !is_archive(it)).chain([path.file_name()]).join("/"),
        ),
        false => path.clone(),
    })
}

/// Returns `None` if the handoff has one fixed name.
fn next_in_series(
    ctx: &ActionContext,
    path: &RepoPath,
    title: Option<&str>,
    is_continuation: bool,
) -> Option<RepoPath> {
    let (mut folder, old) = (path.parent(), path.file_stem());
    let unique = |folder: &RepoPath, stem: &str| {
        Some(unique_path(ctx.workspace, folder, stem, extension(path), Numbering::PerFolder))
    };
    if series_folder(path) != folder {
        return unique(&next_session_folder(ctx, &folder), old);
    }
    let is_in_handoffs = path.folder_names().any(|name| name.to_lowercase().contains("hando"));
    let has_subject = !stamp::find_subjects(old, []).is_empty()
        && (is_in_handoffs && !lookalikes::is_folder_doc(path)
            || regex!(r"(?i)^hand-?o").is_match(old));
    let is_dated = stamp::find_stamp(old).is_some();
    if !is_dated && find_number(old).is_none() && (is_continuation || !has_subject) {
        return None;
    }
    let mut stem = stamp::restamp(
        &regex!(r"_[2-9]$").replace(old, if is_dated { "" } else { "$0" }),
        &ctx.now,
    );
    if let Some(number) = find_number(&stem) {
        stem = stamp::increment(&stem, number);
    }
    let ticket_pattern = regex!(r"[A-Z]{2,10}-[0-9]+");
    let old_ticket = ticket_pattern.find(&stem).map(|it| it.range()).filter(|it| {
        stamp::find_stamp(&stem).is_none_or(|(date, _)| !it.contains(&date.start))
            && find_number(&stem).is_none_or(|number| !it.contains(&number.start))
    });
    if is_continuation && title.is_none() {
        return unique(&folder, &stem);
    }
    let branch = ctx.workspace.repo.feature_branch();
    let ticket =
        chain(title, branch).find_map(|text| ticket_pattern.find(text)).map(|it| it.as_str());
    // humanlayer keeps a folder for each ticket, and one called `general` for other work.
    let has_ticket_folders = is_humanlayer(path) && folder.file_name() != "handoffs";
    let words = title.or(branch).map(|text| ticket_pattern.replace(text, ""));
    let mut slug = words.and_then(|it| slugify(&it, 5)).unwrap_or("session".to_owned());
    if has_ticket_folders && !is_continuation {
        folder = folder.parent().child(ticket.unwrap_or("general"));
        slug = ticket.map_or(slug.clone(), |ticket| format!("{ticket}_{slug}"));
    }
    let fixed = chain(find_number(&stem), old_ticket.filter(|_| is_continuation));
    let subjects = stamp::find_subjects(&stem, fixed);
    unique(&folder, &stamp::replace_subjects(&stem, &subjects, Some(&slug)))
}

/// Finds the number that counts the sessions, as in `session-12` or `003-login`.
fn find_number(stem: &str) -> Option<Span> {
    let leading = regex!(r"^([0-9]{1,4})(?:$|[-_ ])").captures(stem).and_then(|it| it.get(1));
    let leading = leading
        .map(|it| it.range())
        .filter(|_| find_date_span(stem).is_none_or(|date| date.start > 0));
    stamp::find_counter(stem).or(leading)
}

/// Returns a folder that is not in use yet, with the next number or the present date.
fn next_session_folder(ctx: &ActionContext, folder: &RepoPath) -> RepoPath {
    let repo = &ctx.workspace.repo;
    let Some(number) = find_number(folder.file_name()) else {
        return folder.parent().child(&stamp::restamp(folder.file_name(), &ctx.now));
    };
    let next = |name: &String| Some(stamp::increment(name, find_number(name)?));
    let names = iter::successors(Some(stamp::increment(folder.file_name(), number)), next);
    let mut folders = names.map(|name| folder.parent().child(&name));
    folders
        .find(|it| !repo.work_tree.exists(it) && !repo.exists_elsewhere(it))
        .unwrap_or(folder.clone())
}
