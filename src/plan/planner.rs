//! The options of planning, and its course.

use std::collections::{BTreeMap, BTreeSet};

use super::dependencies::Context;
use super::installed::{self, Installed, InstalledPackage};
use super::release::{BundleSteps, Release, Scopes, StepBuilder};
use super::{Approval, Conflict, Holder, Plan, Prune, Target, conflict};
use crate::bundle::{Bundle, config_map};
use crate::finding::{self, Code, Error, Finding, Severity};
use crate::object::{CsvName, NameRule, PackageName, path};

pub(crate) const DEFAULT_CATALOG_SOURCE: &str = "catalog";
pub(crate) const DEFAULT_CATALOG_NAMESPACE: &str = "olm";

/// Turns bundles into a [`Plan`]. The same bundles and options always give the same plan.
///
/// ```
/// use installplan::{Bundle, Planner};
///
/// let old = Bundle::from_dir("bundles/memcached/0.1.0")?;
/// let new = Bundle::from_dir("bundles/memcached/0.2.0")?;
/// let plan = Planner::new("operators").catalog("community", "olm").installed_bundle(&old).plan([&new])?;
/// assert_eq!(plan.steps()[0].manifest()["spec"]["replaces"], "memcached.v0.1.0");
/// assert!(plan.graph().prune_order().any(|object| object.kind == "ConfigMap"));
/// # Ok::<(), installplan::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planner {
    pub(crate) target: Target,
    approval: Approval,
    /// Under `None`, for the only bundle.
    pub(crate) replaces: BTreeMap<Option<PackageName>, CsvName>,
    dropped_annotations: BTreeSet<String>,
    pub(crate) strict: bool,
    pub(crate) prune: Prune,
    pub(crate) removed: BTreeSet<PackageName>,
    installed_bundles: Vec<Bundle>,
    installed_plans: Vec<Plan>,
    /// What a cluster says.
    pub(crate) found: Installed,
    /// Installed packages outside the plan claim nothing.
    pub(crate) takes_over: bool,
    across_renames: bool,
}

impl Planner {
    /// Plans into `namespace`, from the catalog source `catalog` in the namespace `olm`.
    pub fn new(namespace: impl Into<String>) -> Self {
        let (catalog_source, catalog_namespace) = (
            DEFAULT_CATALOG_SOURCE.into(),
            DEFAULT_CATALOG_NAMESPACE.into(),
        );
        Self {
            target: Target {
                namespace: namespace.into(),
                catalog_source,
                catalog_namespace,
            },
            approval: Approval::default(),
            replaces: BTreeMap::new(),
            dropped_annotations: BTreeSet::new(),
            strict: false,
            prune: Prune::default(),
            removed: BTreeSet::new(),
            installed_bundles: Vec::new(),
            installed_plans: Vec::new(),
            found: Installed::new(),
            takes_over: false,
            across_renames: false,
        }
    }

    /// The CatalogSource that the steps name. The bundles' ConfigMaps live in its namespace.
    pub fn catalog(mut self, name: impl Into<String>, namespace: impl Into<String>) -> Self {
        (self.target.catalog_source, self.target.catalog_namespace) =
            (name.into(), namespace.into());
        self
    }

    /// Whether OLM waits for approval. It is no part of the fingerprint.
    pub fn approval(self, approval: Approval) -> Self {
        Self { approval, ..self }
    }

    /// Names the installed CSV that the plan's only bundle replaces.
    pub fn replaces(mut self, csv: impl Into<CsvName>) -> Self {
        self.replaces.insert(None, csv.into());
        self
    }

    /// Names the installed CSV that the bundle of `package` replaces.
    pub fn package_replaces(
        mut self,
        package: impl Into<PackageName>,
        csv: impl Into<CsvName>,
    ) -> Self {
        self.replaces.insert(Some(package.into()), csv.into());
        self
    }

    /// Removes an annotation from every object, for build stamps such as `createdAt`.
    pub fn drop_annotation(mut self, key: impl Into<String>) -> Self {
        self.dropped_annotations.insert(key.into());
        self
    }

    /// Makes a conflict an error.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Says how much of what the new versions lack is to be pruned.
    pub fn prune(self, prune: Prune) -> Self {
        Self { prune, ..self }
    }

    /// Prunes all that an installed package has.
    pub fn remove(mut self, package: impl Into<PackageName>) -> Self {
        self.removed.insert(package.into());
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

    /// One plan for all the bundles, whatever their order.
    pub fn plan<'b>(&self, bundles: impl IntoIterator<Item = &'b Bundle>) -> Result<Plan, Error> {
        let bundles: Vec<_> = bundles.into_iter().collect();
        let installed = self.installed_from(&self.earlier_plans(&bundles)?);
        let inputs = self.build(bundles, &installed)?;
        self.combine(inputs, &installed)
    }

