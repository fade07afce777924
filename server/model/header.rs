//! Defines the fields of a handoff's header, and the links to other handoffs that they contain.

use jiff::civil::Date;

use super::{Location, Spanned};

#[derive(Clone, Debug)]
pub struct Field {
    /// The name in lower case, without markup.
    pub name: String,
    /// Covers both the name and the value.
    pub location: Location,
    pub value: Spanned<String>,
    pub error: Option<FieldError>,
}

impl Field {
    /// Returns the value without quotes, markup or a YAML comment.
    pub fn bare_value(&self) -> &str {
        let value = self.value.value.split(" #").next().unwrap_or_default();
        value.trim_matches([' ', '"', '\'', '`', '*'])
    }
}

#[derive(Clone, Debug)]
pub enum FieldError {
    Blank,
    NotADate,
    NotBareDate(Date),
    DateOutOfRange,
    AmbiguousDate(Date, Date),
    UnknownKeyword,
    MissingTag,
    MissingSeq,
    InvalidSeq(Spanned<String>),
}

/// The chain that a handoff belongs to, and its position (`seq`) in that chain.
#[derive(Clone, Debug)]
pub struct ChainLink {
    /// The ids that identify the chain: that of an epic, or those of issues in the Beads tracker.
    pub tags: Vec<String>,
    pub seq: Option<Spanned<u32>>,
    pub location: Location,
}

impl ChainLink {
    /// The name of the header field, which a handoff of any format may have.
    pub const FIELD: &str = "chain";
    /// Starts the random tag of a chain that has no issue and was given no tag.
    pub const STANDALONE_PREFIX: &str = "standalone-";

    /// Returns whether the links share a tag. One is enough, as a chain's issues change over time.
    pub fn is_same_chain(&self, other: &Self) -> bool {
        Self::has_common_tag(&self.tags, &other.tags)
    }

    pub fn has_common_tag(ours: &[String], theirs: &[String]) -> bool {
        ours.iter().any(|tag| theirs.iter().any(|other| tag.eq_ignore_ascii_case(other)))
    }

    /// Returns the tag, unless it was made up and so means nothing to a reader.
    pub fn name(&self) -> Option<String> {
        let suffix = self.tags.first().and_then(|tag| tag.strip_prefix(Self::STANDALONE_PREFIX));
        (!suffix.is_some_and(|it| it.chars().all(|c| c.is_ascii_hexdigit()))).then(|| self.tag())
    }

    pub fn tag(&self) -> String {
        self.tags.join(", ")
    }
}

#[derive(Clone, Debug)]
pub struct ParentLink {
    /// The file name as written, or `None` if the field says that there is no parent.
    pub target: Option<String>,
    /// The location of the file name, or of the whole value if it has no file name.
    pub location: Location,
    /// A second copy of the file name in the field, such as the text of a link.
    pub label: Option<Location>,
}

/// The list of ancestors in a "Prior chain" field.
#[derive(Clone, Debug)]
pub struct Breadcrumb {
    /// The location of the list of ancestors, without any remark after it.
    pub location: Location,
    /// The ancestors, oldest first, without the closing word "this". Empty for "none".
    pub parts: Vec<BreadcrumbPart>,
}

#[derive(Clone, Debug)]
pub enum BreadcrumbPart {
    /// A file name, which may be shortened with `…`.
    File(Spanned<String>),
    /// An ellipsis, or words that name no file.
    Gap,
}

impl BreadcrumbPart {
    pub fn file(&self) -> Option<&Spanned<String>> {
        match self {
            Self::File(file) => Some(file),
            Self::Gap => None,
        }
    }
}
