//! The rules for roles and bindings.

use super::{metadata, objects};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::NameRule;
use crate::object::kinds::RBAC;

/// The bindings that the bundle ships. OLM builds the generated ones correctly.
fn shipped_bindings<'s>(subject: &Subject<'s>) -> Vec<Cursor<'s>> {
    let kinds = ["RoleBinding", "ClusterRoleBinding"];
    let mut bindings = objects::of_kinds(subject, &kinds, Code::RbacInvalid);
    bindings.retain(|binding| !binding.step.is_generated());
    bindings
}

fn is_cluster_wide(object: &Cursor<'_>) -> bool {
    let kind = object.step.object().kind.as_str();
    matches!(kind, "ClusterRole" | "ClusterRoleBinding")
}

/// Finds a rule that the server refuses: each needs verbs, and either groups and resources or,
/// in a ClusterRole only, non-resource URLs.
pub(super) fn policy_rule_invalid(subject: &Subject<'_>) {
    for role in objects::of_kinds(subject, &["Role", "ClusterRole"], Code::RbacInvalid) {
        for rule in role.get("rules").items() {
            rule.get("verbs")
                .required("list at least one verb, such as `get`");
            let urls = rule.get("nonResourceURLs");
            let groups = rule.get("apiGroups");
            let resources = rule.get("resources");
            if !urls.is_set() {
                groups.required("list at least one group; the core group is \"\"");
                resources.required("list at least one resource");
            } else if !is_cluster_wide(&role) {
                urls.fail(
                    "is not allowed in a namespaced role",
                    "move the rule to `clusterPermissions` or a ClusterRole",
                );
            } else if groups.is_set() || resources.is_set() || rule.get("resourceNames").is_set() {
                urls.fail("stands beside groups or resources", "split the rule in two");
            }
        }
    }
}

/// Finds an aggregated ClusterRole whose selectors are missing or malformed.
pub(super) fn aggregation_rule_invalid(subject: &Subject<'_>) {
    for role in objects::of_kinds(subject, &["ClusterRole"], Code::RbacInvalid) {
        let aggregation = role.get("aggregationRule");
        if !aggregation.exists() {
            continue;
        }
        let selectors = aggregation.get("clusterRoleSelectors");
        selectors.required("list at least one selector");
        for selector in selectors.items() {
            metadata::selector(&selector);
        }
    }
}

/// Finds a `roleRef` that names no role, or a kind of role that the binding cannot grant.
pub(super) fn role_ref_invalid(subject: &Subject<'_>) {
    for binding in shipped_bindings(subject) {
        let role = binding.get("roleRef");
        role.get("apiGroup").one_of(&[RBAC]);
        role.get("name").required_name(NameRule::PathSegment);
        if is_cluster_wide(&binding) {
            role.get("kind").required_one_of(&["ClusterRole"]);
        } else {
            role.get("kind").required_one_of(&["Role", "ClusterRole"]);
        }
    }
}

/// Finds an entry of `subjects` that identifies no user, group or ServiceAccount. In a
/// ClusterRoleBinding, a ServiceAccount has no namespace to default to.
pub(super) fn binding_subject_invalid(subject: &Subject<'_>) {
    for binding in shipped_bindings(subject) {
        for grantee in binding.get("subjects").items() {
            let kind = grantee.get("kind");
            let name = grantee.get("name");
            let api_group = grantee.get("apiGroup");
            kind.required_one_of(&["ServiceAccount", "User", "Group"]);
            if kind.text() != "ServiceAccount" {
                name.required("name the user or group");
                api_group.one_of(&[RBAC]);
                continue;
            }
            name.required_name(NameRule::Subdomain);
            if api_group.is_set() {
                api_group.forbid("for a ServiceAccount");
            }
            if is_cluster_wide(&binding) {
                grantee.get("namespace").required(
                    "grant the rules in the CSV's `clusterPermissions`, where OLM fills it in",
                );
            }
        }
    }
}
