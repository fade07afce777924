//! Matches steps to later commits by the words that they share.
//!
//! Most steps name no code, so a commit's message and the names that it adds are the only evidence.
//! A word counts for more the rarer it is in the repository's own commits. The weights were chosen
//! on labelled public repositories; see docs/measurements.md.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, chain};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    agreement::{self, Statement},
    signal::Signal,
};
use crate::{
    git::{Commit, CommitId},
    model::Step,
    repo::{CancelToken, History},
    text::{
        keywords::{self, Keywords},
        regex,
    },
    workspace::Entry,
};

/// Steps are usually done soon after the handoff, so only this many of the first commits are read.
const MAX_COMMITS: usize = 100;

/// This many earlier commits are read too, to learn which words are common.
const BACKGROUND_COMMITS: usize = 100;

/// Reading a commit's files is slow, so only this many commits are searched for new definitions.
const MAX_COMMITS_WITH_DEFINITIONS: usize = 8;

const MAX_BODY_BYTES: usize = 3000;

/// The scores from which a step counts as matched by a commit, and as related to one.
const MATCHING_SCORE: f64 = 0.7;
const RELATED_SCORE: f64 = 0.45;

/// Whatever its surroundings add, a step needs this score of its own to count as matched.
const MIN_OWN_SCORE: f64 = 0.1;

/// A commit with this score is similar to a text that is not one of a list of steps.
const SIMILAR_SCORE: f64 = 0.22;

/// Among fewer commits, a single shared word shows nothing.
const MIN_COMMITS_FOR_ONE_WORD: usize = 4;

/// A score is halved for a commit that comes this many commits after the handoff.
const HALF_WEIGHT_DISTANCE: f64 = 40.0;

/// The commits made since a handoff was written.
#[derive(Default)]
pub struct CommitIndex {
    /// Newest first.
    commits: Vec<Arc<Commit>>,
    /// The first commits that did some work, oldest first.
    texts: Vec<CommitText>,
    /// The number of commits that have each keyword, and the number of commits that were counted.
    frequencies: FxHashMap<String, usize>,
    counted: usize,
    /// How many of the first commits changed no code.
    documentation_count: usize,
}

struct CommitText {
    commit: Arc<Commit>,
    statement: Statement,
    subject: Keywords,
    body: Keywords,
    /// The keywords in the paths of the files that the commit added.
    new_files: Keywords,
    /// The keywords in the names of all the files that the commit changed.
    changed_files: Keywords,
    new_code_files: usize,
}

/// The keywords of a step, each with its weight.
struct Query {
    words: Vec<(String, f64)>,
    total_weight: f64,
    /// The first keywords of the step's title.
    title: Vec<String>,
    statement: Statement,
}

struct Match<'a> {
    text: &'a CommitText,
    score: f64,
    shared: Vec<&'a str>,
    /// How much of the step's title is in the commit's subject, new files or new definitions.
    title_share: f64,
}

impl CommitIndex {
    pub fn build(handoff: Entry, history: &History, base: CommitId) -> Result<Self> {
        let commits = history.recent_commits(Some(base), usize::MAX)?;
        if commits.is_empty() {
            return Ok(Self::default());
        }
        let reverts = history.reverts_since(base)?;
        let is_undone = |commit: &Commit| {
            reverts.contains_key(&commit.id) || reverts.values().any(|it| it.id == commit.id)
        };
        let first = commits
            .iter()
            .rev()
            .filter(|it| it.parents.len() == 1 && !is_undone(it))
            .take(MAX_COMMITS)
            .collect_vec();
        let read = first.par_iter().map(|commit| CommitText::read(handoff, history, commit));
        let texts = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();
        let has_code = |commit: &Commit| {
            let filter = handoff.workspace.repo.work_tree.filter;
            history
                .changes(commit)
                .is_ok_and(|changes| changes.iter().any(|it| filter.is_code(&it.path)))
        };
        let documentation_count = first.iter().filter(|commit| !has_code(commit)).count();
        let earlier = history.first_parents(base, BACKGROUND_COMMITS)?;
        let mut frequencies = FxHashMap::default();
        let later_words = texts.iter().flat_map(|text| text.subject.union(&text.body).cloned());
        for word in chain(later_words, earlier.iter().flat_map(|it| keywords::extract(&it.subject)))
        {
            *frequencies.entry(word).or_default() += 1;
        }
        Ok(Self {
            counted: texts.len() + earlier.len(),
            commits,
            texts,
            frequencies,
            documentation_count,
        })
    }

