//! A handoff, in whatever format it was written.

use std::sync::{Arc, OnceLock};

use jiff::civil::Date;

use super::{
    Anchor, Document, IndexEntry, Item, Location, Mention, Requirement, Role, SectionSpec, Snippet,
    Template,
};
use crate::text::{json::Node, path::RepoPath, trim_span};

#[derive(Debug)]
pub struct Handoff {
    pub format: &'static str,
    pub kind: HandoffKind,
    pub template: Arc<Template>,
    /// One, or the parts of a split handoff in order.
    pub documents: Vec<Arc<Document>>,
    pub title: Option<Spanned<String>>,
    pub fields: Vec<Field>,
    pub date: Option<Date>,
    pub branch: Option<String>,
    /// The commit that it says it was written at.
    pub commit: Option<String>,
    pub chain: Option<ChainLink>,
    pub parent: Option<ParentLink>,
    pub breadcrumb: Option<Breadcrumb>,
    pub sections: Vec<Section>,
    pub mentions: Vec<Mention>,
    pub snippets: Vec<Snippet>,
    /// Where its format has a place for the one thing to do first.
    pub next_action: Option<String>,
    /// The steps whose state the format keeps in a log, each with whether it is done.
    pub logged_steps: Vec<(Location, bool)>,
    /// Parsed on first use, because a check needs the items of few handoffs. Call `items()`.
    pub items: OnceLock<Vec<Item>>,
    /// The files that it says had uncommitted changes.
    pub uncommitted_files: Vec<RepoPath>,
    /// The folder in which only the newest handoff is live, where that is not its own.
    pub live_folder: Option<RepoPath>,
    pub anchors: Vec<Anchor>,
    pub suppressions: Vec<Suppression>,
    pub status: DeclaredStatus,
    /// Orders the handoffs of one day, where a format's file names do.
    pub order_in_day: u32,
    /// What a pointer, an index or a keeper names.
    pub entries: Vec<IndexEntry>,
    /// The folder that a pointer's path starts from.
    pub base_folder: RepoPath,
    /// The file that says whether this one is current, by listing it. Without that file, this one
    /// is no handoff.
    pub state_file: Option<RepoPath>,
}

/// What a handoff itself says about being resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclaredStatus {
    /// Nothing: the newest is the one.
    Unspecified,
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandoffKind {
    Regular,
    /// A plan that goes with a handoff, and shares its place in the chain.
    Companion,
    /// Saved by a program in mid-session.
    Snapshot,
    /// Not a handoff, but a file that names the one to resume.
    Pointer,
    /// Not a handoff, but a table of them.
    Index,
}

impl HandoffKind {
    pub fn is_pointer_or_index(self) -> bool {
        matches!(self, Self::Pointer | Self::Index)
    }
}

/// A value, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// In lower case, without markup.
    pub name: String,
    /// From the name to the end of the value.
    pub location: Location,
    pub value: Spanned<String>,
    pub error: Option<FieldError>,
}

impl Field {
    /// Without quotes, markup or a YAML comment.
    pub fn bare_value(&self) -> &str {
        let value = self.value.value.split(" #").next().unwrap_or_default();
        value.trim_matches([' ', '"', '\'', '`', '*'])
    }
}

/// What makes a field's value invalid.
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

#[derive(Clone, Debug)]
pub struct ChainLink {
    /// An epic, or one id for each bead.
    pub tags: Vec<String>,
    pub seq: Option<Spanned<u32>>,
    pub location: Location,
}

impl ChainLink {
    /// The name of the header field, which a handoff of any format may have.
    pub const FIELD: &str = "chain";

    /// Beads come and go along a chain, so one shared id is enough.
    pub fn is_same_chain(&self, other: &Self) -> bool {
        Self::has_common_tag(&self.tags, &other.tags)
    }

    pub fn has_common_tag(ours: &[String], theirs: &[String]) -> bool {
        ours.iter().any(|tag| theirs.iter().any(|other| tag.eq_ignore_ascii_case(other)))
    }

    pub fn tag(&self) -> String {
        self.tags.join(", ")
    }
}

#[derive(Clone, Debug)]
pub struct ParentLink {
    /// The file as written, or `None` where the field says that there is none.
    pub target: Option<String>,
    /// Of the file name, or else of the whole value.
    pub location: Location,
    /// Where else the field spells the file, as the text of a link does.
    pub label: Option<Location>,
}

#[derive(Clone, Debug)]
pub struct Breadcrumb {
    /// Of the trail, without any remark after it.
    pub location: Location,
    /// Oldest first, without the closing "this". Empty where it says "none".
    pub crumbs: Vec<Crumb>,
}

#[derive(Clone, Debug)]
pub enum Crumb {
    /// A file name, perhaps shortened with `…`.
    File(Spanned<String>),
    /// An ellipsis, or words that name no file.
    Gap,
}

