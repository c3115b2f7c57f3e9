//! What a bundle provides, and what it needs from others.

use std::collections::BTreeSet;

use crate::bundle::properties;
use crate::check::ranges::Range;
use crate::check::{Subject, Version};
use crate::finding::{Code, Finding};
use crate::object::{Fields, kinds, path};

pub(super) fn owned_crds(subject: &Subject<'_>) {
    let owned = subject
        .csv_spec(Code::OwnedCrdMissing)
        .get("customresourcedefinitions")
        .get("owned");
    for entry in owned.items().filter(|_| subject.is_complete()) {
        let (name, version, kind) = (entry.get("name"), entry.get("version"), entry.get("kind"));
        let Some(crd) = subject
            .new
            .of_kind(kinds::CRD)
            .find(|crd| crd.object().name == name.text())
        else {
            let hint = "add the CRD to manifests/, or list it under `required` instead";
            name.fail(
                format!("is {}, a CRD that the bundle does not ship", name.text()),
                hint,
            );
            continue;
        };
        let spec = &crd.outline()["spec"];
        let is_off = |listed: &serde_json::Value| {
            listed["name"] == version.text() && listed["served"] != true
        };
        if !crd_versions(crd).any(|shipped| shipped == version.text())
            || spec["versions"].items().iter().any(is_off)
        {
            let hint = "name a version that the CRD serves, or remove this entry";
            version.fail(
                format!(
                    "is `{}`, which {} does not serve",
                    version.text(),
                    name.text()
                ),
                hint,
            );
        }
        if spec["names"]["kind"] != kind.text() {
            let hint = format!("write `kind: {}`", spec["names"]["kind"].text());
            kind.fail(
                format!(
                    "is `{}`, which is not the kind of {}",
                    kind.text(),
                    name.text()
                ),
                hint,
            );
        }
    }
}

/// Group, kind and version.
fn provided<'s>(subject: &Subject<'s>) -> BTreeSet<[String; 3]> {
    let versions = subject.neighbours.iter().chain([&subject.new]);
    let annotations =
        versions.filter_map(|each| each.release.csv.body.annotation(properties::ANNOTATION));
    let apis = annotations
        .flat_map(properties::from_annotation)
        .filter(|each| each.kind == properties::PROVIDED_API);
    apis.map(|each| identity(&each.value)).collect()
}

fn identity(api: &serde_json::Value) -> [String; 3] {
    ["group", "kind", "version"].map(|part| api[part].text().to_owned())
}

fn is_standard(group: &str) -> bool {
    let is_add_on = [
        "autoscaling.k8s.io",
        "metrics.k8s.io",
        "gateway.networking.k8s.io",
        "snapshot.storage.k8s.io",
    ]
    .contains(&group);
    !group.contains('.')
        || group.ends_with(kinds::OLM)
        || (group.ends_with(".k8s.io") && !is_add_on)
}

pub(super) fn standard_apis(subject: &Subject<'_>) {
    let provided = provided(subject);
    let is_lacking = |group: &str, kind: &str| {
        !is_standard(group) && !provided.iter().any(|api| api[0] == group && api[1] == kind)
    };
    for step in &subject.new.steps {
        let id = step.object();
        if kinds::olm_kind(&id.kind).is_some_and(|known| !known.typed)
            && is_lacking(&id.group, &id.kind)
        {
            let message = format!(
                "{id} fails the whole plan on a cluster without the {} API",
                id.group
            );
            let hint = "let the operator create it where the API exists, or depend on a package that provides the API";
            subject.report(step.finding(Code::ApiNotStandard, &path!["apiVersion"], message, hint));
        }
    }
    for api in subject
        .csv_spec(Code::ApiNotStandard)
        .get("nativeAPIs")
        .items()
    {
        let [group, kind, _] = identity(api.value);
        if is_lacking(&group, &kind) {
            api.fail(
                format!("keeps the CSV pending on a cluster without {kind} of {group}"),
                "remove it if it is optional",
            );
        }
    }
}

pub(super) fn required_apis_and_packages(subject: &Subject<'_>) {
    let provided = provided(subject);
    for property in subject
        .bundle()
        .filter(|_| subject.is_complete())
        .into_iter()
        .flat_map(|bundle| &bundle.properties)
    {
        let (api, value) = (identity(&property.property.value), &property.property.value);
        let (package, range) = (value["packageName"].text(), value["versionRange"].text());
        let suits = |other: &&Version<'_>| {
            let in_range = Range::parse(range)
                .zip(other.release.meta.version.clone())
                .is_none_or(|(range, has)| range.contains(&has));
            other.release.package.as_str() == package && in_range
        };
        let missing = match property.property.kind.as_str() {
            properties::REQUIRED_API if !provided.contains(&api) => {
                format!("the API {}/{} {}", api[0], api[2], api[1])
            }
            properties::REQUIRED_PACKAGE if !subject.neighbours.iter().any(suits) => {
                format!("the package {package} {range}")
            }
            _ => continue,
        };
        let message = format!(
            "{} requires {missing}, which nothing given provides",
            subject.new.release.name()
        );
        let hint =
            "check it together with the bundle that provides it, or name that one with --installed";
        subject.report(property.place.locate(
            &path![],
            Finding::new(Code::RequirementUnmet, message, hint),
        ));
    }
}

pub(super) fn single_owner(subject: &Subject<'_>) {
    let spec = subject.csv_spec(Code::ApiOwnedTwice);
    let api_name = |section: &str, entry: &serde_json::Value| match section {
        "customresourcedefinitions" => entry["name"].text().to_owned(),
        _ => format!("{}.{}", entry["version"].text(), entry["group"].text()),
    };
    for section in ["customresourcedefinitions", "apiservicedefinitions"] {
        let mut reported = BTreeSet::new();
        for entry in spec
            .get(section)
            .get("owned")
            .items()
            .filter(|entry| reported.insert(api_name(section, entry.value)))
        {
            let name = api_name(section, entry.value);
            let owns = |other: &&&Version<'_>| {
                let mut owned = other.release.csv.outline()["spec"][section]["owned"]
                    .items()
                    .iter();
                owned.any(|theirs| api_name(section, theirs) == name)
            };
            let others: Vec<_> = subject
                .neighbours
                .iter()
                .filter(owns)
                .map(|other| other.release.name().as_str())
                .collect();
            if !others.is_empty() {
                let hint = "list it under `required` in one of them, or install only one";
                entry.fail(
                    format!("owns {name}, and so does {}", others.join(", ")),
                    hint,
                );
            }
        }
    }
}

fn crd_versions(crd: &crate::Step) -> impl Iterator<Item = &str> {
    let versions = crd.body.crd().into_iter().flat_map(|crd| &crd.versions);
    versions.map(|version| version.name.as_str())
}
