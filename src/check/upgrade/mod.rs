//! What goes wrong between an installed version and the next.
//!
//! A rule gets the new version as its subject, and the installed version's steps beside it. It
//! reads both through their views, so a change of spelling alone is no change. It reports in the
//! new version, which is the one that can still be edited.

mod crds;
mod csv;
mod immutable;
mod schema;

use std::collections::HashMap;

use super::Subject;
use super::subject::findings_in_isolation;
use crate::finding::Finding;
use crate::object::ObjectId;
use crate::plan::{BundleSteps, Step};
pub(super) use csv::installed_csv_not_replaced;

pub(super) const RULES: &[fn(&Subject<'_>, &BundleSteps)] = &[
    csv::install_mode_dropped,
    csv::name_reused,
    csv::no_edge_from_installed,
    crds::crd_dropped,
    crds::version_dropped,
    crds::version_no_longer_served,
    crds::schema_tightened,
    immutable::deployment_selector_changed,
    immutable::crd_scope_or_kind_changed,
    immutable::role_ref_changed,
    immutable::priority_changed,
    immutable::cluster_ip_changed,
    immutable::secret_type_changed,
    immutable::immutable_data_changed,
];

/// What all of these rules find in the upgrade from `old` to `new`.
pub(crate) fn between(old: &BundleSteps, new: &BundleSteps, namespace: &str) -> Vec<Finding> {
    findings_in_isolation(new, namespace, |subject| {
        for rule in RULES {
            rule(subject, old);
        }
    })
}

/// An object that both versions have, with different content.
struct Update<'s> {
    old: &'s Step,
    new: &'s Step,
}

/// The updates of objects of these kinds. Objects are paired by their identity on a cluster, which
/// a corrected `apiVersion` does not change.
fn updates<'s>(subject: &Subject<'s>, old: &'s BundleSteps, kinds: &[&str]) -> Vec<Update<'s>> {
    let installed: HashMap<&ObjectId, &Step> = old
        .steps
        .iter()
        .map(|step| (step.real_id(), step))
        .collect();
    let mut updates = Vec::new();
    for new in &subject.new.steps {
        if kinds.contains(&new.real_id().kind.as_str())
            && let Some(&old) = installed.get(new.real_id())
            && old.content != new.content
        {
            updates.push(Update { old, new });
        }
    }
    updates
}
