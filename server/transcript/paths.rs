//! Rewrites the absolute paths in a text. The paths may come from another system.

use std::{borrow::Cow, env, sync::LazyLock};

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::text::{path::RepoPath, regex};

/// Makes the paths in one session's texts relative to its repository, and hides home folders.
pub struct PathRewriter {
    base: Option<Regex>,
    /// Matches the home folder of the session's user in any spelling, even inside another path.
    own_home: Option<Regex>,
}

impl PathRewriter {
    pub fn new(base: Option<&str>) -> Self {
        let user = base.and_then(|it| regex!(r"[/\\](?:Users|home)[/\\]([^/\\]+)").captures(it));
        let own_home = user.and_then(|user| {
            let name = regex::escape(&user[1]);
            Regex::new(&format!(r"(?:/|\\{{1,2}})(?:Users|home)(?:/|\\{{1,2}}){name}([/\\\s]|$)"))
                .ok()
        });
        Self { base: base.and_then(folder_pattern), own_home }
    }

    pub fn rewrite(&self, text: &mut String) {
        if !text.contains(['/', '\\']) {
            return;
        }
        let relative =
            self.base.as_ref().map_or(Cow::Borrowed(&text[..]), |it| strip_base(text, it));
        let hidden = hide_home(&relative);
        *text = match &self.own_home {
            Some(home) => home.replace_all(&hidden, "/~$1").into_owned(),
            None => hidden.into_owned(),
        };
    }
}

/// Uses `/` between the names of a path, and resolves `.` and `..`.
pub fn normalize(path: &str) -> String {
    let start = if path.starts_with(['/', '\\']) { "/" } else { "" };
    RepoPath::default().join(path).map_or_else(|| path.to_owned(), |path| format!("{start}{path}"))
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

/// Returns whether a path that follows `before` starts there, and is not the route of a request or
/// the end of a longer path. An option such as `-I` can be joined to its path.
fn starts_path(before: &str) -> bool {
    let end = &before[before.floor_char_boundary(before.len().saturating_sub(10))..];
    let is_joined = end.ends_with(|c: char| c.is_ascii_alphanumeric() || "-_~".contains(c));
    if is_joined {
        regex!(r"(?-u)(?:(?:^|\s)-[A-Za-z]|\\[nt]|%3[Aa])$").is_match(end)
    } else {
        !["GET ", "POST ", "PUT ", "PATCH ", "DELETE ", "route "].iter().any(|it| end.ends_with(it))
    }
}

/// Replaces the matches of a `folder_pattern` that are whole paths. `replace` is given the separator
/// after the folder, and is told whether a name follows that.
fn replace_folder<'a>(
    text: &'a str,
    folder: &Regex,
    replace: impl Fn(&str, bool) -> String,
) -> Cow<'a, str> {
    folder.replace_all(text, |found: &Captures| {
        let (span, path) = (found.get_match().range(), &found[0]);
        let after = &text[span.end..];
        let separator = &path[path.trim_end_matches(['/', '\\']).len()..];
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        // In an import such as `@/home/Nav.vue`, the name is that of a file and not of a user.
        let is_file = [".vue", ".svelte", ".ts", ".tsx", ".js", ".jsx", ".html"]
            .iter()
            .any(|it| path.ends_with(it));
        if is_file && text[..span.start].ends_with('@')
            || !starts_path(&text[..span.start])
            || separator.is_empty() && after.trim_start_matches('.').starts_with(is_name)
        {
            return path.to_owned();
        }
        replace(
            separator,
            after.starts_with(|c: char| c.is_alphanumeric() || "-_*$.{[(@".contains(c)),
        )
    })
}

fn strip_base<'a>(text: &'a str, base: &Regex) -> Cow<'a, str> {
    replace_folder(text, base, |separator, has_name| match separator {
        "" => ".".to_owned(),
        _ if has_name => String::new(),
        _ => format!(".{separator}"),
    })
}

/// Replaces this user's home folder, and the usual home folders of any system, with `~`.
pub fn hide_home(text: &str) -> Cow<'_, str> {
    static OWN: LazyLock<Option<Regex>> =
        LazyLock::new(|| folder_pattern(&env::home_dir()?.to_string_lossy()));
    let usual = regex!(
        r#"(?x)(?:/var|/usr|/export|/private|/data|/mnt/[a-z]|/cygdrive/[a-z]|/[a-z]|/System/Volumes/Data)?/(?:Users|home)/
              [^\s/\\'"`:;,()<>|*$\[\]{}0-9][^\s/\\'"`:;,()<>|*$\[\]{}]*
          | (?:(?-u:\b)[A-Za-z]:(?:/|\\{1,2})[Uu]sers|\\\\wsl[$.a-z]*\\[A-Za-z0-9.-]+\\home)(?:/|\\{1,2})
              (?:[^\s/\\'"`:]+\ [^\s/\\'"`:]+[/\\]|[^\s/\\'"`:;,()<>|]+)
          | /root/"#
    );
    let mut text = Cow::Borrowed(text);
    for home in OWN.iter().chain([usual]) {
        if let Cow::Owned(replaced) =
            replace_folder(&text, home, |separator, _| format!("~{separator}"))
        {
            text = replaced.into();
        }
    }
    // Claude Code names its own folders after the project's path, with hyphens for slashes.
    match regex!(r"([/\\])(?:[A-Z])?-+(?:Users|home)-[A-Za-z0-9]+").replace_all(&text, "$1-home") {
        Cow::Owned(replaced) => replaced.into(),
        Cow::Borrowed(_) => text,
    }
}
