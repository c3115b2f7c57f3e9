//! The update of an object that both plans have.
//!
//! Both manifests are prepared for a reviewer: a Secret's values are hidden, and a CSV loses what
//! the diff says elsewhere. `fields` then compares them.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::fields::{self, FieldChange, Side};
use super::{Change, ChangeAction, Permissions};
use crate::Property;
use crate::bundle::properties;
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::{Plan, Step, Target};
use crate::yaml::json;

/// Another namespace or catalog, as an update of the InstallPlan itself.
pub(super) fn of_target(old: &Plan, new: &Plan) -> Option<Change> {
    let old_target = Compared::target(&old.target);
    let new_target = Compared::target(&new.target);
    let object = ObjectId::new(
        kinds::OLM,
        "InstallPlan",
        Some(new.namespace()),
        &new.name(),
    );
    update(
        &object,
        fields::between(old_target.side(), new_target.side()),
    )
}

/// `None` if the object stays as it is.
pub(super) fn of_object(old: &Step, new: &Step, permissions: &Permissions) -> Option<Change> {
    let only_owner_differs =
        old.is_generated() && new.is_generated() && old.resolving() != new.resolving();
    // A snapshot's Secret carries its digest beside its values, so those are compared too.
    let has_same_content = old.content == new.content && !old.redacted && !new.redacted;
    if only_owner_differs || has_same_content {
        return None;
    }

    let mut old_manifest = Compared::manifest(old);
    let mut new_manifest = Compared::manifest(new);
    if new.object().is_csv() {
        let is_upgrade = new.outline()["spec"]["replaces"] == old.object().name.as_str();
        for csv in old_manifest
            .forms_mut()
            .into_iter()
            .chain(new_manifest.forms_mut())
        {
            if is_upgrade {
                remove_replaces(csv);
            }
            // Rules that were only regrouped grant nothing new, but they rename the generated
            // roles. Within one version, the CSV is the only place where that can show.
            if is_upgrade || !permissions.is_empty() {
                remove_permissions(csv);
            }
            list_properties(csv);
        }
    }

    let mut fields = fields::between(old_manifest.side(), new_manifest.side());
    if old.is_secret() || new.is_secret() {
        for field in &mut fields {
            field.hide_secret();
        }
    }
    update(new.object(), fields)
}

fn update(object: &ObjectId, fields: Vec<FieldChange>) -> Option<Change> {
    if fields.is_empty() {
        return None;
    }
    Some(Change {
        fields,
        ..Change::new(ChangeAction::Update, object)
    })
}

/// Holds the two forms of a value that a [`Side`] borrows.
struct Compared<'s> {
    written: Cow<'s, Value>,
    normalised: Cow<'s, Value>,
}

impl<'s> Compared<'s> {
    fn manifest(step: &'s Step) -> Self {
        Self {
            written: step.shown(),
            normalised: step.shown_by_value(),
        }
    }

    fn target(target: &Target) -> Self {
        let value = json!({
            "namespace": target.namespace,
            "catalogSource": target.catalog_source,
            "catalogNamespace": target.catalog_namespace,
        });
        Self {
            written: Cow::Owned(value.clone()),
            normalised: Cow::Owned(value),
        }
    }

    fn forms_mut(&mut self) -> [&mut Value; 2] {
        [self.written.to_mut(), self.normalised.to_mut()]
    }

    fn side(&self) -> Side<'_> {
        Side {
            written: &self.written,
            normalised: &self.normalised,
        }
    }
}

fn remove_replaces(csv: &mut Value) {
    if let Some(spec) = csv.get_mut("spec") {
        spec.remove("replaces");
    }
}

fn remove_permissions(csv: &mut Value) {
    if let Some(install) = csv.pointer_mut("/spec/install/spec") {
        install.remove("permissions");
        install.remove("clusterPermissions");
    }
}

/// Turns the properties annotation, which is one long line of JSON, into a list of short lines.
fn list_properties(csv: &mut Value) {
    let annotation = csv["metadata"]["annotations"][properties::ANNOTATION].text();
    let properties = properties::from_annotation(annotation);
    let lines: Vec<String> = properties.iter().map(describe_property).collect();
    if !lines.is_empty() {
        csv.set(&["metadata", "annotations", properties::ANNOTATION], lines);
    }
}

fn describe_property(property: &Property) -> String {
    let Property { kind, value } = property;
    match kind.as_str() {
        properties::PACKAGE => format!("{kind} {}", value["packageName"].text()),
        properties::PROVIDED_API | properties::REQUIRED_API => format!(
            "{kind} {}/{} {}",
            value["group"].text(),
            value["version"].text(),
            value["kind"].text()
        ),
        _ => format!("{kind} {}", json::to_string(value)),
    }
}
