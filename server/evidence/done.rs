//! What a handoff says is yet to be made, and is there now.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::origin::{Origin, Versions};
use crate::{
    model::{Handoff, Mention, Role, Stance, Target},
    reading::points::{self, Point},
    repo::{CommitId, History, Made},
    text::{
        regex, shifted,
        word::{is_code_shaped, words},
    },
    workspace::Entry,
};

/// Each costs a search of the code.
const MAX_POINTS: usize = 200;
const MAX_NAMES_OF_A_POINT: usize = 20;

#[derive(Debug)]
pub struct Done {
    pub point: Point,
    /// Else it is a line which says that something is not built yet.
    pub is_step: bool,
    pub made: Vec<(Target, Made)>,
    /// What it asks for too, and is still not there.
    pub lacking: Vec<Target>,
}

fn says_not_yet(text: &str) -> bool {
    regex!(
        r"(?xi-u)(?:\bnot|n't|\bnever)\ (?:yet\ )?(?:been\ )?
          (?:built|implemented|written|created|started|added|exists?)\b
          |\bunimplemented\b|\bnot[\ _]started\b|\bno\ (?u:[^.]){1,60}\ yet\b|\byet\ to\ be\b"
    )
    .is_match(text)
}

fn asks_to_make(text: &str) -> bool {
    regex!(
        r"(?xi)(?-u:\b)(?:add|create|introduce|implement|write|define|extract|build|scaffold|expose|new)(?-u:\b)
          |добав|созда|реализова|напис|추가|구현|添加|实现|创建"
    )
    .is_match(text)
}

/// Each open step or gap that asks for something which was not there when it was written. `then`
/// is the state of the handoff as a whole.
pub fn since(handoff: Entry, history: &History, then: CommitId) -> Result<Vec<Done>> {
    let repo = &handoff.workspace.repo;
    let open = open_points(&handoff);
    let wanted: Vec<_> =
        open.iter().map(|(point, is_step)| wanted(&handoff, point, *is_step, &open)).collect();
    let names = wanted.iter().flatten().filter(|it| matches!(it.target, Target::Name(_)));
    let absent = repo.work_tree.lacking(&names.map(|it| it.target.text()).collect::<Vec<_>>())?;
    let is_absent = |target: &Target| match target {
        Target::Name(name) => absent.contains(&name.as_str()),
        Target::Path(path) => repo.work_tree.files_at(path).next().is_none(),
    };
    let mut all = Vec::new();
    for ((point, is_step), mentions) in open.iter().zip(&wanted) {
        let (lacking, there): (Vec<_>, Vec<_>) =
            mentions.iter().partition(|it| is_absent(&it.target));
        let mut made = Vec::new();
        if let Some(first) = there.first() {
            let base = first_written(handoff, history, point, first, then)?;
            let answers =
                repo.made_since(base, &there.iter().map(|it| &it.target).collect::<Vec<_>>())?;
            for (mention, answer) in there.into_iter().zip(answers) {
                let is_news = |it: &Made| {
                    let may_be_older =
                        it.commit.is_none() || handoff.uncommitted.contains(&it.file);
                    (mention.stance == Stance::Proposes || !is_step || !may_be_older)
                        && handoff.workspace.owner(&it.file).is_none()
                };
                made.extend(answer.filter(is_news).map(|it| (mention.target.clone(), it)));
            }
        }
        let is_set_off = |it: &&Mention| handoff.mentions.iter().any(|own| own.place == it.place);
        let lacking: Vec<_> =
            lacking.into_iter().filter(is_set_off).map(|it| it.target.clone()).collect();
        if !made.is_empty() || !lacking.is_empty() {
            all.push(Done { point: point.clone(), is_step: *is_step, made, lacking });
        }
    }
    Ok(all)
}

/// Each with whether it is a step.
fn open_points(handoff: &Handoff) -> Vec<(Point, bool)> {
    let steps = points::open_steps(handoff).into_iter().map(|it| (it, true));
    let gaps =
        [Role::State, Role::Blockers, Role::Context].map(|it| points::with_role(handoff, it));
    let gaps = gaps.into_iter().flatten().filter(|it| !it.is_settled && says_not_yet(&it.text));
    let mut seen = FxHashSet::default();
    let all = steps.chain(gaps.map(|it| (it, false)));
    all.filter(|(it, _)| seen.insert((it.place.path.clone(), it.place.span.start)))
        .take(MAX_POINTS)
        .collect()
}

