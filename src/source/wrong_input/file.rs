//! Recognises a file or a stream that is no bundle.

use std::path::Path;

use serde_json::Value;

use super::folder::{enclosing_bundle, folder_that_owns, point_at_enclosing};
use super::{POINT_AT_A_BUNDLE, WrongInput};
use crate::finding::{Code, Finding, Place};
use crate::object::{Fields, is_from_a_cluster, kinds};

/// How much of a text is searched. A catalog's first document may start with a large icon.
pub(super) const HEAD_BYTES: usize = 1 << 20;

/// The finding for a file whose objects are neither a bundle's ConfigMap nor a plan.
pub(crate) fn explain_objects(source: &Path, objects: &[(Value, Place)]) -> Finding {
    let message = "this file is not a bundle, a bundle's ConfigMap or a whole saved plan";
    if let Some(bundle) = enclosing_bundle(source) {
        return point_at_enclosing(&bundle, message);
    }
    // `helm template` names the template of each object in a comment.
    let text = objects.first().map_or("", |(_, place)| place.file.text());
    let is_from_helm = text.lines().any(|line| line.starts_with("# Source: "));
    let objects: Vec<&Value> = objects.iter().map(|(object, _)| object).collect();
    match folder_that_owns(source).or_else(|| of_objects(&objects, is_from_helm)) {
        Some(input) => input.finding(),
        None => Finding::new(Code::NotABundle, message, POINT_AT_A_BUNDLE),
    }
}

/// The finding for a catalog, which may be too large to parse, or be JSON values in a row.
pub(crate) fn explain_unparsed(bytes: &[u8]) -> Option<Finding> {
    match of_text(bytes) {
        Some(catalog @ WrongInput::Catalog) => Some(catalog.finding()),
        _ => None,
    }
}

fn of_objects(objects: &[&Value], is_from_helm: bool) -> Option<WrongInput> {
    if objects
        .iter()
        .any(|object| object["schema"].text().starts_with("olm."))
    {
        return Some(WrongInput::Catalog);
    }
    if objects
        .iter()
        .any(|object| object["packageName"].is_string())
    {
        return Some(WrongInput::PackageManifests);
    }
    if let Some(csv) = objects.iter().find(|object| object["kind"] == kinds::CSV) {
        if is_from_a_cluster(csv) {
            return Some(WrongInput::ExportedCsv);
        }
        // Beside a Deployment, it is the template from which a bundle's CSV is generated.
        if !objects.iter().any(|object| object["kind"] == "Deployment") {
            return Some(WrongInput::BareCsv);
        }
    }
    if has_olm_kind(objects, "Subscription") {
        return Some(WrongInput::Subscription);
    }
    if has_olm_kind(objects, "CatalogSource") {
        return Some(WrongInput::CatalogSource);
    }
    if is_from_helm {
        return Some(WrongInput::HelmOutput);
    }
    let with_kind = objects.iter().filter(|object| object["kind"].is_string());
    (with_kind.count() > 1).then_some(WrongInput::Objects)
}

/// Other projects have kinds of the same names.
fn has_olm_kind(objects: &[&Value], kind: &str) -> bool {
    objects
        .iter()
        .any(|object| object["kind"] == kind && object["apiVersion"].text().starts_with(kinds::OLM))
}

/// Goes by the fields at the start of a text, in YAML or JSON, without parsing it.
pub(super) fn of_text(bytes: &[u8]) -> Option<WrongInput> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let text = head.replace([' ', '"', '\''], "");
    // Their texts may quote anything.
    if text.contains("kind:ConfigMap") || text.contains("kind:InstallPlan") {
        return None;
    }
    let schemas = [
        "schema:olm.package",
        "schema:olm.channel",
        "schema:olm.bundle",
    ];
    if schemas.iter().any(|schema| text.contains(schema)) {
        return Some(WrongInput::Catalog);
    }
    if text.contains("packageName:") && text.contains("currentCSV:") {
        return Some(WrongInput::PackageManifests);
    }
    if text.contains("kind:Subscription") && text.contains("sourceNamespace:") {
        return Some(WrongInput::Subscription);
    }
    None
}
