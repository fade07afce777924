//! The editor features, such as hovers and completion. They work in byte offsets, without LSP types.

mod annotations;
mod command_names;
mod completion;
mod cursor;
mod definition;
mod excerpt;
mod hover;
mod ignore;
mod links;
pub mod page;
mod preview;
mod references;
mod rename;
pub mod steps;
mod symbols;

pub use annotations::{Hint, Lens, code_lenses, inlay_hints};
pub use command_names::CommandNames;
pub use completion::{Completion, CompletionKind, complete};
pub use cursor::Cursor;
pub use definition::{Definition, definition, document_links};
pub use hover::{hover, hover_replacement, hover_searches_history};
pub use ignore::add_ignore_fix;
pub use references::references;
pub use rename::{link_edits, plan_rename, rename_target, sibling_moves};
pub use symbols::{Symbol, SymbolKind, outline};
