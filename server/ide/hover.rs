//! What the editor shows under the pointer.

use super::{
    pointing::{Pointed, pointed},
    preview::{opening, preview},
    whereabouts::occurrences,
};
use crate::{
    evidence::{self, Unknown, Verdict},
    model::{Mention, Target},
    repo::Removal,
    rules::staleness,
    text::{
        Span,
        markup::{code, code_block, escaped},
        path::RepoPath,
        phrase::{counted, listed},
    },
    workspace::{Destination, Entry, Workspace},
};

const FILES_SHOWN: usize = 3;

/// The span that it is about, and Markdown.
pub fn hover(workspace: &Workspace, path: &RepoPath, offset: usize) -> Option<(Span, String)> {
    match pointed(workspace, path, offset)? {
        Pointed::Link(place, Destination::Handoff(other)) => Some((place.span, preview(other))),
        Pointed::Link(place, Destination::File(file)) => {
            let unread = workspace.unread().iter().find(|unread| unread.path == file);
            let why = unread.map_or(String::new(), |unread| {
                format!(" could not be read: {}", escaped(&unread.reason))
            });
            let opening =
                opening(workspace, &file).map_or(String::new(), |text| format!("\n\n{text}"));
            Some((place.span, code(file.as_str()) + &why + &opening))
        }
        Pointed::Link(_, Destination::Missing) => None,
        Pointed::Anchor(_, place, anchor) => {
            Some((place.span, format!("{}: {}", code(&anchor.id.value), escaped(&anchor.title))))
        }
        Pointed::Mention(handoff, mention) => {
            Some((mention.place.span.clone(), about(handoff, mention)?))
        }
    }
}

fn about(handoff: Entry, mention: &Mention) -> Option<String> {
    let (workspace, target) = (handoff.workspace, &mention.target);
    if let Target::Name(name) = target
        && workspace.repo.work_tree.lacking(&[name]).is_ok_and(|it| it.is_empty())
    {
        return whereabouts(handoff, mention);
    }
    match evidence::gather(workspace, &[handoff]).verdict(&handoff, mention) {
        Verdict::Present | Verdict::LineMoved { .. } => whereabouts(handoff, mention),
        Verdict::Stale { gone, .. } => Some(removed(workspace, target, &gone.removal)),
        Verdict::Gone(removal) | Verdict::NeverThere(Unknown { removal: Some(removal), .. }) => {
            Some(removed(workspace, target, removal))
        }
        Verdict::NeverThere(_) => {
            let near = workspace
                .repo
                .work_tree
                .near_match(target)
                .map_or(String::new(), |near| format!(" Did you mean {}?", code(&near)));
            Some(format!("{} is not in the repository.{near}", code(target.text())))
        }
        Verdict::Undecidable => None,
    }
}

fn some_of<'a>(files: impl ExactSizeIterator<Item = &'a RepoPath>) -> String {
    let more = (files.len() > FILES_SHOWN).then(|| counted(files.len() - FILES_SHOWN, "more file"));
    listed(files.take(FILES_SHOWN).map(|file| code(file.as_str())).chain(more), "and")
}

fn whereabouts(handoff: Entry, mention: &Mention) -> Option<String> {
    let work_tree = &handoff.workspace.repo.work_tree;
    if let Some((line, file)) =
        mention.line.as_ref().zip(work_tree.only_file(mention.target.text()))
    {
        let text = work_tree.text(&file)?;
        return Some(match text.lines().nth(line.value.saturating_sub(1)) {
            Some(now) => format!(
                "{} is now\n\n{}",
                code(&format!("{file}:{}", line.value)),
                code_block(&file.extension(), now)
            ),
            None => format!(
                "{} has only {}.",
                code(file.as_str()),
                counted(text.lines().count(), "line")
            ),
        });
    }
    let files: Vec<_> = match &mention.target {
        Target::Name(name) => match &occurrences(work_tree, &handoff, mention)[..] {
            [] => work_tree.modules_called(name).collect(),
            [best, others @ ..] => {
                let (verb, place) = (
                    if best.defines { "defined in" } else { "in" },
                    format!("{}:{}", best.path, best.line),
                );
                let line = code_block(&best.path.extension(), &best.text);
                let also = if others.is_empty() {
                    String::new()
                } else {
                    format!("\n\nAlso in {}.", some_of(others.iter().map(|o| &o.path)))
                };
                return Some(format!("{} is {verb} {}\n\n{line}{also}", code(name), code(&place)));
            }
        },
        Target::Path(partial) => work_tree.files_at(partial).collect(),
    };
    (!files.is_empty()).then(|| format!("In the repository: {}", some_of(files.into_iter())))
}

fn removed(workspace: &Workspace, target: &Target, removal: &Removal) -> String {
    let from = if matches!(target, Target::Name(_)) {
        format!(" from {}", some_of(removal.files.iter()))
    } else {
        String::new()
    };
    let text = format!(
        "{} is gone: {} removed it{from}.",
        code(target.text()),
        escaped(&staleness::change(removal))
    );
    match workspace.repo.renamed(target, removal) {
        Ok(Some(renamed)) => format!("{text}\n\nIt is now {}.", code(&renamed.to)),
        _ => text,
    }
}
