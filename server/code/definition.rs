//! Recognises definitions in most languages, from the text around a name.

use crate::text::regex;

#[rustfmt::skip]
pub fn is_definition_keyword(word: &str) -> bool {
    matches!(
        word,
        "fn" | "func" | "function" | "def" | "defp" | "defn" | "defun" | "sub" | "class" | "struct"
            | "enum" | "trait" | "interface" | "protocol" | "actor" | "record" | "type" | "typealias"
            | "const" | "static" | "let" | "var" | "val" | "mod" | "module" | "define" | "void"
    )
}

/// Returns whether a name appears to be defined. `before` is its line up to the name, and `after`
/// is the text that follows the name.
pub fn looks_like_definition(before: &str, after: &str) -> bool {
    let last_word = regex!(r"((?-u:\w)+)\s+(?:\([^)]*\) |mut |\$)?$").captures(before);
    let member = regex!(r"^\s*(?:public|private|protected|internal) [^=(]*$");
    let assigned = before.is_empty()
        && [" = ", " <- ", "=", "() {"].iter().any(|sign| after.starts_with(sign));
    last_word.is_some_and(|found| is_definition_keyword(&found[1]))
        || assigned
        || member.is_match(before) && after.starts_with('(')
}
