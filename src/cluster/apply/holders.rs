//! Decides whether a step may write an object that exists.
//!
//! The plan's conflict rules have settled that between packages that want the object. This leaves
//! the objects that other tools have written, and those that a package has kept without wanting
//! them any more.

use serde_json::{Map, Value, json};

use super::desired;
use super::driver::{Driver, Record};
use super::other_tools::OtherTool;
use crate::cluster::api::Collection;
use crate::cluster::{Error, live};
use crate::object::{Fields, ObjectId};
use crate::plan::installed::{Ownership, is_annotated_to_keep};
use crate::plan::{Prune, Step};

impl Driver<'_> {
    /// Whoever holds a live object that no `apply` has written, unless it is to be taken by force.
    pub(super) fn tool_to_yield_to(&self, id: &ObjectId, live: &Value) -> Option<OtherTool> {
        let records = self.records_of(id);
        let is_recorded = records.iter().any(|record| record.has_uid_of(live));
        if self.force || is_recorded || live::our_fields(live).is_some() {
            return None;
        }
        Some(OtherTool::holding(live))
    }

    /// The other package that has kept the live object, unless it is to be taken by force.
    pub(super) fn keeper_to_yield_to(
        &self,
        step: &Step,
        content: &Value,
        live: &Value,
    ) -> Option<OtherTool> {
        if self.force || self.has_written_before(step, live) {
            return None;
        }
        let is_annotated = is_annotated_to_keep(&live["metadata"]["annotations"]);
        let mut keeper = None;
        for record in self.records_of(step.real_id()) {
            if self.is_a_claimant(step, &record) || !record.is_of(live) {
                continue;
            }
            let ownership = record.object.ownership;
            let keeps = if self.changing.contains(record.holder) {
                // It gives the object up in this very run.
                let keeps_everything = self.plan.pruning.level == Prune::None;
                ownership != Ownership::Yields && (is_annotated || keeps_everything)
            } else if ownership == Ownership::Holds && record.has_uid_of(live) {
                // The conflict rules have let the step share the object, or win it.
                return None;
            } else {
                ownership == Ownership::Leftover
            };
            if keeps {
                keeper = Some(record.holder);
            }
        }
        // The first release dropped a kept object from its inventory. One that has this very
        // content may be the work of a crashed or a concurrent run for this package.
        let is_forgotten = is_annotated
            && live::our_fields(live).is_some()
            && !desired::was_last_applied(live, content);
        if keeper.is_some() || is_forgotten {
            return Some(OtherTool::keeping(keeper));
        }
        None
    }

    /// Puts back the annotations that kept an object, if a step has just taken it from another
    /// package. All packages share a field manager, so the step's write has removed them. They are
    /// merged and not applied, so that no later write does that again.
    pub(super) async fn restore_keep_annotations(
        &self,
        step: &Step,
        before: &Value,
        collection: &Collection,
    ) -> Result<(), Error> {
        let id = step.real_id();
        let Some(applied) = self.journal.applied(id) else {
            return Ok(());
        };
        let is_still_kept = is_annotated_to_keep(&applied.live["metadata"]["annotations"]);
        if is_still_kept || self.has_written_before(step, before) {
            return Ok(());
        }
        let mut annotations = Map::new();
        for (key, value) in before["metadata"]["annotations"].entries() {
            if is_annotated_to_keep(&json!({key: value})) {
                annotations.insert(key.to_owned(), value.clone());
            }
        }
        if !annotations.is_empty() {
            let patch = json!({"metadata": {"annotations": annotations}});
            self.api.merge(collection, &id.name, &patch).await?;
        }
        Ok(())
    }

    /// Whether a package that claims the step has given this very object its content.
    fn has_written_before(&self, step: &Step, live: &Value) -> bool {
        self.records_of(step.real_id()).iter().any(|record| {
            self.is_a_claimant(step, record)
                && record.has_uid_of(live)
                && record.object.ownership != Ownership::Yields
        })
    }

    fn is_a_claimant(&self, step: &Step, record: &Record<'_>) -> bool {
        let package = &record.holder.package;
        record.holder.namespace == self.plan.namespace()
            && (step.holders.contains(package) || step.losers.contains(package))
    }
}
