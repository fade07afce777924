//! Shows on standard error what a slow command is doing.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use parking_lot::Mutex;

use super::terminal;
use crate::{
    progress::{self, Activity, ActivityKind},
    text::phrase::sanitize,
};

/// Runs `work`, which must not print. After one second, a terminal shows the activity and the
/// elapsed time on a line that is erased at the end. Elsewhere, only a wait is reported.
pub fn with_timer<T>(work: impl FnOnce() -> T) -> T {
    let status = Arc::new(Mutex::new(StatusLine {
        is_terminal: io::stderr().is_terminal(),
        ..StatusLine::default()
    }));
    let (sender, receiver) = mpsc::channel::<()>();
    let (ticked, changed) = (status.clone(), status.clone());
    let result = thread::scope(|scope| {
        scope.spawn(move || {
            while receiver.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                ticked.lock().tick();
            }
        });
        // Dropping the sender stops the timer, even if `work` panics.
        let _sender = sender;
        progress::listen(move |activity| changed.lock().change(activity), work)
    });
    status.lock().erase();
    result
}

#[derive(Default)]
struct StatusLine {
    is_terminal: bool,
    activity: Option<Activity>,
    /// Whether the activity has been printed on a line that stays.
    is_announced: bool,
    seconds: u32,
    /// The number of characters that have to be erased.
    width: usize,
}

impl StatusLine {
    fn change(&mut self, activity: Option<&Activity>) {
        (self.activity, self.is_announced) = (activity.cloned(), false);
        // A timer would overwrite the program's prompts, so this is said once, before it starts.
        if self.is_terminal && activity.is_some_and(|it| it.kind == ActivityKind::RunningProgram) {
            self.announce();
        }
    }

    fn tick(&mut self) {
        self.seconds += 1;
        match self.activity.as_ref().map(|it| it.kind) {
            Some(ActivityKind::RunningProgram) => {}
            Some(ActivityKind::Waiting) if !self.is_announced => self.announce(),
            _ if self.is_terminal => {
                let text = match &self.activity {
                    Some(Activity { kind: ActivityKind::Waiting, .. }) => "Still waiting",
                    Some(activity) => &activity.text,
                    None => "Working",
                };
                let line = format!("{}: {} s", sanitize(text), self.seconds);
                self.width = self.width.max(line.chars().count());
                anstream::eprint!("\r{line:width$}", width = self.width);
            }
            _ => {}
        }
    }

    fn announce(&mut self) {
        self.erase();
        self.activity.iter().for_each(|activity| terminal::status(&activity.text));
        self.is_announced = true;
    }

    fn erase(&mut self) {
        if self.width > 0 {
            anstream::eprint!("\r{}\r", " ".repeat(std::mem::take(&mut self.width)));
        }
    }
}
