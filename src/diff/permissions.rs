//! Roles and bindings as what they mean: who may do what, and where.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::graph::links;
use crate::object::Fields;
use crate::object::kinds::RBAC;
use crate::plan::Plan;

/// The change in what the plans' bindings allow, with wildcards understood.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Permissions {
    /// Allowed by the new plan, and not by the old.
    pub granted: Vec<Permission>,
    /// Allowed by the old plan, and not by the new.
    pub revoked: Vec<Permission>,
}

/// Verbs that one account has on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Permission {
    /// A ServiceAccount's name, `namespace/name` if it is elsewhere, or `User NAME` or `Group NAME`.
    pub account: String,
    /// `cluster` or `namespace`.
    pub scope: &'static str,
    /// Empty for the core group, and for what is no resource.
    pub api_group: String,
    /// A resource, a URL, or `ClusterRole NAME` for a role that the plan does not define.
    pub resource: String,
    /// The one object that this is limited to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_name: Option<String>,
    /// Such as `get`, or `*`.
    pub verbs: Vec<String>,
    /// Why a reviewer should look twice at a grant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitive: Option<&'static str>,
}

/// The verb of a binding to a role whose rules are unknown.
const HOLD: &str = "hold";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Right<'p> {
    cluster_wide: bool,
    group: &'p str,
    resource: &'p str,
    name: Option<&'p str>,
    verb: &'p str,
    /// The kind of a role that the plan does not define. `resource` is then its name.
    foreign_role: Option<&'p str>,
}

impl Right<'_> {
    fn covers(&self, other: &Self) -> bool {
        let matches = |pattern: &str, value: &str| pattern == "*" || pattern == value;
        let is_url = |right: &Self| right.resource.starts_with('/');
        let resource = match (
            self.resource.strip_suffix('*'),
            self.resource.strip_prefix("*/"),
        ) {
            (Some(prefix), _) if is_url(self) => other.resource.starts_with(prefix),
            (_, Some(sub)) => other
                .resource
                .split_once('/')
                .is_some_and(|(_, wanted)| wanted == sub),
            _ => matches(self.resource, other.resource),
        };
        resource
            && (is_url(self), self.foreign_role) == (is_url(other), other.foreign_role)
            && (self.cluster_wide || !other.cluster_wide)
            && matches(self.group, other.group)
            && matches(self.verb, other.verb)
            && (self.name.is_none() || self.name == other.name)
    }

    fn sensitivity(&self) -> Option<&'static str> {
        let reaches = |group: &str, resources: &[&str]| {
            (self.group == "*" || self.group == group)
                && (self.resource == "*" || resources.contains(&self.resource))
        };
        let all_verbs = self.verb == "*";
        match self.verb {
            _ if self.foreign_role.is_some() => Some("its rules are not in the plan"),
            _ if all_verbs && self.group == "*" && self.resource == "*" => {
                Some("everything, Secrets included")
            }
            "escalate" => Some("can escalate roles"),
            "bind" => Some("can bind roles"),
            "impersonate" => Some("can impersonate"),
            _ if reaches("", &["secrets"]) => Some("access to Secrets"),
            _ if all_verbs && reaches(RBAC, &["roles", "clusterroles"]) => {
                Some("can escalate and bind roles")
            }
            _ if all_verbs && reaches("", &["users", "groups", "serviceaccounts"]) => {
                Some("can impersonate")
            }
            _ => None,
        }
    }
}

fn rights_of_rule(rule: &Value, cluster_wide: bool) -> Vec<Right<'_>> {
    let mut names: Vec<_> = rule["resourceNames"].texts().map(Some).collect();
    names.extend(names.is_empty().then_some(None));
    let resources = rule["apiGroups"]
        .texts()
        .flat_map(|group| rule["resources"].texts().map(move |each| (group, each)));
    // `*` as a URL means every path.
    let urls = rule["nonResourceURLs"]
        .texts()
        .map(|url| ("", if url == "*" { "/*" } else { url }));
    let mut rights = Vec::new();
    for (group, resource) in resources.chain(urls) {
        for &name in &names {
            let right = |verb| Right {
                cluster_wide,
                group,
                resource,
                name,
                verb,
                foreign_role: None,
            };
            rights.extend(rule["verbs"].texts().map(right));
        }
    }
    rights
}

