//! The fingerprint. docs/fingerprint.md specifies it, and stored fingerprints depend on every byte.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Step, Target};
use crate::finding::{Code, Error, Finding};
use crate::object::{Digest, Encoder};

/// A SHA-256 of what a plan does, whatever the spelling of its bundles.
///
/// ```
/// let text = format!("sha256:{}", "ab".repeat(32));
/// assert_eq!(text.parse::<installplan::Fingerprint>()?.to_string(), text);
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fingerprint(Digest);

impl Fingerprint {
    pub(super) fn of(target: &Target, steps: &[Step]) -> Self {
        let plan = Encoder::new("installplan/plan/v1");
        let plan = plan
            .field(&target.namespace)
            .field(&target.catalog_source)
            .field(&target.catalog_namespace);
        Self(
            steps
                .iter()
                .fold(plan, |plan, step| plan.field(step_digest(step)))
                .finish(),
        )
    }

    pub(crate) fn plan_name(self) -> String {
        format!("install-{}", self.0.short())
    }
}

fn step_digest(step: &Step) -> Digest {
    let id = step.object();
    let namespace = id.namespace.as_deref().unwrap_or_default();
    let fields = [
        step.resolving().as_str(),
        &id.group,
        step.version(),
        &id.kind,
        namespace,
        &id.name,
    ];
    fields
        .into_iter()
        .fold(Encoder::new("installplan/step/v1"), Encoder::field)
        .field(step.content)
        .finish()
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |hint| {
            Finding::new(
                Code::InvalidOption,
                format!("`{text}` is not a fingerprint"),
                hint,
            )
            .into()
        };
        text.parse().map(Self).map_err(invalid)
    }
}
