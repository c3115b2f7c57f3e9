//! Deletes one object that the plan prunes, unless the live object gives a reason to keep it.

use serde_json::Value;

use super::driver::{Driver, Record};
use super::inventory;
use super::journal::Declined;
use crate::cluster::api::Collection;
use crate::cluster::{Error, live};
use crate::graph::{Action, Outcome, Reason};
use crate::object::{Fields, ObjectId};
use crate::plan::Holder;
use crate::plan::installed::{Ownership, is_annotated_to_keep};

enum Deletion {
    /// The server has accepted it. Finalizers may hold the object back.
    Begun(Collection),
    AlreadyGone,
    Declined(Declined),
}

impl Driver<'_> {
    pub(super) async fn prune(&self, id: &ObjectId) -> Result<Outcome, Error> {
        let permit = self.slots.acquire().await;
        let deletion = self
            .api
            .until_no_conflict(|| self.delete_unless_kept(id))
            .await?;
        drop(permit);
        let collection = match deletion {
            Deletion::Begun(collection) => collection,
            Deletion::AlreadyGone => return Ok(Outcome::Done),
            Deletion::Declined(declined) => return Ok(self.journal.record_declined(id, declined)),
        };
        if self.api.is_dry() {
            return Ok(Outcome::Done);
        }
        let mut outcome = Outcome::Done;
        if self.must_be_awaited(id) {
            outcome = self.await_gone(id, &collection).await?;
        }
        let _permit = self.slots.acquire().await;
        if let Some(found) = self.find(id).await?
            && self.is_ours(id, &found.live)
        {
            self.journal.record_lingering(id);
        }
        Ok(outcome)
    }

    /// A CSV or a CRD on its way out would stop the next install. Any other object must be gone
    /// only before an object that it needs is deleted in turn.
    fn must_be_awaited(&self, id: &ObjectId) -> bool {
        let graph = self.plan.graph();
        let needs_a_pruned_object = graph
            .dependencies(id)
            .any(|(needed, _)| graph.action(needed) == Some(&Action::Prune));
        id.is_csv() || id.is_crd() || needs_a_pruned_object
    }

    async fn delete_unless_kept(&self, id: &ObjectId) -> Result<Deletion, Error> {
        let Some(found) = self.find(id).await? else {
            return Ok(Deletion::AlreadyGone);
        };
        if let Some(declined) = self.reason_to_keep(id, &found.live).await? {
            return Ok(Deletion::Declined(declined));
        }
        self.api.delete(&found.collection, &found.live).await?;
        if self.api.is_dry() {
            let uid = found.live["metadata"]["uid"].text();
            self.journal.record_dry_deletion(uid);
        }
        Ok(Deletion::Begun(found.collection))
    }

    async fn reason_to_keep(&self, id: &ObjectId, live: &Value) -> Result<Option<Declined>, Error> {
        if let Some(alias) = self.wanted_alias(id, live).await? {
            return Ok(Some(Declined::WantedAs(alias)));
        }
        if !self.is_ours(id, live) {
            if self.was_ever_written(id) {
                return Ok(Some(Declined::Recreated));
            }
            return Ok(Some(Declined::NeverApplied));
        }
        if is_annotated_to_keep(&live["metadata"]["annotations"]) {
            return Ok(Some(Declined::AnnotatedToKeep));
        }
        if id.is_crd() && self.has_custom_resources(id, live).await? {
            return Ok(Some(Declined::HasCustomResources));
        }
        // This comes last, to leave another run the least time to claim the object unseen.
        let holder = self.other_holder_now(id, live).await?;
        Ok(holder.map(Declined::HandedOver))
    }

    /// A package outside this run that wants the object or has left it over.
    ///
    /// The inventories are read after the object. A run that claims it later, and writes it, makes
    /// the deletion a conflict, and so is seen in the next attempt.
    async fn other_holder_now(&self, id: &ObjectId, live: &Value) -> Result<Option<Holder>, Error> {
        let latest = inventory::read_again(self.api, self.plan).await?;
        for (holder, package) in &latest.packages {
            let Some(object) = package.objects.get(id) else {
                continue;
            };
            let is_wanted = object.ownership != Ownership::Leftover;
            let is_left_over = !id.is_csv() && Record { holder, object }.is_of(live);
            if !self.changing.contains(holder) && (is_wanted || is_left_over) {
                return Ok(Some(holder.clone()));
            }
        }
        Ok(None)
    }

    /// Another identity under which the plan or another package wants this very object. A server
    /// can serve one object in two groups, and only its UID shows that.
    async fn wanted_alias(&self, id: &ObjectId, live: &Value) -> Result<Option<ObjectId>, Error> {
        let uid = live["metadata"]["uid"].text();
        for step in self.plan.steps() {
            let alias = step.real_id();
            if alias.name != id.name {
                continue;
            }
            let wanted = match self.journal.applied(alias) {
                Some(applied) => Some(applied.live),
                // Its step has failed or was skipped, and the object is wanted all the same.
                None if alias.kind == id.kind => self.find(alias).await?.map(|found| found.live),
                None => None,
            };
            if wanted.is_some_and(|wanted| wanted["metadata"]["uid"] == uid) {
                return Ok(Some(alias.clone()));
            }
        }
        for (holder, package) in &self.plan.installed.packages {
            if self.changing.contains(holder) {
                continue;
            }
            for (alias, object) in &package.objects {
                if object.ownership != Ownership::Leftover && object.uid.as_deref() == Some(uid) {
                    return Ok(Some(alias.clone()));
                }
            }
        }
        Ok(None)
    }

    async fn has_custom_resources(&self, id: &ObjectId, crd: &Value) -> Result<bool, Error> {
        // A CRD whose names were never accepted has never been served.
        if live::condition(crd, "Established")["status"] == "False" {
            return Ok(false);
        }
        let spec = &crd["spec"];
        // Without a served version, nobody can tell that there are none.
        let Some(version) = version_to_list(spec) else {
            return Ok(true);
        };
        let api_version = format!("{}/{version}", spec["group"].text());
        let collection = Collection::new(&api_version, None, spec["names"]["plural"].text());
        let mut dependents = self.plan.graph().dependents(id);
        let prunes_resources = dependents.any(|(_, reason)| reason == Reason::Definition);
        if !self.api.is_dry() || !prunes_resources {
            return self.api.has_objects(&collection).await;
        }
        // A dry run still finds the resources that a real run has deleted by now.
        for resource in self.api.list(&collection, "").await? {
            if !self
                .journal
                .would_be_deleted(resource["metadata"]["uid"].text())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A served version of a CRD, and the stored one if possible, which needs no conversion webhook.
fn version_to_list(crd_spec: &Value) -> Option<&str> {
    let versions = crd_spec["versions"].items().iter();
    let served = versions.filter(|version| version["served"] == true);
    let best = served.max_by_key(|version| version["storage"] == true)?;
    Some(best["name"].text())
}
