//! The steps of one bundle, before they meet those of other bundles.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::{Origin, Step, rbac};
use crate::bundle::csv::{go_field, tolerant_version};
use crate::bundle::{Bundle, Object, properties};
use crate::finding::{Code, Finding};
use crate::object::kinds::{self, Scope};
use crate::object::{CsvName, FieldPath, Fields, Manifest, ObjectId, PackageName};

/// One package's part in a plan.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub package: PackageName,
    pub csv: Step,
    /// Absent for the inline steps of a plan that was read back.
    pub bundle: Option<Bundle>,
}

impl Release {
    pub fn name(&self) -> &CsvName {
        self.csv.resolving()
    }

    pub fn replaces(&self) -> Option<CsvName> {
        self.csv.outline()["spec"]["replaces"]
            .as_str()
            .filter(|name| !name.is_empty())
            .map(CsvName::from)
    }

    pub fn version(&self) -> Option<semver::Version> {
        tolerant_version(go_field(self.csv.outline(), &["spec", "version"]).text())
    }

    pub fn owns(&self, object: &ObjectId) -> bool {
        object.is_crd()
            && crate::bundle::csv::owned_crds(self.csv.outline()).any(|name| name == object.name)
    }
}

/// The scopes of the kinds that the plan's CRDs define, by group and kind.
#[derive(Default)]
pub(crate) struct Scopes(BTreeMap<(String, String), Scope>);

impl Scopes {
    /// The first definition of a kind counts.
    pub fn of<'b>(bundles: impl IntoIterator<Item = &'b Bundle>) -> Self {
        let mut scopes = BTreeMap::new();
        for crd in bundles.into_iter().flat_map(|bundle| &bundle.0.objects) {
            if let Some(defined) = defined_kind(crd.manifest.outline()) {
                let is_cluster = crd.manifest.outline()["spec"]["scope"] == "Cluster";
                scopes.entry(defined).or_insert(if is_cluster {
                    Scope::Cluster
                } else {
                    Scope::Namespaced
                });
            }
        }
        Self(scopes)
    }

    /// Gives the object the namespace that it will have on the cluster.
    pub fn place(&self, manifest: &mut Manifest, namespace: &str) {
        let ObjectId { group, kind, .. } = manifest.id();
        let scope =
            kinds::built_in_scope(&group, &kind).or_else(|| self.0.get(&(group, kind)).copied());
        match (scope, manifest.outline_mut()) {
            (Some(Scope::Namespaced), object) => object.set(&["metadata", "namespace"], namespace),
            (Some(Scope::Cluster), object) => {
                _ = object
                    .get_mut("metadata")
                    .and_then(|meta| meta.remove("namespace"))
            }
            (None, _) => {}
        }
    }
}

/// The group and kind that a CRD defines.
pub(crate) fn defined_kind(object: &serde_json::Value) -> Option<(String, String)> {
    let spec = &object["spec"];
    (object["kind"] == kinds::CRD).then(|| {
        (
            spec["group"].text().to_owned(),
            spec["names"]["kind"].text().to_owned(),
        )
    })
}

pub(crate) struct StepBuilder<'r> {
    pub namespace: &'r str,
    pub scopes: &'r Scopes,
    pub dropped_annotations: &'r BTreeSet<String>,
    pub replaces: Option<CsvName>,
    /// The properties annotation, where a reference dictates it.
    pub properties: Option<String>,
}

pub(crate) struct BundleSteps {
    pub release: Release,
    /// The CSV, the shipped objects, then the generated ones.
    pub steps: Vec<Step>,
    pub warnings: Vec<Finding>,
}

