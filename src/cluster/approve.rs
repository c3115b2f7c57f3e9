//! Approves a plan only if it is the one that was reviewed.

use serde_json::json;

use super::api::Api;
use super::live_plan::InstallPlans;
use super::{Cluster, Error, Phase, status};
use crate::plan::{Fingerprint, Plan};

/// The result of [`Cluster::approve`].
#[derive(Clone, Debug)]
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
    /// Approves the InstallPlan if its live steps have the expected fingerprint. Steps that change
    /// between the check and the approval are checked again.
    pub async fn approve(
        &self,
        namespace: &str,
        name: &str,
        expected: Fingerprint,
    ) -> Result<Review, Error> {
        let api = self.api();
        let install_plans = InstallPlans::discover(&api, namespace).await?;
        api.until_no_conflict(|| approve_if_expected(&api, &install_plans, name, expected))
            .await
    }
}

async fn approve_if_expected(
    api: &Api,
    install_plans: &InstallPlans<'_>,
    name: &str,
    expected: Fingerprint,
) -> Result<Review, Error> {
    let live = install_plans.get_with_steps(name).await?;
    let plan = live.to_plan(api).await?;
    if plan.fingerprint() != expected {
        return Ok(Review::Differs(Box::new(plan)));
    }
    if live.typed.status.phase == Phase::Failed {
        return Err(status::has_failed(name, &live.typed.status));
    }
    if live.typed.spec.approved {
        return Ok(Review::AlreadyApproved);
    }
    // The UID and the resource version make the write a conflict if the plan has changed.
    let metadata = &live.typed.metadata;
    let patch = json!({
        "metadata": {"uid": metadata.uid, "resourceVersion": metadata.resource_version},
        "spec": {"approved": true},
    });
    api.merge(&install_plans.collection, name, &patch).await?;
    Ok(Review::Approved)
}
