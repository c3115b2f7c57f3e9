//! The public builder. It gathers the three inputs of [`stages::plan`], and decides nothing itself.

use serde::Serialize;

use super::installed::InstalledCsv;
use super::selected::{self, Replacements};
use super::{Approval, InstalledState, Plan, PlanOptions, Prune, Selected, stages};
use crate::bundle::Bundle;
use crate::finding::{Error, Place};
use crate::object::{CsvName, PackageName};

/// Turns bundles into a [`Plan`]. The same bundles and options always give the same plan.
///
/// ```
/// use installplan::{Bundle, Planner};
///
/// let old = Bundle::from_dir("bundles/memcached/0.1.0")?;
/// let new = Bundle::from_dir("bundles/memcached/0.2.0")?;
/// let planner = Planner::new("operators").catalog("community", "olm");
/// let plan = planner.installed_bundle(&old).plan([&new])?;
/// assert_eq!(plan.steps()[0].manifest()["spec"]["replaces"], "memcached.v0.1.0");
/// assert!(plan.graph().prune_order().any(|object| object.kind == "ConfigMap"));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planner {
    options: PlanOptions,
    replacements: Replacements,
    installed_bundles: Vec<Bundle>,
    installed_plans: Vec<Plan>,
    installed_csvs: Vec<InstalledCsv>,
}

impl Planner {
    /// Plans into `namespace`, from the catalog source `catalog` in the namespace `olm`.
    pub fn new(namespace: impl Into<String>) -> Self {
        Self {
            options: PlanOptions::new(namespace.into()),
            replacements: Replacements::default(),
            installed_bundles: Vec::new(),
            installed_plans: Vec::new(),
            installed_csvs: Vec::new(),
        }
    }

    /// The CatalogSource that the steps name. The bundles' ConfigMaps live in its namespace.
    pub fn catalog(mut self, name: impl Into<String>, namespace: impl Into<String>) -> Self {
        self.options.target.catalog_source = name.into();
        self.options.target.catalog_namespace = namespace.into();
        self
    }

    /// Whether OLM waits for approval. It is no part of the fingerprint.
    pub fn approval(mut self, approval: Approval) -> Self {
        self.options.approval = approval;
        self
    }

    /// Names the installed CSV that the plan's only bundle replaces.
    pub fn replaces(mut self, csv: impl Into<CsvName>) -> Self {
        self.replacements.for_only_bundle = Some(csv.into());
        self
    }

    /// Names the installed CSV that the bundle of `package` replaces.
    pub fn package_replaces(
        mut self,
        package: impl Into<PackageName>,
        csv: impl Into<CsvName>,
    ) -> Self {
        self.replacements
            .by_package
            .insert(package.into(), csv.into());
        self
    }

    /// Removes an annotation from every object, for build stamps such as `createdAt`.
    pub fn drop_annotation(mut self, key: impl Into<String>) -> Self {
        self.options.dropped_annotations.insert(key.into());
        self
    }

    /// Makes a conflict an error.
    pub fn strict(mut self, strict: bool) -> Self {
        self.options.strict = strict;
        self
    }

    /// Says how much of what the new versions lack is to be pruned.
    pub fn prune(mut self, prune: Prune) -> Self {
        self.options.pruning.level = prune;
        self
    }

    /// Prunes all that an installed package has.
    pub fn remove(mut self, package: impl Into<PackageName>) -> Self {
        self.options.pruning.removed_packages.insert(package.into());
        self
    }

    /// Takes a bundle to be installed in the target namespace.
    pub fn installed_bundle(mut self, bundle: &Bundle) -> Self {
        self.installed_bundles.push(bundle.clone());
        self
    }

    /// Takes an earlier plan to have run.
    pub fn installed_plan(mut self, plan: &Plan) -> Self {
        self.installed_plans.push(plan.clone());
        self
    }

    /// Takes a cluster's ClusterServiceVersion to be installed, given as a JSON value or as a type
    /// of the caller's. A copied CSV does not count. Of its operator's other objects, it says nothing.
    pub fn installed_csv(self, csv: &impl Serialize) -> Result<Self, Error> {
        // What is no JSON reads as an empty object, whose error says what is missing.
        let object = serde_json::to_value(csv).unwrap_or_default();
        let read = InstalledCsv::read(&object, &Place::named("ClusterServiceVersion"))?;
        Ok(self.with_installed_csvs(read))
    }

    pub(crate) fn with_installed_csvs(
        mut self,
        csvs: impl IntoIterator<Item = InstalledCsv>,
    ) -> Self {
        self.installed_csvs.extend(csvs);
        self
    }

    pub(crate) fn installed_csvs(&self) -> &[InstalledCsv] {
        &self.installed_csvs
    }

    pub(crate) fn installed_plans(&self) -> &[Plan] {
        &self.installed_plans
    }

    /// One plan for all the bundles, whatever their order.
    pub fn plan<'b>(&self, bundles: impl IntoIterator<Item = &'b Bundle>) -> Result<Plan, Error> {
        let installed = self.installed_state()?;
        let selected = self.select(bundles, &installed)?;
        stages::plan(&self.options, &selected, &installed)
    }

    pub(crate) fn options(&self) -> &PlanOptions {
        &self.options
    }

    /// What the installed bundles and plans say is installed. A cluster can add to it.
    pub(crate) fn installed_state(&self) -> Result<InstalledState, Error> {
        let mut planned = Vec::new();
        for bundle in &self.installed_bundles {
            planned.push(stages::plan_installed_bundle(&self.options, bundle)?);
        }
        let mut state = InstalledState::of_plans(planned.iter().chain(&self.installed_plans));
        state.add_exported_csvs(&self.installed_csvs, &self.options.target.namespace);
        Ok(state)
    }

    /// The bundles, each with the CSV that it replaces.
    pub(crate) fn select<'b>(
        &self,
        bundles: impl IntoIterator<Item = &'b Bundle>,
        installed: &InstalledState,
    ) -> Result<Vec<Selected<'b>>, Error> {
        let bundles: Vec<&Bundle> = bundles.into_iter().collect();
        selected::select(
            &bundles,
            &self.options.target,
            &self.replacements,
            installed,
        )
    }

    /// Whether the caller has said by hand what the package's CSV replaces.
    #[cfg(feature = "cluster")]
    pub(crate) fn names_replaced_csv(&self, package: &PackageName) -> bool {
        self.replacements.for_package(package).is_some()
    }

    /// The same planner, but with no CSV named by hand to be replaced.
    pub(crate) fn without_replacements(mut self) -> Self {
        self.replacements = Replacements::default();
        self
    }
}
