//! Reads the applied objects once more at the end of a run.
//!
//! A run for another package may have deleted one, because it read the inventories before this
//! run's claim was there. The report must not call that a success.

use futures::future::join_all;

use super::driver::{Driver, Verdicts, failure_of_one_object};
use crate::cluster::Error;
use crate::graph::{Outcome, Verdict};
use crate::object::ObjectId;
use crate::plan::ConflictRule;

impl<'d> Driver<'d> {
    /// Fails each object that would be reported as in place, and is not.
    pub(super) async fn confirm_applied(&self, verdicts: &mut Verdicts<'d>) -> Result<(), Error> {
        if self.api.is_dry() {
            return Ok(());
        }
        let mut confirmations = Vec::new();
        for (id, verdict) in verdicts.iter_mut() {
            if *verdict == Verdict::Applied {
                confirmations.push(self.confirm(id, verdict));
            }
        }
        for result in join_all(confirmations).await {
            result?;
        }
        // A bundle's copy of a CRD has no step if the package that owns the CRD is installed.
        for conflict in self.plan.conflicts() {
            let id = &conflict.object;
            if conflict.rule == ConflictRule::CrdOwner
                && self.plan.step(id).is_none()
                && let Some(failure) = self.failure_unless_there(id).await?
            {
                verdicts.push((id, failure));
            }
        }
        Ok(())
    }

    async fn confirm(&self, id: &ObjectId, verdict: &mut Verdict) -> Result<(), Error> {
        if let Some(failure) = self.failure_unless_there(id).await? {
            *verdict = failure;
        }
        Ok(())
    }

    async fn failure_unless_there(&self, id: &ObjectId) -> Result<Option<Verdict>, Error> {
        let _permit = self.slots.acquire().await;
        match self.look_again(id).await.or_else(failure_of_one_object)? {
            Outcome::Failed(reason) => Ok(Some(Verdict::Failed(reason))),
            _ => Ok(None),
        }
    }

    async fn look_again(&self, id: &ObjectId) -> Result<Outcome, Error> {
        let applied = self.journal.applied(id);
        if let Some(found) = self.find(id).await? {
            let metadata = &found.live["metadata"];
            let is_the_same = applied
                .as_ref()
                .is_none_or(|applied| applied.live["metadata"]["uid"] == metadata["uid"]);
            if is_the_same && metadata["deletionTimestamp"].is_null() {
                return Ok(Outcome::Done);
            }
        }
        let reason = match applied {
            Some(_) => "someone deleted it during this run; apply again",
            None => "the package that owns it does not have it on the cluster; apply that package",
        };
        Ok(Outcome::Failed(reason.to_owned()))
    }
}
