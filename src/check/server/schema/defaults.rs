//! The rules for values that stand in a schema: defaults and enums.

use regex::Regex;
use serde_json::Value;

use super::{EMBEDDED, INT_OR_STRING, PRESERVE, schema_of_member};
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::view::Expected;
use crate::object::{Fields, type_name};

/// Finds a boolean or number among the choices of a string field. It is mostly an unquoted `on` or
/// `no`. The server takes the CRD, but refuses every resource that makes that choice.
pub(super) fn string_enum_has_other_type(schema: &Cursor<'_>) {
    if schema.value["type"] != "string" {
        return;
    }
    for choice in schema.get("enum").coded(Code::ImplicitType).items() {
        let value = choice.value;
        if value.is_boolean() || value.is_number() {
            choice.fail(
                format!("is read as {value}, so no string can ever match it"),
                Expected::Text.hint(value),
            );
        }
    }
}

/// Finds a default that its own field would not accept, for which the server refuses the CRD.
pub(super) fn default_breaks_schema(schema: &Cursor<'_>) {
    let default = schema.get("default").coded(Code::DefaultInvalid);
    validate(&default, schema.value);
}

/// Reports where a default, or a part of one, does not fit its schema.
fn validate(default: &Cursor<'_>, schema: &Value) {
    let value = default.value;
    if value.is_null() {
        return;
    }
    if let Some(expected) = unmet_type(value, schema) {
        default.fail(
            format!("must be {expected}, but is {}", type_name(value)),
            expected.hint(value),
        );
        return;
    }
    if let Some(keyword) = first_broken_keyword(value, schema) {
        default.fail(
            format!("breaks the field's `{keyword}`"),
            format!("choose a default that `{keyword}` allows, or change that"),
        );
    }
    for item in default.items() {
        validate(&item, &schema["items"]);
    }
    let prunes_unknown_fields =
        schema["type"] == "object" && schema[PRESERVE] != true && schema[EMBEDDED] != true;
    for (key, member) in default.entries() {
        if let Some(member_schema) = schema_of_member(schema, key) {
            validate(&member, member_schema);
        } else if prunes_unknown_fields {
            member.fail(
                "is no field of the schema",
                "remove it from the default, or declare it",
            );
        }
    }
}

/// The schema's type, if the value does not have it.
fn unmet_type(value: &Value, schema: &Value) -> Option<Expected> {
    if schema[INT_OR_STRING] == true {
        if value.is_string() || value.is_i64() {
            return None;
        }
        return Some(Expected::IntOrString);
    }
    match schema["type"].text() {
        "string" if !value.is_string() => Some(Expected::Text),
        "integer" if !value.is_i64() && !value.is_u64() => Some(Expected::Int64),
        "number" if !value.is_number() => Some(Expected::Number),
        "boolean" if !value.is_boolean() => Some(Expected::Bool),
        "array" if !value.is_array() => Some(Expected::List),
        "object" if !value.is_object() => Some(Expected::Map),
        _ => None,
    }
}

fn first_broken_keyword(value: &Value, schema: &Value) -> Option<&'static str> {
    let choices = &schema["enum"];
    if !choices.is_blank() && !choices.items().contains(value) {
        return Some("enum");
    }
    if let Some(bound) = broken_bound(value, schema) {
        return Some(bound);
    }
    if breaks_pattern(value, schema) {
        return Some("pattern");
    }
    let mut required = schema["required"].texts();
    if value.is_object() && required.any(|key| value.get(key).is_none()) {
        return Some("required");
    }
    None
}

fn broken_bound(value: &Value, schema: &Value) -> Option<&'static str> {
    match value {
        Value::String(text) => {
            broken_size_bound(text.chars().count(), schema, "minLength", "maxLength")
        }
        Value::Array(items) => broken_size_bound(items.len(), schema, "minItems", "maxItems"),
        Value::Object(members) => {
            broken_size_bound(members.len(), schema, "minProperties", "maxProperties")
        }
        _ => broken_number_bound(value.as_f64()?, schema),
    }
}

fn broken_size_bound(
    size: usize,
    schema: &Value,
    min_keyword: &'static str,
    max_keyword: &'static str,
) -> Option<&'static str> {
    let size = size as f64;
    if schema[min_keyword].as_f64().is_some_and(|min| size < min) {
        return Some(min_keyword);
    }
    if schema[max_keyword].as_f64().is_some_and(|max| size > max) {
        return Some(max_keyword);
    }
    None
}

fn broken_number_bound(number: f64, schema: &Value) -> Option<&'static str> {
    if let Some(minimum) = schema["minimum"].as_f64()
        && (number < minimum || (number == minimum && schema["exclusiveMinimum"] == true))
    {
        return Some("minimum");
    }
    if let Some(maximum) = schema["maximum"].as_f64()
        && (number > maximum || (number == maximum && schema["exclusiveMaximum"] == true))
    {
        return Some("maximum");
    }
    None
}

fn breaks_pattern(value: &Value, schema: &Value) -> bool {
    let Some(text) = value.as_str() else {
        return false;
    };
    let Some(pattern) = schema["pattern"].as_str() else {
        return false;
    };
    // Go's classes such as `\d` are ASCII only, so its dialect and Rust's agree only on ASCII text.
    text.is_ascii() && Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text))
}
