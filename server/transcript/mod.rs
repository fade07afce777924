//! Reads the transcripts of coding agents. Each agent has one reader, which streams a transcript
//! into a `Session`. Nothing outside those readers knows an agent's format.

mod builder;
mod claude;
mod codex;
mod commands;
mod corrections;
mod discovery;
mod files;
mod gemini;
mod paths;
mod privacy;
mod raw;
mod read;
mod session;
mod stream;
mod subagents;
#[cfg(test)]
mod tests;

pub use claude::wait_for_call;
pub use codex::patch::patched_files;
pub use commands::{CheckKind, CommandRun, Outcome};
pub use discovery::{SessionQuery, load_session};
#[cfg(any(test, fuzzing))]
pub use read::read_bytes;
pub use read::read_session;
pub use session::{Event, EventKind, Message, MessageKind, Session, Source, Task, TaskStatus};
