//! From a step's manifest to the object that is sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::cluster::api::MANAGER;
use crate::cluster::live;
use crate::object::{Digest, Fields, ObjectId, kinds, quantity_paths};
use crate::plan::rbac;
use crate::yaml::json;

/// A digest of what was last applied. It is what shows that the new manifest lacks a field that the last one had.
const APPLIED: &str = "installplan.applied";
/// The server sets these. Manifests that were exported from a cluster still have them.
const SERVER_METADATA: [&str; 6] = [
    "uid",
    "resourceVersion",
    "generation",
    "selfLink",
    "managedFields",
    "deletionTimestamp",
];

/// OLM sends the kinds that it has Go types for in its own version, whatever the manifest says.
pub(super) fn api_version<'v>(id: &ObjectId, written: &'v str) -> &'v str {
    kinds::olm_kind(&id.kind)
        .filter(|known| known.typed && !id.is_crd())
        .map_or(written, |known| known.api_version)
}

/// Spells the manifest as the server stores it.
pub(super) fn respell(id: &ObjectId, object: &mut Value) {
    object["apiVersion"] = api_version(id, object["apiVersion"].text())
        .to_owned()
        .into();
    SERVER_METADATA
        .iter()
        .for_each(|key| _ = object["metadata"].remove(key));
    quantity_paths::quote_numbers(object);
    if id.kind == "Secret"
        && object["stringData"]
            .entries()
            .all(|(_, value)| value.is_string())
    {
        for (key, text) in object.remove("stringData").unwrap_or_default().entries() {
            object.set(&["data", key], BASE64_STANDARD.encode(text.text()));
        }
    }
    // A controller fills in the rules of an aggregated role.
    if id.kind == "ClusterRole" && !object["aggregationRule"].is_null() {
        object.remove("rules");
    }
}

pub(super) fn stamp(object: &mut Value, unstamped: &Value) {
    object.set(&["metadata", "labels", "olm.managed"], "true");
    object.set(
        &["metadata", "annotations", APPLIED],
        Digest::of(json::to_string(&live::comparable(unstamped))).short(),
    );
}

/// OLM points a CRD's conversion at its own Service. Writing ours back would break that.
pub(super) fn yield_conversion(crd: &mut Value, live: &Value) {
    let entries = live["metadata"]["managedFields"].items().iter();
    let mut others = entries
        .filter(|entry| entry["manager"] != MANAGER)
        .map(|entry| &entry["fieldsV1"]["f:spec"]["f:conversion"]);
    if live["spec"]["conversion"]["strategy"] == "Webhook" && others.any(|fields| !fields.is_null())
    {
        // Left out, the parts that only we manage would be deleted.
        crd.set(&["spec", "conversion"], live["spec"]["conversion"].clone());
    }
}

pub(super) fn reference_to(csv: &Value) -> Value {
    let mut reference = rbac::owner_reference(kinds::OLM_API, csv["metadata"]["name"].text());
    reference["uid"] = csv["metadata"]["uid"].text().into();
    reference
}

/// Earlier CSVs stay owners, so that the object survives whichever of them is deleted first.
pub(super) fn add_owners(object: &mut Value, live: Option<&Value>, csvs: &[Value]) {
    let is_csv = |reference: &&Value| reference["kind"] == kinds::CSV;
    let is_renewed = |reference: &&Value| {
        is_csv(reference)
            && csvs
                .iter()
                .any(|csv| csv["metadata"]["name"] == reference["name"])
    };
    let current: Vec<_> = csvs.iter().map(reference_to).collect();
    let earlier = live
        .into_iter()
        .flat_map(|live| live["metadata"]["ownerReferences"].items())
        .filter(is_csv);
    let mut references: Vec<_> = earlier
        .filter(|reference| current.contains(reference) || !is_renewed(reference))
        .cloned()
        .collect();
    let stated = object["metadata"]["ownerReferences"]
        .items()
        .iter()
        .filter(|reference| !is_renewed(reference));
    for reference in stated.chain(&current) {
        if !references.contains(reference) {
            references.push(reference.clone());
        }
    }
    let position = |reference: &Value| {
        live?["metadata"]["ownerReferences"]
            .items()
            .iter()
            .position(|each| each == reference)
    };
    references.sort_by_key(|reference| position(reference).unwrap_or(usize::MAX));
    object.set(&["metadata", "ownerReferences"], references);
}
