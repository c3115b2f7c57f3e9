//! The rules for Services.

use std::net::IpAddr;

use serde_json::Value;

use super::{metadata, objects, ports};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::finding::Code;
use crate::object::{Fields, NameRule};

/// The `spec` of each Service.
fn specs<'s>(subject: &Subject<'s>) -> impl Iterator<Item = Cursor<'s>> {
    let services = objects::of_kinds(subject, &["Service"], Code::ServiceInvalid);
    services.into_iter().map(|service| service.get("spec"))
}

fn is_headless(spec: &Cursor<'_>) -> bool {
    spec.value["clusterIP"] == "None"
}

fn is_external_name(spec: &Cursor<'_>) -> bool {
    spec.value["type"] == "ExternalName"
}

fn has_node_ports(spec: &Cursor<'_>) -> bool {
    matches!(spec.value["type"].text(), "NodePort" | "LoadBalancer")
}

/// Finds a type or policy that the server does not know, and a malformed selector.
pub(super) fn setting_invalid(subject: &Subject<'_>) {
    for spec in specs(subject) {
        spec.get("type")
            .one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
        spec.get("sessionAffinity").one_of(&["None", "ClientIP"]);
        spec.get("internalTrafficPolicy")
            .one_of(&["Cluster", "Local"]);
        spec.get("externalTrafficPolicy")
            .one_of(&["Cluster", "Local"]);
        spec.get("ipFamilyPolicy")
            .one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
        metadata::labels(&spec.get("selector"));
    }
}

/// Finds `externalTrafficPolicy` on a Service that gets no external traffic, which the server
/// refuses rather than ignores.
pub(super) fn external_policy_on_internal_service(subject: &Subject<'_>) {
    for spec in specs(subject) {
        let policy = spec.get("externalTrafficPolicy");
        let is_external = has_node_ports(&spec) || spec.get("externalIPs").is_set();
        if policy.is_set() && !is_external {
            policy.forbid("on a Service that is not reachable from outside");
        }
    }
}

/// Finds a `clusterIP` or `externalName` that is malformed, or that the Service's type rules out.
pub(super) fn address_does_not_fit_type(subject: &Subject<'_>) {
    for spec in specs(subject) {
        let cluster_ip = spec.get("clusterIP");
        let address = cluster_ip.text();
        if is_external_name(&spec) {
            let name = spec.get("externalName");
            name.judge_name("is", name.text().trim_end_matches('.'), NameRule::Subdomain);
            if cluster_ip.is_set() {
                cluster_ip.forbid("on an ExternalName Service");
            }
        } else if is_headless(&spec) {
            if has_node_ports(&spec) {
                let service_type = spec.value["type"].text();
                cluster_ip.fail(
                    format!("is None, which a {service_type} Service cannot be"),
                    "remove `clusterIP` or `type`",
                );
            }
        } else if !address.is_empty() && address.parse::<IpAddr>().is_err() {
            cluster_ip.fail(
                format!("is `{address}`, which is no IP address"),
                "remove it, or write `None`",
            );
        }
    }
}

/// Finds a Service that gets an IP address but has no port to forward.
pub(super) fn no_port(subject: &Subject<'_>) {
    for spec in specs(subject) {
        if !is_headless(&spec) && !is_external_name(&spec) {
            spec.get("ports").required(
                "list at least one port, or make the Service headless with `clusterIP: None`",
            );
        }
    }
}

/// Finds a malformed port, and ports that cannot be told apart by name or by number.
pub(super) fn port_invalid(subject: &Subject<'_>) {
    for spec in specs(subject) {
        let list = spec.get("ports");
        list.unique("name");
        list.unique_by(|port| Some(number_and_protocol(port)));
        let has_several = list.value.items().len() > 1;
        for port in list.items() {
            ports::number(&port.get("port"));
            ports::protocol(&port);
            ports::target(&port.get("targetPort"));
            let name = port.get("name");
            name.named(NameRule::Label);
            if has_several {
                name.required("name every port of a Service that has several");
            }
        }
    }
}

fn number_and_protocol(port: &Value) -> String {
    let protocol = port["protocol"].as_str().unwrap_or("TCP");
    format!("{}/{protocol}", port["port"])
}

/// Finds a `nodePort` on a Service whose type opens no port on the nodes.
pub(super) fn node_port_on_cluster_ip_service(subject: &Subject<'_>) {
    for spec in specs(subject) {
        if has_node_ports(&spec) || is_external_name(&spec) {
            continue;
        }
        for port in spec.get("ports").items() {
            if port.value["nodePort"] != 0 {
                port.get("nodePort").forbid("on a ClusterIP Service");
            }
        }
    }
}
