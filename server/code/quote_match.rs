//! Compares a quotation with one file, and finds the closest code if they do not match.

use std::cmp::Reverse;

use super::{Quote, definition::looks_like_definition, facts::FileFacts};
use crate::text::{
    code::{normalize, parse_literal, parse_paren_list},
    path::RepoPath,
    phrase::collapse_whitespace,
    regex, replace_spans,
    word::{contains_word, word_offsets, words},
};

/// The text of a file, with its comments replaced by spaces.
pub struct StrippedCode {
    pub path: RepoPath,
    text: String,
}

/// The code that a file has instead of a quotation.
#[derive(Clone, Debug)]
pub struct ClosestMatch {
    pub path: RepoPath,
    /// The line number, starting at 1.
    pub line: usize,
    pub text: String,
    /// The similarity to the quotation, as a percentage.
    pub similarity: usize,
}

/// The head of a function definition.
struct Definition<'a> {
    start: usize,
    parameters: Vec<&'a str>,
    /// The text between the parameters and the body.
    return_type: &'a str,
    end: usize,
}

fn capitalised_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).map(|span| &text[span]).filter(|word| word.starts_with(char::is_uppercase))
}

fn contains_all_words(code: &str, quoted: &str) -> bool {
    words(quoted).all(|span| contains_word(code, &quoted[span]))
}

/// Removes `self` and the like from a parameter list, because a quotation may leave them out.
fn strip_receiver<'a>(parameters: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let receiver = regex!(r"^(?:&?(?:'\w+ )?(?:mut )?self|cls|[*/])$");
    parameters.into_iter().filter(|parameter| !receiver.is_match(parameter)).collect()
}

impl StrippedCode {
    pub fn new(path: &RepoPath, text: &str) -> Self {
        let blank = |comment: &str| comment.replace(|c| c != '\n', " ");
        let comments = FileFacts::new(path, text).comments();
        let blanks: Vec<_> = comments.map(|span| (span.clone(), blank(&text[span]))).collect();
        let edits = blanks.iter().map(|(span, blank)| (span.clone(), blank.as_str()));
        Self { path: path.clone(), text: replace_spans(text, edits) }
    }

    /// Returns, for each use of `word`, its offset, its line up to the word, and the text after it.
    fn find_uses(&self, word: &str) -> impl Iterator<Item = (usize, &str, &str)> {
        word_offsets(&self.text, word).map(|at| {
            let line = &self.text[self.text.floor_char_boundary(at.saturating_sub(200))..at];
            (at, line.rsplit('\n').next().unwrap_or(line), &self.text[at + word.len()..])
        })
    }

