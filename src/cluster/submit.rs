//! Hands a plan to OLM exactly once.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::api::{Api, Collection};
use super::{Cluster, Error, ErrorKind, approve, csvs, wait};
use crate::bundle::config_map::{self, View};
use crate::finding::Place;
use crate::object::{Fields, kinds};
use crate::plan::document::{self, Documents, FINGERPRINT};
use crate::plan::{Plan, StepForm};

/// What [`Cluster::submit`] found, and did about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SubmitState {
    /// The plan was absent, and is created.
    Created,
    /// The plan had no status, which is now written.
    Finished,
    /// The plan had failed or lost its CSV, and is created anew.
    Replaced,
    /// The plan waits or runs. Nothing was written.
    Pending,
    /// The plan is complete, and its CSVs exist. Nothing was written.
    Complete,
}

impl fmt::Display for SubmitState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Created => "created",
            Self::Finished => "finished (it had no status)",
            Self::Replaced => "replaced",
            Self::Pending => "already submitted",
            Self::Complete => "already complete",
        })
    }
}

/// The result of [`Cluster::submit`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Submission {
    /// What happened.
    pub state: SubmitState,
    /// The InstallPlan's phase, such as `RequiresApproval`.
    pub phase: String,
    /// What will keep OLM from running the plan.
    pub warnings: Vec<String>,
}

impl Cluster {
    /// Creates the InstallPlan unless it exists. It is safe to run again, also concurrently and after a crash.
    ///
    /// Steps are inline where that fits, and by reference otherwise.
    pub async fn submit(&self, plan: &Plan) -> Result<Submission, Error> {
        self.submit_as(plan, StepForm::Inline).await
    }

    pub(crate) async fn submit_as(&self, plan: &Plan, form: StepForm) -> Result<Submission, Error> {
        Error::unless_runnable(plan)?;
        let inline = Some(plan.inline())
            .filter(|inline| form == StepForm::Inline && document::oversize(inline).is_none());
        let documents = inline.map_or_else(
            || plan.by_reference(),
            |install_plan| {
                Ok(Documents {
                    config_maps: vec![],
                    install_plan,
                })
            },
        )?;
        let api = &self.api();
        let plans = &api.olm_collection("InstallPlan", plan.namespace()).await?;
        let submitter = Submitter {
            api,
            plans,
            plan,
            documents,
            retry: self.retry,
        };
        let (state, phase) = api.until_no_conflict(|| submitter.attempt()).await?;
        let warnings = if state == SubmitState::Complete {
            None
        } else {
            operator_group_warning(api, plan.namespace()).await
        };
        Ok(Submission {
            state,
            phase,
            warnings: warnings.into_iter().collect(),
        })
    }
}

struct Submitter<'s> {
    api: &'s Api,
    plans: &'s Collection,
    plan: &'s Plan,
    documents: Documents,
    retry: bool,
}

