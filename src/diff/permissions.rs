//! The change in who may do what, and where.
//!
//! `rights` takes each plan's roles and bindings apart into single rights. The rights of one plan
//! that none of the other covers are then gathered into a [`Permission`] for each resource.

use std::collections::BTreeSet;

use serde::Serialize;

use super::rights::{Rbac, Right, RightsByAccount};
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
///
/// It can be serialized but not read back, because two of its fields are static strings.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Permission {
    /// A ServiceAccount's name, `namespace/name` if it is elsewhere, `User NAME` or `Group NAME`.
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

impl Permissions {
    pub(super) fn between(old: &Plan, new: &Plan) -> Self {
        let old_rbac = Rbac::of(old);
        let new_rbac = Rbac::of(new);
        let old_rights = old_rbac.rights();
        let new_rights = new_rbac.rights();
        let granted = permissions_beyond(&new_rights, &old_rights);
        let mut revoked = permissions_beyond(&old_rights, &new_rights);
        // Losing a right is no reason to look twice.
        for permission in &mut revoked {
            permission.sensitive = None;
        }
        Self { granted, revoked }
    }

    /// Whether every account may do what it could before, and no more.
    pub fn is_empty(&self) -> bool {
        self.granted.is_empty() && self.revoked.is_empty()
    }
}

/// What `rights` allow and `baseline` does not.
fn permissions_beyond(
    rights: &RightsByAccount<'_>,
    baseline: &RightsByAccount<'_>,
) -> Vec<Permission> {
    let no_rights = BTreeSet::new();
    let mut permissions: Vec<Permission> = Vec::new();
    for (account, held) in rights {
        let held_in_baseline = baseline.get(account).unwrap_or(&no_rights);
        for right in widest(&not_covered(held, held_in_baseline)) {
            let permission = Permission::of(account, right);
            // Rights are sorted, so the verbs on one resource follow each other.
            if let Some(last) = permissions.last_mut()
                && last.has_same_account_and_resource(&permission)
            {
                last.verbs.extend(permission.verbs);
                last.sensitive = last.sensitive.or(permission.sensitive);
            } else {
                permissions.push(permission);
            }
        }
    }
    permissions
}

fn not_covered<'r>(rights: &BTreeSet<Right<'r>>, baseline: &BTreeSet<Right<'r>>) -> Vec<Right<'r>> {
    let mut uncovered = Vec::new();
    for right in rights.difference(baseline) {
        if !baseline.iter().any(|other| other.covers(right)) {
            uncovered.push(*right);
        }
    }
    uncovered
}

/// Leaves out each right that another one includes.
fn widest<'r>(rights: &[Right<'r>]) -> Vec<Right<'r>> {
    let mut widest = Vec::new();
    for right in rights {
        let is_included = rights
            .iter()
            .any(|other| other != right && other.covers(right));
        if !is_included {
            widest.push(*right);
        }
    }
    widest
}

impl Permission {
    fn of(account: &str, right: Right<'_>) -> Self {
        let resource = match right.unknown_role_kind {
            Some(kind) => format!("{kind} {}", right.resource),
            None => right.resource.to_owned(),
        };
        Self {
            account: account.to_owned(),
            scope: right.scope.name(),
            api_group: right.api_group.to_owned(),
            resource,
            resource_name: right.resource_name.map(str::to_owned),
            verbs: vec![right.verb.to_owned()],
            sensitive: right.sensitivity(),
        }
    }

    fn has_same_account_and_resource(&self, other: &Self) -> bool {
        self.account == other.account
            && self.scope == other.scope
            && self.api_group == other.api_group
            && self.resource == other.resource
            && self.resource_name == other.resource_name
    }
}
