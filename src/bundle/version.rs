//! Versions and version ranges, read as OLM reads them.
//!
//! OLM's range syntax is not Cargo's: blanks mean "and", a bare version is exact, and a prerelease
//! is in a range like any other version. Its oddities are kept, because they decide what a cluster
//! installs. `tests/data/vectors/ranges.jsonl` has the answers of OLM's own code.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::finding::{Code, Error, Finding};

/// What to write instead of a range that does not parse.
pub(crate) const RANGE_HINT: &str =
    "write full versions without `v` or commas, as in `>=1.0.0 <2.0.0`";

/// A version as leniently as OLM takes it: `v1.02` is 1.2.0.
pub(crate) fn tolerant_version(text: &str) -> Option<Version> {
    let text = text.trim();
    let text = text.strip_prefix('v').unwrap_or(text);
    let mut parts: Vec<&str> = text.splitn(3, '.').map(trim_leading_zeros).collect();
    parts.resize(3, "0");
    parts.join(".").parse().ok()
}

fn trim_leading_zeros(mut part: &str) -> &str {
    while let Some(rest) = part.strip_prefix('0')
        && rest.starts_with(|next: char| next.is_ascii_digit())
    {
        part = rest;
    }
    part
}

/// A set of versions in the syntax of `olm.skipRange` and of a dependency on a package.
///
/// ```
/// use installplan::{Version, VersionRange};
///
/// let range: VersionRange = ">=1.0.0 <2.0.0 || 3.1.x".parse()?;
/// assert!(range.contains(&Version::new(3, 1, 7)));
/// assert!(!range.contains(&Version::new(2, 0, 0)));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub struct VersionRange {
    text: String,
    /// A version is in the range if it meets every condition of one alternative.
    alternatives: Vec<Vec<Condition>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Condition {
    operator: Operator,
    bound: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl VersionRange {
    /// Whether the version is in the range. Build metadata does not count.
    pub fn contains(&self, version: &Version) -> bool {
        for conditions in &self.alternatives {
            if conditions.iter().all(|condition| condition.holds(version)) {
                return true;
            }
        }
        false
    }

    /// `None` if OLM would refuse the text.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut alternatives = Vec::new();
        for terms in split_into_terms(text).split(|term| term == "||") {
            if terms.is_empty() {
                return None;
            }
            let mut conditions = Vec::new();
            for term in terms {
                conditions.extend(parse_term(term)?);
            }
            alternatives.push(conditions);
        }
        Some(Self {
            text: text.to_owned(),
            alternatives,
        })
    }
}

/// Splits at blanks, but not at one after an operator, so that `>= 1.0.0` is one term.
fn split_into_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    let mut term = String::new();
    for character in text.chars() {
        if character != ' ' {
            term.push(character);
        } else if !term.ends_with(['<', '>', '=']) {
            terms.push(std::mem::take(&mut term));
        }
    }
    terms.push(term);
    // OLM drops a term of one character, so `1.0.0 - 2.0.0` is valid, and holds for no version.
    terms.retain(|term| term.len() > 1);
    terms
}

/// One condition, or up to two for a wildcard.
fn parse_term(term: &str) -> Option<Vec<Condition>> {
    let first_digit = term.find(|character: char| character.is_ascii_digit())?;
    let (sign, version) = term.split_at(first_digit);
    let operator = Operator::parse(sign.trim());
    // OLM takes any `x` for a wildcard, even one in a prerelease such as `-next`.
    if term.contains('x') {
        return expand_wildcard(operator, version);
    }
    let bound = version.parse().ok()?;
    Some(vec![Condition::new(operator?, bound)])
}

