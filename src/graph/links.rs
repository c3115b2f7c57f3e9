//! What a manifest says about the objects that it needs.
//!
//! [`stated`] reads one manifest and returns its [`Link`]s. Planning looks up the objects that
//! they name, and turns them into edges of the graph.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Reason, mutation};
use crate::object::kinds::RBAC;
use crate::object::{Fields, ObjectId};

pub(crate) const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";
const DEPENDS_ON_HINT: &str = "write `GROUP/Kind/NAME` or `GROUP/namespaces/NAMESPACE/Kind/NAME`, \
    separated by commas; the core group is empty, as in `/namespaces/operators/ConfigMap/settings`";

/// The annotation by which a token Secret names its ServiceAccount.
const SERVICE_ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";

/// An object that another needs, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Link {
    pub to: ObjectId,
    pub reason: Reason,
}

/// An annotation that cannot be read.
pub(crate) struct Malformed {
    pub annotation: &'static str,
    pub cause: String,
    pub hint: &'static str,
}

/// The links that the manifest states. What cannot be read is added to `malformed`.
///
/// The links to an object's CSV, CRD and Namespace are not among them: they follow from the plan.
pub(crate) fn stated(id: &ObjectId, manifest: &Value, malformed: &mut Vec<Malformed>) -> Vec<Link> {
    let mut links = Vec::new();
    for to in depends_on(manifest, malformed) {
        let reason = Reason::DependsOn;
        links.push(Link { to, reason });
    }
    for to in mutation_sources(id, manifest, malformed) {
        let reason = Reason::Mutation;
        links.push(Link { to, reason });
    }
    if id.is(RBAC, "RoleBinding") || id.is(RBAC, "ClusterRoleBinding") {
        links.push(Link {
            to: bound_role(id, manifest),
            reason: Reason::Role,
        });
    }
    if id.is("", "Secret")
        && let Some(account) = manifest["metadata"]["annotations"][SERVICE_ACCOUNT_NAME].as_str()
    {
        links.push(Link {
            to: ObjectId::new("", "ServiceAccount", id.namespace.as_deref(), account),
            reason: Reason::Account,
        });
    }
    links
}

/// The Role or ClusterRole that a binding refers to.
pub(crate) fn bound_role(binding: &ObjectId, manifest: &Value) -> ObjectId {
    let kind = manifest["roleRef"]["kind"].text();
    let name = manifest["roleRef"]["name"].text();
    let namespace = if kind == "Role" {
        binding.namespace.as_deref()
    } else {
        None
    };
    ObjectId::new(RBAC, kind, namespace, name)
}

/// The objects that the annotation `depends-on` lists.
fn depends_on(manifest: &Value, malformed: &mut Vec<Malformed>) -> Vec<ObjectId> {
    let listed = match &manifest["metadata"]["annotations"][DEPENDS_ON] {
        Value::Null => return Vec::new(),
        Value::String(listed) => listed,
        _ => {
            malformed.push(malformed_depends_on("it is not a string".to_owned()));
            return Vec::new();
        }
    };
    let mut objects = Vec::new();
    for entry in listed.split(',').map(str::trim) {
        match ObjectId::parse(entry) {
            Some(object) => objects.push(object),
            None => malformed.push(malformed_depends_on(format!("`{entry}` names no object"))),
        }
    }
    objects
}

fn malformed_depends_on(cause: String) -> Malformed {
    Malformed {
        annotation: DEPENDS_ON,
        cause,
        hint: DEPENDS_ON_HINT,
    }
}

/// The objects that the annotation `apply-time-mutation` reads from.
fn mutation_sources(
    id: &ObjectId,
    manifest: &Value,
    malformed: &mut Vec<Malformed>,
) -> Vec<ObjectId> {
    match mutation::substitutions(id, manifest) {
        Ok(substitutions) => substitutions.into_iter().map(|each| each.source).collect(),
        Err(cause) => {
            malformed.push(Malformed {
                annotation: mutation::ANNOTATION,
                cause,
                hint: mutation::HINT,
            });
            Vec::new()
        }
    }
}
