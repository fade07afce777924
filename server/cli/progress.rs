//! Shows on a terminal that a slow operation is still running.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

/// Runs `work`. After one second it shows the elapsed time, and erases that line at the end.
pub fn with_timer<T>(work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (sender, receiver) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (mut seconds, mut line) = (0, String::new());
            while receiver.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                seconds += 1;
                line = format!("Searching the code and its history: {seconds} s");
                anstream::eprint!("\r{line}");
            }
            if seconds > 0 {
                anstream::eprint!("\r{}\r", " ".repeat(line.len()));
            }
        });
        // Dropping the sender stops the timer, even if `work` panics.
        let _sender = sender;
        work()
    })
}
