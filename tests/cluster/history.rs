//! What the tests of upgrades, rollbacks and removals share: CSVs, inventories and the collector.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::server::Space;
use crate::support::tools::eventually;

pub const KEEP: &str = "metadata: {annotations: {cli-utils.sigs.k8s.io/on-remove: keep}}";
pub const PLURALS: [&str; 6] = [
    "configmaps",
    "persistentvolumeclaims",
    "rolebindings",
    "roles",
    "secrets",
    "serviceaccounts",
];

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Each live CSV, with the one that it replaces or else the empty string.
pub fn csvs(space: &Space<'_>) -> BTreeMap<String, String> {
    let mut csvs = BTreeMap::new();
    for csv in space.list("clusterserviceversions") {
        csvs.insert(
            text(&csv["metadata"]["name"]),
            text(&csv["spec"]["replaces"]),
        );
    }
    csvs
}

/// Waits until the garbage collector has dealt with every reference to a CSV that is gone.
pub fn await_collector(space: &Space<'_>) {
    let mut live = Vec::new();
    for csv in space.list("clusterserviceversions") {
        live.push(csv["metadata"]["uid"].clone());
    }
    eventually("no object names a CSV that is gone", || {
        for object in PLURALS.iter().flat_map(|plural| space.list(plural)) {
            let owners = object["metadata"]["ownerReferences"].as_array();
            let mut owners = owners.into_iter().flatten();
            if owners.any(|owner| !live.contains(&owner["uid"])) {
                return false;
            }
        }
        true
    });
}

/// Deletes a CSV as OLM does once it is replaced.
pub fn retire(space: &Space<'_>, csv: &str) {
    let path = space.path(&format!("clusterserviceversions/{csv}"));
    space.server.delete(&path);
    await_collector(space);
}

/// The inventory of the space's own package, or null.
pub fn inventory(space: &Space<'_>) -> Value {
    let config_map = space.get(&format!("configmaps/installplan-inventory-{}", space.name));
    serde_json::from_str(&text(&config_map["data"]["inventory.json"])).unwrap_or_default()
}

pub fn is_recorded(space: &Space<'_>, name: &str) -> bool {
    let inventory = inventory(space);
    let mut entries = inventory["objects"].as_array().into_iter().flatten();
    entries.any(|entry| entry["object"]["name"] == name)
}

pub fn edit_entries(space: &Space<'_>, edit: impl FnOnce(&mut Vec<Value>)) {
    let mut inventory = inventory(space);
    edit(inventory["objects"].as_array_mut().unwrap());
    let path = space.path(&format!("configmaps/installplan-inventory-{}", space.name));
    let patch = json!({"data": {"inventory.json": inventory.to_string()}});
    space.server.patch(&path, &patch);
}

#[track_caller]
pub fn uid(space: &Space<'_>, resource: &str) -> String {
    let uid = text(&space.get(resource)["metadata"]["uid"]);
    assert!(!uid.is_empty(), "{resource} is gone");
    uid
}
