//! Containers.

use super::GoType::{self, Bool, Int32, Int64, IntOrString, List, Map, Quantity, Struct, Text};

pub(super) const CONTAINER: GoType = Struct(&[
    ("args", List(&Text)),
    ("command", List(&Text)),
    ("env", List(&ENV_VAR)),
    ("envFrom", List(&ENV_FROM_SOURCE)),
    ("image", Text),
    ("imagePullPolicy", Text),
    ("lifecycle", LIFECYCLE),
    ("livenessProbe", PROBE),
    ("name", Text),
    ("ports", List(&CONTAINER_PORT)),
    ("readinessProbe", PROBE),
    ("resizePolicy", List(&CONTAINER_RESIZE_POLICY)),
    ("resources", RESOURCE_REQUIREMENTS),
    ("restartPolicy", Text),
    ("restartPolicyRules", List(&CONTAINER_RESTART_RULE)),
    ("securityContext", SECURITY_CONTEXT),
    ("startupProbe", PROBE),
    ("stdin", Bool),
    ("stdinOnce", Bool),
    ("terminationMessagePath", Text),
    ("terminationMessagePolicy", Text),
    ("tty", Bool),
    ("volumeDevices", List(&VOLUME_DEVICE)),
    ("volumeMounts", List(&VOLUME_MOUNT)),
    ("workingDir", Text),
]);

pub(super) const ENV_VAR: GoType = Struct(&[
    ("name", Text),
    ("value", Text),
    ("valueFrom", ENV_VAR_SOURCE),
]);

const ENV_VAR_SOURCE: GoType = Struct(&[
    ("configMapKeyRef", CONFIG_MAP_KEY_SELECTOR),
    ("fieldRef", OBJECT_FIELD_SELECTOR),
    ("fileKeyRef", FILE_KEY_SELECTOR),
    ("resourceFieldRef", RESOURCE_FIELD_SELECTOR),
    ("secretKeyRef", SECRET_KEY_SELECTOR),
]);

const CONFIG_MAP_KEY_SELECTOR: GoType =
    Struct(&[("key", Text), ("name", Text), ("optional", Bool)]);

pub(super) const OBJECT_FIELD_SELECTOR: GoType =
    Struct(&[("apiVersion", Text), ("fieldPath", Text)]);

const FILE_KEY_SELECTOR: GoType = Struct(&[
    ("key", Text),
    ("optional", Bool),
    ("path", Text),
    ("volumeName", Text),
]);

pub(super) const RESOURCE_FIELD_SELECTOR: GoType = Struct(&[
    ("containerName", Text),
    ("divisor", Quantity),
    ("resource", Text),
]);

const SECRET_KEY_SELECTOR: GoType = Struct(&[("key", Text), ("name", Text), ("optional", Bool)]);

pub(super) const ENV_FROM_SOURCE: GoType = Struct(&[
    ("configMapRef", CONFIG_MAP_ENV_SOURCE),
    ("prefix", Text),
    ("secretRef", SECRET_ENV_SOURCE),
]);

const CONFIG_MAP_ENV_SOURCE: GoType = Struct(&[("name", Text), ("optional", Bool)]);

const SECRET_ENV_SOURCE: GoType = Struct(&[("name", Text), ("optional", Bool)]);

const LIFECYCLE: GoType = Struct(&[
    ("postStart", LIFECYCLE_HANDLER),
    ("preStop", LIFECYCLE_HANDLER),
    ("stopSignal", Text),
]);

const LIFECYCLE_HANDLER: GoType = Struct(&[
    ("exec", EXEC_ACTION),
    ("httpGet", HTTP_GET_ACTION),
    ("sleep", SLEEP_ACTION),
    ("tcpSocket", TCP_SOCKET_ACTION),
]);

const EXEC_ACTION: GoType = Struct(&[("command", List(&Text))]);

const HTTP_GET_ACTION: GoType = Struct(&[
    ("host", Text),
    ("httpHeaders", List(&HTTP_HEADER)),
    ("path", Text),
    ("port", IntOrString),
    ("protocol", Text),
    ("scheme", Text),
]);

const HTTP_HEADER: GoType = Struct(&[("name", Text), ("value", Text)]);

const SLEEP_ACTION: GoType = Struct(&[("seconds", Int64)]);

const TCP_SOCKET_ACTION: GoType = Struct(&[("host", Text), ("port", IntOrString)]);

const PROBE: GoType = Struct(&[
    ("exec", EXEC_ACTION),
    ("failureThreshold", Int32),
    ("grpc", GRPC_ACTION),
    ("httpGet", HTTP_GET_ACTION),
    ("initialDelaySeconds", Int32),
    ("periodSeconds", Int32),
    ("successThreshold", Int32),
    ("tcpSocket", TCP_SOCKET_ACTION),
    ("terminationGracePeriodSeconds", Int64),
    ("timeoutSeconds", Int32),
]);

