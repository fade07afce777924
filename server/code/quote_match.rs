//! Whether one file says what a handoff quotes, and what it says instead.

use super::{FileFacts, Quote, definition::looks_like_definition};
use crate::text::{
    code::{normalize, parse_literal, parse_paren_list},
    path::RepoPath,
    phrase::collapse_whitespace,
    regex,
    word::{contains_word, is_whole_word, words},
};

/// A file's text with its comments blanked.
pub struct StrippedCode {
    pub path: RepoPath,
    text: String,
}

/// What a file has in the place of a quotation.
#[derive(Clone, Debug)]
pub struct ClosestMatch {
    pub path: RepoPath,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// Of 100.
    pub similarity: usize,
}

struct Definition<'a> {
    start: usize,
    parameters: Vec<&'a str>,
    /// What follows them, up to the body.
    return_type: &'a str,
    end: usize,
}

fn has_words(code: &str, quoted: &str) -> bool {
    words(quoted).all(|span| contains_word(code, &quoted[span]))
}

/// Without the receiver, which a quotation may leave out.
fn strip_receiver<'a>(all: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let receiver = regex!(r"^(?:&?(?:'\w+ )?(?:mut )?self|cls|[*/])$");
    all.into_iter().filter(|parameter| !receiver.is_match(parameter)).collect()
}

impl StrippedCode {
    pub fn new(path: &RepoPath, text: &str) -> Self {
        Self { path: path.clone(), text: FileFacts::new(path, text).without_comments() }
    }

