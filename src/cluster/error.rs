//! What can go wrong on a cluster, and what to do about it.

/// Why an operation on a cluster did not happen. No variant holds a credential or a Secret's value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input cannot be planned, or the plan does not fit on a cluster.
    #[error(transparent)]
    Plan(#[from] crate::Error),
    /// No connection, also after retries.
    #[error("cannot reach the API server: {0}")]
    Unreachable(String),
    /// The server does not accept the credentials, or they cannot be obtained.
    #[error("not authenticated: {0}")]
    Unauthorized(String),
    /// The user lacks a permission, which the server's message names.
    #[error("forbidden: {0}")]
    Forbidden(String),
    /// The cluster does not serve this kind of OLM's.
    #[error("the cluster has no {0} CRD (operators.coreos.com/v1alpha1), so OLM is not installed")]
    OlmMissing(&'static str),
    /// The server refused a request.
    #[error("the API server answered {code}: {message}")]
    #[non_exhaustive]
    Rejected {
        /// The HTTP status.
        code: u16,
        /// The server's words.
        message: String,
    },
    /// What is on the cluster rules the operation out.
    #[error("{message}")]
    #[non_exhaustive]
    Refused {
        /// What is in the way.
        message: String,
        /// The way out.
        hint: String,
    },
    /// Time ran out.
    #[error("timed out: {0}")]
    TimedOut(String),
}

impl Error {
    pub(crate) fn refused(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused {
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub(super) fn unless_runnable(plan: &crate::Plan) -> Result<(), Self> {
        let refusal = || {
            Self::refused(
                "a snapshot holds no Secret values, and cannot be run",
                "give the bundle itself",
            )
        };
        if plan.lacks_secrets() {
            Err(refusal())
        } else {
            Ok(())
        }
    }

    pub(super) fn has_code(&self, wanted: u16) -> bool {
        matches!(self, Self::Rejected { code, .. } if *code == wanted)
    }

    /// What to do about it.
    pub fn hint(&self) -> &str {
        match self {
            Self::Plan(error) => error
                .findings()
                .iter()
                .find(|finding| finding.is_error())
                .map_or("", |first| &first.hint),
            Self::Unreachable(_) => {
                "check the network, --kubeconfig and --context; running the command again is safe"
            }
            Self::Unauthorized(_) => "log in again, and check that `kubectl get --raw /api` works",
            Self::Forbidden(_) => {
                "grant that verb on that resource; docs/cluster.md lists what each command needs"
            }
            Self::OlmMissing(_) => {
                "install OLM, for example with `operator-sdk olm install`, or check --context"
            }
            Self::Rejected { code: 404, .. } => {
                "create what is missing, or check --namespace and --catalog-namespace"
            }
            Self::Rejected {
                code: 429 | 500.., ..
            } => "the retries did not help; run the command again later",
            Self::Rejected { .. } => {
                "run `installplan check` on the bundle, and correct what it reports"
            }
            Self::Refused { hint, .. } => hint,
            Self::TimedOut(_) => "run the command again, with a longer --timeout if need be",
        }
    }
}
