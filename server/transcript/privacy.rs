//! Removes credentials and home paths from a session, before any other code can see them.

use std::{borrow::Cow, env, path::Path, sync::LazyLock};

use itertools::{Itertools, chain};
use rayon::prelude::*;
use regex::{Captures, Regex};

use super::{EventKind, Session};
use crate::{
    repo::Repo,
    text::{
        path::RepoPath,
        regex,
        secret::{self, MAX_KNOWN_VALUES},
    },
};

/// Redacts the session's texts, and makes their paths relative to the repository.
pub fn make_private(session: &mut Session, root: &Path) {
    let _span = tracing::info_span!("make_private").entered();
    let base = find_base(session, root);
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
            EventKind::Compaction | EventKind::Gap => {}
        }
    }
    paths.iter_mut().for_each(|path| **path = normalize_path(path));
    texts.extend(paths);
    redact_all(&mut texts);
    let base = base.and_then(|base| folder_pattern(&base));
    texts.par_iter_mut().for_each(|text| {
        let relative = base.as_ref().map_or(Cow::Borrowed(&text[..]), |it| strip_base(text, it));
        **text = hide_home(&relative).into_owned();
    });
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

/// Uses `/` between the names of a path, and resolves `.` and `..`.
fn normalize_path(path: &str) -> String {
    let start = if path.starts_with(['/', '\\']) { "/" } else { "" };
    RepoPath::default().join(path).map_or_else(|| path.to_owned(), |path| format!("{start}{path}"))
}

/// A credential that one text labels is also redacted where another text repeats it.
fn redact_all(texts: &mut [&mut String]) {
    let find = |text: &&mut String| {
        secret::find(text).into_iter().map(|it| text[it.span].to_owned()).collect_vec()
    };
    let found: Vec<_> = texts.par_iter().map(find).collect();
    let known = found.iter().flatten().map(String::as_str).unique();
    let known = known.take(MAX_KNOWN_VALUES * 10).collect_vec();
    let Ok(copies) = aho_corasick::AhoCorasick::new(&known) else { return };
    texts.par_iter_mut().zip(&found).for_each(|(text, own)| {
        if !own.is_empty() || copies.is_match(&**text) {
            **text = secret::redact_unless(text, &known, |_| false).into_owned();
        }
    });
}

/// Returns a pattern for `folder` and the separator after it, with either kind of slash.
fn folder_pattern(folder: &str) -> Option<Regex> {
    let names = folder.trim_end_matches(['/', '\\']).split(['/', '\\']);
    let is_windows = regex!(r"^[A-Za-z]:").is_match(folder);
    let path = names.map(|name| regex::escape(name).replace(' ', r"\\? ")).join(r"(?:/|\\{1,2})");
    let flags = if is_windows { "(?i)" } else { "" };
    (!path.is_empty())
        .then(|| Regex::new(&format!(r"{flags}(?:file://)?{path}[/\\]{{0,2}}")).ok())?
}

/// Replaces the matches of a `folder_pattern` that are whole paths. `replace` is told whether a
/// separator follows the folder, and whether a name follows that.
fn replace_folder<'a>(
    text: &'a str,
    folder: &Regex,
    replace: impl Fn(&str, bool) -> String,
) -> Cow<'a, str> {
    let is_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    folder.replace_all(text, |found: &Captures| {
        let (span, path) = (found.get_match().range(), &found[0]);
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let separator = &path[path.trim_end_matches(['/', '\\']).len()..];
        let has_more = after.trim_start_matches('.').starts_with(is_name);
        // An option such as `-I` can be joined to its path.
        let is_inside_path = before.ends_with(|c| is_name(c) || c == '~')
            && !regex!(r"(?:\s-[A-Za-z]|\\[nt])$")
                .is_match(&before[before.floor_char_boundary(before.len().saturating_sub(3))..]);
        if is_inside_path || separator.is_empty() && has_more {
            path.to_owned()
        } else {
            replace(separator, has_more || after.starts_with(['*', '$', '.', '{', '[', '(', '@']))
        }
    })
}

fn strip_base<'a>(text: &'a str, base: &Regex) -> Cow<'a, str> {
    replace_folder(text, base, |separator, has_more| match separator {
        "" => ".".to_owned(),
        _ if has_more => String::new(),
        _ => format!(".{separator}"),
    })
}

/// Replaces this user's home folder, and the usual home folders of any system, with `~`.
pub fn hide_home(text: &str) -> Cow<'_, str> {
    static OWN: LazyLock<Option<Regex>> =
        LazyLock::new(|| folder_pattern(&env::home_dir()?.to_string_lossy()));
    let usual = regex!(
        r#"(?x)(?: (?:/var|/mnt/[a-z]|/cygdrive/[a-z]|/[a-z]|/System/Volumes/Data)?/(?:Users|home)/[^\s/\\'"`:;,()<>|*$\[\]{}]+
               | (?-u:\b)[A-Za-z]:(?:/|\\{1,2})[Uu]sers(?:/|\\{1,2})(?:[^\s/\\'"`:]+\ [^\s/\\'"`:]+[/\\]|[^\s/\\'"`:;,()<>|]+)
               | /root/ )"#
    );
    let tilde = |separator: &str, _| format!("~{separator}");
    let mut text = Cow::Borrowed(text);
    for home in OWN.iter().chain([usual]) {
        if let Cow::Owned(replaced) = replace_folder(&text, home, tilde) {
            text = replaced.into();
        }
    }
    // Claude Code names its own folders after the project's path, with hyphens for slashes.
    match regex!(r"([/\\])(?:[A-Z])?-+(?:Users|home)-[A-Za-z0-9]+").replace_all(&text, "$1-home") {
        Cow::Owned(replaced) => replaced.into(),
        Cow::Borrowed(_) => text,
    }
}
