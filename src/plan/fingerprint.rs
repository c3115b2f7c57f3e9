//! The hasher: ordered steps become the plan's fingerprint.
//!
//! docs/fingerprint.md specifies the encoding. Users store fingerprints, so no byte of it can
//! change.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Step, Target};
use crate::finding::{Code, Error, Finding};
use crate::object::{Digest, Encoder};

/// A SHA-256 of a plan's steps, whatever the spelling of its bundles.
///
/// ```
/// let text = format!("sha256:{}", "ab".repeat(32));
/// assert_eq!(text.parse::<installplan::Fingerprint>()?.to_string(), text);
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fingerprint(Digest);

pub(super) fn hash_plan(target: &Target, ordered_steps: &[Step]) -> Fingerprint {
    if name_several_catalogs(ordered_steps) {
        return hash_plan_of_several_catalogs(&target.namespace, ordered_steps);
    }
    let mut encoder = Encoder::new("installplan/plan/v1");
    encoder.add(&target.namespace);
    encoder.add(&target.catalog_source);
    encoder.add(&target.catalog_namespace);
    for step in ordered_steps {
        encoder.add(hash_step(step));
    }
    Fingerprint(encoder.finish())
}

pub(super) fn name_several_catalogs(steps: &[Step]) -> bool {
    steps.iter().any(|step| step.source != steps[0].source)
}

fn hash_plan_of_several_catalogs(namespace: &str, ordered_steps: &[Step]) -> Fingerprint {
    let mut encoder = Encoder::new("installplan/plan/v2");
    encoder.add(namespace);
    for step in ordered_steps {
        encoder.add(&step.source.name);
        encoder.add(&step.source.namespace);
        encoder.add(hash_step(step));
    }
    Fingerprint(encoder.finish())
}

fn hash_step(step: &Step) -> Digest {
    let id = step.object();
    let mut encoder = Encoder::new("installplan/step/v1");
    encoder.add(step.resolving().as_str());
    encoder.add(&id.group);
    encoder.add(step.version());
    encoder.add(&id.kind);
    encoder.add(id.namespace.as_deref().unwrap_or_default());
    encoder.add(&id.name);
    encoder.add(step.content);
    encoder.finish()
}

impl Fingerprint {
    pub(crate) fn plan_name(self) -> String {
        format!("install-{}", self.0.short())
    }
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
        match text.parse() {
            Ok(digest) => Ok(Self(digest)),
            Err(hint) => {
                let message = format!("`{text}` is not a fingerprint");
                Err(Finding::new(Code::InvalidOption, message, hint).into())
            }
        }
    }
}
