//! The kinds of edge in the graph, and what each demands of the dependency.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why one object depends on another.
// The order of the variants matters: of several reasons for one edge, the graph keeps the first.
// Those that need readiness must therefore come before the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The annotation `config.kubernetes.io/depends-on` lists it.
    DependsOn,
    /// The annotation `config.kubernetes.io/apply-time-mutation` reads from it.
    Mutation,
    /// It is the CRD of a custom resource.
    Definition,
    /// It is the object's Namespace.
    Namespace,
    /// It is the CSV that owns the object.
    Owner,
    /// It is the role of a binding.
    Role,
    /// It is the ServiceAccount of a token Secret.
    Account,
}

impl Reason {
    /// Whether the dependency must be ready, and not only exist.
    pub fn needs_ready(self) -> bool {
        matches!(self, Self::DependsOn | Self::Mutation | Self::Definition)
    }

    /// Whether an annotation asks for the dependency, rather than the objects' kinds implying it.
    pub(crate) fn is_explicit(self) -> bool {
        matches!(self, Self::DependsOn | Self::Mutation)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::DependsOn => "depends-on",
            Self::Mutation => "apply-time-mutation",
            Self::Definition => "definition",
            Self::Namespace => "namespace",
            Self::Owner => "owner",
            Self::Role => "role",
            Self::Account => "account",
        })
    }
}
