//! Keeps Secret values out of everything that is shown for review.
//!
//! A value can be under a misspelled key or at the wrong indentation, so hiding `data` is not
//! enough. Only the fields that are known to be safe are shown. Every other value is replaced by
//! its digest, so that a change to it can still be seen.

use serde_json::{Map, Value};

use super::view::names_field;
use super::{Digest, Fields, NameRule, kinds};
use crate::yaml::json;

/// Annotations that planning reads. They name objects or policies, and hold no data.
const SAFE_ANNOTATIONS: [&str; 5] = [
    "cli-utils.sigs.k8s.io/on-remove",
    "client.lifecycle.config.k8s.io/deletion",
    "config.kubernetes.io/apply-time-mutation",
    "config.kubernetes.io/depends-on",
    "kubernetes.io/service-account.name",
];
const SAFE_LABEL_PREFIXES: [&str; 2] = ["app.kubernetes.io/", "olm."];
const OWNER_FIELDS: [&str; 6] = [
    "apiVersion",
    "blockOwnerDeletion",
    "controller",
    "kind",
    "name",
    "uid",
];

/// What a manifest's values are before they are redacted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Values {
    Real,
    /// Some are digests already. An older snapshot shows others that are hidden today.
    PartlyRedacted,
}

/// Whether the object is a Secret, or was meant to be one.
pub(crate) fn is_secret(object: &Value) -> bool {
    is_secret_kind(object["kind"].text())
        || object
            .entries()
            .any(|(key, _)| names_field(key, "stringData"))
}

pub(crate) fn is_secret_kind(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("secret") || kind.eq_ignore_ascii_case("secrets")
}

/// Whether the text can be a key of a Secret's data, labels or annotations. What cannot, such as
/// `password=...`, may hold a value.
pub(crate) fn is_safe_key(key: &str) -> bool {
    NameRule::DataKey.allows(key) || NameRule::Qualified.allows(key)
}

/// The Secret with a digest for each value that is not known to be safe.
pub(crate) fn redact(secret: &Value, values: Values) -> Value {
    let redactor = Redactor { values };
    if !is_of_another_kind(secret) {
        return redactor.map(secret, Redactor::top_level_field);
    }
    let mut members = Map::new();
    for (key, member) in secret.entries() {
        let shown = if is_data_field(key) {
            redactor.top_level_field(key, member)
        } else {
            member.clone()
        };
        members.insert(key.to_owned(), shown);
    }
    Value::Object(members)
}

/// Whether OLM runs the object as something that no Secret is mistaken for. A stray `stringData`
/// must not hide a role's rules or a CSV's Deployments from review.
fn is_of_another_kind(object: &Value) -> bool {
    let kind = object["kind"].text();
    kinds::olm_kind(kind).is_some() && !is_secret_kind(kind) && kind != "ConfigMap"
}

fn is_data_field(key: &str) -> bool {
    names_field(key, "data") || names_field(key, "stringData")
}

/// The Secret as the snapshots of release 1bad808 have it. It is for comparing, not for showing.
pub(crate) fn redact_as_first_release(secret: &Value) -> Value {
    let last_applied = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
    let mut redacted = secret.clone();
    for pointer in ["/data", "/stringData", last_applied] {
        match redacted.pointer_mut(pointer) {
            Some(Value::Object(members)) => {
                for member in members.values_mut() {
                    *member = digest_of(member);
                }
            }
            Some(Value::Null) | None => {}
            Some(other) => *other = digest_of(other),
        }
    }
    redacted
}

struct Redactor {
    values: Values,
}

impl Redactor {
    /// Redacts each member of a map by `redact_member`, and anything else as a whole.
    fn map(&self, value: &Value, redact_member: fn(&Self, &str, &Value) -> Value) -> Value {
        if !value.is_object() {
            return self.hide_unless_null(value);
        }
        let mut members = Map::new();
        for (key, member) in value.entries() {
            members.insert(self.key(key, member), redact_member(self, key, member));
        }
        Value::Object(members)
    }

    /// A value that lost its key, as in `{swordfish}`, is a key without a value.
    fn key(&self, key: &str, member: &Value) -> String {
        let has_no_value = member.is_null() || self.is_digest_of_null(member);
        let is_field = ["data", "stringData", "labels", "annotations", "type"].contains(&key);
        if is_field || (is_safe_key(key) && !has_no_value) {
            return key.to_owned();
        }
        self.hide(&Value::from(key)).text().to_owned()
    }

    fn top_level_field(&self, key: &str, value: &Value) -> Value {
        if names_field(key, "metadata") {
            return self.map(value, Self::metadata_field);
        }
        if is_data_field(key) {
            return self.map(value, |redactor, _, value| redactor.hide(value));
        }
        let is_safe = match value {
            Value::String(_) => ["apiVersion", "kind", "type"]
                .iter()
                .any(|name| names_field(key, name)),
            Value::Bool(_) => names_field(key, "immutable"),
            _ => false,
        };
        self.show_if(is_safe, value)
    }

    fn metadata_field(&self, key: &str, value: &Value) -> Value {
        if names_field(key, "labels") {
            return self.map(value, Self::label);
        }
        if names_field(key, "annotations") {
            return self.map(value, Self::annotation);
        }
        if let Value::Array(owners) = value
            && names_field(key, "ownerReferences")
        {
            return owners
                .iter()
                .map(|owner| self.map(owner, Self::owner_field))
                .collect();
        }
        let is_identity = ["name", "generateName", "namespace"]
            .iter()
            .any(|name| names_field(key, name));
        self.show_if(is_identity && value.is_string(), value)
    }

    fn label(&self, key: &str, value: &Value) -> Value {
        let is_known = key == "app"
            || SAFE_LABEL_PREFIXES
                .iter()
                .any(|prefix| key.starts_with(prefix));
        let is_valid = value
            .as_str()
            .is_some_and(|text| NameRule::LabelValue.allows(text));
        self.show_if(is_known && is_valid, value)
    }

    fn annotation(&self, key: &str, value: &Value) -> Value {
        // A checksum is as safe as its own digest, and an older snapshot has it in the clear.
        let is_known = SAFE_ANNOTATIONS.contains(&key) && value.is_string();
        self.show_if(is_known || is_digest(value), value)
    }

    fn owner_field(&self, key: &str, value: &Value) -> Value {
        let is_known = OWNER_FIELDS.iter().any(|name| names_field(key, name));
        self.show_if(is_known && (value.is_string() || value.is_boolean()), value)
    }

    fn show_if(&self, is_safe: bool, value: &Value) -> Value {
        if is_safe {
            value.clone()
        } else {
            self.hide_unless_null(value)
        }
    }

    fn hide_unless_null(&self, value: &Value) -> Value {
        if value.is_null() {
            Value::Null
        } else {
            self.hide(value)
        }
    }

    fn hide(&self, value: &Value) -> Value {
        if self.values == Values::PartlyRedacted && is_digest(value) {
            return value.clone();
        }
        digest_of(value)
    }

    fn is_digest_of_null(&self, value: &Value) -> bool {
        self.values == Values::PartlyRedacted && *value == digest_of(&Value::Null)
    }
}

fn digest_of(value: &Value) -> Value {
    Digest::of(json::to_string(value)).to_string().into()
}

pub(crate) fn is_digest(value: &Value) -> bool {
    value.text().parse::<Digest>().is_ok()
}

/// Whether a file may hold a Secret. That is judged by its text, because the file may be broken.
pub(crate) fn may_be_in(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    if text.contains("stringdata") || text.contains("bundlesecret") {
        return true;
    }
    let mut mentions = text.match_indices("secret");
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
