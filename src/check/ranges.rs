//! Version ranges in OLM's syntax, which differs from Cargo's: blanks mean "and", and a bare version is exact.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use semver::Version;

/// Alternatives, each a list of conditions that must all hold.
pub(super) struct Range(Vec<Vec<Condition>>);

struct Condition {
    allowed: &'static [Ordering],
    bound: Version,
    /// How many leading parts count, for a wildcard such as `1.2.x`.
    fixed_parts: Option<usize>,
}

const OPERATORS: [(&str, &[Ordering]); 9] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
    ("!", &[Less, Greater]),
    ("", &[Equal]),
];

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||")
            .map(conditions)
            .collect::<Option<_>>()
            .map(Self)
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0
            .iter()
            .any(|all| all.iter().all(|condition| condition.holds(version)))
    }
}

fn conditions(text: &str) -> Option<Vec<Condition>> {
    let (mut rest, mut found) = (text.trim(), Vec::new());
    while !rest.is_empty() {
        let (after, allowed) = OPERATORS
            .iter()
            .find_map(|&(sign, allowed)| Some((rest.strip_prefix(sign)?, allowed)))?;
        let (version, next) = after
            .trim_start()
            .split_once(' ')
            .unwrap_or((after.trim_start(), ""));
        let mut parts: Vec<_> = version.splitn(3, '.').collect();
        let fixed_parts = parts
            .iter()
            .position(|part| *part == "x")
            .filter(|&count| count > 0);
        if let Some(count) = fixed_parts {
            parts.truncate(count);
            parts.resize(3, "0");
        }
        found.push(Condition {
            allowed,
            bound: parts.join(".").parse().ok()?,
            fixed_parts,
        });
        rest = next.trim_start();
    }
    (!found.is_empty()).then_some(found)
}

impl Condition {
    fn holds(&self, version: &Version) -> bool {
        let leading = |version: &Version, count: usize| {
            (version.major, if count > 1 { version.minor } else { 0 })
        };
        self.allowed.contains(&match self.fixed_parts {
            Some(count) => leading(version, count).cmp(&leading(&self.bound, count)),
            None => version.cmp_precedence(&self.bound),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_follow_olm() {
        let contains = |range, version: &str| {
            Range::parse(range).map(|range| range.contains(&version.parse().unwrap()))
        };
        assert_eq!(contains(">=1.0.0 <2.0.0", "2.0.0-rc.1"), Some(true));
        assert_eq!(contains(">= 1.0.0 < 2.0.0", "2.0.0"), Some(false));
        assert_eq!(contains("1.0.0", "1.0.1"), Some(false));
        assert_eq!(contains("<1.0.0 || 1.2.x", "1.2.9"), Some(true));
        assert_eq!(contains(">1.x", "1.9.0"), Some(false));
        for invalid in [
            "",
            ">=1.0",
            "^1.0.0",
            ">=v1.0.0",
            ">=1.0.0, <2.0.0",
            "1.0.0 ||",
        ] {
            assert_eq!(contains(invalid, "1.0.0"), None, "{invalid}");
        }
    }
}
