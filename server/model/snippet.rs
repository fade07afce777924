//! Code that a handoff quotes, and that can go stale though all its words survive.

use super::Mention;
use crate::code::Quote;

#[derive(Clone, Debug)]
pub struct Snippet {
    /// Its place is the whole quotation, and its target the name to find it by.
    pub mention: Mention,
    pub quote: Quote,
    /// Where its code block starts, if it is a line of one.
    pub block_start: Option<usize>,
}
