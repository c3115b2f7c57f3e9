//! Waits for one object to be ready, or to be gone. A dry run waits for nothing.

use serde_json::Value;

use super::driver::Driver;
use super::real_id;
use crate::cluster::api::Collection;
use crate::cluster::{Error, live};
use crate::graph::Outcome;
use crate::object::{Fields, ObjectId};

impl Driver<'_> {
    pub(super) async fn await_ready(&self, id: &ObjectId) -> Result<Outcome, Error> {
        let id = real_id(self.plan, id);
        let applied = self.journal.applied(id);
        let was_ready_at_once = applied.is_some_and(|applied| live::is_ready(&applied.live));
        if was_ready_at_once || self.api.is_dry() {
            return Ok(Outcome::Done);
        }
        let Some(collection) = self.collection_of(id).await? else {
            return Ok(deleted_too_early());
        };
        let outcome = self
            .api
            .watch(&collection, &id.name, |live| self.judge_readiness(id, live))
            .await?;
        Ok(outcome.unwrap_or(Outcome::TimedOut))
    }

    /// `None` if the object may yet become ready.
    fn judge_readiness(&self, id: &ObjectId, live: Option<&Value>) -> Option<Outcome> {
        let Some(live) = live else {
            return Some(deleted_too_early());
        };
        let names_accepted = live::condition(live, "NamesAccepted");
        if id.is_crd() && names_accepted["status"] == "False" {
            let message = names_accepted["message"].text();
            let reason = format!("its names are not accepted: {message}");
            return Some(Outcome::Failed(reason));
        }
        if !live::is_ready(live) {
            return None;
        }
        // Substitutions read the object as it is once it is ready.
        self.journal.update_live(id, live);
        Some(Outcome::Done)
    }

    pub(super) async fn await_gone(
        &self,
        id: &ObjectId,
        collection: &Collection,
    ) -> Result<Outcome, Error> {
        if self.api.is_dry() {
            return Ok(Outcome::Done);
        }
        let outcome = self.api.watch(collection, &id.name, judge_absence).await?;
        Ok(outcome.unwrap_or(Outcome::TimedOut))
    }
}

/// `None` while the object is still there.
fn judge_absence(live: Option<&Value>) -> Option<Outcome> {
    match live {
        Some(_) => None,
        None => Some(Outcome::Done),
    }
}

fn deleted_too_early() -> Outcome {
    Outcome::Failed("it was deleted before it became ready".to_owned())
}
