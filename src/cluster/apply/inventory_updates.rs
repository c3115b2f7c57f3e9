//! Decides what the inventories say before and after a run.
//!
//! An object enters its inventory before the first write, and leaves only after the prune. So a
//! crash at any moment orphans nothing. All identities here are real ones.

use std::collections::HashMap;

use super::driver::Driver;
use super::journal::Declined;
use super::{inventory, real_id};
use crate::cluster::Error;
use crate::cluster::api::Api;
use crate::graph::{Reason, Retention, Run, Verdict};
use crate::object::{Fields, ObjectId};
use crate::plan::installed::{InstalledObject, InstalledObjects, InstalledPackage, Ownership};
use crate::plan::{Holder, Plan, Step};

/// Adds the objects that are about to be written. Returns whether any inventory changed.
pub(super) async fn add_claims(api: &Api, plan: &Plan) -> Result<bool, Error> {
    let mut has_written = false;
    for release in &plan.releases {
        let holder = Holder::new(plan.namespace(), &release.package);
        let claims = claims_of(plan, &holder);
        has_written |= inventory::update(api, &holder, &plan.installed.scopes, |objects| {
            for (id, claim) in &claims {
                objects.entry(id.clone()).or_insert_with(|| claim.clone());
            }
        })
        .await?;
    }
    Ok(has_written)
}

/// What a package will hold or use once the plan has run.
fn claims_of(plan: &Plan, holder: &Holder) -> InstalledObjects {
    let mut claims = match plan.release(&holder.package) {
        Some(release) => InstalledPackage::in_plan(release, plan).objects,
        None => InstalledObjects::new(),
    };
    // An object that was lost to an installed package has no step, and is used all the same.
    for conflict in plan.conflicts() {
        if conflict.losers.contains(holder)
            && let Some(held) = plan.installed.object(&conflict.winner, &conflict.object)
        {
            let id = conflict.object.clone();
            claims.entry(id).or_insert_with(|| yielding_to(held));
        }
    }
    claims
}

/// A package's record of an object that another package holds.
fn yielding_to(held: &InstalledObject) -> InstalledObject {
    let mut yielded = held.clone();
    yielded.ownership = Ownership::Yields;
    yielded.declared = false;
    yielded.needs.retain(|link| link.reason != Reason::Owner);
    yielded
}

/// Brings the inventories in line with what the run has done.
pub(super) async fn record_results(driver: &Driver<'_>, run: &Run<'_>) -> Result<(), Error> {
    if driver.api.is_dry() {
        return Ok(());
    }
    let plan = driver.plan;
    let scopes = &plan.installed.scopes;
    let results = Results::of(driver, run);
    for holder in &driver.changing {
        let claims = claims_of(plan, holder);
        inventory::update(driver.api, holder, scopes, |objects| {
            results.confirm_claims(&claims, objects);
            results.release_old_objects(holder, &claims, objects);
        })
        .await?;
    }
    for (holder, package) in &plan.installed.packages {
        if !driver.changing.contains(holder) && results.has_taken_any(&package.objects) {
            inventory::update(driver.api, holder, scopes, |objects| {
                results.mark_taken(objects);
            })
            .await?;
        }
    }
    Ok(())
}

struct Results<'r> {
    driver: &'r Driver<'r>,
    verdicts: HashMap<&'r ObjectId, &'r Verdict>,
}

/// What becomes of the entry for an object that its package no longer wants.
enum OldEntry {
    /// The run did not get as far as this object.
    Unchanged,
    /// The object stays on the cluster, for a later run to prune.
    Leftover,
    Removed,
}

impl<'r> Results<'r> {
    fn of(driver: &'r Driver<'r>, run: &'r Run<'r>) -> Self {
        let mut verdicts = HashMap::new();
        for (id, verdict) in run.verdicts() {
            verdicts.insert(real_id(driver.plan, id), verdict);
        }
        Self { driver, verdicts }
    }

