//! Normalizes section titles, and guesses a section's role where no template describes it.

use itertools::Itertools;

use super::vocabulary::{self, Confidence, Topic, TopicMatch};
use crate::{model::Role, text::regex};

/// Normalizes a title for comparison: removes numbering, emoji, apostrophes and a leading "the",
/// converts to lowercase, and spells out `&`.
pub fn title_key(title: &str) -> String {
    let numbering = || regex!(r"^[^a-z0-9]*?(?:[0-9]+(?:\.[0-9]+)*|(?:[ivx]+|[a-z])[.)] )");
    let mut lower = title.to_lowercase();
    lower.retain(|c| !matches!(c, '\'' | '’' | '‘' | 'ʼ'));
    let lower = if lower.contains('&') { lower.replace('&', " and ") } else { lower };
    let may_be_numbered = lower.bytes().any(|byte| matches!(byte, b'0'..=b'9' | b'.' | b')'));
    let start =
        may_be_numbered.then(|| numbering().find(&lower)).flatten().map_or(0, |it| it.end());
    let (number, rest) = lower.split_at(start);
    // Digits are not a section number in "2FA", or when they follow a word in a non-Latin script.
    let is_text = number.contains(|c: char| !c.is_ascii() && c.is_alphabetic())
        || !number.ends_with(' ') && rest.starts_with(|c: char| c.is_ascii_alphabetic());
    let words = if is_text { &lower } else { rest }.split(|c: char| !c.is_alphanumeric());
    let key = words.filter(|word| !word.is_empty() && *word != "ℹ").join(" ");
    key.strip_prefix("the ").unwrap_or(&key).to_owned()
}

/// Returns the topic of a title. Its opening words decide, and a remark after them counts only if
/// they name no topic: "Done (next steps are below)" is about finished work.
pub fn find_topic(title: &str) -> Option<TopicMatch> {
    let mut pieces = regex!(r"[(（\[:：—–]| - ").split(title).map(title_key);
    let opening = pieces.find(|piece| !piece.is_empty()).unwrap_or_default();
    let whole = title_key(title);
    let of_whole = vocabulary::find_topic(&whole);
    if of_whole.is_some_and(|it| it.topic == Topic::Historical) {
        return of_whole;
    }
    if is_prohibition(title) {
        return Some(TopicMatch { topic: Topic::Constraints, confidence: Confidence::Clear });
    }
    if opening == whole { of_whole } else { vocabulary::find_topic(&opening).or(of_whole) }
}

/// Returns the likely role of a title.
pub fn guess(title: &str) -> Role {
    find_topic(title).map_or(Role::Other, |found| role_of(found.topic))
}

pub fn role_of(topic: Topic) -> Role {
    match topic {
        Topic::StaleReferences => Role::StaleReferences,
        Topic::QuickStart | Topic::Resume => Role::QuickStart,
        Topic::Historical | Topic::History => Role::History,
        Topic::HumanSteps => Role::HumanSteps,
        Topic::NextAction | Topic::NextSteps | Topic::Backlog => Role::NextSteps,
        Topic::InProgress | Topic::State => Role::State,
        Topic::FailedAttempts => Role::FailedAttempts,
        Topic::Rejected => Role::Rejected,
        Topic::Goal => Role::Goal,
        Topic::Constraints => Role::Constraints,
        Topic::Preferences => Role::Preferences,
        Topic::Verification => Role::Verification,
        Topic::Decisions => Role::Decisions,
        Topic::KnownIssues | Topic::Blockers => Role::Blockers,
        Topic::Questions => Role::Questions,
        Topic::Files => Role::Files,
        Topic::Context => Role::Context,
        Topic::Summary | Topic::Grouping => Role::Other,
    }
}

/// Returns whether a heading or a lead-in forbids what follows it, or puts that out of scope.
pub fn is_prohibition(title: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?:(?:important|critical|warning|please|and|but|strictly)\ )*
            (?: do\ not|donts?|do\ nots|never|avoid|must\ not|should\ not|forbidden|prohibited|off\ limits )\b
          | \b(?: not\ to\ (?:do|touch|change|try)|to\ (?:avoid|never\ do|not\ do)|(?:anti|non)\ ?(?:goals?|patterns?)
                | out\ of\ scope|not\ in\ scope|(?:wont|will\ not)\ do|not\ doing|not\ allowed
                | under\ no\ circumstances|on\ no\ account )\b
          # The title ends with a negation, and each item completes the sentence.
          | \b(?: (?:must|should|shall|may|do)\ not|mustnt|shouldnt|dont|never|not\ to|avoid|refrain\ from )
            (?:\ ever)?(?:\ (?:do|touch|change|modify|try|run|use|be\ (?:done|touched|changed|run)))?
            (?:\ (?:any\ of\ )?(?:the\ following|these|this)(?:\ things)?)?(?:\ yet)?$
          | ^not\ (?:for\ )?(?:now|this\ session)$
          | ^(?:не\ делать|чего\ не\ делать|нельзя|запрещено|nicht\ tun|no\ hacer|à\ ne\ pas\ faire|não\ fazer)
          | 禁止|不要|やってはいけない|하지\ 말|금지"
    );
    let key = title_key(title);
    if key.is_empty() {
        return title.contains(['🚫', '⛔', '❌', '🛑']);
    }
    // "Do not forget" and "do not skip" introduce things that must be done.
    pattern.is_match(&key) && !regex!(r"^(?:do not|dont|never) (?:forget|skip)\b").is_match(&key)
}