    /// Takes a lone installed package for the old version of a lone bundle, even under another package name.
    pub(crate) fn across_renames(self) -> Self {
        Self {
            across_renames: true,
            ..self
        }
    }

    /// The installed bundles as plans, and the installed plans.
    pub(crate) fn earlier_plans(&self, bundles: &[&Bundle]) -> Result<Vec<Plan>, Error> {
        let dropped_annotations = self.dropped_annotations.clone();
        let bare = Self {
            target: self.target.clone(),
            dropped_annotations,
            ..Self::new("")
        };
        let as_plan = |bundle: &Bundle| {
            let BundleSteps { release, steps, .. } =
                bare.build(vec![bundle], &Installed::new())?.remove(0);
            Plan::restore(self.target.clone(), self.approval, vec![release], steps)
        };
        let planned = self.installed_bundles.iter().map(as_plan);
        let mut plans = planned
            .chain(self.installed_plans.iter().cloned().map(Ok))
            .collect::<Result<Vec<_>, _>>()?;
        if let ([plan], [bundle], true) = (&mut plans[..], bundles, self.across_renames)
            && let [release] = &mut plan.releases[..]
        {
            release.package = bundle.package().clone();
            plan.steps
                .iter_mut()
                .for_each(|step| step.holders = vec![bundle.package().clone()]);
        }
        Ok(plans)
    }

    pub(crate) fn installed_from(&self, earlier_plans: &[Plan]) -> Installed {
        let mut installed = self.found.clone();
        let current = installed::current(earlier_plans.iter()).into_iter();
        for (holder, (release, plan)) in current {
            let (stated, known) = (
                InstalledPackage::of(release, plan.steps()),
                installed.entry(holder).or_default(),
            );
            // An inventory knows better which objects there are.
            let objects =
                Some(std::mem::take(&mut known.objects)).filter(|objects| !objects.is_empty());
            *known = InstalledPackage {
                objects: objects.unwrap_or(stated.objects),
                ..stated
            };
        }
        installed
    }

    /// The steps of each package, by package.
    pub(crate) fn build(
        &self,
        mut bundles: Vec<&Bundle>,
        installed: &Installed,
    ) -> Result<Vec<BundleSteps>, Error> {
        bundles.sort_by(|a, b| {
            let spelling =
                |bundle: &Bundle| (config_map::name(&bundle.0.data), bundle.label().to_owned());
            a.package()
                .cmp(b.package())
                .then_with(|| spelling(a).cmp(&spelling(b)))
        });
        let mut errors =
            self.option_errors(&bundles.iter().map(|bundle| bundle.package()).collect());
        let (scopes, namespace) = (
            &Scopes::of(bundles.iter().copied()),
            self.target.namespace.as_str(),
        );
        let mut inputs = Vec::<BundleSteps>::new();
        for bundle in bundles {
            let stated = self
                .replaces
                .get(&Some(bundle.package().clone()))
                .or(self.replaces.get(&None));
            let old = installed.get(&Holder::new(namespace, bundle.package()));
            let replaces = stated
                .cloned()
                .or_else(|| old?.replaced_by(bundle.csv_name()));
            let replaces = replaces.filter(|name| !name.as_str().is_empty());
            if replaces.as_ref() == Some(bundle.csv_name()) {
                let message = format!("{} cannot replace itself", bundle.csv_name());
                errors.push(Finding::new(
                    Code::InvalidOption,
                    message,
                    "give --replaces the installed, older CSV",
                ));
            }
            let dropped_annotations = &self.dropped_annotations;
            let built = StepBuilder {
                namespace,
                scopes,
                dropped_annotations,
                replaces,
                properties: None,
            }
            .build(bundle);
            match inputs
                .last()
                .filter(|last| last.release.package == built.release.package)
            {
                None => inputs.push(built),
                Some(first) => errors.extend(second_version(first, &built)),
            }
        }
        Error::if_any(&errors).map(|()| inputs)
    }

    /// Settles a finished plan's steps again, against what is installed now.
    pub(crate) fn plan_again(&self, plan: &Plan) -> Result<Plan, Error> {
        let own_steps = |release: &Release| {
            let steps = plan
                .steps
                .iter()
                .filter(|step| step.holders.contains(&release.package));
            let steps = steps.map(|step| step.claimed_by(release)).collect();
            BundleSteps {
                release: release.clone(),
                steps,
                warnings: Vec::new(),
            }
        };
        Error::if_any(
            &self.option_errors(
                &plan
                    .releases
                    .iter()
                    .map(|release| &release.package)
                    .collect(),
            ),
        )?;
        self.combine(
            plan.releases.iter().map(own_steps).collect(),
            &self.installed_from(&self.earlier_plans(&[])?),
        )
    }

