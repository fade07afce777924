//! Gives access to JSON whose values are decoded only when they are needed.
//!
//! Most of a transcript is file contents that no reader looks at. serde_json stops at each escape
//! in such a string, which takes longer than all the other work together. This index finds only
//! where each value starts and ends, and leaves the decoding to serde_json.

use std::borrow::Cow;

use itertools::Itertools;

use crate::text::json;

/// The position of one value. The nodes of an object's keys and values follow its own.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    start: u32,
    end: u32,
    /// The number of nodes, with this one, that the value takes.
    size: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum IndexError {
    Incomplete,
    Invalid,
}

/// Appends the nodes of the value at `start`, and returns its end. On an error it appends nothing.
pub fn index(bytes: &[u8], start: usize, nodes: &mut Vec<Node>) -> Result<usize, IndexError> {
    let count = nodes.len();
    index_value(bytes, start, nodes).inspect_err(|_| nodes.truncate(count))
}

fn index_value(bytes: &[u8], mut at: usize, nodes: &mut Vec<Node>) -> Result<usize, IndexError> {
    let (mut open, mut expects_value) = (Vec::with_capacity(8), true);
    loop {
        let start = at;
        at += 1;
        match *bytes.get(start).ok_or(IndexError::Incomplete)? {
            b' ' | b'\n' | b'\r' | b'\t' => {
                at = bytes.len() - bytes[at..].trim_ascii_start().len();
                continue;
            }
            b',' | b':' if !expects_value => {
                expects_value = true;
                continue;
            }
            b'}' | b']' => {
                let first: usize = open.pop().ok_or(IndexError::Invalid)?;
                (nodes[first].end, nodes[first].size) = (at as u32, (nodes.len() - first) as u32);
            }
            _ if !expects_value => return Err(IndexError::Invalid),
            b'{' | b'[' => {
                open.push(nodes.len());
                nodes.push(Node { start: start as u32, end: 0, size: 0 });
                continue;
            }
            first => {
                at = match first {
                    b'"' => string_end(bytes, at).ok_or(IndexError::Incomplete)?,
                    b'-' | b'0'..=b'9' | b't' | b'f' | b'n' | b'N' | b'I' => {
                        let is_part =
                            |byte: &&u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
                        at + bytes[at..].iter().take_while(is_part).count()
                    }
                    _ => return Err(IndexError::Invalid),
                };
                nodes.push(Node { start: start as u32, end: at as u32, size: 1 });
            }
        }
        if open.is_empty() {
            return Ok(at);
        }
        expects_value = false;
    }
}

/// Returns the position after the quotation mark that closes a string whose text starts at `start`.
fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let is_escaped =
        |quote: usize| bytes[..quote].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', &bytes[start..]).map(|offset| start + offset);
    Some(quotes.find(|quote| !is_escaped(*quote))? + 1)
}

/// A JSON text with its index. If the text is not JSON, its value is `null`.
pub struct Json<'a> {
    bytes: &'a [u8],
    nodes: Vec<Node>,
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (bytes, mut nodes) = (text.trim_end().as_bytes(), Vec::new());
        if index(bytes, 0, &mut nodes) != Ok(bytes.len()) {
            nodes.clear();
        }
        Self { bytes, nodes }
    }

    pub fn value(&self) -> Raw<'_> {
        Raw::new(self.bytes, &self.nodes)
    }
}

/// Any JSON value. A missing key is `null`, and asking for the wrong type gives an empty result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Raw<'a> {
    bytes: &'a [u8],
    nodes: &'a [Node],
}

impl<'a> Raw<'a> {
    /// Returns the value that the first of `nodes` stands for.
    pub fn new(bytes: &'a [u8], nodes: &'a [Node]) -> Self {
        Self { bytes, nodes: &nodes[..nodes.first().map_or(0, |node| node.size as usize)] }
    }

