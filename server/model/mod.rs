//! Defines parsed handoffs and findings. This layer reads no files and does not use git.

mod document;
mod finding;
mod handoff;
mod item;
mod mention;
mod reader;
mod references;
mod schema;
mod template;

pub use document::{Document, Location, Spanned};
pub use finding::{Finding, Fix, Level, Safety};
pub use handoff::{
    Breadcrumb, ChainLink, Crumb, DeclaredStatus, Field, FieldError, Handoff, HandoffKind,
    ParentLink, Section, SectionContent, Suppression,
};
pub use item::{Item, ListEntry, Marks, Strikethrough};
pub use mention::{Certainty, Mention, MentionIntent, Snippet};
pub use reader::{FileOrigin, Reader, SplitPart};
pub use references::{Anchor, IndexEntry};
pub use schema::{Importance, Property, Schema, SchemaViolation};
pub use template::{
    Expectation, FieldKind, FieldSpec, LengthLimits, Requirement, Role, SectionSpec, Template, Tier,
};
