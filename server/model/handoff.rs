//! Defines a parsed handoff, independent of its format.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use jiff::civil::Date;

use super::{
    Anchor, Breadcrumb, ChainLink, Document, Field, IndexEntry, Item, Location, MentionedCode,
    ParentLink, Requirement, Role, SectionSpec, Spanned, Step, Template,
};
use crate::text::{json::Node, path::RepoPath, trim_span};

/// A parsed handoff, pointer or index. Start from `Handoff::new`, which sets the first document.
#[derive(Debug, Default)]
pub struct Handoff {
    pub format: &'static str,
    pub kind: HandoffKind,
    pub template: Arc<Template>,
    /// The only file, or the parts of a split handoff in order. This must not be empty.
    pub documents: Vec<Arc<Document>>,
    pub title: Option<Spanned<String>>,
    pub fields: Vec<Field>,
    pub date: Option<Date>,
    pub branch: Option<String>,
    /// The commit at which the handoff says it was written.
    pub commit: Option<String>,
    pub chain: Option<ChainLink>,
    pub parent: Option<ParentLink>,
    pub breadcrumb: Option<Breadcrumb>,
    pub sections: Vec<Section>,
    /// Parsed on first use, because that is slow and most handoffs are never resumed again. Call
    /// `mentions()` or `snippets()`.
    pub mentioned_code: OnceLock<MentionedCode>,
    /// The first thing to do, if the format has a field for that.
    pub next_action: Option<Spanned<String>>,
    /// What the work is for, if the format says that outside a section.
    pub goal: Option<String>,
    /// Whether a planning tool wrote the handoff to record its position in a sequence of phases.
    pub records_position: bool,
    /// The phase and the plan that were paused, if a planning tool wrote the handoff.
    pub paused_plan: Option<(String, Option<u32>)>,
    /// The lists in which the format records the names and files of finished work.
    pub finished_work: Vec<Location>,
    /// The steps whose state the format records in a log, each with whether it is done.
    pub logged_steps: Vec<(Location, bool)>,
    /// Parsed on first use, because a check needs the items of few handoffs. Call `items()`.
    pub items: OnceLock<Vec<Item>>,
    /// Parsed on first use. Call `labelled_sections()`.
    pub labelled_sections: OnceLock<Vec<Section>>,
    /// Parsed on first use. Call `steps()`.
    pub steps: OnceLock<Vec<Step>>,
    /// If the handoff is a log, the entries that later ones have replaced, newest first.
    pub old_entries: Vec<Location>,
    /// Whether the handoff opens by saying that it no longer applies.
    pub is_superseded: bool,
    pub name_kind: NameKind,
    /// The files that the handoff lists as having uncommitted changes.
    pub uncommitted_files: Vec<RepoPath>,
    /// The folder in which only the newest handoff is live (likely to be resumed). `None` means the
    /// file's own folder.
    pub live_folder: Option<RepoPath>,
    pub anchors: Vec<Anchor>,
    pub suppressions: Vec<Suppression>,
    pub status: DeclaredStatus,
    pub end_status: EndStatus,
    /// The unanswered prompts of a handoff without a template, each with the title of its section.
    pub open_prompts: Vec<Spanned<String>>,
    /// The worker that the handoff itself says has taken it over, and the Unix time of that.
    pub holder: Option<(String, i64)>,
    /// Whether the handoff continues the one before it in its folder, without naming it.
    pub continues_previous: bool,
    /// The items outside the constraints that are binding all the same.
    pub binding_items: Vec<Location>,
    /// The position among the handoffs of one day, if the format's file names give one.
    pub order_in_day: u32,
    /// The handoffs that a pointer, an index or a state file lists.
    pub entries: Vec<IndexEntry>,
    /// The folder that a pointer's path is relative to.
    pub base_folder: RepoPath,
    /// The state file that lists this handoff while it is current. If the state file does not
    /// exist, this file is not treated as a handoff.
    pub state_file: Option<RepoPath>,
}

/// What the name of a handoff's file says that the file is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NameKind {
    #[default]
    Handoff,
    /// Notes on the present state, such as `STATE.md`.
    State,
    /// A record of the work so far, such as `PROGRESS.md`.
    Progress,
    Other,
}

/// Whether a handoff says that it should be resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeclaredStatus {
    /// The handoff does not say, so the newest handoff is resumed.
    #[default]
    Unspecified,
    Open,
    Closed,
}

