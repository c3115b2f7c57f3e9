//! The rules for what a bundle provides, and for what it needs from others.

use std::collections::BTreeSet;

use crate::VersionRange;
use crate::bundle::Requirement;
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::check::subject::steps_of_kind;
use crate::finding::{Code, Finding, Setting};
use crate::object::view::go_member;
use crate::object::{Crd, Csv, Fields, GroupVersionKind, PackageName, kinds, path};
use crate::plan::Step;

/// Groups that are named like Kubernetes' own, but that a cluster has only with an add-on.
const ADD_ON_GROUPS: [&str; 4] = [
    "autoscaling.k8s.io",
    "metrics.k8s.io",
    "gateway.networking.k8s.io",
    "snapshot.storage.k8s.io",
];

/// Finds an owned CRD that the bundle does not ship, for which the CSV stays pending.
pub(super) fn owned_crd_not_shipped(subject: &Subject<'_>) {
    for entry in owned_crd_entries(subject) {
        let name = entry.get("name");
        if crd_step(subject, name.text()).is_none() {
            name.fail(
                format!("is {}, a CRD that the bundle does not ship", name.text()),
                "add the CRD to manifests/, or list it under `required` instead",
            );
        }
    }
}

/// Finds an owned version that its CRD does not serve, for which the CSV stays pending.
pub(super) fn owned_version_not_served(subject: &Subject<'_>) {
    for entry in owned_crd_entries(subject) {
        let name = entry.get("name").text();
        let Some(crd) = shipped_crd(subject, name) else {
            continue;
        };
        let version = entry.get("version");
        if !crd.version(version.text()).is_some_and(|each| each.served) {
            version.fail(
                format!("is `{}`, which {name} does not serve", version.text()),
                "name a version that the CRD serves, or remove this entry",
            );
        }
    }
}

/// Finds an owned CRD under another kind than its own, so that the CSV claims an API that is not
/// there.
pub(super) fn owned_kind_differs(subject: &Subject<'_>) {
    for entry in owned_crd_entries(subject) {
        let name = entry.get("name").text();
        let Some(crd) = shipped_crd(subject, name) else {
            continue;
        };
        let kind = entry.get("kind");
        if kind.text() != crd.defines.kind {
            kind.fail(
                format!("is `{}`, which is not the kind of {name}", kind.text()),
                format!("write `kind: {}`", crd.defines.kind),
            );
        }
    }
}

/// Nothing if a file could not be read, because the CRDs may be in it.
fn owned_crd_entries<'s>(subject: &Subject<'s>) -> Vec<Cursor<'s>> {
    if !subject.is_complete() {
        return Vec::new();
    }
    let spec = subject.csv_spec(Code::OwnedCrdMissing);
    let owned = spec.get("customresourcedefinitions").get("owned");
    owned.items().collect()
}

fn crd_step<'s>(subject: &Subject<'s>, name: &str) -> Option<&'s Step> {
    steps_of_kind(subject.new, kinds::CRD).find(|step| step.real_id().name == name)
}

fn shipped_crd<'s>(subject: &Subject<'s>, name: &str) -> Option<&'s Crd> {
    crd_step(subject, name)?.body.crd()
}

/// Finds an object, such as a ServiceMonitor, whose step fails on a cluster without its API.
pub(super) fn object_needs_add_on_api(subject: &Subject<'_>) {
    for step in &subject.new.steps {
        let id = step.object();
        // OLM sends a kind that it has a Go type for to that kind's own group, whatever is stated.
        let keeps_its_group = kinds::olm_kind(&id.kind).is_some_and(|known| !known.typed);
        if keeps_its_group && !is_available(subject, &id.group, &id.kind) {
            let group = &id.group;
            let message = format!("{id} fails the whole plan on a cluster without the {group} API");
            let hint = "let the operator create it where the API exists, \
                        or depend on a package that provides the API";
            subject.report(step.finding(Code::ApiNotStandard, &path!["apiVersion"], message, hint));
        }
    }
}

/// Finds an entry of `nativeAPIs` that a standard cluster lacks, for which the CSV stays pending.
pub(super) fn native_api_not_standard(subject: &Subject<'_>) {
    let spec = subject.csv_spec(Code::ApiNotStandard);
    for api in spec.get("nativeAPIs").items() {
        let group = api.get("group").text();
        let kind = api.get("kind").text();
        if !is_available(subject, group, kind) {
            api.fail(
                format!("keeps the CSV pending on a cluster without {kind} of {group}"),
                "remove it if it is optional",
            );
        }
    }
}