    pub(crate) fn combine(
        &self,
        mut inputs: Vec<BundleSteps>,
        installed: &Installed,
    ) -> Result<Plan, Error> {
        let namespace = self.target.namespace.as_str();
        let releases: Vec<_> = inputs.iter().map(|built| built.release.clone()).collect();
        let mut warnings: Vec<_> = inputs
            .iter_mut()
            .flat_map(|built| std::mem::take(&mut built.warnings))
            .collect();
        warnings.extend(
            releases
                .iter()
                .flat_map(|release| &release.bundle)
                .flat_map(Bundle::warnings)
                .cloned(),
        );
        let packages = releases
            .iter()
            .map(|release| &release.package)
            .chain(&self.removed);
        let touched = &packages
            .map(|package| Holder::new(namespace, package))
            .collect::<BTreeSet<_>>();
        let rivals: Vec<_> = installed
            .keys()
            .filter(|holder| !self.takes_over && !touched.contains(holder))
            .collect();

        let resolution = conflict::resolve(namespace, inputs, installed, &rivals);
        warnings.extend(resolution.warnings);
        if self.strict {
            let conflicts = warnings
                .iter_mut()
                .filter(|warning| warning.code == Code::ResourceConflict);
            conflicts.for_each(|conflict| conflict.severity = Severity::Error);
            Error::if_any(&warnings)?;
        }
        let (steps, conflicts) = (resolution.steps, resolution.conflicts);
        let ceded = &conflicts.iter().map(|conflict| &conflict.object).collect();
        let context = Context {
            namespace,
            releases: &releases,
            installed,
            touched,
            ceded,
            prune: self.prune,
            demands_dependencies: true,
        };
        let graph = context.graph(&steps)?;
        finding::sort_and_dedup(&mut warnings);
        let summary = conflicts
            .iter()
            .map(Conflict::to_string)
            .collect::<Vec<_>>()
            .join("\n");
        let conflict_summary = Some(summary).filter(|summary| !summary.is_empty());
        let plan = Plan::assemble(self.target.clone(), self.approval, releases, steps, graph);
        Ok(Plan {
            conflicts,
            conflict_summary,
            warnings,
            ..plan
        })
    }

    fn option_errors(&self, packages: &BTreeSet<&PackageName>) -> Vec<Finding> {
        let mut errors = Vec::new();
        let mut report = |message: String, hint: &str| {
            errors.push(Finding::new(Code::InvalidOption, message, hint))
        };
        for (what, name, rule) in [
            ("namespace", &self.target.namespace, NameRule::Label),
            (
                "catalog source",
                &self.target.catalog_source,
                NameRule::Subdomain,
            ),
            (
                "catalog namespace",
                &self.target.catalog_namespace,
                NameRule::Label,
            ),
        ] {
            if !rule.allows(name) {
                report(
                    format!("`{name}` is not a valid {what}"),
                    &format!("use {}", rule.description()),
                );
            }
        }
        if packages.is_empty() && self.removed.is_empty() {
            report(
                "there is nothing to plan".into(),
                "give at least one bundle",
            );
        }
        for (package, csv) in &self.replaces {
            match package {
                None if packages.len() > 1 => {
                    report(
                        format!("it is unclear which bundle replaces {csv}"),
                        "write --replaces PACKAGE=CSV",
                    );
                }
                Some(package) if !packages.contains(package) => {
                    report(
                        format!("no bundle of the package {package} is given to replace {csv}"),
                        "check its name",
                    );
                }
                _ => {}
            }
        }
        for package in self
            .removed
            .iter()
            .filter(|package| packages.contains(package))
        {
            report(
                format!("{package} is both planned and removed"),
                "leave out its bundle, or --remove",
            );
        }
        errors
    }
}

/// The same bundle twice counts once, however it is spelled.
fn second_version(first: &BundleSteps, second: &BundleSteps) -> Option<Finding> {
    let contents = |built: &BundleSteps| {
        built
            .steps
            .iter()
            .map(|step| step.content)
            .collect::<BTreeSet<_>>()
    };
    let name = |built: &BundleSteps| {
        format!(
            "{} ({})",
            built.release.name(),
            built.release.bundle.as_ref().map_or("", Bundle::label)
        )
    };
    (contents(first) != contents(second)).then(|| {
        let package = &first.release.package;
        let message =
            format!("two different bundles of the package {package} are given: {} and {}", name(first), name(second));
        let hint = "plan one of them; give the older one with --installed to plan an upgrade, or pass --each";
        second.release.csv.finding(Code::PackageTwice, &path!["metadata", "name"], message, hint)
    })
}
