//! Looks up the topic of a title in `vocabulary.toml`, which holds the words of each language.

use std::{cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::text::word::{fold_accents, is_unspaced};

/// What a title says that its section is about. If it names several topics, the first is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    StaleReferences,
    QuickStart,
    /// The section is kept for the record, and no longer applies.
    Historical,
    HumanSteps,
    /// The one thing to do first.
    NextAction,
    NextSteps,
    InProgress,
    Rejected,
    /// Open work that is not said to come next.
    Backlog,
    KnownIssues,
    /// Instructions for picking up the work.
    Resume,
    FailedAttempts,
    History,
    Goal,
    Constraints,
    Preferences,
    Verification,
    State,
    Decisions,
    Blockers,
    Questions,
    Files,
    Context,
    Summary,
    /// Words such as "urgent" or "later", which sort steps into groups without naming any work.
    Grouping,
}

/// How surely a title names its topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// The title contains a word that often means something else.
    Ambiguous,
    Clear,
    /// The title consists of the phrase alone.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TopicMatch {
    pub topic: Topic,
    pub confidence: Confidence,
}

/// An ambiguous phrase counts only in a title of at most this many words.
const SHORT_TITLE_WORDS: usize = 4;

struct Phrase {
    language: &'static str,
    topic: Topic,
    /// The first character of the entry, which may be one of the marks that vocabulary.toml lists.
    mark: Option<char>,
}

struct Vocabulary {
    matcher: AhoCorasick,
    /// In the order of the matcher's patterns.
    phrases: Vec<Phrase>,
    grouping_words: FxHashSet<String>,
}

/// The title that each language gives a new section on each topic.
static TITLES: LazyLock<BTreeMap<String, BTreeMap<Topic, String>>> =
    LazyLock::new(|| toml::from_str(include_str!("titles.toml")).expect("the titles are valid"));

const DEFAULT_LANGUAGE: &str = "english";

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut languages: BTreeMap<String, BTreeMap<Topic, Vec<String>>> =
        toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is valid");
    for (language, titles) in TITLES.iter() {
        let topics = languages.entry(language.clone()).or_default();
        for (topic, title) in titles {
            topics.entry(*topic).or_default().push(format!("={}", title.to_lowercase()));
        }
    }
    let topics = languages.into_iter().flat_map(|(name, topics)| {
        let language = TITLES.get_key_value(&name).map_or(DEFAULT_LANGUAGE, |(name, _)| name);
        topics.into_iter().map(move |(topic, entries)| (language, topic, entries))
    });
    let (mut patterns, mut phrases, mut grouping_words) =
        <(Vec<_>, Vec<_>, FxHashSet<_>)>::default();
    for (language, topic, entries) in topics {
        for entry in entries {
            let words = fold_accents(entry.trim_matches(['~', '^', '=', '*']));
            if topic == Topic::Grouping {
                grouping_words.insert(words);
                continue;
            }
            patterns.push(match () {
                _ if entry.contains(is_unspaced) => words,
                _ if entry.ends_with('*') => format!(" {words}"),
                _ => format!(" {words} "),
            });
            phrases.push(Phrase { language, topic, mark: entry.chars().next() });
        }
    }
    // This kind of matcher is the quickest to build, and the texts are short.
    let matcher =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns);
    Vocabulary { matcher: matcher.expect("the vocabulary is small"), phrases, grouping_words }
});

/// Returns the topic of a title that `roles::title_key` has normalized.
pub fn find_topic(key: &str) -> Option<TopicMatch> {
    let matches = find_phrases(key).into_iter().map(|(found, _)| found);
    matches.min_by_key(|found| (Reverse(found.confidence), found.topic))
}

/// Returns the title for a section on `topic`, in the language of these normalized titles.
pub fn title_for(topic: Topic, keys: impl Iterator<Item = String>) -> Option<&'static str> {
    let votes = keys.flat_map(|key| {
        let best = find_phrases(&key).into_iter().max_set_by_key(|(found, _)| found.confidence);
        best.into_iter().map(|(_, language)| language).unique()
    });
    let rank = |(language, count): &(&'static str, usize)| {
        (*count, *language == DEFAULT_LANGUAGE, *language)
    };
    let language = votes.counts().into_iter().max_by_key(rank).map(|(language, _)| language);
    TITLES[language.unwrap_or(DEFAULT_LANGUAGE)].get(&topic).map(String::as_str)
}

/// Returns the topic and the language of each phrase in a normalized title.
fn find_phrases(key: &str) -> Vec<(TopicMatch, &'static str)> {
    // The framework Next.js is in many titles that are not about what comes next.
    let padded = format!(" {} ", fold_accents(key)).replace("next js", "nextjs");
    // Three characters of a language without spaces are about as long as a word.
    let length = key.split(' ').count().max(key.matches(is_unspaced).count() / 3);
    let matches = VOCABULARY.matcher.find_overlapping_iter(&padded).filter_map(|found| {
        let phrase = &VOCABULARY.phrases[found.pattern()];
        let rest = &padded[found.end()..];
        let rest_of_word = !padded[..found.end()].ends_with(' ') && !key.contains(is_unspaced);
        let is_whole = found.start() <= 1
            && (rest.trim().is_empty() || rest_of_word && !rest.trim_end().contains(' '));
        let confidence = match phrase.mark {
            _ if is_whole => Confidence::Exact,
            Some('~') if length <= SHORT_TITLE_WORDS => Confidence::Ambiguous,
            Some('^') if found.start() == 0 => Confidence::Ambiguous,
            Some('~' | '^' | '=') => return None,
            _ => Confidence::Clear,
        };
        Some((TopicMatch { topic: phrase.topic, confidence }, phrase.language))
    });
    matches.collect()
}

/// Returns whether a normalized title only groups steps, as "Short term" and "Priority 2" do.
pub fn is_grouping(key: &str) -> bool {
    let is_number = |word: &str| word.len() <= 3 && word.contains(|c: char| c.is_ascii_digit());
    fold_accents(key).split(' ').all(|it| is_number(it) || VOCABULARY.grouping_words.contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::roles::title_key;

    fn topic(title: &str) -> Option<Topic> {
        find_topic(&title_key(title)).map(|found| found.topic)
    }

    #[test]
    fn next_steps_are_recognized_in_many_languages() {
        for title in [
            "What's left",
            "Proximos pasos",
            "Próximos passos",
            "Nächste Schritte",
            "Что дальше",
            "次回の作業",
            "未完成的事项",
            "남은 작업",
        ] {
            assert_eq!(topic(title), Some(Topic::NextSteps), "{title}");
        }
    }

    #[test]
    fn an_ambiguous_word_counts_only_in_a_short_title_without_a_clearer_one() {
        assert_eq!(topic("Feature backlog"), Some(Topic::Backlog));
        assert_eq!(topic("Shipped backlog"), Some(Topic::History));
        assert_eq!(topic("Frontend (Next.js)"), None);
        assert_eq!(topic("Why the mail backlog grows at night"), None);
    }

    #[test]
    fn a_whole_title_phrase_does_not_match_inside_a_title() {
        assert_eq!(topic("Now"), Some(Topic::InProgress));
        assert_eq!(topic("Uploads are now chunked"), None);
    }

    #[test]
    fn a_group_title_names_no_work() {
        assert!(is_grouping("short term") && is_grouping("p0 high priority"));
        assert!(!is_grouping("priority 2 search"));
    }
}
