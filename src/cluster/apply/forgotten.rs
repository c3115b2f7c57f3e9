//! Finds the kept objects that the first release dropped from its inventories.
//!
//! Such an object may still be tied to a CSV, which would take it along, and may need objects that
//! are about to be pruned. Once planning knows of it, it is retained like any other.

use serde_json::Value;

use super::driver::Driver;
use super::owners::{is_to_a_csv, references_of};
use crate::cluster::{Error, live};
use crate::graph::links::{self, Link};
use crate::graph::{Action, Reason};
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::Holder;
use crate::plan::installed::{InstalledObject, is_annotated_to_keep};

/// The kinds that can go with their CSV, among which are all that need a role or an account.
const KINDS: [&str; 13] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
    "VerticalPodAutoscaler",
];

/// A kept object that concerns a changing package, and that its inventory lacks.
pub(super) struct Forgotten {
    pub holder: Holder,
    pub id: ObjectId,
    pub entry: InstalledObject,
    /// Whether it is tied to one of the package's CSVs. Otherwise it only needs one of the
    /// package's objects and may be anyone's, so it does not enter the inventory.
    pub is_tied: bool,
}

impl Driver<'_> {
    pub(super) async fn find_forgotten(&self) -> Result<Vec<Forgotten>, Error> {
        let mut forgotten = Vec::new();
        let installed = &self.plan.installed.packages;
        if !self
            .changing
            .iter()
            .any(|holder| installed.contains_key(holder))
        {
            return Ok(forgotten);
        }
        for kind in KINDS {
            match self.find_forgotten_of(kind).await {
                Ok(found) => forgotten.extend(found),
                // No other part of a run needs the right to list these kinds.
                Err(Error::Forbidden(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(forgotten)
    }

    async fn find_forgotten_of(&self, kind: &str) -> Result<Vec<Forgotten>, Error> {
        let mut forgotten = Vec::new();
        let Some(known) = kinds::olm_kind(kind) else {
            return Ok(forgotten);
        };
        let namespace = self.plan.namespace();
        let any = ObjectId::new(known.group(), kind, None, "");
        let Some(collection) = self
            .api
            .collection(known.api_version, &any, namespace)
            .await?
        else {
            return Ok(forgotten);
        };
        for mut live in self.api.list(&collection, "olm.managed=true").await? {
            // The items of a list of a built-in kind do not state their API version.
            live["apiVersion"] = known.api_version.into();
            let metadata = &live["metadata"];
            if is_annotated_to_keep(&metadata["annotations"]) && live::our_fields(&live).is_some() {
                let namespace = metadata["namespace"].as_str();
                let id = ObjectId::new(known.group(), kind, namespace, metadata["name"].text());
                forgotten.extend(self.as_forgotten(id, &live));
            }
        }
        Ok(forgotten)
    }

    /// `None` if an inventory has the kept object, or if it does not concern this run.
    fn as_forgotten(&self, id: ObjectId, live: &Value) -> Option<Forgotten> {
        let records = self.records_of(&id);
        if records.iter().any(|record| record.has_uid_of(live)) {
            return None;
        }
        let mut entry = InstalledObject::leftover(live);
        entry.needs = links::stated(&id, live, &mut Vec::new());
        for csv in self.csvs_tied_to(live) {
            if let Some(holder) = self.changing_holder_of(&csv) {
                if records.iter().any(|record| *record.holder == holder) {
                    return None;
                }
                entry.needs.push(Link {
                    to: csv,
                    reason: Reason::Owner,
                });
                return Some(Forgotten {
                    holder,
                    id,
                    entry,
                    is_tied: true,
                });
            }
        }
        // What a step's object needs is the plan's to say.
        if self.plan.step(&id).is_some() {
            return None;
        }
        let holder = self.holder_that_prunes(&entry.needs)?;
        Some(Forgotten {
            holder,
            id,
            entry,
            is_tied: false,
        })
    }

    /// The CSVs of the plan's namespace that the object's owner references or owner labels name.
    fn csvs_tied_to(&self, live: &Value) -> Vec<ObjectId> {
        let namespace = self.plan.namespace();
        let mut names = Vec::new();
        for reference in references_of(live) {
            if is_to_a_csv(reference) {
                names.push(reference["name"].text());
            }
        }
        let labels = &live["metadata"]["labels"];
        if labels["olm.owner.namespace"] == namespace {
            names.push(labels["olm.owner"].text());
        }
        let mut csvs = Vec::new();
        for name in names {
            csvs.push(ObjectId::new(kinds::OLM, kinds::CSV, Some(namespace), name));
        }
        csvs
    }

    /// A package that is about to prune one of these objects.
    fn holder_that_prunes(&self, needs: &[Link]) -> Option<Holder> {
        for link in needs {
            let namespace = link
                .to
                .namespace
                .as_deref()
                .unwrap_or(self.plan.namespace());
            let needed = self.plan.installed.scopes.real_id(&link.to, namespace);
            if self.plan.graph().action(&needed) == Some(&Action::Prune) {
                return self.changing_holder_of(&needed);
            }
        }
        None
    }

    fn changing_holder_of(&self, id: &ObjectId) -> Option<Holder> {
        for record in self.records_of(id) {
            if self.changing.contains(record.holder) {
                return Some(record.holder.clone());
            }
        }
        None
    }
}
