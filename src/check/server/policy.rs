//! PodDisruptionBudgets, PriorityClasses and NetworkPolicies.

use std::net::IpAddr;

use super::{metadata, ports};
use crate::check::cursor::Cursor;

/// A count or a percentage. Returns it as a number.
pub(super) fn amount(amount: &Cursor<'_>, most_percent: i64) -> Option<i64> {
    amount.in_range(0..=i64::MAX);
    let Some(text) = amount.value.as_str() else {
        return amount.value.as_i64();
    };
    let digits = text
        .strip_suffix('%')
        .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()));
    let percent = digits
        .and_then(|digits| digits.parse().ok())
        .filter(|percent| *percent <= most_percent);
    if percent.is_none() {
        amount.fail(
            format!("is `{text}`, which is no valid percentage"),
            "write a number without quotes, or one like 25%",
        );
    }
    percent
}

pub(super) fn disruption_budget(budget: &Cursor<'_>) {
    let spec = budget.get("spec");
    let (least, most) = (spec.get("minAvailable"), spec.get("maxUnavailable"));
    amount(&least, 100);
    amount(&most, 100);
    if least.exists() {
        most.forbid("beside minAvailable");
    }
    spec.get("unhealthyPodEvictionPolicy")
        .one_of(&["IfHealthyBudget", "AlwaysAllow"]);
    metadata::selector(&spec.get("selector"));
}

pub(super) fn priority_class(class: &Cursor<'_>) {
    let name = class.get("metadata").get("name");
    if name.text().starts_with("system-") {
        name.fail(
            "starts with `system-`, which is reserved",
            "choose another name",
        );
    }
    class.get("value").in_range(i32::MIN.into()..=1_000_000_000);
    class
        .get("preemptionPolicy")
        .one_of(&["PreemptLowerPriority", "Never"]);
}

pub(super) fn network_policy(policy: &Cursor<'_>) {
    let spec = policy.get("spec");
    metadata::selector(&spec.get("podSelector"));
    spec.get("policyTypes")
        .items()
        .for_each(|kind| kind.required_one_of(&["Ingress", "Egress"]));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports")
                .items()
                .for_each(|port| network_port(&port));
            rule.get(peers).items().for_each(|each| peer(&each));
        }
    }
}

fn network_port(entry: &Cursor<'_>) {
    let (port, end) = (entry.get("port"), entry.get("endPort"));
    ports::protocol(entry);
    ports::name(&port);
    port.in_range(1..=65535);
    match port.value.as_i64() {
        Some(start) => end.in_range(start..=65535),
        None => end.forbid("without a numeric `port`"),
    }
}

fn peer(peer: &Cursor<'_>) {
    let (selectors, block) = (
        [peer.get("podSelector"), peer.get("namespaceSelector")],
        peer.get("ipBlock"),
    );
    selectors.iter().for_each(metadata::selector);
    if block.exists() == selectors.iter().any(Cursor::exists) {
        peer.fail(
            "must have either an ipBlock or selectors",
            "give it one of the two",
        );
    }
    if let Some((outer, outer_bits)) = block
        .exists()
        .then(|| network(&block.get("cidr")))
        .flatten()
    {
        for except in block.get("except").items() {
            let leading = |address: u128| address.checked_shr(128 - outer_bits).unwrap_or(0);
            if network(&except)
                .is_some_and(|(inner, bits)| bits <= outer_bits || leading(inner) != leading(outer))
            {
                except.fail(
                    "is not a smaller part of `cidr`",
                    "list only ranges inside it",
                );
            }
        }
    }
}

/// A CIDR range as an IPv6 address and its prefix length.
fn network(range: &Cursor<'_>) -> Option<(u128, u32)> {
    let parsed = range.text().split_once('/').and_then(|(address, bits)| {
        match (address.parse().ok()?, bits.parse::<u8>().ok()?) {
            (IpAddr::V4(address), bits @ ..=32) => {
                Some((address.to_ipv6_mapped().to_bits(), u32::from(bits) + 96))
            }
            (IpAddr::V6(address), bits @ ..=128) => Some((address.to_bits(), u32::from(bits))),
            _ => None,
        }
    });
    if parsed.is_none() {
        range.fail(
            format!("is `{}`, which is no CIDR range", range.text()),
            "write it like 10.0.0.0/8",
        );
    }
    parsed
}
