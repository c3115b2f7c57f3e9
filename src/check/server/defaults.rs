//! Values that stand in a CRD's schema: defaults and enums.

use serde_json::Value;

use super::schema::{EMBEDDED, INT_OR_STRING, PRESERVE};
use crate::bundle::csv::{type_name, wrong_type_hint};
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::Fields;

pub(super) fn check(schema: &Cursor<'_>) {
    if !schema.value["default"].is_null() {
        validate(&schema.get("default"), schema.value);
    }
    if schema.value["type"] != "string" || !schema.value["enum"].is_array() {
        return;
    }
    for option in schema
        .coded(Code::ImplicitType)
        .get("enum")
        .items()
        .filter(|each| each.value.is_boolean() || each.value.is_number())
    {
        let problem = format!(
            "is read as {}, so no string can ever match it",
            option.value
        );
        option.fail(problem, wrong_type_hint("a string", option.value));
    }
}

fn validate(at: &Cursor<'_>, schema: &Value) {
    let value = at.value;
    let (fits, expected) = match schema["type"].text() {
        _ if value.is_null() => return,
        _ if schema[INT_OR_STRING] == true => (
            value.is_string() || value.is_i64(),
            "a whole number or a string",
        ),
        "string" => (value.is_string(), "a string"),
        "integer" => (value.is_i64() || value.is_u64(), "a whole number"),
        "number" => (value.is_number(), "a number"),
        "boolean" => (value.is_boolean(), "true or false"),
        "array" => (value.is_array(), "a list"),
        "object" => (value.is_object(), "a map"),
        _ => (true, ""),
    };
    if !fits {
        return at.fail(
            format!("must be {expected}, but is {}", type_name(value)),
            wrong_type_hint(expected, value),
        );
    }
    if let Some(keyword) = broken_keyword(value, schema) {
        at.fail(
            format!("breaks the field's `{keyword}`"),
            format!("choose a default that `{keyword}` allows, or change that"),
        );
    }
    at.items()
        .for_each(|item| validate(&item, &schema["items"]));
    for (key, member) in at.entries() {
        match schema["properties"]
            .get(key)
            .or(schema.get("additionalProperties"))
        {
            Some(inner) => validate(&member, inner),
            None if schema["type"] != "object"
                || schema[PRESERVE] == true
                || schema[EMBEDDED] == true => {}
            None => member.fail(
                "is no field of the schema",
                "remove it from the default, or declare it",
            ),
        }
    }
}

fn broken_keyword(value: &Value, schema: &Value) -> Option<&'static str> {
    let (size, least, most, least_is_open, most_is_open) = match value {
        Value::String(text) => (
            text.chars().count() as f64,
            "minLength",
            "maxLength",
            false,
            false,
        ),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", false, false),
        Value::Object(members) => (
            members.len() as f64,
            "minProperties",
            "maxProperties",
            false,
            false,
        ),
        _ => {
            let is_open = |key: &str| schema[key] == true;
            (
                value.as_f64().unwrap_or(f64::NAN),
                "minimum",
                "maximum",
                is_open("exclusiveMinimum"),
                is_open("exclusiveMaximum"),
            )
        }
    };
    // Go's classes such as `\d` are ASCII only, so the two dialects agree on ASCII text.
    let text = value
        .as_str()
        .filter(|text| text.is_ascii())
        .zip(schema["pattern"].as_str());
    let faults = [
        (
            "enum",
            !schema["enum"].is_blank() && !schema["enum"].items().contains(value),
        ),
        (
            least,
            schema[least]
                .as_f64()
                .is_some_and(|bound| size < bound || (least_is_open && size == bound)),
        ),
        (
            most,
            schema[most]
                .as_f64()
                .is_some_and(|bound| size > bound || (most_is_open && size == bound)),
        ),
        (
            "pattern",
            text.is_some_and(|(text, pattern)| {
                regex::Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text))
            }),
        ),
        (
            "required",
            value.is_object()
                && schema["required"]
                    .texts()
                    .any(|key| value.get(key).is_none()),
        ),
    ];
    faults
        .into_iter()
        .find_map(|(keyword, broken)| broken.then_some(keyword))
}
