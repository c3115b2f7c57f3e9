//! A Kubernetes release.

use std::fmt;
use std::str::FromStr;

use crate::finding::{Code, Error, Finding};

/// A minor release of Kubernetes. The default is the newest that the rules know.
///
/// ```
/// let version: installplan::check::KubeVersion = "v1.21.3".parse()?;
/// assert_eq!(version.to_string(), "1.21");
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct KubeVersion {
    pub(super) minor: u64,
}

impl Default for KubeVersion {
    fn default() -> Self {
        Self { minor: 37 }
    }
}

impl FromStr for KubeVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let minor = text
            .trim_start_matches('v')
            .strip_prefix("1.")
            .and_then(|rest| rest.split('.').next()?.parse().ok());
        let invalid = || {
            Finding::new(
                Code::InvalidOption,
                format!("`{text}` is no Kubernetes version"),
                "write it as 1.34",
            )
        };
        minor
            .map(|minor| Self { minor })
            .ok_or_else(|| invalid().into())
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}
