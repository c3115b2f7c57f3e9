//! Reads an InstallPlan back, ours or OLM's own, and works out again what it would do.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::dependencies::Context;
use super::document::{self, CONFLICTED, FINGERPRINT, SHARED};
use super::release::{BundleSteps, Release, Scopes, StepBuilder};
use super::{Approval, Origin, Plan, Prune, Step, Target};
use crate::bundle::config_map::{self, View};
use crate::bundle::{Bundle, properties};
use crate::finding::{Code, Error, Finding, Place};
use crate::object::{CsvName, FieldPath, Fields, Manifest, ObjectId, PackageName, path};

const HINT: &str =
    "write the plan again with `installplan plan`, or export it again; do not edit it";

pub(super) fn invalid(place: &Place, at: &FieldPath, message: String) -> Error {
    place
        .locate(at, Finding::new(Code::SavedPlanInvalid, message, HINT))
        .into()
}

/// The reference that a step's manifest is, by the test that OLM makes. Go reads its keys in any letter case.
fn as_reference(manifest: &Value) -> Option<impl Fn(&str) -> String> {
    let field = |key: &str| {
        crate::bundle::csv::go_field(manifest, &[key])
            .text()
            .to_owned()
    };
    let required = [
        "name",
        "namespace",
        "catalogSourceName",
        "catalogSourceNamespace",
    ];
    (field("kind") == "ConfigMap" && required.iter().all(|key| !field(key).is_empty()))
        .then_some(field)
}

/// The namespace and name of each ConfigMap that the steps refer to.
#[cfg(feature = "cluster")]
pub(crate) fn referenced_config_maps(install_plan: &Value) -> BTreeSet<(String, String)> {
    let manifests = install_plan["status"]["plan"]
        .items()
        .iter()
        .map(|step| step["resource"]["manifest"].text());
    let parsed = manifests.filter_map(|text| serde_json::from_str::<Value>(text).ok());
    parsed
        .filter_map(|manifest| {
            as_reference(&manifest).map(|field| (field("namespace"), field("name")))
        })
        .collect()
}

struct Reader<'r> {
    namespace: &'r str,
    config_maps: &'r [(Value, Place)],
    /// By `resolving`. Like OLM, only the first reference of each is followed.
    rebuilt: BTreeMap<CsvName, BundleSteps>,
}

/// Trusts no annotation: the fingerprint is that of the steps.
pub(crate) fn read(
    install_plan: &Value,
    place: &Place,
    config_maps: &[(Value, Place)],
) -> Result<Plan, Error> {
    let (metadata, entries) = (
        &install_plan["metadata"],
        install_plan["status"]["plan"].items(),
    );
    let namespace = metadata["namespace"].text();
    if entries.is_empty() || namespace.is_empty() {
        let message =
            "the InstallPlan is cut short or unfinished: it lacks its steps or its namespace"
                .to_owned();
        return Err(invalid(place, &path!["status"], message));
    }
    let mut reader = Reader {
        namespace,
        config_maps,
        rebuilt: BTreeMap::new(),
    };
    let mut steps = IndexMap::<ObjectId, Step>::new();
    for (index, entry) in entries.iter().enumerate() {
        let place = place.below(&path!["status", "plan", index]);
        let step = reader.step(entry, &place)?;
        if steps
            .entry(step.object().clone())
            .or_insert_with(|| step.clone())
            .content
            != step.content
        {
            return Err(invalid(
                &place,
                &path![],
                format!("{} has two steps with different content", step.object()),
            ));
        }
    }
    let mut steps: Vec<_> = steps.into_values().collect();
    let mut releases = assign_packages(&mut steps);
    for release in &mut releases {
        release.bundle = reader
            .rebuilt
            .get(release.name())
            .and_then(|built| built.release.bundle.clone());
    }
    let shared: Value =
        serde_json::from_str(metadata["annotations"][SHARED].text()).unwrap_or_default();
    steps
        .iter_mut()
        .for_each(|step| document::restore_sharing(step, &shared[format!("{:#}", step.object())]));

    // OLM's own plans can draw on several catalogs. All must show in the fingerprint.
    let catalogs = |key: &str| {
        let names: BTreeSet<_> = entries
            .iter()
            .map(|entry| entry["resource"][key].text())
            .collect();
        Vec::from_iter(names).join(",")
    };
    let (catalog_source, catalog_namespace) = (catalogs("sourceName"), catalogs("sourceNamespace"));
    let target = Target {
        namespace: namespace.to_owned(),
        catalog_source,
        catalog_namespace,
    };
    let approval = if install_plan["spec"]["approval"] == "Manual" {
        Approval::Manual
    } else {
        Approval::Automatic
    };
    let conflicted = install_plan["status"]["conditions"]
        .items()
        .iter()
        .find(|condition| condition["type"] == CONFLICTED);
    let conflict_summary = conflicted.map(|condition| condition["message"].text().to_owned());
    Ok(Plan {
        conflict_summary,
        ..Plan::restore(target, approval, releases, steps)?
    })
}

