//! Runs a plan without OLM, by driving its graph's state machine.

mod desired;
mod inventory;
mod ledger;
mod prune;
mod report;
mod write;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use tokio::sync::Semaphore;

pub use report::{ApplyReport, ObjectOutcome, ObjectReport};

use super::api::Api;
use super::{Cluster, Error, csvs};
use crate::Bundle;
use crate::graph::{Outcome, Run, Task};
use crate::object::{ObjectId, kinds};
use crate::plan::installed::InstalledPackage;
use crate::plan::stages;
use crate::plan::{Holder, Plan, Planner, Step};

type Installed = std::collections::BTreeMap<Holder, InstalledPackage>;

/// How many objects are read or written at once. Waiting for one does not count.
const PARALLEL: usize = 16;

/// An object after its step.
#[derive(Clone)]
struct Applied {
    live: Value,
    outcome: ObjectOutcome,
    /// The tool that holds it, if it was found equal and left to that tool.
    left_to: Option<String>,
}

struct Driver<'d> {
    api: &'d Api,
    plan: &'d Plan,
    steps: HashMap<&'d ObjectId, &'d Step>,
    /// As it was before this run.
    installed: &'d Installed,
    /// The packages that are planned or removed.
    touched: Vec<Holder>,
    force: bool,
    slots: Semaphore,
    applied: Mutex<HashMap<ObjectId, Applied>>,
}

#[derive(Clone, Copy)]
enum Input<'i> {
    Bundles(&'i [Bundle]),
    Plan(&'i Plan),
}

impl Cluster {
    /// Plans the bundles against the cluster's inventories, applies the steps, and prunes what the planner says.
    ///
    /// One object's failure is in the report and stops only what depends on it. Running again is always safe.
    /// `progress` gets each object as soon as it has been written or deleted.
    pub async fn apply(
        &self,
        planner: &Planner,
        bundles: &[Bundle],
        progress: impl FnMut(&ObjectId),
    ) -> Result<ApplyReport, Error> {
        self.run(planner, Input::Bundles(bundles), progress).await
    }

    /// Like [`Cluster::apply`], for a plan that is finished. Of the planner, only the options for pruning and for
    /// conflicts count.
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
        let api = &self.api();
        let mut warnings = Vec::new();
        let namespace = match input {
            Input::Plan(plan) => plan.namespace(),
            Input::Bundles(_) => &planner.options().target.namespace,
        };
        api.olm_collection(kinds::CSV, namespace).await?;
        let mut installed = inventory::read_all(api, namespace, &mut warnings).await?;
        let (plan, touched) = loop {
            let plan = self.plan_against(api, planner, input, &installed).await?;
            let packages = plan
                .releases
                .iter()
                .map(|release| &release.package)
                .chain(&planner.options().pruning.removed_packages);
            let touched: Vec<_> = packages
                .map(|package| Holder::new(namespace, package))
                .collect();
            if !ledger::widen(api, &plan, &installed).await? || api.is_dry() {
                break (plan, touched);
            }
            // Of two runs that claim one object at the same moment, at least one now sees the other.
            let mut others = inventory::read_all(api, namespace, &mut Vec::new()).await?;
            others.retain(|holder, now| {
                let was_known = |id: &ObjectId| {
                    installed
                        .get(holder)
                        .is_some_and(|then| then.objects.contains_key(id))
                };
                let is_news = |id: &ObjectId| now.objects.contains_key(id) && !was_known(id);
                !touched.contains(holder) && plan.graph().apply_order().any(is_news)
            });
            if others.is_empty() {
                break (plan, touched);
            }
            installed.extend(others);
        };
        for package in planner
            .options()
            .pruning
            .removed_packages
            .iter()
            .filter(|package| !installed.contains_key(&Holder::new(namespace, package)))
        {
            warnings
                .push(format!("the package {package} has no inventory in {namespace}, so there is nothing to remove"));
        }
        let driver = Driver {
            api,
            plan: &plan,
            steps: plan
                .steps()
                .iter()
                .map(|step| (step.object(), step))
                .collect(),
            installed: &installed,
            touched,
            force: self.force,
            slots: Semaphore::new(PARALLEL),
            applied: Mutex::default(),
        };
        let run = driver.drive(&mut progress).await?;
        ledger::narrow(&driver, &run).await?;
        Ok(report::of(&driver, &run, warnings))
    }

    async fn plan_against(
        &self,
        api: &Api,
        planner: &Planner,
        input: Input<'_>,
        installed: &Installed,
    ) -> Result<Plan, Error> {
        let mut options = planner.options().clone();
        options.take_over = self.force;
        let mut state = planner.installed_state()?;
        for (holder, package) in installed {
            state.add_inventory(holder.clone(), package.objects.clone());
        }
        match input {
            Input::Plan(plan) => Ok(stages::plan_again(&options, plan, &state)?),
            Input::Bundles(bundles) => {
                csvs::note_installed(api, &options.target.namespace, &mut state, bundles).await?;
                let selected = planner.select(bundles, &state)?;
                Ok(stages::plan(&options, &selected, &state)?)
            }
        }
    }
}

impl<'d> Driver<'d> {
    async fn drive(&self, progress: &mut impl FnMut(&ObjectId)) -> Result<Run<'d>, Error> {
        let (mut run, mut running, mut rehomed) =
            (self.plan.graph().run(), FuturesUnordered::new(), false);
        loop {
            while let Some(task) = run.next_task() {
                // What stays must have its next owner before a deleted CSV can take it along.
                if matches!(task, Task::Prune(_)) && !std::mem::replace(&mut rehomed, true) {
                    self.rehome(&run).await?;
                }
                running.push(async move { (task, self.perform(task).await) });
            }
            let Some((task, result)) = running.next().await else {
                break;
            };
            let outcome = match result {
                Ok(outcome) => outcome,
                // These would fail every other object in the same words.
                Err(error @ (Error::Unreachable(_) | Error::Unauthorized(_))) => return Err(error),
                Err(error @ Error::Forbidden(_)) => {
                    Outcome::Failed(format!("{error}; {}", error.hint()))
                }
                Err(error) => Outcome::Failed(error.to_string()),
            };
            progress(task.object());
            run.report(task, outcome);
        }
        self.rehome(&run).await?;
        Ok(run)
    }

    async fn perform(&self, task: Task<'_>) -> Result<Outcome, Error> {
        match task {
            Task::Prune(id) => self.prune(id).await,
            Task::AwaitReady(id) => self.await_ready(id).await,
            Task::Apply(id) => match self.apply(self.steps[id]).await? {
                // Whoever runs next wants to create custom resources, even if this plan has none.
                Outcome::Done if id.is_crd() => self.await_ready(id).await,
                outcome => Ok(outcome),
            },
        }
    }

    fn applied(&self, id: &ObjectId) -> Option<Applied> {
        self.applied
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(id)
            .cloned()
    }

    fn record(&self, id: &ObjectId, applied: Applied) {
        self.applied
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(id.clone(), applied);
    }
}
