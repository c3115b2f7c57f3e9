//! Recognises the fields that speak only to people and consoles.
//!
//! They change with most releases and never affect what runs, so a brief diff gives only their
//! topics.

use super::paths;
use crate::ObjectId;
use crate::diff::path::PathSegment;

/// The console's hints about a custom resource, such as `specDescriptors`.
pub(super) const DESCRIPTORS: &str = "Descriptors";
/// The annotation in which the Operator SDK notes its own version.
const BUILDER: &str = "operatorframework.io/builder";

/// The descriptive fields and annotations of a CSV. If a path has several, the first one here is
/// its topic.
const CSV_TOPICS: [&str; 17] = [
    "alm-examples",
    "capabilities",
    "categories",
    "containerImage",
    "createdAt",
    "description",
    DESCRIPTORS,
    "displayName",
    "icon",
    "keywords",
    "links",
    "maintainers",
    "maturity",
    "provider",
    "repository",
    "support",
    BUILDER,
];

/// The parts of a CSV's `spec` that say what runs. A `capabilities` there is a container's.
const OPERATIONAL: [&str; 3] = ["install", "installModes", "webhookdefinitions"];

/// The topic of the field at `path`, if the field is merely descriptive.
pub(super) fn topic(object: &ObjectId, path: &[PathSegment]) -> Option<&'static str> {
    if object.is_csv() {
        csv_topic(path)
    } else if object.is_crd() {
        crd_topic(path)
    } else {
        None
    }
}

fn csv_topic(path: &[PathSegment]) -> Option<&'static str> {
    if is_in_resources_of_listed_crd(path) {
        return Some(DESCRIPTORS);
    }
    let is_operational = OPERATIONAL
        .iter()
        .any(|part| paths::starts_with(path, &["spec", part]));
    if is_operational {
        return None;
    }
    CSV_TOPICS
        .into_iter()
        .find(|topic| path.iter().any(|segment| names_topic(segment, topic)))
}

/// Like the descriptors, the `resources` of a CRD that a CSV lists are only for the console.
fn is_in_resources_of_listed_crd(path: &[PathSegment]) -> bool {
    paths::starts_with(path, paths::CSV_CRD_LISTS)
        && path
            .array_windows()
            .any(|[item, field]| paths::is_list_item(item) && field.is_key("resources"))
}

fn names_topic(segment: &PathSegment, topic: &str) -> bool {
    let PathSegment::Key(key) = segment else {
        return false;
    };
    match topic {
        // These two come with a prefix, such as `status` or `operators.`.
        DESCRIPTORS | BUILDER => key.ends_with(topic),
        _ => key == topic,
    }
}

fn crd_topic(path: &[PathSegment]) -> Option<&'static str> {
    for segment in path {
        if segment.is_key("controller-gen.kubebuilder.io/version") {
            return Some("generator");
        }
        if segment.is_key("additionalPrinterColumns") {
            return Some("printer columns");
        }
    }
    None
}