/// What a handoff says about the end of its work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EndStatus {
    #[default]
    Ongoing,
    /// Its status or its progress reads as complete, which may mean only that a session ended well.
    Reported,
    /// It has the mark that `handoff finish` writes.
    Declared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HandoffKind {
    #[default]
    Regular,
    /// A plan that accompanies a handoff, and has the same position in the chain.
    Companion,
    /// A handoff that a program saved in the middle of a session.
    Snapshot,
    /// A file that only names the handoff to resume.
    Pointer,
    /// A table that lists handoffs.
    Index,
}

impl HandoffKind {
    pub fn is_pointer_or_index(self) -> bool {
        matches!(self, Self::Pointer | Self::Index)
    }
}

#[derive(Clone, Debug)]
pub struct Section {
    pub title: String,
    /// The index of the matching section in the template, if there is one.
    pub spec: Option<usize>,
    pub role: Role,
    pub level: usize,
    pub heading: Location,
    /// The body includes any subsections.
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
    /// The text that the comment applies to, or `None` for the whole handoff.
    pub scope: Option<Location>,
}

impl Handoff {
    /// The header field that marks the work as finished, with the date as its value.
    pub const FINISHED_FIELD: &str = "Work finished";

    /// Creates a handoff of one file, with nothing parsed yet.
    pub fn new(format: &'static str, kind: HandoffKind, document: Arc<Document>) -> Self {
        let mentioned_code = MentionedCode::default().into();
        Self { format, kind, documents: vec![document], mentioned_code, ..Self::default() }
    }

    /// Returns the root JSON value, or `None` for Markdown and for invalid JSON.
    pub fn json(&self) -> Option<&Node> {
        self.main_document().outline.json.as_ref()?.as_ref().ok()
    }

    /// Returns the file that contains the header.
    pub fn main_document(&self) -> &Document {
        &self.documents[0]
    }

    pub fn path(&self) -> &RepoPath {
        &self.main_document().path
    }

    pub fn contains_file(&self, path: &RepoPath) -> bool {
        self.documents.iter().any(|document| document.path == *path)
    }

    pub fn document(&self, location: &Location) -> &Document {
        let owner = self.documents.iter().find(|document| document.path == location.path);
        owner.unwrap_or(&self.documents[0])
    }

    pub fn text(&self, location: &Location) -> &str {
        self.document(location).slice(&location.span)
    }

    pub fn line_count(&self) -> usize {
        self.documents.iter().map(|document| document.line_count()).sum()
    }

    /// Returns the location at which a finding about the whole handoff is reported.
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

    /// Returns the sections with this role, except those nested in another section with it.
    pub fn outer_sections(&self, role: Role) -> impl Iterator<Item = &Section> {
        let sections = self.sections.iter().filter(move |section| section.role == role);
        sections.dedup_by(|outer, next| outer.body.contains(&next.heading))
    }

    /// Returns the matches of the template section `spec`. A split handoff may have several.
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

    /// Returns each template section that is present but unwritten, with its first occurrence.
    pub fn unwritten_sections(&self) -> impl Iterator<Item = (&SectionSpec, &Section)> {
        self.template.sections.iter().enumerate().filter_map(|(index, spec)| {
            let first = self.sections_for(index).next()?;
            let unwritten = self.sections_for(index).all(|s| s.content != SectionContent::Written);
            (unwritten && spec.role != Role::Computed).then_some((spec, first))
        })
    }

    /// Returns the titles of the sections that are left to write.
    pub fn unwritten_titles(&self) -> Vec<&str> {
        let from_template = self.unwritten_sections().map(|(spec, _)| spec.title.as_str());
        from_template.chain(self.open_prompts.iter().map(|it| it.value.as_str())).collect()
    }

    /// Returns whether a required section still contains only its prompt.
    pub fn is_draft(&self) -> bool {
        self.unwritten_sections().any(|(spec, section)| {
            self.requires(spec) && section.content == SectionContent::Placeholder
        }) || !self.open_prompts.is_empty()
    }

    /// Returns whether the two handoffs are the Markdown and JSON records of one session.
    pub fn is_same_session_as(&self, other: &Self) -> bool {
        self.live_folder.is_some()
            && (&self.live_folder, self.date) == (&other.live_folder, other.date)
            && self.json().is_some() != other.json().is_some()
    }

    /// Returns the location of each id that refers to an anchor, with that anchor.
    pub fn anchor_references(&self) -> Vec<(Location, &Anchor)> {
        let mut references = Vec::new();
        for (key, node) in self.json().into_iter().flat_map(|root| root.walk()) {
            if let Some(anchor) = self.anchors.iter().find(|anchor| anchor.matches(key, node))
                && anchor.id.location.span != node.span
            {
                references.push((self.main_document().location(node.span.clone()), anchor));
            }
        }
        references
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
