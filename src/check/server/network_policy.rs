//! The rules for NetworkPolicies.

use std::net::IpAddr;

use super::ports::MAX_PORT;
use super::{metadata, objects, ports};
use crate::check::Subject;
use crate::check::cursor::Cursor;
use crate::finding::Code;

/// The `spec` of each NetworkPolicy.
fn specs<'s>(subject: &Subject<'s>) -> impl Iterator<Item = Cursor<'s>> {
    let policies = objects::of_kinds(subject, &["NetworkPolicy"], Code::PolicyInvalid);
    policies.into_iter().map(|policy| policy.get("spec"))
}

/// Finds a malformed choice of the pods and directions that a policy applies to.
pub(super) fn target_invalid(subject: &Subject<'_>) {
    for spec in specs(subject) {
        metadata::selector(&spec.get("podSelector"));
        for direction in spec.get("policyTypes").items() {
            direction.required_one_of(&["Ingress", "Egress"]);
        }
    }
}

/// Finds a malformed port, and an `endPort` that makes no range with its `port`.
pub(super) fn port_invalid(subject: &Subject<'_>) {
    for spec in specs(subject) {
        for rule in spec
            .get("ingress")
            .items()
            .chain(spec.get("egress").items())
        {
            for entry in rule.get("ports").items() {
                let port = entry.get("port");
                let end_port = entry.get("endPort");
                ports::protocol(&entry);
                ports::name(&port);
                port.in_range(1..=MAX_PORT);
                match port.value.as_i64() {
                    Some(start) => end_port.in_range(start..=MAX_PORT),
                    None => end_port.forbid("without a numeric `port`"),
                }
            }
        }
    }
}

/// Finds a peer that is not either a well-formed block of addresses or a choice of pods.
pub(super) fn peer_invalid(subject: &Subject<'_>) {
    for spec in specs(subject) {
        for peer in peers(&spec) {
            let pods = peer.get("podSelector");
            let namespaces = peer.get("namespaceSelector");
            let block = peer.get("ipBlock");
            metadata::selector(&pods);
            metadata::selector(&namespaces);
            let has_selector = pods.exists() || namespaces.exists();
            if block.exists() == has_selector {
                peer.fail(
                    "must have either an ipBlock or selectors",
                    "give it one of the two",
                );
            }
            if block.exists() {
                ip_block_invalid(&block);
            }
        }
    }
}

fn peers<'c>(spec: &Cursor<'c>) -> Vec<Cursor<'c>> {
    let mut peers = Vec::new();
    for rule in spec.get("ingress").items() {
        peers.extend(rule.get("from").items());
    }
    for rule in spec.get("egress").items() {
        peers.extend(rule.get("to").items());
    }
    peers
}

fn ip_block_invalid(block: &Cursor<'_>) {
    let Some(whole) = read_cidr(&block.get("cidr")) else {
        return;
    };
    for except in block.get("except").items() {
        if let Some(part) = read_cidr(&except)
            && !whole.strictly_contains(&part)
        {
            except.fail(
                "is not a smaller part of `cidr`",
                "list only ranges inside it",
            );
        }
    }
}

/// Parses a range, and reports it if it is malformed.
fn read_cidr(field: &Cursor<'_>) -> Option<Cidr> {
    let cidr = Cidr::parse(field.text());
    if cidr.is_none() {
        field.fail(
            format!("is `{}`, which is no CIDR range", field.text()),
            "write it like 10.0.0.0/8",
        );
    }
    cidr
}

/// A range of IPv6 addresses. An IPv4 range is held in its IPv6-mapped form.
struct Cidr {
    address: u128,
    prefix_length: u32,
}

impl Cidr {
    fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let length: u32 = length.parse().ok()?;
        match address.parse().ok()? {
            IpAddr::V4(address) if length <= 32 => Some(Self {
                address: address.to_ipv6_mapped().to_bits(),
                prefix_length: length + 96,
            }),
            IpAddr::V6(address) if length <= 128 => Some(Self {
                address: address.to_bits(),
                prefix_length: length,
            }),
            _ => None,
        }
    }

    fn strictly_contains(&self, other: &Self) -> bool {
        let common_prefix_length = (self.address ^ other.address).leading_zeros();
        other.prefix_length > self.prefix_length && common_prefix_length >= self.prefix_length
    }
}
