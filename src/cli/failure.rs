//! Why a command could not give an answer, with the text and the exit code for each reason.

use std::io;
use std::path::Path;

use super::Exit;
#[cfg(feature = "cluster")]
use super::flags::with_flags;
use super::render::findings::{message, snippets};
use super::render::resolution::no_solution;
#[cfg(feature = "cluster")]
use crate::cluster;
use crate::{Explanation, ResolveError, Severity};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Input(#[from] crate::Error),
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error("{0}")]
    NoSolution(Explanation),
    /// What could not be written, and why.
    #[error("cannot write {0}: {1}")]
    Output(String, io::Error),
    /// What is wrong with the arguments, and a hint.
    #[error("{0}")]
    Usage(String, &'static str),
}

impl From<ResolveError> for Failure {
    fn from(error: ResolveError) -> Self {
        match error {
            ResolveError::NoSolution(explanation) => Self::NoSolution(explanation),
            ResolveError::Input(error) => Self::Input(error),
        }
    }
}

impl Failure {
    pub fn cannot_write(path: &Path, error: io::Error) -> Self {
        Self::Output(path.display().to_string(), error)
    }

    /// The text for stderr.
    pub fn render(&self) -> String {
        match self {
            Self::Input(error) => snippets(error.findings()),
            #[cfg(feature = "cluster")]
            Self::Cluster(cluster::Error::Plan(error)) => snippets(error.findings()),
            #[cfg(feature = "cluster")]
            Self::Cluster(error) => self.with_hint(&with_flags(error.hint(), error.settings())),
            Self::NoSolution(explanation) => no_solution(explanation),
            Self::Output(..) => {
                self.with_hint("check the path, its permissions and the free space")
            }
            Self::Usage(_, hint) => self.with_hint(hint),
        }
    }

    fn with_hint(&self, hint: &str) -> String {
        message(Severity::Error, &self.to_string(), Some(hint))
    }

    pub fn exit(&self) -> Exit {
        match self {
            // The cluster was asked, and its answer is no.
            #[cfg(feature = "cluster")]
            Self::Cluster(
                cluster::Error::Refused { .. }
                | cluster::Error::Rejected { .. }
                | cluster::Error::TimedOut(_),
            ) => Exit::No,
            Self::NoSolution(_) => Exit::No,
            _ => Exit::Unusable,
        }
    }
}
