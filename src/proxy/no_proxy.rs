//! The hosts that are reached without a proxy, by the rules of Go's `httpproxy` package.

use std::net::IpAddr;

use ipnet::IpNet;

/// The entries of `NO_PROXY`. One that makes no sense matches nothing, and is no error.
pub(super) struct NoProxy(Vec<Entry>);

struct Entry {
    hosts: Hosts,
    /// Without a port, the entry matches every port. Go compares ports as text.
    port: Option<String>,
}

enum Hosts {
    All,
    Network(IpNet),
    Address(IpAddr),
    /// A name and every name below it, written `example.com`.
    Domain(String),
    /// Only the names below one, written `.example.com` or `*.example.com`.
    Subdomains(String),
}

impl NoProxy {
    pub fn parse(list: &str) -> Self {
        let list = list.to_lowercase();
        Self(
            list.split(',')
                .map(str::trim)
                .filter_map(Entry::parse)
                .collect(),
        )
    }

    /// Whether this host of a URL is reached directly. This machine itself always is.
    pub fn exempts(&self, host: &str, port: u16) -> bool {
        let host = host.trim_matches(['[', ']']).to_lowercase();
        let address = parse_address(&host);
        if host == "localhost" || address.is_some_and(|address| address.is_loopback()) {
            return true;
        }
        self.0
            .iter()
            .any(|entry| entry.matches_port(port) && entry.hosts.contain(&host, address))
    }
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::on_any_port(Hosts::All));
        }
        if let Ok(network) = text.parse() {
            return Some(Self::on_any_port(Hosts::Network(network)));
        }
        // The colons of a bare IPv6 address start no port.
        if let Some(address) = parse_address(text) {
            return Some(Self::on_any_port(Hosts::Address(address)));
        }
        let (host, port) = text.rsplit_once(':').unwrap_or((text, ""));
        let mut entry = Self::on_any_port(Hosts::parse(host)?);
        if !port.is_empty() {
            entry.port = Some(port.to_owned());
        }
        Some(entry)
    }

    fn on_any_port(hosts: Hosts) -> Self {
        Self { hosts, port: None }
    }

    fn matches_port(&self, port: u16) -> bool {
        self.port
            .as_ref()
            .is_none_or(|own| *own == port.to_string())
    }
}

impl Hosts {
    fn parse(host: &str) -> Option<Self> {
        if host.is_empty() {
            return None;
        }
        if let Some(address) = parse_address(host.trim_matches(['[', ']'])) {
            return Some(Self::Address(address));
        }
        match host.strip_prefix("*.").or(host.strip_prefix('.')) {
            Some(domain) => Some(Self::Subdomains(domain.to_owned())),
            None => Some(Self::Domain(host.to_owned())),
        }
    }

    /// `address` is the host itself if that is an IP address. No name is ever resolved.
    fn contain(&self, host: &str, address: Option<IpAddr>) -> bool {
        match (self, address) {
            (Self::All, _) => true,
            (Self::Network(network), Some(address)) => network.contains(&address),
            (Self::Address(own), Some(address)) => *own == address,
            (Self::Domain(domain), None) => host == domain || is_below(host, domain),
            (Self::Subdomains(domain), None) => is_below(host, domain),
            _ => false,
        }
    }
}

/// To Go, `::ffff:10.0.0.1` and `10.0.0.1` are the same address.
fn parse_address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    Some(address.to_canonical())
}

fn is_below(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|rest| rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn these_hosts_are_reached_directly() {
        for (list, host) in [
            ("", "localhost"),
            ("", "127.0.0.1"),
            ("", "127.9.9.9"),
            ("", "[::1]"),
            ("", "[::ffff:127.0.0.1]"),
            ("*", "a.test"),
            ("b.test, *", "192.0.2.1"),
            ("a.test", "a.test"),
            ("a.test", "x.y.a.test"),
            ("A.Test", "a.TEST"),
            (".a.test", "x.a.test"),
            ("*.a.test", "x.a.test"),
            ("a.test:443", "x.a.test"),
            ("a.test:", "a.test"),
            (" b.test ,, a.test ,", "a.test"),
            ("http://b.test/,:80,10.0.0.0/99,a.test", "a.test"),
            ("192.0.2.1", "192.0.2.1"),
            ("192.0.2.1:443", "192.0.2.1"),
            ("192.0.2.1", "[::ffff:192.0.2.1]"),
            ("192.0.2.77/24", "192.0.2.1"),
            ("2001:db8::1", "[2001:DB8:0::1]"),
            ("[2001:db8::1]:443", "[2001:db8::1]"),
            ("2001:db8::/32", "[2001:db8::1]"),
        ] {
            assert!(NoProxy::parse(list).exempts(host, 443), "{list} {host}");
        }
    }

    #[test]
    fn these_hosts_are_reached_through_the_proxy() {
        for (list, host) in [
            ("", "a.test"),
            (",", "a.test"),
            ("", "localhost.a.test"),
            ("", "127.a.test"),
            ("a.test", "nota.test"),
            ("a.test", "a.test.b"),
            (".a.test", "a.test"),
            ("*.a.test", "a.test"),
            ("*a.test", "xa.test"),
            ("a.*", "a.test"),
            ("*:443", "a.test"),
            ("a.test:80", "a.test"),
            ("a.test b.test", "a.test"),
            ("2.1", "192.0.2.1"),
            ("192.0.2.", "192.0.2.1"),
            ("192.0.2.1:80", "192.0.2.1"),
            ("192.0.2.128/25", "192.0.2.1"),
            ("0.0.0.0/0", "a.test"),
            ("[2001:db8::1]", "[2001:db8::1]"),
            ("[2001:db8::1]:80", "[2001:db8::1]"),
        ] {
            assert!(!NoProxy::parse(list).exempts(host, 443), "{list} {host}");
        }
    }
}
