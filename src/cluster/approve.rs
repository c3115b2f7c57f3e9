//! Approves a plan only if it is the one that was reviewed.
//!
//! One attempt reads the InstallPlan once. It compares the fingerprint of those steps, asks
//! [`objections`] about all that a fingerprint does not cover, and makes a write that is a conflict
//! if the InstallPlan has changed since.

use serde_json::json;

use super::api::Api;
use super::live_plan::{InstallPlans, LiveInstallPlan};
use super::{Cluster, Error, ErrorKind, Phase, objections, status};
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

/// What the caller has reviewed.
#[derive(Clone, Copy)]
struct Expected<'p> {
    fingerprint: Fingerprint,
    plan: Option<&'p Plan>,
}

impl Cluster {
    /// Approves the InstallPlan if its live steps have the expected fingerprint. Steps that change
    /// between the check and the approval are checked again.
    ///
    /// If the fingerprint is the same but OLM would do something else, such as skip a step, the
    /// error has the kind [`ErrorKind::PlanDiffers`] and names the step. No fingerprint says that a
    /// step is optional, so a plan with such a step needs [`Cluster::approve_reviewed`].
    pub async fn approve(
        &self,
        namespace: &str,
        name: &str,
        expected: Fingerprint,
    ) -> Result<Review, Error> {
        let expected = Expected {
            fingerprint: expected,
            plan: None,
        };
        self.approve_expected(namespace, name, expected).await
    }

    /// Like [`Cluster::approve`], for the whole plan that was reviewed.
    ///
    /// It also approves optional steps, pull secrets and repeated steps where `reviewed` has the
    /// same. If `reviewed` is a snapshot, the text that it shows of each Secret must match too.
    pub async fn approve_reviewed(
        &self,
        namespace: &str,
        name: &str,
        reviewed: &Plan,
    ) -> Result<Review, Error> {
        let expected = Expected {
            fingerprint: reviewed.fingerprint(),
            plan: Some(reviewed),
        };
        self.approve_expected(namespace, name, expected).await
    }

    async fn approve_expected(
        &self,
        namespace: &str,
        name: &str,
        expected: Expected<'_>,
    ) -> Result<Review, Error> {
        let api = self.api();
        let install_plans = InstallPlans::discover(&api, namespace).await?;
        api.until_no_conflict(|| attempt(&api, &install_plans, name, expected))
            .await
    }
}

async fn attempt(
    api: &Api,
    install_plans: &InstallPlans<'_>,
    name: &str,
    expected: Expected<'_>,
) -> Result<Review, Error> {
    let live = install_plans.get_with_steps(name).await?;
    let steps = live.read_steps(api).await?;
    if steps.reading.plan.fingerprint() != expected.fingerprint {
        return Ok(Review::Differs(Box::new(steps.reading.plan)));
    }
    refuse_wrong_phase(name, &live)?;
    if let Some(objection) = objections::first(api, &live, &steps, expected.plan).await? {
        let hint = hint_for_objection(&steps.reading.plan, expected);
        return Err(not_approved(name, &objection, hint));
    }
    if let Some(reviewed) = expected.plan {
        refuse_misleading_review(name, reviewed, &steps.reading.plan)?;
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

fn hint_for_objection(actual: &Plan, expected: Expected<'_>) -> &'static str {
    // OLM repeats a step whenever two bundles have an equal object, so nobody need have edited it.
    let mut steps = actual.steps().iter();
    let has_repeats = steps.any(|step| !step.handling.repeated_for.is_empty());
    if has_repeats && expected.plan.is_none() {
        return "a fingerprint does not say which bundles share an object: approve against the \
                reviewed snapshot or plan instead";
    }
    "have the plan made again, and find out who edited it; if it is as OLM made it, export it, \
     review that file and approve against it"
}

/// An approval decides something only in the phase `RequiresApproval`.
fn refuse_wrong_phase(name: &str, live: &LiveInstallPlan) -> Result<(), Error> {
    let phase = &live.typed.status.phase;
    match phase {
        Phase::RequiresApproval => Ok(()),
        Phase::Installing | Phase::Complete if live.typed.spec.approved => Ok(()),
        Phase::Installing | Phase::Complete => {
            let cause = format!("it has reached the phase {phase} without an approval");
            let hint = "find out who set its phase, and check what OLM has installed from it";
            Err(not_approved(name, &cause, hint))
        }
        Phase::Failed => Err(status::has_failed(name, &live.typed)),
        _ => {
            let message =
                format!("{name} is not approved: OLM runs no plan in the phase `{phase}`");
            let hint = "try again when its phase is RequiresApproval";
            Err(Error::refused(message, hint))
        }
    }
}

/// Fails if the reviewed file has the right fingerprint, but showed its reader something else.
fn refuse_misleading_review(name: &str, reviewed: &Plan, actual: &Plan) -> Result<(), Error> {
    let hint = "write the reviewed file again, and review it again";
    if let Some(finding) = reviewed.reservation() {
        let cause = format!("in the reviewed plan, {}", finding.message);
        return Err(not_approved(name, &cause, hint));
    }
    if let Some(step) = reviewed.snapshot_mismatch(actual) {
        let id = step.object();
        let cause = format!("the snapshot shows other text for {id} than the live step has");
        return Err(not_approved(name, &cause, hint));
    }
    Ok(())
}

fn not_approved(name: &str, cause: &str, hint: &str) -> Error {
    let message = format!("{name} is not approved: {cause}");
    Error::refused(message, hint).with_kind(ErrorKind::PlanDiffers)
}
