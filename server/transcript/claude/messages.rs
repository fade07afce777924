//! Tracks the user's messages through Claude Code's queue and rewinds, so that each appears once.

use rustc_hash::FxHashMap;

use super::injected::{Typed, find_queued, find_typed, plan_title};
use crate::transcript::{
    MessageKind,
    builder::{EventId, SessionBuilder},
    commands::Exit,
};

/// A message that was delivered without a record stays in `queued`, so only the latest are kept.
const MAX_QUEUED: usize = 20;

#[derive(Default)]
pub struct MessageTracker {
    /// The queued messages that have no record of their own yet.
    queued: Vec<(EventId, String)>,
    /// Maps a record to the prompt that followed it, and to the id of that prompt's record.
    prompts: FxHashMap<String, (EventId, String)>,
    /// The command that the user has just run with `!`.
    shell_command: Option<EventId>,
}

impl MessageTracker {
    /// Adds the texts of a `user` record, whose id is `uuid`.
    pub fn add_record(
        &mut self,
        texts: &[impl AsRef<str>],
        [parent, uuid]: [&str; 2],
        session: &mut SessionBuilder,
    ) {
        let mut typed = Vec::new();
        for text in texts.iter().map(AsRef::as_ref) {
            if text.starts_with("[Request interrupted") {
                session.add_interruption();
            } else if let Some(title) = plan_title(text) {
                session.session.approved_plan = Some(title.to_owned());
            } else if text.starts_with("<bash-stdout>")
                && let Some(id) = self.shell_command.take()
            {
                session.finish_command(id, Exit::NotShown, &text.replace("<bash-stdout>", ""));
            }
            typed.extend(find_typed(text));
        }
        if typed.first().is_some_and(|it| it.kind == MessageKind::Prompt) && !parent.is_empty() {
            match self.prompts.insert(parent.to_owned(), (session.next_id(), uuid.to_owned())) {
                // A resumed session can repeat earlier records.
                Some((_, earlier)) if earlier == uuid => return,
                Some((earlier, _)) => session.withdraw_from(earlier),
                None => {}
            }
        }
        for typed in typed {
            self.add(&typed, session);
            if typed.kind == MessageKind::Shell {
                self.shell_command = Some(session.start_command(typed.text));
            }
        }
    }

    pub fn enqueue(&mut self, text: &str, session: &mut SessionBuilder) {
        let Some(typed) = find_queued(text) else { return };
        if let Some(id) = self.add(&typed, session) {
            self.queued.drain(..self.queued.len().saturating_sub(MAX_QUEUED));
            self.queued.push((id, typed.text.trim().to_owned()));
        }
    }

    /// Handles a queued message that the user has moved back into the input box.
    pub fn take_back(&mut self, text: &str, session: &mut SessionBuilder) {
        let matches = self.queued.iter().filter(|(_, queued)| queued == text.trim());
        matches.for_each(|(id, _)| session.withdraw(*id));
    }

    /// Handles a queued message that reaches the model in the middle of a turn.
    pub fn deliver(&mut self, text: &str, session: &mut SessionBuilder) {
        if let Some(typed) = find_queued(text) {
            self.add(&typed, session);
        }
    }

    /// Adds a message in place of the queued ones that it repeats. It can join several of them.
    fn add(&mut self, typed: &Typed, session: &mut SessionBuilder) -> Option<EventId> {
        let lines = format!("\n{}\n", typed.text.trim());
        let is_repeated =
            |(_, queued): &mut (EventId, String)| lines.contains(&format!("\n{queued}\n"));
        self.queued.extract_if(.., is_repeated).for_each(|(id, _)| session.remove(id));
        session.add_message(typed.text, typed.kind, typed.command)
    }
}
