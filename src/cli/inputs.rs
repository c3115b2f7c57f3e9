//! From arguments to bundles, earlier plans and a planner.

use std::path::{Path, PathBuf};

use super::args::{Bundles, Planning};
use super::reader::{Reader, live_name};
use super::{Failure, chosen_bundles, render, terminal};
use crate::load::{Input, Installed, PlanFilter};
use crate::plan::Target;
use crate::{Bundle, Error, Plan, Planner};

const DEFAULT_NAMESPACE: &str = "operators";

/// Where a bundle is planned if nothing says otherwise.
pub(super) fn default_target() -> Target {
    Target::new(DEFAULT_NAMESPACE.to_owned())
}

impl Planning {
    pub fn planner(&self, reader: &Reader) -> Result<Planner, Failure> {
        self.planner_for(&default_target(), reader)
    }

    /// `defaults` fills in what the options leave open.
    pub fn planner_for(&self, defaults: &Target, reader: &Reader) -> Result<Planner, Failure> {
        let mut results = Vec::new();
        for source in &self.installed {
            let mut sources = plan_files_in(source);
            if sources.is_empty() {
                sources.push(source.clone());
            }
            results.extend(sources.iter().map(|source| reader.installed(source)));
        }
        let mut planner = self.bare_planner(defaults);
        for Installed { input, csvs } in all(results)? {
            planner = with_installed(planner, &[input]).with_installed_csvs(csvs);
        }
        Ok(planner)
    }

    /// A planner that takes nothing to be installed.
    pub fn bare_planner(&self, defaults: &Target) -> Planner {
        let target = self.target(defaults);
        let mut planner = Planner::new(target.namespace)
            .catalog(target.catalog_source, target.catalog_namespace)
            .strict(self.strict);
        if let Some(approval) = self.approval {
            planner = planner.approval(approval.into());
        }
        for key in &self.drop_annotation {
            planner = planner.drop_annotation(key);
        }
        for replaced in &self.replaces {
            planner = match replaced.split_once('=') {
                Some((package, csv)) => planner.package_replaces(package, csv),
                None => planner.replaces(replaced.as_str()),
            };
        }
        planner
    }

    /// The namespace and catalog that the options name, or else those of `defaults`.
    pub fn target(&self, defaults: &Target) -> Target {
        let defaults = defaults.clone();
        Target {
            namespace: self.namespace.clone().unwrap_or(defaults.namespace),
            catalog_source: self
                .catalog_source
                .clone()
                .unwrap_or(defaults.catalog_source),
            catalog_namespace: self
                .catalog_namespace
                .clone()
                .unwrap_or(defaults.catalog_namespace),
        }
    }

    /// Fails if an option asks for other steps than a finished plan has.
    pub fn refuse_other_steps(&self, plan: &Plan, source: &Path) -> Result<(), Failure> {
        if !self.replaces.is_empty()
            || !self.drop_annotation.is_empty()
            || self.target(&plan.target) != plan.target
        {
            return Err(asks_for_another_plan(plan, source));
        }
        if self.strict && plan.had_conflicts() {
            let problem = format!(
                "{} is a finished plan with conflicts, which --strict does not allow",
                source.display()
            );
            let hint = "see them with `installplan check`, or leave out --strict";
            return Err(Failure::Usage(problem, hint));
        }
        Ok(())
    }

    /// A finished plan as it is, unless an option contradicts it.
    pub fn accept(&self, mut plan: Plan, source: &Path) -> Result<Plan, Failure> {
        self.refuse_other_steps(&plan, source)?;
        if !self.installed.is_empty() {
            return Err(asks_for_another_plan(&plan, source));
        }
        // The approval is no part of the fingerprint, so it can be chosen for a saved plan too.
        if let Some(approval) = self.approval {
            plan.approval = approval.into();
        }
        Ok(plan)
    }
}

fn asks_for_another_plan(plan: &Plan, source: &Path) -> Failure {
    let problem = format!(
        "{} is a finished plan for the namespace {}, and the options ask for another",
        source.display(),
        plan.namespace()
    );
    let hint = "leave those options out, or give the bundle instead";
    Failure::Usage(problem, hint)
}

/// Every value, or else the findings of all inputs that are bad. Any other failure comes first.
pub(super) fn all<T>(results: Vec<Result<T, Failure>>) -> Result<Vec<T>, Failure> {
    let mut values = Vec::new();
    let mut findings = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(Failure::Input(error)) => findings.extend_from_slice(error.findings()),
            Err(failure) => return Err(failure),
        }
    }
    Error::if_any(&findings)?;
    Ok(values)
}

/// What one `--installed` or `--from` names. A folder of plans has a result for each file.
pub(super) fn read_earlier(
    source: &Path,
    reader: &Reader,
    filter: PlanFilter,
) -> Vec<Result<Input, Failure>> {
    let plan_files = plan_files_in(source);
    if plan_files.is_empty() {
        return vec![reader.input(source, filter)];
    }
    let mut results = Vec::new();
    for file in plan_files {
        results.push(reader.input(&file, PlanFilter::ThoseThatRan));
    }
    results
}

