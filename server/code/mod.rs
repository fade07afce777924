//! Lexes source text in any language. This layer reads no files, and knows neither git nor handoffs.

pub mod comments;
pub mod definition;
pub mod language;
pub mod name_matcher;
pub mod quote_match;
mod symbol;
pub mod vocabulary;

pub use symbol::{Quote, SymbolRef};
