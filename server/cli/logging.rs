//! Writes a log to standard error when `HANDOFF_LOG` is set.

use std::{env, io};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, fmt::format::FmtSpan, prelude::*};

use crate::text::phrase::sanitize_lines;

/// Starts logging at the level that `HANDOFF_LOG` names. Other values, such as `1`, mean `debug`.
pub fn init() {
    let level = match env::var("HANDOFF_LOG").unwrap_or_default().as_str() {
        "" | "0" | "false" => return,
        "1" => LevelFilter::DEBUG,
        name => name.parse().unwrap_or(LevelFilter::DEBUG),
    };
    // The protocol libraries log whole messages, which hold the user's text, so filter them out.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let output = fmt::layer().with_span_events(FmtSpan::CLOSE).with_writer(|| RedactedStderr);
    tracing_subscriber::registry().with(output.with_filter(own_events)).init();
}

/// Masks credentials and control characters. The logger passes it one whole event at a time.
struct RedactedStderr;

impl io::Write for RedactedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(sanitize_lines(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
