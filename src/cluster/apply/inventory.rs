//! Reads and writes inventories: what a package holds, kept in one ConfigMap beside it.
//!
//! docs/cluster.md describes the format. Objects are written under their real identities. An older
//! inventory has them as they were stated, and is filed anew by planning and by [`update`].

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lease::Lease;
use crate::cluster::api::{Api, Collection};
use crate::cluster::{Error, ErrorKind};
use crate::object::{Digest, Fields, NameRule, ObjectId, PackageName, Scopes};
use crate::plan::installed::{InstalledObject, InstalledObjects, by_real_id};
use crate::plan::{Holder, InstalledState, Plan};
use crate::yaml::json;

const LABEL: &str = "installplan.inventory";
const KEY: &str = "inventory.json";
const VERSION: u64 = 1;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Inventory {
    pub objects: InstalledObjects,
    /// Present while a run changes the package, and after one has crashed.
    pub lease: Option<Lease>,
}

struct Decoded {
    holder: Holder,
    inventory: Inventory,
}

/// The JSON under [`KEY`].
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    package: PackageName,
    objects: Vec<StoredObject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lease: Option<Lease>,
}

#[derive(Serialize, Deserialize)]
struct StoredObject {
    #[serde(rename = "object")]
    id: ObjectId,
    #[serde(flatten)]
    installed: InstalledObject,
}

