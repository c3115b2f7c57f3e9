//! The `apiVersion` that an object states.
//!
//! OLM decodes some kinds into Go types of its own, and so ignores what they state. It sends the
//! other kinds as they are written, and the server must then serve that version.

use super::objects;
use crate::bundle::annotations::OPENSHIFT_VERSIONS;
use crate::check::{Subject, openshift};
use crate::finding::Code;
use crate::object::kinds::{self, OlmKind};
use crate::plan::Step;

/// An old version of a kind that OLM sends as written.
struct RemovedApi {
    api_version: &'static str,
    kind: &'static str,
    /// The first minor release of Kubernetes without it.
    removed_in: u64,
}

const REMOVED_APIS: [RemovedApi; 5] = [
    RemovedApi {
        api_version: "apiextensions.k8s.io/v1beta1",
        kind: kinds::CRD,
        removed_in: 22,
    },
    RemovedApi {
        api_version: "policy/v1beta1",
        kind: "PodDisruptionBudget",
        removed_in: 25,
    },
    RemovedApi {
        api_version: "scheduling.k8s.io/v1beta1",
        kind: "PriorityClass",
        removed_in: 22,
    },
    RemovedApi {
        api_version: "scheduling.k8s.io/v1alpha1",
        kind: "PriorityClass",
        removed_in: 17,
    },
    RemovedApi {
        api_version: "extensions/v1beta1",
        kind: "NetworkPolicy",
        removed_in: 16,
    },
];

/// The `apiVersion` as the author wrote it. A cursor would read the one that OLM sends.
fn stated_version(step: &Step) -> &str {
    step.body.api_version()
}

/// OLM has a Go type for each version of a CRD, and picks it by the stated version.
fn olm_ignores_stated_version(known: &OlmKind) -> bool {
    known.typed && known.kind != kinds::CRD
}

/// Whether the object reaches the server in the current API version of its kind.
pub(super) fn is_current(step: &Step) -> bool {
    let Some(known) = kinds::olm_kind(&step.object().kind) else {
        return false;
    };
    olm_ignores_stated_version(known) || stated_version(step) == known.api_version
}

/// Finds an object that states another API version than the one that OLM installs it as. It is
/// often a sample custom resource whose kind happens to be named like a built-in one.
pub(super) fn api_version_ignored(subject: &Subject<'_>) {
    for object in objects::all(subject, Code::ApiVersionIgnored) {
        let Some(known) = kinds::olm_kind(&object.step.object().kind) else {
            continue;
        };
        let stated = stated_version(object.step);
        let real = known.api_version;
        if stated == real || !olm_ignores_stated_version(known) {
            continue;
        }
        // A CSV without an API version is reported when the bundle is read.
        if known.kind == kinds::CSV && stated.is_empty() {
            continue;
        }
        let kind = known.kind;
        object.get("apiVersion").fail(
            format!("is `{stated}`, but OLM installs the object as a {kind} of {real}"),
            format!(
                "write `apiVersion: {real}`; if it is a sample custom resource, move it to \
                 alm-examples"
            ),
        );
    }
}

/// Finds an API version that is missing, was removed, or never had the object's kind. The server
/// has no endpoint for such an object.
pub(super) fn api_version_not_served(subject: &Subject<'_>) {
    for object in objects::all(subject, Code::ApiRemoved) {
        let id = object.step.object();
        let Some(known) = kinds::olm_kind(&id.kind) else {
            continue;
        };
        if is_current(object.step) {
            continue;
        }
        let field = object.get("apiVersion");
        let stated = stated_version(object.step);
        let convert = format!("convert it to {}", known.api_version);
        if let Some(minor) = release_that_removed(stated, known.kind) {
            if subject.kube_version.minor >= minor {
                let problem = format!("is {stated}, which Kubernetes 1.{minor} removed");
                field.fail(problem, removal_hint(subject, convert, minor));
            }
        } else if stated.is_empty() {
            let hint = format!("add `apiVersion: {}`", known.api_version);
            field.fail("is missing", hint);
        } else if all_versions_are_known(known.kind) || id.group != known.group() {
            let problem = format!("is {stated}, which serves no {}", known.kind);
            field.fail(problem, convert);
        }
    }
}

/// A bundle that is held to its declared releases can also declare fewer.
fn removal_hint(subject: &Subject<'_>, convert: String, removed_in: u64) -> String {
    if subject.declared.is_some()
        && let Some(last) = openshift::last_release_before(removed_in)
    {
        return format!("{convert}, or end the range in `{OPENSHIFT_VERSIONS}` at {last}");
    }
    convert
}

fn release_that_removed(api_version: &str, kind: &str) -> Option<u64> {
    let removed = REMOVED_APIS
        .iter()
        .find(|api| api.api_version == api_version && api.kind == kind)?;
    Some(removed.removed_in)
}

/// True of built-in kinds. A kind from a CRD has whatever versions the cluster gives it.
fn all_versions_are_known(kind: &str) -> bool {
    REMOVED_APIS.iter().any(|api| api.kind == kind)
}
