//! A CRD's schema must be structural: every field has a type, and the logical keywords only validate.

use serde_json::Value;

use super::{cel, defaults};
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::Fields;

pub(in crate::check) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub(in crate::check) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const RULES: &str = "x-kubernetes-validations";
const UNSUPPORTED: [&str; 7] = [
    "$ref",
    "$schema",
    "id",
    "definitions",
    "dependencies",
    "patternProperties",
    "additionalItems",
];
const STRUCTURE: [&str; 13] = [
    "type",
    "description",
    "title",
    "default",
    "nullable",
    "additionalProperties",
    PRESERVE,
    INT_OR_STRING,
    EMBEDDED,
    LIST_TYPE,
    LIST_KEYS,
    MAP_TYPE,
    RULES,
];

pub(super) fn root(schema: &Cursor<'_>, version: &str) {
    let named = schema.within(format!("{}, the schema of {version}", schema.step.object()));
    if !matches!(schema.value["type"].text(), "" | "object") {
        named
            .get("type")
            .fail("is not `object`", "write `type: object`");
    }
    if schema.value["nullable"] == true {
        named.get("nullable").forbid("at the root");
    }
    if schema.value["additionalProperties"].is_object() {
        named.get("additionalProperties").forbid("at the root");
    }
    resource_fields(&named);
    let metadata = named.get("properties").get("metadata");
    for (key, member) in metadata
        .entries()
        .filter(|(key, _)| matches!(*key, "description" | "required" | "default" | "title"))
    {
        if member.is_set() {
            member.fail(
                format!("is not allowed, as the server owns the {key} of metadata"),
                "leave only `type: object`",
            );
        }
    }
    for (_, member) in metadata
        .get("properties")
        .entries()
        .filter(|(key, _)| !matches!(*key, "name" | "generateName"))
    {
        member.fail(
            "is not allowed: of metadata, only name and generateName can be restricted",
            "remove it",
        );
    }
    alternatives(&named).for_each(|alternative| specified_outside(&alternative, schema.value));
    field(&named, version, "");
}

/// `name` is the field's path in a custom resource.
fn field(schema: &Cursor<'_>, version: &str, name: &str) {
    let value = schema.value;
    if value[PRESERVE] != true && value[INT_OR_STRING] != true {
        schema
            .get("type")
            .required(&format!("give the field a type, or set `{PRESERVE}: true`"));
    }
    schema
        .get("type")
        .one_of(&["object", "array", "string", "integer", "number", "boolean"]);
    if value["type"] == "array" && !value["items"].is_object() {
        schema.get("items").fail(
            "is missing, or is a list",
            "give the array one schema for all its items",
        );
    }
    let additional = &value["additionalProperties"];
    if !value["properties"].is_blank() && (additional.is_object() || additional == false) {
        schema
            .get("additionalProperties")
            .forbid("beside `properties`");
    }
    keywords(schema);
    extensions(schema);
    list_type(schema);
    defaults::check(&schema.coded(Code::DefaultInvalid));
    alternatives(schema)
        .for_each(|alternative| validation_only(&alternative, value[INT_OR_STRING] == true));

    let descend = |member: Cursor<'_>, name: String| {
        if member.value.is_object() || member.value.is_null() {
            field(
                &member.within(format!("{}, {version} field {name}", schema.step.object())),
                version,
                &name,
            );
        }
    };
    for (key, member) in schema.get("properties").entries() {
        descend(
            member,
            if name.is_empty() {
                key.to_owned()
            } else {
                format!("{name}.{key}")
            },
        );
    }
    for key in ["items", "additionalProperties"]
        .into_iter()
        .filter(|key| value[key].is_object())
    {
        descend(schema.get(key), format!("{name}[*]"));
    }
}

/// What holds inside the logical keywords too.
fn keywords(schema: &Cursor<'_>) {
    for (key, member) in schema.value.entries() {
        match key {
            _ if UNSUPPORTED.contains(&key) && !member.is_blank() && member != "" => {
                schema.get(key).forbid("in a CRD")
            }
            "uniqueItems" if member == true => schema
                .get(key)
                .fail("cannot be true", format!("use `{LIST_TYPE}: set`")),
            PRESERVE if member == false => schema.get(key).fail("cannot be false", "remove it"),
            "pattern" => {
                if let Some(fault) = pattern_fault(member.text()) {
                    schema.get(key).fail(
                        format!("is no RE2 expression: it has {fault}"),
                        "rewrite it, or use a CEL rule",
                    );
                }
            }
            RULES => schema
                .get(key)
                .items()
                .for_each(|rule| cel::check(&rule.get("rule"), schema.value)),
            _ => {}
        }
    }
}

/// Only what Go is sure to refuse. Rust's dialect is close, but stricter about literal braces and brackets.
fn pattern_fault(pattern: &str) -> Option<&'static str> {
    let (mut rest, mut depth, mut in_class) = (pattern, 0_usize, false);
    if pattern.starts_with(['*', '+', '?']) {
        return Some("a repetition of nothing");
    }
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            '\\' if rest.starts_with('Q') => return None,
            '\\' => match rest.as_bytes() {
                [] => return Some("a trailing backslash"),
                [b'1'..=b'7', b'0'..=b'7', ..] => rest = &rest[2..],
                [b'1'..=b'9', ..] => return Some("a backreference"),
                [b'u' | b'Z' | b'h' | b'e' | b'c' | b'k', ..] => return Some("an unknown escape"),
                _ => rest = &rest[rest.ceil_char_boundary(1)..],
            },
            '[' if in_class && rest.starts_with(':') => {
                rest = rest.split_once(":]").map_or(rest, |(_, after)| after)
            }
            '[' if !in_class => {
                // A `]` right at the start of a class is a member of it.
                rest = rest
                    .strip_prefix("^]")
                    .or(rest.strip_prefix(']'))
                    .unwrap_or(rest);
                in_class = true;
            }
            _ if in_class => in_class = next != ']',
            '(' if ["?=", "?!", "?<=", "?<!", "?>"]
                .iter()
                .any(|start| rest.starts_with(start)) =>
            {
                return Some("a lookaround");
            }
            '(' => depth += 1,
            ')' if depth == 0 => return Some("an unmatched `)`"),
            ')' => depth -= 1,
            '{' => {
                let counts = rest.split_once('}').map_or("", |(counts, _)| counts);
                if counts
                    .split(',')
                    .any(|count| count.parse::<u32>().is_ok_and(|count| count > 1000))
                {
                    return Some("a repetition count above 1000");
                }
            }
            _ => {}
        }
    }
    (depth > 0 || in_class).then_some("an unclosed bracket")
}

