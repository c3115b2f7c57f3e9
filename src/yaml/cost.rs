//! Estimates the memory that values take once they are `serde_json::Value`s.
//!
//! That has little to do with the size of their text: `{a: 1}` has six bytes and takes over 700,
//! and an alias repeats any amount for three. A [`Tree`](super::Tree) shares what aliases repeat,
//! so it can be measured before anything is expanded.

use super::Node;

/// The first node of a `BTreeMap`, which has room for eleven entries.
const MAP_BYTES: u64 = 640;
/// A value, with its share of its parent and the smallest allocation for its text.
const VALUE_BYTES: u64 = 64;
/// A step's manifest is JSON inside JSON, where one character can take up to seven bytes.
const BYTES_PER_TEXT_BYTE: u64 = 3;
/// Written as YAML or as indented JSON, each value is indented for each level above it.
const BYTES_PER_LEVEL: u64 = 2;

impl Node<'_> {
    /// The bytes that one copy of this value takes. Counting stops soon after `limit`.
    pub fn memory_cost(self, limit: u64) -> u64 {
        let mut total = 0;
        self.add_cost(0, limit, &mut total);
        total
    }

    fn add_cost(self, depth: u64, limit: u64, total: &mut u64) {
        *total += VALUE_BYTES + depth * BYTES_PER_LEVEL;
        if *total > limit {
            return;
        }
        if let Some(text) = self.as_str() {
            *total += text_cost(text);
        } else if self.is_map() {
            *total += MAP_BYTES;
            for (key, member) in self.entries() {
                *total += VALUE_BYTES + text_cost(key);
                member.add_cost(depth + 1, limit, total);
            }
        } else {
            for item in self.items() {
                item.add_cost(depth + 1, limit, total);
            }
        }
    }
}

/// The same estimate for JSON in a string, from its punctuation and without parsing it.
pub(crate) fn json_text_cost(json: &str) -> u64 {
    let bytes = json.as_bytes();
    let maps = memchr::memchr_iter(b'{', bytes).count() as u64;
    let values = memchr::memchr3_iter(b'[', b',', b':', bytes).count() as u64;
    maps * MAP_BYTES + values * VALUE_BYTES + text_cost(json)
}

fn text_cost(text: &str) -> u64 {
    text.len() as u64 * BYTES_PER_TEXT_BYTE
}
