//! Takes tasks from the graph's state machine, performs them concurrently, and reports back.

use std::collections::BTreeSet;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::journal::Journal;
use super::{ObjectOutcome, inventory, lease, real_id};
use crate::cluster::api::{Api, Collection};
use crate::cluster::{Error, csvs, live};
use crate::graph::{Outcome, Run, Task, Verdict};
use crate::object::{Fields, ObjectId, PackageName, kinds};
use crate::plan::installed::{InstalledObject, Ownership};
use crate::plan::{Holder, Plan, Step};

/// How many objects are read or written at once. Waiting for one does not count.
const PARALLEL: usize = 16;

/// How each object ended: the steps in their order, then the others in the order of pruning.
pub(super) type Verdicts<'p> = Vec<(&'p ObjectId, Verdict)>;

/// One run of one plan. The files beside this one add its tasks.
pub(super) struct Driver<'d> {
    pub api: &'d Api,
    /// Its `installed` is the cluster as it was before this run.
    pub plan: &'d Plan,
    /// The packages that are planned or removed.
    pub changing: BTreeSet<Holder>,
    /// Whether to take the objects that other tools hold.
    pub force: bool,
    pub slots: Semaphore,
    pub journal: Journal<'d>,
}

impl<'d> Driver<'d> {
    pub fn new(api: &'d Api, plan: &'d Plan, force: bool) -> Self {
        Self {
            api,
            plan,
            changing: plan
                .pruning
                .changing_holders(plan.namespace(), &plan.releases),
            force,
            slots: Semaphore::new(PARALLEL),
            journal: Journal::new(plan),
        }
    }

    pub async fn drive(&self, progress: &mut impl FnMut(&ObjectId)) -> Result<Verdicts<'d>, Error> {
        let mut run = self.plan.graph().run();
        let mut running = FuturesUnordered::new();
        let mut is_pruning = false;
        loop {
            while let Some(task) = run.next_task() {
                // What stays must have its next owner before a deleted CSV can take it along.
                if matches!(task, Task::Prune(_)) && !is_pruning {
                    is_pruning = true;
                    self.hand_over_what_stays(&run).await?;
                }
                running.push(async move { (task, self.perform(task).await) });
            }
            let Some((task, result)) = running.next().await else {
                break;
            };
            let outcome = result.or_else(failure_of_one_object)?;
            progress(task.object());
            run.report(task, outcome);
        }
        self.hand_over_what_stays(&run).await?;
        let mut verdicts = verdicts_of(&run);
        self.settle_held_back(&mut verdicts, progress).await?;
        self.confirm_applied(&mut verdicts).await?;
        Ok(verdicts)
    }

    async fn perform(&self, task: Task<'_>) -> Result<Outcome, Error> {
        match task {
            Task::Prune(id) => self.prune(id).await,
            Task::AwaitReady(id) => self.await_ready(id).await,
            Task::Apply(id) => {
                let Some(step) = self.plan.step(id) else {
                    return Ok(Outcome::Failed("the plan has no step for it".to_owned()));
                };
                let outcome = self.apply(step).await?;
                if id.is_csv() {
                    self.confirm_new_csv(step).await?;
                }
                // Whoever runs next wants to create custom resources, even if this plan has none.
                if outcome == Outcome::Done && id.is_crd() {
                    return self.await_ready(id).await;
                }
                Ok(outcome)
            }
        }
    }

    /// A run that stood still for long may have lost its lease to one that replaces the same CSV.
    /// It then takes its own CSV back, before anything has it as an owner.
    async fn confirm_new_csv(&self, step: &Step) -> Result<(), Error> {
        let Some(applied) = self.journal.applied(step.object()) else {
            return Ok(());
        };
        if applied.outcome != ObjectOutcome::Created || self.api.is_dry() {
            return Ok(());
        }
        let holder = Holder::new(self.plan.namespace(), step.package());
        let error = match lease::renew(self.api, self.plan, &holder).await {
            Err(error) if lease::is_overtaken(&error) => error,
            result => return result,
        };
        let inventory = inventory::read(self.api, &holder).await?;
        if !lease::is_built_upon(&inventory, step.resolving()) {
            let csvs = self
                .api
                .olm_collection(kinds::CSV, &holder.namespace)
                .await?;
            let mut created = applied.live;
            // OLM may have written its status since.
            created["metadata"].remove("resourceVersion");
            self.api.delete(&csvs, &created).await?;
        }
        Err(error)
    }

    /// Where a step's object, or an installed one, lives now. `None` if its kind is not served.
    pub async fn collection_of(&self, id: &ObjectId) -> Result<Option<Collection>, Error> {
        let id = real_id(self.plan, id);
        let namespace = self.plan.namespace();
        let api_version = self.known_api_version(id);
        let found = self.api.collection(api_version, id, namespace).await?;
        if found.is_some() || id.group.is_empty() {
            return Ok(found);
        }
        // The version that it was written in may have been retired since.
        for api_version in self.api.api_versions_of(&id.group).await? {
            if let Some(collection) = self.api.collection(&api_version, id, namespace).await? {
                return Ok(Some(collection));
            }
        }
        Ok(None)
    }

    /// The API version that the object is written in, or was.
    fn known_api_version(&self, id: &ObjectId) -> &'d str {
        if let Some(api_version) = kinds::forced_api_version(&id.kind) {
            return api_version;
        }
        if let Some(step) = self.plan.step(id) {
            return step.body.api_version();
        }
        match self.records_of(id).first() {
            Some(record) => &record.object.api_version,
            None => "v1",
        }
    }

    /// What each installed package has recorded of the object with this real identity.
    pub fn records_of(&self, id: &ObjectId) -> Vec<Record<'d>> {
        let mut records = Vec::new();
        for (holder, package) in &self.plan.installed.packages {
            if let Some(object) = package.objects.get(id) {
                records.push(Record { holder, object });
            }
        }
        records
    }

    /// Whether the live object is the one that a changing package has recorded, and not a namesake.
    pub fn is_ours(&self, id: &ObjectId, live: &Value) -> bool {
        for record in self.records_of(id) {
            let is_its_csv = id.is_csv() && record.is_csv_of_its_package(live);
            if self.changing.contains(record.holder) && (record.is_of(live) || is_its_csv) {
                return true;
            }
        }
        false
    }

    /// The package's new CSV as the cluster has it, once this run has applied it.
    pub fn applied_csv(&self, package: &PackageName) -> Option<Value> {
        let release = self.plan.release(package)?;
        let applied = self.journal.applied(release.csv.object())?;
        Some(applied.live)
    }
}

