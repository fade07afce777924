//! The state machine: how a context moves, and what the files say of where it is.

use super::{
    outputs::Specs,
    stage::{DISCOVERY_DATA, Stage, Status},
    state::{Context, Progress, StageFlags},
};
use crate::actions::FileOverlay;

impl Context {
    pub fn has_output(&self, overlay: &FileOverlay, stage: Stage) -> bool {
        match stage {
            Stage::Design => !Specs::paths(overlay, self).is_empty(),
            Stage::Prompt if overlay.exists(&self.file(DISCOVERY_DATA)) => true,
            _ => overlay.exists(&self.file(stage.output_file())),
        }
    }

    pub fn has_brief(&self, overlay: &FileOverlay) -> bool {
        self.brief_paths().iter().any(|brief| overlay.exists(brief))
    }

    /// The context at `status`, with marks and a queue that agree with it. A phase that was passed
    /// over counts as never started.
    pub fn move_to(mut self, status: Status, overlay: &FileOverlay) -> Self {
        for stage in Stage::ALL {
            let was = self.flags(stage);
            let is_done = match stage {
                Stage::Design => !self.items.is_empty(),
                Stage::Build => true,
                _ => was.completed || self.has_output(overlay, stage),
            };
            let completed = Status::In(stage) < status && is_done;
            self.flags[stage as usize] =
                StageFlags { started: completed || Status::In(stage) == status, completed };
        }
        let is_designing = status == Status::In(Stage::Design);
        let first = |progress| self.items.iter().position(|item| item.progress == progress);
        let current =
            first(Progress::Started).or(first(Progress::Pending)).filter(|_| is_designing);
        for (index, item) in
            self.items.iter_mut().enumerate().filter(|(_, it)| it.progress.is_open())
        {
            item.progress = match () {
                () if Some(index) == current => Progress::Started,
                () if status > Status::In(Stage::Design) => Progress::Skipped,
                () => Progress::Pending,
            };
        }
        self.current_item = current.map(|index| self.items[index].name.clone());
        Self { status, ..self }
    }

    /// The phase whose transition moved the state on, and then stopped before it wrote the brief.
    pub fn interrupted_stage(&self, overlay: &FileOverlay, specs: &Specs) -> Option<Stage> {
        let stage = self.status.stage().filter(|_| !self.has_brief(overlay))?;
        let item = self.current_index().map(|at| &self.items[at]);
        let has_ended = match stage {
            Stage::Design => {
                item.is_none_or(|item| !item.progress.is_open() || specs.for_item(item).is_some())
            }
            _ => self.has_output(overlay, stage) || self.flags(stage).completed,
        };
        let finished = match stage {
            Stage::Prompt => return None,
            Stage::Planning => Stage::Prompt,
            Stage::Build => Stage::Engineering,
            _ if specs.completed(&self.items).next().is_some() => Stage::Design,
            _ => Stage::Planning,
        };
        (!has_ended && self.has_output(overlay, finished)).then_some(finished)
    }

    /// After the plan or a design item: more design, or engineering.
    pub fn status_after_design(&self) -> Status {
        let has_open = self.items.iter().any(|item| item.progress.is_open());
        Status::In(if has_open { Stage::Design } else { Stage::Engineering })
    }
}

/// As `last_handoff_transition` has it.
pub fn name(finished: Stage, status: Status) -> String {
    let word = |stage| if stage == Stage::Engineering { "engineer" } else { Stage::name(stage) };
    format!("{}_to_{}", word(finished), status.stage().map_or("complete", word))
}
