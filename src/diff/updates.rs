//! The update of an object that both plans have.
//!
//! Both manifests are prepared for a reviewer: a Secret's values are hidden, and a CSV loses what
//! the diff says elsewhere. `fields` then compares them.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::changes::Folding;
use super::fields::{self, Side};
use super::{Change, ChangeAction, Permissions};
use crate::Property;
use crate::bundle::properties;
use crate::object::{Fields, GroupVersionKind};
use crate::plan::Step;
use crate::yaml::json;

/// `None` if the object stays as it is.
pub(super) fn of_object(
    old: &Step,
    new: &Step,
    permissions: &Permissions,
    folding: Folding,
) -> Option<Change> {
    if old.content == new.content {
        return None;
    }

    let mut old_manifest = Compared::manifest(old);
    let mut new_manifest = Compared::manifest(new);
    if new.object().is_csv() && folding == Folding::Routine {
        let old_name = old.object().name.as_str();
        let is_upgrade =
            new.object().name != old_name && new.outline()["spec"]["replaces"] == old_name;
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
        // A snapshot has the digest of a whole Secret, beside the parts that it shows.
        if fields.is_empty() {
            return Some(Change {
                note: Some("its hidden content differs".to_owned()),
                ..Change::new(ChangeAction::Update, new.object())
            });
        }
        for field in &mut fields {
            field.hide_secret();
        }
    }
    Change::update(new.object(), fields)
}

/// The manifest of an object that is created, as a reviewer may see it.
pub(super) fn content_of(step: &Step) -> Value {
    let mut manifest = step.shown().into_owned();
    if step.is_secret() {
        fields::hide_digests(&mut manifest);
    }
    manifest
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
    let mut lines = Vec::new();
    for property in &properties {
        lines.push(describe_property(property, &csv["spec"]["version"]));
    }
    if !lines.is_empty() {
        csv.set(&["metadata", "annotations", properties::ANNOTATION], lines);
    }
}

/// A short form is used only if it leaves out nothing but the CSV's own version.
fn describe_property(property: &Property, csv_version: &Value) -> String {
    let Property { kind, value } = property;
    match kind.as_str() {
        properties::PACKAGE => {
            let name = value["packageName"].text();
            if *value == json!({"packageName": name, "version": csv_version}) {
                return format!("{kind} {name}");
            }
        }
        properties::PROVIDED_API | properties::REQUIRED_API => {
            let api = GroupVersionKind::of(value);
            if *value == json!(api) {
                return format!("{kind} {api}");
            }
        }
        _ => {}
    }
    format!("{kind} {}", json::to_string(value))
}
