//! Reads and edits untyped JSON, for the parts of objects that are only carried or compared.

use serde_json::Value;

use crate::yaml::json;

/// Lenient access: a missing or mistyped value reads as empty. A `View` reports wrong types.
pub(crate) trait Fields {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// The members of a map, sorted by key.
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// Whether it is null, or a list or map without members.
    fn is_blank(&self) -> bool;
    fn remove(&mut self, key: &str) -> Option<Value>;
    /// Sets a value below maps, replacing whatever else is in the way.
    fn set(&mut self, keys: &[&str], value: impl Into<Value>);

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().map(Fields::text)
    }
}

/// Whether the object was exported from a cluster. Only the API server gives one a UID.
pub(crate) fn is_from_a_cluster(object: &Value) -> bool {
    !object["metadata"]["uid"].is_null()
}

impl Fields for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) => items,
            _ => &[],
        }
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object().into_iter().flat_map(json::sorted)
    }

    fn is_blank(&self) -> bool {
        match self {
            Value::Array(items) => items.is_empty(),
            Value::Object(map) => map.is_empty(),
            other => other.is_null(),
        }
    }

    fn remove(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.remove(key)
    }

    fn set(&mut self, keys: &[&str], value: impl Into<Value>) {
        let mut place = self;
        for key in keys {
            // Indexing turns a null into a map, and would panic on anything else.
            if !place.is_object() {
                *place = Value::Null;
            }
            place = &mut place[key];
        }
        *place = value.into();
    }
}

/// Names a value's type for a message. It never shows the value, which may be a secret.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
