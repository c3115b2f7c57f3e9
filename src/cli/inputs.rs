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
        self.ca_file.iter().fold(loader, Loader::ca_file)
    }
}

impl Planning {
    pub fn planner(&self, loader: &Loader) -> Result<Planner, Error> {
        self.planner_for(&Planner::new(DEFAULT_NAMESPACE).options().target, loader)
    }

    /// `defaults` fills in what the options leave open.
    pub fn planner_for(&self, defaults: &Target, loader: &Loader) -> Result<Planner, Error> {
        let mut planner = Planner::new(self.namespace.as_ref().unwrap_or(&defaults.namespace))
            .catalog(
                self.catalog_source
                    .as_ref()
                    .unwrap_or(&defaults.catalog_source),
                self.catalog_namespace
                    .as_ref()
                    .unwrap_or(&defaults.catalog_namespace),
            )
            .approval(self.approval.map(Into::into).unwrap_or_default())
            .strict(self.strict);
        planner = self
            .drop_annotation
            .iter()
            .fold(planner, Planner::drop_annotation);
        for stated in &self.replaces {
            planner = match stated.split_once('=') {
                Some((package, csv)) => planner.package_replaces(package, csv),
                None => planner.replaces(stated.as_str()),
            };
        }
        Ok(with_installed(
            planner,
            &read_installed(&self.installed, loader)?,
        ))
    }

    /// Plans an upgrade of `old`, where a saved plan has run.
    pub fn upgrade_planner(&self, old: &[PathBuf], loader: &Loader) -> Result<Planner, Error> {
        let inputs = read_installed(old, loader)?;
        let saved: Vec<_> = inputs
            .iter()
            .flat_map(|input| {
                if let Input::Plans(plans) = input {
                    &plans[..]
                } else {
                    &[]
                }
            })
            .collect();
        let planner = saved.first().map_or_else(
            || self.planner(loader),
            |plan| self.planner_for(&plan.target, loader),
        )?;
        if let Some(elsewhere) = saved
            .iter()
            .find(|plan| plan.namespace() != planner.options().target.namespace)
        {
            let message = format!(
                "--from names a plan for the namespace {}, so this is no upgrade of it",
                elsewhere.namespace()
            );
            return Err(Finding::new(
                Code::InvalidOption,
                message,
                "leave out --namespace, or name that one",
            )
            .into());
        }
        Ok(with_installed(planner, &inputs))
    }
}

fn read_installed(sources: &[PathBuf], loader: &Loader) -> Result<Vec<Input>, Error> {
    all(sources
        .iter()
        .flat_map(|source| plan_files(source))
        .map(|source| loader.input(&source, PlanFilter::ThoseThatRan)))
}

fn with_installed(planner: Planner, inputs: &[Input]) -> Planner {
    inputs.iter().fold(planner, |planner, input| match input {
        Input::Bundles(bundles) => bundles.iter().fold(planner, Planner::installed_bundle),
        Input::Plans(plans) => plans.iter().fold(planner, Planner::installed_plan),
    })
}

/// The files of a folder that `--out-dir` filled, or else the source itself.
fn plan_files(source: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(source).into_iter().flatten().flatten();
    let is_plan = |name: &str| name.starts_with("install-") && name.ends_with(".yaml");
    let files: Vec<_> = entries
        .filter(|entry| is_plan(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    if files.is_empty() || source.join("manifests").exists() {
        vec![source.to_owned()]
    } else {
        files
    }
}

pub(super) fn bundles(loader: &Loader, sources: &[PathBuf]) -> Result<Vec<Bundle>, Error> {
    Ok(all(sources.iter().map(|source| loader.bundles(source)))?.concat())
}

/// One side of a comparison, or what a cluster command is given.
pub(super) enum Version {
    Bundles(Vec<Bundle>),
    Plan(Box<Plan>),
}

impl Version {
    pub fn read(loader: &Loader, source: &Path) -> Result<Self, Failure> {
        match loader.input(source, PlanFilter::All)? {
            Input::Bundles(bundles) => Ok(Self::Bundles(bundles)),
            Input::Plans(mut plans) if plans.len() == 1 => {
                Ok(Self::Plan(Box::new(plans.remove(0))))
            }
            Input::Plans(plans) => {
                let message = format!("{} holds {} plans", source.display(), plans.len());
                Err(Failure::Usage(
                    message,
                    "export one InstallPlan by its name, with its ConfigMaps",
                ))
            }
        }
    }

    pub fn target(&self) -> Option<&Target> {
        if let Self::Plan(plan) = self {
            Some(&plan.target)
        } else {
            None
        }
    }

    pub fn into_plan(self, planner: &Planner) -> Result<Plan, Error> {
        match self {
            Self::Bundles(bundles) => planner.plan(&bundles),
            Self::Plan(plan) => Ok(*plan),
        }
    }
}

impl Bundles {
    /// One plan for all the sources. Its warnings go to stderr.
    pub fn plan(&self) -> Result<Plan, Error> {
        let loader = self.reading.loader();
        let plan = self
            .planning
            .planner(&loader)?
            .plan(&bundles(&loader, &self.sources)?)?;
        terminal::note(&render::findings::snippets(plan.warnings()));
        Ok(plan)
    }
}
