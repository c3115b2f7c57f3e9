//! Writes a value as block-style YAML that reads back the same under YAML 1.1 and 1.2.
//!
//! Keys are sorted. Each string takes the plainest style that is safe in both versions: unquoted,
//! a literal block, single quotes, or else double quotes with escapes.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::inert;
use super::json;

/// How many columns each level of nesting adds.
const INDENT: usize = 2;
/// A longer key is written in YAML's explicit `? key` form.
const MAX_IMPLICIT_KEY: usize = 120;
/// Unquoted, these are a boolean or null in some YAML version.
const RESERVED_WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub(crate) fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_node(value, 0, &mut out);
    out
}

/// Writes whole lines. The first continues the current line, and the others start at `indent`.
fn write_node(value: &Value, indent: usize, out: &mut String) {
    match value {
        Value::Object(map) if !map.is_empty() => write_map(map, indent, out),
        Value::Array(items) if !items.is_empty() => write_list(items, indent, out),
        Value::String(text) if indent > 0 && suits_literal_block(text) => {
            write_literal_block(text, indent, out)
        }
        _ => {
            write_inline_value(value, out);
            out.push('\n');
        }
    }
}

fn write_map(map: &Map<String, Value>, indent: usize, out: &mut String) {
    for (index, (key, value)) in json::sorted(map).enumerate() {
        if index > 0 {
            write_spaces(indent, out);
        }
        if key.len() > MAX_IMPLICIT_KEY {
            out.push_str("? ");
            write_inline_string(key, out);
            start_line(indent, out);
        } else {
            write_inline_string(key, out);
        }
        out.push(':');
        write_map_value(value, indent, out);
    }
}

fn write_map_value(value: &Value, key_indent: usize, out: &mut String) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            start_line(key_indent + INDENT, out);
            write_map(map, key_indent + INDENT, out);
        }
        // As in kubectl's output, a list's dashes stand in the column of its key.
        Value::Array(items) if !items.is_empty() => {
            start_line(key_indent, out);
            write_list(items, key_indent, out);
        }
        _ => {
            out.push(' ');
            write_node(value, key_indent + INDENT, out);
        }
    }
}

fn write_list(items: &[Value], indent: usize, out: &mut String) {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            write_spaces(indent, out);
        }
        out.push_str("- ");
        write_node(item, indent + INDENT, out);
    }
}

fn start_line(indent: usize, out: &mut String) {
    out.push('\n');
    write_spaces(indent, out);
}

fn write_spaces(count: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', count));
}

/// Writes a scalar, or an empty list or map.
fn write_inline_value(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => write_inline_string(text, out),
        Value::Number(number) if number.is_f64() => {
            // Writing to a string cannot fail.
            let _ = write_float(number.as_f64().unwrap_or_default(), out);
        }
        _ => out.push_str(&json::to_string(value)),
    }
}

fn write_float(float: f64, out: &mut String) -> std::fmt::Result {
    if (1e-4..1e15).contains(&float.abs()) {
        return write!(out, "{float}");
    }
    let scientific = format!("{float:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return write!(out, "{float}");
    };
    // YAML 1.1 takes an exponent only with a point before it and a sign in it.
    let point = if digits.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with('-') { "" } else { "+" };
    write!(out, "{digits}{point}e{sign}{exponent}")
}

fn write_inline_string(text: &str, out: &mut String) {
    if inert::has_command_marker(text) {
        let mut quoted = String::new();
        write_double_quoted(text, &mut quoted);
        out.push_str(&inert::escape_command_markers(quoted, "\\u005B"));
    } else if suits_plain(text) {
        out.push_str(text);
    } else if text.chars().all(is_printable) {
        write_single_quoted(text, out);
    } else {
        write_double_quoted(text, out);
    }
}

fn write_single_quoted(text: &str, out: &mut String) {
    out.push('\'');
    out.push_str(&text.replace('\'', "''"));
    out.push('\'');
}

fn write_double_quoted(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_printable(character) => out.push(character),
            _ => {
                // Writing to a string cannot fail.
                let _ = write!(out, "\\u{:04X}", u32::from(character));
            }
        }
    }
    out.push('"');
}

fn write_literal_block(text: &str, indent: usize, out: &mut String) {
    let header = if text.ends_with('\n') { "|\n" } else { "|-\n" };
    out.push_str(header);
    for line in text.lines() {
        if !line.is_empty() {
            write_spaces(indent, out);
            out.push_str(line);
        }
        out.push('\n');
    }
}

/// Whether every YAML version reads the text as this same string without quotes.
fn suits_plain(text: &str) -> bool {
    // Text that starts like this is no number or date in any YAML version.
    if !text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/') {
        return false;
    }
    if !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return false;
    }
    // These would be trimmed, end a key, or start a comment.
    if text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #") {
        return false;
    }
    !RESERVED_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether the text has several lines, and `|` or `|-` keeps all of its white space visibly.
fn suits_literal_block(text: &str) -> bool {
    if !text.contains('\n') {
        return false;
    }
    // These would need further indicators in the block's header.
    if text.starts_with([' ', '\t', '\n']) || text.ends_with("\n\n") {
        return false;
    }
    if text.split('\n').any(|line| line.ends_with([' ', '\t'])) {
        return false;
    }
    if inert::has_command_marker(text) || text.lines().any(inert::starts_line_command) {
        return false;
    }
    text.chars()
        .all(|character| is_printable(character) || matches!(character, '\n' | '\t'))
}

/// Whether the character can stand within a line without an escape.
fn is_printable(character: char) -> bool {
    match character {
        '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}' => false,
        _ => !character.is_control() && !inert::is_bidi_control(character),
    }
}
