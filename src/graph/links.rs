//! What a manifest says about the objects that it needs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Reason, mutation};
use crate::object::kinds::RBAC;
use crate::object::{Fields, ObjectId};

pub(crate) const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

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

/// The links that the manifest states. Those to its CSV, its CRD and its Namespace follow from the plan.
pub(crate) fn stated(id: &ObjectId, manifest: &Value, malformed: &mut Vec<Malformed>) -> Vec<Link> {
    let annotations = &manifest["metadata"]["annotations"];
    let namespace = id.namespace.as_deref();
    let mut links = Vec::new();
    let mut link = |to, reason| links.push(Link { to, reason });

    for entry in annotations[DEPENDS_ON]
        .as_str()
        .into_iter()
        .flat_map(|listed| listed.split(','))
        .map(str::trim)
    {
        match ObjectId::parse(entry) {
            Some(to) => link(to, Reason::DependsOn),
            None => malformed.push(bad_depends_on(format!("`{entry}` names no object"))),
        }
    }
    if !annotations[DEPENDS_ON].is_null() && !annotations[DEPENDS_ON].is_string() {
        malformed.push(bad_depends_on("it is not a string".to_owned()));
    }
    match mutation::substitutions(id, manifest) {
        Ok(substitutions) => substitutions
            .into_iter()
            .for_each(|each| link(each.source, Reason::Mutation)),
        Err(cause) => malformed.push(Malformed {
            annotation: mutation::ANNOTATION,
            cause,
            hint: mutation::HINT,
        }),
    }
    if id.is(RBAC, "RoleBinding") || id.is(RBAC, "ClusterRoleBinding") {
        link(bound_role(id, manifest), Reason::Role);
    }
    if let Some(account) = annotations["kubernetes.io/service-account.name"]
        .as_str()
        .filter(|_| id.is("", "Secret"))
    {
        link(
            ObjectId::new("", "ServiceAccount", namespace, account),
            Reason::Account,
        );
    }
    links
}

pub(crate) fn bound_role(binding: &ObjectId, manifest: &Value) -> ObjectId {
    let (kind, name) = (
        manifest["roleRef"]["kind"].text(),
        manifest["roleRef"]["name"].text(),
    );
    ObjectId::new(
        RBAC,
        kind,
        binding.namespace.as_deref().filter(|_| kind == "Role"),
        name,
    )
}

fn bad_depends_on(cause: String) -> Malformed {
    let hint = "write `GROUP/Kind/NAME` or `GROUP/namespaces/NAMESPACE/Kind/NAME`, separated by commas; \
                the core group is empty, as in `/namespaces/operators/ConfigMap/settings`";
    Malformed {
        annotation: DEPENDS_ON,
        cause,
        hint,
    }
}
