//! The containers of a pod.

use std::collections::BTreeSet;

use super::ports;
use crate::check::cursor::Cursor;
use crate::object::NameRule;
use crate::object::quantity::Quantity;

pub(super) const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const POD_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) fn check(container: &Cursor<'_>, volumes: &BTreeSet<&str>) {
    container.get("name").required_name(NameRule::Label);
    let image = container.get("image");
    if image.required("name the image").text().trim() != image.text() {
        image.fail(
            "has blanks around it, so no pod can be created",
            "remove them",
        );
    }
    container
        .get("imagePullPolicy")
        .one_of(&["Always", "IfNotPresent", "Never"]);
    container
        .get("terminationMessagePolicy")
        .one_of(&["File", "FallbackToLogsOnError"]);
    container.get("ports").unique("name");
    for port in container.get("ports").items() {
        ports::name(&port.get("name"));
        ports::number(&port.get("containerPort"));
        ports::protocol(&port);
        port.get("hostPort").in_range(0..=65535);
    }
    container
        .get("env")
        .items()
        .for_each(|each| variable(&each));
    container
        .get("envFrom")
        .items()
        .for_each(|source| source.exactly_one_of(&["configMapRef", "secretRef"]));
    container.get("volumeMounts").unique("mountPath");
    for mount in container.get("volumeMounts").items() {
        let name = mount.get("name");
        mount.get("mountPath").required("say where to mount it");
        relative_path(&mount.get("subPath"));
        if !volumes.contains(name.text()) {
            name.fail(
                format!("is `{}`, which is no volume of the pod", name.text()),
                "add it under `volumes`, or remove the mount",
            );
        }
    }
    resources(&container.get("resources"));
    PROBES
        .into_iter()
        .filter(|kind| container.get(kind).exists())
        .for_each(|kind| probe(kind, &container.get(kind)));
    let security = container.get("securityContext");
    identity(&security);
    if security.value["privileged"] == true && security.value["allowPrivilegeEscalation"] == false {
        security.get("privileged").fail(
            "contradicts `allowPrivilegeEscalation: false`",
            "remove one of the two",
        );
    }
}

/// What the security contexts of pods and containers share.
pub(super) fn identity(security: &Cursor<'_>) {
    ["runAsUser", "runAsGroup", "fsGroup"]
        .iter()
        .for_each(|id| security.get(id).in_range(0..=i32::MAX.into()));
    if security.get("seccompProfile").exists() {
        security
            .get("seccompProfile")
            .get("type")
            .required_one_of(&["RuntimeDefault", "Localhost", "Unconfined"]);
    }
}

pub(super) fn relative_path(path: &Cursor<'_>) {
    if path.text().starts_with('/') || path.text().split('/').any(|part| part == "..") {
        path.fail(
            "must stay inside the volume",
            "write a relative path without `..`",
        );
    }
}

fn variable(variable: &Cursor<'_>) {
    let (name, source) = (variable.get("name"), variable.get("valueFrom"));
    if name
        .required("name the variable")
        .text()
        .contains(|c: char| c == '=' || !(' '..='~').contains(&c))
    {
        name.fail(
            "is not a valid name",
            "use printable ASCII characters other than `=`",
        );
    }
    if !source.exists() {
        return;
    }
    if variable.get("value").is_set() {
        source.forbid("beside `value`");
    }
    source.exactly_one_of(&[
        "fieldRef",
        "resourceFieldRef",
        "configMapKeyRef",
        "secretKeyRef",
        "fileKeyRef",
    ]);
    let field = source.get("fieldRef").get("fieldPath");
    let is_subscript = ["metadata.labels['", "metadata.annotations['"]
        .iter()
        .any(|start| field.text().starts_with(start));
    if source.get("fieldRef").exists() && !(is_subscript && field.text().ends_with("']")) {
        field.required_one_of(&POD_FIELDS);
    }
    for reference in [source.get("configMapKeyRef"), source.get("secretKeyRef")]
        .into_iter()
        .filter(Cursor::exists)
    {
        reference.get("name").required_name(NameRule::Subdomain);
        reference.get("key").required_name(NameRule::DataKey);
    }
}

fn resources(resources: &Cursor<'_>) {
    let as_stored = |value| Quantity::of(value).map(|quantity| quantity.rounded_up(-3));
    for section in ["limits", "requests"] {
        for (name, amount) in resources.get(section).entries() {
            if !matches!(name, "cpu" | "memory" | "ephemeral-storage")
                && !name.starts_with("hugepages-")
                && !name.contains('/')
            {
                amount.fail(
                    "is no resource of a container",
                    "use cpu, memory, ephemeral-storage, or a name with a domain",
                );
            }
            let Some(quantity) = as_stored(amount.value) else {
                continue;
            };
            let limit = as_stored(&resources.value["limits"][name]);
            if quantity.is_negative() {
                amount.fail("is negative", "use 0 or more");
            } else if limit.is_some_and(|limit| quantity.magnitude() > limit.magnitude()) {
                amount.fail(
                    format!("is above its limit of {}", resources.value["limits"][name]),
                    "lower it, or raise the limit",
                );
            }
        }
    }
}

fn probe(kind: &str, probe: &Cursor<'_>) {
    probe.exactly_one_of(&["exec", "httpGet", "tcpSocket", "grpc"]);
    for handler in ["httpGet", "tcpSocket", "grpc"]
        .map(|handler| probe.get(handler))
        .into_iter()
        .filter(Cursor::exists)
    {
        ports::number(&handler.get("port"));
        ports::name(&handler.get("port"));
        handler.get("scheme").one_of(&["HTTP", "HTTPS"]);
    }
    for field in [
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "failureThreshold",
    ] {
        probe.get(field).in_range(0..=i64::MAX);
    }
    probe.get("successThreshold").in_range(
        0..=if kind == "readinessProbe" {
            i64::MAX
        } else {
            1
        },
    );
}
