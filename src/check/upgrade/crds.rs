//! The rules for CRDs whose update OLM refuses, or that break existing custom resources.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Update, schema, updates};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::check::subject::steps_of_kind;
use crate::finding::Code;
use crate::object::{Fields, kinds};
use crate::plan::{BundleSteps, Step};

/// Finds a CRD that is no longer shipped. OLM never deletes one, so it stays without an operator.
pub(super) fn crd_dropped(subject: &Subject<'_>, old: &BundleSteps) {
    let kept: HashSet<_> = steps_of_kind(subject.new, kinds::CRD)
        .map(Step::real_id)
        .collect();
    for crd in steps_of_kind(old, kinds::CRD) {
        let id = crd.real_id();
        if kept.contains(id) {
            continue;
        }
        subject.csv(Code::CrdDropped).fail(
            format!(
                "no longer comes with the CRD {}, which stays on the cluster with its data",
                id.name
            ),
            "keep shipping it, or tell users to migrate its custom resources and delete it",
        );
    }
}

/// Finds a version that a CRD no longer lists. OLM refuses that if objects were ever stored in it,
/// which is certain for the installed storage version.
pub(super) fn version_dropped(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &[kinds::CRD]) {
        let (Some(old_crd), Some(new_crd)) = (update.old.body.crd(), update.new.body.crd()) else {
            continue;
        };
        let listed = new_versions(subject, &update, Code::VersionDropped);
        for version in &old_crd.versions {
            let name = &version.name;
            if new_crd.version(name).is_some() {
                continue;
            }
            if version.storage {
                listed.coded(Code::StoredVersionDropped).fail(
                    format!("lacks {name}, which the installed CRD stores"),
                    format!("keep {name}, with `storage: false`, until its objects are migrated"),
                );
            } else {
                report_perhaps_stored(&listed, name);
            }
        }
    }
}

pub(super) fn report_perhaps_stored(versions: &Cursor<'_>, name: &str) {
    versions.fail(
        format!("lacks {name}, which the installed CRD has"),
        format!("keep {name} if any earlier release stored it"),
    );
}

/// Finds a version that is still listed but no longer served, so that its clients get errors.
pub(super) fn version_no_longer_served(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &[kinds::CRD]) {
        let Some(old_crd) = update.old.body.crd() else {
            continue;
        };
        for version in new_versions(subject, &update, Code::VersionDropped).items() {
            let name = version.get("name").text();
            let was_served = old_crd.version(name).is_some_and(|old| old.served);
            if was_served && version.value["served"] != true {
                version.get("served").fail(
                    format!("turns {name} off, which breaks its clients"),
                    "announce it, or keep serving it",
                );
            }
        }
    }
}

/// Finds a schema that takes less than the installed one. OLM refuses the upgrade if an existing
/// resource does not pass, and the server drops the values of a removed field.
pub(super) fn schema_tightened(subject: &Subject<'_>, old: &BundleSteps) {
    for update in updates(subject, old, &[kinds::CRD]) {
        let Some(old_crd) = update.old.body.crd() else {
            continue;
        };
        let old_spec = &update.old.view().value()["spec"];
        let old_schemas = own_schemas(old_spec);
        for version in new_versions(subject, &update, Code::SchemaTightened).items() {
            let name = version.get("name").text();
            if old_crd.version(name).is_some() {
                // In v1beta1, versions without a schema of their own share `spec.validation`.
                let old_schema = old_schemas.get(name).copied();
                let old_schema = old_schema.unwrap_or(&old_spec["validation"]);
                let new_schema = version.get("schema").get("openAPIV3Schema");
                schema::report_tightenings(name, &old_schema["openAPIV3Schema"], &new_schema);
            }
        }
    }
}

fn new_versions<'s>(subject: &Subject<'s>, update: &Update<'s>, code: Code) -> Cursor<'s> {
    subject.at(update.new, code).get("spec").get("versions")
}

/// The schemas of the versions that have one of their own, by the version's name.
fn own_schemas(spec: &Value) -> HashMap<&str, &Value> {
    let mut schemas = HashMap::new();
    for version in spec["versions"].items() {
        if let Some(schema) = version.get("schema") {
            schemas.entry(version["name"].text()).or_insert(schema);
        }
    }
    schemas
}
