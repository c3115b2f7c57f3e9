//! Deployments and their pods.

use super::GoType::{self, Bool, Int32, Int64, IntOrString, List, Map, Quantity, Struct, Text};
use super::container::{
    APP_ARMOR_PROFILE, CONTAINER, EPHEMERAL_CONTAINER, RESOURCE_REQUIREMENTS, SE_LINUX_OPTIONS,
    SECCOMP_PROFILE, WINDOWS_SECURITY_CONTEXT_OPTIONS,
};
use super::meta::{LABEL_SELECTOR, OBJECT_META};
use super::volume::{LOCAL_OBJECT_REFERENCE, VOLUME};

pub(super) const DEPLOYMENT_SPEC: GoType = Struct(&[
    ("minReadySeconds", Int32),
    ("paused", Bool),
    ("progressDeadlineSeconds", Int32),
    ("replicas", Int32),
    ("revisionHistoryLimit", Int32),
    ("selector", LABEL_SELECTOR),
    ("strategy", DEPLOYMENT_STRATEGY),
    ("template", POD_TEMPLATE_SPEC),
]);

const DEPLOYMENT_STRATEGY: GoType =
    Struct(&[("rollingUpdate", ROLLING_UPDATE_DEPLOYMENT), ("type", Text)]);

const ROLLING_UPDATE_DEPLOYMENT: GoType =
    Struct(&[("maxSurge", IntOrString), ("maxUnavailable", IntOrString)]);

const POD_TEMPLATE_SPEC: GoType = Struct(&[("metadata", OBJECT_META), ("spec", POD_SPEC)]);

const POD_SPEC: GoType = Struct(&[
    ("activeDeadlineSeconds", Int64),
    ("affinity", AFFINITY),
    ("automountServiceAccountToken", Bool),
    ("containers", List(&CONTAINER)),
    ("dnsConfig", POD_DNS_CONFIG),
    ("dnsPolicy", Text),
    ("enableServiceLinks", Bool),
    ("ephemeralContainers", List(&EPHEMERAL_CONTAINER)),
    ("evictionResponders", List(&EVICTION_RESPONDER)),
    ("hostAliases", List(&HOST_ALIAS)),
    ("hostIPC", Bool),
    ("hostNetwork", Bool),
    ("hostPID", Bool),
    ("hostUsers", Bool),
    ("hostname", Text),
    ("hostnameOverride", Text),
    ("imagePullSecrets", List(&LOCAL_OBJECT_REFERENCE)),
    ("initContainers", List(&CONTAINER)),
    ("nodeName", Text),
    ("nodeSelector", Map(&Text)),
    ("os", POD_OS),
    ("overhead", Map(&Quantity)),
    ("preemptionPolicy", Text),
    ("priority", Int32),
    ("priorityClassName", Text),
    ("readinessGates", List(&POD_READINESS_GATE)),
    ("resourceClaims", List(&POD_RESOURCE_CLAIM)),
    ("resources", RESOURCE_REQUIREMENTS),
    ("restartPolicy", Text),
    ("runtimeClassName", Text),
    ("schedulerName", Text),
    ("schedulingGates", List(&POD_SCHEDULING_GATE)),
    ("schedulingGroup", POD_SCHEDULING_GROUP),
    ("securityContext", POD_SECURITY_CONTEXT),
    ("serviceAccount", Text),
    ("serviceAccountName", Text),
    ("setHostnameAsFQDN", Bool),
    ("shareProcessNamespace", Bool),
    ("subdomain", Text),
    ("terminationGracePeriodSeconds", Int64),
    ("tolerations", List(&TOLERATION)),
    (
        "topologySpreadConstraints",
        List(&TOPOLOGY_SPREAD_CONSTRAINT),
    ),
    ("volumes", List(&VOLUME)),
]);

pub(super) const AFFINITY: GoType = Struct(&[
    ("nodeAffinity", NODE_AFFINITY),
    ("podAffinity", POD_AFFINITY),
    ("podAntiAffinity", POD_ANTI_AFFINITY),
]);

const NODE_AFFINITY: GoType = Struct(&[
    (
        "preferredDuringSchedulingIgnoredDuringExecution",
        List(&PREFERRED_SCHEDULING_TERM),
    ),
    (
        "requiredDuringSchedulingIgnoredDuringExecution",
        NODE_SELECTOR,
    ),
]);

const PREFERRED_SCHEDULING_TERM: GoType =
    Struct(&[("preference", NODE_SELECTOR_TERM), ("weight", Int32)]);

