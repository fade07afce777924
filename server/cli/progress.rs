//! Shows on a terminal that a long piece of work is still under way.

use std::{
    io::{self, IsTerminal},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

/// From the first second on, a line counts the seconds. It is wiped when `work` is done.
pub fn with_timer<T>(work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (is_working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (mut seconds, mut line) = (0, String::new());
            while done.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                seconds += 1;
                line = format!("Searching the code and its history: {seconds} s");
                anstream::eprint!("\r{line}");
            }
            if seconds > 0 {
                anstream::eprint!("\r{}\r", " ".repeat(line.len()));
            }
        });
        let _until_return = is_working;
        work()
    })
}
