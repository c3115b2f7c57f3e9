//! The error of everything that reads or plans, which holds every finding and not only the first.

use std::fmt;

use serde::Serialize;

use super::{Code, Finding, sort_and_dedup};

/// Why input cannot be read or planned: every problem that was found, not only the first.
///
/// ```
/// use installplan::{Bundle, Code};
///
/// let error = Bundle::from_files([("manifests/csv.yaml", "kind: [")]).unwrap_err();
/// assert!(error.findings().iter().any(|finding| finding.code == Code::YamlSyntax));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Error {
    findings: Vec<Finding>,
}

impl Error {
    /// At least one error, and the warnings that were found beside it.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(crate) fn new(mut findings: Vec<Finding>) -> Self {
        sort_and_dedup(&mut findings);
        Self { findings }
    }

    /// Fails if any of the findings is an error.
    pub(crate) fn if_any(findings: &[Finding]) -> Result<(), Self> {
        if findings.iter().any(Finding::is_error) {
            return Err(Self::new(findings.to_vec()));
        }
        Ok(())
    }

    pub(crate) fn has_code(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }
}

/// Every value, or else one error with the findings of all that failed.
pub(crate) fn all<T>(results: impl IntoIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    let mut findings = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => findings.extend(error.findings),
        }
    }
    Error::if_any(&findings)?;
    Ok(values)
}

/// Prints each finding on a line of its own.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.findings.iter().map(Finding::to_string).collect();
        formatter.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self {
            findings: vec![finding],
        }
    }
}
