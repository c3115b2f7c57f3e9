//! Reads an InstallPlan back, ours or OLM's own, and works out again what it would do.
//!
//! Each entry of `status.plan` becomes a step: [`steps`] reads an inline one, and [`reference`]
//! rebuilds one from its bundle's ConfigMap as OLM would. The steps are then ordered and hashed
//! like those of a new plan, so the fingerprint never comes from an annotation.

mod reference;
pub(super) mod steps;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::document::{CONFLICTED, FINGERPRINT, SHARED};
use super::{Approval, CatalogSource, Plan, Step, Target, sharing, stages};
use crate::finding::{Code, Error, Finding, Place};
use crate::object::{Fields, ObjectId, path};
use crate::yaml::json;
use reference::{Rebuilder, Reference};

impl Plan {
    /// Reads an InstallPlan that is in memory, with the ConfigMaps that its steps refer to. They
    /// can be kube's and k8s-openapi's types, or JSON values. A plan with inline steps needs none.
    ///
    /// A plan that carries a fingerprint, and whose steps do not match it, is an error.
    ///
    /// ```
    /// use installplan::{Bundle, Plan, Planner, StepForm};
    ///
    /// let plan = Planner::new("operators").plan([&Bundle::from_dir("bundles/minimal")?])?;
    /// let list = plan.to_document(StepForm::Reference)?;
    /// let (config_map, install_plan) = (&list["items"][0], &list["items"][1]);
    /// let read_back = Plan::from_install_plan(install_plan, &[config_map])?;
    /// assert_eq!(read_back.fingerprint(), plan.fingerprint());
    /// # Ok::<(), installplan::Error>(())
    /// ```
    pub fn from_install_plan(
        install_plan: &impl Serialize,
        config_maps: &[impl Serialize],
    ) -> Result<Self, Error> {
        let place = Place::named("InstallPlan");
        let install_plan = to_json(install_plan, &place)?;
        let mut placed = Vec::new();
        for config_map in config_maps {
            let place = Place::named("ConfigMap");
            placed.push((to_json(config_map, &place)?, place));
        }
        read_verified(&install_plan, &place, &placed)
    }
}

fn to_json(object: &impl Serialize, place: &Place) -> Result<Value, Error> {
    serde_json::to_value(object).map_err(|error| invalid(place, format!("it is not JSON: {error}")))
}

/// Trusts no annotation: the fingerprint is that of the steps.
pub(crate) fn read(
    install_plan: &Value,
    place: &Place,
    config_maps: &[(Value, Place)],
) -> Result<Plan, Error> {
    let namespace = install_plan["metadata"]["namespace"].text();
    let entries = install_plan["status"]["plan"].items();
    if entries.is_empty() || namespace.is_empty() {
        let message =
            "the InstallPlan is cut short or unfinished: it lacks its steps or its namespace";
        return Err(invalid(&place.below(&path!["status"]), message));
    }
    let mut rebuilder = Rebuilder::new(namespace, config_maps);
    let mut steps = read_steps(entries, namespace, place, &mut rebuilder)?;
    let mut releases = steps::assign_packages(&mut steps);
    for release in &mut releases {
        release.bundle = rebuilder.bundle_of(release.name());
    }
    let shared = install_plan["metadata"]["annotations"][SHARED].text();
    let shared = json::read_object(shared).unwrap_or_default();
    for step in &mut steps {
        let record = &shared[format!("{:#}", step.object())];
        sharing::restore_from_record(step, record);
    }

    let approval = if install_plan["spec"]["approval"] == "Manual" {
        Approval::Manual
    } else {
        Approval::Automatic
    };
    // A repeated step can come from another catalog, so the entries count and not the steps.
    let sources: Vec<CatalogSource> = entries.iter().map(source_of).collect();
    let target = Target::of_sources(namespace, &sources);
    let mut plan = stages::restore(&target, approval, releases, steps)?;
    plan.conflict_summary = conflict_summary(install_plan);
    Ok(plan)
}

/// Like [`read`], but also refuses a plan whose steps are not the ones that it was saved with.
pub(crate) fn read_verified(
    install_plan: &Value,
    place: &Place,
    config_maps: &[(Value, Place)],
) -> Result<Plan, Error> {
    let plan = read(install_plan, place, config_maps)?;
    let metadata = &install_plan["metadata"];
    let stated = &metadata["annotations"][FINGERPRINT];
    // OLM's own plans have no fingerprint, and their names are shorter than ours.
    let is_named_like_ours = metadata["name"].text().len() == plan.name().len();
    if !stated.is_null() || is_named_like_ours {
        let place = place.below(&path!["metadata", "annotations", FINGERPRINT]);
        check_fingerprint(&plan, stated, &place)?;
    }
    Ok(plan)
}

pub(super) fn check_fingerprint(plan: &Plan, stated: &Value, place: &Place) -> Result<(), Error> {
    let actual = plan.fingerprint();
    if *stated == actual.to_string() {
        return Ok(());
    }
    let stated = stated.as_str().unwrap_or("missing");
    let message = format!(
        "the plan was edited or cut short: its fingerprint is {stated}, but its steps give {actual}"
    );
    Err(invalid(place, message))
}

