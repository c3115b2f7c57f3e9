//! Equality by value against a live object, which the server has defaulted, respelled and added to.

use serde_json::Value;

use super::api::MANAGER;
use crate::object::quantity::Quantity;
use crate::object::{Fields, kinds, quantity_paths};

/// Gives quantities their one spelling, rounded as the server rounds them, and drops nulls and empty lists.
pub(super) fn comparable(object: &Value) -> Value {
    fn drop_empty(value: &mut Value) {
        match value {
            Value::Object(members) => {
                members.retain(|_, member| !member.is_blank() || member.is_object());
                members.values_mut().for_each(drop_empty);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_empty),
            _ => {}
        }
    }
    let mut object = object.clone();
    // Only built-in kinds are rounded.
    let rounds = !object["apiVersion"].text().contains('.');
    quantity_paths::for_each_quantity(&mut object, &mut |value, in_resource_list| {
        if let Some(quantity) = Quantity::of(value) {
            *value = if rounds && in_resource_list {
                quantity.rounded_up(-3)
            } else {
                quantity
            }
            .to_string()
            .into();
        }
    });
    // In a CRD's schema, `default: []` means something.
    if object["kind"] != kinds::CRD {
        drop_empty(&mut object);
    }
    object
}

/// The fields that our last write set, and that nobody has changed since.
pub(super) fn our_fields(live: &Value) -> Option<&Value> {
    let mut entries = live["metadata"]["managedFields"].items().iter();
    entries
        .find(|entry| entry["manager"] == MANAGER && entry["operation"] == "Apply")
        .map(|entry| &entry["fieldsV1"])
}

/// What the server's record of field managers says about a value.
#[derive(Clone, Copy)]
enum Claim<'l> {
    /// We never wrote the object.
    Unknown,
    /// These members are ours.
    Members(&'l Value),
    /// It is as we wrote it, so whatever it lacks or has in addition is the server's doing.
    Ours,
    /// Someone else changed it, so nothing is excused.
    Lost,
}

impl<'l> Claim<'l> {
    fn of(fields: Option<&'l Value>) -> Self {
        fields.map_or(Self::Lost, |fields| {
            if fields.is_blank() {
                Self::Ours
            } else {
                Self::Members(fields)
            }
        })
    }

    fn member(self, key: &str) -> Self {
        if let Self::Members(fields) = self {
            Self::of(fields.get(format!("f:{key}")))
        } else {
            self
        }
    }
}

/// Whether writing `desired` would change nothing.
pub(super) fn satisfies(live: &Value, desired: &Value) -> bool {
    covers(
        &comparable(live),
        &comparable(desired),
        our_fields(live).map_or(Claim::Unknown, Claim::Members),
    )
}

fn covers(live: &Value, desired: &Value, claim: Claim<'_>) -> bool {
    match (live, desired, claim) {
        (Value::Null, _, _) if desired.is_blank() => true,
        (Value::Null, _, Claim::Ours) => true,
        (Value::Null, _, Claim::Lost) => false,
        (Value::Null, _, Claim::Unknown) => is_zero(desired),
        (_, _, Claim::Lost) => same(live, desired),
        (Value::Object(_) | Value::Null, Value::Object(members), _) => members
            .iter()
            .all(|(key, member)| covers(&live[key], member, claim.member(key))),
        // Others may add items to a keyed list. Ours must be there, in our order.
        (Value::Array(items), Value::Array(wanted), Claim::Members(fields)) => {
            let mut items = items.iter();
            wanted
                .iter()
                .all(|wanted| items.any(|item| covers(item, wanted, item_claim(fields, item))))
        }
        (Value::Array(items), Value::Array(wanted), _) => {
            items.len() == wanted.len()
                && items
                    .iter()
                    .zip(wanted)
                    .all(|(item, wanted)| covers(item, wanted, claim))
        }
        (_, _, Claim::Ours) if is_zero(desired) => true,
        _ => same(live, desired),
    }
}

fn item_claim<'l>(fields: &'l Value, item: &Value) -> Claim<'l> {
    let names_item = |key: &str| {
        let Some((tag, json)) = key.split_once(':') else {
            return false;
        };
        let Ok(named) = serde_json::from_str::<Value>(json) else {
            return false;
        };
        if tag == "k" {
            named.entries().all(|(field, value)| item[field] == *value)
        } else {
            named == *item
        }
    };
    Claim::of(
        fields
            .entries()
            .find(|(key, _)| names_item(key))
            .map(|(_, fields)| fields),
    )
}

/// What Go's types write for a field that was left out. `0e0` is the quantity zero.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.values().all(is_zero),
        _ => value.is_blank() || value == "" || value == false || value == 0 || value == "0e0",
    }
}

/// Equal both ways, but for zero values that one side leaves out.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Null, other) | (other, Value::Null) => is_zero(other),
        (Value::Object(_), Value::Object(_)) => {
            a.entries().all(|(key, member)| same(member, &b[key]))
                && b.entries()
                    .all(|(key, member)| a.get(key).is_some() || is_zero(member))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        // A schema's bounds are stored as floats.
        (Value::Number(a), Value::Number(b)) => a == b || a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

/// Established for a CRD, Succeeded for a CSV, and otherwise current and not reported as unready.
pub(super) fn is_ready(live: &Value) -> bool {
    let status = &live["status"];
    match live["kind"].text() {
        kinds::CRD => condition(live, "Established")["status"] == "True",
        kinds::CSV => status["phase"] == "Succeeded",
        _ => {
            // A workload without an observed generation has not been seen by its controller yet.
            let is_current = match status["observedGeneration"].as_i64() {
                Some(observed) => Some(observed) >= live["metadata"]["generation"].as_i64(),
                None => !live["apiVersion"].text().starts_with("apps/"),
            };
            is_current && condition(live, "Ready")["status"] != "False"
        }
    }
}

pub(super) fn condition<'l>(live: &'l Value, kind: &str) -> &'l Value {
    live["status"]["conditions"]
        .items()
        .iter()
        .find(|condition| condition["type"] == kind)
        .unwrap_or(&Value::Null)
}
