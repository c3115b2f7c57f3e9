//! Roles and bindings.

use super::metadata;
use crate::check::cursor::Cursor;
use crate::object::NameRule;
use crate::object::kinds::RBAC;

pub(super) fn role(role: &Cursor<'_>) {
    for rule in role.get("rules").items() {
        rule.get("verbs")
            .required("list at least one verb, such as `get`");
        let (urls, groups, resources) = (
            rule.get("nonResourceURLs"),
            rule.get("apiGroups"),
            rule.get("resources"),
        );
        if !urls.is_set() {
            groups.required("list at least one group; the core group is \"\"");
            resources.required("list at least one resource");
        } else if role.value["kind"] == "Role" {
            urls.fail(
                "is not allowed in a namespaced role",
                "move the rule to `clusterPermissions` or a ClusterRole",
            );
        } else if groups.is_set() || resources.is_set() || rule.get("resourceNames").is_set() {
            urls.fail("stands beside groups or resources", "split the rule in two");
        }
    }
    if role.value["kind"] == "ClusterRole" && role.get("aggregationRule").exists() {
        let selectors = role.get("aggregationRule").get("clusterRoleSelectors");
        selectors
            .required("list at least one selector")
            .items()
            .for_each(|selector| metadata::selector(&selector));
    }
}

pub(super) fn binding(binding: &Cursor<'_>) {
    let (role, is_cluster_wide) = (
        binding.get("roleRef"),
        binding.value["kind"] == "ClusterRoleBinding",
    );
    role.get("apiGroup").one_of(&[RBAC]);
    role.get("kind").required_one_of(if is_cluster_wide {
        &["ClusterRole"]
    } else {
        &["Role", "ClusterRole"]
    });
    role.get("name").required_name(NameRule::PathSegment);
    for subject in binding.get("subjects").items() {
        subject
            .get("kind")
            .required_one_of(&["ServiceAccount", "User", "Group"]);
        if subject.value["kind"] != "ServiceAccount" {
            subject.get("name").required("name the user or group");
            subject.get("apiGroup").one_of(&[RBAC]);
            continue;
        }
        subject.get("name").required_name(NameRule::Subdomain);
        if subject.get("apiGroup").is_set() {
            subject.get("apiGroup").forbid("for a ServiceAccount");
        }
        if is_cluster_wide {
            subject.get("namespace").required(
                "grant the rules in the CSV's `clusterPermissions`, where OLM fills it in",
            );
        }
    }
}
