//! The caller's choices: where a plan installs, and how it treats conflicts and old objects.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Holder, Release};
use crate::finding::{Code, Finding, Setting};
use crate::object::{NameRule, PackageName};

const DEFAULT_CATALOG_SOURCE: &str = "catalog";
pub(crate) const DEFAULT_CATALOG_NAMESPACE: &str = "olm";

#[derive(Clone, Debug)]
pub(crate) struct PlanOptions {
    pub target: Target,
    pub approval: Approval,
    /// Annotations that are removed from every object.
    pub dropped_annotations: BTreeSet<String>,
    /// Whether a conflict is an error.
    pub strict: bool,
    /// Whether the plan takes the objects that installed packages outside it hold.
    pub take_over: bool,
    pub pruning: PruneOptions,
    /// Whether the bundles were resolved from catalogs. OLM then makes the plan, and ours must have
    /// the same steps, even where it could have better ones.
    pub is_resolved: bool,
}

/// Where a plan installs, and the catalog that its steps come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub namespace: String,
    pub catalog_source: String,
    pub catalog_namespace: String,
}

/// The CatalogSource that a step names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CatalogSource {
    pub name: String,
    pub namespace: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PruneOptions {
    pub level: Prune,
    /// Installed packages of the target namespace that are to go as a whole.
    pub removed_packages: BTreeSet<PackageName>,
}

/// Whether OLM runs a plan at once, or waits for someone to approve it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Approval {
    /// OLM runs the plan at once.
    #[default]
    Automatic,
    /// OLM runs the plan only when `spec.approved` is set.
    Manual,
}

/// How much of what a new version lacks is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Prune {
    /// Delete nothing.
    None,
    /// Delete all but CRDs, Namespaces and volume claims, which hold users' data.
    #[default]
    Safe,
    /// Delete those too, unless something that stays needs them.
    All,
}

impl PlanOptions {
    pub fn new(namespace: String) -> Self {
        Self {
            target: Target::new(namespace),
            approval: Approval::default(),
            dropped_annotations: BTreeSet::new(),
            strict: false,
            take_over: false,
            pruning: PruneOptions::default(),
            is_resolved: false,
        }
    }

    /// What is wrong with the options, for a plan of these packages.
    pub(super) fn errors(&self, packages: &[&PackageName]) -> Vec<Finding> {
        let mut errors = self.target.errors();
        let removed = &self.pruning.removed_packages;
        if packages.is_empty() && removed.is_empty() {
            let hint = "give at least one bundle";
            errors.push(Finding::new(
                Code::InvalidOption,
                "there is nothing to plan",
                hint,
            ));
        }
        for package in packages {
            if removed.contains(package) {
                let message = format!("{package} is both planned and removed");
                let hint = "leave out its bundle, or do not remove it";
                errors.push(
                    Finding::new(Code::InvalidOption, message, hint).with_setting(Setting::Remove),
                );
            }
        }
        errors
    }
}

impl Target {
    /// The namespace, with the default catalog.
    pub fn new(namespace: String) -> Self {
        Self {
            namespace,
            catalog_source: DEFAULT_CATALOG_SOURCE.to_owned(),
            catalog_namespace: DEFAULT_CATALOG_NAMESPACE.to_owned(),
        }
    }

    /// The target that covers all of these catalogs. The names of several are joined by commas
    /// to be shown, and only the steps say which is whose.
    pub(super) fn of_sources<'s>(
        namespace: &str,
        sources: impl IntoIterator<Item = &'s CatalogSource>,
    ) -> Self {
        let mut names = BTreeSet::new();
        let mut namespaces = BTreeSet::new();
        for source in sources {
            names.insert(source.name.as_str());
            namespaces.insert(source.namespace.as_str());
        }
        Self {
            namespace: namespace.to_owned(),
            catalog_source: Vec::from_iter(names).join(","),
            catalog_namespace: Vec::from_iter(namespaces).join(","),
        }
    }

    pub fn source(&self) -> CatalogSource {
        CatalogSource {
            name: self.catalog_source.clone(),
            namespace: self.catalog_namespace.clone(),
        }
    }

    pub fn errors(&self) -> Vec<Finding> {
        let names = [
            ("namespace", &self.namespace, NameRule::Label),
            ("catalog source", &self.catalog_source, NameRule::Subdomain),
            (
                "catalog namespace",
                &self.catalog_namespace,
                NameRule::Label,
            ),
        ];
        let mut errors = Vec::new();
        for (what, name, rule) in names {
            if !rule.allows(name) {
                let message = format!("`{name}` is not a valid {what}");
                let hint = format!("use {}", rule.description());
                errors.push(Finding::new(Code::InvalidOption, message, hint));
            }
        }
        errors
    }
}

impl PruneOptions {
    /// The packages that a plan installs, upgrades or removes. It leaves all others alone.
    pub fn changing_holders<'r>(
        &self,
        namespace: &str,
        releases: impl IntoIterator<Item = &'r Release>,
    ) -> BTreeSet<Holder> {
        let mut holders = BTreeSet::new();
        for release in releases {
            holders.insert(Holder::new(namespace, &release.package));
        }
        for package in &self.removed_packages {
            holders.insert(Holder::new(namespace, package));
        }
        holders
    }
}

impl Approval {
    /// The value of an InstallPlan's `spec.approval`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Automatic => "Automatic",
            Self::Manual => "Manual",
        }
    }
}
