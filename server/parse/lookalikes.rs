//! Recognizes files that only look like handoffs: skills, prompts, templates and vendored files.

use crate::text::{front_matter, path::RepoPath, regex};

/// Returns whether the path is that of a skill, a prompt, a template or a vendored file.
pub fn matches_path(path: &RepoPath) -> bool {
    let excluded_folder = regex!(
        r"(?xi-u)^[._]*(?:skills?|templates?|node_modules|vendor|third[-_]party|site-packages
            |fixtures|testdata)_*$"
    );
    // Source folders can have these names too, so a HANDOFF.md in one still counts as a handoff.
    let prompt_folder = regex!(r"(?i-u)^(?:commands?|prompts?|rules|\.\w+rules|workflows)$");
    let is_prompt_name = path.as_str().starts_with('.') || !path.file_name().starts_with("HAND");
    let name = regex!(
        r"(?xi-u)^(?:skill|_?(?:[a-z]*[-_.]?hand-?o[a-z]+[-_.])?(?:template|prompt))$
          |\.(?:prompt|template|instructions)$"
    );
    // Folders under `handoffs/` are named after tasks, so their names are not checked.
    let mut above = path.folder_names().take_while(|name| !name.eq_ignore_ascii_case("handoffs"));
    let is_blank_form = path.parent().file_name().trim_end_matches('s').ends_with("template");
    above.any(|name| {
        excluded_folder.is_match(name) || is_prompt_name && prompt_folder.is_match(name)
    }) || is_blank_form
        || name.is_match(path.file_stem())
}

/// Returns whether the file describes its folder, as a README does.
pub fn is_folder_doc(path: &RepoPath) -> bool {
    regex!(r"(?i-u)^[._]?(?:readme|index|changelog|claude|agents)(?:\.|$)")
        .is_match(path.file_stem())
}

/// Returns whether the text is that of a skill or a slash command.
pub fn matches_text(text: &str) -> bool {
    let front_matter = front_matter::find_lenient(text);
    let skill_key =
        regex!(r"(?m-u)^(?:allowed-tools|argument-hint|user[-_]invocable|tools|alwaysApply):");
    front_matter.is_some_and(|keys| skill_key.is_match(keys))
        || memchr::memmem::find_iter(text.as_bytes(), "$ARGUMENTS")
            .any(|at| !text[..at].ends_with('`'))
}
