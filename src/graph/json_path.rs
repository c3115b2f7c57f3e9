//! The part of JSONPath that `apply-time-mutation` annotations use: paths to a single field.
//!
//! The crates for RFC 9535 refuse the bare keys with dashes that these paths have, as in
//! `$.data.my-url`. A path is parsed into selectors. To find a field, they are turned into a JSON
//! Pointer for the object at hand.

use std::fmt;

use serde_json::Value;

use crate::object::Fields;
use crate::yaml::json;

const QUOTES: [char; 2] = ['"', '\''];

pub(super) struct JsonPath {
    /// The path as its author wrote it.
    text: String,
    selectors: Vec<Selector>,
}

enum Selector {
    /// A key or an index: `.key`, `['key']` or `[0]`.
    Member(String),
    /// The one list item whose field has this value: `[?(@.field=="value")]`.
    Filter { field: String, value: String },
}

impl JsonPath {
    pub fn parse(text: &str) -> Result<Self, String> {
        match parse_selectors(text) {
            Some(selectors) if !selectors.is_empty() => Ok(Self {
                text: text.to_owned(),
                selectors,
            }),
            _ => Err(format!("`{text}` is not a path to one field")),
        }
    }

    /// Returns `None` unless the path matches exactly one field.
    pub fn find<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        root.pointer(&self.to_pointer(root)?)
    }

    /// Returns `None` unless the path matches exactly one field.
    pub fn find_mut<'v>(&self, root: &'v mut Value) -> Option<&'v mut Value> {
        let pointer = self.to_pointer(root)?;
        root.pointer_mut(&pointer)
    }

    /// A JSON Pointer in which each filter has become the index of its item in `root`.
    fn to_pointer(&self, root: &Value) -> Option<String> {
        let mut pointer = String::new();
        for selector in &self.selectors {
            let member = match selector {
                Selector::Member(key) => key.replace('~', "~0").replace('/', "~1"),
                Selector::Filter { field, value } => {
                    let items = root.pointer(&pointer)?.items();
                    index_of_only_match(items, field, value)?.to_string()
                }
            };
            pointer.push('/');
            pointer.push_str(&member);
        }
        Some(pointer)
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// A string without its quotes, and any other value as JSON.
pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => json::to_string(other),
    }
}

/// `field` may lie deeper in the item, as `metadata.name` does.
fn index_of_only_match(items: &[Value], field: &str, wanted: &str) -> Option<usize> {
    let mut matches = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let value = field.split('.').fold(item, |parent, key| &parent[key]);
        if as_text(value) == wanted {
            matches.push(index);
        }
    }
    match matches[..] {
        [only] => Some(only),
        _ => None,
    }
}

fn parse_selectors(text: &str) -> Option<Vec<Selector>> {
    let mut rest = text.trim().strip_prefix('$')?;
    let mut selectors = Vec::new();
    while !rest.is_empty() {
        // A dot before a bracket is allowed, and means nothing.
        let bracketed = rest.strip_prefix(".[").or_else(|| rest.strip_prefix('['));
        if let Some(bracketed) = bracketed {
            let (inside, after) = bracketed.split_once(']')?;
            selectors.push(parse_bracketed(inside)?);
            rest = after;
        } else {
            let dotted = rest.strip_prefix('.')?;
            let end = dotted.find(['.', '[']).unwrap_or(dotted.len());
            let (key, after) = dotted.split_at(end);
            // `..` and `.*` can match many fields.
            if key.is_empty() || key == "*" {
                return None;
            }
            selectors.push(Selector::Member(key.to_owned()));
            rest = after;
        }
    }
    Some(selectors)
}

/// Parses what stands between brackets: a filter, a quoted key or an index.
fn parse_bracketed(inside: &str) -> Option<Selector> {
    if let Some(filter) = inside.strip_prefix("?(@.") {
        let (field, value) = filter.strip_suffix(')')?.split_once("==")?;
        return Some(Selector::Filter {
            field: unquote(field),
            value: unquote(value),
        });
    }
    if inside.starts_with(QUOTES) {
        return Some(Selector::Member(unquote(inside)));
    }
    let index: usize = inside.parse().ok()?;
    Some(Selector::Member(index.to_string()))
}

fn unquote(text: &str) -> String {
    text.trim().trim_matches(QUOTES).to_owned()
}
