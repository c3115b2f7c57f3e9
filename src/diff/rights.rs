//! A plan's roles and bindings as what they mean: single rights, for each account.
//!
//! They are read as OLM reads them, so neither a wrong `apiVersion` nor a key in another letter
//! case hides a grant.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::graph::links;
use crate::object::kinds::RBAC;
use crate::object::{Fields, ObjectId, PolicyRule};
use crate::plan::{Plan, Step};

/// The verb of a binding to a role whose rules are unknown.
const HOLD: &str = "hold";

/// One verb on one resource. Any part can be a wildcard.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Right<'r> {
    pub scope: BindingScope,
    pub api_group: &'r str,
    /// A resource, or a URL if it starts with a slash.
    pub resource: &'r str,
    pub resource_name: Option<&'r str>,
    pub verb: &'r str,
    /// Set for a role whose rules are not in the plan. `resource` is then the role's name.
    pub unknown_role_kind: Option<&'r str>,
}

/// Where a right holds. The wider scope is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BindingScope {
    Namespace,
    Cluster,
}

pub(super) type RightsByAccount<'r> = BTreeMap<String, BTreeSet<Right<'r>>>;

/// The roles and bindings of a plan.
pub(super) struct Rbac<'p> {
    namespace: &'p str,
    /// Without aggregated roles, whose rules the cluster fills in.
    rules_by_role: BTreeMap<&'p ObjectId, Vec<PolicyRule>>,
    bindings: Vec<&'p Step>,
}

impl<'p> Rbac<'p> {
    pub fn of(plan: &'p Plan) -> Self {
        let mut rules_by_role = BTreeMap::new();
        let mut bindings = Vec::new();
        for step in plan.steps() {
            let id = step.real_id();
            if id.is(RBAC, "RoleBinding") || id.is(RBAC, "ClusterRoleBinding") {
                bindings.push(step);
            }
            let is_role = id.is(RBAC, "Role") || id.is(RBAC, "ClusterRole");
            if is_role && step.view().value()["aggregationRule"].is_null() {
                rules_by_role.insert(id, PolicyRule::of_role(step.view()));
            }
        }
        Self {
            namespace: plan.namespace(),
            rules_by_role,
            bindings,
        }
    }

    pub fn rights(&self) -> RightsByAccount<'_> {
        let mut rights = RightsByAccount::new();
        for binding in &self.bindings {
            let granted = self.granted_by(binding);
            for subject in binding.view().value()["subjects"].items() {
                let account = self.account_name(subject);
                rights.entry(account).or_default().extend(&granted);
            }
        }
        rights
    }

    fn granted_by(&self, binding: &'p Step) -> Vec<Right<'_>> {
        let id = binding.real_id();
        let manifest = binding.view().value();
        let scope = if id.kind == "ClusterRoleBinding" {
            BindingScope::Cluster
        } else {
            BindingScope::Namespace
        };
        let Some(rules) = self.rules_by_role.get(&links::bound_role(id, manifest)) else {
            return vec![Right::of_unknown_role(&manifest["roleRef"], scope)];
        };
        let mut rights = Vec::new();
        for rule in rules {
            rights.extend(rights_of_rule(rule, scope));
        }
        rights
    }

    fn account_name(&self, subject: &Value) -> String {
        let kind = subject["kind"].text();
        let name = subject["name"].text();
        let namespace = subject["namespace"].text();
        if kind != "ServiceAccount" {
            format!("{kind} {name}")
        } else if namespace.is_empty() || namespace == self.namespace {
            name.to_owned()
        } else {
            format!("{namespace}/{name}")
        }
    }
}

fn rights_of_rule(rule: &PolicyRule, scope: BindingScope) -> Vec<Right<'_>> {
    let mut rights = Vec::new();
    for verb in rule.verbs.iter().flatten() {
        for api_group in &rule.api_groups {
            for resource in &rule.resources {
                rights.push(Right::new(scope, api_group, resource, verb));
            }
        }
        for url in &rule.non_resource_urls {
            // `*` as a URL means every path.
            let url = if url == "*" { "/*" } else { url };
            rights.push(Right::new(scope, "", url, verb));
        }
    }
    if rule.resource_names.is_empty() {
        return rights;
    }
    let mut limited = Vec::new();
    for right in rights {
        for name in &rule.resource_names {
            limited.push(Right {
                resource_name: Some(name),
                ..right
            });
        }
    }
    limited
}

impl<'r> Right<'r> {
    fn new(scope: BindingScope, api_group: &'r str, resource: &'r str, verb: &'r str) -> Self {
        Self {
            scope,
            api_group,
            resource,
            resource_name: None,
            verb,
            unknown_role_kind: None,
        }
    }

    fn of_unknown_role(role_ref: &'r Value, scope: BindingScope) -> Self {
        Self {
            unknown_role_kind: Some(role_ref["kind"].text()),
            ..Self::new(scope, "", role_ref["name"].text(), HOLD)
        }
    }

    /// Whether this right allows all that the other does.
    pub fn covers(&self, other: &Self) -> bool {
        self.covers_resource(other)
            && self.unknown_role_kind == other.unknown_role_kind
            && self.scope >= other.scope
            && matches(self.api_group, other.api_group)
            && matches(self.verb, other.verb)
            && (self.resource_name.is_none() || self.resource_name == other.resource_name)
    }

    fn covers_resource(&self, other: &Self) -> bool {
        if self.is_url() != other.is_url() {
            return false;
        }
        if self.is_url()
            && let Some(prefix) = self.resource.strip_suffix('*')
        {
            return other.resource.starts_with(prefix);
        }
        // `*/scale` is that subresource of every resource.
        if let Some(subresource) = self.resource.strip_prefix("*/") {
            let parts = other.resource.split_once('/');
            return parts.is_some_and(|(_resource, other)| other == subresource);
        }
        matches(self.resource, other.resource)
    }

    fn is_url(&self) -> bool {
        self.resource.starts_with('/')
    }

    /// Why a reviewer should look twice at a grant of this right.
    pub fn sensitivity(&self) -> Option<&'static str> {
        let has_all_verbs = self.verb == "*";
        if self.unknown_role_kind.is_some() {
            Some("its rules are not in the plan")
        } else if has_all_verbs && self.api_group == "*" && self.resource == "*" {
            Some("everything, Secrets included")
        } else if self.verb == "escalate" {
            Some("can escalate roles")
        } else if self.verb == "bind" {
            Some("can bind roles")
        } else if self.verb == "impersonate" {
            Some("can impersonate")
        } else if self.reaches_any("", &["secrets"]) {
            Some("access to Secrets")
        } else if has_all_verbs && self.reaches_any(RBAC, &["roles", "clusterroles"]) {
            Some("can escalate and bind roles")
        } else if has_all_verbs && self.reaches_any("", &["users", "groups", "serviceaccounts"]) {
            Some("can impersonate")
        } else {
            None
        }
    }

    fn reaches_any(&self, api_group: &str, resources: &[&str]) -> bool {
        matches(self.api_group, api_group)
            && resources.iter().any(|each| matches(self.resource, each))
    }
}

fn matches(pattern: &str, value: &str) -> bool {
    pattern == "*" || pattern == value
}

impl BindingScope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Namespace => "namespace",
            Self::Cluster => "cluster",
        }
    }
}
