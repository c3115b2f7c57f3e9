//! What a [`Run`](super::Run) and its caller say to each other.
//!
//! The run hands out a [`Task`], the caller reports its [`Outcome`], and in the end each object
//! has a [`Verdict`].

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Retention;
use crate::object::ObjectId;

/// Work that may be done now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Task<'g> {
    /// Create or update the object.
    Apply(&'g ObjectId),
    /// Wait until the applied object is ready, because another needs that. A dry run reports it
    /// done at once.
    AwaitReady(&'g ObjectId),
    /// Delete the object.
    Prune(&'g ObjectId),
}

impl<'g> Task<'g> {
    /// The object to work on.
    pub fn object(self) -> &'g ObjectId {
        match self {
            Self::Apply(object) | Self::AwaitReady(object) | Self::Prune(object) => object,
        }
    }
}

/// How a [`Task`] went.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It succeeded.
    Done,
    /// It failed, for this reason.
    Failed(String),
    /// Time ran out.
    TimedOut,
    /// The caller chose to leave the object as it is, for this reason.
    Declined(String),
}

/// What became of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is applied, and ready if anything needed that.
    Applied,
    /// It is deleted.
    Pruned,
    /// It was never to be deleted.
    Retained(Retention),
    /// Its task failed, for this reason.
    Failed(String),
    /// Its task ran out of time.
    TimedOut,
    /// The caller left it as it is, for this reason.
    Declined(String),
    /// It was not attempted, because of this dependency or dependent.
    Skipped(ObjectId, Cause),
}

/// What about a related object causes a skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// Its task failed.
    Failed,
    /// It was skipped in turn, or declined.
    Skipped,
    /// Its task ran out of time.
    TimedOut,
    /// It stays on the cluster, and needs the object to prune.
    Kept,
    /// One of the two is to be applied, and needs the other, which is to be pruned.
    StrategyMismatch,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Failed => "failed",
            Self::Skipped => "was skipped",
            Self::TimedOut => "timed out",
            Self::Kept => "is kept",
            Self::StrategyMismatch => {
                "goes the other way: one is to be applied and needs one to be pruned"
            }
        })
    }
}
