//! Quotes and escapes JSON strings.
//!
//! Nearly every byte of a plan passes through [`write_string`], so it handles eight bytes at a
//! time, as one `u64` that is called a word here.

use crate::yaml::inert;

use std::io::Write;

const WORD_SIZE: usize = 8;
const DELETE: u8 = 0x7F;
/// The first byte, in UTF-8, of the characters from U+0080 to U+00BF. The second is the code point.
const LATIN1_LEAD: u8 = 0xC2;
/// The first byte of U+061C in UTF-8.
const ARABIC_LEAD: u8 = 0xD8;
/// The first byte of every other bidirectional control in UTF-8.
const PUNCTUATION_LEAD: u8 = 0xE2;

/// Appends the text in quotes, escaping only what JSON requires.
pub(crate) fn write_string(text: &str, out: &mut Vec<u8>) {
    // This leaves room for the quotes and a usual share of escapes.
    out.reserve(text.len() + text.len() / 4 + 16);
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(chunk) = rest.first_chunk::<WORD_SIZE>() {
        // Copying the whole word and taking some back is faster than a copy of varying length.
        out.extend_from_slice(chunk);
        let plain = bytes_before_escape(u64::from_le_bytes(*chunk));
        if plain == WORD_SIZE {
            rest = &rest[WORD_SIZE..];
            continue;
        }
        out.truncate(out.len() - WORD_SIZE + plain);
        write_byte(chunk[plain], out);
        rest = &rest[plain + 1..];
    }
    for &byte in rest {
        write_byte(byte, out);
    }
    out.push(b'"');
}

/// How many bytes of the word come before the first quote, backslash or control character.
#[inline]
fn bytes_before_escape(word: u64) -> usize {
    let controls = flag_bytes_below(word, 0x20);
    let quotes = flag_bytes_equal_to(word, b'"');
    let backslashes = flag_bytes_equal_to(word, b'\\');
    let flags = controls | quotes | backslashes;
    flags.trailing_zeros() as usize / 8
}

/// Sets the high bit of the first byte that is below `limit`, and of no byte before it.
///
/// The subtraction borrows from later bytes, so their flags mean nothing.
#[inline]
fn flag_bytes_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(in_every_byte(limit)) & !word & in_every_byte(0x80)
}

#[inline]
fn flag_bytes_equal_to(word: u64, byte: u8) -> u64 {
    let zero_where_equal = word ^ in_every_byte(byte);
    flag_bytes_below(zero_where_equal, 1)
}

#[inline]
const fn in_every_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD_SIZE])
}

#[inline]
fn write_byte(byte: u8, out: &mut Vec<u8>) {
    match byte {
        b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
        0x20.. => out.push(byte),
        b'\n' => out.extend_from_slice(b"\\n"),
        _ => write_rare_control(byte, out),
    }
}

#[cold]
fn write_rare_control(byte: u8, out: &mut Vec<u8>) {
    match byte {
        b'\r' => out.extend_from_slice(b"\\r"),
        b'\t' => out.extend_from_slice(b"\\t"),
        0x08 => out.extend_from_slice(b"\\b"),
        0x0C => out.extend_from_slice(b"\\f"),
        _ => {
            // Writing to a vector cannot fail.
            let _ = write!(out, "\\u{byte:04x}");
        }
    }
}

/// How many bytes [`write_string`] appends for a text without control characters.
pub(super) fn quoted_length(text: &str) -> usize {
    let mut escapes = 0;
    // Counting in a `u8` lets the compiler vectorise the loop. A chunk cannot overflow it.
    for chunk in text.as_bytes().chunks(128) {
        let mut in_chunk = 0_u8;
        for &byte in chunk {
            in_chunk += u8::from((byte == b'"') | (byte == b'\\'));
        }
        escapes += usize::from(in_chunk);
    }
    let quotes = 2;
    text.len() + escapes + quotes
}

/// Escapes in finished JSON what a terminal or a CI runner would obey, although JSON allows it raw.
///
/// All of that can stand only inside a string, so no line of JSON starts with `::`.
pub(crate) fn for_terminal(json: String) -> String {
    let json = inert::escape_command_markers(json, "\\u005b");
    if !has_terminal_controls(&json) {
        return json;
    }
    let mut out = String::with_capacity(json.len() + 16);
    for character in json.chars() {
        if is_terminal_control(character) {
            out.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            out.push(character);
        }
    }
    out
}

fn is_terminal_control(character: char) -> bool {
    matches!(character, '\u{7F}'..='\u{9F}') || inert::is_bidi_control(character)
}

/// Searches for the bytes that such characters start with, which is much faster than decoding all.
fn has_terminal_controls(json: &str) -> bool {
    let bytes = json.as_bytes();
    let controls = memchr::memchr2_iter(DELETE, LATIN1_LEAD, bytes);
    let bidi_controls = memchr::memchr2_iter(ARABIC_LEAD, PUNCTUATION_LEAD, bytes);
    let mut candidates = controls.chain(bidi_controls);
    candidates.any(|at| json[at..].starts_with(is_terminal_control))
}
