//! What `apply` did to each object, and why.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::driver::{Driver, Verdicts};
use crate::finding::{Finding, Setting};
use crate::graph::{Action, Cause, Verdict};
use crate::object::ObjectId;
use crate::plan::{Conflict, ConflictRule, Fingerprint};

/// What happened to one object. In a dry run, what would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ObjectOutcome {
    /// It did not exist.
    Created,
    /// It differed, and was written.
    Updated,
    /// It was equal by value, and got no write.
    Unchanged,
    /// It was deleted.
    Pruned,
    /// The new version lacks it or another package's content wins, and it stays as it is.
    Retained,
    /// It was not attempted.
    Skipped,
    /// The server refused it.
    Failed,
    /// It did not become ready, or did not go away, in time.
    TimedOut,
}

impl ObjectOutcome {
    fn needs_another_run(self) -> bool {
        matches!(self, Self::Skipped | Self::Failed | Self::TimedOut)
    }
}

impl fmt::Display for ObjectOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// One object's line of an [`ApplyReport`].
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ObjectReport {
    /// The object.
    #[serde(flatten)]
    pub object: ObjectId,
    /// What happened to it.
    pub outcome: ObjectOutcome,
    /// Why, where that is not plain.
    pub reason: Option<String>,
    /// The options that the reason is about. The command adds their flags to it.
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) settings: Vec<Setting>,
}

/// Compares what a caller can see, so that a line equals itself after it has been stored.
impl PartialEq for ObjectReport {
    fn eq(&self, other: &Self) -> bool {
        self.object == other.object && self.outcome == other.outcome && self.reason == other.reason
    }
}

/// The result of [`Cluster::apply`](crate::cluster::Cluster::apply).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ApplyReport {
    /// Of the plan that was run.
    pub fingerprint: Fingerprint,
    /// Whether nothing is left for another run to do.
    pub complete: bool,
    /// The steps in their order, then what was to be pruned.
    pub objects: Vec<ObjectReport>,
    /// The plan's warnings.
    pub findings: Vec<Finding>,
    /// Warnings about the cluster.
    pub warnings: Vec<String>,
}

impl ApplyReport {
    pub(super) fn of(driver: &Driver<'_>, verdicts: &Verdicts<'_>, warnings: Vec<String>) -> Self {
        let plan = driver.plan;
        let mut objects = Vec::new();
        for (id, verdict) in verdicts {
            objects.push(line_for_verdict(driver, id, verdict));
        }
        for conflict in plan.conflicts() {
            let has_failed = verdicts.iter().any(|(id, verdict)| {
                **id == conflict.object && matches!(verdict, Verdict::Failed(_))
            });
            if plan.step(&conflict.object).is_none() && !has_failed {
                objects.push(line_for_lost_object(conflict));
            }
        }
        for line in &objects {
            // A reason can quote the server, which can quote the object, so it is left out.
            tracing::debug!(object = %line.object, outcome = %line.outcome, "finished");
        }
        Self {
            fingerprint: plan.fingerprint(),
            complete: !objects.iter().any(|line| line.outcome.needs_another_run()),
            objects,
            findings: plan.warnings().to_vec(),
            warnings,
        }
    }
}

impl ObjectReport {
    fn new(object: &ObjectId, outcome: ObjectOutcome) -> Self {
        Self {
            object: object.clone(),
            outcome,
            reason: None,
            settings: Vec::new(),
        }
    }

    fn because(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }

    fn with_setting(mut self, setting: Option<Setting>) -> Self {
        self.settings.extend(setting);
        self
    }
}

fn line_for_verdict(driver: &Driver<'_>, id: &ObjectId, verdict: &Verdict) -> ObjectReport {
    use ObjectOutcome::{Failed, Pruned, Retained, Skipped, TimedOut};
    let is_step = driver.plan.graph().action(id) == Some(&Action::Apply);
    match verdict {
        Verdict::Applied => line_for_applied(driver, id),
        Verdict::Pruned if driver.journal.is_lingering(id) => ObjectReport::new(id, Pruned)
            .because("its finalizers have not finished, and it stays in the inventory until then"),
        Verdict::Pruned => ObjectReport::new(id, Pruned),
        Verdict::Retained(retention) => ObjectReport::new(id, Retained)
            .because(retention.to_string())
            .with_setting(retention.setting()),
        Verdict::Failed(reason) => ObjectReport::new(id, Failed).because(reason),
        Verdict::TimedOut if is_step => {
            ObjectReport::new(id, TimedOut).because("it did not become ready in time")
        }
        Verdict::TimedOut => ObjectReport::new(id, TimedOut).because("it did not go away in time"),
        Verdict::Declined(reason) => {
            let outcome = if is_step { Skipped } else { Retained };
            let declined = driver.journal.declined(id);
            ObjectReport::new(id, outcome)
                .because(reason)
                .with_setting(declined.and_then(|declined| declined.setting()))
        }
        // A package whose CSV stays is not removed, so that counts as skipped.
        Verdict::Skipped(other, Cause::Kept) if !id.is_csv() => {
            ObjectReport::new(id, Retained).because(format!("{other} is kept, and needs it"))
        }
        Verdict::Skipped(other, cause) if is_step => {
            ObjectReport::new(id, Skipped).because(format!("it depends on {other}, which {cause}"))
        }
        Verdict::Skipped(other, cause) => ObjectReport::new(id, Skipped)
            .because(format!("it cannot go before {other}, which {cause}")),
    }
}

fn line_for_applied(driver: &Driver<'_>, id: &ObjectId) -> ObjectReport {
    let Some(applied) = driver.journal.applied(id) else {
        return ObjectReport::new(id, ObjectOutcome::Failed);
    };
    let line = ObjectReport::new(id, applied.outcome);
    match applied.left_to {
        Some(tool) => line.because(format!("it is equal, and stays with {tool}")),
        None => line,
    }
}

/// The line for an object that has no step, because an installed package won it.
fn line_for_lost_object(conflict: &Conflict) -> ObjectReport {
    // A bundle that only carries a copy of a CRD is served as well by its owner's.
    let outcome = if conflict.rule == ConflictRule::CrdOwner {
        ObjectOutcome::Retained
    } else {
        ObjectOutcome::Skipped
    };
    let winner = &conflict.winner;
    let reason = format!("it is held by the package {winner}, and is taken only by force");
    ObjectReport::new(&conflict.object, outcome)
        .because(reason)
        .with_setting(Some(Setting::Force))
}
