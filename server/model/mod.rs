//! What every format reads into, and what every rule reports. No files, no git.

mod anchor;
mod document;
mod finding;
mod format;
mod handoff;
mod mention;
mod register;
mod shape;
mod snippet;
mod template;

pub use anchor::Anchor;
pub use document::{Document, Place};
pub use finding::{Finding, Fix, Level, Safety};
pub use format::{Claim, Format, Part};
pub use handoff::{
    Breadcrumb, ChainLink, Content, Crumb, Field, Flaw, Handoff, Kind, ParentLink, Section,
    Silence, Standing, Stated,
};
pub use mention::{Certainty, Mention, Stance, Target};
pub use register::Listed;
pub use shape::{Key, Misfit, Shape, Weight};
pub use snippet::{Quote, Snippet};
pub use template::{FieldKind, FieldSpec, Length, Need, Role, SectionSpec, Template, Tier, Wants};
