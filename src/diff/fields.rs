//! The fields in which two objects differ.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use crate::object::{Fields, path};
use crate::yaml::json;

/// The fields that identify a list's items, in the order in which they are tried.
const LIST_KEYS: [&[&str]; 11] = [
    &["name"],
    &["name", "version"],
    &["name", "kind"],
    &["generateName"],
    &["mountPath"],
    &["containerPort"],
    &["containerPort", "protocol"],
    &["port"],
    &["port", "protocol"],
    &["path"],
    &["type"],
];
/// Aligning longer lists could take quadratic time, so they are compared by position.
const MAX_ALIGNED: usize = 2000;

/// One value that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// Such as `spec.versions[name=v1].served`. A keyed list whose items only moved ends in ` (order)`.
    pub path: String,
    /// `None` if the field is new.
    pub old: Option<Value>,
    /// `None` if the field is gone.
    pub new: Option<Value>,
}

impl FieldChange {
    /// The digests that stand for a Secret's values could be guessed from, so even they are not shown.
    pub(super) fn hide_secret(&mut self) {
        fn hide(value: &mut Value) {
            match value {
                Value::String(text) if text.starts_with("sha256:") => *text = "(hidden)".to_owned(),
                Value::Object(members) => members.values_mut().for_each(hide),
                _ => {}
            }
        }
        self.old.iter_mut().chain(&mut self.new).for_each(hide);
    }
}

/// A value as written, which is shown, and by value, which is compared. The two have the same shape.
pub(super) type Side<'v> = (&'v Value, &'v Value);

fn member<'v>(side: Side<'v>, index: impl serde_json::value::Index + Copy) -> Option<Side<'v>> {
    side.0.get(index).zip(side.1.get(index))
}

pub(super) fn between(old: Side<'_>, new: Side<'_>) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    compare("", Some(old), Some(new), &mut changes);
    changes
}

fn compare(at: &str, old: Option<Side<'_>>, new: Option<Side<'_>>, changes: &mut Vec<FieldChange>) {
    // A role's rules are a set. Pairing them up by position would invent changes.
    let holds_maps = |side: Side<'_>| at != "rules" && side.0.items().iter().any(Value::is_object);
    match old.zip(new) {
        Some((old, new)) if old.1 == new.1 => {}
        Some((old, new)) if old.0.is_object() && new.0.is_object() => {
            for key in old
                .0
                .entries()
                .chain(new.0.entries())
                .map(|(key, _)| key)
                .collect::<BTreeSet<_>>()
            {
                let step = path![key].to_string();
                let dot = if at.is_empty() || step.starts_with('[') {
                    ""
                } else {
                    "."
                };
                compare(
                    &format!("{at}{dot}{step}"),
                    member(old, key),
                    member(new, key),
                    changes,
                );
            }
        }
        Some((old, new))
            if old.0.is_array() && new.0.is_array() && (holds_maps(old) || holds_maps(new)) =>
        {
            match LIST_KEYS
                .iter()
                .find_map(|keys| labels(old.0, keys).zip(labels(new.0, keys)))
            {
                Some((old_labels, new_labels)) => {
                    compare_keyed(at, (old, &old_labels), (new, &new_labels), changes)
                }
                None => compare_aligned(at, old, new, changes),
            }
        }
        _ => {
            let [old, new] = [old, new].map(|side| side.map(|(written, _)| written.clone()));
            changes.push(FieldChange {
                path: at.to_owned(),
                old,
                new,
            });
        }
    }
}

/// Each item's `key=value`, if the first key is on every item and the keys tell all items apart.
fn labels(list: &Value, keys: &[&str]) -> Option<Vec<String>> {
    let label = |item: &Value| {
        let part = |key: &&str| match &item[key] {
            Value::String(text) => Some(format!("{key}={text}")),
            Value::Number(number) => Some(format!("{key}={number}")),
            _ => None,
        };
        part(&keys[0]).map(|_| keys.iter().filter_map(part).collect::<Vec<_>>().join(","))
    };
    let labels: Vec<String> = list.items().iter().map(label).collect::<Option<_>>()?;
    (labels.iter().collect::<HashSet<_>>().len() == labels.len()).then_some(labels)
}

fn compare_keyed(
    at: &str,
    old: (Side<'_>, &[String]),
    new: (Side<'_>, &[String]),
    changes: &mut Vec<FieldChange>,
) {
    let [in_old, in_new] =
        [old.1, new.1].map(|labels| labels.iter().zip(0_usize..).collect::<HashMap<_, _>>());
    let mut gone: Vec<_> = old
        .1
        .iter()
        .filter(|label| !in_new.contains_key(label))
        .collect();
    // Renaming a Deployment is the way to change its selector. What else changed with it must still show.
    let is_rename = at.ends_with(".deployments") && gone.len() == 1 && old.1.len() == new.1.len();
    let renamed = gone
        .pop_if(|_| is_rename)
        .and_then(|label| in_old.get(label));
    for label in new.1.iter().chain(gone) {
        let before = in_old
            .get(label)
            .or(renamed)
            .and_then(|&index| member(old.0, index));
        let after = in_new.get(label).and_then(|&index| member(new.0, index));
        compare(&format!("{at}[{label}]"), before, after, changes);
    }
    let [before, after] = [old.1, new.1].map(|labels| {
        labels
            .iter()
            .filter(|label| in_old.contains_key(label) && in_new.contains_key(label))
            .cloned()
            .collect::<Value>()
    });
    if before != after {
        changes.push(FieldChange {
            path: format!("{at} (order)"),
            old: Some(before),
            new: Some(after),
        });
    }
}

/// Lines up equal items first, so that one insertion does not show as a change to all that follow.
fn compare_aligned(at: &str, old: Side<'_>, new: Side<'_>, changes: &mut Vec<FieldChange>) {
    let [before, after] = [old, new].map(|side| {
        side.1
            .items()
            .iter()
            .map(json::to_string)
            .collect::<Vec<_>>()
    });
    let runs = match before.len().max(after.len()) {
        ..=MAX_ALIGNED => similar::capture_diff_slices(Algorithm::Myers, &before, &after)
            .iter()
            .map(|op| op.as_tag_tuple())
            .collect(),
        _ => vec![(DiffTag::Replace, 0..before.len(), 0..after.len())],
    };
    for (_, mut removed, mut added) in runs.into_iter().filter(|run| run.0 != DiffTag::Equal) {
        while let (from, to) = (removed.next(), added.next())
            && let Some(index) = to.or(from)
        {
            let (before, after) = (
                from.and_then(|at| member(old, at)),
                to.and_then(|at| member(new, at)),
            );
            compare(&format!("{at}[{index}]"), before, after, changes);
        }
    }
}
