//! Finds many names in a text in one pass, at a cost that does not depend on the number of names.
//!
//! It splits the text into words and looks each word up in a hash map. On source code, that is
//! several times faster than an automaton, which has to step through every byte.

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::word::is_whole_word;

const BLOCK_SIZE: usize = 64;
const FILTER_BITS: u32 = 16;
/// For up to this many names, a substring search for each is faster.
const FEW_NAMES: usize = 6;

pub struct WordMatcher {
    names: Vec<Box<str>>,
    /// Indices into `names`, keyed by the ASCII word that the name starts with.
    by_first_word: FxHashMap<Box<[u8]>, Vec<usize>>,
    /// A bit set that rules out most words before they are hashed.
    prefilter: Vec<u64>,
    /// The names that are searched for one by one instead of through `by_first_word`.
    unindexed: Vec<(usize, Finder<'static>)>,
}

fn is_word_byte(byte: u8) -> bool {
    // This has no branches, so that a block is classified with vector instructions.
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

fn word_len(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| is_word_byte(**byte)).count()
}

/// Returns a mask with a bit set for each byte that is part of an ASCII word.
fn word_bits(block: &[u8; BLOCK_SIZE]) -> u64 {
    let flags = block.map(|byte| u8::from(is_word_byte(byte)));
    // The multiplication packs the lowest bit of each of eight bytes into the highest byte.
    let pack =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let chunks = flags.as_chunks().0.iter().enumerate();
    chunks.fold(0, |bits, (at, eight)| bits | pack(eight) << (8 * at))
}

/// Returns the index into the prefilter and the bit mask for `word`.
fn filter_bit(word: &[u8]) -> (usize, u64) {
    let sample = [word[0], word[word.len() / 2], word[word.len() - 1], word.len() as u8];
    let hash = u32::from_le_bytes(sample).wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

impl WordMatcher {
    pub fn new(names: &[&str]) -> Self {
        let mut matcher = Self {
            names: names.iter().map(|&name| name.into()).collect(),
            by_first_word: FxHashMap::default(),
            prefilter: vec![0; (1 << FILTER_BITS) / 64],
            unindexed: Vec::new(),
        };
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let first_word = &name.as_bytes()[..word_len(name.as_bytes())];
            if first_word.is_empty() || names.len() <= FEW_NAMES {
                matcher.unindexed.push((index, Finder::new(name).into_owned()));
            } else {
                let (slot, bit) = filter_bit(first_word);
                matcher.prefilter[slot] |= bit;
                matcher.by_first_word.entry(first_word.into()).or_default().push(index);
            }
        }
        matcher
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// Returns the offset and the name's index for each whole-word match, in source order.
    pub fn find_all(&self, text: &str) -> Vec<(usize, usize)> {
        let (bytes, mut found) = (text.as_bytes(), Vec::new());
        let mut look_up = |start: usize, end: usize| {
            let (slot, bit) = filter_bit(&bytes[start..end]);
            if self.prefilter[slot] & bit != 0
                && let Some(names) = self.by_first_word.get(&bytes[start..end])
            {
                found.extend(names.iter().map(|index| (start, *index)));
            }
        };
        if !self.by_first_word.is_empty() {
            for_each_word(bytes, &mut look_up);
            // In "\nname" the word starts after the escape.
            for start in memchr::memchr_iter(b'\\', bytes).map(|at| at + 2) {
                let length = word_len(bytes.get(start..).unwrap_or_default());
                if length > 0 && is_word_byte(bytes[start - 1]) {
                    look_up(start, start + length);
                }
            }
        }
        for (index, finder) in &self.unindexed {
            found.extend(finder.find_iter(bytes).map(|at| (at, *index)));
        }
        found.retain(|&(at, index)| {
            text[at..].starts_with(self.name(index))
                && is_whole_word(text, at..at + self.name(index).len())
        });
        found.sort_unstable();
        found
    }
}

/// Calls `visit` with the start and end of each ASCII word.
fn for_each_word(bytes: &[u8], visit: &mut impl FnMut(usize, usize)) {
    let (blocks, rest) = bytes.as_chunks();
    let mut last = [0; BLOCK_SIZE];
    last[..rest.len()].copy_from_slice(rest);
    let (mut start, mut was_in_word) = (0, 0);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let bits = word_bits(block);
        // A word starts or ends wherever a bit differs from the bit of the previous byte.
        let previous = bits << 1 | was_in_word;
        let (mut starts, mut ends) = (bits & !previous, previous & !bits);
        let pop_first = |edges: &mut u64| {
            let at = number * BLOCK_SIZE + edges.trailing_zeros() as usize;
            *edges &= edges.wrapping_sub(1);
            at
        };
        if was_in_word == 1 && ends != 0 {
            visit(start, pop_first(&mut ends));
        }
        while ends != 0 {
            visit(pop_first(&mut starts), pop_first(&mut ends));
        }
        if starts != 0 {
            start = pop_first(&mut starts);
        }
        was_in_word = bits >> 63;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_config;

    const NAMES: [&str; 7] = ["ab", "ab_c", "ab-c", "n", "größe", "ñu", "Z9"];

    proptest! {
        #![proptest_config(seeded_config(300))]

        #[test]
        fn find_all_agrees_with_a_separate_search_for_each_name(
            text in r"(ab|_c|-c|\\|n|größe|ñu|Z9|名| |\.|\n|x{70}){0,80}",
        ) {
            let each = NAMES.iter().enumerate().flat_map(|(index, name)| {
                let all = text.match_indices(name).map(move |(at, _)| (at, index));
                all.filter(|(at, _)| is_whole_word(&text, *at..at + name.len()))
            });
            let mut expected: Vec<_> = each.collect();
            expected.sort_unstable();
            prop_assert_eq!(WordMatcher::new(&NAMES).find_all(&text), expected);
        }
    }
}
