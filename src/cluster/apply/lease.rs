//! Lets one run at a time change a package.
//!
//! The guarded write that adds a run's claims to an inventory also puts a [`Lease`] there, and so
//! decides which of two racing runs goes first. The other waits, and then plans against what the
//! first has left. A run renews its lease while it works, so the lease of a crashed run is known by
//! standing still. No clocks are compared. Runs that install the same CSV share one lease, which
//! lets a crashed run be repeated at once.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::inventory::{self, Inventory};
use crate::cluster::api::Api;
use crate::cluster::{Error, ErrorKind};
use crate::object::CsvName;
use crate::plan::installed::Ownership;
use crate::plan::{Holder, Plan};

const RENEW_EVERY: Duration = Duration::from_secs(2);
const EXPIRES_AFTER: Duration = Duration::from_secs(10);
/// The attempt whose backoff is the pause between two looks at another run's lease.
const POLLING_ATTEMPT: u32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Lease {
    /// The CSV that the run installs. `None` if it removes the package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    csv: Option<CsvName>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replaces: Option<CsvName>,
    renewals: u64,
}

/// Reads a package's inventory once no other run is at work on it. `csv` is the one to install.
///
/// If the inventory still has a lease, it is shared with this run or has expired.
pub(super) async fn await_turn(
    api: &Api,
    holder: &Holder,
    csv: Option<&CsvName>,
) -> Result<Inventory, Error> {
    let mut last_seen = None;
    let mut unchanged_since = Instant::now();
    loop {
        let inventory = inventory::read(api, holder).await?;
        if api.is_dry() || !is_held_by_another(&inventory, csv) {
            return Ok(inventory);
        }
        if inventory.lease != last_seen {
            last_seen = inventory.lease;
            unchanged_since = Instant::now();
        } else if unchanged_since.elapsed() >= EXPIRES_AFTER {
            return Ok(inventory);
        }
        if !api.sleep_before_retry(POLLING_ATTEMPT, u32::MAX).await {
            return Err(Error::TimedOut(format!(
                "another run is changing the package {holder}; if it has crashed, that shows \
                after {} seconds",
                EXPIRES_AFTER.as_secs()
            )));
        }
    }
}

/// Fails if another run has begun or finished a change since the inventory was read for planning.
pub(super) fn require_as_planned(
    inventory: &Inventory,
    as_planned: &Inventory,
    plan: &Plan,
    holder: &Holder,
) -> Result<(), Error> {
    let csv = csv_of(plan, holder);
    let is_taken = is_held_by_another(inventory, csv) && inventory.lease != as_planned.lease;
    if is_taken || other_csvs(inventory, csv) != other_csvs(as_planned, csv) {
        return Err(overtaken(holder));
    }
    Ok(())
}

/// Fails if another run has taken the package over since this one made its claims.
pub(super) fn require_not_overtaken(
    inventory: &Inventory,
    plan: &Plan,
    holder: &Holder,
) -> Result<(), Error> {
    if is_held_by_another(inventory, csv_of(plan, holder)) {
        return Err(overtaken(holder));
    }
    // The other run may have come and gone.
    if let Some(release) = plan.release(&holder.package) {
        let entry = inventory.objects.get(release.csv.real_id());
        if entry.is_none_or(|entry| entry.ownership == Ownership::Leftover) {
            return Err(overtaken(holder));
        }
    }
    Ok(())
}

/// Takes the lease, or renews it.
pub(super) fn take(inventory: &mut Inventory, plan: &Plan, holder: &Holder) {
    let release = plan.release(&holder.package);
    let earlier = inventory.lease.as_ref();
    inventory.lease = Some(Lease {
        csv: csv_of(plan, holder).cloned(),
        replaces: release.and_then(|release| release.replaces.clone()),
        renewals: earlier.map_or(0, |lease| lease.renewals.wrapping_add(1)),
    });
}

pub(super) async fn renew(api: &Api, plan: &Plan, holder: &Holder) -> Result<(), Error> {
    inventory::update(api, holder, &plan.installed.scopes, |inventory| {
        require_not_overtaken(inventory, plan, holder)?;
        take(inventory, plan, holder);
        Ok(())
    })
    .await?;
    Ok(())
}

/// Renews the leases for as long as it is polled. It ends only if one of them is lost.
pub(super) async fn keep_renewing(api: &Api, plan: &Plan, holders: &BTreeSet<Holder>) -> Error {
    loop {
        sleep(RENEW_EVERY).await;
        for holder in holders {
            // Any other failure may pass, and the run's own requests meet it if it does not.
            if let Err(error) = renew(api, plan, holder).await
                && is_overtaken(&error)
            {
                return error;
            }
        }
    }
}

/// Ends the leases of a run that has failed. One that cannot be ended expires.
pub(super) async fn give_up(api: &Api, plan: &Plan, holders: &BTreeSet<Holder>) {
    for holder in holders {
        let ended = inventory::update(api, holder, &plan.installed.scopes, |inventory| {
            if !is_held_by_another(inventory, csv_of(plan, holder)) {
                inventory.lease = None;
            }
            Ok(())
        });
        if ended.await.is_err() {
            tracing::debug!(%holder, "the lease is left to expire");
        }
    }
}

/// Whether the run that took the package over has planned with this run's CSV, and replaces it.
pub(super) fn is_built_upon(inventory: &Inventory, csv: &CsvName) -> bool {
    let lease = inventory.lease.as_ref();
    if lease.is_some_and(|lease| lease.replaces.as_ref() == Some(csv)) {
        return true;
    }
    inventory.objects.iter().any(|(id, entry)| {
        id.is_csv() && id.name == csv.as_str() && entry.ownership == Ownership::Leftover
    })
}

pub(super) fn is_overtaken(error: &Error) -> bool {
    matches!(error, Error::Refused { .. }) && error.kind() == ErrorKind::Conflict
}

fn overtaken(holder: &Holder) -> Error {
    let message = format!("another run has changed the package {holder} in the meantime");
    let hint = "see which version is installed now, and apply again if this one is still wanted";
    Error::refused(message, hint).with_kind(ErrorKind::Conflict)
}

fn csv_of<'p>(plan: &'p Plan, holder: &Holder) -> Option<&'p CsvName> {
    Some(plan.release(&holder.package)?.name())
}

fn is_held_by_another(inventory: &Inventory, csv: Option<&CsvName>) -> bool {
    let lease = inventory.lease.as_ref();
    lease.is_some_and(|lease| lease.csv.as_ref() != csv)
}

/// What an inventory says of one CSV.
#[derive(PartialEq)]
struct CsvEntry<'i> {
    name: &'i str,
    ownership: Ownership,
    uid: Option<&'i str>,
}

fn other_csvs<'i>(inventory: &'i Inventory, own: Option<&CsvName>) -> Vec<CsvEntry<'i>> {
    let mut entries = Vec::new();
    for (id, entry) in &inventory.objects {
        if id.is_csv() && own.is_none_or(|own| id.name != own.as_str()) {
            entries.push(CsvEntry {
                name: &id.name,
                ownership: entry.ownership,
                uid: entry.uid.as_deref(),
            });
        }
    }
    entries
}
