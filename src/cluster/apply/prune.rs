//! Deletes what the new version lacks, and finds an owner for what stays.

use serde_json::{Value, json};

use super::{Driver, desired};
use crate::cluster::api::Collection;
use crate::cluster::{Error, live};
use crate::graph::{Action, Outcome, Run, Verdict};
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::Holder;
use crate::plan::installed::{InstalledPackage, is_annotated_to_keep};

pub(super) const IN_USE: &str = "it still has custom resources";

impl Driver<'_> {
    /// Whether the live object is the one that an inventory of this run means.
    fn is_recorded(&self, id: &ObjectId, object: &Value) -> bool {
        let holdings = self
            .touched
            .iter()
            .filter_map(|holder| self.installed.get(holder)?.objects.get(id));
        // A run that crashed has written the object, but not its UID.
        holdings.map(|held| held.uid.as_deref()).any(|uid| {
            uid.map_or(live::our_fields(object).is_some(), |uid| {
                object["metadata"]["uid"] == uid
            })
        })
    }

    pub(super) async fn prune(&self, id: &ObjectId) -> Result<Outcome, Error> {
        let slot = self.slots.acquire().await;
        let Some(collection) = self.find(id).await? else {
            return Ok(Outcome::Done);
        };
        let outcome = self
            .api
            .until_no_conflict(|| self.delete_if_ours(id, &collection))
            .await?;
        drop(slot);
        let mut dependencies = self.plan.graph().dependencies(id);
        let is_awaited = dependencies
            .any(|(needed, _)| self.plan.graph().action(needed) == Some(&Action::Prune));
        if outcome != Outcome::Done || !is_awaited || self.api.is_dry() {
            return Ok(outcome);
        }
        let gone = self
            .api
            .watch(&collection, &id.name, |object| {
                object.is_none().then_some(Outcome::Done)
            })
            .await?;
        Ok(gone.unwrap_or(Outcome::TimedOut))
    }

    async fn delete_if_ours(
        &self,
        id: &ObjectId,
        collection: &Collection,
    ) -> Result<Outcome, Error> {
        let Some(object) = self.api.get(collection, &id.name).await? else {
            return Ok(Outcome::Done);
        };
        let reason = match () {
            () if !self.is_recorded(id, &object) => {
                "it is not the object that was applied: its UID is another"
            }
            () if is_annotated_to_keep(&object["metadata"]["annotations"]) => {
                "it is annotated to be kept"
            }
            () if id.is_crd() && self.has_custom_resources(&object).await? => IN_USE,
            () => {
                return self
                    .api
                    .delete(collection, &object)
                    .await
                    .map(|()| Outcome::Done);
            }
        };
        Ok(Outcome::Declined(reason.to_owned()))
    }

    async fn has_custom_resources(&self, crd: &Value) -> Result<bool, Error> {
        let spec = &crd["spec"];
        // The stored version needs no conversion webhook. Without a served one, nobody can tell that it is empty.
        let served = spec["versions"]
            .items()
            .iter()
            .filter(|version| version["served"] == true);
        let Some(version) = served.max_by_key(|version| version["storage"] == true) else {
            return Ok(true);
        };
        let api_version = format!("{}/{}", spec["group"].text(), version["name"].text());
        let collection = Collection::new(&api_version, None, spec["names"]["plural"].text());
        self.api.has_objects(&collection).await
    }

    /// The garbage collector takes what only a departing CSV owns. So each object that stays gets the CSV that
    /// succeeds it or another holder's, and loses a CSV that is being removed.
    pub(super) async fn rehome(&self, run: &Run<'_>) -> Result<(), Error> {
        let stays = |(id, verdict): &(&ObjectId, &Verdict)| {
            !id.is_csv()
                && id.namespace.is_some()
                && !matches!(verdict, Verdict::Pruned | Verdict::Applied)
        };
        let staying: Vec<_> = run.verdicts().filter(stays).map(|(id, _)| id).collect();
        for id in staying {
            let users: Vec<_> = self
                .installed
                .iter()
                .filter(|(_, each)| each.objects.contains_key(id))
                .collect();
            let Some(collection) = (if users.is_empty() {
                None
            } else {
                self.find(id).await?
            }) else {
                continue;
            };
            let mut heirs = Vec::new();
            for (holder, installation) in &users {
                heirs.extend(self.surviving_csv(holder, installation).await?);
            }

            self.api
                .until_no_conflict(|| self.reown(id, &collection, &heirs))
                .await?;
        }
        Ok(())
    }

    async fn surviving_csv(
        &self,
        holder: &Holder,
        installation: &InstalledPackage,
    ) -> Result<Option<Value>, Error> {
        if self.touched.contains(holder) {
            return Ok(self
                .plan
                .release(&holder.package)
                .and_then(|release| self.applied(release.csv.object()))
                .map(|csv| csv.live));
        }
        let csv = installation
            .objects
            .keys()
            .find(|id| id.is_csv())
            .filter(|_| holder.namespace == self.plan.namespace());
        let Some(csv) = csv else { return Ok(None) };
        let csvs = self
            .api
            .olm_collection(kinds::CSV, &holder.namespace)
            .await?;
        self.api.get(&csvs, &csv.name).await
    }

    async fn reown(
        &self,
        id: &ObjectId,
        collection: &Collection,
        heirs: &[Value],
    ) -> Result<(), Error> {
        let Some(object) = self
            .api
            .get(collection, &id.name)
            .await?
            .filter(|object| self.is_recorded(id, object))
        else {
            return Ok(());
        };
        let before = object["metadata"]["ownerReferences"].items();
        if !before.iter().any(|owner| owner["kind"] == kinds::CSV) {
            return Ok(());
        }
        let is_removed = |owner: &&Value| {
            owner["kind"] == kinds::CSV
                && self
                    .plan
                    .graph()
                    .prune_order()
                    .any(|id| id.is_csv() && owner["name"] == id.name)
        };
        let new = heirs.iter().filter(|csv| {
            before
                .iter()
                .all(|owner| owner["uid"] != csv["metadata"]["uid"])
        });
        let after: Vec<_> = before
            .iter()
            .filter(|owner| !is_removed(owner))
            .cloned()
            .chain(new.map(desired::reference_to))
            .collect();
        if after == before {
            return Ok(());
        }
        let patch = json!({"metadata": {"resourceVersion": object["metadata"]["resourceVersion"], "ownerReferences": after}});
        self.api.merge(collection, &id.name, &patch).await.map(drop)
    }
}
