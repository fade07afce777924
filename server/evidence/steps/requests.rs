//! Finds the names and files that a handoff's open items ask to add or to remove.

use itertools::{Itertools, chain};

use crate::{
    code::SymbolRef,
    model::{Handoff, Item, Mention, MentionIntent, Role},
    text::{
        regex, shift_span,
        word::{is_identifier_like, word_offsets, words},
    },
};

/// These limits bound the number of searches through the code.
const MAX_ITEMS: usize = 200;
const MAX_NAMES_PER_ITEM: usize = 20;

pub struct OpenItem<'a> {
    pub item: &'a Item,
    /// False for a note outside the next steps that says that something is not built yet.
    pub is_step: bool,
}

/// Returns the open steps, and the notes that something is not built yet.
pub fn find_open_items(handoff: &Handoff) -> Vec<OpenItem<'_>> {
    let steps = handoff.open_steps().map(|step| OpenItem { item: &step.item, is_step: true });
    let notes = [Role::State, Role::Blockers, Role::Context]
        .into_iter()
        .flat_map(|role| handoff.items_with_role(role))
        .filter(|item| {
            !item.is_done()
                && says_not_built(&item.text)
                && !handoff.is_in_old_entry(&item.location)
        })
        .map(|item| OpenItem { item, is_step: false });
    chain(steps, notes)
        .unique_by(|open| (&open.item.location.path, open.item.location.span.start))
        .take(MAX_ITEMS)
        .collect()
}

/// Returns the mentions of the names and files that `open` asks to add.
pub fn requested_mentions(handoff: &Handoff, open: &OpenItem, all: &[OpenItem]) -> Vec<Mention> {
    let Item { location, text, .. } = open.item;
    let document = handoff.document(location);
    let inside = handoff.mentions().iter().filter(|mention| location.contains(&mention.location));
    let mut mentions = inside.take(MAX_NAMES_PER_ITEM).cloned().collect_vec();
    if handoff.json().is_none() {
        add_plain_names(&mut mentions, handoff, open.item, all);
    }
    let preposition =
        regex!(r"(?i-u)\b(?:for|of|to|in|from|on|once|after|using|around)(?: the)? [`*]*$");
    let asks_to_add = !open.is_step || has_creation_verb(text) || says_not_built(text);
    mentions.retain(|mention| {
        let before = &document.text[location.span.start..mention.location.span.start];
        // "Write tests for `parse`" does not ask for `parse`.
        let is_only_used = open.is_step && mention.target.is_name() && preposition.is_match(before);
        let is_requested = mention.intent == MentionIntent::Proposed
            || (asks_to_add && !mention.reports_removal() && !is_only_used);
        let is_git_file = document.slice(&mention.location.span).starts_with(".git/");
        is_requested && !is_git_file && !already_existed(handoff, &mention.target, all)
    });
    mentions.into_iter().unique_by(|mention| mention.target.clone()).collect()
}

/// Returns the mentions of what a step asks to remove: "Remove `a` and `b` from `c`" gives `a` and `b`.
pub fn mentions_to_remove<'a>(handoff: &'a Handoff, item: &Item) -> Vec<&'a Mention> {
    let text = &handoff.document(&item.location).text;
    let request = regex!(
        r"(?i)^(?:\[.\])?[[:^word:]]*(?:remove|delete|drop)(?: (?:the|old|unused|dead|legacy|deprecated|function|file))* [[:^word:]]*(?:[^`]*`(?:,|,? and) `)*$"
    );
    let mentions =
        handoff.mentions().iter().filter(|mention| item.location.contains(&mention.location));
    let is_object =
        |it: &&Mention| request.is_match(&text[item.location.span.start..it.location.span.start]);
    let objects = mentions.take(MAX_NAMES_PER_ITEM).filter(is_object);
    // "Remove the `a` import" and "Remove `a` calls" leave `a` itself in place.
    let is_whole = |it: &&Mention| {
        !regex!(r"^(?:\(\))?` (?:imports?|calls?|checks?|usages?|references?)(?-u:\b)")
            .is_match(&text[it.location.span.end..])
    };
    objects.filter(is_whole).collect()
}

/// Returns whether `mention` is what a step asks to remove, so that its removal is no surprise.
pub fn asks_to_remove(handoff: &Handoff, mention: &Mention) -> bool {
    let items = handoff
        .steps()
        .iter()
        .map(|step| &step.item)
        .filter(|item| item.location.contains(&mention.location));
    items
        .flat_map(|item| mentions_to_remove(handoff, item))
        .any(|it| it.location == mention.location)
}

/// Returns whether the words right after a mention say that it is not built.
pub fn is_said_not_built(handoff: &Handoff, mention: &Mention) -> bool {
    let after = &handoff.document(&mention.location).text[mention.location.span.end..];
    regex!(r"(?i)^(?:\(\))?`?:? (?:(?:is|has|does|was) ?)?(?:still )?n[o']t (?:yet )?(?:been )?(?:built|implemented|written|created|exist)(?: yet)?[.,;\r\n]").is_match(after)
}

/// Adds the identifiers that `item` has without backticks, unless they occur outside open items.
fn add_plain_names(mentions: &mut Vec<Mention>, handoff: &Handoff, item: &Item, all: &[OpenItem]) {
    let (document, source) = (handoff.document(&item.location), handoff.text(&item.location));
    let is_only_in_open_items = |name: &str| {
        let counts = all.iter().map(|open| count_word(handoff.text(&open.item.location), name));
        count_word(&document.text, name) == counts.sum::<usize>()
    };
    let spans = words(source).filter(|span| is_identifier_like(&source[span.clone()]));
    for span in spans.take(MAX_NAMES_PER_ITEM) {
        let name = &source[span.clone()];
        let location = document.location(shift_span(span, item.location.span.start));
        let is_known = mentions.iter().any(|mention| mention.location.contains(&location));
        if !is_known && is_only_in_open_items(name) {
            mentions.push(Mention::new(
                SymbolRef::Name(name.to_owned()),
                location,
                Role::NextSteps,
            ));
        }
    }
}

/// Returns whether the handoff describes `symbol` outside its plans. The symbol then existed when
/// the handoff was written, though perhaps uncommitted.
fn already_existed(handoff: &Handoff, symbol: &SymbolRef, all: &[OpenItem]) -> bool {
    handoff.mentions().iter().filter(|mention| mention.target == *symbol).any(|mention| {
        !matches!(mention.role, Role::NextSteps | Role::QuickStart | Role::Questions | Role::Goal)
            && mention.intent != MentionIntent::Proposed
            && !all.iter().any(|open| open.item.location.contains(&mention.location))
    })
}

fn count_word(text: &str, word: &str) -> usize {
    word_offsets(text, word).count()
}

fn says_not_built(text: &str) -> bool {
    regex!(
        r"(?xi-u)(?:\bnot|n't|\bnever)\ (?:yet\ )?(?:been\ )?
          (?:built|implemented|written|created|started|added|exists?)\b
          |\bunimplemented\b|\bnot[\ _]started\b|\bno\ (?u:[^.]){1,60}\ yet\b|\byet\ to\ be\b"
    )
    .is_match(text)
}

fn has_creation_verb(text: &str) -> bool {
    regex!(
        r"(?xi)(?-u:\b)(?:add|create|introduce|implement|write|define|extract|build|scaffold|expose|new)(?-u:\b)
          |добав|созда|реализова|напис|추가|구현|添加|实现|创建"
    )
    .is_match(text)
}
