//! OLM's own kinds: ClusterServiceVersions and Subscriptions.

use super::GoType::{self, Any, Bool, Int32, IntOrString, List, Map, Struct, Text};
use super::container::{ENV_FROM_SOURCE, ENV_VAR, RESOURCE_REQUIREMENTS, VOLUME_MOUNT};
use super::deployment::{AFFINITY, DEPLOYMENT_SPEC, TOLERATION};
use super::meta::{LABEL_SELECTOR, OBJECT_META};
use super::rbac::POLICY_RULE;
use super::volume::VOLUME;

pub(super) const CLUSTER_SERVICE_VERSION: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", CSV_SPEC),
]);

const CSV_SPEC: GoType = Struct(&[
    ("annotations", Map(&Text)),
    ("apiservicedefinitions", API_SERVICE_DESCRIPTIONS),
    ("cleanup", CLEANUP),
    ("customresourcedefinitions", CRD_DESCRIPTIONS),
    ("description", Text),
    ("displayName", Text),
    ("icon", List(&ICON)),
    ("install", INSTALL_STRATEGY),
    ("installModes", List(&INSTALL_MODE)),
    ("keywords", List(&Text)),
    ("labels", Map(&Text)),
    ("links", List(&APP_LINK)),
    ("maintainers", List(&MAINTAINER)),
    ("maturity", Text),
    ("minKubeVersion", Text),
    ("nativeAPIs", List(&GROUP_VERSION_KIND)),
    ("provider", APP_LINK),
    ("relatedImages", List(&RELATED_IMAGE)),
    ("release", Text),
    ("replaces", Text),
    ("selector", LABEL_SELECTOR),
    ("skips", List(&Text)),
    ("version", Text),
    ("webhookdefinitions", List(&WEBHOOK_DESCRIPTION)),
]);

/// The value of a catalog's property `olm.csv.metadata`.
#[cfg_attr(test, allow(dead_code))]
pub(crate) const CSV_METADATA: GoType = GoType::PartialStruct(&[
    ("annotations", Map(&Text)),
    ("apiServiceDefinitions", API_SERVICE_DESCRIPTIONS),
    ("crdDescriptions", CRD_DESCRIPTIONS),
    ("description", Text),
    ("displayName", Text),
    ("installModes", List(&INSTALL_MODE)),
    ("keywords", List(&Text)),
    ("labels", Map(&Text)),
    ("links", List(&APP_LINK)),
    ("maintainers", List(&MAINTAINER)),
    ("maturity", Text),
    ("minKubeVersion", Text),
    ("nativeAPIs", List(&GROUP_VERSION_KIND)),
    ("provider", APP_LINK),
]);

const INSTALL_STRATEGY: GoType = Struct(&[("spec", STRATEGY_DETAILS), ("strategy", Text)]);

const STRATEGY_DETAILS: GoType = Struct(&[
    ("clusterPermissions", List(&STRATEGY_PERMISSIONS)),
    ("deployments", List(&STRATEGY_DEPLOYMENT)),
    ("permissions", List(&STRATEGY_PERMISSIONS)),
]);

const STRATEGY_DEPLOYMENT: GoType = Struct(&[
    ("label", Map(&Text)),
    ("name", Text),
    ("spec", DEPLOYMENT_SPEC),
]);

const STRATEGY_PERMISSIONS: GoType =
    Struct(&[("rules", List(&POLICY_RULE)), ("serviceAccountName", Text)]);

const CRD_DESCRIPTIONS: GoType = Struct(&[
    ("owned", List(&CRD_DESCRIPTION)),
    ("required", List(&CRD_DESCRIPTION)),
]);

const CRD_DESCRIPTION: GoType = Struct(&[
    ("actionDescriptors", List(&DESCRIPTOR)),
    ("description", Text),
    ("displayName", Text),
    ("kind", Text),
    ("name", Text),
    ("resources", List(&API_RESOURCE_REFERENCE)),
    ("specDescriptors", List(&DESCRIPTOR)),
    ("statusDescriptors", List(&DESCRIPTOR)),
    ("version", Text),
]);

