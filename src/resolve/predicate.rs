//! What a requirement asks of the one bundle that is to meet it.

use std::fmt;

use serde_json::Value;

use super::candidates::Candidate;
#[cfg(feature = "cel")]
use super::cel::Rule;
use super::work::{TooMuchWork, Work};
use crate::bundle::{Property, Requirement, VersionRange};
use crate::object::view::{go_member, names_field};
use crate::object::{Fields, GroupVersionKind, PackageName, shorten};
use crate::yaml::json;

/// OLM refuses a larger `olm.constraint`.
const MAX_CONSTRAINT_BYTES: usize = 128 << 10;
const CONSTRAINT_FIELDS: [&str; 7] = [
    "failureMessage",
    "gvk",
    "package",
    "all",
    "any",
    "not",
    "cel",
];
/// Those that are strings, at any level of a constraint.
const TEXT_FIELDS: [&str; 7] = [
    "failureMessage",
    "group",
    "kind",
    "packageName",
    "rule",
    "version",
    "versionRange",
];

pub(super) enum Predicate {
    Api(GroupVersionKind),
    Package {
        name: PackageName,
        range: VersionRange,
    },
    Label(String),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    NoneOf(Vec<Predicate>),
    #[cfg(feature = "cel")]
    Cel(Rule),
}

/// Why a requirement cannot be used. Each text completes "the requirement ...".
pub(super) enum Unusable {
    /// OLM fails on it, and then resolves nothing in the namespace.
    Malformed(String),
    /// OLM may well evaluate it, but we cannot.
    Unsupported(String),
}

impl Predicate {
    /// `None` for a property that requires nothing.
    pub fn of(property: &Property) -> Option<Result<Self, Unusable>> {
        Some(match Requirement::of(property)? {
            Requirement::Api(api) => Ok(Self::Api(api)),
            Requirement::Package { .. } => Self::of_package(&property.value),
            Requirement::Label(label) => Ok(Self::Label(label)),
            Requirement::Constraint(value) if json::length(&value) > MAX_CONSTRAINT_BYTES => {
                Err(malformed("has more than 128 KiB"))
            }
            Requirement::Constraint(value) => Self::of_constraint(&value),
        })
    }

    fn of_package(value: &Value) -> Result<Self, Unusable> {
        let text = go_member(value, "versionRange").text();
        let Some(range) = VersionRange::parse(text) else {
            return Err(malformed(format!("has `{text}` for a version range")));
        };
        let name = go_member(value, "packageName").text().into();
        Ok(Self::Package { name, range })
    }

    /// Of several kinds in one constraint, OLM takes the first in this order.
    fn of_constraint(constraint: &Value) -> Result<Self, Unusable> {
        only_fields(constraint, &CONSTRAINT_FIELDS)?;
        let member = |name| Some(go_member(constraint, name)).filter(|value| !value.is_null());
        if let Some(api) = member("gvk") {
            only_fields(api, &["group", "version", "kind"])?;
            return Ok(Self::Api(GroupVersionKind::of(api)));
        }
        if let Some(package) = member("package") {
            only_fields(package, &["packageName", "versionRange"])?;
            return Self::of_package(package);
        }
        if let Some(compound) = member("all") {
            return Ok(Self::All(Self::of_compound(compound)?));
        }
        if let Some(compound) = member("any") {
            return Ok(Self::Any(Self::of_compound(compound)?));
        }
        if let Some(compound) = member("not") {
            return Ok(Self::NoneOf(Self::of_compound(compound)?));
        }
        if let Some(cel) = member("cel") {
            only_fields(cel, &["rule"])?;
            return Self::of_rule(go_member(cel, "rule").text());
        }
        Err(malformed("is an empty constraint"))
    }

    fn of_compound(compound: &Value) -> Result<Vec<Self>, Unusable> {
        only_fields(compound, &["constraints"])?;
        let constraints = go_member(compound, "constraints");
        if !constraints.is_array() && !constraints.is_null() {
            return Err(malformed("has `constraints` that are no list"));
        }
        constraints
            .items()
            .iter()
            .map(Self::of_constraint)
            .collect()
    }

