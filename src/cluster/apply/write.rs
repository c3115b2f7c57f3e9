//! Applies one step.
//!
//! The manifest gets its apply-time mutations, and becomes the [`desired`] object. That is compared
//! with the live object, and is written if it differs and nobody else holds it.

use serde_json::Value;

use super::driver::Driver;
use super::journal::{Applied, Declined};
use super::{ObjectOutcome, desired};
use crate::cluster::api::Collection;
use crate::cluster::{Error, live, schema};
use crate::graph::{Outcome, Reason, mutation};
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::Step;

/// How often discovery is asked for a kind whose CRD is new.
const DISCOVERY_ATTEMPTS: u32 = 8;
/// A resource version that no object has. The server ignores it when it creates the object, and
/// reports a conflict if someone else was faster.
const VERSION_OF_NO_OBJECT: &str = "1";

impl Driver<'_> {
    pub(super) async fn apply(&self, step: &Step) -> Result<Outcome, Error> {
        let _permit = self.slots.acquire().await;
        if step.body.metadata("name").text().is_empty() {
            return Err(invalid(
                "it has no name, so a second run could not find it again",
            ));
        }
        match self.write_step(step).await {
            Err(Error::Rejected { code: 404, .. } | Error::Refused { .. })
                if self.needs_an_unstored_write(step) =>
            {
                let assumed = Applied {
                    live: step.manifest().clone(),
                    outcome: ObjectOutcome::Created,
                    left_to: None,
                };
                Ok(self.journal.record_applied(step.object(), assumed))
            }
            // The server may quote what was substituted.
            Err(Error::Rejected { code, .. }) if self.reads_a_secret(step) => Err(Error::rejected(
                code,
                "it is refused; the reason may quote a Secret, and is withheld",
            )),
            result => result,
        }
    }

    /// Whether this is a dry run that has only pretended to write the step's CRD, its Namespace or
    /// the source of a mutation. The server cannot judge the step then.
    fn needs_an_unstored_write(&self, step: &Step) -> bool {
        if !self.api.is_dry() {
            return false;
        }
        for (needed, reason) in self.plan.graph().dependencies(step.object()) {
            let must_be_stored = matches!(
                reason,
                Reason::Definition | Reason::Namespace | Reason::Mutation
            );
            if must_be_stored
                && let Some(applied) = self.journal.applied(needed)
                && applied.outcome != ObjectOutcome::Unchanged
            {
                return true;
            }
        }
        false
    }

    fn reads_a_secret(&self, step: &Step) -> bool {
        let has_mutations = step.body.annotation(mutation::ANNOTATION).is_some();
        let mut dependencies = self.plan.graph().dependencies(step.object());
        has_mutations && dependencies.any(|(source, _)| source.kind == "Secret")
    }

    /// Whether the CRD of the step's kind is in the plan's graph, and so may have just changed.
    fn has_crd_in_graph(&self, step: &Step) -> bool {
        let mut dependencies = self.plan.graph().dependencies(step.object());
        dependencies.any(|(_, reason)| reason == Reason::Definition)
    }

    async fn write_step(&self, step: &Step) -> Result<Outcome, Error> {
        self.await_installed_dependencies(step).await?;
        let manifest = self.mutated_manifest(step).await?;
        let content = desired::object_of(manifest, step.real_id());
        let api_version = content["apiVersion"].text();
        let collection = self.discover_collection(step, api_version).await?;
        self.api
            .until_no_conflict(|| self.reconcile(step, &content, &collection))
            .await
    }

    /// The graph's state machine waits only for what this run applies.
    async fn await_installed_dependencies(&self, step: &Step) -> Result<(), Error> {
        let mut installed = Vec::new();
        for (needed, reason) in self.plan.graph().dependencies(step.object()) {
            if reason.is_explicit() && self.plan.step(needed).is_none() {
                installed.push(needed);
            }
        }
        for needed in installed {
            if self.await_ready(needed).await? != Outcome::Done {
                return Err(invalid(format!(
                    "it depends on the installed {needed}, which is gone or did not become ready"
                )));
            }
        }
        Ok(())
    }

    /// The manifest, with the values that its annotation takes from other objects.
    async fn mutated_manifest(&self, step: &Step) -> Result<Value, Error> {
        let mut manifest = step.manifest().clone();
        let substitutions = mutation::substitutions(step.object(), &manifest).map_err(invalid)?;
        for substitution in substitutions {
            let source_id = self.source_in_graph(step, &substitution.source);
            let Some(source) = self.read_source(source_id).await? else {
                return Err(invalid(format!(
                    "{source_id}, which it reads a value from, is not on the cluster"
                )));
            };
            substitution.make(&source, &mut manifest).map_err(invalid)?;
        }
        Ok(manifest)
    }

    /// A `sourceRef` without a namespace gets its target's, but the source may have none.
    fn source_in_graph<'s>(&'s self, step: &Step, named: &'s ObjectId) -> &'s ObjectId {
        let mut cluster_scoped = named.clone();
        cluster_scoped.namespace = None;
        for (needed, _) in self.plan.graph().dependencies(step.object()) {
            if needed == named || *needed == cluster_scoped {
                return needed;
            }
        }
        named
    }

    async fn read_source(&self, id: &ObjectId) -> Result<Option<Value>, Error> {
        if let Some(applied) = self.journal.applied(id) {
            return Ok(Some(applied.live));
        }
        match self.collection_of(id).await? {
            Some(collection) => self.api.get(&collection, &id.name).await,
            None => Ok(None),
        }
    }

    async fn discover_collection(
        &self,
        step: &Step,
        api_version: &str,
    ) -> Result<Collection, Error> {
        let id = step.real_id();
        let namespace = self.plan.namespace();
        // Discovery lags a moment behind a new CRD.
        let may_appear = self.has_crd_in_graph(step) && !self.needs_an_unstored_write(step);
        let api = self.api;
        for attempt in 1.. {
            if let Some(collection) = api.collection(api_version, id, namespace).await? {
                return Ok(collection);
            }
            if !may_appear || !api.sleep_before_retry(attempt, DISCOVERY_ATTEMPTS).await {
                break;
            }
        }
        Err(invalid(format!(
            "the cluster does not serve {} in `{api_version}`",
            id.kind
        )))
    }

    /// One attempt to give the live object this content. It is a conflict if someone else writes
    /// the object meanwhile.
    async fn reconcile(
        &self,
        step: &Step,
        content: &Value,
        collection: &Collection,
    ) -> Result<Outcome, Error> {
        let id = step.real_id();
        let Some(live) = self.api.get(collection, &id.name).await? else {
            return self.create(step, content, collection).await;
        };
        if !live["metadata"]["deletionTimestamp"].is_null() {
            return Err(invalid("it is being deleted; apply again when it is gone"));
        }

        let keeper = self.keeper_to_yield_to(step, content, &live);
        let other_tool = self.tool_to_yield_to(id, &live);
        let mut object = content.clone();
        // An owner would take a kept object along, so it counts as equal without one.
        if keeper.is_none() {
            self.tie_to_owners(step, &mut object, Some(&live));
        }
        // Another tool's object lacks our marks, and counts as equal without them.
        if other_tool.is_none() {
            desired::mark_as_applied(&mut object, content);
        }
        if id.is_crd() {
            desired::keep_conversion_webhook(&mut object, &live);
        }

        // The schema is a large download, which an unchanged object seldom needs.
        let mut is_unchanged = live::satisfies(&live, &object);
        if !is_unchanged {
            self.fit_to_schema(step, &mut object).await?;
            is_unchanged = live::satisfies(&live, &object);
        }
        let left_to = keeper.or(other_tool);
        if is_unchanged {
            let unchanged = Applied {
                live,
                outcome: ObjectOutcome::Unchanged,
                left_to,
            };
            return Ok(self.journal.record_applied(id, unchanged));
        }
        if let Some(tool) = left_to {
            return Ok(self.journal.record_declined(id, Declined::HeldBy(tool)));
        }
        object["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        let outcome = self
            .send(id, &object, collection, ObjectOutcome::Updated)
            .await?;
        self.restore_keep_annotations(step, &live, collection)
            .await?;
        Ok(outcome)
    }

    async fn create(
        &self,
        step: &Step,
        content: &Value,
        collection: &Collection,
    ) -> Result<Outcome, Error> {
        let mut object = content.clone();
        self.tie_to_owners(step, &mut object, None);
        desired::mark_as_applied(&mut object, content);
        self.fit_to_schema(step, &mut object).await?;
        object["metadata"]["resourceVersion"] = VERSION_OF_NO_OBJECT.into();
        self.send(step.real_id(), &object, collection, ObjectOutcome::Created)
            .await
    }

    async fn send(
        &self,
        id: &ObjectId,
        object: &Value,
        collection: &Collection,
        outcome: ObjectOutcome,
    ) -> Result<Outcome, Error> {
        let written = Applied {
            live: self.api.apply(collection, &id.name, object).await?,
            outcome,
            left_to: None,
        };
        Ok(self.journal.record_applied(id, written))
    }

    /// Drops what the server would drop if OLM sent the object. A kind that OLM does not run is
    /// left for the server to judge.
    async fn fit_to_schema(&self, step: &Step, object: &mut Value) -> Result<(), Error> {
        let Some(kind) = kinds::olm_kind(&step.real_id().kind) else {
            return Ok(());
        };
        // The published schema of a CRD that this run has just changed may still be the old one.
        if !kind.typed && self.has_crd_in_graph(step) {
            return Ok(());
        }
        schema::fit(self.api, object).await
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::refused(message, "correct the bundle, and apply it again")
}
