//! Why a resolution has no answer.

use std::fmt;

use serde::Serialize;

use super::work::TooMuchWork;
use crate::finding::{Code, Error, Finding};

/// Why [`Resolver::resolve`](crate::Resolver::resolve) gives no [`Resolution`](crate::Resolution).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// OLM would install and upgrade nothing in the namespace.
    #[error("{0}")]
    NoSolution(Explanation),
    /// The input is invalid or incomplete, or too hard, so it is unknown what OLM would do.
    #[error(transparent)]
    Input(#[from] Error),
}

/// Facts that cannot all hold. Without any one of them, the others could.
///
/// ```
/// use installplan::{Catalog, Planner, ResolveError, Resolver, Subscription};
///
/// let resolver = Resolver::new(Planner::new("operators"))
///     .catalog("example", "olm", &Catalog::from_dir("catalog")?)
///     .subscription(Subscription::new("memcache"));
/// let Err(ResolveError::NoSolution(explanation)) = resolver.resolve() else {
///     panic!("there is no such package");
/// };
/// assert!(explanation.hints[0].contains("memcached"));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Whole sentences, starting from the Subscriptions.
    pub facts: Vec<String>,
    /// What to change, with the best advice first.
    pub hints: Vec<String>,
}

impl Explanation {
    pub(crate) const HEADLINE: &str = "OLM would install and upgrade nothing in this namespace";

    fn message(&self) -> String {
        format!("{}. {}", Self::HEADLINE, self.facts.join(" "))
    }

    fn hint(&self) -> String {
        self.hints.join("; ")
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (hint: {})", self.message(), self.hint())
    }
}

/// No solution becomes one finding with the code [`Code::NoSolution`].
impl From<ResolveError> for Error {
    fn from(error: ResolveError) -> Self {
        match error {
            ResolveError::NoSolution(explanation) => {
                Finding::new(Code::NoSolution, explanation.message(), explanation.hint()).into()
            }
            ResolveError::Input(error) => error,
        }
    }
}

impl From<Finding> for ResolveError {
    fn from(finding: Finding) -> Self {
        Self::Input(finding.into())
    }
}

impl From<TooMuchWork> for ResolveError {
    fn from(limit: TooMuchWork) -> Self {
        Finding::from(limit).into()
    }
}