type Rights<'p> = BTreeMap<String, BTreeSet<Right<'p>>>;

fn rights_of(plan: &Plan) -> Rights<'_> {
    let steps = plan
        .steps()
        .iter()
        .filter(|step| step.object().group == RBAC);
    let objects: BTreeMap<_, _> = steps.map(|step| (step.object(), step.outline())).collect();
    let mut rights = Rights::new();
    for (&id, &binding) in objects
        .iter()
        .filter(|(id, _)| id.kind.ends_with("Binding"))
    {
        let (cluster_wide, role_ref) = (id.kind == "ClusterRoleBinding", &binding["roleRef"]);
        let granted: Vec<_> = match objects.get(&links::bound_role(id, binding)) {
            Some(role) if role["aggregationRule"].is_null() => role["rules"]
                .items()
                .iter()
                .flat_map(|rule| rights_of_rule(rule, cluster_wide))
                .collect(),
            _ => {
                let (resource, foreign_role) =
                    (role_ref["name"].text(), Some(role_ref["kind"].text()));
                vec![Right {
                    cluster_wide,
                    group: "",
                    resource,
                    name: None,
                    verb: HOLD,
                    foreign_role,
                }]
            }
        };
        for subject in binding["subjects"].items() {
            let (name, namespace) = (subject["name"].text(), subject["namespace"].text());
            let account = match subject["kind"].text() {
                "ServiceAccount" if namespace.is_empty() || namespace == plan.namespace() => {
                    name.to_owned()
                }
                "ServiceAccount" => format!("{namespace}/{name}"),
                kind => format!("{kind} {name}"),
            };
            rights.entry(account).or_default().extend(&granted);
        }
    }
    rights
}

/// What `these` allow beyond `those`.
fn beyond(these: &Rights<'_>, those: &Rights<'_>, mark: bool) -> Vec<Permission> {
    let (mut found, nothing) = (Vec::<Permission>::new(), BTreeSet::new());
    for (account, rights) in these {
        let others = those.get(account).unwrap_or(&nothing);
        let is_new = |right: &&Right<'_>| {
            !others.contains(right) && !others.iter().any(|other| other.covers(right))
        };
        let new: Vec<_> = rights.iter().filter(is_new).collect();
        let widest = new.iter().filter(|&right| {
            !new.iter()
                .any(|other| other != right && other.covers(right))
        });
        for right in widest {
            let permission = Permission {
                account: account.clone(),
                scope: if right.cluster_wide {
                    "cluster"
                } else {
                    "namespace"
                },
                api_group: right.group.to_owned(),
                resource: right
                    .foreign_role
                    .map_or(right.resource.to_owned(), |kind| {
                        format!("{kind} {}", right.resource)
                    }),
                resource_name: right.name.map(str::to_owned),
                verbs: vec![right.verb.to_owned()],
                sensitive: right.sensitivity().filter(|_| mark),
            };
            match found
                .last_mut()
                .filter(|last| last.subject() == permission.subject())
            {
                Some(last) => {
                    last.verbs.extend(permission.verbs);
                    last.sensitive = last.sensitive.or(permission.sensitive);
                }
                None => found.push(permission),
            }
        }
    }
    found
}

impl Permission {
    fn subject(&self) -> impl PartialEq + '_ {
        (
            &self.account,
            self.scope,
            &self.api_group,
            &self.resource,
            &self.resource_name,
        )
    }
}

impl Permissions {
    pub(super) fn between(old: &Plan, new: &Plan) -> Self {
        let (old, new) = (rights_of(old), rights_of(new));
        Self {
            granted: beyond(&new, &old, true),
            revoked: beyond(&old, &new, false),
        }
    }

    /// Whether every account may do what it could before, and no more.
    pub fn is_empty(&self) -> bool {
        self.granted.is_empty() && self.revoked.is_empty()
    }
}
