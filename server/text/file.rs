//! Decodes and encodes text files, so that an edit keeps a file's encoding.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8Bom => format!("\u{feff}{text}").into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[derive(Debug)]
pub struct TextFile {
    pub text: String,
    /// `None` if some bytes could not be decoded, so that writing `text` back would lose them.
    pub encoding: Option<Encoding>,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "the path is not a regular file");
        limits::check_size(metadata.len())?;
        Self::from_bytes(&fs::read(path)?)
    }

    /// Decodes `bytes`, and fails if they are binary or exceed the size limit.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        limits::check_size(bytes.len() as u64)?;
        let file = Self::decode(bytes);
        ensure!(
            !file.text.contains('\0'),
            "the file is binary, or UTF-16 without a byte order mark; save it as UTF-8"
        );
        Ok(file)
    }

    /// Decodes `bytes` as UTF-8, or as UTF-16 if they start with its byte order mark.
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, found, lossy) = UTF_8.decode(bytes);
        let encoding = if found == UTF_16LE {
            Encoding::Utf16Le
        } else if found == UTF_16BE {
            Encoding::Utf16Be
        } else if text.len() < bytes.len() {
            Encoding::Utf8Bom
        } else {
            Encoding::Utf8
        };
        Self { text: text.into_owned(), encoding: (!lossy).then_some(encoding) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Encoding::*, *};

    #[test]
    fn every_encoding_survives_a_round_trip() {
        for encoding in [Utf8, Utf8Bom, Utf16Le, Utf16Be] {
            let file = TextFile::decode(&encoding.encode("Größe 🙂\r\n"));
            assert_eq!((file.text.as_str(), file.encoding), ("Größe 🙂\r\n", Some(encoding)));
        }
    }

    #[test]
    fn text_with_undecodable_bytes_has_no_encoding_to_write_back() {
        assert_eq!(TextFile::decode(b"caf\xe9").encoding, None);
    }
}
