//! The state machine: how a context moves, and what the files say of where it is.

use super::{
    outputs::Specs,
    stage::{DISCOVERY_DATA, Stage, Status},
    state::{Context, Marks, Progress},
};
use crate::actions::Desk;

impl Context {
    pub fn has_output(&self, desk: &Desk, stage: Stage) -> bool {
        match stage {
            Stage::Design => !Specs::paths(desk, self).is_empty(),
            Stage::Prompt if desk.exists(&self.file(DISCOVERY_DATA)) => true,
            _ => desk.exists(&self.file(stage.output())),
        }
    }

    pub fn has_brief(&self, desk: &Desk) -> bool {
        self.briefs().iter().any(|brief| desk.exists(brief))
    }

    /// The context at `status`, with marks and a queue that agree with it. A phase that was passed
    /// over counts as never started.
    pub fn moved_to(mut self, status: Status, desk: &Desk) -> Self {
        for stage in Stage::ALL {
            let was = self.marks(stage);
            let is_done = match stage {
                Stage::Design => !self.items.is_empty(),
                Stage::Build => true,
                _ => was.completed || self.has_output(desk, stage),
            };
            let completed = Status::In(stage) < status && is_done;
            self.marks[stage as usize] =
                Marks { started: completed || Status::In(stage) == status, completed };
        }
        let is_designing = status == Status::In(Stage::Design);
        let first = |progress| self.items.iter().position(|item| item.progress == progress);
        let current = first(Progress::Begun).or(first(Progress::Pending)).filter(|_| is_designing);
        for (index, item) in
            self.items.iter_mut().enumerate().filter(|(_, it)| it.progress.is_open())
        {
            item.progress = match () {
                () if Some(index) == current => Progress::Begun,
                () if status > Status::In(Stage::Design) => Progress::Skipped,
                () => Progress::Pending,
            };
        }
        self.current_item = current.map(|index| self.items[index].name.clone());
        Self { status, ..self }
    }

    /// The phase whose transition moved the state on, and then stopped before it wrote the brief.
    pub fn left_half_done(&self, desk: &Desk, specs: &Specs) -> Option<Stage> {
        let stage = self.status.stage().filter(|_| !self.has_brief(desk))?;
        let item = self.current().map(|at| &self.items[at]);
        let has_ended = match stage {
            Stage::Design => {
                item.is_none_or(|item| !item.progress.is_open() || specs.of(item).is_some())
            }
            _ => self.has_output(desk, stage) || self.marks(stage).completed,
        };
        let finished = match stage {
            Stage::Prompt => return None,
            Stage::Planning => Stage::Prompt,
            Stage::Build => Stage::Engineering,
            _ if specs.of_completed(&self.items).next().is_some() => Stage::Design,
            _ => Stage::Planning,
        };
        (!has_ended && self.has_output(desk, finished)).then_some(finished)
    }

    /// After the plan or a design item: more design, or engineering.
    pub fn after_design(&self) -> Status {
        let has_open = self.items.iter().any(|item| item.progress.is_open());
        Status::In(if has_open { Stage::Design } else { Stage::Engineering })
    }
}

/// As `last_handoff_transition` has it.
pub fn name(finished: Stage, status: Status) -> String {
    let word = |stage| if stage == Stage::Engineering { "engineer" } else { Stage::name(stage) };
    format!("{}_to_{}", word(finished), status.stage().map_or("complete", word))
}
