//! Checks that a step's properties are exactly those that we read from their text.
//!
//! Properties are sorted and written again before they are hashed. That keeps only the key
//! `properties`, and `type` and `value` of each entry, whereas Go also takes other letter cases.

use serde_json::Value;

use super::json_text::{self, KeyNames, Quirk};
use crate::object::Fields;
use crate::yaml::json;

/// The end of the sentence "the step ...", if OLM would read other properties or none.
pub(super) fn fault(text: &str) -> Option<String> {
    let parsed: Value = serde_json::from_str(text).unwrap_or_default();
    if json::read_object(text).is_none() || !is_list_of_properties(&parsed) {
        return Some("has properties that are not a plain list of types and values".to_owned());
    }
    match json_text::first_quirk(text) {
        // OLM carries a property's value as text, so every number decodes.
        None | Some(Quirk::WholeNumberAsFloat) => None,
        Some(quirk) => {
            let quirk = quirk.describe(KeyNames::Shown);
            Some(format!("has a list of properties that {quirk}"))
        }
    }
}

fn is_list_of_properties(parsed: &Value) -> bool {
    let listed = &parsed["properties"];
    parsed.is_object()
        && parsed.entries().all(|(key, _)| key == "properties")
        && (listed.is_null() || listed.is_array())
        && listed.items().iter().all(is_property)
}

fn is_property(listed: &Value) -> bool {
    let keys: Vec<&str> = listed.entries().map(|(key, _)| key).collect();
    keys == ["type", "value"] && listed["type"].is_string()
}
