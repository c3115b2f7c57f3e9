//! What is known about kinds without asking a cluster.

pub(crate) const CSV: &str = "ClusterServiceVersion";
pub(crate) const CRD: &str = "CustomResourceDefinition";
pub(crate) const OLM: &str = "operators.coreos.com";
pub(crate) const OLM_API: &str = "operators.coreos.com/v1alpha1";
pub(crate) const RBAC: &str = "rbac.authorization.k8s.io";
pub(crate) const RBAC_API: &str = "rbac.authorization.k8s.io/v1";
pub(crate) const EXTENSIONS: &str = "apiextensions.k8s.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Namespaced,
    Cluster,
}

/// A group, its namespaced kinds and its cluster-scoped kinds.
/// A plan's fingerprint depends on this table, so a new row needs a new version of the fingerprint.
const SCOPES: &[(&str, &str, &str)] = &[
    (
        "",
        "Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "ComponentStatus Namespace Node PersistentVolume",
    ),
    (RBAC, "Role RoleBinding", "ClusterRole ClusterRoleBinding"),
    (EXTENSIONS, "", CRD),
    (
        OLM,
        "CatalogSource ClusterServiceVersion InstallPlan OperatorCondition OperatorGroup Subscription",
        "OLMConfig",
    ),
    (
        "apps",
        "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
        "",
    ),
    ("batch", "CronJob Job", ""),
    ("policy", "PodDisruptionBudget", "PodSecurityPolicy"),
    ("autoscaling", "HorizontalPodAutoscaler", ""),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler", ""),
    (
        "networking.k8s.io",
        "Ingress NetworkPolicy",
        "IPAddress IngressClass ServiceCIDR",
    ),
    (
        "extensions",
        "DaemonSet Deployment Ingress NetworkPolicy ReplicaSet",
        "PodSecurityPolicy",
    ),
    ("scheduling.k8s.io", "", "PriorityClass"),
    ("coordination.k8s.io", "Lease LeaseCandidate", ""),
    ("discovery.k8s.io", "EndpointSlice", ""),
    ("events.k8s.io", "Event", ""),
    ("node.k8s.io", "", "RuntimeClass"),
    ("apiregistration.k8s.io", "", "APIService"),
    (
        "certificates.k8s.io",
        "",
        "CertificateSigningRequest ClusterTrustBundle",
    ),
    (
        "flowcontrol.apiserver.k8s.io",
        "",
        "FlowSchema PriorityLevelConfiguration",
    ),
    (
        "resource.k8s.io",
        "ResourceClaim ResourceClaimTemplate",
        "DeviceClass ResourceSlice",
    ),
    (
        "storage.k8s.io",
        "CSIStorageCapacity",
        "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    ),
    (
        "admissionregistration.k8s.io",
        "",
        "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration \
         ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
    ),
    (
        "monitoring.coreos.com",
        "PodMonitor PrometheusRule ServiceMonitor",
        "",
    ),
    (
        "console.openshift.io",
        "",
        "ConsoleCLIDownload ConsoleLink ConsolePlugin ConsoleQuickStart ConsoleYAMLSample",
    ),
];

pub(crate) fn built_in_scope(group: &str, kind: &str) -> Option<Scope> {
    // OLM decodes the kinds that it has Go types for by kind alone, whatever their `apiVersion` says.
    let group = olm_kind(kind)
        .filter(|known| known.typed || group.is_empty())
        .map_or(group, |known| known.group());
    let (_, namespaced, cluster) = SCOPES.iter().find(|row| row.0 == group)?;
    let lists = |kinds: &str| kinds.split(' ').any(|listed| listed == kind);
    (lists(namespaced).then_some(Scope::Namespaced)).or(lists(cluster).then_some(Scope::Cluster))
}

/// A kind whose steps OLM runs.
pub(crate) struct OlmKind {
    pub kind: &'static str,
    pub api_version: &'static str,
    /// OLM makes the CSV its owner.
    pub owned: bool,
    /// OLM decodes it into a Go type, whatever API version it states. Other kinds are sent as they are.
    pub typed: bool,
}

impl OlmKind {
    pub fn group(&self) -> &'static str {
        super::split_api_version(self.api_version).0
    }
}

const fn typed(kind: &'static str, api_version: &'static str, owned: bool) -> OlmKind {
    OlmKind {
        kind,
        api_version,
        owned,
        typed: true,
    }
}

const fn untyped(kind: &'static str, api_version: &'static str) -> OlmKind {
    OlmKind {
        kind,
        api_version,
        owned: true,
        typed: false,
    }
}

static OLM_KINDS: [OlmKind; 22] = [
    typed(CSV, OLM_API, false),
    typed(CRD, "apiextensions.k8s.io/v1", false),
    typed("Subscription", OLM_API, false),
    typed("Secret", "v1", true),
    typed("ConfigMap", "v1", true),
    typed("Service", "v1", true),
    typed("ServiceAccount", "v1", false),
    typed("Role", RBAC_API, false),
    typed("RoleBinding", RBAC_API, false),
    typed("ClusterRole", RBAC_API, false),
    typed("ClusterRoleBinding", RBAC_API, false),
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
