//! Keeps the inventories true: wider before the first write, and narrower only after the prune.

use std::collections::HashMap;

use super::Installed;
use super::{Driver, inventory};
use crate::cluster::Error;
use crate::cluster::api::Api;
use crate::graph::{Reason, Retention, Run, Verdict};
use crate::object::{Fields, ObjectId};
use crate::plan::installed::{InstalledObject, InstalledPackage, Ownership};
use crate::plan::{Holder, Plan};

/// What a package will hold or use once the plan has run.
fn claims(plan: &Plan, holder: &Holder, installed: &Installed) -> inventory::Objects {
    let release = plan.release(&holder.package);
    let mut objects = release
        .map(|release| InstalledPackage::in_plan(release, plan).objects)
        .unwrap_or_default();
    for conflict in plan
        .conflicts()
        .iter()
        .filter(|conflict| conflict.losers.contains(holder))
    {
        if let Some(held) = installed
            .get(&conflict.winner)
            .and_then(|winner| winner.objects.get(&conflict.object))
        {
            let needs = held
                .needs
                .iter()
                .filter(|link| link.reason != Reason::Owner)
                .cloned()
                .collect();
            let yielded = InstalledObject {
                ownership: Ownership::Yields,
                declared: false,
                needs,
                ..held.clone()
            };
            objects.entry(conflict.object.clone()).or_insert(yielded);
        }
    }
    objects
}

/// Adds what is about to be created, so that a crash orphans nothing. Returns whether anything was added.
pub(super) async fn widen(api: &Api, plan: &Plan, installed: &Installed) -> Result<bool, Error> {
    let mut widened = false;
    for release in &plan.releases {
        let holder = Holder::new(plan.namespace(), &release.package);
        let claims = claims(plan, &holder, installed);
        let add = |objects: &mut inventory::Objects| {
            claims.iter().for_each(|(id, holding)| {
                _ = objects.entry(id.clone()).or_insert_with(|| holding.clone())
            });
        };
        widened |= inventory::update(api, &holder, add).await?;
    }
    Ok(widened)
}

pub(super) async fn narrow(driver: &Driver<'_>, run: &Run<'_>) -> Result<(), Error> {
    if driver.api.is_dry() {
        return Ok(());
    }
    let verdicts: HashMap<_, _> = run.verdicts().collect();
    for holder in &driver.touched {
        let claims = claims(driver.plan, holder, driver.installed);
        let has_new_csv = driver
            .plan
            .release(&holder.package)
            .is_some_and(|release| driver.applied(release.csv.object()).is_some());
        let change = |objects: &mut inventory::Objects| {
            for (id, claim) in &claims {
                let now = match (driver.applied(id), verdicts.get(id)) {
                    (Some(applied), _) if applied.left_to.is_none() => InstalledObject {
                        uid: Some(applied.live["metadata"]["uid"].text().to_owned()),
                        ..claim.clone()
                    },
                    (Some(_), _) | (None, Some(Verdict::Declined(_)) | None) => InstalledObject {
                        ownership: Ownership::Yields,
                        ..claim.clone()
                    },
                    // It failed or was skipped, so the cluster has what the inventory says.
                    (None, Some(_)) => continue,
                };
                objects.insert(id.clone(), now);
            }
            let before = driver
                .installed
                .get(holder)
                .into_iter()
                .flat_map(|installation| &installation.objects);
            for (id, old) in before.filter(|(id, _)| !claims.contains_key(id)) {
                // A concurrent run may have created the object anew.
                let Some(entry) = objects.get_mut(id).filter(|entry| entry.uid == old.uid) else {
                    continue;
                };
                match verdicts.get(id) {
                    _ if driver.steps.contains_key(id) => _ = objects.remove(id),
                    Some(Verdict::Retained(Retention::UserData | Retention::PruningOff)) => {
                        entry.ownership = Ownership::Leftover
                    }
                    Some(Verdict::Declined(reason)) if reason == super::prune::IN_USE => {
                        entry.ownership = Ownership::Leftover
                    }
                    Some(Verdict::Retained(Retention::Replaced)) if !has_new_csv => {}
                    Some(Verdict::Pruned | Verdict::Retained(_) | Verdict::Declined(_)) => {
                        _ = objects.remove(id)
                    }
                    _ => {}
                }
            }
        };
        inventory::update(driver.api, holder, change).await?;
    }
    mark_taken(driver).await
}

/// Tells other packages' inventories of the objects that now have this plan's content.
async fn mark_taken(driver: &Driver<'_>) -> Result<(), Error> {
    let is_taken = |id: &ObjectId, holding: &InstalledObject| {
        let differs = |step: &&crate::Step| {
            step.content != holding.content && !(holding.generated && step.is_generated())
        };
        holding.ownership == Ownership::Holds
            && driver.steps.get(id).is_some_and(differs)
            && driver.applied(id).is_some()
    };
    for (holder, installation) in driver
        .installed
        .iter()
        .filter(|(holder, _)| !driver.touched.contains(holder))
    {
        if installation
            .objects
            .iter()
            .any(|(id, holding)| is_taken(id, holding))
        {
            let change = |objects: &mut inventory::Objects| {
                objects
                    .iter_mut()
                    .filter(|(id, holding)| is_taken(id, holding))
                    .for_each(|(_, holding)| holding.ownership = Ownership::Yields);
            };
            inventory::update(driver.api, holder, change).await?;
        }
    }
    Ok(())
}
