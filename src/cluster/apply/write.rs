//! Applies one step, and waits for one object.

use serde_json::Value;

use super::{Applied, Driver, ObjectOutcome, desired};
use crate::cluster::api::{Collection, MANAGER};
use crate::cluster::{Error, live, schema};
use crate::graph::{Outcome, Reason, mutation};
use crate::object::{Fields, ObjectId, kinds};
use crate::plan::installed::Ownership;
use crate::plan::{Step, rbac};

fn invalid(message: String) -> Error {
    Error::refused(message, "correct the bundle, and apply it again")
}

impl Driver<'_> {
    pub(super) async fn apply(&self, step: &Step) -> Result<Outcome, Error> {
        let (id, _slot) = (step.object(), self.slots.acquire().await);
        if step.outline()["metadata"]["name"].text().is_empty() {
            return Err(invalid(
                "it has no name, so a second run could not find it again".to_owned(),
            ));
        }
        // A dry run has not really created what this object needs, so the server cannot judge it.
        let is_imagined = |(needed, reason): (&ObjectId, Reason)| {
            let is_new = self
                .applied(needed)
                .is_some_and(|applied| applied.outcome != ObjectOutcome::Unchanged);
            is_new
                && matches!(
                    reason,
                    Reason::Definition | Reason::Namespace | Reason::Mutation
                )
        };
        let is_unverifiable =
            self.api.is_dry() && self.plan.graph().dependencies(id).any(is_imagined);
        match self.write_step(step, is_unverifiable).await {
            Err(Error::Rejected { code: 404, .. } | Error::Refused { .. }) if is_unverifiable => {
                self.record(
                    id,
                    Applied {
                        live: step.manifest().clone(),
                        outcome: ObjectOutcome::Created,
                        left_to: None,
                    },
                );
                Ok(Outcome::Done)
            }
            // The server may quote what was substituted.
            Err(Error::Rejected { code, .. }) if self.reads_a_secret(id) => Err(Error::rejected(
                code,
                "it is refused; the reason may quote a Secret, and is withheld",
            )),
            result => result,
        }
    }

    fn reads_a_secret(&self, id: &ObjectId) -> bool {
        let annotated = self.steps[id]
            .body
            .annotation(mutation::ANNOTATION)
            .is_some();
        annotated
            && self
                .plan
                .graph()
                .dependencies(id)
                .any(|(source, _)| source.kind == "Secret")
    }

    async fn write_step(&self, step: &Step, is_unverifiable: bool) -> Result<Outcome, Error> {
        let (id, mut manifest) = (step.object(), step.manifest().clone());
        self.await_installed_dependencies(id).await?;
        for substitution in mutation::substitutions(id, &manifest).map_err(invalid)? {
            substitution
                .make(&self.source(id, &substitution.source).await?, &mut manifest)
                .map_err(invalid)?;
        }
        desired::respell(id, &mut manifest);
        let api_version = manifest["apiVersion"].text();
        let is_defined_here = self
            .plan
            .graph()
            .dependencies(id)
            .any(|(_, reason)| reason == Reason::Definition);
        let mut attempt = 0;
        let collection = loop {
            attempt += 1;
            match self
                .api
                .collection(api_version, id, self.plan.namespace())
                .await?
            {
                Some(collection) => break collection,
                // Discovery lags a moment behind a new CRD.
                None if is_defined_here
                    && !is_unverifiable
                    && self.api.sleep_before_retry(attempt, 8).await => {}
                None => {
                    return Err(invalid(format!(
                        "the cluster does not serve {} in `{api_version}`",
                        id.kind
                    )));
                }
            }
        };
        // The published schema of a CRD that this run has just changed may still be the old one.
        let is_typed =
            kinds::olm_kind(&id.kind).is_some_and(|known| known.typed || !is_defined_here);
        self.api
            .until_no_conflict(|| self.reconcile(step, &manifest, &collection, is_typed))
            .await
    }

    async fn reconcile(
        &self,
        step: &Step,
        manifest: &Value,
        collection: &Collection,
        is_typed: bool,
    ) -> Result<Outcome, Error> {
        let id = step.object();
        let live = self.api.get(collection, &id.name).await?;
        if live
            .as_ref()
            .is_some_and(|live| !live["metadata"]["deletionTimestamp"].is_null())
        {
            return Err(invalid(
                "it is being deleted; apply again when it is gone".to_owned(),
            ));
        }
        let holder = live
            .as_ref()
            .filter(|_| !self.force)
            .and_then(|live| self.foreign_holder(id, live));
        let mut object = manifest.clone();
        self.tie_to_owners(step, &mut object, live.as_ref());
        if holder.is_none() {
            desired::stamp(&mut object, manifest);
        }
        if let Some(live) = live.as_ref().filter(|_| id.is_crd()) {
            desired::yield_conversion(&mut object, live);
        }
        // The schema is a large download, which an unchanged object seldom needs.
        let is_satisfied = |object: &Value| {
            live.as_ref()
                .is_some_and(|live| live::satisfies(live, object))
        };
        let mut unchanged = is_satisfied(&object);
        if !unchanged && is_typed {
            schema::conform(self.api, &mut object).await?;
            unchanged = is_satisfied(&object);
        }
        let (live, outcome) = match (live, &holder) {
            (Some(live), _) if unchanged => (live, ObjectOutcome::Unchanged),
            (_, Some(holder)) => {
                return Ok(Outcome::Declined(format!(
                    "it is held by {holder}; pass --force to take it"
                )));
            }
            (Some(live), None) => {
                object["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
                (
                    self.api.apply(collection, &id.name, &object).await?,
                    ObjectOutcome::Updated,
                )
            }
            (None, None) => {
                // A version that no object has: ignored on creation, and a conflict if someone else was faster.
                object["metadata"]["resourceVersion"] = "1".into();
                (
                    self.api.apply(collection, &id.name, &object).await?,
                    ObjectOutcome::Created,
                )
            }
        };
        self.record(
            id,
            Applied {
                live,
                outcome,
                left_to: holder,
            },
        );
        Ok(Outcome::Done)
    }

    fn tie_to_owners(&self, step: &Step, object: &mut Value, live: Option<&Value>) {
        let id = step.object();
        if !step.is_owned() {
            return;
        }
        if id.namespace.is_some() {
            let releases = step
                .holders
                .iter()
                .chain(&step.losers)
                .filter_map(|package| self.plan.release(package));
            let csvs: Vec<_> = releases
                .filter_map(|release| self.applied(release.csv.object()))
                .map(|csv| csv.live)
                .collect();
            return desired::add_owners(object, live, &csvs);
        }
        // Labels have room for one owner. Packages that share the object must not take turns in them.
        let others = self
            .installed
            .iter()
            .filter(|(holder, _)| !self.touched.contains(holder));
        let is_shared = others
            .filter_map(|(_, other)| other.objects.get(id))
            .any(|held| held.ownership == Ownership::Holds && held.content == step.content);
        for (key, ours) in
            rbac::owner_labels(step.resolving().as_str(), self.plan.namespace()).entries()
        {
            let theirs = live
                .and_then(|live| live["metadata"]["labels"].get(key))
                .filter(|_| is_shared);
            object.set(&["metadata", "labels", key], theirs.unwrap_or(ours).clone());
        }
    }

    /// Who holds a live object that no `apply` has written.
    fn foreign_holder(&self, id: &ObjectId, live: &Value) -> Option<String> {
        let metadata = &live["metadata"];
        let mut recorded = self
            .installed
            .values()
            .filter_map(|each| each.objects.get(id)?.uid.as_deref());
        if live::our_fields(live).is_some() || recorded.any(|uid| metadata["uid"] == uid) {
            return None;
        }
        let csv = metadata["ownerReferences"]
            .items()
            .iter()
            .find(|owner| owner["kind"] == kinds::CSV)
            .map(|owner| &owner["name"]);
        let managers = metadata["managedFields"]
            .items()
            .iter()
            .filter(|entry| entry["subresource"].is_null());
        let managers: Vec<_> = managers
            .map(|entry| entry["manager"].text())
            .filter(|name| *name != MANAGER)
            .collect();
        let marks = [
            ("the CSV", csv.unwrap_or(&metadata["labels"]["olm.owner"])),
            (
                "the Helm release",
                &metadata["annotations"]["meta.helm.sh/release-name"],
            ),
            (
                "the inventory",
                &metadata["annotations"]["config.k8s.io/owning-inventory"],
            ),
            (
                "the tool",
                &metadata["labels"]["app.kubernetes.io/managed-by"],
            ),
        ];
        let named = marks
            .iter()
            .find_map(|(what, name)| Some(format!("{what} {}", name.as_str()?)));
        let written_by = if managers.is_empty() {
            String::new()
        } else {
            format!(" (written by {})", managers.join(", "))
        };
        Some(format!(
            "{}{written_by}",
            named.as_deref().unwrap_or("another tool")
        ))
    }

    /// Where a step's object, or an installed one, lives now. `None` if its kind is no longer served.
    pub(super) async fn find(&self, id: &ObjectId) -> Result<Option<Collection>, Error> {
        let recorded = || {
            self.installed
                .values()
                .find_map(|each| each.objects.get(id))
                .map(|held| held.api_version.as_str())
        };
        let written = self
            .steps
            .get(id)
            .map(|step| step.body.api_version())
            .or_else(recorded)
            .unwrap_or("v1");
        let found = self
            .api
            .collection(desired::api_version(id, written), id, self.plan.namespace())
            .await?;
        if found.is_some() || id.group.is_empty() {
            return Ok(found);
        }
        for version in self.api.api_versions_of(&id.group).await? {
            if let Some(collection) = self
                .api
                .collection(&version, id, self.plan.namespace())
                .await?
            {
                return Ok(Some(collection));
            }
        }
        Ok(None)
    }

    async fn source(&self, target: &ObjectId, named: &ObjectId) -> Result<Value, Error> {
        let is_meant = |id: &ObjectId| {
            id == named
                || *id
                    == ObjectId {
                        namespace: None,
                        ..named.clone()
                    }
        };
        let id = self
            .plan
            .graph()
            .dependencies(target)
            .map(|(id, _)| id)
            .find(|id| is_meant(id))
            .unwrap_or(named);
        let live = match (self.applied(id), self.find(id).await?) {
            (Some(applied), _) => Some(applied.live),
            (None, Some(collection)) => self.api.get(&collection, &id.name).await?,
            (None, None) => None,
        };
        live.ok_or_else(|| {
            invalid(format!(
                "{id}, which it reads a value from, is not on the cluster"
            ))
        })
    }

    /// The state machine waits only for what this run applies.
    async fn await_installed_dependencies(&self, id: &ObjectId) -> Result<(), Error> {
        let explicit = self
            .plan
            .graph()
            .dependencies(id)
            .filter(|(needed, reason)| reason.is_explicit() && !self.steps.contains_key(needed));
        for needed in explicit.map(|(needed, _)| needed).collect::<Vec<_>>() {
            if self.await_ready(needed).await? != Outcome::Done {
                return Err(invalid(format!(
                    "it depends on the installed {needed}, which is gone or did not become ready"
                )));
            }
        }
        Ok(())
    }

    pub(super) async fn await_ready(&self, id: &ObjectId) -> Result<Outcome, Error> {
        if self.api.is_dry()
            || self
                .applied(id)
                .is_some_and(|applied| live::is_ready(&applied.live))
        {
            return Ok(Outcome::Done);
        }
        let gone = || Outcome::Failed("it was deleted before it became ready".to_owned());
        let Some(collection) = self.find(id).await? else {
            return Ok(gone());
        };
        let judge = |object: Option<&Value>| {
            let Some(object) = object else {
                return Some(gone());
            };
            let names = live::condition(object, "NamesAccepted");
            if id.is_crd() && names["status"] == "False" {
                return Some(Outcome::Failed(format!(
                    "its names are not accepted: {}",
                    names["message"].text()
                )));
            }
            live::is_ready(object).then(|| {
                // Substitutions read what the object is once it is ready.
                self.applied(id).into_iter().for_each(|applied| {
                    self.record(
                        id,
                        Applied {
                            live: object.clone(),
                            ..applied
                        },
                    )
                });
                Outcome::Done
            })
        };
        Ok(self
            .api
            .watch(&collection, &id.name, judge)
            .await?
            .unwrap_or(Outcome::TimedOut))
    }
}
