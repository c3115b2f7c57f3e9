//! The rules for fields that the API server does not let an update change.

use serde_json::Value;

use super::{Update, updates};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::check::server::data;
use crate::finding::Code;
use crate::object::{Fields, View, kinds};
use crate::plan::BundleSteps;
use crate::yaml::json;

const RENAME: &str = "give the object a new name";

/// One place in both versions of an object.
struct Field<'s> {
    old: &'s Value,
    new: Cursor<'s>,
}

impl<'s> Field<'s> {
    fn root(subject: &Subject<'s>, update: &Update<'s>) -> Self {
        Self {
            old: update.old.view().value(),
            new: subject.at(update.new, Code::ImmutableField),
        }
    }

    fn get(&self, key: &'static str) -> Self {
        Self {
            old: &self.old[key],
            new: self.new.get(key),
        }
    }

    /// Reports a change. `default` is what the server makes of an absent or empty value.
    fn must_stay(&self, default: impl Into<Value>, way_out: &str) {
        let default = default.into();
        let old = or_default(self.old, &default);
        let new = or_default(self.new.value, &default);
        report_change(&self.new, old, new, way_out);
    }
}

fn or_default<'v>(value: &'v Value, default: &'v Value) -> &'v Value {
    if value.is_null() || value == "" {
        default
    } else {
        value
    }
}

/// Reports the field if the values differ. `way_out` continues "keep the old value, or".
fn report_change(at: &Cursor<'_>, old: &Value, new: &Value, way_out: &str) {
    // A list or map in place of a Secret's type or mark has its own error, and may hold a value.
    let is_nested = [old, new]
        .iter()
        .any(|value| value.is_object() || value.is_array());
    if old != new && !(is_nested && at.step.is_secret()) {
        let old = json::to_string(old);
        let new = json::to_string(new);
        at.fail(
            format!("is immutable, but changes from {old} to {new}"),
            format!("keep the old value, or {way_out}"),
        );
    }
}

/// Finds a Deployment with another selector under the same name. OLM updates it in place, which
/// the server refuses.
pub(super) fn deployment_selector_changed(subject: &Subject<'_>, old: &BundleSteps) {
    // Under the same name OLM keeps the old CSV, and touches no Deployment.
    if subject.new.release.name() == old.release.name() {
        return;
    }
    let old_csv = old.release.csv.view().value();
    let installed = old_csv["spec"]["install"]["spec"]["deployments"].items();
    for deployment in subject.deployments(Code::ImmutableField) {
        let name = &deployment.value["name"];
        let Some(old_deployment) = installed.iter().find(|each| each["name"] == *name) else {
            continue;
        };
        let selector = deployment.get("spec").get("selector");
        report_change(
            &selector,
            &without_blank_members(&old_deployment["spec"]["selector"]),
            &without_blank_members(selector.value),
            "rename the Deployment, so that OLM replaces it; \
             new labels can go on the pod template alone",
        );
    }
}

/// To the server, an empty list or map in a selector is the same as none.
fn without_blank_members(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_blank_members).collect(),
        Value::Object(_) | Value::Null => value
            .entries()
            .filter(|(_, member)| !member.is_blank())
            .map(|(key, member)| (key, without_blank_members(member)))
            .collect(),
        scalar => scalar.clone(),
    }
}

/// Finds a CRD with another scope or kind, both of which are fixed once it is established.
pub(super) fn crd_scope_or_kind_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &[kinds::CRD]) {
        let spec = Field::root(subject, &update).get("spec");
        let scope = spec.get("scope");
        scope.must_stay("Namespaced", "introduce a new kind");
        let kind = spec.get("names").get("kind");
        kind.must_stay(Value::Null, "introduce a new CRD");
    }
}

/// Finds a binding to another role, which the server allows only for a new binding.
pub(super) fn role_ref_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &["RoleBinding", "ClusterRoleBinding"]) {
        let role_ref = Field::root(subject, &update).get("roleRef");
        let old_role = kind_and_name(role_ref.old);
        let new_role = kind_and_name(role_ref.new.value);
        report_change(&role_ref.new, &old_role, &new_role, RENAME);
    }
}

/// Leaves out `apiGroup`, which has one valid value that the server fills in.
fn kind_and_name(role_ref: &Value) -> Value {
    format!("{}/{}", role_ref["kind"].text(), role_ref["name"].text()).into()
}

/// Finds a PriorityClass with another value or preemption policy, which are fixed at its creation.
pub(super) fn priority_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &["PriorityClass"]) {
        let class = Field::root(subject, &update);
        class.get("value").must_stay(0, RENAME);
        let policy = class.get("preemptionPolicy");
        policy.must_stay("PreemptLowerPriority", RENAME);
    }
}

/// Finds a Service that asks for another address than the one that it has for life.
pub(super) fn cluster_ip_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &["Service"]) {
        let spec = Field::root(subject, &update).get("spec");
        let address = spec.get("clusterIP");
        // An update that leaves the address out keeps it, and ExternalName Services have none.
        if address.new.is_set() && spec.old["type"] != "ExternalName" {
            address.must_stay("an allocated address", RENAME);
        }
    }
}

/// Finds a Secret of another type, which is fixed at its creation.
pub(super) fn secret_type_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &["Secret"]) {
        let secret = Field::root(subject, &update);
        secret.get("type").must_stay("Opaque", RENAME);
    }
}

/// Finds a change to a Secret or ConfigMap that is marked immutable, which freezes both its data
/// and the mark.
pub(super) fn immutable_data_changed(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &["Secret", "ConfigMap"]) {
        let object = Field::root(subject, &update);
        if object.old["immutable"] != true {
            continue;
        }
        object.get("immutable").must_stay(false, RENAME);
        if data_differs(&update) {
            object.new.get("data").fail(
                "changes, but the installed object is immutable",
                format!("keep the data, or {RENAME}"),
            );
        }
    }
}

fn data_differs(update: &Update<'_>) -> bool {
    // A snapshot has only digests of a Secret's values, so both sides are compared as digests.
    if update.old.redacted || update.new.redacted {
        let old = View::of(&update.old.shown()).into_value();
        let new = View::of(&update.new.shown()).into_value();
        return old["data"] != new["data"] || old["stringData"] != new["stringData"];
    }
    data::contents(update.old.view().value()) != data::contents(update.new.view().value())
}
