//! Keeps Secret values out of everything that is shown for review.

use serde_json::Value;

use super::Digest;
use crate::yaml::json;

const LAST_APPLIED: &str =
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// Replaces each value of a Secret with its digest. Other objects are left alone.
pub(crate) fn redact(object: &mut Value) {
    if object["kind"] != "Secret" {
        return;
    }
    for pointer in ["/data", "/stringData", LAST_APPLIED] {
        match object.pointer_mut(pointer) {
            Some(Value::Object(values)) => {
                for value in values.values_mut() {
                    replace_with_digest(value);
                }
            }
            Some(Value::Null) | None => {}
            Some(other) => replace_with_digest(other),
        }
    }
}

fn replace_with_digest(value: &mut Value) {
    *value = Digest::of(json::to_string(value)).to_string().into();
}

/// Whether a file may hold a Secret. That is judged by its text, because the file may be broken.
pub(crate) fn may_be_in(text: &str) -> bool {
    if text.contains("stringData") {
        return true;
    }
    let mut mentions = text.match_indices("Secret");
    mentions.any(|(offset, _)| ends_with_kind_key(&text[..offset]))
}

/// Whether the text ends with `kind:`, in YAML, in JSON, or in JSON inside a string.
fn ends_with_kind_key(text: &str) -> bool {
    match text.trim_end_matches(is_blank_or_quote).strip_suffix(':') {
        Some(key) => key.trim_end_matches(is_blank_or_quote).ends_with("kind"),
        None => false,
    }
}

fn is_blank_or_quote(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '\\')
}