const API_SERVICE_DESCRIPTIONS: GoType = Struct(&[
    ("owned", List(&API_SERVICE_DESCRIPTION)),
    ("required", List(&API_SERVICE_DESCRIPTION)),
]);

const API_SERVICE_DESCRIPTION: GoType = Struct(&[
    ("actionDescriptors", List(&DESCRIPTOR)),
    ("containerPort", Int32),
    ("deploymentName", Text),
    ("description", Text),
    ("displayName", Text),
    ("group", Text),
    ("kind", Text),
    ("name", Text),
    ("resources", List(&API_RESOURCE_REFERENCE)),
    ("specDescriptors", List(&DESCRIPTOR)),
    ("statusDescriptors", List(&DESCRIPTOR)),
    ("version", Text),
]);

const API_RESOURCE_REFERENCE: GoType = Struct(&[("kind", Text), ("name", Text), ("version", Text)]);

const DESCRIPTOR: GoType = Struct(&[
    ("description", Text),
    ("displayName", Text),
    ("path", Text),
    ("value", Any),
    ("x-descriptors", List(&Text)),
]);

const WEBHOOK_DESCRIPTION: GoType = Struct(&[
    ("admissionReviewVersions", List(&Text)),
    ("containerPort", Int32),
    ("conversionCRDs", List(&Text)),
    ("deploymentName", Text),
    ("failurePolicy", Text),
    ("generateName", Text),
    ("matchPolicy", Text),
    ("objectSelector", LABEL_SELECTOR),
    ("reinvocationPolicy", Text),
    ("rules", List(&RULE_WITH_OPERATIONS)),
    ("sideEffects", Text),
    ("targetPort", IntOrString),
    ("timeoutSeconds", Int32),
    ("type", Text),
    ("webhookPath", Text),
]);

const RULE_WITH_OPERATIONS: GoType = Struct(&[
    ("apiGroups", List(&Text)),
    ("apiVersions", List(&Text)),
    ("operations", List(&Text)),
    ("resources", List(&Text)),
    ("scope", Text),
]);

const GROUP_VERSION_KIND: GoType = Struct(&[("group", Text), ("kind", Text), ("version", Text)]);

const MAINTAINER: GoType = Struct(&[("email", Text), ("name", Text)]);

const APP_LINK: GoType = Struct(&[("name", Text), ("url", Text)]);

const ICON: GoType = Struct(&[("base64data", Text), ("mediatype", Text)]);

const INSTALL_MODE: GoType = Struct(&[("supported", Bool), ("type", Text)]);

const CLEANUP: GoType = Struct(&[("enabled", Bool)]);

const RELATED_IMAGE: GoType = Struct(&[("image", Text), ("name", Text)]);

pub(super) const SUBSCRIPTION: GoType = Struct(&[
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", OBJECT_META),
    ("spec", SUBSCRIPTION_SPEC),
]);

const SUBSCRIPTION_SPEC: GoType = Struct(&[
    ("channel", Text),
    ("config", SUBSCRIPTION_CONFIG),
    ("installPlanApproval", Text),
    ("name", Text),
    ("source", Text),
    ("sourceNamespace", Text),
    ("startingCSV", Text),
]);

const SUBSCRIPTION_CONFIG: GoType = Struct(&[
    ("affinity", AFFINITY),
    ("annotations", Map(&Text)),
    ("env", List(&ENV_VAR)),
    ("envFrom", List(&ENV_FROM_SOURCE)),
    ("nodeSelector", Map(&Text)),
    ("resources", RESOURCE_REQUIREMENTS),
    ("selector", LABEL_SELECTOR),
    ("tolerations", List(&TOLERATION)),
    ("volumeMounts", List(&VOLUME_MOUNT)),
    ("volumes", List(&VOLUME)),
]);
