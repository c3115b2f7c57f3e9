//! Services.

use super::{metadata, ports};
use crate::check::cursor::Cursor;
use crate::object::{Fields, NameRule};

pub(super) fn check(service: &Cursor<'_>) {
    let spec = service.get("spec");
    let (kind, cluster_ip, listed) = (spec.get("type"), spec.get("clusterIP"), spec.get("ports"));
    let (is_headless, has_node_ports) = (
        cluster_ip.text() == "None",
        matches!(kind.text(), "NodePort" | "LoadBalancer"),
    );
    kind.one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    spec.get("sessionAffinity").one_of(&["None", "ClientIP"]);
    spec.get("internalTrafficPolicy")
        .one_of(&["Cluster", "Local"]);
    spec.get("ipFamilyPolicy")
        .one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
    metadata::labels(&spec.get("selector"));
    let external_policy = spec.get("externalTrafficPolicy");
    external_policy.one_of(&["Cluster", "Local"]);
    if external_policy.is_set() && !has_node_ports && !spec.get("externalIPs").is_set() {
        external_policy.forbid("on a Service that is not reachable from outside");
    }
    if kind.text() == "ExternalName" {
        let name = spec.get("externalName");
        name.judge_name("is", name.text().trim_end_matches('.'), NameRule::Subdomain);
        if cluster_ip.is_set() {
            cluster_ip.forbid("on an ExternalName Service");
        }
    } else if is_headless && has_node_ports {
        cluster_ip.fail(
            format!("is None, which a {} Service cannot be", kind.text()),
            "remove `clusterIP` or `type`",
        );
    } else if !is_headless {
        listed.required(
            "list at least one port, or make the Service headless with `clusterIP: None`",
        );
        if !cluster_ip.text().is_empty() && cluster_ip.text().parse::<std::net::IpAddr>().is_err() {
            cluster_ip.fail(
                format!("is `{}`, which is no IP address", cluster_ip.text()),
                "remove it, or write `None`",
            );
        }
    }
    listed.unique("name");
    listed.unique_by(|port| {
        Some(format!(
            "{}/{}",
            port["port"],
            port["protocol"].as_str().unwrap_or("TCP")
        ))
    });
    for port in listed.items() {
        ports::number(&port.get("port"));
        ports::protocol(&port);
        ports::target(&port.get("targetPort"));
        port.get("name").named(NameRule::Label);
        if listed.value.items().len() > 1 {
            port.get("name")
                .required("name every port of a Service that has several");
        }
        if !has_node_ports && kind.text() != "ExternalName" && port.value["nodePort"] != 0 {
            port.get("nodePort").forbid("on a ClusterIP Service");
        }
    }
}