/// Also refuses a plan whose steps are not the ones that it was saved with.
pub(crate) fn read_verified(
    install_plan: &Value,
    place: &Place,
    config_maps: &[(Value, Place)],
) -> Result<Plan, Error> {
    let plan = read(install_plan, place, config_maps)?;
    let stated = &install_plan["metadata"]["annotations"][FINGERPRINT];
    // OLM's own plans have no fingerprint, and names with five random characters.
    if !stated.is_null() || install_plan["metadata"]["name"].text().len() == plan.name().len() {
        check_fingerprint(
            &plan,
            stated,
            &place.below(&path!["metadata", "annotations", FINGERPRINT]),
        )?;
    }
    Ok(plan)
}

pub(super) fn check_fingerprint(plan: &Plan, stated: &Value, place: &Place) -> Result<(), Error> {
    if *stated == plan.fingerprint().to_string() {
        return Ok(());
    }
    let (stated, actual) = (stated.as_str().unwrap_or("missing"), plan.fingerprint());
    let message = format!(
        "the plan was edited or cut short: its fingerprint is {stated}, but its steps give {actual}"
    );
    Err(invalid(place, &path![], message))
}

/// A step as saved. Its package is not yet known.
pub(super) fn saved_step(object: Value, resolving: &str, namespace: &str, place: &Place) -> Step {
    let mut manifest = Manifest::new(object);
    Scopes::default().place(&mut manifest, namespace);
    if let Some(sorted) = manifest
        .annotation(properties::ANNOTATION)
        .filter(|_| manifest.id().is_csv())
        .and_then(sort_properties)
    {
        manifest
            .outline_mut()
            .set(&["metadata", "annotations", properties::ANNOTATION], sorted);
    }
    Step::new(
        manifest,
        &resolving.into(),
        &resolving.into(),
        Origin::Saved,
        place.clone(),
    )
}

/// A catalog may serve properties in any order, which means nothing.
fn sort_properties(annotation: &str) -> Option<String> {
    let listed = properties::parse_annotation(annotation);
    (!listed.is_empty())
        .then(|| properties::annotation(listed.iter().map(|(kind, value)| (kind.as_str(), value))))
}

/// Gives each step the package that its CSV's properties name.
pub(super) fn assign_packages(steps: &mut [Step]) -> Vec<Release> {
    let package_of = |csv: &Step| {
        let package = properties::package_in(
            csv.body
                .annotation(properties::ANNOTATION)
                .unwrap_or_default(),
        );
        (
            csv.resolving().clone(),
            package.unwrap_or_else(|| csv.resolving().as_str().into()),
        )
    };
    let packages: BTreeMap<CsvName, PackageName> = steps
        .iter()
        .filter(|step| step.object().is_csv())
        .map(package_of)
        .collect();
    for step in steps.iter_mut() {
        if let Some(package) = packages.get(step.resolving()) {
            step.holders = vec![package.clone()];
        }
    }
    let csvs = steps.iter().filter(|step| step.object().is_csv());
    let mut releases: Vec<_> = csvs
        .map(|csv| Release {
            package: csv.package().clone(),
            csv: csv.clone(),
            bundle: None,
        })
        .collect();
    releases.sort_by(|a, b| a.package.cmp(&b.package));
    releases
}

