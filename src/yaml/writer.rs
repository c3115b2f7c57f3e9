//! YAML that reads back the same under YAML 1.1 and 1.2.

use std::fmt::Write;

use serde_json::{Number, Value};

use super::json;

/// A longer key needs YAML's explicit `? key` form.
const MAX_IMPLICIT_KEY: usize = 120;

pub(crate) fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    write_node(value, 0, &mut out);
    out
}

/// Writes from the current column, and later lines at `indent`.
fn write_node(value: &Value, indent: usize, out: &mut String) {
    let pad = |out: &mut String, index: usize| {
        out.extend(std::iter::repeat_n(' ', if index > 0 { indent } else { 0 }))
    };
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in json::sorted(map).enumerate() {
                pad(out, index);
                if key.len() > MAX_IMPLICIT_KEY {
                    out.push_str("? ");
                    write_line(key, out);
                    out.push('\n');
                    pad(out, 1);
                } else {
                    write_line(key, out);
                }
                out.push(':');
                write_map_value(value, indent, out);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, index);
                out.push_str("- ");
                write_node(item, indent + 2, out);
            }
        }
        Value::String(text) if indent > 0 && suits_literal_block(text) => {
            write_literal_block(text, indent, out)
        }
        _ => {
            match value {
                Value::String(text) => write_line(text, out),
                Value::Number(number) if number.is_f64() => write_float(number, out),
                _ => out.push_str(&json::to_string(value)),
            }
            out.push('\n');
        }
    }
}

fn write_map_value(value: &Value, indent: usize, out: &mut String) {
    let below = match value {
        Value::Object(map) if !map.is_empty() => Some(indent + 2),
        Value::Array(items) if !items.is_empty() => Some(indent),
        _ => None,
    };
    out.push(if below.is_some() { '\n' } else { ' ' });
    out.extend(std::iter::repeat_n(' ', below.unwrap_or(0)));
    write_node(value, below.unwrap_or(indent + 2), out);
}

/// YAML 1.1 takes an exponent only with a point before it and a sign in it.
fn write_float(number: &Number, out: &mut String) {
    let float = number.as_f64().unwrap_or_default();
    let scientific = format!("{float:e}");
    let _ = match scientific
        .split_once('e')
        .filter(|_| !(1e-4..1e15).contains(&float.abs()))
    {
        None => write!(out, "{float}"),
        Some((digits, exponent)) => {
            let point = if digits.contains('.') { "" } else { ".0" };
            let sign = if exponent.starts_with('-') { "" } else { "+" };
            write!(out, "{digits}{point}e{sign}{exponent}")
        }
    };
}

fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

/// Text that starts with a letter is no number or date in any YAML version, which leaves a few words.
fn suits_plain(text: &str) -> bool {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && text.bytes().all(|byte| (0x20..0x7F).contains(&byte))
        && !(text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #"))
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| !line.ends_with([' ', '\t']))
        && text
            .chars()
            .all(|character| is_printable(character) || matches!(character, '\n' | '\t'))
}

fn write_literal_block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        out.extend(std::iter::repeat_n(
            ' ',
            if line.is_empty() { 0 } else { indent },
        ));
        out.push_str(line);
        out.push('\n');
    }
}

fn write_line(text: &str, out: &mut String) {
    if suits_plain(text) {
        return out.push_str(text);
    }
    if text.chars().all(is_printable) {
        return out.extend(["'", &text.replace('\'', "''"), "'"]);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_printable(character) => out.push(character),
            _ => _ = write!(out, "\\u{:04X}", u32::from(character)),
        }
    }
    out.push('"');
}
