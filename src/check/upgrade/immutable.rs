//! Fields that the API server does not let an update change.

use serde_json::{Value, json};

use super::updated;
use crate::check::cursor::Cursor;
use crate::check::server::data;
use crate::check::{Subject, Version};
use crate::finding::Code;
use crate::object::view::go_member;
use crate::object::{Fields, kinds};
use crate::yaml::json;

fn unchanged(at: &Cursor<'_>, old: &Value, new: &Value, way_out: &str) {
    if old != new {
        let problem = format!(
            "is immutable, but changes from {} to {}",
            json::to_string(old),
            json::to_string(new)
        );
        at.fail(problem, format!("keep the old value, or {way_out}"));
    }
}

/// A selector after Go types: without unknown and empty fields.
fn selector_of(deployment: &Value) -> Value {
    let selector = go_member(go_member(deployment, "spec"), "selector");
    let expression = |each: &Value| json!({"key": each["key"], "operator": each["operator"], "values": each["values"].items()});
    let expressions: Value = go_member(selector, "matchExpressions")
        .items()
        .iter()
        .map(expression)
        .collect();
    let parts = [
        ("matchLabels", go_member(selector, "matchLabels").clone()),
        ("matchExpressions", expressions),
    ];
    parts
        .into_iter()
        .filter(|(_, part)| !part.is_blank())
        .collect()
}

pub(super) fn selectors(subject: &Subject<'_>, old: &Version<'_>) {
    // Under the same name OLM keeps the old CSV, and touches no Deployment.
    if subject.new.release.name() == old.release.name() {
        return;
    }
    let running = old.release.csv.view().value()["spec"]["install"]["spec"]["deployments"].items();
    for deployment in subject.deployments(Code::ImmutableField) {
        if let Some(before) = running
            .iter()
            .find(|before| before["name"] == deployment.value["name"])
        {
            let way_out = "rename the Deployment, so that OLM replaces it; new labels can go on the pod template alone";
            unchanged(
                &deployment.get("spec").get("selector"),
                &selector_of(before),
                &selector_of(deployment.value),
                way_out,
            );
        }
    }
}

pub(super) fn objects(subject: &Subject<'_>, old: &Version<'_>) {
    for (step, before) in updated(subject, old) {
        let (object, was) = (
            subject.at(step, Code::ImmutableField),
            before.view().value(),
        );
        let field = |keys: &[&'static str], default: Value, way_out: &str| {
            let at = keys.iter().fold(object.clone(), |at, key| at.get(key));
            let [old, new] = [keys.iter().fold(was, |value, key| &value[key]), at.value];
            let [old, new] = [old, new].map(|value| {
                if value.is_null() || value == "" {
                    &default
                } else {
                    value
                }
            });
            unchanged(&at, old, new, way_out);
        };
        let rename = "give the object a new name";
        match step.object().kind.as_str() {
            kinds::CRD => {
                field(
                    &["spec", "scope"],
                    "Namespaced".into(),
                    "introduce a new kind",
                );
                field(
                    &["spec", "names", "kind"],
                    Value::Null,
                    "introduce a new CRD",
                );
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                let role = |binding: &Value| {
                    json!(format!(
                        "{}/{}",
                        binding["roleRef"]["kind"].text(),
                        binding["roleRef"]["name"].text()
                    ))
                };
                unchanged(
                    &object.get("roleRef"),
                    &role(was),
                    &role(object.value),
                    rename,
                );
            }
            "PriorityClass" => {
                field(&["value"], 0.into(), rename);
                field(&["preemptionPolicy"], "PreemptLowerPriority".into(), rename);
            }
            // An update that leaves the address out keeps it, and ExternalName Services have none.
            "Service"
                if object.get("spec").get("clusterIP").is_set()
                    && was["spec"]["type"] != "ExternalName" =>
            {
                field(
                    &["spec", "clusterIP"],
                    "an allocated address".into(),
                    rename,
                );
            }
            "Secret" => field(&["type"], "Opaque".into(), rename),
            _ => {}
        }
        if matches!(step.object().kind.as_str(), "Secret" | "ConfigMap") && was["immutable"] == true
        {
            field(&["immutable"], false.into(), rename);
            let differs = match before.redacted || step.redacted {
                true => ["data", "stringData"]
                    .iter()
                    .any(|section| before.shown()[section] != step.shown()[section]),
                false => data::contents(was) != data::contents(object.value),
            };
            if differs {
                object.get("data").fail(
                    "changes, but the installed object is immutable",
                    format!("keep the data, or {rename}"),
                );
            }
        }
    }
}
