//! Finds out whether the names and files that a handoff asks for have been added since.

use anyhow::Result;
use itertools::{Itertools, chain};

use super::{
    origin::{MatchBy, Origin, Versions},
    work_tree::find_unlisted,
};
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Handoff, Item, Mention, MentionIntent, Role},
    repo::{Addition, CancelToken, History},
    text::{
        regex, shift_span,
        word::{is_identifier_like, word_offsets, words},
    },
    workspace::Entry,
};

/// These limits bound the number of searches through the code.
const MAX_ITEMS: usize = 200;
const MAX_NAMES_PER_ITEM: usize = 20;

/// What the repository shows about an item that asks for something to be added.
#[derive(Debug)]
pub struct StepEvidence {
    /// A copy of the item, because the language server keeps evidence while the handoff is edited.
    pub item: Item,
    /// True for a next step. False for a remark elsewhere, such as "X is not built yet".
    pub is_step: bool,
    pub signals: Vec<Signal>,
}

#[derive(Debug)]
pub enum Signal {
    /// A name or path that the item asks for was added after the item was written.
    Added(SymbolRef, Addition),
    /// A name or path that the item asks for does not exist.
    Missing(SymbolRef),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepState {
    Open,
    Begun,
    Done,
}

impl StepEvidence {
    pub fn state(&self) -> StepState {
        match (self.added().next(), self.missing().next()) {
            (None, _) => StepState::Open,
            (Some(_), Some(_)) => StepState::Begun,
            (Some(_), None) => StepState::Done,
        }
    }

    pub fn added(&self) -> impl Iterator<Item = (&SymbolRef, &Addition)> {
        self.signals.iter().filter_map(|signal| match signal {
            Signal::Added(symbol, addition) => Some((symbol, addition)),
            Signal::Missing(_) => None,
        })
    }

    pub fn missing(&self) -> impl Iterator<Item = &SymbolRef> {
        self.signals.iter().filter_map(|signal| match signal {
            Signal::Missing(symbol) => Some(symbol),
            Signal::Added(..) => None,
        })
    }
}

/// Returns the evidence for each open item that asks for something new. `written_at` is the commit
/// at which the handoff was last written.
pub fn collect_since(
    handoff: Entry,
    history: &History,
    written_at: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<StepEvidence>> {
    let repo = &handoff.workspace.repo;
    let open = find_open_items(&handoff);
    let requests = open.iter().map(|item| requested_mentions(&handoff, item, &open)).collect_vec();
    let symbols = requests.iter().flatten().map(|mention| &mention.target);
    let missing = find_unlisted(&repo.work_tree, symbols.collect(), cancel)?;

    let mut evidence = Vec::new();
    for (&OpenItem { item, is_step }, mentions) in open.iter().zip(&requests) {
        let (absent, present): (Vec<&Mention>, Vec<_>) =
            mentions.iter().partition(|mention| missing.contains(&mention.target));
        let mut signals = Vec::new();
        if let Some(first) = present.first() {
            let base = find_base_commit(handoff, history, item, first, written_at)?;
            let symbols = present.iter().map(|mention| &mention.target).collect_vec();
            let additions = repo.additions_since(base, &symbols, cancel)?;
            for (mention, addition) in present.iter().zip(additions) {
                if let Some(addition) = addition
                    && is_progress(handoff, mention, &addition, is_step)
                {
                    signals.push(Signal::Added(mention.target.clone(), addition));
                }
            }
        }
        for mention in absent {
            // Report only parsed mentions as missing. Words from `add_plain_names` may not be code.
            if handoff.mentions.iter().any(|parsed| parsed.location == mention.location) {
                signals.push(Signal::Missing(mention.target.clone()));
            }
        }
        if !signals.is_empty() {
            evidence.push(StepEvidence { item: item.clone(), is_step, signals });
        }
    }
    Ok(evidence)
}

/// Returns false for an addition that may be older than the step, or that is only in a handoff.
fn is_progress(handoff: Entry, mention: &Mention, addition: &Addition, is_step: bool) -> bool {
    // Uncommitted code may be older than the step, unless the step proposes it as new.
    let was_uncommitted =
        addition.commit.is_none() || handoff.uncommitted_files.contains(&addition.file);
    let may_be_older = was_uncommitted && is_step && mention.intent != MentionIntent::Proposed;
    !may_be_older && handoff.workspace.entry_for(&addition.file).is_none()
}

/// Returns the commit at which `item` was first written, here or in a handoff it was copied from.
fn find_base_commit(
    handoff: Entry,
    history: &History,
    item: &Item,
    mention: &Mention,
    written_at: CommitId,
) -> Result<CommitId> {
    let origin_in = |source: &Handoff, mention: &Mention| {
        let versions = Versions::load(source, &handoff.workspace.repo, history)?;
        anyhow::Ok(versions.trace([(0, mention)], MatchBy::Text)?.remove(&0))
    };
    let own = origin_in(&handoff, mention)?;
    let mut commits = own.iter().map(Origin::base_commit).collect_vec();
    if own.is_none_or(|origin| !origin.is_appended) {
        commits.push(written_at);
    }
    for other in handoff.workspace.entries() {
        let is_earlier = other != handoff && other.date <= handoff.date;
        if is_earlier
            && other.path().parent() == handoff.path().parent()
            && let Some(original) = find_original(&other, item, mention)
        {
            commits.extend(origin_in(&other, original)?.map(|origin| origin.base_commit()));
        }
    }
    // The oldest commit is the one with the most commits after it.
    Ok(commits.into_iter().max_by_key(|id| history.count_since(*id).ok()).unwrap_or(written_at))
}

/// If `other` has an open step with the text of `item`, returns that step's copy of `mention`.
fn find_original<'a>(other: &'a Handoff, item: &Item, mention: &Mention) -> Option<&'a Mention> {
    let is_same = |it: &&Mention| it.target == mention.target && it.role == mention.role;
    let mut candidates = other.mentions.iter().filter(is_same).peekable();
    // Return early if `other` does not mention the symbol, to avoid searching its steps.
    candidates.peek()?;
    let step = other.open_steps().find(|step| step.text == item.text)?;
    candidates.find(|candidate| step.location.contains(&candidate.location))
}

struct OpenItem<'a> {
    item: &'a Item,
    /// False for a note outside the next steps that says that something is not built yet.
    is_step: bool,
}

/// Returns the open steps, and the notes that something is not built yet.
fn find_open_items(handoff: &Handoff) -> Vec<OpenItem<'_>> {
    let steps = handoff.open_steps().map(|item| OpenItem { item, is_step: true });
    let notes = [Role::State, Role::Blockers, Role::Context]
        .into_iter()
        .flat_map(|role| handoff.items_with_role(role))
        .filter(|item| !item.is_done() && says_not_built(&item.text))
        .map(|item| OpenItem { item, is_step: false });
    chain(steps, notes)
        .unique_by(|open| (&open.item.location.path, open.item.location.span.start))
        .take(MAX_ITEMS)
        .collect()
}

/// Returns the mentions of the names and files that `open` asks to add.
fn requested_mentions(handoff: &Handoff, open: &OpenItem, all: &[OpenItem]) -> Vec<Mention> {
    let Item { location, text, .. } = open.item;
    let document = handoff.document(location);
    let inside = handoff.mentions.iter().filter(|mention| location.contains(&mention.location));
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
        is_requested && !already_existed(handoff, &mention.target, all)
    });
    mentions.into_iter().unique_by(|mention| mention.target.clone()).collect()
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
    handoff.mentions.iter().filter(|mention| mention.target == *symbol).any(|mention| {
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
