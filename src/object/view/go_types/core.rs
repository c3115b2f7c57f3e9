//! ConfigMaps, Secrets, Services and ServiceAccounts.

use super::GoType::{self, Bool, Bytes, Int32, IntOrString, List, Map, Struct, Text};
use super::meta::OBJECT_META;
use super::volume::LOCAL_OBJECT_REFERENCE;

pub(super) const CONFIG_MAP: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("binaryData", Map(&Bytes)),
    ("data", Map(&Text)),
    ("immutable", Bool),
    ("metadata", OBJECT_META),
]);

pub(super) const SECRET: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("data", Map(&Bytes)),
    ("immutable", Bool),
    ("metadata", OBJECT_META),
    ("stringData", Map(&Text)),
    ("type", Text),
]);

pub(super) const SERVICE: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", SERVICE_SPEC),
]);

const SERVICE_SPEC: GoType = Struct(&[
    ("allocateLoadBalancerNodePorts", Bool),
    ("clusterIP", Text),
    ("clusterIPs", List(&Text)),
    ("externalIPs", List(&Text)),
    ("externalName", Text),
    ("externalTrafficPolicy", Text),
    ("healthCheckNodePort", Int32),
    ("internalTrafficPolicy", Text),
    ("ipFamilies", List(&Text)),
    ("ipFamilyPolicy", Text),
    ("loadBalancerClass", Text),
    ("loadBalancerIP", Text),
    ("loadBalancerSourceRanges", List(&Text)),
    ("ports", List(&SERVICE_PORT)),
    ("publishNotReadyAddresses", Bool),
    ("selector", Map(&Text)),
    ("sessionAffinity", Text),
    ("sessionAffinityConfig", SESSION_AFFINITY_CONFIG),
    ("trafficDistribution", Text),
    ("type", Text),
]);

const SERVICE_PORT: GoType = Struct(&[
    ("appProtocol", Text),
    ("name", Text),
    ("nodePort", Int32),
    ("port", Int32),
    ("protocol", Text),
    ("targetPort", IntOrString),
]);

const SESSION_AFFINITY_CONFIG: GoType = Struct(&[("clientIP", CLIENT_IP_CONFIG)]);

const CLIENT_IP_CONFIG: GoType = Struct(&[("timeoutSeconds", Int32)]);

pub(super) const SERVICE_ACCOUNT: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("automountServiceAccountToken", Bool),
    ("imagePullSecrets", List(&LOCAL_OBJECT_REFERENCE)),
    ("metadata", OBJECT_META),
    ("secrets", List(&OBJECT_REFERENCE)),
]);

pub(super) const OBJECT_REFERENCE: GoType = Struct(&[
    ("apiVersion", Text),
    ("fieldPath", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
    ("resourceVersion", Text),
    ("uid", Text),
]);
