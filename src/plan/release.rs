//! One package's part in a plan: its CSV, and what is known of the bundle behind that.

use std::sync::Arc;

use super::Step;
use crate::bundle::{Bundle, BundleMeta};
use crate::object::{Csv, CsvName, ObjectId, PackageName};

#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub package: PackageName,
    /// For a plan that was read back, it comes from the CSV's step, and has no channels.
    pub meta: Arc<BundleMeta>,
    /// The CSV's step.
    pub csv: Step,
    pub csv_spec: Arc<Csv>,
    /// The installed CSV that the step replaces. What the author wrote is in a bundle's `meta`.
    pub replaces: Option<CsvName>,
    /// Absent for the inline steps of a plan that was read back.
    pub bundle: Option<Bundle>,
}

impl Release {
    pub fn name(&self) -> &CsvName {
        self.csv.resolving()
    }

    /// Whether the object is a CRD that the CSV declares as its own.
    pub fn owns(&self, object: &ObjectId) -> bool {
        object.is_crd() && self.csv_spec.owns_crd(&object.name)
    }
}
