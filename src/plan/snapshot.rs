//! A plan written for review: manifests as YAML, and a Secret's values as digests.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::saved::steps::{assign_packages, saved_step};
use super::saved::{check_fingerprint, invalid};
use super::{Approval, CatalogSource, Plan, Step, Target, sharing, stages};
use crate::finding::{Error, Place};
use crate::object::secret::{self, Values};
use crate::object::{Digest, Fields, ObjectId, path};
use crate::yaml::{self, json};

pub(crate) const KIND: &str = "PlanSnapshot";
const VERSION_1: &str = "installplan/v1";
/// Written only where version 1 cannot hold the plan: its steps name several catalogs, or an
/// object has several steps.
const VERSION_2: &str = "installplan/v2";
pub(crate) const VERSIONS: [&str; 2] = [VERSION_1, VERSION_2];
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
/// In a snapshot that has no `catalog` of its own.
const STEP_KEYS_WITH_CATALOG: [&str; 5] = ["catalog", "digest", "manifest", "resolving", "shared"];

impl Plan {
    /// The snapshot that `installplan verify` compares with.
    /// [`Loader::plans`](crate::Loader::plans) reads it back.
    ///
    /// It holds no Secret values, so it can be compared and taken as installed, but not run.
    pub fn to_snapshot(&self) -> String {
        let mut snapshot = json!({
            "apiVersion": self.snapshot_version(),
            "kind": KIND,
            "fingerprint": self.fingerprint,
            "namespace": self.target.namespace,
        });
        let mut entries: Vec<Value> = self.steps.iter().map(step_entry).collect();
        if self.has_several_catalogs() {
            for (entry, step) in entries.iter_mut().zip(&self.steps) {
                entry["catalog"] = catalog_entry(&step.source);
            }
        } else {
            snapshot["catalog"] = catalog_entry(&self.target.source());
        }
        snapshot["steps"] = entries.into();
        yaml::to_yaml(&snapshot)
    }

    fn snapshot_version(&self) -> &'static str {
        if self.has_several_catalogs() || self.has_overwritten_steps() {
            VERSION_2
        } else {
            VERSION_1
        }
    }

    /// For a plan that was read from a snapshot, the first Secret whose text is not what `actual`
    /// would show. The fingerprints must be equal.
    ///
    /// Such a Secret's digest is stated beside its text, and cannot be computed from it. So equal
    /// fingerprints do not prove that the text is the one that belongs to the digest.
    pub(crate) fn snapshot_mismatch(&self, actual: &Self) -> Option<&Step> {
        for (position, step) in self.steps.iter().enumerate() {
            let counterpart = actual.steps.get(position);
            if step.redacted && counterpart.is_none_or(|other| !step.has_text_of(other)) {
                return Some(step);
            }
        }
        None
    }
}

fn catalog_entry(source: &CatalogSource) -> Value {
    json!({"name": source.name, "namespace": source.namespace})
}

fn read_catalog(parent: &Value, place: &Place) -> Result<CatalogSource, Error> {
    let catalog = &parent["catalog"];
    refuse_unknown_keys(catalog, &CATALOG_KEYS, &place.below(&path!["catalog"]))?;
    Ok(CatalogSource {
        name: catalog["name"].text().to_owned(),
        namespace: catalog["namespace"].text().to_owned(),
    })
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
    let version = snapshot["apiVersion"].text().to_owned();
    let version_place = place.below(&path!["apiVersion"]);
    if !VERSIONS.contains(&version.as_str()) {
        let message = format!(
            "the snapshot is not of version {VERSION_1} or {VERSION_2}; \
             a newer installplan may have written it"
        );
        return Err(invalid(&version_place, message));
    }
    refuse_unknown_keys(&snapshot, &KEYS, place)?;
    let namespace = snapshot["namespace"].text().to_owned();
    let mut common_source = None;
    if version == VERSION_1 || snapshot.get("catalog").is_some() {
        common_source = Some(Arc::new(read_catalog(&snapshot, place)?));
    }
    let mut entries = match snapshot.remove("steps") {
        Some(Value::Array(entries)) => entries,
        _ => Vec::new(),
    };
    let mut steps = read_steps(&mut entries, &namespace, common_source.as_ref(), place)?;
    let target = match &common_source {
        Some(source) => Target::of_sources(&namespace, [&**source]),
        None => Target::of_sources(&namespace, steps.iter().map(|step| &*step.source)),
    };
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
    if version != plan.snapshot_version() {
        let message = format!(
            "the snapshot was edited, or a newer installplan wrote it: \
             its steps are not of version {version}"
        );
        return Err(invalid(&version_place, message));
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
    namespace: &str,
    common_source: Option<&Arc<CatalogSource>>,
    snapshot_place: &Place,
) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    let mut csvs = HashSet::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        let entry_place = snapshot_place.below(&path!["steps", index]);
        let source = if let Some(source) = common_source {
            refuse_unknown_keys(entry, &STEP_KEYS, &entry_place)?;
            source.clone()
        } else {
            refuse_unknown_keys(entry, &STEP_KEYS_WITH_CATALOG, &entry_place)?;
            Arc::new(read_catalog(entry, &entry_place)?)
        };
        let place = entry_place.below(&path!["manifest"]);
        let manifest = match entry.remove("manifest") {
            Some(manifest @ Value::Object(_)) => manifest,
            // The fingerprint will not match, and that error says what to do.
            _ => json!({}),
        };
        let written = Digest::of(json::to_string(&manifest));
        let resolving = entry["resolving"].text();
        let mut step = saved_step(manifest, resolving, source, namespace, &place);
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
        if step.object().is_csv() && !csvs.insert(step.object().clone()) {
            return Err(invalid(&place, format!("{} has two steps", step.object())));
        }
        steps.push(step);
    }
    Ok(steps)
}