    fn source(self) -> &'a [u8] {
        self.nodes.first().map_or(b"null", |it| &self.bytes[it.start as usize..it.end as usize])
    }

    pub fn is_null(self) -> bool {
        self.source() == b"null"
    }

    pub fn is_true(self) -> bool {
        self.source() == b"true"
    }

    pub fn is_string(self) -> bool {
        self.source()[0] == b'"'
    }

    pub fn integer(self) -> Option<i64> {
        self.word().parse().ok()
    }

    /// Returns a name, an id or a number as it is written. Escapes are not decoded.
    pub fn word(self) -> &'a str {
        match self.source() {
            b"null" | [b'{' | b'[', ..] => "",
            [b'"', word @ .., b'"'] | word => str::from_utf8(word).unwrap_or_default(),
        }
    }

    /// Returns a string, or else the `text` of each part of a list, one on each line.
    pub fn text(self) -> Cow<'a, str> {
        self.excerpt(usize::MAX)
    }

    /// Works like `text`, but leaves out the middle lines of a string, apart from about `length`
    /// bytes at each end.
    pub fn excerpt(self, length: usize) -> Cow<'a, str> {
        let source = self.source();
        if !self.is_string() {
            return self.parts().map(|part| part.excerpt(length)).join("\n").into();
        }
        if memchr::memchr(b'\\', source).is_none() {
            return String::from_utf8_lossy(&source[1..source.len() - 1]);
        }
        // Cut at line breaks, because a credential that is cut in two would not be recognised.
        let is_break = |at: &usize| source[at - 1] != b'\\';
        let middle = source.get(length..source.len().saturating_sub(length)).unwrap_or_default();
        let first = memchr::memmem::find_iter(middle, br"\n").map(|it| length + it).find(is_break);
        let last = memchr::memmem::rfind_iter(middle, br"\n").map(|it| length + it).find(is_break);
        let kept =
            first.zip(last).map(|(first, last)| [&source[..first], &source[last..]].concat());
        let kept =
            encoding_rs::UTF_8.decode_without_bom_handling(kept.as_deref().unwrap_or(source)).0;
        match json::parse_lossy(&kept) {
            Ok(serde_json::Value::String(text)) => text.into(),
            _ => "".into(),
        }
    }

    /// Returns the strings in a list, and the `text` of its objects. A string is its own only part.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let items = self.items().map(|item| if item.is_string() { item } else { item.get("text") });
        [self].into_iter().chain(items).filter(|part| part.is_string())
    }

    fn children(self, opening: u8) -> impl Iterator<Item = Self> {
        let mut rest = if self.source()[0] == opening { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let nodes = rest.split_off(..rest.first()?.size as usize)?;
            Some(Self { bytes: self.bytes, nodes })
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(b'[')
    }

    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        self.children(b'{').tuples()
    }

    pub fn get(self, key: &str) -> Self {
        let is_match =
            |name: Self| matches!(name.source(), [_, name @ .., _] if name == key.as_bytes());
        self.members().find(|(name, _)| is_match(*name)).map_or_else(Self::default, |(_, it)| it)
    }

    pub fn get_all<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        keys.map(|key| self.get(key))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::seeded_config;

    proptest! {
        #![proptest_config(seeded_config(300))]

        #[test]
        fn values_are_read_as_serde_json_wrote_them(
            texts in prop::collection::vec(r#"["\\\n{}\[\],: aé🙂]{0,12}"#, 0..4),
            is_pretty: bool,
        ) {
            let value = json!({"skipped": {"list": [texts, {}, -1.5e9, null]}, "list": texts, "n": 7});
            let text = if is_pretty { format!("{value:#}") } else { value.to_string() };
            let parsed = Json::parse(&text);
            let read = parsed.value().get("list").items().map(Raw::text).collect_vec();
            prop_assert_eq!(read, texts);
            prop_assert_eq!(parsed.value().get("n").integer(), Some(7));
            for end in 0..text.len() {
                let cut = index(&text.as_bytes()[..end], 0, &mut Vec::new());
                prop_assert_eq!(cut, Err(IndexError::Incomplete));
            }
        }
    }

    #[test]
    fn an_excerpt_keeps_whole_lines_from_both_ends() {
        let text = json!("first line\nsecond\nC:\\new\nthird\nlast line").to_string();
        assert_eq!(Json::parse(&text).value().excerpt(5), "first line\nlast line");
    }
}
