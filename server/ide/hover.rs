//! What the editor shows under the pointer.

use super::{
    Pointed,
    markup::{code, code_block, escaped},
    pointed,
    preview::preview,
};
use crate::{
    app,
    evidence::{Unknown, Verdict},
    model::{Mention, Target},
    repo::Removal,
    rules::staleness,
    text::{
        Span,
        path::RepoPath,
        phrase::{counted, listed},
    },
    workspace::{Destination, Entry, Workspace},
};

const FILES_SHOWN: usize = 3;

/// The span that it is about, and Markdown.
pub fn hover(workspace: &Workspace, path: &RepoPath, offset: usize) -> Option<(Span, String)> {
    match pointed(workspace, path, offset)? {
        Pointed::Link(place, Destination::Handoff(other)) => {
            Some((place.span.clone(), preview(other)))
        }
        Pointed::Link(place, Destination::File(file)) => {
            Some((place.span.clone(), code(file.as_str())))
        }
        Pointed::Link(_, Destination::Missing) => None,
        Pointed::Mention(handoff, mention) => {
            Some((mention.place.span.clone(), about(handoff, mention)?))
        }
    }
}

fn about(handoff: Entry, mention: &Mention) -> Option<String> {
    let (workspace, target) = (handoff.workspace, &mention.target);
    match app::gather(workspace, &[handoff]).verdict(&handoff, mention) {
        Verdict::Present | Verdict::LineMoved { .. } => whereabouts(workspace, target),
        Verdict::Stale(gone) => Some(removed(workspace, target, &gone.removal)),
        Verdict::Gone(removal) | Verdict::NeverThere(Unknown { removal: Some(removal), .. }) => {
            Some(removed(workspace, target, removal))
        }
        Verdict::NeverThere(unknown) => {
            let near = unknown
                .near_match
                .as_ref()
                .map_or(String::new(), |near| format!(" Did you mean {}?", code(near)));
            Some(format!("{} is not in the repository.{near}", code(target.text())))
        }
        Verdict::Undecidable => None,
    }
}

fn some_of<'a>(files: impl ExactSizeIterator<Item = &'a RepoPath>) -> String {
    let more = (files.len() > FILES_SHOWN).then(|| counted(files.len() - FILES_SHOWN, "more file"));
    listed(files.take(FILES_SHOWN).map(|file| code(file.as_str())).chain(more), "and")
}

fn whereabouts(workspace: &Workspace, target: &Target) -> Option<String> {
    let work_tree = &workspace.repo.work_tree;
    let files: Vec<_> = match target {
        Target::Name(name) => match &work_tree.occurrences(name).ok()?[..] {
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