impl Crumb {
    pub fn file(&self) -> Option<&Spanned<String>> {
        match self {
            Self::File(file) => Some(file),
            Self::Gap => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Section {
    pub title: String,
    /// Its position in the template, if it is one of the template's.
    pub spec: Option<usize>,
    pub role: Role,
    pub level: usize,
    pub heading: Location,
    /// With its subsections.
    pub body: Location,
    pub content: SectionContent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionContent {
    Empty,
    Placeholder,
    Written,
}

/// A `handoff-ignore` comment.
#[derive(Clone, Debug)]
pub struct Suppression {
    pub comment: Location,
    pub rules: Vec<Spanned<String>>,
    /// `None` for the whole handoff.
    pub scope: Option<Location>,
}

impl Handoff {
    /// A handoff of one file, of which nothing is known yet.
    pub fn new(format: &'static str, kind: HandoffKind, document: Arc<Document>) -> Self {
        Self {
            format,
            kind,
            template: Arc::default(),
            documents: vec![document],
            title: None,
            fields: Vec::new(),
            date: None,
            branch: None,
            commit: None,
            chain: None,
            parent: None,
            breadcrumb: None,
            sections: Vec::new(),
            mentions: Vec::new(),
            snippets: Vec::new(),
            next_action: None,
            logged_steps: Vec::new(),
            items: OnceLock::new(),
            uncommitted_files: Vec::new(),
            live_folder: None,
            anchors: Vec::new(),
            suppressions: Vec::new(),
            status: DeclaredStatus::Unspecified,
            order_in_day: 0,
            entries: Vec::new(),
            base_folder: RepoPath::default(),
            state_file: None,
        }
    }

    /// `None` for Markdown, and for JSON that does not parse.
    pub fn json(&self) -> Option<&Node> {
        self.main_document().outline.json.as_ref()?.as_ref().ok()
    }

    /// The file that holds the header.
    pub fn main_document(&self) -> &Document {
        &self.documents[0]
    }

    pub fn path(&self) -> &RepoPath {
        &self.main_document().path
    }

    pub fn contains_file(&self, path: &RepoPath) -> bool {
        self.documents.iter().any(|document| document.path == *path)
    }

    /// The file of a place in this handoff.
    pub fn document(&self, location: &Location) -> &Document {
        let owner = self.documents.iter().find(|document| document.path == location.path);
        owner.unwrap_or(&self.documents[0])
    }

    pub fn text(&self, location: &Location) -> &str {
        self.document(location).slice(&location.span)
    }

    /// The counted lines of all its files.
    pub fn line_count(&self) -> usize {
        self.documents.iter().map(|document| document.line_count()).sum()
    }

    /// Where a finding about the whole handoff goes.
    pub fn title_location(&self) -> Location {
        let first = self.main_document();
        let first_line = || first.location(trim_span(&first.text, first.lines.span_at(0)));
        self.title.as_ref().map_or_else(first_line, |title| title.location.clone())
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        let name = name.to_lowercase().replace('_', " ");
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn section(&self, role: Role) -> Option<&Section> {
        self.sections.iter().find(|section| section.role == role)
    }

    /// Those with this role that lie in no other with it.
    pub fn outer_sections(&self, role: Role) -> impl Iterator<Item = &Section> {
        let mut covered = None;
        self.sections.iter().filter(move |section| section.role == role).filter(move |section| {
            let is_inside =
                covered.is_some_and(|outer: &Section| outer.body.contains(&section.heading));
            covered = if is_inside { covered } else { Some(*section) };
            !is_inside
        })
    }

    /// The sections that are the template's `spec`th. A split handoff may have one in each part.
    pub fn sections_for(&self, spec: usize) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| section.spec == Some(spec))
    }

    pub fn seq(&self) -> Option<u32> {
        Some(self.chain.as_ref()?.seq.as_ref()?.value)
    }

    pub fn is_same_chain(&self, other: &Self) -> bool {
        self.chain.as_ref().zip(other.chain.as_ref()).is_some_and(|(a, b)| a.is_same_chain(b))
    }

    pub fn requires(&self, spec: &SectionSpec) -> bool {
        self.kind == HandoffKind::Regular
            && match spec.requirement {
                Requirement::Required => true,
                Requirement::InContinuation => self.seq().is_some_and(|seq| seq > 1),
                Requirement::Optional => false,
            }
    }

    /// The template's sections that are there and say nothing, with the first heading of each.
    pub fn unwritten_sections(&self) -> impl Iterator<Item = (&SectionSpec, &Section)> {
        self.template.sections.iter().enumerate().filter_map(|(index, spec)| {
            let first = self.sections_for(index).next()?;
            let unwritten = self.sections_for(index).all(|s| s.content != SectionContent::Written);
            (unwritten && spec.role != Role::Computed).then_some((spec, first))
        })
    }

    /// A draft still has a required prompt to answer.
    pub fn is_draft(&self) -> bool {
        self.unwritten_sections().any(|(spec, section)| {
            self.requires(spec) && section.content == SectionContent::Placeholder
        })
    }

    /// Whether the two tell of one session, in Markdown and in JSON.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.live_folder.is_some()
            && (&self.live_folder, self.date) == (&other.live_folder, other.date)
            && self.json().is_some() != other.json().is_some()
    }

    pub fn has_entry(&self, path: &RepoPath) -> bool {
        self.entries.iter().any(|listed| listed.path.as_ref() == Some(path))
    }

    pub fn is_archived(&self) -> bool {
        self.path().folder_names().any(|name| {
            let name = name.trim_start_matches(['_', '.']).to_lowercase();
            matches!(name.as_str(), "archive" | "archives" | "archived")
        })
    }
}
