//! Says which options would explain why a live plan is not the reviewed one.

use std::collections::BTreeSet;

use crate::finding::Code;
use crate::object::{CsvName, kinds};
use crate::plan::Release;
use crate::{Origin, Plan};

const FROM_CATALOG: &str =
    "review a snapshot made with --subscription and --catalog, from the cluster's catalog";

/// A sentence for each likely cause. `reviewed` is `None` if only its fingerprint is known.
pub(super) fn causes(reviewed: Option<&Plan>, live: &Plan) -> Vec<String> {
    let mut warnings = live.warnings().iter();
    if let Some(finding) = warnings.find(|each| each.code == Code::OlmTooOld) {
        return vec![format!("{}: {}", finding.message, finding.hint)];
    }
    let mut causes = Vec::new();
    for release in &live.releases {
        if has_passed_through_go_types(release, live) {
            causes.push(format!(
                "OLM wrote {} inline from the catalog's olm.bundle.object, with fields added and \
                 dropped, so no bundle gives that step: export the plan, review it, and give that \
                 file to --expect",
                release.name()
            ));
        }
    }
    let Some(reviewed) = reviewed else {
        return causes;
    };
    if reviewed.namespace() != live.namespace() {
        causes.push(format!(
            "it installs into another namespace: plan with --namespace {}",
            live.namespace()
        ));
    }
    let mut from_catalog = Vec::new();
    for release in &live.releases {
        let Some(expected) = reviewed.release(&release.package) else {
            from_catalog.push(format!("the further CSV {}", release.name()));
            continue;
        };
        causes.extend(other_catalog(expected, release));
        if expected.name() != release.name() {
            from_catalog.push(format!(
                "{} in place of {}",
                release.name(),
                expected.name()
            ));
            continue;
        }
        causes.extend(other_replaced_csv(expected, release));
        if properties_of(expected) != properties_of(release) {
            from_catalog.push(format!("other properties for {}", release.name()));
        }
    }
    for name in subscriptions_of(live).difference(&subscriptions_of(reviewed)) {
        from_catalog.push(format!("a step for the Subscription {name}"));
    }
    if !from_catalog.is_empty() {
        causes.push(format!(
            "it has {}: {FROM_CATALOG}",
            from_catalog.join(", ")
        ));
    }
    for expected in &reviewed.releases {
        if live.release(&expected.package).is_none() {
            causes.push(format!(
                "it lacks {}: if the namespace has that package already, plan with --installed",
                expected.name()
            ));
        }
    }
    causes
}

fn other_catalog(expected: &Release, live: &Release) -> Option<String> {
    let source = &live.csv.source;
    let mut options = Vec::new();
    if source.name != expected.csv.source.name {
        options.push(format!("--catalog-source {}", source.name));
    }
    if source.namespace != expected.csv.source.namespace {
        options.push(format!("--catalog-namespace {}", source.namespace));
    }
    if options.is_empty() {
        return None;
    }
    Some(format!(
        "it takes {} from another catalog: plan with {}, or name that catalog in the Subscription",
        live.name(),
        options.join(" ")
    ))
}

fn other_replaced_csv(expected: &Release, live: &Release) -> Option<String> {
    if expected.replaces == live.replaces {
        return None;
    }
    let name = live.name();
    let Some(replaced) = live.replaces.as_ref().map(CsvName::as_str) else {
        return Some(format!(
            "its {name} replaces no CSV: plan without --replaces and --installed"
        ));
    };
    Some(format!(
        "its {name} replaces {replaced}: plan with --replaces {}={replaced}, or give that CSV to \
         --installed if the namespace has it",
        live.package
    ))
}

fn properties_of(release: &Release) -> Option<&str> {
    let csv = &release.csv.body;
    csv.annotation(crate::bundle::properties::ANNOTATION)
}

fn subscriptions_of(plan: &Plan) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for step in plan.steps() {
        if step.object().is(kinds::OLM, "Subscription") {
            names.insert(step.object().name.as_str());
        }
    }
    names
}

/// Go writes `spec.cleanup` into every CSV. It drops unknown fields and empty ones too, and our
/// tables do not say which, so such a CSV cannot be made to equal its bundle's.
fn has_passed_through_go_types(release: &Release, plan: &Plan) -> bool {
    plan.is_made_by_olm()
        && *release.csv.origin() == Origin::Saved
        && release.csv.outline()["spec"]["cleanup"].is_object()
}