/// Whether a standard cluster has the kind once these packages are installed.
fn is_available(subject: &Subject<'_>, group: &str, kind: &str) -> bool {
    is_standard_group(group)
        || provided_apis(subject).any(|api| api.group == group && api.kind == kind)
}

fn is_standard_group(group: &str) -> bool {
    if ADD_ON_GROUPS.contains(&group) {
        return false;
    }
    !group.contains('.') || group.ends_with(kinds::OLM) || group.ends_with(".k8s.io")
}

/// The APIs of the package and of its neighbours.
fn provided_apis<'s>(subject: &Subject<'s>) -> impl Iterator<Item = &'s GroupVersionKind> {
    let packages = subject.neighbours.iter().copied().chain([subject.new]);
    packages.flat_map(|package| &package.release.meta.provides)
}

/// Finds a required API or package that no known bundle supplies. OLM installs nothing unless a
/// catalog has one.
pub(super) fn requirement_unmet(subject: &Subject<'_>) {
    let Some(bundle) = subject.bundle() else {
        return;
    };
    if !subject.is_complete() {
        return;
    }
    for placed in &bundle.properties {
        let missing = match Requirement::of(&placed.property) {
            Some(Requirement::Api(api)) if !provided_apis(subject).any(|each| *each == api) => {
                format!("the API {api}")
            }
            Some(Requirement::Package {
                name,
                version_range,
            }) if !has_neighbour(subject, &name, version_range.as_ref()) => {
                let written_range = go_member(&placed.property.value, "versionRange").text();
                format!("the package {name} {written_range}")
            }
            _ => continue,
        };
        let csv_name = subject.new.release.name();
        let message = format!("{csv_name} requires {missing}, which nothing given provides");
        let hint = "check it together with the bundle that provides it, \
                    or name that one as installed";
        let finding =
            Finding::new(Code::RequirementUnmet, message, hint).with_setting(Setting::Installed);
        subject.report(placed.place.locate(&path![], finding));
    }
}

/// A range or a version that does not parse passes here, because it has a finding of its own.
fn has_neighbour(subject: &Subject<'_>, name: &PackageName, range: Option<&VersionRange>) -> bool {
    subject.neighbours.iter().any(|other| {
        let is_in_range = match (range, &other.release.meta.version) {
            (Some(range), Some(version)) => range.contains(version),
            _ => true,
        };
        other.release.package == *name && is_in_range
    })
}

/// Finds a CRD that a neighbour owns too. OLM allows one owner in a namespace.
pub(super) fn crd_owned_twice(subject: &Subject<'_>) {
    report_other_owners(subject, "customresourcedefinitions", owned_crd_names);
}

/// Finds an API service that a neighbour owns too. OLM allows one owner in a namespace.
pub(super) fn api_service_owned_twice(subject: &Subject<'_>) {
    report_other_owners(subject, "apiservicedefinitions", owned_api_service_names);
}

fn owned_crd_names(csv: &Csv) -> Vec<String> {
    csv.owned_crds.iter().map(|crd| crd.name.clone()).collect()
}

fn owned_api_service_names(csv: &Csv) -> Vec<String> {
    let apis = csv.owned_api_services.iter();
    apis.map(|api| format!("{}.{}", api.version, api.group))
        .collect()
}

/// `owned_names` gives a name for each entry that a CSV owns in the section, in their order.
fn report_other_owners(
    subject: &Subject<'_>,
    section: &'static str,
    owned_names: fn(&Csv) -> Vec<String>,
) {
    let spec = subject.csv_spec(Code::ApiOwnedTwice);
    let entries = spec.get(section).get("owned").items();
    let names = owned_names(&subject.new.release.csv_spec);
    let mut seen = BTreeSet::new();
    for (entry, name) in entries.zip(&names) {
        // A name has an entry for each of its versions or kinds, and is reported once.
        if !seen.insert(name) {
            continue;
        }
        let mut other_owners = Vec::new();
        for other in &subject.neighbours {
            if owned_names(&other.release.csv_spec).contains(name) {
                other_owners.push(other.release.name().as_str());
            }
        }
        if !other_owners.is_empty() {
            entry.fail(
                format!("owns {name}, and so does {}", other_owners.join(", ")),
                "list it under `required` in one of them, or install only one",
            );
        }
    }
}
