//! Extracts keywords, which show whether two sentences are about the same subject.

use rustc_hash::FxHashSet;

use crate::text::regex;

/// Only this many characters of a word are compared, so that its inflected forms match.
const STEM_CHARS: usize = 5;

pub type Keywords = FxHashSet<String>;

pub fn extract_keywords(text: &str) -> Keywords {
    let is_common = regex!(
        r"(?x)^(?:the|and|for|not|but|are|was|were|has|have|its|our|you|can|any|all|now|use|that|this|with
          |from|into|than|then|when|what|which|should|would|could|must|will|does|user|wants?|only|never
          |always|since|because|there|they|also|before|after)$"
    );
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.len() > 2 && !is_common.is_match(word));
    let stems = words.map(|word| word.trim_end_matches('s').replace('y', "i"));
    stems.map(|stem| stem.chars().take(STEM_CHARS).collect()).collect()
}
