//! A handoff, in whatever format it was written.

use std::sync::Arc;

use jiff::civil::Date;

use super::{Anchor, Document, Listed, Mention, Need, Place, Role, SectionSpec, Snippet, Template};
use crate::text::{json::Node, path::RepoPath, trim_span};

#[derive(Debug)]
pub struct Handoff {
    pub format: &'static str,
    pub kind: Kind,
    pub template: Arc<Template>,
    /// One, or the parts of a split handoff in order.
    pub documents: Vec<Arc<Document>>,
    pub title: Option<Stated<String>>,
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
    /// The steps that its format knows to be done.
    pub finished: Vec<Place>,
    /// The files that it says had uncommitted changes.
    pub uncommitted: Vec<RepoPath>,
    /// The folder in which only the newest handoff is live, where that is not its own.
    pub home: Option<RepoPath>,
    pub anchors: Vec<Anchor>,
    pub silences: Vec<Silence>,
    pub standing: Standing,
    /// Orders the handoffs of one day, where a format's file names do.
    pub of_its_day: u32,
    /// What a pointer, an index or a keeper names.
    pub listed: Vec<Listed>,
    /// The folder that a pointer's path starts from.
    pub base: RepoPath,
    /// The file that says whether this one is current, by listing it. Without that file, this one
    /// is no handoff.
    pub keeper: Option<RepoPath>,
}

/// What a handoff itself says about being resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Nothing: the newest is the one.
    Unsaid,
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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

impl Kind {
    pub fn is_register(self) -> bool {
        matches!(self, Self::Pointer | Self::Index)
    }
}

/// A value, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stated<T> {
    pub value: T,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// In lower case, without markup.
    pub name: String,
    /// From the name to the end of the value.
    pub place: Place,
    pub value: Stated<String>,
    pub flaw: Option<Flaw>,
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
pub enum Flaw {
    Blank,
    NotADate,
    NotBare(Date),
    NotInCalendar,
    AmbiguousDate(Date, Date),
    UnknownKeyword,
    NoTag,
    NoSeq,
    BadSeq(Stated<String>),
}

#[derive(Clone, Debug)]
pub struct ChainLink {
    /// An epic, or one id for each bead.
    pub tags: Vec<String>,
    pub seq: Option<Stated<u32>>,
    pub place: Place,
}

impl ChainLink {
    /// Beads come and go along a chain, so one shared id is enough.
    pub fn same_chain(&self, other: &Self) -> bool {
        Self::share_a_tag(&self.tags, &other.tags)
    }

    pub fn share_a_tag(ours: &[String], theirs: &[String]) -> bool {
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
    pub place: Place,
    /// Where else the field spells the file, as the text of a link does.
    pub label: Option<Place>,
}

#[derive(Clone, Debug)]
pub struct Breadcrumb {
    /// Of the trail, without any remark after it.
    pub place: Place,
    /// Oldest first, without the closing "this". Empty where it says "none".
    pub crumbs: Vec<Crumb>,
}

#[derive(Clone, Debug)]
pub enum Crumb {
    /// A file name, perhaps shortened with `…`.
    File(Stated<String>),
    /// An ellipsis, or words that name no file.
    Gap,
}

impl Crumb {
    pub fn file(&self) -> Option<&Stated<String>> {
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
    pub heading: Place,
    /// With its subsections.
    pub body: Place,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Nothing,
    Prompt,
    Written,
}

/// A `handoff-ignore` comment.
#[derive(Clone, Debug)]
pub struct Silence {
    pub comment: Place,
    pub rules: Vec<Stated<String>>,
    /// `None` for the whole handoff.
    pub scope: Option<Place>,
}

impl Handoff {
    /// A handoff of one file, of which nothing is known yet.
    pub fn bare(format: &'static str, kind: Kind, document: Arc<Document>) -> Self {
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
            finished: Vec::new(),
            uncommitted: Vec::new(),
            home: None,
            anchors: Vec::new(),
            silences: Vec::new(),
            standing: Standing::Unsaid,
            of_its_day: 0,
            listed: Vec::new(),
            base: RepoPath::default(),
            keeper: None,
        }
    }

    /// `None` for Markdown, and for JSON that does not parse.
    pub fn json(&self) -> Option<&Node> {
        self.first().outline.json.as_ref()?.as_ref().ok()
    }

    /// The file that holds the header.
    pub fn first(&self) -> &Document {
        &self.documents[0]
    }

    pub fn path(&self) -> &RepoPath {
        &self.first().path
    }

    pub fn owns(&self, path: &RepoPath) -> bool {
        self.documents.iter().any(|document| document.path == *path)
    }

    /// The file of a place in this handoff.
    pub fn document(&self, place: &Place) -> &Document {
        let owner = self.documents.iter().find(|document| document.path == place.path);
        owner.unwrap_or(&self.documents[0])
    }

    pub fn text(&self, place: &Place) -> &str {
        self.document(place).slice(&place.span)
    }

    /// The counted lines of all its files.
    pub fn length(&self) -> usize {
        self.documents.iter().map(|document| document.length()).sum()
    }

    /// Where a finding about the whole handoff goes.
    pub fn headline(&self) -> Place {
        let first = self.first();
        let first_line = || first.place(trim_span(&first.text, first.lines.around(0)));
        self.title.as_ref().map_or_else(first_line, |title| title.place.clone())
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

    pub fn same_chain(&self, other: &Self) -> bool {
        self.chain.as_ref().zip(other.chain.as_ref()).is_some_and(|(a, b)| a.same_chain(b))
    }

    pub fn requires(&self, spec: &SectionSpec) -> bool {
        self.kind == Kind::Regular
            && match spec.need {
                Need::Required => true,
                Need::InContinuation => self.seq().is_some_and(|seq| seq > 1),
                Need::Optional => false,
            }
    }

    /// The template's sections that are there and say nothing, with the first heading of each.
    pub fn unwritten_sections(&self) -> impl Iterator<Item = (&SectionSpec, &Section)> {
        self.template.sections.iter().enumerate().filter_map(|(index, spec)| {
            let first = self.sections_for(index).next()?;
            let unwritten = self.sections_for(index).all(|s| s.content != Content::Written);
            (unwritten && spec.role != Role::Computed).then_some((spec, first))
        })
    }

    /// A draft still has a required prompt to answer.
    pub fn is_draft(&self) -> bool {
        self.unwritten_sections()
            .any(|(spec, section)| self.requires(spec) && section.content == Content::Prompt)
    }

    /// Whether the two tell of one session, in Markdown and in JSON.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.home.is_some()
            && (&self.home, self.date) == (&other.home, other.date)
            && self.json().is_some() != other.json().is_some()
    }

    pub fn lists(&self, path: &RepoPath) -> bool {
        self.listed.iter().any(|listed| listed.path.as_ref() == Some(path))
    }

    pub fn is_archived(&self) -> bool {
        self.path().folder_names().any(|name| {
            let name = name.trim_start_matches(['_', '.']).to_lowercase();
            matches!(name.as_str(), "archive" | "archives" | "archived")
        })
    }
}
