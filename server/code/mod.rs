//! Lexes source text in any language. This layer reads no files and knows neither git nor handoffs.

mod comments;
pub mod definition;
pub mod filter;
pub mod name_matcher;
pub mod quote_match;
mod symbol;
mod syntax;
pub mod vocabulary;

pub use filter::CodeFilter;
pub use symbol::{Quote, SymbolRef};
