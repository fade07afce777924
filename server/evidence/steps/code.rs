//! Finds out whether the names and files that a handoff asks for have been added or removed since.

use anyhow::Result;
use itertools::Itertools;

use super::{
    requests::{self, OpenItem},
    signal::{Placeholder, Signal, StepEvidence},
};
use crate::{
    code::{SymbolRef, definition, filter::is_test},
    evidence::{
        mention_age::MatchBy,
        origin::{Origin, Versions},
        work_tree::find_unlisted,
    },
    git::CommitId,
    model::{Handoff, Item, Mention, MentionIntent},
    repo::{Addition, CancelToken, History, Occurrence, WorkTree},
    text::word::{contains_word, other_spellings},
    workspace::Entry,
};

/// Returns the evidence for each open item that asks to add or remove something. `written_at` is the
/// commit at which the handoff was last written.
pub fn collect_since(
    handoff: Entry,
    history: &History,
    written_at: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<StepEvidence>> {
    let work_tree = &handoff.workspace.repo.work_tree;
    let open = requests::find_open_items(&handoff);
    let requested =
        open.iter().map(|item| requests::requested_mentions(&handoff, item, &open)).collect_vec();
    let spellings =
        requested.iter().flatten().flat_map(|it| spellings_of(&it.target)).collect_vec();
    let missing = find_unlisted(work_tree, spellings.iter().collect(), cancel)?;
    let present = spellings.iter().filter(|it| it.is_name() && !missing.contains(it));
    work_tree.locate(&present.map(SymbolRef::text).collect_vec());

    let mut evidence = Vec::new();
    for (open, mentions) in open.iter().zip(&requested) {
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        for mention in mentions {
            match spellings_of(&mention.target).find(|spelling| !missing.contains(spelling)) {
                Some(spelling) => present.push((mention, spelling)),
                // Words from `add_plain_names` may not be code, so they are not reported as missing.
                None if handoff
                    .mentions()
                    .iter()
                    .any(|parsed| parsed.location == mention.location) =>
                {
                    absent.push(Signal::Missing(mention.target.clone()));
                }
                None => {}
            }
        }
        let mut signals = find_additions(handoff, history, open, &present, written_at, cancel)?;
        signals.extend(absent);
        signals.extend(find_removals(handoff, history, open.item, written_at, cancel)?);
        if !signals.is_empty() {
            evidence.push(StepEvidence { item: open.item.clone(), is_step: open.is_step, signals });
        }
    }
    Ok(evidence)
}

/// Returns the symbol, and then the same name in other naming styles.
fn spellings_of(symbol: &SymbolRef) -> impl Iterator<Item = SymbolRef> {
    let others = if symbol.is_name() { other_spellings(symbol.text()) } else { Vec::new() };
    [symbol.clone()].into_iter().chain(others.into_iter().map(SymbolRef::Name))
}

/// Returns the signals for the requested symbols that exist now, each in the spelling that exists.
fn find_additions(
    handoff: Entry,
    history: &History,
    open: &OpenItem,
    present: &[(&Mention, SymbolRef)],
    written_at: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<Signal>> {
    let Some((first, _)) = present.first() else { return Ok(Vec::new()) };
    let repo = &handoff.workspace.repo;
    let base = find_base_commit(handoff, history, open.item, first, written_at)?;
    let additions =
        repo.additions_since(base, &present.iter().map(|(_, it)| it).collect_vec(), cancel)?;
    let signals = present.iter().zip(additions).filter_map(|((mention, symbol), addition)| {
        let Some(addition) = addition else {
            let is_denied =
                !open.is_step && symbol.is_name() && requests::is_said_not_built(&handoff, mention);
            let found =
                is_denied.then(|| repo.work_tree.occurrences(symbol.text()))?.into_iter().next()?;
            let is_real = found.is_definition && !is_stub(&repo.work_tree, &found);
            return is_real.then(|| Signal::AlreadyDefined(symbol.clone(), found.path));
        };
        is_progress(handoff, mention, &addition, open.is_step).then(|| {
            match find_placeholder(&repo.work_tree, open.item, symbol, &addition) {
                Some(placeholder) => Signal::Stubbed(symbol.clone(), addition, placeholder),
                None => Signal::Added(symbol.clone(), addition),
            }
        })
    });
    Ok(signals.collect())
}

/// Returns why a symbol that now exists is not yet the work that `item` asks for.
fn find_placeholder(
    work_tree: &WorkTree,
    item: &Item,
    symbol: &SymbolRef,
    addition: &Addition,
) -> Option<Placeholder> {
    let SymbolRef::Name(name) = symbol else {
        let mut files = work_tree.files_at(symbol.text());
        let is_empty = files.all(|file| {
            work_tree.text(file).is_some_and(|text| definition::is_empty_file(file, &text))
        });
        // An empty `__init__.py` or `.gitkeep` is complete.
        return (is_empty && !addition.file.file_name().starts_with(['_', '.']))
            .then_some(Placeholder::EmptyFile);
    };
    let found = work_tree.occurrences(name);
    let mut definitions = found.iter().filter(|it| it.is_definition).peekable();
    if definitions.peek().is_some() {
        return definitions.all(|it| is_stub(work_tree, it)).then_some(Placeholder::Stub);
    }
    let text = item.text.to_lowercase();
    let asks_for_test = ["test", "tests"].iter().any(|word| contains_word(&text, word));
    (!asks_for_test && found.iter().all(|it| is_test(&it.path))).then_some(Placeholder::OnlyInTests)
}

fn is_stub(work_tree: &WorkTree, occurrence: &Occurrence) -> bool {
    work_tree.text(&occurrence.path).is_some_and(|text| {
        let offset = text.split_inclusive('\n').take(occurrence.line - 1).map(str::len).sum();
        definition::is_stub(definition::definition_at(&text, offset))
    })
}

/// Returns a signal for each name or file that `item` asks to remove.
fn find_removals(
    handoff: Entry,
    history: &History,
    item: &Item,
    base: CommitId,
    cancel: &CancelToken,
) -> Result<Vec<Signal>> {
    let repo = &handoff.workspace.repo;
    let symbols =
        requests::mentions_to_remove(&handoff, item).into_iter().map(|it| &it.target).collect_vec();
    if symbols.is_empty() {
        return Ok(Vec::new());
    }
    let missing = find_unlisted(&repo.work_tree, symbols.iter().copied().collect(), cancel)?;
    let (gone, kept): (Vec<_>, Vec<_>) = symbols.into_iter().partition(|it| missing.contains(it));
    let removals = repo.recent_removals(&gone, history.count_since(base)? + 1, cancel)?;
    let removed = gone
        .into_iter()
        .filter_map(|it| Some(Signal::Removed(it.clone(), removals.get(it)?.clone())));
    Ok(removed.chain(kept.into_iter().map(|it| Signal::NotRemoved(it.clone()))).collect())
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
    let mut candidates = other.mentions().iter().filter(is_same).peekable();
    // Return early if `other` does not mention the symbol, to avoid searching its steps.
    candidates.peek()?;
    let step = other.open_steps().map(|it| &it.item).find(|step| step.text == item.text)?;
    candidates.find(|candidate| step.location.contains(&candidate.location))
}
