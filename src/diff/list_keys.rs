//! Finds the fields by which the items of two versions of a list can be matched.
//!
//! Kubernetes identifies the items of many lists by a field, such as a container by its `name`.
//! No schema is at hand here, so the usual fields are tried until one fits both lists.

use indexmap::IndexSet;
use serde_json::Value;

use super::path::{ItemKey, KeyField};

/// The fields that may identify a list's items, in the order in which they are tried.
const CANDIDATES: [Candidate; 11] = [
    Candidate::one("name"),
    Candidate::two("name", "version"),
    Candidate::two("name", "kind"),
    Candidate::one("generateName"),
    Candidate::one("mountPath"),
    Candidate::one("containerPort"),
    Candidate::two("containerPort", "protocol"),
    Candidate::one("port"),
    Candidate::two("port", "protocol"),
    Candidate::one("path"),
    Candidate::one("type"),
];

/// The key of every item of the old and the new list, in the order of the items.
pub(super) struct ListKeys {
    pub old: IndexSet<ItemKey>,
    pub new: IndexSet<ItemKey>,
}

impl ListKeys {
    /// Returns `None` if no fields tell the items apart in both lists.
    pub fn find(old: &[Value], new: &[Value]) -> Option<Self> {
        CANDIDATES.iter().find_map(|candidate| {
            Some(Self {
                old: candidate.unique_keys(old)?,
                new: candidate.unique_keys(new)?,
            })
        })
    }
}

struct Candidate {
    /// Every item must have this field.
    primary: &'static str,
    /// An item may lack this one, as a port may lack its `protocol`.
    secondary: Option<&'static str>,
}

impl Candidate {
    const fn one(primary: &'static str) -> Self {
        Self {
            primary,
            secondary: None,
        }
    }

    const fn two(primary: &'static str, secondary: &'static str) -> Self {
        Self {
            primary,
            secondary: Some(secondary),
        }
    }

    /// Each item's key, or `None` if an item has none or two items have the same.
    fn unique_keys(&self, items: &[Value]) -> Option<IndexSet<ItemKey>> {
        let mut keys = IndexSet::new();
        for item in items {
            let key = ItemKey {
                primary: key_field(item, self.primary)?,
                secondary: self.secondary.and_then(|name| key_field(item, name)),
            };
            let is_new = keys.insert(key);
            if !is_new {
                return None;
            }
        }
        Some(keys)
    }
}

fn key_field(item: &Value, name: &'static str) -> Option<KeyField> {
    let value = match &item[name] {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    Some(KeyField { name, value })
}
