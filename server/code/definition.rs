//! What a definition looks like, in most languages.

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

/// Whether a name between these two is being defined, by the look of it in most languages.
pub fn looks_like_definition(before: &str, after: &str) -> bool {
    let last_word = regex!(r"((?-u:\w)+)\s+(?:\([^)]*\) |mut |\$)?$").captures(before);
    let member = regex!(r"^\s*(?:public|private|protected|internal) [^=(]*$");
    let assigned = before.is_empty()
        && [" = ", " <- ", "=", "() {"].iter().any(|sign| after.starts_with(sign));
    last_word.is_some_and(|found| is_definition_keyword(&found[1]))
        || assigned
        || member.is_match(before) && after.starts_with('(')
}
