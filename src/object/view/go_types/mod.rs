//! The Go types that OLM and the API server decode manifests into, as tables of fields.
//!
//! They are tables, and not k8s-openapi's types, so that an object reads the same whatever features
//! and Kubernetes version a program builds this crate with. They have the fields of Kubernetes 1.37
//! and of OLM's API v0.45. A `status` is no part of an object's type. A new field is one more row.

mod container;
mod core;
mod crd;
mod deployment;
mod meta;
mod olm;
mod policy;
mod rbac;
pub(super) mod status;
mod volume;

#[cfg_attr(test, allow(unused_imports))]
// The test against the API server includes these tables.
pub(crate) use olm::CSV_METADATA;

use super::kinds;

/// What a field can hold.
#[derive(Clone, Copy)]
pub(crate) enum GoType {
    Text,
    Bool,
    Int32,
    Int64,
    Float,
    /// Bytes, written as base64.
    Bytes,
    /// A timestamp in the form of RFC 3339.
    Time,
    Quantity,
    IntOrString,
    /// Any JSON, kept as it is.
    Any,
    List(&'static GoType),
    /// A map with free keys, which keep their letter case.
    Map(&'static GoType),
    Struct(&'static [Field]),
    /// A struct of which only some fields are known. The others are kept as they are.
    PartialStruct(&'static [Field]),
    /// The first of these types that suits the value.
    OneOf(&'static [GoType]),
    /// A type that contains itself, which a constant can only do through a function.
    Pointer(fn() -> GoType),
}

/// A field's key in JSON, and its type.
pub(super) type Field = (&'static str, GoType);

/// Of a custom resource, only the metadata is known without its CRD.
const ANY_OBJECT: GoType = GoType::PartialStruct(&[("metadata", meta::OBJECT_META)]);

/// The type of a whole object. As in OLM, the kind alone decides it for the core kinds.
pub(super) fn of_object(api_version: &str, kind: &str) -> GoType {
    match (kind, api_version) {
        (kinds::CSV, _) => olm::CLUSTER_SERVICE_VERSION,
        (kinds::CRD, _) if api_version.ends_with("v1beta1") => {
            crd::CUSTOM_RESOURCE_DEFINITION_V1BETA1
        }
        (kinds::CRD, _) => crd::CUSTOM_RESOURCE_DEFINITION,
        ("Subscription", _) => olm::SUBSCRIPTION,
        ("ConfigMap", _) => core::CONFIG_MAP,
        ("Secret", _) => core::SECRET,
        ("Service", _) => core::SERVICE,
        ("ServiceAccount", _) => core::SERVICE_ACCOUNT,
        ("Role", _) => rbac::ROLE,
        ("RoleBinding", _) => rbac::ROLE_BINDING,
        ("ClusterRole", _) => rbac::CLUSTER_ROLE,
        ("ClusterRoleBinding", _) => rbac::CLUSTER_ROLE_BINDING,
        ("PodDisruptionBudget", "policy/v1") => policy::POD_DISRUPTION_BUDGET,
        ("PriorityClass", "scheduling.k8s.io/v1") => policy::PRIORITY_CLASS,
        ("NetworkPolicy", "networking.k8s.io/v1") => policy::NETWORK_POLICY,
        _ => ANY_OBJECT,
    }
}
