//! Finds out whether the names and files that a handoff asks for have been added since.

use anyhow::Result;
use itertools::{Itertools, chain};

use super::{
    origin::{Origin, TraceBy, Versions},
    work_tree::find_unlisted,
};
use crate::{
    code::SymbolRef,
    git::CommitId,
    model::{Handoff, Item, Mention, MentionIntent, Role},
    repo::{Addition, CancelToken, History},
    text::{
        regex, shift_span,
        word::{is_identifier_like, words},
    },
    workspace::Entry,
};

/// These limits bound the number of searches through the code.
const MAX_ITEMS: usize = 200;
const MAX_NAMES_PER_ITEM: usize = 20;

/// What the repository shows about an item that asks for something to be added.
#[derive(Debug)]
pub struct StepEvidence {
    /// A copy, because the editor keeps evidence while the handoff is being edited.
    pub item: Item,
    /// False for an item outside the next steps that says that something is not built yet.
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

fn is_unbuilt_note(text: &str) -> bool {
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

/// Returns the evidence for each open item that asks for something new. `written_at` is the commit
/// at which the handoff was last written.
pub fn collect_since(
    handoff: Entry,
    history: &History,
    written_at: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<StepEvidence>> {
    let repo = &handoff.workspace.repo;
    let mut steps = open_items(&handoff);
    let requests = steps.iter().map(|it| requested_mentions(&handoff, it, &steps)).collect_vec();
    let symbols = requests.iter().flatten().map(|mention| &mention.target);
    let missing = find_unlisted(&repo.work_tree, symbols.collect(), cancel)?;
    for (step, mentions) in steps.iter_mut().zip(&requests) {
        let (absent, present): (Vec<&Mention>, Vec<_>) =
            mentions.iter().partition(|mention| missing.contains(&mention.target));
        if let Some(first) = present.first() {
            let base = find_base_commit(handoff, history, &step.item, first, written_at)?;
            let symbols = present.iter().map(|mention| &mention.target).collect_vec();
            for (mention, added) in
                present.iter().zip(repo.additions_since(base, &symbols, cancel)?)
            {
                let Some(added) = added else { continue };
                let may_be_older = step.is_step
                    && mention.intent != MentionIntent::Proposed
                    && (added.commit.is_none() || handoff.uncommitted_files.contains(&added.file));
                if !may_be_older && handoff.workspace.entry_for(&added.file).is_none() {
                    step.signals.push(Signal::Added(mention.target.clone(), added));
                }
            }
        }
        // A word that only looks like a name is too weak a sign that something is missing.
        let marked = absent
            .iter()
            .filter(|it| handoff.mentions.iter().any(|own| own.location == it.location));
        step.signals.extend(marked.map(|mention| Signal::Missing(mention.target.clone())));
    }
    steps.retain(|step| !step.signals.is_empty());
    Ok(steps)
}

/// Returns the open steps and the notes that something is not built yet, without any signals.
fn open_items(handoff: &Handoff) -> Vec<StepEvidence> {
    let roles = [Role::State, Role::Blockers, Role::Context];
    let notes = roles.into_iter().flat_map(|role| handoff.items_with_role(role));
    let notes = notes.filter(|item| !item.is_done() && is_unbuilt_note(&item.text));
    chain(handoff.open_steps().map(|step| (step, true)), notes.map(|note| (note, false)))
        .unique_by(|(item, _)| (&item.location.path, item.location.span.start))
        .take(MAX_ITEMS)
        .map(|(item, is_step)| StepEvidence { item: item.clone(), is_step, signals: Vec::new() })
        .collect()
}

/// Returns the mentions of the names and files that `step` asks to add.
fn requested_mentions(
    handoff: &Handoff,
    step: &StepEvidence,
    open: &[StepEvidence],
) -> Vec<Mention> {
    let Item { location, text, .. } = &step.item;
    let (document, source) = (handoff.document(location), handoff.text(location));
    let inside = handoff.mentions.iter().filter(|mention| location.contains(&mention.location));
    let mut mentions = inside.take(MAX_NAMES_PER_ITEM).cloned().collect_vec();
    // Steps often spell a new name without backticks. It counts if only open items contain it.
    let is_only_in_open_items = |name: &str| {
        let counts = open.iter().map(|it| handoff.text(&it.item.location).matches(name).count());
        document.text.matches(name).count() == counts.sum::<usize>()
    };
    let names = words(source).filter(|span| is_identifier_like(&source[span.clone()]));
    for span in names.take(MAX_NAMES_PER_ITEM) {
        let (name, at) =
            (&source[span.clone()], document.location(shift_span(span, location.span.start)));
        let is_known = mentions.iter().any(|mention| mention.location.contains(&at));
        if handoff.json().is_none() && !is_known && is_only_in_open_items(name) {
            mentions.push(Mention::new(SymbolRef::Name(name.to_owned()), at, Role::NextSteps));
        }
    }
    // A symbol that the handoff describes elsewhere already existed, though perhaps uncommitted.
    let already_existed = |symbol: &SymbolRef| {
        handoff.mentions.iter().filter(|mention| mention.target == *symbol).any(|it| {
            !matches!(it.role, Role::NextSteps | Role::QuickStart | Role::Questions | Role::Goal)
                && it.intent != MentionIntent::Proposed
                && !open.iter().any(|step| step.item.location.contains(&it.location))
        })
    };
    // "Write tests for `parse`" does not ask for `parse`.
    let preposition =
        regex!(r"(?i-u)\b(?:for|of|to|in|from|on|once|after|using|around)(?: the)? [`*]*$");
    let asks_to_add = !step.is_step || has_creation_verb(text) || is_unbuilt_note(text);
    mentions.retain(|mention| {
        let before = &document.text[location.span.start..mention.location.span.start];
        let is_only_used = step.is_step && mention.target.is_name() && preposition.is_match(before);
        let is_requested = asks_to_add && !mention.reports_removal() && !is_only_used;
        (is_requested || mention.intent == MentionIntent::Proposed)
            && !already_existed(&mention.target)
    });
    mentions.into_iter().unique_by(|mention| mention.target.clone()).collect()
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
        anyhow::Ok(versions.trace([(0, mention)], TraceBy::Text)?.remove(&0))
    };
    let own = origin_in(&handoff, mention)?;
    let mut commits = own.iter().map(Origin::base_commit).collect_vec();
    commits.extend(own.is_none_or(|origin| !origin.is_appended).then_some(written_at));
    let is_same = |other: &&Mention| other.target == mention.target && other.role == mention.role;
    for other in handoff.workspace.entries().filter(|it| *it != handoff && it.date <= handoff.date)
    {
        if other.path().parent() == handoff.path().parent()
            && let same @ [_, ..] = &other.mentions.iter().filter(is_same).collect_vec()[..]
            && let Some(step) = other.open_steps().find(|step| step.text == item.text)
            && let Some(copied) = same.iter().find(|it| step.location.contains(&it.location))
        {
            commits.extend(origin_in(&other, copied)?.map(|origin| origin.base_commit()));
        }
    }
    Ok(commits.into_iter().max_by_key(|id| history.count_since(*id).ok()).unwrap_or(written_at))
}
