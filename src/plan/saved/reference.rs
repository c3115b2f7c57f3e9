//! Steps by reference: builds a bundle's steps again from its ConfigMap, as OLM does.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::bundle::config_map::{self, ReadAs};
use crate::bundle::{Bundle, properties};
use crate::finding::{Code, Error, Finding, Place};
use crate::object::view::go_member;
use crate::object::{CsvName, Fields, ObjectId, Scopes, path};
use crate::plan::bundle_steps::StepBuilder;
use crate::plan::{BundleSteps, CatalogSource, PlanOptions, Selected, Step};

/// What a step by reference has in place of its manifest.
pub(super) struct Reference<'m> {
    /// The ConfigMap's name.
    pub name: &'m str,
    /// The ConfigMap's namespace.
    pub namespace: &'m str,
    source: CatalogSource,
    replaces: &'m str,
    /// The text of the CSV's properties annotation.
    properties: &'m str,
}

impl<'m> Reference<'m> {
    /// `None` if OLM would take the manifest for an object, and not for a reference.
    pub fn read(manifest: &'m Value) -> Option<Self> {
        if go_member(manifest, "kind") != "ConfigMap" {
            return None;
        }
        let source = CatalogSource {
            name: required(manifest, "catalogSourceName")?.to_owned(),
            namespace: required(manifest, "catalogSourceNamespace")?.to_owned(),
        };
        Some(Self {
            name: required(manifest, "name")?,
            namespace: required(manifest, "namespace")?,
            source,
            replaces: go_member(manifest, "replaces").text(),
            properties: go_member(manifest, "properties").text(),
        })
    }
}

fn required<'m>(manifest: &'m Value, field: &str) -> Option<&'m str> {
    go_member(manifest, field)
        .as_str()
        .filter(|text| !text.is_empty())
}

pub(super) struct Rebuilder<'r> {
    options: PlanOptions,
    config_maps: &'r [(Value, Place)],
    /// By `resolving`. Like OLM, this follows only the first reference for each CSV.
    rebuilt: BTreeMap<CsvName, BundleSteps>,
}

impl<'r> Rebuilder<'r> {
    pub fn new(namespace: &str, config_maps: &'r [(Value, Place)]) -> Self {
        Self {
            options: PlanOptions::new(namespace.to_owned()),
            config_maps,
            rebuilt: BTreeMap::new(),
        }
    }

    /// All steps of the bundle that a step refers to.
    pub fn steps(
        &mut self,
        resolving: &str,
        reference: &Reference<'_>,
        place: &Place,
    ) -> Result<&[Step], Error> {
        let resolving = CsvName::from(resolving);
        if !self.rebuilt.contains_key(&resolving) {
            let bundle = self.read_bundle(reference, place)?;
            let steps = self.build_steps(&bundle, reference);
            self.rebuilt.insert(resolving.clone(), steps);
        }
        Ok(&self.rebuilt[&resolving].steps)
    }

    /// `None` if all steps for this CSV were inline.
    pub fn bundle_of(&self, csv: &CsvName) -> Option<Bundle> {
        self.rebuilt.get(csv)?.release.bundle.clone()
    }

    fn read_bundle(&self, reference: &Reference<'_>, step_place: &Place) -> Result<Bundle, Error> {
        let wanted = ObjectId::new("", "ConfigMap", Some(reference.namespace), reference.name);
        let found = self
            .config_maps
            .iter()
            .find(|(object, _)| ObjectId::of(object) == wanted);
        let Some((object, place)) = found else {
            return Err(step_place
                .locate(&path![], config_map_missing(reference))
                .into());
        };
        let mut data = config_map::read(object, place, ReadAs::Olm)?;
        // OLM does not read the bundle's annotations to build its steps.
        data.findings
            .retain(|finding| finding.code != Code::AnnotationsInvalid);
        Bundle::parse(data)?.into_valid()
    }

    fn build_steps(&self, bundle: &Bundle, reference: &Reference<'_>) -> BundleSteps {
        let properties =
            properties::sort_and_dedup(properties::from_annotation(reference.properties));
        let selected = Selected {
            bundle,
            source: reference.source.clone(),
            replaces: CsvName::unless_empty(reference.replaces),
            properties: &properties,
        };
        StepBuilder::new(&self.options, &Scopes::default(), &selected).build()
    }
}

fn config_map_missing(reference: &Reference<'_>) -> Finding {
    let Reference {
        name, namespace, ..
    } = reference;
    let message =
        format!("the steps refer to the ConfigMap {namespace}/{name}, which is not with the plan");
    let hint = format!(
        "append it to the file, after a `---` line: kubectl get configmap {name} -n {namespace} \
         -o yaml"
    );
    Finding::new(Code::SavedPlanInvalid, message, hint)
}
