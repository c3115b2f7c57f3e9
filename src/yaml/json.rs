//! Canonical JSON: compact, with sorted keys and one spelling for each string and number.
//!
//! Keys are sorted here, because any crate in a user's build can make serde_json keep insertion order.

use std::io::Write;

use serde::Deserialize;
use serde_json::{Map, Number, Value};

pub(crate) fn to_string(value: &Value) -> String {
    text_of(|out| write(value, out))
}

/// Runs a writer. They work on bytes, which is faster, and keep UTF-8 whole.
pub(crate) fn text_of(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap_or_default()
}

/// The length of [`to_string`]'s text, where the strings hold no control characters.
pub(crate) fn length(value: &Value) -> usize {
    // Counting in a byte lets the compiler vectorise it.
    let escapes = |chunk: &[u8]| {
        chunk.iter().fold(0_u8, |sum, &byte| {
            sum + u8::from((byte == b'"') | (byte == b'\\'))
        })
    };
    let quoted = |text: &str| {
        text.len()
            + 2
            + text
                .as_bytes()
                .chunks(128)
                .map(|chunk| usize::from(escapes(chunk)))
                .sum::<usize>()
    };
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => 1 + items.len().max(1) + items.iter().map(length).sum::<usize>(),
        Value::Object(map) => {
            1 + map.len().max(1)
                + map
                    .iter()
                    .map(|(key, member)| quoted(key) + 1 + length(member))
                    .sum::<usize>()
        }
        scalar => to_string(scalar).len(),
    }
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
    let mut reordered = if in_order {
        Vec::new()
    } else {
        entries().collect()
    };
    reordered.sort_unstable_by_key(|&(key, _)| key);
    entries()
        .take(if in_order { map.len() } else { 0 })
        .chain(reordered)
}

pub(crate) fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(value) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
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

/// Floats are spelled as Go and JavaScript spell them.
fn write_number(number: &Number, out: &mut Vec<u8>) {
    let _ = match number.as_f64().filter(|_| number.is_f64()) {
        None => write!(out, "{number}"),
        Some(float) if float.abs() >= 1e21 => {
            write!(out, "{}", format!("{float:e}").replace('e', "e+"))
        }
        Some(float) if float != 0.0 && float.abs() < 1e-6 => write!(out, "{float:e}"),
        Some(float) => write!(out, "{float}"),
    };
}

/// Copies eight bytes at a time, and takes back what follows a byte that needs an escape.
pub(crate) fn write_string(text: &str, out: &mut Vec<u8>) {
    out.reserve(text.len() + text.len() / 4 + 16);
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(chunk) = rest.first_chunk::<8>() {
        out.extend_from_slice(chunk);
        let plain = plain_bytes(u64::from_le_bytes(*chunk));
        if plain == 8 {
            rest = &rest[8..];
            continue;
        }
        out.truncate(out.len() - 8 + plain);
        write_byte(chunk[plain], out);
        rest = &rest[plain + 1..];
    }
    rest.iter().for_each(|&byte| write_byte(byte, out));
    out.push(b'"');
}

/// How many bytes of the word come before the first quote, backslash or byte below 0x20.
fn plain_bytes(word: u64) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Sets the high bit of the first byte that is below `limit`, and of none before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    (below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1))
        .trailing_zeros() as usize
        / 8
}

#[inline]
fn write_byte(byte: u8, out: &mut Vec<u8>) {
    match byte {
        b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
        0x20.. => out.push(byte),
        b'\n' => out.extend_from_slice(b"\\n"),
        _ => write_control(byte, out),
    }
}

#[cold]
fn write_control(byte: u8, out: &mut Vec<u8>) {
    let _ = match [(b'\r', 'r'), (b'\t', 't'), (0x08, 'b'), (0x0C, 'f')]
        .into_iter()
        .find(|short| short.0 == byte)
    {
        Some((_, letter)) => write!(out, "\\{letter}"),
        None => write!(out, "\\u{byte:04x}"),
    };
}

/// Also escapes the control characters that JSON allows raw, but that a terminal would obey.
pub(crate) fn for_terminal(json: String) -> String {
    let bytes = json.as_bytes();
    let is_control =
        |at: usize| bytes[at] == 0x7F || bytes.get(at + 1).is_some_and(|&next| next < 0xA0);
    if !memchr::memchr2_iter(0x7F, 0xC2, bytes).any(is_control) {
        return json;
    }
    let mut out = String::with_capacity(json.len() + 16);
    for character in json.chars() {
        match character {
            '\u{7F}'..='\u{9F}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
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
    documents
        .next()
        .filter(|root| root.is_map() && documents.next().is_none())
        .map(super::Node::to_value)
}
