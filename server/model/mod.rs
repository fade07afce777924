//! Defines parsed handoffs and findings. This layer reads no files and does not use git.

mod anchor;
mod document;
mod finding;
mod handoff;
mod header;
mod index;
mod item;
mod mention;
mod reader;
mod schema;
mod step;
mod template;

pub use anchor::Anchor;
pub use document::{Document, Location, Spanned};
pub use finding::{Finding, Fix, Level, Safety};
pub use handoff::{
    DeclaredStatus, EndStatus, Handoff, HandoffKind, NameKind, Section, SectionContent, Suppression,
};
pub use header::{Breadcrumb, BreadcrumbPart, ChainLink, Field, FieldError, ParentLink};
pub use index::IndexEntry;
pub use item::{Item, ListEntry, Marks, Strikethrough};
pub use mention::{Certainty, Mention, MentionIntent, MentionedCode, Snippet};
pub use reader::{FileOrigin, Reader, SplitPart};
pub use schema::{Importance, Property, Schema, SchemaViolation};
pub use step::Step;
pub use template::{
    Expectation, FieldKind, FieldSpec, LengthLimits, Requirement, Role, SectionSpec, Template,
    Tier, TitleMatch,
};