const GRPC_ACTION: GoType = Struct(&[("mode", Text), ("port", Int32), ("service", Text)]);

const CONTAINER_PORT: GoType = Struct(&[
    ("containerPort", Int32),
    ("hostIP", Text),
    ("hostPort", Int32),
    ("name", Text),
    ("protocol", Text),
]);

const CONTAINER_RESIZE_POLICY: GoType = Struct(&[("resourceName", Text), ("restartPolicy", Text)]);

pub(super) const RESOURCE_REQUIREMENTS: GoType = Struct(&[
    ("claims", List(&RESOURCE_CLAIM)),
    ("limits", Map(&Quantity)),
    ("requests", Map(&Quantity)),
]);

const RESOURCE_CLAIM: GoType = Struct(&[("name", Text), ("request", Text)]);

const CONTAINER_RESTART_RULE: GoType = Struct(&[
    ("action", Text),
    ("exitCodes", CONTAINER_RESTART_RULE_ON_EXIT_CODES),
]);

const CONTAINER_RESTART_RULE_ON_EXIT_CODES: GoType =
    Struct(&[("operator", Text), ("values", List(&Int32))]);

const SECURITY_CONTEXT: GoType = Struct(&[
    ("allowPrivilegeEscalation", Bool),
    ("appArmorProfile", APP_ARMOR_PROFILE),
    ("capabilities", CAPABILITIES),
    ("privileged", Bool),
    ("procMount", Text),
    ("readOnlyRootFilesystem", Bool),
    ("runAsGroup", Int64),
    ("runAsNonRoot", Bool),
    ("runAsUser", Int64),
    ("seLinuxOptions", SE_LINUX_OPTIONS),
    ("seccompProfile", SECCOMP_PROFILE),
    ("windowsOptions", WINDOWS_SECURITY_CONTEXT_OPTIONS),
]);

pub(super) const APP_ARMOR_PROFILE: GoType = Struct(&[("localhostProfile", Text), ("type", Text)]);

const CAPABILITIES: GoType = Struct(&[("add", List(&Text)), ("drop", List(&Text))]);

pub(super) const SE_LINUX_OPTIONS: GoType = Struct(&[
    ("level", Text),
    ("role", Text),
    ("type", Text),
    ("user", Text),
]);

pub(super) const SECCOMP_PROFILE: GoType = Struct(&[("localhostProfile", Text), ("type", Text)]);

pub(super) const WINDOWS_SECURITY_CONTEXT_OPTIONS: GoType = Struct(&[
    ("gmsaCredentialSpec", Text),
    ("gmsaCredentialSpecName", Text),
    ("hostProcess", Bool),
    ("runAsUserName", Text),
]);

const VOLUME_DEVICE: GoType = Struct(&[("devicePath", Text), ("name", Text)]);

pub(super) const VOLUME_MOUNT: GoType = Struct(&[
    ("bindMountOptions", List(&Text)),
    ("mountPath", Text),
    ("mountPropagation", Text),
    ("name", Text),
    ("readOnly", Bool),
    ("recursiveReadOnly", Text),
    ("subPath", Text),
    ("subPathExpr", Text),
]);

pub(super) const EPHEMERAL_CONTAINER: GoType = Struct(&[
    ("args", List(&Text)),
    ("command", List(&Text)),
    ("env", List(&ENV_VAR)),
    ("envFrom", List(&ENV_FROM_SOURCE)),
    ("image", Text),
    ("imagePullPolicy", Text),
    ("lifecycle", LIFECYCLE),
    ("livenessProbe", PROBE),
    ("name", Text),
    ("ports", List(&CONTAINER_PORT)),
    ("readinessProbe", PROBE),
    ("resizePolicy", List(&CONTAINER_RESIZE_POLICY)),
    ("resources", RESOURCE_REQUIREMENTS),
    ("restartPolicy", Text),
    ("restartPolicyRules", List(&CONTAINER_RESTART_RULE)),
    ("securityContext", SECURITY_CONTEXT),
    ("startupProbe", PROBE),
    ("stdin", Bool),
    ("stdinOnce", Bool),
    ("targetContainerName", Text),
    ("terminationMessagePath", Text),
    ("terminationMessagePolicy", Text),
    ("tty", Bool),
    ("volumeDevices", List(&VOLUME_DEVICE)),
    ("volumeMounts", List(&VOLUME_MOUNT)),
    ("workingDir", Text),
]);
