//! PodDisruptionBudgets, PriorityClasses and NetworkPolicies.

use super::GoType::{self, Bool, Int32, IntOrString, List, Struct, Text};
use super::meta::{LABEL_SELECTOR, OBJECT_META};

pub(super) const POD_DISRUPTION_BUDGET: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", POD_DISRUPTION_BUDGET_SPEC),
]);

const POD_DISRUPTION_BUDGET_SPEC: GoType = Struct(&[
    ("maxUnavailable", IntOrString),
    ("minAvailable", IntOrString),
    ("selector", LABEL_SELECTOR),
    ("unhealthyPodEvictionPolicy", Text),
]);

pub(super) const PRIORITY_CLASS: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("description", Text),
    ("globalDefault", Bool),
    ("metadata", OBJECT_META),
    ("preemptionPolicy", Text),
    ("value", Int32),
]);

pub(super) const NETWORK_POLICY: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", NETWORK_POLICY_SPEC),
]);

const NETWORK_POLICY_SPEC: GoType = Struct(&[
    ("egress", List(&NETWORK_POLICY_EGRESS_RULE)),
    ("ingress", List(&NETWORK_POLICY_INGRESS_RULE)),
    ("podSelector", LABEL_SELECTOR),
    ("policyTypes", List(&Text)),
]);

const NETWORK_POLICY_EGRESS_RULE: GoType = Struct(&[
    ("ports", List(&NETWORK_POLICY_PORT)),
    ("to", List(&NETWORK_POLICY_PEER)),
]);

const NETWORK_POLICY_PORT: GoType = Struct(&[
    ("endPort", Int32),
    ("port", IntOrString),
    ("protocol", Text),
]);

const NETWORK_POLICY_PEER: GoType = Struct(&[
    ("ipBlock", IP_BLOCK),
    ("namespaceSelector", LABEL_SELECTOR),
    ("podSelector", LABEL_SELECTOR),
]);

const IP_BLOCK: GoType = Struct(&[("cidr", Text), ("except", List(&Text))]);

const NETWORK_POLICY_INGRESS_RULE: GoType = Struct(&[
    ("from", List(&NETWORK_POLICY_PEER)),
    ("ports", List(&NETWORK_POLICY_PORT)),
]);