    /// Returns all commits since the handoff, newest first.
    pub fn commits(&self) -> &[Arc<Commit>] {
        &self.commits
    }

    /// Counts the commits since the handoff, without merges and without those that changed no code.
    pub fn work_count(&self) -> usize {
        let non_merges = self.commits.iter().filter(|commit| !commit.is_merge()).count();
        non_merges - self.documentation_count
    }

    /// Counts the commits up to the handoff, but no more than `BACKGROUND_COMMITS`.
    pub fn earlier_count(&self) -> usize {
        self.counted - self.texts.len()
    }

    /// Counts the files of code that the first commits added.
    pub fn new_file_count(&self) -> usize {
        self.texts.iter().map(|text| text.new_code_files).sum()
    }

    /// Returns a commit that seems to have done the work that `description` describes.
    pub fn find_similar(&self, description: &str) -> Option<Arc<Commit>> {
        let query = self.query(description, "");
        let best = self.best_match(&query, &FxHashMap::default())?;
        (best.score >= SIMILAR_SCORE && best.shared.len() > 1).then(|| best.text.commit.clone())
    }

    /// Returns a signal for each step that a commit resembles.
    pub(super) fn match_steps(
        &self,
        handoff: Entry,
        steps: &[&Step],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Signal>>> {
        let queries =
            steps.iter().map(|step| self.query(&step.title, &step.item.text)).collect_vec();
        let definitions = self.read_definitions(handoff, &queries, cancel)?;
        let matches =
            queries.iter().map(|query| self.best_match(query, &definitions)).collect_vec();
        let scores = matches.iter().map(|it| it.as_ref().map_or(0.0, |it| it.score)).collect_vec();
        let signal = |(index, found): (usize, &Option<Match>)| {
            let found = found.as_ref()?;
            let is_same = |other: &&Match| {
                other.text.commit.id == found.text.commit.id && other.shared == found.shared
            };
            // A commit that matches many steps by the same words says nothing about any one of them.
            if matches.iter().flatten().filter(is_same).count() > 2 {
                return None;
            }
            // A match in the details alone is too often chance.
            let score = found.score + 0.3 * found.title_share + self.context_score(index, &scores);
            let score = if found.title_share > 0.0 { score } else { 0.0 };
            self.classify(steps[index], &queries[index], found, score)
        };
        Ok(matches.iter().enumerate().map(signal).collect())
    }

    /// Steps are mostly done in order. So a step is more likely done if the steps around it match
    /// commits too, and if it comes early and many commits have followed.
    fn context_score(&self, index: usize, scores: &[f64]) -> f64 {
        let around = index.saturating_sub(2)..scores.len().min(index + 3);
        let neighbours = around
            .filter(|other| *other != index || scores.len() == 1)
            .map(|other| scores[other])
            .collect_vec();
        let mean = neighbours.iter().sum::<f64>() / neighbours.len() as f64;
        1.2 * mean + 0.1 * (self.texts.len() as f64).ln_1p() / (index + 1) as f64
    }

    fn classify(&self, step: &Step, query: &Query, found: &Match, score: f64) -> Option<Signal> {
        let commit = found.text.commit.clone();
        // In a short history, one shared word may be chance, unless it is an issue number or the step has no other.
        let is_telling = found.shared.len() > 1
            || query.words.len() == 1
            || found.shared[0].contains(['#', '-'])
            || self.texts.len() >= MIN_COMMITS_FOR_ONE_WORD;
        if score < RELATED_SCORE || !is_telling {
            return None;
        }
        let is_mentioned = |word: &str| self.texts.iter().any(|text| text.mentions(word));
        let is_match = score >= MATCHING_SCORE
            && found.score >= MIN_OWN_SCORE
            && !agreement::is_preparation(&commit.subject, &step.title)
            && !agreement::leaves_part_out(&step.title, &found.text.subject, is_mentioned);
        Some(if is_match { Signal::MatchingCommit(commit) } else { Signal::RelatedCommit(commit) })
    }

    /// Returns a value near 1 for a word that few commits have, and near 0 for one that most have.
    fn rarity(&self, word: &str) -> f64 {
        // The added 20 keep a young repository's few commits from making every word common.
        let total = (self.counted + 20) as f64;
        let count = self.frequencies.get(word).copied().unwrap_or(1);
        (total / (count + 1) as f64).ln() / (total / 2.0).ln()
    }

    /// Weighs the opening words of a step most, then the rest of its title, and then its details.
    fn query(&self, title: &str, details: &str) -> Query {
        // In "After the release, tell support", the release is not the step's own work.
        let condition = regex!(r"(?i-u)^(?:after|once|when|if) (?u:[^,]){1,80}, ");
        let (title, details) = (&*condition.replace(title, ""), &*condition.replace(details, ""));
        let unnumbered = regex!(r"^\W*(?:\w+ ?[0-9]*:|[0-9]+\W)").replace(title, "");
        let opening =
            regex!(r" [—–-] |[:：（(。]|\. |\*\* ").split(&unnumbered).next().unwrap_or_default();
        let tiers = [(opening, 8, 1.0), (title, 14, 0.5), (details, 60, 0.3)];
        let words = tiers.into_iter().flat_map(|(text, limit, weight)| {
            keywords::extract(text).into_iter().take(limit).map(move |word| (word, weight))
        });
        let words = words.unique_by(|(word, _)| word.clone());
        let words = words
            .map(|(word, weight)| (self.rarity(&word) * weight, word))
            .map(|(weight, word)| (word, weight))
            .collect_vec();
        Query {
            total_weight: words.iter().map(|(_, weight)| weight).sum(),
            words,
            statement: Statement::parse(title),
            title: keywords::extract(title).into_iter().take(14).collect(),
        }
    }

    /// Reads the new definitions of the commits that match best so far, and then of the first ones.
    fn read_definitions(
        &self,
        handoff: Entry,
        queries: &[Query],
        cancel: &CancelToken,
    ) -> Result<FxHashMap<CommitId, Keywords>> {
        let Some(history) = handoff.workspace.repo.history.as_ref().filter(|_| !queries.is_empty())
        else {
            return Ok(FxHashMap::default());
        };
        let none = FxHashMap::default();
        let best =
            queries.iter().filter_map(|query| self.best_match(query, &none)).map(|it| it.text);
        let texts =
            chain!(self.texts.iter().take(2), best, &self.texts).unique_by(|text| text.commit.id);
        let read = |text: &CommitText| {
            cancel.check()?;
            Ok((
                text.commit.id,
                keywords::extract_set(&history.new_definitions(&text.commit)?.join(" ")),
            ))
        };
        texts.take(MAX_COMMITS_WITH_DEFINITIONS).collect_vec().into_par_iter().map(read).collect()
    }

    fn best_match<'a>(
        &'a self,
        query: &'a Query,
        definitions: &FxHashMap<CommitId, Keywords>,
    ) -> Option<Match<'a>> {
        let none = Keywords::default();
        let matches = self.texts.iter().enumerate().map(|(distance, text)| {
            let defined = definitions.get(&text.commit.id).unwrap_or(&none);
            // A long text contains some of the words by chance.
            let sources = [
                (&text.subject, 1.0),
                (&text.body, 0.5),
                (&text.new_files, 1.0),
                (defined, 1.0),
                (&text.changed_files, 0.3),
            ];
            let sources =
                sources.map(|(words, weight)| (words, weight / (1.0 + words.len() as f64 / 200.0)));
            let (mut covered, mut in_subject, mut shared) = (0.0, 0.0, Vec::new());
            for (word, weight) in &query.words {
                let found = sources.iter().filter(|(words, _)| words.contains(word));
                let Some(source_weight) = found.map(|(_, weight)| *weight).reduce(f64::max) else {
                    continue;
                };
                covered += weight * source_weight;
                in_subject += if text.subject.contains(word) { self.rarity(word) } else { 0.0 };
                shared.push(word.as_str());
            }
            // The score adds how much of the step the commit covers, and how much of the commit's
            // subject the step covers. The added 2 keep a single word from covering everything.
            let subject_weight = || text.subject.iter().map(|word| self.rarity(word)).sum::<f64>();
            let of_subject =
                if in_subject > 0.0 { in_subject / (subject_weight() + 2.0) } else { 0.0 };
            let score = covered / (query.total_weight + 2.0) + of_subject / 2.0;
            let is_named = |word: &&String| {
                [&text.subject, &text.new_files, defined].iter().any(|it| it.contains(*word))
            };
            let named: f64 =
                query.title.iter().filter(is_named).map(|word| self.rarity(word)).sum();
            let title_share = if named > 0.0 {
                named / (query.title.iter().map(|word| self.rarity(word)).sum::<f64>() + 1.0)
            } else {
                0.0
            };
            Match {
                title_share,
                text,
                score: score / (1.0 + distance as f64 / HALF_WEIGHT_DISTANCE),
                shared,
            }
        });
        let matches = matches.filter(|it| {
            !it.shared.is_empty()
                && !it.text.statement.contradicts(&query.statement)
                && !self.is_taken_back(it.text)
        });
        matches.max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// Returns whether a later commit says in words that it undoes this one.
    fn is_taken_back(&self, text: &CommitText) -> bool {
        let mut later = self.texts.iter().skip_while(|it| it.commit.id != text.commit.id).skip(1);
        text.subject.len() > 1
            && !text.statement.takes_back()
            && later.any(|it| it.statement.takes_back() && text.subject.is_subset(&it.subject))
    }
}

