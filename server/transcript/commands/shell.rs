//! Splits a shell command line into its simple commands. Nothing is expanded or run.

/// A program with its arguments.
#[derive(Debug, Default)]
pub struct SimpleCommand {
    /// The words without their quotes.
    pub words: Vec<String>,
    /// The targets of `>` and `>>`.
    pub outputs: Vec<String>,
    pub next: Connector,
}

/// What joins a command to the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Connector {
    #[default]
    Sequence,
    And,
    Pipe,
    /// `||` or `&`. Either hides the command's exit code.
    Other,
}

/// What the next word is for.
#[derive(Clone, Copy, Default)]
enum WordUse {
    #[default]
    Argument,
    Output,
    HeredocEnd,
    Ignored,
}

#[derive(Default)]
struct Splitter {
    commands: Vec<SimpleCommand>,
    current: SimpleCommand,
    word: Option<String>,
    word_use: WordUse,
    heredoc_end: Option<String>,
}

pub fn split(line: &str) -> Vec<SimpleCommand> {
    let (mut splitter, mut rest) = (Splitter::default(), line);
    while !rest.is_empty() {
        rest = splitter.read_token(rest);
    }
    splitter.end_command(Connector::Sequence);
    splitter.commands
}

impl Splitter {
    /// Reads one operator or one piece of a word, and returns the text after it.
    fn read_token<'a>(&mut self, text: &'a str) -> &'a str {
        let length = match text.as_bytes() {
            [b'\\', b'\n', ..] => 2,
            [b'\n', ..] => return self.end_line(&text[1..]),
            [b' ' | b'\t' | b'\r' | b'(' | b')', ..] => {
                self.end_word();
                1
            }
            [b'#', ..] if self.word.is_none() => text.find('\n').unwrap_or(text.len()),
            [b'&', b'&', ..] => self.end_command(Connector::And) + 1,
            [b'|', b'|', ..] => self.end_command(Connector::Other) + 1,
            [b'|', b'&', ..] => self.end_command(Connector::Pipe) + 1,
            [b'|', ..] => self.end_command(Connector::Pipe),
            [b';', ..] => self.end_command(Connector::Sequence),
            [b'<', b'<', b'<', ..] => self.redirect(WordUse::Ignored, 3),
            [b'<', b'<', b'-', ..] => self.redirect(WordUse::HeredocEnd, 3),
            [b'<', b'<', ..] => self.redirect(WordUse::HeredocEnd, 2),
            [b'<', ..] => self.redirect(WordUse::Ignored, 1),
            [b'>', b'&', ..] => self.redirect(WordUse::Ignored, 2),
            [b'>' | b'&', b'>', ..] => self.redirect(WordUse::Output, 2),
            [b'>', ..] => self.redirect(WordUse::Output, 1),
            [b'&', ..] => self.end_command(Connector::Other),
            [quote @ (b'"' | b'\''), inner @ ..] => {
                let length = quoted_length(inner, *quote);
                self.word.get_or_insert_default().push_str(&text[1..=length]);
                length + 2
            }
            _ => {
                let escaped = text.ceil_char_boundary(if text.starts_with('\\') { 2 } else { 1 });
                let end = text[escaped..].find(|c| " \t\r\n()&|;<>\"'\\".contains(c));
                let length = end.map_or(text.len(), |end| escaped + end);
                self.word.get_or_insert_default().push_str(&text[..length]);
                length
            }
        };
        &text[length.min(text.len())..]
    }

    fn redirect(&mut self, word_use: WordUse, length: usize) -> usize {
        // The number in `2>` is a file descriptor.
        self.word.take_if(|word| word == "1" || word == "2");
        self.end_word();
        self.word_use = word_use;
        length
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.word_use) {
            WordUse::Argument => self.current.words.push(word),
            WordUse::Output => self.current.outputs.push(word),
            WordUse::HeredocEnd => self.heredoc_end = Some(word),
            WordUse::Ignored => {}
        }
    }

    /// Returns 1, the length of the shortest operator.
    fn end_command(&mut self, next: Connector) -> usize {
        self.end_word();
        if !self.current.words.is_empty() {
            self.commands.push(SimpleCommand { next, ..std::mem::take(&mut self.current) });
        }
        1
    }

    /// Ends the command, and skips the text of a here-document that follows it.
    fn end_line<'a>(&mut self, rest: &'a str) -> &'a str {
        self.end_command(Connector::Sequence);
        let Some(end) = self.heredoc_end.take() else { return rest };
        let mut length = 0;
        let lines = rest.split_inclusive('\n').inspect(|line| length += line.len());
        lines.take_while(|line| line.trim() != end).count();
        &rest[length..]
    }
}

/// Returns the number of bytes before the closing `quote`.
fn quoted_length(bytes: &[u8], quote: u8) -> usize {
    let mut length = 0;
    while length < bytes.len() && bytes[length] != quote {
        length += if quote == b'"' && bytes[length] == b'\\' { 2 } else { 1 };
    }
    length.min(bytes.len())
}
