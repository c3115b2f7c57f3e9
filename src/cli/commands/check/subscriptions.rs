//! Checks the plan that OLM would make for Subscriptions.

use std::sync::Arc;

use super::as_findings;
use crate::catalog::CatalogBundle;
use crate::check::Checker;
use crate::cli::args::Check;
use crate::cli::reader::Reader;
use crate::cli::{Failure, chosen_bundles, inputs};
use crate::finding::{Code, Finding, Setting};
use crate::plan::{Holder, InstalledState};
use crate::{Bundle, Chosen, Error, Planner, Resolution, ResolveError};

#[derive(Default)]
pub(super) struct Outcome {
    pub findings: Vec<Finding>,
    /// What kept the plan from being checked. These cannot be allowed.
    pub obstacles: Vec<Finding>,
    /// How many bundles were checked.
    pub bundles: usize,
}

pub(super) fn check(args: &Check, reader: &Reader) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::default();
    match check_resolution(args, reader, &mut outcome) {
        Ok(()) => {}
        Err(Failure::NoSolution(explanation)) => {
            let error = Error::from(ResolveError::NoSolution(explanation));
            outcome.obstacles = error.findings().to_vec();
        }
        Err(failure) => outcome.obstacles = as_findings(failure)?,
    }
    Ok(outcome)
}

fn check_resolution(args: &Check, reader: &Reader, outcome: &mut Outcome) -> Result<(), Failure> {
    let options = &args.bundles;
    let defaults = inputs::default_target();
    let findings = &mut outcome.findings;
    let resolution = options
        .subscribing
        .resolve(&options.planning, &defaults, reader, findings)?;
    let listed = resolution.listed_bundles();
    let fetched = chosen_bundles::fetch_unchecked(&listed, &options.folders, &reader.files)?;
    let bundles = crate::finding::all(fetched)?;
    let planner = with_replaced_bundles(args, reader, &resolution, findings)?;
    let checker = Checker::new(planner).kube_version(args.kube_version);
    findings.extend(checker.check_selection(&resolution, &bundles));
    outcome.bundles = bundles.len();
    Ok(())
}

/// An exported CSV says nothing of its operator's other objects. To check an upgrade from it, its
/// bundle is taken from the catalog.
fn with_replaced_bundles(
    args: &Check,
    reader: &Reader,
    resolution: &Resolution,
    findings: &mut Vec<Finding>,
) -> Result<Planner, Failure> {
    let mut planner = resolution.planner.clone();
    let installed = planner.installed_state()?;
    let mut upgrades = Vec::new();
    let mut listed = Vec::<Arc<CatalogBundle>>::new();
    for chosen in resolution.bundles() {
        if !chosen.is_upgrade || has_old_steps(&planner, &installed, chosen) {
            continue;
        }
        match &chosen.replaced_bundle {
            Some(old) => {
                upgrades.push(chosen);
                listed.push(old.clone());
            }
            None => findings.push(not_checked(chosen, "is not in the catalog")),
        }
    }
    let fetched = chosen_bundles::fetch_unchecked(&listed, &args.bundles.folders, &reader.files)?;
    for (chosen, result) in upgrades.into_iter().zip(fetched) {
        match result.and_then(Bundle::into_valid) {
            Ok(old) => planner = planner.installed_bundle(&old),
            Err(_) => findings.push(not_checked(chosen, "could not be found or read")),
        }
    }
    Ok(planner)
}

fn has_old_steps(planner: &Planner, installed: &InstalledState, chosen: &Chosen) -> bool {
    let holder = Holder::new(&planner.options().target.namespace, &chosen.package);
    let steps = installed
        .packages
        .get(&holder)
        .and_then(|package| package.steps.as_ref());
    steps.is_some_and(|steps| Some(steps.release.name()) == chosen.replaces.as_ref())
}

fn not_checked(chosen: &Chosen, cause: &str) -> Finding {
    let old = chosen.replaces.as_ref().map_or("", |csv| csv.as_str());
    let message = format!(
        "{} is checked only as a first install, because the bundle of the installed {old} {cause}",
        chosen.csv
    );
    let hint = "give that bundle, or the plan that installed it";
    let finding = Finding::new(Code::UpgradeNotChecked, message, hint);
    chosen
        .location
        .locate(finding.with_setting(Setting::Installed))
}
