//! What planning needs to know of an installed object.
//!
//! A cluster's inventories store these types, so their serialised form can only gain optional
//! fields. docs/cluster.md describes it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::graph::Reason;
use crate::graph::links::{self, Link};
use crate::object::{Digest, GroupKind, Scope, View};
use crate::plan::{Release, Step};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InstalledObject {
    /// As the manifest stated it.
    pub api_version: String,
    /// SHA-256 of the manifest, with quantities normalised.
    pub content: Digest,
    #[serde(rename = "tenure")]
    pub ownership: Ownership,
    /// Whether it is a CRD that the package's CSV lists as owned.
    #[serde(default, skip_serializing_if = "is_false")]
    pub declared: bool,
    /// Whether it is generated from the CSV's permissions.
    #[serde(default, skip_serializing_if = "is_false")]
    pub generated: bool,
    /// Whether it is annotated never to be pruned.
    #[serde(default, skip_serializing_if = "is_false")]
    pub keep: bool,
    /// For a CRD, the kind that it defines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defines: Option<GroupKind>,
    /// For a CRD, the scope of that kind. An inventory may lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Link>,
    /// Known once `apply` has written the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
}

impl InstalledObject {
    pub fn of(step: &Step, release: &Release, ownership: Ownership) -> Self {
        let view = View::of(step.outline());
        let mut needs = links::stated(step.real_id(), view.value(), &mut Vec::new());
        if step.is_owned() && ownership == Ownership::Holds {
            needs.push(Link {
                to: release.csv.real_id().clone(),
                reason: Reason::Owner,
            });
        }
        let crd = step.body.crd();
        Self {
            api_version: step.body.api_version().to_owned(),
            content: step.content,
            ownership,
            declared: release.owns(step.object()),
            generated: step.is_generated(),
            keep: is_annotated_to_keep(&view.value()["metadata"]["annotations"]),
            defines: crd.map(|crd| crd.defines.clone()),
            scope: crd.map(|crd| crd.scope),
            needs,
            uid: None,
        }
    }

    /// An entry for a live object that an earlier version installed. Its manifest is not known.
    pub fn leftover(live: &Value) -> Self {
        Self {
            api_version: live["apiVersion"].as_str().unwrap_or_default().to_owned(),
            content: Digest::of(""),
            ownership: Ownership::Leftover,
            declared: false,
            generated: false,
            keep: false,
            defines: None,
            scope: None,
            needs: Vec::new(),
            uid: live["metadata"]["uid"].as_str().map(str::to_owned),
        }
    }
}

/// Whether an object's annotations say that it must never be pruned.
pub(crate) fn is_annotated_to_keep(annotations: &Value) -> bool {
    annotations["cli-utils.sigs.k8s.io/on-remove"] == "keep"
        || annotations["client.lifecycle.config.k8s.io/deletion"] == "detach"
}

fn is_false(flag: &bool) -> bool {
    !flag
}