/// Turns `1.2.x` into conditions on its lowest version, 1.2.0, and on the one after it, 1.3.0.
fn expand_wildcard(operator: Option<Operator>, wildcard: &str) -> Option<Vec<Condition>> {
    let lowest = lowest_version(wildcard)?;
    let next = next_version(wildcard, &lowest);
    Some(match operator {
        // OLM ignores a sign that it does not know, so `^1.2.x` is exactly 1.2.0.
        None => vec![Condition::new(Operator::Equal, lowest)],
        Some(Operator::AtLeast) => vec![Condition::new(Operator::AtLeast, lowest)],
        Some(Operator::Less) => vec![Condition::new(Operator::Less, lowest)],
        Some(Operator::Greater) => vec![Condition::new(Operator::AtLeast, next?)],
        Some(Operator::AtMost) => vec![Condition::new(Operator::Less, next?)],
        Some(Operator::Equal) => vec![
            Condition::new(Operator::AtLeast, lowest),
            Condition::new(Operator::Less, next?),
        ],
        // OLM joins these two with "and", so `!=1.2.x` holds for no version.
        Some(Operator::NotEqual) => vec![
            Condition::new(Operator::Less, lowest),
            Condition::new(Operator::AtLeast, next?),
        ],
    })
}

fn lowest_version(wildcard: &str) -> Option<Version> {
    let mut lowest = wildcard.replacen(".x.x", ".x", 1).replacen(".x", ".0", 1);
    if lowest.split('.').count() == 2 {
        lowest.push_str(".0");
    }
    lowest.parse().ok()
}

/// OLM looks only at the last part, so `1.x.x` ends at 1.1.0 although `1.x` ends at 2.0.0.
fn next_version(wildcard: &str, lowest: &Version) -> Option<Version> {
    let parts: Vec<&str> = wildcard.split('.').collect();
    match parts[..] {
        [_, "x"] => Some(Version::new(lowest.major.checked_add(1)?, 0, 0)),
        [_, _, "x"] => Some(Version::new(lowest.major, lowest.minor.checked_add(1)?, 0)),
        _ => None,
    }
}

impl Operator {
    fn parse(sign: &str) -> Option<Self> {
        match sign {
            "" | "=" | "==" => Some(Self::Equal),
            "!" | "!=" => Some(Self::NotEqual),
            "<" => Some(Self::Less),
            "<=" => Some(Self::AtMost),
            ">" => Some(Self::Greater),
            ">=" => Some(Self::AtLeast),
            _ => None,
        }
    }
}

impl Condition {
    fn new(operator: Operator, bound: Version) -> Self {
        Self { operator, bound }
    }

    fn holds(&self, version: &Version) -> bool {
        let ordering: Ordering = version.cmp_precedence(&self.bound);
        match self.operator {
            Operator::Equal => ordering.is_eq(),
            Operator::NotEqual => ordering.is_ne(),
            Operator::Less => ordering.is_lt(),
            Operator::AtMost => ordering.is_le(),
            Operator::Greater => ordering.is_gt(),
            Operator::AtLeast => ordering.is_ge(),
        }
    }
}

/// Prints the range as it was written.
impl fmt::Display for VersionRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl FromStr for VersionRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).ok_or_else(|| {
            let message = format!("`{text}` is no version range");
            Finding::new(Code::InvalidOption, message, RANGE_HINT).into()
        })
    }
}

impl TryFrom<String> for VersionRange {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<VersionRange> for String {
    fn from(range: VersionRange) -> Self {
        range.text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::object::Fields;

    #[test]
    fn ranges_match_olms_vectors() {
        let lines = include_str!("../../tests/data/vectors/ranges.jsonl").lines();
        let vectors: Vec<Value> = lines.map(|line| line.parse().unwrap()).collect();
        let (header, vectors) = vectors.split_first().unwrap();
        assert_eq!(vectors.len(), 107);
        for vector in vectors {
            let range = VersionRange::parse(vector["range"].text());
            assert_eq!(vector["valid"], range.is_some(), "{vector}");
            let Some(range) = range else { continue };
            let mut held: Vec<&str> = header["versions"].texts().collect();
            held.retain(|version| range.contains(&version.parse().unwrap()));
            assert_eq!(vector["holds"], Value::from(held), "{vector}");
        }
    }

    #[test]
    fn a_range_at_the_largest_number_is_refused_without_overflow() {
        assert_eq!(VersionRange::parse(&format!(">{}.x", u64::MAX)), None);
    }
}
