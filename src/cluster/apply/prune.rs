//! Deletes one object that the plan prunes, unless the live object gives a reason to keep it.

use serde_json::Value;

use super::driver::Driver;
use super::journal::Declined;
use crate::cluster::Error;
use crate::cluster::api::Collection;
use crate::graph::{Action, Outcome};
use crate::object::{Fields, ObjectId};
use crate::plan::installed::is_annotated_to_keep;

impl Driver<'_> {
    pub(super) async fn prune(&self, id: &ObjectId) -> Result<Outcome, Error> {
        let permit = self.slots.acquire().await;
        let Some(collection) = self.collection_of(id).await? else {
            return Ok(Outcome::Done);
        };
        let outcome = self
            .api
            .until_no_conflict(|| self.delete_unless_kept(id, &collection))
            .await?;
        drop(permit);
        if outcome == Outcome::Done && self.needs_a_pruned_object(id) {
            return self.await_gone(id, &collection).await;
        }
        Ok(outcome)
    }

    /// If it does, it must really be gone before that object is deleted in turn.
    fn needs_a_pruned_object(&self, id: &ObjectId) -> bool {
        let graph = self.plan.graph();
        graph
            .dependencies(id)
            .any(|(needed, _)| graph.action(needed) == Some(&Action::Prune))
    }

    async fn delete_unless_kept(
        &self,
        id: &ObjectId,
        collection: &Collection,
    ) -> Result<Outcome, Error> {
        let Some(live) = self.api.get(collection, &id.name).await? else {
            return Ok(Outcome::Done);
        };
        if let Some(declined) = self.reason_to_keep(id, &live).await? {
            return Ok(self.journal.record_declined(id, declined));
        }
        self.api.delete(collection, &live).await?;
        Ok(Outcome::Done)
    }

    async fn reason_to_keep(&self, id: &ObjectId, live: &Value) -> Result<Option<Declined>, Error> {
        if !self.is_ours(id, live) {
            return Ok(Some(Declined::Recreated));
        }
        if is_annotated_to_keep(&live["metadata"]["annotations"]) {
            return Ok(Some(Declined::AnnotatedToKeep));
        }
        if id.is_crd() && self.has_custom_resources(live).await? {
            return Ok(Some(Declined::HasCustomResources));
        }
        Ok(None)
    }

    async fn has_custom_resources(&self, crd: &Value) -> Result<bool, Error> {
        let spec = &crd["spec"];
        // Without a served version, nobody can tell that there are none.
        let Some(version) = version_to_list(spec) else {
            return Ok(true);
        };
        let api_version = format!("{}/{version}", spec["group"].text());
        let collection = Collection::new(&api_version, None, spec["names"]["plural"].text());
        self.api.has_objects(&collection).await
    }
}

/// A served version of a CRD, and the stored one if possible, which needs no conversion webhook.
fn version_to_list(crd_spec: &Value) -> Option<&str> {
    let versions = crd_spec["versions"].items().iter();
    let served = versions.filter(|version| version["served"] == true);
    let best = served.max_by_key(|version| version["storage"] == true)?;
    Some(best["name"].text())
}
