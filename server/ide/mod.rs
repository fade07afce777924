//! What an editor shows and offers, in byte offsets. It knows no protocol.

mod annotations;
mod completion;
mod definition;
mod excerpt;
mod hover;
mod pointing;
mod preview;
mod references;
mod rename;
mod symbols;
mod whereabouts;

pub use annotations::{Lens, hints, lenses};
pub use completion::{Completion, CompletionKind, complete};
pub use definition::{Definition, definition, document_links};
pub use hover::hover;
pub use references::references;
pub use rename::{other_parts, relinked, renamable, renamed};
pub use symbols::{Symbol, SymbolKind, symbols};