    /// Each use of `word`, with its line up to it and the text after it.
    fn find_uses<'a>(&'a self, word: &'a str) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
        let all = self
            .text
            .match_indices(word)
            .filter(|(at, _)| is_whole_word(&self.text, *at..at + word.len()));
        all.map(|(at, _)| {
            let line = &self.text[self.text.floor_char_boundary(at.saturating_sub(200))..at];
            (at, line.rsplit('\n').next().unwrap_or(line), &self.text[at + word.len()..])
        })
    }

    fn find_definitions<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Definition<'a>> {
        self.find_uses(name).filter_map(move |(at, before, after)| {
            let opening = regex!(r"^(?:<[^()\n]*>|\[[^()\n]*\]| *(?<bound>=|<-|:) *(?:async *)?(?:function *)?)? *\(").captures(after)?;
            let (parameters, rest) = parse_paren_list(&after[opening.get_match().end() - 1..])?;
            let returns = regex!(r"^[^{;\n]*").find(rest)?.as_str();
            let has_body = regex!(r"^(?::[^{;=\n]+)?\s*(?:\{|=>)").is_match(rest);
            let is_typed = regex!(r"^\s*(?:[\w<>\[\]?*&:,.]+ +)+[*&]*(?:\w+::)?$").is_match(before)
                && !regex!(r"\b(?:return|await|new|else|throw|raise|yield|try|if|in|not|and|or|assert|while|match|go|defer)\b|[:,] +$").is_match(before);
            let is_definition = match opening.name("bound") {
                Some(_) => has_body,
                None => looks_like_definition(before, after) && !before.is_empty() || is_typed || before.trim().is_empty() && has_body,
            };
            let end = self.text.len() - rest.len() + returns.len();
            is_definition.then(|| Definition { start: at, parameters: strip_receiver(parameters), return_type: returns, end })
        })
    }

    /// Each line that starts by giving `name` a value, with that if it is a literal.
    fn find_assignments<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = (usize, Option<String>)> {
        self.find_uses(name).filter_map(|(at, before, after)| {
            let sign = regex!(r#"^["']?[ \t]*(?::[^=:,()\n]+=|:?=|<-|:)\s*"#).find(after);
            let length = sign
                .map(|sign| sign.end())
                .or(before.contains("define").then(|| after.len() - after.trim_start().len()))?;
            let leads = regex!(r#"^\s*(?:[\w#<>?\[\]]+ +|pub\(\w+\) )*["']?$"#).is_match(before);
            let value = parse_literal(&after[length..])
                .filter(|(_, rest)| regex!(r"^[ \t\r]*(?:[;,\n]|$)").is_match(rest));
            leads.then_some((at, value.map(|(value, _)| value)))
        })
    }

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

    /// Whether the quotation can have been taken from here. This is asked of the past, so a doubt
    /// says no.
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
            Quote::Value { name, literal } => {
                !is_test && self.find_assignments(name).any(|(_, it)| it.as_ref() == Some(literal))
            }
            // A flag that is only passed on is another program's.
            Quote::Flag(flag) => {
                !is_test
                    && self.find_uses(flag).any(|(_, before, after)| {
                        let declares = regex!(
                        r#"(?i)(?:argument|option|flag|arg\w*|case)\b.*["' ]--$|^\s*(?:-\w\|)?--$"#
                    )
                    .is_match(before);
                        let is_passed = regex!(r"\.args?\(|\[|^\s*--$").is_match(before)
                            && !after.starts_with(')')
                            || before.contains(".arg(");
                        declares && !is_passed
                    })
            }
            Quote::Line { tokens, longest_word } => self.has_tokens(tokens, longest_word),
        }
    }

    /// Whether the quotation may still be true of this file. This is asked of today, so a doubt
    /// says yes.
    pub fn may_match(&self, quote: &Quote) -> bool {
        match quote {
            Quote::Member { owner, member } => {
                self.find_uses(owner).next().is_some() && self.find_uses(member).next().is_some()
            }
            Quote::Signature { name, .. } => {
                self.find_definitions(name).any(|it| matches_signature(quote, &it))
            }
            Quote::Value { name, literal } => {
                self.find_assignments(name).any(|(_, it)| it.as_ref() == Some(literal))
            }
            Quote::Flag(flag) => self.find_uses(flag).any(|(_, before, _)| {
                before.ends_with("--")
                    || regex!(r#"(?i)(?:long|flag|option)\w*\W+$"#).is_match(before)
            }),
            Quote::Line { tokens, longest_word } => self.has_tokens(tokens, longest_word),
        }
    }

    /// The names on the lines that declare the type, among which are those that it inherits from.
    pub fn supertype_candidates<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.find_uses(owner).filter(|(_, before, after)| {
            looks_like_definition(before, after) || before.contains("impl")
        });
        let lines =
            lines.flat_map(|(_, before, after)| [before, after.lines().next().unwrap_or_default()]);
        lines
            .flat_map(|line| words(line).map(|span| &line[span]))
            .filter(|it| it.starts_with(char::is_uppercase))
    }

    /// The nearest thing to the quotation that is here.
    pub fn closest_match(&self, quote: &Quote, quoted: &str) -> Option<ClosestMatch> {
        let line =
            |at: usize| (at, at + self.text[at..].find('\n').unwrap_or(self.text.len() - at));
        let spans: Vec<_> = match quote {
            Quote::Signature { name, .. } => {
                self.find_definitions(name).map(|it| (it.start, it.end)).collect()
            }
            // An expression may well come to the same.
            Quote::Value { name, .. } => self
                .find_assignments(name)
                .filter(|(_, it)| it.is_some())
                .map(|(at, _)| line(at))
                .collect(),
            Quote::Member { member, .. } => {
                let declared = self
                    .find_uses(member)
                    .filter(|(_, before, after)| looks_like_definition(before, after))
                    .map(|(at, ..)| at);
                declared.chain(self.find_definitions(member).map(|it| it.start)).map(line).collect()
            }
            Quote::Line { longest_word, .. } => {
                self.find_uses(longest_word).take(200).map(|(at, ..)| line(at)).collect()
            }
            Quote::Flag(_) => Vec::new(),
        };
        let all = spans.into_iter().map(|(at, end)| {
            let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
            let text = collapse_whitespace(&self.text[start..end])
                .replace("( ", "(")
                .replace(", )", ")")
                .replace(" )", ")");
            let likeness = (strsim::sorensen_dice(&text, quoted) * 100.0) as usize;
            (likeness, std::cmp::Reverse(at), text.trim_end_matches([' ', '{']).to_owned())
        });
        let (likeness, at, text) = all.max()?;
        Some(ClosestMatch {
            path: self.path.clone(),
            line: self.text[..at.0].matches('\n').count() + 1,
            text,
            similarity: likeness,
        })
    }
}

/// Whether each quoted parameter is the definition's at that place, and any further one is optional.
fn matches_signature(quote: &Quote, definition: &Definition) -> bool {
    let Quote::Signature { parameters, returns, is_complete: is_whole, .. } = quote else {
        return false;
    };
    let quoted = strip_receiver(parameters.iter().map(String::as_str));
    let Some((named, further)) = definition.parameters.split_at_checked(quoted.len()) else {
        return false;
    };
    let is_optional =
        |parameter: &&str| !is_whole && regex!(r"=|\?:|^\*|\.\.\.").is_match(parameter);
    // `Result<Store>` has the word `Store` too.
    let own = definition.return_type.split(" where ").next().unwrap_or_default();
    let mut types =
        words(own).map(|span| &own[span]).filter(|it| it.starts_with(char::is_uppercase));
    let is_wrapped =
        *is_whole && !returns.is_empty() && types.any(|it| !contains_word(returns, it));
    named.iter().zip(quoted).all(|(own, quoted)| has_words(own, quoted))
        && further.iter().all(is_optional)
        && has_words(definition.return_type, returns)
        && !is_wrapped
}