/// What the point asks to have made. Steps often spell a new name without backticks.
fn wanted(handoff: &Handoff, point: &Point, is_step: bool, open: &[(Point, bool)]) -> Vec<Mention> {
    let (document, text) = (handoff.document(&point.place), handoff.text(&point.place));
    let mut all: Vec<_> = handoff
        .mentions
        .iter()
        .filter(|it| point.place.contains(&it.place))
        .take(MAX_NAMES_OF_A_POINT)
        .cloned()
        .collect();
    for span in
        words(text).filter(|span| is_code_shaped(&text[span.clone()])).take(MAX_NAMES_OF_A_POINT)
    {
        let place = document.place(shifted(span.clone(), point.place.span.start));
        let uses = |text: &str| text.matches(&handoff.text(&place)).count();
        let is_only_ahead = || {
            uses(&document.text)
                == open.iter().map(|(it, _)| uses(handoff.text(&it.place))).sum::<usize>()
        };
        if handoff.json().is_none()
            && !all.iter().any(|it| it.place.contains(&place))
            && is_only_ahead()
        {
            all.push(Mention::bare(Target::Name(text[span].to_owned()), place, Role::NextSteps));
        }
    }
    // What it calls present was there, though perhaps not committed.
    let is_present = |target: &Target| {
        handoff.mentions.iter().filter(|it| it.target == *target).any(|it| {
            !matches!(it.role, Role::NextSteps | Role::QuickStart | Role::Questions | Role::Goal)
                && it.stance != Stance::Proposes
                && !open.iter().any(|(point, _)| point.place.contains(&it.place))
        })
    };
    // "Write tests for `parse`" does not ask for `parse`.
    let is_only_used = |it: &Mention| {
        let before = document.slice(&(point.place.span.start..it.place.span.start));
        is_step
            && matches!(it.target, Target::Name(_))
            && regex!(r"(?i-u)\b(?:for|of|to|in|from|on|once|after|using|around)(?: the)? [`*]*$")
                .is_match(before)
    };
    let is_to_make = !is_step || asks_to_make(&point.text) || says_not_yet(&point.text);
    let mut seen = FxHashSet::default();
    all.retain(|it| {
        (it.stance == Stance::Proposes || is_to_make && !it.reports_removal() && !is_only_used(it))
            && !is_present(&it.target)
            && seen.insert(it.target.clone())
    });
    all
}

/// A step is as old as its line, and as the oldest handoff that it was copied from.
fn first_written(
    handoff: Entry,
    history: &History,
    point: &Point,
    mention: &Mention,
    then: CommitId,
) -> Result<CommitId> {
    let origin_in = |handoff: &Handoff, repo, mention: &Mention| {
        Versions::of(handoff, repo, history)?
            .origins([(0, mention)].into_iter())
            .map(|mut it| it.remove(&0))
    };
    let repo = &handoff.workspace.repo;
    let own = origin_in(&handoff, repo, mention)?;
    let mut states: Vec<_> = own.iter().map(Origin::then).collect();
    states.extend(own.is_none_or(|it| !it.appended).then_some(then));
    let is_earlier = |it: &Entry| {
        *it != handoff && it.date <= handoff.date && it.path().folder() == handoff.path().folder()
    };
    for other in handoff.workspace.entries().filter(is_earlier) {
        let mut same = other
            .mentions
            .iter()
            .filter(|it| it.target == mention.target && it.role == mention.role)
            .peekable();
        let steps = if same.peek().is_some() { points::open_steps(&other) } else { Vec::new() };
        if let Some(step) = steps.iter().find(|it| it.text == point.text)
            && let Some(copied) = same.find(|it| step.place.contains(&it.place))
        {
            states.extend(origin_in(&other, repo, copied)?.map(|it| it.then()));
        }
    }
    Ok(states.into_iter().max_by_key(|id| history.count_since(*id).ok()).unwrap_or(then))
}