impl CommitText {
    fn mentions(&self, word: &str) -> bool {
        [&self.subject, &self.body, &self.new_files, &self.changed_files]
            .iter()
            .any(|it| it.contains(word))
    }

    /// Returns `None` for a commit that changed only the handoff, and so restates its steps.
    fn read(handoff: Entry, history: &History, commit: &Arc<Commit>) -> Result<Option<Self>> {
        let changes = history.changes(commit)?;
        if !changes.is_empty() && changes.iter().all(|change| handoff.contains_file(&change.path)) {
            return Ok(None);
        }
        let body = history.body(commit.id)?;
        // Trailers name people and tools, and a list of what is left names work that was not done.
        let noise = regex!(
            r"(?mi-u)^[\w-]+-by:(?u:.)*|^(?u:.)*generated with(?u:.)*|^(?:todo|next|remaining|follow-?ups?)\b[\w ]*:(?su:.)*"
        );
        let body = noise.replace_all(&body[..body.floor_char_boundary(MAX_BODY_BYTES)], "");
        let filter = handoff.workspace.repo.work_tree.filter;
        let added = changes.iter().filter(|change| change.old.is_none()).take(40);
        let paths: FxHashSet<_> = added.flat_map(|change| change.path.components()).collect();
        Ok(Some(Self {
            commit: commit.clone(),
            new_code_files: changes
                .iter()
                .filter(|it| it.old.is_none() && filter.is_program(&it.path))
                .count(),
            statement: Statement::parse(&commit.subject),
            subject: keywords::extract_set(&commit.subject),
            body: keywords::extract_set(&body),
            changed_files: keywords::extract_set(
                &changes.iter().take(40).map(|it| it.path.file_name()).join(" "),
            ),
            new_files: keywords::extract_set(&paths.into_iter().join(" ")),
        }))
    }
}
