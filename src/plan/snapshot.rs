//! A plan written for review: manifests as YAML, and a Secret's values as digests.

use serde_json::{Value, json};

use super::saved::{self, invalid};
use super::{Approval, Plan, Step, Target, document};
use crate::finding::{Error, Place};
use crate::object::{Fields, path, secret};
use crate::yaml;

pub(crate) const KIND: &str = "PlanSnapshot";
const VERSION: &str = "installplan/v1";

impl Plan {
    /// The snapshot that `installplan verify --update` writes. [`Loader::plans`](crate::Loader::plans) reads it back.
    ///
    /// It holds no Secret values, so it can be compared and taken as installed, but not run.
    pub fn to_snapshot(&self) -> String {
        let step = |step: &Step| {
            let mut entry = json!({"resolving": step.resolving(), "manifest": step.shown().0});
            if step.object().kind == "Secret" {
                entry["digest"] = json!(step.content);
            }
            if let Some(sharing) = document::sharing(step) {
                entry["shared"] = sharing;
            }
            entry
        };
        let mut snapshot = json!({
            "apiVersion": VERSION,
            "kind": KIND,
            "fingerprint": self.fingerprint,
            "namespace": self.target.namespace,
            "catalog": {"name": self.target.catalog_source, "namespace": self.target.catalog_namespace},
        });
        snapshot["steps"] = self.steps.iter().map(step).collect();
        yaml::to_yaml(&snapshot)
    }
}

impl Step {
    /// The manifest without Secret values: as written, and by value.
    pub(crate) fn shown(&self) -> (std::borrow::Cow<'_, Value>, std::borrow::Cow<'_, Value>) {
        let mut written = std::borrow::Cow::Borrowed(self.manifest());
        if self.object().kind != "Secret" || self.redacted {
            return (written, self.body.by_value());
        }
        secret::redact(written.to_mut());
        (written.clone(), written)
    }
}

pub(crate) fn read(mut snapshot: Value, place: &Place) -> Result<Plan, Error> {
    if snapshot["apiVersion"] != VERSION {
        let message = format!(
            "the snapshot is not of version {VERSION}; a newer installplan may have written it"
        );
        return Err(invalid(place, &path!["apiVersion"], message));
    }
    let text = |value: &Value| value.text().to_owned();
    let (catalog_source, catalog_namespace) = (
        text(&snapshot["catalog"]["name"]),
        text(&snapshot["catalog"]["namespace"]),
    );
    let target = Target {
        namespace: text(&snapshot["namespace"]),
        catalog_source,
        catalog_namespace,
    };
    let mut entries = if let Some(Value::Array(entries)) = snapshot.remove("steps") {
        entries
    } else {
        Vec::new()
    };
    let (mut steps, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for (index, entry) in entries.iter_mut().enumerate() {
        let place = place.below(&path!["steps", index, "manifest"]);
        let manifest = entry
            .remove("manifest")
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        let mut step = saved::saved_step(
            manifest,
            entry["resolving"].text(),
            &target.namespace,
            &place,
        );
        if let Some(digest) = entry["digest"]
            .text()
            .parse()
            .ok()
            .filter(|_| step.object().kind == "Secret")
        {
            (step.content, step.redacted) = (digest, true);
        }
        if !seen.insert(step.object().clone()) {
            return Err(invalid(
                &place,
                &path![],
                format!("{} has two steps", step.object()),
            ));
        }
        steps.push(step);
    }
    let releases = saved::assign_packages(&mut steps);
    steps
        .iter_mut()
        .zip(&entries)
        .for_each(|(step, entry)| document::restore_sharing(step, &entry["shared"]));
    let plan = Plan::restore(target, Approval::default(), releases, steps)?;
    saved::check_fingerprint(
        &plan,
        &snapshot["fingerprint"],
        &place.below(&path!["fingerprint"]),
    )
    .map(|()| plan)
}
