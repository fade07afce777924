//! Removes credentials and home paths from a session, before any other code can see them.

use std::path::Path;

use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::{
    EventKind, Session,
    paths::{self, PathRewriter},
};
use crate::{
    repo::Repo,
    text::secret::{self, MAX_KNOWN_VALUES, REDACTED},
};

/// Redacts the session's texts, and makes their paths relative to the repository.
pub fn make_private(session: &mut Session, root: &Path) {
    let _span = tracing::info_span!("make_private").entered();
    let rewriter = PathRewriter::new(find_base(session, root).as_deref());
    let pasted = session
        .messages()
        .flat_map(|it| secret::find_pasted(&it.text, it.context.as_deref().unwrap_or("")));
    let pasted = pasted.map(str::to_owned).unique().collect_vec();
    let mut texts = chain!(
        &mut session.title,
        &mut session.approved_plan,
        session.plan.iter_mut().map(|it| &mut it.text)
    )
    .collect_vec();
    let mut paths = Vec::new();
    for event in &mut session.events {
        match &mut event.kind {
            EventKind::Message(it) => texts.extend(chain([&mut it.text], &mut it.context)),
            EventKind::Edit(path) => paths.push(path),
            EventKind::Command(run) => {
                texts.extend(chain([&mut run.command], &mut run.failure_lines));
                paths.extend(&mut run.written_files);
            }
            EventKind::Compaction | EventKind::Delegation | EventKind::Gap => {}
        }
    }
    paths.iter_mut().for_each(|path| **path = paths::normalize(path));
    texts.extend(paths);
    redact_all(&mut texts, &pasted);
    texts.par_iter_mut().for_each(|text| rewriter.rewrite(text));
}

/// Returns the folder to which paths become relative. It is `root` if the session worked there.
fn find_base(session: &Session, root: &Path) -> Option<String> {
    let is_in_root = |path: &str| Path::new(path).starts_with(root);
    let root_text = || root.to_string_lossy().into_owned();
    let Some(folder) = &session.folder else {
        return session.edited_files().any(is_in_root).then(root_text);
    };
    if root.join(".git").exists() && session.edited_files().any(is_in_root) && !is_in_root(folder) {
        return Some(root_text());
    }
    // A folder on another machine is taken to be the root of its repository.
    let is_local = Path::new(folder).is_dir() || is_in_root(folder);
    let found = Repo::find_root(Path::new(folder)).filter(|_| is_local);
    Some(found.map_or_else(|| folder.clone(), |found| found.to_string_lossy().into_owned()))
}

/// A credential that one text labels is also redacted where another text repeats it.
fn redact_all(texts: &mut [&mut String], pasted: &[String]) {
    let find = |text: &&mut String| {
        secret::find(text).into_iter().map(|it| text[it.span].to_owned()).collect_vec()
    };
    let found: Vec<_> = texts.par_iter().map(find).collect();
    let known = chain(found.iter().flatten(), pasted).map(String::as_str).unique();
    let known = known.take(MAX_KNOWN_VALUES * 10).collect_vec();
    let Ok(copies) = aho_corasick::AhoCorasick::new(&known) else { return };
    texts.par_iter_mut().zip(&found).for_each(|(text, own)| {
        if !own.is_empty() || copies.is_match(&**text) {
            let redacted = secret::redact_unless(text, &known, |_| false).into_owned();
            // A pasted password can be a plain word, whose copies the scanner does not replace.
            **text = pasted.iter().fold(redacted, |text, value| text.replace(value, REDACTED));
        }
    });
}
