//! Finds the live object for an identity, or makes sure that there is none.
//!
//! What is found to be gone leaves its inventory for good. So when the cluster does not serve an
//! object's kind, that alone is not taken for an answer.

use serde_json::Value;

use super::driver::Driver;
use super::real_id;
use crate::cluster::Error;
use crate::cluster::api::Collection;
use crate::object::{Fields, ObjectId, kinds};

/// Discovery lags a moment behind a CRD that has just stopped serving a version.
const ATTEMPTS: u32 = 4;

pub(super) struct Found {
    pub collection: Collection,
    pub live: Value,
}

impl Driver<'_> {
    /// `None` only if the object certainly does not exist.
    pub(super) async fn find(&self, id: &ObjectId) -> Result<Option<Found>, Error> {
        let id = real_id(self.plan, id);
        let mut attempt = 1;
        loop {
            let error = match self.find_once(id).await {
                Err(error @ Error::Unreachable(_)) => error,
                result => return result,
            };
            if !self.api.sleep_before_retry(attempt, ATTEMPTS).await {
                return Err(error);
            }
            attempt += 1;
        }
    }

    async fn find_once(&self, id: &ObjectId) -> Result<Option<Found>, Error> {
        let Some(collection) = self.collection_of(id).await? else {
            self.require_that_kind_is_gone(id).await?;
            return Ok(None);
        };
        let Some(live) = self.api.get(&collection, &id.name).await? else {
            return Ok(None);
        };
        // Without its UID, the object would be taken for a namesake of the recorded one.
        if live["metadata"]["uid"].text().is_empty() {
            return Err(cannot_tell(id));
        }
        Ok(Some(Found { collection, live }))
    }

    /// Fails unless the cluster can hold no object of a kind that nothing has answered for.
    async fn require_that_kind_is_gone(&self, id: &ObjectId) -> Result<(), Error> {
        if kinds::has_go_type(&id.kind) && id.kind != "Subscription" {
            return Err(cannot_tell(id));
        }
        let is_defined = match self.has_crd_for(id).await {
            // The server never accepted the object, so there is nothing to lose track of.
            Err(Error::Forbidden(_)) if !self.was_ever_written(id) => return Ok(()),
            answer => answer?,
        };
        // A CRD that serves no version still keeps its objects.
        if is_defined {
            return Err(cannot_tell(id));
        }
        Ok(())
    }

    async fn has_crd_for(&self, id: &ObjectId) -> Result<bool, Error> {
        let crds = Collection::new("apiextensions.k8s.io/v1", None, "customresourcedefinitions");
        let crds = self.api.list(&crds, "").await?;
        Ok(crds
            .iter()
            .any(|crd| crd["spec"]["group"] == id.group && crd["spec"]["names"]["kind"] == id.kind))
    }

    pub(super) fn was_ever_written(&self, id: &ObjectId) -> bool {
        let records = self.records_of(id);
        records.iter().any(|record| record.object.uid.is_some())
    }
}

fn cannot_tell(id: &ObjectId) -> Error {
    Error::refused(
        format!("the cluster does not answer for {id}, which may still exist"),
        "have the cluster serve that kind again, or delete its CRD",
    )
}
