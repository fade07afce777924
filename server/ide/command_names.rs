//! Rewrites advice such as "Run `handoff split`" with the name of the editor's own command.

use std::{borrow::Cow, collections::BTreeMap};

use regex::Captures;
use serde::Deserialize;

use crate::text::regex;

/// Maps the first words after `handoff` to a command's name, in which `{}` stands for the other words.
#[derive(Clone, Default, Deserialize)]
pub struct CommandNames(BTreeMap<String, String>);

impl CommandNames {
    /// Renames the commands in `text`. One that `is_quoted` from a user's text is left as it is.
    pub fn apply<'a>(&self, text: &'a str, is_quoted: impl Fn(&str) -> bool) -> Cow<'a, str> {
        regex!(r"`(handoff ([a-z][^`\n]*))`").replace_all(text, |found: &Captures| {
            let mut matches = self.0.iter().filter_map(|(start, name)| {
                let rest = found[2].strip_prefix(start)?;
                let is_whole = start.is_empty() || rest.is_empty() || rest.starts_with(' ');
                is_whole.then(|| format!("`{}`", name.replace("{}", rest.trim()).trim_end()))
            });
            // The keys are sorted, so the last match is the longest.
            matches
                .next_back()
                .filter(|_| !is_quoted(&found[1]))
                .unwrap_or_else(|| found[0].to_owned())
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_longest_name_is_used() {
        let names = json!({"": ":Handoff {}", "check": "List", "check --fix": "Fix"});
        let names = CommandNames::deserialize(names).unwrap();
        let text =
            "`handoff check a.md`, `handoff check --fix`, `handoff checks --all`, `handoff note`";
        let renamed = names.apply(text, |command| command == "handoff note");
        assert_eq!(renamed, "`List`, `Fix`, `:Handoff checks --all`, `handoff note`");
    }
}
