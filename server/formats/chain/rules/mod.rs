//! The rules that apply only to chain handoffs.

mod forked_chain;
mod invalid_prior_chain;
mod invalid_seq;
mod unlisted_stale_reference;

pub use unlisted_stale_reference::render_stale_item;

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[
    &invalid_seq::RULE,
    &invalid_prior_chain::RULE,
    &forked_chain::RULE,
    &unlisted_stale_reference::RULE,
];