    #[cfg(feature = "cel")]
    fn of_rule(text: &str) -> Result<Self, Unusable> {
        Ok(Self::Cel(Rule::compile(text)?))
    }

    #[cfg(not(feature = "cel"))]
    fn of_rule(_text: &str) -> Result<Self, Unusable> {
        let cause = "is written in CEL, and this build lacks the feature `cel`";
        Err(Unusable::Unsupported(cause.to_owned()))
    }

    pub fn passes(&self, candidate: &Candidate<'_>, work: &Work) -> Result<bool, TooMuchWork> {
        let meta = candidate.meta;
        work.charge(1 + meta.properties.len() as u64)?;
        Ok(match self {
            Self::Api(api) => meta.provides.contains(api),
            Self::Package { name, range } => {
                let version = meta.version.as_ref();
                meta.package == *name && version.is_some_and(|version| range.contains(version))
            }
            Self::Label(label) => meta.properties.iter().any(|property| {
                property.kind == "olm.label" && go_member(&property.value, "label") == label
            }),
            Self::All(parts) => count_passed(parts, candidate, work)? == parts.len(),
            Self::Any(parts) => count_passed(parts, candidate, work)? > 0,
            Self::NoneOf(parts) => count_passed(parts, candidate, work)? == 0,
            #[cfg(feature = "cel")]
            Self::Cel(rule) => rule.passes(&candidate.served_properties(), work)?,
        })
    }

    /// Completes "an operator that ...".
    fn describe_as_clause(&self) -> String {
        match self {
            Self::Api(api) => format!("provides the API {api}"),
            Self::Package { name, range } => format!("is {name} {range}"),
            Self::Label(label) => format!("has the label `{label}`"),
            Self::All(parts) => join_clauses(parts, " and "),
            Self::Any(parts) => join_clauses(parts, " or "),
            Self::NoneOf(parts) => {
                format!("fails the test that it {}", join_clauses(parts, " or "))
            }
            #[cfg(feature = "cel")]
            Self::Cel(rule) => format!("passes the rule `{}`", rule.text),
        }
    }
}

fn count_passed(
    parts: &[Predicate],
    candidate: &Candidate<'_>,
    work: &Work,
) -> Result<usize, TooMuchWork> {
    let mut passed = 0;
    for part in parts {
        if part.passes(candidate, work)? {
            passed += 1;
        }
    }
    Ok(passed)
}

fn join_clauses(parts: &[Predicate], conjunction: &str) -> String {
    if parts.is_empty() {
        return "meets an empty list of constraints".to_owned();
    }
    let mut clauses = Vec::new();
    for part in parts {
        let clause = part.describe_as_clause();
        match part {
            Predicate::All(_) | Predicate::Any(_) | Predicate::NoneOf(_) if parts.len() > 1 => {
                clauses.push(format!("({clause})"));
            }
            _ => clauses.push(clause),
        }
    }
    clauses.join(conjunction)
}

/// Completes "... requires".
impl fmt::Display for Predicate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Api(api) => write!(formatter, "the API {api}"),
            Self::Package { name, range } => write!(formatter, "{name} {range}"),
            _ => {
                let clause = shorten(&self.describe_as_clause(), 400);
                write!(formatter, "an operator that {clause}")
            }
        }
    }
}

fn only_fields(value: &Value, known: &[&str]) -> Result<(), Unusable> {
    if !value.is_object() {
        return Err(malformed(format!(
            "has no map where `{}` belongs",
            known[0]
        )));
    }
    for (key, member) in value.entries() {
        let Some(name) = known.iter().find(|name| names_field(key, name)) else {
            return Err(malformed(format!("has the unknown field `{key}`")));
        };
        if TEXT_FIELDS.contains(name) && !member.is_string() && !member.is_null() {
            return Err(malformed(format!("has a `{key}` that is no string")));
        }
    }
    Ok(())
}

pub(super) fn malformed(cause: impl Into<String>) -> Unusable {
    Unusable::Malformed(cause.into())
}