    /// Returns each definition of a function called `name`.
    fn find_definitions<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Definition<'a>> {
        // Matches up to the `(` after the name, including any generics or `= function`.
        let opening = regex!(
            r"^(?:<[^()\n]*>|\[[^()\n]*\]| *(?<bound>=|<-|:) *(?:async *)?(?:function *)?)? *\("
        );
        self.find_uses(name).filter_map(move |(start, before, after)| {
            let opening = opening.captures(after)?;
            let (parameters, rest) = parse_paren_list(&after[opening.get_match().end() - 1..])?;
            let return_type = regex!(r"^[^{;\n]*").find(rest)?.as_str();
            let has_body = regex!(r"^(?::[^{;=\n]+)?\s*(?:\{|=>)").is_match(rest);
            let is_definition = if opening.name("bound").is_some() {
                has_body
            } else {
                looks_like_definition(before, after) && !before.is_empty()
                    || is_return_type(before)
                    || before.trim().is_empty() && has_body
            };
            let end = self.text.len() - rest.len() + return_type.len();
            let parameters = is_definition.then(|| strip_receiver(parameters))?;
            Some(Definition { start, parameters, return_type, end })
        })
    }

    /// Returns the offset of each assignment to `name`, with the value if that is a literal.
    fn find_assignments(&self, name: &str) -> impl Iterator<Item = (usize, Option<String>)> {
        self.find_uses(name).filter_map(|(at, before, after)| {
            let sign = regex!(r#"^["']?[ \t]*(?::[^=:,()\n]+=|:?=|<-|:)\s*"#).find(after);
            let value = match sign {
                Some(sign) => &after[sign.end()..],
                None if contains_word(before, "define") => after.trim_start(),
                None => return None,
            };
            let starts_line =
                regex!(r#"^\s*(?:[\w#<>?\[\]]+ +|pub\(\w+\) )*["']?$"#).is_match(before);
            let value = parse_literal(value)
                .filter(|(_, rest)| regex!(r"^[ \t\r]*(?:[;,\n]|$)").is_match(rest));
            starts_line.then_some((at, value.map(|(value, _)| value)))
        })
    }

    fn assigns(&self, name: &str, literal: &str) -> bool {
        self.find_assignments(name).any(|(_, value)| value.as_deref() == Some(literal))
    }

    /// Returns whether the `wanted` tokens appear near a use of the word `anchor`.
    fn has_tokens(&self, wanted: &str, anchor: &str) -> bool {
        self.find_uses(anchor).any(|(at, ..)| {
            let [from, to] =
                [at.saturating_sub(1200), at + 1200].map(|end| self.text.floor_char_boundary(end));
            format!(" {} ", normalize(&self.text[from..to])).contains(&format!(" {wanted} "))
        })
    }

    pub fn declares(&self, name: &str) -> bool {
        let of_type = regex!(r"\b(?:impl|extension|for) +$|^func \(\w* *\*?$");
        self.find_uses(name).any(|(_, before, after)| {
            looks_like_definition(before, after) || of_type.is_match(before)
        })
    }

    /// Returns whether the quotation certainly matches. This is asked about an old version, where
    /// a wrong `true` would lead to a false finding.
    pub fn definitely_matches(&self, quote: &Quote) -> bool {
        let is_test = regex!(r"(?i)(?:^|[/_.])(?:tests?|specs?|examples?|bench\w*)[/_.]")
            .is_match(self.path.as_str());
        match quote {
            Quote::Member { owner, member } => {
                self.declares(owner)
                    && (self.declares(member) || self.find_definitions(member).next().is_some())
            }
            Quote::Signature { name, parameters, .. } => {
                let count = strip_receiver(parameters.iter().map(String::as_str)).len();
                self.find_definitions(name)
                    .any(|it| it.parameters.len() == count && matches_signature(quote, &it))
            }
            Quote::Value { name, literal } => !is_test && self.assigns(name, literal),
            Quote::Flag(flag) => {
                !is_test
                    && self.find_uses(flag).any(|(_, before, after)| defines_flag(before, after))
            }
            Quote::Line { tokens, longest_word } => self.has_tokens(tokens, longest_word),
        }
    }

    /// Returns whether the quotation may match. This is asked about the current version, where a
    /// wrong `false` would lead to a false finding.
    pub fn may_match(&self, quote: &Quote) -> bool {
        match quote {
            Quote::Member { owner, member } => {
                contains_word(&self.text, owner) && contains_word(&self.text, member)
            }
            Quote::Signature { name, .. } => {
                self.find_definitions(name).any(|it| matches_signature(quote, &it))
            }
            Quote::Value { name, literal } => self.assigns(name, literal),
            Quote::Flag(flag) => self.find_uses(flag).any(|(_, before, _)| {
                before.ends_with("--")
                    || regex!(r#"(?i)(?:long|flag|option)\w*\W+$"#).is_match(before)
            }),
            Quote::Line { tokens, longest_word } => self.has_tokens(tokens, longest_word),
        }
    }

    /// Returns the capitalised words on the lines that declare `owner`, such as its supertypes.
    pub fn supertype_candidates<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.find_uses(owner).filter(|(_, before, after)| {
            looks_like_definition(before, after) || before.contains("impl")
        });
        lines
            .flat_map(|(_, before, after)| [before, after.lines().next().unwrap_or_default()])
            .flat_map(capitalised_words)
    }

    /// Returns the code that is most similar to `quote`. `quoted` is the quotation's original text.
    pub fn closest_match(&self, quote: &Quote, quoted: &str) -> Option<ClosestMatch> {
        let line =
            |at: usize| (at, self.text[at..].find('\n').map_or(self.text.len(), |end| at + end));
        let spans: Vec<_> = match quote {
            Quote::Signature { name, .. } => {
                self.find_definitions(name).map(|it| (it.start, it.end)).collect()
            }
            // Only literals are compared, because an expression may evaluate to the quoted value.
            Quote::Value { name, .. } => {
                self.find_assignments(name).filter_map(|(at, it)| it.map(|_| line(at))).collect()
            }
            Quote::Member { member, .. } => {
                let declared = self.find_uses(member).filter_map(|(at, before, after)| {
                    looks_like_definition(before, after).then_some(at)
                });
                declared.chain(self.find_definitions(member).map(|it| it.start)).map(line).collect()
            }
            Quote::Line { longest_word, .. } => {
                self.find_uses(longest_word).take(200).map(|(at, ..)| line(at)).collect()
            }
            Quote::Flag(_) => Vec::new(),
        };
        let candidates = spans.into_iter().map(|(at, end)| {
            let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
            let text = collapse_whitespace(&self.text[start..end])
                .replace("( ", "(")
                .replace(", )", ")")
                .replace(" )", ")");
            let similarity = (strsim::sorensen_dice(&text, quoted) * 100.0) as usize;
            (similarity, Reverse(at), text.trim_end_matches([' ', '{']).to_owned())
        });
        let (similarity, Reverse(at), text) = candidates.max()?;
        let line = self.text[..at].matches('\n').count() + 1;
        Some(ClosestMatch { path: self.path.clone(), line, text, similarity })
    }
}

/// Returns whether the text before a name is a return type, as in C's `static int main(`.
fn is_return_type(before: &str) -> bool {
    let expression = regex!(
        r"(?x)\b(?:return|await|new|else|throw|raise|yield|try|if|in|not|and|or|assert|while|match
            |go|defer)\b | [:,]\ +$"
    );
    regex!(r"^\s*(?:[\w<>\[\]?*&:,.]+ +)+[*&]*(?:\w+::)?$").is_match(before)
        && !expression.is_match(before)
}

