//! From arguments to bundles, earlier plans and a planner.

use std::path::{Path, PathBuf};

use super::args::{Bundles, Planning, Reading};
use super::{Failure, render, terminal};
use crate::finding::all;
use crate::load::{Input, PlanFilter};
use crate::plan::Target;
use crate::{Bundle, Code, Error, Finding, Loader, Plan, Planner};

const DEFAULT_NAMESPACE: &str = "operators";

impl Reading {
    pub fn loader(&self) -> Loader {
        let loader = Loader::new()
            .follow_symlinks(self.follow_symlinks)
            .plain_http(self.plain_http);
        match &self.ca_file {
            Some(file) => loader.ca_file(file),
            None => loader,
        }
    }
}

impl Planning {
    pub fn planner(&self, loader: &Loader) -> Result<Planner, Error> {
        self.planner_for(&Target::new(DEFAULT_NAMESPACE.to_owned()), loader)
    }

    /// `defaults` fills in what the options leave open.
    pub fn planner_for(&self, defaults: &Target, loader: &Loader) -> Result<Planner, Error> {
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
        let installed = read_installed(&self.installed, loader)?;
        Ok(with_installed(planner, &installed))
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

    /// Plans an upgrade of `old`. If that is a saved plan, its target is the default.
    pub fn upgrade_planner(&self, old: &[PathBuf], loader: &Loader) -> Result<Planner, Error> {
        let installed = read_installed(old, loader)?;
        let mut saved_plans: Vec<&Plan> = Vec::new();
        for input in &installed {
            if let Input::Plans(plans) = input {
                saved_plans.extend(plans);
            }
        }
        let planner = match saved_plans.first() {
            Some(plan) => self.planner_for(&plan.target, loader)?,
            None => self.planner(loader)?,
        };
        for plan in saved_plans {
            if plan.namespace() != planner.options().target.namespace {
                let message = format!(
                    "--from names a plan for the namespace {}, so this is no upgrade of it",
                    plan.namespace()
                );
                let hint = "leave out --namespace, or name that one";
                return Err(Finding::new(Code::InvalidOption, message, hint).into());
            }
        }
        Ok(with_installed(planner, &installed))
    }
}

fn read_installed(sources: &[PathBuf], loader: &Loader) -> Result<Vec<Input>, Error> {
    let mut inputs = Vec::new();
    for source in sources {
        for path in expand_plan_folder(source) {
            inputs.push(loader.input(&path, PlanFilter::ThoseThatRan));
        }
    }
    all(inputs)
}

fn with_installed(mut planner: Planner, installed: &[Input]) -> Planner {
    for input in installed {
        planner = match input {
            Input::Bundles(bundles) => bundles.iter().fold(planner, Planner::installed_bundle),
            Input::Plans(plans) => plans.iter().fold(planner, Planner::installed_plan),
        };
    }
    planner
}

/// The files of a folder that `--out-dir` filled, or else the source itself.
fn expand_plan_folder(source: &Path) -> Vec<PathBuf> {
    let mut plan_files = Vec::new();
    if let Ok(entries) = std::fs::read_dir(source) {
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("install-") && name.ends_with(".yaml") {
                plan_files.push(entry.path());
            }
        }
    }
    let is_bundle = source.join("manifests").exists();
    if is_bundle || plan_files.is_empty() {
        return vec![source.to_owned()];
    }
    plan_files
}

/// The bundles of all the sources, or the errors of all.
pub(super) fn bundles(loader: &Loader, sources: &[PathBuf]) -> Result<Vec<Bundle>, Error> {
    let by_source = all(sources.iter().map(|source| loader.bundles(source)))?;
    Ok(by_source.concat())
}

/// An argument that can name bundles, which are still to be planned, or one finished plan.
pub(super) enum BundlesOrPlan {
    Bundles(Vec<Bundle>),
    Plan(Box<Plan>),
}

impl BundlesOrPlan {
    pub fn read(loader: &Loader, source: &Path) -> Result<Self, Failure> {
        let mut plans = match loader.input(source, PlanFilter::All)? {
            Input::Bundles(bundles) => return Ok(Self::Bundles(bundles)),
            Input::Plans(plans) => plans,
        };
        if plans.len() != 1 {
            let message = format!("{} holds {} plans", source.display(), plans.len());
            let hint = "export one InstallPlan by its name, with its ConfigMaps";
            return Err(Failure::Usage(message, hint));
        }
        Ok(Self::Plan(Box::new(plans.remove(0))))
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
    /// One plan for all the sources. Its warnings go to stderr.
    pub fn plan(&self) -> Result<Plan, Error> {
        let loader = self.reading.loader();
        let planner = self.planning.planner(&loader)?;
        let plan = planner.plan(&bundles(&loader, &self.sources)?)?;
        terminal::note(&render::findings::snippets(plan.warnings()));
        Ok(plan)
    }
}
