//! The rules for the logical keywords: `allOf`, `anyOf`, `oneOf` and `not`.

use serde_json::Value;

use super::{
    EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, VALIDATIONS, structure,
};
use crate::check::cursor::Cursor;
use crate::object::Fields;

/// The keywords that say what a field is, rather than which values are valid.
const STRUCTURAL_KEYWORDS: [&str; 13] = [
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
    VALIDATIONS,
];

/// The schemas directly under a schema's logical keywords.
fn branches<'c>(schema: &Cursor<'c>) -> Vec<Cursor<'c>> {
    let mut branches = Vec::new();
    for key in ["allOf", "anyOf", "oneOf"] {
        if schema.value[key].is_array() {
            branches.extend(schema.get(key).items());
        }
    }
    if schema.value["not"].is_object() {
        branches.push(schema.get("not"));
    }
    branches
}

/// Finds a type, default or the like inside a logical keyword. The server must know a field's
/// structure without deciding which branch holds.
pub(super) fn structure_inside_logical_keyword(schema: &Cursor<'_>) {
    for branch in branches(schema) {
        structure_in_branch(&branch, schema.value);
    }
}

/// `field` is the schema of the field that the branch validates, or null for a field further down.
fn structure_in_branch(branch: &Cursor<'_>, field: &Value) {
    structure::keyword_invalid(branch);
    if !spells_out_int_or_string(branch.value, field) {
        for key in STRUCTURAL_KEYWORDS {
            let keyword = branch.get(key);
            if keyword.is_set() && keyword.value != false {
                keyword.fail(
                    "is not allowed inside allOf, anyOf, oneOf or not",
                    "move it to the field itself",
                );
            }
        }
    }
    for inner in branches(branch) {
        structure_in_branch(&inner, field);
    }
    for (_, property) in branch.get("properties").entries() {
        structure_in_branch(&property, &Value::Null);
    }
    if branch.value["items"].is_object() {
        structure_in_branch(&branch.get("items"), &Value::Null);
    }
}

/// The server allows `anyOf: [{type: integer}, {type: string}]` on an int-or-string field.
fn spells_out_int_or_string(branch: &Value, field: &Value) -> bool {
    field[INT_OR_STRING] == true
        && branch.entries().count() == 1
        && matches!(branch["type"].text(), "integer" | "string")
}

/// Finds a field that only a logical keyword names, and that would therefore be pruned. The server
/// looks for this only in the logical keywords at the root.
pub(super) fn field_validated_but_not_declared(root: &Cursor<'_>) {
    for branch in branches(root) {
        undeclared_fields_in_branch(&branch, root.value);
    }
}

/// `declared` is the schema of the same place outside the logical keywords.
fn undeclared_fields_in_branch(branch: &Cursor<'_>, declared: &Value) {
    for inner in branches(branch) {
        undeclared_fields_in_branch(&inner, declared);
    }
    for (key, property) in branch.get("properties").entries() {
        match super::schema_of_member(declared, key) {
            Some(declared_property) => undeclared_fields_in_branch(&property, declared_property),
            None => property.fail(
                "is validated here, but not declared beside the logical keyword",
                "add it to `properties` there",
            ),
        }
    }
}