/// One package's record of an installed object.
pub(super) struct Record<'p> {
    pub holder: &'p Holder,
    pub object: &'p InstalledObject,
}

impl Record<'_> {
    /// A CSV that someone has created anew runs the package all the same.
    fn is_csv_of_its_package(&self, csv: &Value) -> bool {
        self.object.ownership != Ownership::Yields
            && self.object.uid.is_some()
            && csvs::belongs_to(csv, &self.holder.package, &self.holder.namespace)
    }

    /// Whether the record has the UID of the live object.
    pub fn has_uid_of(&self, live: &Value) -> bool {
        self.object.uid.as_deref() == Some(live["metadata"]["uid"].text())
    }

    pub fn is_of(&self, live: &Value) -> bool {
        match &self.object.uid {
            Some(uid) => live["metadata"]["uid"] == *uid,
            // A run that crashed has written the object, but not its UID.
            None => live::our_fields(live).is_some(),
        }
    }
}

fn verdicts_of<'p>(run: &Run<'p>) -> Verdicts<'p> {
    let mut verdicts = Vec::new();
    for (id, verdict) in run.verdicts() {
        verdicts.push((id, verdict.clone()));
    }
    verdicts
}

pub(super) fn fails_every_task(error: &Error) -> bool {
    matches!(error, Error::Unreachable(_) | Error::Unauthorized(_)) || lease::is_overtaken(error)
}

/// Turns an error into the outcome of one task, unless it would fail every other task as well.
pub(super) fn failure_of_one_object(error: Error) -> Result<Outcome, Error> {
    if fails_every_task(&error) {
        return Err(error);
    }
    match error {
        Error::Forbidden(_) => Ok(Outcome::Failed(format!("{error}; {}", error.hint()))),
        _ => Ok(Outcome::Failed(error.to_string())),
    }
}