/// Returns whether a flag is defined here, and not just passed to another program.
fn defines_flag(before: &str, after: &str) -> bool {
    let definition =
        regex!(r#"(?i)(?:argument|option|flag|arg\w*|case)\b.*["' ]--$|^\s*(?:-\w\|)?--$"#);
    let is_passed = regex!(r"\.args?\(|\[|^\s*--$").is_match(before) && !after.starts_with(')');
    definition.is_match(before) && !is_passed && !before.contains(".arg(")
}

/// Returns whether the quoted parameters match in order, and all further parameters are optional.
fn matches_signature(quote: &Quote, definition: &Definition) -> bool {
    let Quote::Signature { parameters, returns, is_complete, .. } = quote else { return false };
    let quoted = strip_receiver(parameters.iter().map(String::as_str));
    let Some((named, further)) = definition.parameters.split_at_checked(quoted.len()) else {
        return false;
    };
    let is_optional =
        |parameter: &&str| !is_complete && regex!(r"=|\?:|^\*|\.\.\.").is_match(parameter);
    // A quoted return type `Store` must not match `Result<Store>`.
    let actual = definition.return_type.split(" where ").next().unwrap_or_default();
    let mut types = capitalised_words(actual);
    let is_wrapped =
        *is_complete && !returns.is_empty() && types.any(|name| !contains_word(returns, name));
    named.iter().zip(quoted).all(|(actual, quoted)| contains_all_words(actual, quoted))
        && further.iter().all(is_optional)
        && contains_all_words(definition.return_type, returns)
        && !is_wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_word_define_starts_a_macro() {
        let assigns = |text| StrippedCode::new(&RepoPath::new("a.c"), text).assigns("LIMIT", "5");
        assert!(assigns("#define LIMIT 5\n"));
        assert!(!assigns("predefined LIMIT 5\n"));
    }
}