/// The namespace and name of each ConfigMap that the steps refer to.
pub(crate) fn referenced_config_maps(install_plan: &Value) -> BTreeSet<(String, String)> {
    let mut config_maps = BTreeSet::new();
    for entry in install_plan["status"]["plan"].items() {
        let manifest = json::read_object(entry["resource"]["manifest"].text());
        if let Some(reference) = manifest.as_ref().and_then(Reference::read) {
            config_maps.insert((reference.namespace.to_owned(), reference.name.to_owned()));
        }
    }
    config_maps
}

pub(super) fn invalid(place: &Place, message: impl Into<String>) -> Error {
    let hint = "write the plan again with `installplan plan`, or export it again; do not edit it";
    let finding = Finding::new(Code::SavedPlanInvalid, message, hint);
    place.locate(&path![], finding).into()
}

/// One step for each object. OLM's own plans repeat an object that a bundle has twice.
fn read_steps(
    entries: &[Value],
    namespace: &str,
    plan_place: &Place,
    rebuilder: &mut Rebuilder<'_>,
) -> Result<Vec<Step>, Error> {
    let mut steps = IndexMap::<ObjectId, Step>::new();
    for (index, value) in entries.iter().enumerate() {
        let entry = Entry {
            value,
            place: plan_place.below(&path!["status", "plan", index]),
        };
        let step = entry.read_step(namespace, rebuilder)?;
        let Some(earlier) = steps.get(step.object()) else {
            steps.insert(step.object().clone(), step);
            continue;
        };
        if earlier.content != step.content {
            let message = format!("{} has two steps with different content", step.object());
            return Err(invalid(&entry.place, message));
        }
    }
    Ok(steps.into_values().collect())
}

fn source_of(entry: &Value) -> CatalogSource {
    let resource = &entry["resource"];
    CatalogSource {
        name: resource["sourceName"].text().to_owned(),
        namespace: resource["sourceNamespace"].text().to_owned(),
    }
}

fn conflict_summary(install_plan: &Value) -> Option<String> {
    let conditions = install_plan["status"]["conditions"].items();
    let conflicted = conditions.iter().find(|each| each["type"] == CONFLICTED)?;
    Some(conflicted["message"].text().to_owned())
}

/// One entry of an InstallPlan's `status.plan`.
struct Entry<'e> {
    value: &'e Value,
    place: Place,
}

impl Entry<'_> {
    fn read_step(&self, namespace: &str, rebuilder: &mut Rebuilder<'_>) -> Result<Step, Error> {
        let manifest = self.manifest()?;
        let resolving = self.value["resolving"].text();
        let source = Arc::new(source_of(self.value));
        if let Some(reference) = Reference::read(&manifest) {
            for step in rebuilder.steps(resolving, &reference, &self.place)? {
                if self.names(step) && step.rebuildable && step.resolving().as_str() == resolving {
                    let mut step = step.clone();
                    step.source = source;
                    return Ok(step);
                }
            }
            return Err(self.broken("is not among those that OLM builds from its ConfigMap"));
        }
        let manifest = self.with_kind(manifest);
        let step = steps::saved_step(manifest, resolving, source, namespace, &self.place);
        if !self.names(&step) {
            return Err(self.broken("holds another object"));
        }
        Ok(step)
    }

    fn resource(&self, field: &str) -> &str {
        self.value["resource"][field].text()
    }

    fn manifest(&self) -> Result<Value, Error> {
        let text = self.resource("manifest");
        // OLM's step for a pull secret has no manifest.
        if self.resource("kind") == "Secret" && text.is_empty() {
            return Ok(json!({"metadata": {"name": self.resource("name")}}));
        }
        json::read_object(text)
            .ok_or_else(|| self.broken("is cut short, or its manifest is not a JSON object"))
    }

    /// OLM leaves `apiVersion` and `kind` out of the manifests that it generates.
    fn with_kind(&self, mut manifest: Value) -> Value {
        if !manifest["kind"].is_null() {
            return manifest;
        }
        manifest["kind"] = match self.resource("kind") {
            "BundleSecret" => "Secret".into(),
            kind => kind.into(),
        };
        manifest["apiVersion"] = match self.resource("group") {
            "" => self.resource("version").into(),
            group => format!("{group}/{}", self.resource("version")).into(),
        };
        manifest
    }

    /// Whether the entry's group, version, kind and name are those of the step.
    fn names(&self, step: &Step) -> bool {
        let id = step.object();
        let kind = self.resource("kind");
        id.group == self.resource("group")
            && step.version() == self.resource("version")
            && (id.step_kind() == kind || id.kind == kind)
            && id.name == self.resource("name")
    }

    fn broken(&self, cause: &str) -> Error {
        let place = self.place.below(&path!["resource", "manifest"]);
        let kind = self.resource("kind");
        let name = self.resource("name");
        invalid(&place, format!("the step {kind}/{name} {cause}"))
    }
}
