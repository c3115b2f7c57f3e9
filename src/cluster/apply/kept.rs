//! Takes the objects that are kept away from their package's CSVs.
//!
//! The garbage collector deletes a namespaced object with its last owner, and OLM deletes a
//! cluster-scoped role with the CSV that its labels name. OLM may retire the old CSV as soon as the
//! new one exists, so this comes before any step. An object without such ties needs no later run to
//! look after it.

use serde_json::{Map, Value, json};

use super::driver::Driver;
use super::owners::{is_to_a_csv, reference_to, references_of};
use super::real_id;
use crate::cluster::Error;
use crate::graph::Action;
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::installed::{Ownership, is_annotated_to_keep};
use crate::plan::{Holder, rbac};

impl Driver<'_> {
    pub(super) async fn detach_kept_objects(&self) -> Result<(), Error> {
        let gives_up_a_csv = self.gives_up_a_csv();
        for (id, action) in self.plan.graph().objects() {
            let id = real_id(self.plan, id);
            let is_at_risk = match action {
                Action::Retain(_) => true,
                // Its step gives it the new CSV, but the run may not get that far.
                Action::Apply => gives_up_a_csv && id.namespace.is_some(),
                // What another package has left over is not deleted when its turn comes.
                Action::Prune => self.is_recorded_by_others(id),
                Action::Leave => false,
            };
            if is_at_risk {
                self.detach(id, action).await?;
            }
        }
        Ok(())
    }

    fn is_recorded_by_others(&self, id: &ObjectId) -> bool {
        let records = self.records_of(id);
        records
            .iter()
            .any(|record| !self.changing.contains(record.holder))
    }

    /// Whether this run deletes a CSV, or replaces one that has been current so far.
    fn gives_up_a_csv(&self) -> bool {
        self.plan
            .graph()
            .objects()
            .any(|(id, action)| match action {
                Action::Prune => id.is_csv(),
                Action::Retain(_) if id.is_csv() => self.is_held_by_a_changing_package(id),
                _ => false,
            })
    }

    fn is_held_by_a_changing_package(&self, id: &ObjectId) -> bool {
        self.records_of(id).iter().any(|record| {
            self.changing.contains(record.holder) && record.object.ownership == Ownership::Holds
        })
    }

    pub(super) async fn detach(&self, id: &ObjectId, action: &Action) -> Result<(), Error> {
        if !self.may_be_tied_to_a_csv(id) {
            return Ok(());
        }
        self.api
            .until_no_conflict(|| self.detach_once(id, action))
            .await
    }

    async fn detach_once(&self, id: &ObjectId, action: &Action) -> Result<(), Error> {
        let Some(found) = self.find(id).await? else {
            return Ok(());
        };
        let metadata = &found.live["metadata"];
        let is_kept = *action != Action::Apply || is_annotated_to_keep(&metadata["annotations"]);
        if !is_kept || !self.is_ours(id, &found.live) {
            return Ok(());
        }
        let mut changes = Map::new();
        if let Some(references) = self.references_after(id, &found.live).await? {
            changes.insert("ownerReferences".to_owned(), references.into());
        }
        if let Some(labels) = self.owner_labels_after(id, &metadata["labels"]) {
            changes.insert("labels".to_owned(), labels);
        }
        if changes.is_empty() {
            return Ok(());
        }
        let mut patch = json!({"metadata": changes});
        patch["metadata"]["resourceVersion"] = metadata["resourceVersion"].clone();
        self.api.merge(&found.collection, &id.name, &patch).await?;
        Ok(())
    }

    /// The packages outside this run that use the object.
    fn other_users(&self, id: &ObjectId) -> Vec<&Holder> {
        let mut users = Vec::new();
        for record in self.records_of(id) {
            let is_used = record.object.ownership != Ownership::Leftover;
            if is_used && !self.changing.contains(record.holder) {
                users.push(record.holder);
            }
        }
        users
    }

    /// The owner references, with no CSV but those of the other users. `None` if they are so now.
    async fn references_after(
        &self,
        id: &ObjectId,
        live: &Value,
    ) -> Result<Option<Vec<Value>>, Error> {
        let before = references_of(live);
        if !before.iter().any(is_to_a_csv) {
            return Ok(None);
        }
        let mut after = without_csvs(before);
        // The plan does not know the CSV of a package that has claimed the object since.
        if self.journal.is_handed_over(id) {
            after = before.to_vec();
            after.retain(|owner| !is_to_a_csv(owner) || !self.is_our_csv(owner["name"].text()));
        }
        for holder in self.other_users(id) {
            let csv = self.csv_after_this_run(holder).await?;
            after.extend(csv.as_ref().map(reference_to));
        }
        if after == before {
            return Ok(None);
        }
        Ok(Some(after))
    }

    /// A merge patch for owner labels that name a CSV of this run's packages, if they do.
    fn owner_labels_after(&self, id: &ObjectId, labels: &Value) -> Option<Value> {
        let namespace = self.plan.namespace();
        let owner = labels["olm.owner"].text();
        let is_ours = labels["olm.owner.namespace"] == namespace && self.is_our_csv(owner);
        if id.namespace.is_some() || !is_ours {
            return None;
        }
        for holder in self.other_users(id) {
            if let Some(csv) = self.held_csvs(holder).first() {
                return Some(rbac::owner_labels(&csv.name, &holder.namespace));
            }
        }
        Some(json!({"olm.owner": null, "olm.owner.kind": null, "olm.owner.namespace": null}))
    }

    fn is_our_csv(&self, name: &str) -> bool {
        let id = ObjectId::new(kinds::OLM, kinds::CSV, Some(self.plan.namespace()), name);
        let records = self.records_of(&id);
        records
            .iter()
            .any(|record| self.changing.contains(record.holder))
    }
}

/// Also drops the CSVs that are gone, because an object with only such owners is collected.
fn without_csvs(references: &[Value]) -> Vec<Value> {
    let others = references.iter().filter(|owner| !is_to_a_csv(owner));
    others.cloned().collect()
}
