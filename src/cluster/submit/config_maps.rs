//! Stores the bundles that steps refer to.
//!
//! A bundle's ConfigMap is named after its content, so the plans of several owners and namespaces
//! can share it. Owners must not make it vanish under a plan that still needs it.

use serde_json::Value;

use super::{SubmitOptions, Submitter};
use crate::bundle::config_map::{self, View};
use crate::cluster::api::Collection;
use crate::cluster::{Error, ErrorKind};
use crate::finding::Place;
use crate::object::Fields;

impl Submitter<'_> {
    /// Creates a bundle's ConfigMap, or makes sure that the one of its name holds that bundle.
    pub(super) async fn ensure_config_map(
        &self,
        desired: &Value,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let collection = collection_of(desired);
        let Some(live) = self.api.get(&collection, name_of(desired)).await? else {
            let mut object = desired.clone();
            // What was approved must be what runs.
            object["immutable"] = true.into();
            let options = self.options_for_config_map(desired).await?;
            options.add_to(&mut object, warnings);
            self.api.create(&collection, &object).await?;
            return Ok(());
        };
        if !holds_the_bundle(&live, desired) {
            return Err(config_map_differs(desired));
        }
        self.share_config_map(live, warnings).await
    }

    /// Adds the caller's labels and owners to the ConfigMap of a plan that was submitted before.
    /// There is none if that plan has its steps inline.
    pub(super) async fn join_config_map(
        &self,
        desired: &Value,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let collection = collection_of(desired);
        if let Some(live) = self.api.get(&collection, name_of(desired)).await?
            && holds_the_bundle(&live, desired)
        {
            self.share_config_map(live, warnings).await?;
        }
        Ok(())
    }

    async fn share_config_map(&self, live: Value, warnings: &mut Vec<String>) -> Result<(), Error> {
        let mut options = self.options_for_config_map(&live).await?;
        if live["metadata"]["ownerReferences"].is_blank() {
            // Whoever created it without an owner counts on it to stay.
            options.owners.clear();
        } else if options.owners.is_empty() {
            warnings.push(format!(
                "the ConfigMap {}/{} will be deleted with its owners, \
                 even if this plan has not run",
                namespace_of(&live),
                name_of(&live)
            ));
        }
        let collection = collection_of(&live);
        options
            .add_to_live(self.api, &collection, live, warnings)
            .await?;
        Ok(())
    }

    /// The caller's labels, and those of the owners that are valid in the ConfigMap's namespace.
    async fn options_for_config_map(&self, config_map: &Value) -> Result<SubmitOptions, Error> {
        let is_beside_the_plan = namespace_of(config_map) == self.plan.namespace();
        let mut options = self.options.clone();
        for mut owner in std::mem::take(&mut options.owners) {
            // The garbage collector takes an owner in another namespace to be gone.
            let is_valid = is_beside_the_plan
                || self
                    .api
                    .is_cluster_scoped(&owner.api_version, &owner.kind)
                    .await?;
            if is_valid {
                // A shared object has no one controller.
                owner.controller = None;
                options.owners.push(owner);
            }
        }
        Ok(options)
    }
}

fn name_of(config_map: &Value) -> &str {
    config_map["metadata"]["name"].text()
}

fn namespace_of(config_map: &Value) -> &str {
    config_map["metadata"]["namespace"].text()
}

fn collection_of(config_map: &Value) -> Collection {
    Collection::config_maps(Some(namespace_of(config_map)))
}

/// OLM sees only the ConfigMaps that have the label `olm.managed`.
fn holds_the_bundle(live: &Value, desired: &Value) -> bool {
    live["metadata"]["labels"]["olm.managed"] == "true"
        && name_by_content(live) == name_by_content(desired)
}

/// The name that the bundle inside gives a ConfigMap, however that bundle is encoded.
fn name_by_content(object: &Value) -> Option<String> {
    let data = config_map::read(object, &Place::named(name_of(object)), View::Olm).ok()?;
    Some(config_map::name(&data))
}

fn config_map_differs(desired: &Value) -> Error {
    let name = name_of(desired);
    let namespace = namespace_of(desired);
    let message = format!(
        "the ConfigMap {namespace}/{name} exists, \
         but not with this bundle and the label olm.managed"
    );
    let hint = format!("delete it: kubectl delete configmap {name} -n {namespace}");
    Error::refused(message, hint).with_kind(ErrorKind::ConfigMapDiffers)
}