    fn confirm_claims(&self, claims: &InstalledObjects, objects: &mut InstalledObjects) {
        for (id, claim) in claims {
            if let Some(entry) = self.entry_for_claim(id, claim) {
                objects.insert(id.clone(), entry);
            }
        }
    }

    /// `None` if the step failed or was skipped, so that the cluster has what the inventory says.
    fn entry_for_claim(&self, id: &ObjectId, claim: &InstalledObject) -> Option<InstalledObject> {
        let mut entry = claim.clone();
        match self.driver.journal.applied(id) {
            Some(applied) if applied.left_to.is_none() => {
                entry.uid = Some(applied.live["metadata"]["uid"].text().to_owned());
            }
            Some(_) => entry.ownership = Ownership::Yields,
            None => match self.verdicts.get(id) {
                // Another tool has kept the object, or another package, which leaves no step.
                Some(Verdict::Declined(_)) | None => entry.ownership = Ownership::Yields,
                Some(_) => return None,
            },
        }
        Some(entry)
    }

    /// Deals with the entries for what the package had before this run, and no longer claims.
    fn release_old_objects(
        &self,
        holder: &Holder,
        claims: &InstalledObjects,
        objects: &mut InstalledObjects,
    ) {
        for (id, old) in self.driver.plan.installed.objects_of(holder) {
            let Some(entry) = objects.get_mut(id) else {
                continue;
            };
            // With another UID, a concurrent run has created the object anew.
            if claims.contains_key(id) || entry.uid != old.uid {
                continue;
            }
            match self.old_entry(holder, id) {
                OldEntry::Unchanged => {}
                OldEntry::Leftover => entry.ownership = Ownership::Leftover,
                OldEntry::Removed => {
                    objects.remove(id);
                }
            }
        }
    }

    fn old_entry(&self, holder: &Holder, id: &ObjectId) -> OldEntry {
        // Another package of the plan has the object now.
        if self.step_at(id).is_some() {
            return OldEntry::Removed;
        }
        if self.driver.journal.declined(id) == Some(Declined::HasCustomResources) {
            return OldEntry::Leftover;
        }
        match self.verdicts.get(id) {
            Some(Verdict::Retained(Retention::UserData | Retention::PruningOff)) => {
                OldEntry::Leftover
            }
            // The old CSV is the package's current one for as long as there is no new one.
            Some(Verdict::Retained(Retention::Replaced))
                if self.driver.applied_csv(&holder.package).is_none() =>
            {
                OldEntry::Unchanged
            }
            Some(Verdict::Pruned | Verdict::Retained(_) | Verdict::Declined(_)) => {
                OldEntry::Removed
            }
            _ => OldEntry::Unchanged,
        }
    }

    fn has_taken_any(&self, objects: &InstalledObjects) -> bool {
        objects.iter().any(|(id, held)| self.has_taken(id, held))
    }

    /// Tells another package's inventory of the objects that now have this plan's content.
    fn mark_taken(&self, objects: &mut InstalledObjects) {
        for (id, held) in objects {
            if self.has_taken(id, held) {
                held.ownership = Ownership::Yields;
            }
        }
    }

    /// Whether this run has replaced the content that another package gave the object.
    fn has_taken(&self, id: &ObjectId, held: &InstalledObject) -> bool {
        let Some(step) = self.step_at(id) else {
            return false;
        };
        // What two packages generate under one name differs only in its owner.
        let is_shared = step.content == held.content || (held.generated && step.is_generated());
        held.ownership == Ownership::Holds
            && !is_shared
            && self.driver.journal.applied(id).is_some()
    }

    /// The step that writes this object, and not one that merely states its identity.
    fn step_at(&self, id: &ObjectId) -> Option<&'r Step> {
        let step = self.driver.plan.step(id);
        step.filter(|step| step.real_id() == id)
    }
}
