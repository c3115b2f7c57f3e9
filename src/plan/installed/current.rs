//! Tells which of a package's CSVs is the current one.
//!
//! A cluster keeps old plans, and an old CSV until the new one has succeeded. So several versions
//! of a package can be known at once, from files as well as from a cluster.

use std::collections::HashSet;

use semver::Version;

use crate::object::CsvName;
use crate::plan::Release;

/// One CSV of an installed package.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CsvVersion {
    pub name: CsvName,
    pub version: Option<Version>,
    pub replaces: Option<CsvName>,
}

impl CsvVersion {
    pub fn of(release: &Release) -> Self {
        Self {
            name: release.name().clone(),
            version: release.meta.version.clone(),
            replaces: release.replaces.clone(),
        }
    }
}

/// The index of the CSV that no other replaces, and among those of the highest version. Of several
/// that are equal, the last counts.
pub(crate) fn current_version(csvs: &[CsvVersion]) -> Option<usize> {
    let replaced: HashSet<&CsvName> = csvs
        .iter()
        .filter_map(|csv| csv.replaces.as_ref())
        .collect();
    (0..csvs.len()).max_by_key(|&index| {
        let csv = &csvs[index];
        let is_head = !replaced.contains(&csv.name);
        (is_head, &csv.version, &csv.replaces)
    })
}