fn extensions(schema: &Cursor<'_>) {
    let value = schema.value;
    if value[INT_OR_STRING] == true && (value[PRESERVE] == true || value[EMBEDDED] == true) {
        schema
            .get(INT_OR_STRING)
            .forbid("on a field that keeps unknown fields or embeds a resource");
    }
    if value[EMBEDDED] == true {
        resource_fields(schema);
        if value["type"] != "object" || (value["properties"].is_blank() && value[PRESERVE] != true)
        {
            schema.get(EMBEDDED).fail(
                "needs an object with fields",
                format!("use `type: object`, with properties or `{PRESERVE}`"),
            );
        }
    }
    for (key, needed, allowed) in [
        (MAP_TYPE, "object", &["granular", "atomic"][..]),
        (LIST_TYPE, "array", &["atomic", "set", "map"]),
    ] {
        if !value[key].is_null() {
            schema.get(key).one_of(allowed);
            if value["type"] != needed {
                schema
                    .get(key)
                    .forbid(&format!("unless the type is {needed}"));
            }
        }
    }
}

fn resource_fields(schema: &Cursor<'_>) {
    for (key, needed) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        let member = schema.get("properties").get(key);
        if member.exists() && member.value["type"] != needed {
            member.get("type").fail(
                format!("is not `{needed}`"),
                format!("write `type: {needed}`"),
            );
        }
    }
}

fn list_type(schema: &Cursor<'_>) {
    let (value, items) = (schema.value, &schema.value["items"]);
    let kind = value[LIST_TYPE].text();
    if kind != "map" && !value[LIST_KEYS].is_blank() {
        schema.get(LIST_KEYS).forbid("unless the list type is map");
    }
    if matches!(kind, "map" | "set") && items["nullable"] == true {
        schema
            .get("items")
            .get("nullable")
            .forbid("in a set or map list");
    }
    let is_granular = match items["type"].text() {
        "object" => items[MAP_TYPE] != "atomic",
        "array" => !matches!(items[LIST_TYPE].text(), "" | "atomic"),
        _ => false,
    };
    if kind == "set" && is_granular {
        schema.get(LIST_TYPE).fail(
            "is set, but the items are neither scalars nor atomic",
            "use `map` with keys, or `atomic`",
        );
    }
    if kind != "map" {
        return;
    }
    let keys = schema.get(LIST_KEYS);
    keys.required("list the fields that identify an item")
        .unique_by(Value::as_str);
    for key in keys.items() {
        let member = &items["properties"][key.text()];
        if items["type"] != "object"
            || member.is_null()
            || matches!(member["type"].text(), "object" | "array")
        {
            key.fail(
                format!("is `{}`, which is no scalar field of the items", key.text()),
                "name a string, number or boolean field",
            );
        } else if member["nullable"] == true
            || (member["default"].is_null() && !items["required"].items().contains(key.value))
        {
            key.fail(
                format!("is `{}`, which an item may lack", key.text()),
                "make that field required or give it a default",
            );
        }
    }
}

fn alternatives<'c>(schema: &Cursor<'c>) -> impl Iterator<Item = Cursor<'c>> {
    let present = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter(|key| schema.value[key].is_array());
    let negated = schema.value["not"].is_object().then(|| schema.get("not"));
    present
        .flat_map(|key| schema.get(key).items())
        .chain(negated)
}

fn validation_only(schema: &Cursor<'_>, is_int_or_string: bool) {
    keywords(schema);
    // The server knows `anyOf: [{type: integer}, {type: string}]` as a way to say int-or-string.
    let spells_int_or_string = schema.value.entries().count() == 1
        && matches!(schema.value["type"].text(), "integer" | "string");
    for key in STRUCTURE
        .into_iter()
        .filter(|key| schema.get(key).is_set() && schema.value[key] != false)
    {
        if !(is_int_or_string && spells_int_or_string) {
            schema.get(key).fail(
                "is not allowed inside allOf, anyOf, oneOf or not",
                "move it to the field itself",
            );
        }
    }
    alternatives(schema).for_each(|inner| validation_only(&inner, is_int_or_string));
    let items = schema.value["items"]
        .is_object()
        .then(|| schema.get("items"));
    schema
        .get("properties")
        .entries()
        .map(|(_, member)| member)
        .chain(items)
        .for_each(|inner| validation_only(&inner, false));
}

/// The server asks this only of the logical keywords at the root.
fn specified_outside(alternative: &Cursor<'_>, structure: &Value) {
    alternatives(alternative).for_each(|inner| specified_outside(&inner, structure));
    for (key, member) in alternative.get("properties").entries() {
        match structure["properties"]
            .get(key)
            .or(structure.get("additionalProperties"))
        {
            Some(outside) => specified_outside(&member, outside),
            None => member.fail(
                "is validated here, but not declared beside the logical keyword",
                "add it to `properties` there",
            ),
        }
    }
}
