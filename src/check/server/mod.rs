//! What the API server refuses. `tests/cluster/agreement.rs` holds each rule to a real one.

mod cel;
mod containers;
mod crd;
pub(super) mod data;
mod defaults;
mod deployment;
pub(super) mod metadata;
mod policy;
pub(super) mod ports;
mod rbac;
pub(super) mod schema;
mod service;
mod types;

use super::Subject;
use super::cursor::Cursor;
use crate::finding::Code;
use crate::object::kinds::{self, OlmKind};

pub(super) const RULES: &[fn(&Subject<'_>)] = &[objects, deployment::deployments];

const ETCD_LIMIT: usize = 3 << 19;

/// Old versions of the kinds that OLM sends as written, and the minor release that removed each.
const REMOVED: [(&str, &str, u64); 5] = [
    ("apiextensions.k8s.io/v1beta1", kinds::CRD, 22),
    ("policy/v1beta1", "PodDisruptionBudget", 25),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 22),
    ("scheduling.k8s.io/v1alpha1", "PriorityClass", 17),
    ("extensions/v1beta1", "NetworkPolicy", 16),
];

fn objects(subject: &Subject<'_>) {
    for &step in &subject.new.steps {
        let Some(known) = kinds::olm_kind(&step.object().kind) else {
            continue;
        };
        let object = subject.at(step, Code::WrongType);
        metadata::object(&object);
        let size = step.body.to_json().len();
        if size > ETCD_LIMIT {
            let hint = "shrink it, for example by generating CRDs without descriptions";
            object.coded(Code::ObjectTooLarge).fail(
                format!("has {size} bytes as JSON, and etcd stores {ETCD_LIMIT}"),
                hint,
            );
        }
        if !is_current(subject, &object, known) {
            continue;
        }
        if !step.is_generated() {
            types::object(&object);
        }
        match known.kind {
            kinds::CRD => crd::check(&object.coded(Code::CrdInvalid)),
            "Service" => service::check(&object.coded(Code::ServiceInvalid)),
            "Role" | "ClusterRole" => rbac::role(&object.coded(Code::RbacInvalid)),
            "RoleBinding" | "ClusterRoleBinding" if !step.is_generated() => {
                rbac::binding(&object.coded(Code::RbacInvalid))
            }
            "ConfigMap" => data::config_map(&object.coded(Code::DataInvalid)),
            "Secret" => data::secret(&object.coded(Code::DataInvalid)),
            "PodDisruptionBudget" => policy::disruption_budget(&object.coded(Code::PolicyInvalid)),
            "PriorityClass" => policy::priority_class(&object.coded(Code::PolicyInvalid)),
            "NetworkPolicy" => policy::network_policy(&object.coded(Code::PolicyInvalid)),
            _ => {}
        }
    }
}

/// Reports an API version that is not served. The other rules know only the current one.
fn is_current(subject: &Subject<'_>, object: &Cursor<'_>, known: &OlmKind) -> bool {
    let stated = object.get("apiVersion").coded(Code::ApiRemoved);
    // Kinds from CRDs have whatever versions the cluster gives them.
    let is_built_in = known.kind == kinds::CRD || REMOVED.iter().any(|row| row.1 == known.kind);
    if stated.text() == known.api_version {
        return true;
    }
    if known.typed && known.kind != kinds::CRD {
        // A CSV without one has its own error.
        if known.kind != kinds::CSV || stated.is_set() {
            let problem = format!(
                "is `{}`, but OLM installs the object as a {} of {}",
                stated.text(),
                known.kind,
                known.api_version
            );
            let hint = format!(
                "write `apiVersion: {}`; if it is a sample custom resource, move it to alm-examples",
                known.api_version
            );
            stated.coded(Code::ApiVersionIgnored).fail(problem, hint);
        }
        return true;
    }
    let hint = format!("convert it to {}", known.api_version);
    match REMOVED
        .iter()
        .find(|row| (row.0, row.1) == (stated.text(), known.kind))
    {
        Some(&(_, _, minor)) if subject.kube_version.minor < minor => {}
        Some((version, _, minor)) => stated.fail(
            format!("is {version}, which Kubernetes 1.{minor} removed"),
            hint,
        ),
        None if stated.text().is_empty() => stated.fail(
            "is missing",
            format!("add `apiVersion: {}`", known.api_version),
        ),
        None if is_built_in || object.step.object().group != known.group() => {
            stated.fail(
                format!("is {}, which serves no {}", stated.text(), known.kind),
                hint,
            );
        }
        None => {}
    }
    false
}
