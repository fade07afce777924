//! Lists of what not to do. Their items read as orders unless their heading goes with them.

use super::sections::title_key;
use crate::{
    model::{Handoff, Location},
    text::{markdown::BlockKind, regex},
};

/// Whether this heading or introduction forbids what follows it, or puts that out of scope.
pub fn is_prohibition(title: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?:(?:important|critical|warning|please|and|but|strictly)\ )*
            (?: do\ not|donts?|do\ nots|never|avoid|must\ not|should\ not|forbidden|prohibited|off\ limits )\b
          | \b(?: not\ to\ (?:do|touch|change|try)|to\ (?:avoid|never\ do|not\ do)|(?:anti|non)\ ?(?:goals?|patterns?)
                | out\ of\ scope|not\ in\ scope|(?:wont|will\ not)\ do|not\ doing|not\ allowed
                | under\ no\ circumstances|on\ no\ account )\b
          # A title that ends on its negation leaves it to each item to complete the sentence.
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
    // These two are reminders of what has to be done.
    pattern.is_match(&key) && !regex!(r"^(?:do not|dont|never) (?:forget|skip)\b").is_match(&key)
}

/// The heading, or else the paragraph above its list, that forbids what stands at `place`.
pub fn find_heading<'a>(handoff: &'a Handoff, location: &Location) -> Option<&'a str> {
    let mut sections =
        handoff.sections.iter().rev().filter(|section| section.body.contains(location));
    let heading = sections.find(|section| is_prohibition(&section.title));
    heading.map(|section| section.title.as_str()).or_else(|| find_lead_in(handoff, location))
}

fn find_lead_in<'a>(handoff: &'a Handoff, location: &Location) -> Option<&'a str> {
    let document = handoff.document(location);
    let line_end = document.lines.span_at(location.span.start).end;
    let mut blocks = document.outline.blocks_in(&(0..line_end)).iter().rev();
    let is_item = |kind: &BlockKind| matches!(kind, BlockKind::Item { .. });
    blocks.next().filter(|block| is_item(&block.kind))?;
    let above = blocks.find(|block| !is_item(&block.kind))?;
    let text = document.slice(&above.span).trim_matches(['*', '_', ' ']);
    // "Never push to main." is a rule of its own, and introduces nothing.
    let points_down =
        regex!(r"(?i-u)\b(?:the following|these|below)[a-z ]{0,8}[.!]$").is_match(text);
    let introduces = points_down
        || text.ends_with(':')
        || text.split_whitespace().count() <= 3 && !text.ends_with('.');
    (above.kind == BlockKind::Paragraph && introduces && is_prohibition(text))
        .then(|| text.trim_end_matches([':', '.', '*', '_']))
}
