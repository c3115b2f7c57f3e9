//! What `apply` did to each object, and why.

use std::fmt;

use serde::Serialize;

use super::Driver;
use crate::finding::Finding;
use crate::graph::{Action, Cause, Run, Verdict};
use crate::object::ObjectId;
use crate::plan::{ConflictRule, Fingerprint};

/// What happened to one object. In a dry run, what would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

impl fmt::Display for ObjectOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// One object's line of an [`ApplyReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ObjectReport {
    /// The object.
    #[serde(flatten)]
    pub object: ObjectId,
    /// What happened to it.
    pub outcome: ObjectOutcome,
    /// Why, where that is not plain.
    pub reason: Option<String>,
}

/// The result of [`Cluster::apply`](crate::cluster::Cluster::apply).
#[derive(Clone, Debug, Serialize)]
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

pub(super) fn of(driver: &Driver<'_>, run: &Run<'_>, warnings: Vec<String>) -> ApplyReport {
    use ObjectOutcome::{Failed, Pruned, Retained, Skipped, TimedOut};
    let plan = driver.plan;
    let line = |(id, verdict): (&ObjectId, &Verdict)| {
        let applies = plan.graph().action(id) == Some(&Action::Apply);
        let (outcome, reason) = match verdict {
            Verdict::Applied => driver.applied(id).map_or((Failed, None), |applied| {
                (
                    applied.outcome,
                    applied
                        .left_to
                        .map(|holder| format!("it is equal, and stays with {holder}")),
                )
            }),
            Verdict::Pruned => (Pruned, None),
            Verdict::Retained(retention) => (Retained, Some(retention.to_string())),
            Verdict::Failed(reason) => (Failed, Some(reason.clone())),
            Verdict::TimedOut => (
                TimedOut,
                Some(format!(
                    "it did not {} in time",
                    if applies { "become ready" } else { "go away" }
                )),
            ),
            Verdict::Declined(reason) => (
                if applies { Skipped } else { Retained },
                Some(reason.clone()),
            ),
            Verdict::Skipped(other, Cause::Kept) => {
                (Retained, Some(format!("{other} is kept, and needs it")))
            }
            Verdict::Skipped(other, cause) if applies => (
                Skipped,
                Some(format!("it depends on {other}, which {cause}")),
            ),
            Verdict::Skipped(other, cause) => (
                Skipped,
                Some(format!("it cannot go before {other}, which {cause}")),
            ),
        };
        ObjectReport {
            object: id.clone(),
            outcome,
            reason,
        }
    };
    let mut objects: Vec<_> = run.verdicts().map(line).collect();
    for conflict in plan
        .conflicts()
        .iter()
        .filter(|conflict| !driver.steps.contains_key(&conflict.object))
    {
        // A bundle that only carries a copy of a CRD is served as well by its owner's.
        let outcome = if conflict.rule == ConflictRule::CrdOwner {
            Retained
        } else {
            Skipped
        };
        let reason = Some(format!(
            "it is held by the package {}; pass --force to take it",
            conflict.winner
        ));
        objects.push(ObjectReport {
            object: conflict.object.clone(),
            outcome,
            reason,
        });
    }
    let complete = !objects
        .iter()
        .any(|line| matches!(line.outcome, Skipped | Failed | TimedOut));
    ApplyReport {
        fingerprint: plan.fingerprint(),
        complete,
        objects,
        findings: plan.warnings().to_vec(),
        warnings,
    }
}