pub(super) fn with_installed(mut planner: Planner, installed: &[Input]) -> Planner {
    for input in installed {
        planner = match input {
            Input::Bundles(bundles) => bundles.iter().fold(planner, Planner::installed_bundle),
            Input::Plans(plans) => plans.iter().fold(planner, Planner::installed_plan),
        };
    }
    planner
}

/// The files of a folder that `--out-dir` filled. Any other source has none.
fn plan_files_in(source: &Path) -> Vec<PathBuf> {
    let mut plan_files = Vec::new();
    if live_name(source).is_some() || source.join("manifests").exists() {
        return plan_files;
    }
    if let Ok(entries) = std::fs::read_dir(source) {
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("install-") && name.ends_with(".yaml") {
                plan_files.push(entry.path());
            }
        }
    }
    plan_files
}

/// The failure for a finished plan among other sources.
pub(super) fn plan_is_not_alone(source: &Path) -> Failure {
    let problem = format!(
        "{} is a finished plan, which cannot be joined with other sources",
        source.display()
    );
    let hint = "give it alone, name it with --installed, or give its bundles instead";
    Failure::Usage(problem, hint)
}

pub(super) fn only_plan(mut plans: Vec<Plan>, source: &Path) -> Result<Plan, Failure> {
    if plans.len() != 1 {
        let message = format!("{} holds {} plans", source.display(), plans.len());
        let hint = "export one InstallPlan by its name, with `installplan export NAME`";
        return Err(Failure::Usage(message, hint));
    }
    Ok(plans.remove(0))
}

/// An argument that can name bundles, which are still to be planned, or one finished plan.
pub(super) enum BundlesOrPlan {
    Bundles(Vec<Bundle>),
    Plan(Box<Plan>),
}

impl BundlesOrPlan {
    pub fn read(reader: &Reader, source: &Path) -> Result<Self, Failure> {
        match reader.input(source, PlanFilter::All)? {
            Input::Bundles(bundles) => Ok(Self::Bundles(bundles)),
            Input::Plans(plans) => Ok(Self::Plan(Box::new(only_plan(plans, source)?))),
        }
    }

    /// The bundles of all the sources, or one finished plan that no option contradicts.
    pub fn read_all(
        reader: &Reader,
        sources: &[PathBuf],
        planning: &Planning,
    ) -> Result<Self, Failure> {
        let results = sources.iter().map(|source| Self::read(reader, source));
        let inputs = all(results.collect())?;
        let mut all_bundles = Vec::new();
        for (input, source) in inputs.into_iter().zip(sources) {
            match input {
                Self::Bundles(bundles) => all_bundles.extend(bundles),
                Self::Plan(_) if sources.len() > 1 => return Err(plan_is_not_alone(source)),
                Self::Plan(plan) => {
                    return Ok(Self::Plan(Box::new(planning.accept(*plan, source)?)));
                }
            }
        }
        Ok(Self::Bundles(all_bundles))
    }

    /// The namespace and catalog that a finished plan has fixed.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Plan(plan) => Some(&plan.target),
            Self::Bundles(_) => None,
        }
    }
}

impl Bundles {
    /// One plan for all the sources, or for the Subscriptions. Its warnings go to stderr.
    ///
    /// `None` if the Subscriptions leave OLM nothing to do, which is said on stderr too.
    pub fn plan(&self) -> Result<Option<Plan>, Failure> {
        self.plan_for(&default_target())
    }

    /// `defaults` fills in what the options leave open.
    pub fn plan_for(&self, defaults: &Target) -> Result<Option<Plan>, Failure> {
        let reader = self.reading.loader();
        if !self.subscribing.catalog.is_empty() {
            return self.plan_subscriptions(defaults, &reader);
        }
        let plan = match BundlesOrPlan::read_all(&reader, &self.sources, &self.planning)? {
            BundlesOrPlan::Plan(plan) => *plan,
            BundlesOrPlan::Bundles(bundles) => {
                let planner = self.planning.planner_for(defaults, &reader)?;
                planner.plan(&bundles)?
            }
        };
        terminal::note(&render::findings::snippets(plan.warnings()));
        Ok(Some(plan))
    }

    fn plan_subscriptions(
        &self,
        defaults: &Target,
        reader: &Reader,
    ) -> Result<Option<Plan>, Failure> {
        let resolution = self
            .subscribing
            .resolve_aloud(&self.planning, defaults, reader)?;
        let bundles =
            chosen_bundles::fetch(&resolution.listed_bundles(), &self.folders, &reader.files)?;
        let Some(mut plan) = resolution.plan(&bundles)? else {
            terminal::note(&render::resolution::nothing_to_do(&resolution));
            return Ok(None);
        };
        if let Some(approval) = self.planning.approval {
            plan.approval = approval.into();
        }
        terminal::note(&render::findings::snippets(plan.warnings()));
        Ok(Some(plan))
    }
}
