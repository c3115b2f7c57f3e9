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
    let hide = |value: &mut Value| *value = Digest::of(json::to_string(value)).to_string().into();
    for pointer in ["/data", "/stringData", LAST_APPLIED] {
        match object.pointer_mut(pointer) {
            Some(Value::Object(values)) => values.values_mut().for_each(hide),
            Some(Value::Null) | None => {}
            Some(other) => hide(other),
        }
    }
}

/// Whether a file may hold a Secret, judged by its text because the file may be broken.
pub(crate) fn may_be_in(text: &str) -> bool {
    let bare = |c: char| c.is_whitespace() || "\"'\\".contains(c);
    let follows_kind = |(at, _): (usize, &str)| {
        let before = text[..at].trim_end_matches(bare).strip_suffix(':');
        before.is_some_and(|key| key.trim_end_matches(bare).ends_with("kind"))
    };
    text.contains("stringData") || text.match_indices("Secret").any(follows_kind)
}