impl Submitter<'_> {
    /// Every write is guarded, and losing a race is a conflict, after which the table is consulted again.
    async fn attempt(&self) -> Result<(SubmitState, String), Error> {
        let name = self.plan.name();
        let Some(live) = self.api.get(self.plans, &name).await? else {
            self.prepare().await?;
            return self.create(SubmitState::Created).await;
        };
        let phase = live["status"]["phase"].text();
        self.check_identity(&live).await?;
        let trouble = match phase {
            "" => {
                self.prepare().await?;
                return self.write_status(live, SubmitState::Finished).await;
            }
            "Failed" => format!(
                "has failed, and never runs again: {}",
                wait::explanation(&live)
            ),
            "Complete" => match self.missing_csv().await? {
                Some(csv) => format!("is complete, but its CSV {csv} is gone"),
                None => return Ok((SubmitState::Complete, phase.to_owned())),
            },
            _ => return Ok((SubmitState::Pending, phase.to_owned())),
        };
        if !self.retry {
            return Err(Error::refused(
                format!("the plan {name} {trouble}"),
                "remove the cause, and submit again with retry turned on",
            )
            .with_kind(if phase == "Failed" {
                ErrorKind::PlanFailed
            } else {
                ErrorKind::CsvGone
            }));
        }
        self.prepare().await?;
        self.api.delete(self.plans, &live).await?;
        if self.api.is_dry() {
            return Ok((SubmitState::Replaced, self.phase()));
        }
        self.create(SubmitState::Replaced).await
    }

    fn phase(&self) -> String {
        self.documents.install_plan["status"]["phase"]
            .text()
            .to_owned()
    }

    async fn check_identity(&self, live: &Value) -> Result<(), Error> {
        let (name, ours) = (self.plan.name(), self.plan.fingerprint().to_string());
        let refuse = |what: String| {
            let hint = format!(
                "submit it as it is there, or delete it: kubectl delete installplan {name} -n {}",
                self.plan.namespace()
            );
            Err(Error::refused(
                format!("the plan {name} exists with {what}"),
                hint,
            ))
        };
        let (stated, approval) = (
            live["metadata"]["annotations"][FINGERPRINT].text(),
            live["spec"]["approval"].text(),
        );
        if stated != ours {
            return refuse(format!("another fingerprint: `{stated}`, not {ours}"));
        }
        if approval != self.plan.approval.name() {
            return refuse(format!(
                "another approval: {approval}, not {}",
                self.plan.approval.name()
            ));
        }
        // The steps of a plan that will not run again no longer matter.
        if live["status"]["plan"].is_blank()
            || matches!(live["status"]["phase"].text(), "Complete" | "Failed")
        {
            return Ok(());
        }
        match approve::resolve(self.api, live).await {
            Ok(actual) if actual.fingerprint() == self.plan.fingerprint() => Ok(()),
            Ok(actual) => refuse(format!(
                "edited steps, whose fingerprint is {}",
                actual.fingerprint()
            )),
            Err(Error::Plan(error)) => refuse(format!(
                "steps that cannot be read: {}",
                error.findings()[0].message
            )),
            Err(error) => Err(error),
        }
    }

    async fn missing_csv(&self) -> Result<Option<String>, Error> {
        let csvs = self
            .api
            .olm_collection(kinds::CSV, self.plan.namespace())
            .await?;
        for release in &self.plan.releases {
            if self
                .api
                .get(&csvs, release.name().as_str())
                .await?
                .is_none()
            {
                return Ok(Some(release.name().to_string()));
            }
        }
        Ok(None)
    }

    /// Refuses a CSV that OLM would not update, and creates the ConfigMaps, which must exist before the steps do.
    async fn prepare(&self) -> Result<(), Error> {
        let csvs = self
            .api
            .olm_collection(kinds::CSV, self.plan.namespace())
            .await?;
        for release in &self.plan.releases {
            if let Some(live) = self.api.get(&csvs, release.name().as_str()).await?
                && !csvs::has_content_of(self.api, &live, &release.csv).await?
            {
                let message = format!(
                    "the CSV {} exists with other content, and OLM would keep that and report success",
                    release.name()
                );
                return Err(Error::refused(
                    message,
                    "give the new CSV a new name and version, or delete the installed one",
                ));
            }
        }
        for config_map in &self.documents.config_maps {
            self.ensure_config_map(config_map).await?;
        }
        Ok(())
    }

    async fn ensure_config_map(&self, config_map: &Value) -> Result<(), Error> {
        let (name, namespace) = (
            config_map["metadata"]["name"].text(),
            config_map["metadata"]["namespace"].text(),
        );
        let collection = Collection::config_maps(Some(namespace));
        let Some(live) = self.api.get(&collection, name).await? else {
            // What was approved must be what runs.
            let mut sealed = config_map.clone();
            sealed["immutable"] = true.into();
            return self.api.create(&collection, &sealed).await.map(drop);
        };
        let content = |object| {
            config_map::read(object, &Place::named(name), View::Olm)
                .ok()
                .map(|data| config_map::name(&data))
        };
        if live["metadata"]["labels"]["olm.managed"] == "true"
            && content(&live) == content(config_map)
        {
            return Ok(());
        }
        let message = format!(
            "the ConfigMap {namespace}/{name} exists, but not with this bundle and the label olm.managed"
        );
        Err(Error::refused(
            message,
            format!("delete it: kubectl delete configmap {name} -n {namespace}"),
        ))
    }

    async fn create(&self, state: SubmitState) -> Result<(SubmitState, String), Error> {
        let mut object: Value = self
            .documents
            .install_plan
            .entries()
            .filter(|(key, _)| *key != "status")
            .map(|(key, value)| (key, value.clone()))
            .collect();
        // OLM collects the lowest generations first, and a Subscription would adopt one above the highest.
        let others = self.api.list(self.plans, "").await?;
        if let Some(highest) = others
            .iter()
            .filter_map(|other| other["spec"]["generation"].as_i64())
            .max()
        {
            object["spec"]["generation"] = highest.into();
        }
        let created = self.api.create(self.plans, &object).await?;
        if self.api.is_dry() {
            Ok((state, self.phase()))
        } else {
            self.write_status(created, state).await
        }
    }

    async fn write_status(
        &self,
        mut live: Value,
        state: SubmitState,
    ) -> Result<(SubmitState, String), Error> {
        live["status"] = self.documents.install_plan["status"].clone();
        self.api
            .replace_status(self.plans, &self.plan.name(), &live)
            .await?;
        Ok((state, self.phase()))
    }
}

async fn operator_group_warning(api: &Api, namespace: &str) -> Option<String> {
    let groups = Collection::new(
        &format!("{}/v1", kinds::OLM),
        Some(namespace),
        "operatorgroups",
    );
    match api.list(&groups, "").await.map(|listed| listed.len()) {
        Ok(1) => None,
        Ok(0) => Some(format!(
            "the namespace {namespace} has no OperatorGroup; OLM will not run the plan until you create one"
        )),
        Ok(count) => Some(format!(
            "the namespace {namespace} has {count} OperatorGroups; OLM will not run the plan until one is left"
        )),
        Err(error) => Some(format!(
            "cannot tell whether the namespace {namespace} has its one OperatorGroup: {error}"
        )),
    }
}
