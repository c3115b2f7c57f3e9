//! A plan written for review: manifests as YAML, and a Secret's values as digests.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::saved::steps::{assign_packages, saved_step};
use super::saved::{check_fingerprint, invalid};
use super::{Approval, Plan, Step, Target, sharing, stages};
use crate::finding::{Error, Place};
use crate::object::secret::{self, Values};
use crate::object::{Digest, Fields, ObjectId, path};
use crate::yaml::{self, json};

pub(crate) const KIND: &str = "PlanSnapshot";
pub(crate) const VERSION: &str = "installplan/v1";
pub(crate) const KEYS: [&str; 6] = [
    "apiVersion",
    "catalog",
    "fingerprint",
    "kind",
    "namespace",
    "steps",
];
const CATALOG_KEYS: [&str; 2] = ["name", "namespace"];
const STEP_KEYS: [&str; 4] = ["digest", "manifest", "resolving", "shared"];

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

    /// For a plan that was read from a snapshot, the first Secret whose text is not what `actual`
    /// would show.
    ///
    /// Such a Secret's digest is stated beside its text, and cannot be computed from it. So equal
    /// fingerprints do not prove that the text is the one that belongs to the digest.
    pub(crate) fn snapshot_mismatch(&self, actual: &Self) -> Option<&Step> {
        for step in self.steps.iter().filter(|step| step.redacted) {
            let counterpart = actual.step(step.object());
            if counterpart.is_none_or(|counterpart| !step.has_text_of(counterpart)) {
                return Some(step);
            }
        }
        None
    }
}

fn step_entry(step: &Step) -> Value {
    let mut entry = json!({"resolving": step.resolving(), "manifest": step.shown()});
    // The fingerprint needs the digest of the real Secret, which the shown one does not give.
    if step.is_secret() {
        entry["digest"] = json!(step.content);
    }
    if let Some(record) = sharing::to_record(step) {
        entry["shared"] = record;
    }
    entry
}

impl Step {
    /// Whether it is a Secret or was meant to be one, so that its values must not be shown.
    pub(crate) fn is_secret(&self) -> bool {
        secret::is_secret(self.outline())
    }

    /// The manifest as it may be shown: as written, but with digests for a Secret's values.
    pub(crate) fn shown(&self) -> Cow<'_, Value> {
        if !self.is_secret() {
            return Cow::Borrowed(self.manifest());
        }
        let values = if self.redacted {
            Values::PartlyRedacted
        } else {
            Values::Real
        };
        Cow::Owned(secret::redact(self.manifest(), values))
    }

    /// Whether this Secret of a snapshot reads as `actual` would in a snapshot of any release.
    fn has_text_of(&self, actual: &Self) -> bool {
        self.shown() == actual.shown()
            || *self.manifest() == secret::redact_as_first_release(actual.manifest())
    }

    /// Like [`Step::shown`], with quantities normalised. The two have the same shape.
    pub(crate) fn shown_by_value(&self) -> Cow<'_, Value> {
        if self.is_secret() {
            return self.shown();
        }
        self.body.by_value()
    }
}

/// What a reviewer sees in the file must be what is hashed, so any text beyond that is an error.
pub(crate) fn read(mut snapshot: Value, place: &Place) -> Result<Plan, Error> {
    if snapshot["apiVersion"] != VERSION {
        let message = format!(
            "the snapshot is not of version {VERSION}; a newer installplan may have written it"
        );
        return Err(invalid(&place.below(&path!["apiVersion"]), message));
    }
    refuse_unknown_keys(&snapshot, &KEYS, place)?;
    refuse_unknown_keys(
        &snapshot["catalog"],
        &CATALOG_KEYS,
        &place.below(&path!["catalog"]),
    )?;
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
    for (index, (step, entry)) in steps.iter_mut().zip(&entries).enumerate() {
        sharing::restore_from_record(step, &entry["shared"]);
        refuse_unread_fields(step, entry, &place.below(&path!["steps", index]))?;
    }
    let written_order: Vec<ObjectId> = steps.iter().map(|step| step.object().clone()).collect();
    let plan = stages::restore(&target, Approval::default(), releases, steps)?;
    let fingerprint_place = place.below(&path!["fingerprint"]);
    check_fingerprint(&plan, &snapshot["fingerprint"], &fingerprint_place)?;
    if !plan.steps().iter().map(Step::object).eq(&written_order) {
        let message = "the snapshot was edited: its steps are not in the order in which they run";
        return Err(invalid(&place.below(&path!["steps"]), message));
    }
    Ok(plan)
}

/// Fails if the entry has a `digest` or `shared` that the step was not read from.
fn refuse_unread_fields(step: &Step, entry: &Value, place: &Place) -> Result<(), Error> {
    let key = if entry.get("digest").is_some() && !step.redacted {
        "digest"
    } else if entry.get("shared") != sharing::to_record(step).as_ref() {
        "shared"
    } else {
        return Ok(());
    };
    let message = format!("the snapshot was edited: this `{key}` means nothing for its step");
    Err(invalid(&place.below(&path![key]), message))
}

fn refuse_unknown_keys(map: &Value, known: &[&str], place: &Place) -> Result<(), Error> {
    for (key, _) in map.entries() {
        if !known.contains(&key) {
            let message = "the snapshot was edited: this key is no part of its format";
            return Err(invalid(&place.below(&path![key]), message));
        }
    }
    Ok(())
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
        let entry_place = snapshot_place.below(&path!["steps", index]);
        refuse_unknown_keys(entry, &STEP_KEYS, &entry_place)?;
        let place = entry_place.below(&path!["manifest"]);
        let manifest = match entry.remove("manifest") {
            Some(manifest @ Value::Object(_)) => manifest,
            // The fingerprint will not match, and that error says what to do.
            _ => json!({}),
        };
        let written = Digest::of(json::to_string(&manifest));
        let resolving = entry["resolving"].text();
        let mut step = saved_step(
            manifest,
            resolving,
            source.clone(),
            &target.namespace,
            &place,
        );
        // Reading overwrites the namespace and drops `status`, so an edit there would not be hashed.
        if written != Digest::of(step.body.to_json()) {
            let message = format!(
                "the snapshot was edited: {} has a namespace or a field that planning overwrites",
                step.object()
            );
            return Err(invalid(&place, message));
        }
        if step.is_secret()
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
