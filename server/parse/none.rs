//! Decides whether a text says "None".
//!
//! The tests differ in strictness on purpose. Recognizing "None" can be generous, but whatever drops
//! or replaces the text must be strict, or it would lose the author's words.

use crate::text::{Span, regex};

/// What a generated section holds when there is nothing to report.
pub const NONE: &str = "None";

/// Returns whether the whole text says that there is nothing, as in "None so far" or "No blockers".
pub fn is_none(text: &str) -> bool {
    let pattern = regex!(
        r"(?ix)^[\W_]*(?:
            (?:none|n/a)(?:\ (?:yet|so\ far|known|found|encountered|needed|required|identified))?
          | no\ (?:open\ |known\ )?(?:issues|bugs|problems|deviations)
              (?:\ (?:were|are|have|been|yet|so\ far|known|found|encountered|identified|reported|needed
                |required|necessary|made|noted|observed|detected|seen|arose|occurred|remain|at\ all))*
              (?:\ (?:at|during|from|in)\ (?:the\ |this\ )?[a-z]+(?:\ [a-z]+)?)?
          | no\ (?:open\ |known\ )?(?:blockers?|risks?|questions?|concerns|constraints|preferences
              |feedback|decisions|steps|items|tasks|errors)
        )?[\W_]*$"
    );
    pattern.is_match(text) && !regex!(r"(?i)\b(?:but|except|other than)\b").is_match(text)
}

/// Returns whether the text opens with "None" or a synonym. A remark may follow, as in "None (this
/// is the first)". "None of the tests pass" does not count.
pub fn starts_with_none(text: &str) -> bool {
    let pattern =
        regex!(r"^(?:none|n/a|null|nil|нет|없음|无)(?:$|[^a-z0-9_.-]|[.-](?:$|[^a-z0-9]))");
    let text = normalize(text);
    !text.contains(char::is_alphanumeric)
        || pattern.is_match(&text) && !text.starts_with("none of ")
}

/// Like `starts_with_none`, but also accepts a text that starts with "No", "First" or a dash. A
/// real value can start that way too, so the caller should try to parse a value first.
pub fn may_be_none(text: &str) -> bool {
    let pattern = regex!(
        r"^(?:no|first|new chain|this is the first)(?:$|[^a-z0-9_.-]|[.-](?:$|[^a-z0-9]))|^[-—–~] "
    );
    starts_with_none(text) || pattern.is_match(&normalize(text))
}

fn normalize(text: &str) -> String {
    text.trim_start_matches(['`', '*', '_', '(', '[', '"', '\'', ' ']).to_lowercase()
}

/// Returns whether a field holds only the template's "none", so that a fix may replace it.
pub fn is_replaceable_value(value: &str) -> bool {
    regex!(r"(?i)^[^a-z0-9]*(?:(?:none|n/a)[^a-z0-9]*)?(?:first in chain[^a-z0-9]*)?$")
        .is_match(value)
        && !value.contains(|c: char| c.is_alphabetic() && !c.is_ascii())
}

/// Finds the bare "None" that is all of a section's body, so that a fix may replace it.
pub fn find_replaceable_body(body: &str) -> Option<Span> {
    Some(regex!(r"(?i-u)^\s*((?:- )?none\.?)\s*(?:---\s*)?$").captures(body)?.get(1)?.range())
}

/// Returns whether a sentence about blockers says that there are none.
pub fn denies_blocker(sentence: &str) -> bool {
    let pattern = regex!(
        r"(?xi)(?-u:\b)(?:no|not|nothing|none|without|resolved|cleared)(?-u:\b)[a-z\ ]{0,20}
            (?:block|wait)
          |unblocked|removed\ the\ block
          |blockers?[^a-z]+(?:(?:is|are|was|has\ been)\ (?:now\ )?)?(?:none|n/a|resolved|cleared|gone|fixed|lifted)"
    );
    pattern.is_match(sentence)
}

/// Returns whether a heading itself says that there is nothing to report, as in "Blockers: none".
pub fn is_in_heading(title: &str) -> bool {
    regex!(r"(?i-u)[-:(]\s*(?:none|n/a)\b").is_match(&title.replace('—', "-"))
}

/// Returns whether the first word of a branch field says that there is no branch, or is a
/// placeholder.
pub fn is_no_branch(word: &str) -> bool {
    regex!(r"(?i)^(?:n/a|none|no|not|unknown|detached|head|tbd|\W*)$|^[\[<{$]").is_match(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_that_starts_with_none_or_no_is_not_none() {
        for text in [
            "None of the tests pass",
            "No mocks",
            "No issues except the slow start",
            "No issues can be filed until we get access",
            "No problems in staging so deploy to prod",
        ] {
            assert!(!is_none(text) && !starts_with_none(text), "{text}");
        }
    }

    #[test]
    fn a_remark_after_none_is_recognized_but_never_dropped_or_replaced() {
        let text = "None, but watch the cache";
        assert!(starts_with_none(text));
        assert!(!is_none(text) && !is_replaceable_value(text));
        assert_eq!(find_replaceable_body(text), None);
    }

    #[test]
    fn the_usual_ways_to_say_none_are_recognized() {
        for text in [
            "None.",
            "_N/A_",
            "None so far",
            "No open questions",
            "No blockers.",
            "No issues were found",
            "No deviations from the plan",
            "No deviations were needed in this build.",
            "No problems occurred",
            "—",
        ] {
            assert!(is_none(text), "{text}");
        }
    }
}
