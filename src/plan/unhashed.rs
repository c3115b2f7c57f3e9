//! What can differ between two plans that have one fingerprint.
//!
//! A fingerprint covers the steps. A file can say more: a Secret's text beside its digest, how OLM
//! is to handle a step, and which packages claim it.

use super::saved::handling;
use super::{Plan, sharing};
use crate::finding::{Code, Finding};
use crate::object::path;

impl Plan {
    /// The first such difference from `expected`, as a sentence. The fingerprints must be equal.
    pub(crate) fn unhashed_difference(&self, expected: &Self) -> Option<String> {
        if let Some(finding) = self.edited_secret(expected) {
            return Some(finding.message);
        }
        // Either side may be OLM's, which repeats a step where ours lists the packages.
        if handling::first_difference(expected, Some(self)).is_some()
            && let Some(difference) = handling::first_difference(self, Some(expected))
        {
            return Some(difference);
        }
        self.other_claims(expected)
    }

    /// An error if either plan is a snapshot whose text of a Secret does not belong to its digest.
    /// The fingerprints must be equal.
    pub(crate) fn edited_secret(&self, other: &Self) -> Option<Finding> {
        let step = other
            .snapshot_mismatch(self)
            .or_else(|| self.snapshot_mismatch(other))?;
        let message = format!(
            "a snapshot was edited: its text of {} does not belong to the digest beside it",
            step.object()
        );
        let hint = "write the snapshot again";
        Some(step.finding(Code::SavedPlanInvalid, &path![], message, hint))
    }

    fn other_claims(&self, expected: &Self) -> Option<String> {
        if !self.lists_claims || !expected.lists_claims {
            return None;
        }
        for (ours, theirs) in self.steps.iter().zip(&expected.steps) {
            let stored = sharing::to_record(theirs);
            if stored != sharing::to_record(ours)
                && stored != sharing::to_record_of_first_release(ours)
            {
                return Some(format!("other packages claim {}", ours.object()));
            }
        }
        None
    }
}
