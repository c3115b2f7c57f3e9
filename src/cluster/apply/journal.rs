//! What the tasks of one run have found and done, beyond the verdicts that the graph keeps.
//!
//! Later tasks read it for owners and substitutions. The inventories and the report are made from
//! it at the end.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::other_tools::OtherTool;
use super::{ObjectOutcome, real_id};
use crate::finding::Setting;
use crate::graph::Outcome;
use crate::object::ObjectId;
use crate::plan::{Holder, Plan};

/// An object after its step.
#[derive(Clone)]
pub(super) struct Applied {
    pub live: Value,
    pub outcome: ObjectOutcome,
    /// The tool that holds it, if it was found equal and left to that tool.
    pub left_to: Option<OtherTool>,
}

/// Why an object was left as it is, though the plan was to write or delete it.
#[derive(Clone, PartialEq)]
pub(super) enum Declined {
    HeldBy(OtherTool),
    /// Someone has deleted the object that was applied, and created another of its name.
    Recreated,
    /// The package has only ever found the object there, and someone else has written it.
    NeverApplied,
    /// This other package has the object in its inventory.
    HandedOver(Holder),
    /// The very same object is wanted under this other identity.
    WantedAs(ObjectId),
    AnnotatedToKeep,
    HasCustomResources,
}

impl Declined {
    /// The option that would overrule this.
    pub fn setting(&self) -> Option<Setting> {
        match self {
            Self::HeldBy(_) => Some(Setting::Force),
            Self::Recreated
            | Self::NeverApplied
            | Self::HandedOver(_)
            | Self::WantedAs(_)
            | Self::AnnotatedToKeep
            | Self::HasCustomResources => None,
        }
    }
}

impl fmt::Display for Declined {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeldBy(tool) => {
                write!(
                    formatter,
                    "it is held by {tool}, and is taken only by force"
                )
            }
            Self::Recreated => {
                formatter.write_str("it is not the object that was applied: its UID is another")
            }
            Self::NeverApplied => formatter.write_str("the package has never applied it"),
            Self::HandedOver(holder) => {
                write!(formatter, "it is handed over to the package {holder}")
            }
            Self::WantedAs(alias) => {
                write!(
                    formatter,
                    "it is the same object as {alias:#}, which is wanted"
                )
            }
            Self::AnnotatedToKeep => formatter.write_str("it is annotated to be kept"),
            Self::HasCustomResources => formatter.write_str("it still has custom resources"),
        }
    }
}

/// Concurrent tasks share it. A step's object is found under either of its identities.
pub(super) struct Journal<'p> {
    plan: &'p Plan,
    entries: Mutex<Entries>,
}

/// By real identity.
#[derive(Default)]
struct Entries {
    applied: HashMap<ObjectId, Applied>,
    declined: HashMap<ObjectId, Declined>,
    lingering: HashSet<ObjectId>,
    /// The UIDs of the objects that a dry run would have deleted.
    deleted_in_dry_run: HashSet<String>,
}

impl<'p> Journal<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        Self {
            plan,
            entries: Mutex::default(),
        }
    }

    pub fn applied(&self, id: &ObjectId) -> Option<Applied> {
        self.entries().applied.get(real_id(self.plan, id)).cloned()
    }

    pub fn declined(&self, id: &ObjectId) -> Option<Declined> {
        self.entries().declined.get(real_id(self.plan, id)).cloned()
    }

    /// Notes an applied object, and returns the outcome of its task.
    pub fn record_applied(&self, id: &ObjectId, applied: Applied) -> Outcome {
        let id = real_id(self.plan, id).clone();
        self.entries().applied.insert(id, applied);
        Outcome::Done
    }

    /// Notes why an object was left as it is, and returns the outcome of its task.
    pub fn record_declined(&self, id: &ObjectId, declined: Declined) -> Outcome {
        let outcome = Outcome::Declined(declined.to_string());
        let id = real_id(self.plan, id).clone();
        self.entries().declined.insert(id, declined);
        outcome
    }

    /// Notes that an object is still there after its deletion.
    pub fn record_lingering(&self, id: &ObjectId) {
        self.entries().lingering.insert(id.clone());
    }

    pub fn is_lingering(&self, id: &ObjectId) -> bool {
        self.entries().lingering.contains(id)
    }

    pub fn record_dry_deletion(&self, uid: &str) {
        self.entries().deleted_in_dry_run.insert(uid.to_owned());
    }

    /// Whether the object with this UID is still there only because this is a dry run.
    pub fn would_be_deleted(&self, uid: &str) -> bool {
        self.entries().deleted_in_dry_run.contains(uid)
    }

    pub fn is_handed_over(&self, id: &ObjectId) -> bool {
        matches!(self.declined(id), Some(Declined::HandedOver(_)))
    }

    /// Notes a later state of an object, if this run has applied it.
    pub fn update_live(&self, id: &ObjectId, live: &Value) {
        if let Some(applied) = self.entries().applied.get_mut(real_id(self.plan, id)) {
            applied.live = live.clone();
        }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
