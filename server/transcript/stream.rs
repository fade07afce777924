//! Streams the records of a transcript, with only a few blocks of the file in memory at a time. One
//! thread reads and indexes the blocks, while another turns their records into events.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::{LazyLock, mpsc},
    thread,
};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;

use super::{
    builder::SessionBuilder,
    raw::{IndexError, Node, Raw, index},
};

const BLOCK_BYTES: usize = 256 << 10;
/// A longer record is skipped. The longest in about 1,000 real transcripts has less than 4 MiB.
const MAX_RECORD_BYTES: usize = 12 << 20;

/// Matches the keys with which the agents start a record.
static RECORD_START: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)\{(?:"(?:parentUuid|timestamp|ordinal)":|\s*"id":\s*"[^"]*",\s*"(?:timestamp|type)")"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// Turns the records of one agent's transcript into events.
pub trait RecordReader {
    /// Returns false if the type of the record is unknown.
    fn add(&mut self, record: Raw, session: &mut SessionBuilder) -> bool;
}

/// How the records are arranged in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Lines,
    /// The items of one array. The stream must start just after its opening bracket.
    Array,
}

pub struct Stream {
    /// The bytes that were read, but not yet indexed.
    pub buffer: Vec<u8>,
    input: Box<dyn Read + Send>,
}

/// Some whole records, with their index.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    nodes: Vec<Node>,
    entries: Vec<Entry>,
}

enum Entry {
    /// The position of the record's first node.
    Record(usize),
    Damaged,
    /// The file ends inside a record, which is probably still being written.
    Unfinished,
}

impl Stream {
    /// Opens a transcript, which may be compressed, as UTF-8 without a byte order mark.
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would block.
        ensure!(path.metadata()?.is_file(), "the path is not a regular file");
        let file = File::open(path)?;
        if path.extension().is_some_and(|extension| extension == "zst") {
            return Ok(Self::new(ruzstd::decoding::StreamingDecoder::new(file)?));
        }
        Ok(Self::new(file))
    }

    pub fn new(input: impl Read + Send + 'static) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self { buffer: Vec::new(), input: Box::new(text) }
    }

    /// Returns the first `length` bytes of the file.
    pub fn take(self, length: u64) -> impl Read + Send + 'static {
        self.input.take(length)
    }

    /// Appends more of the file to the buffer. Returns false at its end.
    pub fn fill(&mut self) -> io::Result<bool> {
        // Reading more for a long record keeps it from being indexed again and again.
        let wanted = self.buffer.len().clamp(BLOCK_BYTES, 8 * BLOCK_BYTES);
        self.buffer.reserve_exact(wanted);
        match self.input.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
            // A compressed file that was cut short still gives what comes before the cut.
            Err(error) if error.kind() == io::ErrorKind::Other => Ok(false),
            result => Ok(result? > 0),
        }
    }

    pub fn read(
        self,
        layout: Layout,
        reader: &mut impl RecordReader,
        session: &mut SessionBuilder,
    ) -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            scope.spawn(move || {
                if let Err(error) = self.split(layout, |block| sender.send(Ok(block)).is_ok()) {
                    sender.send(Err(error)).ok();
                }
            });
            for block in receiver {
                let Block { bytes, nodes, entries } = block?;
                for entry in entries {
                    match entry {
                        Entry::Record(first) => {
                            let is_known = reader.add(Raw::new(&bytes, &nodes[first..]), session);
                            session.count_record(is_known);
                        }
                        Entry::Damaged => session.skip_unreadable(true),
                        Entry::Unfinished => session.skip_unreadable(false),
                    }
                }
            }
            Ok(())
        })
    }

    /// Passes each block to `send`, until that returns false.
    fn split(mut self, layout: Layout, mut send: impl FnMut(Block) -> bool) -> io::Result<()> {
        loop {
            let is_last = !self.fill()?;
            let mut block = Block { bytes: std::mem::take(&mut self.buffer), ..Block::default() };
            let end = match layout {
                Layout::Lines => Some(block.index_lines(is_last)),
                Layout::Array => block.index_items(is_last),
            };
            match end {
                // The rest of a record that is too long is later counted as a damaged one.
                Some(end) if block.bytes.len() - end > MAX_RECORD_BYTES => {}
                Some(0) if !is_last => {
                    self.buffer = block.bytes;
                    continue;
                }
                Some(end) => self.buffer = block.bytes[end..].to_vec(),
                None => {}
            }
            if !send(block) || is_last || end.is_none() {
                return Ok(());
            }
        }
    }
}

impl Block {
    /// Indexes the whole lines, and returns where the rest starts.
    fn index_lines(&mut self, is_last: bool) -> usize {
        let mut start = 0;
        while let Some(length) = memchr::memchr2(b'\n', b'\r', &self.bytes[start..]) {
            self.index_line(start, start + length, Entry::Damaged);
            start += length + 1;
        }
        if is_last {
            self.index_line(start, self.bytes.len(), Entry::Unfinished);
        }
        start
    }

    fn index_line(&mut self, start: usize, end: usize, on_error: Entry) {
        let line = self.bytes[..end].trim_ascii_end();
        if line.len() <= start {
            return;
        }
        // An agent that was killed in the middle of a line appends its next record to that line.
        let (mut on_error, later) = (Some(on_error), std::iter::once(start + 1));
        let later = later.flat_map(|from| {
            RECORD_START.find_iter(&line[from..]).map(move |it| from + it.start())
        });
        for start in [start].into_iter().chain(later.take(20)) {
            let first = self.nodes.len();
            if index(line, start, &mut self.nodes) == Ok(line.len()) {
                return self.entries.push(Entry::Record(first));
            }
            self.entries.extend(on_error.take());
        }
    }

    /// Indexes the whole items, and returns where the rest starts, or `None` after the last item.
    fn index_items(&mut self, is_last: bool) -> Option<usize> {
        let mut start = 0;
        loop {
            start += self.bytes[start..].iter().take_while(|it| b", \t\r\n".contains(it)).count();
            let first = self.nodes.len();
            match index(&self.bytes, start, &mut self.nodes) {
                Ok(end) if self.bytes[start] == b'{' => {
                    self.entries.push(Entry::Record(first));
                    start = end;
                }
                Err(IndexError::Incomplete) => {
                    self.entries.extend(is_last.then_some(Entry::Unfinished));
                    return Some(start);
                }
                _ if self.bytes[start] == b']' => return None,
                _ => {
                    self.entries.push(Entry::Damaged);
                    start = RECORD_START
                        .find_at(&self.bytes, start + 1)
                        .map_or(self.bytes.len(), |it| it.start());
                }
            }
        }
    }
}