impl Plan {
    /// A plan of steps whose conflicts were settled earlier.
    pub(super) fn restore(
        target: Target,
        approval: Approval,
        releases: Vec<Release>,
        steps: Vec<Step>,
    ) -> Result<Self, Error> {
        let (installed, touched, ceded) = &Default::default();
        let (namespace, prune) = (&target.namespace, Prune::None);
        let context = Context {
            namespace,
            releases: &releases,
            installed,
            touched,
            ceded,
            prune,
            demands_dependencies: false,
        };
        let graph = context.graph(&steps)?;
        Ok(Self::assemble(target, approval, releases, steps, graph))
    }
}

impl Reader<'_> {
    fn step(&mut self, entry: &Value, place: &Place) -> Result<Step, Error> {
        let [group, version, kind, name, text] = ["group", "version", "kind", "name", "manifest"]
            .map(|key| entry["resource"][key].text());
        let resolving = entry["resolving"].text();
        let broken = |cause: &str| {
            invalid(
                place,
                &path!["resource", "manifest"],
                format!("the step {kind}/{name} {cause}"),
            )
        };
        let is_this = |step: &Step| {
            let id = step.object();
            (id.group.as_str(), step.version(), id.name.as_str()) == (group, version, name)
                && (id.step_kind() == kind || id.kind == kind)
        };
        let mut manifest = match crate::yaml::json::read_object(text) {
            Some(manifest) => manifest,
            // OLM's step for a pull secret has no manifest.
            None if kind == "Secret" && text.is_empty() => json!({"metadata": {"name": name}}),
            None => return Err(broken("is cut short, or its manifest is not a JSON object")),
        };
        if let Some(field) = as_reference(&manifest) {
            let step = self
                .rebuild(resolving, field, place)?
                .steps
                .iter()
                .find(|step| is_this(step) && step.rebuildable);
            let step = step.filter(|step| step.resolving().as_str() == resolving);
            return step
                .cloned()
                .ok_or_else(|| broken("is not among those that OLM builds from its ConfigMap"));
        }
        // OLM leaves both out of the manifests that it generates.
        if manifest["kind"].is_null() {
            manifest["kind"] = kind.replace("BundleSecret", "Secret").into();
            manifest["apiVersion"] = [group, version].join("/").trim_start_matches('/').into();
        }
        Some(saved_step(manifest, resolving, self.namespace, place))
            .filter(is_this)
            .ok_or_else(|| broken("holds another object"))
    }

    fn rebuild(
        &mut self,
        resolving: &str,
        field: impl Fn(&str) -> String,
        place: &Place,
    ) -> Result<&BundleSteps, Error> {
        let entry = match self.rebuilt.entry(resolving.into()) {
            std::collections::btree_map::Entry::Occupied(known) => return Ok(known.into_mut()),
            std::collections::btree_map::Entry::Vacant(entry) => entry,
        };
        let (namespace, name) = (field("namespace"), field("name"));
        let wanted = ObjectId::new("", "ConfigMap", Some(&namespace), &name);
        let Some((object, object_place)) = self
            .config_maps
            .iter()
            .find(|(object, _)| ObjectId::of(object) == wanted)
        else {
            let message = format!(
                "the steps refer to the ConfigMap {namespace}/{name}, which is not with the plan"
            );
            let hint = format!(
                "append it to the file, after a `---` line: kubectl get configmap {name} -n {namespace} -o yaml"
            );
            return Err(place
                .locate(
                    &path![],
                    Finding::new(Code::SavedPlanInvalid, message, hint),
                )
                .into());
        };
        let mut data = config_map::read(object, object_place, View::Olm)?;
        data.findings
            .retain(|finding| finding.code != Code::AnnotationsInvalid);
        let recipe = StepBuilder {
            namespace: self.namespace,
            scopes: &Scopes::default(),
            dropped_annotations: &BTreeSet::new(),
            replaces: Some(field("replaces"))
                .filter(|name| !name.is_empty())
                .map(CsvName::from),
            properties: Some(
                sort_properties(&field("properties")).unwrap_or_else(|| "{}".to_owned()),
            ),
        };
        Ok(entry.insert(recipe.build(&Bundle::read(data)?.into_valid()?)))
    }
}
