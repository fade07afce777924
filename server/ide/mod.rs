//! What an editor shows and offers, in byte offsets. It knows no protocol.

mod annotations;
mod completion;
mod definition;
mod excerpt;
mod hover;
mod occurrences;
mod preview;
mod references;
mod rename;
mod symbols;
mod targets;

pub use annotations::{Lens, code_lenses, inlay_hints};
pub use completion::{Completion, CompletionKind, complete};
pub use definition::{Definition, definition, document_links};
pub use hover::{hover, hover_searches_history};
pub use references::references;
pub use rename::{plan_rename, relink_edits, rename_target, sibling_moves};
pub use symbols::{Symbol, SymbolKind, outline};
