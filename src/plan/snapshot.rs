//! A plan written for review: manifests as YAML, and a Secret's values as digests.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::saved::steps::{assign_packages, saved_step};
use super::saved::{check_fingerprint, invalid};
use super::{Approval, Plan, Step, Target, sharing, stages};
use crate::finding::{Error, Place};
use crate::object::{Fields, path, secret};
use crate::yaml;

pub(crate) const KIND: &str = "PlanSnapshot";
const VERSION: &str = "installplan/v1";

impl Plan {
    /// The snapshot that `installplan verify` compares with.
    /// [`Loader::plans`](crate::Loader::plans) reads it back.
    ///
    /// It holds no Secret values, so it can be compared and taken as installed, but not run.
    pub fn to_snapshot(&self) -> String {
        let mut snapshot = json!({
            "apiVersion": VERSION,
            "kind": KIND,
            "fingerprint": self.fingerprint,
            "namespace": self.target.namespace,
            "catalog": {
                "name": self.target.catalog_source,
                "namespace": self.target.catalog_namespace,
            },
        });
        snapshot["steps"] = self.steps.iter().map(step_entry).collect();
        yaml::to_yaml(&snapshot)
    }
}

fn step_entry(step: &Step) -> Value {
    let mut entry = json!({"resolving": step.resolving(), "manifest": step.shown()});
    // The fingerprint needs the digest of the real Secret, which the shown one does not give.
    if step.object().kind == "Secret" {
        entry["digest"] = json!(step.content);
    }
    if let Some(record) = sharing::to_record(step) {
        entry["shared"] = record;
    }
    entry
}

impl Step {
    /// The manifest as it may be shown: as written, but with digests for a Secret's values.
    pub(crate) fn shown(&self) -> Cow<'_, Value> {
        let mut manifest = Cow::Borrowed(self.manifest());
        if self.object().kind == "Secret" && !self.redacted {
            secret::redact(manifest.to_mut());
        }
        manifest
    }

    /// Like [`Step::shown`], with quantities normalised. The two have the same shape.
    pub(crate) fn shown_by_value(&self) -> Cow<'_, Value> {
        if self.object().kind == "Secret" {
            return self.shown();
        }
        self.body.by_value()
    }
}

pub(crate) fn read(mut snapshot: Value, place: &Place) -> Result<Plan, Error> {
    if snapshot["apiVersion"] != VERSION {
        let message = format!(
            "the snapshot is not of version {VERSION}; a newer installplan may have written it"
        );
        return Err(invalid(&place.below(&path!["apiVersion"]), message));
    }
    let target = Target {
        namespace: snapshot["namespace"].text().to_owned(),
        catalog_source: snapshot["catalog"]["name"].text().to_owned(),
        catalog_namespace: snapshot["catalog"]["namespace"].text().to_owned(),
    };
    let mut entries = match snapshot.remove("steps") {
        Some(Value::Array(entries)) => entries,
        _ => Vec::new(),
    };
    let mut steps = read_steps(&mut entries, &target, place)?;
    let releases = assign_packages(&mut steps);
    for (step, entry) in steps.iter_mut().zip(&entries) {
        sharing::restore_from_record(step, &entry["shared"]);
    }
    let plan = stages::restore(&target, Approval::default(), releases, steps)?;
    let fingerprint_place = place.below(&path!["fingerprint"]);
    check_fingerprint(&plan, &snapshot["fingerprint"], &fingerprint_place)?;
    Ok(plan)
}

/// Takes each entry's manifest out of it.
fn read_steps(
    entries: &mut [Value],
    target: &Target,
    snapshot_place: &Place,
) -> Result<Vec<Step>, Error> {
    let source = Arc::new(target.source());
    let mut steps = Vec::new();
    let mut seen = HashSet::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        let place = snapshot_place.below(&path!["steps", index, "manifest"]);
        let manifest = match entry.remove("manifest") {
            Some(manifest @ Value::Object(_)) => manifest,
            // The fingerprint will not match, and that error says what to do.
            _ => json!({}),
        };
        let resolving = entry["resolving"].text();
        let mut step = saved_step(
            manifest,
            resolving,
            source.clone(),
            &target.namespace,
            &place,
        );
        if step.object().kind == "Secret"
            && let Ok(digest) = entry["digest"].text().parse()
        {
            step.content = digest;
            step.redacted = true;
        }
        if !seen.insert(step.object().clone()) {
            return Err(invalid(&place, format!("{} has two steps", step.object())));
        }
        steps.push(step);
    }
    Ok(steps)
}
