//! Keeps `--update` away from a folder that holds the snapshots of another catalog.
//!
//! A snapshot does not say where its bundle is. So a folder is taken for this catalog's if the two
//! have a package in common. Otherwise every snapshot in it would seem stale.

use std::collections::BTreeSet;
use std::path::Path;

use super::layout::SnapshotLayout;
use super::orphans::{self, Fate};
use super::update;
use crate::cli::Failure;
use crate::cli::reader::Reader;
use crate::load::{Input, PlanFilter};
use crate::object::PackageName;

/// Fails if the folder has no package of the catalog, and a snapshot in it would be lost.
pub(super) fn refuse(layout: &SnapshotLayout<'_>, reader: &Reader) -> Result<(), Failure> {
    let mut in_folder = BTreeSet::new();
    let mut at_risk = None;
    for (snapshot, bundle) in layout.claims() {
        let Some(package) = package_of_snapshot(snapshot) else {
            continue;
        };
        // The usual run ends here, at its first bundle. One that cannot be read replaces nothing.
        let packages = packages_at(bundle, reader);
        if packages.is_empty() || packages.contains(&package) {
            return Ok(());
        }
        in_folder.insert(package);
        at_risk.get_or_insert(snapshot.to_owned());
    }
    for orphan in orphans::judge(layout, layout.survey().unclaimed, &BTreeSet::new(), None) {
        let Some(package) = package_of_snapshot(&orphan.snapshot) else {
            continue;
        };
        in_folder.insert(package);
        if let Fate::Gone = orphan.fate {
            at_risk.get_or_insert(orphan.snapshot);
        }
    }
    let Some(snapshot) = at_risk else {
        return Ok(());
    };
    for (_, bundle) in layout.claims() {
        let packages = packages_at(bundle, reader);
        if packages.iter().any(|package| in_folder.contains(package)) {
            return Ok(());
        }
    }
    let problem = format!(
        "{} is the snapshot of a package that was not asked for, and so is every other in the \
         folder; nothing is updated",
        snapshot.display()
    );
    let hint = "give each catalog its own folder; if those packages are gone, delete the files";
    Err(Failure::Usage(problem, hint))
}

fn package_of_snapshot(path: &Path) -> Option<PackageName> {
    if !update::is_snapshot(path) {
        return None;
    }
    Some(orphans::release_in(path)?.package)
}

/// Empty if the path cannot be read.
fn packages_at(path: &Path, reader: &Reader) -> Vec<PackageName> {
    let mut packages = Vec::new();
    match reader.unchecked_input(path, PlanFilter::All) {
        Ok(Input::Bundles(bundles)) => {
            for bundle in &bundles {
                packages.push(bundle.package().clone());
            }
        }
        Ok(Input::Plans(plans)) => {
            for release in plans.iter().flat_map(|plan| &plan.releases) {
                packages.push(release.package.clone());
            }
        }
        Err(_) => {}
    }
    packages
}
