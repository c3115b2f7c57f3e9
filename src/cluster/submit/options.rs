//! The caller's labels and owners, and how they join those that an object already has.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use crate::StepForm;
use crate::cluster::Error;
use crate::cluster::api::{Api, Collection};
use crate::object::Fields;

/// The options of [`Cluster::submit_with`](crate::cluster::Cluster::submit_with): labels, owners
/// and the form of the steps. None is part of the fingerprint, or changes the InstallPlan's name.
///
/// Callers who submit the same plan therefore share one InstallPlan. A later submit only ever adds
/// to it, so that two controllers cannot undo each other's writes:
///
/// - A missing label or owner is added, and nothing is removed.
/// - A label that has another value keeps it, with a warning.
/// - A second controller is added as a plain owner, with a warning.
/// - A plan that is refused gets nothing. One that is replaced has only the new labels and owners.
///
/// The ConfigMaps of steps by reference get the labels too. They get the owners, as plain owners,
/// if they are in the plan's namespace or the owner is cluster-scoped. One that exists without an
/// owner is given none, because other plans may count on it to stay.
///
/// ```
/// use installplan::cluster::SubmitOptions;
/// use k8s_openapi::api::core::v1::ConfigMap;
/// use kube::Resource;
///
/// fn options_for(owner: &ConfigMap) -> SubmitOptions {
///     SubmitOptions::new()
///         .label("app.kubernetes.io/managed-by", "my-operator")
///         .owners(owner.controller_owner_ref(&()))
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SubmitOptions {
    labels: BTreeMap<String, String>,
    pub(super) owners: Vec<OwnerReference>,
    pub(super) step_form: StepForm,
}

impl SubmitOptions {
    /// No labels, no owners, and steps that are inline where they fit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a label.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    /// Adds owners, each of which must be in the plan's namespace or cluster-scoped.
    ///
    /// Kubernetes deletes the InstallPlan when all its owners are gone. What OLM has installed
    /// from it stays.
    pub fn owners(mut self, owners: impl IntoIterator<Item = OwnerReference>) -> Self {
        self.owners.extend(owners);
        self
    }

    /// With [`StepForm::Reference`], steps refer to ConfigMaps even if they would fit inline.
    pub fn step_form(self, step_form: StepForm) -> Self {
        Self { step_form, ..self }
    }

    pub(super) fn has_metadata(&self) -> bool {
        !self.labels.is_empty() || !self.owners.is_empty()
    }

    /// Adds the labels and owners that an object lacks.
    pub(super) fn add_to(&self, object: &mut Value, warnings: &mut Vec<String>) {
        for (key, value) in &self.labels {
            add_label(object, key, value, warnings);
        }
        for owner in &self.owners {
            add_owner(object, owner, warnings);
        }
    }

    /// Writes the labels and owners that a live object lacks, and returns it as it then is.
    pub(super) async fn add_to_live(
        &self,
        api: &Api,
        collection: &Collection,
        mut live: Value,
        warnings: &mut Vec<String>,
    ) -> Result<Value, Error> {
        let before = live["metadata"].clone();
        self.add_to(&mut live, warnings);
        let metadata = &live["metadata"];
        if *metadata == before {
            return Ok(live);
        }
        // A merge patch replaces the whole list of owners, so it must not cross another write.
        let patch = json!({"metadata": {
            "uid": metadata["uid"],
            "resourceVersion": metadata["resourceVersion"],
            "labels": metadata["labels"],
            "ownerReferences": metadata["ownerReferences"],
        }});
        api.merge(collection, metadata["name"].text(), &patch).await
    }
}

fn add_label(object: &mut Value, key: &str, value: &str, warnings: &mut Vec<String>) {
    let labels = &object["metadata"]["labels"];
    match labels.get(key).and_then(Value::as_str) {
        None => object.set(&["metadata", "labels", key], value),
        Some(present) if present == value => {}
        Some(present) => warnings.push(format!(
            "{} keeps its label {key}={present}, and does not get the value {value}",
            describe(object)
        )),
    }
}

fn add_owner(object: &mut Value, owner: &OwnerReference, warnings: &mut Vec<String>) {
    let metadata = &object["metadata"];
    // An object that owned itself would never be collected.
    if metadata["uid"] == owner.uid {
        return;
    }
    let mut owners = metadata["ownerReferences"].items().to_vec();
    let mut owner = owner.clone();
    // The server refuses an object with two controllers.
    if owner.controller == Some(true)
        && let Some(controller) = owners.iter().find(|each| each["controller"] == true)
        && controller["uid"] != owner.uid
    {
        owner.controller = None;
        warnings.push(format!(
            "{} is controlled by the {} {}, so the {} {} is a plain owner",
            describe(object),
            controller["kind"].text(),
            controller["name"].text(),
            owner.kind,
            owner.name
        ));
    }
    if !owners.iter().any(|each| each["uid"] == owner.uid) {
        owners.push(json!(owner));
        object.set(&["metadata", "ownerReferences"], owners);
    }
}

fn describe(object: &Value) -> String {
    let kind = object["kind"].text();
    let name = object["metadata"]["name"].text();
    format!("the {kind} {name}")
}
