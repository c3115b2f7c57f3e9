//! Runs the upgrade rules over one hop, and over the legacy that it meets.

use std::sync::Arc;

use super::Legacy;
use crate::check::upgrade;
use crate::finding::Finding;
use crate::object::CsvName;
use crate::plan::BundleSteps;

/// One upgrade of one package, which is one InstallPlan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Hop {
    pub from: CsvName,
    pub to: CsvName,
}

pub(crate) struct HopFinding {
    pub finding: Finding,
    /// It affects the clusters that have had one of these versions. Empty if it affects all that
    /// make the hop.
    pub causes: Vec<CsvName>,
}

/// `steps_of` gives the steps of the earlier versions that the legacy names.
pub(crate) fn check_hop(
    old: &BundleSteps,
    new: &BundleSteps,
    legacy: &Legacy,
    namespace: &str,
    steps_of: impl Fn(&CsvName) -> Option<Arc<BundleSteps>>,
) -> Vec<HopFinding> {
    let mut findings = Vec::new();
    for finding in upgrade::along_edge(old, new, namespace) {
        findings.push(HopFinding {
            finding,
            causes: Vec::new(),
        });
    }
    for (holder, ids) in &legacy.comebacks {
        let Some(steps) = steps_of(holder) else {
            continue;
        };
        for mut finding in upgrade::over_leftovers(&steps, ids, new, namespace) {
            finding.message += &format!("; {holder} has left that object on the cluster");
            findings.push(HopFinding {
                finding,
                causes: vec![holder.clone()],
            });
        }
    }
    for (stored, storers) in &legacy.lost_versions {
        let dropped = upgrade::DroppedVersion {
            new,
            crd: &stored.crd,
            version: &stored.version,
            namespace,
        };
        // The rules only suspect what is known here.
        let suspicion = dropped.perhaps_stored();
        findings.retain(|each| !suspicion.contains(&each.finding));
        for (names, may_be_migrated) in [
            (&storers.unmigrated, false),
            (&storers.perhaps_migrated, true),
        ] {
            let causes = Vec::from_iter(names.iter().cloned());
            for finding in dropped.stored_by(&causes, may_be_migrated) {
                let causes = causes.clone();
                findings.push(HopFinding { finding, causes });
            }
        }
    }
    findings
}
