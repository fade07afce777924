//! Moves a context between statuses, and works out from the files how far it has come.

use super::{
    outputs::{Specs, is_written},
    stage::{DISCOVERY_DATA, Stage, Status},
    state::{Context, Progress, StageFlags},
};
use crate::actions::FileOverlay;

impl Context {
    pub fn has_output(&self, overlay: &FileOverlay, stage: Stage) -> bool {
        match stage {
            Stage::Design => !Specs::paths(overlay, self).is_empty(),
            Stage::Prompt if is_written(overlay, &self.file(DISCOVERY_DATA)) => true,
            _ => is_written(overlay, &self.file(stage.output_file())),
        }
    }

    /// Returns the context moved to `status`, with its phase flags and design queue updated to
    /// match. A skipped phase counts as never started.
    pub fn move_to(mut self, status: Status, overlay: &FileOverlay) -> Self {
        for stage in Stage::ALL {
            let is_done = match stage {
                Stage::Design => !self.items.is_empty(),
                Stage::Build => true,
                _ => self.flags(stage).completed || self.has_output(overlay, stage),
            };
            let completed = Status::In(stage) < status && is_done;
            self.flags[stage as usize] =
                StageFlags { started: completed || Status::In(stage) == status, completed };
        }
        self.status = status;
        self.update_queue();
        self
    }

    /// Starts the next open design item during design, and skips all open items after design.
    fn update_queue(&mut self) {
        let is_past_design = self.status > Status::In(Stage::Design);
        let find_item = |progress| self.items.iter().position(|item| item.progress == progress);
        let next = find_item(Progress::Started).or(find_item(Progress::Pending));
        for item in self.items.iter_mut().filter(|item| item.progress.is_open()) {
            item.progress = if is_past_design { Progress::Skipped } else { Progress::Pending };
        }
        self.current_item = None;
        if let Some(index) = next
            && self.is_designing()
        {
            self.items[index].progress = Progress::Started;
            self.current_item = Some(self.items[index].name.clone());
        }
    }

    /// Returns the phase whose transition updated the state but stopped before writing the brief.
    pub fn interrupted_stage(&self, overlay: &FileOverlay, specs: &Specs) -> Option<Stage> {
        if self.brief_paths().iter().any(|brief| overlay.exists(brief)) {
            return None;
        }
        let (stage, item) = (self.status.stage()?, self.current_design_item());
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

    /// Moves to the next open design item, or to engineering if there is none.
    pub fn continue_design(self, overlay: &FileOverlay) -> Self {
        let has_open = self.items.iter().any(|item| item.progress.is_open());
        self.move_to(Status::In(if has_open { Stage::Design } else { Stage::Engineering }), overlay)
    }
}

/// Returns a transition's name for `last_handoff_transition`, such as `design_to_engineer`.
pub fn name(finished: Stage, status: Status) -> String {
    let word = |stage| if stage == Stage::Engineering { "engineer" } else { Stage::name(stage) };
    format!("{}_to_{}", word(finished), status.stage().map_or("complete", word))
}
