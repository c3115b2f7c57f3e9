//! The kinds whose steps OLM runs, and how it treats each.

pub(crate) const CSV: &str = "ClusterServiceVersion";
pub(crate) const CRD: &str = "CustomResourceDefinition";
pub(crate) const OLM: &str = "operators.coreos.com";
pub(crate) const OLM_API: &str = "operators.coreos.com/v1alpha1";
pub(crate) const RBAC: &str = "rbac.authorization.k8s.io";
pub(crate) const RBAC_API: &str = "rbac.authorization.k8s.io/v1";
pub(crate) const EXTENSIONS: &str = "apiextensions.k8s.io";

/// A kind whose steps OLM runs.
pub(crate) struct OlmKind {
    pub kind: &'static str,
    pub api_version: &'static str,
    /// OLM makes the CSV its owner.
    pub owned: bool,
    /// OLM decodes it into a Go type, whatever API version it states.
    pub typed: bool,
}

impl OlmKind {
    pub fn group(&self) -> &'static str {
        super::split_api_version(self.api_version).0
    }
}

/// A kind that OLM decodes into a Go type, and leaves without an owner.
const fn typed(kind: &'static str, api_version: &'static str) -> OlmKind {
    OlmKind {
        kind,
        api_version,
        owned: false,
        typed: true,
    }
}

/// A kind that OLM decodes into a Go type, and ties to the CSV.
const fn typed_and_owned(kind: &'static str, api_version: &'static str) -> OlmKind {
    OlmKind {
        kind,
        api_version,
        owned: true,
        typed: true,
    }
}

/// A kind that OLM sends as it is written. It ties all of those to the CSV.
const fn untyped(kind: &'static str, api_version: &'static str) -> OlmKind {
    OlmKind {
        kind,
        api_version,
        owned: true,
        typed: false,
    }
}

static OLM_KINDS: [OlmKind; 22] = [
    typed(CSV, OLM_API),
    typed(CRD, "apiextensions.k8s.io/v1"),
    typed("Subscription", OLM_API),
    typed_and_owned("Secret", "v1"),
    typed_and_owned("ConfigMap", "v1"),
    typed_and_owned("Service", "v1"),
    typed("ServiceAccount", "v1"),
    typed("Role", RBAC_API),
    typed("RoleBinding", RBAC_API),
    typed("ClusterRole", RBAC_API),
    typed("ClusterRoleBinding", RBAC_API),
    untyped("PrometheusRule", "monitoring.coreos.com/v1"),
    untyped("ServiceMonitor", "monitoring.coreos.com/v1"),
    untyped("PodDisruptionBudget", "policy/v1"),
    untyped("PriorityClass", "scheduling.k8s.io/v1"),
    untyped("VerticalPodAutoscaler", "autoscaling.k8s.io/v1"),
    untyped("NetworkPolicy", "networking.k8s.io/v1"),
    untyped("ConsoleYAMLSample", "console.openshift.io/v1"),
    untyped("ConsoleQuickStart", "console.openshift.io/v1"),
    untyped("ConsoleCLIDownload", "console.openshift.io/v1"),
    untyped("ConsoleLink", "console.openshift.io/v1"),
    untyped("ConsolePlugin", "console.openshift.io/v1"),
];

pub(crate) fn olm_kind(kind: &str) -> Option<&'static OlmKind> {
    OLM_KINDS.iter().find(|known| known.kind == kind)
}

/// Whether OLM decodes the kind into a Go type, rather than sending it as it is written.
pub(crate) fn has_go_type(kind: &str) -> bool {
    olm_kind(kind).is_some_and(|known| known.typed)
}

/// The API version that OLM sends a kind in, whatever the manifest states.
///
/// A CRD has none, because OLM has a Go type for each of its two versions.
pub(crate) fn forced_api_version(kind: &str) -> Option<&'static str> {
    let known = olm_kind(kind)?;
    if known.typed && kind != CRD {
        Some(known.api_version)
    } else {
        None
    }
}
