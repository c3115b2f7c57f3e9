//! The rule for CEL expressions in `x-kubernetes-validations`.
//!
//! Nothing is compiled. The strings and comments are taken out of an expression, and the rest is
//! searched for two common faults: an open bracket, and a field that the schema lacks.

use serde_json::Value;

use crate::check::cursor::Cursor;
use crate::object::Fields;

/// The ways to open and close a string, longest first.
const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];

/// Finds a rule that does not compile, for which the server refuses the whole CRD. `schema` is that
/// of the field which the rule calls `self`.
pub(super) fn rule_does_not_compile(rule: &Cursor<'_>, schema: &Value) {
    rule.required("write a CEL expression");
    let code = match without_strings_and_comments(rule.text()) {
        Some(code) if brackets_match(&code) => code,
        _ => {
            rule.fail(
                "does not compile: a bracket or a quotation mark is not matched",
                "close or remove it",
            );
            return;
        }
    };
    for name in fields_read_from_self(&code) {
        if surely_lacks_field(schema, name) {
            rule.fail(
                format!("does not compile: `self` has no field `{name}`"),
                "correct the name, or move the rule to the field's parent",
            );
        }
    }
}

/// The `name` of each `self.name` that is no method call.
fn fields_read_from_self(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (start, prefix) in code.match_indices("self.") {
        let is_part_of_longer_name = code[..start].ends_with(|c| is_name_character(c) || c == '.');
        let rest = &code[start + prefix.len()..];
        let name_length = rest.find(|c| !is_name_character(c)).unwrap_or(rest.len());
        let (name, after_name) = rest.split_at(name_length);
        let is_call = after_name.trim_start().starts_with('(');
        if !is_part_of_longer_name && !name.is_empty() && !is_call {
            names.push(name);
        }
    }
    names
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn surely_lacks_field(schema: &Value, name: &str) -> bool {
    // CEL spells a field such as `a-b` as `a__dash__b`.
    let is_escaped = name.contains("__");
    let needs_no_schema = matches!(name, "apiVersion" | "kind" | "metadata");
    let lists_all_fields =
        !schema["properties"].is_blank() && schema["additionalProperties"].is_null();
    lists_all_fields && !is_escaped && !needs_no_schema && schema["properties"].get(name).is_none()
}

/// Puts a blank for each string, comment and slash. Returns `None` if a string does not end.
fn without_strings_and_comments(expression: &str) -> Option<String> {
    let mut code = String::new();
    let mut rest = expression;
    while let Some(start) = rest.find(['"', '\'', '/']) {
        let (before, from_start) = rest.split_at(start);
        code.push_str(before);
        code.push(' ');
        rest = if let Some(comment) = from_start.strip_prefix("//") {
            comment
                .split_once('\n')
                .map_or("", |(_, next_lines)| next_lines)
        } else if let Some(divisor) = from_start.strip_prefix('/') {
            divisor
        } else if before.ends_with(['r', 'R']) {
            skip_raw_string(from_start)?
        } else {
            skip_string(from_start)?
        };
    }
    code.push_str(rest);
    Some(code)
}

fn opening_quote(text: &str) -> Option<&'static str> {
    QUOTES.into_iter().find(|quote| text.starts_with(quote))
}

/// What follows the string at the start of `text`, in which a backslash is an ordinary character.
fn skip_raw_string(text: &str) -> Option<&str> {
    let quote = opening_quote(text)?;
    let (_, rest) = text.strip_prefix(quote)?.split_once(quote)?;
    Some(rest)
}

/// What follows the string at the start of `text`, in which a backslash escapes a character.
fn skip_string(text: &str) -> Option<&str> {
    let quote = opening_quote(text)?;
    let mut characters = text.strip_prefix(quote)?.chars();
    loop {
        if let Some(rest) = characters.as_str().strip_prefix(quote) {
            return Some(rest);
        }
        if characters.next()? == '\\' {
            characters.next();
        }
    }
}

fn brackets_match(code: &str) -> bool {
    let mut awaited = Vec::new();
    for character in code.chars() {
        match character {
            '(' => awaited.push(')'),
            '[' => awaited.push(']'),
            '{' => awaited.push('}'),
            ')' | ']' | '}' => {
                let expected = awaited.pop();
                if expected != Some(character) {
                    return false;
                }
            }
            _ => {}
        }
    }
    awaited.is_empty()
}
