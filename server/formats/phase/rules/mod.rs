//! The rules that check a phase state.

mod inconsistent_state;
mod old_state;

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[&old_state::RULE, &inconsistent_state::RULE];
