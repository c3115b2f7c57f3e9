//! What each package holds, kept in one ConfigMap beside it. docs/cluster.md describes the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Installed;
use crate::cluster::api::{Api, Collection};
use crate::cluster::{Error, ErrorKind};
use crate::object::{Digest, Fields, NameRule, ObjectId, PackageName};
use crate::plan::Holder;
use crate::plan::installed::{InstalledObject, InstalledPackage};
use crate::yaml::json;

const LABEL: &str = "installplan.inventory";
const KEY: &str = "inventory.json";
const VERSION: u64 = 1;

pub(super) type Objects = BTreeMap<ObjectId, InstalledObject>;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    package: PackageName,
    objects: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    object: ObjectId,
    #[serde(flatten)]
    holding: InstalledObject,
}

fn name(package: &PackageName) -> String {
    let readable = format!("installplan-inventory-{package}");
    if NameRule::Subdomain.allows(&readable) {
        readable
    } else {
        format!(
            "installplan-inventory-{}",
            Digest::of(package.as_str()).short()
        )
    }
}

fn decode(config_map: &Value) -> Result<(Holder, Objects), Error> {
    let (metadata, stored) = (
        &config_map["metadata"],
        json::read_object(config_map["data"][KEY].text()).unwrap_or_default(),
    );
    let what = format!(
        "the inventory {}/{}",
        metadata["namespace"].text(),
        metadata["name"].text()
    );
    if stored["version"]
        .as_u64()
        .is_some_and(|version| version > VERSION)
    {
        let message = format!(
            "{what} has format version {}, and this release reads up to {VERSION}",
            stored["version"]
        );
        return Err(
            Error::refused(message, "use the newer installplan that wrote it")
                .with_kind(ErrorKind::InventoryUnreadable),
        );
    }
    let hint = "restore that ConfigMap, or delete it and apply its package again; older objects are then not pruned";
    let stored = Stored::deserialize(stored).map_err(|error| {
        Error::refused(format!("{what} cannot be read: {error}"), hint)
            .with_kind(ErrorKind::InventoryUnreadable)
            .with_source(error)
    })?;
    let objects = stored
        .objects
        .into_iter()
        .map(|entry| (entry.object, entry.holding))
        .collect();
    Ok((
        Holder::new(metadata["namespace"].text(), &stored.package),
        objects,
    ))
}

fn encode(package: &PackageName, objects: Objects) -> String {
    let objects = objects
        .into_iter()
        .map(|(object, holding)| Entry { object, holding })
        .collect();
    json::to_string(&json!(Stored {
        version: VERSION,
        package: package.clone(),
        objects
    }))
}

/// Every namespace counts, because cluster-scoped objects can be held from anywhere.
pub(super) async fn read_all(
    api: &Api,
    namespace: &str,
    warnings: &mut Vec<String>,
) -> Result<Installed, Error> {
    let listed = match api.list(&Collection::config_maps(None), LABEL).await {
        Err(Error::Forbidden(_)) => {
            warnings.push(
                "ConfigMaps cannot be listed in all namespaces, so packages elsewhere are not seen"
                    .to_owned(),
            );
            api.list(&Collection::config_maps(Some(namespace)), LABEL)
                .await?
        }
        listed => listed?,
    };
    let mut installed = Installed::new();
    for config_map in &listed {
        match decode(config_map) {
            Ok((holder, objects)) => {
                _ = installed.insert(
                    holder,
                    InstalledPackage {
                        objects,
                        ..InstalledPackage::default()
                    },
                )
            }
            // Whoever can write a ConfigMap in one namespace must not be able to stop installs in all others.
            Err(error) if config_map["metadata"]["namespace"] != namespace => {
                warnings.push(format!("{error}; it is ignored"))
            }
            Err(error) => return Err(error),
        }
    }
    Ok(installed)
}

/// Applies `change` to the current inventory and writes it back, guarded by its resource version.
/// Concurrent changes therefore merge. Returns whether anything was written.
pub(super) async fn update(
    api: &Api,
    holder: &Holder,
    change: impl Fn(&mut Objects),
) -> Result<bool, Error> {
    let (collection, name, change) = (
        &Collection::config_maps(Some(&holder.namespace)),
        &name(&holder.package),
        &change,
    );
    let attempt = || async move {
        let live = api.get(collection, name).await?;
        let before = live
            .as_ref()
            .map(decode)
            .transpose()?
            .map(|(_, objects)| objects)
            .unwrap_or_default();
        let mut objects = before.clone();
        change(&mut objects);
        let exists = live.is_some();
        let mut config_map = match live {
            _ if objects == before => return Ok(false),
            Some(live) if objects.is_empty() => {
                return api.delete(collection, &live).await.map(|()| true);
            }
            Some(live) => live,
            None => json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}),
        };
        config_map.set(&["metadata", "labels", LABEL], "true");
        config_map.set(&["data", KEY], encode(&holder.package, objects));
        if exists {
            api.replace(collection, name, &config_map).await?;
        } else {
            api.create(collection, &config_map).await?;
        }
        Ok(true)
    };
    api.until_no_conflict(attempt).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_inventory_of_version_1_opens_whole() {
        let stored = include_str!("../../../tests/data/stored/inventory-v1.json").trim_end();
        let (holder, objects) =
            decode(&json!({"metadata": {"namespace": "operators"}, "data": {KEY: stored}}))
                .unwrap();
        assert_eq!(holder.to_string(), "operators/vault");
        assert_eq!(encode(&holder.package, objects), stored);
    }
}
