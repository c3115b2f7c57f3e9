//! Reads the segments of a field's path, and writes them in the short form of a brief diff.

use crate::diff::path::{ItemKey, PathSegment};

/// Where a CSV lists the CRDs that it owns and requires.
pub(super) const CSV_CRD_LISTS: &[&str] = &["spec", "customresourcedefinitions"];
/// Where a CSV has its Deployments and their permissions.
const INSTALL_STRATEGY: &[&str] = &["spec", "install", "spec"];
/// Where a Deployment has the spec of its pods.
const POD_SPEC: &[&str] = &["spec", "template", "spec"];

/// Whether the path begins with these map keys.
pub(super) fn starts_with(path: &[PathSegment], keys: &[&str]) -> bool {
    let mut pairs = path.iter().zip(keys);
    path.len() >= keys.len() && pairs.all(|(segment, key)| segment.is_key(key))
}

pub(super) fn is_list_item(segment: &PathSegment) -> bool {
    matches!(segment, PathSegment::Index(_) | PathSegment::Item(_))
}

/// Writes a path without the parts that every reader expects.
///
/// `spec.install.spec.deployments[name=web].spec.template.spec.volumes` becomes
/// `deployments[web].volumes`.
pub(super) fn abbreviate(path: &[PathSegment]) -> String {
    let mut text = String::new();
    let mut rest = without_prefix(path, INSTALL_STRATEGY);
    while let Some((segment, after)) = rest.split_first() {
        match segment {
            PathSegment::Item(key) if key.primary.name == "name" => {
                text += &format!("[{}]", item_name(key));
            }
            _ => segment.append_to(&mut text),
        }
        rest = if is_list_item(segment) {
            without_prefix(after, POD_SPEC)
        } else {
            after
        };
    }
    text
}

/// An item's key without the name of its first field: `web` for `name=web`.
pub(super) fn item_name(key: &ItemKey) -> String {
    match &key.secondary {
        Some(secondary) => format!("{},{secondary}", key.primary.value),
        None => key.primary.value.clone(),
    }
}

/// Drops `keys` from the start of the path, provided that another key follows to name the field.
fn without_prefix<'p>(path: &'p [PathSegment], keys: &[&str]) -> &'p [PathSegment] {
    match path.get(keys.len()..) {
        Some(rest @ [PathSegment::Key(_), ..]) if starts_with(path, keys) => rest,
        _ => path,
    }
}