impl StepBuilder<'_> {
    pub fn build(&self, bundle: &Bundle) -> BundleSteps {
        let contents = &*bundle.0;
        let csv = self.shipped(bundle, &contents.csv);
        let generated = rbac::generate(csv.outline(), contents.csv_name.as_str(), self.namespace);
        let generated = generated.into_iter().map(|(object, field)| {
            let mut manifest = Manifest::new(object);
            self.scopes.place(&mut manifest, self.namespace);
            let (origin, place) = (
                Origin::Generated {
                    field: field.to_string(),
                },
                contents.csv.place.below(&field),
            );
            let mut step = Step::new(
                manifest,
                &contents.package,
                &contents.csv_name,
                origin,
                place,
            );
            step.rebuildable = contents.olm_can_rebuild;
            step
        });
        let shipped = contents
            .objects
            .iter()
            .map(|object| self.shipped(bundle, object));

        let (mut steps, mut warnings, mut reported) = (
            IndexMap::<ObjectId, Step>::new(),
            Vec::new(),
            HashSet::new(),
        );
        for step in std::iter::once(csv.clone()).chain(shipped).chain(generated) {
            match steps.entry(step.object().clone()) {
                Entry::Vacant(place) => _ = place.insert(step),
                Entry::Occupied(winner) if winner.get().content == step.content => {}
                Entry::Occupied(winner) if reported.insert((winner.index(), step.content)) => {
                    warnings.push(lost_duplicate(winner.get(), &step));
                }
                Entry::Occupied(_) => {}
            }
        }
        let release = Release {
            package: contents.package.clone(),
            csv,
            bundle: Some(bundle.clone()),
        };
        BundleSteps {
            release,
            steps: steps.into_values().collect(),
            warnings,
        }
    }

    fn shipped(&self, bundle: &Bundle, object: &Object) -> Step {
        let (contents, id) = (&*bundle.0, object.id());
        let mut manifest = object.manifest.clone();
        let lost_annotation = self.drop_annotations(&mut manifest);
        self.scopes.place(&mut manifest, self.namespace);
        if id.is_csv() {
            let derived = || {
                properties::annotation(
                    contents
                        .properties
                        .iter()
                        .map(|each| (&*each.kind, &each.value)),
                )
            };
            let csv = manifest.outline_mut();
            csv.set(
                &["metadata", "annotations", properties::ANNOTATION],
                self.properties.clone().unwrap_or_else(derived),
            );
            match &self.replaces {
                Some(installed) => csv.set(&["spec", "replaces"], installed.as_str()),
                None => _ = csv.get_mut("spec").and_then(|spec| spec.remove("replaces")),
            }
        }
        let origin = Origin::Shipped {
            key: object.key.to_string(),
            document: object.place.document + 1,
        };
        let mut step = Step::new(
            manifest,
            &contents.package,
            &contents.csv_name,
            origin,
            object.place.clone(),
        );
        // The namespace of any other kind depends on CRDs, which a reader of the reference may not have.
        let has_fixed_scope = kinds::built_in_scope(&id.group, &id.kind).is_some();
        step.rebuildable =
            contents.olm_can_rebuild && object.seen_by_olm && has_fixed_scope && !lost_annotation;
        step
    }

    /// An object whose only annotation is dropped equals one that never had any.
    fn drop_annotations(&self, manifest: &mut Manifest) -> bool {
        let Some(metadata) = manifest.outline_mut().get_mut("metadata") else {
            return false;
        };
        let Some(annotations) = metadata.get_mut("annotations") else {
            return false;
        };
        let dropped = self
            .dropped_annotations
            .iter()
            .filter(|key| annotations.remove(key).is_some())
            .count();
        if dropped > 0 && annotations.is_blank() {
            metadata.remove("annotations");
        }
        dropped > 0
    }
}

fn lost_duplicate(winner: &Step, loser: &Step) -> Finding {
    let (id, top) = (winner.object(), FieldPath::default());
    if let Origin::Generated { field } = loser.origin() {
        let message = format!(
            "{id} is both shipped and generated from {field}; OLM's upgrades can hang on that"
        );
        return winner.finding(
            Code::ShippedAndGenerated,
            &top,
            message,
            "remove the manifest, and let OLM generate it",
        );
    }
    let message = format!(
        "{id} is also in {} with other content, so this copy is lost",
        winner.origin()
    );
    loser.finding(
        Code::DuplicateObject,
        &top,
        message,
        "keep one of the two, or rename one",
    )
}
