//! Canonical JSON: compact, with sorted keys and one spelling for each string and number.
//!
//! Keys are sorted here, because any crate in a user's build can make serde_json keep insertion order.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Map, Number, Value};

pub(crate) fn to_string(value: &Value) -> String {
    let mut out = String::new();
    write(value, &mut out);
    out
}

/// Reads canonical JSON that we wrote, which may nest deeper than serde_json allows by default.
pub(crate) fn read_back(text: &str) -> Value {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    Value::deserialize(&mut deserializer).unwrap_or_default()
}

pub(crate) fn sorted(map: &Map<String, Value>) -> impl Iterator<Item = (&str, &Value)> {
    let entries = || map.iter().map(|(key, value)| (key.as_str(), value));
    let in_order = map.keys().is_sorted();
    let mut reordered = if in_order { Vec::new() } else { entries().collect() };
    reordered.sort_unstable_by_key(|&(key, _)| key);
    entries().take(if in_order { map.len() } else { 0 }).chain(reordered)
}

pub(crate) fn write(value: &Value, out: &mut String) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
        Value::Number(number) => write_number(number, out),
        Value::String(text) => write_string(text, out),
        Value::Array(items) => write_list(items.iter(), out, write),
        Value::Object(map) => write_map(sorted(map), out, |_, value, out| write(value, out)),
    }
}

pub(crate) fn write_list<T>(items: impl Iterator<Item = T>, out: &mut String, write_item: impl Fn(T, &mut String)) {
    out.push('[');
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_item(item, out);
    }
    out.push(']');
}

pub(crate) fn write_map<'k, T>(
    entries: impl Iterator<Item = (&'k str, T)>,
    out: &mut String,
    write_value: impl Fn(&str, T, &mut String),
) {
    out.push('{');
    for (index, (key, value)) in entries.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_string(key, out);
        out.push(':');
        write_value(key, value, out);
    }
    out.push('}');
}

/// Floats are spelled as Go and JavaScript spell them.
fn write_number(number: &Number, out: &mut String) {
    let _ = match number.as_f64().filter(|_| number.is_f64()) {
        None => write!(out, "{number}"),
        Some(float) if float.abs() >= 1e21 => write!(out, "{}", format!("{float:e}").replace('e', "e+")),
        Some(float) if float != 0.0 && float.abs() < 1e-6 => write!(out, "{float:e}"),
        Some(float) => write!(out, "{float}"),
    };
}

pub(crate) fn write_string(text: &str, out: &mut String) {
    out.reserve(text.len() + 2);
    out.push('"');
    let mut start = 0;
    while let Some(at) = next_escape(text.as_bytes(), start) {
        out.push_str(&text[start..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            0x08 => out.push_str("\\b"),
            0x0C => out.push_str("\\f"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        start = at + 1;
    }
    out.push_str(&text[start..]);
    out.push('"');
}

/// The next quote, backslash or byte below 0x20, tested eight bytes at a time.
fn next_escape(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    // Sets the high bit of the first byte that is below `limit`, and of none before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    while let Some(chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        match below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1) {
            0 => at += 8,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    bytes[at..].iter().position(|&byte| byte < 0x20 || byte == b'"' || byte == b'\\').map(|offset| at + offset)
}

/// Also escapes the control characters that JSON allows raw, but that a terminal would obey.
pub(crate) fn for_terminal(json: String) -> String {
    let bytes = json.as_bytes();
    let is_control = |at: usize| bytes[at] == 0x7F || bytes.get(at + 1).is_some_and(|&next| next < 0xA0);
    if !memchr::memchr2_iter(0x7F, 0xC2, bytes).any(is_control) {
        return json;
    }
    let mut out = String::with_capacity(json.len() + 16);
    for character in json.chars() {
        match character {
            '\u{7F}'..='\u{9F}' => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out
}

/// Indented JSON with sorted keys and a final newline.
pub(crate) fn to_pretty(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    for_terminal(format!("{sorted:#}\n"))
}

/// Reads a JSON object that may come from anyone, under the usual limits.
pub(crate) fn read_object(text: &str) -> Option<Value> {
    let tree = super::json_reader::read(&std::sync::Arc::new(text.to_owned())).ok()?;
    let mut documents = tree.documents();
    documents.next().filter(|root| root.is_map() && documents.next().is_none()).map(super::Node::to_value)
}
