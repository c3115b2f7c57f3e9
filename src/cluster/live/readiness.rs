//! Whether an object is ready for what depends on it.

use serde_json::Value;

use crate::object::{Fields, kinds};

/// A CRD is ready when it is established, and a CSV when it has succeeded. Any other object is
/// ready when its controller has seen it and does not say otherwise.
pub(in crate::cluster) fn is_ready(live: &Value) -> bool {
    match live["kind"].text() {
        kinds::CRD => condition(live, "Established")["status"] == "True",
        kinds::CSV => live["status"]["phase"] == "Succeeded",
        _ => status_is_current(live) && condition(live, "Ready")["status"] != "False",
    }
}

/// Whether the status is about the object's latest spec.
fn status_is_current(live: &Value) -> bool {
    let Some(observed) = live["status"]["observedGeneration"].as_i64() else {
        // A workload's controller always sets the field, so it has not seen this one yet.
        let is_workload = live["apiVersion"].text().starts_with("apps/");
        return !is_workload;
    };
    let generation = live["metadata"]["generation"].as_i64();
    generation.is_none_or(|generation| observed >= generation)
}

/// The status condition of this type, or null.
pub(in crate::cluster) fn condition<'l>(live: &'l Value, condition_type: &str) -> &'l Value {
    let mut conditions = live["status"]["conditions"].items().iter();
    conditions
        .find(|condition| condition["type"] == condition_type)
        .unwrap_or(&Value::Null)
}
