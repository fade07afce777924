//! What every format reads into, and what every rule reports. No files, no git.

mod anchor;
mod document;
mod finding;
mod handoff;
mod index;
mod item;
mod mention;
mod reader;
mod schema;
mod snippet;
mod template;

pub use anchor::Anchor;
pub use document::{Document, Location};
pub use finding::{Finding, Fix, Level, Safety};
pub use handoff::{
    Breadcrumb, ChainLink, Crumb, DeclaredStatus, Field, FieldError, Handoff, HandoffKind,
    ParentLink, Section, SectionContent, Spanned, Suppression,
};
pub use index::IndexEntry;
pub use item::{Item, ListEntry, Marks, Strikethrough};
pub use mention::{Certainty, Mention, MentionIntent};
pub use reader::{FileOrigin, Reader, SplitPart};
pub use schema::{Importance, Property, Schema, SchemaViolation};
pub use snippet::Snippet;
pub use template::{
    Expectation, FieldKind, FieldSpec, LengthLimits, Requirement, Role, SectionSpec, Template, Tier,
};
