//! Makes the plan that is run: against what the cluster has, and in view of concurrent runs.

use super::{inventory, inventory_updates};
use crate::Bundle;
use crate::cluster::api::Api;
use crate::cluster::{Error, csvs};
use crate::plan::installed::InstalledObjects;
use crate::plan::{Holder, InstalledState, Plan, Planner, stages};

/// What the caller wants applied.
#[derive(Clone, Copy)]
pub(super) enum Input<'i> {
    Bundles(&'i [Bundle]),
    Plan(&'i Plan),
}

pub(super) struct Planning<'p> {
    pub api: &'p Api,
    pub planner: &'p Planner,
    pub input: Input<'p>,
    /// Whether to take the objects that other packages hold.
    pub force: bool,
}

/// Another package that has claimed one of the plan's objects since the plan was made.
struct Rival {
    holder: Holder,
    objects: InstalledObjects,
}

impl Planning<'_> {
    pub fn namespace(&self) -> &str {
        match self.input {
            Input::Plan(plan) => plan.namespace(),
            Input::Bundles(_) => &self.planner.options().target.namespace,
        }
    }

    /// Plans, and adds the plan's objects to the inventories of its packages.
    ///
    /// Each run writes its claims before it looks for those of others. So of two runs that claim
    /// one object at the same moment, at least one sees the other, and plans again.
    pub async fn plan_and_claim(&self, warnings: &mut Vec<String>) -> Result<Plan, Error> {
        let mut installed = self.planner.installed_state()?;
        warnings.extend(inventory::read_into(self.api, self.namespace(), &mut installed).await?);
        loop {
            let plan = self.plan_against(installed.clone()).await?;
            let has_written = inventory_updates::add_claims(self.api, &plan).await?;
            if !has_written || self.api.is_dry() {
                return Ok(plan);
            }
            let rivals = self.find_rivals(&plan).await?;
            if rivals.is_empty() {
                return Ok(plan);
            }
            for rival in rivals {
                installed.add_inventory(rival.holder, rival.objects);
            }
        }
    }

    async fn plan_against(&self, mut installed: InstalledState) -> Result<Plan, Error> {
        let mut options = self.planner.options().clone();
        options.take_over = self.force;
        match self.input {
            Input::Plan(plan) => Ok(stages::plan_again(&options, plan, &installed)?),
            Input::Bundles(bundles) => {
                csvs::add_current_csvs(self.api, self.namespace(), &mut installed, bundles).await?;
                let selected = self.planner.select(bundles, &installed)?;
                Ok(stages::plan(&options, &selected, &installed)?)
            }
        }
    }

    async fn find_rivals(&self, plan: &Plan) -> Result<Vec<Rival>, Error> {
        let mut latest = InstalledState::default();
        // The first reading has already given the warnings.
        inventory::read_into(self.api, plan.namespace(), &mut latest).await?;
        let latest = latest.with_scopes(plan.installed.scopes.clone());
        let changing = plan
            .pruning
            .changing_holders(plan.namespace(), &plan.releases);
        let mut rivals = Vec::new();
        for (holder, package) in latest.packages {
            if !changing.contains(&holder) && has_new_claim(plan, &holder, &package.objects) {
                let objects = package.objects;
                rivals.push(Rival { holder, objects });
            }
        }
        Ok(rivals)
    }
}

/// Whether the holder now has one of the plan's objects, which it did not have at planning.
fn has_new_claim(plan: &Plan, holder: &Holder, objects: &InstalledObjects) -> bool {
    plan.steps().iter().any(|step| {
        let id = step.real_id();
        objects.contains_key(id) && plan.installed.object(holder, id).is_none()
    })
}
