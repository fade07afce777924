//! Finds when a handoff was last rewritten, ignoring minor edits.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Entry;
use crate::{
    model::Role,
    repo::{Revision, get_or_compute},
    text::{regex, secret},
};

/// An edit of at most this many lines, such as ticking a box, does not count as a rewrite.
const MAX_MINOR_EDIT_LINES: usize = 2;

#[derive(Clone)]
pub struct LastRewrite {
    /// The oldest revision with the current content, or `None` if that content is uncommitted.
    pub revision: Option<Revision>,
    /// Whether git has an earlier version with different content.
    pub has_earlier_version: bool,
}

impl Entry<'_> {
    pub fn last_rewrite(self) -> Result<LastRewrite> {
        get_or_compute(&self.workspace.rewrites, self.index, || self.find_last_rewrite())
    }

    fn find_last_rewrite(self) -> Result<LastRewrite> {
        let (repo, document) = (&self.workspace.repo, self.main_document());
        let mut rewrite = LastRewrite { revision: None, has_earlier_version: false };
        let Some(history) = &repo.history else { return Ok(rewrite) };
        for revision in repo.file_log(&document.path, &document.text)?.iter() {
            if !self.is_minor_edit_of(&history.revision_text(revision)?) {
                return Ok(LastRewrite { has_earlier_version: true, ..rewrite });
            }
            rewrite.revision = Some(revision.clone());
        }
        Ok(rewrite)
    }

    /// Returns whether the handoff differs from `old` only by a minor edit and automatic fixes.
    fn is_minor_edit_of(self, old: &str) -> bool {
        let document = self.main_document();
        if old == document.text {
            return true;
        }
        // In a short plain handoff, a whole session may change no more than two lines and the commit.
        if self.template.sections.is_empty()
            && self.field("commit").is_some()
            && self.commit.as_ref().is_some_and(|id| !old.contains(id.as_str()))
        {
            return false;
        }
        let mut old_lines: FxHashMap<String, usize> = FxHashMap::default();
        for line in secret::redact(old).lines() {
            *old_lines.entry(strip_code(line)).or_default() += 1;
        }
        let text = self.authored_text();
        let (mut total, mut added) = (0, 0);
        for line in secret::redact(&text).lines().filter(|line| !line.trim().is_empty()) {
            total += 1;
            match old_lines.get_mut(&strip_code(line)).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => added += usize::from(!is_boilerplate(line)),
            }
        }
        added <= MAX_MINOR_EDIT_LINES && added * 2 < total.max(1)
    }

    /// Returns the text of the handoff's first file, without front matter or stale-reference lists.
    fn authored_text(self) -> String {
        let document = self.main_document();
        let start = document.outline.front_matter.as_ref().map_or(0, |span| span.end);
        let listings = self.sections.iter().filter(|it| it.role == Role::StaleReferences);
        let text = document.text[start..].to_owned();
        listings.fold(text, |text, section| text.replacen(self.text(&section.body), "\n", 1))
    }
}

/// Removes the names, paths, line numbers and comments that a fix may have changed.
fn strip_code(line: &str) -> String {
    let code = regex!(
        r"(?x-u)\]\([!-(*-~]*\) | `[A-Za-z_]+(?:\(\))?` | \ ?<!--\ handoff-ignore[a-z\ -]*-->
          | [A-Za-z0-9_./%-]*(?:[A-Za-z0-9.][_./][A-Za-z]|[a-z][A-Z])[A-Za-z0-9_./%-]*(?:(?::|\#L)[0-9]+)?"
    );
    code.replace_all(line.trim(), "").replace(['`', '(', ')'], "")
}

/// Returns whether a fix may have added `line`: a heading, a prompt, "None", an empty list or a field.
/// A note counts too, because adding one does not bring the rest of the handoff up to date.
fn is_boilerplate(line: &str) -> bool {
    let pattern = regex!(
        r#"(?xi)^\s*(?: \#+\  | <!--.*-->\s*$ | "[a-z_]+":\ \[\],?\s*$ | [\]}],?\s*$
          | [-*\ ]*(?:date|chain|parent|prior\ chain|tier|work[\ _]finished)\**: | none\.?\s*$
            | .*\(noted\ [0-9-]{10}\)"?\s*$ )"#
    );
    pattern.is_match(line)
}
