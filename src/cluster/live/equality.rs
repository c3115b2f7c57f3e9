//! Equality by value with a live object, which the server has defaulted, respelled and added to.
//!
//! Both sides are first made [`comparable`]. Then [`covers`] walks the desired object beside the
//! live one and its `managedFields`. Those tell a difference that the server made, which is
//! excused, from one that another writer made, which is drift.

use serde_json::Value;

use crate::cluster::api::MANAGER;
use crate::object::quantity::Quantity;
use crate::object::{Fields, kinds, quantity_paths};

/// The server rounds the quantities of a resource list up to a multiple of 10 to this power.
const RESOURCE_LIST_SCALE: i64 = -3;

/// Whether writing `desired` would change nothing.
pub(in crate::cluster) fn satisfies(live: &Value, desired: &Value) -> bool {
    let claim = match our_fields(live) {
        Some(fields) => Claim::Members(fields),
        None => Claim::NeverApplied,
    };
    covers(&comparable(live), &comparable(desired), claim)
}

/// Gives quantities their one spelling, rounded as the server rounds them, and drops nulls and
/// empty lists.
pub(in crate::cluster) fn comparable(object: &Value) -> Value {
    let mut object = object.clone();
    // The server rounds only in its own kinds, and the group of a custom resource has a dot.
    let is_built_in = !object["apiVersion"].text().contains('.');
    quantity_paths::for_each_quantity(&mut object, &mut |value, in_resource_list| {
        let Some(mut quantity) = Quantity::of(value) else {
            return;
        };
        if is_built_in && in_resource_list {
            quantity = quantity.rounded_up(RESOURCE_LIST_SCALE);
        }
        *value = quantity.to_string().into();
    });
    // In a CRD's schema, `default: []` means something.
    if object["kind"] != kinds::CRD {
        drop_nulls_and_empty_lists(&mut object);
    }
    object
}

fn drop_nulls_and_empty_lists(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| member.is_object() || !member.is_blank());
            for member in members.values_mut() {
                drop_nulls_and_empty_lists(member);
            }
        }
        Value::Array(items) => {
            for item in items {
                drop_nulls_and_empty_lists(item);
            }
        }
        _ => {}
    }
}

/// The fields that our last apply set and that nobody has changed since, in the server's `FieldsV1`
/// format. `None` if we never applied the object.
pub(in crate::cluster) fn our_fields(live: &Value) -> Option<&Value> {
    let mut entries = live["metadata"]["managedFields"].items().iter();
    let ours =
        entries.find(|entry| entry["manager"] == MANAGER && entry["operation"] == "Apply")?;
    Some(&ours["fieldsV1"])
}

/// What the server's record of field managers says about one value of a live object.
#[derive(Clone, Copy)]
enum Claim<'l> {
    /// We never applied the object, so the record says nothing.
    NeverApplied,
    /// The members or items that this `FieldsV1` set names are ours.
    Members(&'l Value),
    /// The value is as we wrote it, so whatever it lacks or has in addition is the server's doing.
    Whole,
    /// Someone else has changed the value, so no difference is excused.
    Lost,
}

impl<'l> Claim<'l> {
    /// The claim that a value's entry in a `FieldsV1` set stands for.
    fn from_entry(entry: Option<&'l Value>) -> Self {
        match entry {
            None => Self::Lost,
            Some(fields) if fields.is_blank() => Self::Whole,
            Some(fields) => Self::Members(fields),
        }
    }

    /// The claim on one member of an object.
    fn on_member(self, key: &str) -> Self {
        match self {
            Self::Members(fields) => Self::from_entry(fields.get(format!("f:{key}"))),
            _ => self,
        }
    }

    /// The claim on one item of a keyed list, given the list's `FieldsV1` set.
    fn on_item(fields: &'l Value, item: &Value) -> Self {
        let entry = fields.entries().find(|(key, _)| names_item(key, item));
        Self::from_entry(entry.map(|(_, fields)| fields))
    }
}

/// `FieldsV1` names an item by its key fields, as `k:{"name":"a"}`, or by its value, as `v:"a"`.
fn names_item(key: &str, item: &Value) -> bool {
    let Some((prefix, json)) = key.split_once(':') else {
        return false;
    };
    let Ok(named) = serde_json::from_str::<Value>(json) else {
        return false;
    };
    if prefix == "k" {
        named.entries().all(|(field, value)| item[field] == *value)
    } else {
        named == *item
    }
}

/// Whether the live value has all that the desired one asks for.
fn covers(live: &Value, desired: &Value, claim: Claim<'_>) -> bool {
    if live.is_null() {
        return may_be_absent(desired, claim);
    }
    match (live, desired, claim) {
        (_, _, Claim::Lost) => same(live, desired),
        (Value::Object(_), Value::Object(_), _) => covers_members(live, desired, claim),
        (Value::Array(items), Value::Array(wanted), Claim::Members(fields)) => {
            covers_keyed_list(items, wanted, fields)
        }
        (Value::Array(items), Value::Array(wanted), _) => covers_atomic_list(items, wanted, claim),
        // The server has put its default in the place of a zero that we wrote.
        (_, _, Claim::Whole) if is_zero(desired) => true,
        _ => same(live, desired),
    }
}

/// Whether the live object may lack a value that is desired.
fn may_be_absent(desired: &Value, claim: Claim<'_>) -> bool {
    if desired.is_blank() {
        return true;
    }
    match claim {
        // We wrote it, and the server dropped it.
        Claim::Whole => true,
        Claim::Lost => false,
        Claim::Members(_) if desired.is_object() => covers_members(&Value::Null, desired, claim),
        Claim::Members(_) | Claim::NeverApplied => is_zero(desired),
    }
}

fn covers_members(live: &Value, desired: &Value, claim: Claim<'_>) -> bool {
    desired
        .entries()
        .all(|(key, member)| covers(&live[key], member, claim.on_member(key)))
}

/// Others may add items to a keyed list. Ours must be there, in our order.
fn covers_keyed_list(items: &[Value], wanted: &[Value], fields: &Value) -> bool {
    let mut remaining = items.iter();
    for desired in wanted {
        if !remaining.any(|item| covers(item, desired, Claim::on_item(fields, item))) {
            return false;
        }
    }
    true
}

/// An atomic list has one manager, so it must match item for item.
fn covers_atomic_list(items: &[Value], wanted: &[Value], claim: Claim<'_>) -> bool {
    let mut pairs = items.iter().zip(wanted);
    items.len() == wanted.len() && pairs.all(|(item, desired)| covers(item, desired, claim))
}

/// Whether it is what Go's types write for a field that was left out. `0e0` is the quantity zero.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.values().all(is_zero),
        _ => value.is_blank() || value == "" || value == false || value == 0 || value == "0e0",
    }
}

/// Whether two values are equal, but for zero values that one side leaves out.
pub(in crate::cluster) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Null, other) | (other, Value::Null) => is_zero(other),
        (Value::Object(a_members), Value::Object(b_members)) => {
            let only_in_b = b_members.keys().filter(|key| !a_members.contains_key(*key));
            let mut keys = a_members.keys().chain(only_in_b);
            keys.all(|key| same(&a[key], &b[key]))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        // A schema's bounds are stored as floats.
        (Value::Number(a), Value::Number(b)) => a == b || a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}
