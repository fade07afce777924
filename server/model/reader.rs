//! The trait that a format implements.

use std::sync::Arc;

use super::{Document, Handoff, Template};
use crate::text::path::RepoPath;

/// Why a file is being offered to a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOrigin {
    /// It was found in the repository, and may be anything.
    Discovered,
    /// The user says that it is a handoff.
    Explicit,
    /// A pointer of this format names it.
    Pointer,
    /// The settings have a template for its path.
    Template,
}

/// One file of a handoff that was split.
pub struct SplitPart {
    /// The path that the handoff would have in one piece.
    pub base_path: RepoPath,
    pub number: u32,
}

pub trait Reader: Sync {
    fn name(&self) -> &'static str;

    /// Where its handoffs are, in words, for when none is found.
    fn location_hint(&self) -> &'static str;

    /// Names of folders that lead to its handoffs. They are searched even where git ignores them.
    fn folders(&self) -> &'static [&'static str];

    /// Whether a folder of another name leads to them too.
    fn should_search(&self, _folder: &RepoPath) -> bool {
        false
    }

    /// Whether the path alone marks a handoff, so that failing to read it is worth a message.
    fn matches_path(&self, path: &RepoPath) -> bool;

    /// Whether this file is of this format. Formats are asked in order, and the first to say so has
    /// it.
    fn matches_file(&self, path: &RepoPath, text: &str, claim: FileOrigin) -> bool;

    /// Why a file that it claims has to be left alone, such as a version that we do not know.
    fn skip_reason(&self, _document: &Document) -> Option<String> {
        None
    }

    /// Parses a file that `matches_file` has accepted.
    fn parse_document(&self, path: RepoPath, text: String) -> Document {
        Document::new(path, text)
    }

    fn split_part(&self, _path: &RepoPath) -> Option<SplitPart> {
        None
    }

    /// Reads the files of one handoff, of which there is at least one. Never fails: what is
    /// wrong with them is for the rules to find.
    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff;

    /// As `read`, with the template of the settings.
    fn read_with_template(
        &self,
        _template: &Arc<Template>,
        documents: Vec<Arc<Document>>,
    ) -> Handoff {
        self.read(documents)
    }
}
