//! What a handoff says is yet to be made, and is there now.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::origin::{Origin, Versions};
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

/// Each costs a search of the code.
const MAX_ITEMS: usize = 200;
const MAX_NAMES_PER_ITEM: usize = 20;

/// What the repository shows about an item that asks for something to be made.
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

/// Each open step or gap that asks for something which was not there when it was written. `then`
/// is the state of the handoff as a whole.
pub fn collect_since(
    handoff: Entry,
    history: &History,
    then: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<StepEvidence>> {
    let repo = &handoff.workspace.repo;
    let open = open_items(&handoff);
    let wanted: Vec<_> = open
        .iter()
        .map(|(point, is_step)| requested_mentions(&handoff, point, *is_step, &open))
        .collect();
    let names = wanted.iter().flatten().filter(|it| matches!(it.target, SymbolRef::Name(_)));
    let absent = repo
        .work_tree
        .missing_from_code(&names.map(|it| it.target.text()).collect::<Vec<_>>(), cancel)?;
    let is_absent = |target: &SymbolRef| match target {
        SymbolRef::Name(name) => absent.contains(&name.as_str()),
        SymbolRef::Path(path) => repo.work_tree.files_at(path).next().is_none(),
    };
    let mut all = Vec::new();
    for ((point, is_step), mentions) in open.iter().zip(&wanted) {
        let (lacking, there): (Vec<_>, Vec<_>) =
            mentions.iter().partition(|it| is_absent(&it.target));
        let mut signals = Vec::new();
        if let Some(first) = there.first() {
            let base = find_base_commit(handoff, history, point, first, then)?;
            let answers = repo.additions_since(
                base,
                &there.iter().map(|it| &it.target).collect::<Vec<_>>(),
                cancel,
            )?;
            for (mention, answer) in there.into_iter().zip(answers) {
                let is_news = |it: &Addition| {
                    let may_be_older =
                        it.commit.is_none() || handoff.uncommitted_files.contains(&it.file);
                    (mention.intent == MentionIntent::Proposed || !is_step || !may_be_older)
                        && handoff.workspace.entry_for(&it.file).is_none()
                };
                signals.extend(
                    answer.filter(is_news).map(|it| Signal::Added(mention.target.clone(), it)),
                );
            }
        }
        let is_set_off =
            |it: &&Mention| handoff.mentions.iter().any(|own| own.location == it.location);
        signals.extend(
            lacking.into_iter().filter(is_set_off).map(|it| Signal::Missing(it.target.clone())),
        );
        if !signals.is_empty() {
            all.push(StepEvidence { item: Item::clone(point), is_step: *is_step, signals });
        }
    }
    Ok(all)
}

/// Each with whether it is a step.
fn open_items(handoff: &Handoff) -> Vec<(&Item, bool)> {
    let steps = handoff.open_steps().map(|it| (it, true));
    let gaps = [Role::State, Role::Blockers, Role::Context].map(|it| handoff.items_with_role(it));
    let gaps = gaps.into_iter().flatten().filter(|it| !it.is_done() && is_unbuilt_note(&it.text));
    let mut seen = FxHashSet::default();
    let all = steps.chain(gaps.map(|it| (it, false)));
    all.filter(|(it, _)| seen.insert((it.location.path.clone(), it.location.span.start)))
        .take(MAX_ITEMS)
        .collect()
}

/// What the point asks to have made. Steps often spell a new name without backticks.
fn requested_mentions(
    handoff: &Handoff,
    point: &Item,
    is_step: bool,
    open: &[(&Item, bool)],
) -> Vec<Mention> {
    let (document, text) = (handoff.document(&point.location), handoff.text(&point.location));
    let mut all: Vec<_> = handoff
        .mentions
        .iter()
        .filter(|it| point.location.contains(&it.location))
        .take(MAX_NAMES_PER_ITEM)
        .cloned()
        .collect();
    for span in
        words(text).filter(|span| is_identifier_like(&text[span.clone()])).take(MAX_NAMES_PER_ITEM)
    {
        let location = document.location(shift_span(span.clone(), point.location.span.start));
        let uses = |text: &str| text.matches(&handoff.text(&location)).count();
        let is_only_ahead = || {
            uses(&document.text)
                == open.iter().map(|(it, _)| uses(handoff.text(&it.location))).sum::<usize>()
        };
        if handoff.json().is_none()
            && !all.iter().any(|it| it.location.contains(&location))
            && is_only_ahead()
        {
            all.push(Mention::new(
                SymbolRef::Name(text[span].to_owned()),
                location,
                Role::NextSteps,
            ));
        }
    }
    // What it calls present was there, though perhaps not committed.
    let is_present = |target: &SymbolRef| {
        handoff.mentions.iter().filter(|it| it.target == *target).any(|it| {
            !matches!(it.role, Role::NextSteps | Role::QuickStart | Role::Questions | Role::Goal)
                && it.intent != MentionIntent::Proposed
                && !open.iter().any(|(point, _)| point.location.contains(&it.location))
        })
    };
    // "Write tests for `parse`" does not ask for `parse`.
    let is_only_used = |it: &Mention| {
        let before = document.slice(&(point.location.span.start..it.location.span.start));
        is_step
            && matches!(it.target, SymbolRef::Name(_))
            && regex!(r"(?i-u)\b(?:for|of|to|in|from|on|once|after|using|around)(?: the)? [`*]*$")
                .is_match(before)
    };
    let is_to_make = !is_step || has_creation_verb(&point.text) || is_unbuilt_note(&point.text);
    let mut seen = FxHashSet::default();
    all.retain(|it| {
        (it.intent == MentionIntent::Proposed
            || is_to_make && !it.reports_removal() && !is_only_used(it))
            && !is_present(&it.target)
            && seen.insert(it.target.clone())
    });
    all
}

/// A step is as old as its line, and as the oldest handoff that it was copied from.
fn find_base_commit(
    handoff: Entry,
    history: &History,
    point: &Item,
    mention: &Mention,
    then: CommitId,
) -> Result<CommitId> {
    let origin_in = |handoff: &Handoff, repo, mention: &Mention| {
        Versions::load(handoff, repo, history)?
            .mention_origins([(0, mention)].into_iter())
            .map(|mut it| it.remove(&0))
    };
    let repo = &handoff.workspace.repo;
    let own = origin_in(&handoff, repo, mention)?;
    let mut states: Vec<_> = own.iter().map(Origin::base_commit).collect();
    states.extend(own.is_none_or(|it| !it.appended).then_some(then));
    let is_earlier = |it: &Entry| {
        *it != handoff && it.date <= handoff.date && it.path().parent() == handoff.path().parent()
    };
    for other in handoff.workspace.entries().filter(is_earlier) {
        let mut same = other
            .mentions
            .iter()
            .filter(|it| it.target == mention.target && it.role == mention.role)
            .peekable();
        let steps =
            if same.peek().is_some() { other.handoff().open_steps().collect() } else { Vec::new() };
        if let Some(step) = steps.iter().find(|it| it.text == point.text)
            && let Some(copied) = same.find(|it| step.location.contains(&it.location))
        {
            states.extend(origin_in(&other, repo, copied)?.map(|it| it.base_commit()));
        }
    }
    Ok(states.into_iter().max_by_key(|id| history.count_since(*id).ok()).unwrap_or(then))
}