const NODE_SELECTOR_TERM: GoType = Struct(&[
    ("matchExpressions", List(&NODE_SELECTOR_REQUIREMENT)),
    ("matchFields", List(&NODE_SELECTOR_REQUIREMENT)),
]);

const NODE_SELECTOR_REQUIREMENT: GoType =
    Struct(&[("key", Text), ("operator", Text), ("values", List(&Text))]);

const NODE_SELECTOR: GoType = Struct(&[("nodeSelectorTerms", List(&NODE_SELECTOR_TERM))]);

const POD_AFFINITY: GoType = Struct(&[
    (
        "preferredDuringSchedulingIgnoredDuringExecution",
        List(&WEIGHTED_POD_AFFINITY_TERM),
    ),
    (
        "requiredDuringSchedulingIgnoredDuringExecution",
        List(&POD_AFFINITY_TERM),
    ),
]);

const WEIGHTED_POD_AFFINITY_TERM: GoType =
    Struct(&[("podAffinityTerm", POD_AFFINITY_TERM), ("weight", Int32)]);

const POD_AFFINITY_TERM: GoType = Struct(&[
    ("labelSelector", LABEL_SELECTOR),
    ("matchLabelKeys", List(&Text)),
    ("mismatchLabelKeys", List(&Text)),
    ("namespaceSelector", LABEL_SELECTOR),
    ("namespaces", List(&Text)),
    ("topologyKey", Text),
]);

const POD_ANTI_AFFINITY: GoType = Struct(&[
    (
        "preferredDuringSchedulingIgnoredDuringExecution",
        List(&WEIGHTED_POD_AFFINITY_TERM),
    ),
    (
        "requiredDuringSchedulingIgnoredDuringExecution",
        List(&POD_AFFINITY_TERM),
    ),
]);

const POD_DNS_CONFIG: GoType = Struct(&[
    ("nameservers", List(&Text)),
    ("options", List(&POD_DNS_CONFIG_OPTION)),
    ("searches", List(&Text)),
]);

const POD_DNS_CONFIG_OPTION: GoType = Struct(&[("name", Text), ("value", Text)]);

const EVICTION_RESPONDER: GoType = Struct(&[("name", Text), ("priority", Int32)]);

const HOST_ALIAS: GoType = Struct(&[("hostnames", List(&Text)), ("ip", Text)]);

const POD_OS: GoType = Struct(&[("name", Text)]);

const POD_READINESS_GATE: GoType = Struct(&[("conditionType", Text)]);

const POD_RESOURCE_CLAIM: GoType = Struct(&[
    ("name", Text),
    ("resourceClaimName", Text),
    ("resourceClaimTemplateName", Text),
]);

const POD_SCHEDULING_GATE: GoType = Struct(&[("name", Text)]);

const POD_SCHEDULING_GROUP: GoType = Struct(&[("podGroupName", Text)]);

const POD_SECURITY_CONTEXT: GoType = Struct(&[
    ("appArmorProfile", APP_ARMOR_PROFILE),
    ("fsGroup", Int64),
    ("fsGroupChangePolicy", Text),
    ("runAsGroup", Int64),
    ("runAsNonRoot", Bool),
    ("runAsUser", Int64),
    ("seLinuxChangePolicy", Text),
    ("seLinuxOptions", SE_LINUX_OPTIONS),
    ("seccompProfile", SECCOMP_PROFILE),
    ("supplementalGroups", List(&Int64)),
    ("supplementalGroupsPolicy", Text),
    ("sysctls", List(&SYSCTL)),
    ("windowsOptions", WINDOWS_SECURITY_CONTEXT_OPTIONS),
]);

const SYSCTL: GoType = Struct(&[("name", Text), ("value", Text)]);

pub(super) const TOLERATION: GoType = Struct(&[
    ("effect", Text),
    ("key", Text),
    ("operator", Text),
    ("tolerationSeconds", Int64),
    ("value", Text),
]);

const TOPOLOGY_SPREAD_CONSTRAINT: GoType = Struct(&[
    ("labelSelector", LABEL_SELECTOR),
    ("matchLabelKeys", List(&Text)),
    ("maxSkew", Int32),
    ("minDomains", Int32),
    ("nodeAffinityPolicy", Text),
    ("nodeTaintsPolicy", Text),
    ("topologyKey", Text),
    ("whenUnsatisfiable", Text),
]);
