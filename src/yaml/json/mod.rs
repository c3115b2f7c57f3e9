//! Canonical JSON: compact, with sorted keys and one spelling for each string and number.
//!
//! Manifests and fingerprints are made of this text, so its bytes must never change. [`write()`]
//! takes a `serde_json::Value`. [`write_list`], [`write_map`] and [`write_string`] let other types
//! write the same text without becoming a `Value` first.
//!
//! Keys are sorted here, because any crate in a user's build can turn on the feature that makes
//! serde_json keep insertion order.

mod string;

use std::io::Write;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Number, Value};

pub(crate) use string::{for_terminal, write_string};

use super::json_reader;

pub(crate) fn to_string(value: &Value) -> String {
    text_of(|out| write(value, out))
}

/// Collects what `write` appends. The writers work on bytes for speed, and write only valid UTF-8.
pub(crate) fn text_of(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap_or_default()
}

/// Indented JSON for people to read, with sorted keys and a final newline.
pub(crate) fn to_pretty(value: &Value) -> String {
    // Values always serialise.
    let text = serde_json::to_string_pretty(&WithSortedKeys(value)).unwrap_or_default();
    for_terminal(text + "\n")
}

/// Serialises a value with sorted keys, without making a sorted copy of it.
struct WithSortedKeys<'v>(&'v Value);

impl Serialize for WithSortedKeys<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(WithSortedKeys)),
            Value::Object(map) => serializer
                .collect_map(sorted(map).map(|(key, member)| (key, WithSortedKeys(member)))),
            scalar => scalar.serialize(serializer),
        }
    }
}

/// The length of [`to_string`]'s text, without writing it.
///
/// The result is exact only if no string holds a control character.
pub(crate) fn length(value: &Value) -> usize {
    match value {
        Value::String(text) => string::quoted_length(text),
        Value::Array(items) => {
            let items_length: usize = items.iter().map(length).sum();
            punctuation_length(items.len()) + items_length
        }
        Value::Object(map) => {
            let mut total = punctuation_length(map.len());
            for (key, member) in map {
                total += string::quoted_length(key) + ":".len() + length(member);
            }
            total
        }
        scalar => to_string(scalar).len(),
    }
}

/// Counts the two brackets around a list or map, and the commas between its members.
fn punctuation_length(members: usize) -> usize {
    2 + members.saturating_sub(1)
}

/// Reads canonical JSON that we wrote, which may nest deeper than serde_json allows by default.
pub(crate) fn read_back(text: &str) -> Value {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    Value::deserialize(&mut deserializer).unwrap_or_default()
}

/// Reads untrusted text under the usual limits, if it is exactly one JSON object.
pub(crate) fn read_object(text: &str) -> Option<Value> {
    let tree = json_reader::read(&Arc::new(text.to_owned())).ok()?;
    let mut documents = tree.documents();
    let root = documents.next()?;
    if !root.is_map() || documents.next().is_some() {
        return None;
    }
    Some(root.to_value())
}

/// The entries of a map, sorted by key. This allocates only if they are not in order already.
pub(crate) fn sorted(map: &Map<String, Value>) -> impl Iterator<Item = (&str, &Value)> {
    let entries = if map.keys().is_sorted() {
        SortedEntries::InPlace(map.iter())
    } else {
        let mut entries: Vec<_> = map.iter().collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        SortedEntries::Reordered(entries.into_iter())
    };
    entries.map(|(key, value)| (key.as_str(), value))
}

enum SortedEntries<'m> {
    InPlace(serde_json::map::Iter<'m>),
    Reordered(std::vec::IntoIter<(&'m String, &'m Value)>),
}

impl<'m> Iterator for SortedEntries<'m> {
    type Item = (&'m String, &'m Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::InPlace(entries) => entries.next(),
            Self::Reordered(entries) => entries.next(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::InPlace(entries) => entries.size_hint(),
            Self::Reordered(entries) => entries.size_hint(),
        }
    }
}

/// Appends the value as canonical JSON.
pub(crate) fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(true) => out.extend_from_slice(b"true"),
        Value::Bool(false) => out.extend_from_slice(b"false"),
        Value::Number(number) => write_number(number, out),
        Value::String(text) => write_string(text, out),
        Value::Array(items) => write_list(items.iter(), out, write),
        Value::Object(map) => write_map(sorted(map), out, |_, value, out| write(value, out)),
    }
}

pub(crate) fn write_list<T>(
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>),
) {
    out.push(b'[');
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_item(item, out);
    }
    out.push(b']');
}

/// Appends a map whose `entries` are sorted already. `write_value` is also told each key.
pub(crate) fn write_map<'k, T>(
    entries: impl Iterator<Item = (&'k str, T)>,
    out: &mut Vec<u8>,
    write_value: impl Fn(&str, T, &mut Vec<u8>),
) {
    out.push(b'{');
    for (index, (key, value)) in entries.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_string(key, out);
        out.push(b':');
        write_value(key, value, out);
    }
    out.push(b'}');
}

fn write_number(number: &Number, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = match number.as_f64() {
        Some(float) if number.is_f64() => write_float(float, out),
        _ => write!(out, "{number}"),
    };
}

/// Spells a float as Go and JavaScript do, with an exponent only if it is very large or small.
fn write_float(float: f64, out: &mut Vec<u8>) -> std::io::Result<()> {
    if float.abs() >= 1e21 {
        let with_signed_exponent = format!("{float:e}").replace('e', "e+");
        write!(out, "{with_signed_exponent}")
    } else if float != 0.0 && float.abs() < 1e-6 {
        write!(out, "{float:e}")
    } else {
        write!(out, "{float}")
    }
}
