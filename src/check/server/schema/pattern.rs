//! The rule for a schema's `pattern`, which the server compiles with Go's RE2 dialect.
//!
//! The regex crate cannot decide this: its dialect is close, but stricter about literal braces and
//! brackets. So the pattern is scanned for only those faults that Go is sure to refuse.

use crate::check::cursor::Cursor;

const MAX_REPETITIONS: u32 = 1000;
/// What follows the `(` of a lookahead, a lookbehind or an atomic group.
const LOOKAROUNDS: [&str; 5] = ["?=", "?!", "?<=", "?<!", "?>"];

/// Finds a pattern that Go cannot compile, most often one that was written for Perl or JavaScript.
pub(super) fn pattern_is_not_re2(pattern: &Cursor<'_>) {
    if let Err(fault) = scan(pattern.text()) {
        pattern.fail(
            format!("is no RE2 expression: it has {fault}"),
            "rewrite it, or use a CEL rule",
        );
    }
}

/// Fails with a description of the first fault.
fn scan(pattern: &str) -> Result<(), &'static str> {
    if pattern.starts_with(['*', '+', '?']) {
        return Err("a repetition of nothing");
    }
    let mut rest = pattern;
    let mut open_groups = 0_usize;
    let mut in_class = false;
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            // `\Q` starts literal text, which this scan does not follow.
            '\\' if rest.starts_with('Q') => return Ok(()),
            '\\' => rest = skip_escape(rest)?,
            '[' if in_class => rest = skip_named_class(rest),
            ']' if in_class => in_class = false,
            _ if in_class => {}
            '[' => {
                rest = skip_leading_bracket(rest);
                in_class = true;
            }
            '(' if LOOKAROUNDS.iter().any(|start| rest.starts_with(start)) => {
                return Err("a lookaround");
            }
            '(' => open_groups += 1,
            ')' if open_groups == 0 => return Err("an unmatched `)`"),
            ')' => open_groups -= 1,
            '{' if repeats_too_often(rest) => return Err("a repetition count above 1000"),
            _ => {}
        }
    }
    if open_groups > 0 || in_class {
        return Err("an unclosed bracket");
    }
    Ok(())
}

fn skip_escape(after_backslash: &str) -> Result<&str, &'static str> {
    match after_backslash.as_bytes() {
        [] => Err("a trailing backslash"),
        // Two digits make an octal character code.
        [b'1'..=b'7', b'0'..=b'7', ..] => Ok(&after_backslash[2..]),
        [b'1'..=b'9', ..] => Err("a backreference"),
        [b'u' | b'Z' | b'h' | b'e' | b'c' | b'k', ..] => Err("an unknown escape"),
        _ => Ok(&after_backslash[after_backslash.ceil_char_boundary(1)..]),
    }
}

/// Skips the rest of a class such as `[:alpha:]`, whose `]` does not end the class around it.
fn skip_named_class(after_bracket: &str) -> &str {
    if after_bracket.starts_with(':')
        && let Some((_, rest)) = after_bracket.split_once(":]")
    {
        return rest;
    }
    after_bracket
}

/// A `]` right at the start of a class is a member of it.
fn skip_leading_bracket(class: &str) -> &str {
    let members = class.strip_prefix('^').unwrap_or(class);
    members.strip_prefix(']').unwrap_or(class)
}

fn repeats_too_often(after_brace: &str) -> bool {
    let Some((counts, _)) = after_brace.split_once('}') else {
        return false;
    };
    counts.split(',').any(|count| {
        count
            .parse::<u32>()
            .is_ok_and(|count| count > MAX_REPETITIONS)
    })
}
