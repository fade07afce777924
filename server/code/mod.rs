//! Lexes source text in any language. This layer reads no files and knows neither git nor handoffs.

pub mod definition;
mod facts;
pub mod language;
pub mod name_matcher;
pub mod quote_match;
mod symbol;
pub mod vocabulary;

pub use facts::FileFacts;
pub use language::CodeFilter;
pub use symbol::{Quote, SymbolRef};
