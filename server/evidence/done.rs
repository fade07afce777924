//! What a handoff says is yet to be made, and is there now.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::{
    model::{Mention, Role, Stance, Target},
    reading::points::{self, Point},
    repo::{CommitId, Made},
    text::regex,
    workspace::Entry,
};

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

/// Each open step or gap that asks for something which was not there `then`.
pub fn since(handoff: Entry, then: CommitId) -> Result<Vec<Done>> {
    let repo = &handoff.workspace.repo;
    let steps = points::with_role(&handoff, Role::NextSteps).into_iter().map(|it| (it, true));
    let gaps =
        [Role::State, Role::Blockers, Role::Context].map(|it| points::with_role(&handoff, it));
    let gaps = gaps.into_iter().flatten().filter(|point| says_not_yet(&point.text));
    let mut open: Vec<_> = steps.chain(gaps.map(|it| (it, false))).collect();
    open.retain(|(point, _)| !point.is_settled);
    let mut seen = FxHashSet::default();
    open.retain(|(point, _)| seen.insert((point.place.path.clone(), point.place.span.start)));

    // What it calls present was there, though perhaps not committed.
    let is_ahead = |mention: &Mention| {
        matches!(mention.role, Role::NextSteps | Role::QuickStart | Role::Questions | Role::Goal)
            || mention.stance == Stance::Proposes
            || open.iter().any(|(point, _)| point.place.contains(&mention.place))
    };
    let present: FxHashSet<_> =
        handoff.mentions.iter().filter(|it| !is_ahead(it)).map(|it| &it.target).collect();
    let wanted = |point: &Point, is_step: bool| {
        let is_to_make = !is_step || asks_to_make(&point.text) || says_not_yet(&point.text);
        let (mut seen, all) = (FxHashSet::default(), handoff.handoff().mentions.iter());
        let all = all.filter(|it| point.place.contains(&it.place) && !present.contains(&it.target));
        let all =
            all.filter(|it| it.stance == Stance::Proposes || is_to_make && !it.reports_removal());
        all.filter(|it| seen.insert(&it.target)).collect::<Vec<_>>()
    };
    let wanted: Vec<_> = open.iter().map(|(point, is_step)| wanted(point, *is_step)).collect();
    let targets: Vec<_> = wanted.iter().flatten().map(|mention| &mention.target).collect();
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let names = targets.iter().filter(|it| matches!(it, Target::Name(_))).map(|it| it.text());
    let absent = repo.work_tree.lacking(&names.collect::<Vec<_>>())?;
    let is_absent = |target: &Target| match target {
        Target::Name(name) => absent.contains(&name.as_str()),
        Target::Path(path) => repo.work_tree.files_at(path).next().is_none(),
    };
    let mut answers = repo.made_since(then, &targets)?.into_iter();
    let mut done = Vec::new();
    for ((point, is_step), mentions) in open.iter().zip(wanted) {
        let (mut made, mut lacking) = (Vec::new(), Vec::new());
        for (mention, answer) in mentions.into_iter().zip(answers.by_ref()) {
            let is_news = |it: &Made| {
                let may_be_older = it.commit.is_none() || handoff.uncommitted.contains(&it.file);
                (mention.stance == Stance::Proposes || !is_step || !may_be_older)
                    && handoff.workspace.owner(&it.file).is_none()
            };
            match answer.filter(is_news) {
                Some(answer) => made.push((mention.target.clone(), answer)),
                None if is_absent(&mention.target) => lacking.push(mention.target.clone()),
                None => {}
            }
        }
        if !made.is_empty() || !lacking.is_empty() {
            done.push(Done { point: point.clone(), is_step: *is_step, made, lacking });
        }
    }
    Ok(done)
}
