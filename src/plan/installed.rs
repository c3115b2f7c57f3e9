//! What is already on the cluster, from earlier plans, from bundles, or from an inventory.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::release::{Release, defined_kind};
use super::{Holder, Plan, Step};
use crate::graph::links::{self, Link};
use crate::object::{CsvName, Digest, ObjectId};

/// What a package has to do with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ownership {
    /// The object has this package's content.
    Holds,
    /// The package uses the object, which has another package's content.
    Yields,
    /// An earlier version shipped it, and it was not pruned.
    Leftover,
}

/// What planning needs to know of an installed object. Cluster inventories store it, so its form is fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InstalledObject {
    pub api_version: String,
    pub content: Digest,
    #[serde(rename = "tenure")]
    pub ownership: Ownership,
    /// For a CRD: the package's CSV lists it as owned.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declared: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub generated: bool,
    /// It is annotated never to be pruned.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep: bool,
    /// For a CRD: its group and kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defines: Option<(String, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Link>,
    /// Known once `apply` has written the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
}

impl InstalledObject {
    pub fn of(step: &Step, release: &Release, ownership: Ownership) -> Self {
        let mut needs = links::stated(step.object(), step.outline(), &mut Vec::new());
        if step.is_owned() && ownership == Ownership::Holds {
            needs.push(Link {
                to: release.csv.object().clone(),
                reason: crate::graph::Reason::Owner,
            });
        }
        Self {
            api_version: step.body.api_version().to_owned(),
            content: step.content,
            ownership,
            declared: release.owns(step.object()),
            generated: step.is_generated(),
            keep: is_annotated_to_keep(step.outline()),
            defines: defined_kind(step.outline()),
            needs,
            uid: None,
        }
    }
}

pub(crate) fn is_annotated_to_keep(object: &serde_json::Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations["cli-utils.sigs.k8s.io/on-remove"] == "keep"
        || annotations["client.lifecycle.config.k8s.io/deletion"] == "detach"
}

/// One package in one namespace.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct InstalledPackage {
    /// `None` where an inventory has outlived its CSV.
    pub csv: Option<CsvName>,
    pub replaces: Option<CsvName>,
    pub objects: BTreeMap<ObjectId, InstalledObject>,
}

impl InstalledPackage {
    /// The release's share of `steps`.
    pub fn of(release: &Release, steps: &[Step]) -> Self {
        let holding = |step: &Step| {
            let ownership = match &release.package {
                package if step.holders.contains(package) => Ownership::Holds,
                package if step.losers.contains(package) => Ownership::Yields,
                _ => return None,
            };
            Some((
                step.object().clone(),
                InstalledObject::of(step, release, ownership),
            ))
        };
        let objects = steps.iter().filter_map(holding).collect();
        Self {
            csv: Some(release.name().clone()),
            replaces: release.replaces(),
            objects,
        }
    }

    /// What a new CSV replaces. Planning an installed version again must give its fingerprint again.
    pub fn replaced_by(&self, csv: &CsvName) -> Option<CsvName> {
        if Some(csv) == self.csv.as_ref() {
            &self.replaces
        } else {
            &self.csv
        }
        .clone()
    }
}

pub(crate) type Installed = BTreeMap<Holder, InstalledPackage>;

/// Each package's current release. A cluster keeps old plans, so one that another replaces does not count.
pub(crate) fn current<'p>(
    plans: impl Iterator<Item = &'p Plan>,
) -> BTreeMap<Holder, (&'p Release, &'p Plan)> {
    let mut history = BTreeMap::<Holder, Vec<_>>::new();
    for plan in plans {
        for release in &plan.releases {
            history
                .entry(Holder::new(plan.namespace(), &release.package))
                .or_default()
                .push((release, plan));
        }
    }
    let newest = |(holder, known): (Holder, Vec<(&'p Release, &'p Plan)>)| {
        let replaced: Vec<_> = known
            .iter()
            .filter_map(|(release, _)| release.replaces())
            .collect();
        let rank = |(release, plan): &(&Release, &Plan)| {
            (
                !replaced.contains(release.name()),
                release.version(),
                release.replaces(),
                plan.fingerprint(),
            )
        };
        Some((holder, known.into_iter().max_by_key(rank)?))
    };
    history.into_iter().filter_map(newest).collect()
}
