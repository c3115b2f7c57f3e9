//! Runs a plan without OLM.
//!
//! 1. [`planning`] plans against the cluster's inventories, and adds the plan's objects to them.
//! 2. The [`driver`] performs the tasks of the plan's graph: [`write`](mod@write), [`wait`] and
//!    [`prune`]. It notes what it did in its [`journal`].
//! 3. [`inventory_updates`] brings the inventories in line with what happened.
//! 4. [`report`] tells the caller.
//!
//! The graph and the report name a step as its manifest states it. The cluster, the journal and the
//! inventories know it by its real identity, which [`real_id`] gives.

mod desired;
mod driver;
mod inventory;
mod inventory_updates;
mod journal;
mod other_tools;
mod owners;
mod planning;
mod prune;
mod report;
mod wait;
mod write;

pub use report::{ApplyReport, ObjectOutcome, ObjectReport};

use super::{Cluster, Error};
use crate::Bundle;
use crate::object::{ObjectId, kinds};
use crate::plan::{Holder, Plan, Planner, Step};
use driver::Driver;
use planning::{Input, Planning};

impl Cluster {
    /// Plans the bundles against the cluster's inventories, applies the steps, and prunes what the
    /// planner says.
    ///
    /// One object's failure is in the report and stops only what depends on it. Running again is
    /// always safe. `progress` gets each object as soon as it has been written or deleted.
    pub async fn apply(
        &self,
        planner: &Planner,
        bundles: &[Bundle],
        progress: impl FnMut(&ObjectId),
    ) -> Result<ApplyReport, Error> {
        self.run(planner, Input::Bundles(bundles), progress).await
    }

    /// Like [`Cluster::apply`], for a plan that is finished. Of the planner, only the options for
    /// pruning and for conflicts count.
    pub async fn apply_plan(
        &self,
        planner: &Planner,
        plan: &Plan,
        progress: impl FnMut(&ObjectId),
    ) -> Result<ApplyReport, Error> {
        Error::unless_runnable(plan)?;
        self.run(planner, Input::Plan(plan), progress).await
    }

    async fn run(
        &self,
        planner: &Planner,
        input: Input<'_>,
        mut progress: impl FnMut(&ObjectId),
    ) -> Result<ApplyReport, Error> {
        let api = self.api();
        let planning = Planning {
            api: &api,
            planner,
            input,
            force: self.force,
        };
        // Without the CRD of CSVs, this fails before anything is written.
        api.olm_collection(kinds::CSV, planning.namespace()).await?;
        let mut warnings = Vec::new();
        let plan = planning.plan_and_claim(&mut warnings).await?;
        warnings.extend(needless_removals(&plan));

        let driver = Driver::new(&api, &plan, self.force);
        let run = driver.drive(&mut progress).await?;
        inventory_updates::record_results(&driver, &run).await?;
        Ok(ApplyReport::of(&driver, &run, warnings))
    }
}

/// A warning for each package that is to be removed, and is not installed.
fn needless_removals(plan: &Plan) -> Vec<String> {
    let namespace = plan.namespace();
    let mut warnings = Vec::new();
    for package in &plan.pruning.removed_packages {
        let holder = Holder::new(namespace, package);
        if !plan.installed.packages.contains_key(&holder) {
            warnings.push(format!(
                "the package {package} has no inventory in {namespace}, so there is nothing to \
                remove"
            ));
        }
    }
    warnings
}

/// The real identity of an object of the plan's graph. An installed object already has it.
fn real_id<'p>(plan: &'p Plan, id: &'p ObjectId) -> &'p ObjectId {
    plan.step(id).map_or(id, Step::real_id)
}
