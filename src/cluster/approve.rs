//! Approves a plan only if it is the one that was reviewed.

use serde_json::{Value, json};

use super::api::{Api, Collection};
use super::{Cluster, Error, ErrorKind};
use crate::finding::Place;
use crate::object::Fields;
use crate::plan::{Fingerprint, Plan, saved};

/// The result of [`Cluster::approve`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Review {
    /// The plan matches, and is now approved.
    Approved,
    /// The plan matches, and was approved before.
    AlreadyApproved,
    /// The live steps give another plan, which is this one. Nothing was written.
    Differs(Box<Plan>),
}

impl Cluster {
    /// Reads an InstallPlan, ours or OLM's own, with the ConfigMaps that it refers to. No annotation is trusted.
    pub async fn live_plan(&self, namespace: &str, name: &str) -> Result<Plan, Error> {
        let api = self.api();
        resolve(&api, &fetch(&api, namespace, name).await?.1).await
    }

    /// Approves the InstallPlan if its live steps have the expected fingerprint, and have it still when that is written.
    pub async fn approve(
        &self,
        namespace: &str,
        name: &str,
        expected: Fingerprint,
    ) -> Result<Review, Error> {
        let api = &self.api();
        let attempt = || async move {
            let (plans, live) = fetch(api, namespace, name).await?;
            let plan = resolve(api, &live).await?;
            if plan.fingerprint() != expected {
                return Ok(Review::Differs(Box::new(plan)));
            }
            if live["status"]["phase"] == "Failed" {
                let message = format!(
                    "the plan {name} has failed, and never runs again: {}",
                    super::wait::explanation(&live)
                );
                return Err(Error::refused(
                    message,
                    "remove the cause, and submit again with retry turned on",
                )
                .with_kind(ErrorKind::PlanFailed));
            }
            if live["spec"]["approved"] == true {
                return Ok(Review::AlreadyApproved);
            }
            let guard = json!({"uid": live["metadata"]["uid"], "resourceVersion": live["metadata"]["resourceVersion"]});
            api.merge(
                &plans,
                name,
                &json!({"metadata": guard, "spec": {"approved": true}}),
            )
            .await?;
            Ok(Review::Approved)
        };
        api.until_no_conflict(attempt).await
    }
}

async fn fetch(api: &Api, namespace: &str, name: &str) -> Result<(Collection, Value), Error> {
    let plans = api.olm_collection("InstallPlan", namespace).await?;
    let live = api.get(&plans, name).await?.ok_or_else(|| {
        let hint = format!("list them with `kubectl get installplans -n {namespace}`");
        Error::refused(
            format!("the namespace {namespace} has no InstallPlan {name}"),
            hint,
        )
    })?;
    if live["status"]["plan"].is_blank() {
        return Err(Error::refused(
            format!("the plan {name} has no steps yet"),
            "try again when OLM or `submit` has written them",
        ));
    }
    Ok((plans, live))
}

pub(super) async fn resolve(api: &Api, install_plan: &Value) -> Result<Plan, Error> {
    let mut config_maps = Vec::new();
    for (namespace, name) in saved::referenced_config_maps(install_plan) {
        let found = api
            .get(&Collection::config_maps(Some(&namespace)), &name)
            .await?;
        config_maps.extend(found.map(|config_map| (config_map, Place::named("configmaps"))));
    }
    let place = Place::named(&format!(
        "installplans[{}]",
        install_plan["metadata"]["name"].text()
    ));
    Ok(saved::read(install_plan, &place, &config_maps)?)
}