/// Adds the cluster's inventories to `installed`, and returns warnings about those that it cannot.
///
/// Every namespace counts, because cluster-scoped objects can be held from anywhere.
pub(super) async fn read_into(
    api: &Api,
    namespace: &str,
    installed: &mut InstalledState,
) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    let config_maps = match api.list(&Collection::config_maps(None), LABEL).await {
        Err(Error::Forbidden(_)) => {
            warnings.push(
                "ConfigMaps cannot be listed in all namespaces, so packages elsewhere are not seen"
                    .to_owned(),
            );
            let in_namespace = Collection::config_maps(Some(namespace));
            api.list(&in_namespace, LABEL).await?
        }
        listed => listed?,
    };
    for config_map in &config_maps {
        match decode(config_map) {
            Ok(Decoded { holder, inventory }) => installed.add_inventory(holder, inventory.objects),
            // Whoever can write a ConfigMap in one namespace must not stop installs in all others.
            Err(error) if config_map["metadata"]["namespace"] != namespace => {
                warnings.push(format!("{error}; it is ignored"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(warnings)
}

/// The inventories as they are now, under the identities that the plan has for their objects.
pub(super) async fn read_again(api: &Api, plan: &Plan) -> Result<InstalledState, Error> {
    let mut latest = InstalledState::default();
    // The first reading has already given the warnings.
    read_into(api, plan.namespace(), &mut latest).await?;
    Ok(latest.with_scopes(plan.installed.scopes.clone()))
}

/// One package's inventory, which is empty if there is none.
pub(super) async fn read(api: &Api, holder: &Holder) -> Result<Inventory, Error> {
    let collection = Collection::config_maps(Some(&holder.namespace));
    let name = config_map_name(&holder.package);
    match api.get(&collection, &name).await? {
        Some(config_map) => Ok(decode(&config_map)?.inventory),
        None => Ok(Inventory::default()),
    }
}

/// Changes a package's inventory, and returns whether anything was written.
///
/// `change` sees the objects under their real identities. It is called again with the newer
/// inventory if another run writes it meanwhile, so concurrent changes merge. If it fails,
/// nothing is written.
pub(super) async fn update(
    api: &Api,
    holder: &Holder,
    scopes: &Scopes,
    change: impl Fn(&mut Inventory) -> Result<(), Error>,
) -> Result<bool, Error> {
    api.until_no_conflict(|| update_once(api, holder, scopes, &change))
        .await
}

async fn update_once(
    api: &Api,
    holder: &Holder,
    scopes: &Scopes,
    change: &impl Fn(&mut Inventory) -> Result<(), Error>,
) -> Result<bool, Error> {
    let collection = Collection::config_maps(Some(&holder.namespace));
    let name = config_map_name(&holder.package);
    let live = api.get(&collection, &name).await?;
    let stored = match &live {
        Some(config_map) => decode(config_map)?.inventory,
        None => Inventory::default(),
    };
    let mut inventory = stored.clone();
    inventory.objects = by_real_id(inventory.objects, scopes, &holder.namespace);
    change(&mut inventory)?;
    if inventory == stored {
        return Ok(false);
    }
    match live {
        Some(config_map) if inventory.objects.is_empty() => {
            api.delete(&collection, &config_map).await?;
        }
        None if inventory.objects.is_empty() => return Ok(false),
        Some(mut config_map) => {
            store_in(&mut config_map, &holder.package, inventory);
            api.replace(&collection, &name, &config_map).await?;
        }
        None => {
            let mut config_map =
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
            store_in(&mut config_map, &holder.package, inventory);
            api.create(&collection, &config_map).await?;
        }
    }
    Ok(true)
}

fn config_map_name(package: &PackageName) -> String {
    let readable = format!("installplan-inventory-{package}");
    if NameRule::Subdomain.allows(&readable) {
        return readable;
    }
    let digest = Digest::of(package.as_str()).short();
    format!("installplan-inventory-{digest}")
}

fn store_in(config_map: &mut Value, package: &PackageName, inventory: Inventory) {
    config_map.set(&["metadata", "labels", LABEL], "true");
    config_map.set(&["data", KEY], encode(package, inventory));
}

fn encode(package: &PackageName, inventory: Inventory) -> String {
    let mut stored = Stored {
        version: VERSION,
        package: package.clone(),
        objects: Vec::new(),
        lease: inventory.lease,
    };
    for (id, installed) in inventory.objects {
        stored.objects.push(StoredObject { id, installed });
    }
    json::to_string(&json!(stored))
}

fn decode(config_map: &Value) -> Result<Decoded, Error> {
    let namespace = config_map["metadata"]["namespace"].text();
    let name = config_map["metadata"]["name"].text();
    let document = json::read_object(config_map["data"][KEY].text()).unwrap_or_default();
    if let Some(version) = document["version"].as_u64()
        && version > VERSION
    {
        let message = format!(
            "the inventory {namespace}/{name} has format version {version}, and this release \
            reads up to {VERSION}"
        );
        let hint = "use the newer installplan that wrote it";
        return Err(unreadable(message, hint));
    }
    let stored = Stored::deserialize(document).map_err(|error| {
        let message = format!("the inventory {namespace}/{name} cannot be read: {error}");
        let hint = "restore that ConfigMap, or delete it and apply its package again; older \
            objects are then not pruned";
        unreadable(message, hint).with_source(error)
    })?;
    let mut objects = InstalledObjects::new();
    for object in stored.objects {
        objects.insert(object.id, object.installed);
    }
    let lease = stored.lease;
    Ok(Decoded {
        holder: Holder::new(namespace, &stored.package),
        inventory: Inventory { objects, lease },
    })
}

fn unreadable(message: String, hint: &str) -> Error {
    Error::refused(message, hint).with_kind(ErrorKind::InventoryUnreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_opens_whole(stored: &str) -> Inventory {
        let stored = stored.trim_end();
        let config_map = json!({"metadata": {"namespace": "operators"}, "data": {KEY: stored}});
        let Decoded { holder, inventory } = decode(&config_map).unwrap();
        assert_eq!(holder.to_string(), "operators/vault");
        assert_eq!(encode(&holder.package, inventory.clone()), stored);
        inventory
    }

    #[test]
    fn a_stored_inventory_of_version_1_opens_whole() {
        assert_opens_whole(include_str!("../../../tests/data/stored/inventory-v1.json"));
    }

    #[test]
    fn a_stored_inventory_with_a_lease_opens_whole() {
        let stored = include_str!("../../../tests/data/stored/inventory-v1-leased.json");
        assert!(assert_opens_whole(stored).lease.is_some());
    }
}
