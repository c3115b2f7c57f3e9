//! Roles and bindings.

use super::GoType::{self, List, Struct, Text};
use super::meta::{LABEL_SELECTOR, OBJECT_META};

pub(super) const ROLE: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("rules", List(&POLICY_RULE)),
]);

pub(super) const POLICY_RULE: GoType = Struct(&[
    ("apiGroups", List(&Text)),
    ("nonResourceURLs", List(&Text)),
    ("resourceNames", List(&Text)),
    ("resources", List(&Text)),
    ("verbs", List(&Text)),
]);

pub(super) const CLUSTER_ROLE: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("aggregationRule", AGGREGATION_RULE),
    ("metadata", OBJECT_META),
    ("rules", List(&POLICY_RULE)),
]);

const AGGREGATION_RULE: GoType = Struct(&[("clusterRoleSelectors", List(&LABEL_SELECTOR))]);

pub(super) const ROLE_BINDING: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("roleRef", ROLE_REF),
    ("subjects", List(&SUBJECT)),
]);

const ROLE_REF: GoType = Struct(&[("apiGroup", Text), ("kind", Text), ("name", Text)]);

const SUBJECT: GoType = Struct(&[
    ("apiGroup", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
]);

pub(super) const CLUSTER_ROLE_BINDING: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("roleRef", ROLE_REF),
    ("subjects", List(&SUBJECT)),
]);
