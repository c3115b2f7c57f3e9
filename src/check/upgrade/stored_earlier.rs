//! The findings for a version of a CRD that was stored before the installed release.
//!
//! A CRD's status lists every version that was ever stored, and OLM refuses an update that lacks
//! one of them. Only a migration, which ends by editing that list, takes a version off it.

use super::crds::report_perhaps_stored;
use crate::check::cursor::Cursor;
use crate::check::subject::findings_in_isolation;
use crate::finding::{Code, Finding};
use crate::object::{CsvName, ObjectId};
use crate::plan::BundleSteps;

/// A version that a CRD of `new` does not list.
pub(crate) struct DroppedVersion<'d> {
    pub new: &'d BundleSteps,
    pub crd: &'d ObjectId,
    pub version: &'d str,
    pub namespace: &'d str,
}

impl DroppedVersion<'_> {
    /// What the rules say of it without knowing the earlier releases.
    pub fn perhaps_stored(&self) -> Vec<Finding> {
        self.at_versions(Code::VersionDropped, |versions| {
            report_perhaps_stored(versions, self.version);
        })
    }

    /// Nothing if there are no storers.
    pub fn stored_by(&self, storers: &[CsvName], may_be_migrated: bool) -> Vec<Finding> {
        let names: Vec<&str> = storers.iter().map(CsvName::as_str).collect();
        let version = self.version;
        let problem = format!("lacks {version}, which {} has stored", names.join(", "));
        if storers.is_empty() {
            Vec::new()
        } else if may_be_migrated {
            self.at_versions(Code::VersionDropped, |versions| {
                versions.fail(
                    format!(
                        "{problem}, so the upgrade fails unless a release since has migrated it"
                    ),
                    format!(
                        "keep {version}, unless a release takes it off `status.storedVersions`"
                    ),
                );
            })
        } else {
            self.at_versions(Code::StoredVersionDropped, |versions| {
                versions.fail(
                    format!("{problem}, and no release since has had the right to migrate it"),
                    format!(
                        "keep {version}, with `storage: false`, until a release has migrated its \
                         objects and taken it off `status.storedVersions`"
                    ),
                );
            })
        }
    }

    fn at_versions(&self, code: Code, report: impl FnOnce(&Cursor<'_>)) -> Vec<Finding> {
        findings_in_isolation(self.new, self.namespace, |subject| {
            let mut steps = subject.new.steps.iter();
            if let Some(crd) = steps.find(|step| step.real_id() == self.crd) {
                report(&subject.at(crd, code).get("spec").get("versions"));
            }
        })
    }
}
